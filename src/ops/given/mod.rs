//! The types of fields that are neither numbers nor plain arrays, as a caller gives them.

mod edges;
mod expression;
mod heap_game;
mod moves;
mod texts;
mod values;

pub use edges::{EdgeForm, EdgeRows, Edges};
pub use expression::{Bound, Expression};
pub use heap_game::{CompiledRule, GameDescription, HeapGame, OwnRules, Rule};
pub use moves::{MoveLists, Moves};
pub use texts::Texts;
pub use values::{List, Values};
