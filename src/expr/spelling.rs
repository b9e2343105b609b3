//! Numbers as people write them, read exactly.

use crate::arith::Modulus;
use crate::error::{Error, ErrorKind, Result, excerpt};
use dashu_base::{BitTest, Sign};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// The largest power of ten in a number such as `1e100`.
const MAX_EXPONENT: u64 = 10_000;
/// The longest spelling of a modulus or a size. It keeps products of powers small.
const MAX_SUM_LEN: usize = 100;

/// The common case of up to 19 digits: whether a minus sign comes before them, and their value.
#[inline]
pub fn parse_short(token: &[u8]) -> Option<(bool, u64)> {
    let (negative, digits) = token.strip_prefix(b"-").map_or((false, token), |digits| (true, digits));
    if !(1..=19).contains(&digits.len()) {
        return None;
    }
    let push = |value: u64, digit: &u8| digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0'));
    Some((negative, digits.iter().try_fold(0, push)?))
}

pub fn lost_digits(text: &str) -> Error {
    Error::invalid(format!("`{}` looks like a float that has lost digits; write the integer in full", excerpt(text)))
}

/// A decimal of any size, with an optional point and exponent. `what` names the number that was expected.
fn parse_decimal(text: &str, what: &str) -> Result<RBig> {
    if let Some((false, value)) = parse_short(text.as_bytes()) {
        return Ok(value.into());
    }
    let malformed = || Error::invalid(format!("`{}` is not {what}", excerpt(text)));
    let trimmed = &*text.trim().replace('\u{2212}', "-");
    let unsigned = trimmed.strip_prefix(['-', '+']).unwrap_or(trimmed);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, decimals].concat();
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(malformed());
    }
    let exponent: i64 = exponent.parse().map_err(|_| malformed())?;
    if exponent.unsigned_abs() > MAX_EXPONENT {
        return Err(Error::limit(format!("`{}` has an exponent beyond {MAX_EXPONENT}", excerpt(text))));
    }
    let digits: IBig = digits.parse().map_err(|_| malformed())?;
    let scale = exponent - decimals.len() as i64;
    let power = UBig::from(10u8).pow(scale.unsigned_abs() as usize);
    let magnitude = if scale >= 0 { RBig::from(digits * power) } else { RBig::from_parts(digits, power) };
    // Programs print large floats this way, with the last digits already rounded away.
    let has_exponent = unsigned != mantissa;
    let looks_like_float = if has_exponent { decimals.len() >= 5 } else { decimals == "0" };
    let stops_before_units = scale > 0 && unsigned.contains('+');
    if looks_like_float && (stops_before_units || magnitude > RBig::from(1u64 << 53)) {
        return Err(lost_digits(text));
    }
    Ok(if trimmed.starts_with('-') { -magnitude } else { magnitude })
}

/// An integer of any size. It may have a point or an exponent, as in `2.0` or `1e9`, if its value is whole.
pub fn parse_integer(text: &str) -> Result<IBig> {
    let (numerator, denominator) = parse_decimal(text, "an integer")?.into_parts();
    if denominator.is_one() {
        Ok(numerator)
    } else {
        Err(Error::invalid(format!("`{}` is not an integer", excerpt(text))))
    }
}

/// As in `3`, `0.25` or `1/6`.
pub fn parse_fraction(text: &str) -> Result<RBig> {
    let Some((numerator, denominator)) = text.split_once('/') else { return parse_decimal(text, "a number") };
    if let (Some((false, top)), Some((false, bottom @ 1..))) =
        (parse_short(numerator.as_bytes()), parse_short(denominator.as_bytes()))
    {
        return Ok(RBig::from_parts_const(Sign::Positive, top.into(), bottom.into()));
    }
    let part = |part| parse_decimal(part, "a number").map_err(|error| error.at(format_args!("in `{}`", excerpt(text))));
    let numerator = part(numerator)?;
    let denominator = part(denominator)?;
    if denominator.is_zero() {
        return Err(Error::new(ErrorKind::Undefined, format!("`{}` is a division by zero", excerpt(text))));
    }
    Ok(numerator / denominator)
}

/// An integer, or a small power of one, as in `2^61`.
fn parse_power(text: &str) -> Result<IBig> {
    let Some((base, exponent)) = text.split_once('^') else { return parse_integer(text) };
    let base = parse_integer(base)?;
    match u8::try_from(parse_integer(exponent)?) {
        Ok(exponent) if base.bit_len() <= 64 => Ok(base.pow(exponent.into())),
        _ => Err(Error::invalid("too large")),
    }
}

/// A sum of integers and powers, as in `1e9+7`, `2^61-1` or `119*2^23+1`.
fn parse_sum(text: &str) -> Result<IBig> {
    if let Some((false, value)) = parse_short(text.as_bytes()) {
        return Ok(value.into());
    }
    let compact = text.replace("**", "^");
    let mut rest = compact.trim();
    let mut sum = IBig::ZERO;
    loop {
        // A sign that follows an `e` belongs to the exponent.
        let is_operator = |&(at, _): &(usize, &str)| at > 0 && !rest[..at].ends_with(['e', 'E']);
        let end = rest.match_indices(['+', '-']).find(is_operator).map_or(rest.len(), |(at, _)| at);
        let term = rest[..end].strip_prefix(['+', '-']).unwrap_or(&rest[..end]);
        let product = term.split('*').map(parse_power).product::<Result<IBig>>()?;
        sum += if rest.starts_with('-') { -product } else { product };
        rest = &rest[end..];
        if rest.is_empty() {
            return Ok(sum);
        }
    }
}

/// A whole number from `least` to 2^64 - 1, in any spelling of [`parse_sum`].
fn parse_word(text: &str, least: u64) -> Result<u64> {
    if text.len() <= MAX_SUM_LEN
        && let Ok(sum) = parse_sum(text)
        && let Ok(word) = u64::try_from(sum)
        && word >= least
    {
        return Ok(word);
    }
    Err(Error::invalid(format!("`{}` is not an integer from {least} to 2^64-1", excerpt(text))))
}

pub fn parse_modulus(text: &str) -> Result<Modulus> {
    parse_word(text, 1).map(Modulus::new)
}

pub fn parse_size(text: &str) -> Result<u64> {
    parse_word(text, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_of_a_modulus() {
        let spellings = [
            ("1e9+7", 1_000_000_007),
            ("1E+9 + 7", 1_000_000_007),
            ("10^9+7", 1_000_000_007),
            ("10**9+7", 1_000_000_007),
            ("119*2^23+1", 998_244_353),
            ("998244353.0", 998_244_353),
            ("2^61-1", (1 << 61) - 1),
            ("2^64 - 1", u64::MAX),
            ("18446744073709551615", u64::MAX),
        ];
        for (text, value) in spellings {
            assert_eq!(parse_modulus(text).unwrap().get(), value, "{text}");
        }
        for text in ["", "0", "-7", "2^64", "7.5", "1e9+", "2^3^2", "9^9^9", "seven", "1 000", "+", "é+1"] {
            assert!(parse_modulus(text).is_err(), "{text}");
        }
    }

    #[test]
    fn reads_whole_numbers_only() {
        for (text, value) in [
            ("-12", -12),
            ("+5", 5),
            ("2.0e+00", 2),
            ("1e3", 1000),
            ("1200e-2", 12),
            ("7.", 7),
            ("1.5e18", 15 * 10i64.pow(17)),
        ] {
            assert_eq!(parse_integer(text).unwrap(), IBig::from(value));
        }
        for text in
            ["", "-", ".", "1.5", "1e-1", "1_000", "0x10", "1/2", "--1", "1e", "1e99999", "1.2345678901234567e+30"]
        {
            assert!(parse_integer(text).is_err(), "{text}");
        }
    }
}
