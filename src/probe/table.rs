//! The report as text.

use super::report::{Checks, Ending, Report, Row, Run};
use std::io::{self, Write};

/// With three digits and an SI prefix, as in `12.5 GB/s`.
fn quantity(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 8] = ["n", "µ", "m", "", "k", "M", "G", "T"];
    if value <= 0.0 {
        return format!("0 {unit}");
    }
    let thousands = (value.log10() / 3.0).floor().clamp(-3.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let decimals = (2.0 - scaled.log10().floor()).clamp(0.0, 2.0) as usize;
    format!("{scaled:.decimals$} {}{unit}", PREFIXES[(thousands + 3.0) as usize])
}

fn time(seconds: f64) -> String {
    quantity(seconds, "s")
}

impl Report {
    pub fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        if let (Some(adapter), Some(cpu)) = (&self.adapter, &self.cpu) {
            let caveat = if adapter.software { " (software: its times say nothing of a real GPU)" } else { "" };
            writeln!(out, "gpu: {}, {}, {}{caveat}", adapter.name, adapter.api, adapter.driver)?;
            writeln!(out, "cpu: {}, {}, {} threads", cpu.name, cpu.simd, cpu.threads)?;
        }
        self.write_measures(out)?;
        self.rows.iter().try_for_each(|row| write_row(out, row))?;
        self.write_kernels(out)?;
        self.write_variants(out)?;
        writeln!(out)?;
        self.write_stages(out)?;
        self.checks.failures.iter().try_for_each(|failure| writeln!(out, "FAILED: {failure}"))?;
        let Checks { passed, failed, skipped, .. } = self.checks;
        let not_made = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
        writeln!(out, "checks: {passed} passed, {failed} failed{not_made}")
    }

    fn write_measures(&self, out: &mut impl Write) -> io::Result<()> {
        if !self.measures.is_empty() {
            writeln!(out, "\n{:<22} {:>12} {:>20}", "measure", "here", "assumed for an H100")?;
        }
        self.measures.iter().try_for_each(|measure| {
            let assumed = measure.assumed_for_h100.map_or("-".into(), |value| quantity(value, &measure.unit));
            writeln!(out, "{:<22} {:>12} {assumed:>20}", measure.name, quantity(measure.value, &measure.unit))
        })
    }

    fn write_kernels(&self, out: &mut impl Write) -> io::Result<()> {
        if !self.kernels.is_empty() {
            let has_timestamps = self.adapter.as_ref().is_some_and(|adapter| adapter.timestamps);
            let title = if has_timestamps { "shaders, by timestamps" } else { "shaders, by the host's clock" };
            writeln!(out, "\n{title:<32} {:>10} {:>10} {:>10}", "dispatches", "total", "longest")?;
        }
        for work in self.kernels.chunk_by(|a, b| a.work == b.work) {
            writeln!(out, "{}", work[0].work)?;
            for kernel in work {
                let total = time(kernel.seconds);
                let longest = time(kernel.longest_seconds);
                writeln!(out, "  {:<30} {:>10} {total:>10} {longest:>10}", kernel.shader, kernel.dispatches)?;
            }
        }
        Ok(())
    }

    fn write_variants(&self, out: &mut impl Write) -> io::Result<()> {
        for work in self.variants.chunk_by(|a, b| a.work == b.work) {
            writeln!(out, "\nvariants of {}", work[0].work)?;
            for variant in work {
                let time = variant.seconds.map_or("FAILED".into(), time);
                writeln!(out, "  {:<30} {time:>10}{}", variant.name, if variant.fastest { "  fastest" } else { "" })?;
            }
        }
        Ok(())
    }

    fn write_stages(&self, out: &mut impl Write) -> io::Result<()> {
        for stage in &self.stages {
            let during = stage.last_item.as_ref().map_or(String::new(), |item| format!(" during: {item}"));
            match stage.ending {
                Ending::Finished => {}
                Ending::Crashed => writeln!(out, "stage {} CRASHED{during}", stage.name)?,
                Ending::TimedOut => writeln!(out, "stage {} was STOPPED at its deadline{during}", stage.name)?,
                Ending::NotRun => writeln!(out, "stage {} was not run: no time", stage.name)?,
            }
            if let Some(first) = stage.skipped.first() {
                writeln!(out, "stage {} skipped {}, first {first}", stage.name, stage.skipped.len())?;
            }
        }
        Ok(())
    }
}

fn write_row(out: &mut impl Write, row: &Row) -> io::Result<()> {
    let columns = format!("{:>7} {:>10} {:>10} {:>10} {:>10}", "ran on", "cold", "warm", "its check", "cold wall");
    writeln!(out, "\n{:<32} {columns}", row.id)?;
    // A warm run follows its cold one.
    for runs in row.runs.chunk_by(|_, next| next.warm) {
        let cold = &runs[0];
        let last = &runs[runs.len() - 1];
        let warm = if last.warm { time(last.seconds) } else { "-".into() };
        let check = if last.verify == "off" { "-".into() } else { time(last.verify_seconds) };
        let first = time(cold.seconds);
        let wall = time(cold.wall_seconds);
        writeln!(out, "  {:<30} {:>7} {first:>10} {warm:>10} {check:>10} {wall:>10}", label(cold), last.ran_on)?;
        if let Some(predicted) = &cold.predicted {
            let cpu = time(predicted.cpu_seconds);
            let gpu = time(predicted.gpu_seconds);
            let chosen = time(predicted.chosen_seconds);
            writeln!(out, "    predicted cpu {cpu}, gpu {gpu}; chose {} for {chosen}", cold.ran_on)?;
        }
    }
    Ok(())
}

fn label(run: &Run) -> String {
    match run.backend.as_str() {
        "cpu" => format!("cpu, --threads {}", run.threads),
        backend => format!("{backend}, --verify {}", run.verify),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantities_have_three_digits() {
        let shown = [(3e-6, "s"), (0.0457, "s"), (2.5e10, "B/s"), (123.4, "s"), (0.0, "s")]
            .map(|(x, unit)| super::quantity(x, unit));
        assert_eq!(shown, ["3.00 µs", "45.7 ms", "25.0 GB/s", "123 s", "0 s"]);
    }
}
