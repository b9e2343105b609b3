//! Finding and describing adapters.

use super::Capacity;
use crate::error::{Error, Result, excerpt};

/// For a card whose API does not tell its memory.
const ASSUMED_CARD_BYTES: u64 = 4 << 30;

pub struct Adapter {
    index: usize,
    pub(super) handle: wgpu::Adapter,
    pub(super) info: wgpu::AdapterInfo,
}

impl Adapter {
    /// Every adapter, in the order that indices refer to.
    pub fn all() -> Vec<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // Debug builds would otherwise load any installed validation layer.
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let handles = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        handles.into_iter().enumerate().map(|(index, handle)| Self { index, info: handle.get_info(), handle }).collect()
    }

    /// `selector` is an index, part of a name, or a PCI address. Of those that it allows, the most capable kind wins.
    pub fn choose(selector: Option<&str>) -> Result<Self> {
        let mut adapters = Self::all();
        if adapters.is_empty() {
            return Err(Error::device("no GPU adapter was found"));
        }
        if let Some(selector) = selector {
            let matching =
                adapters.into_iter().enumerate().filter(|(index, adapter)| adapter.matches(*index, selector));
            adapters = matching.map(|(_, adapter)| adapter).collect();
        }
        adapters.into_iter().min_by_key(Self::rank).ok_or_else(|| {
            let selector = excerpt(selector.unwrap_or_default());
            Error::device(format!("no adapter matches `{selector}`; `modmill devices` lists them"))
        })
    }

    fn matches(&self, index: usize, selector: &str) -> bool {
        let (selector, address) = (selector.to_lowercase(), self.info.device_pci_bus_id.to_lowercase());
        match selector.parse::<usize>() {
            // A larger number is a model, as in 4090.
            Ok(number) if number < 64 => number == index,
            // The PCI domain is written with 0, 4 or 8 digits.
            _ if selector.contains(':') && !address.is_empty() => {
                address.ends_with(&selector) || selector.ends_with(&address)
            }
            _ => self.info.name.to_lowercase().contains(&selector),
        }
    }

    fn rank(&self) -> u8 {
        match self.info.device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::IntegratedGpu => 1,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        }
    }

    /// The selector that chooses exactly this adapter.
    pub fn selector(&self) -> String {
        self.index.to_string()
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    pub fn has_timestamps(&self) -> bool {
        self.handle.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    }

    pub fn driver(&self) -> String {
        format!("{} {}", self.info.driver, self.info.driver_info).trim().to_owned()
    }

    pub fn api(&self) -> &'static str {
        self.info.backend.to_str()
    }

    /// Its buffers get three quarters of a card's memory, or half of the `host_bytes` that another adapter shares.
    pub fn capacity(&self, host_bytes: u64) -> Capacity {
        let budget = match (self.info.device_type, self.memory_bytes()) {
            (wgpu::DeviceType::DiscreteGpu, own) => own.unwrap_or(ASSUMED_CARD_BYTES) / 4 * 3,
            (_, own) => own.map_or(u64::MAX, |own| own / 4 * 3).min(host_bytes / 2),
        };
        let limits = self.handle.limits();
        Capacity::new(limits.max_storage_buffer_binding_size.min(limits.max_buffer_size), budget)
    }

    /// Its largest heap of device memory. wgpu does not tell it, so Vulkan is asked.
    #[cfg(any(target_os = "linux", windows))]
    fn memory_bytes(&self) -> Option<u64> {
        const DEVICE_LOCAL: u32 = 1;
        // SAFETY: the handles are only read, and live as long as `self`. The query has no other requirement.
        let memory = unsafe {
            let vulkan = self.handle.as_hal::<wgpu::hal::api::Vulkan>()?;
            vulkan.shared_instance().raw_instance().get_physical_device_memory_properties(vulkan.raw_physical_device())
        };
        let heaps = memory.memory_heaps_as_slice().iter();
        heaps.filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0).map(|heap| heap.size).max()
    }

    #[cfg(not(any(target_os = "linux", windows)))]
    fn memory_bytes(&self) -> Option<u64> {
        None
    }

    /// Labelled features and limits.
    pub fn properties(&self) -> Vec<(&'static str, String)> {
        let (features, limits) = (self.handle.features(), self.handle.limits());
        let has = |feature| if features.contains(feature) { "yes" } else { "no" }.to_owned();
        let kind = ["discrete GPU", "integrated GPU", "virtual or unknown", "software"][usize::from(self.rank())];
        let mut properties = vec![
            ("kind", kind.to_owned()),
            ("API", self.api().to_owned()),
            ("driver", self.driver()),
            ("PCI address", self.info.device_pci_bus_id.clone()),
            ("64-bit integers", has(wgpu::Features::SHADER_INT64)),
            ("timestamps", has(wgpu::Features::TIMESTAMP_QUERY)),
            ("memory", self.memory_bytes().map_or(String::new(), |bytes| format!("{} MiB", bytes >> 20))),
            ("largest binding", format!("{} MiB", limits.max_storage_buffer_binding_size >> 20)),
            ("largest buffer", format!("{} MiB", limits.max_buffer_size >> 20)),
            ("workgroup memory", format!("{} KiB", limits.max_compute_workgroup_storage_size >> 10)),
            ("workgroup size", limits.max_compute_invocations_per_workgroup.to_string()),
        ];
        properties.retain(|(_, value)| !value.is_empty());
        properties
    }
}
