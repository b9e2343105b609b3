//! Compiles programs, and keeps them.

use crate::error::{Error, Result};
use crate::gpu::driver::Traits;
use crate::gpu::program::{Program, ProgramKey};
use std::collections::HashMap;

/// Room for the largest `Params` of any shader.
const IMMEDIATE_BYTES: u32 = 64;

pub struct Pipelines {
    traits: Traits,
    compiled: HashMap<ProgramKey, wgpu::ComputePipeline>,
    /// A layout for each number of buffers that a program binds beside the status.
    layouts: HashMap<usize, wgpu::BindGroupLayout>,
}

impl Pipelines {
    pub fn new(traits: Traits) -> Self {
        Self { traits, compiled: HashMap::new(), layouts: HashMap::new() }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.traits);
    }

    /// The program must have been compiled.
    pub fn get(&self, program: Program) -> &wgpu::ComputePipeline {
        &self.compiled[&program.key()]
    }

    pub fn layout(&mut self, device: &wgpu::Device, buffers: usize) -> wgpu::BindGroupLayout {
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
        let create = || {
            let entries: Vec<_> = (0..=buffers as u32).map(storage).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        self.layouts.entry(buffers).or_insert_with(create).clone()
    }

    pub fn compile(&mut self, device: &wgpu::Device, program: Program, buffers: usize) -> Result<()> {
        let name = program.shader.name;
        let source = wgpu::ShaderSource::Wgsl(program.full_source(self.traits.has_u64).into());
        // These two guards cost up to a fifth of an inner loop's instructions. Indices are still checked.
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: false, int_div_checks: false, ..Default::default() };
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(name), source };
        // SAFETY: the source is one of our own. Each of its loops counts up to a bound, or ends with the bits of a word
        // or the options of a heap. It divides only unsigned numbers, by constants and by sizes that no host leaves 0.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let messages = pollster::block_on(module.get_compilation_info()).messages;
        if let Some(fault) = messages.iter().find(|entry| entry.message_type == wgpu::CompilationMessageType::Error) {
            return Err(Error::device(format!("shader {name} does not compile: {}", fault.message)));
        }
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some(name),
            bind_group_layouts: &[Some(&self.layout(device, buffers))],
            immediate_size: IMMEDIATE_BYTES,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout: Some(&layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: self.traits.zeroes_workgroup_memory,
                ..Default::default()
            },
            cache: None,
        });
        self.compiled.insert(program.key(), pipeline);
        Ok(())
    }
}
