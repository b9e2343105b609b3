//! What the tests of the mathematics share.

use modmill::{Engine, Options};
use serde_json::Value;

pub fn engine() -> Engine {
    Engine::new(Options::default()).unwrap()
}

pub fn ask(engine: &mut Engine, job: &Value) -> Value {
    serde_json::from_str(&engine.run(&job.to_string()).unwrap_or_else(|error| panic!("{job}: {error}")).json()).unwrap()
}
