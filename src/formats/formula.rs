//! The JSON around expressions: arrays given by a formula, and a game's own rules.

use super::collect::Collector;
use super::json::{Object, scalar_text, string};
use super::target::{Extent, Target};
use crate::error::{Error, Result, excerpt};
use crate::expr::{Expr, Formula, Names, Number, Ranges};
use crate::memory::MemoryLimit;
use crate::ops::{OwnRules, Rule};
use serde_json::value::RawValue;

/// `{"for": RANGES, "formula": EXPRESSION}`.
pub struct FormulaArray {
    ranges: Ranges,
    formula: Formula,
}

fn ranges(json: &str, names: &mut Names) -> Result<Ranges> {
    string(json).and_then(|text| Ranges::parse(&text, names)).map_err(|error| error.at("for"))
}

impl FormulaArray {
    /// `None` if the JSON is some other way to give an array.
    pub fn parse(json: &str, names: &Names) -> Result<Option<Self>> {
        let fields = json.starts_with('{').then(|| Object::parse(json)).transpose()?;
        let Some(fields) = fields.filter(|fields| fields.get("for").or(fields.get("formula")).is_some()) else {
            return Ok(None);
        };
        fields.check_names(["for", "formula"].into_iter())?;
        let mut names = names.clone();
        let ranges = ranges(fields.require("for")?, &mut names)?;
        let formula = Formula::parse(&scalar_text(fields.require("formula")?)?, &names);
        Ok(Some(Self { ranges, formula: formula.map_err(|error| error.at("formula"))? }))
    }

    /// Its number of entries, or a large number if finding that would be slow.
    pub(super) fn size(&self, values: &[Number]) -> f64 {
        let admit = |_, lists| if lists < 1 << 14 { Ok(()) } else { Err(Error::limit("large")) };
        self.ranges.outline(&mut values.to_vec(), admit).map_or(1e7, |outline| outline.cells() as f64)
    }

    pub(super) fn read(
        &self,
        values: &[Number],
        target: Target,
        memory: MemoryLimit,
        numbers: &mut impl Collector,
    ) -> Result<Extent> {
        let (mut values, rank) = (values.to_vec(), self.ranges.names().len());
        if rank > target.max_rank {
            return Err(Error::invalid(format!(
                "for: {rank} ranges, and at most {} are possible here",
                target.max_rank
            )));
        }
        let admit = |cells, lists| memory.admit(target.footprint(cells as f64) + 128.0 * lists as f64, "the array");
        let outline = self.ranges.outline(&mut values, admit).map_err(|error| error.at("for"))?;
        let reducing = numbers.modulus().map(|modulus| self.formula.modulo(modulus));
        let mut bytes = target.footprint(outline.cells() as f64);
        let mut push = |values: &[Number]| match &reducing {
            Some(evaluator) => evaluator.integer_residue(values).map(|residue| numbers.push_word(false, residue)),
            None => {
                let number = self.formula.expr.exact(values)?;
                bytes += (number.bits() / 64 * 16) as f64;
                memory.admit(bytes, "the array")?;
                numbers.push_number(number)
            }
        };
        let mut entry =
            |values: &mut Vec<Number>| push(values).map_err(|error| self.ranges.at_cell(values, error.at("formula")));
        self.ranges.for_each(&mut values, &mut entry)?;
        Extent::of_lists(outline.0.iter().map(|axes| axes.iter().map(|axis| axis.len() as usize).collect()).collect())
    }
}

/// `[{"for": "a=1..n-1", "if": "2*a!=n", "to": ["a", "n-a"]}]`.
pub fn read_rules(json: &str, names: &Names) -> Result<OwnRules> {
    let mut names = names.clone();
    names.push("n")?;
    let rule = |json: &str| {
        let (fields, mut names) = (Object::parse(json)?, names.clone());
        fields.check_names(["for", "if", "to"].into_iter())?;
        let ranges = fields.get("for").map(|json| ranges(json, &mut names)).transpose()?.unwrap_or_default();
        let expr = |json: &str| Expr::parse(&scalar_text(json)?, &names);
        let condition = fields.get("if").map(expr).transpose().map_err(|error| error.at("if"))?;
        let parts = items(fields.require("to")?).and_then(|parts| parts.into_iter().map(expr).collect());
        Ok(Rule { ranges, condition, parts: parts.map_err(|error| error.at("to"))? })
    };
    let placed = |(index, json)| rule(json).map_err(|error: Error| error.at(format_args!("at [{index}]")));
    Ok(OwnRules { rules: items(json)?.into_iter().enumerate().map(placed).collect::<Result<_>>()?, text: json.into() })
}

fn items(json: &str) -> Result<Vec<&str>> {
    let items = serde_json::from_str::<Vec<&RawValue>>(json);
    let items = items.map_err(|_| Error::invalid(format!("expected a JSON list, found `{}`", excerpt(json))))?;
    Ok(items.into_iter().map(RawValue::get).collect())
}
