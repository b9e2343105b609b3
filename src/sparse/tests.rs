//! The analysis, against definitions on small patterns.

use super::*;
use fastrand::Rng;
use std::collections::BTreeSet;

fn random_pattern(shape @ [rows, cols]: [usize; 2], count: usize, random: &mut Rng) -> Pattern {
    let places: Vec<Place> = (0..count).map(|_| [random.u32(..rows as u32), random.u32(..cols as u32)]).collect();
    let (pattern, entries) = Pattern::gather(shape, &places);
    assert_eq!(pattern.places().collect::<Vec<_>>(), Vec::from_iter(BTreeSet::from_iter(places.clone())));
    assert!(places.iter().zip(entries).all(|(&place, entry)| pattern.find(place) == Some(entry as usize)));
    pattern
}

/// Tries every column for every row from `row` on.
fn most_pairs(pattern: &Pattern, row: usize, taken: u32) -> usize {
    if row == pattern.rows {
        return 0;
    }
    let free = pattern.row(row).iter().filter(|&&col| taken >> col & 1 == 0);
    free.map(|col| 1 + most_pairs(pattern, row + 1, taken | 1 << col))
        .fold(most_pairs(pattern, row + 1, taken), usize::max)
}

#[test]
fn a_matching_is_as_large_as_any() {
    let mut random = Rng::with_seed(1);
    for _ in 0..500 {
        let pattern = random_pattern([random.usize(1..9), random.usize(1..9)], random.usize(..22), &mut random);
        let pairs = maximum_matching(&pattern);
        assert_eq!(pairs.len(), most_pairs(&pattern, 0, 0), "{pattern:?}");
        assert!(pairs.iter().all(|&pair| pattern.find(pair).is_some()));
        assert!((0..2).all(|axis| BTreeSet::from_iter(pairs.iter().map(|pair| pair[axis])).len() == pairs.len()));
    }
}

#[test]
fn peeling_takes_singletons_until_none_is_left() {
    let mut random = Rng::with_seed(2);
    for _ in 0..200 {
        let pattern = random_pattern([20, 20], random.usize(..70), &mut random);
        let mut left: Vec<Place> = pattern.places().collect();
        let is_alone = |left: &[Place], place: Place| {
            (0..2).any(|axis| left.iter().filter(|other| other[axis] == place[axis]).count() == 1)
        };
        for pair @ [row, col] in peel(&pattern) {
            assert!(left.contains(&pair) && is_alone(&left, pair));
            left.retain(|place| place[0] != row && place[1] != col);
        }
        assert!(!left.iter().any(|&place| is_alone(&left, place)));
    }
}

#[test]
fn parity_is_that_of_the_inversions() {
    let mut random = Rng::with_seed(3);
    for len in 0..40 {
        let [mut rows, mut cols] = [(); 2].map(|()| Vec::from_iter(0..len));
        random.shuffle(&mut rows);
        random.shuffle(&mut cols);
        let inversions =
            |list: &[u32]| (0..list.len()).map(|i| list[..i].iter().filter(|&&x| x > list[i]).count()).sum::<usize>();
        assert_eq!(is_odd(&rows, &cols), (inversions(&rows) + inversions(&cols)) % 2 == 1);
    }
}

/// Least fill alone leaves 6.5 million entries.
#[test]
fn a_cube_is_dissected_by_its_levels() {
    const SIDE: usize = 32;
    let cube = Pattern::of_neighbours(SIDE.pow(3), |vertex, found| {
        for stride in [1, SIDE, SIDE * SIDE] {
            found.extend((vertex / stride % SIDE > 0).then(|| (vertex - stride) as u32));
            found.extend((vertex / stride % SIDE < SIDE - 1).then(|| (vertex + stride) as u32));
        }
    });
    let diagonal: Vec<Pair> = (0..cube.rows as u32).map(|line| [line, line]).collect();
    assert!(Ordering::new(&cube, &diagonal, true, 1.0, f64::INFINITY).unwrap().tree.entries() < 5.8e6);
}

#[test]
fn dissection_orders_each_vertex_once_in_a_graph_that_falls_apart() {
    let mut random = Rng::with_seed(5);
    for edges in [0, 500, 3000, 9000] {
        let mut edge = |_| {
            let from = random.u32(..3000);
            let to = (from + random.u32(1..20)) % 3000;
            [[from, to], [to, from]]
        };
        let (graph, _) = Pattern::gather([3000; 2], &(0..edges).flat_map(&mut edge).collect::<Vec<_>>());
        let mut order = levels::Levels::new(&graph).dissect(&graph).unwrap();
        order.sort_unstable();
        assert_eq!(order, Vec::from_iter(0..3000));
    }
}

/// Takes the steps on sets, so that nothing cancels.
#[test]
fn a_plan_has_the_fill_of_its_steps() {
    let mut random = Rng::with_seed(4);
    for trial in 0..60 {
        let order = random.usize(1..150);
        let pattern = random_pattern([order; 2], random.usize(..3 * order), &mut random);
        let diagonal: Vec<Pair> = (0..order as u32).map(|line| [line, line]).collect();
        // So many eliminations make it try nested dissection too.
        let ordering = Ordering::new(&pattern, &diagonal, false, [1.0, 1e12][trial % 2], f64::INFINITY).unwrap();
        let plan = Plan::new(&pattern, &ordering, &ordering.tree.grouped(Costs::STACK), Thresholds::NEVER);
        let mut neighbours = vec![BTreeSet::new(); order];
        for [row, col] in pattern.places().filter(|[row, col]| row != col) {
            neighbours[row as usize].insert(col);
            neighbours[col as usize].insert(row);
        }
        let mut entries = 0;
        for front in &plan.fronts {
            let lines: Vec<u32> = plan.pairs_of(front).map(|[row, _]| row).collect();
            let mut border = BTreeSet::new();
            for &step in &lines[..front.size.steps] {
                border = std::mem::take(&mut neighbours[step as usize]);
                entries += border.len() + 1;
                for &other in &border {
                    assert!(lines.contains(&other));
                    neighbours[other as usize].extend(border.iter().filter(|&&third| third != other));
                    neighbours[other as usize].remove(&step);
                }
            }
            assert_eq!(border, BTreeSet::from_iter(lines[front.size.steps..].iter().copied()));
        }
        assert_eq!(ordering.tree.entries(), entries as f64);
    }
}
