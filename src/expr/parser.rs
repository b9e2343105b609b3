//! Reads expressions by recursive descent. Ranges, templates and layouts use the same cursor around them.
//!
//! ```text
//! expression = all {"or" all}
//! all        = negation {"and" negation}
//! negation   = "not" negation | sum [comparison sum]
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/" | "//" | "%") signed}
//! signed     = "-" signed | ["+"] atom {"!"} [("^" | "**") signed]
//! atom       = literal | call | fold | ["$"] (name {"[" expression "]"} | "(" expression ")")
//! call       = function "(" expression {"," expression} ")"
//! fold       = ("sum" | "prod") "(" name ("=" span | "|" expression) "," expression ")"
//! ```

use super::calls;
use super::fold::{Cases, Fold, Over};
use super::names::Names;
use super::number::{Comparison, Number, Operator};
use super::ranges::Span;
use super::series::SeriesExpr;
use super::tree::{Entry, Expr};
use crate::arith::MAX_EXACT_BITS;
use crate::error::{Error, Result, excerpt};
use dashu_int::IBig;

const MAX_DEPTH: usize = 100;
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
        let advice = calls::in_place_of(self.rest()).map(|own| format!("; write {own}")).unwrap_or_default();
        self.here(Error::invalid(format!("expected {what}, found {found}{advice}")))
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
        self.joined("or", Expr::Any, |parser| parser.joined("and", Expr::All, |parser| parser.negation(names)))
    }

    /// Operands with a word between them.
    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Expr>) -> Expr,
        operand: impl Fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let mut operands = vec![operand(self)?];
        // Before a single `=` the word is the name of the next range.
        while let Some(after) = self.after_word(word).filter(|after| !after.sees("=") || after.sees("==")) {
            *self = after;
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { join(operands) })
    }

    fn after_word(&self, word: &str) -> Option<Self> {
        let mut after = self.clone();
        (after.name() == Some(word)).then_some(after)
    }

    fn negation(&mut self, names: &Names) -> Result<Expr> {
        let Some(after) = self.after_word("not").filter(|after| after.sees("(") || !names.defines("not")) else {
            return self.comparison(names);
        };
        *self = after;
        let operand = self.nested(|parser| parser.negation(names))?;
        Ok(Expr::Chain(operand.into(), vec![(Operator::Compare(Comparison::EQUAL), Expr::Constant(Number::ZERO))]))
    }

    fn comparison(&mut self, names: &Names) -> Result<Expr> {
        let left = self.sum(names)?;
        if self.sees("<<") || self.sees(">>") {
            return Err(self.expected("an operator"));
        }
        let Some(comparison) = self.operator(&COMPARISONS) else { return Ok(left) };
        let right = self.sum(names)?;
        if self.clone().operator(&COMPARISONS).is_some() {
            return Err(self.here(Error::invalid("comparisons do not chain; for a<b<c write a<b and b<c")));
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
            return self.name_or_group(&names.marked());
        }
        let start = self.clone();
        if self.rest().starts_with(|first: char| first.is_ascii_digit()) {
            return self.literal().map(Expr::Constant).map_err(|error| start.here(error));
        }
        match self.name() {
            Some(name) if self.sees("(") && calls::is_function(name, names.is_series) => {
                if let Some(operator) = calls::find(&calls::FOLDS, name) {
                    return self.fold(operator, names);
                }
                let arguments = self.arguments(names)?;
                calls::call(name, arguments).map_err(|error| start.here(error))
            }
            Some("not") if self.sees("(") || !names.defines("not") => {
                Err(start.here(Error::invalid("`not` binds loosely, so here it needs parentheses: (not a)")))
            }
            Some(name) if self.unread().starts_with('(') => {
                Err(start.here(calls::unknown_function(name, names.is_series)))
            }
            Some(name) if self.sees("[") && names.array(name).is_none() => Err(start.here(names.unknown_array(name))),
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
        if self.sees("[")
            && let Some(slot) = names.array(name)
        {
            let mut indices = Vec::new();
            while self.eat("[") {
                indices.push(self.expression(names)?);
                self.expect("]")?;
            }
            return Ok(Expr::Entry(Entry { name: name.into(), slot, indices }.into()));
        }
        if let Some(slot) = names.number(name) {
            return Ok(Expr::Name(slot));
        }
        match names.array(name) {
            Some(slot) if names.is_series => Ok(Expr::Series(SeriesExpr::Array(name.into(), slot).into())),
            Some(_) => {
                Err(start.here(Error::invalid(format!("`{name}` is an array; write an entry, as in {name}[0]"))))
            }
            None => Err(start.here(names.unknown_number(name))),
        }
    }

    /// What follows `sum` or `prod`.
    fn fold(&mut self, operator: Operator, names: &Names) -> Result<Expr> {
        const FORMS: &str = "a range, as in sum(i=1..n, E) or sum(d|n, E)";
        self.expect("(")?;
        let start = self.clone();
        let name = self.name().ok_or_else(|| start.expected(FORMS))?;
        let over = if self.eat("|") {
            Over::DivisorsOf(self.expression(names)?)
        } else if self.eat("=") {
            let first = self.expression(names)?;
            self.expect("..")?;
            Over::Span(Span::parse_rest(first, self, names)?)
        } else {
            return Err(start.expected(FORMS));
        };
        self.expect(",")?;
        let mut inner = names.clone();
        let slot = inner.push(name).map_err(|error| start.here(error))?;
        let body = self.expression(&inner)?;
        self.expect(")")?;
        Ok(Expr::Fold(Fold { operator, cases: Cases { name: name.into(), slot, over }, body }.into()))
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
