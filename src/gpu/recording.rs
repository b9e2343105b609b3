//! Uploads, dispatches and readbacks for one group, with the proof that every workgroup finished.

use super::Gpu;
use super::program::Program;
use crate::error::{Error, Result};
use crate::kernel::GpuCounters;
use bytemuck::Pod;
use std::ops::Range;
use std::time::Instant;
use wgpu::BufferUsages;

/// Invocations per workgroup, as in `entry.wgsl`.
pub const LANES: usize = 256;
/// Loop passes to plan for each invocation of a dispatch. Some drivers stop at 65535, so this leaves a wide margin.
pub const PASS_BUDGET: usize = 16_000;
const MAX_GRID_SIDE: u32 = 65535;
/// `Status` in `entry.wgsl`, before any dispatch.
const FRESH_STATUS: [u32; 4] = [0, 0, 2, 0];
const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// Device memory, valid until the next readback.
pub struct Storage {
    buffer: wgpu::Buffer,
    bytes: u64,
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    params: Vec<u8>,
    groups: u32,
}

pub struct Recording<'a> {
    gpu: &'a mut Gpu,
    status: Storage,
    pending: Vec<Dispatch>,
    /// Since the last readback; wraps, like the device's count.
    dispatched_groups: u32,
    borrowed: Vec<wgpu::Buffer>,
    counters: GpuCounters,
}

impl<'a> Recording<'a> {
    pub fn new(gpu: &'a mut Gpu) -> Self {
        let bytes = size_of_val(&FRESH_STATUS) as u64;
        let status = Storage { buffer: gpu.take_buffer(bytes, STORAGE), bytes };
        gpu.queue.write_buffer(&status.buffer, 0, bytemuck::bytes_of(&FRESH_STATUS));
        let counters = GpuCounters::default();
        Self { gpu, status, pending: Vec::new(), dispatched_groups: 0, borrowed: Vec::new(), counters }
    }

    pub fn totals(self) -> GpuCounters {
        self.gpu.recycle([self.status.buffer]);
        self.counters
    }

    pub fn binding_bytes(&self) -> usize {
        self.gpu.binding_bytes
    }

    /// Memory with unspecified contents.
    pub fn allocate(&mut self, bytes: usize) -> Storage {
        // A binding must hold at least one element of its array.
        let bytes = bytes.max(8) as u64;
        let buffer = self.gpu.take_buffer(bytes, STORAGE);
        self.borrowed.push(buffer.clone());
        Storage { buffer, bytes }
    }

    pub fn zeroed(&mut self, bytes: usize) -> Storage {
        let storage = self.allocate(bytes);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&storage.buffer, 0, None);
        self.gpu.queue.submit([encoder.finish()]);
        storage
    }

    /// Takes effect before any dispatch that has not been submitted.
    pub fn write(&mut self, storage: &Storage, offset: usize, bytes: &[u8]) {
        let started = Instant::now();
        self.gpu.queue.write_buffer(&storage.buffer, offset as u64, bytes);
        if self.gpu.profile.is_some() {
            self.gpu.queue.submit([]);
            // A failure here shows again at the readback.
            let _ = self.wait();
            self.counters.transferring += started.elapsed();
        }
        self.counters.bytes_up += bytes.len() as u64;
    }

    /// Writes pieces back to back, joining small ones into one transfer.
    pub fn write_all<'b>(&mut self, storage: &Storage, pieces: impl IntoIterator<Item = &'b [u8]>) {
        const JOINED_BYTES: usize = 4 << 20;
        let (mut joined, mut offset) = (Vec::new(), 0);
        for piece in pieces {
            if joined.len() + piece.len() <= JOINED_BYTES {
                joined.extend_from_slice(piece);
                continue;
            }
            self.write(storage, offset, &joined);
            self.write(storage, offset + joined.len(), piece);
            offset += joined.len() + piece.len();
            joined.clear();
        }
        self.write(storage, offset, &joined);
    }

    pub fn upload<T: Pod>(&mut self, items: &[T]) -> Storage {
        let storage = self.allocate(size_of_val(items));
        self.write(&storage, 0, bytemuck::cast_slice(items));
        storage
    }

    /// A constant table, built and uploaded only if the device does not hold the one for `key`.
    pub fn table(&mut self, key: Vec<u32>, build: impl FnOnce() -> Vec<u32>) -> Storage {
        if self.gpu.tables.len() >= 64 {
            self.gpu.tables.clear();
        }
        let buffer = self.gpu.tables.get(&key).cloned().unwrap_or_else(|| {
            let words = build();
            let bytes = size_of_val(words.as_slice()) as u64;
            let storage = Storage { buffer: self.gpu.take_buffer(bytes, STORAGE), bytes };
            self.write(&storage, 0, bytemuck::cast_slice(&words));
            self.gpu.tables.insert(key, storage.buffer.clone());
            storage.buffer
        });
        Storage { bytes: buffer.size(), buffer }
    }

    /// Queues `groups` workgroups. `params` are the shader's after `groups`, and `buffers` its bindings from 1.
    pub fn dispatch(&mut self, program: Program, groups: usize, params: &impl Pod, buffers: &[&Storage]) -> Result<()> {
        let started = Instant::now();
        let (pipeline, fresh) = self.gpu.pipeline(program, buffers.len() + 1)?;
        let entry = |(storage, binding): (&&'_ Storage, u32)| (binding, storage.buffer.clone(), storage.bytes);
        let bound: Vec<_> = [&self.status].iter().chain(buffers).zip(0..).map(entry).collect();
        let entries: Vec<_> = bound
            .iter()
            .map(|(binding, buffer, bytes)| wgpu::BindGroupEntry {
                binding: *binding,
                resource: buffer.slice(..*bytes).try_into().expect("no storage is empty"),
            })
            .collect();
        let layout = pipeline.get_bind_group_layout(0);
        let bindings = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        let with_groups = |groups: u32| Dispatch {
            pipeline: pipeline.clone(),
            bindings: bindings.clone(),
            params: [bytemuck::bytes_of(&groups), bytemuck::bytes_of(params)].concat(),
            groups,
        };
        if fresh {
            // Drivers finish compiling at the first dispatch, so an idle one keeps that off the clock.
            let created = started.elapsed();
            self.submit();
            self.wait()?;
            let started = Instant::now();
            self.pending.push(with_groups(0));
            self.submit();
            self.wait()?;
            self.counters.compiling += created + started.elapsed();
        }
        self.pending.push(with_groups(groups as u32));
        self.dispatched_groups = self.dispatched_groups.wrapping_add(groups as u32);
        self.counters.dispatches += 1;
        Ok(())
    }

    /// Sends the queued dispatches off. Watchdogs time each submission, so callers keep them short.
    pub fn submit(&mut self) {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let profile = self.gpu.profile.as_ref().filter(|_| self.pending.iter().any(|dispatch| dispatch.groups > 0));
        let timestamp_writes = profile.and_then(|profile| profile.timestamp_writes());
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for dispatch in self.pending.drain(..) {
            let rows = dispatch.groups.div_ceil(MAX_GRID_SIDE).max(1);
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.bindings, &[]);
            pass.set_immediates(0, &dispatch.params);
            pass.dispatch_workgroups(dispatch.groups.div_ceil(rows).max(1), rows, 1);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        if let Some(profile) = profile {
            self.counters.in_kernels += profile.last_pass(&self.gpu.device, &self.gpu.queue).unwrap_or_default();
        }
    }

    fn wait(&self) -> Result<()> {
        self.gpu.device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(Error::device)
    }

    /// Finishes all work, checks that none was dropped or cut short, and hands `read` the byte ranges.
    ///
    /// This ends the life of every [`Storage`].
    pub fn read_back<T>(&mut self, ranges: &[(&Storage, Range<usize>)], read: impl FnOnce(&[&[u8]]) -> T) -> Result<T> {
        self.submit();
        let started = Instant::now();
        let status = (&self.status, 0..self.status.bytes as usize);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut staged = Vec::new();
        for (storage, range) in [&status].into_iter().chain(ranges) {
            let bytes = range.len() as u64;
            let staging = self.gpu.take_buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            encoder.copy_buffer_to_buffer(&storage.buffer, range.start as u64, &staging, 0, bytes);
            self.counters.bytes_down += bytes;
            staged.push((staging, bytes));
        }
        self.gpu.queue.submit([encoder.finish()]);
        // A failed mapping shows in `get_mapped_range`.
        staged.iter().for_each(|(staging, bytes)| staging.map_async(wgpu::MapMode::Read, ..bytes, drop));
        self.wait()?;
        self.counters.readbacks += 1;

        let views = staged.iter().map(|(staging, bytes)| staging.get_mapped_range(..bytes).map_err(Error::device));
        let views = views.collect::<Result<Vec<_>>>()?;
        let [finished, cut_short, two, _]: [u32; 4] = bytemuck::pod_read_unaligned(&views[0]);
        if cut_short != 0 {
            return Err(Error::device("the driver cut a shader's loops short"));
        }
        if finished != self.dispatched_groups || two != 2 {
            return Err(Error::device(format!("only {finished} of {} workgroups finished", self.dispatched_groups)));
        }
        let output = read(&views[1..].iter().map(|view| &**view).collect::<Vec<_>>());
        drop(views);
        if self.gpu.profile.is_some() {
            self.counters.transferring += started.elapsed();
        }
        staged.iter().for_each(|(staging, _)| staging.unmap());
        self.gpu.recycle(staged.into_iter().map(|(staging, _)| staging).chain(self.borrowed.drain(..)));
        Ok(output)
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::Arithmetic;
    use super::*;
    use crate::ErrorKind;
    use crate::testing::open_gpu;

    const COUNTER: Program = Program {
        name: "counter",
        source: "struct Params { groups: u32, passes: u32 }
            @group(0) @binding(1) var<storage, read_write> out: array<u32>;
            fn run(group: u32, lane: u32) {
                var x = 0u;
                for (var i = 0u; i < params.passes; i++) { x = x * 3u + 1u; }
                out[0] = x;
            }",
        arithmetic: Arithmetic::None,
    };

    fn count(gpu: &mut Gpu, passes: u32, sabotage: impl FnOnce(&mut Recording)) -> Result<()> {
        let expected = (0..passes).fold(0u32, |x, _| x.wrapping_mul(3).wrapping_add(1));
        let outcome = gpu.guarded(|recording| {
            let out = recording.allocate(4);
            recording.dispatch(COUNTER, 1, &passes, &[&out])?;
            sabotage(recording);
            let found = recording.read_back(&[(&out, 0..4)], |bytes| bytemuck::pod_read_unaligned::<u32>(bytes[0]))?;
            if found == expected { Ok(Vec::new()) } else { Err(Error::verification("a wrong value passed")) }
        });
        outcome.map(drop)
    }

    #[test]
    fn a_long_loop_is_right_or_reported() {
        let outcome = count(&mut open_gpu(), 200_000, |_| {});
        assert!(outcome.as_ref().err().is_none_or(|error| error.to_string().contains("cut")), "{outcome:?}");
    }

    #[test]
    fn failures_are_errors_and_leave_the_device_usable() {
        let mut gpu = open_gpu();
        let dropped = |recording: &mut Recording| recording.pending.clear();
        let oversized = |recording: &mut Recording| drop(recording.allocate(1 << 50));
        for sabotage in [dropped, oversized] {
            assert_eq!(count(&mut gpu, 10, sabotage).unwrap_err().kind(), ErrorKind::Device);
            count(&mut gpu, 10, |_| {}).unwrap();
        }
    }

    #[test]
    fn a_lost_device_is_an_error() {
        let lost = count(&mut open_gpu(), 10, |recording| recording.gpu.device.destroy());
        assert_eq!(lost.unwrap_err().kind(), ErrorKind::Device);
    }
}
