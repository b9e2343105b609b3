//! Times each method of a kernel beside the automatic choice, by moving one cutoff at a time.

use super::{Cpu, Cutoffs, Level};
use crate::kernel::examples::{dense_matrices, matrix_product, shift};
use crate::kernel::{Processor, Request};
use std::time::{Duration, Instant};

/// Primes for each inner loop of the matrix product. One transform prime serves the second, and several the others.
const MODULI: [u64; 4] = [65_521, 998_244_353, (1 << 31) - 1, (1 << 61) - 1];
/// Each method is repeated for this long, and at least twice.
const TIME_FOR_EACH: Duration = Duration::from_millis(50);
/// Stacks have about this many entries.
const STACK_ENTRIES: usize = 1 << 18;

/// A choice between two methods.
struct Problem {
    name: &'static str,
    sizes: &'static [usize],
    /// From a modulus and a size.
    request: fn(u64, usize) -> Request,
    /// The method for small sizes, and the one for large sizes.
    methods: [Method; 2],
    has_wide_moduli: bool,
}

struct Method {
    name: &'static str,
    /// Those that force it at this size.
    cutoffs: fn(usize) -> Cutoffs,
}

fn problems() -> [Problem; 4] {
    [
        Problem {
            name: "matrix product",
            sizes: &[128, 192, 256, 384, 512, 768, 1024],
            request: |m, order| matrix_product(m, order, order, order),
            methods: [
                Method { name: "classical", cutoffs: |_| Cutoffs::default().with_strassen_size(usize::MAX) },
                Method { name: "one Strassen level", cutoffs: |order| Cutoffs::default().with_strassen_size(order) },
            ],
            has_wide_moduli: true,
        },
        Problem {
            name: "stack of determinants",
            sizes: &[4, 16, 32, 64, 80, 96],
            request: |m, order| dense_matrices(m, order, (STACK_ENTRIES / (order * order)).next_multiple_of(16)),
            methods: [
                Method { name: "one in each lane", cutoffs: |lane_order| Cutoffs { lane_order, ..Cutoffs::default() } },
                Method { name: "one at a time", cutoffs: |_| Cutoffs { lane_order: 0, ..Cutoffs::default() } },
            ],
            has_wide_moduli: false,
        },
        Problem {
            name: "lone determinant",
            sizes: &[2, 4, 8, 12, 16],
            request: |m, order| dense_matrices(m, order, 1),
            methods: [
                Method {
                    name: "condensation",
                    cutoffs: |condensation_order| Cutoffs { condensation_order, ..Cutoffs::default() },
                },
                Method { name: "recursive LU", cutoffs: |_| Cutoffs { condensation_order: 0, ..Cutoffs::default() } },
            ],
            has_wide_moduli: true,
        },
        Problem {
            name: "shift of 64 rows",
            sizes: &[8, 16, 32, 64, 128],
            request: |m, len| shift(m, 64, len, false),
            methods: [
                Method { name: "Pascal's rule", cutoffs: |pascal_len| Cutoffs { pascal_len, ..Cutoffs::default() } },
                Method { name: "factorials", cutoffs: |_| Cutoffs { pascal_len: 0, ..Cutoffs::default() } },
            ],
            has_wide_moduli: true,
        },
    ]
}

/// The least time of several runs.
fn microseconds(request: &Request, cutoffs: Cutoffs) -> f64 {
    let mut cpu = Cpu::new(Level::best()).with_cutoffs(cutoffs);
    let mut time = || cpu.run(&[request], false).expect("nothing cancels it").elapsed;
    let started = Instant::now();
    let mut least = time().min(time());
    while started.elapsed() < TIME_FOR_EACH {
        least = least.min(time());
    }
    least.as_secs_f64() * 1e6
}

fn print_rows(problem: &Problem) {
    for m in MODULI.into_iter().filter(|&m| problem.has_wide_moduli || m <= 1 << 31) {
        for &size in problem.sizes {
            let request = (problem.request)(m, size);
            let automatic = microseconds(&request, Cutoffs::default());
            let mut row = format!("| {} | {} | {size} | {automatic:.2} |", problem.name, m.ilog2() + 1);
            let mut best = f64::INFINITY;
            for method in &problem.methods {
                let time = microseconds(&request, (method.cutoffs)(size));
                best = best.min(time);
                row += &format!(" {} | {time:.2} |", method.name);
            }
            println!("{row} {:.2} |", automatic / best);
        }
    }
}

/// Prints the table, in Markdown, for the problems whose names contain all the `filters`.
pub fn print_table(filters: &[String]) {
    println!("Microseconds on one thread, with {}. A ratio well above 1 shows a bad cutoff.\n", Level::best().name());
    println!("| problem | bits | size | automatic | first method | time | second method | time | automatic / best |");
    println!("|---|--:|--:|--:|---|--:|---|--:|--:|");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread starts");
    for problem in problems() {
        if filters.iter().all(|filter| problem.name.contains(filter)) {
            pool.install(|| print_rows(&problem));
        }
    }
}
