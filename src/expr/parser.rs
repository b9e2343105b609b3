//! Reads expressions by recursive descent. Ranges, templates and layouts use the same cursor around them.
//!
//! ```text
//! expression = sum [comparison sum]
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/" | "//" | "%") signed}
//! signed     = "-" signed | ["+"] atom {"!"} [("^" | "**") signed]
//! atom       = literal | function "(" expression {"," expression} ")" | ["$"] (name | "(" expression ")")
//! ```

use super::number::{Comparison, Number, Operator};
use super::tree::Expr;
use crate::arith::MAX_EXACT_BITS;
use crate::error::{Error, Result, excerpt};
use dashu_int::IBig;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const MAX_DEPTH: usize = 100;
const MAX_NAMES: usize = 64;
const MAX_TEXT_BYTES: usize = 1 << 20;
/// The largest power of ten in a literal such as `1e9`.
const MAX_EXPONENT: i64 = 10_000;

/// Longer spellings come before their beginnings.
const COMPARISONS: [(&str, Operator); 6] = [
    ("==", Operator::Compare(Comparison::EQUAL)),
    ("!=", Operator::Compare(Comparison::UNEQUAL)),
    ("<=", Operator::Compare(Comparison::AT_MOST)),
    (">=", Operator::Compare(Comparison::AT_LEAST)),
    ("<", Operator::Compare(Comparison::LESS)),
    (">", Operator::Compare(Comparison::GREATER)),
];
const SUMS: [(&str, Operator); 2] = [("+", Operator::Add), ("-", Operator::Subtract)];
const PRODUCTS: [(&str, Operator); 4] =
    [("*", Operator::Multiply), ("//", Operator::FloorDivide), ("/", Operator::Divide), ("%", Operator::Remainder)];
const FUNCTIONS: [&str; 6] = ["C", "gcd", "abs", "min", "max", "if"];

/// The names that an expression may use, in the order of their values. A later one hides an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Names {
    names: Vec<String>,
    /// How many of the first names a `$` can see, if not all.
    marked: Option<usize>,
    /// A bit for each slot that an expression has used, shared with the clones.
    used: Option<Arc<AtomicU64>>,
}

impl Names {
    /// Returns the name's slot.
    pub fn push(&mut self, name: &str) -> Result<usize> {
        if self.names.len() == MAX_NAMES {
            return Err(Error::limit(format!("there are more than {MAX_NAMES} names")));
        }
        self.used.get_or_insert_default();
        self.names.push(name.into());
        Ok(self.names.len() - 1)
    }

    pub fn as_slice(&self) -> &[String] {
        &self.names
    }

    /// From now on a `$` sees these names, even where later ones hide them.
    pub fn mark(&mut self) {
        self.marked = Some(self.names.len());
    }

    pub fn is_used(&self, slot: usize) -> bool {
        self.used.as_ref().is_some_and(|used| used.load(Ordering::Relaxed) >> slot & 1 == 1)
    }

    /// Finds a name, and notes that it is used.
    fn slot(&self, name: &str) -> Result<usize> {
        if self.names.is_empty() {
            return Err(Error::invalid(format!("unknown name `{}`; give it a range in `for`", excerpt(name))));
        }
        let Some(slot) = self.names.iter().rposition(|known| known == name) else {
            return Err(Error::unknown("name", name, self.names.iter().map(String::as_str)));
        };
        if let Some(used) = &self.used {
            used.fetch_or(1 << slot, Ordering::Relaxed);
        }
        Ok(slot)
    }
}

#[derive(Clone)]
pub struct Parser<'a> {
    text: &'a str,
    /// How many bytes have been read.
    at: usize,
    depth: usize,
}

impl Expr {
    pub fn parse(text: &str, names: &Names) -> Result<Self> {
        let mut parser = Parser::new(text)?;
        let expr = parser.expression(names)?;
        if parser.at_end() { Ok(expr) } else { Err(parser.expected("an operator")) }
    }
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::limit("an expression is at most 1 MiB long"));
        }
        Ok(Self::over(text))
    }

    /// Like `new`, for text of any length.
    pub(super) fn over(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// What has not been read, with any spaces before it.
    pub fn unread(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn rest(&self) -> &'a str {
        self.unread().trim_start()
    }

    /// Takes the longest run of such letters, after any spaces.
    pub fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let run = &rest[..rest.find(|letter| !belongs(letter)).unwrap_or(rest.len())];
        self.eat(run);
        run
    }

    pub fn at_end(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn sees(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol)
    }

    /// Takes the symbol if it comes next, after any spaces.
    pub fn eat(&mut self, symbol: &str) -> bool {
        let Some(after) = self.rest().strip_prefix(symbol) else { return false };
        self.at = self.text.len() - after.len();
        true
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn name(&mut self) -> Option<&'a str> {
        let starts = self.rest().starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        starts.then(|| self.run(|letter| letter.is_ascii_alphanumeric() || letter == '_'))
    }

    /// Places an error at what comes next.
    pub fn here(&self, error: Error) -> Error {
        let column = self.text[..self.text.len() - self.rest().len()].chars().count() + 1;
        error.at(format_args!("column {column}"))
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = if self.at_end() { "the end".into() } else { format!("`{}`", excerpt(self.rest())) };
        self.here(Error::invalid(format!("expected {what}, found {found}")))
    }

    /// Reads something that lies one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.here(Error::limit(format!("it nests more than {MAX_DEPTH} deep"))));
        }
        self.depth += 1;
        let inner = read(self)?;
        self.depth -= 1;
        Ok(inner)
    }

    fn operator(&mut self, table: &[(&str, Operator)]) -> Option<Operator> {
        table.iter().find(|(symbol, _)| self.eat(symbol)).map(|&(_, operator)| operator)
    }

    pub fn expression(&mut self, names: &Names) -> Result<Expr> {
        let left = self.sum(names)?;
        let Some(comparison) = self.operator(&COMPARISONS) else { return Ok(left) };
        let right = self.sum(names)?;
        if self.clone().operator(&COMPARISONS).is_some() {
            return Err(self.here(Error::invalid("comparisons do not chain; for a<b<c write (a<b)*(b<c)")));
        }
        Ok(Expr::Chain(left.into(), vec![(comparison, right)]))
    }

    fn sum(&mut self, names: &Names) -> Result<Expr> {
        self.chain(&SUMS, |parser| parser.product(names))
    }

    fn product(&mut self, names: &Names) -> Result<Expr> {
        self.chain(&PRODUCTS, |parser| parser.signed(names))
    }

    /// Operands with operators from the table between them.
    fn chain(&mut self, table: &[(&str, Operator)], operand: impl Fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = operand(self)?;
        let mut links = Vec::new();
        while let Some(operator) = self.operator(table) {
            links.push((operator, operand(self)?));
        }
        Ok(if links.is_empty() { first } else { Expr::Chain(first.into(), links) })
    }

    fn signed(&mut self, names: &Names) -> Result<Expr> {
        self.nested(|parser| {
            if parser.eat("-") {
                return Ok(Expr::Negate(parser.signed(names)?.into()));
            }
            parser.eat("+");
            let operand = parser.atom(names)?;
            let base = parser.factorials(operand)?;
            if !parser.eat("^") && !parser.eat("**") {
                return Ok(base);
            }
            Ok(Expr::Power([base, parser.signed(names)?].into()))
        })
    }

    fn factorials(&mut self, operand: Expr) -> Result<Expr> {
        // `3!=6` compares 3 with 6, and `3!==6` compares 3! with it.
        let sees_inequality = self.sees("!=") && !self.sees("!==");
        if sees_inequality || !self.eat("!") {
            return Ok(operand);
        }
        self.nested(|parser| parser.factorials(Expr::Factorial(operand.into())))
    }

    /// A number, a name, a call, or an expression in parentheses.
    fn atom(&mut self, names: &Names) -> Result<Expr> {
        if self.eat("$") {
            let mut outer = names.clone();
            outer.names.truncate(names.marked.unwrap_or(usize::MAX));
            return self.name_or_group(&outer);
        }
        let start = self.clone();
        if self.rest().starts_with(|first: char| first.is_ascii_digit()) {
            return self.literal().map(Expr::Constant).map_err(|error| start.here(error));
        }
        match self.name() {
            Some(function) if self.unread().starts_with('(') || FUNCTIONS.contains(&function) && self.sees("(") => {
                let arguments = self.arguments(names)?;
                call(function, arguments).map_err(|error| start.here(error))
            }
            _ => {
                *self = start;
                self.name_or_group(names)
            }
        }
    }

    /// What may follow a `$`.
    pub(super) fn name_or_group(&mut self, names: &Names) -> Result<Expr> {
        if self.eat("(") {
            let inner = self.expression(names)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let start = self.clone();
        let name = self.name().ok_or_else(|| self.expected("a number, a name or `(`"))?;
        names.slot(name).map(Expr::Name).map_err(|error| start.here(error))
    }

    fn arguments(&mut self, names: &Names) -> Result<Vec<Expr>> {
        self.expect("(")?;
        let mut arguments = vec![self.expression(names)?];
        while self.eat(",") {
            arguments.push(self.expression(names)?);
        }
        self.expect(")")?;
        Ok(arguments)
    }

    /// As in `12`, `0.25` or `1e9`.
    fn literal(&mut self) -> Result<Number> {
        let whole = self.run(|letter| letter.is_ascii_digit());
        let decimals = self.digits_after(".").unwrap_or("");
        let exponent = self.decimal_exponent()?;
        let digits: IBig = [whole, decimals].concat().parse().expect("they are digits");
        let scale = Number::Small(10).power(Number::Small(exponent - decimals.len() as i64), MAX_EXACT_BITS)?;
        Number::from(digits).apply(Operator::Multiply, scale, MAX_EXACT_BITS)
    }

    /// The power of ten that ends a literal, as in `1e-3`; 0 if there is none.
    fn decimal_exponent(&mut self) -> Result<i64> {
        for (mark, sign) in [("e", 1), ("e+", 1), ("e-", -1)] {
            let Some(digits) = self.digits_after(mark) else { continue };
            return match digits.parse::<i64>() {
                Ok(power @ ..=MAX_EXPONENT) => Ok(sign * power),
                _ => Err(Error::limit(format!("the exponent is beyond {MAX_EXPONENT}"))),
            };
        }
        Ok(0)
    }

    /// Takes a mark, in either case, and the digits right after it. Without digits it takes nothing: `1..9` is a range.
    fn digits_after(&mut self, mark: &str) -> Option<&'a str> {
        let (found, after) = self.unread().split_at_checked(mark.len())?;
        let len = after.bytes().take_while(u8::is_ascii_digit).count();
        if len == 0 || !found.eq_ignore_ascii_case(mark) {
            return None;
        }
        self.at += mark.len() + len;
        Some(&after[..len])
    }

    /// Passes over text that is not an expression, up to the next `$`.
    pub(super) fn until_dollar(&mut self) -> &'a str {
        let unread = self.unread();
        let plain = &unread[..unread.find('$').unwrap_or(unread.len())];
        self.at += plain.len();
        plain
    }
}

/// The expression for a function applied to these arguments.
fn call(function: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
    fn exactly<const N: usize>(function: &str, arguments: Vec<Expr>) -> Result<Box<[Expr; N]>> {
        let refusal = |given: Vec<Expr>| Error::invalid(format!("{function} takes {N} arguments, not {}", given.len()));
        arguments.try_into().map_err(refusal)
    }
    let operator = match function {
        "C" => return exactly(function, arguments).map(Expr::Binomial),
        "if" => return exactly(function, arguments).map(Expr::If),
        "abs" => {
            let [operand] = *exactly(function, arguments)?;
            return Ok(Expr::Abs(operand.into()));
        }
        "gcd" => Operator::Gcd,
        "min" => Operator::Min,
        "max" => Operator::Max,
        _ => return Err(Error::unknown("function", function, FUNCTIONS)),
    };
    if arguments.len() < 2 {
        return Err(Error::invalid(format!("{function} takes two or more arguments")));
    }
    let first = arguments.remove(0);
    Ok(Expr::Chain(first.into(), arguments.into_iter().map(|operand| (operator, operand)).collect()))
}
