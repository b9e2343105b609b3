//! A batch engine for exact combinatorics on CPU and GPU.
//!
//! An [`Engine`] runs the same jobs as the `modmill` command, written as JSON.
//!
//! ```
//! use modmill::{Engine, Options};
//!
//! let mut engine = Engine::new(Options::default())?;
//! let derangements = engine.run(r#"{"op": "binomial", "form": "at-most", "values": [1, 1, 2, 6, 24]}"#)?;
//! assert_eq!(derangements.to_string(), "1 0 1 2 9");
//! # Ok::<(), modmill::Error>(())
//! ```

mod arith;
mod batch;
mod cancel;
#[cfg(feature = "cli")]
mod cli;
mod cpu;
mod disk;
mod engine;
mod error;
mod expr;
mod formats;
mod gpu;
mod kernel;
mod memory;
mod ops;
#[cfg(feature = "cli")]
mod probe;
mod schedule;
#[cfg(test)]
mod testing;

pub use batch::Answer;
pub use cancel::Cancellation;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub use cpu::methods::print_table as print_method_table;
pub use engine::{Engine, Options};
pub use error::{Error, ErrorKind};
pub use schedule::{Backend, Verify};
