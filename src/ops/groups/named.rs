//! Groups whose cycle types are known without their elements.

use super::group::Visitor;
use super::{CycleType, normalize};
use crate::arith::binomials::rising_product;
use crate::error::{Error, Result, excerpt};
use crate::ops::exact::admit_bits;
use dashu_base::Gcd;
use dashu_int::UBig;
use num_prime::nt_funcs::factorize64;

/// The largest number whose partitions are gone through; it has 15.8 million.
pub const MAX_PARTITIONED: u64 = 80;

#[derive(Clone, Copy)]
pub enum Named {
    /// A cyclic group is a torus with one row.
    Torus(u64, u64),
    /// On at least 3 beads.
    Dihedral(u64),
    Symmetric(u64),
    /// On at least 3 vertices.
    Graph(u64),
}

impl Named {
    pub fn parse(text: &str) -> Result<Self> {
        const NAMES: [&str; 5] = ["cyclic", "dihedral", "symmetric", "graph", "torus"];
        let (name, sizes) = text.split_once(':').unwrap_or((text, ""));
        let sizes: Option<Vec<u64>> = sizes.split(',').map(|size| size.trim().parse().ok()).collect();
        // Small groups are renamed, so that no permutation is counted twice.
        Ok(match (name.trim(), sizes.as_deref()) {
            ("cyclic", Some(&[n @ (1..)])) | ("dihedral", Some(&[n @ (1 | 2)])) => Self::Torus(1, n),
            ("dihedral", Some(&[n @ (3..)])) => Self::Dihedral(n),
            ("symmetric", Some(&[n])) => Self::Symmetric(n),
            ("graph", Some(&[n @ ..3])) => Self::Symmetric(n / 2),
            ("graph", Some(&[n @ ..=0xffff_ffff])) => Self::Graph(n),
            ("torus", Some(&[a @ (1..), b @ (1..)])) if a.checked_mul(b).is_some() => Self::Torus(a, b),
            (name, _) if NAMES.contains(&name) => {
                let form = if name == "torus" { "torus:A,B".into() } else { format!("{name}:N") };
                return Err(Error::invalid(format!("`{}` is not {form} on 1 to 2^64-1 points", excerpt(text))));
            }
            (name, _) => return Err(Error::unknown("group", name, NAMES)),
        })
    }

    pub fn degree(self) -> u64 {
        match self {
            Self::Torus(a, b) => a * b,
            Self::Dihedral(n) | Self::Symmetric(n) => n,
            Self::Graph(n) => n * (n - 1) / 2,
        }
    }

    pub fn order(self) -> Result<UBig> {
        Ok(match self {
            Self::Torus(..) => self.degree().into(),
            Self::Dihedral(n) => UBig::from(n) * 2u8,
            Self::Symmetric(n) | Self::Graph(n) => {
                admit_bits(n.saturating_mul(n.max(1).ilog2().into()))?;
                rising_product(0, n)
            }
        })
    }

    pub fn for_each_class(self, visit: &mut Visitor) -> Result<()> {
        let mut normalized = |mut cycles: CycleType, count: u64| {
            normalize(&mut cycles);
            visit(&cycles, &count.into())
        };
        match self {
            Self::Torus(a, b) => {
                // All cycles of a shift are as long as its order.
                let (mut by_order, along_rows) = (std::collections::BTreeMap::new(), orders(b));
                for (x, with_x) in orders(a) {
                    along_rows
                        .iter()
                        .for_each(|&(y, with_y)| *by_order.entry(x / x.gcd(y) * y).or_insert(0) += with_x * with_y);
                }
                by_order.into_iter().try_for_each(|(order, count)| normalized(vec![(order, a * b / order)], count))
            }
            Self::Dihedral(n) => {
                // A mirror through a bead, or between two.
                let fixed: &[u64] = if n % 2 == 1 { &[1] } else { &[0, 2] };
                fixed.iter().try_for_each(|&beads| {
                    normalized(vec![(1, beads), (2, (n - beads) / 2)], n / fixed.len() as u64)
                })?;
                Self::Torus(1, n).for_each_class(visit)
            }
            Self::Symmetric(n) => for_each_partition(n, visit),
            Self::Graph(n) => for_each_partition(n, &mut |cycles, count| {
                let mut on_pairs = CycleType::new();
                for_pair_cycles(cycles, |len, count| on_pairs.push((len, count)));
                normalize(&mut on_pairs);
                visit(&on_pairs, count)
            }),
        }
    }
}

/// The orders of the elements of a cyclic group, and how many have each.
fn orders(n: u64) -> Vec<(u64, u64)> {
    factorize64(n).into_iter().filter(|&(prime, _)| prime > 1).fold(vec![(1, 1)], |so_far, (prime, exponent)| {
        let powers = (0..=exponent as u32).map(|exponent| prime.pow(exponent));
        powers
            .flat_map(|power| {
                so_far.iter().map(move |&(order, count)| (order * power, count * (power - power / prime)))
            })
            .collect()
    })
}

/// The cycles that a permutation of vertices makes on their pairs, as lengths and counts.
#[inline]
pub fn for_pair_cycles(cycles: &CycleType, mut visit: impl FnMut(u64, u64)) {
    for (index, &(len, count)) in cycles.iter().enumerate() {
        visit(len, count * ((len - 1) / 2) + len * (count * (count - 1) / 2));
        if len % 2 == 0 {
            visit(len / 2, count);
        }
        for &(other_len, other_count) in &cycles[..index] {
            let common = (len as u8).gcd(other_len as u8);
            visit(u64::from(len as u8 / common) * other_len, u64::from(common) * count * other_count);
        }
    }
}

/// The cycle types of the symmetric group, with their class sizes.
pub fn for_each_partition(n: u64, visit: &mut Visitor) -> Result<()> {
    /// Adds lengths from `least` on that total `rest`. `count` is n! over the symmetries of the cycles so far.
    fn extend(cycles: &mut CycleType, least: u64, rest: u64, count: &UBig, visit: &mut Visitor) -> Result<()> {
        if rest == 0 {
            return visit(cycles, count);
        }
        for len in (least..=rest / 2).chain([rest]) {
            let mut count = count.clone();
            for repeats in 1..=rest / len {
                count /= len * repeats;
                let left = rest - len * repeats;
                if left == 0 || left > len {
                    cycles.push((len, repeats));
                    extend(cycles, len + 1, left, &count, visit)?;
                    cycles.pop();
                }
            }
        }
        Ok(())
    }
    if n > MAX_PARTITIONED {
        return Err(Error::limit(format!(
            "group: its cycle types are gone through only up to N = {MAX_PARTITIONED}, not {n}"
        )));
    }
    extend(&mut Vec::new(), 1, n, &rising_product(0, n), visit)
}
