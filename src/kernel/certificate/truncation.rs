//! The value at a point x of a product without its coefficients from some degree on, in linear time.
//!
//! Below degree n, a b has the value: the sum over i of a(i) x^i times the prefix sum of b(j) x^j over j < n - i.
//! The pairs (i, j) with i + j < n form a triangle. For n = h + r, that is the rectangle i < h, j < r, whose sum is
//! the product of two prefixes' values, and two smaller triangles beside it. So the prefix sums are formed by halves,
//! which threads can share, and only once for each small triangle at the bottom, which is multiplied out.

use super::TASK_ENTRIES;
use super::extension::{Element, Evaluator, Extension};
use crate::arith::Word;
use std::collections::BTreeMap;

pub struct Truncation<'a, W> {
    extension: &'a Extension,
    at_point: &'a Evaluator<W>,
    degree: usize,
    /// Triangles up to this size are multiplied out.
    leaf_len: usize,
    /// The power of x for the size of each triangle.
    powers: BTreeMap<usize, Element>,
}

/// The values at x that belong to a triangle of size n.
struct Triangle {
    /// Of the first n coefficients of each factor.
    a: Element,
    b: Element,
    /// Of the first n coefficients of their product.
    product: Element,
}

/// The sizes h and r into which a triangle's size is cut. A power of two keeps the number of different sizes small.
fn parts(size: usize) -> (usize, usize) {
    let larger = size.next_power_of_two() / 2;
    (larger, size - larger)
}

impl<'a, W: Word> Truncation<'a, W> {
    /// For the coefficients below `degree`, at the `point` of `at_point`.
    pub fn new(extension: &'a Extension, point: &[u64], at_point: &'a Evaluator<W>, degree: usize) -> Self {
        let leaf_len = Self::leaf_len(extension);
        let mut truncation = Self { extension, at_point, degree, leaf_len, powers: BTreeMap::new() };
        truncation.add_powers(point, degree);
        truncation
    }

    /// This balances a leaf's own work against the products in the extension that join it to others.
    pub fn leaf_len(extension: &Extension) -> usize {
        (4 * extension.degree()).max(64)
    }

    fn add_powers(&mut self, point: &[u64], size: usize) {
        if self.powers.contains_key(&size) {
            return;
        }
        let power = if size <= self.leaf_len {
            self.extension.pow(point, size as u64)
        } else {
            let (h, r) = parts(size);
            self.add_powers(point, h);
            self.add_powers(point, r);
            self.extension.mul(&self.powers[&h], &self.powers[&r])
        };
        self.powers.insert(size, power);
    }

    /// x to the power of the degree.
    pub fn power(&self) -> &Element {
        &self.powers[&self.degree]
    }

    /// The value at x of a b without its coefficients from the degree on.
    pub fn evaluate(&self, a: &[W], b: &[W]) -> Element {
        if self.degree + 1 >= a.len() + b.len() {
            return self.extension.mul(&self.at_point.evaluate(a), &self.at_point.evaluate(b));
        }
        self.triangle(a, b, self.degree).product
    }

    /// Coefficients beyond the end of a factor are 0.
    fn triangle(&self, a: &[W], b: &[W], size: usize) -> Triangle {
        let extension = self.extension;
        let a = &a[..a.len().min(size)];
        let b = &b[..b.len().min(size)];
        if size <= self.leaf_len || a.is_empty() || b.is_empty() {
            let product = self.at_point.evaluate(&self.multiply_out(a, b, size));
            return Triangle { a: self.at_point.evaluate(a), b: self.at_point.evaluate(b), product };
        }
        let (h, r) = parts(size);
        let with_high_a = || self.triangle(a.get(h..).unwrap_or_default(), b, r);
        let with_high_b = || self.triangle(a, b.get(r..).unwrap_or_default(), h);
        let (high_a, high_b) = if size * self.leaf_len > TASK_ENTRIES {
            rayon::join(with_high_a, with_high_b)
        } else {
            (with_high_a(), with_high_b())
        };
        // Each triangle has evaluated the high part of one factor, and the low part of the other.
        let low_a = &high_b.a;
        let low_b = &high_a.b;
        let shifted = |value: &Element, by: usize| extension.mul(value, &self.powers[&by]);
        let triangles = extension.add(&shifted(&high_a.product, h), &shifted(&high_b.product, r));
        Triangle {
            a: extension.add(low_a, &shifted(&high_a.a, h)),
            b: extension.add(low_b, &shifted(&high_b.b, r)),
            product: extension.add(&extension.mul(low_a, low_b), &triangles),
        }
    }

    /// The coefficients of a b below `size`.
    fn multiply_out(&self, a: &[W], b: &[W], size: usize) -> Vec<W> {
        if a.is_empty() || b.is_empty() {
            return Vec::new();
        }
        let reversed: Vec<W> = b.iter().rev().copied().collect();
        let len = size.min(a.len() + b.len() - 1);
        (0..len).map(|k| W::truncate(self.extension.ring.coefficient(a, &reversed, k))).collect()
    }
}
