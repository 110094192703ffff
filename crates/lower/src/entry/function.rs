//! A function of a `lib_4_0` to `lib_5_0` library. It is lowered as a shader whose inputs and outputs are its
//! parameters, with a register for each vector and no meaning in any semantic.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Diagnostics, Name, Profile, Span, limits};
use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};
use ferrofx_ir::{
    Body, BodyKind, Element, FunctionParameter, Interface, Interpolation, InterpolationMode, Port,
    SamplePlace, Shader, Side,
};
use ferrofx_sema::hir::{Declaration, FunctionId, Modifiers, Unit};
use rustc_hash::FxHashSet;

use super::plan::{Parameter, Plan, Supply};
use super::{ClipPlanes, Entry};
use crate::Result;
use crate::interface::signature::{Bundle, End, INTERPOLATION, Wire};
use crate::interface::{Io, Uniforms};

/// The functions with `export`, in their order, once sure that a library can have them all.
pub fn exported_functions(unit: &Unit) -> Result<Vec<FunctionId>> {
    let is_exported = |&id: &FunctionId| unit[id].result.modifiers.contains(Modifiers::EXPORT);
    let (exported, mut names) =
        (Vec::from_iter(unit.functions.ids().filter(is_exported)), FxHashSet::default());
    for &id in &exported {
        let result = &unit[id].result;
        let name = unit.name(result.name);
        if unit[id].body.is_none() {
            let message = format!("`{name}` is exported, but has no body");
            return Err(Diagnostic::error(Code::EntryPointNotFound, result.span, message));
        } else if !names.insert(result.name) {
            let message = format!("two exported functions are both called `{name}`");
            return Err(Diagnostic::error(Code::ExportOverloaded, result.span, message));
        }
        let result = Some(result).filter(|result| result.ty != TypeId::VOID);
        result.into_iter().chain(unit.parameters(id)).try_for_each(|it| check_type(unit, it))?;
    }
    if exported.is_empty() {
        let error = Diagnostic::error(Code::EntryPointNotFound, Span::NONE, "nothing is exported");
        return Err(error.with_help("a library needs a function that is marked `export`"));
    }
    Ok(exported)
}

fn check_type(unit: &Unit, declaration: &Declaration) -> Result<()> {
    let (code, help) = match declaration.ty.numeric_scalar() {
        None => (Code::BadExportedParameter, "only scalars, vectors and matrices can be"),
        Some(scalar) if scalar.width() == 64 => {
            (Code::ExportedDouble, "pass a `double` as two `uint`s, with `asuint` and `asdouble`")
        }
        Some(_) => return Ok(()),
    };
    let name = unit.name(declaration.name);
    let message = format!("the type of `{name}` cannot be passed to or from an exported function");
    Err(Diagnostic::error(code, declaration.span, message).with_help(help))
}

/// `function` is one of the [`exported_functions`], and `profile` is one of [`Profile::of_functions`].
pub fn lower_function(
    unit: &Unit,
    function: FunctionId,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &mut Diagnostics,
) -> Option<Shader> {
    let result = &unit[function].result;
    let interface =
        Interface { name: unit.name(result.name), span: result.span, ..Interface::default() };
    let (uniforms, io) =
        (Uniforms::new(unit, profile, Vec::new()), Io::new(unit, profile, flags, interface));
    Entry { unit, profile, flags, uniforms, io, diagnostics }
        .into_shader(|entry| Ok(vec![entry.function_body(function)?]))
}

impl Entry<'_, '_> {
    fn function_body(&mut self, function: FunctionId) -> Result<Body> {
        let unit = self.unit;
        let result = &unit[function].result;
        let direction = if result.ty == TypeId::VOID { Modifiers::empty() } else { Modifiers::OUT };
        let [_, result] = self.function_parameter(result, direction)?;
        let parameters = unit[function].parameters.ids().map(|id| {
            let [input, output] = self.function_parameter(&unit[id], unit[id].modifiers)?;
            let supply = input.map_or(Supply::Nothing, |bundle| Supply::Input(bundle, id));
            Ok(Parameter { supply, output })
        });
        let plan = Plan { function, result, parameters: parameters.collect::<Result<_>>()? };
        self.body(&plan, BodyKind::Main, &ClipPlanes::default())
    }

    /// Its input and its output.
    fn function_parameter(
        &mut self,
        declaration: &Declaration,
        direction: Modifiers,
    ) -> Result<[Option<Bundle>; 2]> {
        let unit = self.unit;
        let mut declare = |side, modifier| {
            let first = self.interface().signature(side).len() as u32;
            let bundle = direction.contains(modifier).then(|| self.vectors(declaration, side));
            bundle.transpose().map(|bundle| (bundle.as_ref().map(|_| first), bundle))
        };
        let (first_input, input) = declare(Side::Input, Modifiers::IN)?;
        let (first_output, output) = declare(Side::Output, Modifiers::OUT)?;
        self.interface().function.push(FunctionParameter {
            name: unit.name(declaration.name),
            semantic: declaration.semantic.map(|semantic| unit.name(semantic)),
            ty: declaration.ty,
            interpolation: reported_interpolation(declaration.modifiers),
            first_input,
            first_output,
        });
        Ok([input, output])
    }

    fn vectors(&mut self, declaration: &Declaration, side: Side) -> Result<Bundle> {
        let (scalar, rows, columns, majority): (Scalar, _, _, _) =
            match self.unit.types.get(declaration.ty) {
                Type::Scalar(scalar) => (scalar, 1, 1, Majority::Row),
                Type::Vector(scalar, lanes) => (scalar, 1, lanes, Majority::Row),
                Type::Matrix { scalar, rows, columns, majority } => {
                    (scalar, rows, columns, majority)
                }
                _ => unreachable!("`exported_functions` has checked the type"),
            };
        let ((vectors, lanes), span) =
            (majority.vectors_and_lanes(rows, columns), declaration.span);
        let name: Name = self.unit.name(declaration.name);
        let (elements, limit) = (self.interface().signature_mut(side), limits::FUNCTION_REGISTERS);
        if elements.len() + usize::from(vectors) > limit {
            let message = format!("the parameters are over the limit of {limit} registers");
            return Err(Diagnostic::error(Code::PastLimit, span, message));
        }
        let wire = |vector: u8| {
            let port = Port { side, index: elements.len() as u16 };
            elements.push(Element {
                name: name.clone(),
                span,
                register: Some(port.index.into()),
                ..Element::new(name.clone(), vector.into(), scalar.as_word(), lanes)
            });
            let (first, step) =
                if majority == Majority::Row { (vector * lanes, 1) } else { (vector, vectors) };
            Wire { end: End::Port(port), scalar, lanes, first: first.into(), step }
        };
        let wires = (0..vectors).map(wire).collect();
        Ok(Bundle { wires, components: (rows * columns).into(), objects: Vec::new() })
    }
}

/// No linker heeds it, and FXC tells only three cases apart.
fn reported_interpolation(modifiers: Modifiers) -> Option<Interpolation> {
    let (mode, place) = match modifiers & INTERPOLATION {
        none if none.is_empty() => return None,
        Modifiers::NO_INTERPOLATION => (InterpolationMode::Constant, SamplePlace::Centre),
        Modifiers::SAMPLE => (InterpolationMode::NoPerspective, SamplePlace::Sample),
        _ => (InterpolationMode::NoPerspective, SamplePlace::Centroid),
    };
    Some(Interpolation { mode, place })
}
