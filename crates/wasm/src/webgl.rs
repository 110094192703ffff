//! GLSL ES 3.00 for WebGL 2, which naga writes from our WGSL.
//!
//! A vertex shader's y is negated, so the picture lies in the framebuffer as it would in Direct3D, top row first. That
//! keeps `SV_Position`, `ddy` and the coordinates of rendered textures as the HLSL expects them.

use ferrofx::layout::{JoinedSampler, Layout, Table};
use ferrofx::{Error, MessageKind, Shader, spirv};
use naga::back::glsl::{self, ReflectionInfo, Version};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{
    AddressSpace, Expression, GlobalVariable, Handle, Module, Scalar, Span, Type, TypeInner,
};

use crate::{Result, refusal};

/// In `std140`, each struct, array element and matrix column starts at a multiple of this.
const REGISTER_BYTES: u32 = 16;

/// What naga writes without checking the version. It gives none of these names to a variable.
const UNCHECKED: [(&str, &str); 10] = [
    ("bitCount", "`countbits`"),
    ("bitfieldReverse", "`reversebits`"),
    ("bitfieldExtract", "operations on bit fields"),
    ("bitfieldInsert", "operations on bit fields"),
    ("findLSB", "`firstbitlow`"),
    ("findMSB", "`firstbithigh`"),
    ("ldexp", "`ldexp`"),
    ("textureGather", "gathers"),
    ("textureGatherOffset", "gathers"),
    ("gl_PrimitiveID", "`SV_PrimitiveID`"),
];

pub(crate) fn translate(shader: &Shader, options: &spirv::Options) -> Result<(String, Layout)> {
    let wgsl = ferrofx_cross::to_wgsl(shader, options)?;
    let mut module = naga::front::wgsl::parse_str(&wgsl.text).map_err(lacking)?;
    spell_out_offsets(&mut module);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let analysis = validator.validate(&module).map_err(lacking)?;
    for (_, global) in module.global_variables.iter() {
        if global.space == AddressSpace::Uniform && std140_size(&module, global.ty).is_none() {
            let name = global.name.as_deref().unwrap_or_default();
            return Err(lacking(format!("`std140` cannot give `{name}` Direct3D's layout")));
        }
    }

    let entry = &module.entry_points[0];
    let pipeline = glsl::PipelineOptions {
        shader_stage: entry.stage,
        entry_point: entry.name.clone(),
        multiview: None,
    };
    let version = Version::Embedded { version: 300, is_webgl: true };
    let options = glsl::Options { version, ..Default::default() };
    let mut text = String::new();
    let names =
        glsl::Writer::new(&mut text, &module, &analysis, &options, &pipeline, Default::default())
            .and_then(|mut writer| writer.write())
            .map_err(lacking)?;
    if let Some((_, feature)) = UNCHECKED.iter().find(|(word, _)| has_word(&text, word)) {
        return Err(lacking(format!("GLSL ES 3.00 lacks {feature}")));
    }
    Ok((text, as_written(&wgsl.layout, &module, &names)))
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(|it| it == word)
}

/// Turns a sample's offset from `vec2(1)` into `vec2(1, 1)`. naga looks for the type of the first in the wrong table, and
/// may panic.
fn spell_out_offsets(module: &mut Module) {
    let expressions = &mut module.entry_points[0].function.expressions;
    let offsets = expressions.iter().filter_map(|(_, it)| match *it {
        Expression::ImageSample { offset, .. } => offset,
        _ => None,
    });
    for offset in Vec::from_iter(offsets) {
        let Expression::Splat { size, value } = expressions[offset] else { continue };
        let inner = TypeInner::Vector { size, scalar: Scalar::I32 };
        let ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
        expressions[offset] = Expression::Compose { ty, components: vec![value; size as usize] };
    }
}

fn lacking(why: impl std::fmt::Display) -> Error {
    refusal(
        MessageKind::NotImplemented,
        format!("this shader cannot be written for WebGL 2: {why}"),
    )
}

/// None if `std140` would move anything. naga writes no offsets, and does not check.
pub(crate) fn std140_size(module: &Module, ty: Handle<Type>) -> Option<u32> {
    let inner = &module.types[ty].inner;
    let size = inner.size(module.to_ctx());
    match *inner {
        TypeInner::Matrix { columns, .. } => {
            (size == columns as u32 * REGISTER_BYTES).then_some(size)
        }
        TypeInner::Array { base, stride, .. } => {
            (stride == std140_size(module, base)?.next_multiple_of(REGISTER_BYTES)).then_some(size)
        }
        TypeInner::Struct { ref members, .. } => {
            let end = members.iter().try_fold(0_u32, |end, member| {
                let size = std140_size(module, member.ty)?;
                let offset = end.next_multiple_of(size.next_power_of_two().min(REGISTER_BYTES));
                (offset == member.offset).then_some(offset + size)
            })?;
            Some(end.next_multiple_of(REGISTER_BYTES))
        }
        _ => Some(size),
    }
}

/// WebGL binds by name, and joins each texture to its sampler.
fn as_written(wgsl: &Layout, module: &Module, names: &ReflectionInfo) -> Layout {
    let resource = |global: Handle<GlobalVariable>| {
        let slot = module.global_variables[global].binding?;
        let place = (Table::Set(slot.group), slot.binding);
        wgsl.resources.iter().find(|it| (it.binding.table, it.binding.index) == place)
    };
    let blocks = names.uniforms.iter().map(|(&it, name)| (it, None, name, Table::UniformBlock));
    let textures = (names.texture_mapping.iter())
        .map(|(name, it)| (it.texture, it.sampler, name, Table::TextureUnit));
    let mut globals = Vec::from_iter(blocks.chain(textures));
    globals.sort_by_key(|it| it.0);

    let mut layout = wgsl.clone();
    layout.resources.clear();
    for (global, sampler, name, table) in globals {
        let Some(mut written) = resource(global).cloned() else { continue };
        let index = layout.resources.iter().filter(|it| it.binding.table == table).count();
        (written.binding.table, written.binding.index) = (table, index as u32);
        written.target_name.clone_from(name);
        if let Some(sampler) = sampler.and_then(resource) {
            written.kind = spirv::DescriptorKind::CombinedImageSampler;
            written.is_comparison = sampler.is_comparison;
            written.sampler =
                Some(JoinedSampler { name: sampler.name.clone(), register: sampler.register });
        }
        layout.resources.push(written);
    }
    layout
}
