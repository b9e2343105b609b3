//! Grundy tables on the device, in blocks of heaps short enough for any watchdog.

use super::program::{Arithmetic, program};
use super::recording::{LANES, PASS_BUDGET, Recording};
use crate::arith::Buffer;
use crate::error::Result;
use crate::kernel::Grundy;
use bytemuck::{Pod, Zeroable};

/// Values per set of options, as in `grundy/shared.wgsl`.
const WINDOW: usize = 32 * LANES;
/// Loop passes of all workgroups in a dispatch: well under a second on the weakest GPU.
const DISPATCH_PASSES: usize = 1 << 22;
/// With fewer games than this, a survey spreads each dense one over the device.
const FEW_GAMES: usize = 64;
/// The most heaps in a surveyed block, and an eighth of the least table before one.
const SURVEY_BLOCK: usize = 256;

/// `Game` in `grundy/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Game {
    lists_at: [u32; 3],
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
        let (rules, largest) = (&request.rules, request.known.iter().max().map_or(0, |&value| value as usize));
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

    /// If each take has so many `splits` to mark.
    fn passes(self, splits: usize) -> usize {
        self.windows * (12 + self.listed_takes / LANES + self.splitting_takes * (8 + splits / LANES))
    }
}

pub fn fits(request: &Grundy, binding_bytes: usize) -> bool {
    4 * request.len <= binding_bytes && Cost::of(request).passes(request.len / 2) <= 2 * PASS_BUDGET
}

pub fn run(recording: &mut Recording, requests: &[&Grundy]) -> Result<Vec<Buffer<u32>>> {
    let lists = |request: &Grundy| {
        request.rules.leave_none.len() + request.rules.leave_one.len() + request.rules.leave_two.len()
    };
    let largest =
        requests.iter().map(|request| 4 * request.len.max(lists(request))).fold(size_of::<Game>(), usize::max);
    let mut tables = Vec::new();
    for batch in requests.chunks((recording.binding_bytes() / largest).max(1)) {
        tables.extend(run_batch(recording, batch)?);
    }
    Ok(tables)
}

fn run_batch(recording: &mut Recording, requests: &[&Grundy]) -> Result<Vec<Buffer<u32>>> {
    let (mut takes, mut rare_heaps, mut total_len) = (Vec::new(), Vec::new(), 0);
    let describe = |request: &&Grundy| {
        let lists_at = [&request.rules.leave_none, &request.rules.leave_one, &request.rules.leave_two].map(|list| {
            takes.extend_from_slice(list);
            (takes.len() - list.len()) as u32
        });
        let mut game = Game {
            lists_at,
            takes_end: takes.len() as u32,
            unequal: request.rules.unequal.into(),
            values_at: total_len as u32,
            known: request.known.len() as u32,
            len: request.len as u32,
            ..Game::zeroed()
        };
        if let Some(sparsity) = request.sparsity() {
            (game.mask, game.take_parity, game.rare_at) =
                (sparsity.mask, sparsity.take_parity, rare_heaps.len() as u32);
            rare_heaps.extend(sparsity.rare_heaps(request.known.iter().copied()));
            game.rare_end = rare_heaps.len() as u32;
            rare_heaps.resize(rare_heaps.len() + 1 + (request.len - request.known.len()) / 16, 0);
            game.rare_limit = rare_heaps.len() as u32;
        }
        total_len += request.len;
        game
    };
    let games: Vec<Game> = requests.iter().map(describe).collect();
    let values = recording.allocate(4 * total_len);
    for (request, game) in requests.iter().zip(&games) {
        recording.write(&values, 4 * game.values_at as usize, bytemuck::cast_slice(&request.known));
    }

    let cost = requests.iter().map(|request| Cost::of(request)).fold(Cost::default(), Cost::max);
    let dense = games.iter().filter(|game| game.mask == 0 && game.lists_at[2] < game.takes_end).count();
    let far_bytes = 4 * games.len() * SURVEY_BLOCK * LANES;
    let may_survey = dense > 0 && games.len() < FEW_GAMES && far_bytes <= recording.binding_bytes();
    let far_sets = recording.allocate(if may_survey { far_bytes } else { 0 });
    let (descriptors, takes, rare_heaps) =
        (recording.upload(&games), recording.upload(&takes), recording.upload(&rare_heaps));
    let buffers = [&descriptors, &takes, &values, &rare_heaps, &far_sets];

    let mut heap = requests.iter().map(|request| request.known.len()).fold(usize::MAX, usize::min);
    let end = requests.iter().map(|request| request.len).fold(0, usize::max);
    while heap < end {
        // Sparse games too are budgeted for their worst case, in which every split is looked at.
        let passes = cost.passes(heap / 2 + SURVEY_BLOCK);
        let mut block = (PASS_BUDGET.min(DISPATCH_PASSES / games.len()) / passes).max(1);
        let surveyed = may_survey && heap >= 8 * SURVEY_BLOCK;
        if surveyed {
            let only_near = dense == games.len() && cost.windows == 1;
            block = if only_near { PASS_BUDGET / cost.passes(SURVEY_BLOCK) } else { block };
            block = block.min(DISPATCH_PASSES / (dense * passes)).clamp(1, SURVEY_BLOCK);
        }
        let params = [heap, end.min(heap + block), surveyed.into()].map(|param| param as u32);
        if surveyed {
            let survey = program!("grundy/shared", "grundy/survey", Arithmetic::None);
            recording.dispatch(survey, games.len() * block.min(end - heap), &params, &buffers)?;
        }
        recording.dispatch(
            program!("grundy/shared", "grundy/heaps", Arithmetic::None),
            games.len(),
            &params,
            &buffers,
        )?;
        recording.submit();
        heap += block;
    }

    let first_new = games[0].known as usize;
    recording.read_back(&[(&values, 4 * first_new..4 * total_len)], |downloads| {
        let values: &[u32] = bytemuck::cast_slice(downloads[0]);
        let at = |game: &Game, heap: u32| (game.values_at + heap) as usize - first_new;
        games.iter().map(|game| Buffer::copy_of(&values[at(game, game.known)..at(game, game.len)])).collect()
    })
}
