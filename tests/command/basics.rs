//! The `modmill` command, as users run it.

use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const DET: &str = r#"{"op":"det","mod":7,"matrix":[[1,2],[3,4]]}"#;

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn results(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn modmill(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_modmill"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn run_in(folder: &Path, args: &[&str]) -> Run {
    finish(modmill(args).current_dir(folder), "")
}

fn run(args: &[&str]) -> Run {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), args)
}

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
#[cfg(target_os = "linux")]
fn without_a_driver_auto_warns_once_and_gpu_fails() {
    let large = r#"{"op":"det","mod":"2^61-1","matrix":{"random":{"shape":[1300,1300],"seed":1,"min":1,"max":1}}}"#;
    let without_driver = |args: &[&str], jobs: String| {
        finish(modmill(args).env("VK_DRIVER_FILES", "/missing.json").env("VK_ICD_FILENAMES", "/missing.json"), jobs)
    };
    let auto = without_driver(&["run", "-", "--threads", "1"], [large, DET].join("\n"));
    assert_eq!((auto.status, auto.stderr.matches("warning").count()), (0, 1), "{}", auto.stderr);
    assert_eq!(auto.results().iter().map(|result| result["value"].to_string()).collect::<Vec<_>>(), ["\"0\"", "5"]);
    let forced = without_driver(&["run", "-", "--backend", "gpu"], DET.into());
    assert_eq!((forced.status, &forced.results()[0]["error"]["kind"]), (1, &"device".into()));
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
fn the_example_in_each_help_runs() {
    let help = run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let operations: Vec<&str> =
        names.filter(|name| !["run", "check", "bench", "devices", "help"].contains(name)).collect();
    assert!(operations.len() >= 6);
    for operation in operations {
        let help = run(&[operation, "--help"]).stdout;
        let example = help.split("Example:").nth(1).unwrap().split_whitespace().skip(1);
        let outcome = run(&example.map(|word| word.trim_matches('\'')).collect::<Vec<_>>());
        assert_eq!(outcome.status, 0, "{operation}: {}", outcome.stderr);
    }
}

#[test]
fn the_example_batch_runs() {
    assert_eq!(run(&["run", "examples/jobs.jsonl"]).status, 0);
}

#[test]
fn the_readme_shows_what_is_printed() {
    let session = include_str!("../README.md").split("```console").nth(1).unwrap().split("```").next().unwrap();
    for example in session.split("$ modmill ").skip(1) {
        let (command, printed) = example.split_once('\n').unwrap();
        assert_eq!(run(&command.split(' ').map(|word| word.trim_matches('\'')).collect::<Vec<_>>()).stdout, printed);
    }
}

#[test]
fn bench_times_both_backends() {
    let report = finish(&mut modmill(&["bench", "-", "--json"]), DET).results().remove(0);
    assert_eq!(report["rows"][0]["agreed"], true, "{report}");
    assert!(report["rows"][0]["gpu"]["median_seconds"].as_f64().unwrap() > 0.0);
    assert!(run(&["devices"]).stdout.contains(report["adapter"]["name"].as_str().unwrap()));
}
