//! Undirected graphs that a job gives by name, such as `grid:100,500`.

use crate::error::{Error, Result, excerpt};
use crate::expr::spelling::parse_size;
use crate::sparse::MAX_SIZE;

const FAMILIES: [&str; 4] = ["grid", "torus", "hypercube", "complete"];

pub enum NamedGraph {
    /// The product of paths with so many vertices, or of cycles. The last coordinate counts fastest.
    Lattice {
        sides: Vec<usize>,
        wraps: bool,
    },
    Complete(usize),
}

impl NamedGraph {
    pub fn parse(text: &str) -> Result<Self> {
        let (family, sizes) = text.split_once(':').unwrap_or((text, ""));
        let family = family.trim();
        let (least, example) = match family {
            "grid" => (1, "grid:8,8"),
            "torus" => (3, "torus:8,8"),
            "hypercube" => (0, "hypercube:4"),
            "complete" => (1, "complete:5"),
            _ => return Err(Error::unknown("graph", family, FAMILIES)),
        };
        let size = |size: &str| match parse_size(size.trim()) {
            Ok(size) if size >= least => Ok(size as usize),
            _ => Err(Error::invalid(format!("`{}` needs whole numbers from {least}, as in {example}", excerpt(text)))),
        };
        let sizes = sizes.split(',').map(size).collect::<Result<Vec<usize>>>()?;
        let graph = match (family, &sizes[..]) {
            ("hypercube", &[dimension]) => Self::Lattice { sides: vec![2; dimension.min(64)], wraps: false },
            ("complete", &[vertices]) => Self::Complete(vertices),
            ("hypercube" | "complete", _) => {
                return Err(Error::invalid(format!("`{family}` takes one number, as in {example}")));
            }
            _ => {
                Self::Lattice { sides: sizes.into_iter().filter(|&side| side > 1).collect(), wraps: family == "torus" }
            }
        };
        if graph.vertices() > MAX_SIZE {
            return Err(Error::limit(format!("`{}` has 2^30 vertices or more", excerpt(text))));
        }
        Ok(graph)
    }

    pub fn vertices(&self) -> usize {
        match self {
            Self::Lattice { sides, .. } => sides.iter().fold(1, |count, &side| count.saturating_mul(side)),
            Self::Complete(vertices) => *vertices,
        }
    }

    pub fn edge_count(&self) -> usize {
        let vertices = self.vertices();
        match self {
            Self::Lattice { sides, wraps } => {
                sides.iter().map(|side| vertices / side * (side - usize::from(!wraps))).sum()
            }
            Self::Complete(_) => vertices * (vertices - 1) / 2,
        }
    }

    pub fn for_each_edge(&self, mut visit: impl FnMut(usize, usize)) {
        for vertex in 0..self.vertices() {
            let Self::Lattice { sides, wraps } = self else {
                (0..vertex).for_each(|earlier| visit(earlier, vertex));
                continue;
            };
            let mut stride = 1;
            for &side in sides.iter().rev() {
                if vertex / stride % side + 1 < side {
                    visit(vertex, vertex + stride);
                } else if *wraps {
                    visit(vertex, vertex - (side - 1) * stride);
                }
                stride *= side;
            }
        }
    }
}
