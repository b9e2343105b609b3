//! `auto` beside drivers that are missing, software, hanging or crashing.

use super::*;

/// On one thread, enough for `auto` to start the GPU. Its value is 0.
const LARGE_DET: &str =
    r#"{"op":"det","mod":"2^61-1","matrix":{"random":{"shape":[1750,1750],"seed":1,"min":1,"max":1}}}"#;

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_auto_warns_once_and_gpu_fails() {
    let without_driver = |args: &[&str], jobs: String| {
        finish(modmill(args).env("VK_DRIVER_FILES", "/missing.json").env("VK_ICD_FILENAMES", "/missing.json"), jobs)
    };
    let auto = without_driver(&["run", "-", "--threads", "1"], [LARGE_DET, DET].join("\n"));
    assert_eq!((auto.status, auto.stderr.matches("warning").count()), (0, 1), "{}", auto.stderr);
    assert_eq!(auto.results().iter().map(|result| result["value"].to_string()).collect::<Vec<_>>(), ["\"0\"", "5"]);
    let forced = without_driver(&["run", "-", "--backend", "gpu"], DET.into());
    assert_eq!((forced.status, &forced.results()[0]["error"]["kind"]), (1, &"device".into()));
}

#[test]
fn auto_mentions_a_software_adapter_only_if_it_was_asked_for() {
    if !is_software() {
        // Straight to stderr, which the test harness would otherwise capture.
        return writeln!(std::io::stderr(), "SKIPPED: `auto` beside a software adapter, as there is a GPU").unwrap();
    }
    let warnings = |flags: &[&str]| {
        let mut command = modmill(&[&["run", "-", "--threads", "1"], flags].concat());
        let batch = finish(&mut command, [LARGE_DET; 2].join("\n"));
        let backends: Vec<Value> = batch.results().iter().map(|result| result["meta"]["backend"].clone()).collect();
        assert_eq!(backends, ["cpu", "cpu"]);
        batch.stderr.matches("warning").count()
    };
    assert_eq!(warnings(&[]), 0);
    assert_eq!(warnings(&["--adapter", "0"]), 1);
}

/// Runs a job under `auto`, with a Vulkan driver whose initialiser makes this call.
#[cfg(target_os = "linux")]
fn with_driver_that_calls(call: &str) -> Run {
    let folder = Scratch::new();
    folder.write("jobs", LARGE_DET);
    let start = format!(r#"fclose(fopen("loaded", "w")); {call};"#);
    let includes = "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>";
    folder.write("driver.cpp", format!("{includes}\n__attribute__((constructor)) static void start() {{ {start} }}"));
    folder.write(
        "icd.json",
        r#"{"file_format_version":"1.0.0","ICD":{"library_path":"./driver.so","api_version":"1.3.0"}}"#,
    );
    // The job comes again once the driver has been entered.
    folder.shell(
        "c++ -shared -fPIC driver.cpp -o driver.so
        export VK_DRIVER_FILES=$PWD/icd.json VK_ICD_FILENAMES=$PWD/icd.json
        { cat jobs; echo; timeout 200 sh -c 'until test -e loaded; do sleep 0.1; done'; cat jobs; } |
            timeout 300 modmill run - --threads 1
        test -e loaded",
    )
}

#[test]
#[cfg(target_os = "linux")]
fn a_driver_that_hangs_or_crashes_holds_up_neither_the_jobs_nor_the_exit() {
    for (call, warning) in [("for (;;) pause()", None), ("raise(SIGKILL)", Some("crashed"))] {
        let batch = with_driver_that_calls(call);
        assert!(warning.is_none_or(|word| batch.stderr.contains(word)), "{}", batch.stderr);
        assert_eq!(batch.ok().matches(r#""value":"0""#).count(), 2);
    }
}
