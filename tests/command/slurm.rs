//! `modmill submit`, on the private cluster of `scripts/slurm`.

use super::*;

/// A name that would be mangled, or run, if it were not kept as text.
const AWKWARD: &str = "it's \"$HOME\" `id` 5%a";

#[test]
fn a_dry_run_prints_the_scripts_and_touches_nothing() {
    let folder = Scratch::new();
    folder.write("jobs.jsonl", [DET; 3].join("\n"));
    let script = folder.run("submit jobs.jsonl --shards 9 --verify cross --dry-run -- --time=5").ok();
    for words in [
        "--array=0-2",
        "--time=5",
        "--verify=cross",
        "\nexec ",
        "--resume",
        "SLURM_CPUS_PER_TASK",
        "jobs.results.jsonl",
    ] {
        assert!(script.contains(words), "{words} is not in {script}");
    }
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn a_batch_with_a_requeued_shard_merges_to_the_local_results() {
    let folder = Scratch::new();
    // Job 5 belongs to shard 1, which thus waits halfway, for as long as nobody writes to the pipe.
    let mut jobs: Vec<String> =
        (0..12).map(|n| format!(r#"{{"op":"eval","for":"k=0..{n}","formula":"C({n},k)/({n}-2)"}}"#)).collect();
    jobs[5] = r#"{"op":"det","matrix":{"file":"pipe"}}"#.into();
    folder.write(&format!("{AWKWARD}/-jobs $x.jsonl"), jobs.join("\n"));
    let session = r#"
        cd "$1"; mkfifo pipe; shards='all of "it".jsonl.shards'
        modmill submit --shards 4 -o 'all of "it".jsonl' './-jobs $x.jsonl' -- --cpus-per-task=1 --mem=500M >ids
        array=$(sed -n 's/array: //p' ids)
        await() { for _ in $(seq 1500); do if eval "$1"; then return; fi; sleep 0.2; done; squeue; tail "$shards"/*.log; exit 1; }
        await 'test -s "$shards/1-of-4.jsonl"'
        cp "$shards/1-of-4.jsonl" before
        scontrol requeue "${array}_1"
        await 'grep -q "stopped by a signal" "$shards/1.log"'
        echo 42 >matrix; mv matrix pipe
        await 'test -e "all of \"it\".jsonl"'
        grep -q '3 jobs, 0 failed, 1 kept' "$shards/1.log"
        head -1 "$shards/1-of-4.jsonl" | cmp - before
        modmill run './-jobs $x.jsonl' -o local || test $? = 1
    "#;
    folder.write("session", session);
    let quoted = |word: &str| shlex::try_quote(word).unwrap().into_owned();
    let cluster = quoted(&format!("{ROOT}/scripts/slurm"));
    folder.shell(&format!("{cluster} sh -e session {}", quoted(AWKWARD))).ok();
    let merged = folder.results(&format!("{AWKWARD}/all of \"it\".jsonl"));
    assert_eq!(merged.len(), 12);
    assert_eq!(merged, folder.results(&format!("{AWKWARD}/local")));
}
