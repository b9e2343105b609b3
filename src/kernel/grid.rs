//! The kernel for games on a board.

/// A move from (i, j) to (i - down, j - left), if that is on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    pub down: i32,
    pub left: i32,
}

/// The Grundy value of each square, row-major.
#[derive(Debug)]
pub struct Grid {
    /// Neither is 0, and their product is at most [`Grid::MAX_SQUARES`].
    pub rows: usize,
    pub cols: usize,
    /// Moves fit on the board.
    pub steps: Vec<Move>,
    /// Moves that may be made any number of times over.
    pub rays: Vec<Move>,
    /// Coprime weights of i and j, whose sum, a square's level, every move lowers.
    pub weights: [usize; 2],
}

/// The squares of one level: `count` of them, each `weights[1]` rows after and `weights[0]` columns before the last.
pub struct Front {
    pub row: usize,
    pub col: usize,
    pub count: usize,
}

impl Grid {
    pub const MAX_SQUARES: usize = 1 << 30;

    pub fn levels(&self) -> usize {
        self.weights[0] * (self.rows - 1) + self.weights[1] * (self.cols - 1) + 1
    }

    /// The levels that have squares, ascending. The squares of one level do not depend on each other.
    pub fn fronts(&self) -> impl Iterator<Item = Front> {
        let [p, q] = self.weights;
        (0..self.levels()).filter_map(move |level| {
            let least = level.saturating_sub(q * (self.cols - 1)).div_ceil(p);
            let most = (level / p).min(self.rows - 1);
            let row = (least..=most).take(q).find(|row| (level - p * row).is_multiple_of(q))?;
            Some(Front { row, col: (level - p * row) / q, count: (most - row) / q + 1 })
        })
    }

    /// How often a move can be made in a row, at most.
    pub fn reach(&self, step: Move) -> usize {
        let times = |side: usize, by: i32| (side - 1).checked_div(by.unsigned_abs() as usize).unwrap_or(usize::MAX);
        times(self.rows, step.down).min(times(self.cols, step.left))
    }

    /// The lines into which a ray cuts the board: one for each square from which it leads off it.
    pub fn lines(&self, ray: Move) -> usize {
        let (down, left) = (ray.down.unsigned_abs() as usize, ray.left.unsigned_abs() as usize);
        self.rows * self.cols - (self.rows - down) * (self.cols - left)
    }

    /// Every value is below this: a square has fewer options.
    pub fn value_bound(&self) -> usize {
        1 + self.steps.len() + self.rays.iter().map(|&ray| self.reach(ray)).sum::<usize>()
    }

    /// The memory for a set of values on every line of every ray.
    pub fn set_bytes(&self) -> usize {
        self.rays.iter().map(|&ray| self.lines(ray)).sum::<usize>().saturating_mul(self.value_bound() / 8 + 72)
    }
}
