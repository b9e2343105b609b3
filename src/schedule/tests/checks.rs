//! Wrong values end in the right one or in an error.

use super::stand_in::*;
use crate::arith::{Modulus, Residues};
use crate::batch::{Checkpoints, Handover, JobResult, Lines};
use crate::cpu::{Cpu, Level};
use crate::kernel::{self, Convolve, Lu, Request, Response, Shift, Solve, SubsetTransform, examples};
use crate::schedule::{Backend, Verify};
use crate::testing::random_residues;
use crate::{Engine, ErrorKind, Options};
use std::sync::Arc;

/// Requests for each path of each certificate.
fn certifiable() -> Vec<Request> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut requests = vec![det(2, 3), det(998_244_353, 8), det(2, 9), det(1 << 40, 20), det(998_244_353, 70)];
    for modulus in [2, 65537, 998_244_353, 1_000_000_000, u64::MAX].map(Modulus::new) {
        let mut residues = |len| random_residues(modulus, len, &mut random);
        requests.push(Solve { modulus, order: 9, lower: residues(81), sides: residues(27) }.into());
        requests.push(SubsetTransform { modulus, values: residues(64) }.into());
        for len in [3, 500] {
            requests.push(Convolve::whole(modulus, residues(2 * len), len, residues(len)).into());
            let len = len.min(Shift::max_len(modulus));
            requests.extend(
                [false, true].map(|transposed| Shift { modulus, values: residues(len), len, by: 1, transposed }.into()),
            );
        }
    }
    requests
}

fn kayles() -> Request {
    examples::game(examples::octal(&[0, 7, 7]), Vec::new(), 100)
}

#[test]
fn certificates_catch_a_corrupt_kernel() {
    for backend in [Backend::Auto, Backend::Cpu, Backend::Gpu] {
        let answers = run(backend, Verify::Certify, CORRUPT, Some(CORRUPT), certifiable());
        assert_all_fail(answers, ErrorKind::Verification);
    }
}

/// These are long enough for the threads to share, and each wrong word lies at an end of some thread's part.
#[test]
fn certificates_look_at_every_part_of_a_long_response() {
    const P: u64 = 998_244_353;
    let requests = [
        examples::shift(P, 1, 70_001, true),
        examples::product(P, 1, 3, 200_000),
        examples::triangular_system(P, 400, 400),
        examples::subset_sums(P, 18),
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for request in requests {
        let found =
            kernel::Processor::run(&mut Cpu::new(Level::best()), &[&request], true).unwrap().responses.remove(0);
        let Response::Rows(rows) = found else { unreachable!() };
        let mut check = |rows| kernel::certificate::check(&request, &Response::Rows(rows), &mut random);
        for index in [0, (1 << 16) - 1, 1 << 16, rows.len() - 1] {
            // Adding the modulus keeps every identity, but gives no residue.
            for wrong in [(rows.get(index) + 1) % P, rows.get(index) + P] {
                let mut altered = rows.clone();
                altered.set(index, wrong);
                assert!(check(altered).is_err(), "{:?} at {index}", request.shape());
            }
        }
        check(rows).unwrap();
    }
}

#[test]
fn a_certificate_catches_corrupt_factors() {
    let mut random = fastrand::Rng::with_seed(3);
    for request in [det(2, 30), det(1 << 20, 30), det((1 << 61) - 1, 30)] {
        let Request::Lu(Lu { ring, .. }) = request else { unreachable!() };
        let mut response =
            kernel::Processor::run(&mut Cpu::new(Level::best()), &[&request], true).unwrap().responses.remove(0);
        let Response::Determinants(kernel::Determinants { factors: Some(factors), .. }) = &mut response else {
            unreachable!()
        };
        // The smallest error there is: it vanishes when multiplied by the prime.
        factors.lu.set(17, ring.modulus.add(factors.lu.get(17), ring.modulus.get() / ring.prime));
        assert!((0..100).all(|_| kernel::certificate::check(&request, &response, &mut random).is_err()));
    }
}

#[test]
fn cross_checks_catch_either_side() {
    let requests = || certifiable().into_iter().chain([kayles()]).collect();
    for backend in [Backend::Auto, Backend::Cpu, Backend::Gpu] {
        for (cpu, gpu) in [(CORRUPT, Fault::None), (Fault::None, CORRUPT)] {
            assert_all_fail(run(backend, Verify::Cross, cpu, Some(gpu), requests()), ErrorKind::Verification);
        }
    }
}

/// The determinant stays right, and so do the two triangular solutions with the wrong L.
#[test]
fn a_cross_check_certifies_the_factors_that_are_used() {
    fn edit_lower(responses: &mut [Response], edit: fn(u64) -> u64) {
        if let Response::Determinants(kernel::Determinants { factors: Some(factors), .. }) = &mut responses[0] {
            factors.lu.set(factors.stride, edit(factors.lu.get(factors.stride)));
        }
    }
    let wrong = Fault::Edit(|_, responses| edit_lower(responses, |entry| (entry + 1) % 101));
    let unreduced = Fault::Edit(|_, responses| edit_lower(responses, |entry| entry + 101));
    // A fair walk on 0..3 that stops at either end takes 2 steps from the inner states.
    let walk = r#"{"op":"markov","mod":101,"pick":"steps",
        "transitions":[[1,0,0,0],[0.5,0,0.5,0],[0,0.5,0,0.5],[0,0,0,1]]}"#;
    let steps = |backend, cpu, gpu| {
        let answer = Machine::new(cpu, Some(gpu)).engine(backend, Verify::Cross).run(walk);
        answer.map(|answer| answer.json()).map_err(|error| error.kind())
    };
    for fault in [wrong, unreduced] {
        assert_eq!(steps(Backend::Gpu, Fault::None, fault), Err(ErrorKind::Verification));
        assert_eq!(steps(Backend::Auto, fault, Fault::None), Err(ErrorKind::Verification));
        assert_eq!(steps(Backend::Auto, Fault::None, fault).as_deref(), Ok("[0,2,2,0]"));
    }
}

#[test]
fn reports_the_check_really_made() {
    let verified = |verify, gpu| {
        let answers = run(Backend::Auto, verify, Fault::None, gpu, vec![det(7, 4), kayles()]);
        answers.into_iter().map(|answer| answer.unwrap().verified).collect::<Vec<_>>()
    };
    assert_eq!(verified(Verify::Off, None), [Verify::Off, Verify::Off]);
    assert_eq!(verified(Verify::Certify, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(Fault::None)), [Verify::Cross, Verify::Cross]);
    assert_eq!(verified(Verify::Cross, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(LOSS)), [Verify::Certify, Verify::Off]);
}

const SWEEP: &str = r#"{"op":"sg-sweep","games":["0.???"],"len":300}"#;

fn sweep_on_the_cpu() -> String {
    Engine::new(Options { backend: Backend::Cpu, ..Options::default() }).unwrap().run(SWEEP).unwrap().json()
}

#[test]
fn the_cpu_repeats_a_share_of_each_grundy_batch() {
    let share = |verify, count| {
        let answers = run(Backend::Gpu, verify, Fault::None, Some(Fault::None), (0..count).map(|_| kayles()).collect());
        answers[0].as_ref().unwrap().recomputed_share
    };
    assert_eq!([1, 20, 640].map(|count| share(Verify::Certify, count)), [Some(1.0), Some(0.05), Some(1.0 / 32.0)]);
    assert_eq!([share(Verify::Off, 5), share(Verify::Cross, 5)], [None, None]);

    // No game can count on being left out. One of these 4 is, 200 times over, with a chance below 10^-24.
    let scheduler = Machine::new(Fault::None, None).scheduler(Backend::Gpu, Verify::Certify);
    let chosen: Vec<usize> = (0..200).flat_map(|_| scheduler.choose_repeated(&kayles(), 4)).collect();
    assert!((0..4).all(|position| chosen.contains(&position)));
}

#[test]
fn a_device_that_gets_grundy_values_wrong_is_caught() {
    for fails_self_test in [true, false] {
        let mut machine = Machine::new(Fault::None, Some(CORRUPT));
        if fails_self_test {
            machine.gpu().spared_groups = 0;
        }
        for job in [SWEEP, r#"{"op":"sg-grid","shape":[9,9],"steps":[[1,0]]}"#] {
            let error = machine.engine(Backend::Gpu, Verify::Certify).run(job).unwrap_err();
            assert_eq!(
                (error.kind(), error.to_string().contains("self-test")),
                (ErrorKind::Verification, fails_self_test)
            );
        }
        let mut auto = machine.engine(Backend::Auto, Verify::Certify);
        assert_eq!(auto.start_gpu().is_err(), fails_self_test);
        assert_eq!(auto.run(SWEEP).unwrap().json(), sweep_on_the_cpu());
        assert_eq!(auto.faults().gpu_dropped, !fails_self_test);
    }
}

/// Its first batch has one wrong table, which most likely passes, and all that goes on from there is wrong.
const WORSENING: Fault = Fault::Edit(|group, responses| match group[0] {
    Request::Grundy(game) if game.known.is_empty() => corrupt(responses.last_mut().unwrap()),
    _ => responses.iter_mut().for_each(corrupt),
});

#[test]
fn unchecked_values_of_a_device_that_is_caught_later_are_not_written() {
    let expected = sweep_on_the_cpu();
    for backend in [Backend::Auto, Backend::Gpu] {
        let mut engine = Machine::new(Fault::None, Some(WORSENING)).engine(backend, Verify::Certify);
        engine.start_gpu().unwrap();
        match engine.run(SWEEP) {
            Ok(answer) => assert_eq!(answer.json(), expected),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Verification),
        }
        assert!(engine.suspicion().is_raised(), "{backend:?}: the device got no work, or was not caught");
    }
}

#[test]
fn a_device_that_is_caught_casts_doubt_on_earlier_results_and_has_all_later_ones_repeated() {
    let only_residues = Fault::Edit(|group, responses| {
        if let Request::Lu(_) = group[0] {
            corrupt(&mut responses[0]);
        }
    });
    let machine = Machine::new(Fault::None, Some(only_residues));
    let mut scheduler = machine.scheduler(Backend::Gpu, Verify::Certify);
    let mut share =
        |requests| scheduler.run(&pool(), requests).remove(0).ok().and_then(|answer| answer.recomputed_share);
    assert_eq!(
        [vec![kayles(), kayles()], vec![det(7, 4)], vec![kayles(), kayles()]].map(&mut share),
        [Some(0.5), None, Some(1.0)]
    );
    assert!(machine.warnings().len() == 1 && machine.warnings()[0].contains("earlier results"));
    assert!(scheduler.has_suspect_values());
}

#[test]
fn checkpoints_remember_unchecked_values_and_go_once_the_device_is_caught() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results");
    let checkpoints = || Arc::new(Checkpoints::beside(path.clone(), Verify::Certify, Arc::new(|_| {})));
    // Its first round takes over a second, after which its tables are saved.
    let job = r#"{"op":"sg-sweep","games":["0.6","0.007"],"len":7000}"#;
    let slow = Fault::Edit(|group, _| {
        if matches!(group[0], Request::Grundy(game) if game.known.is_empty()) {
            std::thread::sleep(std::time::Duration::from_millis(1100));
        }
    });
    let lines = Lines::new(job.as_bytes(), "jobs".as_ref(), false).read_all().unwrap();
    // Each is like a resumed process. Gives the outcome, and whether checkpoints are left.
    let run_job = |machine: Machine, backend| {
        let mut engine = machine.engine(backend, Verify::Certify);
        let _ = engine.start_gpu();
        let mut found = Vec::new();
        let Ok(()) =
            engine.run_lines(&lines, folder.path(), &mut Handover::default(), Some(&checkpoints()), |results| {
                found.extend(results);
                Ok::<_, std::convert::Infallible>(())
            });
        let JobResult { label, outcome } = found.remove(0);
        let share = outcome.map(|answer| answer.meta.recomputed_share).map_err(|error| error.kind());
        (share, checkpoints().has_job(label.fingerprint.unwrap()))
    };
    let with_gpu = |fault| Machine::new(Fault::None, Some(fault));
    let unchecked = (Ok(Some(1.0 / 32.0)), true);
    assert_eq!(run_job(with_gpu(slow), Backend::Gpu), unchecked);
    assert_eq!(run_job(with_gpu(Fault::None), Backend::Cpu), unchecked);
    assert_eq!(run_job(with_gpu(LOSS), Backend::Gpu), (Err(ErrorKind::Device), true));

    let mut failing_its_self_test = with_gpu(CORRUPT);
    failing_its_self_test.gpu().spared_groups = 0;
    assert_eq!(run_job(failing_its_self_test, Backend::Auto), (Err(ErrorKind::Verification), false));
    assert_eq!(run_job(with_gpu(Fault::None), Backend::Cpu).0, Ok(None));
}

#[test]
fn factors_that_are_the_answer_outlive_their_certificate() {
    let modulus = Modulus::new(7);
    let Request::Lu(square) = det(7, 2) else { panic!("a determinant is an LU") };
    let entries = Residues::collect(modulus, [0, 1, 2, 0, 2, 4]);
    let echelon = Lu { rows: 2, cols: 3, entries, reveals_rank: true, ..square };
    let reply = run(Backend::Cpu, Verify::Certify, Fault::None, None, vec![echelon.into()]).remove(0).unwrap();
    let Response::Determinants(determinants) = reply.response else { panic!("an LU gives determinants") };
    assert_eq!((reply.verified, determinants.pivot_cols()), (Verify::Certify, &[vec![1]][..]));
}
