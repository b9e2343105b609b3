//! Expands quotients. A divisor that starts at x^v uses up v terms, which must be 0 in the dividend.

use super::domain::Domain;
use super::expansion::{Expander, Expansion};
use super::polynomial::Polynomial;
use super::terms::Coefficient;
use crate::error::{Error, Result};
use crate::expr::Bindings;
use crate::expr::series::Node;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

/// A divisor's first term is looked for this far, or to twice the length that is wanted.
const LEAST_SIGHT: usize = 1 << 10;

/// The valuation that each divisor had when it was last expanded, by its address. It saves expanding it twice.
#[derive(Default)]
pub struct Valuations(Mutex<HashMap<usize, usize>>);

impl Valuations {
    fn with<T>(&self, divisor: &Node, use_it: impl FnOnce(&mut usize) -> T) -> T {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        use_it(known.entry(std::ptr::from_ref(divisor).addr()).or_default())
    }
}

impl<'a> Expander<'a> {
    pub async fn quotient(
        &self,
        dividend: &Node,
        divisor: &Node,
        values: &Bindings,
        len: usize,
    ) -> Result<Expansion<'a>> {
        if let Node::Monomial(monomial) = divisor {
            // Even where no term is wanted, it must not be 0.
            monomial.reciprocal.check(values)?;
            let degree = self.degree(monomial, values)?;
            let lowered = self.over_power_of_x(dividend, degree.unwrap_or(usize::MAX), values, len).await?;
            return self.scale(lowered, Coefficient::of(&monomial.reciprocal, values, self.domain)?).await;
        }
        let (valuation, below) = self.divisor(divisor, Some(dividend), values, len.max(1)).await?;
        let above = self.over_power_of_x(dividend, valuation, values, len).await?;
        let value = above.value.over(&below.value, len).await?;
        if above.tangent.is_empty() && below.tangent.is_empty() {
            return Ok(value.into());
        }
        let tangent_len = self.tangent_len();
        let through_divisor = below.tangent.times(&value.part(0..tangent_len)?.negated()?, tangent_len).await?;
        let inverse = below.value.inverse(tangent_len.min(len)).await?;
        Ok(Expansion { value, tangent: above.tangent.plus(through_divisor)?.times(&inverse, tangent_len).await? })
    }

    /// Takes out a factor x^`degree`, which it is known to have.
    fn lowered(&self, Expansion { value, tangent }: Expansion<'a>, degree: usize) -> Result<Expansion<'a>> {
        if degree > 0 {
            self.domain.require_ordinary()?;
        }
        self.lose(&tangent, degree);
        Ok(Expansion { value: value.part(degree..usize::MAX)?, tangent: tangent.shifted(-(degree as i64)) })
    }

    async fn over_power_of_x(
        &self,
        dividend: &Node,
        degree: usize,
        values: &Bindings,
        len: usize,
    ) -> Result<Expansion<'a>> {
        if degree == 0 {
            return self.expand(dividend, values, len).await;
        }
        if degree > LEAST_SIGHT {
            // Most dividends that will not do show it early.
            require_divisible(&self.exactly(dividend, values, 16).await?, degree)?;
            self.domain.context.memory().admit(size_of::<u64>() as f64 * degree as f64, "the dividend")?;
        }
        let (dividend, head) = self.with_head(dividend, values, len + degree, degree).await?;
        require_divisible(&head, degree)?;
        self.lowered(dividend, degree)
    }

    /// Its valuation, and `len` terms from there on. No `dividend` stands for 1.
    pub async fn divisor(
        &self,
        divisor: &Node,
        dividend: Option<&Node>,
        values: &Bindings,
        len: usize,
    ) -> Result<(usize, Expansion<'a>)> {
        let expected = self.valuations.with(divisor, |valuation| *valuation);
        let mut expansion = self.expand(divisor, values, len + expected).await?;
        let valuation = match expansion.value.valuation() {
            Some(valuation) if valuation == 0 || self.domain.moduli.is_none() => valuation,
            _ => self.find_valuation(divisor, dividend, values, expected + 1, LEAST_SIGHT.max(2 * len)).await?,
        };
        if valuation != expected {
            self.valuations.with(divisor, |known| *known = valuation);
        }
        if valuation > expected {
            expansion = self.expand(divisor, values, len + valuation).await?;
        }
        Ok((valuation, self.lowered(expansion, valuation)?))
    }

    /// Looks at `len` exact terms, and then at ever more.
    async fn find_valuation(
        &self,
        divisor: &Node,
        dividend: Option<&Node>,
        values: &Bindings,
        mut len: usize,
        sight: usize,
    ) -> Result<usize> {
        loop {
            if let Some(valuation) = self.exactly(divisor, values, len).await?.valuation() {
                return Ok(valuation);
            }
            let head = match dividend {
                Some(dividend) => self.exactly(dividend, values, len).await?,
                None => Polynomial::one(Domain::exact(self.domain.context), 1),
            };
            require_divisible(&head, len)?;
            if len >= sight {
                return Err(Error::limit(format!("a divisor's first {len} terms are all 0")));
            }
            len = sight.min(2 * len);
        }
    }
}

/// For the first terms of a dividend, whose divisor is 0 below `degree`.
fn require_divisible(head: &Polynomial, degree: usize) -> Result<()> {
    match head.valuation().filter(|&lowest| lowest < degree) {
        Some(lowest) => Err(Error::undefined(format!(
            "a quotient is no power series: its dividend has a term in x^{lowest}, and its divisor is 0 that far"
        ))),
        None => Ok(()),
    }
}
