//! What a backend computes: word-size requests, their responses, and the certificates that check them.
//!
//! A kernel is a request type that implements [`Kernel`] in a file of its own, and is named in the list in `request.rs`.

pub mod certificate;
mod convolve;
pub mod examples;
mod family;
mod grid;
mod grundy;
mod hessenberg;
mod lu;
mod matrix_product;
mod newton;
mod primes;
mod processor;
mod request;
mod response;
mod shift;
mod solve;
mod sparse_lu;
mod sparse_stack;
mod stacking;
mod subsets;
#[cfg(test)]
mod tests;

pub use convolve::Convolve;
pub use family::{Family, Latency, sample};
pub use grid::{Front, Grid, Move};
pub use grundy::{Grundy, Rules, Sparsity};
pub use hessenberg::Hessenberg;
pub use lu::{Determinants, Factors, Lu, signed_product};
pub use matrix_product::MatrixProduct;
pub use newton::{Effect, Newton, Register, SeriesTask, Step};
pub use primes::TransformPrimes;
pub use processor::{Completed, GpuCounters, Processor, SharedProcessor};
pub(crate) use request::with_kernel;
pub use request::{Request, Shape};
pub use response::{Output, Response};
pub use shift::Shift;
pub use solve::Solve;
pub use sparse_lu::{GREEDY_NANOSECONDS, Rest, SparseFactors, SparseLu, SparseMethod};
pub use sparse_stack::{Cell, SparseStack};
pub use stacking::StackKey;
pub use subsets::SubsetTransform;

use certificate::Certificate;
use family::{Sampling, Shrinking};
use request::Listed;
use stacking::Stacking;
use std::fmt::Debug;
use std::hash::Hash;

/// The names of the [`Unit`]s, in their order.
pub const UNITS: [&str; 3] = ["multiply-adds", "coefficients", "values"];

/// What a kernel's throughput is counted in.
#[derive(Clone, Copy)]
pub enum Unit {
    MultiplyAdds,
    Coefficients,
    Values,
}

/// The columns that the CPU works on for so many, since it pads the rows of a matrix to whole vectors.
fn padded_cols(cols: usize) -> usize {
    cols.next_multiple_of(16)
}

/// All that is known about a kind of request, short of how to compute it.
pub trait Kernel: Listed {
    type Output: Output;
    /// What requests must have in common to share a GPU's dispatches.
    type Shape: Copy + Debug + Eq + Hash;

    const UNIT: Unit;
    /// Without one, an output can only be checked by computing it again.
    const CERTIFICATE: Option<Certificate<Self>> = None;
    /// How small requests merge into one, if they can.
    const STACKING: Option<Stacking<Self>> = None;
    /// The latency of a group that is no stack.
    const LATENCY: Latency = Latency::Fixed;
    const SAMPLING: Sampling = Sampling::RequestForEachItem;
    /// So many requests must come together to be enough parallel work for a GPU.
    const FEWEST_FOR_GPU: usize = 1;

    fn shape(&self) -> Self::Shape;

    /// The model of its work, against which each machine's speed is measured: roughly its time on one CPU core.
    fn nanoseconds(&self) -> f64;

    /// What it gets done, in [`Self::UNIT`].
    fn amount(&self) -> f64;

    /// The size of its input, or of the table that it fills.
    fn array_bytes(&self) -> usize;

    /// The memory that its output, with evidence, and the CPU's working copies take beyond its input.
    fn working_bytes(&self) -> f64;

    /// An output of the right size with unspecified contents, for a backend to overwrite.
    fn unfilled_output(&self, evidence: bool) -> Self::Output;

    /// Whether the CPU computes and certifies it without any call to rayon, so that any thread may do so.
    fn is_light(&self) -> bool {
        false
    }

    fn is_parallel_enough_for_gpu(&self) -> bool {
        true
    }

    /// Whether its user reads parts of the output that two right backends may fill differently, so that only the
    /// certificate can check them.
    fn has_free_choices(&self) -> bool {
        false
    }

    /// The start of its [`Family`]'s name. Stored timings go by that name.
    fn family(&self, evidence: bool) -> String;

    /// How many independent items it has, such as matrices or rows.
    fn items(&self) -> usize {
        1
    }

    /// The size by which stacks of its items are sorted into families.
    fn item_size(&self) -> usize;

    /// A request like it, on made-up input, with smaller items. `items` is 1 but for [`Sampling::OneRequest`].
    fn sample(&self, shrinking: Shrinking, items: usize) -> Self;

    /// Takes this kernel's output out of the response to one of its requests.
    fn output(response: Response) -> Self::Output {
        Self::Output::take(response).expect("a response to another kernel")
    }

    /// The requests of a group that are, as they must be, all for the same kernel as this one.
    fn with_its_like<'a>(&self, group: &[&'a Request]) -> Vec<&'a Self> {
        group.iter().map(|request| Self::within(request).expect("a group has one shape")).collect()
    }
}
