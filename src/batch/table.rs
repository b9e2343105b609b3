//! A job with `for`: its cells run as one batch, a window at a time, and are saved as they finish.

use super::Question;
use super::bulk::Checkpoints;
use crate::engine::{Engine, Meta, Outcome};
use crate::error::{Error, Result};
use crate::expr::{Number, Outline};
use crate::ops::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};

const WINDOW_CELLS: usize = 4096;
const SAVE_INTERVAL: Duration = Duration::from_millis(500);

struct Cells<'a> {
    question: &'a Question<'a>,
    checkpoints: Option<&'a Arc<Checkpoints>>,
    values: Vec<Option<Value>>,
    done: u64,
    bytes: f64,
    /// Of the cells that are saved.
    meta: Meta,
    /// The others, and when the last were saved.
    unsaved: (Vec<usize>, Meta, Instant),
}

impl Engine {
    /// The cells in order, and how they are arranged.
    pub(super) fn run_table(
        &mut self,
        question: &Question,
        checkpoints: Option<&Arc<Checkpoints>>,
    ) -> Result<(Vec<Value>, Outline, Meta)> {
        let (ranges, mut names, memory) = (&question.job.ranges, question.values().to_vec(), self.memory());
        let admit = |cells: u64, lists: u64| memory.admit(128.0 * cells as f64 + 256.0 * lists as f64, "the table");
        let outline = ranges.outline(&mut names, admit).map_err(|error| error.at("for"))?;
        let (values, unsaved) = (vec![None; outline.cells() as usize], (Vec::new(), Meta::default(), Instant::now()));
        let mut cells = Cells { question, checkpoints, values, done: 0, bytes: 0.0, meta: Meta::default(), unsaved };
        if let Some((checkpoints, job)) = checkpoints.zip(question.fingerprint) {
            let mut meta = Meta::default();
            checkpoints.load_cells(job, &mut meta, |index, value| cells.store(index, value));
            cells.meta = meta;
        }

        let (mut window, mut index) = (Vec::new(), 0);
        ranges.for_each(&mut names, &mut |values| {
            window.extend(cells.values[index].is_none().then(|| (index, values.clone())));
            index += 1;
            if window.len() == WINDOW_CELLS || index == cells.values.len() {
                cells.run(self, &std::mem::take(&mut window))?;
            }
            Ok(())
        })?;
        cells.meta.absorb(&cells.unsaved.1);
        cells.meta.bytes += cells.bytes;
        Ok((cells.values.into_iter().map(|value| value.expect("each cell has run")).collect(), outline, cells.meta))
    }
}

impl Cells<'_> {
    fn store(&mut self, index: usize, value: Value) {
        if let Some(cell @ None) = self.values.get_mut(index) {
            (self.done, self.bytes) = (self.done + 1, self.bytes + value.bytes() as f64);
            *cell = Some(value);
        }
    }

    /// Fails with the error of the first cell that fails, whichever is found first.
    fn run(&mut self, engine: &mut Engine, window: &[(usize, Vec<Number>)]) -> Result<()> {
        let (question, monitor, memory) = (self.question, engine.setup().monitor.clone(), engine.memory());
        let (checkpoints, mut failure, mut settled) = (self.checkpoints, None::<(usize, Error)>, 0);
        monitor.set_cells(Some((self.done, self.values.len() as u64)));
        let mut collect = |outcomes: Vec<(usize, Outcome)>| {
            for (at, outcome) in outcomes {
                match outcome {
                    Ok((value, meta)) => {
                        self.store(window[at].0, value);
                        self.unsaved.0.extend(checkpoints.map(|_| window[at].0));
                        self.unsaved.1.absorb(&meta);
                    }
                    Err(error) if failure.as_ref().is_none_or(|(first, _)| at < *first) => failure = Some((at, error)),
                    Err(_) => {}
                }
            }
            monitor.set_cells(Some((self.done, self.values.len() as u64)));
            self.save_if_due();
            settled += window[settled..].iter().take_while(|(index, _)| self.values[*index].is_some()).count();
            match failure.take_if(|(at, _)| *at == settled) {
                Some((at, error)) => Err(question.job.ranges.at_cell(&window[at].1, error)),
                None => memory.admit(1.5 * self.bytes, "the table"),
            }
        };
        engine.run_tasks(
            &Vec::from_iter(0..window.len()),
            &|at| question.task(&window[at].1),
            checkpoints,
            &mut collect,
        )
    }

    fn save_if_due(&mut self) {
        let (indices, meta, saved) = &mut self.unsaved;
        let is_due = !indices.is_empty() && saved.elapsed() >= SAVE_INTERVAL;
        if let Some((checkpoints, job)) = self.checkpoints.zip(self.question.fingerprint).filter(|_| is_due) {
            checkpoints.save_cells(
                job,
                meta,
                indices.drain(..).filter_map(|index| Some((index, self.values[index].as_ref()?))),
            );
            self.meta.absorb(&std::mem::take(meta));
            *saved = Instant::now();
        }
    }
}

/// The cells in nested lists, first name outermost.
pub(super) fn nest(cells: Vec<Value>, outline: &Outline) -> Value {
    let mut outermost = outline.0.iter().rev().fold(cells, |items, axes| {
        if axes.len() == 1 {
            return vec![Value::List(items)];
        }
        let mut items = items.into_iter();
        axes.iter().map(|axis| Value::List(items.by_ref().take(axis.len() as usize).collect())).collect()
    });
    outermost.remove(0)
}
