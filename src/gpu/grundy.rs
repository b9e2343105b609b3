//! Grundy tables on the device, in blocks of heaps as long as the loop budget and the device's pace allow.

use super::driver::Storage;
use super::kernels::GpuKernel;
use super::program::{Arithmetic, Program, Shader, shader_struct};
use super::{Capacity, LANES, Load, PASS_BUDGET, Recording};
use crate::arith::Buffer;
use crate::error::Result;
use crate::kernel::Grundy;
use bytemuck::Zeroable;

const HEAPS: Program = Shader::HEAPS.with(Arithmetic::None);
const SURVEY: Program = Shader::SURVEY.with(Arithmetic::None);
/// Values per set of options, as in `grundy/shared.wgsl`.
const WINDOW: usize = 32 * LANES;
/// The splits that a sparse game always looks at, as in `grundy/heaps.wgsl`.
const FIRST_SPLITS: usize = 512;
/// With fewer games than this, a survey spreads each dense one over the device.
const FEW_GAMES: usize = 64;
/// The most heaps in a surveyed block, and an eighth of the least table before one.
const SURVEY_BLOCK: usize = 256;

shader_struct! {
    struct Game is Game in HEAPS {
        leave_none_at: u32,
        leave_one_at: u32,
        leave_two_at: u32,
        takes_end: u32,
        unequal: u32,
        values_at: u32,
        known: u32,
        len: u32,
        mask: u32,
        take_parity: u32,
        rare_at: u32,
        rare_end: u32,
        rare_limit: u32,
    }
}

shader_struct! {
    struct Params is Params in HEAPS {
        first_heap: u32,
        end_heap: u32,
        surveyed: u32,
    }
}

/// What the loop passes of an invocation on one heap depend on.
#[derive(Clone, Copy, Default)]
struct Cost {
    listed_takes: usize,
    splitting_takes: usize,
    /// Enough for twice the largest known value.
    windows: usize,
}

impl Cost {
    fn of(request: &Grundy) -> Self {
        let rules = &request.rules;
        let largest = request.known.iter().max().map_or(0, |&value| value as usize);
        let listed_takes = rules.leave_none.len() + rules.leave_one.len();
        Self { listed_takes, splitting_takes: rules.leave_two.len(), windows: 1 + 2 * largest / WINDOW }
    }

    fn max(self, other: Self) -> Self {
        Self {
            listed_takes: self.listed_takes.max(other.listed_takes),
            splitting_takes: self.splitting_takes.max(other.splitting_takes),
            windows: self.windows.max(other.windows),
        }
    }

    /// The most passes for one heap, if each take has so many `splits` to mark.
    fn passes(self, splits: usize) -> usize {
        self.windows * (12 + self.listed_takes / LANES + self.splitting_takes * (8 + splits / LANES))
    }

    /// The passes if the heap's value lies in the first window. Only passes that load values count: the others are
    /// much quicker, and would make short tables promise a speed that long ones do not keep.
    fn least_passes(self, splits: usize) -> usize {
        2 + (self.listed_takes + self.splitting_takes * splits) / LANES
    }
}

impl GpuKernel for Grundy {
    fn fits(&self, capacity: Capacity) -> bool {
        4 * self.len <= capacity.binding_bytes && Cost::of(self).passes(self.len / 2) <= 2 * PASS_BUDGET
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Buffer<u32>],
    ) -> Result<()> {
        let lists = |request: &Grundy| {
            request.rules.leave_none.len() + request.rules.leave_one.len() + request.rules.leave_two.len()
        };
        let largest =
            requests.iter().map(|request| 4 * request.len.max(lists(request))).fold(size_of::<Game>(), usize::max);
        let mut found = outputs.iter_mut().map(|table| bytemuck::cast_slice_mut(table));
        for requests in requests.chunks((recording.binding_bytes() / largest).max(1)) {
            let batch = GameBatch::upload(recording, requests)?;
            let mut heap = requests.iter().map(|request| request.known.len()).fold(usize::MAX, usize::min);
            while heap < batch.end {
                heap = batch.add_block(recording, heap)?;
            }
            let first_new = batch.games.iter().map(|game| 4 * (game.values_at + game.known) as usize);
            recording.read_at(batch.values, first_new.zip(&mut found))?;
            recording.end_batch();
        }
        Ok(())
    }
}

struct GameBatch {
    games: Vec<Game>,
    costs: Vec<Cost>,
    /// At least the cost of any one game.
    worst: Cost,
    /// The length of the longest table.
    end: usize,
    dense_games: usize,
    may_survey: bool,
    values: Storage,
    /// The shaders' bindings, among them `values`.
    buffers: [Storage; 5],
}

impl GameBatch {
    fn upload(recording: &mut Recording, requests: &[&Grundy]) -> Result<Self> {
        let mut takes = Vec::new();
        let mut rare_heaps = Vec::new();
        let mut total_len = 0;
        let describe = |request: &&Grundy| {
            let [leave_none_at, leave_one_at, leave_two_at] =
                [&request.rules.leave_none, &request.rules.leave_one, &request.rules.leave_two].map(|list| {
                    takes.extend_from_slice(list);
                    (takes.len() - list.len()) as u32
                });
            let mut game = Game {
                leave_none_at,
                leave_one_at,
                leave_two_at,
                takes_end: takes.len() as u32,
                unequal: request.rules.unequal.into(),
                values_at: total_len as u32,
                known: request.known.len() as u32,
                len: request.len as u32,
                ..Game::zeroed()
            };
            if let Some(sparsity) = request.sparsity() {
                game.mask = sparsity.mask;
                game.take_parity = sparsity.take_parity;
                game.rare_at = rare_heaps.len() as u32;
                rare_heaps.extend(sparsity.rare_heaps(request.known.iter().copied()));
                game.rare_end = rare_heaps.len() as u32;
                rare_heaps.resize(rare_heaps.len() + 1 + (request.len - request.known.len()) / 16, 0);
                game.rare_limit = rare_heaps.len() as u32;
            }
            total_len += request.len;
            game
        };
        let games: Vec<Game> = requests.iter().map(describe).collect();
        let values = recording.allocate(4 * total_len)?;
        let known = requests.iter().map(|request| bytemuck::cast_slice(&request.known));
        recording.write_at(values, games.iter().map(|game| 4 * game.values_at as usize).zip(known))?;

        let dense_games = games.iter().filter(|game| game.mask == 0 && game.leave_two_at < game.takes_end).count();
        let far_bytes = 4 * games.len() * SURVEY_BLOCK * LANES;
        let may_survey = dense_games > 0 && games.len() < FEW_GAMES && far_bytes <= recording.binding_bytes();
        let far_sets = recording.allocate(if may_survey { far_bytes } else { 0 })?;
        let buffers =
            [recording.upload(&games)?, recording.upload(&takes)?, values, recording.upload(&rare_heaps)?, far_sets];
        let costs: Vec<Cost> = requests.iter().map(|request| Cost::of(request)).collect();
        let worst = costs.iter().copied().fold(Cost::default(), Cost::max);
        let end = requests.iter().map(|request| request.len).fold(0, usize::max);
        Ok(Self { games, costs, worst, end, dense_games, may_survey, values, buffers })
    }

    /// Adds a block of heaps from `first` to every table, and returns its end.
    fn add_block(&self, recording: &mut Recording, first: usize) -> Result<usize> {
        let count = self.games.len();
        let is_surveyed = self.may_survey && first >= 8 * SURVEY_BLOCK;
        // Sparse games too are budgeted for their worst case, in which every split is looked at.
        let with_all_splits = self.worst.passes(first / 2 + SURVEY_BLOCK);
        let has_only_near_splits = is_surveyed && self.dense_games == count && self.worst.windows == 1;
        let heap_passes = if has_only_near_splits { self.worst.passes(SURVEY_BLOCK) } else { with_all_splits };
        // A shorter block keeps the whole device busy, where a dispatch of fewer games would not.
        let block = PASS_BUDGET.min(recording.affordable_passes(HEAPS) / count) / heap_passes;
        let block = block.clamp(1, if is_surveyed { SURVEY_BLOCK } else { usize::MAX }).min(self.end - first);
        let end = first + block;
        let params = [Params { first_heap: first as u32, end_heap: end as u32, surveyed: is_surveyed.into() }];
        let params = bytemuck::cast_slice(&params);

        let is_dense = |game: usize| self.games[game].mask == 0;
        let new_heaps =
            |game: usize| first.max(self.games[game].known as usize)..end.min(self.games[game].len as usize);
        if is_surveyed {
            let least = |group: usize| {
                let game = group / block;
                let heap = first + group % block;
                let has_work = is_dense(game) && new_heaps(game).contains(&heap);
                if has_work { self.costs[game].least_passes(first / 2 - SURVEY_BLOCK) } else { 0 }
            };
            recording.dispatch(SURVEY, Load::uneven(count * block, &least, with_all_splits), params, &self.buffers)?;
        }
        let least = |game: usize| {
            let splits = match (is_dense(game), is_surveyed) {
                (true, true) => 0,
                (true, false) => first / 2,
                (false, _) => {
                    FIRST_SPLITS.min(first / 2) + (self.games[game].rare_end - self.games[game].rare_at) as usize
                }
            };
            new_heaps(game).len() * self.costs[game].least_passes(splits)
        };
        recording.dispatch(HEAPS, Load::uneven(count, &least, block * heap_passes), params, &self.buffers)?;
        Ok(end)
    }
}
