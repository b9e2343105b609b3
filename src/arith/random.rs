//! The generator behind `random` arrays.

const INCREMENT: u64 = 0x9E37_79B9_7F4A_7C15;

/// The SplitMix64 stream from a state. Its outputs are part of the job format.
#[derive(Clone, Copy)]
pub struct SplitMix64(pub u64);

impl SplitMix64 {
    /// The output at `index`, counting from 0.
    #[inline]
    pub fn at(self, index: usize) -> u64 {
        let Self(seed) = self;
        let state = seed.wrapping_add(INCREMENT.wrapping_mul(index as u64 + 1));
        // Keeps loops over this scalar: vectors without a 64-bit multiplication are three times slower.
        let state = std::hint::black_box(state);
        let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }
}
