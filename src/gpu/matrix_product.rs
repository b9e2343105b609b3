//! Matrix products on the device, with an invocation for each entry.

use super::kernels::GpuKernel;
use super::program::{Arithmetic, Shader, shader_struct};
use super::ring::RingDescriptor;
use super::{Capacity, LANES, Load, OVERLAPPED_BYTES, Recording};
use crate::arith::Residues;
use crate::error::Result;
use crate::kernel::MatrixProduct;

/// The loop passes of an invocation, which keep a dispatch short however deep the product is.
const TERMS_PER_DISPATCH: usize = 1024;

shader_struct! {
    struct Params is Params in MATRIX_PRODUCT {
        rows: u32,
        depth: u32,
        cols: u32,
        first_term: u32,
        end_term: u32,
    }
}

/// The sizes of A, B and their product.
fn matrix_bytes(request: &MatrixProduct) -> [usize; 3] {
    [request.a.bytes().len(), request.b.bytes().len(), request.rows * request.cols * request.modulus.word_bytes()]
}

impl GpuKernel for MatrixProduct {
    fn fits(&self, capacity: Capacity) -> bool {
        matrix_bytes(self).into_iter().all(|bytes| bytes <= capacity.binding_bytes)
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Residues],
    ) -> Result<()> {
        let Self { modulus, rows, depth, cols, .. } = *requests[0];
        let program = Shader::MATRIX_PRODUCT.with(Arithmetic::of(modulus));
        let bytes = matrix_bytes(requests[0]);
        let fitting = recording.binding_bytes() / bytes.into_iter().fold(size_of::<RingDescriptor>(), usize::max);
        let batch_len = fitting.min(OVERLAPPED_BYTES / bytes.iter().sum::<usize>()).max(1);
        for (batch, outputs) in requests.chunks(batch_len).zip(outputs.chunks_mut(batch_len)) {
            let descriptors = recording.upload(&RingDescriptor::list(batch.iter().map(|request| request.modulus)))?;
            let [a_bytes, b_bytes, product_bytes] = bytes.map(|bytes| batch.len() * bytes);
            let a = recording.allocate(a_bytes)?;
            let b = recording.allocate(b_bytes)?;
            let product = recording.allocate(product_bytes)?;
            recording.write_all(a, batch.iter().map(|request| request.a.bytes()))?;
            recording.write_all(b, batch.iter().map(|request| request.b.bytes()))?;
            for first_term in (0..depth).step_by(TERMS_PER_DISPATCH) {
                let end_term = depth.min(first_term + TERMS_PER_DISPATCH);
                let params = Params {
                    rows: rows as u32,
                    depth: depth as u32,
                    cols: cols as u32,
                    first_term: first_term as u32,
                    end_term: end_term as u32,
                };
                // The reduction at the end counts for a few terms.
                let load = Load::even((batch.len() * rows * cols).div_ceil(LANES), end_term - first_term + 4);
                recording.dispatch(program, load, bytemuck::cast_slice(&[params]), &[descriptors, a, b, product])?;
            }
            recording.read_all(product, 0, outputs.iter_mut().map(Residues::bytes_mut))?;
            recording.end_batch();
        }
        Ok(())
    }
}
