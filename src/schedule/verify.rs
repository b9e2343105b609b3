//! Chooses and makes each response's check.

use super::{Scheduler, Side, Verify};
use crate::error::{Error, Result};
use crate::kernel::{Request, Response, certificate};
use rayon::prelude::*;

impl Scheduler {
    /// The strongest check, up to the one asked for, that each request can have.
    pub(super) fn plan_checks(&mut self, side: Side, group: &[&Request]) -> Vec<Verify> {
        let wanted = self.verify;
        let plan = |request: &&Request| match wanted {
            Verify::Cross if side == Side::Gpu || self.gpu_can_repeat(request) => Verify::Cross,
            Verify::Cross | Verify::Certify if certificate::exists(request) => Verify::Certify,
            _ => Verify::Off,
        };
        group.iter().map(plan).collect()
    }

    fn gpu_can_repeat(&mut self, request: &Request) -> bool {
        self.gpu.get().map(|gpu| gpu.accepts(request)).unwrap_or_else(|error| {
            self.gpu.warn_once(&format!("{error}; using the CPU, with certificates in place of cross-checks"));
            false
        })
    }

    /// For each response, the check that it passed.
    pub(super) fn check(
        &mut self,
        side: Side,
        pool: &rayon::ThreadPool,
        group: &[&Request],
        responses: &[Response],
        plan: &[Verify],
    ) -> Vec<Result<Verify>> {
        // Seeded by the operating system's randomness, through the keys of a fresh hasher.
        let seed = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        let certify = |index: usize| {
            if plan[index] == Verify::Certify {
                let mut random = fastrand::Rng::with_seed(crate::arith::SplitMix64(seed).at(index));
                certificate::check(group[index], &responses[index], &mut random)?;
            }
            Ok(plan[index])
        };
        let mut verdicts: Vec<_> = pool.install(|| (0..group.len()).into_par_iter().map(certify).collect());

        let crossed: Vec<usize> = (0..group.len()).filter(|&index| plan[index] == Verify::Cross).collect();
        if crossed.is_empty() {
            return verdicts;
        }
        let other = if side == Side::Cpu { Side::Gpu } else { Side::Cpu };
        let repeated = self.compute(other, pool, &crossed.iter().map(|&index| group[index]).collect::<Vec<_>>(), false);
        for (position, index) in crossed.into_iter().enumerate() {
            match &repeated {
                Ok(repeated) if repeated.responses[position].agrees_with(&responses[index]) => {}
                Ok(_) => verdicts[index] = Err(Error::verification("the CPU and the GPU disagree")),
                Err(error) => verdicts[index] = Err(error.clone()),
            }
        }
        verdicts
    }
}
