//! Splits the commonest job lines into their members, several times as fast as a general parser.
//!
//! It takes only objects whose values are integers, nested lists of integers, and strings without escapes. Anything else,
//! valid or not, is left to the general parser, which also words all errors.

use std::borrow::Cow;

/// The members of the object, each with its JSON.
pub fn members(text: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    let mut scanner = Scanner { bytes: text.as_bytes(), at: 0 };
    let mut members = Vec::with_capacity(6);
    scanner.eat(b'{')?;
    loop {
        scanner.skip_spaces();
        let start = scanner.at;
        scanner.string()?;
        let name = &text[start + 1..scanner.at - 1];
        scanner.eat(b':')?;
        scanner.skip_spaces();
        let start = scanner.at;
        scanner.string().or_else(|| scanner.numbers())?;
        members.push((name.into(), &text[start..scanner.at]));
        if scanner.eat(b',').is_none() {
            break;
        }
    }
    scanner.eat(b'}')?;
    (scanner.at == text.len()).then_some(members)
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Scanner<'_> {
    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        while self.peek() == Some(b' ') {
            self.at += 1;
        }
    }

    /// Passes spaces, and then this byte if it is next.
    #[inline(always)]
    fn eat(&mut self, byte: u8) -> Option<()> {
        self.skip_spaces();
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// It does not move unless it succeeds.
    fn string(&mut self) -> Option<()> {
        let rest = self.bytes[self.at..].strip_prefix(b"\"")?;
        let len = rest.iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
        (rest[len] == b'"').then(|| self.at += len + 2)
    }

    /// An integer, or lists of them nested to any depth. No list is empty.
    fn numbers(&mut self) -> Option<()> {
        let mut depth = 0usize;
        loop {
            while self.eat(b'[').is_some() {
                depth += 1;
            }
            self.integer()?;
            while depth > 0 && self.eat(b']').is_some() {
                depth -= 1;
            }
            if depth == 0 {
                return Some(());
            }
            self.eat(b',')?;
        }
    }

    #[inline(always)]
    fn integer(&mut self) -> Option<()> {
        self.at += usize::from(self.peek() == Some(b'-'));
        let rest = &self.bytes[self.at..];
        let len = digit_count(rest);
        // JSON allows no zero before other digits.
        (len == 1 || len > 1 && rest[0] != b'0').then(|| self.at += len)
    }
}

/// The length of the run of digits that starts `bytes`. Up to 16 are counted without a branch for each.
#[inline(always)]
fn digit_count(bytes: &[u8]) -> usize {
    const ONES: u128 = u128::MAX / 255;
    let mut count = 0;
    if let Some(&window) = bytes.first_chunk() {
        let digits = u128::from_le_bytes(window) ^ (ONES * u128::from(b'0'));
        // A byte above 9 gets its top bit. Carries only reach bytes after the first such one.
        count = ((digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80)).trailing_zeros() as usize / 8;
        if count < window.len() {
            return count;
        }
    }
    count + bytes[count..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::value::RawValue;
    use std::collections::BTreeMap;

    #[test]
    fn whatever_it_takes_the_general_parser_reads_the_same() {
        let seeds = [
            r#"{"op":"det","mod":998244353,"matrix":[[1,-20],[300,0]]}"#,
            r#"{ "id": "é x", "a" : [ [ 12345678901234567890123 , 7 ] , 0 ], "b": -0 }"#,
        ];
        assert!(seeds.iter().all(|seed| members(seed).is_some()));
        let mut taken = 0;
        for bytes in crate::testing::mutations(&seeds, 50_000) {
            let text = String::from_utf8_lossy(&bytes);
            let Some(found) = members(&text) else { continue };
            let expected: BTreeMap<String, &RawValue> = serde_json::from_str(&text).expect(&text);
            let found: BTreeMap<&str, &str> = found.iter().map(|(name, json)| (&**name, *json)).collect();
            assert_eq!(found, expected.iter().map(|(name, json)| (&**name, json.get())).collect(), "{text}");
            taken += 1;
        }
        assert!(taken > 2000, "{taken}");
    }
}
