//! GLSL for OpenGL, OpenGL ES and Vulkan.
//!
//! The module is written for the version, so it has only what that version has. For OpenGL, `program` then joins
//! textures to samplers and names things so that stages link, and `text` makes the last changes to SPIRV-Cross's output.

mod program;
mod text;
mod units;
mod version;

pub use version::GlslVersion;

use ferrofx::spirv::{
    Api, Conventions, DescriptorKind, Environment, Features, Language, Module, Options, UavFormats,
};
use ferrofx::{Error, Shader};
use spirv_cross2::Compiler;
use spirv_cross2::compile::glsl::CompilerOptions;
use spirv_cross2::targets::Glsl;

use crate::names::Reserved;
use crate::spirv_cross::{self, Result};
use crate::{Binding, Translation};

const RESERVED: Reserved = Reserved {
    keywords: "main defined VULKAN LOCATION row_major demote nonuniformEXT sampler samplerShadow samplerExternalOES
        texture1D texture1DArray texture2D texture2DArray texture2DMS texture2DMSArray texture2DRect texture3D
        textureBuffer textureCube textureCubeArray itexture2D utexture2D subpassInput subpassInputMS
        image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow",
    globals: "atomicAnd barrier clamp determinant textureQueryLOD",
    prefixes: &["GL_", "SPIRV_", "spv"],
};

/// Writes GLSL. What the version lacks is an error at the declaration or expression that needs it.
pub fn to_glsl(
    shader: &Shader,
    options: &Options,
    version: GlslVersion,
) -> std::result::Result<Translation, Error> {
    let options = suited(options, version);
    let module = shader.to_spirv(&options)?;
    let (text, bindings) = spirv_cross::run(shader, &module, version.language, || {
        let words = RESERVED.rename_in(&module.words);
        let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(&words))?;
        for &extension in &module.extensions {
            compiler.require_extension(extension)?;
        }
        match version.is_for_vulkan() {
            true => for_vulkan(compiler, &module, version),
            false => program::write(compiler, shader, &module, &options, version),
        }
    })?;
    let mut translation = Translation::new(shader, module, text, bindings);
    translation.layout.entry_points[0].name = "main".into();
    if version.is_es() {
        translation.report_rows_as_planes();
    }
    Ok(translation)
}

fn suited(options: &Options, version: GlslVersion) -> Options {
    let mut options = options.clone();
    options.language = Some(version.language);
    options.environment = Environment::Vulkan1_1;
    options.conventions.get_or_insert(Conventions::Engine);
    options.entry_point = None;
    options.missing |= Features::FLOAT_CONTROLS | Features::RELAXED_BLOCK_LAYOUT;
    options.api = if version.is_for_vulkan() { Api::Vulkan } else { Api::OpenGl };
    if !version.is_for_vulkan() {
        options.missing |= Features::DEMOTE_TO_HELPER | Features::FLOAT_IMAGE_ATOMICS;
        if options.uav_formats == UavFormats::Unknown {
            options.uav_formats = UavFormats::Declared;
        }
        // OpenGL tells its uniforms apart by their names.
        options.strip_debug = false;
    }
    if version.is_es() {
        options.missing |= Features::DRAW_PARAMETERS | Features::DERIVATIVE_CONTROL;
    }
    // A plain derivative serves, so this is not worth an extension.
    if matches!(version.language, Language::Glsl(..450)) {
        options.missing |= Features::DERIVATIVE_CONTROL;
    }
    options
}

fn compiler_options(module: &Module, version: GlslVersion) -> CompilerOptions {
    let mut options = CompilerOptions::default();
    options.version = version.number;
    options.vulkan_semantics = version.is_for_vulkan();
    options.es_default_float_precision_highp = true;
    options.es_default_int_precision_highp = true;
    // `gl_InstanceID` leaves out the base, as `SV_InstanceID` does.
    options.support_nonzero_base_instance = false;
    // That would change the length of a storage block's array, but a driver with those has arrays of arrays too.
    options.common.flatten_multidimensional_arrays =
        matches!(version.language, Language::Glsl(..430) | Language::GlslEs(..310))
            && module.descriptors.iter().all(|it| it.kind != DescriptorKind::StorageBuffer);
    options.common.emit_line_directives = version.is_for_vulkan();
    options
}

fn for_vulkan(
    compiler: Compiler<Glsl>,
    module: &Module,
    version: GlslVersion,
) -> Result<(String, Vec<Binding>)> {
    let variables = spirv_cross::variables(&compiler)?;
    let compiled = compiler.compile(&compiler_options(module, version))?;
    let mut bindings = Vec::new();
    for descriptor in &module.descriptors {
        let name = program::final_name(&compiled, descriptor, variables[&descriptor.id].handle)?;
        bindings.push(Binding::new(descriptor, "binding", name));
    }
    Ok((compiled.to_string(), bindings))
}
