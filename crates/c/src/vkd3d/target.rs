//! The caller's options and chained structures as options for SPIR-V, with vkd3d's defaults.

use std::ops::RangeInclusive;

use ferrofx::spirv::{
    self, Attribute, BufferKind, Denormals, Environment, Features, Options, Spacing, Tessellator,
    TessellatorOutput, TransformFeedback, UavFormats,
};
use ferrofx::{Shader, Stage};

use super::abi::*;
use super::call::{Failure, Outcome};
use super::{bindings, parameters, signature};
use crate::raw;

/// By `vkd3d_shader_spirv_extension`.
const EXTENSIONS: [(u32, Features); 5] = [
    (1, Features::DEMOTE_TO_HELPER),
    (2, Features::DESCRIPTOR_INDEXING),
    (3, Features::STENCIL_EXPORT),
    (4, Features::VIEWPORT_INDEX_LAYER),
    (5, Features::FRAGMENT_INTERLOCK),
];

/// A bit of the option for features, its name, and the capabilities of SPIR-V that need it.
const FEATURES: [(u32, &str, RangeInclusive<u32>); 2] =
    [(1, "INT64", 11..=12), (4, "WAVE_OPS", 61..=68)];

const API_VERSION_2_0: u32 = 20;
const FLOAT_CONTROLS: u32 = 6;
const FEATURE_FLOAT64: u32 = 2;
const NO_ENVIRONMENT: u32 = 0;
const OPENGL: u32 = 1;
const VULKAN_1_0: u32 = 2;
const VULKAN_1_1: u32 = 3;

pub unsafe fn module(info: &CompileInfo, bytecode: &[u8], shader: &Shader) -> Outcome<Vec<u32>> {
    const HEADER_WORDS: usize = 5;
    /// `OpCapability`, with its length.
    const CAPABILITY: u32 = 2 << 16 | 17;
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let (options, features) =
        unsafe { (options(info, bytecode, shader)?, info.option(OptionName::Features)) };
    let words = shader.to_spirv(&options)?.words;
    let declared =
        words[HEADER_WORDS..].as_chunks().0.iter().take_while(|[op, _]| *op == CAPABILITY);
    for (bit, name, capabilities) in FEATURES {
        if features.is_some_and(|it| it & bit == 0)
            && declared.clone().any(|it| capabilities.contains(&it[1]))
        {
            return Err(raw::refusal(format!("the shader needs the feature {name}")).into());
        }
    }
    Ok(words)
}

unsafe fn options(info: &CompileInfo, bytecode: &[u8], shader: &Shader) -> Outcome<Options> {
    // SAFETY: `info` points to `option_count` options.
    let option = |name| unsafe { info.option(name) };
    let is_set = |name| option(name).is_some_and(|value| value != 0);
    let mut options = Options::default();
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    options.bindings = Some(unsafe { bindings::map(info, shader) });
    options.raw_srvs = BufferKind::Texel;
    options.raw_uavs =
        if is_set(OptionName::BufferUav) { BufferKind::Storage } else { BufferKind::Texel };
    options.counters = options.raw_uavs;
    options.uav_formats =
        if is_set(OptionName::TypedUav) { UavFormats::Unknown } else { UavFormats::R32WhenRead };
    options.strip_debug = is_set(OptionName::StripDebug);
    options.origin_lower_left = is_set(OptionName::FragmentOrigin);
    options.locations_by_register = true;
    // The interface has no option for range checks: its callers leave them to the device.
    options.robust_device = true;
    options.missing.set(
        Features::FLOAT64,
        option(OptionName::Features).is_some_and(|it| it & FEATURE_FLOAT64 == 0),
    );
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    unsafe { pipeline_state(info, &mut options) }?;
    let writes_point_size = match shader.profile().stage {
        Stage::Vertex => true,
        Stage::Domain | Stage::Geometry => option(OptionName::WriteTessGeomPointSize) != Some(0),
        _ => false,
    };
    if writes_point_size {
        options.fixed_function.point_size.get_or_insert(spirv::Parameter::Value(1.0));
    }
    // SAFETY: each link of the chain has the type that its tag names, with its arrays and strings.
    unsafe {
        environment(info.find(), shader, &mut options)?;
        options.denormals = denormals(info, shader)?;
        options.next_stage =
            info.find().map(|map| next_stage(info, map, bytecode, shader)).transpose()?;
    }
    if options.origin_lower_left && options.environment != Environment::OpenGl {
        return Err(Failure::argument("only OpenGL has its origin at the lower left"));
    }
    Ok(options)
}

/// By `vkd3d_shader_denormal_mode`.
const DENORMAL_MODES: [Denormals; 3] =
    [Denormals::Any, Denormals::Preserve, Denormals::FlushToZero];

/// The shader's modes for 16, 32 and 64 bits. The interface had none before 2.0.
pub unsafe fn own_denormals(info: &CompileInfo, shader: &Shader) -> [Denormals; 3] {
    // SAFETY: `info` points to `option_count` options.
    match unsafe { info.option(OptionName::ApiVersion) } {
        Some(API_VERSION_2_0..) => [Denormals::Any, shader.denormals(), Denormals::Any],
        _ => Default::default(),
    }
}

/// The caller's modes, and where it gives none, the shader's own if the device can be told.
unsafe fn denormals(info: &CompileInfo, shader: &Shader) -> Outcome<[Denormals; 3]> {
    // SAFETY: each link of the chain has the type that its tag names, with its arrays.
    let extensions = unsafe { info.find::<SpirvTargetInfo>().map(|it| it.extensions.items()) };
    let has_controls = extensions.is_some_and(|it| it.contains(&FLOAT_CONTROLS));
    // SAFETY: `info` points to `option_count` options.
    let own = unsafe { own_denormals(info, shader) };
    let mut modes = if has_controls { own } else { Default::default() };
    for (mode, name) in modes.iter_mut().zip(DENORMAL_OPTIONS) {
        // SAFETY: `info` points to `option_count` options.
        let Some(value) = (unsafe { info.option(name) }) else { continue };
        *mode = DENORMAL_MODES[value as usize];
        if *mode != Denormals::Any && !has_controls {
            return Err(Failure::argument(
                "a denormal mode needs the extension KHR_FLOAT_CONTROLS",
            ));
        }
    }
    Ok(modes)
}

/// What the chain says of the state around the shader, for any target.
pub unsafe fn pipeline_state(info: &CompileInfo, options: &mut Options) -> Outcome {
    // SAFETY: each link of the chain has the type that its tag names, with its arrays and strings.
    unsafe {
        options.fixed_function = parameters::fixed_function(info)?;
        options.transform_feedback = info.find().map(|feedback| transform_feedback(feedback));
        options.tessellator = info.find().map(tessellator).transpose()?;
    }
    Ok(())
}

/// A caller that lists no environment gets the extensions that its shader cannot do without.
unsafe fn environment(
    target: Option<&SpirvTargetInfo>,
    shader: &Shader,
    options: &mut Options,
) -> Outcome {
    let is_model_6 = shader.profile().at_least(6, 0);
    options.environment = if is_model_6 { Environment::Vulkan1_1 } else { Environment::Vulkan1_0 };
    // The interface has no way to say that the device can preserve NaNs and infinities.
    options.missing |= Features::FLOAT_CONTROLS;
    let Some(target) = target else {
        options.missing |= Features::DEMOTE_TO_HELPER;
        return Ok(());
    };
    match target.environment {
        OPENGL => options.environment = Environment::OpenGl,
        VULKAN_1_0 => options.environment = Environment::Vulkan1_0,
        VULKAN_1_1 => options.environment = Environment::Vulkan1_1,
        NO_ENVIRONMENT => {}
        other => return Err(Failure::argument(format!("{other} is no environment"))),
    }
    for (extension, feature) in EXTENSIONS {
        // SAFETY: the array is the caller's, and has its stated count.
        options.missing.set(feature, !unsafe { target.extensions.items() }.contains(&extension));
    }
    // SAFETY: it is null or the caller's NUL-terminated string.
    options.entry_point = unsafe { raw::text(target.entry_point) }.map(String::from);
    options.dual_source_blending = target.dual_source_blending != 0;
    // SAFETY: the array is the caller's, and has its stated count.
    let swizzles = unsafe { target.output_swizzles.items() }.iter();
    options.output_swizzles =
        swizzles.map(|swizzle| (swizzle & 0x0303_0303).to_le_bytes()).collect();
    Ok(())
}

unsafe fn transform_feedback(info: &FeedbackInfo) -> TransformFeedback {
    // SAFETY: the array is the caller's, and has its stated count.
    let elements = unsafe { info.elements.items() }.iter().map(|element| spirv::FeedbackElement {
        stream: element.stream,
        // SAFETY: it is null or the caller's NUL-terminated string.
        semantic: unsafe { raw::text(element.semantic) }.map(String::from),
        semantic_index: element.semantic_index,
        first_component: element.first_component,
        component_count: element.component_count,
        buffer: element.buffer,
    });
    TransformFeedback {
        elements: elements.collect(),
        // SAFETY: the array is the caller's, and has its stated count.
        strides: unsafe { info.strides.items() }.into(),
    }
}

fn tessellator(info: &DomainShaderInfo) -> Outcome<Tessellator> {
    let spacing = match info.partitioning {
        1 | 2 => Spacing::Equal,
        3 => Spacing::FractionalOdd,
        4 => Spacing::FractionalEven,
        other => return Err(Failure::argument(format!("{other} is no partitioning"))),
    };
    let output = match info.output_primitive {
        1 => TessellatorOutput::Points,
        2 => TessellatorOutput::Lines,
        3 => TessellatorOutput::Clockwise,
        4 => TessellatorOutput::Counterclockwise,
        other => return Err(Failure::argument(format!("{other} is no output primitive"))),
    };
    Ok(Tessellator { spacing, output })
}

/// An input that this stage does not write gets no semantic, so that nothing feeds it.
pub unsafe fn next_stage(
    info: &CompileInfo,
    map: &LinkMapInfo,
    bytecode: &[u8],
    shader: &Shader,
) -> Outcome<Vec<Attribute>> {
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let outputs = unsafe { signature::signatures(info, bytecode, shader) }?.outputs;
    // SAFETY: the array is the caller's, and has its stated count.
    let entries = unsafe { map.entries.items() };
    let attribute = |entry: &LinkEntry| {
        let output = outputs.get(entry.output_index as usize);
        // A Direct3D 9 pixel shader declares all of a register that has one input, but for the fog that it adds.
        let mut sharing = entries.iter().filter(|it| it.input_register == entry.input_register);
        let is_whole = !shader.profile().at_least(4, 0)
            && sharing.nth(1).is_none()
            && output.is_none_or(|it| it.semantic != signature::FOG);
        Attribute::new(
            output.map_or("", |output| &output.semantic),
            output.map_or(0, |output| output.semantic_index),
            entry.input_register,
            if is_whole { 0xf } else { entry.input_mask as u8 & 0xf },
        )
    };
    Ok(entries.iter().map(attribute).collect())
}
