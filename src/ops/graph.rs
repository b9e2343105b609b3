//! The fields that describe a graph, and its vertices.

use super::{Args, EdgeOrigin, Edges, Field, Form, Kind, Rows};
use crate::error::{Error, Result, excerpt};
use crate::memory::MemoryLimit;
use dashu_int::IBig;

pub const BASE: Field = Field::optional("base", Kind::Natural, "The first index: 0 (default) or 1");
pub const VERTICES: Field = Field::optional("n", Kind::Size, "The number of vertices");
pub const EDGES: Field = Field::optional("edges", Kind::Edges, "Each [u, v], of weight 1, or [u, v, weight]");
pub const ADJACENCY: Field =
    Field::optional("adjacency", Kind::Rows, "n x n weights, in place of n and edges; 0 is no edge")
        .in_form(Form::Square);

/// Translates a job's indices of vertices or states.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub base: u64,
    pub count: usize,
}

impl Numbering {
    pub fn new(args: &mut Args, count: usize) -> Result<Self> {
        match args.optional("base").unwrap_or(0) {
            base @ (0 | 1) => Ok(Self { base, count }),
            base => Err(Error::invalid(format!("base is {base}, and must be 0 or 1"))),
        }
    }

    pub fn index(self, given: &IBig) -> Result<usize> {
        let index = u64::try_from(given).ok().and_then(|given| given.checked_sub(self.base));
        index.filter(|&index| index < self.count as u64).map(|index| index as usize).ok_or_else(|| {
            let hint =
                if self.base == 0 && *given == self.count.into() { "; to count from 1, give base 1" } else { "" };
            let (given, last) = (excerpt(&given.to_string()), self.count as i128 - 1 + i128::from(self.base));
            Error::invalid(format!("{given} is not from {} to {last}{hint}", self.base))
        })
    }

    pub fn indices(self, field: &str, given: &[u64]) -> Result<Vec<usize>> {
        let index = |(at, &given): (usize, &u64)| {
            self.index(&given.into()).map_err(|error| error.at(format_args!("{field}: at [{at}]")))
        };
        given.iter().enumerate().map(index).collect()
    }
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub weight: IBig,
}

pub struct Graph {
    pub vertices: Numbering,
    /// An undirected edge is listed once.
    pub edges: Vec<Edge>,
}

impl Graph {
    pub fn read(args: &mut Args, directed: bool, memory: MemoryLimit) -> Result<Self> {
        match (args.optional::<u64>("n"), args.optional("edges"), args.optional::<Rows>("adjacency")) {
            (n, Some(Edges { mut rows, origin }), None) => {
                let base = Numbering::new(args, 0)?.base;
                let n = match origin {
                    EdgeOrigin::List => n,
                    EdgeOrigin::TextFile => take_size_line(&mut rows, n, base).map_err(|error| error.at("edges"))?,
                    EdgeOrigin::Graph6(_) if directed => {
                        return Err(Error::invalid("edges: graph6 holds undirected graphs, and this needs directions"));
                    }
                    EdgeOrigin::Graph6(own) if n.is_some_and(|n| n != own) => {
                        return Err(Error::invalid(format!("n is not the {own} vertices of this graph; leave it out")));
                    }
                    EdgeOrigin::Graph6(own) => {
                        rows.entries.iter_mut().for_each(|vertex| *vertex += base);
                        Some(own)
                    }
                };
                let n = n.ok_or_else(|| Error::invalid("field `n` is missing; edges need the number of vertices"))?;
                memory.admit(64.0 * n as f64, "n")?;
                Self::from_edges(Numbering { base, count: n as usize }, &rows)
            }
            (n, None, Some(adjacency)) if n.is_none_or(|n| n == adjacency.len() as u64) => {
                memory.admit(64.0 * (adjacency.iter().map(<[IBig]>::len).sum::<usize>() as f64), "adjacency")?;
                Self::from_adjacency(Numbering::new(args, adjacency.len())?, &adjacency, directed)
            }
            (_, _, Some(_)) => Err(Error::invalid("give adjacency in place of n and edges, not beside them")),
            _ => Err(Error::invalid("give n and edges, or adjacency")),
        }
    }

    fn from_edges(vertices: Numbering, rows: &Rows) -> Result<Self> {
        let edge = |row: &[IBig]| match row {
            [from, to, weight @ ..] if weight.len() <= 1 => Ok(Edge {
                from: vertices.index(from)?,
                to: vertices.index(to)?,
                weight: weight.first().cloned().unwrap_or(IBig::ONE),
            }),
            _ => Err(Error::invalid(format!("an edge has 2 or 3 numbers, not {}", row.len()))),
        };
        let edges = rows
            .iter()
            .enumerate()
            .map(|(at, row)| edge(row).map_err(|error| error.at(format_args!("edges: at [{at}]"))));
        Ok(Self { vertices, edges: edges.collect::<Result<_>>()? })
    }

    fn from_adjacency(vertices: Numbering, rows: &Rows, directed: bool) -> Result<Self> {
        let rows: Vec<&[IBig]> = rows.iter().collect();
        if let Some(at) = rows.iter().position(|row| row.len() != rows.len()) {
            let (len, n) = (rows[at].len(), rows.len());
            return Err(Error::invalid(format!(
                "adjacency is not square: it has {n} rows, and row [{at}] has length {len}"
            )));
        }
        let mut edges = Vec::new();
        for (from, row) in rows.iter().enumerate() {
            for (to, weight) in row.iter().enumerate().skip(if directed { 0 } else { from }) {
                if !directed && *weight != rows[to][from] {
                    return Err(Error::invalid(format!(
                        "adjacency is not symmetric: [{from}][{to}] differs from [{to}][{from}]"
                    )));
                }
                edges.extend((!weight.is_zero()).then(|| Edge { from, to, weight: weight.clone() }));
            }
        }
        Ok(Self { vertices, edges })
    }
}

/// Removes a first row that gives n, the number of edges or both, and returns n.
fn take_size_line(rows: &mut Rows, n: Option<u64>, base: u64) -> Result<Option<u64>> {
    let first: Option<Vec<u64>> = rows.iter().next().and_then(|row| row.iter().map(|x| x.try_into().ok()).collect());
    let others = rows.len().saturating_sub(1) as u64;
    let n = match first.as_deref() {
        Some(&[count]) if count == others => n,
        Some(&[vertices]) if n.is_none_or(|n| n == vertices) => Some(vertices),
        // Counted from 0, n is no vertex.
        Some(&[vertices, count]) if count == others && n == Some(vertices) && base == 1 => {
            let remedy = "leave out n if it is the size, or give the edge a weight of 1";
            return Err(Error::invalid(format!(
                "the first line, {vertices} {count}, may be a size or an edge; {remedy}"
            )));
        }
        Some(&[vertices, count]) if count == others && n.is_none_or(|n| n == vertices) => Some(vertices),
        _ => return Ok(n),
    };
    rows.entries.drain(..rows.lens.remove(0));
    Ok(n)
}

/// For each vertex, the items that belong to it, in one array.
pub struct Adjacency {
    starts: Vec<usize>,
    items: Vec<usize>,
}

impl Adjacency {
    /// From (vertex, item) pairs. Each vertex's items keep their order.
    pub fn new(vertices: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut starts = vec![0; vertices + 2];
        pairs.clone().for_each(|(vertex, _)| starts[vertex + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut items = vec![0; starts[vertices + 1]];
        for (vertex, item) in pairs {
            items[starts[vertex + 1]] = item;
            starts[vertex + 1] += 1;
        }
        Self { starts, items }
    }

    pub fn of(&self, vertex: usize) -> &[usize] {
        &self.items[self.starts[vertex]..self.starts[vertex + 1]]
    }
}

/// An order of the vertices in which every arc goes forward. The error names a vertex on a cycle.
pub fn topological_order(
    vertices: Numbering,
    arcs: impl Iterator<Item = (usize, usize)> + Clone,
) -> Result<Vec<usize>> {
    let successors = Adjacency::new(vertices.count, arcs.clone());
    let mut waiting = vec![0usize; vertices.count];
    arcs.clone().for_each(|(_, to)| waiting[to] += 1);
    let mut order: Vec<usize> = (0..vertices.count).filter(|&vertex| waiting[vertex] == 0).collect();
    let mut next = 0;
    while let Some(&vertex) = order.get(next) {
        for &successor in successors.of(vertex) {
            waiting[successor] -= 1;
            order.extend((waiting[successor] == 0).then_some(successor));
        }
        next += 1;
    }
    let Some(stuck) = waiting.iter().position(|&count| count > 0) else { return Ok(order) };
    // Each stuck vertex has a stuck predecessor, so a long enough walk backwards ends on a cycle.
    let mut predecessor = vec![0; vertices.count];
    arcs.filter(|&(from, _)| waiting[from] > 0).for_each(|(from, to)| predecessor[to] = from);
    let on_cycle = (0..vertices.count).fold(stuck, |vertex, _| predecessor[vertex]);
    Err(Error::invalid(format!("there is a cycle through {}", on_cycle as u64 + vertices.base)))
}
