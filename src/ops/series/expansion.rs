//! Expands a formula to so many terms, from the inside out.
//!
//! Each part is asked for just the terms that the whole needs: more below a derivative or a division by x, and fewer beside
//! a factor x. A condition, such as a constant term of 1, is on exact values. Under a modulus the part that it concerns is
//! therefore expanded once more, exactly, to the few terms that decide it.

use super::domain::Domain;
use super::newton::word_exponent;
use super::polynomial::Polynomial;
use super::tangent::{Step, Tangent};
use super::terms::{Coefficient, Terms};
use crate::arith::MAX_EXACT_BITS;
use crate::error::{Error, Result, excerpt};
use crate::expr::series::{Monomial, Node, SeriesFunction};
use crate::expr::{Bindings, Expr, Number, Operator};
use std::collections::HashMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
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

/// What `y` stands for.
pub struct Unknown<'a> {
    pub value: Polynomial<'a>,
    /// Its first terms, exactly.
    pub head: Polynomial<'a>,
    /// How many terms the factors of a tangent keep. With 0 there are no tangents.
    pub tangent_len: usize,
}

pub struct Expansion<'a> {
    pub value: Polynomial<'a>,
    pub tangent: Tangent<'a>,
}

impl<'a> From<Polynomial<'a>> for Expansion<'a> {
    fn from(value: Polynomial<'a>) -> Self {
        Self { value, tangent: Tangent::default() }
    }
}

pub struct Expander<'a> {
    pub domain: Domain<'a>,
    valuations: &'a Valuations,
    unknown: Option<Unknown<'a>>,
    /// Whether a coefficient beyond the wanted terms must have a value too.
    checks_all_terms: bool,
    loss: AtomicUsize,
}

type Expanding<'b, 'a> = Pin<Box<dyn Future<Output = Result<Expansion<'a>>> + Send + 'b>>;

impl<'a> Expander<'a> {
    pub fn new(
        domain: Domain<'a>,
        valuations: &'a Valuations,
        unknown: Option<Unknown<'a>>,
        checks_all_terms: bool,
    ) -> Self {
        Self { domain, valuations, unknown, checks_all_terms, loss: AtomicUsize::new(0) }
    }

    /// How many terms of `y` all derivatives and quotients with a tangent have used up.
    pub fn loss(&self) -> usize {
        self.loss.load(Relaxed)
    }

    fn tangent_len(&self) -> usize {
        self.unknown.as_ref().map_or(0, |unknown| unknown.tangent_len)
    }

    /// Its first `len` terms. The conditions of all its parts are checked, however short that is.
    pub fn expand<'b>(&'b self, node: &'b Node, values: &'b Bindings, len: usize) -> Expanding<'b, 'a> {
        // Each kind has a box of its own, so that a level of a deep formula takes little of the stack.
        match node {
            Node::Monomial(_) | Node::Negate(_) | Node::Sum(_) | Node::SumOver(..) => {
                Box::pin(self.sum(node, values, len))
            }
            Node::Array(name, slot) => {
                Box::pin(std::future::ready(self.array(name, *slot, values, len).map(Into::into)))
            }
            Node::Unknown => Box::pin(std::future::ready(self.unknown(len))),
            Node::If(condition, branches) => match branch(condition, branches, values) {
                Ok(branch) => self.expand(branch, values, len),
                Err(error) => Box::pin(std::future::ready(Err(error))),
            },
            Node::Product(factors) => Box::pin(self.product(factors, values, len)),
            Node::ProductOver(cases, factor) => Box::pin(self.product_over(cases, factor, values, len)),
            Node::Quotient(parts) => Box::pin(self.quotient(&parts[0], &parts[1], values, len)),
            Node::Power(base, exponent) => {
                Box::pin(async move { self.power(base, exponent.exact(values)?, values, len).await })
            }
            Node::Function(function, operand) => Box::pin(self.function(*function, operand, values, len)),
            Node::Compose(parts) => Box::pin(self.composition(&parts[0], &parts[1], values, len)),
        }
    }

    fn array(&self, name: &str, slot: usize, values: &Bindings, len: usize) -> Result<Polynomial<'a>> {
        let table = values.array(slot).expect("a cell has all its arrays");
        if table.rank() != 1 {
            return Err(Error::invalid(format!("`{name}` has rows, and only a list is a polynomial")));
        }
        Polynomial::of_table(self.domain, table, len)
    }

    fn unknown(&self, len: usize) -> Result<Expansion<'a>> {
        let unknown = self.unknown.as_ref().expect("a formula that names y is an equation");
        let has_tangent = unknown.tangent_len > 0;
        let tangent = if has_tangent { Tangent::identity(Polynomial::one(self.domain, 1)) } else { Tangent::default() };
        Ok(Expansion { value: unknown.value.part(0..len)?, tangent })
    }

    /// The exact first `len` terms of a node.
    async fn exactly(&self, node: &Node, values: &Bindings, len: usize) -> Result<Polynomial<'a>> {
        let head = self.unknown.as_ref().map(|unknown| &unknown.head);
        let unknown = head.map(|head| Unknown { value: head.clone(), head: head.clone(), tangent_len: 0 });
        let exact = Expander::new(Domain::exact(self.domain.context), self.valuations, unknown, false);
        Ok(exact.expand(node, values, len).await?.value)
    }

    /// An operand to `len` terms, and to at least `head_len`; and so many of its terms exactly.
    async fn with_head(
        &self,
        node: &Node,
        values: &Bindings,
        len: usize,
        head_len: usize,
    ) -> Result<(Expansion<'a>, Polynomial<'a>)> {
        if self.domain.moduli.is_some() {
            let head = self.exactly(node, values, head_len).await?;
            return Ok((self.expand(node, values, len.max(head_len)).await?, head));
        }
        let operand = self.expand(node, values, len.max(head_len)).await?;
        let head = operand.value.part(0..head_len)?;
        Ok((operand, head))
    }

    /// An operand of `what`, which needs this constant term.
    async fn starting_with(
        &self,
        wanted: i64,
        what: &str,
        node: &Node,
        values: &Bindings,
        len: usize,
    ) -> Result<Expansion<'a>> {
        let (operand, head) = self.with_head(node, values, len, 1).await?;
        require_constant_term(&head, wanted, what).map(|()| operand)
    }

    /// Visits the terms below `len` of a node that [is termwise](Node::is_termwise).
    pub fn for_each_term(
        &self,
        node: &Node,
        values: &Bindings,
        len: usize,
        visit: &mut dyn FnMut(usize, Coefficient) -> Result<()>,
    ) -> Result<()> {
        match node {
            Node::Monomial(monomial) => match self.term(monomial, values, len)? {
                Some((degree, coefficient)) => visit(degree, coefficient),
                None => Ok(()),
            },
            Node::Negate(operand) => {
                self.for_each_term(operand, values, len, &mut |degree, term| visit(degree, term.negated(self.domain)))
            }
            Node::Sum(terms) => terms.iter().try_for_each(|term| self.for_each_term(term, values, len, visit)),
            Node::If(condition, branches) => {
                self.for_each_term(branch(condition, branches, values)?, values, len, visit)
            }
            Node::SumOver(cases, term) => {
                let (mut values, axis) = cases.bind(values)?;
                for value in axis.values() {
                    values.push(value);
                    self.for_each_term(term, &values, len, visit).map_err(|error| cases.at_case(&values, error))?;
                    values.pop();
                }
                Ok(())
            }
            _ => unreachable!("it is termwise"),
        }
    }

    /// Its degree, and its coefficient in the domain's basis. `None` unless the degree is below `len`.
    fn term(&self, monomial: &Monomial, values: &Bindings, len: usize) -> Result<Option<(usize, Coefficient)>> {
        let Some(degree) = monomial.degree.exact(values)?.natural().filter(|&degree| degree < len as u64) else {
            return if self.checks_all_terms { monomial.coefficient.check(values).map(|()| None) } else { Ok(None) };
        };
        let formula = if self.domain.is_ordinary() { &monomial.coefficient } else { &monomial.exponential_coefficient };
        Ok(Some((degree as usize, Coefficient::of(formula, values, self.domain)?)))
    }

    /// The parts that are written term by term go into one list, and the others are expanded and added.
    async fn sum(&self, node: &Node, values: &Bindings, len: usize) -> Result<Expansion<'a>> {
        let mut terms = Terms::new(self.domain);
        let mut total = None;
        match node {
            _ if node.is_termwise() => self.add_part(node, values, len, &mut terms, &mut total).await?,
            Node::Negate(operand) => {
                let Expansion { value, tangent } = self.expand(operand, values, len).await?;
                let minus_one = Polynomial::of_small(self.domain, &[-1]);
                return Ok(Expansion {
                    value: value.negated()?,
                    tangent: tangent.times(&minus_one, self.tangent_len()).await?,
                });
            }
            Node::Sum(parts) => {
                for part in parts {
                    self.add_part(part, values, len, &mut terms, &mut total).await?;
                }
            }
            Node::SumOver(cases, part) => {
                let (mut values, axis) = cases.bind(values)?;
                let mut pace = Pace::default();
                for value in axis.values() {
                    values.push(value);
                    let outcome = match self.add_fraction(part, &values, len, &mut terms) {
                        Ok(false) => self.add_part(part, &values, len, &mut terms, &mut total).await,
                        outcome => outcome.map(drop),
                    };
                    outcome.map_err(|error| cases.at_case(&values, error))?;
                    values.pop();
                    pace.step(self.domain).await;
                }
            }
            _ => unreachable!("it is a sum"),
        }
        let listed = terms.finish()?;
        match total {
            Some(total) if listed.len() == 0 => Ok(total),
            Some(Expansion { value, tangent }) => Ok(Expansion { value: value.plus(&listed)?, tangent }),
            None => Ok(listed.into()),
        }
    }

    async fn add_part(
        &self,
        part: &Node,
        values: &Bindings,
        len: usize,
        terms: &mut Terms<'a>,
        total: &mut Option<Expansion<'a>>,
    ) -> Result<()> {
        if part.is_termwise() {
            return self.for_each_term(part, values, len, &mut |degree, coefficient| terms.add(degree, coefficient));
        }
        let part = self.expand(part, values, len).await?;
        *total = Some(match total.take() {
            Some(total) => {
                Expansion { value: total.value.plus(&part.value)?, tangent: total.tangent.plus(part.tangent)? }
            }
            None => part,
        });
        Ok(())
    }

    pub async fn multiply(&self, a: Expansion<'a>, b: Expansion<'a>, len: usize) -> Result<Expansion<'a>> {
        let through_a = a.tangent.times(&b.value, self.tangent_len()).await?;
        let through_b = b.tangent.times(&a.value, self.tangent_len()).await?;
        Ok(Expansion { value: a.value.times(&b.value, len).await?, tangent: through_a.plus(through_b)? })
    }

    async fn product(&self, factors: &[Node], values: &Bindings, len: usize) -> Result<Expansion<'a>> {
        let (leading, others) = match factors {
            [Node::Monomial(monomial), others @ ..] if self.domain.is_ordinary() => {
                (Some(self.term(monomial, values, len)?), others)
            }
            _ => (None, factors),
        };
        let rest_len = match &leading {
            Some(term) => term.as_ref().map_or(0, |(degree, _)| len - degree),
            None => len,
        };
        let mut product = self.expand(&others[0], values, rest_len).await?;
        for factor in &others[1..] {
            product = self.multiply(product, self.expand(factor, values, rest_len).await?, rest_len).await?;
        }
        match leading {
            None => Ok(product),
            Some(None) => {
                let zero = Polynomial::zero(self.domain);
                Ok(Expansion { tangent: product.tangent.times(&zero, 0).await?, value: zero })
            }
            Some(Some((degree, coefficient))) => {
                let Expansion { value, tangent } = self.scale(product, coefficient).await?;
                Ok(Expansion { value: value.moved_up(degree)?, tangent: tangent.shifted(degree as i64) })
            }
        }
    }

    async fn scale(
        &self,
        Expansion { value, mut tangent }: Expansion<'a>,
        factor: Coefficient,
    ) -> Result<Expansion<'a>> {
        if !tangent.is_empty() {
            let factor = Polynomial::one(self.domain, 1).times_coefficient(factor.clone())?;
            tangent = tangent.times(&factor, self.tangent_len()).await?;
        }
        Ok(Expansion { value: value.times_coefficient(factor)?, tangent })
    }

    async fn quotient(&self, dividend: &Node, divisor: &Node, values: &Bindings, len: usize) -> Result<Expansion<'a>> {
        if let Node::Monomial(monomial) = divisor {
            // Even where no term is wanted, it must not be 0.
            monomial.reciprocal.check(values)?;
            let degree = monomial.degree.exact(values)?.natural().and_then(|degree| usize::try_from(degree).ok());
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
        if !tangent.is_empty() {
            self.loss.fetch_add(degree, Relaxed);
        }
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
    async fn divisor(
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

    async fn power(&self, base: &Node, exponent: Number, values: &Bindings, len: usize) -> Result<Expansion<'a>> {
        let base = match word_exponent(&exponent) {
            None => self.starting_with(1, "a root, or a fractional or huge power,", base, values, len).await?,
            Some(_) if exponent < Number::ZERO => match self.divisor(base, None, values, len.max(1)).await? {
                (0, base) => base,
                _ => return Err(Error::undefined("a negative power needs a constant term that is not 0")),
            },
            Some(word) => {
                // An exact base need not be expanded far if its power is 0 to all terms anyway.
                let is_high =
                    self.domain.moduli.is_none() && self.tangent_len() == 0 && (16..=len as u64).contains(&word);
                if is_high && self.expand(base, values, len.div_ceil(word as usize)).await?.value.valuation().is_none()
                {
                    return Ok(Polynomial::zero(self.domain).into());
                }
                self.expand(base, values, len).await?
            }
        };
        let value = base.value.power(&exponent, len).await?;
        if base.tangent.is_empty() || exponent == Number::ZERO {
            return Ok(value.into());
        }
        let tangent_len = self.tangent_len().min(len);
        let slope =
            if base.value.valuation() == Some(0) && (exponent < Number::ZERO || word_exponent(&exponent).is_none()) {
                value.over(&base.value, tangent_len).await?
            } else {
                base.value
                    .power(&exponent.clone().apply(Operator::Subtract, Number::ONE, MAX_EXACT_BITS)?, tangent_len)
                    .await?
            };
        Ok(Expansion { value, tangent: base.tangent.times(&slope.times_number(exponent)?, tangent_len).await? })
    }

    async fn function(
        &self,
        function: SeriesFunction,
        operand: &Node,
        values: &Bindings,
        len: usize,
    ) -> Result<Expansion<'a>> {
        let tangent_len = self.tangent_len();
        let shorter = len.saturating_sub(1);
        match function {
            SeriesFunction::Sqrt => {
                let half = Number::ONE.apply(Operator::Divide, Number::Small(2), MAX_EXACT_BITS)?;
                Box::pin(self.power(operand, half, values, len)).await
            }
            SeriesFunction::Exp | SeriesFunction::Euler => {
                let is_euler = function == SeriesFunction::Euler;
                let operand =
                    self.starting_with(0, if is_euler { "euler" } else { "exp" }, operand, values, len).await?;
                let mut slope = operand.value.derivative()?;
                drop(operand.value);
                if is_euler {
                    self.domain.require_ordinary()?;
                    slope = slope.divisor_sums(shorter)?;
                }
                let value = slope.exp_of_integral(len).await?;
                // A change of f reaches f(x^k) for k > 1 only at twice its degree, which is as good as never.
                Ok(Expansion { tangent: operand.tangent.times(&value, tangent_len).await?, value })
            }
            SeriesFunction::Log => {
                let Expansion { value: operand, mut tangent } =
                    self.starting_with(1, "log", operand, values, len).await?;
                if !tangent.is_empty() {
                    tangent = tangent.times(&operand.inverse(tangent_len.min(len)).await?, tangent_len).await?;
                }
                Ok(Expansion {
                    value: operand.logarithmic_derivative(shorter).await?.integral()?.part(0..len)?,
                    tangent,
                })
            }
            SeriesFunction::Revert => {
                let (operand, head) = self.with_head(operand, values, len, 2).await?;
                require_constant_term(&head, 0, "revert")?;
                if head.valuation().is_none() {
                    return Err(Error::undefined("revert needs a linear term that is not 0"));
                }
                Ok(Expansion {
                    value: operand.value.reverted(len).await?,
                    tangent: operand.tangent.through(Step::Substitution),
                })
            }
            SeriesFunction::Diff => {
                let operand = self.expand(operand, values, len + 1).await?;
                self.loss.fetch_add((!operand.tangent.is_empty()).into(), Relaxed);
                Ok(Expansion { value: operand.value.derivative()?, tangent: operand.tangent.through(Step::Derivative) })
            }
            SeriesFunction::Integral => {
                let operand = self.expand(operand, values, shorter).await?;
                Ok(Expansion {
                    value: operand.value.integral()?.part(0..len)?,
                    tangent: operand.tangent.through(Step::Integral),
                })
            }
        }
    }

    async fn composition(&self, outer: &Node, inner: &Node, values: &Bindings, len: usize) -> Result<Expansion<'a>> {
        self.domain.require_ordinary()?;
        if let Node::Monomial(monomial) = inner
            && let Some((degree @ 1.., factor)) = self.term(monomial, values, usize::MAX)?
        {
            let outer = self.expand(outer, values, len.div_ceil(degree)).await?;
            // At x^2 and beyond, a change shows only at twice its degree.
            let tangent = if degree == 1 { outer.tangent.through(Step::Substitution) } else { Tangent::default() };
            return Ok(Expansion { value: outer.value.at_monomial(factor, degree, len)?, tangent });
        }
        let inner = self.starting_with(0, "the inner series of compose", inner, values, len).await?;
        // The slope of the outer series takes one more term.
        let outer = self.expand(outer, values, len + usize::from(!inner.tangent.is_empty())).await?;
        let mut tangent = outer.tangent.through(Step::Substitution);
        if !inner.tangent.is_empty() {
            let tangent_len = self.tangent_len().min(len);
            let slope = outer.value.derivative()?.at(&inner.value, tangent_len).await?;
            tangent = tangent.plus(inner.tangent.times(&slope, tangent_len).await?)?;
        }
        Ok(Expansion { value: outer.value.at(&inner.value, len).await?, tangent })
    }
}

pub fn branch<'n>(condition: &Expr, branches: &'n [Node; 2], values: &Bindings) -> Result<&'n Node> {
    Ok(&branches[usize::from(condition.exact(values)? == Number::ZERO)])
}

fn require_constant_term(head: &Polynomial, wanted: i64, what: &str) -> Result<()> {
    match head.coefficient(0) {
        found if found == Number::Small(wanted) => Ok(()),
        found => Err(Error::undefined(format!(
            "{what} needs the constant term {wanted}, not {}",
            excerpt(&found.to_string())
        ))),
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

/// Lets results out, and a cancellation in, during a long walk through cases that need no kernel.
#[derive(Default)]
pub struct Pace {
    steps: u32,
    since: Option<std::time::Instant>,
}

impl Pace {
    pub async fn step(&mut self, domain: Domain<'_>) {
        const SLICE: std::time::Duration = std::time::Duration::from_millis(500);
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(64) && self.since.get_or_insert_with(std::time::Instant::now).elapsed() >= SLICE {
            domain.context.pause().await;
            self.since = None;
        }
    }
}
