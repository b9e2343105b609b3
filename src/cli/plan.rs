//! `modmill run --dry-run`: what a batch would take.

use super::batch::{Batch, Tally};
use super::progress::Progress;
use super::{Status, counted, print, report};
use crate::engine::{Engine, Meta};
use crate::error::{ErrorKind, Result};
use crate::ops::Value;
use indicatif::{HumanBytes, HumanDuration};
use std::collections::BTreeMap;
use std::io::Write;

/// The engine is in a dry run, so each job's `meta` holds estimates.
pub fn main(
    batch: &mut Batch,
    engine: &mut Engine,
    progress: Progress,
    wanted: impl Fn(u64) -> bool,
) -> Result<Status> {
    let (mut tally, mut rows, mut outputs) =
        (Tally::default(), BTreeMap::<String, (u64, Meta)>::new(), Vec::<String>::new());
    batch.run(engine, None, wanted, |results| {
        progress.advance(results.len());
        for result in results {
            match &result.outcome {
                Ok(answer) => {
                    let (jobs, meta) = rows.entry(result.label.op.as_deref().unwrap_or_default().into()).or_default();
                    *jobs += 1;
                    meta.absorb(&answer.meta);
                    if let Some(Value::Text(file)) = answer.value.member("file").filter(|_| answer.is_output) {
                        outputs.push(format!("{file}: "));
                    }
                }
                Err(error)
                    if error.kind() == ErrorKind::Io && outputs.iter().any(|file| error.to_string().contains(file)) =>
                {
                    progress.warn()(&format!(
                        "job {} reads an earlier job's output, and is left out",
                        result.label.id().escape_debug()
                    ));
                    continue;
                }
                Err(error) => progress.suspend(|| report(format_args!("error: {error}"))),
            }
            tally.add(&[result]);
        }
        Ok(())
    })?;
    drop(progress);

    let mut total = (0, Meta::default());
    for (jobs, meta) in rows.values() {
        total.0 += jobs;
        total.1.absorb(meta);
    }
    print(|out| {
        writeln!(
            out,
            "{:<16} {:>10} {:>8} {:>16} {:>18}",
            "op", "jobs", "backend", "estimated time", "estimated memory"
        )?;
        rows.iter().map(|(op, row)| (op.as_str(), row)).chain([("total", &total)]).try_for_each(|(op, (jobs, meta))| {
            let time = match meta.computing.as_secs_f64() {
                seconds @ ..100.0 => format!("{seconds:.3} s"),
                _ => HumanDuration(meta.computing).to_string(),
            };
            writeln!(
                out,
                "{op:<16} {jobs:>10} {:>8} {time:>16} {:>18}",
                meta.backend(),
                HumanBytes(meta.bytes as u64).to_string()
            )
        })
    })?;
    let (threads, memory) =
        (counted(engine.pool().current_num_threads() as u64, "thread"), HumanBytes(engine.memory().bytes()));
    report(format_args!(
        "{} checked, {} would fail; planned for {threads} and {memory}",
        counted(tally.jobs, "job"),
        tally.failed
    ));
    Ok(tally.status)
}
