//! What kernels give back.

use super::{Determinants, SparseFactors};
use crate::arith::{Buffer, Residues};

/// The output of any kernel.
#[derive(Debug)]
pub enum Response {
    Determinants(Determinants),
    Sparse(SparseFactors),
    /// Residues, row after row.
    Rows(Residues),
    /// Grundy values.
    Table(Buffer<u32>),
}

impl Response {
    /// Whether two backends found the same answer. Their factors may differ, since pivots are a free choice.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Determinants(a), Self::Determinants(b)) => a.values == b.values && a.pivot_cols() == b.pivot_cols(),
            (Self::Rows(a), Self::Rows(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            _ => false,
        }
    }
}

/// A type that a [`Response`] can hold.
pub trait Output: Sized {
    fn into_response(self) -> Response;
    fn take(response: Response) -> Option<Self>;
    fn within(response: &Response) -> Option<&Self>;
}

macro_rules! outputs {
    ($($variant:ident($output:ty)),+) => {$(
        impl Output for $output {
            fn into_response(self) -> Response {
                Response::$variant(self)
            }

            fn take(response: Response) -> Option<Self> {
                if let Response::$variant(output) = response { Some(output) } else { None }
            }

            fn within(response: &Response) -> Option<&Self> {
                if let Response::$variant(output) = response { Some(output) } else { None }
            }
        }
    )+};
}
outputs!(Determinants(Determinants), Sparse(SparseFactors), Rows(Residues), Table(Buffer<u32>));
