//! Each way in which an array gets saved, and each way in which that goes wrong.

use super::array::{SavedText, flattened};
use super::{Column, GraphCode, TableOptions, npy};
use crate::error::Result;
use crate::formats::target::Target;
use crate::memory::MemoryLimit;
use crate::ops::{Extent, Form};
use dashu_ratio::RBig;

const MEMORY: MemoryLimit = MemoryLimit::new(1 << 24);
const LIST: Target =
    Target { min_rank: 1, max_rank: 1, entry_bytes: 8, form: Form::Rectangular, is_edges: false, takes_sparse: false };
const ROWS: Target = Target { min_rank: 2, max_rank: 2, ..LIST };
const LIST_OR_ROWS: Target = Target { max_rank: 2, ..LIST };
const SQUARE: Target = Target { max_rank: 3, form: Form::Square, ..ROWS };
const EDGES: Target = Target { is_edges: true, ..ROWS };
const RAGGED: Target = Target { form: Form::Ragged, ..ROWS };

fn read(bytes: impl AsRef<[u8]>, target: Target) -> Result<String> {
    read_file("saved", bytes.as_ref(), &TableOptions::default(), target)
}

/// As in `2x2: 1 -2 3 4`.
fn read_file(name: &str, bytes: &[u8], options: &TableOptions, target: Target) -> Result<String> {
    let (extent, array) = if bytes.starts_with(npy::MAGIC) {
        let array = npy::read(bytes, Some(bytes.len() as u64), target, MEMORY, Vec::<RBig>::new())?;
        (flattened(array.extent.clone(), target, true), array)
    } else {
        let array = SavedText::new(bytes, name.as_ref(), options, target)?.read(MEMORY, Vec::<RBig>::new())?;
        (array.extent.clone(), array)
    };
    let numbers: Vec<RBig> = array.iter().map(|entry| entry.to_fraction()).collect();
    let (joint, lens) = match extent {
        Extent::Shape(shape) => ("x", shape),
        Extent::Ragged(lens) => ("+", lens),
    };
    assert_eq!(numbers.len(), if joint == "x" { lens.iter().product::<usize>() } else { lens.iter().sum() });
    let words = |items: Vec<String>, joint| items.join(joint);
    Ok(format!(
        "{}: {}",
        words(lens.iter().map(usize::to_string).collect(), joint),
        words(numbers.iter().map(RBig::to_string).collect(), " ")
    ))
}

const SAVED_MATRICES: [&str; 38] = [
    ",a,b\n7,1,-2\n3,30,4",
    ",0,1\n12,1,-2\n5,30,4",
    ",a,b\n2024-01-31,1,-2\n\"x, y\",30,4",
    ",,a,b\nx,1,1,-2\nx,2,30,4",
    "\"\",\"a\",\"b\"\n\"7\",1,-2\n\"3\",30,4",
    "\"\";\"a\";\"b\"\r\n\"7\";1;-2\r\n\"3\";30;4\r\n",
    "\"a\" \"b\"\n\"7\" 1 -2\n\"3\" 30 4",
    "\t0\t1\n0\t1\t-2\n1\t30\t4",
    "\ta\tb\n\t1\t-2\n\t30\t4",
    "(* Created with the Wolfram Language *)\n{{1, -2}, {30, 4}}",
    "array([[ 1, -2],\n       [30,  4]])\n",
    "1 -2\n30 4",
    "  1\t-2 \r\n\r\n30\t4\t\r\n",
    "1 -2\r30 4\r",
    "1,-2,\n30,4,\n,,\n",
    "1; \u{2212}2\n30; 4",
    "\"1\",\"-2\"\n\"30\",\" 4\"",
    "first col,second col\n1,-2\n30,4",
    "sep=;\nMy matrix;\n\na;b\n1;-2\n30;4",
    "# saved by savetxt\n1.000e+00 -2.000e+00\n3.0e+01 +4. # the last row",
    ",0,1\n0,1,-2\n1,30,4",
    "0,1\n1,-2\n30,4",
    "\"\",\"V1\",\"V2\"\n\"1\",1,-2\n\"2\",30,4",
    "\ta\tb\nx\t1\t-2\ny\t30\t4",
    "2\n1 -2\n30 4",
    "2 2\n1,-2\n30,4",
    "[[1, -2], [30, \"4\"]]",
    "[\n [\n  1,\n  -2\n ],\n [30, 4,],\n]\n",
    "{{1, -2},\n {30, 4}};",
    "[[ 1. -2.]\n [30.  4.]]",
    "[ 1 -2]\n[30  4]",
    "{1, -2},\n{30, 4}",
    "(1, -2)\n(30, 4)",
    "[1 -2; 30 4]",
    "[1, -2\n 30, 4];\n",
    "%%MatrixMarket matrix array integer general\n% by columns\n2 2\n1\n30\n-2\n4",
    "%%MatrixMarket matrix coordinate real general\r\n2 2 5\r\n2 1 3e1\r\n1 1 1\r\n2 2 3.0\r\n1 2 -2\r\n2 2 1\r\n",
    "%%matrixmarket MATRIX Array Real General\n\n2 2\n1.0000000000000000e+00\n3.0000000000000000e+01\n-2\n4\n",
];

#[test]
fn a_matrix_reads_the_same_however_it_was_saved() {
    for text in SAVED_MATRICES {
        assert_eq!(read(text, SQUARE).as_deref(), Ok("2x2: 1 -2 30 4"), "{text:?}");
    }
}

#[test]
fn lists_rows_and_triangles_take_their_shapes() {
    let market = "%%MatrixMarket matrix";
    for (text, target, expected) in [
        ("5 6 7", LIST, "3: 5 6 7"),
        ("value\n2\n6\n7", LIST, "3: 2 6 7"),
        ("3\n5 6\n7", LIST, "3: 5 6 7"),
        ("[5 6\n 7]", LIST, "3: 5 6 7"),
        ("[[5], [6]]", LIST, "2: 5 6"),
        ("\t0\t1\n\t1\t0", SQUARE, "2x2: 0 1 1 0"),
        ("#Sizes\n1.23456E7\n1e+05", LIST, "2: 12345600 100000"),
        ("0 1 {}\n1 2 {}", EDGES, "2x2: 0 1 1 2"),
        ("0 1 {'weight': 5}\n1 2 {}", EDGES, "3+2: 0 1 5 1 2"),
        ("0,1,{'name': 'a, b}', 'weight': np.float64(2.0)}\n1,2,{'color': 'red'}", EDGES, "3+2: 0 1 2 1 2"),
        (",source,target,weight\n7,0,1,5\n3,1,2,6", EDGES, "2x3: 0 1 5 1 2 6"),
        ("\"from\" \"to\"\n\"4\" 1 2\n\"2\" 2 3", EDGES, "2x2: 1 2 2 3"),
        ("0,1\n1,2\n2,0", EDGES, "3x2: 0 1 1 2 2 0"),
        ("0,1,5\n1,2,6\n2,0,7", EDGES, "3x3: 0 1 5 1 2 6 2 0 7"),
        ("1.000 2.000", LIST, "2: 1 2"),
        ("1.250 0.125 7", LIST, "3: 5/4 1/8 7"),
        ("2.0\n5.0\n6.0", LIST, "3: 2 5 6"),
        ("0,1,\n1,2,", EDGES, "2x2: 0 1 1 2"),
        ("\"\",\"x\"\n\"3\",5\n\"1\",6", LIST, "2: 5 6"),
        ("[]", LIST, "0: "),
        ("1\n5", SQUARE, "1x1: 5"),
        ("1 2\n3 4", SQUARE, "2x2: 1 2 3 4"),
        ("2 3\n1 2 3\n4 5 6", ROWS, "2x3: 1 2 3 4 5 6"),
        ("[[[1]], [[2]]]", SQUARE, "2x1x1: 1 2"),
        ("0.5,1/2,\n1,,", RAGGED, "2+1: 1/2 1/2 1"),
        (&format!("{market} array integer symmetric\n2 2\n1\n2\n3"), SQUARE, "2x2: 1 2 2 3"),
        (&format!("{market} array integer skew-symmetric\n3 3\n1\n2\n3"), SQUARE, "3x3: 0 -1 -2 1 0 -3 2 3 0"),
        (&format!("{market} coordinate pattern symmetric\n2 2 2\n2 1\n2 2"), SQUARE, "2x2: 0 1 1 1"),
    ] {
        assert_eq!(read(text, target).as_deref(), Ok(expected), "{text:?}");
    }
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    let market = "%%MatrixMarket matrix coordinate integer";
    for (text, target, words) in [
        ("1 2\n\n3", SQUARE, "line 3: ragged: 1 numbers, and line 1 has 2"),
        ("1 2\r3 4 5", SQUARE, "line 2: ragged: 3 numbers"),
        ("3\n1 2\n3 4", SQUARE, "nor is that line the size"),
        ("1 2\n3 x", SQUARE, "line 2: `x` is not"),
        ("x 2\n3 4", SQUARE, "line 1: `x` is not"),
        ("NaN\n3", LIST, "line 1: `NaN` is not"),
        ("5\n#N/A\n3", LIST, "line 2: in `#N/A`: `#N` is not"),
        ("\"\"\n2", LIST, "line 1: `` is not"),
        ("weight,u,v\n1,0,1", EDGES, "line 1: the columns of edges"),
        ("1,,2", LIST, "line 1: the cell before `2` is empty"),
        ("0,5;0,5", LIST, "line 1: at `5;0`: a comma"),
        ("7 1,234", LIST, "line 1: at `1,234`: a comma"),
        ("1,000", LIST, "line 1: at `1,000`: a comma"),
        ("1 234\t5", LIST, "may lie inside a number"),
        ("\"1,234\",5", LIST, "`1,234` is not"),
        ("1\n1.23457E+11", ROWS, "line 2: `1.23457E+11` looks like a float that has lost digits"),
        ("1e+06", LIST, "lost digits"),
        ("5\n#WERT!\n7", LIST, "line 2: `#WERT!` is not"),
        ("###\n7", LIST, "line 1: `###` is not"),
        ("Err:502\n7", LIST, "line 1: `Err:502` is not"),
        ("u,v,w\n0,1,5\n1,2,", EDGES, "line 3: ragged"),
        ("from to\n4 1 2\n2 2 3", EDGES, "line 1: the header is one cell short"),
        ("0,1,5\n1,2,\n2,0,7", EDGES, "line 2: the last cell is empty"),
        ("0\t1\t5\n1\t2\t\n2\t0\t7", EDGES, "line 2: the last cell is empty"),
        ("0\t1\t5\n1\t\t2\n2\t0\t7", EDGES, "line 2: a cell is empty"),
        ("from,to,weight\n0,1,\n1,2,", EDGES, "line 2: the cell in column 2 (from 0) is empty"),
        ("value\n1\n2\n\n4", LIST, "line 3: the blank line below may be an empty cell"),
        ("0 1 {'cost': 5}", EDGES, "has a number that is not called 'weight'"),
        ("1;2\n3;5.000", SQUARE, "line 2: the point in `5.000` may mark thousands"),
        ("value\n7\n1.250", LIST, "line 3: the point in `1.250` may mark thousands"),
        (" 0 1\n0 2 0\n1 0 3", EDGES, "line 1: the header is one cell short"),
        ("1E20", LIST, "lost digits"),
        ("-1.5e16", LIST, "lost digits"),
        ("100000000000000000000.000000", LIST, "lost digits"),
        ("[9007199254740993.]", LIST, "lost digits"),
        ("%%MatrixMarket matrix array real general\n1 1\n1E20", SQUARE, "line 3: `1E20` looks like a float"),
        ("   0  1\n0  0  1\n1  1  2", EDGES, "line 1: the header is one cell short"),
        ("1e+20", LIST, "lost digits"),
        ("9007199254740993.0", LIST, "lost digits"),
        ("2\n5\n6", LIST, "line 1: `2` may be the array's size"),
        ("2 2\n1 2\n3 4", ROWS, "line 1: `2 2` may be the array's size"),
        ("[[1, 2],\n [3]]", SQUARE, "line 2: ragged"),
        ("[[1, 2],\n [3, 4]", SQUARE, "line 2: the file ends before"),
        ("[1, 2, ..., 9]", LIST, "`...` is not"),
        ("{{1, 2], {3, 4}}", SQUARE, "`]` closes nothing"),
        ("PK\x03\x04", SQUARE, ".xlsx"),
        (&format!("{market} general\n2 2 2\n1 1 5"), SQUARE, "line 3: it ends after 1 of 2"),
        (&format!("{market} general\n2 2 1\n1 1 5\n2 2 5"), SQUARE, "line 4: there are more than"),
        (&format!("{market} general\n2 2 1\n0 1 5"), SQUARE, "line 3: the index 0"),
        (&format!("{market} symmetric\n2 2 2\n2 1 5\n1 2 5"), SQUARE, "line 4: a symmetric file stores one"),
        (&format!("{market} general\n999999 999999 0"), SQUARE, "memory"),
    ] {
        let error = read(text, target).map_or_else(|error| error.to_string(), |found| panic!("{text:?} gave {found}"));
        assert!(error.contains(words), "{text:?}: {error}");
    }
}

fn header(header: bool) -> TableOptions {
    TableOptions { header: Some(header), columns: None }
}

/// Words that are numbers are indices.
fn columns(words: &str) -> TableOptions {
    let column = |word: &str| word.parse().map_or_else(|_| Column::Name(word.into()), Column::Index);
    TableOptions { header: None, columns: Some(words.split(' ').map(column).collect()) }
}

#[test]
fn what_a_file_cannot_settle_is_refused_and_the_option_that_is_named_settles_it() {
    for (text, target, options, expected) in [
        ("X,from,to\n1,1,2\n2,2,3", EDGES, columns("from to"), "2x2: 1 2 2 3"),
        ("Unnamed: 0,a,b\n1,1,2\n0,2,3", EDGES, columns("1 2"), "2x2: 1 2 2 3"),
        ("row,p,r\n9,1,2\n4,2,3", EDGES, columns("p r"), "2x2: 1 2 2 3"),
        ("0,0,1\n1,1,2\n2,2,0", EDGES, columns("1 2"), "3x2: 0 1 1 2 2 0"),
        ("to,cost,from\n1,9,0", EDGES, columns("from to cost"), "1x3: 0 1 9"),
        ("from,to,note,weight\n0,1,\"a, \"\"b\"\"\nc\",5\n1,2,,6", EDGES, columns("0 1 weight"), "2x3: 0 1 5 1 2 6"),
        ("0,1\n0,1\n1,2", EDGES, header(true), "2x2: 0 1 1 2"),
        ("0,1\n0,1\n1,2", EDGES, header(false), "3x2: 0 1 0 1 1 2"),
        ("0,1\n2,0\n1,2", EDGES, header(true), "2x2: 2 0 1 2"),
        ("0,1,2\n1,2,5\n2,3,6", EDGES, header(true), "2x3: 1 2 5 2 3 6"),
        ("0\n5\n6", LIST, header(true), "2: 5 6"),
        ("\"10\",\"20\"\n1,2\n3,4", ROWS, header(true), "2x2: 1 2 3 4"),
        ("g\n1,0\n2,0\n6,0", LIST_OR_ROWS, columns("0"), "3: 1 2 6"),
        ("1,0\n2,0\n6,0", LIST_OR_ROWS, columns("0 1"), "3x2: 1 0 2 0 6 0"),
        ("1,5\n2,25", LIST_OR_ROWS, columns("0 1"), "2x2: 1 5 2 25"),
        ("1,250\n12,500", LIST_OR_ROWS, columns("0 1"), "2x2: 1 250 12 500"),
        ("1 1\n2 2\n3 5", LIST_OR_ROWS, columns("1"), "3: 1 2 5"),
        ("n,count\n1,1\n2,2\n3,5", LIST_OR_ROWS, columns("count"), "3: 1 2 5"),
        ("name,a,b\nx,1,2\ny,3,4", SQUARE, columns("b a"), "2x2: 2 1 4 3"),
    ] {
        let read = |options: &TableOptions| read_file("saved.csv", text.as_bytes(), options, target);
        let error = read(&TableOptions::default()).expect_err(text).to_string();
        let option = if options.header.is_some() { "`header`" } else { "`columns`" };
        assert!(error.contains(option) && error.contains("line "), "{text:?}: {error}");
        assert_eq!(read(&options).as_deref(), Ok(expected), "{text:?}");
    }
}

#[test]
fn options_that_do_not_suit_the_file_are_refused() {
    for (text, options, words) in [
        ("from,to\n0,1", columns("form to"), "did you mean `from`?"),
        ("a,a\n0,1", columns("a"), "two columns are named `a`"),
        ("1,2\n3,4", columns("2"), "the columns are 0 to 1"),
        ("1,2,3\n4,,6", columns("1"), "line 2: the cell in column 1 (from 0) is empty"),
        ("1,2,3\n4,5", columns("0"), "line 2: ragged"),
        ("a,b\n1,\"x\n2,y", columns("a"), "are not closed"),
        ("id,2024\n1,5", columns("1"), "`id,2024` may be a header"),
        ("a,b", header(true), "holds no numbers under its header"),
        ("[[1, 2]]", columns("0"), "this is a list in brackets"),
    ] {
        let error = read_file("saved", text.as_bytes(), &options, LIST_OR_ROWS).expect_err(text).to_string();
        assert!(error.contains(words), "{text:?}: {error}");
    }
}

#[test]
fn a_b_file_is_its_values_if_none_is_left_out() {
    let read = |name, text: &str| read_file(name, text.as_bytes(), &TableOptions::default(), LIST_OR_ROWS);
    assert_eq!(read("b000108.txt", "# Catalan\n0 1\n1 1\n2 2\n3 5\n\n").unwrap(), "4: 1 1 2 5");
    assert_eq!(read("even.bfile", "2\t4\r\n4\t16\r\n").unwrap(), "2: 4 16");
    assert_eq!(read("b000108.txt", "0 1").unwrap(), "1: 1");
    assert!(read("b000108.txt", "0 1\n1 1\n3 5").unwrap_err().to_string().contains("line 3: the b-file's indices"));
}

#[test]
fn long_rows_of_any_width_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for separator in [" ", "\t", ",", ", ", ";", "  ", " ; "] {
        let numbers: Vec<String> = (0..600).map(|_| (random.i128(..) >> random.u8(40..128)).to_string()).collect();
        let text = numbers.chunks(200).map(|row| row.join(separator)).collect::<Vec<_>>().join("\n");
        assert_eq!(read(&text, ROWS), Ok(format!("3x200: {}", numbers.join(" "))), "{separator:?}");
    }
}

/// By the format's specification.
fn npy(kind: &str, is_fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    b"\x93NUMPY\x01\0"
        .iter()
        .copied()
        .chain((header.len() as u16).to_le_bytes())
        .chain(header.bytes())
        .chain(data)
        .collect()
}

#[test]
fn npy_of_every_integer_type_and_either_order() {
    for (width, sign, order) in
        [1, 2, 4, 8].into_iter().flat_map(|width| ["<i", ">i", "<u", ">u"].map(|kind| (width, &kind[1..], &kind[..1])))
    {
        let bytes = [1i64, 2, 3, 4, 5, -1].into_iter().flat_map(|value| {
            let mut bytes = value.to_le_bytes()[..width].to_vec();
            bytes.sort_by_key(|&byte| (byte == 0) == (order == "<"));
            bytes
        });
        let last = if sign == "i" { -1 } else { (1i128 << (8 * width)) - 1 };
        let file = |is_fortran| npy(&format!("{order}{sign}{width}"), is_fortran, "2, 3", bytes.clone());
        assert_eq!(read(file(false), ROWS), Ok(format!("2x3: 1 2 3 4 5 {last}")));
        assert_eq!(read(file(true), ROWS), Ok(format!("2x3: 1 3 5 2 4 {last}")));
    }
    assert_eq!(read(npy("|u1", true, "2, 2, 2", 0..8), SQUARE).unwrap(), "2x2x2: 0 4 2 6 1 5 3 7");
    assert_eq!(read(npy("|b1", false, "2,", [1, 0]), LIST).unwrap(), "2: 1 0");
    let floats = |values: [f64; 2]| read(npy("<f8", false, "2,", values.into_iter().flat_map(f64::to_le_bytes)), LIST);
    assert_eq!(floats([-3.0, 0.1]).unwrap(), "2: -3 1/10");
    assert!(floats([0.0, 1e16]).unwrap_err().to_string().contains("at [1]: the float 1e16 may have lost digits"));
    assert!(floats([f64::NAN, 0.0]).is_err() && read(npy("<i8", false, "9,", [0; 64]), LIST).is_err());
}

#[test]
fn graphs_are_decoded_as_their_specification_shows() {
    let edges = |code: &[u8]| GraphCode::parse(code).map(|graph| graph.edges().rows);
    assert_eq!(edges(b"DQc").unwrap(), [[0, 2], [1, 3], [0, 4], [3, 4]].into());
    assert_eq!(edges(b":Fa@x^").unwrap(), [[0, 1], [0, 2], [1, 2], [5, 6]].into());
    assert_eq!(edges(b"&DI?AO?").unwrap(), [[0, 2], [0, 4], [3, 1], [3, 4]].into());
    assert_eq!(edges(&[&b"~?@?"[..], &[b'~'; 64 * 63 / 12]].concat()).unwrap().len(), 2 * 2016);
    for (code, words) in [
        ("DQ", "does not suit 5 vertices"),
        ("&DI?AO", "is not digraph6"),
        (":Fa@x^~~", "is not sparse6"),
        ("~~~~~~~~", "does not suit 68719476735 vertices"),
        ("~?", "ends within"),
        ("D Qc", "outside ? to ~"),
        (";a", "incremental"),
    ] {
        let error = edges(code.as_bytes()).expect_err(code).to_string();
        assert!(error.contains(words), "{code}: {error}");
    }
}

#[test]
fn mutated_files_are_read_or_refused() {
    let binary = [npy("<i2", true, "2, 2", [1; 8]), npy(">f4", false, "2,", [64; 8])];
    let graphs = ["DQc", ":Fa@x^", "&DI?AO?", "0 1 {'weight': 2}\n1 2 {}"];
    let seeds: Vec<Vec<u8>> = SAVED_MATRICES.into_iter().chain(graphs).map(Vec::from).chain(binary).collect();
    let all_options = [TableOptions::default(), header(true), header(false), columns("1 0"), columns("a")];
    let mut accepted = 0;
    for (bytes, options) in crate::testing::mutations(&seeds, 10_000).zip(all_options.iter().cycle()) {
        let targets = [LIST, LIST_OR_ROWS, SQUARE, RAGGED, EDGES];
        accepted += targets.into_iter().filter(|&target| read_file("a.csv", &bytes, options, target).is_ok()).count();
        drop(GraphCode::parse(&bytes).map(|graph| graph.edges()));
    }
    assert!(accepted > 2000, "{accepted}");
}
