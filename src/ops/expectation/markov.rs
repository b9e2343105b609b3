//! Absorbing Markov chains.

use super::distribution::Distribution;
use super::problem::{Problem, evaluate};
use crate::error::{Error, Result};
use crate::ops::answer::answer;
use crate::ops::array::{Array, describe_shape};
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::field::Form;
use crate::ops::footprint::{ITEM_BYTES, LIST_BYTES};
use crate::ops::graph::{Numbering, help};
use crate::ops::input::Fractions;
use crate::ops::linear::regular::{self, System};
use crate::ops::ring::Ring;
use rayon::prelude::*;

operation! {
    /// An absorbing Markov chain: from each state, the expected steps until it is absorbed, and where.
    ///
    /// With Q the transitions among the other states and R those into the absorbing ones, it solves (I - Q) X = \[1 | R\].
    /// Each row sums to 1, and every state must be able to reach an absorbing one.
    ///
    /// # Cost
    /// One elimination of order n. An exact answer is then [lifted](crate::operations::Solve) from it.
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
    let MarkovInput { transitions: Fractions { shape, entries, reservation }, base, modulus } = input;
    let n = shape[0];
    let states = Numbering::new(base, n)?;
    if n != shape[1] {
        return Err(Error::invalid(format!("transitions is {}, not square", describe_shape(&shape))));
    }
    let read = |(at, row)| {
        Distribution::new(row, modulus, context).map_err(|error| error.at(format_args!("transitions: at [{at}]")))
    };
    let rows: Vec<Result<Distribution>> = entries.par_chunks(n.max(1)).enumerate().map(read).collect();
    let rows = rows.into_iter().collect::<Result<Vec<_>>>()?;
    drop((entries, reservation));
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

impl AbsorbingChain {
    fn system_bytes<R: Ring>(&self, ring: R) -> f64 {
        let row_bytes = |&state: &usize| (self.rows.len() + 1) as f64 * ring.element_bytes(self.rows[state].bits());
        self.transient.iter().map(row_bytes).sum()
    }

    fn answer_len(&self) -> f64 {
        (self.rows.len() * (1 + self.absorbing.len())) as f64
    }

    /// For quotients whose parts have so many bits.
    fn admit_answer<R: Ring>(&self, context: &Context, ring: R, bits: f64) -> Result<()> {
        let states = self.rows.len() as f64;
        let len = if context.wants("absorbed") { self.answer_len() } else { states };
        context.admit_answer(len * ring.quotient_bytes(bits), len * ring.tree_bytes() + states * LIST_BYTES)
    }
}

impl Problem for AbsorbingChain {
    type Answer = Absorption;

    fn has_residues(&self) -> bool {
        self.rows.iter().any(|row| row.is_residues)
    }

    fn most_bytes<R: Ring>(&self, ring: R) -> f64 {
        // By Hadamard's bound: a row's entries have magnitudes that sum to at most three times its denominator.
        let bits: f64 = self.transient.iter().map(|&state| self.rows[state].bits() + 2.0).sum();
        let solving = regular::most_bytes(ring.modulus(), self.transient.len(), 1 + self.absorbing.len(), bits as u64);
        self.system_bytes(ring)
            + solving
            + self.answer_len() * (ring.element_bytes(bits) + ring.quotient_bytes(bits) + ITEM_BYTES)
    }

    /// (I - Q) X = [1 | R], with each row times its denominator.
    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Absorption> {
        let states = self.rows.len();
        let order = self.transient.len();
        let cols = 1 + self.absorbing.len();
        self.admit_answer(context, ring, 0.0)?;
        let reservation = context.reserve(self.system_bytes(ring), "transitions")?;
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
            if order == 0 { (Vec::new(), ring.small(1)) } else { regular::in_ring(context, ring, system).await? };
        drop(reservation);

        // The solution, then the same in the order of the states, and then its quotients.
        let bits = ring.most_bits(&solution).max(ring.most_bits(std::slice::from_ref(&denominator)));
        self.admit_answer(context, ring, bits)?;
        let _answer = context
            .reserve(self.answer_len() * (ring.element_bytes(bits) + ring.quotient_bytes(bits)), "the answer")?;
        let mut steps = Vec::with_capacity(states);
        let mut absorbed = Vec::with_capacity(states * (cols - 1));
        let mut solved = solution.into_iter();
        for state in 0..states {
            let mut row = vec![R::Element::default(); cols];
            match self.absorbing.binary_search(&state) {
                Ok(own) => row[1 + own] = denominator.clone(),
                Err(_) => row.fill_with(|| solved.next().expect("each transient state has a row")),
            }
            steps.push(row.remove(0));
            absorbed.extend(row);
        }
        drop(solved);
        Ok(Absorption {
            steps: context.member("steps", || ring.quotients(steps, &denominator))?,
            absorbed: context
                .member("absorbed", || ring.quotients(absorbed, &denominator)?.reshape(&[states, cols - 1]))?,
        })
    }
}
