//! Turns what a part's sides have computed into answers, errors or another attempt.

use super::curve::Point;
use super::share::Timing;
use super::{Backend, Part, Reply, Round, Scheduler, Side, Verify, select, verify, work};
use crate::error::{Error, Result};
use crate::kernel::{Completed, Request};
use std::time::{Duration, Instant};

impl Part {
    /// Who is taken to be at fault if it fails.
    fn blamed(&self) -> Side {
        if self.runs_on(Side::Gpu) { Side::Gpu } else { Side::Cpu }
    }

    fn recomputed_share(&self) -> Option<f64> {
        let is_sampled = self.check != Verify::Cross && !self.repeated.is_empty();
        is_sampled.then(|| self.repeated.len() as f64 / self.members.len() as f64)
    }
}

impl Scheduler {
    /// `own` is from the part's side, and `repeats` from the other.
    pub(super) fn settle(
        &mut self,
        round: &mut Round,
        part: Part,
        own: Result<Completed>,
        repeats: Option<Result<Completed>>,
    ) {
        let may_retry = self.backend == Backend::Auto && !part.is_retry;
        let (own, repeats) = match own.and_then(|own| Ok((own, repeats.transpose()?))) {
            Ok(both) => both,
            Err(error) if may_retry => return self.retry(round, part.members.clone(), &error, part.blamed()),
            Err(error) => {
                return part.members.iter().for_each(|&index| round.answers[index] = Some(Err(error.clone())));
            }
        };
        if let Some(Timing { family, expected_seconds, basis }) = &part.timing {
            let seconds = basis.seconds * own.elapsed.as_secs_f64() / expected_seconds;
            self.curve(part.side, family).add_real_work(Point::new(basis.work, seconds));
        }

        let mut wrong = Vec::new();
        let mut cause = None;
        for (&index, answer) in part.members.iter().zip(self.check(&round.requests, &part, own, repeats)) {
            // After a failed cross-check either side may be the wrong one, so that error stands and nobody is blamed.
            if let Some(error) = answer.as_ref().err().filter(|_| part.check != Verify::Cross) {
                wrong.push(index);
                cause = Some(error.clone());
            }
            round.answers[index] = Some(answer);
        }
        match (&cause, part.blamed()) {
            (Some(_), Side::Gpu) => self.suspect_gpu(),
            (None, Side::Gpu) => {
                self.gpu.note_success();
                self.has_unchecked_values |= part.recomputed_share().is_some_and(|share| share < 1.0);
            }
            (_, Side::Cpu) => {}
        }
        if let Some(cause) = cause.filter(|_| may_retry) {
            self.retry(round, wrong, &cause, part.blamed());
        }
    }

    /// For each member, its answer or the reason why it failed its check.
    fn check(
        &mut self,
        requests: &[Request],
        part: &Part,
        own: Completed,
        repeats: Option<Completed>,
    ) -> Vec<Result<Reply>> {
        let (group, started) = (select(requests, &part.members), Instant::now());
        let repeated_responses = repeats.as_ref().map_or(&[][..], |repeats| &repeats.responses);
        let verdicts = verify::check(part, &group, &own.responses, repeated_responses);
        let verifying = started.elapsed() + repeats.map_or(Duration::ZERO, |repeats| repeats.elapsed);

        self.gpu_groups += u64::from(own.gpu.is_some());
        let total = work(requests, &part.members);
        let share = |time: Duration, request: &Request| match group.len() {
            1 => time,
            _ => Duration::from_nanos((time.as_nanos() as u64 as f64 * request.nanoseconds() / total) as u64),
        };
        let answers = group.iter().zip(own.responses).map(|(request, response)| Reply {
            response,
            gpu: own.gpu.map(|counters| Box::new((self.gpu_groups, counters))),
            verified: part.check,
            recomputed_share: part.recomputed_share(),
            computing: share(own.elapsed, request),
            verifying: share(verifying, request),
        });
        answers.zip(verdicts).map(|(answer, verdict)| verdict.map(|()| answer)).collect()
    }

    /// Has the CPU compute these members of a part again.
    fn retry(&mut self, round: &mut Round, members: Vec<usize>, cause: &Error, blamed: Side) {
        self.gpu.faults.retried += 1;
        self.gpu.note_failure(cause, blamed);
        round.waiting.push(Part { is_retry: true, ..self.part(&round.requests, members, Side::Cpu) });
    }
}
