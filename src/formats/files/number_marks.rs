//! Finds the commas and points that a spreadsheet may have put inside numbers, as in `1,5`, `1,250` and `5.000`.

use super::cells::unquoted;
use super::choice::Choice;
use super::preamble::content_lines;
use super::table::Table;
use crate::error::{Error, Result};
use crate::formats::text::{at_line, shown};

/// Refuses two columns whose cells could be the parts of one number, in every row.
pub fn check_commas(table: &Table) -> Result<()> {
    let is_digits = |cell: &[u8]| !cell.is_empty() && cell.iter().all(u8::is_ascii_digit);
    if table.delimiter == Some(b',') && table.sample(1).into_iter().all(is_digits) {
        let cause = "the commas may be decimal commas, or marks of thousands";
        return Err(Error::invalid(format!("{cause}; write the numbers plainly, or give `columns`: [0, 1]")));
    }
    Ok(())
}

/// Refuses a table in which every point may mark thousands, unless all its numbers have points, as fixed formats do.
pub fn check_points(table: &Table, choice: &Choice) -> Result<()> {
    if memchr::memchr(b'.', &table.text[table.start..]).is_none() {
        return Ok(());
    }
    let mut splitter = table.splitter();
    let mut first_doubtful = None;
    let mut has_integer = false;
    for (start, row) in content_lines(table.text, table.start) {
        let chosen = splitter.cells(row).enumerate().filter(|&(column, _)| choice.contains(column));
        for cell in chosen.map(|(_, cell)| unquoted(cell)) {
            match memchr::memchr(b'.', cell) {
                Some(at) if may_be_thousands(&cell[..at], &cell[at + 1..]) => {
                    first_doubtful.get_or_insert((start, cell));
                }
                Some(_) => return Ok(()),
                None => has_integer |= !cell.is_empty(),
            }
        }
    }
    // Semicolons part the cells where a comma is the decimal mark.
    let Some((start, cell)) = first_doubtful.filter(|_| has_integer || table.delimiter == Some(b';')) else {
        return Ok(());
    };
    let remedy = "remove it if so, and else write fewer or more decimals";
    let message = format!("the point in `{}` may mark thousands; {remedy}", shown(cell));
    Err(at_line(table.text, start, Error::invalid(message)))
}

/// Of the digits on the two sides of a mark.
fn may_be_thousands(before: &[u8], after: &[u8]) -> bool {
    let first_group = before.strip_prefix(b"-").unwrap_or(before);
    let are_digits = first_group.iter().chain(after).all(u8::is_ascii_digit);
    are_digits && matches!(first_group, [b'1'..=b'9', ..]) && first_group.len() <= 3 && after.len() == 3
}
