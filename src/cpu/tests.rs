//! Answers depend neither on the method, nor on the threads, nor on what memory held before.

use super::{Cpu, Cutoffs, Level};
use crate::arith::{Modulus, Residues, Word};
use crate::cancel::Cancellation;
use crate::error::ErrorKind;
use crate::kernel::examples::{self, dense_matrices, echelon, game, hessenberg, matrix_product, octal, shift};
use crate::kernel::{MatrixProduct, Processor, Request, Response, certificate};
use crate::testing::{alone, naive};
use std::time::{Duration, Instant};

const P: u64 = 998_244_353;
const WIDE: u64 = (1 << 61) - 1;

/// With `evidence`, the response is also certified.
fn respond(cpu: &Cpu, threads: usize, request: &Request, evidence: bool) -> Response {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| {
        let response = cpu.clone().run(&[request], evidence).unwrap().responses.remove(0);
        if evidence && certificate::exists(request) {
            let verdict = certificate::check(request, &response, &mut fastrand::Rng::with_seed(1));
            assert_eq!(verdict, Ok(()), "{:?} on {threads} threads", request.shape());
        }
        response
    })
}

#[test]
fn every_method_is_right_at_small_sizes() {
    let mut requests = Vec::new();
    for m in [2, 65521, P, (1 << 31) - 1, WIDE] {
        requests.extend([1, 2, 9, 16, 17, 70].map(|order| dense_matrices(m, order, 1)));
        requests.extend([dense_matrices(m, 3, 40), dense_matrices(m, 12, 17), echelon(m, 75, 110)]);
        // The second has a pivot of 0 half way, and the third is singular.
        let symmetric = |row: usize, col: usize| crate::arith::SplitMix64(1).at(row.min(col) * 1000 + row.max(col));
        let halved = |row: usize, col: usize| {
            if row.max(col) <= 60 { symmetric(row.min(59), col.min(59)) } else { symmetric(row, col) }
        };
        requests.push(examples::matrices(m, 117, 1, |row, col, _| symmetric(row, col) % m));
        requests.push(examples::matrices(m, 117, 1, |row, col, _| halved(row, col) % m));
        requests.push(examples::matrices(m, 61, 2, |row, col, _| halved(row, col) % m));
        requests.extend([1, 2, 3, 20].map(|order| hessenberg(m, order, |_, _, word| word)));
        requests.extend([examples::triangular_system(m, 67, 100), examples::subset_sums(m, 6)]);
        requests.extend([1, 2, 3, 17, 32].map(|len| shift(m, 3, len, len % 2 == 1)));
    }
    requests.extend([shift(P, 2, 100, false), shift(35, 2, 5, false), shift(35, 2, 6, true)]);
    let expected: Vec<Response> = requests.iter().map(naive::respond).collect();
    for level in Level::available() {
        for (cutoffs, threads) in [(Cutoffs::lowest(), 3), (Cutoffs::highest(), 1)] {
            let cpu = Cpu::new(level).with_cutoffs(cutoffs);
            for (request, expected) in requests.iter().zip(&expected) {
                for evidence in [false, true] {
                    let found = respond(&cpu, threads, request, evidence);
                    assert!(found.agrees_with(expected), "{}, {:?}, {cutoffs:?}", level.name(), request.shape());
                }
            }
        }
    }
}

/// The shapes cross words, lines and the tables' width, and the ranks fall far behind the columns.
#[test]
fn bits_give_what_words_give() {
    let sparse = |_, col: usize, word: u64| u64::from(word.is_multiple_of(50) && !(100..260).contains(&col));
    let requests = [
        dense_matrices(2, 530, 1),
        examples::permuted(2, 200),
        examples::matrices(2, 300, 1, sparse),
        echelon(2, 200, 4200),
        echelon(2, 700, 130),
        matrix_product(2, 70, 130, 4200),
        examples::triangular_system(2, 300, 200),
    ];
    for request in &requests {
        let expected = respond(&Cpu::new(Level::best()).with_cutoffs(Cutoffs::highest()), 1, request, true);
        for level in Level::available() {
            let found = respond(&Cpu::new(level).with_cutoffs(Cutoffs::lowest()), 3, request, true);
            assert!(found.agrees_with(&expected), "{}, {:?}", level.name(), request.shape());
        }
    }
}

/// The largest parts make the largest sums, and sums near 0 and near half the modulus are the hardest to reduce.
#[test]
fn wide_products_are_right_at_the_edges() {
    let mut random = fastrand::Rng::with_seed(1);
    for m in [(1 << 31) + 1, 1 << 32, (1 << 32) + 1, 1 << 63, (1 << 63) + 1, u64::MAX] {
        let modulus = Modulus::new(m);
        for edges in
            [vec![m - 1], vec![0, 1, m - 1], vec![0, 0, 0, 1, m / 2, m / 2 + 1, m / 4, u64::from(u32::MAX) % m]]
        {
            for depth in [1, 2, 96, 192, 500] {
                let mut draw =
                    |len: usize| Residues::collect(modulus, (0..len).map(|_| edges[random.usize(..edges.len())]));
                let request =
                    MatrixProduct { modulus, rows: 11, depth, cols: 32, a: draw(11 * depth), b: draw(depth * 32) }
                        .into();
                let expected = naive::respond(&request);
                for level in Level::available() {
                    let found = Cpu::new(level).run(&[&request], false).unwrap().responses.remove(0);
                    assert!(found.agrees_with(&expected), "mod {m}, {}, depth {depth}", level.name());
                }
            }
        }
    }
}

/// Each thread's piece has one or two levels, and odd rows, terms and columns to peel off.
#[test]
fn strassen_is_right_on_any_number_of_threads() {
    for m in [2, 1 << 16, 65537, P, 1 << 31, u64::MAX] {
        for request in [matrix_product(m, 131, 75, 81), matrix_product(m, 23, 131, 300)] {
            let expected = naive::respond(&request);
            for (level, threads) in
                Level::available().into_iter().flat_map(|level| [(level, 1), (level, 2), (level, 5)])
            {
                let found = respond(&Cpu::new(level).with_cutoffs(Cutoffs::lowest()), threads, &request, false);
                assert!(found.agrees_with(&expected), "mod {m}, {}, {threads} threads", level.name());
            }
        }
    }
}

/// With the cutoffs that users get, each of two threads has a Strassen level in the largest product of this order.
#[test]
fn a_large_narrow_determinant_is_the_same_without_strassen() {
    const ORDER: usize = 1100;
    // The pieces have h/2 x h x h terms, where h is half the order, and so a harmonic mean of 3h/4.
    assert!(3 * ORDER / 8 >= Cutoffs::default().strassen_size.to_31_bits + 16);
    let request = dense_matrices(P, ORDER, 1);
    let cpu = Cpu::new(Level::best());
    let classical = respond(&cpu.clone().with_cutoffs(Cutoffs::highest()), 1, &request, false);
    assert!(respond(&cpu, 2, &request, true).agrees_with(&classical));
}

/// Large enough for every kernel to share its work between threads, and to take its arrays from the pools.
fn large_requests() -> Vec<Request> {
    let mut requests = vec![
        dense_matrices(P, 9, 3001),
        dense_matrices(251, 270, 1),
        dense_matrices(1 << 20, 130, 3),
        examples::product(P, 1, 70_001, 66_000),
        shift(P, 1, 70_001, true),
        shift(1 << 31, 2000, 20, false),
        game(octal(&[0, 0, 0, 7]), examples::dense_start(20_000), 22_000),
        game(octal(&[0, 1, 6]), examples::sparse_start(20_000), 21_000),
        examples::board(300),
    ];
    for m in [1_000_000_007, WIDE] {
        requests.extend([
            matrix_product(m, 141, 130, 150),
            dense_matrices(m, 261, 1),
            echelon(m, 150, 290),
            hessenberg(m, 530, |_, _, word| word),
            examples::triangular_system(m, 130, 301),
            examples::part_of_product(m, 3, 9000, 5001, 4001..11_000),
            shift(m, 2, 17_001, false),
            examples::subset_sums(m, 15),
        ]);
    }
    requests
}

#[test]
fn every_kernel_gives_the_same_on_1_2_and_5_threads() {
    let cpu = Cpu::new(Level::best());
    for request in large_requests() {
        let expected = respond(&cpu, 1, &request, false);
        for threads in [2, 5] {
            let found = respond(&cpu, threads, &request, true);
            assert!(found.agrees_with(&expected), "{:?} on {threads} threads", request.shape());
        }
    }
}

/// Fills the idle blocks, and returns how many there are.
fn poison<W: Word>(word: u64) -> usize {
    let mut pool = W::pool();
    let blocks = pool.idle_blocks();
    for block in blocks.iter_mut() {
        block.fill(W::truncate(word));
    }
    blocks.len()
}

/// The first run of a request leaves blocks of just the sizes that the next ones take. Other tests would take them too.
#[test]
fn garbage_in_pooled_buffers_changes_nothing() {
    alone("cpu::tests::garbage_in_pooled_buffers_changes_nothing", || {
        let cpu = Cpu::new(Level::best()).with_cutoffs(Cutoffs::default().with_strassen_size(128));
        for request in large_requests() {
            let expected = respond(&cpu, 1, &request, true);
            drop(respond(&cpu, 1, &request, true));
            for word in [u64::MAX, 0x1234_5678_1357_9bdf] {
                let blocks = poison::<u8>(word) + poison::<u16>(word) + poison::<u32>(word) + poison::<u64>(word);
                assert!(blocks > 0);
                assert!(respond(&cpu, 1, &request, true).agrees_with(&expected), "{:?}", request.shape());
            }
        }
    });
}

#[test]
fn a_cancelled_cpu_refuses_work_until_it_is_reset() {
    let cancellation = Cancellation::default();
    let mut cpu = Cpu::new(Level::best()).with_cancellation(cancellation.clone());
    let request = dense_matrices(P, 20, 1);
    cancellation.cancel();
    for group in [&[&request][..], &[&request, &request]] {
        assert_eq!(cpu.run(group, false).err().map(|error| error.kind()), Some(ErrorKind::Cancelled));
    }
    cancellation.reset();
    assert!(cpu.run(&[&request], false).unwrap().responses[0].agrees_with(&naive::respond(&request)));
}

/// On one thread without vectors, this elimination would take most of a minute.
#[test]
fn a_long_elimination_stops_soon_after_it_is_cancelled() {
    let request = dense_matrices(WIDE, 3500, 1);
    let cancellation = Cancellation::default();
    let mut cpu = Cpu::new(Level::Scalar).with_cancellation(cancellation.clone());
    let canceller = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(300));
        cancellation.cancel();
        Instant::now()
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let outcome = pool.install(|| cpu.run(&[&request], true));
    assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::Cancelled));
    assert!(canceller.join().unwrap().elapsed() < Duration::from_secs(5));
}
