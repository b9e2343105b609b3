//! A job with `for`: its cells run as one batch, a window at a time, and are saved as they finish.

use super::cells::{Cell, Cells};
use super::checkpoints::Checkpoints;
use super::instance::Instance;
use crate::engine::{Engine, Meta, Outcome};
use crate::error::{Error, Result};
use crate::expr::{Number, Outline};
use crate::ops::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};

const WINDOW_CELLS: usize = 4096;
const SAVE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Table {
    /// In order.
    pub cells: Vec<Value>,
    /// How they are arranged.
    pub outline: Outline,
    pub meta: Meta,
}

/// A cell that is to be computed.
struct Missing {
    index: usize,
    /// Of all the job's names.
    values: Vec<Number>,
}

struct Filling<'a> {
    instance: Instance<'a>,
    /// With the job's fingerprint.
    checkpoints: Option<(&'a Arc<Checkpoints>, u64)>,
    cells: Vec<Option<Value>>,
    done: u64,
    bytes: f64,
    /// Of the cells that are in a checkpoint.
    saved_meta: Meta,
    last_saved: Instant,
    /// The indices of the cells that have finished since then.
    unsaved: Vec<usize>,
    unsaved_meta: Meta,
}

impl Engine {
    pub(super) fn run_table(&mut self, instance: Instance, checkpoints: Option<&Arc<Checkpoints>>) -> Result<Table> {
        self.cancellation().check()?;
        let ranges = &instance.job.ranges;
        let memory = self.memory();
        let mut values = instance.values.to_vec();
        let admit = |cells: u64, lists: u64| memory.admit(128.0 * cells as f64 + 256.0 * lists as f64, "the table");
        let outline = ranges.outline(&mut values, admit).map_err(|error| error.at("for"))?;
        if outline.cells() == 0 {
            return Ok(Table { cells: Vec::new(), outline, meta: Meta::default() });
        }

        let shared = self.pool().install(|| instance.share(|_| false, memory));
        let checkpoints = checkpoints.and_then(|checkpoints| Some((checkpoints, instance.job.fingerprint()?)));
        let mut filling = Filling::new(instance.sharing(&shared), checkpoints, outline.cells() as usize);
        let mut window = Vec::new();
        let mut index = 0;
        ranges.for_each(&mut values, &mut |values| {
            if filling.cells[index].is_none() {
                window.push(Missing { index, values: values.clone() });
            }
            index += 1;
            if window.len() == WINDOW_CELLS || index == filling.cells.len() {
                filling.run(self, &window)?;
                window.clear();
            }
            Ok(())
        })?;

        let mut meta = filling.saved_meta;
        meta.absorb(&filling.unsaved_meta);
        meta.bytes += filling.bytes;
        let cells = filling.cells.into_iter().map(|cell| cell.expect("each cell has run")).collect();
        Ok(Table { cells, outline, meta })
    }
}

impl<'a> Filling<'a> {
    /// It starts with the cells that an earlier run saved.
    fn new(instance: Instance<'a>, checkpoints: Option<(&'a Arc<Checkpoints>, u64)>, len: usize) -> Self {
        let mut filling = Self {
            instance,
            checkpoints,
            cells: vec![None; len],
            done: 0,
            bytes: 0.0,
            saved_meta: Meta::default(),
            last_saved: Instant::now(),
            unsaved: Vec::new(),
            unsaved_meta: Meta::default(),
        };
        if let Some((checkpoints, job)) = checkpoints {
            let mut meta = Meta::default();
            checkpoints.load_cells(job, &mut meta, |index, value| filling.store(index, value));
            filling.saved_meta = meta;
        }
        filling
    }

    fn store(&mut self, index: usize, value: Value) {
        if let Some(cell @ None) = self.cells.get_mut(index) {
            self.done += 1;
            self.bytes += value.bytes() as f64;
            *cell = Some(value);
        }
    }

    /// Fails with the error of the first cell that fails, whichever is found first.
    fn run(&mut self, engine: &mut Engine, window: &[Missing]) -> Result<()> {
        let instance = self.instance;
        let (checkpoints, fingerprint) = self.checkpoints.unzip();
        let cell = |position: usize| Ok(Cell { instance, values: &window[position].values, fingerprint });
        let monitor = engine.setup().monitor.clone();
        let memory = instance.memory(engine.memory());
        monitor.set_cells(Some((self.done, self.cells.len() as u64)));

        // Positions in the window: of the first failure so far, and up to which all cells have values.
        let mut failure: Option<(usize, Error)> = None;
        let mut settled = 0;
        let mut collect = |outcomes: Vec<(usize, Outcome)>| {
            for (position, outcome) in outcomes {
                match outcome {
                    Ok((value, meta)) => self.finish(window[position].index, value, &meta),
                    Err(_) if failure.as_ref().is_some_and(|&(first, _)| first < position) => {}
                    Err(error) => failure = Some((position, error)),
                }
            }
            monitor.set_cells(Some((self.done, self.cells.len() as u64)));
            self.save_if_due();
            settled += window[settled..].iter().take_while(|missing| self.cells[missing.index].is_some()).count();
            match failure.take_if(|&mut (position, _)| position == settled) {
                Some((position, error)) => Err(instance.job.ranges.at_cell(&window[position].values, error)),
                None => memory.admit(1.5 * self.bytes, "the table"),
            }
        };
        let positions: Vec<usize> = (0..window.len()).collect();
        engine.run_tasks(&Cells { cell, checkpoints }, &positions, memory, &mut collect)
    }

    fn finish(&mut self, index: usize, value: Value, meta: &Meta) {
        self.store(index, value);
        self.unsaved_meta.absorb(meta);
        if self.checkpoints.is_some() {
            self.unsaved.push(index);
        }
    }

    fn save_if_due(&mut self) {
        let Some((checkpoints, job)) = self.checkpoints else { return };
        if self.unsaved.is_empty() || self.last_saved.elapsed() < SAVE_INTERVAL {
            return;
        }
        let cells = self.unsaved.drain(..).filter_map(|index| Some((index, self.cells[index].as_ref()?)));
        checkpoints.save_cells(job, &self.unsaved_meta, cells);
        self.saved_meta.absorb(&std::mem::take(&mut self.unsaved_meta));
        self.last_saved = Instant::now();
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
