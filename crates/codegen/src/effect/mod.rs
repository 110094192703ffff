//! An effect's description to its file, with the bytecode of each of its shaders.

mod expression;
mod fx2;
mod fx4;
mod merge;
mod preshader;
mod temporaries;
pub(crate) mod texture_shader;

use ferrofx_base::{Code, CompileFlags, Diagnostic, DiagnosticPlace, Features};
use ferrofx_d3d::sm1;
use ferrofx_ir::Shader;
use ferrofx_ir::effect::{Effect, Number, Program, Value, Variable};
use ferrofx_ir::types::{Scalar, Type, TypeId, TypeTable};

type Result<T> = std::result::Result<T, Diagnostic>;

pub fn emit_effect(effect: &Effect) -> Result<Vec<u8>> {
    match effect.profile.has(Features::REGISTER_SETS) {
        true => fx2::emit(effect),
        false => fx4::emit(effect),
    }
}

/// Unlike `collect`, this allocates once.
fn gather<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        all.push(item?);
    }
    Ok(all)
}

/// The bytecode of one of an effect's optimised shaders. `bound` is the outcome of binding it: a Direct3D 9 shader
/// that lacks registers may still fit with a preshader.
pub fn emit_effect_program(program: &Program, bound: Result<()>) -> Result<Vec<u8>> {
    match program {
        Program::Compiled(shader) if shader.profile.has(Features::REGISTER_SETS) => {
            d3d9_shader(shader, bound)
        }
        Program::Compiled(shader) => bound.and_then(|()| crate::emit(shader)),
        Program::Assembly(text, span) => {
            let assembled = sm1::assemble(text).and_then(|program| {
                sm1::validate(&program, &program.model.capabilities())?;
                Ok(program.encode())
            });
            assembled.map_err(|mut error| {
                error.place = DiagnosticPlace::Source(*span);
                error
            })
        }
    }
}

fn d3d9_shader(shader: &Shader, bound: Result<()>) -> Result<Vec<u8>> {
    let ((program, mut table), preshader) = match bound.and_then(|()| crate::sm1::program(shader)) {
        Ok(made) => (made, None),
        Err(error) if shader.flags.contains(CompileFlags::NO_PRESHADER) => return Err(error),
        Err(error) => {
            let (made, preshader) = preshader::split(shader).unwrap_or(Err(error))?;
            (made, Some(preshader))
        }
    };
    table.fill_defaults();
    crate::sm1::encode(shader, program, &table, preshader)
}

/// What is inside all the dimensions of an array, and how many of it; 0 if it is no array.
fn flatten(types: &TypeTable, mut ty: TypeId) -> (TypeId, u32) {
    let mut elements = 0;
    while let Type::Array { element, length } | Type::Patch { element, points: length, .. } =
        types.get(ty)
    {
        (ty, elements) = (element, length.saturating_mul(elements.max(1)));
    }
    (ty, elements)
}

/// The scalar types that effects have. `half` is stored as `float`.
fn stored(scalar: Scalar) -> Option<Scalar> {
    match scalar {
        Scalar::Bool | Scalar::Int | Scalar::Uint | Scalar::Float => Some(scalar),
        Scalar::Half => Some(Scalar::Float),
        Scalar::Double
        | Scalar::Min16Float
        | Scalar::Min10Float
        | Scalar::Min16Int
        | Scalar::Min12Int
        | Scalar::Min16Uint
        | Scalar::Float16
        | Scalar::Int16
        | Scalar::Uint16
        | Scalar::Int64
        | Scalar::Uint64 => None,
    }
}

fn numbers(values: &[Value]) -> &[Number] {
    if let [Value::Numbers(numbers)] = values { numbers } else { &[] }
}

/// Why a format cannot hold a type.
#[derive(Clone, Copy)]
enum Unfit {
    /// The variable is left out, as it is for another version of Direct3D.
    Foreign,
    Type,
    ObjectInStruct,
    EmptyStruct,
    TextureArray,
}

/// Gives nothing for a variable that is left out.
fn judge<T>(
    effect: &Effect,
    variable: &Variable,
    ty: std::result::Result<T, Unfit>,
) -> Result<Option<T>> {
    let what = match ty {
        Ok(ty) => return Ok(Some(ty)),
        Err(Unfit::Foreign) => return Ok(None),
        Err(Unfit::Type) => "variable of its type",
        Err(Unfit::ObjectInStruct) => "struct that holds an object",
        Err(Unfit::EmptyStruct) => "struct without fields",
        Err(Unfit::TextureArray) => "array of textures",
    };
    let message = format!("`{}` cannot be stored: {} has no {what}", variable.name, effect.profile);
    Err(Diagnostic::error(Code::Unnumbered, variable.span, message))
}
