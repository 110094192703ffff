//! WGSL for WebGPU, by way of naga.
//!
//! The SPIR-V back end has already refused what WebGPU lacks. naga reads the module, but loses some of its meaning,
//! such as the signs of operations, and keeps things that only wgpu's dialect of WGSL allows. So [`globals`] and
//! [`rewrite`] mend naga's IR before [`text`] writes it. The IR is validated and the text read back, so that a mistake
//! on the way is an error here, and not in the user's browser.

mod arithmetic;
mod atomics;
mod entry_point;
mod globals;
mod instruction;
mod operands;
mod rewrite;
mod text;
mod textures;

use ferrofx::layout::{Access, DescriptorKind, Dimension, Layout, RegisterClass};
use ferrofx::spirv::{
    Api, BufferKind, Conventions, Descriptor, Environment, Features, Module, Options, UavFormats,
};
use ferrofx::{Error, Message, Severity, Shader, Stage};
use naga::front::spv;

use crate::stack::with_stack;
use crate::{Binding, Translation};

/// naga recurses into statements, expressions and types, all of which nest only so far.
const STACK_BYTES: usize = 32 << 20;

/// An error is a bug of ours or of naga's, since the shader's own have been found before.
type Result<T> = std::result::Result<T, String>;

/// Writes WGSL for a vertex, pixel or compute shader.
///
/// Options that WGSL cannot follow are changed. A binding's `@group` is its descriptor's set.
pub fn to_wgsl(shader: &Shader, options: &Options) -> std::result::Result<Translation, Error> {
    let mut options = options.clone();
    options.api = Api::WebGpu;
    options.conventions.get_or_insert(Conventions::Engine);
    // wgpu ends a pixel at WGSL's `discard`, which would spoil its neighbours' derivatives.
    options.missing |=
        Features::FLOAT_CONTROLS | Features::DRAW_PARAMETERS | Features::DEMOTE_TO_HELPER;
    (options.environment, options.layout.combined_samplers) = (Environment::Vulkan1_1, false);
    [options.raw_srvs, options.raw_uavs, options.counters] = [BufferKind::Storage; 3];
    if options.uav_formats == UavFormats::Unknown {
        options.uav_formats = UavFormats::Declared;
    }
    let name = options.entry_point.as_deref().unwrap_or("main");
    if !text::can_name_entry_point(name) {
        let text = format!("`{name}` cannot be the name of an entry point in WGSL");
        return Err(Message::new(Severity::Error, text).into());
    }
    let module = shader.to_spirv(&options)?;
    let written = with_stack(STACK_BYTES, || write(&module)).unwrap_or_else(|it| Err(explain(&it)));
    let text = written.map_err(|why| {
        ferrofx::unstable::refusal(shader, format!("internal error while writing WGSL: {why}"))
    })?;
    let binding = |it: &Descriptor| Binding::new(it, "binding", it.name.clone());
    let bindings = module.descriptors.iter().map(binding);
    Ok(Translation { text, bindings: bindings.collect(), layout: layout(shader, &module), module })
}

/// The module's layout, as the text declares it.
fn layout(shader: &Shader, module: &Module) -> Layout {
    let mut layout = shader.layout(module);
    for resource in &mut layout.resources {
        if resource.kind == DescriptorKind::StorageBuffer
            && resource.register.class == RegisterClass::Uav
            && shader.profile().stage != Stage::Vertex
        {
            resource.access = Access::ReadWrite;
        }
        let Some(image) = &mut resource.image else { continue };
        image.dimension = match image.dimension {
            Dimension::Texture1D => Dimension::Texture2D,
            Dimension::Texture1DArray => Dimension::Texture2DArray,
            other => other,
        };
    }
    layout
}

fn write(spirv: &Module) -> Result<String> {
    let options = spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        block_ctx_dump_prefix: None,
    };
    let reader = spv::Frontend::new(spirv.words.iter().copied(), &options);
    let mut module = reader.parse().map_err(|error| explain(&error))?;
    let textures = globals::mend(&mut module, &spirv.descriptors);
    let has_nested_derivatives = rewrite::run(&mut module, spirv, textures)?;
    text::write(module, &spirv.entry_point, has_nested_derivatives)
}

/// An error with all its causes, since naga's outermost one only names the function.
fn explain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |it| it.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
