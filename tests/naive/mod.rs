//! Random formulas, and their series by the textbook's quadratic methods in fractions.

use fastrand::Rng;
use modmill::Fraction;
use std::fmt;

/// The coefficients that are known.
pub type Terms = Vec<Fraction>;

/// What the name `a` stands for.
pub const ARRAY: [i64; 14] = [3, -1, 4, 1, -5, 9, 2, 0, 5, 3, -5, 8, 9, 7];
/// So many more terms are carried than are wanted, since some steps use up a few.
const SPARE_TERMS: usize = 7;

#[derive(Clone)]
pub enum Formula {
    Monomial(Fraction, usize),
    Array,
    Unknown,
    /// The product of (1 + c x^k)^e for k up to a bound.
    Binomials(Fraction, Fraction, usize),
    Power(Box<Formula>, Fraction),
    Function(&'static str, Box<Formula>),
    Operator(&'static str, Box<[Formula; 2]>),
}

/// Why a formula has no terms.
enum Failure {
    Undefined,
    /// Too few terms are known to tell.
    Unknown,
}

use Formula::*;

fn operator(symbol: &'static str, a: Formula, b: Formula) -> Formula {
    Operator(symbol, [a, b].into())
}

impl Formula {
    pub fn random(random: &mut Rng, depth: usize, has_unknown: bool) -> Self {
        let number = |random: &mut Rng| {
            Fraction::from([1, 1, -1, 2, -2, 3, 7][random.usize(..7)]) / whole([1, 1, 1, 2][random.usize(..4)])
        };
        if depth == 0 {
            return match random.u8(..if has_unknown { 9 } else { 5 }) {
                0 => Array,
                1 => Binomials(number(random), number(random), [3, 20][random.usize(..2)]),
                2..5 => Monomial(number(random), random.usize(..3)),
                _ => Unknown,
            };
        }
        let [a, b] = [depth - 1, depth / 2].map(|depth| Self::random(random, depth, has_unknown));
        // Mostly the conditions hold.
        let from_zero =
            if random.u8(..10) == 0 { a.clone() } else { operator("*", Monomial(Fraction::ONE, 1), a.clone()) };
        let from_one = operator("+", Monomial(Fraction::ONE, 0), from_zero.clone());
        match random.usize(..15) {
            choice @ 0..4 => operator(["+", "-", "*", "/"][choice], a, b),
            4 => operator("/", b, from_one),
            5 => operator("compose", b, from_zero),
            6 => Power(a.into(), [0, 2, 3, -1, 17][random.usize(..5)].into()),
            7 => Power(from_one.into(), number(random)),
            8 => Function("log", from_one.into()),
            9 => Function("revert", operator("*", Monomial(number(random), 1), from_one).into()),
            10 => operator(
                "/",
                operator("-", Function("exp", from_zero.into()), Monomial(Fraction::ONE, 0)),
                Monomial(Fraction::ONE, 1),
            ),
            choice @ 11..13 => Function(["exp", "euler"][choice - 11], from_zero.into()),
            choice => Function(["diff", "integral"][choice - 13], a.into()),
        }
    }

    /// A formula that mostly converges.
    pub fn into_equation(self, random: &mut Rng) -> Self {
        let start = Monomial(Fraction::ONE, random.usize(..2));
        operator("+", start, operator("*", Monomial(Fraction::ONE, random.usize(1..3)), self))
    }

    /// The first terms, or `None` within if they are undefined. `None` if that is not clear.
    pub fn terms(&self, len: usize) -> Option<Option<Terms>> {
        let carried = len + SPARE_TERMS;
        let mut y = vec![Fraction::ZERO; carried];
        let passes = if self.to_string().contains('y') { len + 3 } else { 1 };
        for pass in 0..passes {
            let mut next = match self.expand(&y) {
                Ok(next) if next.len() >= len + 3 => next,
                Err(Failure::Undefined) => return Some(None),
                _ => return None,
            };
            if let Some(degree) = (0..pass).find(|&degree| next[degree] != y[degree]) {
                return (degree < len).then_some(None);
            }
            next.resize(carried, Fraction::ZERO);
            y = next;
        }
        y.truncate(len);
        Some(Some(y))
    }

    fn expand(&self, y: &[Fraction]) -> Result<Terms, Failure> {
        let len = y.len();
        Ok(match self {
            Monomial(coefficient, degree) => monomial(coefficient.clone(), *degree, len),
            Array => (0..len).map(|degree| ARRAY.get(degree).copied().unwrap_or(0).into()).collect(),
            Unknown => y.to_vec(),
            Binomials(coefficient, exponent, last) => (1..=*last).try_fold(one(len), |product, k| {
                Ok(multiply(&product, &power(&add(&one(len), &monomial(coefficient.clone(), k, len)), exponent)?))
            })?,
            Power(base, exponent) => power(&base.expand(y)?, exponent)?,
            Function(name, operand) => {
                let f = operand.expand(y)?;
                match *name {
                    "exp" => exp(&f)?,
                    "log" => log(&f)?,
                    "diff" => derivative(&f),
                    "integral" => integral(&f),
                    "revert" => revert(&f)?,
                    _ => {
                        let from_divisors = |n: usize| {
                            (1..=n)
                                .filter(|k| n.is_multiple_of(*k))
                                .fold(Fraction::ZERO, |sum, k| sum + &f[n / k] / whole(k))
                        };
                        starts_with(&f, 0).and_then(|()| exp(&Vec::from_iter((0..f.len()).map(from_divisors))))?
                    }
                }
            }
            Operator(symbol, operands) => {
                let (a, b) = (operands[0].expand(y)?, operands[1].expand(y)?);
                match *symbol {
                    "+" => add(&a, &b),
                    "-" => a.iter().zip(b).map(|(a, b)| a - b).collect(),
                    "*" => multiply(&a, &b),
                    "/" => divide(&a, &b)?,
                    _ => {
                        starts_with(&b, 0)?;
                        let len = a.len().min(b.len());
                        let step =
                            |value: Terms, term: &Fraction| add(&multiply(&value, &b), &monomial(term.clone(), 0, len));
                        a[..len].iter().rfold(vec![Fraction::ZERO; len], step)
                    }
                }
            }
        })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Monomial(coefficient, degree) => write!(f, "(({coefficient})*x^{degree})"),
            Array => write!(f, "a"),
            Unknown => write!(f, "y"),
            Binomials(coefficient, exponent, last) => {
                write!(f, "prod(k=1..{last}, (1+({coefficient})*x^k)^({exponent}))")
            }
            Power(base, exponent) => write!(f, "({base}^({exponent}))"),
            Function(name, operand) => write!(f, "{name}({operand})"),
            Operator("compose", operands) => write!(f, "compose({}, {})", operands[0], operands[1]),
            Operator(symbol, operands) => write!(f, "({}{symbol}{})", operands[0], operands[1]),
        }
    }
}

pub fn whole(number: usize) -> Fraction {
    number.into()
}

fn monomial(coefficient: Fraction, degree: usize, len: usize) -> Terms {
    (0..len).map(|at| if at == degree { coefficient.clone() } else { Fraction::ZERO }).collect()
}

fn one(len: usize) -> Terms {
    monomial(Fraction::ONE, 0, len)
}

fn starts_with(f: &[Fraction], constant: i64) -> Result<(), Failure> {
    if *f.first().ok_or(Failure::Unknown)? == constant.into() { Ok(()) } else { Err(Failure::Undefined) }
}

fn add(a: &[Fraction], b: &[Fraction]) -> Terms {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// The sum of a(i) b(n - i) over the terms that `a` has.
fn coefficient(a: &[Fraction], b: &[Fraction], n: usize) -> Fraction {
    let pairs = a.iter().zip(b[..=n].iter().rev()).filter(|(a, b)| !a.is_zero() && !b.is_zero());
    pairs.fold(Fraction::ZERO, |sum, (a, b)| sum + a * b)
}

fn multiply(a: &[Fraction], b: &[Fraction]) -> Terms {
    (0..a.len().min(b.len())).map(|n| coefficient(a, b, n)).collect()
}

fn divide(a: &[Fraction], b: &[Fraction]) -> Result<Terms, Failure> {
    let valuation = b.iter().take_while(|term| term.is_zero()).count();
    if a.iter().take(valuation).any(|term| !term.is_zero()) {
        return Err(Failure::Undefined);
    }
    if valuation >= a.len().min(b.len()) {
        return Err(Failure::Unknown);
    }
    let (a, b) = (&a[valuation..], &b[valuation..]);
    let mut quotient = Terms::new();
    for (n, term) in a.iter().enumerate().take(b.len()) {
        quotient.push((term - coefficient(&quotient, b, n)) / &b[0]);
    }
    Ok(quotient)
}

fn derivative(f: &[Fraction]) -> Terms {
    (1..f.len()).map(|n| &f[n] * whole(n)).collect()
}

fn integral(f: &[Fraction]) -> Terms {
    [Fraction::ZERO].into_iter().chain(f.iter().zip(1usize..).map(|(term, n)| term / whole(n))).collect()
}

fn exp(f: &[Fraction]) -> Result<Terms, Failure> {
    starts_with(f, 0)?;
    let slope = derivative(f);
    let mut g = one(1);
    for n in 1..f.len() {
        g.push(coefficient(&g, &slope, n - 1) / whole(n));
    }
    Ok(g)
}

fn log(f: &[Fraction]) -> Result<Terms, Failure> {
    starts_with(f, 1)?;
    Ok(integral(&divide(&derivative(f), f)?))
}

fn power(f: &[Fraction], exponent: &Fraction) -> Result<Terms, Failure> {
    if !exponent.denominator().is_one() {
        return exp(&Vec::from_iter(log(f)?.into_iter().map(|term| term * exponent)));
    }
    let exponent = i64::try_from(exponent.numerator()).unwrap();
    let product = (0..exponent.abs()).fold(one(f.len()), |product, _| multiply(&product, f));
    if exponent < 0 { divide(&one(f.len()), &product) } else { Ok(product) }
}

/// By Lagrange's formula: n g(n) is the coefficient of x^(n - 1) in (x / f)^n.
fn revert(f: &[Fraction]) -> Result<Terms, Failure> {
    starts_with(f, 0)?;
    let ratio = divide(&one(f.len() - 1), &f[1..])?;
    let powers = std::iter::successors(Some(ratio.clone()), |power| Some(multiply(power, &ratio)));
    Ok([Fraction::ZERO]
        .into_iter()
        .chain((1..f.len()).zip(powers).map(|(n, power)| &power[n - 1] / whole(n)))
        .collect())
}
