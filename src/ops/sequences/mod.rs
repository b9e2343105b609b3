//! Products, Taylor shifts and binomial transforms of sequences.

mod convolve;
mod kronecker;
mod product;
mod shift;
mod transforms;

pub use convolve::{Convolve, check_len, multiply_entries};
pub use kronecker::{sum_of_products, term_nanoseconds};
pub use product::{coefficients, working_bytes as product_bytes};
pub use shift::Shifting;
pub use transforms::{Binomial, BinomialForm, Direction, Offset, TaylorShift};
