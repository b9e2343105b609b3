//! A job line, checked against its operation's definition.

use super::field::Input;
use super::lines::Line;
use super::result::Label;
use crate::error::{Error, Result};
use crate::formats::{Object, parse_modulus, scalar_text, string};
use crate::ops::{self, Args, Context, Field, Operation, Running};
use std::path::Path;

/// Fields of every job that are kept for tables.
const RESERVED_FIELDS: [&str; 3] = ["for", "pick", "output"];

/// A job whose arrays are not loaded yet.
pub struct Job<'a> {
    operation: &'static Operation,
    inputs: Vec<(&'static Field, Input<'a>)>,
}

impl<'a> Job<'a> {
    /// Even a bad job gets as much of a label as could be read.
    pub fn parse(line: &'a Line, folder: &Path) -> (Label, Result<Self>) {
        let mut label = Label { line: line.number, id: None, op: None };
        let job = line.text.as_deref().map_err(Error::clone).and_then(Object::parse).and_then(|fields| {
            // A number is a natural thing to write, and as a label it cannot be misread.
            let id = |json: &'a str| {
                if json.starts_with(|first: char| first.is_ascii_digit()) { Ok(json.into()) } else { string(json) }
            };
            let op = fields.require("op").and_then(|json| string(json).map_err(|error| error.at("op")));
            label.op = op.as_ref().ok().map(|op| op.to_string());
            label.id = fields.get("id").map(id).transpose().map_err(|error| error.at("id"))?.map(String::from);
            Self::from_fields(ops::find(&op?)?, &fields, folder)
        });
        (label, job)
    }

    fn from_fields(operation: &'static Operation, given: &Object<'a>, folder: &Path) -> Result<Self> {
        if let Some(name) = RESERVED_FIELDS.into_iter().find(|name| given.get(name).is_some()) {
            return Err(Error::invalid(format!("field `{name}` is not supported in this version")));
        }
        given.check_names(operation.fields.iter().map(|field| field.name).chain(["id", "op"]))?;
        let modulus = given.get("mod").map(|json| parse_modulus(&scalar_text(json)?)).transpose();
        let modulus = modulus.map_err(|error| error.at("mod"))?;
        let mut inputs = Vec::with_capacity(operation.fields.len());
        for field in operation.fields.iter().filter(|field| field.required || given.get(field.name).is_some()) {
            let input = Input::parse(field.kind, given.require(field.name)?, modulus, folder);
            inputs.push((field, input.map_err(|error| error.at(field.name))?));
        }
        Ok(Self { operation, inputs })
    }

    /// A rough estimate of its memory.
    pub fn weight(&self) -> f64 {
        self.inputs.iter().map(|(field, input)| input.weight(field.kind)).sum()
    }

    pub fn start(self, context: Context) -> Result<Running> {
        let mut args = Args::default();
        for (field, input) in self.inputs {
            args.insert(field.name, input.load(context.memory).map_err(|error| error.at(field.name))?);
        }
        Ok((self.operation.start)(context, args))
    }
}
