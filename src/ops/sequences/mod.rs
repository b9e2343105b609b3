//! Products, Taylor shifts and binomial transforms of sequences.

mod convolve;
mod product;
mod shift;
mod transforms;

pub use convolve::{Convolve, multiply_entries};
pub use product::working_bytes as product_bytes;
pub use transforms::{Binomial, BinomialForm, Direction, TaylorShift};
