//! Sequences that go on by a recurrence: their far terms, and the recurrence that some values suggest.

mod guess;
mod holonomic;
mod shortest;
mod terms;

pub use guess::{Guess, GuessKind, GuessedRecurrence};
pub use terms::Recurrence;
