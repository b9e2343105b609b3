//! Matrix Market files. They are read here, since the libraries for them pass numbers through floats or words.

use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::number::parse_size;
use crate::formats::target::{Extent, Target};
use crate::formats::text::{at_line, lines, shown, utf8};
use crate::memory::MemoryLimit;
use crate::ops::admit_shape;
use dashu_ratio::RBig;

const BANNER: &[u8] = b"%%MatrixMarket";
const LONGEST_BANNER: usize = 1024;

pub fn recognizes(text: &[u8]) -> bool {
    text.trim_ascii_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

/// Coordinates give only the entries that they list, with their indices, if the target takes that.
pub fn read<C: Collector>(
    text: &[u8],
    target: Target,
    memory: MemoryLimit,
    numbers: &mut C,
) -> Result<(Extent, Option<Vec<usize>>)> {
    let mut all_lines = lines(text);
    let (start, line) = all_lines.next().expect("the banner is a line");
    let banner = Banner::parse(line.trim_ascii(), target).map_err(|error| at_line(text, start, error))?;
    let mut data = all_lines.filter(|(_, line)| !line.trim_ascii_start().starts_with(b"%"));
    let (start, line) = data.next().ok_or_else(|| Error::invalid("it has no line of sizes"))?;
    let sizes = Sizes::parse(line, banner, target, memory).map_err(|error| at_line(text, start, error))?;

    let Sizes { rows, cols, stored } = sizes;
    let mut column_major = (0..cols).flat_map(|col| (banner.symmetry.first_row(col)..rows).map(move |row| (row, col)));
    let entries = Vec::with_capacity(banner.symmetry.most_entries(stored).min(text.len()));
    let mut matrix = Matrix { banner, sizes, entries, lines_read: 0, has_lower: false, has_upper: false };
    for (start, line) in data {
        matrix.read_entry(start, line, &mut column_major).map_err(|error| at_line(text, start, error))?;
    }
    if matrix.lines_read < stored {
        let error = Error::invalid(format!("it ends after {} of {stored} entries", matrix.lines_read));
        return Err(at_line(text, text.trim_ascii_end().len(), error));
    }
    let indices = matrix.push_by_rows(text, numbers)?;
    Ok((Extent::Shape(vec![rows, cols]), Some(indices).filter(|_| banner.stays_sparse)))
}

/// What the first line says.
#[derive(Clone, Copy)]
struct Banner {
    storage: Storage,
    symmetry: Symmetry,
    /// The zeros are left out.
    stays_sparse: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// A value on each line, column by column.
    Dense,
    /// A row, a column and a value on each line.
    Coordinates,
    /// A row and a column on each line, where the value is 1.
    Pattern,
}

/// Unless it is general, only one triangle is stored. A skew-symmetric matrix also leaves out its diagonal.
#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

impl Banner {
    fn parse(line: &[u8], target: Target) -> Result<Self> {
        let unknown = || {
            let kind = shown(line[BANNER.len()..].trim_ascii());
            Error::invalid(format!("`{kind}` is not a kind of matrix that is read"))
        };
        let lowered = String::from_utf8_lossy(&line[..line.len().min(LONGEST_BANNER)]).to_lowercase();
        let words: Vec<&str> = lowered.split_whitespace().collect();
        let [_, "matrix", format, field, symmetry] = words[..] else { return Err(unknown()) };
        let has_numbers = matches!(field, "integer" | "unsigned-integer" | "real" | "double");
        let storage = match format {
            "array" if has_numbers => Storage::Dense,
            "coordinate" if has_numbers => Storage::Coordinates,
            "coordinate" if field == "pattern" => Storage::Pattern,
            _ => return Err(unknown()),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return Err(unknown()),
        };
        if storage != Storage::Dense && target.is_edges {
            return Err(Error::invalid("a coordinate file is a graph's matrix; give it as `adjacency`"));
        }
        Ok(Self { storage, symmetry, stays_sparse: storage != Storage::Dense && target.takes_sparse })
    }
}

impl Symmetry {
    /// The first row that dense storage has of a column.
    fn first_row(self, col: usize) -> usize {
        match self {
            Self::General => 0,
            Self::Symmetric => col,
            Self::Skew => col + 1,
        }
    }

    /// With their mirror images.
    fn most_entries(self, stored: usize) -> usize {
        if self == Self::General { stored } else { stored.saturating_mul(2) }
    }

    /// How many entries dense storage has.
    fn dense_len(self, rows: usize, cols: usize) -> usize {
        match self {
            Self::General => rows * cols,
            Self::Symmetric => (rows * rows).saturating_add(rows) / 2,
            Self::Skew => (rows * rows - rows) / 2,
        }
    }
}

#[derive(Clone, Copy)]
struct Sizes {
    rows: usize,
    cols: usize,
    /// How many lines of entries follow.
    stored: usize,
}

impl Sizes {
    fn parse(line: &[u8], banner: Banner, target: Target, memory: MemoryLimit) -> Result<Self> {
        let numbers: Vec<usize> = cells(line).into_iter().map(size).collect::<Result<_>>()?;
        let expected = if banner.storage == Storage::Dense { 2 } else { 3 };
        if numbers.len() != expected {
            return Err(Error::invalid(format!("`{}` is not its sizes", shown(line))));
        }
        let rows = numbers[0];
        let cols = numbers[1];
        if banner.symmetry != Symmetry::General && rows != cols {
            return Err(Error::invalid("a symmetric matrix is square"));
        }
        if banner.stays_sparse {
            admit_shape([rows, cols], banner.symmetry.most_entries(numbers[2]))?;
        } else {
            target.admit(&[rows, cols], memory)?;
        }
        let stored = if banner.storage == Storage::Dense { banner.symmetry.dense_len(rows, cols) } else { numbers[2] };
        let entries = banner.symmetry.most_entries(stored) as f64;
        let kept = if banner.stays_sparse { entries } else { (rows * cols) as f64 };
        memory
            .admit((size_of::<Entry>() + size_of::<usize>()) as f64 * entries + target.footprint(kept), "the matrix")?;
        Ok(Self { rows, cols, stored })
    }
}

/// The entries that have been read so far.
struct Matrix<'a> {
    banner: Banner,
    sizes: Sizes,
    entries: Vec<Entry<'a>>,
    lines_read: usize,
    /// Whether a symmetric file has had an entry below, and one above, the diagonal.
    has_lower: bool,
    has_upper: bool,
}

/// It is parsed only when its turn comes, so that no second copy of the numbers is held.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// Its index in row-major order.
    place: usize,
    value: &'a [u8],
    is_negated: bool,
    /// The byte where its line starts.
    start: usize,
}

impl<'a> Matrix<'a> {
    /// `dense_places` gives the row and the column of each entry that comes without them.
    fn read_entry(
        &mut self,
        start: usize,
        line: &'a [u8],
        dense_places: &mut impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        let Sizes { rows, cols, stored } = self.sizes;
        if self.lines_read == stored {
            return Err(Error::invalid(format!("there are more than the {stored} entries stated")));
        }
        self.lines_read += 1;
        let ((row, col), value) = match (self.banner.storage, &cells(line)[..]) {
            (Storage::Dense, &[value]) => (dense_places.next().expect("fewer than all are read"), value),
            (Storage::Coordinates, &[row, col, value]) => ((index(row, rows)?, index(col, cols)?), value),
            (Storage::Pattern, &[row, col]) => ((index(row, rows)?, index(col, cols)?), &b"1"[..]),
            _ => return Err(Error::invalid(format!("`{}` is not one entry", shown(line)))),
        };
        self.entries.push(Entry { place: row * cols + col, value, is_negated: false, start });
        if self.banner.symmetry == Symmetry::General || row == col {
            return Ok(());
        }
        self.has_lower |= row > col;
        self.has_upper |= row < col;
        if self.has_lower && self.has_upper {
            return Err(Error::invalid("a symmetric file stores one triangle, and this has both"));
        }
        let is_negated = self.banner.symmetry == Symmetry::Skew;
        self.entries.push(Entry { place: col * cols + row, value, is_negated, start });
        Ok(())
    }

    /// Gives the matrix's numbers, and the indices of those that the file has. Entries at one place add up, as in SciPy.
    fn push_by_rows(mut self, text: &[u8], numbers: &mut impl Collector) -> Result<Vec<usize>> {
        self.entries.sort_unstable_by_key(|entry| entry.place);
        let stays_sparse = self.banner.stays_sparse;
        let mut indices = Vec::new();
        let mut next = 0;
        for run in self.entries.chunk_by(|a, b| a.place == b.place) {
            let first = run[0];
            if stays_sparse {
                indices.push(first.place);
            } else {
                (next..first.place).for_each(|_| numbers.push_word(false, 0));
                next = first.place + 1;
            }
            if run.len() == 1 && !first.is_negated {
                numbers.push_saved(first.value).map_err(|error| at_line(text, first.start, error))?;
                continue;
            }
            let mut sum = RBig::ZERO;
            for entry in run {
                sum += entry.parse(numbers).map_err(|error| at_line(text, entry.start, error))?;
            }
            numbers.push_number(sum.into()).map_err(|error| at_line(text, first.start, error))?;
        }
        if !stays_sparse {
            (next..self.sizes.rows * self.sizes.cols).for_each(|_| numbers.push_word(false, 0));
        }
        Ok(indices)
    }
}

impl Entry<'_> {
    fn parse(&self, numbers: &impl Collector) -> Result<RBig> {
        numbers.check_saved(self.value)?;
        let value = numbers.parse(utf8(self.value)?)?.into_fraction();
        Ok(if self.is_negated { -value } else { value })
    }
}

/// No valid line has more than three.
fn cells(line: &[u8]) -> Vec<&[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|cell| !cell.is_empty()).take(4).collect()
}

fn size(cell: &[u8]) -> Result<usize> {
    Ok(parse_size(utf8(cell)?)? as usize)
}

/// The file counts from 1, and the result from 0.
fn index(cell: &[u8], len: usize) -> Result<usize> {
    let index = size(cell)?;
    if !(1..=len).contains(&index) {
        return Err(Error::invalid(format!("the index {index} is not from 1 to {len}")));
    }
    Ok(index - 1)
}
