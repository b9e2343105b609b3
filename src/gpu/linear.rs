//! Triangular systems and subset sums on the device, in place.

use super::program::{Arithmetic, Shader};
use super::ring::Ring;
use super::{LANES, Load, OVERLAPPED_BYTES, Recording};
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

/// One kernel over a whole batch.
struct Step {
    shader: Shader,
    passes: usize,
    /// `Params` in `linear/shared.wgsl`, which start with the invocations for each request.
    params: [usize; 4],
}

pub fn solve<'out>(recording: &mut Recording<'_, 'out>, requests: &[&Solve], found: Vec<&'out mut [u8]>) -> Result<()> {
    let (n, cols) = (requests[0].order, requests[0].cols());
    let mut steps = Vec::new();
    for first in (0..n).step_by(WIDTH) {
        let rows = WIDTH.min(n - first);
        steps.push(Step { shader: Shader::SOLVE_PANEL, passes: rows * (rows + 1) / 2, params: [cols, n, cols, first] });
        let below = (n - first - rows) * cols;
        if below > 0 {
            steps.push(Step { shader: Shader::SOLVE_BELOW, passes: WIDTH, params: [below, n, cols, first] });
        }
    }
    let operands = requests.iter().map(|solve| Operands {
        modulus: solve.modulus,
        values: &solve.sides,
        lower: solve.lower.bytes(),
    });
    run(recording, operands.collect(), &steps, found)
}

pub fn subset_sums<'out>(
    recording: &mut Recording<'_, 'out>,
    requests: &[&SubsetTransform],
    found: Vec<&'out mut [u8]>,
) -> Result<()> {
    let bits = requests[0].values.len().ilog2() as usize;
    let steps = (0..bits.max(1)).step_by(BITS_PER_PASS).map(|first| {
        let count = BITS_PER_PASS.min(bits - first);
        Step { shader: Shader::SUBSETS, passes: 4 << count, params: [1 << (bits - count), bits, count, first] }
    });
    let operands = requests.iter().map(|sums| Operands { modulus: sums.modulus, values: &sums.values, lower: &[] });
    run(recording, operands.collect(), &steps.collect::<Vec<_>>(), found)
}

fn run<'out>(
    recording: &mut Recording<'_, 'out>,
    requests: Vec<Operands>,
    steps: &[Step],
    found: Vec<&'out mut [u8]>,
) -> Result<()> {
    let arithmetic = Arithmetic::of(requests[0].modulus);
    let (bytes, lower_bytes) = (requests[0].values.bytes().len(), requests[0].lower.len());
    let fitting = recording.binding_bytes() / bytes.max(lower_bytes).max(size_of::<Descriptor>());
    let mut found = found.into_iter();
    for batch in requests.chunks(fitting.min(OVERLAPPED_BYTES / (bytes + lower_bytes)).max(1)) {
        let describe =
            |(request, end): (&Operands, u32)| Descriptor { ring: Ring::new(request.modulus), end, padding: 0 };
        let descriptors = recording.upload(&batch.iter().zip(1..).map(describe).collect::<Vec<_>>())?;
        let values = recording.allocate(batch.len() * bytes)?;
        let lower = recording.allocate(batch.len() * lower_bytes)?;
        recording.write_all(values, batch.iter().map(|request| request.values.bytes()))?;
        recording.write_all(lower, batch.iter().map(|request| request.lower))?;
        for step in steps {
            let load = Load::even((batch.len() * step.params[0]).div_ceil(LANES), step.passes);
            let params = step.params.map(|param| param as u32);
            recording.dispatch(step.shader.with(arithmetic), load, &params, &[descriptors, values, lower])?;
        }
        recording.read_all(values, 0, found.by_ref().take(batch.len()))?;
        recording.end_batch();
    }
    Ok(())
}
