//! The cutting of inputs, against a plain split and on mutated text.

use super::Layout;
use crate::formats::source::Source;
use crate::formats::target::Target;
use crate::formats::tokens::skip_words;
use crate::memory::MemoryLimit;
use crate::ops::{Form, find};
use dashu_ratio::RBig;

#[test]
fn skipping_words_agrees_with_splitting() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let text: Vec<u8> = (0..random.usize(..2000)).map(|_| b"  \n\r1234567"[random.usize(..11)]).collect();
        let ends: Vec<usize> = (1..=text.len())
            .filter(|&end| text[end - 1] > b' ' && text.get(end).is_none_or(|&next| next <= b' '))
            .collect();
        let count = random.usize(1..ends.len() + 5);
        assert_eq!(skip_words(&text, 0, count), ends.get(count - 1).copied().ok_or(ends.len()));
    }
}

#[test]
fn mutated_layouts_and_inputs_are_read_or_refused() {
    let seeds = [
        "t {n m edges[m][2] _}[t]@2\n2 1 0 1 x\n3 2 0 1 1 2 y\n",
        "n kind:undirected|out adjacency:digits[n][n]@2 1\n01\n10\n",
        "{n mod (_ _)[2^n] root adjacency[n][n-1]}[eof] _[0]@2 7 1 2 3 4 5 6 7 8 0 11111111111111111111111 -5",
    ];
    let memory = MemoryLimit::new(1 << 24);
    let operation = find("spanning-trees").unwrap();
    let target = Target {
        min_rank: 2,
        max_rank: 2,
        entry_bytes: 16,
        form: Form::Rectangular,
        is_edges: false,
        takes_sparse: false,
    };
    let mut arrays = 0;
    for bytes in crate::testing::mutations(&seeds, 40_000) {
        let (layout, input) = bytes.split_at(bytes.iter().position(|&byte| byte == b'@').unwrap_or(0));
        let Ok(layout) = Layout::parse(&String::from_utf8_lossy(layout), operation) else { continue };
        for record in layout.cut(&input[1..], memory).into_iter().flatten() {
            for given in record.fields {
                let mut numbers = Vec::<RBig>::new();
                if let Source::Tokens(tokens) = given.source
                    && tokens.read(target, memory, &mut numbers).is_ok()
                {
                    assert_eq!(numbers.len() as f64, tokens.size());
                    arrays += 1;
                }
            }
        }
    }
    assert!(arrays > 1000, "{arrays}");
}
