//! Text in which `$n` and `$(n-1)` stand for numbers, and `$$` for a dollar sign.

use super::names::{Bindings, Names};
use super::parser::Parser;
use super::tree::Expr;
use crate::error::Result;
use std::fmt::Write;

pub struct Template {
    /// Each expression with the text before it.
    pieces: Vec<(String, Expr)>,
    end: String,
}

impl Template {
    pub fn parse(text: &str, names: &Names) -> Result<Self> {
        let mut parser = Parser::over(text);
        let mut pieces = Vec::new();
        let mut plain = String::new();
        loop {
            plain += parser.until_dollar();
            if !parser.eat("$") {
                return Ok(Self { pieces, end: plain });
            }
            if parser.unread().starts_with(|next: char| next == '(' || next.is_ascii_alphabetic()) {
                pieces.push((std::mem::take(&mut plain), parser.name_or_group(names)?));
                continue;
            }
            plain.push('$');
            if parser.unread().starts_with('$') {
                parser.eat("$");
            }
        }
    }

    pub fn render(&self, values: &Bindings, text: &mut String) -> Result<()> {
        for (plain, expr) in &self.pieces {
            write!(text, "{plain}{}", expr.exact(values)?).expect("a string takes any write");
        }
        text.push_str(&self.end);
        Ok(())
    }
}
