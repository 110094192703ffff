//! Opening a device, and running commands on it.

use std::ops::Deref;
use std::rc::Rc;

use ash::vk;
use ferrofx_base::Version;

use super::features::{Opened, Purpose, create_device};
use super::{Gpu, check};
use crate::device::{Driver, Info};
use crate::{Result, Route};

pub(crate) struct Device {
    raw: ash::Device,
    pub instance: ash::Instance,
    _library: ash::Entry,
    queue: vk::Queue,
    pool: vk::CommandPool,
    memory: vk::PhysicalDeviceMemoryProperties,
}

/// A Vulkan object that is destroyed when it is dropped.
pub(crate) struct Owned<T: Copy> {
    pub handle: T,
    device: Rc<Device>,
    destroy: Destroy<T>,
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

impl Gpu {
    pub fn open() -> Result<Gpu> {
        Gpu::open_for(Purpose::Probes)
    }

    /// With all that LLVM's offloader enables.
    pub fn open_for_offload() -> Result<Gpu> {
        Gpu::open_for(Purpose::Offload)
    }

    fn open_for(purpose: Purpose) -> Result<Gpu> {
        // SAFETY: this is the system's Vulkan loader, and `Device` keeps it loaded while anything
        // uses it.
        let library = unsafe { ash::Entry::load() }.map_err(|it| format!("no Vulkan: {it}"))?;
        let version =
            if purpose == Purpose::Offload { vk::API_VERSION_1_3 } else { vk::API_VERSION_1_1 };
        let application = vk::ApplicationInfo::default().api_version(version);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` borrows all that it points to, and asks for no layer or extension.
        let instance = check("no Vulkan driver", unsafe { library.create_instance(&info, None) })?;
        // SAFETY: the physical device was listed by this instance, which is alive.
        let properties = |device| unsafe { instance.get_physical_device_properties(device) };
        // SAFETY: the instance is alive.
        let physical = check("no Vulkan device", unsafe { instance.enumerate_physical_devices() })?
            .into_iter()
            .min_by_key(|&device| properties(device).device_type == vk::PhysicalDeviceType::CPU)
            .ok_or("no Vulkan device")?;
        let properties = properties(physical);
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        // SAFETY: the physical device was listed by this instance, which is alive.
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or("no graphics queue")? as u32;
        let Opened { raw, missing, features, offload_features } =
            create_device(&instance, physical, family, purpose)?;
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        Ok(Gpu {
            pipelines: Default::default(),
            offload_features,
            info: Info {
                name: name.into_owned(),
                routes: &Route::ON_VULKAN,
                driver: driver(&instance, physical),
                missing,
                features,
            },
            device: Rc::new(Device {
                // SAFETY: the device was made with one queue of this family.
                queue: unsafe { raw.get_device_queue(family, 0) },
                // SAFETY: the device has a queue of this family.
                pool: check("command pool", unsafe { raw.create_command_pool(&pool, None) })?,
                // SAFETY: the physical device was listed by this instance, which is alive.
                memory: unsafe { instance.get_physical_device_memory_properties(physical) },
                raw,
                instance,
                _library: library,
            }),
        })
    }
}

fn driver(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Driver {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    // SAFETY: `physical` is this live instance's, and the chain holds borrowed structures for it to
    // fill.
    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
    let info = driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy();
    let mut facts = vec![("vulkan", Version(1, 1))];
    if let Some(version) = info.strip_prefix("Mesa ") {
        let mut parts = version.split('.').map(|part| part.parse().unwrap_or(0));
        facts.push(("mesa", Version(parts.next().unwrap_or(0), parts.next().unwrap_or(0))));
    }
    match driver.driver_id {
        vk::DriverId::MESA_LLVMPIPE => facts.push(("llvmpipe", Version(0, 0))),
        vk::DriverId::NVIDIA_PROPRIETARY => facts.push(("nvidia", Version(0, 0))),
        _ => {}
    }
    Driver(facts)
}

impl Device {
    pub fn own<T: Copy>(
        self: &Rc<Self>,
        created: ash::prelude::VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<Owned<T>> {
        let handle = check(std::any::type_name::<T>(), created)?;
        Ok(Owned { handle, device: self.clone(), destroy })
    }

    pub fn allocate(
        self: &Rc<Self>,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
        is_addressed: bool,
    ) -> Result<Owned<vk::DeviceMemory>> {
        let fits = |&index: &u32| {
            needs.memory_type_bits & (1 << index) != 0
                && self.memory.memory_types[index as usize].property_flags.contains(flags)
        };
        let index = (0..self.memory.memory_type_count).find(fits).ok_or("no fitting memory")?;
        let mut more = vk::MemoryAllocateFlagsInfo::default();
        if is_addressed {
            more.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut more);
        // SAFETY: the type is one of the device's own, and the size is one that it asked for.
        self.own(unsafe { self.allocate_memory(&info, None) }, ash::Device::free_memory)
    }

    /// Records commands, runs them, and waits until their writes show everywhere.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: a `Device` is not `Sync`, so nothing else uses the pool or the queue. The buffer
        // is freed only once the queue is idle.
        unsafe {
            let buffers = check("command buffer", self.allocate_command_buffers(&info))?;
            let commands = buffers[0];
            check("begin", self.begin_command_buffer(commands, &Default::default()))?;
            record(commands);
            let flags = vk::DependencyFlags::empty();
            self.cmd_pipeline_barrier(commands, before, after, flags, &barrier, &[], &[]);
            check("end", self.end_command_buffer(commands))?;
            let submit = [vk::SubmitInfo::default().command_buffers(&buffers)];
            check("submit", self.queue_submit(self.queue, &submit, vk::Fence::null()))?;
            check("wait", self.queue_wait_idle(self.queue))?;
            self.free_command_buffers(self.pool, &buffers);
        }
        Ok(())
    }
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every `Owned` holds an `Rc` of the device, so all are gone, and `run` leaves the
        // queue idle.
        unsafe {
            self.raw.destroy_command_pool(self.pool, None);
            self.raw.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `own` paired the handle with its device and its destructor, and the queue is idle
        // between calls.
        unsafe { (self.destroy)(&self.device, self.handle, None) }
    }
}
