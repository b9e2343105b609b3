//! Roots of unity, kept between jobs.
//!
//! Node j of a transform holds a polynomial modulo x^len - w(j)^2. Its children 2j and 2j + 1 hold it modulo
//! x^(len/2) - w(j) and x^(len/2) + w(j). The root w(j) does not depend on the depth, so one table serves all sizes.

use crate::arith::{Modulus, root_of_unity, two_adicity};
use crate::cpu::narrow::Factor;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The cache starts anew when it has more tables than this, or more roots in all. Little memory allows fewer.
const CACHED_PRIMES: usize = 1024;
const CACHED_ROOTS: usize = 16 << 20;

pub struct Twiddles {
    roots: Vec<Factor>,
    minus_one: Factor,
}

impl Twiddles {
    fn new(prime: u32, len: usize) -> Self {
        let field = Modulus::new(prime.into());
        let generator = root_of_unity(field);
        let mut roots = Vec::with_capacity(len);
        roots.push(Factor::new(1, prime));
        while roots.len() < len {
            // Roots 2^k and up are the earlier ones times a root of order 2^(k + 2).
            let step = field.pow(generator, 1 << (two_adicity(field.get()) - roots.len().ilog2() - 2));
            for index in 0..roots.len() {
                roots.push(Factor::new(field.mul(roots[index].value(), step), prime));
            }
        }
        Self { roots, minus_one: Factor::new(field.get() - 1, prime) }
    }

    #[inline(always)]
    pub fn root(&self, node: usize) -> Factor {
        self.roots[node]
    }

    /// -1 / w(node), which is the root at the mirrored place between the same powers of two.
    #[inline(always)]
    pub fn negated_inverse(&self, node: usize) -> Factor {
        if node == 0 { self.minus_one } else { self.roots[node ^ ((1 << node.ilog2()) - 1)] }
    }
}

#[derive(Default)]
pub struct TwiddleCache {
    by_prime: Mutex<HashMap<u32, Arc<Twiddles>>>,
}

impl TwiddleCache {
    /// The roots for transforms with up to `leaves` leaves, a power of two.
    pub fn get(&self, prime: u32, leaves: usize) -> Arc<Twiddles> {
        let len = leaves.div_ceil(2);
        let mut tables = self.by_prime.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(table) = tables.get(&prime).filter(|table| table.roots.len() >= len) {
            return table.clone();
        }
        let cached_roots: usize = tables.values().map(|table| table.roots.len()).sum();
        let most_roots = CACHED_ROOTS.min(crate::idle::part_of_limit(64) / size_of::<Factor>());
        if tables.len() > CACHED_PRIMES || cached_roots > most_roots {
            tables.clear();
        }
        tables.entry(prime).insert_entry(Arc::new(Twiddles::new(prime, len))).get().clone()
    }
}
