//! Triangular systems and subset sums on the device, in place.

use super::kernels::GpuKernel;
use super::program::{Arithmetic, Shader, shader_struct};
use super::ring::RingDescriptor;
use super::{Capacity, LANES, Load, OVERLAPPED_BYTES, Recording};
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Solve, SubsetTransform};

/// As in `linear/shared.wgsl` and `linear/subsets.wgsl`.
const WIDTH: usize = 32;
const BITS_PER_PASS: usize = 4;

shader_struct! {
    /// `linear/shared.wgsl` says what these mean to each shader.
    struct Params is Params in SUBSETS {
        /// Invocations for each request.
        each: u32,
        size: u32,
        count: u32,
        first: u32,
    }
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
    params: Params,
}

impl GpuKernel for Solve {
    fn fits(&self, capacity: Capacity) -> bool {
        self.lower.bytes().len().max(self.sides.bytes().len()) <= capacity.binding_bytes
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Residues],
    ) -> Result<()> {
        let n = requests[0].order;
        let cols = requests[0].cols();
        let mut steps = Vec::new();
        for first in (0..n).step_by(WIDTH) {
            let params =
                |each: usize| Params { each: each as u32, size: n as u32, count: cols as u32, first: first as u32 };
            let rows = WIDTH.min(n - first);
            steps.push(Step { shader: Shader::SOLVE_PANEL, passes: rows * (rows + 1) / 2, params: params(cols) });
            let entries_below = (n - first - rows) * cols;
            if entries_below > 0 {
                steps.push(Step { shader: Shader::SOLVE_BELOW, passes: WIDTH, params: params(entries_below) });
            }
        }
        let operands = requests.iter().map(|solve| Operands {
            modulus: solve.modulus,
            values: &solve.sides,
            lower: solve.lower.bytes(),
        });
        run(recording, operands.collect(), &steps, outputs)
    }
}

impl GpuKernel for SubsetTransform {
    fn fits(&self, capacity: Capacity) -> bool {
        self.values.bytes().len() <= capacity.binding_bytes
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Residues],
    ) -> Result<()> {
        let bits = requests[0].values.len().ilog2();
        let steps = (0..bits.max(1)).step_by(BITS_PER_PASS).map(|first| {
            let count = (bits - first).min(BITS_PER_PASS as u32);
            let params = Params { each: 1 << (bits - count), size: bits, count, first };
            Step { shader: Shader::SUBSETS, passes: 4 << count, params }
        });
        let operands = requests.iter().map(|sums| Operands { modulus: sums.modulus, values: &sums.values, lower: &[] });
        run(recording, operands.collect(), &steps.collect::<Vec<_>>(), outputs)
    }
}

fn run<'out>(
    recording: &mut Recording<'_, 'out>,
    requests: Vec<Operands>,
    steps: &[Step],
    outputs: &'out mut [Residues],
) -> Result<()> {
    let arithmetic = Arithmetic::of(requests[0].modulus);
    let bytes = requests[0].values.bytes().len();
    let lower_bytes = requests[0].lower.len();
    let fitting = recording.binding_bytes() / bytes.max(lower_bytes).max(size_of::<RingDescriptor>());
    let mut found = outputs.iter_mut().map(Residues::bytes_mut);
    for batch in requests.chunks(fitting.min(OVERLAPPED_BYTES / (bytes + lower_bytes)).max(1)) {
        let descriptors = recording.upload(&RingDescriptor::list(batch.iter().map(|request| request.modulus)))?;
        let values = recording.allocate(batch.len() * bytes)?;
        let lower = recording.allocate(batch.len() * lower_bytes)?;
        recording.write_all(values, batch.iter().map(|request| request.values.bytes()))?;
        recording.write_all(lower, batch.iter().map(|request| request.lower))?;
        for step in steps {
            let load = Load::even((batch.len() * step.params.each as usize).div_ceil(LANES), step.passes);
            let params = bytemuck::cast_slice(std::slice::from_ref(&step.params));
            recording.dispatch(step.shader.with(arithmetic), load, params, &[descriptors, values, lower])?;
        }
        recording.read_all(values, 0, found.by_ref().take(batch.len()))?;
        recording.end_batch();
    }
    Ok(())
}
