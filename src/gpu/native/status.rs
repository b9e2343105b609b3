//! The proof that every workgroup ran to its end. Zero is a valid answer, so an unwritten buffer must not pass as one.

use super::create_buffer;
use crate::error::{Error, Result};
use crate::gpu::driver::STATUS_BYTES;
use wgpu::BufferUsages;

/// `Status` in `entry.wgsl`, before any dispatch.
const FRESH: [u32; STATUS_BYTES / 4] = [0, 0, 2, 0];

pub struct Status {
    on_device: wgpu::Buffer,
    downloaded: wgpu::Buffer,
    /// The workgroups since the device was opened. It wraps, like the device's own count.
    dispatched_groups: u32,
}

impl Status {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let on_device = create_buffer(device, "status", STATUS_BYTES, usage);
        queue.write_buffer(&on_device, 0, bytemuck::bytes_of(&FRESH));
        let downloaded = create_buffer(device, "status", STATUS_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        Self { on_device, downloaded, dispatched_groups: 0 }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.on_device.as_entire_binding()
    }

    pub fn expect_groups(&mut self, count: u32) {
        self.dispatched_groups = self.dispatched_groups.wrapping_add(count);
    }

    pub fn encode_download(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.on_device, 0, &self.downloaded, 0, STATUS_BYTES as u64);
        encoder.map_buffer_on_submit(&self.downloaded, wgpu::MapMode::Read, .., drop);
    }

    /// The download must be finished, and nothing may have been dispatched after it.
    pub fn check(&self) -> Result<()> {
        let words = self.downloaded.get_mapped_range(..).map(|view| bytemuck::pod_read_unaligned(&view));
        let [finished, cut_short, two, _]: [u32; 4] = words.map_err(Error::device)?;
        self.downloaded.unmap();
        if cut_short != 0 {
            return Err(Error::device("the driver cut a shader's loops short"));
        }
        if finished != self.dispatched_groups || two != 2 {
            let missing = self.dispatched_groups.wrapping_sub(finished);
            return Err(Error::device(format!("{missing} workgroups did not finish")));
        }
        Ok(())
    }
}
