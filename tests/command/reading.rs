//! Each file is read once, and a result goes by the bytes that were read. A pipe shows that, since it can be read only once.

use super::{Scratch, finish};
use serde_json::json;

/// What the command prints with this on stdin.
#[track_caller]
fn from_pipe(args: &str, stdin: &str) -> String {
    finish(&mut Scratch::new().command(args), stdin).ok()
}

#[test]
fn the_cells_of_a_table_share_one_reading() {
    assert_eq!(from_pipe("det --for p=5,7,11 --mod $p --matrix @/dev/stdin", "1 2\n3 4"), "3 5 9\n");
    assert_eq!(from_pipe("taylor-shift --for c=0..1 --by $c --mod 7 --values @/dev/stdin", "1 9"), "1 2\n3 2\n");
    // Here the path has a name in it.
    assert_eq!(from_pipe("det --for 'f=0 p=5,7,11' --mod $p --matrix @/dev/fd/$f", "1 2\n3 4"), "3 5 9\n");
}

#[test]
fn the_cases_of_a_layout_share_one_reading() {
    let scratch = Scratch::new();
    scratch.write("1.in", "5 7 11");
    finish(&mut scratch.command("det --layout {mod}[eof] --matrix @/dev/stdin 1.in"), "1 2\n3 4").ok();
    assert_eq!(scratch.read("1.ans"), "3\n5\n9\n");
}

#[test]
fn a_file_is_read_once_whatever_it_holds_and_however_many_fields_name_it() {
    assert_eq!(from_pipe("convolve --a @/dev/stdin --b @/dev/stdin", "1 1"), "1 2 1\n");
    assert_eq!(from_pipe("pattern-race --letters 2 --patterns @/dev/stdin --pick win", "HHH\nTHH"), "1/8 7/8\n");
    assert_eq!(from_pipe("spanning-trees --edges @/dev/stdin", "C~\nBw\n"), "16 3\n");
}

#[test]
fn names_are_bound_in_every_form_of_field() {
    let scratch = Scratch::new();
    let run = |args: &str| scratch.run(args).ok();
    assert_eq!(run(r#"det --for x=1..3 --matrix '[["$x", 1], [2, "$(x+1)"]]'"#), "0 4 10\n");
    assert_eq!(run(r#"sg-graph --for s=0,1 --moves '[[], [0], ["$s"]]' --pick values"#), "0 1 1\n0 1 0\n");
    assert_eq!(run(r#"sg-sweep --for k=1,2 --games '["take-away:$k"]' --len 9 --pick period"#), "2\n3\n");
    assert_eq!(run(r#"det --for n=2 --matrix '{"for": "i=1..2 n=1..2", "formula": "i^n"}'"#), "2\n");
    let bounds = r#"{"random": {"shape": [1, 1], "seed": 1, "min": "$v", "max": "$v"}}"#;
    assert_eq!(run(&format!("det --for v=4,-5 --matrix '{bounds}'")), "4 -5\n");
    scratch
        .run(r#"det --for x=1,1/2 --matrix '[[1, 0], [0, "$x"]]'"#)
        .fails(1, "x=1/2: matrix: at [1][1]: `1/2` is not");
}

#[test]
fn a_result_goes_by_the_bytes_that_its_job_read() {
    let scratch = Scratch::new();
    // The rules are read as the second job is parsed, before the first replaces them.
    let jobs = [
        json!({"op": "convolve", "a": [], "b": [], "output": "rules.json"}),
        json!({"op": "sg-table", "game": {"file": "rules.json"}, "len": 3, "pick": "values"}),
    ];
    scratch.write("jobs", format!("{}\n{}\n", jobs[0], jobs[1]));
    scratch.write("rules.json", r#"[{"if": "n>0", "to": ["n-1"]}]"#);
    scratch.run("run jobs -o results").ok();
    assert!(scratch.results("results")[1].ends_with("[0,1,0]"));
    assert_eq!(scratch.read("rules.json"), "[]\n");
    scratch.run("run jobs -o results --resume").fails(2, "a file that it reads or the shard has changed");
}

#[test]
fn a_file_too_large_to_share_is_read_by_each_cell() {
    let scratch = Scratch::new();
    let row = |i: usize| (0..200).map(|j| if j < i { "0 " } else { "2 " }).collect::<String>() + "\n";
    scratch.write("m.txt", (0..200).map(row).collect::<String>());
    // The determinant is 2^200. Its residues fit in this memory, and its entries as integers do not.
    assert_eq!(scratch.run("det --for p=7,127 --mod $p --matrix @m.txt --memory 1500K").ok(), "4 16\n");
    scratch.run("det --matrix @m.txt --memory 1500K").fails(1, "memory");
}
