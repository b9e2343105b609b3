//! How a running operation reaches the kernels.
//!
//! An operation posts requests and suspends. The engine gathers those of many jobs, has them answered together, and
//! polls each job again; so batches are not limited by the number of threads, and no thread ever blocks.

use super::Value;
use crate::error::{Error, Result};
use crate::kernel::{Kernel, Request, Response};
use crate::memory::{Ledger, MemoryLimit, Reservation};
use std::future::poll_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

/// Where a job keeps long Grundy tables, so that an interrupted run can go on from them.
pub trait TableStore: Send + Sync {
    fn load(&self, job: u64, key: u64) -> Option<Vec<u32>>;
    /// With `has_unchecked_values`, some of them may be a GPU's that nothing has checked.
    fn save(&self, job: u64, key: u64, values: &[u32], has_unchecked_values: bool);
}

/// What an operation has said of the work before it.
#[derive(Clone, Default)]
pub struct Forecast {
    /// The fractions of the job that are done before and after its next round.
    pub next_round: Option<Range<f64>>,
    /// In a dry run: the seconds that it estimated in place of working.
    pub seconds: f64,
}

#[derive(Default)]
struct Mailbox {
    posted: Vec<Request>,
    /// The responses to the requests of the round before, each until it is collected.
    delivered: Vec<Option<Result<Response>>>,
    forecast: Forecast,
    has_unchecked_values: bool,
}

#[derive(Clone)]
pub struct Context {
    mailbox: Arc<Mutex<Mailbox>>,
    ledger: Ledger,
    /// The only key of the value that is wanted, if there is such a one.
    pub picked: Option<Arc<str>>,
    /// With the number that the job goes by there.
    pub tables: Option<(Arc<dyn TableStore>, u64)>,
    /// The job is only being checked and costed.
    pub is_dry_run: bool,
    /// The fractions of the job that progress is reported within.
    span: Range<f64>,
}

impl Context {
    pub fn new(memory: MemoryLimit) -> Self {
        Self {
            mailbox: Arc::default(),
            ledger: Ledger::new(memory),
            picked: None,
            tables: None,
            is_dry_run: false,
            span: 0.0..1.0,
        }
    }

    /// The job's limit, with what it holds now.
    pub fn memory(&self) -> MemoryLimit {
        self.ledger.now()
    }

    /// Counts memory that the caller is about to allocate, for as long as it keeps the reservation.
    pub fn reserve(&self, bytes: f64, what: impl std::fmt::Display) -> Result<Reservation> {
        self.ledger.reserve(bytes, what)
    }

    pub fn wants(&self, key: &str) -> bool {
        self.picked.as_deref().is_none_or(|picked| picked == key)
    }

    /// A member of the job's value. One that is not wanted is not computed, and only its key is listed.
    pub fn member(&self, key: &'static str, compute: impl FnOnce() -> Result<Value>) -> Result<(&'static str, Value)> {
        Ok((key, if self.wants(key) { compute()? } else { Value::Null }))
    }

    /// The context of these steps, out of `total` that cost the same.
    pub fn for_steps(&self, steps: Range<usize>, total: usize) -> Self {
        let at = |step: usize| self.span.start + (self.span.end - self.span.start) * step as f64 / total as f64;
        Self { span: at(steps.start)..at(steps.end), ..self.clone() }
    }

    /// Reports progress: the next round takes these steps, out of `total` that cost the same.
    pub fn next_round_does(&self, steps: Range<usize>, total: usize) {
        self.mailbox().forecast.next_round = Some(self.for_steps(steps, total).span);
    }

    /// Stands between an operation's checks and long work. A dry run ends here, with this time for one core.
    pub async fn estimate(&self, nanoseconds: impl FnOnce() -> f64) {
        if self.is_dry_run {
            self.mailbox().forecast.seconds += nanoseconds() * 1e-9;
            std::future::pending::<()>().await;
        }
    }

    /// Suspends until the next round. Long work without kernels does so between slices, to let results out.
    pub async fn pause(&self) {
        let mut waited = false;
        poll_fn(|_| if std::mem::replace(&mut waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Suspends for exactly one round.
    pub async fn run<K: Kernel>(&self, request: K) -> Result<K::Output> {
        let ticket = {
            let mut mailbox = self.mailbox();
            mailbox.posted.push(request.into());
            mailbox.posted.len() - 1
        };
        self.pause().await;
        self.mailbox().delivered[ticket].take().expect("each round answers every request").map(K::output)
    }

    /// Advances independent computations side by side, so that their requests share rounds.
    pub async fn all<T, F: Future<Output = Result<T>>>(&self, futures: impl IntoIterator<Item = F>) -> Result<Vec<T>> {
        let mut slots: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
        poll_fn(|task| {
            for (future, output) in slots.iter_mut().filter(|(_, output)| output.is_none()) {
                if let Poll::Ready(result) = future.as_mut().poll(task) {
                    *output = Some(result?);
                }
            }
            if slots.iter().all(|(_, output)| output.is_some()) {
                Poll::Ready(Ok::<_, Error>(()))
            } else {
                Poll::Pending
            }
        })
        .await?;
        Ok(slots.into_iter().filter_map(|(_, output)| output).collect())
    }

    /// For the engine: the requests posted since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.mailbox().posted)
    }

    /// For the engine: what the operation has said since the last call.
    pub fn take_forecast(&self) -> Forecast {
        std::mem::take(&mut self.mailbox().forecast)
    }

    /// Whether any response so far came from a GPU, and nothing has checked it.
    pub fn has_unchecked_values(&self) -> bool {
        self.mailbox().has_unchecked_values
    }

    /// For the engine.
    pub fn note_unchecked_values(&self) {
        self.mailbox().has_unchecked_values = true;
    }

    /// For the engine: the responses to those, in order.
    pub fn deliver(&self, responses: impl Iterator<Item = Result<Response>>) {
        self.mailbox().delivered = responses.map(Some).collect();
    }
}
