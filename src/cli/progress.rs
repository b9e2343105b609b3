//! The progress bar, which shows only when stderr is a terminal.

use crate::error::Result;
use crate::{Engine, Options};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

/// Counts jobs, and disappears when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    /// `total` is called only if the bar will show. Without a total it is a spinner.
    pub fn new(total: impl FnOnce() -> Option<u64>) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            let template = total().map_or("{spinner} {human_pos} jobs done, {elapsed}", |total| {
                bar.set_length(total);
                "{spinner} {wide_bar} {human_pos}/{human_len} jobs, {elapsed}"
            });
            bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self(bar)
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn advance(&self, jobs: usize) {
        self.0.inc(jobs as u64);
    }

    /// Takes the bar off the screen while something else is written there.
    pub fn suspend<R>(&self, write: impl FnOnce() -> R) -> R {
        self.0.suspend(write)
    }

    /// An engine whose warnings keep clear of the bar.
    pub fn engine(&self, options: Options) -> Result<Engine> {
        let bar = self.0.clone();
        Engine::with_warnings(
            options,
            Box::new(move |warning| bar.suspend(|| super::report(format_args!("warning: {warning}")))),
        )
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
