//! NumPy's `.npy` files.

use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::target::{Extent, Target};
use crate::memory::MemoryLimit;
use npyz::{DType, NpyFile, Order, TypeChar};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub fn read(bytes: &[u8], target: Target, memory: MemoryLimit, numbers: &mut impl Collector) -> Result<Extent> {
    check_header(bytes)?;
    let file = NpyFile::new(bytes).map_err(damaged)?;
    let shape: Vec<usize> = file.shape().iter().map(|&len| len as usize).collect();
    target.admit(&shape, memory)?;
    let (DType::Plain(kind), name) = (file.dtype(), file.dtype().descr()) else { return Err(unsupported()) };
    if file.len().saturating_mul(kind.size_field()) > bytes.len() as u64 {
        return Err(damaged("it is too short for its shape"));
    }
    let mut integer = |value: i128| {
        numbers.push_word(value < 0, value.unsigned_abs() as u64);
        Ok(())
    };
    macro_rules! integers {
        ($type:ty) => {
            entries(file, &shape, |value: $type| integer(value.into()))
        };
    }
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool, 1) => integers!(bool),
        (TypeChar::Int, 1) => integers!(i8),
        (TypeChar::Int, 2) => integers!(i16),
        (TypeChar::Int, 4) => integers!(i32),
        (TypeChar::Int, 8) => integers!(i64),
        (TypeChar::Uint, 1) => integers!(u8),
        (TypeChar::Uint, 2) => integers!(u16),
        (TypeChar::Uint, 4) => integers!(u32),
        (TypeChar::Uint, 8) => integers!(u64),
        (TypeChar::Float, 4) => entries(file, &shape, |value: f32| float(value, f32::MANTISSA_DIGITS, numbers)),
        (TypeChar::Float, 8) => entries(file, &shape, |value: f64| float(value, f64::MANTISSA_DIGITS, numbers)),
        _ => Err(unsupported().at(format_args!("its type is {name}"))),
    }?;
    Ok(Extent::Shape(shape))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("it is not a whole .npy file: {}", crate::error::excerpt(&cause.to_string())))
}

fn unsupported() -> Error {
    Error::invalid("only integers, booleans, float32 and float64 are read from .npy; save big integers as text")
}

/// The library's parser recurses, and multiplies the axes unchecked. A plain array's header gives it no trouble.
fn check_header(bytes: &[u8]) -> Result<()> {
    let header = match bytes[MAGIC.len()..] {
        [1, _, low, high, ..] => bytes[10..].get(..u16::from_le_bytes([low, high]).into()),
        [_, _, low, high, 0, 0, ..] => bytes[12..].get(..u16::from_le_bytes([low, high]).into()),
        _ => None,
    };
    let header = String::from_utf8_lossy(header.ok_or_else(|| damaged("its header is cut short"))?);
    let numbers = header.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
    if header.matches(['(', '[', '{']).count() > 2 {
        return Err(unsupported());
    } else if numbers.map(|number| number.max(1.0)).product::<f64>() > 1e18 {
        return Err(Error::limit("its shape is too large for memory"));
    }
    Ok(())
}

/// Visits the entries row by row, in whichever order they are stored.
fn entries<T: npyz::Deserialize + Copy>(
    file: NpyFile<&[u8]>,
    shape: &[usize],
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (is_fortran, stored) = (file.order() == Order::Fortran, file.into_vec::<T>().map_err(damaged)?);
    // The place of an entry along each axis, last axis first.
    let places = |index: usize| {
        shape.iter().rev().scan(index, |rest, &len| Some((std::mem::replace(rest, *rest / len) % len, len)))
    };
    (0..stored.len()).try_for_each(|index| {
        let at = if is_fortran { places(index).fold(0, |at, (place, len)| at * len + place) } else { index };
        visit(stored[at]).map_err(|error| {
            let path: Vec<usize> = places(index).map(|(place, _)| place).collect();
            error.at(format_args!("at {}", crate::formats::inline::place(&Vec::from_iter(path.into_iter().rev()))))
        })
    })
}

/// A float stands for the shortest decimal that gives it, as Python prints it.
fn float<F: Into<f64> + std::fmt::Display + Copy>(value: F, digits: u32, numbers: &mut impl Collector) -> Result<()> {
    let wide: f64 = value.into();
    if wide.abs() >= 2f64.powi(digits as i32) {
        return Err(Error::invalid(format!(
            "the float {wide:e} may have lost digits; save the array with an integer type"
        )));
    } else if wide.fract() != 0.0 {
        return numbers.push(value.to_string().as_bytes());
    }
    numbers.push_word(wide < 0.0, wide.abs() as u64);
    Ok(())
}
