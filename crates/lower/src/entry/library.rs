//! A ray-tracing library: one body for each function with a `[shader]` attribute. They share their resources.

use ferrofx_base::{Code, Diagnostic, Name, Span, Stage, Symbol};
use ferrofx_ir::{Body, BodyKind, RayShader, RayStage, Record, RecordClass};
use ferrofx_sema::hir::{AttributeKind, FunctionId, Modifiers, Unit};

use super::plan::{Parameter, Plan, Supply};
use super::{ClipPlanes, Entry};
use crate::Result;
use crate::place::{Place, Root};

/// Each entry point, with the name of its stage.
fn shaders(unit: &Unit) -> impl Iterator<Item = (FunctionId, Symbol, Span)> {
    let defined = unit.functions.ids().filter(|&id| unit[id].body.is_some());
    defined.filter_map(|id| stage_attribute(unit, id).map(|(stage, span)| (id, stage, span)))
}

pub(super) fn stage_attribute(unit: &Unit, function: FunctionId) -> Option<(Symbol, Span)> {
    unit[unit[function].attributes].iter().find_map(|attribute| match attribute.kind {
        AttributeKind::Shader(stage) => Some((stage, attribute.span)),
        _ => None,
    })
}

/// The function that stands for a library where one entry point is asked for.
pub fn first_of_library(unit: &Unit) -> Result<FunctionId> {
    let none =
        || Diagnostic::not_implemented(Span::NONE, "a library without an entry point in SPIR-V");
    shaders(unit).next().map(|shader| shader.0).ok_or_else(none)
}

/// The name and stage of each entry point that is not for ray tracing. Each is lowered as a shader of its own.
pub fn other_stages_of_library(unit: &Unit) -> impl Iterator<Item = (Name, Stage)> {
    shaders(unit).filter_map(|(id, stage, _)| {
        Some((unit.name(unit[id].result.name), Stage::of_attribute(&unit.name(stage))?))
    })
}

/// What each parameter of a stage is.
pub(super) fn records(stage: RayStage) -> &'static [RecordClass] {
    match stage {
        RayStage::Generation | RayStage::Intersection => &[],
        RayStage::AnyHit | RayStage::ClosestHit => {
            &[RecordClass::IncomingPayload, RecordClass::HitAttributes]
        }
        RayStage::Miss => &[RecordClass::IncomingPayload],
        RayStage::Callable => &[RecordClass::IncomingCallData],
    }
}

impl Entry<'_, '_> {
    pub(super) fn library(&mut self) -> Result<Vec<Body>> {
        let unit = self.unit;
        let lower = |(function, stage, span)| {
            let text = unit.name(stage);
            let Some(&(_, stage)) = RayStage::NAMES.iter().find(|it| it.0 == text.as_str()) else {
                let what = if text.as_str() == "node" {
                    "work graphs".into()
                } else {
                    format!("a `{text}` shader in a library")
                };
                return Err(Diagnostic::not_implemented(span, what));
            };
            let plan = self.ray_plan(function, stage)?;
            let name = unit.name(unit[function].result.name);
            self.interface().ray_shaders.push(RayShader { name, stage });
            self.body(&plan, BodyKind::Main, &ClipPlanes::default())
        };
        shaders(unit)
            .filter(|it| Stage::of_attribute(&unit.name(it.1)).is_none())
            .map(lower)
            .collect()
    }

    pub(super) fn ray_plan(&mut self, function: FunctionId, stage: RayStage) -> Result<Plan> {
        let (unit, classes) = (self.unit, records(stage));
        let (result, declared) = (&unit[function].result, unit.parameters(function));
        // Vulkan's samples leave out what they do not read, and DXC lets them.
        if declared.len() > classes.len() || unit.scalars(result.ty).is_some() {
            let message = format!(
                "a `{}` shader returns `void`, and takes {} parameters",
                stage.name(),
                classes.len()
            );
            return Err(Diagnostic::error(Code::BadSemantic, result.span, message));
        }
        let mut parameters = Vec::new();
        for (declaration, &class) in declared.iter().zip(classes) {
            let is_output = declaration.modifiers.contains(Modifiers::OUT);
            // As in DXC's SPIR-V, an input alone is the hit's attributes wherever it stands.
            let class =
                if !is_output && classes.len() == 2 { RecordClass::HitAttributes } else { class };
            if unit.scalars(declaration.ty).is_none()
                || is_output && class == RecordClass::HitAttributes
            {
                let message = "a payload is an `inout` struct of numbers, and a hit's attributes are an `in` one";
                return Err(Diagnostic::error(Code::BadSemantic, declaration.span, message));
            }
            let id = self.io.record(Record { class, ty: declaration.ty });
            let place = Place::new(Root::Record { id, offset: 0 }, declaration.ty);
            parameters.push(Parameter { supply: Supply::Place(place), output: None });
        }
        Ok(Plan { function, result: None, parameters })
    }
}
