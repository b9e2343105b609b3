//! Uses modmill as a library: `cargo run --example necklaces`.

use modmill::{Backend, Engine, Error, Options};
use serde_json::json;

fn main() -> Result<(), Error> {
    let mut options = Options::default();
    options.backend = Backend::Cpu;
    let mut engine = Engine::new(options)?;

    let groups = ["cyclic", "dihedral"];
    let job = |group| json!({ "op": "polya", "for": "n=1..10", "group": format!("{group}:$n"), "colors": 2 });
    for (group, answer) in groups.iter().zip(engine.run_all(groups.map(|group| job(group).to_string()))) {
        println!("{group}: {}", answer?);
    }
    Ok(())
}
