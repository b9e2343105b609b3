//! Games on heaps, by name.

use crate::error::{Error, Result, excerpt};
use crate::kernel::Rules;

/// The most games that one sweep may name.
pub const MAX_GAMES: usize = 1 << 21;

/// The rules of an octal code such as `0.77`, `.77` or `4.3`.
pub fn parse(code: &str) -> Result<Rules> {
    let invalid = |cause: &str| Error::invalid(format!("`{}` is not an octal code: {cause}", excerpt(code)));
    let (first, digits) = code.trim().split_once('.').ok_or_else(|| invalid("it has no point"))?;
    let mut rules = Rules::default();
    match first {
        "" | "0" => {}
        "4" => rules.leave_two.push(0),
        _ => return Err(invalid("only 0 or 4 may stand before the point")),
    }
    for (digit, take) in digits.chars().zip(1..) {
        let digit = digit.to_digit(8).ok_or_else(|| invalid("its digits must be 0 to 7"))?;
        for (bit, list) in [&mut rules.leave_none, &mut rules.leave_one, &mut rules.leave_two].into_iter().enumerate() {
            list.extend((digit >> bit & 1 == 1).then_some(take));
        }
    }
    Ok(rules)
}

/// The names that a pattern stands for.
pub fn expand(pattern: &str) -> Result<Vec<String>> {
    let wildcards = pattern.matches('?').count() as u32;
    let count = 8usize.checked_pow(wildcards).filter(|&count| count <= MAX_GAMES);
    let count =
        count.ok_or_else(|| Error::limit(format!("`{}` names more than {MAX_GAMES} games", excerpt(pattern))))?;
    let name = |index: usize| {
        let mut digits = (0..wildcards).rev().map(|place| char::from(b'0' + (index >> (3 * place) & 7) as u8));
        pattern.chars().map(|letter| if letter == '?' { digits.next().unwrap_or(letter) } else { letter }).collect()
    };
    Ok((0..count).map(name).collect())
}
