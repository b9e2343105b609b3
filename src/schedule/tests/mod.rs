//! The scheduler against stand-ins for its workers: faulty ones that compute, and simulated ones that only keep time.

mod cancellation;
mod checks;
mod faults;
mod routing;
mod several_gpus;
mod sharing;
mod side_by_side;
mod small_requests;
mod stand_in;
