//! The typed API: its arrays, its errors, batches, events and cancellation. Each operation's example is a doc test.

use modmill::operations::{Convolve, Det, DetStack, Eval, Nim, Pgf, Rule, SgTable, SpanningTrees};
use modmill::{Array, Backend, Engine, ErrorKind, Event, Fraction, Integer, Options};
use std::sync::{Arc, Mutex};

fn engine_with(memory: Option<u64>) -> Engine {
    let mut options = Options::default();
    options.backend = Backend::Cpu;
    options.memory = memory;
    Engine::new(options).unwrap()
}

fn engine() -> Engine {
    engine_with(None)
}

/// By Laplace's expansion along the first row.
fn determinant(rows: &[Vec<i64>]) -> Integer {
    let Some((first, rest)) = rows.split_first() else { return Integer::ONE };
    let term = |col: usize| {
        let minor: Vec<Vec<i64>> = rest.iter().map(|row| [&row[..col], &row[col + 1..]].concat()).collect();
        determinant(&minor) * first[col] * if col.is_multiple_of(2) { 1 } else { -1 }
    };
    (0..first.len()).map(term).sum()
}

fn residue(integer: &Integer, modulus: u64) -> u64 {
    let modulus = Integer::from(modulus);
    ((integer % &modulus + &modulus) % modulus).try_into().unwrap()
}

#[test]
fn every_way_to_store_a_matrix_gives_its_determinant() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut engine = engine();
    for order in 0..=5 {
        let mut entry = || [i64::MIN, i64::MAX, -1, random.i64(..), random.i64(-9..9)][random.usize(..5)];
        let rows: Vec<Vec<i64>> = (0..order).map(|_| (0..order).map(|_| entry()).collect()).collect();
        let flat = rows.concat();
        let square = |list: Array| list.reshape(&[order, order]).unwrap();
        let arrays = [
            Array::from(&rows[..]),
            square(Array::from(&flat[..])),
            square(flat.iter().map(|&entry| Integer::from(entry)).collect::<Vec<_>>().into()),
            square(flat.iter().map(|&entry| Fraction::from(entry)).collect::<Vec<_>>().into()),
        ];
        let expected = determinant(&rows);
        for array in &arrays {
            assert_eq!(engine.compute(Det::new(array)).unwrap().to_integer().unwrap(), expected);
            for modulus in [1, 2, 12, 998_244_353, 1 << 31, (1 << 61) - 1, u64::MAX] {
                let found = engine.compute(Det::new(array).modulo(modulus)).unwrap();
                assert_eq!(found, residue(&expected, modulus), "{rows:?} modulo {modulus}");
            }
        }
    }
}

#[test]
fn an_answer_is_an_input_under_any_modulus() {
    let mut engine = engine();
    let square = engine.compute(Convolve::new([u64::MAX, 1], [u64::MAX, 1]).modulo(100)).unwrap();
    assert_eq!(square, Array::from([25, 30, 1]));
    for (modulus, expected) in [(100, [75, 90, 3]), (7, [5, 6, 3]), (1 << 40, [75, 90, 3])] {
        assert_eq!(engine.compute(Convolve::new(&square, [3]).modulo(modulus)).unwrap(), Array::from(expected));
    }
    assert_eq!(engine.compute(Convolve::new(&square, [-1])).unwrap(), Array::from([-25, -30, -1]));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let mut engine = engine();
    let half = Fraction::from(1) / Fraction::from(2);
    let errors = [
        engine.compute(Det::new([[1]]).modulo(0)).err(),
        engine.compute(Det::new(vec![vec![1, 2], vec![3]])).err(),
        engine.compute(Det::new([1, 2])).err(),
        engine.compute(Nim::new([half.clone()])).err(),
        engine.compute(Det::new(Array::from([1]).reshape(&[1, 1, 1]).unwrap())).err(),
        engine.compute(DetStack::new(Array::from([1]).reshape(&[1; 4]).unwrap())).err(),
        engine.compute(Nim::new([1, -2])).err(),
        engine.compute(Pgf::new([half.clone(), half])).err(),
        engine.compute(SpanningTrees::new().n(2).edges([[0, 2]])).err(),
        engine.compute(SgTable::new([Rule::to(["n-x"])], 5)).err(),
        engine.compute(Eval::new("1+")).err(),
        Array::from([1, 2, 3]).reshape(&[usize::MAX, 2]).err(),
    ];
    let starts = [
        "mod: `0` is not an integer from 1",
        "matrix: at [1]: ragged",
        "matrix: expected a list of rows",
        "heaps: at [0]: 1/2 is not from 0",
        "matrix is 1 x 1 x 1, a stack",
        "matrix: expected a list of rows",
        "heaps: at [1]: -2 is not from 0",
        "factors: expected a list of rows",
        "edges: at [0]: 2 is not from 0 to 1",
        "game: at [0]: to: ",
        "formula: ",
        "3 entries do not make an array",
    ];
    assert_eq!(errors.len(), starts.len());
    for (error, start) in errors.into_iter().zip(starts) {
        let error = error.expect(start);
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().starts_with(start), "{error}");
    }
}

#[test]
fn a_batch_keeps_its_order_across_windows_and_failures() {
    let diagonal = |n: u64| if n % 1000 == 999 { Det::new([[n, 0]]) } else { Det::new([[n, 0], [5, 3]]) };
    let results = engine().compute_all((0..9000).map(|n| diagonal(n).modulo(1_000_003)));
    assert_eq!(results.len(), 9000);
    for (result, n) in results.into_iter().zip(0u64..) {
        assert_eq!(result.ok().and_then(|value| value.to_word()), (n % 1000 != 999).then_some(3 * n));
    }
}

#[test]
fn operations_that_do_not_fit_together_run_in_turn_and_one_that_never_fits_is_refused() {
    let path = |n: usize| {
        let edges: Vec<[usize; 2]> = (1..n).map(|vertex| [vertex - 1, vertex]).collect();
        SpanningTrees::new().n(n as u64).edges(edges).modulo(998_244_353)
    };
    let mut results = engine_with(Some(8 << 20)).compute_all([8000, 8000, 8000, 8000, 50_000].map(path));
    assert_eq!(results.pop().unwrap().unwrap_err().kind(), ErrorKind::Limit);
    let many_empty = Array::default().reshape(&[usize::MAX, 0, 0]).unwrap();
    assert_eq!(engine().compute(DetStack::new(many_empty)).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(results.into_iter().map(Result::unwrap).collect::<Vec<_>>(), [1; 4]);
}

#[test]
fn progress_rises_to_1_in_each_call() {
    let mut engine = engine();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    engine.on_event(move |event| {
        if let Event::Progress(done) = event {
            log.lock().unwrap().push(done);
        }
    });
    let check = || {
        let steps = std::mem::take(&mut *seen.lock().unwrap());
        assert!(steps.len() > 2 && steps.is_sorted_by(|a, b| a < b) && steps.last() == Some(&1.0), "{steps:?}");
    };
    engine.compute(SgTable::new("0.6", 5000)).unwrap();
    check();
    engine.run(r#"{"op": "eval", "for": "n=1..20000", "formula": "n"}"#).unwrap();
    check();
}

#[test]
fn the_hook_gets_warnings() {
    let mut options = Options::default();
    options.verify = modmill::Verify::Cross;
    options.adapter = Some("no such card".into());
    let mut engine = Engine::new(options).unwrap();
    let (sender, warnings) = std::sync::mpsc::channel();
    engine.on_event(move |event| {
        if let Event::Warning(warning) = event {
            sender.send(warning.to_owned()).unwrap();
        }
    });
    assert_eq!(engine.compute(Det::new([[2, 1], [1, 2]]).modulo(7)).unwrap(), 3);
    assert!(warnings.try_recv().unwrap().contains("using the CPU"));
}

#[test]
fn cancelling_ends_one_call_and_keeps_what_it_has_finished() {
    let mut engine = engine();
    let cancellation = engine.cancellation();
    // The short table is half of the call. The long one would take hours.
    engine.on_event(move |event| {
        if matches!(event, Event::Progress(done) if (0.5..1.0).contains(&done)) {
            cancellation.cancel();
        }
    });
    let results = engine.compute_all([SgTable::new("nim", 3), SgTable::new("0.007", 10_000_000)]);
    assert_eq!(results[0].as_ref().unwrap().values, [0, 1, 2]);
    assert_eq!(results[1].as_ref().unwrap_err().kind(), ErrorKind::Cancelled);

    engine.on_event(|_| {});
    let det = Det::new([[3]]).modulo(7);
    assert_eq!(engine.compute(det.clone()).unwrap(), 3);
    engine.cancellation().cancel();
    assert_eq!(engine.compute(det.clone()).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(engine.compute(det).unwrap(), 3);
}

/// Work on the caller's thread that reached rayon would start its global pool, whatever `threads` says.
#[test]
fn no_work_runs_outside_the_engines_threads() {
    let mut engine = engine();
    for order in [1, 8, 32, 33] {
        let entries: Vec<usize> = (0..order * order).map(|at| usize::from(at % (order + 1) == 0)).collect();
        let identity = Array::from(entries).reshape(&[order, order]).unwrap();
        for modulus in [2, 1_000_000_000, 998_244_353, (1 << 61) - 1, u64::MAX] {
            assert_eq!(engine.compute(Det::new(&identity).modulo(modulus)).unwrap(), 1);
        }
    }
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok());
}
