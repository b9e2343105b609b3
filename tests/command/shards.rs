//! `--shard` and `merge`.

use super::*;

/// Seven jobs, of which the one at place 3 fails, run in shards named by their index.
fn sharded(of: usize) -> Scratch {
    let folder = Scratch::new();
    let job = |n: i32| format!("{{\"op\":\"eval\",\"formula\":\"12/({n}-3)\"}}\n# a comment\n");
    folder.write("jobs", (0..7).map(job).collect::<String>());
    for index in 0..of {
        let has_failing_job = index == 3 % of;
        folder.run(&format!("run jobs --shard {index}/{of} -o {index}")).exits_with(has_failing_job.into());
    }
    folder
}

#[test]
fn shards_merge_to_a_whole_run_in_any_order() {
    for of in [1, 3, 9] {
        let folder = sharded(of);
        assert_eq!(folder.run("run jobs -o whole").status, 1);
        let last_first: String = (0..of).rev().map(|index| format!("{index} ")).collect();
        folder.run(&format!("merge {last_first} -o merged")).reports(0, "7 jobs merged, of which 1 had failed");
        assert_eq!(folder.results("merged").len(), 7);
        assert_eq!(folder.results("merged"), folder.results("whole"));
        folder.run("run jobs -o merged --resume").reports(1, "7 kept");
    }
}

#[test]
fn a_shard_can_come_through_stdin_and_stdout() {
    let folder = sharded(2);
    folder.write("piped", finish(&mut modmill(&["run", "-", "--shard", "1/2"]), folder.read("jobs")).exits_with(1));
    assert_eq!(folder.results("piped"), folder.results("1"));
    folder.run("merge 0 piped -o merged").reports(0, "7 jobs merged");
}

#[test]
fn missing_doubled_foreign_and_unfinished_shards_are_refused() {
    let folder = sharded(3);
    folder.write("other-jobs", folder.read("jobs").replace("(0-3)", "(9-3)"));
    folder.run("run other-jobs --shard 2/3 -o foreign").ok();
    folder.run("run jobs --shard 2/4 -o quarter").ok();
    folder.run("run jobs -o whole").exits_with(1);
    let last = folder.read("2");
    for (name, contents) in
        [("copy", &*last), ("torn", &last[..last.len() - 9]), ("twice", &last.repeat(2)), ("empty", "")]
    {
        folder.write(name, contents);
    }
    for (third, words) in [
        ("", "missing or empty: shard 2 of 3"),
        ("empty", "missing or empty: shard 2 of 3"),
        ("absent", "missing shards: absent"),
        ("2 copy", "shard 2 is given twice"),
        ("foreign", "foreign shard, of other jobs"),
        ("quarter", "foreign shard, of another number"),
        ("whole", "not a shard"),
        ("jobs", "not a result"),
        ("torn", "shard 2 is unfinished"),
        ("twice", "doubled"),
    ] {
        folder.run(&format!("merge 0 1 {third} -o merged")).fails(2, words);
        assert!(!folder.path("merged").exists());
    }
    folder.run("merge 0 1 2 -o whole").fails(2, "--force");
}

#[test]
fn resumed_shards_follow_a_job_that_was_repaired_in_another() {
    let folder = sharded(2);
    folder.write("jobs", folder.read("jobs").replace("(3-3)", "(3+3)"));
    for index in 0..2 {
        folder.run(&format!("run jobs --shard {index}/2 -o {index} --resume")).ok();
    }
    folder.run("merge 0 1 -o merged").ok();
    assert_eq!(folder.results("merged")[3], r#"{"id":"7","op":"eval","value":"2""#);
}

#[test]
fn given_the_jobs_merge_refuses_stale_results() {
    let folder = Scratch::new();
    let job = r#"{"op":"det","matrix":{"file":"m"}}"#;
    folder.write("jobs", [job, job].join("\n"));
    folder.write("m", "1");
    for index in 0..2 {
        folder.run(&format!("run jobs --shard {index}/2 -o {index}")).ok();
    }
    folder.run("merge 0 1 --jobs jobs -o merged").ok();
    for (name, text, words) in [("jobs", &*[job; 3].join("\n"), "more jobs"), ("m", "2", "stale")] {
        folder.write(name, text);
        folder.run("merge 0 1 --jobs jobs -o merged --force").fails(2, words);
    }
    // The same jobs on other lines have other ids.
    folder.write("jobs", ["", job, job].join("\n"));
    folder.run("run jobs --shard 1/2 -o 1 --force").ok();
    folder.run("merge 0 1 -o merged --force").fails(2, "foreign");
}

#[test]
#[cfg(unix)]
fn more_shards_than_descriptors_are_merged() {
    let folder = Scratch::new();
    // Each shard has a result that is longer than any buffer, and a short one.
    let id = |number: usize| format!("{}{number}", "x".repeat(if number < 30 { 300_000 } else { 0 }));
    let job = |number| format!(r#"{{"id":"{}","op":"eval","formula":"{number}"}}"#, id(number));
    folder.write("jobs", (0..60).map(job).collect::<Vec<_>>().join("\n"));
    folder.shell("for i in $(seq 0 29); do modmill run jobs --shard $i/30 -o s$i --backend cpu; done").ok();
    folder.shell("ulimit -n 20; modmill merge s* -o all").reports(0, "60 jobs merged");
    let result = |number| format!(r#"{{"id":"{}","op":"eval","value":"{number}""#, id(number));
    assert!(folder.results("all") == (0..60).map(result).collect::<Vec<_>>());
    folder.shell("ulimit -n 20; rm s7; modmill merge s* -o again").fails(2, "shard 7 of 30");
}
