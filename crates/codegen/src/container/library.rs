//! A library of `lib_4_0` to `lib_5_0`, function by function.

use ferrofx_base::{Code, Diagnostic, Stage};
use ferrofx_d3d::chunk::{Features, Statistics};
use ferrofx_d3d::library::{LibraryWriter, Parameter, ParameterType};
use ferrofx_d3d::sm4::Interpolation;
use ferrofx_d3d::{ContainerWriter, Tag};
use ferrofx_ir::{FunctionParameter, Op, RegisterClass, ResourceKind, Shader, Usage};

use super::{features, reflection, type_records};
use crate::{sm1, sm4};

/// A function as it is compiled for one stage.
pub struct StagedFunction {
    shader: Shader,
    /// The data of an `Aon9` chunk.
    level_9: Option<Vec<u8>>,
}

impl StagedFunction {
    /// Fails if the stage has Direct3D 9 code, and that cannot express the function.
    pub fn new(shader: Shader) -> Result<StagedFunction, Diagnostic> {
        refuse_unlinkable(&shader)?;
        let level_9 = shader.profile.is_level_9().then(|| sm1::emit_level_9(&shader));
        Ok(StagedFunction { level_9: level_9.transpose()?, shader })
    }
}

#[derive(Default)]
pub struct LibraryEmitter(LibraryWriter);

impl LibraryEmitter {
    /// Adds a function, unless it has no stage. The code of shader model 4 is that of the last.
    pub fn add(&mut self, stages: &[StagedFunction]) -> Result<(), Diagnostic> {
        let Some(StagedFunction { shader, level_9 }) = stages.last() else { return Ok(()) };
        let ((mut program, pdb), mut rdef) =
            (sm4::generate(shader)?, reflection::describe(shader)?);
        (program.stage, rdef.stage) = (Stage::Library, Stage::Library);
        let mut features = features::needed(shader, &program);
        let resources = &shader.interface.resources;
        if resources
            .iter()
            .any(|it| it.usage.contains(Usage::USED) && it.kind.class() == Some(RegisterClass::Uav))
        {
            // Neither the stage nor the slot is known yet.
            features |= Features::UAVS_AT_EVERY_STAGE | Features::UAV_SLOTS_64;
        }
        let parameters = shader.interface.function.iter().map(|it| parameter(shader, it));
        let parameters: Vec<_> = parameters.collect();
        let write_interface = |out: &mut ContainerWriter| {
            out.chunk(Tag::RDEF, |data| rdef.write(data));
            out.chunk(Tag::LFS0, |data| Parameter::write_all(&parameters, data));
        };
        let mut out = ContainerWriter::new();
        for chunk in stages.iter().filter_map(|it| it.level_9.as_ref()) {
            out.chunk(Tag::AON9, |data| data.extend_from_slice(chunk));
        }
        if level_9.is_none() {
            write_interface(&mut out);
        }
        out.chunk(program.tag(), |data| program.write(data));
        if !features.is_empty() {
            out.chunk(Tag::SFI0, |data| features.write(data));
        }
        out.chunk(Tag::STAT, |data| Statistics::of(&program).write(program.version, data));
        if level_9.is_some() {
            write_interface(&mut out);
        }
        if let Some(pdb) = pdb {
            super::write_debug_information(shader, &program, &pdb, &mut out);
        }
        let staged = stages.iter().filter(|it| it.level_9.is_some());
        let name = shader.interface.name.clone();
        self.0.add(name, staged.map(|it| it.shader.profile.stage), &out.finish());
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.finish(crate::CREATOR)
    }
}

fn parameter(shader: &Shader, parameter: &FunctionParameter) -> Parameter {
    let FunctionParameter { first_input, first_output, .. } = *parameter;
    let ty = type_records::of_numbers(shader.types.get(parameter.ty)).map(|it| ParameterType {
        base: it.base_type,
        class: it.class,
        rows: it.rows as u8,
        columns: it.columns as u8,
    });
    Parameter {
        name: parameter.name.clone(),
        semantic: parameter.semantic.clone(),
        ty: ty.unwrap_or(ParameterType::VOID),
        interpolation: parameter.interpolation.map_or(Interpolation::Undefined, sm4::interpolation),
        first_input,
        first_output,
    }
}

/// What a linker could not move into a shader.
fn refuse_unlinkable(shader: &Shader) -> Result<(), Diagnostic> {
    let (interface, body) = (&shader.interface, &shader.bodies[0]);
    let refuse = |code, span, what: &str| {
        Err(Diagnostic::error(code, span, format!("an exported function cannot {what}")))
    };
    for resource in interface.resources.iter().filter(|it| it.usage.contains(Usage::USED)) {
        if matches!(resource.kind, ResourceKind::TextureBuffer(_)) {
            return refuse(Code::TextureBufferInLibrary, resource.span, "read a `tbuffer`");
        }
    }
    if !interface.linkage.bound().is_empty() {
        return refuse(Code::UnsupportedOperation, interface.span, "call through an interface");
    }
    body.insts.enumerate().try_for_each(|(value, inst)| match inst.op {
        Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
            refuse(Code::InvalidBytecode, body.span(value), "evaluate a parameter")
        }
        Op::Print | Op::Abort => {
            refuse(Code::MessageInLibrary, body.span(value), "use `printf`, `errorf` or `abort`")
        }
        _ => Ok(()),
    })
}
