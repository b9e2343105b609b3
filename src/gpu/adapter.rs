//! Finding and describing adapters.

use crate::error::{Error, Result, excerpt};

/// Which adapter to use.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// An index, part of a name, or a PCI address. Without one, the most capable kind wins.
    pub selector: Option<String>,
    pub allow_software: bool,
}

pub struct Adapter {
    pub(super) handle: wgpu::Adapter,
    info: wgpu::AdapterInfo,
}

impl Adapter {
    /// Every adapter, in the order that indices refer to.
    pub fn all() -> Vec<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // Debug builds would otherwise load any installed validation layer.
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let handles = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        handles.into_iter().map(|handle| Self { info: handle.get_info(), handle }).collect()
    }

    pub fn choose(choice: &Choice) -> Result<Self> {
        let mut adapters = Self::all();
        if adapters.is_empty() {
            return Err(Error::device("no GPU adapter was found"));
        }
        if let Some(selector) = &choice.selector {
            let matching =
                adapters.into_iter().enumerate().filter(|(index, adapter)| adapter.matches(*index, selector));
            adapters = matching.map(|(_, adapter)| adapter).collect();
        }
        let Some(best) = adapters.into_iter().min_by_key(Self::rank) else {
            let selector = excerpt(choice.selector.as_deref().unwrap_or_default());
            return Err(Error::device(format!("no adapter matches `{selector}`; `modmill devices` lists them")));
        };
        if best.is_software() && !choice.allow_software {
            return Err(Error::device(format!("the adapter {} is software, slower than the CPU kernels", best.name())));
        }
        Ok(best)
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

    /// Labelled features and limits.
    pub fn properties(&self) -> Vec<(&'static str, String)> {
        let (features, limits) = (self.handle.features(), self.handle.limits());
        let has = |feature| if features.contains(feature) { "yes" } else { "no" }.to_owned();
        let kind = ["discrete GPU", "integrated GPU", "virtual or unknown", "software"][usize::from(self.rank())];
        let mut properties = vec![
            ("kind", kind.to_owned()),
            ("API", self.info.backend.to_string()),
            ("driver", self.driver()),
            ("PCI address", self.info.device_pci_bus_id.clone()),
            ("64-bit integers", has(wgpu::Features::SHADER_INT64)),
            ("timestamps", has(wgpu::Features::TIMESTAMP_QUERY)),
            ("largest binding", format!("{} MiB", limits.max_storage_buffer_binding_size >> 20)),
            ("largest buffer", format!("{} MiB", limits.max_buffer_size >> 20)),
            ("workgroup memory", format!("{} KiB", limits.max_compute_workgroup_storage_size >> 10)),
            ("workgroup size", limits.max_compute_invocations_per_workgroup.to_string()),
        ];
        properties.retain(|(_, value)| !value.is_empty());
        properties
    }
}
