//! Winograd's form of Strassen's method: seven half-size products in place of eight.

use super::product::Combine::{Minus, Plus, TakenFrom};
use super::product::{ALIGN, Scheme, sub_product_packed};
use super::view::{Block, BlockMut};
use crate::arith::Buffer;
use crate::cpu::simd::{Simd, vectorized};

/// C -= A B on one thread.
pub fn sub_product<P: Scheme>(scheme: P, c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>) {
    let (rows, depth, cols) = (c.rows(), a.cols(), c.cols());
    if rows * depth * cols == 0 {
        return;
    }
    // The product saved is weighed against additions on all three faces.
    let harmonic_mean = 3 * rows * depth * cols / (rows * depth + depth * cols + cols * rows);
    if harmonic_mean < P::STRASSEN_SIZE {
        return vectorized!(scheme.simd(), sub_product_packed(scheme, c, a, b));
    }
    let (even_depth, even_cols) = (depth - depth % (2 * ALIGN), cols - cols % (2 * ALIGN));
    let ((c, c_last_row), (a, a_last_row)) = (c.split_rows(rows - rows % 2), a.split_rows(rows - rows % 2));
    sub_product(scheme, c_last_row, a_last_row, b);
    let ((mut c, c_last_cols), (b, b_last_cols)) = (c.split_cols(even_cols), b.split_cols(even_cols));
    sub_product(scheme, c_last_cols, a, b_last_cols);
    let ((a, a_last_terms), (b, b_last_terms)) = (a.split_cols(even_depth), b.split_rows(even_depth));
    sub_product(scheme, c.reborrow(), a_last_terms, b_last_terms);
    sub_seven_products(scheme, c, a, b);
}

fn sub_seven_products<P: Scheme>(scheme: P, c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>) {
    let ([a11, a12, a21, a22], [b11, b12, b21, b22]) = (a.quadrants(), b.quadrants());
    let [mut c11, mut c12, mut c21, mut c22] = c.quadrants();
    let padded = |block: Block<P::Word>| Buffer::scratch(block.rows() * (block.cols() + ALIGN));
    let (mut s, mut t, mut m) = (padded(a11), padded(b11), padded(c11.shared()));
    let view = |words, cols: usize| BlockMut::new(words, cols, cols + ALIGN);
    let (mut s, mut t, mut m) = (view(&mut s, a11.cols()), view(&mut t, b11.cols()), view(&mut m, b11.cols()));

    // The target is first set to `x`, if that is given.
    let combine = |target: &mut BlockMut<P::Word>, x: Option<Block<P::Word>>, how, y: Block<P::Word>| {
        vectorized!(scheme.simd(), {
            for row in 0..target.rows() {
                if let Some(x) = x {
                    target.row(row).copy_from_slice(x.row(row));
                }
                scheme.combine(target.row(row), how, y.row(row));
            }
        })
    };
    let add = |target: &mut BlockMut<P::Word>, m: &BlockMut<P::Word>| combine(target, None, Plus, m.shared());
    let clear = |m: &mut BlockMut<P::Word>| (0..m.rows()).for_each(|row| bytemuck::fill_zeroes(m.row(row)));
    let product =
        |c: &mut BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>| sub_product(scheme, c.reborrow(), a, b);

    combine(&mut s, Some(a21), Plus, a22);
    combine(&mut t, Some(b12), Minus, b11);
    clear(&mut m);
    product(&mut m, s.shared(), t.shared());
    add(&mut c12, &m);
    add(&mut c22, &m);

    clear(&mut m);
    product(&mut m, a11, b11);
    add(&mut c11, &m);
    product(&mut c11, a12, b21);

    combine(&mut s, None, Minus, a11);
    combine(&mut t, None, TakenFrom, b22);
    product(&mut m, s.shared(), t.shared());
    add(&mut c12, &m);

    combine(&mut s, None, TakenFrom, a12);
    product(&mut c12, s.shared(), b22);
    combine(&mut t, None, TakenFrom, b21);
    product(&mut c21, a22, t.shared());

    combine(&mut s, Some(a11), Minus, a21);
    combine(&mut t, Some(b22), Minus, b12);
    product(&mut m, s.shared(), t.shared());
    add(&mut c21, &m);
    add(&mut c22, &m);
}
