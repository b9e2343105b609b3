//! How a running operation reaches the kernels.
//!
//! An operation posts requests and suspends. The engine gathers those of many jobs, has them answered together, and
//! polls each job again; so batches are not limited by the number of threads, and no thread ever blocks.

use crate::error::{Error, Result};
use crate::kernel::{Kernel, Request, Response};
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

/// The most memory that one job may need.
#[derive(Clone, Copy)]
pub struct MemoryLimit(pub u64);

impl MemoryLimit {
    /// Refuses work that needs more. Sizes are floats, so that absurd ones cannot overflow.
    pub fn admit(self, bytes: f64, what: impl std::fmt::Display) -> Result<()> {
        if bytes <= self.0 as f64 {
            return Ok(());
        }
        let (needed, limit) = (indicatif::HumanBytes(bytes as u64), indicatif::HumanBytes(self.0));
        Err(Error::limit(format!("{what} needs at least {needed} of memory, and the limit is {limit}")))
    }
}

#[derive(Default)]
struct Mailbox {
    posted: Vec<Request>,
    /// The responses to the requests of the round before, each until it is collected.
    delivered: Vec<Option<Result<Response>>>,
}

#[derive(Clone)]
pub struct Context {
    mailbox: Arc<Mutex<Mailbox>>,
    pub memory: MemoryLimit,
}

impl Context {
    pub fn new(memory: MemoryLimit) -> Self {
        Self { mailbox: Arc::default(), memory }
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
        let mut waited = false;
        poll_fn(|_| if std::mem::replace(&mut waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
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

    /// For the engine: the responses to those, in order.
    pub fn deliver(&self, responses: impl Iterator<Item = Result<Response>>) {
        self.mailbox().delivered = responses.map(Some).collect();
    }
}
