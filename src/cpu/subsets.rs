//! Sums over subsets, depth first so that most of them happen in cache.

use super::simd::{Simd, vectorized};
use super::{CpuKernel, Resources};
use crate::arith::{Residues, Word, with_words};
use crate::error::Result;
use crate::kernel::SubsetTransform;

const CACHED_LEN: usize = 1 << 12;

impl CpuKernel for SubsetTransform {
    fn compute<S: Simd>(&self, simd: S, _: Resources) -> Result<Residues> {
        let mut values = self.values.clone();
        with_words!(&mut values, values => transform(simd, self.modulus.get(), values));
        Ok(values)
    }
}

fn transform<S: Simd, W: Word>(simd: S, m: u64, values: &mut [W]) {
    let len = values.len();
    let first_bit = if len <= CACHED_LEN { 0 } else { len.ilog2() - 1 };
    if len > CACHED_LEN {
        let (without, with) = values.split_at_mut(len / 2);
        rayon::join(|| transform(simd, m, without), || transform(simd, m, with));
    }
    vectorized!(simd, {
        for bit in first_bit..len.ilog2() {
            for pair in values.chunks_exact_mut(2 << bit) {
                let (without, with) = pair.split_at_mut(1 << bit);
                for (x, &y) in with.iter_mut().zip(&*without) {
                    let room = W::truncate(m - y.into());
                    *x = W::truncate(if *x >= room { (*x).into() - room.into() } else { (*x).into() + y.into() });
                }
            }
        }
    })
}
