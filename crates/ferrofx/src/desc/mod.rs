//! A shader's interface in Direct3D's own terms: all that `ID3D11ShaderReflection` and
//! `ID3D12ShaderReflection` report.
//!
//! Each struct follows the one of Microsoft's that it names, and enums and flags have Microsoft's numbers.
//! [`reflection`](crate::reflection) is easier to read, and also takes shader models 1 to 3.

mod library;

use ferrofx_base::{Profile, Stage, Version};
use ferrofx_d3d::chunk::rdef::{self, Rdef, VariableFlags};
use ferrofx_d3d::chunk::{self, Counter, Features, Signature};
use ferrofx_d3d::dxil::{CompiledModule, ShaderFlags};
use ferrofx_d3d::sm4::{Declaration, GlobalFlags, Program};
use ferrofx_d3d::{CompiledShader, Container, Tag};

pub use self::library::{FunctionDesc, FunctionParameterDesc, LibraryDesc, describe_library};
use crate::Error;

/// `D3D11_SHADER_DESC`, and what the reflector's other methods give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderDesc {
    /// The stage and shader model of the code.
    pub profile: Profile,
    /// The compiler that made it; none without reflection data.
    pub creator: Option<String>,
    /// The `D3DCOMPILE_` flags that it was made with.
    pub flags: u32,
    /// The least `D3D_FEATURE_LEVEL` that runs it.
    pub feature_level: u32,
    /// `D3D_SHADER_REQUIRES_` flags.
    pub requirements: u64,
    /// A compute shader's `[numthreads]`.
    pub thread_group: Option<[u32; 3]>,
    /// How many class instances the application binds.
    pub interface_slots: u32,
    /// Counts of instructions, and the settings of the stage.
    pub statistics: Statistics,
    /// Its inputs and outputs.
    pub signatures: Signatures,
    /// Its resources.
    pub bindings: Vec<BindDesc>,
    /// The layouts of its constant buffers and structured buffers.
    pub buffers: Vec<BufferDesc>,
    /// Every type that a variable has. Other structs refer to them by index.
    pub types: Vec<TypeDesc>,
}

/// A shader's three signatures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signatures {
    /// What it reads from the stage before.
    pub inputs: Vec<ParameterDesc>,
    /// What it writes for the stage after.
    pub outputs: Vec<ParameterDesc>,
    /// What a hull shader gives a domain shader for the whole patch.
    pub patch_constants: Vec<ParameterDesc>,
}

/// `D3D11_SIGNATURE_PARAMETER_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterDesc {
    /// The `TEXCOORD` of `TEXCOORD1`.
    pub semantic: String,
    /// The 1 of `TEXCOORD1`.
    pub semantic_index: u32,
    /// All ones for depth, coverage and their like.
    pub register: u32,
    /// `D3D_NAME`.
    pub system_value: u32,
    /// `D3D_REGISTER_COMPONENT_TYPE`.
    pub component_type: u32,
    /// Its components of the register, with x in bit 0.
    pub mask: u8,
    /// The components of an input that are read, or those of an output that are *never* written.
    pub read_write_mask: u8,
    /// The components that are read or written.
    pub used: u8,
    /// A geometry shader's stream.
    pub stream: u32,
    /// `D3D_MIN_PRECISION`.
    pub min_precision: u32,
}

/// `D3D12_SHADER_INPUT_BIND_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindDesc {
    /// The variable's or buffer's name.
    pub name: String,
    /// `D3D_SHADER_INPUT_TYPE`.
    pub kind: u32,
    /// The first register's number.
    pub register: u32,
    /// How many registers; 0 for an unbounded array.
    pub count: u32,
    /// `D3D_SHADER_INPUT_FLAGS`.
    pub flags: u32,
    /// `D3D_RESOURCE_RETURN_TYPE`.
    pub return_type: u32,
    /// `D3D_SRV_DIMENSION`.
    pub dimension: u32,
    /// The sample count (all ones in a texture without one), or a structured buffer's stride.
    pub samples: u32,
    /// The register space.
    pub space: u32,
    /// The range's number in the code.
    pub id: u32,
}

/// `D3D11_SHADER_BUFFER_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferDesc {
    /// The name of its binding.
    pub name: String,
    /// `D3D_CBUFFER_TYPE`.
    pub kind: u32,
    /// In bytes.
    pub size: u32,
    /// `D3D_SHADER_CBUFFER_FLAGS`.
    pub flags: u32,
    /// In the order of declaration.
    pub variables: Vec<VariableDesc>,
}

/// `D3D11_SHADER_VARIABLE_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableDesc {
    /// As declared.
    pub name: String,
    /// In bytes, from the start of the buffer.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// `D3D_SHADER_VARIABLE_FLAGS`.
    pub flags: u32,
    /// An index into [`ShaderDesc::types`].
    pub ty: usize,
    /// The words of its initial value.
    pub default: Option<Vec<u32>>,
    /// The first register of the textures inside it (all ones without any), and their count.
    pub textures: [u32; 2],
    /// The same for its samplers.
    pub samplers: [u32; 2],
}

impl VariableDesc {
    /// The slot of an interface variable, or of one element of an array of them.
    pub fn interface_slot(&self, element: u32) -> Option<u32> {
        let is_interface = self.flags & VariableFlags::INTERFACE_POINTER.bits() != 0;
        (is_interface && element < self.size).then(|| self.offset.saturating_add(element))
    }
}

/// `D3D11_SHADER_TYPE_DESC`. It refers to other types by their indices in [`ShaderDesc::types`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeDesc {
    /// From shader model 5 on.
    pub name: Option<String>,
    /// `D3D_SHADER_VARIABLE_CLASS`.
    pub class: u32,
    /// `D3D_SHADER_VARIABLE_TYPE`.
    pub base_type: u32,
    /// 1 for a scalar or vector.
    pub rows: u32,
    /// 1 for a scalar.
    pub columns: u32,
    /// 0 if this is no array.
    pub elements: u32,
    /// Those of a struct or class.
    pub members: Vec<MemberDesc>,
    /// What an interface pointer points to.
    pub pointee: Option<usize>,
    /// The class that it derives from.
    pub base_class: Option<usize>,
    /// The interfaces that it implements.
    pub interfaces: Vec<usize>,
}

/// A member of a struct or class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberDesc {
    /// As declared.
    pub name: String,
    /// In bytes, from the start of the struct.
    pub offset: u32,
    /// An index into [`ShaderDesc::types`].
    pub ty: usize,
}

macro_rules! statistics {
    ($($field:ident $counter:ident $doc:literal)*) => {
        /// The counts and settings of `D3D11_SHADER_DESC`. All are 0 in code that was stripped of them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Statistics {
            $(#[doc = $doc] pub $field: u32,)*
        }

        impl Statistics {
            fn of(counters: &chunk::Statistics) -> Statistics {
                Statistics { $($field: counters[Counter::$counter],)* }
            }
        }
    };
}

statistics! {
    instructions        Instructions      "All instructions."
    temps               Temps             "Temporary registers."
    temp_arrays         TempArrays        "Registers in indexable temporaries."
    defs                Defs              "Rows of the immediate constant buffer."
    declarations        Declarations      "Declarations of inputs and outputs."
    samples             Sample            "Plain samples of textures."
    loads               Load              "Loads from resources."
    comparisons         Compare           "Samples that compare."
    biased_samples      Bias              "Samples with a bias."
    gradient_samples    Gradient          "Samples with given gradients."
    floats              Float             "Instructions on floats."
    ints                Int               "Instructions on signed integers."
    uints               Uint              "Instructions on unsigned integers."
    static_flow         StaticFlow        "Control flow that depends on constants alone."
    dynamic_flow        DynamicFlow       "Other control flow."
    macros              Macro             "Macro instructions."
    array_moves         Array             "Moves to and from indexable temporaries."
    cuts                Cut               "`cut` instructions."
    emits               Emit              "`emit` instructions."
    moves               Mov               "`mov` instructions."
    selects             Movc              "`movc` instructions."
    conversions         Conversion        "Conversions."
    bitwise             Bitwise           "Bitwise instructions."
    barriers            Barrier           "Barriers."
    atomics             Atomic            "Atomic operations."
    stores              Store             "Stores to UAVs."
    sample_frequency    SampleFrequency   "1 if a pixel shader runs for each sample."
    input_primitive     InputPrimitive    "`D3D_PRIMITIVE`."
    output_topology     OutputTopology    "A geometry shader's `D3D_PRIMITIVE_TOPOLOGY`."
    max_output_vertices MaxOutputVertices "A geometry shader's `[maxvertexcount]`."
    instances           GsInstances       "A geometry shader's `[instance]`."
    control_points      ControlPoints     "The control points between a hull and a domain shader."
    tessellator_output  TessellatorOutput "`D3D_TESSELLATOR_OUTPUT_PRIMITIVE`."
    partitioning        Partitioning      "`D3D_TESSELLATOR_PARTITIONING`."
    domain              Domain            "`D3D_TESSELLATOR_DOMAIN`."
}

/// `D3D_SHADER_REQUIRES_EARLY_DEPTH_STENCIL`, in the place of a feature that is not reported.
const REQUIRES_EARLY_DEPTH_STENCIL: u64 = 2;

/// `D3D_FEATURE_LEVEL_12_0`, which DXC gives for all DXIL.
const LEVEL_OF_DXIL: u32 = 0xc000;

/// Describes bytecode of shader model 4, 5 or 6. For model 6, the reflection data alone will do.
pub fn describe(bytecode: &[u8]) -> Result<ShaderDesc, Error> {
    let container = Container::read(bytecode)?;
    if CompiledModule::is_in(&container) {
        return Ok(describe_module(&CompiledModule::read(&container)?));
    }
    // The chunk's second word is the version token of its Direct3D 9 code.
    let level_9 = container.find(&[Tag::AON9]).and_then(|chunk| chunk.data.get(4));
    Ok(describe_shader(CompiledShader::read(&container)?, level_9.copied()))
}

/// `level_9` is the minor version of its Direct3D 9 code.
fn describe_shader(shader: CompiledShader, level_9: Option<u8>) -> ShaderDesc {
    let (program, rdef) = (&shader.program, shader.rdef.as_ref());
    let is_early = program.global_flags().contains(GlobalFlags::EARLY_DEPTH_STENCIL);
    let features = shader.features.difference(Features::RAW_AND_STRUCTURED_BUFFERS);
    ShaderDesc {
        profile: profile(program),
        creator: rdef.map(|rdef| rdef.creator.to_string()),
        flags: rdef.map_or(0, |rdef| rdef.flags),
        feature_level: least_feature_level(level_9, program.version, features),
        requirements: features.bits() | if is_early { REQUIRES_EARLY_DEPTH_STENCIL } else { 0 },
        thread_group: thread_group(program),
        interface_slots: rdef.map_or(0, |rdef| rdef.interface_slots),
        statistics: shader.statistics.as_ref().map(Statistics::of).unwrap_or_default(),
        signatures: Signatures {
            inputs: parameters(shader.inputs, false),
            outputs: parameters(shader.outputs, true),
            patch_constants: parameters(shader.patch_constants, program.stage == Stage::Hull),
        },
        bindings: list(rdef, |rdef| &rdef.bindings, binding),
        buffers: list(rdef, |rdef| &rdef.buffers, buffer),
        types: list(rdef, |rdef| &rdef.types, type_desc),
    }
}

fn describe_module(compiled: &CompiledModule) -> ShaderDesc {
    let (description, flags) = (&compiled.description, compiled.description.flags);
    let (rdef, [inputs, outputs, patch_constants]) =
        (description.rdef(), description.reflected_signatures());
    let is_early = flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
    let features = flags.features().difference(Features::RAW_AND_STRUCTURED_BUFFERS);
    ShaderDesc {
        profile: description.profile(),
        creator: Some(description.creator.to_string()),
        flags: 0,
        feature_level: LEVEL_OF_DXIL,
        requirements: features.bits() | if is_early { REQUIRES_EARLY_DEPTH_STENCIL } else { 0 },
        thread_group: description.entry().and_then(|entry| entry.thread_group),
        interface_slots: 0,
        statistics: Statistics::of(&compiled.counts().statistics(description.entry())),
        signatures: Signatures {
            inputs: parameters(inputs, false),
            outputs: parameters(outputs, true),
            patch_constants: parameters(patch_constants, true),
        },
        bindings: rdef.bindings.iter().map(binding).collect(),
        buffers: rdef.buffers.iter().map(buffer).collect(),
        types: rdef.types.iter().map(type_desc).collect(),
    }
}

/// Reads a container's signatures alone. It need hold no code, and its checksum is not checked. `stage` says
/// whether the patch constants are written or read.
pub fn signatures(container: &[u8], stage: Stage) -> Result<Signatures, Error> {
    let container = Container::read_ignoring_checksum(container)?;
    let read = |tags, is_written| {
        let signature = container.find(tags).map(Signature::read).transpose();
        signature.map(|signature| parameters(signature, is_written))
    };
    Ok(Signatures {
        inputs: read(Tag::INPUTS, false)?,
        outputs: read(Tag::OUTPUTS, true)?,
        patch_constants: read(Tag::PATCH_CONSTANTS, stage != Stage::Domain)?,
    })
}

pub(crate) fn profile(program: &Program) -> Profile {
    Profile::new(program.stage, program.version.0, program.version.1)
}

pub(crate) fn thread_group(program: &Program) -> Option<[u32; 3]> {
    program.declarations().find_map(|declaration| match declaration {
        Declaration::ThreadGroup(size) => Some(*size),
        _ => None,
    })
}

fn least_feature_level(level_9: Option<u8>, version: Version, features: Features) -> u32 {
    match (level_9, version) {
        (Some(0), _) => 0x9100,
        (Some(_), _) => 0x9300,
        (None, Version(4, 0)) => 0xa000,
        (None, Version(4, _)) => 0xa100,
        (None, _) if features.contains(Features::UAV_SLOTS_64) => 0xb100,
        (None, _) => 0xb000,
    }
}

fn list<T, U>(rdef: Option<&Rdef>, part: fn(&Rdef) -> &Vec<T>, convert: fn(&T) -> U) -> Vec<U> {
    rdef.into_iter().flat_map(part).map(convert).collect()
}

fn parameters(signature: Option<Signature>, is_written: bool) -> Vec<ParameterDesc> {
    let parameter = |it: &chunk::signature::Element| ParameterDesc {
        semantic: it.name.to_string(),
        semantic_index: it.index,
        register: it.register,
        system_value: it.system_value_by_name() as u32,
        component_type: it.component_type as u32,
        mask: it.mask.bits(),
        read_write_mask: it.usage.bits(),
        used: if is_written { it.mask.difference(it.usage) } else { it.usage }.bits(),
        stream: it.stream,
        min_precision: it.precision as u32,
    };
    signature.iter().flat_map(|signature| &signature.elements).map(parameter).collect()
}

fn binding(binding: &rdef::Binding) -> BindDesc {
    BindDesc {
        name: binding.name.to_string(),
        kind: binding.kind as u32,
        register: binding.slot,
        count: binding.count,
        flags: binding.flags.bits(),
        return_type: binding.return_type as u32,
        dimension: binding.dimension as u32,
        samples: binding.samples,
        space: binding.space,
        id: binding.id,
    }
}

fn buffer(buffer: &rdef::Buffer) -> BufferDesc {
    let variable = |it: &rdef::Variable| VariableDesc {
        name: it.name.to_string(),
        offset: it.offset,
        size: it.size,
        flags: it.flags.bits(),
        ty: index(it.ty),
        default: it.default.clone(),
        textures: [it.textures.first, it.textures.count],
        samplers: [it.samplers.first, it.samplers.count],
    };
    BufferDesc {
        name: buffer.name.to_string(),
        kind: buffer.kind as u32,
        size: buffer.size,
        flags: buffer.flags,
        variables: buffer.variables.iter().map(variable).collect(),
    }
}

fn type_desc(ty: &rdef::Type) -> TypeDesc {
    let member = |it: &rdef::Member| MemberDesc {
        name: it.name.to_string(),
        offset: it.offset,
        ty: index(it.ty),
    };
    TypeDesc {
        name: ty.name.as_deref().map(String::from),
        class: ty.class as u32,
        base_type: ty.base_type as u32,
        rows: ty.rows.into(),
        columns: ty.columns.into(),
        elements: ty.elements.into(),
        members: ty.members.iter().map(member).collect(),
        pointee: ty.pointee.map(index),
        base_class: ty.base_class.map(index),
        interfaces: ty.interfaces.iter().copied().map(index).collect(),
    }
}

fn index(ty: rdef::TypeIndex) -> usize {
    ty.0 as usize
}
