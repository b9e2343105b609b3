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
        if self.words.is_none() && self.decimals.is_none() && self.width == 0 {
            return Ok(value);
        }
        Ok(match (value, self.decimals) {
            (Value::Residue(..), Some(_)) => {
                return Err(Error::invalid("--decimal rounds exact answers; leave out `mod`"));
            }
            (Value::Exact(integer), Some(decimals)) => self.padded(&rounded(integer.into(), decimals)),
            (Value::Fraction(fraction), Some(decimals)) => self.padded(&rounded(fraction, decimals)),
            (Value::Exact(integer), None) => self.padded(&integer.to_string()),
            (Value::Natural(word) | Value::Residue(_, word), _) => self.padded(&word.to_string()),
            (Value::Negative(count), _) => self.padded(&count.to_string()),
            (Value::Text(text), _) => Value::Text(self.renamed(text)),
            (unchanged @ (Value::Null | Value::Fraction(_)), _) => unchanged,
            (Value::Object(members), _) => {
                let styled = members.into_iter().map(|(key, member)| Ok((key, self.apply(member)?)));
                Value::Object(styled.collect::<Result<_>>()?)
            }
            (list, _) => Value::List(list.items().map(|item| self.apply(item.into_owned())).collect::<Result<_>>()?),
        })
    }

    fn renamed(&self, text: String) -> String {
        match (&self.words, text.as_str()) {
            (Some([first, _]), "first") => first.clone(),
            (Some([_, second]), "second") => second.clone(),
            _ => text,
        }
    }

    /// The zeros go after the sign, which counts towards the width.
    fn padded(&self, number: &str) -> Value {
        let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
        let zeros = "0".repeat(self.width.saturating_sub(number.len()));
        Value::Text([sign, &zeros, digits].concat())
    }
}

/// Halves go away from zero, and what rounds to zero has no sign.
fn rounded(fraction: RBig, decimals: usize) -> String {
    let (numerator, denominator) = fraction.into_parts();
    let scaled = (&numerator).unsigned_abs() * UBig::from(10u8).pow(decimals);
    // floor(x + 1/2), for x = scaled / denominator.
    let nearest = (scaled * 2u8 + &denominator) / (denominator * 2u8);
    let sign = if numerator < IBig::ZERO && !nearest.is_zero() { "-" } else { "" };
    let digits = nearest.to_string();
    let digits = "0".repeat((decimals + 1).saturating_sub(digits.len())) + &digits;
    let (whole, after_point) = digits.split_at(digits.len() - decimals);
    let point = if decimals > 0 { "." } else { "" };
    [sign, whole, point, after_point].concat()
}
