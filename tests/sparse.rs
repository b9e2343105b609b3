//! Sparse matrices, graphs and chains, against the dense methods and closed forms.

mod common;

use common::{ask, engine};
use fastrand::Rng;
use modmill::operations::{Det, Markov, Rank, SpanningTrees};
use modmill::{Array, Engine, ErrorKind, Fraction, Integer, Options};
use serde_json::{Value, json};

const P: u64 = 998_244_353;
const MODULI: [Option<u64>; 7] = [Some(2), Some(4), Some(1_000_000_000), Some(P), Some(1 << 63), Some(u64::MAX), None];
/// The first prime that lifting tries.
const OWN_PRIME: i64 = 268_435_399;

type Triples = Vec<(usize, usize, i64)>;

fn sparse(rows: usize, cols: usize, entries: &Triples) -> Value {
    json!({"sparse": {"shape": [rows, cols], "entries": entries}})
}

fn dense(rows: usize, cols: usize, entries: &Triples) -> Vec<Vec<i64>> {
    let mut matrix = vec![vec![0; cols]; rows];
    entries.iter().for_each(|&(row, col, value)| matrix[row][col] += value);
    matrix
}

/// Symmetric, or with its rows shuffled, or with some rows that repeat others.
fn random_entries(rows: usize, cols: usize, random: &mut Rng) -> Triples {
    let kind = random.usize(..4);
    let mut order: Vec<usize> = (0..rows).collect();
    if kind % 2 == 1 {
        random.shuffle(&mut order);
    }
    let mut entries = Triples::new();
    for (row, &shuffled) in order.iter().enumerate() {
        for col in [row % cols, (row + 1) % cols, random.usize(..cols)] {
            let value = [1, 1, -1, 2, 3, -7, OWN_PRIME][random.usize(..7)];
            entries.push((shuffled, col, value));
            entries.extend((kind == 0 && rows == cols).then_some((col, row, value)));
        }
    }
    let repeated = if kind == 3 { [1, 40][random.usize(..2)] } else { 0 };
    entries.retain(|&(row, ..)| row >= repeated);
    let copies: Triples = entries
        .iter()
        .filter(|&&(row, ..)| row < 2 * repeated)
        .map(|&(row, col, value)| (row - repeated, col, -value))
        .collect();
    [entries, copies].concat()
}

fn engine_within(bytes: u64) -> Engine {
    let mut options = Options::default();
    options.memory = Some(bytes);
    Engine::new(options).unwrap()
}

fn outcome(engine: &mut Engine, job: &Value) -> Result<String, ErrorKind> {
    engine.run(&job.to_string()).map(|answer| answer.json()).map_err(|error| error.kind())
}

/// A stack is always eliminated densely.
#[test]
fn determinants_are_those_of_the_dense_kernel() {
    let mut engine = engine();
    let mut random = Rng::with_seed(1);
    for _ in 0..16 {
        let order = random.usize(130..190);
        let entries = random_entries(order, order, &mut random);
        let matrix = dense(order, order, &entries);
        for modulus in MODULI {
            let expected = ask(&mut engine, &json!({"op": "det", "mod": modulus, "matrix": [matrix], "pick": "[0]"}));
            for given in [sparse(order, order, &entries), json!(matrix)] {
                assert_eq!(
                    ask(&mut engine, &json!({"op": "det", "mod": modulus, "matrix": given})),
                    expected,
                    "{modulus:?}"
                );
            }
        }
    }
}

/// Adding each equation to the next changes no solution, and leaves few zeros.
#[test]
fn ranks_and_solutions_are_those_of_the_dense_methods() {
    let mut engine = engine();
    let mut random = Rng::with_seed(2);
    for trial in 0..14 {
        let cols = random.usize(130..150);
        let rows = [cols, cols, cols + 30, cols - 2][trial % 4];
        let entries = random_entries(rows, cols, &mut random);
        let mut matrix = dense(rows, cols, &entries);
        let unknowns: Vec<i64> = (0..cols).map(|_| random.i64(-3..4)).collect();
        let mut side: Vec<i64> = matrix.iter().map(|row| row.iter().zip(&unknowns).map(|(a, x)| a * x).sum()).collect();
        side[0] += i64::from(trial % 3 == 0);
        let given = json!({"matrix": sparse(rows, cols, &entries), "rhs": side});
        for row in 1..rows {
            matrix[row] = matrix[row].iter().zip(&matrix[row - 1]).map(|(own, above)| own + above).collect();
            side[row] += side[row - 1];
        }
        for modulus in [Some(2), Some(4), Some(1_000_000_000), Some(P), None] {
            for (op, pick) in [("rank", None), ("solve", None), ("solve", Some("solution"))] {
                let [found, expected] = [given.clone(), json!({"matrix": matrix, "rhs": side})].map(|fields| {
                    let rhs = Some(&fields["rhs"]).filter(|_| op == "solve");
                    outcome(
                        &mut engine,
                        &json!({"op": op, "mod": modulus, "pick": pick, "matrix": fields["matrix"], "rhs": rhs}),
                    )
                });
                assert_eq!(found, expected, "{op} of trial {trial}, {modulus:?}");
            }
        }
    }
}

/// The columns are edges. The leftmost pivots are the tree that takes each edge in turn unless it closes a cycle.
#[test]
fn a_wide_system_has_the_leftmost_pivots() {
    let mut engine = engine();
    let vertices = 600;
    let path = (1..vertices).map(|vertex| [vertex - 1, vertex]);
    let edges: Vec<[usize; 2]> = path.flat_map(|[from, to]| [[from, to], [to / 2, to]]).collect();
    let entries = edges.iter().enumerate().flat_map(|(col, &[from, to])| [(from, col, -1), (to, col, 1)]).collect();
    let side: Vec<i64> =
        (0..vertices).map(|vertex| i64::from(vertex == vertices - 1) - i64::from(vertex == 0)).collect();
    for modulus in [Some(P), None] {
        let matrix = sparse(vertices, edges.len(), &entries);
        let flow = ask(
            &mut engine,
            &json!({"op": "solve", "mod": modulus, "matrix": matrix, "rhs": side, "pick": "solution"}),
        );
        let expected: Vec<String> = (0..edges.len()).map(|col| (1 - col % 2).to_string()).collect();
        assert_eq!(flow.to_string().replace('"', ""), format!("[{}]", expected.join(",")));
    }
}

/// Each component of a Laplacian has one null vector. The first prime sees one more in the last, and the weights are too
/// awkward for its factors to hold over the integers.
#[test]
fn an_exact_rank_is_proved_for_many_components() {
    let mut engine = engine();
    let mut entries = Triples::new();
    for (component, vertex) in (0..300).flat_map(|component| (0..4).map(move |vertex| (component, vertex))) {
        let [u, v] = [vertex, (vertex + 1) % 4].map(|end| 4 * component + end);
        let weight = if component == 299 && vertex < 2 { OWN_PRIME } else { (u % 7 + 1) as i64 };
        entries.extend([(u, u, weight), (v, v, weight), (u, v, -weight), (v, u, -weight)]);
    }
    let matrix = sparse(1200, 1200, &entries);
    assert_eq!(ask(&mut engine, &json!({"op": "rank", "matrix": matrix})), 900);
    assert_eq!(ask(&mut engine, &json!({"op": "rank", "mod": OWN_PRIME, "matrix": matrix})), 899);
    // The first column is its own combination, and the last of each component is free.
    let side: Vec<i64> = dense(1200, 1200, &entries).iter().map(|row| row[0] + row[1199]).collect();
    let expected: Vec<String> =
        (0..1200).map(|col| (i32::from(col == 0) - i32::from((1196..1199).contains(&col))).to_string()).collect();
    assert_eq!(
        ask(&mut engine, &json!({"op": "solve", "matrix": matrix, "rhs": side, "pick": "solution"})),
        json!(expected)
    );
}

/// Each leaf's pivot on the diagonal is 0, so a plan would delay them all.
#[test]
fn a_star_is_not_filled_in() {
    let order = 30_000;
    let entries: Vec<[usize; 3]> = (1..order).flat_map(|leaf| [[0, leaf, 1], [leaf, 0, 1]]).collect();
    let star = Array::sparse([order; 2], entries).unwrap();
    let mut engine = engine_within(256 << 20);
    assert_eq!(engine.compute(Rank::new(&star).modulo(P)).unwrap(), 2);
    assert_eq!(engine.compute(Rank::new(&star)).unwrap(), 2);
    assert_eq!(engine.compute(Det::new(&star).modulo(4)).unwrap(), 0);
    assert_eq!(engine.compute(Det::new(&star)).unwrap(), 0);
}

#[test]
fn named_graphs_have_the_trees_of_their_closed_forms() {
    // A ladder's numbers follow t(n) = 4 t(n-1) - t(n-2).
    let (_, ladder) =
        (1..700).fold((Integer::ZERO, Integer::ONE), |(before, last), _| (last.clone(), 4 * last - before));
    // The cube's Laplacian has the eigenvalue 2k for each set of k axes.
    let cube = (1..256u32).map(|axes| Integer::from(2 * axes.count_ones())).product::<Integer>() / 256;
    let cases = [
        ("grid:2,700", ladder),
        ("hypercube:8", cube),
        ("torus:500", 500.into()),
        ("grid:1,300,1", 1.into()),
        ("complete:150", Integer::from(150).pow(148)),
    ];
    let mut engine = engine();
    for (name, expected) in cases {
        let trees = SpanningTrees::new().graph(name);
        assert_eq!(engine.compute(trees.clone()).unwrap().to_integer().unwrap(), expected, "{name}");
        for modulus in MODULI.into_iter().flatten() {
            let found = engine.compute(trees.clone().modulo(modulus)).unwrap();
            assert_eq!(found.to_integer().unwrap(), &expected % Integer::from(modulus), "{name} modulo {modulus}");
        }
    }
}

/// A tree of a cycle lacks one edge. Directed, it lacks the edge out of its root.
#[test]
fn weights_powers_and_roots_agree_on_a_long_cycle() {
    let mut engine = engine();
    let mut random = Rng::with_seed(3);
    let order = 200;
    let edges: Vec<[usize; 3]> = (0..order).map(|from| [from, (from + 1) % order, random.usize(1..9)]).collect();
    let weights = || edges.iter().map(|&[.., weight]| Integer::from(weight));
    for power in [None, Some(1), Some(2)] {
        let without = |weight: Integer| match power {
            Some(power) => (weights().sum::<Integer>() - weight).pow(power),
            None => weights().product::<Integer>() / weight,
        };
        let all: Integer = weights().map(without).sum();
        let one = without(edges[7][2].into());
        for (kind, root, expected) in
            [("undirected", json!(null), &all), ("out", json!("all"), &all), ("in", json!(7), &one)]
        {
            for modulus in [Some(1_000_000_000u64), Some(P), None] {
                let job = json!({"op": "spanning-trees", "mod": modulus, "n": order, "edges": edges, "kind": kind, "root": root, "power": power});
                let expected = modulus.map_or(expected.clone(), |modulus| expected % Integer::from(modulus));
                assert_eq!(
                    ask(&mut engine, &job).to_string().trim_matches('"'),
                    expected.to_string(),
                    "{kind}, {power:?}, {modulus:?}"
                );
            }
        }
    }
}

/// A fair walk on 0 to n from s takes s(n-s) steps, ends at n with the chance s/n, and visits j <= s for 2j(n-s)/n steps.
#[test]
fn a_gamblers_ruin_has_its_textbook_answers() {
    let (n, start) = (2000usize, 500);
    let moves = (1..n).flat_map(|state| [[state, state - 1, 1], [state, state + 1, 1]]);
    let walk = Array::sparse([n + 1; 2], moves.chain([[0, 0, 1], [n, n, 1]]).collect::<Vec<_>>()).unwrap();
    let mut engine = engine();
    let from_all = engine.compute(Markov::new(&walk).normalize(true).modulo(P)).unwrap();
    assert_eq!(from_all.steps, Array::from((0..=n).map(|state| state * (n - state)).collect::<Vec<_>>()));
    assert_eq!(from_all.visits, None);

    let from_one = engine.compute(Markov::new(&walk).normalize(true).start(start as u64)).unwrap();
    assert_eq!(from_one.steps.to_string(), "750000");
    assert_eq!(from_one.absorbed.to_string(), "3/4 1/4");
    let visits = |state: usize| Fraction::from(2 * state.min(start) * (n - state.max(start))) / Fraction::from(n);
    assert_eq!(from_one.visits, Some(Array::from((0..=n).map(visits).collect::<Vec<_>>())));
}

#[test]
fn only_the_chances_of_absorption_exist_beside_a_closed_class() {
    let mut engine = engine();
    let transitions = json!([[0, "1/3", "2/3", 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]);
    let job = |start: Option<u64>, pick: Option<&str>| json!({"op": "markov", "transitions": transitions, "start": start, "pick": pick});
    assert_eq!(ask(&mut engine, &job(None, Some("absorbed"))), json!([["1/3"], ["1"], ["0"], ["0"]]));
    assert_eq!(ask(&mut engine, &job(Some(0), Some("absorbed"))), json!(["1/3"]));
    assert_eq!(
        ask(&mut engine, &job(Some(1), None)),
        json!({"steps": "0", "absorbed": ["1"], "visits": ["0", "0", "0", "0"]})
    );
    for job in [job(None, None), job(Some(0), Some("steps")), job(Some(3), Some("visits"))] {
        assert!(
            engine.run(&job.to_string()).unwrap_err().to_string().contains("cannot reach an absorbing state"),
            "{job}"
        );
    }
}

#[test]
fn a_fill_that_will_not_fit_is_refused_with_its_size() {
    let mut engine = engine_within(64 << 20);
    let error = engine.compute(SpanningTrees::new().graph("hypercube:14").modulo(P)).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("fills in"), "{error}");
    // The same with one more vertex, which nothing reaches, is never factored.
    let edges = json!({"for": "e=0..14*2^14-1 end=0..1", "formula": "e//14+end*2^(e%14)*(1-2*(e//14//2^(e%14)%2))"});
    let job = json!({"op": "spanning-trees", "mod": P, "n": (1 << 14) + 1, "edges": edges});
    assert_eq!(ask(&mut engine, &job), 0);
}

#[test]
fn bad_entries_and_names_are_refused_with_their_place() {
    let det =
        |shape: Value, entries: Value| json!({"op": "det", "matrix": {"sparse": {"shape": shape, "entries": entries}}});
    let trees = |graph: &str| json!({"op": "spanning-trees", "graph": graph});
    let cases = [
        (det(json!([2, 2]), json!([[0, 0, 1], [1, 2, 1]])), "entries: at [1]: 2 is no column of 2 x 2"),
        (det(json!([2, 2]), json!([[0.5, 0, 1]])), "entries: at [0]: 1/2 is no row"),
        (det(json!([2, 2]), json!([[0, 0]])), "expected rows [i, j, value]"),
        (det(json!([2]), json!([])), "shape: expected [rows, columns]"),
        (det(json!([2, "2^40"]), json!([])), "fewer than 2^30 rows"),
        (trees("torus:2,5"), "graph: `torus:2,5` needs whole numbers from 3"),
        (trees("hypercube:30"), "2^30 vertices"),
        (trees("complete:3,3"), "takes one number"),
        (json!({"op": "markov", "transitions": [[1, 0], [0, 0]], "normalize": true}), "at [1]: the weights sum to 0"),
        (
            json!({"op": "markov", "transitions": [[1, 0, 0], [0, 2, -1], [0, 0, 1]]}),
            "at [1]: probability 2 is negative",
        ),
    ];
    let mut engine = engine();
    for (job, expected) in cases {
        let error = engine.run(&job.to_string()).unwrap_err().to_string();
        assert!(error.contains(expected), "{job}: {error}");
    }
}
