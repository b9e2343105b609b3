//! Jobs in, results out.

use super::*;
use serde_json::json;
use std::io::{BufRead, BufReader};

#[test]
fn the_datasets_pass_on_both_backends() {
    let check = run(&["check", "datasets", "--backend", "gpu"]);
    let messages = check.stderr.clone();
    check.reports(0, &format!("{} passed, 0 failed; checked on the CPU, and ", dataset_cases().len()));
    let (before, _) = messages.split_once(" of them on ").unwrap();
    let on_gpu: usize = before.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(on_gpu > 100, "{messages}");
}

#[test]
fn an_altered_value_fails_the_check() {
    let folder = tempfile::tempdir().unwrap();
    for (recorded, status) in [(r#""expect":5"#, 0), (r#""expect":6"#, 3), (r#""expect_json":"5""#, 3), (r#""x":5"#, 2)]
    {
        std::fs::write(folder.path().join("set.jsonl"), format!(r#"{{"job":{DET},{recorded}}}"#)).unwrap();
        assert_eq!(run_in(folder.path(), &["check", "."]).status, status, "{recorded}");
    }
}

#[test]
fn each_family_really_runs_on_the_gpu() {
    // Each job with its value, worked from the definition.
    let cases = [
        (DET, json!(5)),
        (r#"{"op":"convolve","mod":17,"a":[1,2],"b":[3]}"#, json!([3, 6])),
        (r#"{"op":"taylor-shift","mod":17,"values":[1,2,3],"by":1}"#, json!([6, 8, 3])),
        (r#"{"op":"cover","mod":17,"probabilities":["1/2","1/2"]}"#, json!(2)),
        (r#"{"op":"markov","mod":17,"transitions":[["2/3","1/3"],[0,1]],"pick":"steps"}"#, json!([3, 0])),
        (r#"{"op":"sg-table","game":"0.77","len":5,"pick":"values"}"#, json!([0, 1, 2, 3, 1])),
        (r#"{"op":"sg-grid","shape":[2,2],"rays":[[1,0],[0,1]]}"#, json!([[0, 1], [1, 0]])),
    ];
    let jobs = cases.each_ref().map(|(job, _)| *job).join("\n");
    let results: [Value; 7] =
        finish(&mut modmill(&["run", "-", "--backend", "gpu", "--verify", "cross"]), jobs).json_lines(0);
    for (result, (_, value)) in results.iter().zip(cases) {
        assert_eq!(result["value"], value, "{result}");
        assert_eq!(result["meta"]["backend"], "gpu", "{result}");
        assert_eq!(result["meta"]["verified"], "cross", "{result}");
        assert!(result["meta"]["gpu"]["dispatches"].as_u64().unwrap() > 0, "{result}");
    }
}

#[test]
fn a_result_says_what_share_of_the_gpus_games_the_cpu_repeated() {
    let jobs = [r#"{"op":"sg-sweep","games":["0.??"],"len":9}"#, DET].join("\n");
    let shares = |backend: &str| {
        let results = finish(&mut modmill(&["run", "-", "--backend", backend]), &jobs).json_lines(0);
        results.map(|result| result["meta"]["recomputed_share"].clone())
    };
    let [of_sweep, of_determinant] = shares("gpu");
    assert!((1.0 / 32.0..0.1).contains(&of_sweep.as_f64().unwrap()), "{of_sweep}");
    assert_eq!(of_determinant, Value::Null);
    assert_eq!(shares("cpu"), [Value::Null, Value::Null]);
}

#[test]
fn bad_jobs_get_their_place_and_cause_while_others_finish() {
    let bad: [(&[u8], _, _); 9] = [
        (b"# old line ends\r{}", "invalid-input", "carriage return"),
        (br#"{"op":"det","#, "invalid-input", "malformed JSON at column 12"),
        (br#"{"op":"det","matrix":[[1,2],[3]]}"#, "invalid-input", "matrix: at [1]: ragged"),
        (br#"{"op":"det","matrx":[[1]]}"#, "invalid-input", "did you mean `matrix`"),
        (br#"{"op":"det","mod":7,"matrix":{"random":{"shape":[1e18,1e18],"seed":1}}}"#, "limit", "memory"),
        (br#"{"op":"det","mod":7,"mod":5,"matrix":[]}"#, "invalid-input", "`mod` is given twice"),
        (br#"{"op":"det","matrix":[["1.5x"]]}"#, "invalid-input", "at [0][0]: `1.5x` is not a number"),
        (br#"{"op":"sg-table","game":0.10,"len":5}"#, "invalid-input", "game: expected a string"),
        (b"{\"id\":\"\xe9\"}", "invalid-input", "byte 8 is not UTF-8"),
    ];
    let jobs: Vec<u8> = bad.iter().flat_map(|(job, ..)| [*job, b"\n", DET.as_bytes(), b"\n"].concat()).collect();
    let results: [Value; 18] = finish(&mut modmill(&["run", "-"]), jobs).json_lines(1);
    for (index, (_, kind, cause)) in bad.into_iter().enumerate() {
        let error = &results[2 * index]["error"];
        let message = error["message"].as_str().unwrap();
        assert!(message.starts_with(&format!("line {}: ", 2 * index + 1)) && message.contains(cause), "{message}");
        assert_eq!(error["kind"], kind);
        assert_eq!(results[2 * index + 1]["value"], 5);
    }
}

#[test]
fn answers_a_line_while_stdin_stays_open() {
    let mut child = modmill(&["run", "-"]).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for line in [1, 3] {
        write!(child.stdin.as_mut().unwrap(), "{DET}\n# a comment\n").unwrap();
        let answer = answers.next().unwrap().unwrap();
        assert!(answer.starts_with(&format!(r#"{{"id":"{line}","op":"det","value":5,"#)), "{answer}");
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn never_overwrites_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    std::fs::write(folder.path().join("jobs"), DET).unwrap();
    std::fs::write(folder.path().join("out"), "precious").unwrap();
    for (args, words) in [
        (&["jobs", "-o", "out"][..], "the file exists"),
        (&["missing", "-o", "out", "--force"], "missing: "),
        (&["jobs", "-o", "./jobs", "--force"], "this is the job file"),
    ] {
        run_in(folder.path(), &[&["run"], args].concat()).fails(2, words);
        assert_eq!(read("jobs"), DET);
        assert_eq!(read("out"), "precious");
    }
    assert_eq!(run_in(folder.path(), &["run", "jobs", "-o", "out", "--force"]).status, 0);
    assert!(read("out").contains(r#""value":5"#));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("batch")).unwrap();
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}\r\n{} \r\n\r\n", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        std::fs::write(folder.path().join("batch/m.txt"), save("1\t2\n 3  4.0e+00")).unwrap();
        std::fs::write(folder.path().join("batch/jobs"), save(r#"{"op":"det","matrix":{"file":"m.txt"}}"#)).unwrap();
        let [result] = run_in(folder.path(), &["run", "batch/jobs"]).json_lines(0);
        assert_eq!(result["value"], "-2");
        assert_eq!(run_in(folder.path(), &["det", "--matrix", "@batch/m.txt"]).ok(), "-2\n");
    }
    let det_of = |text: &str| {
        std::fs::write(folder.path().join("m.txt"), text).unwrap();
        run_in(folder.path(), &["det", "--matrix", "@m.txt"])
    };
    assert_eq!(det_of("1 2\r3 4\r").ok(), "-2\n");
    det_of("1 2\n\n3 x\n").fails(1, "m.txt, line 3: `x`");
    det_of("\n").fails(1, "m.txt holds no numbers");
}

#[test]
fn prints_plain_text() {
    let print = |command: &str| run(&command.split(' ').collect::<Vec<_>>()).ok();
    assert_eq!(print("taylor-shift --values [1,2,3] --by -1"), "2 -4 3\n");
    assert_eq!(print("binomial --form at-most --values [[1,1,2],[1,2,4]] --mod 1e9+7"), "1 0 1\n1 1 1\n");
    assert_eq!(
        print("sg-table --game 0.77 --len 5"),
        "values: 0 1 2 3 1\nmax: 3\nmax_at: 3\nperiod: null\npreperiod: null\n"
    );
}

#[test]
fn a_job_file_may_be_a_json_array_with_a_job_on_each_line() {
    let batch = finish(&mut modmill(&["run", "-"]), format!("[\r\n  {DET},\r\n  {DET}\r\n]\r\n"));
    assert_eq!(batch.json_lines(0).map(|result| result["value"].to_string()), ["5", "5"]);
    assert!(finish(&mut modmill(&["run", "-"]), "{\n\"op\": \"det\"\n}").exits_with(1).contains("on one line"));
}

#[test]
fn a_null_field_is_absent() {
    let jobs = format!("{WITH_NULLS}\n{}", r#"{"op":"det","matrix":null}"#);
    let [answered, failed] = finish(&mut modmill(&["run", "-"]), jobs).json_lines(1);
    assert_eq!([&answered["id"], &answered["value"]], ["1", "42"]);
    assert_eq!(failed["error"]["message"], "line 2: field `matrix` is missing");
}

#[test]
fn edge_files_may_give_their_size_or_many_graphs() {
    let folder = Scratch::new();
    let count_trees = |text: &str, flags: &str| {
        folder.write("graph", text);
        folder.run(&format!("spanning-trees --edges @graph {flags}"))
    };
    for (text, flags, printed) in [
        ("0,1\n1,2\n0,2,5\n", "--n 3", "11"),
        ("u v\n0 1\n1 2\n0 2\n", "--n 3", "3"),
        ("3 3\n0 1\n1 2\n0 2\n", "--n 3", "3"),
        ("3 3\n1 2\n2 3\n1 3\n", "--base 1", "3"),
        ("3\n0 1\n1 2\n", "", "1"),
        ("0 2\n0 1\n1 2\n", "--n 3", "3"),
        // The complete graphs on 3, 4 and 5 vertices, and Petersen's.
        ("Bw\nC~\nD~{\nIheA@GUAo\n", "--base 1", "3 16 125 2000"),
        ("C~\n", "--mod 7", "2"),
    ] {
        assert_eq!(count_trees(text, flags).ok().trim(), printed, "{text:?}");
    }
    count_trees("3 2\n1 2\n1 3\n", "--n 3 --base 1").fails(1, "may be a size or an edge");
    count_trees("C~\n", "--kind in --root 0").fails(1, "graph6 holds undirected");
}

#[test]
fn strings_and_moves_come_from_files_too() {
    let folder = Scratch::new();
    folder.write("patterns", "HHT\r\nTHH\r\n");
    folder.write("moves", "[[], [0],\n [0, 1]]");
    assert_eq!(folder.run("pattern-race --letters 2 --patterns @patterns --pick win").ok(), "1/4 3/4\n");
    assert_eq!(folder.run("sg-graph --moves @moves --pick values").ok(), "0 1 2\n");
}

#[test]
fn jobs_share_the_memory_and_each_may_have_all_of_it() {
    // The size of these is not known until they start, and all four would not fit at once.
    let job = r#"{"op":"pgf","mod":998244353,"factors":[[0.5,0.5]],"times":200000,"pick":"tail[200000]"}"#;
    let too_long = format!("{DET}{}x", " ".repeat(5 << 20));
    let jobs = [job, job, job, job, &too_long, DET].join("\n");
    let results: [Value; 6] = finish(&mut modmill(&["run", "-", "--memory", "16M"]), jobs).json_lines(1);
    assert!(results[..4].iter().all(|result| result["value"] == 0), "{results:?}");
    assert_eq!(results[4]["error"]["kind"], "limit");
    assert_eq!(results[5]["value"], 5);
}

#[test]
fn a_table_of_huge_values_is_refused_soon_after_it_passes_the_memory() {
    // All its cells would take 1 GiB.
    let refusal = Scratch::new().run("eval --for n=1..4000 --formula 2^(2000000+n) --memory 32M --threads 2");
    let message = refusal.stderr.clone();
    // The limit is met by the values or by a cell's work beside them, and either refusal names the table.
    refusal.fails(1, "the table");
    let (_, rest) = message.split_once("at least ").unwrap();
    let (mebibytes, _) = rest.split_once(" MiB of").expect(&message);
    assert!(mebibytes.parse::<f64>().unwrap() < 48.0, "{message}");
}

#[test]
fn a_dry_run_checks_and_costs_jobs_without_running_them() {
    let folder = Scratch::new();
    let endless = r#"{"op":"sg-table","game":"0.007","len":20000000,"output":"t.npy"}"#;
    let reader = r#"{"op":"convolve","a":{"file":"t.npy"},"b":[1]}"#;
    folder.write("jobs", [DET, endless, reader, r#"{"op":"det","matrix":[[1,2]]}"#].join("\n"));
    let plan = folder.run("run jobs -o out --dry-run --memory 8G");
    assert!(
        plan.status == 1 && plan.stderr.contains("line 4: matrix is 1 x 2") && plan.stderr.contains("1 would fail"),
        "{}",
        plan.stderr
    );
    let row = plan.stdout.lines().find(|line| line.starts_with("sg-table")).unwrap();
    assert!(row.contains("unknown") && (row.contains("minutes") || row.contains("hours")), "{row}");
    assert!(!plan.stdout.lines().find(|line| line.starts_with("det")).unwrap().contains("unknown"));
    assert_eq!(folder.file_count(), 1);
}
