//! Uses modmill as a library: `cargo run --example necklaces`.

use modmill::operations::Polya;
use modmill::{Backend, Engine, Error, Options};

fn main() -> Result<(), Error> {
    let mut options = Options::default();
    options.backend = Backend::Cpu;
    let mut engine = Engine::new(options)?;

    for group in ["cyclic", "dihedral"] {
        let necklaces = (1..=10).map(|beads| Polya::new().group(format!("{group}:{beads}")).colors(2));
        print!("{group}:");
        for count in engine.compute_all(necklaces) {
            print!(" {}", count?);
        }
        println!();
    }
    Ok(())
}
