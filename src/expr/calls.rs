//! The functions of the language by their names, and what to write in place of those that it lacks.

use super::function::Function;
use super::number::Operator;
use super::series::{SeriesExpr, SeriesFunction};
use super::tree::Expr;
use crate::error::{Error, Result};

/// These take two or more arguments.
const OPERATORS: [(&str, Operator); 7] = [
    ("gcd", Operator::Gcd),
    ("lcm", Operator::Lcm),
    ("min", Operator::Min),
    ("max", Operator::Max),
    ("xor", Operator::Xor),
    ("bitand", Operator::BitAnd),
    ("bitor", Operator::BitOr),
];
pub const FOLDS: [(&str, Operator); 2] = [("sum", Operator::Add), ("prod", Operator::Multiply)];

/// Other languages' functions, and what does their work here.
const FOREIGN_FUNCTIONS: [(&[&str], &str); 14] = [
    (&["binomial", "binom", "choose", "comb", "ncr"], "C(n,k)"),
    (&["factorial", "fact"], "n!"),
    (&["pow", "power"], "a^b"),
    (&["mod"], "a%b"),
    (&["floor", "int"], "a//b"),
    (&["ceil"], "-(-a//b)"),
    (&["totient", "eulerphi"], "phi(n)"),
    (&["moebius", "mobius"], "mu(n)"),
    (&["sigma"], "sum(d|n, d)"),
    (&["sumdiv"], "sum(d|n, E)"),
    (&["product"], "prod(i=1..n, E)"),
    (&["ln"], "log(f)"),
    (&["deriv", "derivative"], "diff(f)"),
    (&["serreverse"], "revert(f)"),
];

/// The same for operators. Longer spellings come before their beginnings.
const FOREIGN_OPERATORS: [(&str, &str); 9] = [
    ("&&", "`and`"),
    ("||", "`or`"),
    ("&", "`and` or bitand(a,b)"),
    ("|", "`or` or bitor(a,b)"),
    ("!", "`not`"),
    ("<<", "a*2^b"),
    (">>", "a//2^b"),
    ("?", "if(test,a,b)"),
    ("mod ", "`%`"),
];

fn names(is_series: bool) -> impl Iterator<Item = &'static str> {
    let of_series = SeriesFunction::NAMED.map(|(name, _)| name).into_iter().chain(["compose"]);
    let of_numbers = ["C", "if"].into_iter().chain(OPERATORS.iter().chain(&FOLDS).map(|&(name, _)| name));
    of_numbers.chain(Function::NAMED.map(|(name, _)| name)).chain(of_series.filter(move |_| is_series))
}

pub fn is_function(name: &str, is_series: bool) -> bool {
    names(is_series).any(|known| known == name)
}

pub fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, meaning)| meaning)
}

pub fn unknown_function(name: &str, is_series: bool) -> Error {
    let lowercase = name.to_lowercase();
    let advice = match FOREIGN_FUNCTIONS.iter().find(|(names, _)| names.contains(&lowercase.as_str())) {
        Some((_, own)) => format!("write {own}"),
        None if name == "sqrt" => "write isqrt(n) for a number; sqrt belongs to the formula of a `series`".into(),
        None if is_function(name, true) => "it belongs to the formula of a `series`".into(),
        None => return Error::unknown("function", name, names(is_series)),
    };
    Error::invalid(format!("unknown function `{name}`; {advice}"))
}

/// What to write, if the text starts with another language's operator.
pub fn in_place_of(text: &str) -> Option<&'static str> {
    FOREIGN_OPERATORS.iter().find(|(symbol, _)| text.starts_with(symbol)).map(|&(_, own)| own)
}

/// A known function that is no fold, applied to these arguments.
pub fn call(name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
    fn exactly<const N: usize>(name: &str, arguments: Vec<Expr>) -> Result<Box<[Expr; N]>> {
        let noun = if N == 1 { "argument" } else { "arguments" };
        let refusal = |given: Vec<Expr>| Error::invalid(format!("{name} takes {N} {noun}, not {}", given.len()));
        arguments.try_into().map_err(refusal)
    }
    if let Some(function) = find(&Function::NAMED, name) {
        let [operand] = *exactly(name, arguments)?;
        return Ok(Expr::Function(function, operand.into()));
    }
    if let Some(function) = find(&SeriesFunction::NAMED, name) {
        let [operand] = *exactly(name, arguments)?;
        return Ok(Expr::Series(SeriesExpr::Function(function, operand).into()));
    }
    let operator = match name {
        "C" => return exactly(name, arguments).map(Expr::Binomial),
        "if" => return exactly(name, arguments).map(Expr::If),
        "compose" => return Ok(Expr::Series(SeriesExpr::Compose(*exactly(name, arguments)?).into())),
        _ => find(&OPERATORS, name).expect("the function is known"),
    };
    if arguments.len() < 2 {
        return Err(Error::invalid(format!("{name} takes two or more arguments")));
    }
    let first = arguments.remove(0);
    Ok(Expr::Chain(first.into(), arguments.into_iter().map(|operand| (operator, operand)).collect()))
}
