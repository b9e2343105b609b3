//! How work is grouped and shared, and what is kept of its times.

use super::stand_in::*;
use crate::kernel::{self, Family, Request, examples};
use crate::schedule::round::Round;
use crate::schedule::{Backend, Faults, Verify};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;

#[test]
fn like_requests_share_a_group() {
    let requests = vec![det(7, 4), det(7, 5), det(11, 4), det(7, 1)];
    let answers = run(Backend::Gpu, Verify::Certify, Fault::None, Some(Fault::None), requests);
    let groups: Vec<_> = answers.into_iter().map(|answer| answer.unwrap().gpu.map(|gpu| gpu.0)).collect();
    assert_eq!(groups, [Some(1), Some(2), Some(1), None]);
}

#[test]
fn auto_shares_work_by_measured_speed() {
    for (slowness, expected) in [(1.0, 12..=12), (3e2, 8..=10), (1e3, 5..=6), (1e5, 0..=0)] {
        let mut machine = Machine::new(Fault::None, Some(Fault::None));
        machine.gpu().slowness = slowness;
        let on_gpu = answered_on_gpu(&mut machine.auto(), 12);
        assert!(expected.contains(&on_gpu) && machine.warnings().is_empty(), "{on_gpu} at {slowness}");
    }
}

#[test]
fn both_sides_work_at_once() {
    let mut machine = Machine::new(Fault::None, Some(Fault::None));
    machine.cpu.hook = meeting(2);
    machine.gpu().hook = machine.cpu.hook.clone();
    let mut scheduler = machine.auto();
    assert_eq!((answered_on_gpu(&mut scheduler, 1), scheduler.faults()), (1, Faults::default()));
}

#[test]
fn the_gpu_is_started_only_for_enough_work() {
    let machine = Machine::new(Fault::None, Some(Fault::None));
    let mut scheduler = machine.scheduler(Backend::Auto, Verify::Certify);
    let pool = pool();
    let mut offer = |rounds, requests: &[Request]| {
        (0..rounds).for_each(|_| drop(scheduler.route(&Round::new(&pool, requests))));
        scheduler.gpus.is_started()
    };
    assert!(!offer(1, &[large()]));
    assert!(!offer(2000, &Vec::from_iter((0..4096).map(|_| det(7, 4)))));
    assert!(offer(500, &[large()]));
}

/// How many samples a process takes, with this cache and this name for its GPU.
fn samples(cache: &Path, name: &'static str) -> usize {
    let mut machine = Machine::new(Fault::None, Some(Fault::None));
    machine.cache = Some(Cache { folder: cache.into(), gpu_name: name });
    assert_eq!(answered_on_gpu(&mut machine.auto(), 1), 1);
    machine.cpu.log.samples.load(SeqCst) + machine.gpu().log.samples.load(SeqCst)
}

#[test]
fn calibration_is_cached_by_device() {
    let folder = tempfile::tempdir().unwrap();
    let [first, again, other] = ["shaders 1", "shaders 1", "shaders 2"].map(|name| samples(folder.path(), name));
    assert!(again == 0 && 0 < other && other < first, "{first} {again} {other}");
}

#[test]
fn a_bad_cache_means_a_new_calibration() {
    let folder = tempfile::tempdir().unwrap();
    let first = samples(folder.path(), "GPU");
    let point = |work: f64, seconds: f64| json!({"work": work, "seconds": seconds});
    let bad_curves = [
        json!({"points": [point(1e6, -1.0)], "reach": 0, "passed_over": {}}),
        json!({"points": [point(1e6, 0.0)], "reach": 0, "passed_over": {}}),
        json!({"points": [point(1e6, 1e300)], "reach": 0, "passed_over": {}}),
        json!({"points": [point(0.0, 1.0)], "reach": 0, "passed_over": {}}),
        json!({"points": [point(1e6, 1.0), point(1e6, 2.0)], "reach": 0, "passed_over": {}}),
        json!({"points": [point(1e6, 1.0)], "reach": 0, "passed_over": {"20": -5.0}}),
        json!({"points": [], "reach": 0, "passed_over": {}}),
        json!({"points": [point(1e6, 1.0)], "reach": -1, "passed_over": {}}),
        json!([1, 2]),
    ];
    let rewrite = |edit: &dyn Fn(String) -> String| {
        for file in folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            std::fs::write(&file, edit(std::fs::read_to_string(&file).unwrap())).unwrap();
        }
    };
    for bad in bad_curves {
        rewrite(&|text| {
            let mut cache: Value = serde_json::from_str(&text).unwrap();
            cache["curves"].as_object_mut().unwrap().values_mut().for_each(|curve| *curve = bad.clone());
            cache.to_string()
        });
        assert_eq!(samples(folder.path(), "GPU"), first, "{bad}");
    }
    rewrite(&|text| text[..text.len() / 2].into());
    assert_eq!(samples(folder.path(), "GPU"), first);
}

#[test]
fn samples_are_valid_and_have_about_the_work_that_was_asked() {
    const P: u64 = 998_244_353;
    let groups = [
        vec![examples::dense_matrices(1 << 40, 300, 1)],
        vec![examples::dense_matrices(P, 20, 2000)],
        vec![examples::product(P, 1, 100_000, 7)],
        vec![examples::shift(37, 3000, 37, false)],
        vec![examples::shift(P, 1, 50_000, true)],
        vec![examples::triangular_system(P, 300, 40)],
        (0..100).map(|_| examples::subset_sums(P, 10)).collect(),
        examples::sweep(2, examples::dense_start(1000), 1500),
        vec![examples::board(200)],
    ];
    for group in groups {
        let group: Vec<&Request> = group.iter().collect();
        let wanted = group.iter().map(|request| request.nanoseconds()).sum::<f64>() / 8.0;
        let sample = kernel::sample(&group, wanted);
        let work: f64 = sample.iter().map(Request::nanoseconds).sum();
        let family = Family::of(&group, true);
        assert!((wanted / 2.0..2.0 * wanted).contains(&work), "{family:?}: {work} for {wanted}");
        assert_eq!(Family::of(&sample.iter().collect::<Vec<_>>(), true), family);
        for sample in [sample, kernel::sample(&group, 1.0)] {
            let answers = run(Backend::Cpu, Verify::Certify, Fault::None, None, sample);
            assert!(!answers.is_empty() && answers.iter().all(Result::is_ok), "{family:?}");
        }
    }
}
