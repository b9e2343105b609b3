//! What the stages find, and the report that gathers it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub enum Finding {
    Machine {
        adapter: AdapterInfo,
        cpu: CpuInfo,
    },
    /// The item under way, to be named if the stage ends early.
    Started(String),
    Skipped(String),
    Passed,
    Failed(String),
    Measure(Measure),
    Run {
        row: String,
        job: String,
        /// The hash of the job's value.
        hash: u64,
        run: Run,
    },
    Kernel(Kernel),
    Variant(Variant),
}

#[derive(Serialize, Deserialize)]
pub struct AdapterInfo {
    pub name: String,
    pub driver: String,
    pub api: String,
    pub software: bool,
    pub timestamps: bool,
    pub binding_bytes: usize,
    pub budget_bytes: usize,
    pub properties: BTreeMap<String, String>,
    /// The fingerprint of the shaders' text.
    pub shaders: String,
}

#[derive(Serialize, Deserialize)]
pub struct CpuInfo {
    pub name: String,
    pub simd: String,
    pub threads: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    pub value: f64,
    pub unit: String,
    pub assumed_for_h100: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// The flags that it ran with.
    pub backend: String,
    pub verify: String,
    pub threads: usize,
    /// Whether the engine had run the same job before.
    pub warm: bool,
    /// These three are as in a result's `meta`.
    pub ran_on: String,
    pub seconds: f64,
    pub verify_seconds: f64,
    pub compile_seconds: f64,
    /// The whole call, which includes generating the input, and in a cold run opening the device or calibrating.
    pub wall_seconds: f64,
    pub dispatches: u64,
    /// Under `auto`, if it weighed any group.
    pub predicted: Option<Predicted>,
}

/// What the curves gave for the kernels alone, without checks.
#[derive(Serialize, Deserialize)]
pub struct Predicted {
    pub cpu_seconds: f64,
    pub gpu_seconds: f64,
    pub chosen_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub work: String,
    pub shader: String,
    pub residues: Option<String>,
    pub dispatches: u64,
    pub seconds: f64,
    pub longest_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Variant {
    pub work: String,
    pub name: String,
    /// Absent if it failed.
    pub seconds: Option<f64>,
    pub fastest: bool,
}

#[derive(Serialize)]
pub struct Row {
    pub id: String,
    job: String,
    /// Whether all runs gave the same value.
    pub agreed: bool,
    pub runs: Vec<Run>,
    #[serde(skip)]
    hash: u64,
}

#[derive(Default, Serialize)]
pub struct Checks {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub failures: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    Crashed,
    TimedOut,
    NotRun,
}

#[derive(Serialize)]
pub struct StageReport {
    pub name: &'static str,
    pub ending: Ending,
    pub seconds: f64,
    /// What it was doing, if it did not finish.
    pub last_item: Option<String>,
    pub skipped: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
    version: &'static str,
    pub adapter: Option<AdapterInfo>,
    pub cpu: Option<CpuInfo>,
    pub checks: Checks,
    pub measures: Vec<Measure>,
    pub rows: Vec<Row>,
    pub kernels: Vec<Kernel>,
    pub variants: Vec<Variant>,
    pub stages: Vec<StageReport>,
    /// What the stage under way is doing.
    #[serde(skip)]
    last_item: Option<String>,
    /// What the stage under way has skipped.
    #[serde(skip)]
    skipped: Vec<String>,
}

impl Report {
    pub fn new() -> Self {
        Self { version: env!("CARGO_PKG_VERSION"), ..Self::default() }
    }

    pub fn add(&mut self, finding: Finding) {
        match finding {
            Finding::Machine { adapter, cpu } => {
                self.adapter = Some(adapter);
                self.cpu = Some(cpu);
            }
            Finding::Started(item) => self.last_item = Some(item),
            Finding::Skipped(item) => self.skipped.push(item),
            Finding::Passed => self.checks.passed += 1,
            Finding::Failed(failure) => {
                self.checks.failed += 1;
                self.checks.failures.push(failure);
            }
            Finding::Measure(measure) => self.measures.push(measure),
            Finding::Run { row, job, hash, run } => self.add_run(row, job, hash, run),
            Finding::Kernel(kernel) => self.kernels.push(kernel),
            Finding::Variant(variant) => self.variants.push(variant),
        }
    }

    fn add_run(&mut self, id: String, job: String, hash: u64, run: Run) {
        let Some(row) = self.rows.iter_mut().find(|row| row.id == id) else {
            return self.rows.push(Row { id, job, agreed: true, runs: vec![run], hash });
        };
        let failure = format!("{id}: a run on the {} gave another value than the first run", run.ran_on);
        row.runs.push(run);
        if row.agreed && row.hash != hash {
            row.agreed = false;
            self.add(Finding::Failed(failure));
        }
    }

    pub fn end_stage(&mut self, name: &'static str, ending: Ending, seconds: f64) {
        if name == super::CHECKS {
            self.checks.skipped = self.skipped.len();
        }
        let last_item = self.last_item.take().filter(|_| ending != Ending::Finished);
        self.stages.push(StageReport { name, ending, seconds, last_item, skipped: std::mem::take(&mut self.skipped) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_with_another_value_fails_a_check() {
        let run = r#"{"backend":"gpu","verify":"off","threads":1,"warm":true,"ran_on":"gpu","seconds":1,
            "verify_seconds":0,"compile_seconds":0,"wall_seconds":1,"dispatches":1}"#;
        let mut report = Report::new();
        for (row, hash) in [("a", 1), ("b", 2), ("a", 1), ("b", 3)] {
            report.add(Finding::Run {
                row: row.into(),
                job: String::new(),
                hash,
                run: serde_json::from_str(run).unwrap(),
            });
        }
        assert_eq!(report.rows.iter().map(|row| row.agreed).collect::<Vec<_>>(), [true, false]);
        assert!(report.checks.failed == 1 && report.checks.failures[0].starts_with("b: "));
    }
}
