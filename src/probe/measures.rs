//! The speeds on which the calculated times of a card rest, each beside what is assumed for an H100.

use super::Probe;
use super::report::{Finding, Measure};
use crate::error::Result;
use crate::gpu::{Gpu, Host, Products};
use std::time::Duration;

/// 132 multiprocessors at 1.98 GHz.
const H100_UNIT_HERTZ: f64 = 132.0 * 1.98e9;
/// An experiment grows until it takes this long, so that its latency no longer counts.
const LONG_ENOUGH: Duration = Duration::from_millis(40);
const REPEATS: usize = 3;
/// The least that a sweep can cover.
const TINY_BYTES: usize = 4096;

pub fn tell(probe: &Probe, name: &str, value: f64, unit: &str, assumed_for_h100: Option<f64>) -> Result<()> {
    (probe.tell)(Finding::Measure(Measure { name: name.into(), value, unit: unit.into(), assumed_for_h100 }))
}

fn measure(
    probe: &Probe,
    name: &str,
    unit: &str,
    assumed_for_h100: Option<f64>,
    experiment: impl FnOnce() -> Result<f64>,
) -> Result<()> {
    if probe.starts(name, 0.0)?
        && let Some(value) = probe.unless_failed(name, experiment())?
    {
        tell(probe, name, value, unit, assumed_for_h100)?;
    }
    Ok(())
}

fn best_seconds(mut time: impl FnMut() -> Result<Duration>) -> Result<f64> {
    (0..REPEATS).try_fold(f64::MAX, |best, _| Ok(best.min(time()?.as_secs_f64())))
}

/// The seconds of one repetition, from an experiment with up to `most` of them.
fn seconds_each(most: usize, mut time: impl FnMut(usize) -> Result<Duration>) -> Result<f64> {
    let mut count = 1;
    while 4 * count <= most && time(count)? < LONG_ENOUGH {
        count *= 4;
    }
    Ok(best_seconds(|| time(count))? / count as f64)
}

fn upload_rate(gpu: &mut Gpu, bytes: usize) -> Result<f64> {
    Ok(bytes as f64 / best_seconds(|| Ok(gpu.time_transfers(bytes)?.up))?)
}

pub fn run(probe: &Probe) -> Result<()> {
    let gpu = &mut probe.open()?;
    let binding_bytes = gpu.capacity().binding_bytes;
    let fitting = |bytes: usize| bytes.min(1 << binding_bytes.ilog2());

    measure(probe, "round trip", "s", None, || best_seconds(|| gpu.time_sweeps(TINY_BYTES, 1, true)))?;
    for (name, assumed, share_submissions) in [("dispatch", 3e-6, true), ("submission", 40e-6, false)] {
        let sweeps = |count| gpu.time_sweeps(TINY_BYTES, count, share_submissions);
        measure(probe, name, "s", Some(assumed), || seconds_each(1 << 14, sweeps))?;
    }

    let bytes = fitting(probe.size(256 << 20, 16 << 20));
    measure(probe, "upload", "B/s", Some(25e9), || upload_rate(gpu, bytes))?;
    measure(probe, "download", "B/s", Some(25e9), || {
        Ok(bytes as f64 / best_seconds(|| Ok(gpu.time_transfers(bytes)?.down))?)
    })?;
    measure(probe, "upload, one thread", "B/s", Some(8e9), || {
        upload_rate(&mut Gpu::open(&probe.adapter, Host { threads: 1, ..probe.host })?, bytes)
    })?;

    // The smaller buffer fits in the cache of a large card. A sweep reads each byte and writes it.
    let memories =
        [("memory", probe.size(512 << 20, 4 << 20), Some(3e12)), ("cache", probe.size(16 << 20, 256 << 10), None)];
    for (name, bytes, assumed) in memories {
        let bytes = fitting(bytes);
        let sweeps = |count| gpu.time_sweeps(bytes, count, true);
        measure(probe, name, "B/s", assumed, || Ok(2.0 * bytes as f64 / seconds_each(1 << 14, sweeps)?))?;
    }

    let kinds = [
        ("32-bit products", Products::Word, Some(64.0 * H100_UNIT_HERTZ)),
        ("64-bit products", Products::Full, Some(32.0 * H100_UNIT_HERTZ)),
        ("modular products", Products::Modular, None),
    ];
    for (name, kind, assumed) in kinds {
        let most_groups = (binding_bytes / Products::BYTES_PER_GROUP).min(1 << 18);
        let products = |groups| gpu.time_products(kind, groups);
        measure(probe, name, "/s", assumed, || Ok(Products::PER_GROUP as f64 / seconds_each(most_groups, products)?))?;
    }
    Ok(())
}
