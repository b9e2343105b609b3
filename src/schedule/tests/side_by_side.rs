//! Groups of different shapes on the CPU.

use super::stand_in::*;
use crate::kernel::{Lu, Request, Response};
use crate::schedule::round::{Round, Timing};
use crate::schedule::{Backend, Verify, WorkerId, curve::Point};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const P: u64 = 998_244_353;

fn dets(orders: &[usize]) -> Vec<Request> {
    orders.iter().map(|&order| det(P, order)).collect()
}

/// The order of each group and the threads for which it was cut, as they finished.
fn schedule(threads: usize, requests: Vec<Request>) -> Vec<(usize, usize)> {
    let mut machine = Machine::new(Fault::None, None);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    machine.cpu.hook = Arc::new(move |group, threads| {
        let Request::Lu(lu) = group[0] else { unreachable!() };
        record.lock().unwrap().push((lu.rows, threads));
    });
    let answers = machine.scheduler(Backend::Cpu, Verify::Off).run(&pool_of(threads), requests);
    assert!(answers.iter().all(Result::is_ok));
    seen.lock().unwrap().clone()
}

#[test]
fn each_thread_runs_a_shape_of_its_own_and_their_times_fit_in_the_round() {
    let mut machine = Machine::new(Fault::None, None);
    machine.cpu.hook = meeting(3);
    // Each group reports hours.
    machine.cpu.slowness = 1e9;
    let mut scheduler = machine.scheduler(Backend::Cpu, Verify::Certify);
    let started = Instant::now();
    let replies = checked_replies(&mut scheduler, &pool_of(3), || dets(&[70, 90, 66, 80, 75]));
    let total: Duration = replies.iter().map(|reply| reply.computing + reply.verifying).sum();
    assert!(total <= started.elapsed());
    assert!(replies[1].computing > replies[2].computing && replies[2].computing > Duration::ZERO);
}

#[test]
fn the_largest_group_comes_first() {
    assert_eq!(schedule(1, dets(&[70, 90, 80])), [(90, 1), (80, 1), (70, 1)]);
}

#[test]
fn a_dominant_group_gets_all_threads_and_many_small_ones_get_one_each() {
    let orders: Vec<usize> = (66..80).chain([600]).collect();
    let schedule = schedule(4, dets(&orders));
    assert_eq!((schedule.len(), schedule[0]), (orders.len(), (600, 4)));
    assert!(schedule[1..].iter().all(|&(_, threads)| threads == 1), "{schedule:?}");
}

#[test]
fn only_a_part_that_ran_alone_is_timed_for_the_curves() {
    let scheduler = Machine::new(Fault::None, None).auto();
    let pool = pool_of(2);
    let requests = dets(&[400, 80, 78, 76]);
    let round = Round::new(&pool, &requests);
    let part = |index: usize| {
        let mut part = scheduler.part(&round, vec![index], WorkerId::Cpu);
        let family = scheduler.group(&round, vec![index]).family;
        part.timing = Some(Timing { family, expected_seconds: 1.0, basis: Point::new(1.0, 1.0), is_trial: index == 2 });
        part
    };
    let outcomes = scheduler.cpu.run(&round, (0..4).map(part).collect(), &scheduler.cancellation);
    let timed = outcomes.iter().filter(|outcome| outcome.undisturbed_time.is_some());
    assert_eq!(timed.map(|outcome| outcome.part.members[0]).collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn factors_are_kept_only_if_they_were_asked_for() {
    let Request::Lu(lu) = det(P, 80) else { unreachable!() };
    let requests = vec![det(P, 70), Lu { keep_factors: true, ..lu }.into()];
    let answers = run(Backend::Cpu, Verify::Certify, Fault::None, None, requests);
    let has_factors = |response| matches!(response, Response::Determinants(found) if found.factors.is_some());
    assert_eq!(
        answers.into_iter().map(|answer| has_factors(answer.unwrap().response)).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn a_group_that_fails_beside_others_is_retried_alone() {
    for fault in [CORRUPT, Fault::Panic] {
        let mut machine = Machine::new(fault, None);
        machine.cpu.faulty_groups = 1;
        let mut scheduler = machine.auto();
        checked_replies(&mut scheduler, &pool_of(2), || dets(&[70, 72, 74, 76]));
        assert_eq!((scheduler.faults().retried, machine.cpu.groups()), (1, 5));
    }
}
