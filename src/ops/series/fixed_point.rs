//! The solution of y = F(y).
//!
//! Its first terms come from plain iteration with exact numbers, as the definition has it. If F then raises the valuation
//! of any change of y, each further term is decided by those before it, so there is one solution, and Newton's method
//! finds it. That need not be trusted: a last pass shows that nothing changes any more.

use super::domain::{Domain, undecided};
use super::expansion::{Checks, Expander, Expansion, Unknown};
use super::polynomial::Polynomial;
use super::quotients::Valuations;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Bindings;
use crate::expr::series::Node;

pub struct Equation<'a> {
    pub root: &'a Node,
    pub values: &'a Bindings,
    pub valuations: &'a Valuations,
}

impl<'a> Equation<'a> {
    pub async fn solve(&self, domain: Domain<'a>, len: usize) -> Result<Polynomial<'a>> {
        let exact = Domain::exact(domain.context);
        let (_, loss) = self.exact_pass(&Polynomial::zero(exact), 1, 1).await?;
        // From this valuation on, the square of a change outweighs what the formula loses.
        let head_len = 1 + 2 * loss;
        let head = self.iterate(exact, head_len, loss).await?;
        let (at_head, later_loss) = self.exact_pass(&head, head_len + loss, head_len + loss).await?;
        if later_loss <= loss && at_head.tangent.gain().is_none_or(|gain| gain > 0) {
            return self.by_newton(domain, head, head_len, loss, len).await;
        }
        if domain.moduli.is_some() {
            return Err(undecided());
        }
        // It mostly fails at its first term that is not 0, so short lengths come first.
        let mut goal = head_len;
        loop {
            goal = len.min(2 * goal);
            let solution = self.iterate(exact, goal, loss.max(later_loss)).await?;
            if goal == len {
                return Ok(solution);
            }
        }
    }

    /// F at an exact y, and how many terms of y its derivatives and quotients use up.
    async fn exact_pass(&self, y: &Polynomial<'a>, len: usize, tangent_len: usize) -> Result<(Expansion<'a>, usize)> {
        let unknown = Unknown { value: y.clone(), head: y.clone(), tangent_len };
        let expander = Expander::new(y.domain, self.valuations, Some(unknown), Checks::Conditions);
        let expansion = expander.expand(self.root, self.values, len).await?;
        Ok((expansion, expander.loss()))
    }

    /// The first `goal` terms, by iteration from 0.
    async fn iterate(&self, exact: Domain<'a>, goal: usize, loss: usize) -> Result<Polynomial<'a>> {
        const FAILURE: &str = "the iteration from y = 0 does not converge";
        let mut y = Polynomial::zero(exact);
        for passes in 0..=goal {
            let outcome = self.exact_pass(&y, goal + loss, 0).await;
            let is_later_fault = |error: &Error| passes > 0 && error.kind() == ErrorKind::Undefined;
            let (next, _) = outcome.map_err(|error| if is_later_fault(&error) { error.at(FAILURE) } else { error })?;
            match next.value.minus(&y)?.valuation() {
                None => break,
                Some(degree) if degree < passes => {
                    let pass = passes + 1;
                    return Err(Error::undefined(format!("{FAILURE}: pass {pass} still changes coefficient {degree}")));
                }
                Some(_) => y = next.value,
            }
        }
        y.part(0..goal)
    }

    async fn by_newton(
        &self,
        domain: Domain<'a>,
        head: Polynomial<'a>,
        head_len: usize,
        loss: usize,
        len: usize,
    ) -> Result<Polynomial<'a>> {
        let mut y = head.in_domain(domain)?;
        // So many terms are shown to be right, and so many are expected to be.
        let mut settled = head_len;
        let mut expected = head_len;
        loop {
            let is_check = expected >= len;
            let reach = (0..usize::BITS)
                .map(|level| len.div_ceil(1 << level))
                .find(|&reach| reach <= 2 * expected)
                .unwrap_or(1);
            let tangent_len = if is_check { 0 } else { reach / 2 + loss + 1 };
            let unknown = Unknown { value: y.clone(), head: head.clone(), tangent_len };
            let checks = if is_check { Checks::AllTerms } else { Checks::OnlyDivisions };
            let expander = Expander::new(domain, self.valuations, Some(unknown), checks);
            let Expansion { value, tangent } = expander.expand(self.root, self.values, reach).await?;
            // Lost digits of one term would spoil more in the next, and nothing counts those.
            if !value.has_lost_nothing() || !y.has_lost_nothing() {
                return Err(undecided());
            }
            let residual = value.minus(&y.part(0..reach)?)?;
            let Some(first_wrong) = residual.valuation() else {
                if is_check {
                    return Ok(y);
                }
                expected = reach;
                continue;
            };
            if first_wrong < settled {
                return Err(Error::verification("a pass changed terms of y that were settled"));
            }
            let end = if is_check { first_wrong + 1 } else { reach.min(2 * first_wrong) };
            y = y.plus(&tangent.solve(&residual, first_wrong, end).await?)?;
            settled = first_wrong + 1;
            expected = end;
        }
    }
}
