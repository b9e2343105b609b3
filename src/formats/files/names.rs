//! What the names in a header say of their columns.

/// Words that stand where a number is missing, and so are no header.
const NOT_NAMES: &str = "nan inf infinity na n/a null none true false nil missing";
const FROM: &str = "from source src origin start";
const TO: &str = "to target dst dest destination end";
const WEIGHT: &str = "w weight wt cost";
const INDEX: &str = "# id index idx level_0 ...1";

fn is_one_of(cell: &[u8], words: &str) -> bool {
    words.split(' ').any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell is a heading or a label. A mistyped number is not, nor is LibreOffice's `Err:502`.
pub fn is_name(cell: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&cell[..cell.len().min(char::MAX.len_utf8())]);
    let starts_with_letter = start.starts_with(|first: char| first.is_alphabetic() || first == '_');
    (starts_with_letter || cell == b"...1") && !is_one_of(cell, NOT_NAMES) && !cell.starts_with(b"Err:")
}

/// Whether it is a usual name for row labels. pandas and R give theirs such names when they read them back.
pub fn is_index(name: &[u8]) -> bool {
    name == b"X" || name.starts_with(b"Unnamed: ") || is_one_of(name, INDEX)
}

pub fn is_weight(name: &[u8]) -> bool {
    is_one_of(name, WEIGHT)
}

/// Whether a list of edges may well have a column of this name.
pub fn is_edge_column(name: &[u8]) -> bool {
    is_index(name) || [FROM, TO, WEIGHT, "u v"].iter().any(|words| is_one_of(name, words))
}

/// Whether the two columns are of one kind, as `u` and `v`, `V1` and `V2`, or `from` and `to` are.
pub fn are_alike(first: &[u8], second: &[u8]) -> bool {
    let stem_len = |name: &[u8]| name.len() - name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (first_stem, first_number) = first.split_at(stem_len(first));
    let (second_stem, second_number) = second.split_at(stem_len(second));
    let are_numbered = first_stem == second_stem && !first_number.is_empty() && !second_number.is_empty();
    let are_next_letters = matches!((first, second), (&[a], &[b]) if a.wrapping_add(1) == b);
    are_numbered || are_next_letters || is_one_of(first, FROM) && is_one_of(second, TO)
}

/// Whether the name shows that its column does not belong at this position in an edge.
pub fn is_misplaced_in_edge(position: usize, name: &[u8]) -> bool {
    let own_position = [FROM, TO, WEIGHT].iter().position(|words| is_one_of(name, words));
    own_position.is_some_and(|own| own != position) || position > 0 && name != b"X" && is_index(name)
}
