//! Numbers in files: a fast reader of short integers, and the guard against floats that have lost digits.

use crate::error::{Error, Result, excerpt};
use crate::expr::spelling::lost_digits;
pub use crate::expr::spelling::{parse_fraction, parse_integer, parse_modulus, parse_short, parse_size};

/// The value and the length of the run of 1 to 19 digits that starts `text`, eight digits at a time.
///
/// It gives up near the end of the text, so a byte always follows the run.
#[inline(always)]
pub fn leading_word(text: &[u8]) -> Option<(u64, usize)> {
    const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let window: &[u8; 24] = text.first_chunk()?;
    let (groups, _) = window.as_chunks();
    let (mut value, mut len) = leading_digits(groups[0]);
    #[expect(clippy::needless_range_loop, reason = "a constant range is sure to be unrolled")]
    for index in 1..3 {
        if len < 8 * index {
            break;
        }
        let (more, more_len) = leading_digits(groups[index]);
        // Only a run of more than 19 digits can wrap, and that is refused below.
        value = value.wrapping_mul(POWERS[more_len]).wrapping_add(more);
        len += more_len;
    }
    (1..=19).contains(&len).then_some((value, len))
}

/// The value and the length of the run of digits that starts these bytes, found in one word and without a branch.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    const ONES: u64 = u64::MAX / 255;
    // Each digit becomes its value, and any other byte something above 9.
    let digits = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    // Adding 0x76 gives a byte above 9 its top bit. Carries only reach bytes after the first such one.
    let non_digits = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let len = non_digits.trailing_zeros() / 8;
    // The shift drops what follows the run, and pads it to eight digits with leading zeros.
    let digits = digits.unbounded_shl(64 - 8 * len);
    // Each multiplication joins neighbours, as 10, 100 or 10000 times the earlier one plus the later one.
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let value = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    (value, len as usize)
}

/// Refuses what a spreadsheet or a program makes of a long integer, as in `1.23E+11`, `1e+06` or `1E20`.
///
/// People type such numbers too and mean them exactly, so this is for saved files alone.
pub fn check_saved_digits(token: &[u8]) -> Result<()> {
    if !token.iter().any(|byte| b".eE".contains(byte)) {
        return Ok(());
    }
    let text = String::from_utf8_lossy(token);
    let unsigned = text.trim().trim_start_matches(['-', '\u{2212}']);
    // What is no float is left to the exact reader, which says what is wrong with it.
    let Ok(float) = unsigned.parse::<f64>() else { return Ok(()) };
    let is_inexact = float >= 2f64.powi(f64::MANTISSA_DIGITS as i32);
    if is_inexact || looks_rounded(unsigned) { Err(lost_digits(&text)) } else { Ok(()) }
}

/// Refuses what a program makes of a fraction such as 1/3. Read exactly, it would give a slightly different answer.
pub fn check_saved_decimal(token: &[u8]) -> Result<()> {
    const MOST_DIGITS: usize = 12;
    if token.len() <= MOST_DIGITS || token.contains(&b'/') || !token.iter().any(|byte| b".eE".contains(byte)) {
        return Ok(());
    }
    let text = String::from_utf8_lossy(token);
    if significant_digits(&text) <= MOST_DIGITS || parse_fraction(&text)?.is_int() {
        return Ok(());
    }
    let cause = format!("has more than {MOST_DIGITS} significant digits, and was probably rounded");
    Err(Error::invalid(format!("`{}` {cause}; write it as a fraction, as in 1/3", excerpt(&text))))
}

/// Of a decimal, from its first digit other than 0 to its last.
pub fn significant_digits(decimal: &str) -> usize {
    let mantissa = decimal.split(['e', 'E']).next().unwrap_or_default();
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').len()
}

/// Whether the digits stop before the units, in the way that formats of fixed precision write.
fn looks_rounded(float: &str) -> bool {
    let Some((mantissa, exponent)) = float.split_once(['e', 'E']) else { return false };
    let Some(Ok(exponent)) = exponent.strip_prefix('+').map(str::parse::<usize>) else { return false };
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    // C's %g turns to an exponent from 10^6 on, and drops the zeros that rounding leaves.
    exponent > decimals && (decimals >= 2 || exponent >= 6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_reader_agrees_with_the_standard_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..=22 {
            for next in (0..=255u8).filter(|next| !next.is_ascii_digit()) {
                let digits: String = (0..len).map(|_| random.digit(10)).collect();
                let text: Vec<u8> = digits.bytes().chain([next]).chain((0..24).map(|_| random.u8(..))).collect();
                let expected = (1..=19).contains(&len).then(|| (digits.parse().unwrap(), len));
                assert_eq!(leading_word(&text), expected);
            }
        }
    }
}
