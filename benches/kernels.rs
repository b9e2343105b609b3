//! The three kernel families on the jobs of `datasets/bench/quick.jsonl`, on the CPU and on the GPU if there is one.

use criterion::{BenchmarkId, Criterion};
use modmill::{Backend, Engine, Options, Verify};
use serde_json::Value;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, backend) in [("cpu", Backend::Cpu), ("gpu", Backend::Gpu)] {
        let mut options = Options::default();
        (options.backend, options.verify) = (backend, Verify::Off);
        let mut engine = Engine::new(options).expect("the threads start");
        if let Err(error) = engine.run(r#"{"op": "det", "mod": 2, "matrix": [[1]]}"#) {
            eprintln!("skipping the {name}: {error}");
            continue;
        }
        for line in include_str!("../datasets/bench/quick.jsonl").lines().filter(|line| line.starts_with('{')) {
            let case: Value = serde_json::from_str(line).expect("a dataset line is JSON");
            let (id, job) = (case["job"]["id"].as_str().expect("a job has an id"), case["job"].to_string());
            // The engine's own clock leaves out generating the input.
            criterion.benchmark_group(name).bench_function(BenchmarkId::from_parameter(id), |bencher| {
                bencher
                    .iter_custom(|runs| (0..runs).map(|_| engine.run(&job).expect("the job is valid").elapsed()).sum());
            });
        }
    }
    criterion.final_summary();
}
