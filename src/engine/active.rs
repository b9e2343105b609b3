//! One task of a wave, from its start to its outcome.

use super::meta::Meta;
use super::tasks::{Outcome, Tasks};
use crate::error::{Error, Result, contained};
use crate::kernel::Request;
use crate::memory::{MemoryLimit, most_admitted};
use crate::ops::{Context, Forecast, Running};
use crate::schedule::Reply;
use std::task::{Poll, Waker};
use std::time::Instant;

pub struct ActiveTask<T> {
    pub index: usize,
    pub state: State<T>,
    /// Those that the scheduler has not had yet.
    pub requests: Vec<Request>,
    /// Their time on one core, by the model.
    pub requested_seconds: f64,
    /// It was ready when the polling had already turned out to be slow.
    pub is_put_off: bool,
    pub forecast: Forecast,
    pub meta: Meta,
}

pub enum State<T> {
    New(MemoryLimit),
    Running(Context, Running<T>),
    Done(Result<T>),
}

/// Advances an operation until it waits for a kernel or ends. A panic ends it with an error.
pub fn poll_once<T>(running: &mut Running<T>) -> Poll<Result<T>> {
    let polled = contained(|| Ok(running.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()))));
    polled.unwrap_or_else(|error| Poll::Ready(Err(error)))
}

impl<T> ActiveTask<T> {
    pub fn new(index: usize, memory: MemoryLimit) -> Self {
        Self {
            index,
            state: State::New(memory),
            requests: Vec::new(),
            requested_seconds: 0.0,
            is_put_off: false,
            forecast: Forecast::default(),
            meta: Meta::default(),
        }
    }

    /// Whether all that it has asked for has been delivered.
    pub fn is_ready(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn is_done(&self) -> bool {
        matches!(self.state, State::Done(_))
    }

    /// Starts it if it is new, and polls it. Returns the time afterwards.
    pub fn advance(&mut self, tasks: &impl Tasks<Output = T>, is_dry_run: bool) -> Instant {
        if is_dry_run {
            return self.advance_dry(tasks);
        }
        self.start(tasks, false);
        // Loading the input is not part of the computation's time.
        let started = Instant::now();
        self.poll();
        let now = Instant::now();
        self.meta.computing += now - started;
        now
    }

    /// A plan has the memory that was admitted, and the time of loading too.
    fn advance_dry(&mut self, tasks: &impl Tasks<Output = T>) -> Instant {
        let started = Instant::now();
        let ((), admitted) = most_admitted(|| {
            self.start(tasks, true);
            self.poll();
        });
        self.meta.need.peak = self.meta.need.peak.max(admitted);
        let now = Instant::now();
        self.meta.computing += now - started;
        now
    }

    /// Loads its input, if it is new.
    pub fn start(&mut self, tasks: &impl Tasks<Output = T>, is_dry_run: bool) {
        let State::New(memory) = self.state else { return };
        let mut context = Context::new(memory);
        context.is_dry_run = is_dry_run;
        self.state = match contained(|| tasks.start(self.index, context.clone())) {
            Ok(running) => State::Running(context, running),
            Err(error) => State::Done(Err(error)),
        };
    }

    /// Runs it until it waits or ends, if it is running.
    pub fn poll(&mut self) {
        let State::Running(context, running) = &mut self.state else { return };
        if let Poll::Ready(result) = poll_once(running) {
            self.state = State::Done(result);
            return;
        }
        (self.requests, self.forecast) = context.take_posted();
        self.requested_seconds = 0.0;
        for request in &self.requests {
            let (unit, amount) = request.amount();
            self.meta.amounts[unit] += amount;
            self.requested_seconds += request.nanoseconds() * 1e-9;
        }
    }

    /// Hands it the replies to all its requests, in order.
    pub fn deliver(&mut self, replies: impl Iterator<Item = Result<Reply>>) {
        let State::Running(context, _) = &self.state else { unreachable!("only a running task makes requests") };
        context.deliver(replies.map(|reply| Ok(self.meta.record(reply?))));
        if self.meta.has_unchecked_values() {
            context.note_unchecked_values();
        }
    }

    pub fn fail(&mut self, error: Error) {
        self.state = State::Done(Err(error));
        self.requests.clear();
    }

    pub fn into_outcome(self) -> (usize, Outcome<T>) {
        let State::Done(result) = self.state else { unreachable!("it has been asked whether it is done") };
        (self.index, result.map(|output| (output, self.meta)))
    }
}
