//! Reading files: each is read once, within the memory, and never by a guess. A pipe shows the first of these.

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
    assert_eq!(run(r#"det --for x=1,1/2 --matrix '[[1, 0], [0, "$x"]]'"#), "1 1/2\n");
    scratch.run(r#"det --for x=1,0 --matrix '[[1, 0], [0, "1/$x"]]'"#).fails(1, "x=0: matrix: at [1][1]: `1/0` is a");
}

#[test]
fn fractions_come_from_files_and_pipes_unless_they_look_rounded() {
    let scratch = Scratch::new();
    scratch.write("m.csv", "0.25,1/2\n6,2.000000000000000000e+01\n");
    assert_eq!(scratch.run("det --matrix @m.csv").ok(), "2\n");
    assert_eq!(scratch.run("det --for p=2,3,4 --mod $p --matrix @m.csv").ok(), "0 2 2\n");
    assert_eq!(scratch.run("det --mod 4 --matrix @m.csv").ok(), "2\n");
    assert_eq!(from_pipe("convolve --mod 4 --a @- --b '[0.5]'", "6 12"), "3 2\n");
    assert_eq!(from_pipe("det --mod 4 --layout 'n matrix[n][n]'", "2  6 0  0 1/2"), "3\n");
    assert_eq!(from_pipe("spanning-trees --n 3 --edges @-", "0 1 0.5\n1 2 1/3\n"), "1/6\n");

    scratch.write("third.txt", "1 0\n0 0.3333333333333\n");
    scratch.run("det --matrix @third.txt").fails(1, "line 2");
    scratch.run("rank --mod 7 --matrix @third.txt").fails(1, "probably rounded");
    assert_eq!(scratch.run("det --matrix [[0.3333333333333]]").ok(), "3333333333333/10000000000000\n");
    finish(&mut scratch.command("taylor-shift --layout 'values[2] by'"), "1 1 0.3333333333333")
        .fails(1, "probably rounded");
}

#[test]
fn a_pipe_is_reduced_if_its_long_numbers_do_not_fit() {
    let numbers = format!("1{}3\n", "0".repeat(44)).repeat(150_000);
    let scratch = Scratch::new();
    let convolve = |b| scratch.command(&format!("convolve --a @- --b {b} --mod 1000 --pick [5] --memory 16M"));
    assert_eq!(finish(&mut convolve("[2]"), numbers.as_str()).ok(), "6\n");
    finish(&mut convolve("[0.5]"), numbers).fails(1, "exact numbers do not fit");
}

#[test]
fn rules_that_were_read_before_a_job_replaced_them_are_not_used() {
    let scratch = Scratch::new();
    // The rules are read as the second job is parsed, before the first replaces them.
    let jobs = [
        json!({"op": "convolve", "a": [], "b": [], "output": "rules.json"}),
        json!({"op": "sg-table", "game": {"file": "rules.json"}, "len": 3, "pick": "values"}),
    ];
    scratch.write("jobs", format!("{}\n{}\n", jobs[0], jobs[1]));
    scratch.write("rules.json", r#"[{"if": "n>0", "to": ["n-1"]}]"#);
    let [_, reader] = scratch.run("run jobs").json_lines(1);
    assert_eq!(reader["error"]["message"], "line 2: rules.json: it changed during the run");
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

#[test]
fn a_file_that_turns_out_too_large_to_share_is_read_by_each_cell() {
    let scratch = Scratch::new();
    // The file is short, but one fraction makes all its exact numbers long. The determinant is 2^240.
    let row = |row: usize| "0 ".repeat(row) + if row == 0 { "1/2" } else { "2" } + &" 0".repeat(241 - row) + "\n";
    scratch.write("m.txt", (0..242).map(row).collect::<String>());
    assert_eq!(scratch.run("det --for p=7,127 --mod $p --matrix @m.txt --memory 4M").ok(), "1 4\n");
    scratch.run("charpoly --matrix @m.txt --memory 4M").fails(1, "memory");
}

#[test]
fn a_file_that_is_not_shared_leaves_each_cell_all_the_memory() {
    let scratch = Scratch::new();
    // Its text takes nearly half of the limit, which is the most that is admitted.
    scratch.write("m.txt", format!("1 2\n3 4{}", " ".repeat(490 << 10)));
    assert_eq!(scratch.run("det --for p=5,7 --mod $p --matrix @m.txt --memory 1M").ok(), "3 5\n");
}

#[test]
fn any_format_comes_through_stdin() {
    let market = "%%MatrixMarket matrix array integer general\n2 2\n1\n3\n2\n4";
    for matrix in ["1 2\n3 4", ",a,b\r\n7,1,2\r\n3,3,4\r\n", "[[1,2],[3,4]]", market] {
        assert_eq!(from_pipe("det --matrix @-", matrix), "-2\n");
    }
    let scratch = Scratch::new();
    scratch.run("eval --for 'i=0..1 j=1..2' --formula 2*i+j --output m.npy").ok();
    assert_eq!(scratch.shell("cat m.npy | modmill det --matrix @-; modmill det --matrix @- <m.npy").ok(), "-2\n-2\n");
    assert_eq!(from_pipe("convolve --for p=2,5 --mod $p --a @- --b @-", "1 1"), "1 0 1\n1 2 1\n");
    assert_eq!(from_pipe("sg-graph --moves @- --pick values", "[[], [0]]"), "0 1\n");
    assert_eq!(from_pipe("sg-table --game @- --len 3 --pick values", r#"[{"if": "n>0", "to": ["n-1"]}]"#), "0 1 0\n");
    scratch.write("batch/jobs", r#"{"op": "det", "matrix": {"file": "-"}}"#);
    let [result] = finish(&mut scratch.command("run batch/jobs"), "7").json_lines(0);
    assert_eq!(result["value"], "7");
}

#[test]
fn a_pipe_has_only_one_reader() {
    let scratch = Scratch::new();
    let job = r#"{"op": "sg-sweep", "games": {"file": "-"}, "len": 1, "pick": "game"}"#;
    scratch.write("jobs", format!("{job}\n{}\n", job.replace("\"-\"", "\"/dev/stdin\"")));
    let [first, second] = finish(&mut scratch.command("run jobs"), "nim").json_lines(1);
    assert_eq!(first["value"], json!(["nim"]));
    assert!(second["error"]["message"].as_str().unwrap().contains("can be read only once"), "{second}");
    assert!(finish(&mut scratch.command("run -"), job).exits_with(1).contains("can be read only once"));
}

#[test]
fn a_first_edge_is_never_dropped_as_a_size() {
    let scratch = Scratch::new();
    let count_trees = |text: &str, options: &str, flags: &str| {
        scratch.write("graph", text);
        scratch.run(&format!(r#"spanning-trees --base 1 --edges '{{"file": "graph"{options}}}' {flags}"#))
    };
    // A cycle of four edges has four trees, and a path has one.
    for text in ["4,3\n1,2\n2,3\n4,1\n", "4 3\n1 2\n2 3\n4 1\n"] {
        count_trees(text, "", "").fails(1, "may be a size or an edge; give n, and `header`");
        assert_eq!(count_trees(text, r#", "header": false"#, "--n 4").ok(), "4\n");
        assert_eq!(count_trees(text, r#", "header": true"#, "--n 4").ok(), "1\n");
    }
    for text in ["from,to\n4,3\n1,2\n2,3\n4,1\n", "[[4,3],[1,2],[2,3],[4,1]]", "4 3 {}\n1 2 {}\n2 3 {}\n4 1 {}\n"] {
        count_trees(text, "", "").fails(1, "field `n` is missing");
        assert_eq!(count_trees(text, "", "--n 4").ok(), "4\n");
    }
    assert_eq!(count_trees("3 2\n1 2 5\n2 3 7\n", "", "").ok(), "35\n");
}

#[test]
fn columns_are_chosen_for_each_field_and_each_cell() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "game,p1,p2\nnim,1,3\n0.77,2,4\n");
    let table = |columns: &str| format!(r#"'{{"file": "t.csv", "header": true, "columns": [{columns}]}}'"#);
    let run = |args: String| scratch.run(&args).ok();
    assert_eq!(run(format!("convolve --a {} --b {}", table("1"), table(r#""p2""#))), "3 10 8\n");
    assert_eq!(run(format!("convolve --for k=1,2 --a {} --b [1]", table(r#""p$k""#))), "1 2\n3 4\n");
    assert_eq!(run(format!("convolve --for k=2,1 --a {} --b [1]", table(r#""$k""#))), "3 4\n1 2\n");
    assert_eq!(run(format!("sg-sweep --games {} --len 1 --pick game", table(r#""game""#))), "nim 0.77\n");
    scratch.run(r#"det --matrix '{"file": "t.csv", "header": 1}'"#).fails(1, "header: expected true or false");
    scratch.run(r#"det --matrix '{"file": "t.csv", "colums": [1]}'"#).fails(1, "did you mean `columns`?");
}

#[test]
fn a_null_member_of_a_source_is_absent() {
    let scratch = Scratch::new();
    scratch.write("m.txt", "5");
    for matrix in [
        json!({"file": "m.txt", "header": null, "columns": null, "random": null, "for": null}),
        json!({"file": null, "for": "i=5..5 j=1..1", "formula": "i"}),
        json!({"file": null, "random": {"shape": [1, 1], "seed": 1, "min": 5, "max": 5}}),
    ] {
        assert_eq!(scratch.run(&format!("det --matrix '{matrix}'")).ok(), "5\n");
    }
    let unbounded = json!({"random": {"shape": [1, 1], "seed": 1, "min": null, "max": null}});
    assert_eq!(scratch.run(&format!("det --mod 1 --matrix '{unbounded}'")).ok(), "0\n");
    let rules = json!([{"for": null, "if": "n>0", "to": ["n-1"]}]);
    assert_eq!(scratch.run(&format!("sg-table --game '{rules}' --len 3 --pick values")).ok(), "0 1 0\n");
}

#[test]
fn sizes_in_names_are_spelt_like_any_other() {
    let run = |args: &str| Scratch::new().run(args).ok();
    assert_eq!(run("polya --group cyclic:1e12 --colors 1 --mod 7"), "1\n");
    assert_eq!(run("orbits --group torus:1e1,2^2 --pick order"), "40\n");
    assert_eq!(run("game-sum --game take-away:1e3 --positions [2003] --pick grundy"), "1\n");
    assert_eq!(run("sg-sweep --games subtract-within:1e0 --len 9 --pick period"), "2\n");
}

#[test]
fn graphs_come_in_all_three_codes() {
    assert_eq!(from_pipe("spanning-trees --edges @-", ">>sparse6<<:CcKI\n"), "16\n");
    assert_eq!(from_pipe("spanning-trees --edges @- --for p=5,7 --mod $p", "Bw\r:CcKI\r\n\r\n@"), "3 1 1\n3 2 1\n");
    // The arcs 0 -> 1 and 1 -> 2; and all six arcs on three vertices.
    assert_eq!(from_pipe("spanning-trees --edges @- --kind out --root 0", "&BP?\n&B\\o\n"), "1 3\n");
    assert_eq!(from_pipe("spanning-trees --edges @- --kind in --root 0", "&BP?\n&B\\o\n"), "0 3\n");
    let refused = |stdin: &str| finish(&mut Scratch::new().command("spanning-trees --edges @-"), stdin);
    refused("&BP?").fails(1, "digraph6 holds directed graphs");
    refused("Bw\r\n\r\nC~\r\nD~\r\n").fails(1, "edges: stdin, line 4: `D~` is not graph6");
    refused("Bw\n?\n").fails(1, "the graph on line 2: n is 0");
}

#[test]
fn a_stream_of_graphs_may_be_larger_than_the_memory() {
    // The complete graphs on 3 and 4 vertices, with enough spaces to make 6 MB.
    let graphs = format!("Bw{:1000}\nC~\n", "").repeat(6000);
    assert_eq!(from_pipe("spanning-trees --edges @- --memory 500K", &graphs), ["3 16"; 6000].join(" ") + "\n");
}

#[test]
fn a_group_of_graphs_that_lacks_memory_is_made_smaller() {
    // Each of the 8^6 trees of this complete graph has 7 edges.
    let expected = 8u64.pow(6) * 7u64.pow(10);
    let args = "spanning-trees --edges @- --power 10 --memory 2M";
    assert_eq!(from_pipe(args, &"G~~~~{\n".repeat(40)), vec![expected.to_string(); 40].join(" ") + "\n");
}

#[test]
fn a_result_goes_by_all_of_a_file_of_graphs() {
    let scratch = Scratch::new();
    scratch.write("jobs", r#"{"op": "spanning-trees", "edges": {"file": "graphs"}}"#);
    scratch.write("graphs", "Bw\nC~\n");
    scratch.run("run jobs -o results").ok();
    scratch.run("run jobs -o results --resume").ok();
    assert!(scratch.results("results")[0].ends_with(r#"["3","16"]"#));
    scratch.write("graphs", "Bw\nBw\n");
    scratch.run("run jobs -o results --resume").fails(2, "has changed");
}

#[test]
fn a_short_file_that_would_swell_beyond_the_memory_is_refused_as_it_is_read() {
    let scratch = Scratch::new();
    for (args, text, words) in [
        ("cover --probabilities", "1e-9999\n".repeat(1024), "an array of such long numbers needs"),
        ("det --matrix", "9".repeat(300_000), "an array of such long numbers needs"),
        ("pgf --factors", format!("[{}[1]]", "[],".repeat(100_000)), "the array needs at least 1.00 MiB"),
        ("sg-sweep --len 1 --games", "4\n".repeat(100_000), "file: the list needs"),
        ("sg-graph --moves", format!("[[],[{}0]]", "0,".repeat(100_000)), "file: the list needs"),
    ] {
        scratch.write("file", text);
        scratch.run(&format!("{args} @file --memory 1M")).fails(1, words);
    }
}
