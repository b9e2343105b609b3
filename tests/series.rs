//! Generating functions, recurrences and interpolation, against their definitions in fractions.

mod common;

mod naive;

use common::{ask, engine};
use fastrand::Rng;
use modmill::operations::{Collect, Evaluate, Expression, Guess, GuessKind, Interpolate, Recurrence, Series};
use modmill::{Array, Engine, Error, ErrorKind, Fraction, Integer, Options};
use naive::{Formula, Terms, whole};
use serde_json::json;

const P: u64 = 998_244_353;
const MODULI: [u64; 10] = [1, 2, 7, 12, 101, 1_000_000_000, P, 1_000_000_007, 1 << 63, u64::MAX];

/// `None` if its denominator has no inverse.
fn reduce(fraction: &Fraction, m: u64) -> Option<u64> {
    let residue = |integer: &Integer| (integer % i128::from(m) + i128::from(m)) % i128::from(m);
    // Euclid's algorithm, with the multiple of the denominator that each remainder is.
    let mut rows = [[i128::from(m), 0], [residue(fraction.denominator().as_ibig()), 1]];
    while rows[1][0] != 0 {
        let quotient = rows[0][0] / rows[1][0];
        rows = [rows[1], [0, 1].map(|col| rows[0][col] - quotient * rows[1][col])];
    }
    (rows[0][0] == 1).then(|| residue(&(fraction.numerator() * rows[0][1])) as u64)
}

/// The answer must be these numbers, reduced; or undefined if they are missing or have no residues.
#[track_caller]
fn assert_answer(found: Result<Array, Error>, expected: Option<&[Fraction]>, m: Option<u64>, case: &str) {
    let expected: Option<Array> = expected.and_then(|terms| match m {
        Some(m) => terms.iter().map(|term| reduce(term, m)).collect::<Option<Vec<u64>>>().map(Array::from),
        None => Some(terms.into()),
    });
    let is_right = match (&found, &expected) {
        (Ok(found), Some(expected)) => found == expected,
        (Err(error), None) => error.kind() == ErrorKind::Undefined,
        _ => false,
    };
    assert!(is_right, "{case} mod {m:?}: {:?}", found.map(|found| found.to_string()));
}

/// Runs an operation exactly and with some of the moduli.
macro_rules! assert_answers {
    ($engine:expr, $operation:expr, $expected:expr, $moduli:expr, $case:expr) => {
        assert_answer($engine.compute($operation.clone()), $expected, None, $case);
        for m in $moduli {
            assert_answer($engine.compute($operation.clone().modulo(m)), $expected, Some(m), $case);
        }
    };
}

fn times_factorials(terms: Terms) -> Terms {
    let mut factorial = Integer::ONE;
    let scale = |(degree, term): (usize, Fraction)| {
        factorial *= degree.max(1);
        term * &factorial
    };
    terms.into_iter().enumerate().map(scale).collect()
}

fn words(array: Array) -> Vec<u64> {
    array.to_words().unwrap()
}

#[test]
fn random_formulas_have_the_terms_of_their_definitions() {
    let mut engine = engine();
    let mut random = Rng::with_seed(1);
    let mut defined = 0;
    let mut undefined = 0;
    for round in 0..260 {
        let is_equation = round % 3 == 0;
        let formula = Formula::random(&mut random, 1 + round % 4 / 2 * 2, is_equation);
        let formula = if is_equation { formula.into_equation(&mut random) } else { formula };
        let len = if is_equation { random.usize(..10) } else { [0, 1, 2, 11, 19, 23][random.usize(..6)] };
        let Some(expected) = formula.terms(len) else { continue };
        let is_egf = random.bool();
        let expected = if is_egf { expected.map(times_factorials) } else { expected };
        *(if expected.is_some() { &mut defined } else { &mut undefined }) += 1;
        let text = formula.to_string();
        let series = Series::new(Expression::from(&text).with_array("a", naive::ARRAY), len as u64).egf(is_egf);
        assert_answers!(
            engine,
            series,
            expected.as_deref(),
            random.choose_multiple(MODULI, 4),
            &format!("{text} to {len}")
        );
    }
    assert!(defined > 150 && undefined > 10, "{defined} defined, {undefined} undefined");
}

/// Long enough for the kernel, for products by transforms, and for every way around a small prime.
#[test]
fn long_series_have_their_closed_forms() {
    const LEN: usize = 300;
    let mut engine = engine();
    let binomial = |n: usize, k: usize| (0..k).fold(Integer::ONE, |ways, step| ways * (n - step) / (step + 1));
    let catalan: Vec<Integer> = (0..LEN).map(|n| binomial(2 * n, n) / (n + 1)).collect();
    let labelled_trees: Vec<Integer> = (0..LEN).map(|n| Integer::from(n).pow(n.max(1) - 1) * n.min(1)).collect();
    let mut partitions = vec![Integer::ZERO; LEN];
    partitions[0] = Integer::ONE;
    for part in 1..LEN {
        (part..LEN).for_each(|n| partitions[n] = &partitions[n] + &partitions[n - part]);
    }
    // Bell's triangle, and Seidel's for the alternating permutations.
    let first_entries = |is_reversed: bool| {
        let next_row = |row: &Vec<Integer>| {
            let mut sum = if is_reversed { Integer::ZERO } else { row[row.len() - 1].clone() };
            let mut above = row.clone();
            if is_reversed {
                above.reverse();
            }
            let add = |entry: Integer| {
                sum += entry;
                sum.clone()
            };
            Some([Integer::ZERO].into_iter().chain(above).map(add).collect())
        };
        let rows = std::iter::successors(Some(vec![Integer::ONE]), next_row).take(LEN);
        Vec::from_iter(rows.map(|row| row[if is_reversed { row.len() - 1 } else { 0 }].clone()))
    };
    let divisor_sums: Vec<Integer> = (0..LEN).map(|n| (1..=n).filter(|d| n % d == 0).sum::<usize>().into()).collect();
    let mut rooted_trees = vec![Integer::ZERO, Integer::ONE];
    for n in 1..70 {
        let weight = |k: usize| (1..=k).filter(|d| k.is_multiple_of(*d)).map(|d| &rooted_trees[d] * d).sum::<Integer>();
        rooted_trees.push((1..=n).map(|k| weight(k) * &rooted_trees[n + 1 - k]).sum::<Integer>() / n);
    }
    let factorials: Vec<Integer> = (0..LEN).map(|n| (1..=n).map(Integer::from).product()).collect();
    for (formula, is_egf, expected) in [
        ("(1-sqrt(1-4*x))/(2*x)", false, &catalan),
        ("1+x*y^2", false, &catalan),
        ("1/(1-x*y)", false, &catalan),
        ("revert(x-x^2)/x", false, &catalan),
        ("prod(k=1..len, 1/(1-x^k))", false, &partitions),
        ("euler(x/(1-x))", false, &partitions),
        ("exp(sum(k=1..len, x^k/(k*(1-x^k))))", false, &partitions),
        ("sum(k=1..len, x^k/(1-x^k)^2)", false, &divisor_sums),
        ("exp(sum(k=1..len, sum(j=1..len//k, (x^k)^j/j)))", false, &partitions),
        ("exp(-sum(k=1..len, log(1-x^k)))", false, &partitions),
        ("prod(k=1..len, (1+x^k+x^(2*k))/(1-x^(3*k)))", false, &partitions),
        ("prod(k=1..len, exp(x^k/k/(1-x^k)))", false, &partitions),
        ("x*euler(y)", false, &rooted_trees),
        ("x*exp(sum(k=1..len, compose(y,x^k)/k))", false, &rooted_trees),
        ("x*prod(k=1..len, exp(compose(y,x^k)/k))", false, &rooted_trees),
        ("1+x*compose(y,2*x)", false, &(0..60).map(|n| Integer::ONE << ((n * n - n) / 2)).collect()),
        ("1+x*y+x^2*diff(y)", false, &factorials),
        ("x*exp(y)", true, &labelled_trees),
        ("exp(exp(x)-1)", true, &first_entries(false)),
        ("1+x*compose(y,x/(1-x))/(1-x)", false, &first_entries(false)[..40].to_vec()),
        ("1+integral((1+y^2)/2)", true, &first_entries(true)),
    ] {
        let expected: Terms = expected.iter().cloned().map(Fraction::from).collect();
        let series = Series::new(formula, expected.len() as u64).egf(is_egf);
        assert_answers!(engine, series, Some(&expected), [7, 1_000_000_000, P, u64::MAX - 58], formula);
    }
}

/// In each, a part is 0 modulo 7 but not exactly, or y reaches a division only through x^2.
#[test]
fn residues_that_vanish_are_not_taken_for_zeros() {
    let mut engine = engine();
    for (formula, terms) in [
        ("log(1+x^7)", "0 0 0 0 0 0 0 1"),
        ("integral(7*x^6/(1-x))", "0 0 0 0 0 0 0 1 0"),
        ("integral(x^2*(7+x^9)^1*x^4)", "0 0 0 0 0 0 0 1"),
        ("7+integral(y)", "0 0 0 0 0 0 0 6"),
        ("compose(7*x/(1-x)*(1-x),x/7+x^2)", "0 1 0"),
        ("prod(k=0..1, (1-(3^200+7*k)*x)^((1-2*k)/7))", "1 1"),
        ("x+x^7/(x^4+compose(y,x^2))", "0 1 0 0 0 1 0 6 0 1"),
    ] {
        let series = Series::new(formula, terms.split(' ').count() as u64).modulo(7);
        assert_eq!(engine.compute(series).map(|found| found.to_string()).as_deref(), Ok(terms), "{formula}");
    }
}

/// The exact answers would not fit in this memory.
#[test]
fn small_primes_do_not_need_the_exact_answer() {
    let mut options = Options::default();
    options.memory = Some(24 << 20);
    let mut engine = Engine::new(options).unwrap();
    // Touchard's congruence, Ramanujan's, and that a Catalan number is odd only just before a power of two.
    let bell = words(engine.compute(Series::new("exp(exp(x)-1)", 20_000).egf(true).modulo(7)).unwrap());
    assert!(bell[0] == 1 && bell.windows(8).all(|terms| terms[7] == (terms[0] + terms[1]) % 7));
    let partitions = words(engine.compute(Series::new("euler(x/(1-x))", 50_000).modulo(1000)).unwrap());
    assert!(partitions[100] == 292 && partitions.iter().skip(24).step_by(25).all(|count| count % 25 == 0));
    let catalan = words(engine.compute(Series::new("(1-sqrt(1-4*x))/(2*x)", 50_000).modulo(1 << 32)).unwrap());
    assert!((1u32..).zip(catalan).all(|(next, count)| (count % 2 == 1) == next.is_power_of_two()));
    for (formula, m) in [("exp(x)", 7), ("exp(x)", 10_007), ("log(1+x)", 7)] {
        let error = engine.compute(Series::new(formula, 100_000).modulo(m)).unwrap_err();
        assert!(error.kind() == ErrorKind::Undefined && error.to_string().contains("invert"), "{error}");
    }
}

#[test]
fn faults_of_a_formula_name_their_cause() {
    use ErrorKind::*;
    let mut engine = engine();
    let deep = "x".to_owned() + &"/(1-x)".repeat(101);
    for (formula, kind, words) in [
        ("log(8+x)", Undefined, "constant term 1, not 8"),
        ("(7+x)/x", Undefined, "no power series"),
        ("x*(1/x)", Undefined, "no power series"),
        ("1/(x-x)", Undefined, "no power series"),
        ("x^-1", Undefined, "x^(-1)"),
        ("(x+x^2)^-1", Undefined, "power"),
        ("revert(x^2)", Undefined, "linear term"),
        ("x^99/0", Undefined, "division by zero"),
        ("prod(k=0..3, 1/(k+x))", Undefined, "k=0"),
        ("x+7*y", Undefined, "converge"),
        ("x*diff(y)+x", Undefined, "converge"),
        ("x+compose(y,x^2)/x", Undefined, "converge"),
        ("x+diff(compose(y,x^2))", Undefined, "converge"),
        ("exp(y)", Undefined, "converge"),
        ("(x-x)/(x-x)", Limit, "all 0"),
        ("x^(2^60)/x^(2^60)", Limit, "memory"),
        (&deep, Limit, "quotients"),
        ("2^x", InvalidInput, "exponent"),
        ("x%2", InvalidInput, "goes only through"),
        ("sum(k=1..x, k)", InvalidInput, "bound"),
        ("ln(1+x)", InvalidInput, "write log(f)"),
    ] {
        for m in [None, Some(7)] {
            let error =
                engine.run(&json!({"op": "series", "formula": formula, "len": 9, "mod": m}).to_string()).unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(words), "{formula} mod {m:?}: {error}");
        }
    }
    let error = engine.run(r#"{"op": "series", "for": "x=1..2", "formula": "x", "len": 2}"#).unwrap_err();
    assert!(error.to_string().contains("`x` belongs to the series"), "{error}");
    let nested = "exp(x*".repeat(48) + "1" + &")".repeat(48);
    assert_eq!(engine.compute(Series::new(nested, 4).egf(true).modulo(P)).unwrap(), [1, 1, 3, 16].into());
}

fn random_fractions(len: usize, random: &mut Rng) -> Terms {
    let most = [1, 1, 3][random.usize(..3)];
    (0..len).map(|_| Fraction::from(random.i64(-9..10)) / whole(random.usize(1..=most))).collect()
}

fn extended(coefficients: &[Fraction], values: &[Fraction], len: usize) -> Terms {
    let mut terms = values.to_vec();
    while terms.len() < len {
        terms.push(coefficients.iter().zip(terms.iter().rev()).fold(Fraction::ZERO, |sum, (a, b)| sum + a * b));
    }
    terms
}

#[test]
fn a_recurrence_gives_the_terms_that_stepping_does() {
    let mut engine = engine();
    let mut random = Rng::with_seed(2);
    for _ in 0..80 {
        let coefficients = random_fractions([0, 1, 2, 5, 20][random.usize(..5)], &mut random);
        let values = random_fractions(coefficients.len() + random.usize(..3), &mut random);
        let from = [0, 2, 21, 250][random.usize(..4)];
        let len = [0, 1, 3, 60][random.usize(..4)];
        let expected = &extended(&coefficients, &values, from + len)[from..from + len];
        let case = format!("{coefficients:?} {values:?} from {from}");
        let recurrence = Recurrence::new(coefficients, values).from(from as u64).len(len as u64);
        assert_answers!(engine, recurrence, Some(expected), random.choose_multiple(MODULI, 4), &case);
    }
    // The sequence n, and one of period 700, to the very last indices.
    let naturals = engine.compute(Recurrence::new([2, -1], [0, 1]).from(u64::MAX).len(2)).unwrap();
    assert_eq!(naturals.to_string(), "18446744073709551615 18446744073709551616");
    let shift = Vec::from_iter((1..=700).map(|back| i64::from(back == 700)));
    let periodic = Recurrence::new(shift, Vec::from_iter(0..700)).from(u64::MAX).len(900).modulo(1_000_000_000);
    assert_eq!(
        words(engine.compute(periodic).unwrap()),
        Vec::from_iter((0..900).map(|step| (u64::MAX % 700 + step) % 700))
    );
}

#[test]
fn a_guess_is_a_shortest_recurrence() {
    let mut engine = engine();
    let mut random = Rng::with_seed(3);
    // Modulo 2, all recurrences can be tried.
    for _ in 0..150 {
        let values: Vec<u64> = (0..random.usize(..11)).map(|_| u64::from(random.u8(..3) == 0)).collect();
        let fits = |taps: &[u64]| {
            let predicts = |terms: &[u64]| {
                taps.iter()
                    .chain([&1])
                    .zip(terms.iter().rev().skip(1).chain(terms.last()))
                    .map(|(a, b)| a * b)
                    .sum::<u64>()
                    % 2
                    == 0
            };
            values.windows(taps.len() + 1).all(predicts)
        };
        let has_one = |&order: &usize| {
            (0..1u64 << order).any(|mask| fits(&Vec::from_iter((0..order).map(|bit| mask >> bit & 1))))
        };
        let guess = engine.compute(Guess::new(values.clone()).modulo(2)).unwrap();
        assert_eq!(guess.order as usize, (0..).find(has_one).unwrap(), "{values:?}");
        assert_eq!(guess.spare, values.len() as i64 - 2 * guess.order as i64);
        assert!(fits(&words(guess.coefficients)), "{values:?}");
    }
    // The last value hides from the first prime that an exact guess tries, whichever that is near 2^30.
    let hidden: Integer = ((1 << 30) - 200..1 << 30).map(Integer::from).product();
    let mut cases = vec![vec![Fraction::ZERO, Fraction::ZERO, hidden.into()]];
    cases.extend((0..14).map(|len| random_fractions(len, &mut random)));
    for values in cases {
        let guess = engine.compute(Guess::new(values.clone())).unwrap();
        let coefficients: Terms = guess.coefficients.iter().map(|coefficient| coefficient.to_fraction()).collect();
        assert_eq!(extended(&coefficients, &values[..coefficients.len()], values.len()), values);
        assert_eq!(guess.order, engine.compute(Guess::new(values).modulo(u64::MAX - 58)).unwrap().order);
    }
    let coefficients = Vec::from_iter((0..600).map(|_| random.u64(1..P)));
    let terms = |from, len| Recurrence::new(coefficients.clone(), coefficients.clone()).from(from).len(len).modulo(P);
    let values = engine.compute(terms(0, 1300)).unwrap();
    let guess = engine.compute(Guess::new(values).from(1 << 50).len(3).modulo(P)).unwrap();
    assert_eq!((guess.spare, guess.terms), (100, engine.compute(terms(1 << 50, 3)).ok()));
    assert_eq!(words(guess.coefficients), coefficients);
    assert_eq!(ask(&mut engine, &json!({"op": "guess", "values": [0, 0, 0, 1], "pick": "spare"})), json!(-4));
}

#[test]
fn a_holonomic_guess_finds_known_recurrences_and_no_others() {
    let mut engine = engine();
    let guess = |values: &[Fraction]| Guess::new(values).kind(GuessKind::Holonomic);
    // The sums of C(n,k)^2 C(n+k,k)^2, which have Apéry's recurrence.
    let formula = json!({"op": "eval", "for": "n=0..1199", "formula": "sum(k=0..n, C(n,k)^2*C(n+k,k)^2)", "mod": P});
    let expected: Vec<u64> = serde_json::from_value(ask(&mut engine, &formula)).unwrap();
    let exact = ask(&mut engine, &json!({"op": "eval", "for": "n=0..39", "formula": formula["formula"]}));
    let apery: Terms = exact.as_array().unwrap().iter().map(|term| term.as_str().unwrap().parse().unwrap()).collect();
    let found = engine.compute(guess(&apery[..18]).from(30).len(10)).unwrap();
    assert_eq!(found.coefficients.to_string(), "0 0 0 1\n5 -27 51 -34\n-1 3 -3 1");
    assert_eq!((found.order, found.degree, found.spare, found.terms), (2, Some(3), 5, Some(apery[30..].into())));
    assert_eq!(engine.compute(guess(&apery[..30]).len(1200).modulo(P)).unwrap().terms, Some(expected.into()));

    let mut spoilt = apery[..20].to_vec();
    spoilt[9] += Fraction::ONE;
    for (operation, words) in [
        (guess(&apery[..17]), "more values"),
        (guess(&spoilt), "more values"),
        (guess(&apery[..30]).len(102).modulo(101), "term 101 open"),
    ] {
        let error = engine.compute(operation).unwrap_err();
        assert!(error.kind() == ErrorKind::Undefined && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn evaluation_is_horners_rule_and_interpolation_undoes_it() {
    let mut engine = engine();
    let mut random = Rng::with_seed(4);
    let values_at = |coefficients: &[Fraction], points: &[Fraction]| -> Terms {
        points.iter().map(|x| coefficients.iter().rfold(Fraction::ZERO, |value, next| value * x + next)).collect()
    };
    for len in [0, 1, 2, 5, 9, 40] {
        let coefficients = random_fractions(len, &mut random);
        let at = random_fractions(random.usize(..5), &mut random);
        let expected = values_at(&coefficients, &at);
        assert_answers!(engine, Evaluate::new(&coefficients[..], &at[..]), Some(&expected), MODULI, "evaluation");
        let naturals: Terms = (0..len).map(Fraction::from).collect();
        let others: Terms =
            random.choose_multiple(-60..60, len).into_iter().map(|point| Fraction::from(point) / whole(2)).collect();
        let from_naturals = Interpolate::new(values_at(&coefficients, &naturals));
        for interpolation in [from_naturals, Interpolate::new(values_at(&coefficients, &others)).points(others)] {
            assert_answers!(engine, interpolation, Some(&coefficients), MODULI, "interpolation");
            assert_answers!(engine, interpolation.clone().at(&at[..]), Some(&expected), MODULI, "values elsewhere");
        }
    }
    for (m, len, count) in [(P, 700, 700), (u64::MAX - 58, 389, 389), (1 << 31, 300, 900), (1_000_000_000, 1000, 130)] {
        let coefficients = Vec::from_iter((0..len).map(|_| random.u64(..m)));
        let points = Vec::from_iter((0..count).map(|index| 3 * index * index + 1));
        let step = |x: u64| move |value: u128, &next: &u64| (value * u128::from(x) + u128::from(next)) % u128::from(m);
        let values = Vec::from_iter(points.iter().map(|&x| coefficients.iter().rfold(0, step(x)) as u64));
        assert_eq!(words(engine.compute(Evaluate::new(&coefficients[..], &points[..]).modulo(m)).unwrap()), values);
        if len == count {
            assert_eq!(words(engine.compute(Interpolate::new(values).points(points).modulo(m)).unwrap()), coefficients);
        }
    }
    let error = engine.compute(Interpolate::new([1, 2, 3]).points([4, 5, 4]).modulo(P)).unwrap_err();
    assert!(error.to_string().contains("distinct, and [0] and [2] are both 4"), "{error}");
}

/// By the chain whose state is how many light and how many heavy items are held.
#[test]
fn many_coupons_of_two_weights_are_collected_by_halves() {
    const COUNTS: [usize; 2] = [70, 45];
    const WEIGHTS: [usize; 2] = [2, 3];
    let mut engine = engine();
    let weights = Vec::from_iter((0..2).flat_map(|kind| vec![WEIGHTS[kind]; COUNTS[kind]]));
    let total: usize = weights.iter().sum();
    for k in [2, 40, 90, 115] {
        let mut draws = vec![vec![Fraction::ZERO; COUNTS[1] + 2]; COUNTS[0] + 2];
        for light in (0..=COUNTS[0]).rev() {
            for heavy in (0..=COUNTS[1]).rev().filter(|heavy| light + heavy < k) {
                let rates = [WEIGHTS[0] * (COUNTS[0] - light), WEIGHTS[1] * (COUNTS[1] - heavy)];
                let onward = &draws[light + 1][heavy] * whole(rates[0]) + &draws[light][heavy + 1] * whole(rates[1]);
                draws[light][heavy] = (onward + whole(total)) / whole(rates[0] + rates[1]);
            }
        }
        let collect = Collect::new(weights.clone()).k(k as u64);
        assert_eq!(engine.compute(collect.clone()).unwrap().to_fraction(), draws[0][0], "k = {k}");
        assert_eq!(engine.compute(collect.modulo(P)).unwrap().to_word(), reduce(&draws[0][0], P), "k = {k}");
    }
}
