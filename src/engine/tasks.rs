//! What a front end hands the engine: numbered tasks, each of which is one operation.

use super::meta::Meta;
use crate::error::Result;
use crate::ops::{Context, Running, Value};

/// A task's answer, and how it was computed.
pub type Outcome<T = Value> = Result<(T, Meta)>;

pub trait Tasks: Sync {
    type Output: Send + 'static;

    /// A rough estimate of a task's memory, before it has started.
    fn weight(&self, index: usize) -> f64;

    /// Loads its input. A task that found too little memory beside others is started again.
    fn start(&self, index: usize, context: Context) -> Result<Running<Self::Output>>;

    /// The memory of an answer that is let go once it has been passed on.
    fn bytes(output: &Self::Output) -> usize;

    /// The memory of the answers so far, if they are all kept until the last one is there.
    fn kept_bytes(&self) -> Option<u64> {
        None
    }

    /// What a dry run gives in place of an answer.
    fn stand_in() -> Self::Output;
}
