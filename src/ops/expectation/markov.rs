//! Absorbing Markov chains.

use super::distribution::Distribution;
use super::problem::{Problem, evaluate};
use crate::error::{Error, Result};
use crate::ops::answer::answer;
use crate::ops::array::{Array, describe_shape};
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::field::Form;
use crate::ops::graph::{Numbering, help};
use crate::ops::input::Fractions;
use crate::ops::ring::Ring;
use crate::ops::solve::{System, solve};
use rayon::prelude::*;

operation! {
    /// An absorbing Markov chain: from each state, the expected steps until it is absorbed, and where.
    ///
    /// With Q the transitions among the other states and R those into the absorbing ones, it solves (I - Q) X = \[1 | R\].
    /// Each row sums to 1, and every state must be able to reach an absorbing one.
    ///
    /// # Cost
    /// One elimination of order n. An exact answer needs one for each 30 bits of its denominator's bound.
    pub struct Markov -> Absorption;
    name "markov";
    summary "The expected steps to absorption, and the chance of each absorbing state";
    /// let quarters = [[4, 0, 0], [2, 1, 1], [0, 0, 4]];
    /// let transitions = quarters.map(|row| row.map(|count| Fraction::from(count) / Fraction::from(4)));
    /// let chain = engine.compute(Markov::new(transitions))?;
    /// assert_eq!(chain.steps.to_string(), "0 4/3 0");
    /// assert_eq!(chain.absorbed.to_string(), "1 0\n2/3 1/3\n0 1");
    example "--transitions '[[1,0,0],[0.5,0.25,0.25],[0,0,1]]'";
    run markov(MarkovInput);
    fields {
        required transitions: Array => Fractions<2>, "n x n; each row sums to 1", in_form(Form::Square);
        optional base: u64, help!(base);
    }
    modular modulus;
}

answer! {
    /// The answer of [`Markov`].
    pub struct Absorption {
        /// For each state, the expected number of steps until an absorbing state.
        steps: Array,
        /// A row for each state, with its chance to end in each of the absorbing states, in their order.
        absorbed: Array,
    }
}

struct AbsorbingChain {
    rows: Vec<Distribution>,
    absorbing: Vec<usize>,
    transient: Vec<usize>,
}

async fn markov(context: &Context, input: MarkovInput) -> Result<Absorption> {
    let MarkovInput { transitions: Fractions { shape, entries }, base, modulus } = input;
    let n = shape[0];
    let states = Numbering::new(base, n)?;
    if n != shape[1] {
        return Err(Error::invalid(format!("transitions is {}, not square", describe_shape(&shape))));
    }
    let read = |(at, row)| {
        Distribution::new(row, modulus, context.memory())
            .map_err(|error| error.at(format_args!("transitions: at [{at}]")))
    };
    let rows: Vec<Result<Distribution>> = entries.par_chunks(n.max(1)).enumerate().map(read).collect();
    let rows = rows.into_iter().collect::<Result<Vec<_>>>()?;
    drop(entries);
    let stays =
        |&state: &usize| rows[state].weights.iter().enumerate().all(|(to, weight)| to == state || weight.is_zero());
    let (absorbing, transient): (Vec<usize>, Vec<usize>) = (0..n).partition(stays);

    // A search backwards from the absorbing states.
    let mut reached = absorbing.clone();
    let mut unreached = transient.clone();
    while let Some(target) = reached.pop() {
        reached.extend(unreached.extract_if(.., |state| !rows[*state].weights[target].is_zero()));
    }
    if let Some(&state) = unreached.first() {
        return Err(Error::invalid(format!(
            "transitions: state {} cannot reach an absorbing state",
            state as u64 + states.base
        )));
    }
    evaluate(context, AbsorbingChain { rows, absorbing, transient }, modulus).await
}

impl Problem for AbsorbingChain {
    type Answer = Absorption;

    fn has_residues(&self) -> bool {
        self.rows.iter().any(|row| row.is_residues)
    }

    /// (I - Q) X = [1 | R], with each row times its denominator.
    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Absorption> {
        let states = self.rows.len();
        let order = self.transient.len();
        let cols = 1 + self.absorbing.len();
        let entry_bytes = size_of::<R::Element>();
        let _system = context.reserve((entry_bytes * states * (order + 2 * cols)) as f64, "transitions")?;
        let mut system = System { order, matrix: Vec::with_capacity(order * order), sides: Vec::new() };
        for &state in &self.transient {
            let row = self.rows[state].weights_in(ring);
            let total = ring.element(&self.rows[state].total);
            let entry = |&to: &usize| if to == state { ring.sub(&total, &row[to]) } else { ring.neg(&row[to]) };
            system.matrix.extend(self.transient.iter().map(entry));
            system.sides.push(total);
            system.sides.extend(self.absorbing.iter().map(|&to| row[to].clone()));
        }
        let (solution, denominator) =
            if order == 0 { (Vec::new(), ring.small(1)) } else { solve(context, ring, system).await? };

        let mut steps = Vec::new();
        let mut absorbed = Vec::new();
        let mut solved = solution.chunks(cols);
        for state in 0..states {
            let mut row = vec![R::Element::default(); cols];
            match self.absorbing.binary_search(&state) {
                Ok(own) => row[1 + own] = denominator.clone(),
                Err(_) => row.clone_from_slice(solved.next().expect("each transient state has a row")),
            }
            steps.push(row.remove(0));
            absorbed.extend(row);
        }
        Ok(Absorption {
            steps: context.member("steps", || ring.quotients(steps, &denominator))?,
            absorbed: context
                .member("absorbed", || ring.quotients(absorbed, &denominator)?.reshape(&[states, cols - 1]))?,
        })
    }
}
