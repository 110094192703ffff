//! What `ID3D11LibraryReflection` and `ID3D12LibraryReflection` report.

use ferrofx_base::Stage;
use ferrofx_d3d::Container;
use ferrofx_d3d::chunk::Features;
use ferrofx_d3d::dxil::{CompiledModule, ShaderFlags};
use ferrofx_d3d::library::{Function, Library, Parameter};

use super::{
    REQUIRES_EARLY_DEPTH_STENCIL, ShaderDesc, Statistics, binding, buffer, describe_module,
    describe_shader, type_desc,
};
use crate::Error;

/// What stands for the stage in the version of a function before shader model 6.
const FUNCTION_KIND: u32 = 0xfff0;

/// `D3D12_LIBRARY_DESC`, with the library's functions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LibraryDesc {
    /// The compiler that made it.
    pub creator: String,
    /// It is 0 from all known compilers.
    pub flags: u32,
    /// In DXIL, in the order of their names, and otherwise in that of the source.
    pub functions: Vec<FunctionDesc>,
}

/// `D3D12_FUNCTION_DESC`, for one function that a library defines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionDesc {
    /// Its symbol. In DXIL that is mangled, unless it is an entry point of a stage that exists outside libraries.
    pub name: String,
    /// `D3D12_SHADER_VERSION_TYPE`: 6 for a function that is no entry point. Before shader model 6, 0xfff0.
    pub kind: u32,
    /// What it needs, and the resources that it uses. It has no signatures, and in DXIL no statistics.
    pub shader: ShaderDesc,
    /// What it returns, which may be `void`. DXIL has neither this nor the parameters.
    pub result: Option<FunctionParameterDesc>,
    /// In the order of declaration.
    pub parameters: Vec<FunctionParameterDesc>,
    /// Whether a `level_9` vertex shader can call it.
    pub has_level_9_vertex_code: bool,
    /// Whether a `level_9` pixel shader can call it.
    pub has_level_9_pixel_code: bool,
}

/// `D3D11_PARAMETER_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionParameterDesc {
    /// As declared. A result has its function's.
    pub name: String,
    /// As written, with its index.
    pub semantic: Option<String>,
    /// `D3D_SHADER_VARIABLE_TYPE`.
    pub base_type: u32,
    /// `D3D_SHADER_VARIABLE_CLASS`.
    pub class: u32,
    /// 1 for a scalar or vector.
    pub rows: u32,
    /// 1 for a scalar.
    pub columns: u32,
    /// `D3D_INTERPOLATION_MODE`.
    pub interpolation: u32,
    /// `D3D_PARAMETER_FLAGS`: 1 for an input, and 2 for an output.
    pub flags: u32,
    /// The first `v#` in the function's code.
    pub first_input: Option<u32>,
    /// The first `o#`.
    pub first_output: Option<u32>,
}

/// Describes a library of any shader model. For DXIL, its reflection data alone will do, if that includes `RDAT`.
pub fn describe_library(library: &[u8]) -> Result<LibraryDesc, Error> {
    let container = Container::read(library)?;
    if CompiledModule::is_in(&container) {
        return describe_dxil(&CompiledModule::read(&container)?);
    }
    let Library { creator, flags, functions } = Library::read(&container)?;
    let functions = functions.into_iter().map(function).collect();
    Ok(LibraryDesc { creator: creator.to_string(), flags, functions })
}

fn describe_dxil(compiled: &CompiledModule) -> Result<LibraryDesc, Error> {
    let description = &compiled.description;
    if description.kind.stage() != Stage::Library {
        return Err(
            ferrofx_base::Diagnostic::malformed(0, "this is a shader, and not a library").into()
        );
    }
    let blank = ShaderDesc {
        statistics: Statistics::default(),
        bindings: Vec::new(),
        buffers: Vec::new(),
        types: Vec::new(),
        ..describe_module(compiled)
    };
    let resources: Vec<_> = description.bindings().collect();
    let entries =
        description.entries.iter().filter(|it| it.flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL));
    let early: std::collections::HashSet<_> = entries.map(|it| &it.name).collect();
    let function = |summary: &ferrofx_d3d::dxil::FunctionSummary| {
        let rdef = description.rdef_of(
            summary
                .resources
                .iter()
                .filter_map(|&it| resources.get(it as usize).copied())
                .collect(),
        );
        let features = summary.features
            - (Features::RAW_AND_STRUCTURED_BUFFERS
                | Features::USES_DERIVATIVES
                | Features::REQUIRES_GROUP);
        let shader = ShaderDesc {
            requirements: features.bits()
                | if early.contains(&summary.symbol) { REQUIRES_EARLY_DEPTH_STENCIL } else { 0 },
            bindings: rdef.bindings.iter().map(binding).collect(),
            buffers: rdef.buffers.iter().map(buffer).collect(),
            types: rdef.types.iter().map(type_desc).collect(),
            ..blank.clone()
        };
        FunctionDesc {
            name: summary.symbol.to_string(),
            kind: summary.kind as u32,
            shader,
            result: None,
            parameters: Vec::new(),
            has_level_9_vertex_code: false,
            has_level_9_pixel_code: false,
        }
    };
    let mut functions: Vec<_> = compiled.functions.iter().map(function).collect();
    functions.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(LibraryDesc { creator: description.creator.to_string(), flags: 0, functions })
}

fn function(function: Function) -> FunctionDesc {
    let [has_level_9_vertex_code, has_level_9_pixel_code] =
        [Stage::Vertex, Stage::Pixel].map(|stage| function.level_9_for(stage).is_some());
    let level_9 = function.level_9.iter().map(|it| it.program.model.minor).max();
    let mut parameters = function.parameters.iter().map(parameter);
    FunctionDesc {
        name: function.name.to_string(),
        kind: FUNCTION_KIND,
        result: parameters.next(),
        parameters: parameters.collect(),
        shader: describe_shader(function.shader, level_9),
        has_level_9_vertex_code,
        has_level_9_pixel_code,
    }
}

fn parameter(parameter: &Parameter) -> FunctionParameterDesc {
    let [base_type, class, rows, columns] = parameter.ty.numbers();
    FunctionParameterDesc {
        name: parameter.name.to_string(),
        semantic: parameter.semantic.as_deref().map(String::from),
        base_type,
        class,
        rows,
        columns,
        interpolation: parameter.interpolation as u32,
        flags: parameter.flags(),
        first_input: parameter.first_input,
        first_output: parameter.first_output,
    }
}
