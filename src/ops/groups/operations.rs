//! What can be asked of a permutation group.

use super::colorings;
use super::cycles::CycleType;
use super::group::Group;
use crate::error::{Error, Result};
use crate::ops::answer::answer;
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Rows;
use crate::ops::footprint::{ITEM_BYTES, LIST_BYTES, integer_bytes, long_work_bytes, natural_bytes};
use crate::ops::graph::help;
use crate::ops::scalar::Scalar;
use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use std::collections::BTreeMap;

/// What a class of a cycle index takes, as a struct and in a tree; and each of its pairs of a length and a count.
const CLASS_BYTES: f64 = 576.0;
const PAIR_BYTES: f64 = 120.0;

macro_rules! group_help {
    (group) => {
        "cyclic:N, dihedral:N, symmetric:N, graph:N (S_N on pairs) or torus:A,B"
    };
    (generators) => {
        "Permutations, as lists of images, in place of group"
    };
}

operation! {
    /// The order of a permutation group, and its orbits: the sets of points that it can take to each other.
    ///
    /// Give either `group` or `generators`. An orbit's length times its stabiliser's order is the group's order.
    ///
    /// # Cost
    /// Polynomial in the number of points, by the method of Schreier and Sims. No elements are listed.
    pub struct Orbits -> GroupOrbits;
    name "orbits";
    summary "A permutation group's order, orbits and stabiliser orders";
    /// let group = engine.compute(Orbits::new().generators([[1, 0, 2, 3], [0, 2, 1, 3]]))?;
    /// assert_eq!(group.order, Integer::from(6));
    /// assert_eq!(group.orbits, [vec![0, 1, 2], vec![3]]);
    example "--generators '[[1,0,2,3],[0,2,1,3]]'";
    run orbits(OrbitsInput);
    fields {
        optional group: String, group_help!(group);
        optional generators: Array => Rows, group_help!(generators);
        optional base: u64, help!(base);
    }
}

operation! {
    /// The number of colourings of a group's points up to its symmetries. By Burnside's lemma, it is the mean number of
    /// colourings that an element leaves unchanged.
    ///
    /// Give either `group` or `generators`, and either `colors` or `counts`, which sum to the number of points.
    ///
    /// # Cost
    /// A power for each cycle type, after the work of a [`CycleIndex`]. `symmetric:N` has a closed form.
    pub struct Polya -> Scalar;
    name "polya";
    summary "The number of colourings up to symmetry";
    /// // Bracelets of six beads in three colours.
    /// assert_eq!(engine.compute(Polya::new().group("dihedral:6").colors(3))?, 92);
    example "--group dihedral:6 --colors 3";
    run polya(PolyaInput);
    fields {
        optional group: String, group_help!(group);
        optional generators: Array => Rows, group_help!(generators);
        optional colors: IBig, "The number of colours";
        optional counts: Array => Vec<u64>, "How often each colour is used, in place of colors";
        optional base: u64, help!(base);
    }
    modular modulus;
}

operation! {
    /// How many elements of a permutation group have each cycle type.
    ///
    /// Give either `group` or `generators`.
    ///
    /// # Cost
    /// A generated group is enumerated, and its order times its points may be at most 2^30. `graph:N` and `symmetric:N`
    /// go through the partitions of N, up to N = 80. The other named groups go through divisors.
    pub struct CycleIndex -> Vec<CycleClass>;
    name "cycle-index";
    summary "How many elements of a permutation group have each cycle type";
    /// let classes = engine.compute(CycleIndex::new().group("cyclic:3"))?;
    /// assert_eq!((&classes[1].cycles[..], &classes[1].count), (&[(3, 1)][..], &Integer::from(2)));
    example "--group graph:4";
    run cycle_index(CycleIndexInput);
    fields {
        optional group: String, group_help!(group);
        optional generators: Array => Rows, group_help!(generators);
        optional base: u64, help!(base);
    }
}

answer! {
    /// The answer of [`Orbits`].
    pub struct GroupOrbits {
        /// The number of elements.
        order: IBig,
        /// Each is ascending, and they are in the order of their least points.
        orbits: Vec<Vec<u64>>,
        /// For each orbit, the number of elements that fix any one of its points.
        stabilizer_orders: Vec<IBig>,
    }
}

answer! {
    /// The elements with one cycle type, in the answer of [`CycleIndex`].
    pub struct CycleClass {
        /// Pairs of a length and how many cycles have it, by ascending length.
        cycles: Vec<(u64, u64)>,
        /// The number of elements.
        count: IBig,
    }
}

async fn orbits(context: &Context, input: OrbitsInput) -> Result<GroupOrbits> {
    let group = Group::new(input.group, input.generators, input.base, context.memory())?;
    let _group = group.reserve(context)?;
    let order: IBig = context.member("order", || Ok(group.order()?.into()))?;
    context.memory().admit(long_work_bytes(order.bit_len() as f64), "the order")?;
    let mut orbits = Vec::new();
    if context.wants("orbits") || context.wants("stabilizer_orders") {
        // Each point of a generated group may be an orbit. The others have only one.
        let degree = group.degree() as f64;
        let point_bytes = if matches!(group, Group::Named(_)) { 8.0 } else { 64.0 };
        context.memory().admit(point_bytes * degree, "listing the orbits")?;
        orbits = group.orbits();
        let order_bits = if context.wants("stabilizer_orders") { group.order()?.bit_len() } else { 0 };
        let bytes = 8.0 * degree + orbits.len() as f64 * (56.0 + integer_bytes(order_bits as f64));
        context.memory().admit(bytes, "listing the orbits")?;
        let tree_bytes =
            degree * natural_bytes(group.degree().into()) + orbits.len() as f64 * (LIST_BYTES + ITEM_BYTES);
        context.admit_answer(bytes, tree_bytes)?;
    }
    let stabilizer_orders = context.member("stabilizer_orders", || {
        let order = group.order()?;
        Ok(orbits.iter().map(|orbit| IBig::from(&order / orbit.len())).collect())
    })?;
    let base = input.base.unwrap_or(0);
    let numbered = |orbit: Vec<usize>| orbit.into_iter().map(|point| point as u64 + base).collect();
    Ok(GroupOrbits { order, orbits: orbits.into_iter().map(numbered).collect(), stabilizer_orders })
}

async fn polya(context: &Context, input: PolyaInput) -> Result<Scalar> {
    let group = Group::new(input.group, input.generators, input.base, context.memory())?;
    let _group = group.reserve(context)?;
    let count = match (input.colors, input.counts) {
        (Some(colors), None) => {
            let colors = UBig::try_from(colors).map_err(|_| Error::invalid("colors cannot be negative"))?;
            group.estimate_classes(context, 0.0).await;
            colorings::with_colors(&group, &colors, input.modulus, context.memory())?
        }
        (None, Some(counts)) => colorings::with_counts(&group, counts, input.modulus, context.memory())?,
        _ => return Err(Error::invalid("give either colors or counts")),
    };
    context.memory().admit(long_work_bytes(count.bit_len() as f64), "so long a number")?;
    Ok(Scalar::reduced(count.into(), input.modulus))
}

async fn cycle_index(context: &Context, input: CycleIndexInput) -> Result<Vec<CycleClass>> {
    let group = Group::new(input.group, input.generators, input.base, context.memory())?;
    let _group = group.reserve(context)?;
    group.estimate_classes(context, PAIR_BYTES).await;
    let mut classes: BTreeMap<CycleType, UBig> = BTreeMap::new();
    let mut bytes = 0.0;
    group.for_each_class(&mut |cycles, count| {
        bytes += CLASS_BYTES + PAIR_BYTES * cycles.len() as f64;
        *classes.entry(cycles.clone()).or_default() += count;
        context.memory().admit(bytes, "the cycle index")
    })?;
    Ok(classes.into_iter().map(|(cycles, count)| CycleClass { cycles, count: count.into() }).collect())
}
