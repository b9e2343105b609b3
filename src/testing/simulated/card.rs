//! A card with one queue, and the host thread that feeds it.

use super::{noise, shaders};
use crate::error::Result;
use crate::gpu::driver::{BufferId, Command, Dispatch, Driver, Watch};
use crate::gpu::{Capacity, Gpu, Program, SUBMISSION_TIME, Tuning};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

const DISPATCH_SECONDS: f64 = 3e-6;
/// Half passes on the host, and half before the card starts.
const SUBMISSION_SECONDS: f64 = 40e-6;
const RECORDING_SECONDS: f64 = 2e-6;
const HOST_COPY_BYTES_PER_SECOND: f64 = 25e9;
const GROUPS_PER_UNIT: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub name: &'static str,
    units: f64,
    lanes_per_unit: f64,
    hertz: f64,
    /// Of its memory and of its link, in bytes a second.
    memory_rate: f64,
    link_rate: f64,
    pub budget_bytes: u64,
    /// No panel's first rows hold its pivots.
    pub pivots_are_last: bool,
}

impl Card {
    pub const H100: Self = Self {
        name: "H100",
        units: 132.0,
        lanes_per_unit: 128.0,
        hertz: 1.98e9,
        memory_rate: 3000e9,
        link_rate: 25e9,
        budget_bytes: 60 << 30,
        pivots_are_last: false,
    };
    const RTX_4090: Self = Self {
        name: "RTX 4090",
        units: 128.0,
        lanes_per_unit: 128.0,
        hertz: 2.5e9,
        memory_rate: 1000e9,
        link_rate: 20e9,
        budget_bytes: 18 << 30,
        pivots_are_last: false,
    };
    pub const RTX_3060: Self = Self {
        name: "RTX 3060",
        units: 28.0,
        lanes_per_unit: 128.0,
        hertz: 1.8e9,
        memory_rate: 360e9,
        link_rate: 12e9,
        budget_bytes: 9 << 30,
        pivots_are_last: false,
    };
    pub const M2: Self = Self {
        name: "M2",
        units: 10.0,
        lanes_per_unit: 128.0,
        hertz: 1.4e9,
        memory_rate: 100e9,
        link_rate: 30e9,
        budget_bytes: 8 << 30,
        pivots_are_last: false,
    };
    /// The one in a desktop Ryzen.
    pub const WEAK_RADEON: Self = Self {
        name: "Radeon, 2 units",
        units: 2.0,
        lanes_per_unit: 64.0,
        hertz: 2.2e9,
        memory_rate: 50e9,
        link_rate: 10e9,
        budget_bytes: 4 << 30,
        pivots_are_last: false,
    };
    const UHD_600: Self = Self {
        name: "UHD 600",
        units: 2.0,
        lanes_per_unit: 48.0,
        hertz: 0.65e9,
        memory_rate: 20e9,
        link_rate: 5e9,
        budget_bytes: 4 << 30,
        pivots_are_last: false,
    };
    pub const ALL: [Self; 6] = [Self::H100, Self::RTX_4090, Self::RTX_3060, Self::M2, Self::WEAK_RADEON, Self::UHD_600];

    /// The real backend on this card, and what the card sees of it.
    pub fn open(self) -> (Gpu, SimulatedCard) {
        let card = SimulatedCard(Arc::new(Mutex::new(State {
            card: self,
            random: fastrand::Rng::with_seed(self.budget_bytes),
            slowness: 1.0,
            host_time: 0.0,
            idle_from: 0.0,
            in_flight: VecDeque::new(),
            buffers: HashMap::new(),
            log: Log::default(),
        })));
        let tuning = Tuning::new(Capacity::new(u64::MAX, self.budget_bytes), SUBMISSION_TIME);
        (Gpu::new(Box::new(card.clone()), tuning), card)
    }

    fn seconds(self, dispatch: &Dispatch) -> f64 {
        let demand = shaders::demand(dispatch);
        let computing = 256.0 * demand.instructions / (self.units * self.lanes_per_unit * self.hertz);
        let waiting = (demand.serial_cycles / (self.units * GROUPS_PER_UNIT)).max(demand.longest_cycles) / self.hertz;
        DISPATCH_SECONDS + waiting.max(computing + demand.bytes / self.memory_rate)
    }
}

/// Times are in seconds.
#[derive(Debug, Default)]
pub struct Log {
    pub longest_submission: f64,
    pub most_in_flight: usize,
    pub most_bytes: usize,
    /// What the host copied into and out of chunks while the card had dispatches to run.
    pub overlapped_bytes_up: usize,
    pub overlapped_bytes_down: usize,
}

struct Submission {
    end: f64,
    has_dispatches: bool,
}

struct State {
    card: Card,
    random: fastrand::Rng,
    slowness: f64,
    host_time: f64,
    /// When the card will have finished all that it has been given.
    idle_from: f64,
    /// The submissions that the host has not waited for.
    in_flight: VecDeque<Submission>,
    buffers: HashMap<BufferId, usize>,
    log: Log,
}

impl State {
    /// Lets the host copy, and gives the bytes if the card was computing when it began.
    fn copy(&mut self, bytes: usize) -> usize {
        let is_computing =
            self.in_flight.iter().any(|submission| submission.has_dispatches && submission.end > self.host_time);
        self.host_time += bytes as f64 / HOST_COPY_BYTES_PER_SECOND;
        if is_computing { bytes } else { 0 }
    }
}

#[derive(Clone)]
pub struct SimulatedCard(Arc<Mutex<State>>);

impl SimulatedCard {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Since the last call.
    pub fn take_log(&self) -> Log {
        std::mem::take(&mut self.state().log)
    }

    /// From now on its dispatches take so many times as long, as if it were shared.
    pub fn set_slowness(&self, slowness: f64) {
        self.state().slowness = slowness;
    }
}

impl Driver for SimulatedCard {
    fn now(&self) -> Duration {
        Duration::from_secs_f64(self.state().host_time)
    }

    fn watch(&self) -> Watch {
        Box::new(|| Ok(()))
    }

    fn reset(&mut self) {
        self.state().buffers.clear();
        self.state().in_flight.clear();
    }

    fn create(&mut self, buffer: BufferId, bytes: usize) {
        let state = &mut *self.state();
        state.buffers.insert(buffer, bytes);
        state.log.most_bytes = state.log.most_bytes.max(state.buffers.values().sum());
    }

    fn destroy(&mut self, buffer: BufferId) {
        assert!(self.state().in_flight.is_empty(), "a buffer may still be in use");
        self.state().buffers.remove(&buffer).expect("it exists");
    }

    fn compile(&mut self, _: Program, _: usize) -> Result<()> {
        Ok(())
    }

    fn fill(&mut self, _: usize, _: usize, pieces: &[&[u8]]) -> Result<()> {
        let state = &mut *self.state();
        state.log.overlapped_bytes_up += state.copy(pieces.iter().map(|piece| piece.len()).sum());
        Ok(())
    }

    /// Only the small pieces are written, among which are the flags of an elimination that is stuck.
    fn drain(&mut self, _: usize, mut pieces: Vec<&mut [u8]>) -> Result<()> {
        let state = &mut *self.state();
        if state.card.pivots_are_last {
            pieces.iter_mut().filter(|piece| piece.len() < 1 << 16).for_each(|piece| piece.fill(1));
        }
        state.log.overlapped_bytes_down += state.copy(pieces.iter().map(|piece| piece.len()).sum());
        Ok(())
    }

    fn submit(&mut self, commands: &[Command]) -> Result<()> {
        let state = &mut *self.state();
        let mut in_kernels = 0.0;
        let mut copying = 0.0;
        for command in commands {
            match command {
                Command::Upload(copy) | Command::Download(copy) => {
                    assert!(copy.offset + copy.bytes <= state.buffers[&copy.buffer]);
                    copying += DISPATCH_SECONDS + copy.bytes as f64 / state.card.link_rate;
                }
                Command::Dispatch(dispatch) | Command::TimedDispatch(dispatch) => {
                    assert!(dispatch.buffers.iter().all(|storage| storage.bytes <= state.buffers[&storage.buffer]));
                    in_kernels += state.card.seconds(dispatch) * state.slowness * noise(&mut state.random);
                }
                Command::Clear(_) | Command::CheckStatus => {}
            }
        }
        state.host_time += SUBMISSION_SECONDS / 2.0 + RECORDING_SECONDS * commands.len() as f64;
        state.idle_from = state.idle_from.max(state.host_time + SUBMISSION_SECONDS / 2.0) + in_kernels + copying;
        state.in_flight.push_back(Submission { end: state.idle_from, has_dispatches: in_kernels > 0.0 });
        state.log.longest_submission = state.log.longest_submission.max(in_kernels + copying);
        state.log.most_in_flight = state.log.most_in_flight.max(state.in_flight.len());
        Ok(())
    }

    fn wait(&mut self) -> Result<Option<Duration>> {
        let state = &mut *self.state();
        state.host_time = state.host_time.max(state.in_flight.pop_front().expect("something is in flight").end);
        Ok(None)
    }
}
