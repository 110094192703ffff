//! What compiled code says about its interface.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Profile, Stage, limits};
use ferrofx_d3d::chunk::rdef::{self, BindingKind, Class, Rdef, VariableFlags, ViewDimension};
use ferrofx_d3d::chunk::{Signature, signature};
use ferrofx_d3d::dxil::{CompiledModule, Count, ShaderKind};
use ferrofx_d3d::sm4::{Declaration, UavFlags};
use ferrofx_d3d::{Coded, CompiledShader, Container, Tag, library, sm1};

use crate::{Error, desc};

/// A shader's interface. Code that was stripped of reflection data has no bindings or buffers here.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// The stage and shader model of the code.
    pub profile: Profile,
    /// How many instructions it has.
    pub instructions: usize,
    /// A compute, mesh or amplification shader's `numthreads`.
    pub thread_group: Option<[u32; 3]>,
    /// What it reads from the stage before. Before model 4, those that it declares.
    pub inputs: Vec<Element>,
    /// What it writes for the stage after. Before model 4, those that it declares.
    pub outputs: Vec<Element>,
    /// What a hull shader gives a domain shader for the whole patch, or a mesh shader's outputs for each primitive.
    pub patch_constants: Vec<Element>,
    /// Its resources. Before model 4, its constants too.
    pub bindings: Vec<Binding>,
    /// The layouts of its constant buffers and structured buffers.
    pub buffers: Vec<Buffer>,
}

/// One input or output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// The `TEXCOORD` of `TEXCOORD1`.
    pub semantic: String,
    /// The 1 of `TEXCOORD1`.
    pub index: u32,
    /// Depth, coverage and their like have none.
    pub register: Option<u32>,
    /// `float`, `int` or `uint`; in DXIL also `fp16`, `int16` or `uint16`.
    pub component_type: &'static str,
    /// Its lanes of the register, with x in bit 0.
    pub mask: u8,
    /// The lanes that the shader reads or writes.
    pub used: u8,
    /// A geometry shader's stream.
    pub stream: u32,
}

/// A named run of registers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's or buffer's name.
    pub name: String,
    /// Such as `cbuffer`, `texture`, `sampler` or `structured UAV`.
    pub kind: &'static str,
    /// Such as `2d` or `cubearray`, for a texture or typed view.
    pub dimension: Option<&'static str>,
    /// The register's letter.
    pub class: &'static str,
    /// The first register's number.
    pub register: u32,
    /// The register space, from model 5.1 on.
    pub space: u32,
    /// How many registers; none for an unbounded array.
    pub count: Option<u32>,
    /// The bytes in an element of a structured buffer.
    pub stride: Option<u32>,
    /// Whether other groups see a UAV's writes after a barrier.
    pub is_globally_coherent: bool,
    /// Whether a UAV is a rasterizer-ordered view.
    pub is_rasterizer_ordered: bool,
}

/// The layout of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// The name of its binding.
    pub name: String,
    /// In bytes.
    pub size: u32,
    /// In the order of declaration.
    pub variables: Vec<Variable>,
}

/// A variable in a buffer, or a member of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// As declared.
    pub name: String,
    /// Such as `float3` or `row_major float4x4`.
    pub type_name: String,
    /// The length of an array.
    pub elements: Option<u32>,
    /// In bytes, from the start of the buffer.
    pub offset: u32,
    /// In bytes. The file has none for a member.
    pub size: Option<u32>,
    /// Whether the shader reads any of the variable.
    pub is_used: bool,
    /// The words of its initial value.
    pub default: Option<Vec<u32>>,
    /// Those of a struct, at their offsets in its first element.
    pub members: Vec<Variable>,
}

/// Reads the interface of bytecode of any shader model.
pub fn reflect(bytecode: &[u8]) -> Result<Reflection, Error> {
    if sm1::Program::is_bytecode(bytecode) {
        return legacy(&sm1::Program::decode(bytecode)?);
    }
    ferrofx_d3d::effect::refuse(bytecode)?;
    let container = Container::read(bytecode)?;
    if CompiledModule::is_in(&container) {
        return model_6(&CompiledModule::read(&container)?);
    }
    model_4(&CompiledShader::read(&container)?)
}

/// An exported function of a `lib_4_0` to `lib_5_0` library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// With its namespaces.
    pub name: String,
    /// Its result, which has the function's name and may be `void`, and then its parameters.
    pub parameters: Vec<Parameter>,
    /// Its resources, in the library's own registers. It has no inputs or outputs.
    pub interface: Reflection,
}

/// A parameter or the result of a [`Function`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// As declared.
    pub name: String,
    /// `in`, `out` or `inout`, and empty for `void`.
    pub direction: &'static str,
    /// Such as `float3` or `row_major float4x4`.
    pub type_name: String,
    /// As written, with its index.
    pub semantic: Option<String>,
}

/// Reads the functions of a `lib_4_0` to `lib_5_0` library.
pub fn functions(library: &[u8]) -> Result<Vec<Function>, Error> {
    let parameter = |it: &library::Parameter| Parameter {
        name: it.name.to_string(),
        direction: it.direction(),
        type_name: it.ty.to_string(),
        semantic: it.semantic.as_deref().map(String::from),
    };
    let function = |it: &library::Function| {
        let parameters = it.parameters.iter().map(parameter).collect();
        Ok(Function { name: it.name.to_string(), parameters, interface: model_4(&it.shader)? })
    };
    library::Library::read(&Container::read(library)?)?.functions.iter().map(function).collect()
}

fn model_4(shader: &CompiledShader) -> Result<Reflection, Error> {
    let (program, rdefs) = (&shader.program, shader.rdef.iter());
    rdefs.clone().try_for_each(check_expansion)?;
    let elements = |signature: &Option<Signature>, is_written| {
        signature.iter().flat_map(|it| &it.elements).map(|it| element(it, is_written)).collect()
    };
    let uavs: std::collections::HashMap<_, _> = (program.declarations())
        .filter_map(|declaration| match declaration {
            Declaration::Uav { slot, flags, .. } => Some((slot.id, *flags)),
            _ => None,
        })
        .collect();
    let bindings = rdefs.clone().flat_map(|rdef| &rdef.bindings);
    Ok(Reflection {
        profile: desc::profile(program),
        instructions: program.instructions().count(),
        thread_group: desc::thread_group(program),
        inputs: elements(&shader.inputs, false),
        outputs: elements(&shader.outputs, true),
        patch_constants: elements(&shader.patch_constants, program.stage == Stage::Hull),
        bindings: bindings
            .map(|it| binding(it, uavs.get(&it.id).copied().unwrap_or_default()))
            .collect(),
        buffers: rdefs.flat_map(|rdef| rdef.buffers.iter().map(|it| buffer(rdef, it))).collect(),
    })
}

fn model_6(compiled: &CompiledModule) -> Result<Reflection, Error> {
    let (description, rdef) = (&compiled.description, compiled.description.rdef());
    check_expansion(&rdef)?;
    let entry = description.entry();
    let elements = |tag, is_written| {
        let rows = entry.into_iter().flat_map(|entry| description.signature(entry, tag).elements);
        rows.map(|it| element(&it, is_written)).collect()
    };
    let bindings = description.bindings().zip(&rdef.bindings).map(|((_, resource), it)| Binding {
        is_globally_coherent: resource.properties.is_globally_coherent,
        is_rasterizer_ordered: resource.properties.is_rasterizer_ordered,
        ..binding(it, UavFlags::empty())
    });
    Ok(Reflection {
        profile: description.profile(),
        instructions: compiled.counts()[Count::Instructions] as usize,
        thread_group: entry.and_then(|entry| entry.thread_group),
        inputs: elements(Tag::ISG1, false),
        outputs: elements(Tag::OSG1, true),
        patch_constants: elements(Tag::PSG1, description.kind != ShaderKind::Domain),
        bindings: bindings.collect(),
        buffers: rdef.buffers.iter().map(|it| buffer(&rdef, it)).collect(),
    })
}

/// The file shares its types, so a few structs that each hold the one before twice can stand for billions of members.
pub(crate) fn check_expansion(rdef: &Rdef) -> Result<(), Diagnostic> {
    const MEMBER_BYTES: u64 = 64;
    // A type's parts come before it.
    let mut sizes: Vec<u64> = Vec::with_capacity(rdef.types.len());
    for ty in &rdef.types {
        let own = ty.name.as_ref().map_or(0, |name| name.len() as u64) + MEMBER_BYTES;
        let members = ty
            .members
            .iter()
            .map(|it| sizes[it.ty.0 as usize].saturating_add(it.name.len() as u64));
        sizes.push(members.fold(own, u64::saturating_add));
    }
    let variables = rdef.buffers.iter().flat_map(|buffer| &buffer.variables);
    let limit = limits::EXPANDED_REFLECTION;
    if variables.map(|it| sizes[it.ty.0 as usize]).fold(0, u64::saturating_add) > limit {
        let message =
            format!("the members in the reflection data are past the limit of {} MB", limit >> 20);
        return Err(Diagnostic::error(Code::PastLimit, DiagnosticPlace::Whole, message));
    }
    Ok(())
}

fn element(element: &signature::Element, is_written: bool) -> Element {
    Element {
        semantic: element.name.to_string(),
        index: element.index,
        register: (element.register != signature::Element::NO_REGISTER).then_some(element.register),
        component_type: element.component_type.name(),
        mask: element.mask.bits(),
        used: if is_written { element.mask.difference(element.usage) } else { element.usage }
            .bits(),
        stream: element.stream,
    }
}

fn binding(binding: &rdef::Binding, uav_flags: UavFlags) -> Binding {
    use BindingKind::*;
    let (class, has_stride) = match binding.kind {
        ConstantBuffer => ("b", false),
        Sampler => ("s", false),
        TextureBuffer | Texture | ByteAddress | AccelerationStructure => ("t", false),
        Structured => ("t", true),
        TypedUav | ByteAddressUav | FeedbackUav => ("u", false),
        StructuredUav | Append | Consume | CounterUav => ("u", true),
    };
    let is_typed =
        matches!(binding.kind, Texture | TypedUav) && binding.dimension != ViewDimension::Unknown;
    Binding {
        name: binding.name.to_string(),
        kind: binding.kind.name(),
        dimension: is_typed.then(|| binding.dimension.name()),
        class,
        register: binding.slot,
        space: binding.space,
        count: (binding.count != 0).then_some(binding.count),
        stride: has_stride.then_some(binding.samples),
        is_globally_coherent: class == "u" && uav_flags.contains(UavFlags::GLOBALLY_COHERENT),
        is_rasterizer_ordered: class == "u" && uav_flags.contains(UavFlags::RASTERIZER_ORDERED),
    }
}

fn buffer(rdef: &Rdef, buffer: &rdef::Buffer) -> Buffer {
    let variables = buffer.variables.iter().map(|it| Variable {
        size: Some(it.size),
        default: it.default.clone(),
        ..variable(rdef, &it.name, it.ty, it.offset, it.flags.contains(VariableFlags::USED))
    });
    Buffer { name: buffer.name.to_string(), size: buffer.size, variables: variables.collect() }
}

fn variable(rdef: &Rdef, name: &str, ty: rdef::TypeIndex, offset: u32, is_used: bool) -> Variable {
    let ty = rdef.ty(ty);
    let (base, rows, columns) = (ty.base_type.name(), ty.rows, ty.columns);
    let member = |it: &rdef::Member| {
        let within = if rdef.ty(it.ty).class == Class::BitField { 0 } else { it.offset };
        variable(rdef, &it.name, it.ty, offset.wrapping_add(within), is_used)
    };
    Variable {
        name: name.into(),
        type_name: match ty.class {
            Class::Scalar | Class::Object => base.into(),
            Class::BitField => format!("{base} : {columns}"),
            Class::Vector => format!("{base}{columns}"),
            Class::ColumnMajorMatrix => format!("{base}{rows}x{columns}"),
            Class::RowMajorMatrix => format!("row_major {base}{rows}x{columns}"),
            Class::Struct | Class::Interface | Class::InterfacePointer => {
                ty.name.as_deref().unwrap_or(ty.class.name()).into()
            }
        },
        elements: (ty.elements != 0).then_some(ty.elements.into()),
        offset,
        size: None,
        is_used,
        default: None,
        members: ty.members.iter().map(member).collect(),
    }
}

fn legacy(program: &sm1::Program) -> Result<Reflection, Error> {
    let table =
        program.comment(sm1::ConstantTable::TAG).map(sm1::ConstantTable::read).transpose()?;
    let bindings = table.iter().flat_map(|table| &table.constants).map(|constant| Binding {
        name: constant.name.to_string(),
        kind: if constant.set == sm1::constant_table::RegisterSet::Sampler {
            "sampler"
        } else {
            "constant"
        },
        class: constant.set.name(),
        register: constant.register.into(),
        count: Some(constant.count.into()),
        ..Binding::default()
    });
    let model = program.model;
    let stage = if model.is_pixel() { Stage::Pixel } else { Stage::Vertex };
    let declared = |is_output| {
        program.instructions.iter().filter_map(move |it| legacy_element(model, it, is_output))
    };
    Ok(Reflection {
        profile: Profile::new(stage, model.major, model.minor),
        instructions: program.slots().total() as usize,
        thread_group: None,
        inputs: declared(false).collect(),
        outputs: declared(true).collect(),
        patch_constants: Vec::new(),
        bindings: bindings.collect(),
        buffers: Vec::new(),
    })
}

fn legacy_element(
    model: sm1::Model,
    instruction: &sm1::Instruction,
    is_output: bool,
) -> Option<Element> {
    use sm1::RegisterFile as File;
    let sm1::Extra::Declaration(sm1::Declaration::Semantic(usage, index)) = instruction.extra
    else {
        return None;
    };
    let destination = instruction.destination?;
    let (file, number) = (destination.register.file, u32::from(destination.register.index));
    let (semantic, index) = match file {
        File::Misc => (if number == 0 { "vpos" } else { "vface" }, 0),
        File::Texture => ("texcoord", number),
        File::Input if model.is_pixel() && model.major < 3 => ("color", number),
        _ => (usage.name(), index.into()),
    };
    let mask = destination.mask.0;
    ((file == File::Output) == is_output).then(|| Element {
        semantic: semantic.to_uppercase(),
        index,
        register: (file != File::Misc).then_some(number),
        component_type: "float",
        mask,
        used: mask,
        stream: 0,
    })
}
