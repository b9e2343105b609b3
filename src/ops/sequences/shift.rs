//! Taylor shifts of any length, for any modulus.
//!
//! Where factorials have no inverse, f = low + x^h high shifts to shifted low + (x + by)^h shifted high, down to
//! blocks that the kernel takes. The transposed shift makes the transposes of those steps, in reverse order.

use super::product::{coefficients, multiply, resize_rows, working_bytes};
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Convolve, Shift};
use crate::ops::Context;

#[derive(Clone, Copy)]
pub struct Shifting<'a> {
    pub context: &'a Context,
    pub modulus: Modulus,
    pub by: u64,
    /// As in [`Shift`].
    pub transposed: bool,
}

impl Shifting<'_> {
    /// Shifts each row of `len` values. There is at least one.
    pub async fn rows(self, values: Residues, len: usize) -> Result<Residues> {
        let modulus = self.modulus;
        if modulus.get() == 1 {
            return Ok(values);
        }
        let levels = len.div_ceil(Shift::max_len(modulus)).next_power_of_two().ilog2();
        if levels == 0 {
            return self.blocks(values, len).await;
        }
        // The rows before and after a level, their halves or their products, and the powers.
        let _levels = self.context.reserve(4.0 * values.bytes().len() as f64, "values")?;
        let block = len.div_ceil(1 << levels);
        // The last level needs the most: its products are as long as the rows, or half as long again if transposed.
        let half = block << (levels - 1);
        let factor_len = if self.transposed { 2 * half } else { half };
        self.context.memory().admit(working_bytes(modulus, values.len() / len, factor_len, half + 1), "values")?;
        self.context.plan_unknown_time();
        let powers = self.powers(block, levels).await?;
        let mut rows = resize_rows(modulus, &values, len, block << levels);
        drop(values);
        if self.transposed {
            for power in powers.into_iter().rev() {
                rows = self.split_halves(rows, power).await?;
            }
            rows = self.blocks(rows, block).await?;
        } else {
            rows = self.blocks(rows, block).await?;
            for power in powers {
                rows = self.join_halves(rows, power).await?;
            }
        }
        Ok(resize_rows(modulus, &rows, block << levels, len))
    }

    async fn blocks(self, values: Residues, len: usize) -> Result<Residues> {
        self.context.run(Shift { modulus: self.modulus, values, len, by: self.by, transposed: self.transposed }).await
    }

    /// (x + by)^h for h = block, 2 block, 4 block, ..
    async fn powers(self, block: usize, count: u32) -> Result<Vec<Residues>> {
        let modulus = self.modulus;
        let monomial = Residues::from_fn(modulus, block, |degree| u64::from(degree + 1 == block));
        let below = Self { transposed: false, ..self }.blocks(monomial, block).await?;
        let linear = Residues::collect(modulus, [self.by, 1]);
        let mut powers = vec![multiply(self.context, modulus, below, block, linear).await?];
        for level in 1..count as usize {
            let last = &powers[level - 1];
            powers.push(multiply(self.context, modulus, last.clone(), last.len(), last.clone()).await?);
        }
        Ok(powers)
    }

    /// Replaces each pair of blocks by low + power high.
    async fn join_halves(self, rows: Residues, power: Residues) -> Result<Residues> {
        let modulus = self.modulus;
        let half = power.len() - 1;
        let highs = Residues::from_fn(modulus, rows.len() / 2, |index| rows.get(index + (index / half + 1) * half));
        let products = multiply(self.context, modulus, highs, half, power).await?;
        let low = |index: usize| if index % (2 * half) < half { rows.get(index) } else { 0 };
        Ok(Residues::from_fn(modulus, rows.len(), |index| modulus.add(low(index), products.get(index))))
    }

    /// The transpose: each pair's high block becomes its correlation with `power`.
    async fn split_halves(self, rows: Residues, power: Residues) -> Result<Residues> {
        let modulus = self.modulus;
        let half = power.len() - 1;
        let reversed = Residues::collect(modulus, power.iter().rev());
        let middle = Convolve { modulus, a: rows.clone(), a_len: 2 * half, b: reversed, wanted: half..2 * half };
        let highs = coefficients(self.context, middle).await?;
        Ok(Residues::from_fn(modulus, rows.len(), |index| {
            let pair = index / (2 * half);
            let k = index % (2 * half);
            if k < half { rows.get(index) } else { highs.get(pair * half + k - half) }
        }))
    }
}
