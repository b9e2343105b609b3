//! How a contest wants its answers printed.

use crate::error::{Error, Result};
use crate::ops::Value;
use dashu_base::UnsignedAbs;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

#[derive(Clone, Default)]
pub struct Style {
    /// For `first` and `second`.
    pub words: Option<[String; 2]>,
    /// Digits after the point, for exact numbers.
    pub decimals: Option<usize>,
    /// The least width of a number, which zeros make up.
    pub width: usize,
    /// For an answer that is undefined.
    pub otherwise: Option<String>,
}

impl Style {
    pub fn apply(&self, value: Value) -> Result<Value> {
        let number = match (value, &self.words, self.decimals) {
            (value, None, None) if self.width == 0 => return Ok(value),
            (Value::Text(text), Some(words), _) => {
                let renamed = ["first", "second"].iter().zip(words).find(|(name, _)| **name == text);
                return Ok(Value::Text(renamed.map_or(text, |(_, word)| word.clone())));
            }
            (Value::Object(members), ..) => {
                let styled = members.into_iter().map(|(key, member)| Ok((key, self.apply(member)?)));
                return styled.collect::<Result<_>>().map(Value::Object);
            }
            (Value::Residue(..), _, Some(_)) => {
                return Err(Error::invalid("--decimal rounds exact answers; leave out `mod`"));
            }
            (Value::Exact(integer), _, Some(decimals)) => rounded(integer.into(), decimals),
            (Value::Fraction(fraction), _, Some(decimals)) => rounded(fraction, decimals),
            (Value::Exact(integer), ..) => integer.to_string(),
            (Value::Natural(word) | Value::Residue(_, word), ..) => word.to_string(),
            (value @ (Value::Null | Value::Text(_) | Value::Fraction(_)), ..) => return Ok(value),
            (list, ..) => {
                return list.items().map(|item| self.apply(item.into_owned())).collect::<Result<_>>().map(Value::List);
            }
        };
        let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
        Ok(Value::Text([sign, &"0".repeat(self.width.saturating_sub(number.len())), digits].concat()))
    }
}

/// Halves go away from zero, and what rounds to zero has no sign.
fn rounded(fraction: RBig, decimals: usize) -> String {
    let (numerator, denominator) = fraction.into_parts();
    let scaled =
        ((&numerator).unsigned_abs() * UBig::from(10u8).pow(decimals) * 2u8 + &denominator) / (denominator * 2u8);
    let sign = if numerator < IBig::ZERO && !scaled.is_zero() { "-" } else { "" };
    let digits = scaled.to_string();
    let digits = "0".repeat((decimals + 1).saturating_sub(digits.len())) + &digits;
    let (whole, rest) = digits.split_at(digits.len() - decimals);
    [sign, whole, if decimals > 0 { "." } else { "" }, rest].concat()
}
