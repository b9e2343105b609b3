//! The rounds of a wave of tasks: poll them, have their requests answered together, and poll them again.
//!
//! Each half of a round is cut off after a few seconds, earlier tasks first, so that results come out steadily.

use super::{Engine, Meta};
use crate::error::{Result, contained};
use crate::kernel::Request;
use crate::ops::{Context, Forecast, Running, Value};
use crate::schedule::Side;
use rayon::prelude::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

/// For so long, tasks are polled in whatever order is cheapest.
const UNORDERED: Duration = Duration::from_millis(20);
const SLICE: Duration = Duration::from_secs(2);
/// Smaller values are not counted, since a whole wave of them is small.
const NOTABLE_BYTES: usize = 1 << 10;

/// A task's value, and how it was computed.
pub type Outcome = Result<(Value, Meta)>;

struct Task<T> {
    index: usize,
    state: State<T>,
    /// Its requests that the scheduler has not had yet, and their time by the model.
    posted: (Vec<Request>, f64),
    forecast: Forecast,
    meta: Meta,
}

enum State<T> {
    New(T),
    Running(Context, Running),
    Done(Result<Value>),
}

impl Engine {
    /// Runs the tasks. After each round, `finish` gets the outcomes that are new, with the tasks' indices.
    pub(crate) fn drive<T: Send, E>(
        &mut self,
        tasks: Vec<(usize, T)>,
        start: impl Fn(T) -> Result<(Context, Running)> + Sync,
        mut finish: impl FnMut(Vec<(usize, Outcome)>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut tasks: Vec<Task<T>> = tasks.into_iter().map(Task::new).collect();
        while let Some(head) = tasks.first().map(|task| task.index) {
            self.poll(&mut tasks, &start);
            if self.setup.is_dry_run {
                self.cost(&mut tasks);
            }
            let finished = tasks.extract_if(.., |task| matches!(task.state, State::Done(_)));
            let outcomes: Vec<_> = finished.filter_map(Task::into_outcome).collect();
            if tasks.first().is_none_or(|task| task.index != head) {
                self.setup.monitor.next_job();
            }
            finish(outcomes)?;
            self.answer_requests(&mut tasks);
        }
        Ok(())
    }

    fn poll<T: Send>(&self, tasks: &mut [Task<T>], start: &(impl Fn(T) -> Result<(Context, Running)> + Sync)) {
        let started = Instant::now();
        let mut ready: Vec<&mut Task<T>> = tasks.iter_mut().filter(|task| task.posted.0.is_empty()).collect();
        // Large values are let out before more are made.
        let (finished_bytes, is_late) = (AtomicU64::new(0), AtomicBool::new(false));
        let room = self.memory.bytes() / 8;
        let has_room = || finished_bytes.load(Relaxed) <= room;
        let advance = |task: &mut Task<T>| {
            let now = task.advance(start);
            if let State::Done(Ok(value)) = &task.state
                && let bytes @ NOTABLE_BYTES.. = value.bytes()
            {
                finished_bytes.fetch_add(bytes as u64, Relaxed);
            }
            now
        };
        // Rayon halves what it is given, so a slow task would hold up the results of half the wave behind it.
        let early = |task: &mut &mut Task<T>| {
            let skipped = is_late.load(Relaxed);
            if !skipped && (advance(task) - started > UNORDERED || !has_room()) {
                is_late.store(true, Relaxed);
            }
            skipped
        };
        self.pool.install(|| {
            let skipped: Vec<bool> = ready.par_iter_mut().map(early).collect();
            let rest = ready.into_iter().zip(skipped).filter_map(|(task, skipped)| skipped.then_some(task));
            if is_late.load(Relaxed) {
                rest.take_while(|_| started.elapsed() < SLICE && has_room())
                    .par_bridge()
                    .for_each(|task| _ = advance(task));
            }
        });
    }

    fn answer_requests<T>(&mut self, tasks: &mut [Task<T>]) {
        let threads = self.pool.current_num_threads();
        let (mut requests, mut counts, mut seconds) = (Vec::new(), Vec::new(), 0.0);
        for task in tasks.iter_mut() {
            if seconds > SLICE.as_secs_f64() && requests.len() >= threads {
                break;
            }
            counts.push(task.posted.0.len());
            seconds += task.posted.1 * 1e-9 / threads as f64;
            requests.append(&mut task.posted.0);
        }
        if let Some(head) = tasks.first_mut() {
            // An operation that says nothing of its progress is taken to have one round.
            let whole = head.meta.weakest_check.is_none().then_some(0.0..1.0);
            if let Some(span) = head.forecast.next_round.take().or(whole) {
                self.setup.monitor.start_round(span, seconds);
            }
        }
        let mut answers = self.scheduler.run(&self.pool, requests).into_iter();
        for (task, count) in tasks.iter_mut().zip(counts).filter(|&(_, count)| count > 0) {
            let State::Running(context, _) = &task.state else { continue };
            context.deliver(answers.by_ref().take(count).map(|answer| Ok(task.meta.record(answer?))));
            if task.meta.has_unchecked_values() {
                context.note_unchecked_values();
            }
        }
        for task in tasks {
            if let Err(error) = self.scheduler.suspicion().admit(task.meta.has_unchecked_values()) {
                task.state = State::Done(Err(error));
                task.posted = Default::default();
            }
        }
    }

    /// Ends each task that is under way, with the time that it would take in its `meta`.
    fn cost<T>(&mut self, tasks: &mut [Task<T>]) {
        let counts: Vec<usize> = tasks.iter().map(|task| task.posted.0.len()).collect();
        let requests: Vec<Request> = tasks.iter_mut().flat_map(|task| task.posted.0.drain(..)).collect();
        let mut forecasts = self.scheduler.forecast(&self.pool, &requests).into_iter();
        let threads = self.pool.current_num_threads() as f64;
        for (task, count) in tasks.iter_mut().zip(counts).filter(|(task, _)| matches!(task.state, State::Running(..))) {
            let share = task.forecast.next_round.as_ref().map_or(1.0, |span| span.end - span.start);
            let mut seconds = task.forecast.seconds / threads;
            for (side, time) in forecasts.by_ref().take(count) {
                *(if side == Side::Gpu { &mut task.meta.used_gpu } else { &mut task.meta.used_cpu }) = true;
                seconds += time / share;
            }
            task.meta.computing += Duration::from_secs_f64(seconds.min(1e12));
            task.state = State::Done(Ok(Value::Null));
        }
    }
}

impl<T> Task<T> {
    fn new((index, task): (usize, T)) -> Self {
        let (posted, forecast, meta) = Default::default();
        Self { index, state: State::New(task), posted, forecast, meta }
    }

    /// Starts it if it is new, and polls it. Returns the time afterwards.
    fn advance(&mut self, start: &impl Fn(T) -> Result<(Context, Running)>) -> Instant {
        self.state = match std::mem::replace(&mut self.state, State::Done(Ok(Value::Null))) {
            State::New(task) => match contained(|| start(task)) {
                Ok((context, running)) => State::Running(context, running),
                Err(error) => State::Done(Err(error)),
            },
            state => state,
        };
        let started = Instant::now();
        let State::Running(context, running) = &mut self.state else { return started };
        let polled = contained(|| Ok(running.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()))));
        match polled.unwrap_or_else(|error| Poll::Ready(Err(error))) {
            Poll::Ready(result) => self.state = State::Done(result),
            Poll::Pending => {
                let requests = context.take_requests();
                requests.iter().map(Request::amount).for_each(|(unit, amount)| self.meta.amounts[unit] += amount);
                let work = requests.iter().map(Request::nanoseconds).sum();
                (self.posted, self.forecast) = ((requests, work), context.take_forecast());
            }
        }
        let now = Instant::now();
        self.meta.computing += now - started;
        now
    }

    fn into_outcome(self) -> Option<(usize, Outcome)> {
        let State::Done(result) = self.state else { return None };
        Some((self.index, result.map(|value| (value, self.meta))))
    }
}
