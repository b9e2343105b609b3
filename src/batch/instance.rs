//! A job with all that it needs to run, and how one cell of it becomes a typed operation.

use super::job::Job;
use super::pick::Pick;
use super::shared::SharedFields;
use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::expr::Number;
use crate::formats::{GivenField, Graph6, Loaded, Record, Setting, Source};
use crate::memory::MemoryLimit;
use crate::ops::{Argument, Arguments, Context, Definition, Kind, Running, Value};
use std::sync::Arc;

/// The graphs of one file that are under way at a time.
const GRAPHS_AT_ONCE: usize = 1024;

/// A job, with what a layout read for it if it has one.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub job: &'a Job<'a>,
    /// The values of the layout's names. A table's come after them.
    pub(super) values: &'a [Number],
    /// The fields that the layout filled.
    filled: &'a [GivenField<'a>],
    /// In place of the job's own fields.
    shared: Option<&'a SharedFields<'a>>,
}

impl<'a> Instance<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, values: &[], filled: &[], shared: None }
    }

    /// One case of a layout.
    pub fn with_record(self, record: &'a Record<'a>) -> Self {
        Self { values: &record.values, filled: &record.fields, ..self }
    }

    /// Loads the fields that all cells have in common. `is_filled` tells the fields that a layout is yet to give.
    pub fn share(&self, is_filled: impl Fn(&str) -> bool, memory: MemoryLimit) -> SharedFields<'a> {
        let is_modulus_filled =
            self.job.definition.fields.iter().any(|field| field.kind == Kind::Modulus && is_filled(field.name));
        let modulus = match self.modulus_field() {
            Some(given) if !given.source.is_constant() => None,
            _ if is_modulus_filled => None,
            // If it is invalid, each cell says so.
            _ => self.modulus(self.values).ok(),
        };
        let setting = |given: &GivenField| {
            let mut setting = self.setting(given, self.values, modulus.flatten());
            setting.digits_are_strings |= given.field.strings_with.is_some_and(&is_filled);
            setting
        };
        SharedFields::load(self.fields().cloned().collect(), setting, modulus.is_none(), self.memory(memory))
    }

    /// The same with the fields that [`Self::share`] gave.
    pub fn sharing(self, shared: &'a SharedFields<'a>) -> Self {
        Self { filled: &[], shared: Some(shared), ..self }
    }

    /// The engine's limit, with what its shared fields take.
    pub(super) fn memory(&self, limit: MemoryLimit) -> MemoryLimit {
        self.shared.map_or(limit, |shared| shared.memory)
    }

    fn fields(&self) -> impl Iterator<Item = &'a GivenField<'a>> + use<'a> {
        self.shared.map_or(&self.job.fields, |shared| &shared.fields).iter().chain(self.filled)
    }

    fn modulus_field(&self) -> Option<&'a GivenField<'a>> {
        self.fields().find(|given| given.field.kind == Kind::Modulus)
    }

    fn modulus(&self, values: &[Number]) -> Result<Option<Modulus>> {
        let Some(given) = self.modulus_field() else { return Ok(None) };
        if let Source::Modulus(modulus) = given.source {
            return Ok(Some(modulus));
        }
        match given.load(self.setting(given, values, None), MemoryLimit::new(0)) {
            Ok(Loaded::One(Argument::Natural(modulus))) => Ok(Some(Modulus::new(modulus))),
            Ok(_) => unreachable!("a modulus is read as a natural number"),
            Err(error) => Err(error.at(given.field.name)),
        }
    }

    fn setting<'v>(&self, given: &GivenField, values: &'v [Number], modulus: Option<Modulus>) -> Setting<'v>
    where
        'a: 'v,
    {
        let is_given = |name: &str| self.fields().any(|other| other.field.name == name);
        let digits_are_strings = given.field.strings_with.is_some_and(is_given);
        Setting { values, modulus, folder: self.job.folder, log: self.job.file_log(), digits_are_strings }
    }

    /// A rough estimate of the memory of the cell with these values.
    pub(super) fn weight(&self, values: &[Number]) -> f64 {
        let Ok(modulus) = self.modulus(values) else { return 0.0 };
        self.fields().map(|given| given.weight(self.setting(given, values, modulus))).sum()
    }

    /// Loads the fields of the cell with these values.
    pub(super) fn load(&self, values: &[Number], memory: MemoryLimit) -> Result<LoadedCell> {
        let modulus = self.modulus(values)?;
        let pick = self.pick(values)?;
        let mut cell =
            LoadedCell { definition: self.job.definition, arguments: Arguments::default(), graphs: None, pick };
        let mut held = 0;
        for (position, given) in self.fields().enumerate() {
            let setting = self.setting(given, values, modulus);
            let loaded = match self.same_file_before(position, given, values, &cell.arguments) {
                Some(argument) => Ok(Loaded::One(argument.clone())),
                None => self.load_field(given, setting, memory.beside(held)),
            };
            match loaded.map_err(|error| error.at(given.field.name))? {
                Loaded::One(argument) => {
                    held += argument.bytes() as u64;
                    cell.arguments.insert(given.field.name, argument);
                }
                Loaded::Graphs(graphs) => cell.graphs = Some(Graphs { field: given.field.name, graphs }),
            }
        }
        Ok(cell)
    }

    fn load_field(&self, given: &GivenField, setting: Setting, memory: MemoryLimit) -> Result<Loaded> {
        match (self.shared, given.path(setting.values, setting.folder)) {
            (Some(shared), Some(path)) => shared.load_file(given, path?, setting, memory),
            _ => given.load(setting, memory),
        }
    }

    /// The value of an earlier field that reads the same file in the same way, as when a polynomial is squared.
    fn same_file_before<'b>(
        &self,
        position: usize,
        given: &GivenField,
        values: &[Number],
        arguments: &'b Arguments,
    ) -> Option<&'b Argument> {
        let path = given.path(values, self.job.folder)?;
        let is_same = |other: &&GivenField| {
            let is_read_alike = other.field.kind == given.field.kind && other.field.form == given.field.form;
            is_read_alike && other.path(values, self.job.folder).as_ref() == Some(&path)
        };
        arguments.get(self.fields().take(position).find(is_same)?.field.name)
    }

    fn pick(&self, values: &[Number]) -> Result<Option<Pick>> {
        let pick =
            self.job.pick.as_ref().map(|text| text.bind(values)).transpose().map_err(|error| error.at("pick"))?;
        if self.job.output.is_none() {
            return Ok(pick);
        }
        Ok(Some(pick.unwrap_or_default().for_output(self.job.definition.sequence)))
    }
}

/// One cell of a job, with its fields loaded.
pub(super) struct LoadedCell {
    definition: &'static Definition,
    arguments: Arguments,
    graphs: Option<Graphs>,
    pick: Option<Pick>,
}

/// A field whose file holds several graphs. The operation is run for each.
struct Graphs {
    field: &'static str,
    graphs: Arc<[Graph6]>,
}

impl LoadedCell {
    /// Builds the typed operation, and starts it.
    pub fn start(self, mut context: Context) -> Result<Running> {
        let Self { definition, arguments, graphs, pick } = self;
        context.picked = pick.as_ref().and_then(Pick::key);
        if let Some(graphs) = graphs {
            return Ok(Box::pin(graphs.answer_each(context, definition, arguments, pick.unwrap_or_default())));
        }
        let whole = (definition.start)(context, arguments)?;
        Ok(match pick {
            Some(pick) => Box::pin(async move { pick.apply(whole.await?) }),
            None => whole,
        })
    }
}

impl Graphs {
    async fn answer_each(
        self,
        context: Context,
        definition: &'static Definition,
        arguments: Arguments,
        pick: Pick,
    ) -> Result<Value> {
        let answer = async |graph: &Graph6| {
            let mut arguments = arguments.clone();
            arguments.insert(self.field, Argument::Edges(graph.edges()));
            let at_graph = |error: Error| error.at(format_args!("the graph on line {}", graph.line));
            let whole = (definition.start)(context.clone(), arguments).map_err(at_graph)?;
            whole.await.and_then(|value| pick.select(value)).map_err(at_graph)
        };
        let mut values = Vec::new();
        while values.len() < self.graphs.len() {
            let rest = &self.graphs[values.len()..];
            let mut room = context.memory().free_bytes() as f64 / 4.0;
            let fits = |graph: &&Graph6| {
                room -= graph.bytes();
                room >= 0.0
            };
            let count = rest.iter().take(GRAPHS_AT_ONCE).take_while(fits).count().max(1);
            context.next_round_does(values.len()..values.len() + count, self.graphs.len());
            let pending: Vec<_> = rest[..count].iter().map(answer).collect();
            values.extend(context.all(pending).await?);
        }
        Ok(Value::List(values))
    }
}
