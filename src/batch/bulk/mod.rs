//! The result file of a long run, and how it is taken up again or joined with others.

mod dependents;
mod merge;
mod recall;
mod reopening;
mod repair;
mod results_file;
mod resume;
mod stale;
mod stored;

pub use merge::merge;
pub use repair::Repair;
pub use results_file::{Existing, ResultsFile};
pub use resume::{Audit, CurrentJobs};
pub use stored::StoredLines;
