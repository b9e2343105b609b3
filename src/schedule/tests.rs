//! The scheduler against simulated devices, sound and faulty.

use super::*;
use crate::arith::{Modulus, factorize, with_words};
use crate::cpu::{Cpu, Level};
use crate::kernel::{Convolve, Det, Grundy, Rules, Shift, Solve, SubsetTransform};
use crate::testing::{naive, random_residues};
use crate::{ErrorKind, kernel::Family};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// The modulus of [`large`], by which the simulated devices tell it from calibration samples.
const LARGE_MODULUS: u64 = 1_000_003;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    /// Changes one value of each response.
    Corrupt,
    /// As the GPU backend reports a lost device, a failed allocation or a shader that was cut short.
    Fail(&'static str),
    DropResponse,
    Hang,
    Panic,
}

const LOSS: Fault = Fault::Fail("the device was lost");

/// What the simulated devices of one machine have seen.
#[derive(Default)]
struct Log {
    openings: AtomicUsize,
    samples: AtomicUsize,
    /// Groups that were not samples, on the CPU and on the GPU.
    groups: [AtomicUsize; 2],
    warnings: Mutex<Vec<String>>,
}

/// The CPU kernels, posing as either side.
#[derive(Clone)]
struct Simulated {
    fault: Fault,
    /// It strikes only so many of the first groups.
    faulty_groups: usize,
    /// The time that it reports, as a multiple of the model's.
    slowness: f64,
    /// It does not finish a group until the other side has started one.
    meets: bool,
    side: Side,
    log: Arc<Log>,
}

impl kernel::Backend for Simulated {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let is_sample = matches!(group[0], Request::Convolve(product) if product.a_len >= 4096 && product.modulus.get() != LARGE_MODULUS);
        let number =
            if is_sample { &self.log.samples } else { &self.log.groups[self.side as usize] }.fetch_add(1, SeqCst);
        let started = Instant::now();
        while self.meets && !is_sample && self.log.groups[1 - self.side as usize].load(SeqCst) == 0 {
            assert!(started.elapsed().as_secs() < 60, "the two sides took turns");
            std::thread::yield_now();
        }
        let mut completed = Cpu::new(Level::best()).run(group, evidence)?;
        match if is_sample || number >= self.faulty_groups { Fault::None } else { self.fault } {
            Fault::None => {}
            Fault::Corrupt => completed.responses.iter_mut().for_each(corrupt),
            Fault::Fail(cause) => return Err(Error::device(cause)),
            Fault::DropResponse => drop(completed.responses.pop()),
            Fault::Hang => std::thread::sleep(Duration::MAX),
            Fault::Panic => panic!("a simulated bug"),
        }
        let work: f64 = group.iter().map(|request| request.nanoseconds()).sum();
        completed.elapsed = Duration::from_nanos((work * self.slowness) as u64);
        completed.gpu = (self.side == Side::Gpu).then_some(GpuCounters { dispatches: 1, ..GpuCounters::default() });
        Ok(completed)
    }
}

struct Machine {
    cpu: Simulated,
    /// `None` is a missing adapter.
    gpu: Option<Simulated>,
    /// The folder of cached timings, and the GPU's name there.
    cache: Option<(PathBuf, &'static str)>,
}

impl Machine {
    /// Its GPU is ten times as fast as its CPU.
    fn new(cpu: Fault, gpu: Option<Fault>) -> Self {
        let cpu = Simulated {
            fault: cpu,
            faulty_groups: usize::MAX,
            slowness: 1e3,
            meets: false,
            side: Side::Cpu,
            log: Arc::default(),
        };
        Self {
            gpu: gpu.map(|fault| Simulated { fault, slowness: 1e2, side: Side::Gpu, ..cpu.clone() }),
            cpu,
            cache: None,
        }
    }

    fn gpu(&mut self) -> &mut Simulated {
        self.gpu.as_mut().unwrap()
    }

    fn scheduler(&self, backend: Backend, verify: Verify) -> Scheduler {
        let (gpu, cache, log) = (self.gpu.clone(), self.cache.clone(), self.cpu.log.clone());
        let open = move || {
            let mut gpu = gpu.clone().ok_or_else(|| Error::device("no adapter"))?;
            gpu.log.openings.fetch_add(1, SeqCst);
            let hangs = gpu.fault == Fault::Hang;
            gpu.slowness *= if hangs { 1e-2 } else { 1.0 };
            let name = cache.as_ref().map_or("", |cache| cache.1);
            Ok(Opened {
                timings: Timings::new(cache.as_ref().map(|cache| &*cache.0), true, || name.into()),
                patience: Duration::from_secs(if hangs { 2 } else { 600 }),
                backend: Box::new(gpu),
                accepts: Box::new(|request| !matches!(request, Request::Det(det) if det.order == 1)),
                assumed_slowness: 1.0,
            })
        };
        let device = Device::new(open, Arc::new(move |warning| log.warnings.lock().unwrap().push(warning.into())));
        let timings = Timings::new(self.cache.as_ref().map(|cache| &*cache.0), false, || "CPU".into());
        Scheduler::new(backend, verify, Box::new(self.cpu.clone()), timings, device)
    }

    /// Under `auto`, as if enough work had gone before to start the GPU.
    fn warm(&self) -> Scheduler {
        let mut scheduler = self.scheduler(Backend::Auto, Verify::Certify);
        scheduler.offered_seconds = 1e9;
        scheduler
    }

    fn warnings(&self) -> Vec<String> {
        self.cpu.log.warnings.lock().unwrap().clone()
    }
}

fn pool() -> ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap()
}

fn corrupt(response: &mut Response) {
    match response {
        Response::Determinants(kernel::Determinants { values, .. }) | Response::Rows(values) => {
            with_words!(values, words => {
                let middle = words.len() / 2;
                words[middle] = if words[middle] == 0 { 1 } else { words[middle] - 1 };
            });
        }
        Response::Table(values) => *values.last_mut().unwrap() ^= 1,
    }
}

fn run(
    backend: Backend,
    verify: Verify,
    cpu: Fault,
    gpu: Option<Fault>,
    requests: Vec<Request>,
) -> Vec<Result<Answer>> {
    Machine::new(cpu, gpu).scheduler(backend, verify).run(&pool(), requests)
}

fn det(m: u64, order: usize) -> Request {
    let modulus = Modulus::new(m);
    let entries = random_residues(modulus, order * order, &mut fastrand::Rng::with_seed(m));
    Det { ring: factorize(modulus)[0], order, entries, keep_factors: false }.into()
}

/// Requests for each path of each certificate.
fn certifiable() -> Vec<Request> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut requests = vec![det(2, 3), det(998_244_353, 8), det(2, 9), det(1 << 40, 20), det(998_244_353, 70)];
    for modulus in [2, 65537, 998_244_353, 1_000_000_000, u64::MAX].map(Modulus::new) {
        let mut residues = |len| random_residues(modulus, len, &mut random);
        requests.push(Solve { modulus, order: 9, lower: residues(81), sides: residues(27) }.into());
        requests.push(SubsetTransform { modulus, values: residues(64) }.into());
        for len in [3, 500] {
            requests.push(Convolve { modulus, a: residues(2 * len), a_len: len, b: residues(len) }.into());
            let len = len.min(Shift::max_len(modulus));
            requests.extend(
                [false, true].map(|transposed| Shift { modulus, values: residues(len), len, by: 1, transposed }.into()),
            );
        }
    }
    requests
}

fn kayles() -> Request {
    let rules = Rules { leave_none: vec![1, 2], leave_one: vec![1, 2], leave_two: vec![1, 2], ..Rules::default() };
    Grundy { rules: rules.into(), known: Vec::new().into(), len: 100 }.into()
}

/// Large enough to be worth a trip to the GPU.
fn large() -> Request {
    let (modulus, a_len) = (Modulus::new(LARGE_MODULUS), 1 << 18);
    let a = random_residues(modulus, a_len, &mut fastrand::Rng::with_seed(2));
    Convolve { modulus, a, a_len, b: crate::arith::Residues::collect(modulus, [3]) }.into()
}

/// Runs so many large requests and a small one, checks the answers, and returns how many the GPU gave.
fn answered_on_gpu(scheduler: &mut Scheduler, count: usize) -> usize {
    let requests = (0..count).map(|_| large()).chain([det(7, 4)]).collect();
    let answers: Vec<Answer> = scheduler.run(&pool(), requests).into_iter().map(Result::unwrap).collect();
    let expected = [large(), det(7, 4)].each_ref().map(naive::respond);
    assert!(
        answers.iter().enumerate().all(|(at, answer)| answer.response.agrees_with(&expected[usize::from(at == count)]))
    );
    assert!(answers[count].gpu.is_none() && answers.iter().all(|answer| answer.verified == Verify::Certify));
    answers.iter().filter(|answer| answer.gpu.is_some()).count()
}

fn assert_all_fail(answers: Vec<Result<Answer>>, kind: ErrorKind) {
    for (index, answer) in answers.into_iter().enumerate() {
        assert_eq!(answer.err().map(|error| error.kind()), Some(kind), "request {index}");
    }
}

#[test]
fn certificates_catch_a_corrupt_kernel() {
    for backend in [Backend::Auto, Backend::Cpu, Backend::Gpu] {
        let answers = run(backend, Verify::Certify, Fault::Corrupt, Some(Fault::Corrupt), certifiable());
        assert_all_fail(answers, ErrorKind::Verification);
    }
}

#[test]
fn a_certificate_catches_corrupt_factors() {
    let mut random = fastrand::Rng::with_seed(3);
    for request in [det(2, 30), det(1 << 20, 30), det((1 << 61) - 1, 30)] {
        let Request::Det(Det { ring, .. }) = request else { unreachable!() };
        let mut response =
            kernel::Backend::run(&mut Cpu::new(Level::best()), &[&request], true).unwrap().responses.remove(0);
        let Response::Determinants(kernel::Determinants { factors: Some(factors), .. }) = &mut response else {
            unreachable!()
        };
        // The smallest error there is: it vanishes when multiplied by the prime.
        factors.lu.set(17, ring.modulus.add(factors.lu.get(17), ring.modulus.get() / ring.prime));
        assert!((0..100).all(|_| kernel::certificate::check(&request, &response, &mut random).is_err()));
    }
}

#[test]
fn cross_checks_catch_either_side() {
    let requests = || certifiable().into_iter().chain([kayles()]).collect();
    for backend in [Backend::Auto, Backend::Cpu, Backend::Gpu] {
        for (cpu, gpu) in [(Fault::Corrupt, Fault::None), (Fault::None, Fault::Corrupt)] {
            assert_all_fail(run(backend, Verify::Cross, cpu, Some(gpu), requests()), ErrorKind::Verification);
        }
    }
}

#[test]
fn reports_the_check_really_made() {
    let verified = |verify, gpu| {
        let answers = run(Backend::Auto, verify, Fault::None, gpu, vec![det(7, 4), kayles()]);
        answers.into_iter().map(|answer| answer.unwrap().verified).collect::<Vec<_>>()
    };
    assert_eq!(verified(Verify::Off, None), [Verify::Off, Verify::Off]);
    assert_eq!(verified(Verify::Certify, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(Fault::None)), [Verify::Cross, Verify::Cross]);
    assert_eq!(verified(Verify::Cross, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(LOSS)), [Verify::Certify, Verify::Off]);
}

#[test]
fn auto_shares_work_by_measured_speed() {
    for (slowness, expected) in [(1.0, 12..=12), (3e2, 8..=10), (1e3, 5..=6), (1e5, 0..=0)] {
        let mut machine = Machine::new(Fault::None, Some(Fault::None));
        machine.gpu().slowness = slowness;
        let on_gpu = answered_on_gpu(&mut machine.warm(), 12);
        assert!(expected.contains(&on_gpu) && machine.warnings().is_empty(), "{on_gpu} at {slowness}");
    }
}

#[test]
fn both_sides_work_at_once() {
    let mut machine = Machine::new(Fault::None, Some(Fault::None));
    (machine.cpu.meets, machine.gpu().meets) = (true, true);
    let mut scheduler = machine.warm();
    assert_eq!((answered_on_gpu(&mut scheduler, 1), scheduler.faults()), (1, Faults::default()));
}

#[test]
fn the_gpu_is_started_only_for_enough_work() {
    let machine = Machine::new(Fault::None, Some(Fault::None));
    let mut scheduler = machine.scheduler(Backend::Auto, Verify::Certify);
    let mut offer = |rounds, requests: &[Request]| {
        (0..rounds).for_each(|_| drop(scheduler.route(&pool(), requests)));
        machine.cpu.log.openings.load(SeqCst)
    };
    assert_eq!(offer(1, &[large()]), 0);
    assert_eq!(offer(2000, &Vec::from_iter((0..4096).map(|_| det(7, 4)))), 0);
    assert_eq!(offer(500, &[large()]), 1);
}

#[test]
fn calibration_is_cached_by_device() {
    let folder = tempfile::tempdir().unwrap();
    let samples = |name| {
        let machine =
            Machine { cache: Some((folder.path().into(), name)), ..Machine::new(Fault::None, Some(Fault::None)) };
        assert_eq!(answered_on_gpu(&mut machine.warm(), 1), 1);
        machine.cpu.log.samples.load(SeqCst)
    };
    let [first, again, other_driver] = ["driver 1", "driver 1", "driver 2"].map(samples);
    assert!(again == 0 && 0 < other_driver && other_driver < first, "{first} {again} {other_driver}");
    folder.path().read_dir().unwrap().for_each(|file| std::fs::write(file.unwrap().path(), "{\"torn").unwrap());
    assert_eq!(samples("driver 1"), first);
}

#[test]
fn samples_are_valid_requests() {
    use Family::*;
    for family in [SmallDets, Det, WideDet, Product, Games, Grid, Solve, Subsets] {
        assert!(family.sample(0).iter().all(|request| request.family() == family));
        assert!(run(Backend::Cpu, Verify::Certify, Fault::None, None, family.sample(0)).iter().all(Result::is_ok));
    }
}

#[test]
fn each_fault_is_retried_on_the_cpu() {
    let reported = ["out of memory", "the driver cut a shader's loops short"].map(Fault::Fail);
    for fault in [LOSS, Fault::DropResponse, Fault::Hang, Fault::Panic, Fault::Corrupt].into_iter().chain(reported) {
        let mut machine = Machine::new(Fault::None, Some(fault));
        machine.gpu().faulty_groups = 1;
        let (mut scheduler, gpu_dropped) = (machine.warm(), matches!(fault, Fault::Corrupt | Fault::Panic));
        assert_eq!(answered_on_gpu(&mut scheduler, 1), 0, "{fault:?}");
        // A device that gave no wrong value gets another chance.
        assert_eq!(answered_on_gpu(&mut scheduler, 1), usize::from(!gpu_dropped), "{fault:?}");
        assert_eq!(
            (scheduler.faults(), machine.warnings().len()),
            (Faults { retried: 1, gpu_dropped }, 1),
            "{fault:?}"
        );
    }
}

#[test]
fn a_device_that_keeps_failing_is_dropped() {
    let machine = Machine::new(Fault::None, Some(LOSS));
    let mut scheduler = machine.warm();
    assert!((0..5).all(|_| answered_on_gpu(&mut scheduler, 1) == 0));
    assert_eq!(scheduler.faults(), Faults { retried: 3, gpu_dropped: true });
    assert_eq!((machine.cpu.log.openings.load(SeqCst), machine.warnings().len()), (3, 2));
}

#[test]
fn without_a_gpu_auto_warns_once_and_retries_a_failed_certificate() {
    let mut machine = Machine::new(Fault::Corrupt, None);
    machine.cpu.faulty_groups = 1;
    let mut scheduler = machine.warm();
    assert!((0..2).all(|_| answered_on_gpu(&mut scheduler, 1) == 0));
    assert_eq!((scheduler.faults().retried, machine.warnings().len()), (1, 1));
}

#[test]
fn a_forced_gpu_does_not_fall_back() {
    for gpu in [None, Some(LOSS), Some(Fault::Hang)] {
        assert_all_fail(
            run(Backend::Gpu, Verify::Off, Fault::None, gpu, vec![det(7, 4), det(7, 5)]),
            ErrorKind::Device,
        );
    }
}

#[test]
fn like_requests_share_a_group() {
    let requests = vec![det(7, 4), det(7, 5), det(11, 4), det(7, 1)];
    let answers = run(Backend::Gpu, Verify::Certify, Fault::None, Some(Fault::None), requests);
    let groups: Vec<_> = answers.into_iter().map(|answer| answer.unwrap().gpu.map(|gpu| gpu.0)).collect();
    assert_eq!(groups, [Some(1), Some(2), Some(1), None]);
}
