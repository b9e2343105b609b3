//! What a writer must leave as it was: streams, modes, links and inputs.

use super::*;
use std::os::unix::fs::PermissionsExt;

/// It would fail with status 1, so an error about its file shows that the file was tried first.
const FAILING: &str = "eval --formula 1/0";

fn with_jobs_and_shard() -> Scratch {
    let folder = Scratch::new();
    folder.write("jobs", DET);
    folder.run("run jobs --shard 0/1 -o shard").ok();
    folder
}

fn mode(folder: &Scratch, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().permissions().mode() & 0o7777
}

#[test]
fn a_stream_is_written_from_where_it_stands() {
    let folder = with_jobs_and_shard();
    folder.shell("ln -s /dev/fd/3 link").ok();
    let mut streams = vec![("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/3", 3), ("link", 3)];
    if cfg!(target_os = "linux") {
        streams.extend([("/proc/self/fd/1", 1), ("/proc/thread-self/fd/4", 4)]);
    }
    for (command, words) in
        [("eval --formula 6*7", "\n42\n"), ("run jobs --force", "\"value\":5"), ("merge shard", "\"value\":5")]
    {
        for (path, number) in &streams {
            let group = format!("echo before >&{number}; modmill {command} -o {path}; echo after >&{number}");
            folder.shell(&format!("{{ {group}; }} {number}>log; {{ {group}; }} {number}>>log")).ok();
            let log = folder.read("log");
            assert!(log.starts_with("before\n") && log.ends_with("\nafter\n"), "{command} -o {path}: {log}");
            assert_eq!([log.matches("before\n").count(), log.matches(words).count()], [2, 2], "{path}: {log}");
        }
    }
}

#[test]
fn a_stream_gets_nothing_of_a_value_that_fails() {
    let folder = Scratch::new();
    folder.run("eval --for n=1..10^5 --formula n -o /dev/stdout --max-bytes 200K").fails(1, "max_bytes is 204800");
}

#[test]
fn a_file_that_a_stream_is_redirected_to_is_refused() {
    let folder = with_jobs_and_shard();
    for command in [
        "eval --formula 7 -o log >>log",
        "eval --formula 7 -o ./log 2>>log",
        "eval --formula 7 -o /dev/stdin <log",
        "run jobs --force -o log >>log",
        "run jobs --resume -o /dev/stdout >>log",
        "merge shard --force -o log >>log",
        "probe -o log >>log",
        "bench jobs --svg log >>log",
    ] {
        folder.write("log", "kept\n");
        folder.shell(&format!("modmill {command}")).exits_with(2);
        assert!(folder.read("log").starts_with("kept\n"), "{command}");
    }
}

#[test]
fn a_descriptor_that_the_shell_did_not_open_is_refused() {
    let folder = Scratch::new();
    let job = |number| format!(r#"{{"op":"eval","formula":"7","output":"/dev/fd/{number}"}}"#);
    let jobs = (3..10).map(job).collect::<Vec<_>>().join("\n");
    folder.write("jobs", &jobs);
    folder.shell("modmill run jobs -o out 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-").reports(1, "7 jobs, 7 failed");
    assert_eq!(folder.results("out").len(), 7);
    assert_eq!(folder.read("jobs"), jobs);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let folder = with_jobs_and_shard();
    folder.write("1.in", "1 5");
    for (command, bits) in [
        ("eval --formula 7 -o 1.ans --format txt", 0o600),
        ("merge shard --force -o 1.ans", 0o751),
        ("run jobs --force -o 1.ans", 0o640),
        ("det --layout 'n matrix[n][n]' 1.in", 0o666),
    ] {
        folder.shell("rm -rf 1.ans real; mkdir real; ln -s real/file 1.ans").ok();
        let script = format!("umask 022; modmill {command}");
        folder.shell(&script).ok();
        assert_eq!(mode(&folder, "real/file"), 0o644, "{command}");
        folder.shell(&format!(": >real/file; chmod {bits:o} real/file; {script}")).ok();
        assert!(folder.path("1.ans").is_symlink() && !folder.read("real/file").is_empty(), "{command}");
        assert_eq!(mode(&folder, "real/file"), bits, "{command}");
    }
}

#[test]
fn a_repaired_result_file_keeps_its_mode() {
    let folder = Scratch::new();
    folder.write("jobs", [r#"{"op":"det","matrix":{"file":"m"}}"#, DET].join("\n"));
    folder.run("run jobs -o out").exits_with(1);
    folder.shell("chmod 600 out; echo 5 >m; modmill run jobs -o out --resume").reports(0, "1 kept");
    assert_eq!(mode(&folder, "out"), 0o600);
}

#[test]
fn no_command_writes_over_its_own_input() {
    let folder = with_jobs_and_shard();
    folder.shell("ln -s jobs soft; ln jobs hard; ln -s . here").ok();
    let shard = folder.read("shard");
    for name in ["jobs", "soft", "hard", "here/jobs"] {
        for command in [
            "run jobs --force -o",
            "run - <jobs --force -o",
            "merge shard --jobs jobs --force -o",
            "submit jobs --force -o",
            "bench jobs --svg",
        ] {
            folder.shell(&format!("modmill {command} {name}")).fails(2, "this is the job file");
        }
    }
    folder.run("merge shard --force -o here/shard").fails(2, "one of the shards");
    assert_eq!([folder.read("jobs"), folder.read("shard")], [DET, &shard]);
}

#[test]
fn a_place_that_is_no_file_is_found_before_the_work() {
    let folder = with_jobs_and_shard();
    folder.shell("ln -s loop loop; ln -s nowhere/file dangling; mkdir folder").ok();
    for command in [&format!("{FAILING} -o"), "merge missing -o", "probe -o", "bench missing --svg", "run jobs -o"] {
        for path in ["loop", "dangling", "folder", "new/", "jobs/file", &"x".repeat(300)] {
            folder.run(&format!("{command} {path}")).fails(2, &format!("{path}: "));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_protected_file_or_folder_is_found_before_the_work() {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let folder = with_jobs_and_shard();
    folder.shell("echo kept >file; chmod 444 file; mkdir closed; chmod 555 closed").ok();
    for args in [FAILING, "merge missing --force", "submit jobs --force", "probe", "run jobs --force"] {
        for path in ["file", "closed/new"] {
            let mut command = folder.command(&format!("{args} -o {path}"));
            // SAFETY: this is one system call. It makes root obey modes, and for any other user does nothing.
            unsafe {
                std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                    libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                    Ok(())
                })
            };
            finish(&mut command, "").fails(2, &format!("{path}: Permission denied"));
        }
    }
    assert_eq!(folder.read("file"), "kept\n");
}
