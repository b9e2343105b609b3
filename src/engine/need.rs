//! The memory that a dry run expects a task to need.

use super::tasks::Outcome;
use crate::ops::Forecast;

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    /// The most at any time.
    pub peak: f64,
    /// What is left when it has ended.
    pub answer: f64,
}

impl Need {
    /// Adds what an operation has said of the work that it was stopped before.
    pub(super) fn include(&mut self, forecast: &Forecast) {
        self.peak = self.peak.max(forecast.bytes);
        self.answer = forecast.answer_bytes;
    }
}

/// Adds these tasks to their wave's peak, and gives each that sum: a real run may have all at their peaks at once.
pub(super) fn add_up_needs<T>(wave_peak: &mut f64, outcomes: &mut [(usize, Outcome<T>)]) {
    for (_, meta) in outcomes.iter().flat_map(|(_, outcome)| outcome) {
        *wave_peak += meta.need.peak.max(meta.need.answer);
    }
    for (_, meta) in outcomes.iter_mut().flat_map(|(_, outcome)| outcome) {
        meta.need.peak = *wave_peak;
    }
}
