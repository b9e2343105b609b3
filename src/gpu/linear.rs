//! Triangular systems and subset sums on the device, in place.

use super::program::{Arithmetic, Program, program};
use super::recording::{LANES, Recording};
use super::ring::Ring;
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Solve, SubsetTransform};
use bytemuck::{Pod, Zeroable};

/// As in `linear/shared.wgsl` and `linear/subsets.wgsl`.
const WIDTH: usize = 32;
const BITS_PER_PASS: usize = 4;

/// `Request` in `linear/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Descriptor {
    ring: Ring,
    end: u32,
    padding: u32,
}

/// A request: the values that are transformed, and the constant matrix if there is one.
struct Operands<'a> {
    modulus: Modulus,
    values: &'a Residues,
    lower: &'a [u8],
}

/// A program and its `Params`, which start with the invocations for each request.
type Step = (Program, [usize; 4]);

pub fn solve(recording: &mut Recording, requests: &[&Solve]) -> Result<Vec<Residues>> {
    let (n, cols, arithmetic) = (requests[0].order, requests[0].cols(), Arithmetic::of(requests[0].modulus));
    let steps = (0..n).step_by(WIDTH).flat_map(|first| {
        let below = n.saturating_sub(first + WIDTH) * cols;
        [
            (program!("linear/shared", "linear/solve_panel", arithmetic), [cols, n, cols, first]),
            (program!("linear/shared", "linear/solve_below", arithmetic), [below, n, cols, first]),
        ]
    });
    let operands = requests.iter().map(|solve| Operands {
        modulus: solve.modulus,
        values: &solve.sides,
        lower: solve.lower.bytes(),
    });
    run(recording, operands.collect(), steps.filter(|(_, params)| params[0] > 0).collect())
}

pub fn subset_sums(recording: &mut Recording, requests: &[&SubsetTransform]) -> Result<Vec<Residues>> {
    let (bits, arithmetic) = (requests[0].values.len().ilog2() as usize, Arithmetic::of(requests[0].modulus));
    let steps = (0..bits.max(1)).step_by(BITS_PER_PASS).map(|first| {
        let count = BITS_PER_PASS.min(bits - first);
        (program!("linear/shared", "linear/subsets", arithmetic), [1 << (bits - count), bits, count, first])
    });
    let operands = requests.iter().map(|sums| Operands { modulus: sums.modulus, values: &sums.values, lower: &[] });
    run(recording, operands.collect(), steps.collect())
}

fn run(recording: &mut Recording, requests: Vec<Operands>, steps: Vec<Step>) -> Result<Vec<Residues>> {
    let (bytes, lower_bytes) = (requests[0].values.bytes().len(), requests[0].lower.len());
    let mut results = Vec::new();
    for batch in requests.chunks(recording.binding_bytes() / bytes.max(lower_bytes).max(size_of::<Descriptor>())) {
        let describe =
            |(request, end): (&Operands, u32)| Descriptor { ring: Ring::new(request.modulus), end, padding: 0 };
        let descriptors = recording.upload(&batch.iter().zip(1..).map(describe).collect::<Vec<_>>());
        let (values, lower) = (recording.allocate(batch.len() * bytes), recording.allocate(batch.len() * lower_bytes));
        recording.write_all(&values, batch.iter().map(|request| request.values.bytes()));
        recording.write_all(&lower, batch.iter().map(|request| request.lower));
        for &(program, params) in &steps {
            let groups = (batch.len() * params[0]).div_ceil(LANES);
            recording.dispatch(program, groups, &params.map(|param| param as u32), &[&descriptors, &values, &lower])?;
            recording.submit();
        }
        recording.read_back(&[(&values, 0..batch.len() * bytes)], |downloads| {
            for (request, download) in batch.iter().zip(downloads[0].chunks(bytes)) {
                results
                    .push_mut(Residues::scratch(request.modulus, request.values.len()))
                    .bytes_mut()
                    .copy_from_slice(download);
            }
        })?;
    }
    Ok(results)
}
