//! The user's options for sbatch. Most go to the array and to the merge as they are, but a few would mean the wrong
//! thing to one of them.

use crate::error::{Error, Result, excerpt};
use std::ffi::OsString;

/// sbatch reads these as `--wait` and `--array`. They count as those options here, and are then kept from it.
pub const VARIABLES: [&str; 2] = ["SBATCH_WAIT", "SBATCH_ARRAY_INX"];
/// The one-letter options that take no value, so that another may follow in the same word.
const SHORT_SWITCHES: &str = "HOQVWhsv";

#[derive(Default)]
pub struct SiteOptions {
    /// For both calls of sbatch. `--quiet` is not among them, since it would hide the jobs' ids.
    pub shared: Vec<OsString>,
    /// Of `--array`, for the shards alone.
    pub array: Option<ArrayOption>,
    /// For the merge alone, which ends last.
    pub waits: bool,
    /// sbatch is only asked whether it would take the array.
    pub is_test: bool,
}

/// As in `0-7%2`.
pub struct ArrayOption {
    pub indices: String,
    /// The most tasks that may run at once.
    pub throttle: Option<u32>,
}

type Words<'a> = dyn Iterator<Item = &'a OsString> + 'a;

impl SiteOptions {
    pub fn read<'a>(mut words: impl Iterator<Item = &'a OsString> + 'a) -> Result<Self> {
        let [wait, array] = VARIABLES.map(|name| std::env::var(name).ok());
        let mut options = Self { waits: wait.is_some_and(|value| is_true(&value)), ..Self::default() };
        if let Some(value) = array {
            options.set_array(&value)?;
        }
        while let Some(word) = words.next() {
            match word.to_str() {
                Some(long) if long.starts_with("--") => options.read_long(long, &mut words)?,
                Some(short) if short.starts_with('-') => options.read_short(&short[1..], &mut words)?,
                _ => options.shared.push(word.clone()),
            }
        }
        Ok(options)
    }

    fn read_long(&mut self, word: &str, rest: &mut Words) -> Result<()> {
        let name = word.split('=').next().unwrap_or(word);
        let value = word.split_once('=').map(|(_, value)| value);
        // sbatch takes any start of a name that is not ambiguous.
        let is = |full: &str, shortest: &str| full.starts_with(name) && name.starts_with(shortest);
        if is("--array", "--ar") {
            return self.read_array(value, rest);
        } else if is("--wrap", "--wr") {
            return Err(Error::invalid("--wrap would run another command in place of the shards"));
        } else if word == "--wait" {
            self.waits = true;
        } else if !is("--quiet", "--qu") {
            self.is_test |= is("--test-only", "--te");
            self.shared.push(word.into());
            // The value of these is free text, which may look like an option.
            if value.is_none() && (is("--comment", "--com") || is("--job-name", "--j")) {
                self.shared.extend(rest.next().cloned());
            }
        }
        Ok(())
    }

    /// A word such as `-HQa0-3` holds switches, and then perhaps one option with its value.
    fn read_short(&mut self, letters: &str, rest: &mut Words) -> Result<()> {
        let option = letters.trim_start_matches(|letter| SHORT_SWITCHES.contains(letter));
        for switch in letters[..letters.len() - option.len()].chars() {
            match switch {
                'Q' => {}
                'W' => self.waits = true,
                _ => self.shared.push(format!("-{switch}").into()),
            }
        }
        if let Some(value) = option.strip_prefix('a') {
            return self.read_array(Some(value).filter(|value| !value.is_empty()), rest);
        }
        if !option.is_empty() {
            self.shared.push(format!("-{option}").into());
        }
        // Only `-k` may go without a value.
        if option.len() == 1 && option != "k" {
            self.shared.extend(rest.next().cloned());
        }
        Ok(())
    }

    fn read_array(&mut self, attached: Option<&str>, rest: &mut Words) -> Result<()> {
        let value = attached.or_else(|| rest.next()?.to_str());
        self.set_array(value.ok_or_else(|| Error::invalid("--array needs a value, as in --array=%8"))?)
    }

    fn set_array(&mut self, value: &str) -> Result<()> {
        let Some((indices, throttle)) = value.split_once('%') else {
            self.array = Some(ArrayOption { indices: value.into(), throttle: None });
            return Ok(());
        };
        let no_count = |_| Error::invalid(format!("--array: `{}` is not a number of tasks", excerpt(throttle)));
        self.array = Some(ArrayOption { indices: indices.into(), throttle: Some(throttle.parse().map_err(no_count)?) });
        Ok(())
    }
}

/// As sbatch reads the variable of a switch.
fn is_true(value: &str) -> bool {
    value.is_empty() || value.eq_ignore_ascii_case("yes") || value.parse::<i64>().is_ok_and(|number| number != 0)
}
