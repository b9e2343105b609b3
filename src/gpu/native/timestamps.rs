//! Times compute passes by the device's own clock.

use super::{create_buffer, submit, wait_for};
use crate::error::{Error, Result};
use std::time::Duration;
use wgpu::BufferUsages;

/// Two ticks: the start of a pass, and its end.
const BYTES: usize = 16;

pub struct Timestamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    downloaded: wgpu::Buffer,
}

impl Timestamps {
    /// `None` on a device without them.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        let queries = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&queries),
            resolved: create_buffer(device, "timestamps", BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            downloaded: create_buffer(device, "timestamps", BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        })
    }

    pub fn around_pass(&self) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    /// The time of the last timed pass, which must be finished.
    pub fn last_pass(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Duration> {
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.downloaded, 0, BYTES as u64);
        encoder.map_buffer_on_submit(&self.downloaded, wgpu::MapMode::Read, .., drop);
        wait_for(device, submit(queue, encoder)?)?;
        let ticks = self.downloaded.get_mapped_range(..).map(|view| bytemuck::pod_read_unaligned(&view));
        let [start, end]: [u64; 2] = ticks.map_err(Error::device)?;
        self.downloaded.unmap();
        Ok(Duration::from_nanos((end.saturating_sub(start) as f64 * f64::from(queue.get_timestamp_period())) as u64))
    }
}
