//! Choosing among variants, on a real adapter.

use crate::ErrorKind;
use crate::gpu::{Choice, Gpu};
use crate::kernel::{Processor, examples};
use crate::testing::open_gpu;
use crate::testing::simulated::Card;

const P: u64 = 998_244_353;

/// It takes any product of polynomials from 5000 terms for large.
fn eager_gpu() -> Gpu {
    let mut gpu = open_gpu();
    gpu.tuning.settles_from_nanoseconds = examples::product(P, 1, 5000, 5000).nanoseconds();
    gpu.tuning.trial_side = 64;
    gpu
}

#[test]
fn the_first_large_use_settles_a_choice_for_later_runs_too() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/variants.json");
    let mut gpu = eager_gpu();
    gpu.variants.use_cache(file.clone());
    gpu.run(&[&examples::product(P, 1, 100, 100)], false).unwrap();
    assert_eq!(gpu.variants.chosen(Choice::Transform), None);
    gpu.run(&[&examples::product(P, 1, 5000, 5000)], false).unwrap();
    let chosen = gpu.variants.chosen(Choice::Transform);
    assert!(chosen.is_some() && gpu.profile.is_none());

    let mut later = Card::H100.open().0.variants;
    later.use_cache(file.clone());
    assert_eq!(Choice::ALL.map(|choice| later.chosen(choice)), [None, None, None, chosen]);
    for damaged in ["", "[1]", r#"{"transforms":"another"}"#] {
        std::fs::write(&file, damaged).unwrap();
        later.use_cache(file.clone());
        assert_eq!(later.chosen(Choice::Transform), None);
    }
}

#[test]
fn the_fastest_variant_is_chosen() {
    let mut gpu = eager_gpu();
    let trials = gpu.try_variants(Choice::Transform);
    let times: Vec<_> = trials.into_iter().map(|trial| trial.outcome.unwrap()).collect();
    assert!(times.len() > 1 && times.iter().all(|time| !time.is_zero()));
    assert_eq!(Some(&times[gpu.variants.chosen(Choice::Transform).unwrap()]), times.iter().min());
}

/// A simulated card computes nothing, so all its variants are wrong.
#[test]
fn a_wrong_variant_is_never_chosen() {
    let (mut gpu, _) = Card::H100.open();
    gpu.tuning.trial_side = 64;
    for choice in Choice::ALL {
        assert_eq!(gpu.settle(choice).unwrap_err().kind(), ErrorKind::Verification);
        assert_eq!(gpu.variants.chosen(choice), None);
    }
}
