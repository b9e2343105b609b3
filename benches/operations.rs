//! Whole operations at the sizes that users ask for, on one CPU thread.
//!
//! `cargo bench --bench operations -- WORD` runs the rows whose names contain the word.

use fastrand::Rng;
use modmill::operations::Det;
use modmill::{Backend, Engine, Options};
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::time::Instant;

const P: u64 = 998_244_353;
const RUNS: usize = 3;
const TYPED_DET: &str = "typed determinant of order 8, each call";

type Row = (&'static str, fn() -> Value);

const ROWS: &[Row] = &[
    ("tree power sum, n = k = 30", || tree_power_sum(30, 30)),
    ("tree power sum, n = 500, k = 1", || tree_power_sum(500, 1)),
    ("exact trees of the 30 x 30 grid", || {
        let edges = (0..900).flat_map(|v| [(v % 30 < 29).then_some([v, v + 1]), (v < 870).then_some([v, v + 30])]);
        json!({"op": "spanning-trees", "n": 900, "edges": edges.flatten().collect::<Vec<_>>()})
    }),
    ("inversion of 2^20", || inversion(1 << 20)),
    ("inversion of 2^20 + 1", || inversion((1 << 20) + 1)),
    ("inversion of 10 x 2^20", || inversion(10 << 20)),
    ("Wythoff on 4000 x 4000", || json!({"op": "sg-grid", "shape": [4000, 4000], "rays": [[1, 0], [0, 1], [1, 1]]})),
    (
        "sg-graph on a path of 10^6",
        || json!({"op": "sg-graph", "moves": (1..=1_000_000).map(|next| Vec::from_iter((next..1_000_000).take(1))).collect::<Vec<_>>()}),
    ),
    (
        "hackenbush on a path of 10^6",
        || json!({"op": "hackenbush", "n": 1_000_000, "root": 0, "edges": (1..1_000_000).map(|v| [v - 1, v]).collect::<Vec<_>>()}),
    ),
    ("cover, n = 22", || json!({"op": "cover", "mod": P, "probabilities": chances(1 << 22, 1)})),
    ("min-max, n = 22", || json!({"op": "min-max", "mod": P, "k": 3, "subsets": random(1 << 22)})),
    ("collect 990 of 1000, weights sum to 10^4", || {
        let weights = (0..1000).map(|item| 10 + [1, -1][item % 2] * (item as i32 / 2 % 10));
        json!({"op": "collect", "mod": P, "k": 990, "weights": weights.collect::<Vec<_>>()})
    }),
    (
        "pgf of a die taken 10^6 times",
        || json!({"op": "pgf", "mod": P, "times": 1_000_000, "factors": [["0", "1/6", "1/6", "1/6", "1/6", "1/6", "1/6"]]}),
    ),
    ("pattern-race, 300 of length 300", || pattern_race(300, 300)),
    ("pattern-race, 1 of length 10^5", || pattern_race(1, 100_000)),
    ("markov, 2000 states", || json!({"op": "markov", "mod": P, "transitions": chain(2000)})),
    ("markov, 100 states, exact", || json!({"op": "markov", "transitions": chain(100)})),
    ("polya on cyclic:10^12", || json!({"op": "polya", "mod": P, "group": "cyclic:1000000000000", "colors": 3})),
    ("polya on graph:60", || json!({"op": "polya", "mod": P, "group": "graph:60", "colors": 2})),
    ("order of the Rubik's cube group", || {
        let cases = include_str!("../datasets/groups.jsonl").lines();
        let case = cases.map(|line| serde_json::from_str::<Value>(line).expect("a case is JSON"));
        case.map(|case| case["job"].clone()).find(|job| job["id"] == "rubik").expect("the dataset has the cube")
    }),
];

fn main() {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut options = Options::default();
    options.backend = Backend::Cpu;
    options.threads = NonZeroUsize::new(1);
    let mut engine = Engine::new(options).expect("the thread starts");
    println!("{:<42} {:>12} {:>24}", format!("best of {RUNS}, in seconds"), "computation", "with reading and checks");
    for (name, job) in ROWS.iter().filter(|(name, _)| name.contains(&word)) {
        let job = job().to_string();
        let mut computation = f64::MAX;
        let mut whole = f64::MAX;
        for _ in 0..RUNS {
            let started = Instant::now();
            let answer = engine.run(&job).unwrap_or_else(|error| panic!("{name}: {error}"));
            computation = computation.min(answer.elapsed().as_secs_f64());
            whole = whole.min(started.elapsed().as_secs_f64());
        }
        println!("{name:<42} {computation:>12.4} {whole:>24.4}");
    }
    if TYPED_DET.contains(&word) {
        println!("{TYPED_DET:<42} {:>12} {:>24.8}", "", typed_det_seconds());
    }
}

/// One call after another on an engine with the default options, each from a matrix of words.
fn typed_det_seconds() -> f64 {
    const CALLS: usize = 100_000;
    let mut engine = Engine::new(Options::default()).expect("the threads start");
    let mut random = Rng::with_seed(1);
    let matrices: Vec<[[u64; 8]; 8]> =
        (0..1000).map(|_| [[(); 8]; 8].map(|row| row.map(|()| random.u64(..P)))).collect();
    let time_calls = |_| {
        let started = Instant::now();
        for &matrix in matrices.iter().cycle().take(CALLS) {
            std::hint::black_box(engine.compute(Det::new(matrix).modulo(P)).expect("the matrix is square"));
        }
        started.elapsed().as_secs_f64() / CALLS as f64
    };
    (0..RUNS).map(time_calls).fold(f64::MAX, f64::min)
}

fn random(len: usize) -> Value {
    json!({"random": {"shape": [len], "seed": 1}})
}

fn inversion(len: usize) -> Value {
    json!({"op": "binomial", "mod": P, "form": "at-least", "values": random(len)})
}

fn tree_power_sum(n: u64, power: u64) -> Value {
    let mut random = Rng::with_seed(1);
    let edges: Vec<_> =
        (0..n).flat_map(|u| (0..u).map(move |v| (u, v))).map(|(u, v)| [u, v, random.u64(..P)]).collect();
    json!({"op": "spanning-trees", "mod": P, "n": n, "edges": edges, "power": power})
}

fn chances(len: usize, seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let weights: Vec<u64> = (0..len).map(|_| random.u64(1..10)).collect();
    let total: u64 = weights.iter().sum();
    weights.iter().map(|weight| format!("{weight}/{total}")).collect()
}

/// Dense, with two absorbing states.
fn chain(states: usize) -> Vec<Vec<String>> {
    let absorbing = |state| (0..states).map(|to| u8::from(to == state).to_string()).collect();
    (0..states).map(|state| if state < 2 { absorbing(state) } else { chances(states, state as u64) }).collect()
}

fn pattern_race(count: usize, len: usize) -> Value {
    let mut random = Rng::with_seed(1);
    let patterns: Vec<Vec<u8>> = (0..count).map(|_| (0..len).map(|_| random.u8(..2)).collect()).collect();
    json!({"op": "pattern-race", "mod": P, "letters": 2, "patterns": patterns})
}
