//! The method of Schreier and Sims: a chain of stabilisers, which gives a group's order without its elements.

use super::{CycleType, normalize};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use dashu_int::UBig;
use std::collections::{BTreeMap, HashMap};

/// The most elements times points that are enumerated.
const MAX_ENUMERATED: u64 = 1 << 30;

/// Each point's image.
pub type Permutation = Vec<u32>;

/// First `a`, then `b`.
fn compose(a: &[u32], b: &[u32]) -> Permutation {
    a.iter().map(|&point| b[point as usize]).collect()
}

fn inverse(permutation: &[u32]) -> Permutation {
    let mut inverse = vec![0; permutation.len()];
    permutation.iter().zip(0..).for_each(|(&image, point)| inverse[image as usize] = point);
    inverse
}

pub struct Chain {
    pub degree: usize,
    levels: Vec<Level>,
}

/// The stabiliser of the base points of all earlier levels.
struct Level {
    base: usize,
    generators: Vec<Permutation>,
    /// For each point of the base's orbit: an element that takes it to the base, and how many generators it has met.
    orbit: Vec<(Permutation, usize)>,
    position: HashMap<u32, usize>,
    /// The points before this have met all generators.
    settled: usize,
}

impl Chain {
    pub fn new(degree: usize, generators: &[Permutation], memory: MemoryLimit) -> Result<Self> {
        let (mut chain, mut stored) = (Self { degree, levels: Vec::new() }, 0);
        for generator in generators {
            stored += chain.absorb(generator.clone(), 0);
            // Deepest first, so that each sift runs through a complete chain.
            while let Some(depth) = chain.levels.iter().rposition(|level| level.settled < level.orbit.len()) {
                stored += chain.advance(depth);
                memory.admit((stored * (4 * degree + 64)) as f64, "generators: their chain of stabilisers")?;
            }
        }
        Ok(chain)
    }

    /// Sifts an element from level `from` down, and makes what is left a generator. Returns the permutations stored.
    fn absorb(&mut self, mut element: Permutation, from: usize) -> usize {
        let mut depth = from;
        while let Some(level) = self.levels.get(depth) {
            let Some(&position) = level.position.get(&element[level.base]) else { break };
            if position > 0 {
                element.iter_mut().for_each(|image| *image = level.orbit[position].0[*image as usize]);
            }
            depth += 1;
        }
        let Some(base) = element.iter().zip(0..).position(|(&image, point)| image != point) else { return 0 };
        if depth == self.levels.len() {
            let (orbit, position) = (vec![((0..self.degree as u32).collect(), 0)], [(base as u32, 0)].into());
            self.levels.push(Level { base, generators: Vec::new(), orbit, position, settled: 0 });
        }
        for level in &mut self.levels[from..=depth] {
            level.generators.push(element.clone());
            level.settled = 0;
        }
        depth - from + 2
    }

    /// Applies one generator to one point of a level's orbit. Returns the permutations stored.
    fn advance(&mut self, depth: usize) -> usize {
        let level = &mut self.levels[depth];
        let (to_base, met) = &mut level.orbit[level.settled];
        let Some(generator) = level.generators.get(*met) else {
            level.settled += 1;
            return 0;
        };
        *met += 1;
        let element = compose(&inverse(to_base), generator);
        match level.position.get(&element[level.base]) {
            Some(&position) => {
                let fixing_base = compose(&element, &level.orbit[position].0);
                self.absorb(fixing_base, depth + 1)
            }
            None => {
                level.position.insert(element[level.base], level.orbit.len());
                level.orbit.push((inverse(&element), 0));
                1
            }
        }
    }

    pub fn order(&self) -> UBig {
        self.levels.iter().map(|level| UBig::from(level.orbit.len())).product()
    }

    /// Goes through all elements.
    pub fn cycle_types(&self) -> Result<BTreeMap<CycleType, u64>> {
        if self.order() * self.degree > MAX_ENUMERATED.into() {
            let (order, degree) = (self.order(), self.degree);
            let rule = "the order times the points may be at most 2^30";
            return Err(Error::limit(format!(
                "generators: a group of order {order} on {degree} points is too large to enumerate; {rule}"
            )));
        }
        let mut census = Census::default();
        self.enumerate(0, &Vec::from_iter(0..self.degree as u32), &mut census);
        Ok(census.counts)
    }

    /// Each element is one product of a representative from each level. The limit keeps the levels at 30 or fewer.
    fn enumerate(&self, depth: usize, so_far: &[u32], census: &mut Census) {
        let Some(level) = self.levels.get(depth) else { return census.count(so_far) };
        level.orbit.iter().for_each(|(to_base, _)| self.enumerate(depth + 1, &compose(so_far, to_base), census));
    }
}

#[derive(Default)]
struct Census {
    counts: BTreeMap<CycleType, u64>,
    cycles: CycleType,
    seen: Vec<bool>,
}

impl Census {
    fn count(&mut self, element: &[u32]) {
        self.cycles.clear();
        self.seen.clear();
        self.seen.resize(element.len(), false);
        for &image in element {
            let (mut point, mut len) = (image as usize, 0);
            while !std::mem::replace(&mut self.seen[point], true) {
                (point, len) = (element[point] as usize, len + 1);
            }
            self.cycles.extend((len > 0).then_some((len, 1)));
        }
        normalize(&mut self.cycles);
        match self.counts.get_mut(&self.cycles) {
            Some(count) => *count += 1,
            None => _ = self.counts.insert(self.cycles.clone(), 1),
        }
    }
}
