//! `auto` on simulated machines.

use super::stand_in::{ENDLESS, pool};
use crate::cancel::Cancellation;
use crate::kernel::{self, Lu, Request, examples};
use crate::schedule::{Backend, CpuWorker, FoundGpu, Gpus, Limits, Opened, Scheduler, Timings, Verify};
use crate::testing::simulated::{
    Card, NARROW, SimulatedCard, SimulatedCpu, WIDE, untouched_inversion, untouched_matrices,
};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

type Workload = (String, Box<dyn Fn() -> Vec<Request> + Sync>);

struct Machine {
    scheduler: Scheduler,
    cards: Vec<SimulatedCard>,
    pool: ThreadPool,
}

/// A card that opens once, and what it sees of the backend.
fn found(card: Card) -> (FoundGpu, SimulatedCard) {
    let (gpu, simulated) = card.open();
    let capacity = gpu.capacity();
    let unopened = Mutex::new(Some(gpu));
    let open = move || {
        Ok(Opened {
            processor: Box::new(unopened.lock().unwrap().take().unwrap()),
            reference: Box::new(SimulatedCpu::new(1)),
            timings: Timings::default(),
            limits: Limits {
                accepts: Box::new(move |request| capacity.accepts(request)),
                timeouts: ENDLESS,
                assumed_slowness: 1.0,
            },
        })
    };
    (FoundGpu { name: card.name.into(), open: Box::new(open) }, simulated)
}

impl Machine {
    fn new(card: Card, threads: usize) -> Self {
        Self::with_cards(Backend::Auto, &[card], threads)
    }

    /// Its GPUs are open, and nothing has been measured. Nothing is computed either, so the checks are off.
    fn with_cards(backend: Backend, cards: &[Card], threads: usize) -> Self {
        let (found, cards) = cards.iter().copied().map(found).unzip();
        let gpus = Gpus::new(|| Ok(found), ENDLESS, Arc::new(|warning| panic!("{warning}")));
        let cpu = CpuWorker::new(Box::new(SimulatedCpu::new(threads)), Timings::default());
        let mut scheduler = Scheduler::new(backend, Verify::Off, cpu, gpus, Cancellation::default());
        scheduler.start_gpu().unwrap();
        Self { scheduler, cards, pool: pool() }
    }

    /// The seconds until the last worker has finished its part of one group.
    fn seconds_of_group(&mut self, requests: Vec<Request>) -> f64 {
        let mut by_part: HashMap<Option<u64>, f64> = HashMap::new();
        for answer in self.scheduler.run(&self.pool, requests) {
            let answer = answer.unwrap();
            *by_part.entry(answer.gpu.map(|gpu| gpu.0)).or_default() += answer.computing.as_secs_f64();
        }
        by_part.into_values().fold(0.0, f64::max)
    }

    /// The seconds of the CPU and of the GPU, which work at once.
    fn run(&mut self, requests: Vec<Request>) -> [f64; 2] {
        let mut seconds = [0.0; 2];
        for answer in self.scheduler.run(&self.pool, requests) {
            let answer = answer.unwrap();
            seconds[usize::from(answer.gpu.is_some())] += answer.computing.as_secs_f64();
        }
        seconds
    }
}

fn determinants() -> Vec<Workload> {
    let narrow =
        [256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384].map(|order| (NARROW, order));
    let wide = [256, 1024, 2048, 4096, 8192].map(|order| (WIDE, order));
    let workload = |(prime, order)| -> Workload {
        (format!("order {order} mod {prime}"), Box::new(move || vec![untouched_matrices(prime, order, 1)]))
    };
    // The factors come down, as they do for a certificate.
    let with_factors = |order| -> Workload {
        let request = move || match untouched_matrices(NARROW, order, 1) {
            Request::Lu(det) => Lu { keep_factors: true, ..det }.into(),
            other => other,
        };
        (format!("factors of order {order}"), Box::new(move || vec![request()]))
    };
    narrow.into_iter().chain(wide).map(workload).chain([1024, 4096, 16384].map(with_factors)).collect()
}

fn stacks() -> Vec<Workload> {
    let stack = |(prime, order, count)| -> Workload {
        (
            format!("{count} of order {order} mod {prime}"),
            Box::new(move || vec![untouched_matrices(prime, order, count)]),
        )
    };
    let primes = |(order, count): (usize, usize)| -> Workload {
        let requests = move || (0..count).map(|_| untouched_matrices(NARROW, order, 1)).collect();
        (format!("{count} requests of order {order}"), Box::new(requests))
    };
    let narrow = [(4, 1_000_000), (8, 100_000), (16, 1000), (16, 100_000), (17, 100_000), (64, 2000), (256, 500)];
    let stacks = narrow.into_iter().map(|(order, count)| (NARROW, order, count)).chain([(WIDE, 16, 20_000)]);
    stacks.map(stack).chain([(100, 300), (500, 3), (1000, 60), (4096, 8)].map(primes)).collect()
}

fn inversions() -> Vec<Workload> {
    let workload = |(m, rows, bits): (u64, usize, u32)| -> Workload {
        (
            format!("{rows} inversions of 2^{bits} mod {m}"),
            Box::new(move || vec![untouched_inversion(m, rows, 1 << bits)]),
        )
    };
    let single = [14, 16, 18, 20, 22].map(|bits| (NARROW, 1, bits));
    let others = [(1_000_000_007, 1, 20), (1_000_000_007, 1, 23), (WIDE, 1, 20), (NARROW, 1000, 12)];
    // Short products modulo this prime need one transform, and so do the samples of this one, which needs three.
    let product: Workload =
        ("a product".into(), Box::new(|| vec![examples::product(536_903_681, 1, 1 << 20, 1 << 20)]));
    single.into_iter().chain(others).map(workload).chain([product]).collect()
}

fn sweeps() -> Vec<Workload> {
    let workload = |(digits, known, len)| -> Workload {
        let round = move || examples::sweep(digits, examples::dense_start(known), len);
        (format!("codes of {digits} digits from {known} to {len}"), Box::new(round))
    };
    [(2, 0, 128), (2, 4000, 6000), (3, 0, 128), (3, 2730, 4096), (3, 20_000, 24_000), (4, 1000, 1500)]
        .map(workload)
        .into()
}

/// Each workload is run with nothing measured yet, and again among all the others. Samples are not counted.
fn assert_near_the_better_side(workloads: &[Workload]) {
    let machines: Vec<(Card, usize)> =
        Card::ALL.into_iter().flat_map(|card| [4, 16].map(|cores| (card, cores))).collect();
    let misses = machines.par_iter().flat_map_iter(|&(card, threads)| {
        let (mut gpu, _) = card.open();
        let mut seasoned = Machine::new(card, threads);
        workloads.iter().filter_map(move |(name, requests)| {
            let alone = |backend: &mut dyn kernel::Processor| {
                backend.forget_tables();
                backend.run(&requests().iter().collect::<Vec<_>>(), false).unwrap().elapsed.as_secs_f64()
            };
            let on_cpu = alone(&mut SimulatedCpu::new(threads));
            let on_gpu = alone(&mut gpu).min(alone(&mut gpu));
            let runs = [Machine::new(card, threads).run(requests()), seasoned.run(requests())];
            let ratio = runs.as_flattened().iter().copied().fold(0.0, f64::max) / on_cpu.min(on_gpu);
            let line =
                format!("{ratio:.2} {name}; {}, {threads} cores; {on_cpu:.4} or {on_gpu:.4}; {runs:.4?}", card.name);
            let is_near = 0.0 < ratio && ratio <= 1.2;
            (!is_near).then_some(line)
        })
    });
    assert_eq!(misses.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn auto_is_near_the_better_side_on_determinants() {
    assert_near_the_better_side(&determinants());
}

#[test]
fn auto_is_near_the_better_side_on_stacks() {
    assert_near_the_better_side(&stacks());
}

#[test]
fn auto_is_near_the_better_side_on_inversions() {
    assert_near_the_better_side(&inversions());
}

#[test]
fn auto_is_near_the_better_side_on_sweeps() {
    assert_near_the_better_side(&sweeps());
}

/// Whether each of so many runs of a determinant that an idle H100 wins went to it.
fn on_gpu(machine: &mut Machine, runs: usize) -> Vec<bool> {
    (0..runs).map(|_| machine.run(vec![untouched_matrices(NARROW, 4096, 1)])[1] > 0.0).collect()
}

#[test]
fn a_card_that_has_become_slow_loses_the_next_group() {
    let mut machine = Machine::new(Card::H100, 4);
    assert_eq!(on_gpu(&mut machine, 2), [true, true]);
    machine.cards[0].set_slowness(200.0);
    assert_eq!(on_gpu(&mut machine, 4), [true, false, false, false]);
}

#[test]
fn a_card_that_was_busy_when_it_was_measured_wins_its_work_back() {
    for slowness in [50.0, 5000.0] {
        let mut machine = Machine::new(Card::H100, 4);
        machine.cards[0].set_slowness(slowness);
        assert_eq!(on_gpu(&mut machine, 1), [false]);
        machine.cards[0].set_slowness(1.0);
        let runs = on_gpu(&mut machine, 40);
        assert!(runs[30..].iter().all(|&on_gpu| on_gpu), "{slowness}: {runs:?}");
    }
}

#[test]
fn trials_of_a_slow_card_cost_little() {
    let mut machine = Machine::new(Card::WEAK_RADEON, 16);
    let runs: Vec<[f64; 2]> = (0..1000).map(|_| machine.run(vec![untouched_matrices(NARROW, 2048, 1)])).collect();
    let [on_cpu, on_gpu] = [0, 1].map(|side| runs.iter().map(|run| run[side]).sum::<f64>());
    assert!(0.0 < on_gpu && on_gpu < 0.05 * on_cpu, "{on_cpu} and {on_gpu}");
}

/// Each is one group with many members.
fn divisible_groups() -> [fn() -> Vec<Request>; 2] {
    [
        || (0..32).map(|_| untouched_matrices(WIDE, 1024, 1)).collect(),
        || examples::sweep(4, examples::dense_start(1000), 1500),
    ]
}

#[test]
fn two_unequal_cards_beat_the_better_one() {
    for backend in [Backend::Auto, Backend::Gpu] {
        for group in divisible_groups() {
            let seconds = |cards: &[Card]| Machine::with_cards(backend, cards, 4).seconds_of_group(group());
            let faster = seconds(&[Card::RTX_3060]);
            let slower = seconds(&[Card::M2]);
            let both = seconds(&[Card::RTX_3060, Card::M2]);
            assert!(slower > 1.5 * faster && both < 0.9 * faster, "{backend:?}: {faster}, {slower} and {both}");
        }
    }
}

#[test]
fn four_like_cards_are_over_three_times_as_fast_as_one() {
    for group in divisible_groups() {
        let seconds = |cards: &[Card]| Machine::with_cards(Backend::Gpu, cards, 4).seconds_of_group(group());
        let one = seconds(&[Card::M2]);
        let four = seconds(&[Card::M2; 4]);
        assert!(3.0 * four < one, "{one} and {four}");
    }
}

#[test]
fn a_weak_card_does_not_slow_a_strong_one() {
    for group in divisible_groups() {
        let seconds = |cards: &[Card]| Machine::with_cards(Backend::Gpu, cards, 4).seconds_of_group(group());
        let alone = seconds(&[Card::H100]);
        let with_weak = seconds(&[Card::WEAK_RADEON, Card::H100]);
        assert!(with_weak < 1.1 * alone, "{alone} and {with_weak}");
    }
}
