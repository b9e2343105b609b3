//! Determinants that are polynomials.

mod characteristic;
mod determinant;
mod geometric;
mod layers;
mod operations;

pub use determinant::PolynomialDeterminant;
pub use layers::{Layers, Place};
pub use operations::{Charpoly, PolyDet};
