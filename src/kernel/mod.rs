//! What a backend computes: word-size requests, their responses, and the certificates that check them.

pub mod certificate;
mod cost;
mod det;
pub mod examples;
mod family;
mod grid;
mod grundy;
mod linear;
mod product;

pub use cost::UNITS;
pub use det::{Det, Determinants, Factors};
pub use family::{Family, Latency, sample};
pub use grid::{Front, Grid, Move};
pub use grundy::{Grundy, Rules, Sparsity};
pub use linear::{Solve, SubsetTransform};
pub use product::{Convolve, Shift, TransformPrimes};

use crate::arith::{Buffer, Residues};
use crate::error::Result;
use std::time::Duration;

/// One piece of work for a kernel.
#[derive(Debug)]
pub enum Request {
    Det(Det),
    Convolve(Convolve),
    Shift(Shift),
    Grundy(Grundy),
    Grid(Grid),
    Solve(Solve),
    SubsetTransform(SubsetTransform),
}

/// What a kernel gives back.
#[derive(Debug)]
pub enum Response {
    Determinants(Determinants),
    /// Residues, row after row.
    Rows(Residues),
    /// Grundy values.
    Table(Buffer<u32>),
}

/// Requests of one shape can share dispatches. Moduli and exact lengths are per-request data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Det { narrow: bool, order: usize },
    Convolve { narrow: bool, log_len: u32, primes: usize },
    Shift { narrow: bool, transposed: bool, len: usize, primes: usize },
    Grundy,
    Grid,
    Solve { narrow: bool, order: usize, cols: usize },
    SubsetTransform { narrow: bool, len: usize },
}

/// A kernel's request type, tied to the type of its answer.
pub trait Kernel: Into<Request> {
    type Output;

    fn output(response: Response) -> Self::Output;
}

macro_rules! kernels {
    ($($request:ident -> $response:ident($output:ty);)*) => {$(
        impl From<$request> for Request {
            fn from(request: $request) -> Self {
                Self::$request(request)
            }
        }

        impl<'a> TryFrom<&'a Request> for &'a $request {
            type Error = ();

            fn try_from(request: &'a Request) -> Result<Self, ()> {
                if let Request::$request(request) = request { Ok(request) } else { Err(()) }
            }
        }

        impl Kernel for $request {
            type Output = $output;

            fn output(response: Response) -> $output {
                let Response::$response(output) = response else { unreachable!("a response to another kernel") };
                output
            }
        }
    )*};
}
kernels! {
    Det -> Determinants(Determinants);
    Convolve -> Rows(Residues);
    Shift -> Rows(Residues);
    Grundy -> Table(Buffer<u32>);
    Grid -> Table(Buffer<u32>);
    Solve -> Rows(Residues);
    SubsetTransform -> Rows(Residues);
}

impl Request {
    pub fn shape(&self) -> Shape {
        match self {
            Self::Det(det) => Shape::Det { narrow: det.ring.modulus.is_narrow(), order: det.order },
            Self::Convolve(product) => Shape::Convolve {
                narrow: product.modulus.is_narrow(),
                log_len: product.product_len().next_power_of_two().ilog2(),
                primes: product.primes().as_slice().len(),
            },
            Self::Shift(shift) => Shape::Shift {
                narrow: shift.modulus.is_narrow(),
                transposed: shift.transposed,
                len: shift.len,
                primes: shift.primes().as_slice().len(),
            },
            Self::Grundy(_) => Shape::Grundy,
            Self::Grid(_) => Shape::Grid,
            Self::Solve(solve) => {
                Shape::Solve { narrow: solve.modulus.is_narrow(), order: solve.order, cols: solve.cols() }
            }
            Self::SubsetTransform(sums) => {
                Shape::SubsetTransform { narrow: sums.modulus.is_narrow(), len: sums.values.len() }
            }
        }
    }

    /// A response of the right size with unspecified contents, for a backend to overwrite.
    pub fn unfilled_response(&self, evidence: bool) -> Response {
        let rows = |modulus, len| Response::Rows(Residues::scratch(modulus, len));
        match self {
            Self::Det(det) => Response::Determinants(Determinants {
                values: Residues::scratch(det.ring.modulus, det.count()),
                factors: det.needs_factors(evidence).then(|| Factors {
                    lu: Residues::scratch(det.ring.modulus, det.entries.len()),
                    stride: det.order,
                    swaps: Buffer::scratch(det.count() * det.order),
                }),
            }),
            Self::Convolve(product) => rows(product.modulus, product.rows() * product.product_len()),
            Self::Shift(shift) => rows(shift.modulus, shift.values.len()),
            Self::Solve(solve) => rows(solve.modulus, solve.sides.len()),
            Self::SubsetTransform(sums) => rows(sums.modulus, sums.values.len()),
            Self::Grundy(game) => Response::Table(Buffer::scratch(game.len - game.known.len())),
            Self::Grid(grid) => Response::Table(Buffer::scratch(grid.rows * grid.cols)),
        }
    }
}

impl Response {
    /// Whether two backends found the same answer. Their factors may differ, since pivots are a free choice.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Determinants(a), Self::Determinants(b)) => a.values == b.values,
            (Self::Rows(a), Self::Rows(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            _ => false,
        }
    }
}

/// What a group cost on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounters {
    pub dispatches: u64,
    pub readbacks: u64,
    pub bytes_up: u64,
    pub bytes_down: u64,
    /// Compiling shaders.
    pub compiling: Duration,
    /// These two are measured only by a device that is being profiled, the second by its timestamps if it has them.
    pub transferring: Duration,
    pub in_kernels: Duration,
}

impl std::ops::AddAssign for GpuCounters {
    fn add_assign(&mut self, other: Self) {
        self.dispatches += other.dispatches;
        self.readbacks += other.readbacks;
        self.bytes_up += other.bytes_up;
        self.bytes_down += other.bytes_down;
        self.compiling += other.compiling;
        self.transferring += other.transferring;
        self.in_kernels += other.in_kernels;
    }
}

/// A finished group.
pub struct Completed {
    /// One for each request, in order.
    pub responses: Vec<Response>,
    /// Computation and transfers, without shader compilation.
    pub elapsed: Duration,
    /// Present when a GPU did the work.
    pub gpu: Option<GpuCounters>,
}

/// Something that runs kernels.
pub trait Processor: Send {
    /// Runs requests of one [`Shape`], within its limits. With `evidence`, responses carry what certificates need.
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed>;
}
