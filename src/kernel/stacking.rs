//! Merging small requests into a stack, which shares vectors, inversions and certificates among their items.

use super::{Kernel, Output, Request, Response, Shape, with_kernel};
use crate::arith::{Modulus, Residues};
use std::ops::Range;

/// How a kernel's requests merge. The merged request has the items of all its parts, in order.
pub struct Stacking<K: Kernel> {
    /// `None` for a request that gains nothing by merging.
    pub parameters: fn(&K) -> Option<Parameters>,
    /// Joins requests with one shape and the same parameters.
    pub merge: fn(&[&K]) -> K,
    /// The part of a merged request's output that has these items. The request given is one of its parts.
    pub slice: fn(&K, &K::Output, Range<usize>) -> K::Output,
}

/// What requests of one shape must also have in common to merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameters {
    pub modulus: u64,
    /// Whatever else the kernel applies to all items of a request.
    pub setting: u64,
}

/// Requests with equal keys can merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackKey {
    shape: Shape,
    parameters: Parameters,
}

impl Request {
    /// A stack is a copy of its members, so only those with arrays up to this size are merged.
    pub const LARGEST_STACKED_BYTES: usize = 8 << 10;

    /// What being merged may add to its working memory: its part of the stack, and of the stack's response.
    pub fn stacking_bytes(&self) -> f64 {
        let bytes = self.array_bytes();
        if bytes <= Self::LARGEST_STACKED_BYTES { 2.0 * bytes as f64 } else { 0.0 }
    }

    /// `Some` for a small request that gains from being merged with its like.
    pub fn stack_key(&self) -> Option<StackKey> {
        fn of_kernel<K: Kernel>(request: &K) -> Option<Parameters> {
            (K::STACKING?.parameters)(request)
        }
        let parameters = with_kernel!(self, request => of_kernel(request))?;
        Some(StackKey { shape: self.shape(), parameters })
    }

    /// One request with the items of all `parts`. There is at least one, and they have one [key](Self::stack_key).
    pub fn merge(parts: &[&Self]) -> Self {
        fn of_kernel<K: Kernel>(parts: &[&K]) -> Request {
            (stacking::<K>().merge)(parts).into()
        }
        debug_assert!(parts.iter().all(|part| part.stack_key() == parts[0].stack_key()));
        with_kernel!(parts[0], first => of_kernel(&first.with_its_like(parts)))
    }

    /// The response to each of the `parts`, from the response to their [merge](Self::merge).
    pub fn split(parts: &[&Self], merged: Response) -> Vec<Response> {
        fn of_kernel<K: Kernel>(parts: &[&K], merged: Response) -> Vec<Response> {
            let merged = K::output(merged);
            let mut first = 0;
            let take_next = |part: &&K| {
                let items = first..first + part.items();
                first = items.end;
                (stacking::<K>().slice)(part, &merged, items).into_response()
            };
            parts.iter().map(take_next).collect()
        }
        with_kernel!(parts[0], first => of_kernel(&first.with_its_like(parts), merged))
    }
}

fn stacking<K: Kernel>() -> Stacking<K> {
    K::STACKING.expect("only requests with a stack key are merged")
}

/// The arrays, one after another.
pub fn concatenate<'a>(modulus: Modulus, arrays: impl Iterator<Item = &'a Residues> + Clone) -> Residues {
    let mut joined = Residues::scratch(modulus, arrays.clone().map(Residues::len).sum());
    let mut unwritten = joined.bytes_mut();
    for bytes in arrays.map(Residues::bytes) {
        unwritten.split_off_mut(..bytes.len()).expect("the lengths were added up").copy_from_slice(bytes);
    }
    joined
}

/// Where some items lie in an array with `size` elements for each.
pub fn elements(items: &Range<usize>, size: usize) -> Range<usize> {
    items.start * size..items.end * size
}
