//! A game on heaps, by name or by its own rules.

use super::expression::Bound;
use crate::error::Result;
use crate::expr::{Expr, Names, Ranges};

/// A game on heaps, piles or coins: made from a name, or from an array or a vector of [`Rule`]s.
///
/// | Name | Rules |
/// |---|---|
/// | `0.77`, `4.3`, `0.3F` | An octal or hexadecimal code: bit k of digit t allows taking t stones and leaving k heaps |
/// | `nim`, `take-away:K`, `subtract:1,3,4`, `squares` | Take any number, up to K, one of these, or a square |
/// | `grundy`, `lasker` | Split into unequal heaps; take any number or split |
/// | `take-and-break` | A stone on pile n becomes two on lower piles |
/// | `coins:K`, `ruler`, `coin-offsets:1,2/3` | Turn a head and, to its left: up to K-1 coins, any run, or the coins at one of these sets of distances |
#[derive(Clone, Debug)]
pub struct HeapGame(pub(crate) GameDescription);

#[derive(Clone, Debug)]
pub enum GameDescription {
    Name(String),
    Rules(Vec<Rule>),
    Compiled(Bound<OwnRules>),
}

/// One sort of move from a heap of `n` stones, written in the language of [`Expression`](super::Expression).
///
/// ```
/// use modmill::operations::{Rule, SgTable};
///
/// // Grundy's game: split a heap into two unequal ones.
/// let split = Rule::to(["a", "n-a"]).over("a=1..n-1").when("2*a!=n");
/// let mut engine = modmill::Engine::new(Default::default())?;
/// assert_eq!(engine.compute(SgTable::new([split], 8))?.values, [0, 0, 0, 1, 0, 2, 1, 0]);
/// # Ok::<(), modmill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rule {
    ranges: Option<String>,
    condition: Option<String>,
    parts: Vec<String>,
}

impl Rule {
    /// A move that leaves heaps of these sizes, each from 0 to n - 1.
    pub fn to<S: Into<String>>(parts: impl IntoIterator<Item = S>) -> Self {
        Self { ranges: None, condition: None, parts: parts.into_iter().map(Into::into).collect() }
    }

    /// Makes it one move for each case of these ranges, as in `a=1..n-1 b=0,1`.
    #[must_use]
    pub fn over(self, ranges: impl Into<String>) -> Self {
        Self { ranges: Some(ranges.into()), ..self }
    }

    /// Leaves out the cases in which this expression is 0.
    #[must_use]
    pub fn when(self, condition: impl Into<String>) -> Self {
        Self { condition: Some(condition.into()), ..self }
    }

    fn compile(&self, names: &Names) -> Result<CompiledRule> {
        let mut names = names.clone();
        let ranges = self.ranges.as_ref().map(|text| Ranges::parse(text, &mut names));
        let ranges = ranges.transpose().map_err(|error| error.at("for"))?.unwrap_or_default();
        let parse = |text: &String| Expr::parse(text, &names);
        let condition = self.condition.as_ref().map(parse).transpose().map_err(|error| error.at("if"))?;
        let parts = self.parts.iter().map(parse).collect::<Result<_>>().map_err(|error| error.at("to"))?;
        Ok(CompiledRule { ranges, condition, parts })
    }
}

/// Their expressions take the values of the job's names, then the heap, then those of their own ranges.
#[derive(Debug)]
pub struct OwnRules {
    pub rules: Vec<CompiledRule>,
    /// What their checkpoints go by.
    pub text: String,
}

#[derive(Debug)]
pub struct CompiledRule {
    pub ranges: Ranges,
    pub condition: Option<Expr>,
    pub parts: Vec<Expr>,
}

impl OwnRules {
    /// `names` are those of the job. A rule that could not be read is reported at its place.
    pub fn compile(rules: impl IntoIterator<Item = Result<Rule>>, names: &Names, text: String) -> Result<Self> {
        let mut names = names.clone();
        names.push("n")?;
        let mut compiled = Vec::new();
        for (index, rule) in rules.into_iter().enumerate() {
            let rule = rule.and_then(|rule| rule.compile(&names));
            compiled.push(rule.map_err(|error| error.at(format_args!("at [{index}]")))?);
        }
        Ok(Self { rules: compiled, text })
    }
}

impl From<&str> for HeapGame {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<String> for HeapGame {
    fn from(name: String) -> Self {
        Self(GameDescription::Name(name))
    }
}

impl From<Vec<Rule>> for HeapGame {
    fn from(rules: Vec<Rule>) -> Self {
        Self(GameDescription::Rules(rules))
    }
}

impl<const LEN: usize> From<[Rule; LEN]> for HeapGame {
    fn from(rules: [Rule; LEN]) -> Self {
        Vec::from(rules).into()
    }
}
