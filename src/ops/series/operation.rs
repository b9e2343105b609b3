//! The coefficients of a formula.

use super::domain::{Computation, Domain, admit_terms, plan, solve};
use super::expansion::{Checks, Expander};
use super::fixed_point::Equation;
use super::polynomial::Polynomial;
use super::quotients::Valuations;
use crate::error::Result;
use crate::expr::Bindings;
use crate::expr::series::SeriesFormula;
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::given::{Bound, Expression};

operation! {
    /// The first coefficients of a power series in `x`, from its formula.
    ///
    /// Series go through `+ - * / ^`, `sum`, `prod`, `if`, `exp`, `log`, `sqrt`, `euler`, `compose`, `revert`, `diff` and
    /// `integral`. The bare name of an [array](Expression::with_array) is a polynomial. If the formula names `y`, the
    /// answer is the solution of y = formula. It is [undefined](crate::ErrorKind::Undefined) if a step gives no power series.
    ///
    /// # Cost
    /// O(n log n) for most steps, and O(n log^2 n) for `compose`, `revert` and `prod`. `docs/series.md` has the details.
    pub struct Series -> Array;
    name "series";
    summary "The coefficients of a generating function";
    /// let partitions = engine.compute(Series::new("prod(k=1..len, 1/(1-x^k))", 8))?;
    /// assert_eq!(partitions.to_string(), "1 1 2 3 5 7 11 15");
    example "--formula 'exp(exp(x)-1)' --len 10 --egf";
    run series(SeriesInput);
    fields {
        required formula: Expression => Bound<SeriesFormula>,
            "In x, with exp, log, sqrt, euler, compose, revert, diff, integral, sum and prod; with y, it solves y = formula";
        required len: u64, "How many coefficients, from that of x^0", size();
        optional egf: bool, "Multiply coefficient n by n!, as for an exponential generating function";
    }
    modular modulus;
}

struct Expanded<'f> {
    formula: &'f SeriesFormula,
    values: Bindings,
    valuations: Valuations,
    is_exponential: bool,
}

impl Computation for Expanded<'_> {
    async fn terms<'a>(&'a self, domain: Domain<'a>, len: usize) -> Result<Polynomial<'a>> {
        let Self { formula, values, valuations, .. } = self;
        let terms = if formula.is_equation {
            Equation { root: &formula.root, values, valuations }.solve(domain, len).await
        } else {
            let expander = Expander::new(domain, valuations, None, Checks::AllTerms);
            expander.expand(&formula.root, values, len).await.map(|expansion| expansion.value)
        };
        terms.map_err(|error| error.at("formula"))
    }

    fn is_exponential(&self) -> bool {
        self.is_exponential
    }
}

async fn series(context: &Context, input: SeriesInput) -> Result<Array> {
    let len = admit_terms(context, input.modulus, input.len)?;
    let Bound { compiled, values } = input.formula;
    plan(context, input.modulus, len, if compiled.has_composition { 100.0 } else { 10.0 }).await;
    let task = Expanded {
        formula: &compiled,
        values: SeriesFormula::bind(&values, input.len),
        valuations: Valuations::default(),
        is_exponential: input.egf.unwrap_or(false),
    };
    solve(context, input.modulus, len, &task).await
}
