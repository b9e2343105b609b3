//! A graph's list of edges.

use crate::error::Result;
use crate::ops::array::Array;
use crate::ops::entries::Weights;
use crate::ops::field::Kind;
use crate::ops::input::{Input, Preparation, with_zeros};

/// The edges of a graph: rows `[u, v]`, of weight 1, or `[u, v, weight]`. Loops and parallel edges are allowed.
///
/// It is made from anything that makes an [`Array`].
#[derive(Clone, Debug)]
pub struct Edges {
    pub(crate) rows: Array,
    pub(crate) form: EdgeForm,
}

#[derive(Clone, Copy, Debug)]
pub enum EdgeForm {
    /// Every row is an edge.
    Plain,
    /// The first row may give the number of vertices, of edges, or both. A contest's input often does; a table that a
    /// program has saved seldom does.
    MayStartWithSizes { is_like_contest_input: bool },
    /// A whole graph, whose vertices count from 0 whatever the job's base is.
    Whole { vertices: u64, is_directed: bool },
}

impl<T: Into<Array>> From<T> for Edges {
    fn from(rows: T) -> Self {
        Self { rows: rows.into(), form: EdgeForm::Plain }
    }
}

pub struct EdgeRows {
    pub rows: Weights,
    pub form: EdgeForm,
}

impl Input for EdgeRows {
    type Given = Edges;
    const KIND: Kind = Kind::Edges;

    fn prepare(edges: Edges, preparation: &mut Preparation) -> Result<Self> {
        let rows = Array { storage: with_zeros(edges.rows.storage, preparation)?, ..edges.rows };
        Ok(Self { rows: Weights::prepare(rows, preparation)?, form: edges.form })
    }
}
