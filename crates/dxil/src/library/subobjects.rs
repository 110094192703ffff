//! Checks a source's subobjects, and compiles their root signatures.

use ferrofx_base::{self as base, Code, Diagnostic, Name, SubobjectKind};
use ferrofx_d3d::dxil::{Subobject, SubobjectData};
use ferrofx_d3d::root_signature::{RootFlags, RootSignature, RootVersion};

pub(super) fn convert(source: &base::Subobject) -> Result<Subobject, Diagnostic> {
    use SubobjectKind::*;
    let text = |index: usize| source.strings.get(index).map_or("", String::as_str);
    let number = |index: usize| source.numbers[index];
    let data = match source.kind {
        StateObjectConfig => SubobjectData::StateObjectConfig { flags: number(0) },
        GlobalRootSignature | LocalRootSignature => {
            root_signature(source, source.kind == LocalRootSignature)?
        }
        SubobjectToExportsAssociation if text(0).is_empty() => {
            return Err(Diagnostic::error(
                Code::MisplacedInitialiser,
                source.span,
                "this names no subobject",
            ));
        }
        SubobjectToExportsAssociation => {
            let exports = text(1).split(';').map(str::trim).filter(|name| !name.is_empty());
            SubobjectData::Association {
                subobject: text(0).into(),
                exports: exports.map(Name::new).collect(),
            }
        }
        RaytracingShaderConfig => {
            SubobjectData::ShaderConfig { payload_bytes: number(0), attribute_bytes: number(1) }
        }
        RaytracingPipelineConfig | RaytracingPipelineConfig1 => SubobjectData::PipelineConfig {
            recursion: number(0),
            flags: source.numbers.get(1).copied(),
        },
        TriangleHitGroup | ProceduralPrimitiveHitGroup => SubobjectData::HitGroup {
            is_procedural: source.kind == ProceduralPrimitiveHitGroup,
            shaders: [0, 1, 2].map(|index| text(index).into()),
        },
    };
    if data.has_unknown_flags() {
        return Err(Diagnostic::error(
            Code::MisplacedInitialiser,
            source.span,
            "this has a flag that does not exist",
        ));
    }
    Ok(Subobject { name: source.name.clone(), data })
}

fn root_signature(source: &base::Subobject, is_local: bool) -> Result<SubobjectData, Diagnostic> {
    let mut signature = RootSignature::parse_model_6(
        source.strings[0].as_bytes(),
        RootVersion::V1_1,
        source.span.into(),
    )?;
    if signature.flags.contains(RootFlags::LOCAL_ROOT_SIGNATURE) && !is_local {
        let message = "a global root signature cannot have the flag `LOCAL_ROOT_SIGNATURE`";
        return Err(Diagnostic::error(Code::RootInvalid, source.span, message));
    }
    signature.flags.set(RootFlags::LOCAL_ROOT_SIGNATURE, is_local);
    let mut data = Vec::new();
    signature.write(&mut data);
    Ok(SubobjectData::RootSignature { is_local, data })
}
