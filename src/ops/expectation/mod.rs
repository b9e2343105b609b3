//! Probability: expectations, distributions and chains.

mod collect;
mod distribution;
mod markov;
mod moments;
mod patterns;
mod pgf;
mod subsets;
mod sum_moments;

pub use collect::COLLECT;
pub use markov::MARKOV;
pub use moments::{CONDITIONAL, GEOMETRIC, ORDER_STATISTIC};
pub use patterns::PATTERN_RACE;
pub use pgf::PGF;
pub use subsets::{COVER, MIN_MAX};

use super::ring::{Integers, Ring};
use super::{Context, Value};
use crate::arith::Modulus;
use crate::error::{Error, ErrorKind, Result};

/// A checked question, with a formula that works in any ring.
trait Problem: Sync {
    /// Whether some probabilities are only residues, so that there is no exact answer to fall back on.
    fn has_residues(&self) -> bool;

    fn compute<R: Ring>(&self, context: &Context, ring: R) -> impl Future<Output = Result<Value>> + Send;
}

/// A non-unit on the way is not yet an error, since it may cancel: the exact answer decides.
async fn answer(context: &Context, problem: impl Problem, modulus: Option<Modulus>) -> Result<Value> {
    if let Some(modulus) = modulus {
        match problem.compute(context, modulus).await {
            Err(error) if error.kind() == ErrorKind::Undefined && !problem.has_residues() => {}
            outcome => return outcome,
        }
    }
    let exact = problem.compute(context, Integers { answer_modulus: modulus }).await;
    exact.map_err(|error| match error.kind() {
        ErrorKind::Limit if modulus.is_some() => {
            error.at("a denominator has no inverse, so the exact answer is needed")
        }
        _ => error,
    })
}

fn never(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Undefined, format!("{what}, so that never happens"))
}
