//! Real work on the CPU and on two software adapters at once.

use super::*;
use crate::Engine;
use crate::kernel::{Completed, Processor, Request, SharedProcessor};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Where `scripts/test` puts SwiftShader. Only a process of this test loads it.
const SWIFTSHADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/swiftshader/vk_swiftshader_icd.json");
/// Set in that process.
const HAS_SWIFTSHADER: &str = "MODMILL_TEST_HAS_SWIFTSHADER";

/// Each divides evenly among three workers. The small determinants do so as three stacks of 256.
const JOBS: [&str; 4] = [
    r#"{"op":"det","mod":998244353,"for":"s=1..12","matrix":{"random":{"shape":[60,60],"seed":"$s"}}}"#,
    r#"{"op":"det","mod":998244353,"for":"s=1..768","matrix":{"random":{"shape":[12,12],"seed":"$s"}}}"#,
    r#"{"op":"binomial","mod":998244353,"form":"at-most","for":"s=1..12",
        "values":{"random":{"shape":[2000],"seed":"$s"}}}"#,
    r#"{"op":"sg-sweep","games":["0.1??","0.3??","0.4??","0.7??"],"len":100}"#,
];

/// A real processor that counts its groups. It reports the model's time for them and not its own, since by their real
/// speeds the software adapters would get no work.
struct Equalised<P> {
    processor: P,
    groups: Arc<AtomicUsize>,
}

impl<P> Equalised<P> {
    fn report(&self, group: &[&Request], completed: Completed) -> Completed {
        // So slow a worker needs few samples.
        const SLOWNESS: f64 = 1e4;
        self.groups.fetch_add(1, SeqCst);
        let work: f64 = group.iter().map(|request| request.nanoseconds()).sum();
        Completed { elapsed: Duration::from_nanos((SLOWNESS * work) as u64), ..completed }
    }
}

impl Processor for Equalised<Box<dyn Processor>> {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let completed = self.processor.run(group, evidence)?;
        Ok(self.report(group, completed))
    }
}

impl SharedProcessor for Equalised<Cpu> {
    fn run_shared(&self, group: &[&Request], evidence: bool, threads: usize) -> Result<Completed> {
        Ok(self.report(group, self.processor.run_shared(group, evidence, threads)?))
    }
}

/// Straight to stderr, which the test harness would otherwise capture.
fn announce(line: &str) {
    writeln!(std::io::stderr(), "{line}").unwrap();
}

fn wanted(software: Software) -> WantedGpus {
    WantedGpus { selector: None, software, profiled: false, threads: 2, cache: None, scout: None }
}

/// Two software adapters if there are two, and else twice the one that `--backend gpu` would take first.
fn two_gpus() -> Vec<FoundGpu> {
    let mut found = wanted(Software::Only).find().unwrap();
    if std::env::var_os(HAS_SWIFTSHADER).is_some() {
        assert!(found.iter().any(|gpu| gpu.name.contains("SwiftShader")), "{SWIFTSHADER} did not load");
        assert!(wanted(Software::Never).adapters().unwrap().iter().all(|adapter| !adapter.is_software()));
        let last_resort = wanted(Software::AsLastResort).adapters().unwrap();
        assert!(last_resort.len() == 1 || last_resort.iter().all(|adapter| !adapter.is_software()));
    }
    if found.len() < 2 {
        announce("NOTE: there are not two software adapters, so one adapter is opened twice");
        found = (0..2).map(|_| wanted(Software::AsLastResort).find().unwrap().remove(0)).collect();
    }
    found.truncate(2);
    announce(&format!("A batch is shared between the CPU, {} and {}", found[0].name, found[1].name));
    found
}

/// An engine under `auto`, and how many groups the CPU and each of its two GPUs have run.
fn shared_engine() -> (Engine, [Arc<AtomicUsize>; 3]) {
    let groups: [Arc<AtomicUsize>; 3] = Default::default();
    let equalise = |(found, groups): (FoundGpu, Arc<AtomicUsize>)| {
        let open = move || {
            let opened = (found.open)()?;
            let processor = Equalised { processor: opened.processor, groups: groups.clone() };
            Ok(Opened { processor: Box::new(processor), ..opened })
        };
        FoundGpu { name: found.name, open: Box::new(open) }
    };
    let found: Vec<FoundGpu> = two_gpus().into_iter().zip(groups[1..].to_vec()).map(equalise).collect();
    let gpus = Gpus::new(|| Ok(found), SOFTWARE_TIMEOUTS, Arc::new(|warning| panic!("{warning}")));
    let processor = Equalised { processor: Cpu::new(Level::best()), groups: groups[0].clone() };
    let cpu = CpuWorker::new(Box::new(processor), Timings::default());
    let scheduler = Scheduler::new(Backend::Auto, Verify::Certify, cpu, gpus, Cancellation::default());
    let mut engine = Engine::new(Options::default()).unwrap().with_scheduler(scheduler);
    engine.start_gpu().unwrap();
    (engine, groups)
}

/// Runs the calling test again, in a process whose Vulkan loader has SwiftShader beside its other drivers.
fn run_again_with_swiftshader() {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(HAS_SWIFTSHADER, "1");
    // The loader adds nothing to a list of drivers that it is given.
    match std::env::var("VK_DRIVER_FILES").or_else(|_| std::env::var("VK_ICD_FILENAMES")) {
        Ok(listed) => command.env("VK_DRIVER_FILES", format!("{listed}:{SWIFTSHADER}")),
        Err(_) => command.env("VK_ADD_DRIVER_FILES", SWIFTSHADER),
    };
    let output = command.stderr(std::process::Stdio::inherit()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

#[test]
fn a_batch_shared_between_the_cpu_and_two_adapters_gives_the_same_results() {
    if std::path::Path::new(SWIFTSHADER).exists() && std::env::var_os(HAS_SWIFTSHADER).is_none() {
        return run_again_with_swiftshader();
    }
    let mut alone = Engine::new(Options { backend: Backend::Cpu, ..Options::default() }).unwrap();
    let (mut shared, groups) = shared_engine();
    for job in JOBS {
        let expected = alone.run(job).unwrap().json();
        // The first run also takes the samples, which must not be counted as work.
        assert!(shared.run(job).unwrap().json() == expected, "{job}");
        groups.iter().for_each(|count| count.store(0, SeqCst));
        let answer = shared.run(job).unwrap();
        assert!(answer.json() == expected, "{job}");
        assert_eq!(answer.meta.backend(), "hybrid", "{job}");
        assert!(groups.iter().all(|count| count.load(SeqCst) > 0), "{job}: {groups:?}");
    }
    assert_eq!(shared.faults(), Default::default());
}
