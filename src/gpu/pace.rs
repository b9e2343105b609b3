//! How much work fits in one submission, by the speeds that this device has shown.
//!
//! A watchdog resets a card whose submission takes about 2 s, and cards differ in speed a thousandfold. So work is
//! counted in *passes*, each about one loop pass of an invocation with a modular product in it. A dispatch takes at most
//! its passes over all workgroups at the program's throughput, plus the passes of one workgroup at its serial speed.
//!
//! Each program starts with the speeds of the weakest card. A submission that is done within some time proves that each
//! program in it is at least fast enough to have had all that time to itself. Only such speeds are taken up.

use super::program::ProgramKey;
use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

/// About a tenth of what is calculated for a Radeon with 2 compute units.
const WEAKEST: Speed = Speed { total: 1e6, serial: 5e5 };

/// The work of a kernel.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub groups: usize,
    /// The most passes of a workgroup, by which dispatches are cut.
    pub most: usize,
    /// The passes that a workgroup is sure to make, by which speeds are measured.
    least: Least<'a>,
}

#[derive(Clone, Copy)]
enum Least<'a> {
    Each(usize),
    ByGroup(&'a dyn Fn(usize) -> usize),
}

impl<'a> Load<'a> {
    pub fn even(groups: usize, passes: usize) -> Self {
        Self::between(groups, passes, passes)
    }

    /// For a kernel whose passes depend on its data.
    pub fn between(groups: usize, least: usize, most: usize) -> Self {
        Self { groups, most: most.max(1), least: Least::Each(least) }
    }

    /// For a kernel whose workgroups differ.
    pub fn uneven(groups: usize, least: &'a dyn Fn(usize) -> usize, most: usize) -> Self {
        Self { groups, most: most.max(1), least: Least::ByGroup(least) }
    }

    fn least_passes(self, groups: Range<usize>) -> Passes {
        match self.least {
            Least::Each(least) => Passes::of(groups.len(), least),
            Least::ByGroup(least) => groups.map(least).fold(Passes::default(), |sum, of_group| Passes {
                total: sum.total + of_group as f64,
                serial: sum.serial.max(of_group as f64),
            }),
        }
    }
}

/// So many of each kind of [`Passes`] in a second.
#[derive(Clone, Copy)]
struct Speed {
    total: f64,
    serial: f64,
}

#[derive(Clone, Copy, Default)]
struct Passes {
    /// The passes of all workgroups together.
    total: f64,
    /// The passes that must come one after another.
    serial: f64,
}

impl Passes {
    fn of(groups: usize, each: usize) -> Self {
        Self { total: groups as f64 * each as f64, serial: each as f64 }
    }
}

/// The dispatches of one submission.
#[derive(Default)]
pub struct Tally {
    /// Their time, at the speeds that were known when they were recorded.
    seconds: f64,
    least_passes: HashMap<ProgramKey, Passes>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.least_passes.is_empty()
    }
}

pub struct Pace {
    /// What a submission is filled up to. Since both bounds add up, it may take twice as long.
    target_seconds: f64,
    speeds: HashMap<ProgramKey, Speed>,
}

impl Pace {
    pub fn new(target: Duration) -> Self {
        Self { target_seconds: target.as_secs_f64(), speeds: HashMap::new() }
    }

    fn speed(&self, program: ProgramKey) -> Speed {
        self.speeds.get(&program).copied().unwrap_or(WEAKEST)
    }

    fn seconds(&self, program: ProgramKey, passes: Passes) -> f64 {
        let speed = self.speed(program);
        (passes.total / speed.total).max(passes.serial / speed.serial)
    }

    /// The most passes over all workgroups that one dispatch should have.
    pub fn affordable_passes(&self, program: ProgramKey) -> usize {
        (self.target_seconds * self.speed(program).total) as usize
    }

    /// Whether so many workgroups of a load can join a submission. An empty one takes anything.
    pub fn has_room(&self, tally: &Tally, program: ProgramKey, load: Load, groups: usize) -> bool {
        tally.is_empty() || tally.seconds + self.seconds(program, Passes::of(groups, load.most)) <= self.target_seconds
    }

    pub fn add(&self, tally: &mut Tally, program: ProgramKey, load: Load, groups: Range<usize>) {
        tally.seconds += self.seconds(program, Passes::of(groups.len(), load.most));
        let added = load.least_passes(groups);
        let sum = tally.least_passes.entry(program).or_default();
        sum.total += added.total;
        sum.serial += added.serial;
    }

    /// Learns from a finished submission. It was `in_flight` from being submitted, which bounds its time from above,
    /// and `running` from the end of the submission before it, which is about its time.
    pub fn learn(&mut self, tally: &Tally, in_flight: Duration, running: Duration) {
        // A large overrun means that the device has slowed down, being hot or shared, so the known speeds are cut.
        let overrun = running.as_secs_f64() / self.target_seconds.max(tally.seconds);
        let kept = if overrun > 2.0 { 1.0 / overrun } else { 1.0 };
        let seconds = in_flight.as_secs_f64().max(1e-6);
        for (&program, passes) in &tally.least_passes {
            let speed = self.speeds.entry(program).or_insert(WEAKEST);
            speed.total = (speed.total * kept).max(passes.total / seconds);
            speed.serial = (speed.serial * kept).max(passes.serial / seconds);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::Arithmetic;
    use super::*;

    const PROGRAM: ProgramKey = ("test", Arithmetic::None);

    fn affordable_after(pace: &mut Pace, load: Load, milliseconds: u64) -> usize {
        let mut tally = Tally::default();
        let time = Duration::from_millis(milliseconds);
        pace.add(&mut tally, PROGRAM, load, 0..load.groups);
        pace.learn(&tally, time, time);
        pace.affordable_passes(PROGRAM)
    }

    #[test]
    fn dispatches_grow_on_a_fast_device_and_shrink_when_it_slows_down() {
        let mut pace = Pace::new(Duration::from_millis(125));
        assert_eq!(affordable_after(&mut pace, Load::even(100, 1000), 1), 12_500_000);
        assert_eq!(affordable_after(&mut pace, Load::even(1, 1000), 1), 12_500_000);
        assert_eq!(affordable_after(&mut pace, Load::even(12_500, 1000), 1000), 1_562_500);
    }

    #[test]
    fn work_that_may_end_early_proves_only_what_it_is_sure_to_do() {
        let mut pace = Pace::new(Duration::from_millis(125));
        assert_eq!(affordable_after(&mut pace, Load::between(100, 20, 1000), 1), 250_000);
        assert_eq!(affordable_after(&mut pace, Load::uneven(100, &|group| group % 2 * 80, 1000), 1), 500_000);
    }
}
