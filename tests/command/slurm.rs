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

/// Runs a script beside a cluster, in a folder whose `jobs` are four.
fn on_cluster(session: &str) -> Scratch {
    let folder = Scratch::new();
    folder.write("jobs", [DET; 4].join("\n"));
    folder.write("session", session);
    let cluster = shlex::try_quote(&format!("{ROOT}/scripts/slurm")).unwrap().into_owned();
    folder.shell(&format!("{cluster} sh -ex session")).ok();
    folder
}

#[test]
fn waiting_ends_with_the_merge_and_quiet_hides_no_job() {
    let folder = on_cluster(
        r#"
        modmill submit jobs -o long --shards 2 -- --quiet --wait >ids; test -s long
        modmill submit jobs -o short --shards 1 -- -QW >>ids; test -s short
        SBATCH_WAIT=1 modmill submit jobs -o variable --shards 1 >>ids; test -s variable
        mkdir -p failing.shards/0-of-1.jsonl
        modmill submit jobs -o failing --shards 1 -- -W >>ids 2>messages || test $? = 2
        "#,
    );
    assert_eq!(["array: ", "merge: "].map(|word| folder.read("ids").matches(word).count()), [4, 4]);
    assert_eq!(folder.results("long").len(), 4);
    assert!(folder.read("messages").contains("the merge failed"));
}

#[test]
fn a_throttle_is_for_the_shards_alone() {
    let folder = on_cluster(
        r#"
        for option in --array=0-3%1 '--arr %1' -a0-3%1 '-Qa 0-3%1'; do
            modmill submit jobs -- --hold $option
        done
        SBATCH_ARRAY_INX=0-3%1 modmill submit jobs -- --hold
        squeue --noheader --format='%j %K' | sort >queue
        "#,
    );
    assert_eq!(folder.read("queue"), "modmill 0-3%1\n".repeat(5) + &"modmill-merge N/A\n".repeat(5));
}

#[test]
fn a_refusal_names_its_cause_and_spares_a_queued_array() {
    let folder = on_cluster(
        r#"
        yes '{"op":"eval","formula":"1"}' | head -2000 >many
        modmill submit many -o big --shards 1002 2>messages || test $? = 2
        modmill submit jobs -o tried -- --test-only
        modmill submit jobs -o held -- --hold --quiet
        modmill submit jobs -o held -- --partition=none || test $? = 2
        "#,
    );
    assert!(folder.read("messages").contains("MaxArraySize of 1001"));
    let exists = |name| folder.path(name).exists();
    assert_eq!(["big.shards", "tried.shards", "held.shards"].map(exists), [false, false, true]);
}

#[test]
fn the_printed_script_submits_the_batch_and_keeps_paths_as_text() {
    let folder = on_cluster(
        r#"
        results=$(printf 'r %%j $(touch ran)\nSCRIPT\nSCRIPT_\ntouch ran\n#PBS -q none\n)}"')
        modmill submit jobs -o "$results" --shards 2 --dry-run -- --wait --comment -Q >script
        sh script
        test -s "$results.shards/1.log"
        mv "$results" merged
        "#,
    );
    assert_eq!(folder.results("merged").len(), 4);
    assert!(!folder.path("ran").exists());
}
