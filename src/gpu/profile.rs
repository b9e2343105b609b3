//! Times compute passes by the device's own clock.

use std::time::Duration;
use wgpu::BufferUsages;

/// Two ticks: the start of a pass, and its end.
const BYTES: u64 = 16;

pub struct Profile {
    /// Absent on a device without timestamps.
    queries: Option<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl Profile {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size: BYTES, usage, mapped_at_creation: false })
        };
        let queries = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Self {
            queries: device
                .features()
                .contains(wgpu::Features::TIMESTAMP_QUERY)
                .then(|| device.create_query_set(&queries)),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            staging: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    pub fn timestamp_writes(&self) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        self.queries.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        })
    }

    /// Waits for the pass that was last submitted, and gives its time on the device.
    pub fn last_pass(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Duration> {
        let wait = || device.poll(wgpu::PollType::wait_indefinitely()).ok();
        wait()?;
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(self.queries.as_ref()?, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.staging, 0, BYTES);
        queue.submit([encoder.finish()]);
        self.staging.map_async(wgpu::MapMode::Read, .., drop);
        wait()?;
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&self.staging.get_mapped_range(..).ok()?);
        self.staging.unmap();
        Some(Duration::from_nanos((end.saturating_sub(start) as f64 * f64::from(queue.get_timestamp_period())) as u64))
    }
}
