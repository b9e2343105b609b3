//! The minimum excludant.

/// Finds the least natural number that is not among some options, reusing its memory.
#[derive(Default)]
pub struct Mex {
    seen: Vec<bool>,
}

impl Mex {
    /// `count` is at least the number of distinct options.
    pub fn of(&mut self, count: usize, options: impl IntoIterator<Item = u32>) -> u32 {
        self.seen.clear();
        self.seen.resize(count + 1, false);
        for option in options {
            // A larger option cannot matter. It goes to the spare last entry, and leaves that unset.
            self.seen[count.min(option as usize)] |= (option as usize) < count;
        }
        self.seen.iter().take_while(|&&seen| seen).count() as u32
    }
}
