//! Builds a pipeline's acceleration structures.

use std::collections::HashMap;

use ash::khr::acceleration_structure::Device as Builder;
use ash::vk::{
    self, AccelerationStructureGeometryDataKHR as Data, AccelerationStructureTypeKHR as Level,
};

use super::resources::words;
use crate::Result;
use crate::gpu::{Buffer, Gpu, check};
use crate::offload::pipeline::{BottomLevel, IndexFormat, Instance, Pipeline, VertexFormat};
use crate::offload::results::Memory;

/// The most that a device may ask of the address of scratch memory.
const SCRATCH_ALIGNMENT: u64 = 256;

pub struct Scene {
    builder: Builder,
    structures: Vec<vk::AccelerationStructureKHR>,
    top: HashMap<(String, usize), vk::AccelerationStructureKHR>,
    /// The structures' memory and what they were built from. Each keeps the device alive.
    buffers: Vec<Buffer>,
}

/// With the number of its primitives.
type Geometry = (vk::AccelerationStructureGeometryKHR<'static>, u32);

fn geometry(ty: vk::GeometryTypeKHR, data: Data<'static>, is_opaque: bool, count: u32) -> Geometry {
    let flags = if is_opaque {
        vk::GeometryFlagsKHR::OPAQUE
    } else {
        vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION
    };
    (
        vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(ty)
            .geometry(data)
            .flags(flags),
        count,
    )
}

impl Scene {
    pub fn new(gpu: &Gpu, pipeline: &Pipeline, memory: &Memory) -> Result<Scene> {
        if !gpu.has_offload_feature("acceleration-structure") {
            return Err("the device has no acceleration structures".into());
        }
        let builder = Builder::new(&gpu.device.instance, &gpu.device);
        let mut scene =
            Scene { builder, structures: Vec::new(), top: HashMap::new(), buffers: Vec::new() };
        let mut addresses = HashMap::new();
        for bottom in &pipeline.acceleration_structures.bottom {
            let geometries = scene.geometries(gpu, bottom, memory)?;
            let built = scene.build(gpu, Level::BOTTOM_LEVEL, &geometries)?;
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
                .acceleration_structure(built);
            // SAFETY: the structure is this device's, and alive.
            addresses.insert(bottom.name.as_str(), unsafe {
                scene.builder.get_acceleration_structure_device_address(&info)
            });
        }
        for top in &pipeline.acceleration_structures.top {
            for (index, instances) in top.elements().iter().enumerate() {
                let records = instances
                    .iter()
                    .map(|it| record(it, &addresses))
                    .collect::<Result<Vec<_>>>()?;
                let data = vk::AccelerationStructureGeometryInstancesDataKHR::default()
                    .data(scene.upload(gpu, &records.concat())?);
                let all = geometry(
                    vk::GeometryTypeKHR::INSTANCES,
                    Data { instances: data },
                    false,
                    instances.len() as u32,
                );
                let built = scene.build(gpu, Level::TOP_LEVEL, &[all])?;
                scene.top.insert((top.name.clone(), index), built);
            }
        }
        Ok(scene)
    }

    pub fn find(&self, name: &str, index: usize) -> Option<vk::AccelerationStructureKHR> {
        self.top.get(&(name.to_owned(), index)).copied()
    }

    fn upload(&mut self, gpu: &Gpu, words: &[u32]) -> Result<vk::DeviceOrHostAddressConstKHR> {
        let buffer = Buffer::addressed(
            &gpu.device,
            words,
            vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR,
        )?;
        Ok(vk::DeviceOrHostAddressConstKHR {
            device_address: self.buffers.push_mut(buffer).address,
        })
    }

    fn geometries(
        &mut self,
        gpu: &Gpu,
        bottom: &BottomLevel,
        memory: &Memory,
    ) -> Result<Vec<Geometry>> {
        let (named, mut all) =
            (|name: &str| memory.get(name).map(|it| words(&it.concat())), Vec::new());
        for it in &bottom.triangles {
            let mut triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                .vertex_format(match it.vertex_format {
                    VertexFormat::RG32Float => vk::Format::R32G32_SFLOAT,
                    VertexFormat::RGB32Float => vk::Format::R32G32B32_SFLOAT,
                })
                .vertex_data(self.upload(gpu, &named(&it.vertex_buffer)?)?)
                .vertex_stride(it.vertex_stride)
                .max_vertex(it.vertex_count.saturating_sub(1))
                .transform_data(self.upload(gpu, &it.transform.map(f32::to_bits))?)
                .index_type(vk::IndexType::NONE_KHR);
            let mut corners = it.vertex_count;
            if let Some(indices) = &it.index_buffer {
                let ty = if it.index_format == IndexFormat::Uint16 {
                    vk::IndexType::UINT16
                } else {
                    vk::IndexType::UINT32
                };
                (triangles, corners) = (
                    triangles.index_type(ty).index_data(self.upload(gpu, &named(indices)?)?),
                    it.index_count,
                );
            }
            all.push(geometry(
                vk::GeometryTypeKHR::TRIANGLES,
                Data { triangles },
                it.opaque,
                corners / 3,
            ));
        }
        for it in &bottom.boxes {
            let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
                .data(self.upload(gpu, &named(&it.buffer)?)?)
                .stride(it.stride);
            all.push(geometry(vk::GeometryTypeKHR::AABBS, Data { aabbs }, it.opaque, it.count));
        }
        Ok(all)
    }

    fn build(
        &mut self,
        gpu: &Gpu,
        level: Level,
        geometries: &[Geometry],
    ) -> Result<vk::AccelerationStructureKHR> {
        let (geometries, counts): (Vec<_>, Vec<_>) = geometries.iter().copied().unzip();
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(&geometries);
        let ranges =
            Vec::from_iter(counts.iter().map(|&it| {
                vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(it)
            }));
        let allocate = |bytes: u64| {
            Buffer::addressed(
                &gpu.device,
                &vec![0; bytes.div_ceil(4) as usize],
                vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR,
            )
        };
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: there is a count for each geometry, whose buffers the scene keeps. The structure and the scratch
        // memory have the sizes that the device asks for, and outlive the build.
        unsafe {
            self.builder.get_acceleration_structure_build_sizes(
                vk::AccelerationStructureBuildTypeKHR::DEVICE,
                &info,
                &counts,
                &mut sizes,
            );
            let (memory, scratch) = (
                allocate(sizes.acceleration_structure_size)?,
                allocate(sizes.build_scratch_size + SCRATCH_ALIGNMENT)?,
            );
            let create = vk::AccelerationStructureCreateInfoKHR::default()
                .ty(level)
                .size(sizes.acceleration_structure_size);
            let create = create.buffer(self.buffers.push_mut(memory).raw.handle);
            let built = check(
                "acceleration structure",
                self.builder.create_acceleration_structure(&create, None),
            )?;
            self.structures.push(built);
            let device_address = scratch.address.next_multiple_of(SCRATCH_ALIGNMENT);
            let info = [info
                .dst_acceleration_structure(built)
                .scratch_data(vk::DeviceOrHostAddressKHR { device_address })];
            gpu.device.run(|commands| {
                self.builder.cmd_build_acceleration_structures(commands, &info, &[&ranges])
            })?;
            Ok(built)
        }
    }
}

/// The words of a `VkAccelerationStructureInstanceKHR`.
fn record(instance: &Instance, addresses: &HashMap<&str, u64>) -> Result<Vec<u32>> {
    let address = *addresses
        .get(instance.bottom.as_str())
        .ok_or_else(|| format!("there is no structure `{}`", instance.bottom))?;
    let flags = instance.instance_flags.iter().fold(0, |flags, &flag| flags | 1 << flag as u8);
    let pack = |low: u32, high: u8| low & 0xff_ffff | u32::from(high) << 24;
    let rest = [
        pack(instance.id, instance.instance_mask),
        pack(instance.hit_group_offset, flags),
        address as u32,
        (address >> 32) as u32,
    ];
    Ok([&instance.transform.map(f32::to_bits)[..], &rest].concat())
}

impl Drop for Scene {
    fn drop(&mut self) {
        for &structure in &self.structures {
            // SAFETY: its buffer keeps the device alive, whose queue is idle between calls.
            unsafe { self.builder.destroy_acceleration_structure(structure, None) }
        }
    }
}
