//! The expression language of ranges, formulas, game rules and layouts.

mod adic;
mod formula;
mod number;
mod parser;
mod ranges;
pub mod spelling;
mod template;
#[cfg(test)]
mod tests;
mod tree;

pub use formula::Formula;
pub use number::Number;
pub use parser::{Names, Parser};
pub use ranges::{Axis, Outline, Ranges};
pub use template::Template;
pub use tree::Expr;
