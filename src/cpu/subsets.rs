//! Sums over subsets, depth first so that most of them happen in cache.

use super::{CpuKernel, Resources};
use crate::arith::simd::{Simd, vectorized};
use crate::arith::{Residues, Word, with_words};
use crate::kernel::SubsetTransform;

impl CpuKernel for SubsetTransform {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Residues {
        let task_len = resources.cutoffs.subset_task_len.max(1);
        let mut values = self.values.clone();
        with_words!(&mut values, values => transform(simd, self.modulus.get(), task_len, values));
        values
    }
}

fn transform<S: Simd, W: Word>(simd: S, m: u64, task_len: usize, values: &mut [W]) {
    let bits = values.len().ilog2();
    let mut bits_done = 0;
    if values.len() > task_len {
        let (without, with) = values.split_at_mut(values.len() / 2);
        rayon::join(|| transform(simd, m, task_len, without), || transform(simd, m, task_len, with));
        bits_done = bits - 1;
    }
    vectorized!(simd, {
        for bit in bits_done..bits {
            for pair in values.chunks_exact_mut(2 << bit) {
                let (without, with) = pair.split_at_mut(1 << bit);
                for (x, &y) in with.iter_mut().zip(&*without) {
                    // Comparing with m - y finds x + y mod m without overflowing a word.
                    let room = W::truncate(m - y.into());
                    *x = W::truncate(if *x >= room { (*x).into() - room.into() } else { (*x).into() + y.into() });
                }
            }
        }
    })
}
