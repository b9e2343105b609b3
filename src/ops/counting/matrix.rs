//! The memory of the matrix whose determinant is the count.

use crate::arith::Modulus;
use crate::error::Result;
use crate::memory::Reservation;
use crate::ops::context::Context;
use dashu_int::IBig;

/// Reserves the matrix, and refuses it at once if there would be no room to build and factor it.
pub fn reserve_matrix(context: &Context, modulus: Option<Modulus>, order: usize) -> Result<Reservation> {
    let entries = (order as f64).powi(2);
    let what = format!("a matrix of order {order}");
    let peak_entry_bytes = if modulus.is_some() { 16.0 } else { 48.0 };
    context.memory().admit(peak_entry_bytes * entries, &what)?;
    context.reserve(modulus.map_or(size_of::<IBig>(), Modulus::word_bytes) as f64 * entries, &what)
}
