//! The GPU, on a thread of its own: opened when first needed, opened anew after a failure, and dropped in the end.
//!
//! Every call into the driver is made on that thread, so whoever waits for one can give up.

use super::{Side, Timings, select, self_test, work};
use crate::error::{Error, ErrorKind, Result, contained};
use crate::kernel::{Completed, Processor, Request};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Under `auto`, so many failures with no success between them drop the device.
const MAX_FAILURES: u32 = 3;
/// A group may take this many times its expected time, and the device's `timeout`, before it counts as hung.
const SLOWNESS: f64 = 50.0;
/// An engine that ends waits for a device that is still opening until so long after its start.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(1);

static IS_THREAD_LEFT: AtomicBool = AtomicBool::new(false);

/// Whether a thread has been left behind inside a driver. The driver's exit handlers may then never return.
pub fn is_thread_left_in_driver() -> bool {
    IS_THREAD_LEFT.load(Ordering::Relaxed)
}

/// Shows a warning to the user.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;
/// Gives `None` if there is only an adapter that is not wanted, of which nothing needs to be said.
type Opener = dyn Fn() -> Result<Option<Opened>> + Send + Sync;

pub struct Opened {
    pub backend: Box<dyn Processor>,
    /// What the self-test compares it with.
    pub reference: Box<dyn Processor>,
    pub timings: Timings,
    pub limits: Limits,
}

/// What the scheduler must know of an open device.
pub struct Limits {
    pub accepts: Box<dyn Fn(&Request) -> bool + Send>,
    /// What any group may take, since it may have to compile shaders.
    pub timeout: Duration,
    /// Until it has been timed, it is taken to be this many times slower than one CPU core.
    pub assumed_slowness: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Groups that were done again on the CPU.
    pub retried: u64,
    pub gpu_dropped: bool,
}

type Task = Box<dyn FnOnce(&mut dyn Processor) + Send>;

/// The thread ends once `tasks` is dropped and its queue is empty.
struct Worker {
    tasks: Sender<Task>,
    thread: JoinHandle<()>,
}

enum State {
    Closed,
    Opening {
        worker: Worker,
        started: Instant,
        outcome: Receiver<Result<Option<(Limits, Timings)>>>,
    },
    Open {
        worker: Worker,
        limits: Limits,
    },
    /// For good; with no error if there is just no adapter that is wanted.
    Unusable(Option<Error>),
}

pub struct Device {
    opener: Arc<Opener>,
    /// After this long, a device that has not opened and passed its self-test counts as hung.
    opening_timeout: Duration,
    state: State,
    /// The threads of closed devices. One that hung is not kept.
    retired: Vec<JoinHandle<()>>,
    /// From its first opening on.
    pub(super) timings: Option<Timings>,
    pub(super) faults: Faults,
    failures_in_a_row: u32,
    pub(super) warn: Warn,
    warned: bool,
}

/// A group that the device has been given.
pub(super) struct Ticket {
    reply: Receiver<Result<Completed>>,
    thread: std::thread::ThreadId,
    timeout: Duration,
}

impl Device {
    pub fn new(
        opener: impl Fn() -> Result<Option<Opened>> + Send + Sync + 'static,
        opening_timeout: Duration,
        warn: Warn,
    ) -> Self {
        Self {
            opener: Arc::new(opener),
            opening_timeout,
            state: State::Closed,
            retired: Vec::new(),
            timings: None,
            faults: Faults::default(),
            failures_in_a_row: 0,
            warn,
            warned: false,
        }
    }

    /// Starts to open it unless that has been done, and waits until so long after the start.
    ///
    /// It may be `Ok` and not [open](Self::is_open): it is still opening, or there is no adapter that is wanted.
    pub(super) fn open(&mut self, wait: Duration) -> Result<()> {
        if let State::Closed = self.state {
            self.state = self.start().unwrap_or_else(|error| State::Unusable(Some(error)));
        }
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Opening { worker, started, outcome } => {
                match outcome.recv_timeout(wait.min(self.opening_timeout).saturating_sub(started.elapsed())) {
                    Ok(Ok(Some((limits, timings)))) => {
                        self.timings.get_or_insert(timings);
                        State::Open { worker, limits }
                    }
                    Ok(failed) => {
                        self.retired.push(worker.thread);
                        State::Unusable(failed.err())
                    }
                    Err(RecvTimeoutError::Timeout) if started.elapsed() < self.opening_timeout => {
                        State::Opening { worker, started, outcome }
                    }
                    Err(_) => {
                        IS_THREAD_LEFT.store(true, Ordering::Relaxed);
                        let message = format!("the GPU's driver hung, not opening in {:.0?}", self.opening_timeout);
                        State::Unusable(Some(Error::device(message)))
                    }
                }
            }
            settled => settled,
        };
        if let State::Unusable(Some(error)) = &self.state { Err(error.clone()) } else { Ok(()) }
    }

    fn start(&self) -> Result<State> {
        let opener = self.opener.clone();
        let (tasks, inbox) = channel::<Task>();
        let (report, outcome) = channel();
        let open_and_test = move || {
            let Some(mut opened) = opener()? else { return Ok(None) };
            self_test::run(&mut *opened.backend, &mut *opened.reference)?;
            Ok(Some(opened))
        };
        // Nobody listens to the report of a thread that was given up.
        let serve = move || match contained(open_and_test) {
            Ok(Some(Opened { mut backend, timings, limits, .. })) => {
                let _ = report.send(Ok(Some((limits, timings))));
                inbox.into_iter().for_each(|task| task(&mut *backend));
            }
            failed => drop(report.send(failed.map(|_| None))),
        };
        let thread = std::thread::Builder::new().spawn(serve).map_err(Error::device)?;
        Ok(State::Opening { worker: Worker { tasks, thread }, started: Instant::now(), outcome })
    }

    #[cfg(test)]
    pub(super) fn is_started(&self) -> bool {
        !matches!(self.state, State::Closed)
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.state, State::Open { .. })
    }

    pub(super) fn accepts(&self, request: &Request) -> bool {
        matches!(&self.state, State::Open { limits, .. } if (limits.accepts)(request))
    }

    /// `expected_seconds` is from its curve, if it has one.
    pub(super) fn submit(
        &mut self,
        requests: &Arc<Vec<Request>>,
        members: &[usize],
        evidence: bool,
        expected_seconds: Option<f64>,
    ) -> Result<Ticket> {
        let (worker, limits) = match &self.state {
            State::Open { worker, limits } => (worker, limits),
            State::Unusable(Some(error)) => return Err(error.clone()),
            _ => return Err(Error::device("it was closed after a failure")),
        };
        let expected = expected_seconds.unwrap_or(work(requests, members) * 1e-9 * limits.assumed_slowness);
        let timeout = limits.timeout + Duration::from_secs_f64((SLOWNESS * expected).clamp(0.0, 1e7));
        let (requests, members) = (requests.clone(), members.to_vec());
        let (answer, reply) = channel();
        // The thread outlives its queue, and nobody waits for the answer of one that hung.
        let _ = worker.tasks.send(Box::new(move |backend| {
            let completed = contained(|| backend.run(&select(&requests, &members), evidence));
            drop(requests);
            let _ = answer.send(completed.and_then(|completed| match completed.responses.len() == members.len() {
                true => Ok(completed),
                false => Err(Error::device("a response is missing")),
            }));
        }));
        Ok(Ticket { reply, thread: worker.thread.thread().id(), timeout })
    }

    pub(super) fn collect(&mut self, ticket: Result<Ticket>) -> Result<Completed> {
        let ticket = ticket?;
        let is_its = |thread: &JoinHandle<()>| thread.thread().id() == ticket.thread;
        let is_current = matches!(&self.state, State::Open { worker, .. } if is_its(&worker.thread));
        let is_hung = !is_current && !self.retired.iter().any(is_its);
        let reply = ticket.reply.recv_timeout(if is_hung { Duration::ZERO } else { ticket.timeout });
        if is_current && !matches!(reply, Ok(Ok(_))) {
            self.close(State::Closed);
        }
        reply.map_err(|_| {
            self.retired.retain(|thread| !is_its(thread));
            IS_THREAD_LEFT.store(true, Ordering::Relaxed);
            Error::device(format!("it hung, giving no answer in {:.1?}", ticket.timeout))
        })?
    }

    fn close(&mut self, next: State) {
        match std::mem::replace(&mut self.state, next) {
            State::Open { worker, .. } => self.retired.push(worker.thread),
            State::Opening { .. } => IS_THREAD_LEFT.store(true, Ordering::Relaxed),
            State::Closed | State::Unusable(_) => {}
        }
    }

    pub(super) fn note_success(&mut self) {
        self.failures_in_a_row = 0;
    }

    /// Warns of work that the CPU must now do, and drops the device if it has failed once too often.
    pub(super) fn note_failure(&mut self, cause: &Error, side: Side) {
        if side == Side::Cpu {
            return self.warn_once(&format!("the CPU failed ({cause}); the CPU does that work again"));
        }
        self.failures_in_a_row += 1;
        // One wrong value is enough, since some work has no certificate that would show the next.
        let is_hopeless = self.failures_in_a_row >= MAX_FAILURES
            || matches!(cause.kind(), ErrorKind::Verification | ErrorKind::Internal);
        if is_hopeless && !self.faults.gpu_dropped {
            (self.warn)(&format!("the GPU failed ({cause}); only the CPU is used from now on"));
            self.close(State::Unusable(Some(cause.clone())));
            self.faults.gpu_dropped = true;
            self.warned = true;
        }
        self.warn_once(&format!("the GPU failed ({cause}); the CPU does that work again"));
    }

    pub(super) fn warn_of_absence(&mut self, cause: &Error) {
        self.warn_once(&format!("{cause}; using the CPU"));
    }

    pub(super) fn warn_once(&mut self, message: &str) {
        if !std::mem::replace(&mut self.warned, true) {
            (self.warn)(message);
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if matches!(self.state, State::Opening { .. })
            && let Err(error) = self.open(CLOSING_TIMEOUT)
        {
            self.warn_of_absence(&error);
        }
        // The driver must be shut down before the process exits.
        self.close(State::Closed);
        self.retired.drain(..).for_each(|thread| drop(thread.join()));
    }
}
