//! The sizes at which the CPU's kernels change their methods.

/// Any values give the same answers, and only the time depends on them.
///
/// So tests lower them to reach every method at small sizes, and the `methods` benchmark forces one method at a time.
#[derive(Clone, Copy, Debug)]
pub struct Cutoffs {
    /// From this harmonic mean of a matrix product's three sizes on, a level of Strassen's method is used.
    pub strassen_size: BySizeOfModulus,
    /// A matrix product with fewer multiply-adds is not shared between threads.
    pub task_terms: usize,
    /// A triangular system is shared between threads only if each gets this many columns.
    pub task_cols: usize,
    /// A matrix with fewer entries is copied by one thread.
    pub parallel_copy_entries: usize,
    /// Up to this order, and at most 96, a stack modulo a narrow prime is factored with a matrix in each lane.
    pub lane_order: usize,
    /// Up to this order, and at most 16, a determinant modulo a prime is found by condensation if no factors are needed.
    pub condensation_order: usize,
    /// From this order on, a symmetric matrix is eliminated in one triangle.
    pub symmetric_order: usize,
    /// From this size on, a matrix modulo 2 is packed into bits.
    pub bits_size: usize,
    /// Rows up to this long are shifted by Pascal's rule, even where factorials could be inverted.
    pub pascal_len: usize,
    /// Subset sums over at most this many values are done by one thread, a bit at a time.
    pub subset_task_len: usize,
}

/// A cutoff for each inner loop of the matrix product.
#[derive(Clone, Copy, Debug)]
pub struct BySizeOfModulus {
    pub to_16_bits: usize,
    pub to_31_bits: usize,
    pub wide: usize,
}

impl Default for Cutoffs {
    fn default() -> Self {
        Self {
            // Measured on Zen 3.
            strassen_size: BySizeOfModulus { to_16_bits: 700, to_31_bits: 380, wide: 250 },
            task_terms: 1 << 20,
            task_cols: 128,
            parallel_copy_entries: 512 * 512,
            lane_order: 96,
            condensation_order: 16,
            symmetric_order: 48,
            bits_size: 64,
            pascal_len: 32,
            subset_task_len: 1 << 12,
        }
    }
}

#[cfg(any(test, feature = "internals"))]
impl Cutoffs {
    pub fn with_strassen_size(self, size: usize) -> Self {
        Self { strassen_size: BySizeOfModulus { to_16_bits: size, to_31_bits: size, wide: size }, ..self }
    }
}

#[cfg(test)]
impl Cutoffs {
    /// Those that use the methods for large inputs, and threads, wherever they are possible.
    pub fn lowest() -> Self {
        Self {
            strassen_size: BySizeOfModulus { to_16_bits: 0, to_31_bits: 0, wide: 0 },
            task_terms: 0,
            task_cols: 0,
            parallel_copy_entries: 0,
            lane_order: 0,
            condensation_order: 0,
            symmetric_order: 0,
            bits_size: 0,
            pascal_len: 0,
            subset_task_len: 0,
        }
    }

    /// Those that use the methods for small inputs wherever they are possible.
    pub fn highest() -> Self {
        Self {
            task_terms: usize::MAX,
            task_cols: usize::MAX,
            parallel_copy_entries: usize::MAX,
            lane_order: usize::MAX,
            condensation_order: usize::MAX,
            symmetric_order: usize::MAX,
            bits_size: usize::MAX,
            pascal_len: usize::MAX,
            subset_task_len: usize::MAX,
            ..Self::default().with_strassen_size(usize::MAX)
        }
    }
}
