//! Answers questions in order: runs of plain ones together, and each table by itself.

use super::bulk::Checkpoints;
use super::pick::take_series;
use super::{Answer, Question, table};
use crate::engine::{Engine, Meta, Outcome};
use crate::error::{Error, Result, contained};
use crate::expr::{Number, Outline};
use crate::formats::Sheet;
use crate::ops::Value;
use crate::schedule::{LEAST_RECOMPUTED_SHARE, Suspicion};
use std::sync::Arc;
use std::time::Duration;

/// A finished job that waits for an earlier one is saved meanwhile, if it took this long.
const WORTH_SAVING: Duration = Duration::from_millis(50);

/// Adds to a job's `meta` whether it went on from a GPU's unchecked values, and refuses all such values once the GPU is
/// suspect. The job's checkpoints are then deleted, also if it has failed and has no `meta`.
fn vet(suspicion: &Suspicion, mut meta: Option<&mut Meta>, saved: Option<(&Arc<Checkpoints>, u64)>) -> Result<()> {
    if let Some((checkpoints, job)) = saved.filter(|&(checkpoints, job)| checkpoints.has_unchecked_values(job)) {
        meta.iter_mut().for_each(|meta| meta.recomputed_share = Some(LEAST_RECOMPUTED_SHARE));
        if suspicion.is_raised() {
            checkpoints.release(job);
        }
    }
    suspicion.admit(meta.is_some_and(|meta| meta.has_unchecked_values()))
}

impl Engine {
    /// `finish` gets the answers in order, each as soon as it can.
    pub(crate) fn answer<E>(
        &mut self,
        questions: &[Result<Question>],
        checkpoints: Option<&Arc<Checkpoints>>,
        mut finish: impl FnMut(Vec<Result<Answer>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_table =
            |question: &Result<Question>| question.as_ref().is_ok_and(|question| !question.job.ranges.is_empty());
        let is_dry_run = self.setup().is_dry_run;
        for run in questions.chunk_by(|a, b| !is_table(a) && !is_table(b)) {
            match run {
                [Ok(question)] if is_table(&run[0]) => {
                    let mut cells = self.run_table(question, checkpoints);
                    let meta = cells.as_mut().ok().map(|(_, _, meta)| meta);
                    let cells = vet(&self.suspicion(), meta, checkpoints.zip(question.fingerprint)).and(cells);
                    self.setup().monitor.set_cells(None);
                    finish(vec![
                        cells.and_then(|(cells, outline, meta)| question.conclude(cells, &outline, meta, is_dry_run)),
                    ])?;
                }
                _ => self.answer_plain(run, checkpoints, &mut finish)?,
            }
        }
        Ok(())
    }

    fn answer_plain<E>(
        &mut self,
        questions: &[Result<Question>],
        checkpoints: Option<&Arc<Checkpoints>>,
        finish: &mut impl FnMut(Vec<Result<Answer>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_dry_run = self.setup().is_dry_run;
        let suspicion = self.suspicion();
        let journal = |index: usize| checkpoints.zip(questions[index].as_ref().ok()?.fingerprint);
        let restore = |index| {
            let (checkpoints, job) = journal(index)?;
            let (mut value, mut meta) = (None, Meta::default());
            checkpoints.load_cells(job, &mut meta, |_, saved| value = Some(saved));
            value.map(|value| Ok((value, meta)))
        };
        let (mut held, mut next): (Vec<Option<Outcome>>, _) = ((0..questions.len()).map(restore).collect(), 0);
        let missing: Vec<usize> = (0..held.len()).filter(|&index| held[index].is_none()).collect();
        let mut collect = |outcomes: Vec<(usize, Outcome)>| {
            let is_slow = |outcome: &Outcome| outcome.as_ref().is_ok_and(|(_, meta)| meta.computing >= WORTH_SAVING);
            let slow: Vec<usize> =
                outcomes.iter().filter(|(_, outcome)| is_slow(outcome)).map(|&(index, _)| index).collect();
            outcomes.into_iter().for_each(|(index, outcome)| held[index] = Some(outcome));
            let vetted = |(mut outcome, index): (Outcome, usize)| {
                vet(&suspicion, outcome.as_mut().ok().map(|(_, meta)| meta), journal(index)).and(outcome)
            };
            let ready = held[next..].iter_mut().map_while(Option::take).zip(next..).map(vetted).zip(&questions[next..]);
            let conclude = |(outcome, question): (Outcome, &Result<Question>)| match (outcome?, question) {
                ((value, meta), Ok(question)) if question.job.output.is_some() => {
                    question.conclude(vec![value], &Outline::default(), meta, is_dry_run)
                }
                ((value, meta), _) => Ok(Answer { value, meta, is_output: false }),
            };
            let answers: Vec<Result<Answer>> = ready.map(conclude).collect();
            next += answers.len();
            for index in slow {
                if let (Some(Ok((value, meta))), Some((checkpoints, job))) = (&held[index], journal(index)) {
                    checkpoints.save_cells(job, meta, [(0, value)].into_iter());
                }
            }
            if answers.is_empty() { Ok(()) } else { finish(answers) }
        };
        collect(Vec::new())?;
        let prepare = |index: usize| {
            questions[index].as_ref().map_err(Error::clone).and_then(|question| question.task(question.values()))
        };
        self.run_tasks(&missing, &prepare, checkpoints, &mut collect)
    }

    /// One cell of a table, or with no `values` a plain job, without its `output`.
    pub(crate) fn run_cell(&mut self, question: &Question, values: &[Number]) -> Outcome {
        let mut found = Vec::new();
        self.run_tasks(&[0], &|_| question.task(values), None, &mut |outcomes| {
            found.extend(outcomes);
            Ok::<_, Error>(())
        })?;
        found.remove(0).1
    }
}

impl Question<'_> {
    /// Arranges the cells, and writes them to the job's `output` if it has one.
    fn conclude(&self, mut cells: Vec<Value>, outline: &Outline, meta: Meta, is_dry_run: bool) -> Result<Answer> {
        let Some(output) = &self.job.output else {
            return Ok(Answer { value: table::nest(cells, outline), meta, is_output: false });
        };
        let series = cells.iter_mut().map(take_series).collect();
        let (value, names) = (&table::nest(cells, outline), self.job.ranges.names().collect());
        let sheet = Sheet { value, names, outline, series, is_game: self.job.writes_heaps() };
        let hash = if is_dry_run {
            String::new()
        } else {
            contained(|| output.write(&sheet)).map_err(|error| error.at("output"))?
        };
        let value = Value::Object(vec![("file", Value::Text(output.file.clone())), ("sha256", Value::Text(hash))]);
        Ok(Answer { value, meta, is_output: true })
    }
}
