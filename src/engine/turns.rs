//! Holds back the large answers of a wave until the tasks before them have theirs.
//!
//! Results go out in order, so an early answer stays in memory. Within its wave it has its task's share for that. But
//! an earlier task that was refused runs again with all the memory, so the answers after it must be given up.

use super::tasks::Outcome;
use crate::error::Error;
use std::collections::BTreeSet;

pub struct Turns<'a, T> {
    /// The indices of the wave's tasks, ascending, from the first that has no answer.
    open: &'a [usize],
    /// Those among them that have one.
    ended: BTreeSet<usize>,
    waiting: Vec<(usize, Outcome<T>)>,
    refused: Vec<usize>,
    /// For early answers that are let out all the same, so that they can be saved.
    room: u64,
    answer_bytes: fn(&T) -> usize,
}

impl<'a, T> Turns<'a, T> {
    pub fn new(indices: &'a [usize], room: u64, answer_bytes: fn(&T) -> usize) -> Self {
        Self { open: indices, ended: BTreeSet::new(), waiting: Vec::new(), refused: Vec::new(), room, answer_bytes }
    }

    /// Takes a round's outcomes, by ascending index, and gives those that may be let out now.
    pub fn let_out(&mut self, mut outcomes: Vec<(usize, Outcome<T>)>) -> Vec<(usize, Outcome<T>)> {
        let lacking = outcomes.extract_if(.., |(_, outcome)| outcome.as_ref().is_err_and(Error::lacks_memory));
        self.refused.extend(lacking.map(|(index, _)| index));
        for &(index, _) in &outcomes {
            self.end(index);
        }
        let first_open = self.open.first().copied().unwrap_or(usize::MAX);
        outcomes.extend(self.waiting.extract_if(.., |(index, _)| *index < first_open));
        let must_wait = |(index, outcome): &mut (usize, Outcome<T>)| *index > first_open && !self.take_room(outcome);
        let early: Vec<_> = outcomes.extract_if(.., must_wait).collect();
        self.waiting.extend(early);
        outcomes
    }

    /// Returns whether there was enough for this outcome. An error needs none.
    fn take_room(&mut self, outcome: &Outcome<T>) -> bool {
        let bytes = outcome.as_ref().map_or(0, |(answer, _)| (self.answer_bytes)(answer) as u64);
        let fits = bytes <= self.room;
        if fits {
            self.room -= bytes;
        }
        fits
    }

    fn end(&mut self, index: usize) {
        if self.open.first() != Some(&index) {
            self.ended.insert(index);
            return;
        }
        self.open = &self.open[1..];
        while self.open.first().is_some_and(|next| self.ended.remove(next)) {
            self.open = &self.open[1..];
        }
    }

    /// After the wave: the indices of the tasks that must run again, ascending.
    pub fn into_repeated(mut self) -> Vec<usize> {
        self.refused.extend(self.waiting.iter().map(|(index, _)| index));
        self.refused.sort_unstable();
        self.refused
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Meta;

    /// An answer is its own size, and `None` a refusal.
    fn let_out(turns: &mut Turns<usize>, outcomes: &[(usize, Option<usize>)]) -> Vec<usize> {
        let outcome = |bytes: Option<usize>| Ok((bytes.ok_or_else(|| Error::out_of_memory("no"))?, Meta::default()));
        let outcomes = outcomes.iter().map(|&(index, bytes)| (index, outcome(bytes))).collect();
        turns.let_out(outcomes).into_iter().map(|(index, _)| index).collect()
    }

    #[test]
    fn large_answers_wait_for_their_turn_and_are_repeated_after_a_refusal() {
        let mut turns = Turns::new(&[1, 2, 4, 5, 7, 8], 10, |&bytes| bytes);
        assert_eq!(let_out(&mut turns, &[(2, Some(50)), (4, Some(6)), (7, Some(6)), (8, Some(4))]), [4, 8]);
        assert_eq!(let_out(&mut turns, &[(1, Some(50)), (5, None)]), [1, 2]);
        assert_eq!(turns.into_repeated(), [5, 7]);
    }
}
