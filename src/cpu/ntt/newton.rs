//! Runs the steps of Newton's method.

use super::multiplier::{Multiplier, PIECE, for_pieces};
use super::scaling::{Scaling, Vectorized};
use crate::arith::simd::Simd;
use crate::arith::{Buffer, Residues, Word, map_words};
use crate::cpu::{CpuKernel, Resources};
use crate::kernel::{Effect, Newton, Register, SeriesTask, Step};

impl CpuKernel for Newton {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Residues {
        if !matches!(self.task, SeriesTask::Exponential) {
            return map_words!(&self.negated, given => run(simd, resources, self, given, &|_, _| {}));
        }
        if self.modulus.is_narrow() {
            let divide = division_by_index(Vectorized::new(simd, self.modulus), self.len);
            Residues::Narrow(run(simd, resources, self, self.negated.words(), &divide))
        } else {
            Residues::Wide(run(simd, resources, self, self.negated.words(), &division_by_index(self.modulus, self.len)))
        }
    }
}

/// Divides a piece that starts at a positive index below `len`. One over k is (k - 1)! / k!.
fn division_by_index<A: Scaling>(scaling: A, len: usize) -> impl Fn(usize, &mut [A::Word]) + Sync {
    let modulus = scaling.modulus();
    let (factorials, cofactorials) = rayon::join(|| scaling.factorials(len), || scaling.cofactorials(len));
    let inverse = modulus.inverse(factorials[len - 1].into()).expect("the numbers below the length are units");
    let correction = vec![Word::truncate(modulus.mul(inverse, modulus.pow(scaling.unit(), 2))); PIECE.min(len)];
    move |first, piece| {
        scaling.multiply(piece, &factorials[first - 1..]);
        scaling.multiply(piece, &cofactorials[first..]);
        scaling.multiply(piece, &correction);
    }
}

struct Registers<'a, W: Word> {
    given: &'a [W],
    answer: Buffer<W>,
    inverse: Buffer<W>,
    residual: Buffer<W>,
}

impl<W: Word> Registers<'_, W> {
    fn get(&self, register: Register) -> &[W] {
        match register {
            Register::Given => self.given,
            Register::Answer => &self.answer,
            Register::Inverse => &self.inverse,
            Register::Residual => &self.residual,
        }
    }

    fn get_mut(&mut self, register: Register) -> &mut [W] {
        match register {
            Register::Given => unreachable!("no step writes to it"),
            Register::Answer => &mut self.answer,
            Register::Inverse => &mut self.inverse,
            Register::Residual => &mut self.residual,
        }
    }
}

fn run<S: Simd, W: Word>(
    simd: S,
    resources: Resources,
    request: &Newton,
    given: &[W],
    divide_by_index: &(dyn Fn(usize, &mut [W]) + Sync),
) -> Buffer<W> {
    let Newton { modulus, len, .. } = *request;
    let answer = match &request.task {
        SeriesTask::Quotient(dividend) => Buffer::copy_of(dividend.words()),
        _ => Buffer::scratch(len),
    };
    let inverse_len = if matches!(request.task, SeriesTask::Inverse) { 0 } else { len.next_power_of_two() / 2 };
    let mut registers =
        Registers { given, answer, inverse: Buffer::scratch(inverse_len), residual: Buffer::scratch(len) };
    for (register, seed) in request.seeds() {
        registers.get_mut(register)[0] = W::truncate(seed);
    }
    let new_slot =
        || Multiplier::with_room(simd, resources.twiddles, modulus, request.primes(), request.longest_period());
    let mut slots: [Option<Multiplier<S>>; Newton::SLOTS] = Default::default();
    let mut product = slots[0].insert(new_slot()).workspace();
    for step in request.steps() {
        match step {
            _ if resources.stop.is_due() => break,
            Step::Transform { source, period, slot } => {
                let words = &registers.get(source.register)[source.places];
                slots[slot].get_or_insert_with(new_slot).set_cyclic(period, words.len(), super::copy(words));
            }
            Step::Multiply { source, slot, first, target, effect } => {
                let multiplier = slots[slot].as_ref().expect("a step has made its spectrum");
                let words = &registers.get(source.register)[source.places];
                multiplier.multiply(&mut product, words.len(), super::copy(words));
                let start = target.places.start;
                for_pieces(&mut registers.get_mut(target.register)[target.places], |offset, piece| {
                    let before = (effect == Effect::Add).then(|| piece.to_vec());
                    multiplier.read(&product, first + offset, piece);
                    if effect == Effect::DivideByIndex {
                        divide_by_index(start + offset, piece);
                    }
                    for (word, &term) in piece.iter_mut().zip(before.iter().flatten()) {
                        *word = W::truncate(modulus.add((*word).into(), term.into()));
                    }
                });
            }
        }
    }
    registers.answer
}
