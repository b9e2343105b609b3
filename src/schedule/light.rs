//! A few light requests are answered on the calling thread, in less time than it takes to wake another.

use super::route::LEAST_WEIGHED_WORK;
use super::{Backend, Reply, Scheduler, Verify, WorkerId, verify};
use crate::error::{ErrorKind, Result};
use crate::kernel::Request;
use std::time::{Duration, Instant};

const MOST_REQUESTS: usize = 8;

impl Scheduler {
    /// Whether the requests are few, need no thread pool, and would be routed to the CPU.
    pub(super) fn is_light(&self, requests: &[Request]) -> bool {
        let needs_gpu = self.backend == Backend::Gpu || self.verify == Verify::Cross;
        if needs_gpu || requests.len() > MOST_REQUESTS || !requests.iter().all(Request::is_light) {
            return false;
        }
        requests.iter().map(Request::nanoseconds).sum::<f64>() < LEAST_WEIGHED_WORK
    }

    /// Under `auto` a failure is retried once, as that of any other part is.
    pub(super) fn answer_light(&mut self, request: &Request) -> Result<Reply> {
        match self.attempt_light(request) {
            Err(cause) if self.backend == Backend::Auto && cause.kind() != ErrorKind::Cancelled => {
                self.note_retry(WorkerId::Cpu, &cause);
                self.attempt_light(request)
            }
            answer => answer,
        }
    }

    fn attempt_light(&self, request: &Request) -> Result<Reply> {
        let check = self.certificate_for(request);
        let mut completed = self.cpu.compute(&[request], check == Verify::Certify, 1, &self.cancellation)?;
        let mut response = completed.responses.pop().expect("each request has a response");
        let mut verifying = Duration::ZERO;
        if check == Verify::Certify {
            let started = Instant::now();
            verify::certify(request, &mut response, verify::unpredictable_seed())?;
            verifying = started.elapsed();
        }
        Ok(Reply {
            response,
            gpu: None,
            verified: check,
            recomputed_share: None,
            computing: completed.elapsed,
            verifying,
        })
    }
}
