//! `MODMILL_SIMD`.

use super::{DET, Run, finish, modmill};

fn at_level(setting: &str, args: &[&str], stdin: &str) -> Run {
    finish(modmill(args).env("MODMILL_SIMD", setting), stdin)
}

/// A setting and the name that reports give it, for each level that this CPU has, fastest first.
fn levels() -> Vec<(&'static str, &'static str)> {
    let all = [("AVX-512", "AVX-512"), ("avx2", "AVX2"), ("neon", "NEON"), ("Scalar", "scalar")];
    let devices = at_level("", &["devices"], "").ok();
    let fastest = all.iter().position(|(_, name)| devices.contains(&format!("SIMD: {name}\n"))).unwrap();
    all[fastest..].iter().copied().filter(|&(_, name)| name != "NEON" || cfg!(target_arch = "aarch64")).collect()
}

#[test]
fn a_forced_level_is_reported_and_gives_the_same_values() {
    // J + I has the eigenvalue n + 1 once, and otherwise 1. Scaling it makes the exact determinant a long one.
    let order = 64;
    let matrix: Vec<Vec<u64>> =
        (0..order).map(|row| (0..order).map(|col| if row == col { 2_000_000 } else { 1_000_000 }).collect()).collect();
    let exact = format!(r#"{{"op":"det","matrix":{matrix:?}}}"#);
    let expected = format!("{}{}", order + 1, "000000".repeat(order));

    for (setting, name) in levels() {
        assert!(at_level(setting, &["devices"], "").ok().contains(&format!("SIMD: {name}\n")));
        let bench = ["bench", "-", "--json", "--backend", "cpu", "--repeat", "1", "--warmup", "0"];
        let [report] = at_level(setting, &bench, DET).json_lines(0);
        assert_eq!(report["cpu"]["simd"], name);
        let [result] = at_level(setting, &["run", "-", "--backend", "cpu"], &exact).json_lines(0);
        assert_eq!(result["value"], expected);
    }
}

#[test]
fn an_unknown_or_absent_level_stops_each_command() {
    let absent = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    let commands: [&[&str]; 6] = [
        &["devices"],
        &["run", "-"],
        &["det", "--matrix", "[[1]]"],
        &["bench", "--quick", "--backend", "cpu"],
        &["check", "datasets"],
        &["probe", "--backend", "gpu"],
    ];
    for args in commands {
        at_level("sse9", args, DET).fails(2, "MODMILL_SIMD: unknown SIMD level `sse9`; choose from ");
        at_level(absent, args, DET).fails(2, &format!("MODMILL_SIMD: this CPU lacks {absent}; choose from "));
    }
}
