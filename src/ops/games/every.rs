//! How long a component lasts under Every-SG, where its winner delays and its loser hurries.

use super::coins::offset_options;
use super::game::Game;
use super::own::for_each_option;
use super::solution::{Solution, admit_table};
use crate::error::Result;
use crate::kernel::Rules;
use crate::memory::MemoryLimit;

/// A position's steps, from the value and the steps of each of its options.
pub fn steps_from(options: impl Iterator<Item = (u128, u32)>) -> u32 {
    let (mut longest_win, mut shortest) = (None, None);
    for (value, steps) in options {
        longest_win = longest_win.max((value == 0).then_some(steps));
        shortest = Some(shortest.map_or(steps, |shortest: u32| shortest.min(steps)));
    }
    longest_win.or(shortest).map_or(0, |steps| steps + 1)
}

/// The steps of each position of a game that cannot split.
pub fn steps(game: &Game, solution: &Solution, positions: &[u64], memory: MemoryLimit) -> Result<Vec<u128>> {
    let each = |steps: &dyn Fn(u128) -> u128| Ok(positions.iter().map(|&position| steps(position.into())).collect());
    match *game {
        Game::Nim => return each(&|heap| heap.min(1)),
        Game::Coins(_) => return each(&|_| 1),
        Game::TakeAway(most) => {
            let period = u128::from(most) + 1;
            return each(&|heap| 2 * (heap / period) + (heap % period).min(1));
        }
        _ => {}
    }
    let wanted = positions.iter().max().map_or(0, |&last| last.saturating_add(1)) as usize;
    let rules = game.kernel_rules(wanted);
    let mut table: Vec<u32> = Vec::new();
    let mut trend = None;
    while table.len() < wanted && trend.is_none() {
        let len = wanted.min(2 * table.len() + 1024);
        admit_table(memory, len)
            .map_err(|error| error.reworded("positions: too large, and their steps follow no proved pattern"))?;
        for position in table.len()..len {
            let option = |other: u64| (solution.value(other), table[other as usize]);
            table.push(match (&rules, game) {
                (Some(rules), _) => {
                    let emptied = rules.leave_none.binary_search(&(position as u32)).ok().map(|_| (0, 0));
                    steps_from(Rules::rests(&rules.leave_one, position as u64).map(option).chain(emptied))
                }
                (None, Game::CoinOffsets(sets)) => {
                    steps_from(offset_options(sets, position as u64).flatten().map(option))
                }
                (None, Game::Own(own)) => {
                    let mut options = Vec::new();
                    let mut visit = |parts: &[u64]| options.push(parts.first().map_or((0, 0), |&part| option(part)));
                    for_each_option(own, position as u64, &mut visit)?;
                    steps_from(options.into_iter())
                }
                _ => unreachable!("the other games split"),
            });
        }
        trend = rules.as_ref().and_then(|rules| find_trend(solution, &table, rules.largest_take()));
    }
    each(&|position| match trend.filter(|_| position >= table.len() as u128) {
        Some((length, gain)) => {
            let laps = (position - table.len() as u128) / length as u128 + 1;
            u128::from(table[(position - laps * length as u128) as usize]) + laps * u128::from(gain)
        }
        None => table[position as usize].into(),
    })
}

/// A multiple of the period over which the last `window` steps all gain the same.
///
/// Steps depend only on that many heaps before, and adding a constant to those adds it to them; so it goes on.
fn find_trend(solution: &Solution, steps: &[u32], window: usize) -> Option<(usize, u32)> {
    let Solution::Table(_, Some(period)) = solution else { return None };
    let (last, window) = (steps.len() - 1, window.max(1));
    let longest = last.checked_sub(period.start + 2 * window)?;
    (period.length..=longest).step_by(period.length).find_map(|length| {
        let gain = steps[last].checked_sub(steps[last - length])?;
        (0..window).all(|back| steps[last - back] == steps[last - back - length] + gain).then_some((length, gain))
    })
}
