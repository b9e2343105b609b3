//! Every stage of the elimination against the definition, at sizes where only lowered thresholds reach them.

use super::elimination::{Goal, factor};
use super::structure::{Analysis, Needs, Structure};
use super::{ManyMatrices, SparseMatrix};
use crate::arith::{Modulus, PrimePower, Residues, factorize, primes_below};
use crate::cpu::{Cpu, Cutoffs, Level};
use crate::error::Result;
use crate::kernel::{Completed, Lu, Processor, Request, certificate};
use crate::ops::Context;
use crate::sparse::{Pair, Pattern, Thresholds};
use crate::testing::{naive, open_gpu, run_with};
use fastrand::Rng;
use std::collections::BTreeMap;

/// Planned pivots vanish half of the time modulo the first ones.
const MODULI: [u64; 9] = [2, 3, 4, 512, 1_953_125, 65521, 998_244_353, 1 << 63, u64::MAX - 58];

/// A mesh with holes and some far entries. Its diagonal has gaps, and its entries are often multiples of the prime.
fn random_matrix(context: &Context, ring: PrimePower, is_symmetric: bool, random: &mut Rng) -> SparseMatrix<Modulus> {
    let modulus = ring.modulus;
    let width = random.usize(1..13);
    let order = width * random.usize(1..13);
    let missing_one_in = [3, 30, usize::MAX][random.usize(..3)];
    let mut entries = BTreeMap::new();
    for row in 0..order {
        let far = if random.usize(..4) == 0 { random.usize(..order) } else { row };
        for col in [row, row + 1, row + width, far].into_iter().filter(|&col| col < order) {
            let [value, mirrored] = [(); 2].map(|()| match random.usize(..missing_one_in) {
                0 => 0,
                1 => modulus.reduce(ring.prime),
                _ => random.u64(1..modulus.get()),
            });
            entries.insert([row as u32, col as u32], value);
            entries.insert([col as u32, row as u32], if is_symmetric { value } else { mirrored });
        }
    }
    let pattern = Pattern::of_sorted([order; 2], entries.keys().copied());
    SparseMatrix::new(context, modulus, pattern.into(), entries.into_values().collect()).unwrap()
}

/// Its determinant, and modulo a prime its leftmost pivots.
fn expected(context: &Context, ring: PrimePower, matrix: &SparseMatrix<Modulus>) -> (u64, Vec<u32>) {
    let entries = Residues::collect(ring.modulus, matrix.to_dense(context).unwrap().0);
    let request = Lu { reveals_rank: ring.is_prime(), ..Lu::determinants(ring, matrix.pattern.rows, entries) };
    let found = naive::elimination(&request);
    (found.values.get(0), found.pivot_cols().concat())
}

/// Gives sparse requests to the CPU, and the others to `dense`. All are certified.
fn run_certified(cpu: &mut Cpu, dense: &mut dyn Processor, operation: impl AsyncFnOnce(Context) -> Result<()>) {
    let answer = |request: &Request| -> Result<Completed> {
        let is_sparse = matches!(request, Request::SparseLu(_) | Request::SparseStack(_));
        let done = if is_sparse { cpu.run(&[request], true)? } else { dense.run(&[request], true)? };
        certificate::check(request, &done.responses[0], &mut Rng::with_seed(1)).map(|()| done)
    };
    run_with(answer, operation);
}

async fn check_all_goals(context: &Context, ring: PrimePower, large_from: Option<f64>, random: &mut Rng) -> Result<()> {
    let modulus = ring.modulus;
    let matrix = random_matrix(context, ring, random.bool(), random);
    let order = matrix.pattern.rows;
    let (determinant, pivot_cols) = expected(context, ring, &matrix);
    let structure = match large_from {
        Some(multiply_adds) => {
            let diagonal: Vec<Pair> = (0..order as u32).map(|line| [line, line]).collect();
            let analysis = Analysis::new(context, &matrix.pattern, &diagonal, matrix.is_symmetric(), 1.0)?;
            let thresholds = Thresholds { multiply_adds, root_order: usize::MAX };
            Structure::with_analysis(
                context,
                &matrix.pattern,
                Some(analysis),
                Needs { thresholds, ..Goal::Solving.needs(ring) },
            )?
        }
        None => Structure::with_analysis(context, &matrix.pattern, None, Goal::Solving.needs(ring))?,
    };
    let eliminate = |goal| factor(context, ring, &structure, matrix.residues(modulus), goal);
    let times = |vector: &Residues| {
        let vector: Vec<u64> = vector.iter().collect();
        Residues::collect(modulus, (0..order).map(|row| matrix.row_times(row, |col| &vector[col])))
    };
    let case = format!("order {order} modulo {}, large from {large_from:?}", modulus.get());
    assert_eq!(eliminate(Goal::Determinant).await?.determinant(), determinant, "{case}");

    let factors = eliminate(Goal::Solving).await?;
    assert_eq!(factors.is_regular(), !determinant.is_multiple_of(ring.prime), "{case}");
    if factors.is_regular() {
        let side = crate::testing::random_residues(modulus, order, random);
        assert_eq!(times(&factors.solve(side.clone())), side, "{case}");
    }
    if !ring.is_prime() {
        return Ok(());
    }
    assert_eq!(eliminate(Goal::Rank).await?.rank(), pivot_cols.len(), "{case}");
    let factors = eliminate(Goal::Nullspace).await?;
    for col in (0..order as u32).filter(|col| !factors.pivot_cols.contains(col)) {
        let vector = factors.null_vector(col);
        assert!(vector.get(col as usize) == 1 && times(&vector).iter().all(|entry| entry == 0), "{case}");
    }
    if large_from.is_none() {
        assert_eq!(eliminate(Goal::LeftmostPivots).await?.pivot_cols, pivot_cols, "{case}");
    }
    Ok(())
}

#[test]
fn greedy_and_planned_steps_agree_with_plain_elimination() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| {
        let mut random = Rng::with_seed(1);
        for level in Level::available() {
            for cutoffs in [Cutoffs::lowest(), Cutoffs::default()] {
                let mut cpu = Cpu::new(level).with_cutoffs(cutoffs);
                for ring in MODULI.map(|m| factorize(Modulus::new(m))[0]) {
                    for large_from in [None, Some(500.0), Some(f64::INFINITY)].repeat(2) {
                        let check = async |context| check_all_goals(&context, ring, large_from, &mut random).await;
                        run_certified(&mut cpu.clone(), &mut cpu, check);
                    }
                }
            }
        }
    });
}

#[test]
fn large_fronts_are_right_on_a_gpu() {
    let mut random = Rng::with_seed(2);
    let mut gpu = open_gpu();
    for ring in [2, 4, 998_244_353, u64::MAX - 58].map(|m| factorize(Modulus::new(m))[0]).repeat(2) {
        let check = async |context| check_all_goals(&context, ring, Some(2000.0), &mut random).await;
        run_certified(&mut Cpu::new(Level::best()), &mut gpu, check);
    }
}

/// Some matrices of each round have a planned pivot of 0, and a round's last stack is not full.
#[test]
fn a_matrix_in_each_lane_gives_what_each_gives_alone() {
    let mut random = Rng::with_seed(3);
    let fields: Vec<PrimePower> = primes_below(1 << 30).take(10).chain(primes_below(4_200_000).take(9)).collect();
    for level in Level::available().repeat(6) {
        let check = async |context: Context| {
            let first = random_matrix(&context, fields[0], random.bool(), &mut random);
            let is_symmetric = first.is_symmetric();
            let many = ManyMatrices::new(&context, &first.pattern, is_symmetric, 100.0, fields[0])?;
            let mut matrices = Vec::new();
            let mut determinants = Vec::new();
            for (index, &field) in fields.iter().enumerate() {
                let is_cleared = |[row, col]: Pair| index % 5 == 1 && row == col;
                let value = |(place, &value)| if is_cleared(place) { 0 } else { field.modulus.reduce(value) };
                let values: Vec<u64> = first.pattern.places().zip(&first.values).map(value).collect();
                matrices.push((field.modulus, Residues::collect(field.modulus, values.clone())));
                let matrix = SparseMatrix::new(&context, field.modulus, first.pattern.clone(), values)?;
                determinants.push(expected(&context, field, &matrix).0);
            }
            assert_eq!(many.determinants(&context, matrices).await?, determinants);
            Ok(())
        };
        run_certified(&mut Cpu::new(level), &mut Cpu::new(level), check);
    }
}
