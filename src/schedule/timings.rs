//! How long one processor has taken for each family of work, kept between runs.

use crate::kernel::Family;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Pairs of work by the model and seconds: the latest for each power of two of the work.
type Points = BTreeMap<u32, (f64, f64)>;

#[derive(Default, Serialize, Deserialize)]
pub struct Timings {
    /// The program's version, and the processor with its driver or its threads.
    measured_on: String,
    families: BTreeMap<Family, Points>,
    /// A GPU's time does not fall below that of its smallest sample; a CPU's shrinks with the work.
    #[serde(skip)]
    has_latency: bool,
    #[serde(skip)]
    source: Option<Source>,
    #[serde(skip)]
    file: Option<PathBuf>,
}

/// The folder of the cache, and what names the processor; naming it can take a millisecond.
type Source = (PathBuf, Box<dyn FnOnce() -> String + Send>);

impl Timings {
    /// Nothing is read until a calibration is wanted. Without a `folder`, nothing is kept.
    pub fn new(folder: Option<&Path>, has_latency: bool, processor: impl FnOnce() -> String + Send + 'static) -> Self {
        Self { has_latency, source: folder.map(|folder| (folder.into(), Box::new(processor) as _)), ..Self::default() }
    }

    /// Whether the family has to be calibrated. If so, its times are recorded from now on.
    pub(super) fn start_calibration(&mut self, family: Family) -> bool {
        if let Some((folder, processor)) = self.source.take() {
            self.measured_on = format!("{} on {}", env!("CARGO_PKG_VERSION"), processor());
            let file =
                folder.join(format!("timings-{:016x}.json", xxhash_rust::xxh3::xxh3_64(self.measured_on.as_bytes())));
            // A cache that is missing or damaged is simply measured again.
            let stored = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
            self.families.extend(stored.into_iter().flat_map(|stored| stored.families));
            self.families.retain(|_, points| !points.is_empty());
            self.file = Some(file);
        }
        !self.families.contains_key(&family) && self.families.insert(family, Points::new()).is_none()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    pub(super) fn record(&mut self, family: Family, work: f64, elapsed: Duration) {
        if let Some(points) = self.families.get_mut(&family) {
            points.insert(work.log2() as u32, (work, elapsed.as_secs_f64()));
        }
    }

    /// Interpolates between the nearest measurements, and goes on in proportion beyond them.
    pub(super) fn seconds(&self, family: Family, work: f64) -> Option<f64> {
        let points = self.families.get(&family)?;
        let below = points.values().rfind(|point| point.0 <= work);
        Some(match (below, points.values().find(|point| point.0 > work)) {
            (Some(&(x, y)), Some(&(next_x, next_y))) => y + (next_y - y) * (work - x) / (next_x - x),
            (None, Some(&(_, y))) if self.has_latency => y,
            (Some(&(x, y)), None) | (None, Some(&(x, y))) => y * work / x,
            (None, None) => return None,
        })
    }

    /// A failure only costs the next run a calibration.
    pub(super) fn save(&self) {
        let write = |file: &Path| {
            std::fs::create_dir_all(file.parent()?).ok()?;
            crate::disk::write_atomically(file, |out| Ok(serde_json::to_writer(out, self)?)).ok()
        };
        self.file.as_deref().and_then(write);
    }
}
