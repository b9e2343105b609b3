//! What determinants count.

mod paths;
mod power_sum;
mod trees;

pub use paths::{LGV_DAG, LGV_GRID};
pub use trees::SPANNING_TREES;

use crate::arith::Modulus;
use crate::error::Result;
use crate::memory::MemoryLimit;

/// Refuses a matrix that could not be built and factored.
fn admit_matrix(memory: MemoryLimit, modulus: Option<Modulus>, order: usize) -> Result<()> {
    let entry_bytes = if modulus.is_some() { 16.0 } else { 48.0 };
    memory.admit(entry_bytes * (order as f64).powi(2), format_args!("a matrix of order {order}"))
}
