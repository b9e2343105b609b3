//! How far the first unfinished job has come, for another thread to show.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

#[derive(Default)]
pub struct Monitor(Mutex<Reading>);

#[derive(Default)]
struct Reading {
    /// In a table, the cells that are done, and all of them.
    cells: Option<(u64, u64)>,
    round: Option<Round>,
}

/// A kernel cannot report from within, so its share is taken to pass evenly in the time that the model gives it.
struct Round {
    span: Range<f64>,
    started: Instant,
    expected_seconds: f64,
}

impl Monitor {
    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From 0 to 1.
    pub fn fraction(&self) -> f64 {
        let reading = self.reading();
        let within = reading.round.as_ref().map_or(0.0, |Round { span, started, expected_seconds }| {
            span.start + (span.end - span.start) * (started.elapsed().as_secs_f64() / expected_seconds).min(0.95)
        });
        reading.cells.map_or(within, |(done, total)| (done as f64 + within) / total.max(1) as f64).min(1.0)
    }

    pub fn set_cells(&self, cells: Option<(u64, u64)>) {
        self.reading().cells = cells;
    }

    pub(super) fn start_round(&self, span: Range<f64>, expected_seconds: f64) {
        self.reading().round = Some(Round { span, started: Instant::now(), expected_seconds });
    }

    pub(super) fn next_job(&self) {
        self.reading().round = None;
    }
}
