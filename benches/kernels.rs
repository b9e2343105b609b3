//! The suite of `modmill bench --quick` under Criterion, on the CPU and on the GPU if there is one.

use criterion::{BenchmarkId, Criterion};
use modmill::{Backend, Engine, Options};
use serde_json::Value;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (side, backend) in [("cpu", Backend::Cpu), ("gpu", Backend::Gpu)] {
        let mut options = Options::default();
        options.backend = backend;
        let mut engine = Engine::new(options).expect("the threads start");
        if let Err(error) = engine.run(r#"{"op": "det", "mod": 2, "matrix": [[1]]}"#) {
            eprintln!("skipping the {side}: {error}");
            continue;
        }
        for line in include_str!("../datasets/bench/quick.jsonl").lines() {
            let mut job: Value = serde_json::from_str(line).expect("a job is JSON");
            let [id, range] =
                ["id", "for"].map(|field| job[field].as_str().expect("a job of the suite has it").to_owned());
            let (name, sizes) = range.split_once('=').expect("its range is a list of sizes");
            let mut group = criterion.benchmark_group(format!("{side}/{id}"));
            for size in sizes.split(',') {
                job["for"] = format!("{name}={size}").into();
                let job = job.to_string();
                // The engine's own clock leaves out generating the input.
                let mut time = |runs| (0..runs).map(|_| engine.run(&job).expect("the job is valid").elapsed()).sum();
                group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter_custom(&mut time));
            }
        }
    }
    criterion.final_summary();
}
