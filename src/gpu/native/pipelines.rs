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
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(name), source });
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
