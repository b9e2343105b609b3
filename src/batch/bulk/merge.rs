//! Joins the results of a batch's shards.

use super::stored::StoredLines;
use crate::batch::job::fingerprints;
use crate::batch::lines::Lines;
use crate::batch::shard::{Shard, Stamp};
use crate::disk::write_atomically;
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// By index.
type Shards = BTreeMap<u64, StoredLines>;

/// Writes the shards' results in the order of the jobs. Returns their number, and that of the failed ones.
///
/// Given the `jobs`, it also checks that each result is that of its job and its files as they are now.
pub fn merge(paths: &[&PathBuf], mut jobs: Option<Lines>, output: &Path) -> Result<(u64, u64)> {
    let (mut shards, batch) = open(paths)?;
    let mut current = Vec::new().into_iter();
    let mut next_fingerprint = |jobs: &mut Lines| {
        if current.len() == 0 {
            current = fingerprints(&jobs.next_window(|_| true)?, &jobs.folder()).into_iter();
        }
        Ok::<_, Error>(current.next())
    };
    write_atomically(output, |out| {
        let mut failed = 0;
        for expected in (0..batch.jobs).map(|place| batch.at(place)) {
            let Some(shard) = shards.get_mut(&expected.shard().index) else { return Err(incomplete(paths)?.into()) };
            let Some(result) = shard.next()? else { return Err(incomplete(paths)?.into()) };
            let fingerprint = jobs.as_mut().map(&mut next_fingerprint).transpose()?;
            if result.meta.shard.as_ref() != Some(&expected) {
                return Err(shard.error("this result is foreign, doubled or out of order").into());
            } else if result.is_final() && fingerprint.is_some_and(|job| job.as_ref() != Some(&result.meta.job)) {
                return Err(shard.error("this result is stale: its job, or a file that it reads, has changed").into());
            }
            failed += u64::from(result.error.is_some());
            shard.copy(out, Some(&expected), None)?;
        }
        for shard in shards.values_mut() {
            if shard.next()?.is_some() {
                return Err(shard.error("this result is foreign or doubled: the shard's own end before it").into());
            }
        }
        match jobs.as_mut().map(&mut next_fingerprint).transpose()?.flatten() {
            Some(_) => Err(Error::invalid("results are missing: the job file has more jobs than the shards").into()),
            None => Ok((batch.jobs, failed)),
        }
    })
}

/// Also returns the stamp of one of them, which all agree with.
fn open(paths: &[&PathBuf]) -> Result<(Shards, Stamp)> {
    let (mut shards, mut first) = (Shards::new(), None::<(Stamp, &Path)>);
    for path in paths {
        // A shard with no jobs has an empty file. One that should have some is found missing later.
        let Some(result) = StoredLines::open(path)?.next()? else { continue };
        let stamp = result.meta.shard.filter(|stamp| stamp.shard().index < stamp.shard().of);
        let stamp = stamp.ok_or_else(|| Error::io(path, "it is not a shard; those come from `modmill run --shard`"))?;
        let (Shard { index, of }, (batch, known)) = (stamp.shard(), first.get_or_insert((stamp.clone(), path)));
        if !stamp.is_of_batch(batch) {
            let what = if of == batch.shard().of { "of other jobs" } else { "of another number of shards" };
            return Err(Error::io(path, format_args!("it is a foreign shard, {what} than {}", known.display())));
        } else if let Some(twin) = shards.insert(index, StoredLines::open(path)?) {
            return Err(Error::io(path, format_args!("shard {index} is given twice, also as {}", twin.path.display())));
        }
    }
    let (batch, _) = first.ok_or_else(|| Error::invalid("all shards are missing: these files hold no results"))?;
    Ok((shards, batch))
}

/// The error that names the shards that lack results.
fn incomplete(paths: &[&PathBuf]) -> Result<Error> {
    const MOST_NAMED: usize = 50;
    let ((mut shards, batch), mut faults) = (open(paths)?, Vec::new());
    let of = batch.shard().of;
    for index in 0..of.min(batch.jobs) {
        let (share, mut found) = (Shard { index, of }.share(batch.jobs), 0);
        while let Some(shard) = shards.get_mut(&index)
            && shard.next()?.is_some()
        {
            found += 1;
        }
        match found {
            _ if faults.len() == MOST_NAMED => break,
            0 => faults.push(format!("missing or empty: shard {index} of {of}")),
            _ if found < share => {
                faults.push(format!("shard {index} is unfinished, with {} results missing", share - found))
            }
            _ => {}
        }
    }
    Ok(Error::invalid(faults.join("; ")))
}
