//! What the scheduler relies on: stacks, light requests and samples.

use super::examples::{self, arbitrary_residues};
use super::{Lu, Processor, Request, Response, Shift, certificate};
use crate::arith::{Modulus, factorize};
use crate::cpu::{Cpu, Level};
use crate::testing::naive;

const P: u64 = 998_244_353;

fn certified_response(request: &Request) -> Response {
    let response = Cpu::new(Level::best()).run(&[request], true).unwrap().responses.remove(0);
    certificate::check(request, &response, &mut fastrand::Rng::with_seed(1)).unwrap();
    response
}

fn matrices(m: u64, order: usize, count: usize, keep_factors: bool) -> Request {
    let ring = factorize(Modulus::new(m))[0];
    let entries = arbitrary_residues(ring.modulus, count * order * order, count as u64);
    Lu { keep_factors, ..Lu::determinants(ring, order, entries) }.into()
}

fn rows_to_shift(len: usize, rows: usize, by: u64) -> Request {
    let modulus = Modulus::new(P);
    let values = arbitrary_residues(modulus, rows * len, rows as u64);
    Shift { modulus, values, len, by, transposed: false }.into()
}

#[test]
fn a_merged_response_splits_into_the_answers_of_its_parts() {
    let kinds: [&dyn Fn(usize) -> Request; 6] = [
        &|count| matrices(P, 4, count, false),
        &|count| matrices(5, 11, count, false),
        &|count| matrices(P, 4, count, true),
        &|count| matrices(1 << 40, 17, count, true),
        &|rows| rows_to_shift(7, rows, 3),
        &|rows| rows_to_shift(40, rows, 3),
    ];
    for with_items in kinds {
        let requests = [1, 17, 2, 3].map(with_items);
        let parts: Vec<&Request> = requests.iter().collect();
        assert!(parts.iter().all(|part| part.stack_key().is_some() && part.stack_key() == parts[0].stack_key()));
        let responses = Request::split(&parts, certified_response(&Request::merge(&parts)));
        assert_eq!(responses.len(), parts.len());
        for (part, response) in parts.iter().zip(responses) {
            assert!(response.agrees_with(&naive::respond(part)), "{:?}", part.shape());
            if part.has_free_choices() {
                certificate::check(part, &response, &mut fastrand::Rng::with_seed(2)).unwrap();
            }
        }
    }
}

#[test]
fn requests_that_differ_in_more_than_their_items_do_not_merge() {
    let requests = [
        matrices(P, 4, 1, false),
        matrices(P, 4, 1, true),
        matrices(P, 5, 1, false),
        matrices(7, 4, 1, false),
        rows_to_shift(7, 1, 3),
        rows_to_shift(7, 1, 4),
        rows_to_shift(8, 1, 3),
    ];
    let keys: std::collections::HashSet<_> = requests.iter().map(|request| request.stack_key().unwrap()).collect();
    assert_eq!(keys.len(), requests.len());
    for large in [matrices(P, 200, 1, false), matrices(P, 4, 1000, false), examples::board(3)] {
        assert_eq!(large.stack_key(), None);
    }
}

/// Any use of rayon outside a pool starts the global one, so this runs in a process where no other test can.
#[test]
fn light_requests_never_touch_rayon() {
    const IS_ALONE: &str = "MODMILL_TEST_IS_ALONE";
    if std::env::var_os(IS_ALONE).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", "kernel::tests::light_requests_never_touch_rayon"]).env(IS_ALONE, "1");
        let printed = String::from_utf8(alone.output().unwrap().stdout).unwrap();
        assert!(printed.contains(" 1 passed"), "{printed}");
        return;
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for m in [2, 512, P, 1 << 63, u64::MAX - 58] {
        for order in [1, 4, 8, 9, 32, 64] {
            for keep_factors in [false, true] {
                let request = pool.install(|| matrices(m, order, 1, keep_factors));
                assert!(request.is_light());
                assert!(certified_response(&request).agrees_with(&naive::respond(&request)));
            }
        }
    }
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "the global pool has been started");
}
