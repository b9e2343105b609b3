//! Linear algebra and fractions, against definitions and plain elimination over the rationals.

mod common;
mod exact;

use common::{ask, engine};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use exact::{assert_answer, numbers, ratio, sum, texts, words};
use fastrand::Rng;
use modmill::operations::{Det, Inverse, Matmul, MatrixPower, Offset, Rank, Solve, TaylorShift};
use modmill::{Array, Engine, ErrorKind};
use serde_json::{Value, json};

type Matrix = Vec<Vec<RBig>>;

/// The first primes that lifting tries, and the first that Chinese remaindering takes.
const OWN_PRIMES: [u64; 3] = [268_435_399, 268_435_367, 1_073_741_789];

fn matrix(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> RBig) -> Matrix {
    (0..rows).map(|row| (0..cols).map(|col| entry(row, col)).collect()).collect()
}

/// Often 0, and often with a denominator that the moduli of the tests cannot invert.
fn small_fraction(random: &mut Rng) -> RBig {
    ratio(random.i32(-3..7) * random.i32(0..3), [1, 1, 1, 1, 2, 3, 7, 7][random.usize(..8)])
}

fn long_integer(bits: usize, random: &mut Rng) -> RBig {
    let bytes: Vec<u8> = (0..bits / 8).map(|_| random.u8(..)).collect();
    let size = RBig::from(UBig::from_le_bytes(&bytes));
    if random.bool() { size } else { -size }
}

fn written(matrix: &Matrix) -> Value {
    matrix.iter().map(|row| texts(row)).collect()
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    matrix(a.len(), b[0].len(), |row, col| sum(a[row].iter().zip(b).map(|(x, other)| x * &other[col])))
}

fn polynomial_product(a: &[RBig], b: &[RBig]) -> Vec<RBig> {
    let mut product = vec![RBig::ZERO; a.len() + b.len() - 1];
    for (i, x) in a.iter().enumerate() {
        b.iter().enumerate().for_each(|(j, y)| product[i + j] += x * y);
    }
    product
}

/// Leibniz's formula, for a matrix of polynomials that are all equally long.
fn leibniz(order: usize, entry: impl Fn(usize, usize) -> Vec<RBig>) -> Vec<RBig> {
    let mut total = Vec::new();
    for images in words(order, order).filter(|images| (0..order).all(|image| images.contains(&image))) {
        let inversions: usize = (0..order).map(|i| images[..i].iter().filter(|&&x| x > images[i]).count()).sum();
        let sign = vec![ratio(if inversions.is_multiple_of(2) { 1 } else { -1 }, 1)];
        let term = (0..order).fold(sign, |term, row| polynomial_product(&term, &entry(row, images[row])));
        total.resize(term.len(), RBig::ZERO);
        total.iter_mut().zip(term).for_each(|(total, term)| *total += term);
    }
    total
}

/// The reduced echelon form, by Gauss and Jordan.
struct Echelon {
    rows: Matrix,
    pivot_cols: Vec<usize>,
    /// Of a square matrix.
    determinant: RBig,
}

impl Echelon {
    /// `reduce` brings a fraction to its residue, or leaves it as it is.
    fn new(mut rows: Matrix, reduce: impl Fn(RBig) -> RBig) -> Self {
        rows.iter_mut().flatten().for_each(|entry| *entry = reduce(entry.clone()));
        let mut pivot_cols = Vec::new();
        let mut determinant = RBig::ONE;
        for col in 0..rows[0].len() {
            let step = pivot_cols.len();
            let Some(chosen) = (step..rows.len()).find(|&row| !rows[row][col].is_zero()) else {
                determinant = RBig::ZERO;
                continue;
            };
            rows.swap(step, chosen);
            determinant *= if chosen == step { rows[step][col].clone() } else { -&rows[step][col] };
            let top: Vec<RBig> = rows[step].iter().map(|entry| reduce(entry / &rows[step][col])).collect();
            for row in &mut rows {
                *row = row.iter().zip(&top).map(|(entry, upper)| reduce(entry - &row[col] * upper)).collect();
            }
            rows[step] = top;
            pivot_cols.push(col);
        }
        Self { rows, pivot_cols, determinant }
    }
}

fn determinant(matrix: &Matrix) -> RBig {
    Echelon::new(matrix.clone(), |entry| entry).determinant
}

/// Asks for the rank, all solutions and the inverse, exactly or modulo a prime.
fn assert_solves(engine: &mut Engine, a: &Matrix, b: &Matrix, prime: Option<u64>) {
    let reduce = |entry: RBig| match prime {
        Some(prime) => {
            let inverse = (1..prime).find(|&x| (entry.denominator() * x % prime) == 1).unwrap();
            dashu_base::RemEuclid::rem_euclid(entry.numerator() * inverse, IBig::from(prime)).into()
        }
        None => entry,
    };
    let cols = a[0].len();
    let joined =
        |sides: &Matrix| Echelon::new(a.iter().zip(sides).map(|(a, b)| [&a[..], b].concat()).collect(), reduce);
    let Echelon { rows, pivot_cols, .. } = joined(b);
    let rank = pivot_cols.iter().filter(|&&col| col < cols).count();
    let job = |op: &str| json!({"op": op, "matrix": written(a), "mod": prime});
    assert_eq!(ask(engine, &job("rank")), rank, "{}", job("rank"));

    let mut solve = job("solve");
    solve["rhs"] = written(b);
    let of_pivot = |unknown: usize, col: usize| pivot_cols.binary_search(&unknown).map(|step| rows[step][col].clone());
    if rank < pivot_cols.len() {
        assert_undefined(engine, &solve, "inconsistent");
    } else {
        let solution = matrix(cols, b[0].len(), |unknown, side| of_pivot(unknown, cols + side).unwrap_or_default());
        let free: Vec<usize> = (0..cols).filter(|col| !pivot_cols.contains(col)).collect();
        let nullspace = matrix(free.len(), cols, |index, unknown| {
            of_pivot(unknown, free[index]).map_or(u8::from(unknown == free[index]).into(), |entry| reduce(-entry))
        });
        assert_eq!(numbers(&ask(engine, &solve)), [nullspace.concat(), solution.concat()].concat(), "{solve}");
        solve["pick"] = "solution".into();
        assert_eq!(numbers(&ask(engine, &solve)), solution.concat(), "{solve}");
    }

    if a.len() == cols && rank < cols {
        assert_undefined(engine, &job("inverse"), "singular");
    } else if a.len() == cols {
        let Echelon { rows, .. } = joined(&matrix(cols, cols, |row, col| u8::from(row == col).into()));
        let expected = matrix(cols, cols, |row, col| rows[row][cols + col].clone());
        assert_eq!(numbers(&ask(engine, &job("inverse"))), expected.concat(), "{}", job("inverse"));
    }
}

fn assert_undefined(engine: &mut Engine, job: &Value, word: &str) {
    let error = engine.run(&job.to_string()).unwrap_err();
    assert!(error.kind() == ErrorKind::Undefined && error.to_string().contains(word), "{job}: {error}");
}

/// A product through `rank` columns, and right sides that are in its span more often than not.
fn low_rank_system(
    [rows, rank, cols]: [usize; 3],
    random: &mut Rng,
    mut entry: impl FnMut(&mut Rng) -> RBig,
) -> [Matrix; 2] {
    let a = product(&matrix(rows, rank, |_, _| entry(random)), &matrix(rank, cols, |_, _| entry(random)));
    let sides = random.usize(1..3);
    let mut b = product(&a, &matrix(cols, sides, |_, _| entry(random)));
    b[rows - 1][0] += RBig::from(u8::from(random.u8(..4) == 0));
    [a, b]
}

#[test]
fn systems_of_any_shape_and_rank() {
    let mut engine = engine();
    let mut random = Rng::with_seed(1);
    for _ in 0..120 {
        let rows = random.usize(1..7);
        let cols = if random.bool() { rows } else { random.usize(1..7) };
        let sizes = [rows, random.usize(1..9), cols];
        let [a, b] = low_rank_system(sizes, &mut random, small_fraction);
        for prime in [None, Some(5), Some(101)] {
            assert_solves(&mut engine, &a, &b, prime);
        }
        let [a, b] = low_rank_system(sizes, &mut random, |random| random.u8(..2).into());
        assert_solves(&mut engine, &a, &b, Some(2));
    }
}

#[test]
fn primes_that_divide_the_minors_change_nothing() {
    let mut engine = engine();
    let mut random = Rng::with_seed(2);
    let awkward = |random: &mut Rng| -> RBig {
        let multiple: IBig = OWN_PRIMES.iter().filter(|_| random.u8(..3) > 0).map(|&prime| IBig::from(prime)).product();
        (multiple * random.i32(-2..3)).into()
    };
    for _ in 0..150 {
        let rows = random.usize(1..5);
        let cols = if random.bool() { rows } else { random.usize(1..5) };
        let [a, b] = low_rank_system([rows, random.usize(1..5), cols], &mut random, awkward);
        assert_solves(&mut engine, &a, &b, None);
    }
    // Long enough for a divisor and a proof of singularity to be sought.
    for zero_row in [None, Some(17)] {
        let diagonal = |row: usize| if Some(row) == zero_row { 0 } else { OWN_PRIMES[row % 3] };
        let upper = matrix(45, 45, |row, col| if row == col { diagonal(row) } else { u64::from(col > row) }.into());
        let lower = matrix(45, 45, |row, col| if col < row { random.i32(-9..9) } else { (row == col).into() }.into());
        let expected: IBig = (0..45).map(|row| IBig::from(diagonal(row))).product();
        assert_eq!(engine.compute(Det::new(product(&lower, &upper))).unwrap().to_integer(), Some(expected));
    }
}

/// Early in the lifting, such digits look like those of a short fraction.
#[test]
fn solutions_with_runs_of_zero_digits_are_found() {
    let mut engine = engine();
    let prime = IBig::from(OWN_PRIMES[0]);
    for (entry, exponent) in [1, 3, 10].into_iter().flat_map(|entry| (1..30).map(move |exponent| (entry, exponent))) {
        for low in [0, 1, 7] {
            let side = RBig::from(prime.pow(exponent) + low);
            assert_solves(&mut engine, &vec![vec![ratio(entry, 1)]], &vec![vec![side]], None);
        }
    }
}

/// The inverse of the Cartan matrix of A_n has the entries min(i, j) - i j / (n + 1), far below their bound.
#[test]
fn a_short_inverse_of_a_large_matrix() {
    const ORDER: usize = 300;
    let cartan = matrix(ORDER, ORDER, |i, j| ratio([2, -1, 0][i.abs_diff(j).min(2)], 1));
    let expected = matrix(ORDER, ORDER, |i, j| ratio(i.min(j) + 1, 1) - ratio((i + 1) * (j + 1), ORDER + 1));
    assert_eq!(engine().compute(Inverse::new(cartan)).unwrap(), Array::from(expected));
}

/// These sizes reach lifting, primes, Bareiss's method, and the expansion in minors with and without transforms.
#[test]
fn long_entries_give_the_same_by_every_method() {
    let mut engine = engine();
    let mut random = Rng::with_seed(3);
    for (order, bits) in [(1, 3000), (2, 160_000), (3, 2000), (5, 6000), (12, 640), (42, 8), (60, 96)] {
        let mut triangle = |is_kept: fn(usize, usize) -> bool| {
            matrix(order, order, |row, col| {
                if is_kept(row, col) { long_integer(bits / 16 * 8 + 8, &mut random) } else { RBig::ZERO }
            })
        };
        let lower = triangle(|row, col| col <= row);
        let upper = triangle(|row, col| col >= row);
        let mut a = product(&lower, &upper);
        assert_eq!(engine.compute(Matmul::new(lower.clone(), upper.clone())).unwrap(), Array::from(a.clone()));
        let expected = (0..order).fold(RBig::ONE, |det, i| det * &lower[i][i] * &upper[i][i]);
        assert_eq!(engine.compute(Det::new(a.clone())).unwrap().to_fraction(), expected, "order {order}");
        if expected.is_zero() {
            continue;
        }

        for sides in [1, order.min(12)] {
            let b = matrix(order, sides, |_, _| random.i32(-9..9).into());
            let found = engine.compute(Solve::new(a.clone(), b.clone())).unwrap().solution;
            // Over the determinant, the check needs no greatest common divisors.
            let scaled = |entry: RBig| entry.numerator() * (expected.numerator() / entry.denominator());
            let x = matrix(order, sides, |row, col| scaled(found.get(row * sides + col).unwrap().to_fraction()).into());
            assert!(product(&a, &x) == matrix(order, sides, |row, col| &b[row][col] * &expected), "order {order}");
        }
        a[order - 1] = (0..order).map(|col| sum(a[..order - 1].iter().map(|row| row[col].clone()))).collect();
        assert_eq!(engine.compute(Det::new(a.clone())).unwrap(), 0);
        assert_eq!(engine.compute(Rank::new(a.clone())).unwrap(), order as u64 - 1);
        assert_eq!(engine.compute(Inverse::new(a)).unwrap_err().kind(), ErrorKind::Undefined);
    }
}

#[test]
fn a_low_rank_of_a_large_matrix_is_proved() {
    let mut random = Rng::with_seed(4);
    let [mut a, _] = low_rank_system([60, 20, 70], &mut random, |random| random.i32(-99..99).into());
    let mut engine = engine();
    assert_eq!(engine.compute(Rank::new(a.clone())).unwrap(), 20);
    a[59][69] += RBig::from(OWN_PRIMES[0]);
    assert_eq!(engine.compute(Rank::new(a)).unwrap(), 21);
}

/// Its inverse has the entries (-1)^(i+j) (i + j + 1) C(n + i, n - j - 1) C(n + j, n - i - 1) C(i + j, i)^2.
#[test]
fn the_hilbert_matrix_has_its_known_inverse() {
    const ORDER: usize = 45;
    let binomial = |n: usize, k: usize| (0..k).fold(RBig::ONE, |product, i| product * ratio(n - i, i + 1));
    let expected = matrix(ORDER, ORDER, |i, j| {
        let signed = ratio(if (i + j) % 2 == 0 { 1 } else { -1 }, 1) * RBig::from(i + j + 1);
        signed * binomial(ORDER + i, ORDER - j - 1) * binomial(ORDER + j, ORDER - i - 1) * binomial(i + j, i).sqr()
    });
    let hilbert = matrix(ORDER, ORDER, |i, j| ratio(1, i + j + 1));
    let mut engine = engine();
    assert_eq!(engine.compute(Det::new(hilbert.clone())).unwrap().to_fraction(), determinant(&hilbert));
    assert_eq!(engine.compute(Inverse::new(hilbert)).unwrap(), Array::from(expected));
}

#[test]
fn inverses_for_a_composite_modulus() {
    let mut engine = engine();
    let mut random = Rng::with_seed(5);
    for m in [4, 12, 1_000_000_000, u64::MAX].repeat(10) {
        let a = matrix(4, 4, |_, _| random.i32(-9..9).into());
        let is_unit = dashu_base::Gcd::gcd(determinant(&a).numerator(), IBig::from(m)).is_one();
        let inverse = engine.compute(Inverse::new(a.clone()).modulo(m));
        assert_eq!(inverse.is_ok(), is_unit);
        if let Ok(inverse) = inverse {
            let identity = matrix(4, 4, |row, col| u8::from(row == col).into());
            assert_eq!(engine.compute(Matmul::new(a, inverse).modulo(m)).unwrap(), Array::from(identity));
        }
    }
}

#[test]
fn products_and_powers_of_fractions() {
    let mut engine = engine();
    let mut random = Rng::with_seed(6);
    for exponent in 0..25 {
        let [rows, depth, cols] = [(); 3].map(|()| random.usize(1..4));
        let a = matrix(rows, depth, |_, _| small_fraction(&mut random));
        let b = matrix(depth, cols, |_, _| small_fraction(&mut random));
        assert_answer(
            &mut engine,
            json!({"op": "matmul", "a": written(&a), "b": written(&b)}),
            &product(&a, &b).concat(),
        );

        let base = matrix(rows, rows, |_, _| small_fraction(&mut random));
        let identity = matrix(rows, rows, |row, col| u8::from(row == col).into());
        let power = (0..exponent).fold(identity, |power, _| product(&power, &base));
        let job = json!({"op": "matrix-power", "matrix": written(&base), "exponent": exponent});
        assert_answer(&mut engine, job, &power.concat());
    }
}

#[test]
fn an_exact_power_is_refused_only_if_it_grows() {
    let mut engine = engine();
    let mut last_power = |matrix: Matrix| engine.compute(MatrixPower::new(matrix, u64::MAX));
    let average = matrix(3, 3, |_, _| ratio(1, 3));
    assert_eq!(last_power(average.clone()).unwrap(), Array::from(average));
    let shear = |corner: u64| matrix(2, 2, |row, col| [[1, corner], [0, 1]][row][col].into());
    assert_eq!(last_power(shear(1)).unwrap(), Array::from(shear(u64::MAX)));
    for growing in
        [matrix(60, 60, |row, col| u8::from(row.abs_diff(col) == 1).into()), matrix(2, 2, |_, _| ratio(1, 3))]
    {
        assert_eq!(last_power(growing).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn determinants_of_fractions_and_of_polynomials() {
    let mut engine = engine();
    let mut random = Rng::with_seed(7);
    for round in 0..40 {
        let order = random.usize(1..5);
        let mut entry = |_, _| if round % 2 == 0 { small_fraction(&mut random) } else { random.i32(-1..3).into() };
        let layers: Vec<Matrix> = (0..1 + round % 5).map(|_| matrix(order, order, &mut entry)).collect();
        let stack: Value = layers.iter().map(written).collect();
        let expected = leibniz(order, |row, col| layers.iter().map(|layer| layer[row][col].clone()).collect());
        assert_answer(&mut engine, json!({"op": "poly-det", "matrices": stack}), &expected);
        assert_answer(
            &mut engine,
            json!({"op": "det", "matrix": stack}),
            &Vec::from_iter(layers.iter().map(determinant)),
        );

        let first = &layers[0];
        let expected = leibniz(order, |row, col| vec![-&first[row][col], u8::from(row == col).into()]);
        assert_answer(&mut engine, json!({"op": "charpoly", "matrix": written(first)}), &expected);
    }
}

/// With its rows mixed, a triangle of polynomials has the product of its diagonal as its determinant.
#[test]
fn large_determinants_of_polynomials() {
    let mut engine = engine();
    let mut random = Rng::with_seed(8);
    for (order, len) in [(30, 2), (16, 3), (2, 600)] {
        // With x^2 + x on the diagonal, the matrix is singular at 0, 1 and infinity modulo 2.
        let mut entry = |layer: usize, row: usize, col: usize| match row.cmp(&col) {
            std::cmp::Ordering::Less => random.i32(-2..3),
            std::cmp::Ordering::Equal => {
                [[0, 1], [1, 1], [1, 0]].get(row).map_or(1 + 2 * layer as i32, |low| *low.get(layer).unwrap_or(&0))
            }
            std::cmp::Ordering::Greater => 0,
        };
        let layers: Vec<Matrix> =
            (0..len).map(|layer| matrix(order, order, |row, col| entry(layer, row, col).into())).collect();
        let diagonal = |i: usize| Vec::from_iter(layers.iter().map(|layer| layer[i][i].clone()));
        let expected = (0..order).fold(vec![RBig::ONE], |product, i| polynomial_product(&product, &diagonal(i)));
        let mixing = matrix(order, order, |row, col| u8::from(col <= row).into());
        let stack: Value = layers.iter().map(|layer| written(&product(&mixing, layer))).collect();
        assert_answer(&mut engine, json!({"op": "poly-det", "matrices": stack}), &expected);
    }
}

#[test]
fn hankel_transforms_are_the_determinants() {
    let mut engine = engine();
    let mut random = Rng::with_seed(9);
    for len in (1..30).chain([70]) {
        let mut draw = |_| match len % 3 {
            0 => small_fraction(&mut random),
            1 if len < 70 => u8::from(random.u8(..4) == 0).into(),
            _ => long_integer(if len < 70 { 8 } else { 128 }, &mut random),
        };
        let values: Vec<RBig> = (0..len).map(&mut draw).collect();
        let minor =
            |order| engine.compute(Det::new(matrix(order, order, |i, j| values[i + j].clone()))).unwrap().to_fraction();
        let expected: Vec<RBig> = (1..=usize::div_ceil(len, 2)).map(minor).collect();
        assert_answer(&mut engine, json!({"op": "hankel", "values": texts(&values)}), &expected);
    }
    // The Catalan numbers from the third on give 2, 3, 4, ..
    let job = json!({"op": "hankel", "values": {"for": "i=2..602", "formula": "C(2*i,i)/(i+1)"}});
    assert_eq!(numbers(&ask(&mut engine, &job)), Vec::from_iter((2..=302).map(RBig::from)));
}

#[test]
fn sequences_of_fractions() {
    let mut engine = engine();
    let mut random = Rng::with_seed(10);
    for len in (1..6).cycle().take(30) {
        let [a, b] = [len, 3].map(|len| Vec::from_iter((0..len).map(|_| small_fraction(&mut random))));
        assert_answer(
            &mut engine,
            json!({"op": "convolve", "a": texts(&a), "b": texts(&b)}),
            &polynomial_product(&a, &b),
        );

        let shifted = |by: &RBig| {
            let horner = |higher: Vec<RBig>, coefficient: &RBig| {
                let mut product = polynomial_product(&higher, &[by.clone(), RBig::ONE]);
                product[0] += coefficient;
                product
            };
            a[..len - 1].iter().rev().fold(vec![a[len - 1].clone()], horner)
        };
        let job = json!({"op": "taylor-shift", "values": texts(&a), "by": b[0].to_string()});
        assert_answer(&mut engine, job, &shifted(&b[0]));
        let typed = TaylorShift::new(a.clone(), Offset::fraction(b[0].clone()));
        assert_eq!(engine.compute(typed).unwrap(), Array::from(shifted(&b[0])));
        assert_answer(
            &mut engine,
            json!({"op": "binomial", "form": "at-least", "values": texts(&a)}),
            &shifted(&RBig::NEG_ONE),
        );
    }
}

#[test]
fn products_of_long_coefficients() {
    let mut engine = engine();
    let mut random = Rng::with_seed(11);
    let all_ones = RBig::from((IBig::ONE << 2048) - IBig::ONE);
    let mut draw =
        |len: usize, bits: usize| Vec::from_iter((0..len).map(|_| long_integer(random.usize(..=bits), &mut random)));
    for (a, b) in [
        (draw(1, 9000), draw(1, 9000)),
        (draw(40, 3000), draw(7, 8)),
        (vec![all_ones.clone(); 33], vec![-all_ones; 20]),
    ] {
        let job = json!({"op": "convolve", "a": texts(&a), "b": texts(&b)});
        assert_eq!(numbers(&ask(&mut engine, &job)), polynomial_product(&a, &b));
    }
}

/// The other factor, or a table's shared array, has been reduced by the time that the denominator turns up.
#[test]
fn a_denominator_without_an_inverse_cancels_across_fields_and_cells() {
    let mut engine = engine();
    let evens = json!({"for": "i=1..3", "formula": "2^(70*i)+2*i"});
    let job = json!({"op": "convolve", "for": "k=1,2", "mod": 4, "a": evens, "b": ["1/$k"]});
    assert_eq!(ask(&mut engine, &job), json!([[2, 0, 2], [1, 2, 3]]));
    let job = json!({"op": "taylor-shift", "for": "k=1,2", "mod": 4, "values": [1, 0, 4], "by": "1/$k"});
    assert_eq!(ask(&mut engine, &job), json!([[1, 0, 0], [2, 0, 0]]));
    assert_undefined(&mut engine, &json!({"op": "inverse", "mod": 4, "matrix": [["1/2"]]}), "invert");
}
