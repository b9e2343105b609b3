//! A group, named or generated.

use super::chain::{Chain, Permutation};
use super::cycles::CycleType;
use super::named::Named;
use crate::error::{Error, Result};
use crate::memory::{MemoryLimit, Reservation};
use crate::ops::context::Context;
use crate::ops::entries::Rows;
use crate::ops::graph::Numbering;
use dashu_int::{IBig, UBig};

/// Is given a cycle type and how many elements have it. A type may come more than once.
pub type Visitor<'a> = dyn FnMut(&CycleType, &UBig) -> Result<()> + 'a;

pub enum Group {
    Named(Named),
    Generated(Vec<Permutation>, Chain),
}

impl Group {
    /// From a job's fields, of which exactly one of the first two must be given.
    pub fn new(name: Option<String>, generators: Option<Rows>, base: Option<u64>, memory: MemoryLimit) -> Result<Self> {
        let degree = generators.as_ref().and_then(|rows| rows.lens.first().copied()).unwrap_or(0);
        let points = Numbering::new(base, degree)?;
        let group = match (name, generators) {
            (Some(name), None) => Self::Named(Named::parse(&name).map_err(|error| error.at("group"))?),
            (None, Some(rows)) => {
                let read = |(at, row)| {
                    permutation(row, points)
                        .map_err(|error| error.at(format_args!("generators: at [{at}]: not a permutation")))
                };
                let generators = rows.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
                let chain = Chain::new(points.count, &generators, memory)?;
                Self::Generated(generators, chain)
            }
            _ => return Err(Error::invalid("give either group or generators")),
        };
        Ok(group)
    }

    /// The memory that it and a walk through its classes take.
    pub fn reserve(&self, context: &Context) -> Result<Reservation> {
        let bytes = match self {
            Self::Named(named) => named.class_bytes(),
            Self::Generated(_, chain) => chain.bytes,
        };
        context.reserve(bytes, "the group")
    }

    /// The number of points.
    pub fn degree(&self) -> u64 {
        match self {
            Self::Named(named) => named.degree(),
            Self::Generated(_, chain) => chain.degree as u64,
        }
    }

    pub fn order(&self) -> Result<UBig> {
        match self {
            Self::Named(named) => named.order(),
            Self::Generated(_, chain) => Ok(chain.order()),
        }
    }

    /// Each sorted, and in the order of their least points.
    pub fn orbits(&self) -> Vec<Vec<usize>> {
        let degree = self.degree() as usize;
        let Self::Generated(generators, _) = self else {
            return Vec::from_iter((degree > 0).then(|| (0..degree).collect()));
        };
        let mut seen = vec![false; degree];
        let mut orbits = Vec::new();
        for least in 0..degree {
            let mut orbit = Vec::new();
            let mut waiting = vec![least];
            while let Some(point) = waiting.pop() {
                if !std::mem::replace(&mut seen[point], true) {
                    orbit.push(point);
                    waiting.extend(generators.iter().map(|generator| generator[point] as usize));
                }
            }
            orbit.sort_unstable();
            if !orbit.is_empty() {
                orbits.push(orbit);
            }
        }
        orbits
    }

    /// Ends a dry run before a long walk through the partitions of N, which keeps so many bytes for each of them
    /// and each vertex.
    pub async fn estimate_classes(&self, context: &Context, bytes_per_vertex: f64) {
        if let Self::Named(Named::Graph(n @ 30..=super::named::MAX_PARTITIONED)) = *self {
            // Hardy and Ramanujan's estimate of their number.
            let partitions = (2.565 * (n as f64).sqrt()).exp() / (6.93 * n as f64);
            context.plan_memory(|| partitions * n as f64 * bytes_per_vertex);
            if bytes_per_vertex > 0.0 {
                context.plan_unknown_time();
            }
            context.estimate(|| 500.0 * partitions).await;
        }
    }

    pub fn for_each_class(&self, visit: &mut Visitor) -> Result<()> {
        match self {
            Self::Named(named) => named.for_each_class(visit),
            Self::Generated(_, chain) => {
                chain.cycle_types()?.iter().try_for_each(|(cycles, &count)| visit(cycles, &count.into()))
            }
        }
    }
}

fn permutation(images: &[IBig], points: Numbering) -> Result<Permutation> {
    if images.len() != points.count {
        return Err(Error::invalid(format!("it has {} images, and the first has {}", images.len(), points.count)));
    }
    let mut seen = vec![false; points.count];
    let image = |given: &IBig| {
        let point = points.index(given)?;
        if std::mem::replace(&mut seen[point], true) {
            Err(Error::invalid(format!("{given} is there twice")))
        } else {
            Ok(point as u32)
        }
    };
    images.iter().map(image).collect()
}
