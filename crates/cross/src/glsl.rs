//! GLSL for OpenGL, OpenGL ES and Vulkan.

use std::collections::HashSet;
use std::str::FromStr;

use ferrofx::spirv::{Descriptor, DescriptorKind, Features, Module, Options, UavFormats};
use ferrofx::{Error, Shader, Stage};
use spirv_cross2::Compiler;
use spirv_cross2::compile::glsl::{self, GlslVersion as Number};
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::reflect::ResourceType;
use spirv_cross2::spirv::Decoration;
use spirv_cross2::targets::Glsl;

use crate::spirv_cross::{Result, number, refusal, variables};
use crate::{Binding, Translation};

/// Every OpenGL has room for a register below this as its own binding.
const KEPT_REGISTERS: u32 = 16;

/// A version of GLSL, read from a name such as `450`, `320es` or `vulkan`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlslVersion {
    number: Number,
    dialect: Dialect,
    /// It matches the outputs of one stage to the inputs of the next by name, not by location.
    links_by_name: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Desktop,
    Es,
    Vulkan,
}

const VERSIONS: [(&str, Number, Dialect, bool); 12] = [
    ("330", Number::Glsl330, Dialect::Desktop, true),
    ("400", Number::Glsl400, Dialect::Desktop, true),
    ("410", Number::Glsl410, Dialect::Desktop, false),
    ("420", Number::Glsl420, Dialect::Desktop, false),
    ("430", Number::Glsl430, Dialect::Desktop, false),
    ("440", Number::Glsl440, Dialect::Desktop, false),
    ("450", Number::Glsl450, Dialect::Desktop, false),
    ("460", Number::Glsl460, Dialect::Desktop, false),
    ("300es", Number::Glsl300Es, Dialect::Es, true),
    ("310es", Number::Glsl310Es, Dialect::Es, false),
    ("320es", Number::Glsl320Es, Dialect::Es, false),
    ("vulkan", Number::Glsl450, Dialect::Vulkan, false),
];

/// 450.
impl Default for GlslVersion {
    fn default() -> Self {
        GlslVersion { number: Number::Glsl450, dialect: Dialect::Desktop, links_by_name: false }
    }
}

impl FromStr for GlslVersion {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        match VERSIONS.into_iter().find(|(known, ..)| *known == name) {
            Some((_, number, dialect, links_by_name)) => {
                Ok(GlslVersion { number, dialect, links_by_name })
            }
            None => Err(format!("the versions are {}", VERSIONS.map(|(name, ..)| name).join(", "))),
        }
    }
}

/// Writes GLSL. Options that the version cannot follow are changed.
pub fn to_glsl(
    shader: &Shader,
    options: &Options,
    version: GlslVersion,
) -> std::result::Result<Translation, Error> {
    let mut options = options.clone();
    options.missing |= Features::FLOAT_CONTROLS;
    if version.dialect != Dialect::Vulkan {
        options.missing |= Features::DEMOTE_TO_HELPER | Features::FLOAT_IMAGE_ATOMICS;
        options.uav_formats = UavFormats::Declared;
    }
    if version.dialect == Dialect::Es {
        options.missing |=
            Features::DRAW_PARAMETERS | Features::DERIVATIVE_CONTROL | Features::FLOAT64;
    }
    // Before 4.30 there is no asking a texture for its levels, which a range check would do.
    options.robust_device |= version.dialect == Dialect::Es || version.links_by_name;
    write(shader, &shader.to_spirv(&options)?, version).map_err(|it| refusal("GLSL", &it))
}

fn write(shader: &Shader, module: &Module, version: GlslVersion) -> Result<Translation> {
    let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(&module.words))?;
    let bindings = match version.dialect {
        Dialect::Vulkan => {
            variables(&compiler, module)?.into_iter().map(|(_, it)| as_in_spirv(it)).collect()
        }
        Dialect::Desktop | Dialect::Es => bind_for_opengl(&mut compiler, module)?,
    };
    if version.links_by_name {
        name_by_location(&mut compiler, shader.profile().stage)?;
    }
    let mut options = glsl::CompilerOptions::default();
    options.version = version.number;
    options.vulkan_semantics = version.dialect == Dialect::Vulkan;
    options.es_default_float_precision_highp = true;
    options.es_default_int_precision_highp = true;
    options.support_nonzero_base_instance = version.dialect != Dialect::Es;
    options.common.emit_line_directives = version.dialect == Dialect::Vulkan;
    Ok(Translation {
        text: compiler.compile(&options)?.to_string(),
        bindings,
        layout: shader.layout(module),
        module: module.clone(),
    })
}

fn as_in_spirv(descriptor: &Descriptor) -> Binding {
    Binding {
        descriptor: descriptor.clone(),
        sampler: None,
        table: "binding",
        index: descriptor.slot.binding,
    }
}

/// Joins textures to samplers, and numbers each of OpenGL's four kinds of binding.
fn bind_for_opengl(compiler: &mut Compiler<Glsl>, module: &Module) -> Result<Vec<Binding>> {
    let variables = variables(compiler, module)?;
    let descriptor = |id| variables.iter().find(|(it, _)| *it == id).map(|&(_, it)| it.clone());
    let proof = compiler.create_dummy_sampler_for_combined_images()?;
    compiler.build_combined_image_samplers(proof)?;
    let pairs: Vec<_> = compiler.combined_image_samplers()?.collect();
    let mut bindings: Vec<(Handle<VariableId>, Binding)> = Vec::new();
    for &(id, resource) in &variables {
        let binding =
            |table, sampler| Binding { descriptor: resource.clone(), sampler, table, index: 0 };
        let table = match resource.kind {
            DescriptorKind::Sampler => continue,
            DescriptorKind::UniformBuffer => "uniform block",
            DescriptorKind::StorageBuffer => "storage block",
            DescriptorKind::AtomicCounter => "atomic counter",
            DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => "image unit",
            DescriptorKind::UniformTexelBuffer | DescriptorKind::CombinedImageSampler => {
                "texture unit"
            }
            DescriptorKind::SampledImage => {
                let own: Vec<_> = pairs.iter().filter(|pair| pair.image_id == id).collect();
                for pair in &own {
                    let sampler = descriptor(pair.sampler_id);
                    let name = match &sampler {
                        Some(sampler) if own.len() > 1 => {
                            format!("{}_{}", resource.name, sampler.name)
                        }
                        _ => resource.name.clone(),
                    };
                    compiler.set_name(pair.combined_id, name)?;
                    bindings.push((pair.combined_id, binding("texture unit", sampler)));
                }
                continue;
            }
        };
        bindings.push((id, binding(table, None)));
    }
    let mut taken = HashSet::new();
    for (id, Binding { descriptor, table, index, .. }) in &mut bindings {
        // An unbounded array has no room in OpenGL, as SPIRV-Cross will say.
        let count = if descriptor.count == u32::MAX { 1 } else { descriptor.count };
        let own = Some(descriptor.register.index).filter(|&it| it < KEPT_REGISTERS);
        let is_free =
            |&first: &u32| (first..first + count).all(|it| !taken.contains(&(*table, it)));
        *index = own.into_iter().chain(0..).find(is_free).unwrap_or(0);
        taken.extend((*index..*index + count).map(|it| (*table, it)));
        compiler.set_decoration(*id, Decoration::Binding, Some(*index))?;
    }
    Ok(bindings.into_iter().map(|(_, binding)| binding).collect())
}

/// Gives the two ends of each link between a vertex and a pixel shader one name.
fn name_by_location(compiler: &mut Compiler<Glsl>, stage: Stage) -> Result<()> {
    let side = match stage {
        Stage::Vertex => ResourceType::StageOutput,
        Stage::Pixel => ResourceType::StageInput,
        _ => return Ok(()),
    };
    for variable in compiler.shader_resources()?.resources_for_type(side)? {
        let [location, component] = [Decoration::Location, Decoration::Component]
            .map(|it| number(compiler, variable.id, it));
        compiler.set_name(variable.id, format!("link_{location}_{component}"))?;
        compiler.set_decoration(variable.id, Decoration::Component, None::<u32>)?;
    }
    Ok(())
}
