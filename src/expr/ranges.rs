//! Nested ranges, as in `n=1..9 k=0..n:2 p=2,3,5`.

use super::number::Operator::{Add, FloorDivide, Subtract};
use super::{Expr, Names, Number, Parser};
use crate::arith::MAX_EXACT_BITS;
use crate::error::{Error, Result, excerpt};

/// The most cells that ranges may have, and so the most values of one name.
const MAX_CELLS: u64 = 1 << 32;
/// The most lists that those cells may be arranged in.
const MAX_LISTS: u64 = 1 << 24;
const MAX_RANGES: usize = 16;

#[derive(Debug, Default)]
pub struct Ranges(Vec<Range>);

#[derive(Debug)]
struct Range {
    name: String,
    items: Vec<Item>,
}

#[derive(Debug)]
struct Item {
    first: Expr,
    /// The last value and the step.
    more: Option<(Expr, Expr)>,
}

/// The values that one name takes, once those before it are fixed.
#[derive(Clone, Debug)]
pub struct Axis(Vec<Progression>);

#[derive(Clone, Debug)]
struct Progression {
    first: Number,
    step: Number,
    count: u64,
}

/// For each name, its axis under each choice of the names before it, in order.
#[derive(Debug, Default)]
pub struct Outline(pub Vec<Vec<Axis>>);

impl Axis {
    pub fn len(&self) -> u64 {
        self.0.iter().map(|run| run.count).sum()
    }

    pub fn values(&self) -> impl Iterator<Item = Number> {
        self.0.iter().flat_map(|run| {
            // Values lie between the two ends, which were admitted.
            let next = |value: &Number| value.clone().apply(Add, run.step.clone(), u64::MAX).ok();
            std::iter::successors(Some(run.first.clone()), next).take(run.count as usize)
        })
    }
}

impl Outline {
    pub fn cells(&self) -> u64 {
        self.0.last().map_or(1, |axes| axes.iter().map(Axis::len).sum())
    }
}

impl Ranges {
    /// Adds the names that it defines to `names`.
    pub fn parse(text: &str, names: &mut Names) -> Result<Self> {
        let (mut parser, mut ranges) = (Parser::new(text)?, Vec::<Range>::new());
        let starts_range = |parser: &Parser| {
            let mut ahead = parser.clone();
            ahead.name().is_some() && ahead.sees("=") && !ahead.sees("==")
        };
        while ranges.is_empty() || !parser.at_end() {
            if !starts_range(&parser) {
                return Err(parser.expected("a range such as n=1..9"));
            }
            let (start, name) = (parser.clone(), parser.name().expect("a range starts here"));
            if ranges.iter().any(|range| range.name == name) {
                return Err(start.here(Error::invalid(format!("`{}` has two ranges", excerpt(name)))));
            }
            if ranges.len() == MAX_RANGES {
                return Err(start.here(Error::limit(format!("there are more than {MAX_RANGES} ranges"))));
            }
            parser.expect("=")?;
            let mut items = vec![Item::parse(&mut parser, names)?];
            while parser.eat(",") && !starts_range(&parser) {
                items.push(Item::parse(&mut parser, names)?);
            }
            names.push(name)?;
            ranges.push(Range { name: name.into(), items });
        }
        Ok(Self(ranges))
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|range| range.name.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts a cell, as in `n=3 k=2`, in front of an error. Its values are the last of `values`.
    pub fn at_cell(&self, values: &[Number], error: Error) -> Error {
        place(&self.0, values, error)
    }

    /// Visits the cells in order. Their values go after those of the outer names, which are in `values`.
    pub fn for_each(
        &self,
        values: &mut Vec<Number>,
        visit: &mut impl FnMut(&mut Vec<Number>) -> Result<()>,
    ) -> Result<()> {
        self.walk(0, self.0.len(), values, &mut |_, _| Ok(()), visit)
    }

    /// Finds how the cells are arranged, without visiting each. `admit` may refuse so many cells and lists.
    pub fn outline(&self, values: &mut Vec<Number>, admit: impl Fn(u64, u64) -> Result<()>) -> Result<Outline> {
        let mut levels = vec![Vec::new(); self.0.len()];
        let (mut cells, mut lists) = (0, 0);
        let mut enter = |level: usize, axis: &Axis| {
            *(if level + 1 == self.0.len() { &mut cells } else { &mut lists }) += axis.len();
            levels[level].push(axis.clone());
            admit(cells, lists)?;
            if cells > MAX_CELLS || lists > MAX_LISTS {
                return Err(Error::limit("ranges may have at most 2^32 cells, in at most 2^24 lists"));
            }
            Ok(())
        };
        self.walk(0, self.0.len().saturating_sub(1), values, &mut enter, &mut |_| Ok(()))?;
        Ok(Outline(levels))
    }

    /// Tells `enter` each axis from `level` on, and goes through the values of those before `depth`.
    fn walk(
        &self,
        level: usize,
        depth: usize,
        values: &mut Vec<Number>,
        enter: &mut impl FnMut(usize, &Axis) -> Result<()>,
        visit: &mut impl FnMut(&mut Vec<Number>) -> Result<()>,
    ) -> Result<()> {
        let Some(range) = self.0.get(level) else { return visit(values) };
        let at_range =
            |error: Error| place(&self.0[..level], values, error.at(format_args!("the range of {}", range.name)));
        let axis = range.axis(values).map_err(at_range)?;
        enter(level, &axis)?;
        for value in axis.values().take_while(|_| level < depth) {
            values.push(value);
            let outcome = self.walk(level + 1, depth, values, enter, visit);
            values.pop();
            outcome?;
        }
        Ok(())
    }
}

fn place(ranges: &[Range], values: &[Number], error: Error) -> Error {
    let own = ranges.iter().zip(&values[values.len() - ranges.len()..]);
    let cell: Vec<String> =
        own.map(|(range, value)| format!("{}={}", range.name, excerpt(&value.to_string()))).collect();
    if cell.is_empty() { error } else { error.at(cell.join(" ")) }
}

impl Range {
    fn axis(&self, values: &[Number]) -> Result<Axis> {
        self.items.iter().map(|item| item.progression(values)).collect::<Result<_>>().map(Axis)
    }
}

impl Item {
    fn parse(parser: &mut Parser, names: &Names) -> Result<Self> {
        let first = parser.expression(names)?;
        if !parser.eat("..") {
            return Ok(Self { first, more: None });
        }
        let last = parser.expression(names)?;
        let step = if parser.eat(":") { parser.expression(names)? } else { Expr::Constant(Number::ONE) };
        Ok(Self { first, more: Some((last, step)) })
    }

    fn progression(&self, values: &[Number]) -> Result<Progression> {
        /// Each value of a range is held by a cell, so it must be small beside one.
        const MAX_VALUE_BITS: u64 = 1 << 12;
        let bound = |expr: &Expr| match expr.exact(values)? {
            value if value.bits() > MAX_VALUE_BITS => {
                Err(Error::limit(format!("a value has over {MAX_VALUE_BITS} bits")))
            }
            value => Ok(value),
        };
        let first = bound(&self.first)?;
        let Some((last, step)) = &self.more else { return Ok(Progression { first, step: Number::ONE, count: 1 }) };
        let (last, step) = (bound(last)?, bound(step)?);
        if step == Number::ZERO {
            return Err(Error::invalid("the step is 0"));
        }
        let steps =
            last.apply(Subtract, first.clone(), MAX_EXACT_BITS)?.apply(FloorDivide, step.clone(), MAX_EXACT_BITS)?;
        let count = match steps.natural() {
            Some(steps @ ..MAX_CELLS) => steps + 1,
            _ if steps < Number::ZERO => 0,
            _ => return Err(Error::limit("it has more than 2^32 values, too many for memory")),
        };
        Ok(Progression { first, step, count })
    }
}
