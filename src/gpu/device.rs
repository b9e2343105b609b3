//! An open device, what it keeps between groups, and the guard that turns its failures into errors.

use super::profile::Profile;
use super::program::{Arithmetic, Program};
use super::{Adapter, Recording};
use crate::error::{Error, Result};
use crate::kernel::{Completed, Response};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

/// Room for the largest `Params` of any shader.
const IMMEDIATE_BYTES: u32 = 64;
/// Idle buffers are kept up to this size in all.
const POOL_BYTES: u64 = 512 << 20;

pub struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// The most that one buffer holds. Below 2 GiB, so that shaders index it in 32 bits.
    pub(super) binding_bytes: usize,
    has_u64: bool,
    pub(super) profile: Option<Profile>,
    pipelines: HashMap<(&'static str, Arithmetic), wgpu::ComputePipeline>,
    idle: Vec<wgpu::Buffer>,
    /// Tables that many groups share, by what determines them.
    pub(super) tables: HashMap<Vec<u32>, wgpu::Buffer>,
}

impl Gpu {
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let limits = adapter.handle.limits();
        let int64 = adapter.handle.features() & wgpu::Features::SHADER_INT64;
        let timestamps = adapter.handle.features() & wgpu::Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES | int64 | timestamps,
            required_limits: limits.clone(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&descriptor))
            .map_err(|cause| Error::device(format!("cannot open {}: {cause}", adapter.name())))?;
        let binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min((1 << 31) - 256);
        Ok(Self {
            device,
            queue,
            binding_bytes: binding_bytes as usize,
            has_u64: !int64.is_empty(),
            profile: None,
            pipelines: HashMap::new(),
            idle: Vec::new(),
            tables: HashMap::new(),
        })
    }

    /// The same device, waiting after each step so as to time transfers and kernels apart.
    pub fn profiled(self) -> Self {
        Self { profile: Some(Profile::new(&self.device)), ..self }
    }

    /// The same device as if it had no 64-bit integers and smaller bindings.
    #[cfg(test)]
    pub fn weakened(self, binding_bytes: usize) -> Self {
        Self { has_u64: false, binding_bytes, ..self }
    }

    /// Runs `work`, and reports any error that the device met, even if `work` saw none.
    ///
    /// Error scopes belong to a thread, so `work` must make all its wgpu calls on this one.
    pub(super) fn guarded(&mut self, work: impl FnOnce(&mut Recording) -> Result<Vec<Response>>) -> Result<Completed> {
        // wgpu panics when it meets a lost device.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let filters = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];
            let scopes = Scopes(filters.map(|filter| self.device.push_error_scope(filter)).into());
            let started = Instant::now();
            let mut recording = Recording::new(self);
            let responses = work(&mut recording);
            let counters = recording.totals();
            let elapsed = started.elapsed().saturating_sub(counters.compiling);
            scopes.close()?;
            Ok(Completed { responses: responses?, elapsed, gpu: Some(counters) })
        }));
        let outcome = outcome.unwrap_or_else(|_| Err(Error::device("the device was lost")));
        if outcome.is_err() {
            // Any of these may be an invalid object.
            self.pipelines.clear();
            self.idle.clear();
            self.tables.clear();
        }
        outcome
    }

    /// The program's pipeline for so many buffers, and whether it had to be compiled.
    pub(super) fn pipeline(&mut self, program: Program, buffers: usize) -> Result<(wgpu::ComputePipeline, bool)> {
        let key = (program.name, program.arithmetic);
        if let Some(pipeline) = self.pipelines.get(&key) {
            return Ok((pipeline.clone(), false));
        }
        let label = Some(program.name);
        let source = wgpu::ShaderSource::Wgsl(program.full_source(self.has_u64).into());
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let messages = pollster::block_on(module.get_compilation_info()).messages;
        if let Some(fault) = messages.iter().find(|entry| entry.message_type == wgpu::CompilationMessageType::Error) {
            return Err(Error::device(format!("shader {} does not compile: {}", program.name, fault.message)));
        }
        let storage = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: false },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..buffers as u32).map(storage).collect();
        let bindings =
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&bindings)],
            immediate_size: IMMEDIATE_BYTES,
        });
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: Some("main"),
            // Every kernel writes its workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.pipelines.insert(key, pipeline.clone());
        Ok((pipeline, true))
    }

    /// A buffer of at least `bytes`, with unspecified contents.
    pub(super) fn take_buffer(&mut self, bytes: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let size = bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(4096)).min(self.binding_bytes as u64);
        let size = size.max(bytes);
        match self.idle.iter().rposition(|buffer| buffer.size() == size && buffer.usage() == usage) {
            Some(index) => self.idle.remove(index),
            None => self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            }),
        }
    }

    /// Takes back buffers that no pending command uses.
    pub(super) fn recycle(&mut self, buffers: impl IntoIterator<Item = wgpu::Buffer>) {
        self.idle.extend(buffers);
        while self.idle.len() > 64 || self.idle.iter().map(wgpu::Buffer::size).sum::<u64>() > POOL_BYTES {
            self.idle.remove(0);
        }
    }
}

/// Error scopes, which must end in reverse order even while a panic unwinds.
struct Scopes(Vec<wgpu::ErrorScopeGuard>);

impl Scopes {
    fn close(mut self) -> Result<()> {
        while let Some(scope) = self.0.pop() {
            if let Some(cause) = pollster::block_on(scope.pop()) {
                return Err(Error::device(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" ")));
            }
        }
        Ok(())
    }
}

impl Drop for Scopes {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}
