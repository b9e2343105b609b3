//! What the host asks of simulated cards.

use super::MAX_IN_FLIGHT;
use crate::ErrorKind;
use crate::gpu::driver::CHUNKS;
use crate::gpu::{Gpu, Tuning};
use crate::kernel::{Processor, Request, examples};
use crate::testing::simulated::{Card, Log, NARROW, WIDE, untouched_inversion, untouched_matrices};
use std::time::Duration;

fn seconds(gpu: &mut Gpu, group: &[Request]) -> f64 {
    assert!(group.iter().all(|request| gpu.capacity().accepts(request)));
    gpu.run(&group.iter().collect::<Vec<_>>(), true).unwrap().elapsed.as_secs_f64()
}

fn run_cold(card: Card, group: &[Request]) -> (f64, Log) {
    let (mut gpu, simulated) = card.open();
    (seconds(&mut gpu, group), simulated.take_log())
}

fn heavy_groups() -> Vec<(&'static str, Vec<Request>)> {
    vec![
        ("order 16384", vec![untouched_matrices(NARROW, 16384, 1)]),
        ("wide order 16384", vec![untouched_matrices(WIDE, 16384, 1)]),
        ("wide stack of order 16", vec![untouched_matrices(WIDE, 16, 250_000)]),
        ("wide stack of order 17", vec![untouched_matrices(WIDE, 17, 232_000)]),
        ("stack of order 200", vec![untouched_matrices(NARROW, 200, 2000)]),
        ("inversion of 2^22", vec![untouched_inversion(NARROW, 1, 1 << 22)]),
        ("wide inversions", vec![untouched_inversion(WIDE, 8, 1 << 20)]),
        ("early sweep", examples::sweep(4, Vec::new(), 2000)),
        ("late sweep", examples::sweep(3, examples::dense_start(60_000), 61_000)),
    ]
}

#[test]
fn no_submission_comes_near_a_watchdog() {
    let groups = heavy_groups();
    for mut card in Card::ALL {
        for pivots_are_last in [false, true] {
            card.pivots_are_last = pivots_are_last;
            let (mut warm, simulated) = card.open();
            for (name, group) in &groups {
                seconds(&mut warm, group);
                let (_, cold_log) = run_cold(card, group);
                for log in [cold_log, simulated.take_log()] {
                    assert!(
                        0.0 < log.longest_submission && log.longest_submission <= 0.2,
                        "{name} on {}: {log:?}",
                        card.name
                    );
                    assert!(log.most_in_flight <= MAX_IN_FLIGHT + 2 * CHUNKS, "{name} on {}: {log:?}", card.name);
                    assert!(log.most_bytes as u64 <= card.budget_bytes, "{name} on {}: {log:?}", card.name);
                }
            }
        }
    }
}

/// Cutting must not starve a large card, even while its speed is still unknown.
#[test]
fn short_submissions_cost_little() {
    let groups = heavy_groups();
    for card in Card::ALL {
        for (name, group) in &groups {
            let (tuned, simulated) = card.open();
            let mut uncut = Gpu::new(Box::new(simulated), Tuning::new(tuned.capacity(), Duration::from_secs(1 << 20)));
            let least = seconds(&mut uncut, group);
            let (cut, _) = run_cold(card, group);
            assert!(cut <= 1.15 * least + 0.01, "{name} on {}: {cut} s against {least} s", card.name);
        }
    }
}

#[test]
fn a_card_that_slows_down_gets_shorter_submissions() {
    let group = [untouched_matrices(WIDE, 4096, 1)];
    let (mut gpu, simulated) = Card::WEAK_RADEON.open();
    seconds(&mut gpu, &group);
    simulated.set_slowness(20.0);
    let longest = [(); 2].map(|()| {
        simulated.take_log();
        seconds(&mut gpu, &group);
        simulated.take_log().longest_submission
    });
    assert!(longest[0] > 0.2 && longest[1] <= 0.2, "{longest:?}");
}

#[test]
fn transfers_overlap_the_kernels() {
    let (_, one_matrix) = run_cold(Card::H100, &[untouched_matrices(NARROW, 16384, 1)]);
    assert!(one_matrix.overlapped_bytes_down > (1 << 30) / 100 * 95, "{one_matrix:?}");
    let (_, stack) = run_cold(Card::RTX_3060, &[untouched_matrices(NARROW, 64, 1 << 16)]);
    assert!(stack.overlapped_bytes_up + stack.overlapped_bytes_down > 1 << 30, "{stack:?}");
}

#[test]
fn buffers_stay_within_the_budget() {
    let mut card = Card::H100;
    card.budget_bytes = 300 << 20;
    let (mut gpu, simulated) = card.open();
    // Each leaves idle buffers of sizes that the next cannot use.
    for order in [7000, 3000, 7500, 5000] {
        seconds(&mut gpu, &[untouched_matrices(NARROW, order, 2)]);
        seconds(&mut gpu, &[untouched_inversion(NARROW, 40, 30 * order)]);
    }
    assert!((200 << 20..=300 << 20).contains(&simulated.take_log().most_bytes));

    let too_large = untouched_matrices(NARROW, 9000, 1);
    assert!(!gpu.capacity().accepts(&too_large));
    assert_eq!(gpu.run(&[&too_large], false).err().map(|error| error.kind()), Some(ErrorKind::Device));
    assert!(simulated.take_log().most_bytes <= 300 << 20);
}
