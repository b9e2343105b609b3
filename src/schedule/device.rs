//! The GPU, on a thread of its own: opened when first needed, opened anew after a failure, and dropped in the end.

use super::{Timings, select, work};
use crate::error::{Error, ErrorKind, Result, contained};
use crate::kernel::{Backend, Completed, Family, Request};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// Under `auto`, so many failures with no success between them drop the device.
const MAX_FAILURES: u32 = 3;
/// A group may take this many times its expected time, and the device's `patience`, before it counts as hung.
const SLOWNESS: f64 = 50.0;

/// Shows a warning to the user.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;
type Accepts = dyn Fn(&Request) -> bool + Send;

pub struct Opened {
    pub backend: Box<dyn Backend>,
    pub accepts: Box<Accepts>,
    pub timings: Timings,
    /// Covers compiling shaders.
    pub patience: Duration,
    /// Until it has been timed, it is taken to be this many times slower than one CPU core.
    pub assumed_slowness: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Groups that were done again on the CPU.
    pub retried: u64,
    pub gpu_dropped: bool,
}

pub struct Device {
    opener: Box<dyn Fn() -> Result<Opened> + Send>,
    /// An error stays; `None` is opened when next needed.
    worker: Option<Result<Worker>>,
    /// Threads of failed devices, which end once their queues are empty. One that hung is not kept.
    retired: Vec<JoinHandle<()>>,
    pub(super) timings: Timings,
    pub(super) faults: Faults,
    failures_in_a_row: u32,
    warn: Warn,
    warned: bool,
}

type Task = Box<dyn FnOnce(&mut dyn Backend) + Send>;

struct Worker {
    tasks: Sender<Task>,
    thread: JoinHandle<()>,
    accepts: Box<Accepts>,
    patience: Duration,
    assumed_slowness: f64,
}

/// A group that the device has been given.
pub(super) struct Ticket {
    reply: Receiver<Result<Completed>>,
    thread: std::thread::ThreadId,
    patience: Duration,
    family: Family,
    work: f64,
}

impl Device {
    pub fn new(opener: impl Fn() -> Result<Opened> + Send + 'static, warn: Warn) -> Self {
        let (retired, timings, faults) = Default::default();
        Self {
            opener: Box::new(opener),
            worker: None,
            retired,
            timings,
            faults,
            failures_in_a_row: 0,
            warn,
            warned: false,
        }
    }

    fn worker(&mut self) -> Result<&Worker> {
        let start = || {
            let Opened { mut backend, accepts, timings, patience, assumed_slowness } = (self.opener)()?;
            if self.timings.is_empty() {
                self.timings = timings;
            }
            let (tasks, inbox) = channel::<Task>();
            let thread =
                std::thread::Builder::new().spawn(move || inbox.into_iter().for_each(|task| task(&mut *backend)));
            Ok(Worker { tasks, thread: thread.map_err(Error::device)?, accepts, patience, assumed_slowness })
        };
        self.worker.get_or_insert_with(start).as_ref().map_err(Error::clone)
    }

    /// The test of which requests it can run.
    pub(super) fn open(&mut self) -> Result<&Accepts> {
        Ok(&*self.worker()?.accepts)
    }

    pub(super) fn submit(&mut self, requests: &Arc<Vec<Request>>, members: &[usize], evidence: bool) -> Result<Ticket> {
        let (family, work) = (requests[members[0]].family(), work(requests, members));
        let (requests, members, measured) = (requests.clone(), members.to_vec(), self.timings.seconds(family, work));
        let (worker, (answer, reply)) = (self.worker()?, channel());
        // The thread outlives its queue, and nobody waits for the answer of one that hung.
        let _ = worker.tasks.send(Box::new(move |backend| {
            let completed = contained(|| backend.run(&select(&requests, &members), evidence));
            drop(requests);
            let _ = answer.send(completed.and_then(|completed| match completed.responses.len() == members.len() {
                true => Ok(completed),
                false => Err(Error::device("a response is missing")),
            }));
        }));
        let expected = measured.unwrap_or(work * 1e-9 * worker.assumed_slowness);
        let patience = worker.patience + Duration::from_secs_f64((SLOWNESS * expected).clamp(0.0, 1e7));
        Ok(Ticket { reply, thread: worker.thread.thread().id(), patience, family, work })
    }

    pub(super) fn collect(&mut self, ticket: Result<Ticket>) -> Result<Completed> {
        let ticket = ticket?;
        let is_its = |thread: &JoinHandle<()>| thread.thread().id() == ticket.thread;
        let is_current = matches!(&self.worker, Some(Ok(worker)) if is_its(&worker.thread));
        let is_hung = !is_current && !self.retired.iter().any(is_its);
        let reply = ticket.reply.recv_timeout(if is_hung { Duration::ZERO } else { ticket.patience });
        if is_current && !matches!(reply, Ok(Ok(_))) {
            self.retire(None);
        }
        let completed = reply.map_err(|_| {
            self.retired.retain(|thread| !is_its(thread));
            Error::device(format!("it hung, giving no answer in {:.1?}", ticket.patience))
        })??;
        self.timings.record(ticket.family, ticket.work, completed.elapsed);
        Ok(completed)
    }

    /// Lets the device close. With no `verdict`, a new one is opened when it is needed.
    fn retire(&mut self, verdict: Option<Error>) {
        let worker = std::mem::replace(&mut self.worker, verdict.map(Err));
        self.retired.extend(worker.and_then(Result::ok).map(|worker| worker.thread));
    }

    pub(super) fn note_success(&mut self) {
        self.failures_in_a_row = 0;
    }

    /// Counts a group that the CPU does again, and drops the device if it `was_on_gpu` once too often.
    pub(super) fn note_retry(&mut self, cause: &Error, was_on_gpu: bool) {
        self.faults.retried += 1;
        self.failures_in_a_row += u32::from(was_on_gpu);
        // One wrong value is enough, since some work has no certificate that would show the next.
        let hopeless = self.failures_in_a_row >= MAX_FAILURES || cause.kind() == ErrorKind::Verification;
        if was_on_gpu && hopeless && !self.faults.gpu_dropped {
            (self.warn)(&format!("the GPU failed ({cause}); only the CPU is used from now on"));
            self.retire(Some(cause.clone()));
            (self.faults.gpu_dropped, self.warned) = (true, true);
        }
        let side = if was_on_gpu { "GPU" } else { "CPU" };
        self.warn_once(&format!("the {side} failed ({cause}); the CPU does that work again"));
    }

    pub(super) fn warn_once(&mut self, message: &str) {
        if !std::mem::replace(&mut self.warned, true) {
            (self.warn)(message);
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.timings.save();
        // The driver must be shut down before the process exits.
        self.retire(None);
        self.retired.drain(..).for_each(|thread| drop(thread.join()));
    }
}
