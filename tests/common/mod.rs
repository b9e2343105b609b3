//! What the tests of the mathematics share.

use modmill::{Engine, Options};
use serde_json::Value;

pub fn engine() -> Engine {
    Engine::new(Options::default()).unwrap()
}

/// The value of a job that must succeed.
pub fn ask(engine: &mut Engine, job: &Value) -> Value {
    let answer = engine.run(&job.to_string()).unwrap_or_else(|error| panic!("{job}: {error}"));
    serde_json::from_str(&answer.json()).unwrap()
}
