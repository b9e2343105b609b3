//! Jobs that pass files to each other.

use super::*;

/// Writes the list 1 to `last`.
fn writer(last: u32, file: &str) -> String {
    format!(r#"{{"op":"eval","for":"i=1..{last}","formula":"i","output":"{file}"}}"#)
}

/// Its value is the file's list.
fn reader(file: &str) -> String {
    format!(r#"{{"op":"convolve","mod":101,"a":{{"file":"{file}"}},"b":[1]}}"#)
}

/// Writes twice the list of one file to another.
fn doubler(from: &str, to: &str) -> String {
    format!(r#"{{"op":"convolve","mod":101,"a":{{"file":"{from}"}},"b":[2],"output":"{to}"}}"#)
}

fn with_jobs(jobs: &[&str]) -> Scratch {
    let folder = Scratch::new();
    folder.write("jobs", jobs.join("\n"));
    folder
}

/// Checks that the result on this line of `out`, counted from 1, has these words.
#[track_caller]
fn assert_result(folder: &Scratch, line: usize, words: &str) {
    let result = &folder.results("out")[line - 1];
    assert!(result.contains(words), "`{words}` is not in: {result}");
}

#[test]
fn a_reader_fails_with_its_writer_however_that_fails() {
    for failing in [
        r#"{"op":"eval","formula":"1/0","output":"t"}"#,
        r#"{"op":"eval","formla":"1","output":{"file":"t"}}"#,
        r#"{"op":"eval","formula":"1","output":"t""#,
        r#"{"op":"eval","formula":"100","output":{"file":"t","max_bytes":1}}"#,
    ] {
        let folder = with_jobs(&[failing, &doubler("t", "u"), &reader("u"), &reader("link"), &reader("sub/../t")]);
        folder.shell("echo 9 | tee t >u; ln -s t link; mkdir sub").ok();
        for flags in ["--force", "--resume"] {
            folder.run(&format!("run jobs -o out {flags}")).reports(1, "5 jobs, 5 failed");
        }
        for (line, writer) in [(2, 1), (3, 2), (4, 1), (5, 1)] {
            assert_result(&folder, line, &format!("line {writer} was to write it, and failed"));
        }
    }
}

#[test]
fn a_reader_finds_the_latest_version_at_any_distance() {
    let far = vec![DET; 5000].join("\n");
    let table = r#"{"op":"convolve","for":"k=1..2","mod":101,"a":{"file":"t$k"},"b":[1]}"#;
    let folder = with_jobs(&[&writer(1, "t1"), &writer(2, "t2"), table, &writer(3, "t1"), &far, table]);
    folder.write("t1", "9");
    folder.run("run jobs -o out").ok();
    assert_result(&folder, 3, "[[1],[1,2]]");
    assert_result(&folder, 5005, "[[1,2,3],[1,2]]");
    folder.run("run jobs -o out --resume").reports(0, "5005 kept");
}

#[test]
fn readers_are_done_again_with_their_writer() {
    let folder = with_jobs(&[&doubler("in", "t"), DET, &doubler("t", "u"), &reader("u")]);
    folder.shell("echo 9 | tee t >u; modmill run jobs -o out").reports(1, "3 failed");
    folder.shell("echo 1 2 >in; modmill run jobs -o out --resume").reports(0, "0 failed, 1 kept");
    assert_result(&folder, 4, "[4,8]");
}

#[test]
fn a_damaged_output_is_written_again() {
    for damage in ["truncate -s 3 t", "echo 1 2 3 5 >t", "rm t"] {
        let folder = with_jobs(&[&writer(4, "t"), DET]);
        folder.run("run jobs -o out").ok();
        folder.write("jobs", format!("{}\n{}", folder.read("jobs"), reader("t")));
        folder.shell(&format!("{damage}; modmill run jobs -o out --resume")).reports(0, "0 failed, 1 kept");
        assert_result(&folder, 3, "[1,2,3,4]");
    }
}

#[test]
fn a_scratch_file_resumes_from_any_line_in_any_state() {
    let (twice, read) = (doubler("t", "t"), reader("t"));
    let folder = with_jobs(&[&writer(2, "t"), &read, &twice, &read, &writer(3, "t"), &twice, &read, &writer(1, "t")]);
    folder.run("run jobs -o clean").ok();
    let clean = folder.read("clean");
    for kept in 0..=8 {
        for contents in ["1 2\n", "2 4\n", "1 2 3\n", "2 4 6\n", "1\n"] {
            folder.write("out", clean.split_inclusive('\n').take(kept).collect::<String>());
            folder.write("t", contents);
            folder.run("run jobs -o out --resume --backend cpu").ok();
            assert_eq!(folder.results("out"), folder.results("clean"), "{kept} kept, with {contents}");
            assert_eq!(folder.read("t"), "1\n");
        }
    }
    folder.run("run jobs -o out --resume").reports(0, "8 kept");
    for (line, value) in [(2, "[1,2]"), (4, "[2,4]"), (7, "[2,4,6]")] {
        assert_result(&folder, line, value);
    }
}

#[test]
fn a_reader_of_a_replaced_version_has_it_made_again() {
    let needs_factor = r#"{"op":"convolve","mod":101,"a":{"file":"t"},"b":{"file":"factor"}}"#;
    let folder = with_jobs(&[&writer(2, "t"), needs_factor, &writer(3, "t"), DET]);
    folder.run("run jobs -o out").reports(1, "1 failed");
    folder.shell("echo 5 >factor; modmill run jobs -o out --resume").reports(0, "0 failed, 1 kept");
    assert_result(&folder, 2, "[5,10]");
    assert_eq!(folder.read("t"), "1 2 3\n");
}

#[test]
fn no_output_replaces_an_original_input_or_the_job_file() {
    let jobs = [&doubler("in", "in"), &reader("other"), &writer(1, "./other"), &writer(1, "jobs"), &writer(1, "link")];
    let folder = with_jobs(&jobs.map(String::as_str));
    folder.shell("echo 7 | tee in >other; ln -s jobs link").ok();
    let text = folder.read("jobs");
    for command in ["run jobs -o out", "run jobs -o out --resume", "run - -o out --force <jobs"] {
        folder.shell(&format!("modmill {command}")).reports(1, "5 jobs, 4 failed");
        for (line, words) in [(1, "input of this job"), (3, "input of line 2"), (4, "job file"), (5, "job file")] {
            assert_result(&folder, line, words);
        }
    }
    folder.run("convolve --a @in --b [2] -o in").fails(2, "input of this job");
    assert_eq!(["in", "other", "jobs"].map(|name| folder.read(name)), ["7\n", "7\n", &text]);
}

#[test]
fn a_table_may_be_extended_in_place_but_not_cut() {
    let extend =
        |len: u32| format!(r#"{{"op":"sg-table","game":"nim","len":{len},"known":{{"file":"k"}},"output":"k"}}"#);
    let folder = with_jobs(&[&extend(3), &extend(5), &reader("k")]);
    folder.write("k", "0 1");
    folder.run("run jobs -o out").ok();
    folder.run("run jobs -o out --resume").reports(0, "3 kept");
    assert_result(&folder, 3, "[0,1,2,3,4]");
    folder.run("sg-table --game nim --len 2 --known @k -o k").fails(1, "would be cut to 2");
    assert_eq!(folder.read("k"), "0 1 2 3 4\n");

    // Nothing can bring back the original, so a reader must not go on from other bytes.
    folder.write("jobs", format!("{}\n{}", folder.read("jobs"), reader("k")));
    folder.shell("echo 0 7 >k; modmill run jobs -o out --resume").reports(1, "cannot be made again");
    assert_result(&folder, 4, "no longer what line 2 wrote");
}

#[test]
fn a_file_passes_within_a_shard_and_not_across() {
    let folder = with_jobs(&[&writer(2, "t"), &reader("t"), &reader("t"), &writer(3, "t")]);
    folder.write("t", "9");
    folder.run("run jobs --shard 1/2 -o 1").reports(1, "2 failed");
    folder.run("run jobs --shard 0/2 -o 0").ok();
    folder.run("merge 0 1 --jobs jobs -o out").ok();
    assert_result(&folder, 2, "line 1 writes it, in another shard");
    assert_result(&folder, 3, "[1,2]");
    assert_result(&folder, 4, "line 1 writes it too, in another shard");
    // One run without shards then mends the merged results.
    folder.run("run jobs -o out --resume").ok();
    assert_result(&folder, 2, "[1,2]");
}

#[test]
fn a_merge_knows_which_version_each_job_read() {
    let folder = with_jobs(&[&writer(2, "t"), &reader("t"), &writer(3, "t")]);
    folder.shell("modmill run jobs --shard 0/1 -o 0; modmill merge 0 --jobs jobs -o out").ok();
    assert_result(&folder, 2, "[1,2]");
}

#[test]
fn results_without_the_hashes_of_their_outputs_resume() {
    let folder = with_jobs(&[&writer(2, "t"), &reader("t"), &writer(3, "u"), &reader("u"), &writer(1, "u")]);
    folder.run("run jobs -o clean").ok();
    folder.shell(r#"sed -E 's/,"(checksum|wrote)":"[0-9a-f]+"//g' clean >out"#).ok();
    assert!(!folder.read("out").contains("wrote"));
    folder.run("run jobs -o out --resume").reports(0, "0 failed, 2 kept");
    assert_eq!(folder.results("out"), folder.results("clean"));
}

#[test]
fn a_csv_file_of_our_own_has_no_header() {
    let table = r#"{"op":"sg-table","game":"0.07","len":4,"output":"t.csv"}"#;
    let rows = r#"{"op":"eval","for":"i=0..1 j=0..2","formula":"i+j","output":"u.csv"}"#;
    let inversion = r#"{"op":"binomial","mod":101,"values":{"file":"u.csv"},"form":"at-most"}"#;
    let folder = with_jobs(&[table, &reader("t.csv"), rows, inversion]);
    folder.run("run jobs -o out").ok();
    assert_result(&folder, 2, "[0,0,1,1]");
    assert_result(&folder, 4, "[[0,1,0],[1,1,0]]");
    // Outside a batch, only a table that cannot have come from pandas is taken on sight.
    folder.run("sg-table --game 0.07 --len 5 --known @t.csv").fails(1, "may be a header");
    folder.shell("for len in '3' '5 --known @k.csv'; do modmill sg-table --game nim -o k.csv --len $len; done").ok();
    assert_eq!(folder.read("k.csv"), "0\n1\n2\n3\n4\n");
}

#[test]
fn a_job_that_read_a_pipe_is_done_again() {
    let folder = with_jobs(&[&reader("-"), DET]);
    folder.shell("echo 1 2 | modmill run jobs -o 0 --shard 0/1; modmill merge 0 --jobs jobs -o out").ok();
    folder.shell("echo 3 4 | modmill run jobs -o out --resume").reports(0, "1 kept");
    assert_result(&folder, 1, "[3,4]");
}
