//! Determinants modulo any number.

use crate::arith::{Modulus, Residues, factorize, join_prime_powers};
use crate::error::Result;
use crate::kernel::Lu;
use crate::ops::Context;

/// Eliminates modulo each prime power, where pivots always exist, and joins the results.
pub async fn modular(
    context: &Context,
    modulus: Modulus,
    count: usize,
    order: usize,
    entries: Residues,
) -> Result<Residues> {
    if entries.len() == 0 {
        return Ok(Residues::collect(modulus, std::iter::repeat_n(modulus.one(), count)));
    }
    let powers = factorize(modulus);
    let request = |ring, entries| context.run(Lu::determinants(ring, order, entries));
    if let [ring] = powers[..] {
        return Ok(request(ring, entries).await?.values);
    }
    let reduced_bytes: usize = powers.iter().map(|power| power.modulus.word_bytes()).sum();
    let _reduced = context.reserve(entries.len() as f64 * reduced_bytes as f64, "matrix")?;
    let requests: Vec<_> = powers.iter().map(|&ring| request(ring, entries.reduced(ring.modulus))).collect();
    drop(entries);
    let parts: Vec<Residues> = context.all(requests).await?.into_iter().map(|part| part.values).collect();
    Ok(join_prime_powers(modulus, &powers, &parts, count))
}
