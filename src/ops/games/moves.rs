//! The lexicographically least move from a position to a given value, however large the position.

use super::game::Game;
use super::solution::{Formula, Solution};
use super::{coins, own};
use crate::error::{Error, Result};
use crate::kernel::Rules;
use crate::memory::MemoryLimit;

/// The most parts that a move is listed with.
const MAX_PARTS: u64 = 1 << 24;

/// The parts that the move leaves, ascending. `target` is not the position's own value.
pub fn least(
    game: &Game,
    solution: &Solution,
    position: u64,
    target: u128,
    memory: MemoryLimit,
) -> Result<Option<Vec<u64>>> {
    let n = u128::from(position);
    let earlier = |other: u128| (other < n).then_some(other as u64);
    let heap = |other: u128| earlier(other).map(|size| if size == 0 { Vec::new() } else { vec![size] });
    Ok(match game {
        Game::Octal(_) | Game::Grundy | Game::Squares => {
            let rules = game.kernel_rules(position.saturating_add(1) as usize).expect("the kernel plays these");
            by_rules(&rules, &[], solution, position, target)
        }
        Game::Hexadecimal(rules, leave_three) => by_rules(rules, leave_three, solution, position, target),
        Game::Own(rules) => own::least_move(rules, solution, position, target)?,
        Game::Nim => heap(target),
        Game::TakeAway(most) if target > u128::from(*most) => None,
        Game::TakeAway(most) => {
            let period = u128::from(*most) + 1;
            n.checked_sub((n + period - target) % period).and_then(heap)
        }
        // Lasker's values are their own inverse.
        Game::Lasker => heap(Formula::Lasker.value(target)).into_iter().chain(lasker_split(n, target)).min(),
        Game::TakeAndBreak if n == 0 => None,
        Game::TakeAndBreak if target == 0 => Some(vec![0, 0]),
        Game::TakeAndBreak if is_odious(target) => earlier(target / 2 + 1).map(|pile| vec![0, pile]),
        Game::TakeAndBreak => xor_pair(target / 2, n - 1).map(|pair| pair.map(|index| index + 1).to_vec()),
        Game::Coins(_) if target == 0 => Some(Vec::new()),
        Game::Coins(1) => None,
        Game::Coins(2) => earlier(target - 1).map(|coin| vec![coin]),
        Game::Coins(3) if is_odious(target) => earlier(target / 2).map(|coin| vec![coin]),
        Game::Coins(3) => xor_pair(target / 2, n).map(Vec::from),
        Game::Coins(most) => {
            let values: Vec<u32> = (0..position).map(|coin| solution.value(coin) as u32).collect();
            let set = coins::least_set(&values, (most - 1).min(position) as usize, target as usize, memory)?;
            set.map(|set| set.into_iter().map(|coin| coin as u64).collect())
        }
        Game::Ruler => return ruler_run(position, target, memory),
        Game::CoinOffsets(sets) => {
            let options = coins::offset_options(sets, position).map(Vec::from_iter);
            options.filter(|set| set.iter().fold(0, |xor, &coin| xor ^ solution.value(coin)) == target).min()
        }
    })
}

fn by_rules(rules: &Rules, leave_three: &[u32], solution: &Solution, heap: u64, target: u128) -> Option<Vec<u64>> {
    if target == 0 && rules.leave_none.iter().any(|&take| u64::from(take) == heap) {
        return Some(Vec::new());
    }
    // Once both parts are periodic, a smaller part one period less gives the same value.
    let horizon = match solution {
        Solution::Table(_, Some(period)) => (period.start + period.length + 1) as u64,
        _ => u64::MAX,
    };
    let pair = |rest: u64, least: u64, target: u128| {
        let mut parts = least..=((rest - u64::from(rules.unequal)) / 2).min(horizon);
        parts
            .find(|&part| solution.value(part) ^ solution.value(rest - part) == target)
            .map(|part| vec![part, rest - part])
    };
    let triple = |rest: u64| {
        (1..=rest / 3)
            .find_map(|part| Some([vec![part], pair(rest - part, part, target ^ solution.value(part))?].concat()))
    };
    let rests = |takes| Rules::rests(takes, heap);
    let singles = rests(&rules.leave_one).filter(|&rest| solution.value(rest) == target).map(|rest| vec![rest]);
    let pairs = rests(&rules.leave_two).filter_map(|rest| pair(rest, 1, target));
    singles.chain(pairs).chain(rests(leave_three).filter_map(triple)).min()
}

/// The parts' values sum to within 2 of the heap. A sum and an XOR fix the bits that both values have; the least
/// part adds only some of the lowest bits of the target to those.
fn lasker_split(heap: u128, target: u128) -> Option<Vec<u64>> {
    let value = |heap| Formula::Lasker.value(heap);
    let shared_bits = (heap.saturating_sub(2)..=heap + 2).filter_map(|sum| Some(sum.checked_sub(target)? / 2));
    let next_bit = (target & !3) & (target & !3).wrapping_neg();
    let extras = [0, 1, 2, 3].into_iter().flat_map(|low| [low, low | next_bit]);
    let parts = shared_bits.flat_map(|shared| extras.clone().map(move |extra| value(shared | extra)));
    let part = parts.filter(|&part| 0 < part && part < heap && value(part) ^ value(heap - part) == target).min()?;
    Some(vec![part as u64, (heap - part) as u64])
}

fn is_odious(value: u128) -> bool {
    value.count_ones() % 2 == 1
}

/// The least x, with its partner, for which both x and x XOR `difference` are below `end`.
fn xor_pair(difference: u128, end: u128) -> Option<[u64; 2]> {
    // The partner agrees with `end` down to a bit that it lacks; below that, x can be 0.
    let below_bit = |bit: u32| ((end >> bit ^ 1) ^ difference >> bit) << bit;
    let least = (0..u128::BITS).filter(|bit| end >> bit & 1 == 1).map(below_bit).min()?;
    (least < end).then_some([least as u64, (least ^ difference) as u64])
}

/// The values of coins 0 to n - 1 XOR to the Gray code of n, so one run at most has any given value.
fn ruler_run(coin: u64, target: u128, memory: MemoryLimit) -> Result<Option<Vec<u64>>> {
    let code = target ^ u128::from(coin ^ coin >> 1);
    let first = (0..7).fold(code, |partial, step| partial ^ partial >> (1 << step));
    let Some(first) = u64::try_from(first).ok().filter(|&first| first <= coin) else { return Ok(None) };
    if coin - first > MAX_PARTS {
        return Err(Error::limit(format!("the winning move turns {} more coins, too many to list", coin - first)));
    }
    memory.admit(100.0 * (coin - first) as f64, "the winning move")?;
    Ok(Some((first..coin).collect()))
}
