//! The short test that a device must pass when it is opened.
//!
//! It has the kernels without a certificate, on their main paths, and a little modular arithmetic.

use super::round::{group_by_shape, select};
use crate::error::{Error, Result};
use crate::kernel::{Processor, Request, examples};

fn requests() -> Vec<Request> {
    use examples::{board, dense_start, game, octal, sparse_start, triangular_system};
    vec![
        game(octal(&[0, 3, 7]), Vec::new(), 40),
        game(octal(&[0, 4, 0, 7]), dense_start(2100), 2140),
        game(octal(&[0, 1, 6]), sparse_start(2100), 2140),
        board(20),
        triangular_system(998_244_353, 5, 20),
    ]
}

/// Compares the `device` with a `reference`, which gets a thread of its own.
pub fn run(device: &mut dyn Processor, reference: &mut dyn Processor) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(Error::device)?;
    let requests = pool.install(requests);
    for members in group_by_shape(&requests) {
        let group = select(&requests, &members);
        let found = device.run(&group, false)?.responses;
        let expected = pool.install(|| reference.run(&group, false))?.responses;
        if found.len() != expected.len() || !found.iter().zip(&expected).all(|(a, b)| a.agrees_with(b)) {
            return Err(Error::verification("the GPU failed its self-test; `modmill probe` shows where"));
        }
    }
    Ok(())
}
