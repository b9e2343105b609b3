//! The shortest recurrence with constant coefficients that some exact values fit.

use crate::arith::{content, have_residues};
use crate::error::Result;
use crate::ops::array::Array;
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::Operation;
use crate::ops::exact::{choose_primes, reduce};
use crate::ops::footprint::digits_of;
use crate::ops::hankel::shortest_recurrence;
use crate::ops::linear::{HeldIntegers, Solve};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// The coefficients, as `recurrence` takes them.
pub async fn exact(context: &Context, values: &[RBig]) -> Result<Vec<RBig>> {
    let cleared = Cleared::of_fractions(context, values, 1, |_| 0)?;
    let integers = &cleared.numerators;
    let prime = choose_primes(0, 0, |prime| have_residues(values, prime))?[0];
    let order = shortest_recurrence(context, prime, &reduce(integers, prime)).await?.len();
    if 2 * order <= values.len()
        && let Some(coefficients) = of_order(context, integers, order).await?
    {
        return Ok(coefficients);
    }
    by_steps(context, integers).await
}

/// The recurrence of an order that is the least modulo some prime, and at most half the length, if it fits all values.
///
/// Its Hankel matrix is then regular modulo that prime. So it is regular, and no shorter recurrence fits.
async fn of_order(context: &Context, values: &[IBig], order: usize) -> Result<Option<Vec<RBig>>> {
    let mut coefficients = Vec::new();
    if order > 0 {
        let hankel = HeldIntegers::copied(context, [order, order], |row, col| &values[order + row - 1 - col])?;
        let system = Solve::new(Array::from(hankel.entries).reshape(&[order, order])?, &values[order..2 * order]);
        let solution = system.start(context.picking("solution"))?.await?.solution;
        coefficients = solution.iter().map(|coefficient| coefficient.to_fraction()).collect();
    }
    let cleared = Cleared::of_fractions(context, &coefficients, 1, |_| 0)?;
    let fits = |window: &[IBig]| {
        let sum: IBig =
            window.iter().rev().skip(1).zip(&cleared.numerators).map(|(value, coefficient)| value * coefficient).sum();
        sum == &window[order] * &cleared.denominators[0]
    };
    Ok(values.windows(order + 1).all(fits).then_some(coefficients))
}

/// Berlekamp and Massey's steps, with multiples in place of quotients. It takes quadratic time in long numbers.
async fn by_steps(context: &Context, values: &[IBig]) -> Result<Vec<RBig>> {
    let mut current = vec![IBig::ONE];
    let mut order = 0;
    // The recurrence before the order last grew, by how much it missed, and how many steps ago.
    let mut earlier = vec![IBig::ONE];
    let mut earlier_miss = IBig::ONE;
    let mut age = 0;
    for step in 0..values.len() {
        age += 1;
        let miss: IBig = current.iter().zip(values[..=step].iter().rev()).map(|(factor, value)| factor * value).sum();
        if miss.is_zero() {
            continue;
        }
        context.memory().admit(6.0 * digits_of(&current), "the exact answer")?;
        let mut next: Vec<IBig> = current.iter().map(|factor| factor * &earlier_miss).collect();
        next.resize(next.len().max(age + earlier.len()), IBig::ZERO);
        next[age..].iter_mut().zip(&earlier).for_each(|(factor, other)| *factor -= other * &miss);
        let common = content(&UBig::ZERO, &next);
        next.iter_mut().for_each(|factor| *factor /= &common);
        let before = std::mem::replace(&mut current, next);
        if 2 * order <= step {
            order = step + 1 - order;
            earlier = before;
            earlier_miss = miss;
            age = 0;
        }
        if step % 64 == 63 {
            context.pause().await;
        }
    }
    current.resize(order + 1, IBig::ZERO);
    Ok(current[1..].iter().map(|factor| RBig::from_parts_signed(-factor, current[0].clone())).collect())
}
