//! A pipeline's shaders, with their specialisation constants.

use std::ffi::CString;

use ash::vk;

use crate::Result;
use crate::gpu::{Gpu, Owned};
use crate::offload::format::Format;
use crate::offload::link::Program;
use crate::offload::pipeline::{Pipeline, Shader, Stage};

pub struct Stages {
    modules: Vec<Owned<vk::ShaderModule>>,
    entries: Vec<Entry>,
}

struct Entry {
    stage: vk::ShaderStageFlags,
    name: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl Stages {
    pub fn new(gpu: &Gpu, pipeline: &Pipeline, program: &Program) -> Result<Stages> {
        if program.modules.is_empty() {
            return Err("the command names no shader".into());
        }
        Ok(Stages {
            entries: pipeline.shaders.iter().map(Entry::new).collect::<Result<_>>()?,
            modules: program
                .modules
                .iter()
                .map(|words| gpu.shader_module(words))
                .collect::<Result<_>>()?,
        })
    }

    /// In the order of the pipeline's shaders. Those of a library are all in its one module.
    pub fn with_infos<T>(
        &self,
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> T,
    ) -> T {
        let constants = self.entries.iter().map(|it| {
            vk::SpecializationInfo::default().map_entries(&it.constants).data(&it.values)
        });
        let constants = Vec::from_iter(constants);
        let infos = self.entries.iter().zip(&constants).zip(self.modules.iter().cycle()).map(
            |((entry, constants), module)| {
                let info = vk::PipelineShaderStageCreateInfo::default().stage(entry.stage);
                info.module(module.handle).name(&entry.name).specialization_info(constants)
            },
        );
        create(&Vec::from_iter(infos))
    }
}

impl Entry {
    /// Some tests check these errors, so they have the offloader's words.
    fn new(shader: &Shader) -> Result<Entry> {
        let name = CString::new(shader.entry.as_str()).map_err(|error| error.to_string())?;
        let mut entry =
            Entry { stage: flag(shader.stage), name, constants: Vec::new(), values: Vec::new() };
        for constant in &shader.specialization_constants {
            if entry.constants.iter().any(|it| it.constant_id == constant.id) {
                let what =
                    "Test configuration contains multiple entries for specialization constant ID";
                return Err(format!("gpu-exec: error: {what} {}.", constant.id));
            }
            let Some(bytes) = constant.format.encode(&constant.value) else {
                let format = match constant.format {
                    Format::Float32 => "float".into(),
                    Format::Float64 => "double".into(),
                    other => format!("{other:?}").to_lowercase(),
                };
                return Err(format!(
                    "Invalid {format} value for specialization constant '{}'",
                    constant.value
                ));
            };
            let offset = entry.values.len() as u32;
            entry.constants.push(vk::SpecializationMapEntry {
                constant_id: constant.id,
                offset,
                size: bytes.len(),
            });
            entry.values.extend(bytes);
        }
        Ok(entry)
    }
}

fn flag(stage: Stage) -> vk::ShaderStageFlags {
    use vk::ShaderStageFlags as Flags;
    match stage {
        Stage::Compute => Flags::COMPUTE,
        Stage::Vertex => Flags::VERTEX,
        Stage::Hull => Flags::TESSELLATION_CONTROL,
        Stage::Domain => Flags::TESSELLATION_EVALUATION,
        Stage::Geometry => Flags::GEOMETRY,
        Stage::Pixel => Flags::FRAGMENT,
        Stage::Amplification => Flags::TASK_EXT,
        Stage::Mesh => Flags::MESH_EXT,
        Stage::RayGeneration => Flags::RAYGEN_KHR,
        Stage::Miss => Flags::MISS_KHR,
        Stage::ClosestHit => Flags::CLOSEST_HIT_KHR,
        Stage::AnyHit => Flags::ANY_HIT_KHR,
        Stage::Intersection => Flags::INTERSECTION_KHR,
        Stage::Callable => Flags::CALLABLE_KHR,
    }
}
