//! Arrays written out in JSON.

use super::collect::Collector;
use super::json::scalar_text;
use super::number::parse_size;
use crate::error::{Error, Result, excerpt};
use crate::ops::Moves;

/// Of any field.
const MAX_RANK: usize = 3;

/// A piece of a JSON array.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    Open,
    Close,
    /// As written. Only a string, a number or a literal is given whole.
    Scalar(&'a str),
}

/// Splits valid JSON, with no recursion and no tree.
pub fn tokens(mut json: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || next_token(&mut json))
}

#[inline]
fn next_token<'a>(json: &mut &'a str) -> Option<Token<'a>> {
    let start = json.bytes().position(|byte| byte > b' ' && byte != b',')?;
    let (first, rest) = (json.as_bytes()[start], &json.as_bytes()[start + 1..]);
    let more = match first {
        b'[' | b']' => 0,
        b'"' => {
            let mut escaped = false;
            let closes = |&byte: &u8| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            };
            rest.iter().position(closes).map_or(rest.len(), |quote| quote + 1)
        }
        _ => rest.iter().position(|&byte| byte <= b' ' || byte == b',' || byte == b']').unwrap_or(rest.len()),
    };
    let (token, after) = json[start..].split_at(1 + more);
    *json = after;
    Some(match first {
        b'[' => Token::Open,
        b']' => Token::Close,
        _ => Token::Scalar(token),
    })
}

/// A place within an array, as in `[2][0]`.
pub fn place(path: &[usize]) -> String {
    path.iter().map(|index| format!("[{index}]")).collect()
}

/// Reads a rectangular array of up to `max_rank` axes, and returns its shape.
pub fn read(json: &str, max_rank: usize, numbers: &mut impl Collector) -> Result<Vec<usize>> {
    // The first brackets fix the rank, and the first list at each depth fixes its length.
    let rank = tokens(json).take_while(|token| matches!(token, Token::Open)).count();
    if rank > max_rank {
        return Err(Error::invalid(format!("the array has {rank} axes, and at most {max_rank} are possible here")));
    }
    let mut shape = vec![usize::MAX; rank];
    walk(json, rank, numbers, |depth, len| match std::mem::replace(&mut shape[depth], len) {
        first if first == usize::MAX || first == len => Ok(()),
        first => Err(Error::invalid(format!("ragged: this row has length {len}, and the first has {first}"))),
    })?;
    Ok(shape)
}

/// Reads a list of lists, and returns their lengths.
pub fn read_rows(json: &str, numbers: &mut impl Collector) -> Result<Vec<usize>> {
    let mut lens = Vec::new();
    walk(json, 2, numbers, |depth, len| {
        lens.extend((depth == 1).then_some(len));
        Ok(())
    })?;
    Ok(lens)
}

/// Reads a list of states, each a list of options, each a number or a list of numbers.
pub fn read_moves(json: &str) -> Result<Moves> {
    if !json.starts_with('[') {
        return Err(Error::invalid(format!("expected a list of states, written out; found `{}`", excerpt(json))));
    }
    let (mut moves, mut depth) = (Moves::new(), 0);
    for token in tokens(json) {
        let state = moves.states();
        let at_state = |error: Error| error.at(format_args!("at [{state}]"));
        match (token, depth) {
            (Token::Open, ..3) => depth += 1,
            (Token::Scalar(json), 2..) => {
                moves.push_part(scalar_text(json).and_then(|text| parse_size(&text)).map_err(at_state)?);
                if depth == 2 {
                    moves.end_option();
                }
            }
            (Token::Close, _) => {
                match depth {
                    3 => moves.end_option(),
                    2 => moves.end_state(),
                    _ => {}
                }
                depth -= 1;
            }
            _ => return Err(at_state(Error::invalid("expected a list of options, each a state or a list of states"))),
        }
    }
    Ok(moves)
}

/// Collects the numbers, which must all lie `rank` deep, and tells `end_list` each list's depth and length.
fn walk(
    json: &str,
    rank: usize,
    numbers: &mut impl Collector,
    mut end_list: impl FnMut(usize, usize) -> Result<()>,
) -> Result<()> {
    if !json.starts_with('[') {
        return Err(Error::invalid(format!("expected an array, found `{}`", excerpt(json))));
    }
    let (mut path, mut depth, mut rest) = ([0; MAX_RANK], 0, json);
    loop {
        // The common case: short integers with only a comma, and perhaps a space, after each.
        while depth == rank
            && let skipped = rest.bytes().take(2).take_while(|&byte| byte == b',' || byte == b' ').count()
            && let Some(len) = numbers.push_leading(&rest.as_bytes()[skipped..], |next| next == b',' || next == b']')
        {
            rest = &rest[skipped + len..];
            path[depth - 1] += 1;
        }
        let Some(token) = next_token(&mut rest) else { return Ok(()) };
        let outcome = match token {
            Token::Open if depth < rank => {
                (path[depth], depth) = (0, depth + 1);
                continue;
            }
            Token::Open => Err(Error::invalid("expected a number, found a list")),
            Token::Scalar(json) if depth == rank => scalar_text(json).and_then(|text| numbers.push(text.as_bytes())),
            Token::Scalar(json) => Err(Error::invalid(format!("expected a list, found `{}`", excerpt(json)))),
            Token::Close => {
                depth -= 1;
                end_list(depth, path[depth])
            }
        };
        outcome.map_err(|error| error.at(format_args!("at {}", place(&path[..depth]))))?;
        if depth > 0 {
            path[depth - 1] += 1;
        }
    }
}
