//! One cell of one job: its inputs with the numbers filled in, and the future that computes it.

use super::field::{Input, Loaded};
use super::job::{Given, Job};
use super::pick::Pick;
use crate::arith::Modulus;
use crate::error::Result;
use crate::expr::Number;
use crate::formats::{Filled, Graph6, Origin, Record, Setting, parse_modulus, scalar_text, string};
use crate::ops::{Arg, Args, Bound, Context, Field, Operation, Running, Value};
use std::borrow::Cow;
use std::sync::Arc;

/// The graphs of one file that are under way at a time.
const GRAPHS_AT_ONCE: usize = 1024;

/// A job with what a layout read for it.
pub struct Question<'a> {
    pub job: &'a Job<'a>,
    pub record: Option<&'a Record<'a>>,
    /// What its checkpoints go by.
    pub fingerprint: Option<u64>,
}

pub(super) struct Task<'a> {
    operation: &'static Operation,
    inputs: Vec<(&'static Field, Input<'a>)>,
    modulus: Option<Modulus>,
    pick: Option<Pick>,
    /// A rough estimate of its memory.
    pub weight: f64,
    pub fingerprint: Option<u64>,
}

impl<'a> Question<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, record: None, fingerprint: None }
    }

    /// Those of the layout's names. A table's come after them.
    pub(super) fn values(&self) -> &'a [Number] {
        self.record.map_or(&[], |record| &record.values)
    }

    pub(super) fn task(&self, values: &[Number]) -> Result<Task<'a>> {
        let (job, filled) = (self.job, self.record.map_or(&[][..], |record| &record.fields));
        let modulus = || {
            let given = job.fields.iter().find(|(field, _)| field.name == "mod");
            let json = match (given, filled.iter().find(|(field, _)| field.name == "mod")) {
                (Some((_, Given::Json(text))), _) => text.render(values)?,
                (_, Some((_, Filled::Json(json)))) => json.into(),
                _ => return Ok(None),
            };
            parse_modulus(&scalar_text(&json)?).map(Some)
        };
        let modulus = modulus().map_err(|error| error.at("mod"))?;
        let setting = Setting { folder: job.folder, modulus };
        fn bind<T>(compiled: &Arc<T>, values: &[Number]) -> Bound<T> {
            Bound { compiled: compiled.clone(), values: values.into() }
        }
        let mut inputs = Vec::with_capacity(job.fields.len() + filled.len());
        let mut add = |field: &'static Field, input: Result<Input<'a>>| {
            input.map(|input| inputs.push((field, input))).map_err(|error| error.at(field.name))
        };
        for &(field, ref given) in &job.fields {
            let input = match given {
                Given::Json(text) => text.render(values).and_then(|json| Input::parse(field, json, setting)),
                Given::Formula(formula) => Ok(Input::Ready(Arg::Formula(bind(formula, values)))),
                Given::Rules(rules, _) => Ok(Input::Ready(Arg::Rules(bind(rules, values)))),
                Given::Array(array) => Input::array(field, Origin::Formula(bind(array, values)), modulus),
            };
            add(field, input)?;
        }
        for &(field, ref read) in filled {
            let input = match read {
                Filled::Json(json) => Input::parse(field, Cow::Borrowed(json), setting),
                Filled::Array(tokens) => Input::array(field, Origin::Tokens(tokens), modulus),
            };
            add(field, input)?;
        }
        let mut pick = match &job.pick {
            Some(text) => Some(
                text.render(values).and_then(|json| Pick::parse(&string(&json)?)).map_err(|error| error.at("pick"))?,
            ),
            None => None,
        };
        if job.output.is_some() {
            pick = Some(pick.unwrap_or_default().for_output(job.writes_heaps()));
        }
        let weight = inputs.iter().map(|(field, input)| input.weight(field.kind)).sum();
        Ok(Task { operation: job.operation, inputs, modulus, pick, weight, fingerprint: self.fingerprint })
    }
}

impl Job<'_> {
    /// Whether its `output` gets a game's values by heap, and not the whole value.
    pub(super) fn writes_heaps(&self) -> bool {
        self.operation.name == "sg-table"
    }
}

impl Task<'_> {
    /// Loads its arrays. The context comes back set for what is picked.
    pub fn start(self, mut context: Context) -> Result<(Context, Running)> {
        let (mut args, mut graphs) = (Args::with_capacity(self.inputs.len()), None);
        let has_alphabet = self.inputs.iter().any(|(field, _)| field.name == "alphabet");
        for (field, input) in self.inputs {
            match input
                .load(field.kind, self.modulus, has_alphabet, context.memory())
                .map_err(|error| error.at(field.name))?
            {
                Loaded::Arg(arg) => args.insert(field.name, arg),
                Loaded::Graphs(many) => graphs = Some(many),
            }
        }
        context.picked = self.pick.as_ref().and_then(Pick::key);
        let running: Running = match (graphs, self.pick) {
            (None, None) => (self.operation.start)(context.clone(), args),
            (None, Some(pick)) => {
                let whole = (self.operation.start)(context.clone(), args);
                Box::pin(async move { pick.apply(whole.await?) })
            }
            (Some(graphs), pick) => {
                Box::pin(each_graph(context.clone(), self.operation, args, graphs, pick.unwrap_or_default()))
            }
        };
        Ok((context, running))
    }
}

async fn each_graph(
    context: Context,
    operation: &'static Operation,
    args: Args,
    graphs: Vec<Graph6>,
    pick: Pick,
) -> Result<Value> {
    let (total, mut graphs, mut values) = (graphs.len(), graphs.into_iter(), Vec::new());
    while values.len() < total {
        context.next_round_does(values.len()..total.min(values.len() + GRAPHS_AT_ONCE), total);
        let (pick, mut room) = (&pick, context.memory().bytes() as f64 / 4.0);
        let fitting =
            std::iter::from_fn(|| (room > 0.0).then(|| graphs.next())?.inspect(|graph| room -= graph.bytes()));
        let answer = |graph: Graph6| {
            let (line, mut args) = (graph.line, args.clone());
            args.insert("edges", Arg::Edges(graph.edges()));
            let whole = (operation.start)(context.clone(), args);
            async move {
                whole
                    .await
                    .and_then(|value| pick.select(value))
                    .map_err(|error| error.at(format_args!("the graph on line {line}")))
            }
        };
        let pending: Vec<_> = fitting.take(GRAPHS_AT_ONCE).map(answer).collect();
        values.extend(context.all(pending).await?);
    }
    Ok(Value::List(values))
}
