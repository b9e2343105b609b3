//! Progress with its rate and the time left: a bar on a terminal, and else a plain line now and then.

use super::console::report;
use crate::engine::{Monitor, Setup};
use crate::error::Result;
use crate::schedule::Warn;
use crate::{Engine, Options};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(250);
/// Plain lines come at intervals that grow from the first of these to the second.
const FIRST_LINE_INTERVAL: Duration = Duration::from_secs(2);
const LONGEST_LINE_INTERVAL: Duration = Duration::from_secs(60);
const BAR_STEPS: u64 = 1000;

/// Counts jobs, and disappears when dropped.
pub struct Progress {
    shared: Shared,
    /// Dropping this ends the thread that shows the progress.
    _alive: Sender<()>,
}

#[derive(Clone)]
struct Shared {
    bar: ProgressBar,
    done: Arc<AtomicU64>,
    monitor: Arc<Monitor>,
}

impl Progress {
    /// `total` is called on another thread, and only if the work lasts long enough to be shown.
    pub fn new(total: impl FnOnce() -> Option<u64> + Send + 'static) -> Self {
        let (progress, ended) = Self::idle();
        let shared = progress.shared.clone();
        let _ = std::thread::Builder::new().spawn(move || shared.show(&ended, total));
        progress
    }

    pub fn hidden() -> Self {
        let (progress, _) = Self::idle();
        progress
    }

    /// Progress that nothing shows yet, and a channel that closes when it is dropped.
    fn idle() -> (Self, Receiver<()>) {
        let (alive, ended) = channel();
        let bar = ProgressBar::new(BAR_STEPS).with_style(ProgressStyle::with_template("").expect("it is valid"));
        let shared = Shared { bar, done: Arc::default(), monitor: Arc::default() };
        (Self { shared, _alive: alive }, ended)
    }

    pub fn advance(&self, jobs: usize) {
        self.shared.done.fetch_add(jobs as u64, Ordering::Relaxed);
    }

    /// Takes the bar off the screen while something else is written there.
    pub fn suspend<R>(&self, write: impl FnOnce() -> R) -> R {
        self.shared.bar.suspend(write)
    }

    /// Shows lines clear of the bar, each after the `prefix`.
    pub fn teller(&self, prefix: &'static str) -> Warn {
        let bar = self.shared.bar.clone();
        Arc::new(move |message| bar.suspend(|| report(format_args!("{prefix}{message}"))))
    }

    pub fn warn(&self) -> Warn {
        self.teller("warning: ")
    }

    pub fn setup(&self) -> Setup {
        Setup {
            warn: self.warn(),
            monitor: self.shared.monitor.clone(),
            scout: Some(super::scout::send),
            ..Setup::default()
        }
    }

    pub fn engine(&self, options: Options) -> Result<Engine> {
        Engine::with_setup(options, self.setup())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.shared.bar.finish_and_clear();
    }
}

impl Shared {
    fn show(&self, ended: &Receiver<()>, total: impl FnOnce() -> Option<u64>) {
        let started = Instant::now();
        let is_terminal = std::io::stderr().is_terminal();
        let lasts_for = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        let mut interval = if is_terminal { TICK } else { FIRST_LINE_INTERVAL };
        if !lasts_for(interval) {
            return;
        }
        let total = total();
        let template = if total.is_some() { "{bar:24} {wide_msg}" } else { "{spinner} {wide_msg}" };
        self.bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        let mut meter = RateMeter::default();
        while !self.bar.is_finished() {
            let elapsed = started.elapsed();
            let jobs = self.done.load(Ordering::Relaxed);
            let fraction = self.monitor.fraction();
            let done = jobs as f64 + fraction;
            let rate = meter.rate_at(Sample { elapsed, jobs_done: done });
            let text = describe(jobs, fraction, total, rate, elapsed);
            if is_terminal {
                self.bar.set_position((done / total.unwrap_or(1).max(1) as f64 * BAR_STEPS as f64) as u64);
                self.bar.set_message(text);
            } else {
                report(format_args!("progress: {text}"));
                interval = interval.mul_f64(1.5).min(LONGEST_LINE_INTERVAL);
            }
            if !lasts_for(interval) {
                return;
            }
        }
    }
}

/// Measures jobs a second since the older of two samples, so that it follows a change of pace.
#[derive(Default)]
struct RateMeter {
    older: Sample,
    newer: Sample,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    elapsed: Duration,
    jobs_done: f64,
}

impl RateMeter {
    /// Keeps the sample if the last was over ten seconds ago, and over a quarter of the time so far.
    fn rate_at(&mut self, now: Sample) -> f64 {
        if now.elapsed - self.newer.elapsed > (now.elapsed / 4).max(Duration::from_secs(10)) {
            self.older = self.newer;
            self.newer = now;
        }
        (now.jobs_done - self.older.jobs_done) / (now.elapsed - self.older.elapsed).as_secs_f64()
    }
}

/// `fraction` is that of the next job, and `rate` is in jobs a second.
fn describe(jobs: u64, fraction: f64, total: Option<u64>, rate: f64, elapsed: Duration) -> String {
    let mut parts = vec![total.map_or(format!("{jobs} jobs"), |total| format!("{jobs}/{total} jobs"))];
    if rate < 1.0 && fraction > 0.0 {
        parts.push(format!("{:.1}% of the next", 100.0 * fraction));
    }
    if rate > 0.0 {
        parts.push(match rate {
            10.0.. => format!("{rate:.0} jobs/s"),
            0.1.. => format!("{rate:.2} jobs/s"),
            _ => format!("{:.3} jobs/min", 60.0 * rate),
        });
    }
    parts.push(format!("{:#} so far", HumanDuration(elapsed)));
    if let Some(total) = total
        && let Ok(left) = Duration::try_from_secs_f64((total as f64 - jobs as f64 - fraction) / rate)
        && left.as_secs() < 1 << 40
    {
        parts.push(format!("about {:#} left", HumanDuration(left)));
    }
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_rate_and_the_time_left() {
        let minute = Duration::from_secs(60);
        assert_eq!(describe(600, 0.0, Some(3000), 10.0, minute), "600/3000 jobs, 10 jobs/s, 60s so far, about 4m left");
        let one_long_job = describe(0, 0.25, Some(1), 0.25 / 60.0, minute);
        assert_eq!(one_long_job, "0/1 jobs, 25.0% of the next, 0.250 jobs/min, 60s so far, about 3m left");
        assert_eq!(describe(0, 0.0, Some(1), 0.0, minute), "0/1 jobs, 60s so far");
    }
}
