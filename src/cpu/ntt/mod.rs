//! Polynomial products and shifts.

mod butterflies;
mod multiplier;
mod scaling;
mod transform;
mod twiddles;

pub use twiddles::TwiddleCache;

use super::simd::{Simd, vectorized};
use super::{CpuKernel, Resources};
use crate::arith::{Buffer, Residues, Word, map_words};
use crate::error::Result;
use crate::kernel::{Convolve, Shift};
use multiplier::{Multiplier, PIECE, for_pieces};
use rayon::prelude::*;
use scaling::{Scaling, Vectorized};

impl CpuKernel for Convolve {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Residues> {
        Ok(convolve(simd, resources.twiddles, self))
    }
}

impl CpuKernel for Shift {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Residues> {
        Ok(shift(simd, resources.twiddles, self))
    }
}

fn convolve<S: Simd>(simd: S, cache: &TwiddleCache, request: &Convolve) -> Residues {
    fn copy<W: Word>(words: &[W]) -> impl Fn(usize, &mut [W]) + Sync {
        |first, piece| piece.copy_from_slice(&words[first..][..piece.len()])
    }
    map_words!(&request.b, b => {
        let multiplier = Multiplier::new(simd, cache, request.modulus, request.a_len, b.len(), copy(b));
        map_rows(&multiplier, request.a.words(), request.a_len, request.product_len(), |product, row, out| {
            multiplier.multiply(product, copy(row));
            for_pieces(out, |first, piece| multiplier.read(product, first, piece));
        })
    })
}

fn shift<S: Simd>(simd: S, cache: &TwiddleCache, request: &Shift) -> Residues {
    if request.len <= Shift::PASCAL_LEN {
        map_words!(&request.values, values => shift_by_pascal(request, values))
    } else if request.modulus.is_narrow() {
        Residues::Narrow(shift_by_factorials(simd, cache, Vectorized::new(simd, request.modulus), request))
    } else {
        Residues::Wide(shift_by_factorials(simd, cache, request.modulus, request))
    }
}

fn map_rows<S: Simd, W: Word>(
    multiplier: &Multiplier<S>,
    rows: &[W],
    row_len: usize,
    out_len: usize,
    compute: impl Fn(&mut multiplier::Product, &[W], &mut [W]) + Sync,
) -> Buffer<W> {
    let mut out = Buffer::scratch(rows.len() / row_len * out_len);
    let rows = rows.par_chunks(row_len).zip(out.par_chunks_mut(out_len)).with_min_len(PIECE.div_ceil(out_len));
    rows.for_each_init(|| multiplier.workspace(), |product, (row, out)| compute(product, row, out));
    out
}

fn shift_by_pascal<W: Word>(request: &Shift, values: &[W]) -> Buffer<W> {
    let (modulus, len) = (request.modulus, request.len);
    let add_multiple = |x: W, y: W| W::truncate(modulus.add(x.into(), modulus.mul(y.into(), request.by)));
    let mut out = Buffer::copy_of(values);
    out.par_chunks_mut(len).with_min_len(PIECE / len).for_each(|row| {
        // Each pass runs in the order that reads only the values of the pass before.
        for pass in 1..len {
            if request.transposed {
                (pass..len).rev().for_each(|i| row[i] = add_multiple(row[i], row[i - 1]));
            } else {
                (len - pass..len).for_each(|i| row[i - 1] = add_multiple(row[i - 1], row[i]));
            }
        }
    });
    out
}

/// k! g(k) is the correlation of i! f(i) with by^i / i!; transposed, g(k) / k! is the product of f(i) / i! with it.
fn shift_by_factorials<S: Simd, A: Scaling>(
    simd: S,
    cache: &TwiddleCache,
    scaling: A,
    request: &Shift,
) -> Buffer<A::Word> {
    let (modulus, len) = (request.modulus, request.len);
    let (factorials, cofactorials) = rayon::join(|| scaling.factorials(len), || scaling.cofactorials(len));
    // Either way, each term has two cofactorials in it.
    let inverse = modulus.inverse(factorials[len - 1].into()).expect("the length is at most the least prime factor");
    let correction = modulus.pow(modulus.mul(inverse, scaling.unit()), 2);
    let exponential = |first: usize, piece: &mut [A::Word]| {
        scaling.geometric(piece, modulus.mul(correction, modulus.pow(request.by, first as u64)), request.by);
        scaling.multiply(piece, &cofactorials[first..]);
    };
    let multiplier = Multiplier::new(simd, cache, modulus, len, len, exponential);

    let (before, after) = if request.transposed { (&cofactorials, &factorials) } else { (&factorials, &cofactorials) };
    // A correlation is a product with one factor and the result reversed.
    let mirrored = |first: usize, piece: &[A::Word]| if request.transposed { first } else { len - first - piece.len() };
    let mirror = |piece: &mut [A::Word]| {
        if !request.transposed {
            vectorized!(simd, piece.reverse());
        }
    };
    map_rows(&multiplier, request.values.words(), len, len, |product, row, out| {
        multiplier.multiply(product, |first: usize, piece: &mut [A::Word]| {
            let first = mirrored(first, piece);
            piece.copy_from_slice(&row[first..][..piece.len()]);
            scaling.multiply(piece, &before[first..]);
            mirror(piece);
        });
        for_pieces(out, |first, piece| {
            multiplier.read(product, mirrored(first, piece), piece);
            mirror(piece);
            scaling.multiply(piece, &after[first..]);
        });
    })
}
