//! The scheduler against stand-ins for the two sides: faulty ones that compute, and simulated ones that only keep time.

mod checks;
mod faults;
mod routing;
mod sharing;
mod stand_in;
