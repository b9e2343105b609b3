//! The CPU kernels posing as either side, with faults.

use crate::arith::{Modulus, Residues, with_words};
use crate::cpu::{Cpu, Level};
use crate::error::{Error, Result};
use crate::kernel::{self, Completed, Convolve, GpuCounters, Request, Response, examples};
use crate::schedule::{Backend, Device, Limits, Opened, Reply, Scheduler, Side, Timings, Verify};
use crate::testing::{naive, random_residues};
use crate::{Engine, ErrorKind, Options};
use rayon::ThreadPool;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The modulus and the second factor of [`large`]. Its samples have the same modulus, and another factor.
const LARGE_MODULUS: u64 = 1_000_003;
const LARGE_FACTOR: u64 = 3;
const SELF_TEST_GROUPS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    None,
    /// Changes the responses to a group.
    Edit(fn(&[&Request], &mut [Response])),
    /// As the GPU backend reports a lost device, a failed allocation or a shader that was cut short.
    Fail(&'static str),
    DropResponse,
    Hang,
    Panic,
}

pub const LOSS: Fault = Fault::Fail("the device was lost");
/// One value of each response is wrong.
pub const CORRUPT: Fault = Fault::Edit(|_, responses| responses.iter_mut().for_each(corrupt));

pub fn corrupt(response: &mut Response) {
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

/// What the two sides of one machine have seen.
#[derive(Default)]
pub struct Log {
    pub openings: AtomicUsize,
    pub samples: AtomicUsize,
    /// Groups that were not samples, on the CPU and on the GPU.
    pub groups: [AtomicUsize; 2],
    warnings: Mutex<Vec<String>>,
}

#[derive(Clone)]
pub struct StandIn {
    pub fault: Fault,
    /// It strikes only so many of the first groups.
    pub faulty_groups: usize,
    /// So many groups after opening are neither struck nor counted.
    pub spared_groups: usize,
    /// The time that it reports, as a multiple of the model's.
    pub slowness: f64,
    /// It does not finish a group until the other side has started one.
    pub meets: bool,
    side: Side,
    log: Arc<Log>,
}

impl kernel::Processor for StandIn {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let mut completed = Cpu::new(Level::best()).run(group, evidence)?;
        let work: f64 = group.iter().map(|request| request.nanoseconds()).sum();
        completed.elapsed = Duration::from_nanos((work * self.slowness) as u64);
        completed.gpu = (self.side == Side::Gpu).then_some(GpuCounters { dispatches: 1, ..GpuCounters::default() });
        if self.spared_groups > 0 {
            self.spared_groups -= 1;
            return Ok(completed);
        }
        if let Request::Convolve(product) = group[0]
            && product.modulus.get() == LARGE_MODULUS
            && product.b.get(0) != LARGE_FACTOR
        {
            self.log.samples.fetch_add(1, SeqCst);
            return Ok(completed);
        }
        let number = self.log.groups[self.side as usize].fetch_add(1, SeqCst);
        let started = Instant::now();
        while self.meets && self.log.groups[1 - self.side as usize].load(SeqCst) == 0 {
            assert!(started.elapsed().as_secs() < 60, "the two sides took turns");
            std::thread::yield_now();
        }
        match if number < self.faulty_groups { self.fault } else { Fault::None } {
            Fault::None => {}
            Fault::Edit(edit) => edit(group, &mut completed.responses),
            Fault::Fail(cause) => return Err(Error::device(cause)),
            Fault::DropResponse => drop(completed.responses.pop()),
            Fault::Hang => std::thread::sleep(Duration::MAX),
            Fault::Panic => panic!("a simulated bug"),
        }
        Ok(completed)
    }
}

pub struct Machine {
    pub cpu: StandIn,
    /// `None` is a missing adapter.
    gpu: Option<StandIn>,
    /// The folder of cached timings, and the GPU's name there.
    pub cache: Option<(PathBuf, &'static str)>,
    /// If the driver never opens: after how long it counts as hung.
    pub never_opens: Option<Duration>,
    pub log: Arc<Log>,
}

impl Machine {
    /// Its GPU is ten times as fast as its CPU, and passes the self-test.
    pub fn new(cpu: Fault, gpu: Option<Fault>) -> Self {
        let log = Arc::<Log>::default();
        let stand_in = |side, fault, slowness, spared_groups| StandIn {
            fault,
            faulty_groups: usize::MAX,
            spared_groups,
            slowness,
            meets: false,
            side,
            log: log.clone(),
        };
        Self {
            cpu: stand_in(Side::Cpu, cpu, 1e3, 0),
            gpu: gpu.map(|fault| stand_in(Side::Gpu, fault, 1e2, SELF_TEST_GROUPS)),
            cache: None,
            never_opens: None,
            log,
        }
    }

    pub fn gpu(&mut self) -> &mut StandIn {
        self.gpu.as_mut().unwrap()
    }

    pub fn scheduler(&self, backend: Backend, verify: Verify) -> Scheduler {
        let (gpu, cache, never_opens) = (self.gpu.clone(), self.cache.clone(), self.never_opens);
        let open = move || {
            if never_opens.is_some() {
                std::thread::sleep(Duration::MAX);
            }
            let mut gpu = gpu.clone().ok_or_else(|| Error::device("no adapter"))?;
            gpu.log.openings.fetch_add(1, SeqCst);
            let hangs = matches!(gpu.fault, Fault::Hang);
            gpu.slowness *= if hangs { 1e-2 } else { 1.0 };
            let name = cache.as_ref().map_or("", |cache| cache.1);
            Ok(Some(Opened {
                backend: Box::new(gpu),
                reference: Box::new(Cpu::new(Level::best())),
                timings: Timings::new(cache.as_ref().map(|cache| &*cache.0), || name.into()),
                limits: Limits {
                    accepts: Box::new(|request| !matches!(request, Request::Lu(det) if det.order == 1)),
                    timeout: Duration::from_secs(if hangs { 2 } else { 600 }),
                    assumed_slowness: 1.0,
                },
            }))
        };
        let log = self.log.clone();
        let warn = Arc::new(move |warning: &str| log.warnings.lock().unwrap().push(warning.into()));
        let device = Device::new(open, never_opens.unwrap_or(Duration::from_secs(600)), warn);
        let timings = Timings::new(self.cache.as_ref().map(|cache| &*cache.0), || "CPU".into());
        Scheduler::new(backend, verify, Box::new(self.cpu.clone()), timings, device)
    }

    pub fn auto(&self) -> Scheduler {
        self.scheduler(Backend::Auto, Verify::Certify)
    }

    pub fn engine(&self, backend: Backend, verify: Verify) -> Engine {
        Engine::new(Options::default()).unwrap().with_scheduler(self.scheduler(backend, verify))
    }

    pub fn warnings(&self) -> Vec<String> {
        self.log.warnings.lock().unwrap().clone()
    }
}

pub fn pool() -> ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap()
}

pub fn run(
    backend: Backend,
    verify: Verify,
    cpu: Fault,
    gpu: Option<Fault>,
    requests: Vec<Request>,
) -> Vec<Result<Reply>> {
    Machine::new(cpu, gpu).scheduler(backend, verify).run(&pool(), requests)
}

pub fn det(m: u64, order: usize) -> Request {
    examples::dense_matrices(m, order, 1)
}

/// Large enough to be worth a trip to the GPU.
pub fn large() -> Request {
    let (modulus, a_len) = (Modulus::new(LARGE_MODULUS), 1 << 18);
    let a = random_residues(modulus, a_len, &mut fastrand::Rng::with_seed(2));
    Convolve { modulus, a, a_len, b: Residues::collect(modulus, [LARGE_FACTOR]) }.into()
}

/// Runs so many large requests and a small one, checks the answers, and returns how many the GPU gave.
///
/// The GPU is first given all the time that it needs to open.
pub fn answered_on_gpu(scheduler: &mut Scheduler, count: usize) -> usize {
    let _ = scheduler.start_gpu();
    let requests = (0..count).map(|_| large()).chain([det(7, 4)]).collect();
    let answers: Vec<Reply> = scheduler.run(&pool(), requests).into_iter().map(Result::unwrap).collect();
    let expected = [large(), det(7, 4)].each_ref().map(naive::respond);
    assert!(
        answers.iter().enumerate().all(|(at, answer)| answer.response.agrees_with(&expected[usize::from(at == count)]))
    );
    assert!(answers[count].gpu.is_none() && answers.iter().all(|answer| answer.verified == Verify::Certify));
    answers.iter().filter(|answer| answer.gpu.is_some()).count()
}

pub fn assert_all_fail(answers: Vec<Result<Reply>>, kind: ErrorKind) {
    for (index, answer) in answers.into_iter().enumerate() {
        assert_eq!(answer.err().map(|error| error.kind()), Some(kind), "request {index}");
    }
}
