//! Absorbing Markov chains.

use super::distribution::Distribution;
use super::{Problem, answer};
use crate::error::{Error, Result};
use crate::ops::graph::{BASE, Numbering};
use crate::ops::ring::Ring;
use crate::ops::solve::{System, solve};
use crate::ops::{Args, Array, Context, Field, Form, Fractions, Kind, Operation, Value};
use rayon::prelude::*;

pub const MARKOV: Operation = Operation {
    name: "markov",
    summary: "The expected steps to absorption, and the chance of each absorbing state",
    example: "--transitions '[[1,0,0],[0.5,0.25,0.25],[0,0,1]]'",
    fields: &[
        Field::required("transitions", Kind::Fractions { rank: 2 }, "n x n; each row sums to 1").in_form(Form::Square),
        BASE,
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(markov(context, args)),
};

struct Chain {
    rows: Vec<Distribution>,
    absorbing: Vec<usize>,
    transient: Vec<usize>,
}

async fn markov(context: Context, mut args: Args) -> Result<Value> {
    let (Fractions { shape, entries }, modulus) = (args.required("transitions"), args.optional("mod"));
    let (n, states) = (shape[0], Numbering::new(&mut args, shape[0])?);
    if n != shape[1] {
        return Err(Error::invalid(format!("transitions is {}, not square", Array::describe_shape(&shape))));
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

    let (mut doomed, mut unsure) = (absorbing.clone(), transient.clone());
    while let Some(target) = doomed.pop() {
        doomed.extend(unsure.extract_if(.., |state| !rows[*state].weights[target].is_zero()));
    }
    if let Some(&state) = unsure.first() {
        return Err(Error::invalid(format!(
            "transitions: state {} cannot reach an absorbing state",
            state as u64 + states.base
        )));
    }
    answer(&context, Chain { rows, absorbing, transient }, modulus).await
}

impl Problem for Chain {
    fn has_residues(&self) -> bool {
        self.rows.iter().any(|row| row.is_residues)
    }

    /// (I - Q) X = [1 | R], with each row times its denominator.
    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let (order, cols) = (self.transient.len(), 1 + self.absorbing.len());
        context.memory().admit(48.0 * (self.rows.len() * (order + cols)) as f64, "transitions")?;
        let mut system = System { order, matrix: Vec::with_capacity(order * order), sides: Vec::new() };
        for &state in &self.transient {
            let (row, total) = (self.rows[state].weights_in(ring), ring.element(&self.rows[state].total));
            let entry = |&to: &usize| if to == state { ring.sub(&total, &row[to]) } else { ring.neg(&row[to]) };
            system.matrix.extend(self.transient.iter().map(entry));
            system.sides.push(total);
            system.sides.extend(self.absorbing.iter().map(|&to| row[to].clone()));
        }
        let (solution, denominator) =
            if order == 0 { (Vec::new(), ring.small(1)) } else { solve(context, ring, system).await? };

        let (mut steps, mut absorbed, mut solved) = (Vec::new(), Vec::new(), solution.chunks(cols));
        for state in 0..self.rows.len() {
            let mut row = vec![R::Element::default(); cols];
            match self.absorbing.binary_search(&state) {
                Ok(own) => row[1 + own] = denominator.clone(),
                Err(_) => row.clone_from_slice(solved.next().expect("each transient state has a row")),
            }
            steps.push(row.remove(0));
            absorbed.push(row);
        }
        let chances = absorbed.into_iter().map(|row| ring.quotients(row, &denominator));
        Ok(Value::Object(vec![
            context.member("steps", || ring.quotients(steps, &denominator))?,
            context.member("absorbed", || chances.collect::<Result<_>>().map(Value::List))?,
        ]))
    }
}
