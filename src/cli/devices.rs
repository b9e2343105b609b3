//! `modmill devices`, and the choice of backends for the commands that compare them.

use super::console::{Status, print, report, subcommand};
use super::flags::switch;
use super::scout;
use crate::cpu::Level;
use crate::engine::cpu_name;
use crate::error::Result;
use crate::gpu::Adapter;
use crate::{Backend, Options};
use clap::Command;
use std::io::Write;

pub fn command() -> Command {
    subcommand("devices", "Lists the CPU's SIMD level, and each GPU adapter with its features and limits", "")
        .arg(switch(scout::FLAG, "").hide(true))
}

pub fn main() -> Result<Status> {
    let level = Level::chosen()?;
    let adapters = Adapter::all();
    print(|out| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        writeln!(out, "cpu: {}\n  SIMD: {}\n  threads: {threads}", cpu_name(), level.name())?;
        if adapters.is_empty() {
            writeln!(out, "{}", Adapter::NONE_FOUND)?;
        }
        for (index, adapter) in adapters.iter().enumerate() {
            writeln!(out, "adapter {index}: {}", adapter.name())?;
            for (label, value) in adapter.properties() {
                writeln!(out, "  {label}: {value}")?;
            }
        }
        Ok(())
    })?;
    Ok(Status::Success)
}

/// The adapter to compare the CPU with. Its absence is an error only if the user asked for a GPU.
///
/// The `options` are narrowed to that adapter, so that an engine uses no other.
pub fn rival_adapter(options: &mut Options) -> Result<Option<Adapter>> {
    if options.backend == Backend::Cpu {
        return Ok(None);
    }
    match Adapter::choose(options.adapter.as_deref()) {
        Err(error) if options.backend == Backend::Auto && options.adapter.is_none() => {
            report(format_args!("warning: {error}; running on the CPU only"));
            Ok(None)
        }
        Err(error) => Err(error),
        Ok(adapter) => {
            options.adapter = Some(adapter.selector());
            Ok(Some(adapter))
        }
    }
}
