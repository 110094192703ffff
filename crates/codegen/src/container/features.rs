//! The optional hardware features that a shader needs.

use ferrofx_base::Stage;
use ferrofx_d3d::chunk::Features;
use ferrofx_d3d::sm4::{Declaration, GlobalFlags, Opcode, Program, Traits};
use ferrofx_ir::{
    Element, Resource, ResourceKind, Shader, SystemValue, TexelKind, UavFlags, Usage, View,
};

const FROM_GLOBAL_FLAGS: [(GlobalFlags, Features); 5] = [
    (GlobalFlags::DOUBLES, Features::DOUBLES),
    (GlobalFlags::RAW_AND_STRUCTURED_BUFFERS, Features::RAW_AND_STRUCTURED_BUFFERS),
    (GlobalFlags::MINIMUM_PRECISION, Features::MINIMUM_PRECISION),
    (GlobalFlags::DOUBLE_EXTENSIONS, Features::DOUBLE_EXTENSIONS),
    (GlobalFlags::SHADER_EXTENSIONS, Features::SHADER_EXTENSIONS),
];

/// The UAV slots of feature level 11.0.
const BASIC_UAV_SLOTS: u32 = 8;

pub(super) fn needed(shader: &Shader, program: &Program) -> Features {
    let interface = &shader.interface;
    let used = interface.resources.iter().filter(|each| each.usage.contains(Usage::USED));
    let mut features = program.declarations().map(of_declaration).collect::<Features>()
        | used.map(|resource| of_resource(shader, resource)).collect();
    if program
        .instructions()
        .any(|each| each.opcode.has(Traits::FEEDBACK) || each.opcode == Opcode::CheckAccess)
    {
        features |= Features::TILED_RESOURCES;
    }
    let has =
        |elements: &[Element], system| elements.iter().any(|element| element.system == system);
    let has_index = |elements| {
        has(elements, SystemValue::RenderTargetArrayIndex)
            || has(elements, SystemValue::ViewportArrayIndex)
    };
    let stage = shader.profile.stage;
    let is_index_early = stage != Stage::Pixel && has_index(&interface.inputs)
        || stage != Stage::Geometry && has_index(&interface.outputs);
    features.set(Features::ARRAY_INDEX_FROM_ANY_STAGE, is_index_early);
    features.set(Features::STENCIL_REF, has(&interface.outputs, SystemValue::StencilRef));
    features.set(Features::INNER_COVERAGE, interface.settings.inner_coverage);
    features
}

fn of_declaration(declaration: &Declaration) -> Features {
    match declaration {
        Declaration::GlobalFlags(flags) => {
            let set = FROM_GLOBAL_FLAGS.iter().filter(|(flag, _)| flags.contains(*flag));
            set.map(|&(_, feature)| feature).collect()
        }
        _ => Features::empty(),
    }
}

fn of_resource(shader: &Shader, resource: &Resource) -> Features {
    let (profile, mut features) = (shader.profile, Features::empty());
    let is_compared = resource.usage.contains(Usage::COMPARED);
    features.set(
        Features::LEVEL_9_COMPARISON_FILTERING,
        profile.has(ferrofx_base::Features::LEVEL_9_CODE) && is_compared,
    );
    if let ResourceKind::Uav { view, flags } = resource.kind {
        let is_basic_stage = matches!(profile.stage, Stage::Pixel | Stage::Compute);
        let number = if profile.has(ferrofx_base::Features::DESCRIPTOR_RANGES) {
            Some(resource.range)
        } else {
            resource.slot
        };
        let is_basic_format = !matches!(view, View::Typed { texel, lanes, .. } if lanes > 1 || texel == TexelKind::Double);
        let is_read = resource.usage.contains(Usage::READ);
        let is_ordered = flags.contains(UavFlags::RASTERIZER_ORDERED);
        features.set(Features::UAVS_AT_EVERY_STAGE, !is_basic_stage);
        features.set(Features::UAV_SLOTS_64, number >= Some(BASIC_UAV_SLOTS));
        features.set(Features::TYPED_UAV_LOAD_FORMATS, is_read && !is_basic_format);
        features.set(Features::RASTERIZER_ORDERED_VIEWS, is_ordered);
    }
    features
}
