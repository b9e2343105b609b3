//! Probability: expectations, distributions and chains.

mod chain;
mod collect;
mod conditional;
mod distribution;
mod markov;
mod merged;
mod moments;
mod patterns;
mod pgf;
mod problem;
mod race;
mod subsets;
mod sum_moments;

pub use collect::Collect;
pub use conditional::{Conditional, Conditionals};
pub use markov::{Absorption, Markov};
pub use moments::{Geometric, Moments, OrderStatistic};
pub use pgf::{Pgf, SumDistribution};
pub use race::{Letters, PatternRace, Patterns, RaceOdds};
pub use subsets::{Cover, MinMax};
