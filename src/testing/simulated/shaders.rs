//! What a dispatch asks of a card, from its shader and its `Params`.
//!
//! The counts of `det/update`, `ntt/stages` and the marks are those of the shaders compiled for sm_90. The others are
//! estimates, of which only the pivot search matters: a third of a millisecond for a panel at 2 GHz.

use crate::gpu::Arithmetic;
use crate::gpu::driver::Dispatch;

/// A load from device memory that the next instruction needs.
const LOAD_CYCLES: f64 = 500.0;

#[derive(Default)]
pub struct Demand {
    /// Of one invocation of each workgroup, added up.
    pub instructions: f64,
    /// Through device memory.
    pub bytes: f64,
    /// What each workgroup takes however idle the card is, added up, and the most of any.
    pub serial_cycles: f64,
    pub longest_cycles: f64,
}

impl Demand {
    fn add(&mut self, groups: f64, instructions: f64, bytes: f64, cycles: f64) {
        self.instructions += groups * instructions;
        self.bytes += groups * bytes;
        self.serial_cycles += groups * cycles;
        self.longest_cycles = self.longest_cycles.max(cycles);
    }
}

/// With `pivots_are_last`, every pivot search takes all the turns that it is given.
pub fn demand(dispatch: &Dispatch, pivots_are_last: bool) -> Demand {
    let param = |index: usize| f64::from(dispatch.params[index]);
    let is_wide = dispatch.program.arithmetic == Arithmetic::Wide;
    let word = if is_wide { 8.0 } else { 4.0 };
    let ring_cost = if is_wide { 7.2 } else { 1.0 };
    let mut demand = Demand::default();
    let (instructions, bytes, cycles) = match dispatch.program.shader.name {
        "det/small" => {
            let n = param(2);
            let products = n.powi(3) / 3.0 + 45.0 * n;
            (25.0 * ring_cost * products, 512.0 * n * n * word, 100.0 * ring_cost * products + LOAD_CYCLES * n * n)
        }
        "det/pivots" => {
            let rows = param(2) - param(3);
            let [turns_done, turns, turn_rows] = [6, 7, 8].map(param);
            let turns = if pivots_are_last { turns } else { (rows.min(32.0) + 1.0 - turns_done).clamp(0.0, turns) };
            let rows_cleared = if pivots_are_last { turn_rows } else { rows.min(64.0) };
            let cycles = LOAD_CYCLES + turns * (16_000.0 * ring_cost + 60.0 * rows_cleared);
            (cycles / 30.0, 0.0, cycles)
        }
        "det/multipliers" | "det/upper" => {
            let products = if param(2) - param(3) > 32.0 { 528.0 } else { 32.0 };
            (10.0 * ring_cost * products, 512.0 * 32.0 * word, 80.0 * products + 30.0 * ring_cost * products)
        }
        "det/update" => (512.0 * 7.1 * 1.25 * ring_cost, 8192.0 * word, 6000.0 * ring_cost),
        "linear/product" => {
            let terms = param(4) - param(3);
            (12.0 * ring_cost * terms, 256.0 * terms * word, LOAD_CYCLES * terms)
        }
        "ntt/stages" => (2.0 * 112.0 * param(7), 8192.0, 1000.0 * param(7)),
        "ntt/load" | "ntt/store" => (60.0 * (ring_cost + param(2)), 512.0 * (word + 2.0 * param(2)), 4.0 * LOAD_CYCLES),
        "ntt/leaves" => (400.0, 3072.0, 4.0 * LOAD_CYCLES),
        "ntt/chunk_products" => (64.0 * 20.0 * ring_cost, 0.0, 64.0 * 100.0),
        "ntt/chunk_scan" => (5000.0, 0.0, LOAD_CYCLES * (3.0 * param(5) / 16384.0 + 100.0)),
        "ntt/factorials" => (300.0 * 20.0 * ring_cost, 65536.0 * word, 128.0 * LOAD_CYCLES),
        "grundy/heaps" => {
            // The games are dense, and in the order of a sweep: a digit of the index has a split if it is 4 or more.
            let heaps = param(1) - param(0);
            for game in dispatch.groups.clone() {
                let takes = f64::from((game & 0o4444).count_ones());
                let marks = heaps * takes * (param(0) + param(1)) / 4.0;
                let passes = marks / 256.0 + heaps * (4.0 + takes);
                demand.add(1.0, 37.0 * passes, 8.0 * marks, LOAD_CYCLES * passes);
            }
            return demand;
        }
        // Only the self-test has these.
        "grundy/survey" | "grundy/grid" | "linear/solve_panel" => (1000.0, 0.0, 10.0 * LOAD_CYCLES),
        other => panic!("{other} has no model"),
    };
    demand.add(dispatch.groups.len() as f64, instructions, bytes, cycles);
    demand
}
