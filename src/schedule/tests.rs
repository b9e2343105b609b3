//! The scheduler against simulated devices, sound and faulty.

use super::*;
use crate::arith::{Modulus, factorize, with_words};
use crate::cpu::{Cpu, Level};
use crate::kernel::{Convolve, Det, Grundy, Rules, Shift, Solve, SubsetTransform};
use crate::testing::{naive, random_residues};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    /// Changes one value of each response.
    Corrupt,
    Fail,
}

/// The CPU kernels, posing as either side.
struct Simulated {
    fault: Fault,
    is_gpu: bool,
}

impl kernel::Backend for Simulated {
    fn accepts(&self, request: &Request) -> bool {
        !self.is_gpu || !matches!(request, Request::Det(det) if det.order == 1)
    }

    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let mut completed = Cpu::new(Level::best()).run(group, evidence)?;
        match self.fault {
            Fault::None => {}
            Fault::Corrupt => completed.responses.iter_mut().for_each(corrupt),
            Fault::Fail => return Err(Error::device("simulated loss")),
        }
        completed.gpu = self.is_gpu.then_some(GpuCounters { dispatches: 1, ..GpuCounters::default() });
        Ok(completed)
    }
}

fn corrupt(response: &mut Response) {
    match response {
        Response::Determinants(kernel::Determinants { values, .. }) | Response::Rows(values) => {
            with_words!(values, words => {
                let middle = words.len() / 2;
                words[middle] = if words[middle] == 0 { 1 } else { words[middle] - 1 };
            });
        }
        Response::Table(values) => *values.last_mut().unwrap() ^= 1,
    }
}

/// Returns the answers and the warnings. A `gpu` of `None` is a missing adapter.
fn run(
    backend: Backend,
    verify: Verify,
    cpu: Fault,
    gpu: Option<Fault>,
    requests: &[Request],
) -> (Vec<Result<Answer>>, Vec<String>) {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let log = warnings.clone();
    let opener: Opener = Box::new(move || match gpu {
        Some(fault) => Ok((Box::new(Simulated { fault, is_gpu: true }) as _, true)),
        None => Err(Error::device("no adapter")),
    });
    let device = LazyDevice::new(opener, Box::new(move |warning| log.lock().unwrap().push(warning.to_owned())));
    let mut scheduler = Scheduler::new(backend, verify, Box::new(Simulated { fault: cpu, is_gpu: false }), device);
    let answers = scheduler.run(&rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap(), requests);
    (answers, warnings.lock().unwrap().clone())
}

fn det(m: u64, order: usize) -> Request {
    let modulus = Modulus::new(m);
    let entries = random_residues(modulus, order * order, &mut fastrand::Rng::with_seed(m));
    Det { ring: factorize(modulus)[0], order, entries, keep_factors: false }.into()
}

/// Requests for each path of each certificate.
fn certifiable() -> Vec<Request> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut requests = vec![det(2, 3), det(998_244_353, 8), det(2, 9), det(1 << 40, 20), det(998_244_353, 70)];
    for modulus in [2, 65537, 998_244_353, 1_000_000_000, u64::MAX].map(Modulus::new) {
        let mut residues = |len| random_residues(modulus, len, &mut random);
        requests.push(Solve { modulus, order: 9, lower: residues(81), sides: residues(27) }.into());
        requests.push(SubsetTransform { modulus, values: residues(64) }.into());
        for len in [3, 500] {
            requests.push(Convolve { modulus, a: residues(2 * len), a_len: len, b: residues(len) }.into());
            let len = len.min(Shift::max_len(modulus));
            requests.extend(
                [false, true].map(|transposed| Shift { modulus, values: residues(len), len, by: 1, transposed }.into()),
            );
        }
    }
    requests
}

fn kayles() -> Request {
    let rules = Rules { leave_none: vec![1, 2], leave_one: vec![1, 2], leave_two: vec![1, 2], ..Rules::default() };
    Grundy { rules: rules.into(), known: Vec::new().into(), len: 100 }.into()
}

/// Large enough for `auto` to start the GPU.
fn large() -> Request {
    let modulus = Modulus::new(u64::MAX);
    let a = random_residues(modulus, 1 << 23, &mut fastrand::Rng::with_seed(2));
    Convolve { modulus, a, a_len: 1 << 23, b: crate::arith::Residues::collect(modulus, [3]) }.into()
}

fn assert_all_fail(answers: Vec<Result<Answer>>, kind: ErrorKind) {
    for (index, answer) in answers.into_iter().enumerate() {
        assert_eq!(answer.err().map(|error| error.kind()), Some(kind), "request {index}");
    }
}

#[test]
fn certificates_catch_a_corrupt_kernel() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let (answers, _) = run(backend, Verify::Certify, Fault::Corrupt, Some(Fault::Corrupt), &certifiable());
        assert_all_fail(answers, ErrorKind::Verification);
    }
}

#[test]
fn a_certificate_catches_corrupt_factors() {
    let mut random = fastrand::Rng::with_seed(3);
    for request in [det(2, 30), det(1 << 20, 30), det((1 << 61) - 1, 30)] {
        let Request::Det(Det { ring, .. }) = request else { unreachable!() };
        let mut response =
            kernel::Backend::run(&mut Cpu::new(Level::best()), &[&request], true).unwrap().responses.remove(0);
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
    let requests: Vec<Request> = certifiable().into_iter().chain([kayles()]).collect();
    for backend in [Backend::Auto, Backend::Cpu, Backend::Gpu] {
        for (cpu, gpu) in [(Fault::Corrupt, Fault::None), (Fault::None, Fault::Corrupt)] {
            assert_all_fail(run(backend, Verify::Cross, cpu, Some(gpu), &requests).0, ErrorKind::Verification);
        }
    }
}

#[test]
fn reports_the_check_really_made() {
    let verified = |verify, gpu| {
        let (answers, _) = run(Backend::Auto, verify, Fault::None, gpu, &[det(7, 4), kayles()]);
        answers.into_iter().map(|answer| answer.unwrap().verified).collect::<Vec<_>>()
    };
    assert_eq!(verified(Verify::Off, None), [Verify::Off, Verify::Off]);
    assert_eq!(verified(Verify::Certify, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(Fault::None)), [Verify::Cross, Verify::Cross]);
    assert_eq!(verified(Verify::Cross, None), [Verify::Certify, Verify::Off]);
    assert_eq!(verified(Verify::Cross, Some(Fault::Fail)), [Verify::Certify, Verify::Off]);
}

#[test]
fn auto_falls_back_with_one_warning() {
    let requests = [large(), det(7, 4)];
    let expected = requests.each_ref().map(naive::respond);
    for gpu in [Some(Fault::None), None, Some(Fault::Fail), Some(Fault::Corrupt)] {
        let (answers, warnings) = run(Backend::Auto, Verify::Certify, Fault::None, gpu, &requests);
        let answers: Vec<Answer> = answers.into_iter().map(Result::unwrap).collect();
        assert!(answers.iter().zip(&expected).all(|(answer, expected)| answer.response.agrees_with(expected)));
        let sound = gpu == Some(Fault::None);
        assert_eq!((answers[0].gpu.is_some(), answers[1].gpu.is_some()), (sound, false));
        assert_eq!(warnings.len(), usize::from(!sound));
    }
}

#[test]
fn a_forced_gpu_does_not_fall_back() {
    for gpu in [None, Some(Fault::Fail)] {
        assert_all_fail(run(Backend::Gpu, Verify::Off, Fault::None, gpu, &[det(7, 4)]).0, ErrorKind::Device);
    }
}

#[test]
fn like_requests_share_a_group() {
    let requests = [det(7, 4), det(7, 5), det(11, 4), det(7, 1)];
    let (answers, _) = run(Backend::Gpu, Verify::Certify, Fault::None, Some(Fault::None), &requests);
    let groups: Vec<_> = answers.into_iter().map(|answer| answer.unwrap().gpu.map(|(group, _)| group)).collect();
    assert_eq!(groups, [Some(1), Some(2), Some(1), None]);
}
