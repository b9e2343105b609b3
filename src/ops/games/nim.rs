//! Nim and its variants, by their theorems.

use super::winner;
use crate::error::{Error, Result};
use crate::ops::{Args, Context, Field, Kind, Operation, Value};

pub const NIM: Operation = Operation {
    name: "nim",
    summary: "Who wins Nim or a variant, and the heaps after a winning move",
    example: "--heaps '[3,4,5]' --variant misere",
    fields: &[
        Field::required("heaps", Kind::Naturals, "The heaps; on a staircase, from step 1 up"),
        Field::optional(
            "variant",
            Kind::Choice(&["normal", "misere", "moore", "staircase", "staircase-any", "hunger"]),
            "The rules; normal by default",
        ),
        Field::optional("k", Kind::Natural, "For moore: the most heaps that one move may take from"),
    ],
    start: |context, args| Box::pin(nim(context, args)),
};

/// Stones that land on a heap can take it past 2^64.
type Heaps = Vec<u128>;

async fn nim(_: Context, mut args: Args) -> Result<Value> {
    let heaps: Heaps = args.required::<Vec<u64>>("heaps").into_iter().map(u128::from).collect();
    let variant = args.optional("variant").unwrap_or("normal");
    // In misère play, a player who cannot move has won.
    let has_won = variant == "misere" && heaps.iter().all(|&heap| heap == 0);
    let after = match (variant, args.optional::<u64>("k")) {
        ("moore", Some(most @ 1..)) => moore(heaps, most),
        ("moore", _) => return Err(Error::invalid("variant moore needs a k of at least 1")),
        (_, Some(_)) => return Err(Error::invalid("k belongs to variant moore only")),
        ("normal", _) => take(heaps, false),
        ("misere", _) => take(heaps, true),
        ("staircase", _) => staircase(heaps),
        ("staircase-any", _) => staircase_any(heaps),
        _ => hunger(&heaps),
    };
    let first_wins = has_won || after.is_some();
    let listed = after.map_or(Value::Null, |after| Value::List(after.into_iter().map(Value::natural).collect()));
    Ok(Value::Object(vec![winner(first_wins), ("move", listed)]))
}

fn xor(values: impl IntoIterator<Item = u128>) -> u128 {
    values.into_iter().fold(0, |xor, value| xor ^ value)
}

/// Misère play differs only when no other heap is above 1: it then leaves an odd number of stones.
fn take(mut heaps: Heaps, misere: bool) -> Option<Heaps> {
    let (total, large) = (xor(heaps.iter().copied()), heaps.iter().filter(|&&heap| heap > 1).count());
    let target = |heap: u128| heap ^ total ^ u128::from(misere && large == usize::from(heap > 1));
    let heap = heaps.iter_mut().find(|heap| target(**heap) < **heap)?;
    *heap = target(*heap);
    Some(heaps)
}

/// Makes each bit's count a multiple of most + 1, from the top. A heap once lowered may set its lower bits freely.
fn moore(mut heaps: Heaps, most: u64) -> Option<Heaps> {
    let (period, mut lowered) = (most.min(heaps.len() as u64) as usize + 1, Vec::<usize>::new());
    for bit in (0..u64::BITS).rev().map(|bit| 1u128 << bit) {
        let excess = heaps.iter().filter(|&&heap| heap & bit != 0).count() % period;
        if excess > 0 && period - excess <= lowered.len() {
            lowered[..period - excess].iter().for_each(|&index| heaps[index] |= bit);
            continue;
        }
        for (index, heap) in heaps.iter_mut().enumerate().filter(|(_, heap)| **heap & bit != 0).take(excess) {
            *heap &= !(2 * bit - 1);
            lowered.push(index);
        }
    }
    (!lowered.is_empty()).then_some(heaps)
}

/// The odd steps are Nim, in which the step above can also add to a heap.
fn staircase(mut heaps: Heaps) -> Option<Heaps> {
    let total = xor(heaps.iter().copied().step_by(2));
    let stones = |index: usize| match index % 2 {
        0 => heaps[index].checked_sub(heaps[index] ^ total),
        _ => (heaps[index - 1] ^ total).checked_sub(heaps[index - 1]),
    };
    let possible = |index: usize| Some((index, stones(index).filter(|stones| (1..=heaps[index]).contains(stones))?));
    let (index, stones) = (0..heaps.len()).find_map(possible)?;
    heaps[index] -= stones;
    if index > 0 {
        heaps[index - 1] += stones;
    }
    Some(heaps)
}

/// Each stone is a Nim heap as large as its step.
fn staircase_any(mut heaps: Heaps) -> Option<Heaps> {
    let total = xor(heaps.iter().zip(1..).map(|(count, step)| count % 2 * step)) as usize;
    let step = (1..=heaps.len()).find(|&step| heaps[step - 1] > 0 && step ^ total < step)?;
    heaps[step - 1] -= 1;
    if step != total {
        heaps[(step ^ total) - 1] += 1;
    }
    Some(heaps)
}

/// Opens boxes that XOR to 0 and leaves linearly independent ones closed, so that no reply restores 0.
fn hunger(boxes: &[u128]) -> Option<Heaps> {
    // Vectors with distinct top bits, each with the basis boxes that it is the XOR of.
    let (mut reduced, mut basis) = (Vec::<(u128, u64)>::new(), Vec::new());
    let (mut opened, mut opened_basis) = (Vec::new(), 0);
    for (&stones, index) in boxes.iter().zip(0..) {
        let eliminate = |(rest, used): (u128, u64), &(vector, members): &(u128, u64)| {
            if rest ^ vector < rest { (rest ^ vector, used ^ members) } else { (rest, used) }
        };
        match reduced.iter().fold((stones, 0), eliminate) {
            (0, used) => {
                opened.push(index);
                opened_basis ^= used;
            }
            (rest, used) => {
                reduced.push((rest, used ^ 1 << basis.len()));
                basis.push(index);
            }
        }
    }
    opened.extend(basis.iter().enumerate().filter(|&(bit, _)| opened_basis >> bit & 1 == 1).map(|(_, &index)| index));
    opened.sort_unstable();
    (!opened.is_empty()).then_some(opened)
}
