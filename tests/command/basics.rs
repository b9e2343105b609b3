//! Jobs in, results out.

use super::*;
use std::io::{BufRead, BufReader};

#[test]
fn the_datasets_pass_on_both_backends() {
    let check = run(&["check", "datasets", "--backend", "gpu"]);
    assert_eq!(check.status, 0, "{}{}", check.stdout, check.stderr);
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
    let jobs = [DET, r#"{"op":"convolve","mod":17,"a":[1,2],"b":[3]}"#, r#"{"op":"sg-table","game":"0.6","len":9}"#];
    for result in
        finish(&mut modmill(&["run", "-", "--backend", "gpu", "--verify", "cross"]), jobs.join("\n")).results()
    {
        assert_eq!(
            (&result["meta"]["backend"], &result["meta"]["verified"]),
            (&"gpu".into(), &"cross".into()),
            "{result}"
        );
        assert!(result["meta"]["gpu"]["dispatches"].as_u64().unwrap() > 0);
    }
}

#[test]
fn a_result_says_what_share_of_the_gpus_games_the_cpu_repeated() {
    let jobs = [r#"{"op":"sg-sweep","games":["0.??"],"len":9}"#, DET].join("\n");
    let shares = |flags: &[&str]| -> Vec<Value> {
        let results = finish(&mut modmill(&[&["run", "-"], flags].concat()), &jobs).results();
        results.iter().map(|result| result["meta"]["recomputed_share"].clone()).collect()
    };
    let on_gpu = shares(&["--backend", "gpu"]);
    assert!(on_gpu[0].as_f64().is_some_and(|share| (1.0 / 32.0..0.1).contains(&share)) && on_gpu[1].is_null());
    assert_eq!(shares(&["--backend", "cpu"]), [Value::Null, Value::Null]);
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
        (br#"{"op":"det","matrix":[[1.5]]}"#, "invalid-input", "at [0][0]: `1.5` is not an integer"),
        (br#"{"op":"sg-table","game":0.10,"len":5}"#, "invalid-input", "game: expected a string"),
        (b"{\"id\":\"\xe9\"}", "invalid-input", "byte 8 is not UTF-8"),
    ];
    let jobs: Vec<u8> = bad.iter().flat_map(|(job, ..)| [*job, b"\n", DET.as_bytes(), b"\n"].concat()).collect();
    let batch = finish(&mut modmill(&["run", "-"]), jobs);
    assert_eq!((batch.status, batch.results().len()), (1, 2 * bad.len()));
    for (index, ((_, kind, cause), pair)) in bad.iter().zip(batch.results().chunks(2)).enumerate() {
        let message = pair[0]["error"]["message"].as_str().unwrap();
        assert!(message.starts_with(&format!("line {}: ", 2 * index + 1)) && message.contains(cause), "{message}");
        assert_eq!((&pair[0]["error"]["kind"], &pair[1]["value"]), (&(*kind).into(), &5.into()));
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
    for args in [&["jobs", "-o", "out"][..], &["missing", "-o", "out", "--force"], &["jobs", "-o", "./jobs", "--force"]]
    {
        assert_eq!(run_in(folder.path(), &[&["run"], args].concat()).status, 2);
        assert_eq!((read("jobs"), read("out")), (DET.into(), "precious".into()));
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
        assert_eq!(run_in(folder.path(), &["run", "batch/jobs"]).results()[0]["value"], "-2");
        assert_eq!(run_in(folder.path(), &["det", "--matrix", "@batch/m.txt"]).stdout, "-2\n");
    }
    for (text, printed) in
        [("1 2\r3 4\r", "-2"), ("1 2\n\n3 x\n", "m.txt, line 3: `x`"), ("\n", "m.txt holds no numbers")]
    {
        std::fs::write(folder.path().join("m.txt"), text).unwrap();
        let outcome = run_in(folder.path(), &["det", "--matrix", "@m.txt"]);
        assert!([outcome.stdout, outcome.stderr].concat().contains(printed), "{text:?}");
    }
}

#[test]
fn prints_plain_text() {
    let print = |command: &str| run(&command.split(' ').collect::<Vec<_>>()).stdout;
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
    assert_eq!(batch.results().iter().map(|result| result["value"].to_string()).collect::<Vec<_>>(), ["5", "5"]);
    assert!(finish(&mut modmill(&["run", "-"]), "{\n\"op\": \"det\"\n}").stdout.contains("on one line"));
}

#[test]
fn edge_files_may_give_their_size_or_many_graphs() {
    let folder = Scratch::new();
    for (text, flags, printed) in [
        ("0,1\n1,2\n0,2,5\n", "--n 3", "11"),
        ("u v\n0 1\n1 2\n0 2\n", "--n 3", "3"),
        ("3 3\n0 1\n1 2\n0 2\n", "--n 3", "3"),
        ("3 3\n1 2\n2 3\n1 3\n", "--base 1", "3"),
        ("3\n0 1\n1 2\n", "", "1"),
        ("0 2\n0 1\n1 2\n", "--n 3", "3"),
        ("3 2\n1 2\n1 3\n", "--n 3 --base 1", "may be a size or an edge"),
        // The complete graphs on 3, 4 and 5 vertices, and Petersen's.
        ("Bw\nC~\nD~{\nIheA@GUAo\n", "--base 1", "3 16 125 2000"),
        ("C~\n", "--mod 7", "2"),
        ("C~\n", "--kind in --root 0", "graph6 holds undirected"),
    ] {
        folder.write("graph", text);
        let outcome = folder.run(&format!("spanning-trees --edges @graph {flags}"));
        assert!(
            outcome.stdout.trim() == printed || printed.len() > 15 && outcome.stderr.contains(printed),
            "{text:?}: {}",
            outcome.stderr
        );
    }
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
    let results =
        finish(&mut modmill(&["run", "-", "--memory", "16M"]), [job, job, job, job, &too_long, DET].join("\n"))
            .results();
    assert!(results[..4].iter().all(|result| result["value"] == 0), "{results:?}");
    assert_eq!((&results[4]["error"]["kind"], &results[5]["value"]), (&"limit".into(), &5.into()));
}

#[test]
fn a_table_of_huge_values_is_refused_soon_after_it_passes_the_memory() {
    // All its cells would take 1 GiB.
    let refusal = Scratch::new().run("eval --for n=1..4000 --formula 2^(2000000+n) --memory 32M --threads 2").stderr;
    let needed = refusal.split_once("the table needs at least ").and_then(|(_, rest)| rest.split_once(" MiB of"));
    assert!(needed.is_some_and(|(mebibytes, _)| mebibytes.parse::<f64>().unwrap() < 48.0), "{refusal}");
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
    assert!((row.contains("minutes") || row.contains("hours")) && row.contains("GiB"), "{row}");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
}
