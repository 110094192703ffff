//! Finds the entry points of a source, and their stages, from attributes and semantics.

use std::collections::HashSet;

use ferrofx::Stage;
use ferrofx_base::Span;
use ferrofx_ir::RegisterClass;
use ferrofx_ir::types::Type;
use ferrofx_sema::hir::{AttributeKind, Declaration, FunctionId, Modifiers, Unit, Write};

use crate::files;
use crate::index::Index;

pub struct EntryPoint {
    pub name: String,
    pub span: Span,
    /// Nothing if the source does not tell.
    pub stage: Option<Stage>,
}

const PIXEL_OUTPUTS: [&str; 4] = ["SV_TARGET", "SV_DEPTH", "SV_COVERAGE", "SV_STENCILREF"];
const PIXEL_INPUTS: [&str; 5] =
    ["SV_ISFRONTFACE", "SV_SAMPLEINDEX", "SV_BARYCENTRICS", "VPOS", "VFACE"];
const VERTEX_INPUTS: [&str; 2] = ["SV_VERTEXID", "SV_INSTANCEID"];

/// The functions that nothing calls and that look like entry points. Those of the includes count only if one is named
/// `main`, or if the main file has none.
pub fn find(index: &Index) -> Vec<EntryPoint> {
    let unit = &index.source.unit;
    let called: HashSet<_> = unit.functions.ids().flat_map(|it| callees(unit, it)).collect();
    let entry_point = |id: FunctionId| {
        let (function, name) = (&unit[id], unit.name(unit[id].result.name));
        let (varyings, mut stage) = (Varyings::of(unit, id), stage_by_attributes(unit, id));
        if stage.is_none() && name != "main" && !varyings.are_an_entry_points()
            || unit.functions_named(name.as_bytes()).last() != Some(id)
        {
            return None;
        } else if stage == Some(Stage::Compute) && dispatches_meshes(index, id) {
            stage = Some(Stage::Amplification);
        }
        Some(EntryPoint {
            name: name.into(),
            span: function.result.span,
            stage: stage.or(varyings.stage()),
        })
    };
    let uncalled =
        unit.functions.ids().filter(|&it| !called.contains(&it) && !unit.is_instance(it));
    let mut all = Vec::from_iter(uncalled.filter_map(entry_point));
    let Some(root) = index.places.all().first() else { return all };
    let is_wanted = |it: &EntryPoint| it.name == "main" || root.byte(it.span.start).is_some();
    if all.iter().any(is_wanted) || files::is_header(&root.text.name.path) {
        all.retain(is_wanted);
    }
    all
}

fn callees(unit: &Unit, function: FunctionId) -> impl Iterator<Item = FunctionId> {
    unit[unit[function].writes].iter().filter_map(|write| match *write {
        Write::Call(callee) => Some(callee),
        _ => None,
    })
}

/// That is all that tells an amplification shader from a compute shader.
fn dispatches_meshes(index: &Index, entry: FunctionId) -> bool {
    let (unit, name) = (&index.source.unit, index.symbol("DispatchMesh"));
    let calls =
        Vec::from_iter(index.source.references.all().iter().filter(|it| Some(it.symbol) == name));
    let (mut waiting, mut seen) = (vec![entry], HashSet::new());
    while let Some(function) = waiting.pop().filter(|_| !calls.is_empty()) {
        let start = unit[function].result.span.start;
        let mut bodies = index
            .definitions
            .all
            .iter()
            .filter(|it| it.name.span.start == start)
            .filter_map(|it| it.body);
        if bodies.any(|body| calls.iter().any(|it| (body.start..body.end).contains(&it.span.start)))
        {
            return true;
        }
        waiting.extend(callees(unit, function).filter(|&it| seen.insert(it)));
    }
    false
}

fn stage_by_attributes(unit: &Unit, function: FunctionId) -> Option<Stage> {
    let kinds = || unit[unit[function].attributes].iter().map(|it| it.kind);
    let has = |test: fn(AttributeKind) -> bool| kinds().any(test);
    let named = kinds().find_map(|it| {
        if let AttributeKind::Shader(name) = it { Some(unit.name(name)) } else { None }
    });
    Some(if let Some(name) = named {
        Stage::of_attribute(&name).unwrap_or(Stage::Library)
    } else if has(|it| matches!(it, AttributeKind::NumThreads(_))) {
        if has(|it| matches!(it, AttributeKind::OutputTopology(_))) {
            Stage::Mesh
        } else {
            Stage::Compute
        }
    } else if has(|it| matches!(it, AttributeKind::MaxVertexCount(_))) {
        Stage::Geometry
    } else if has(|it| {
        matches!(it, AttributeKind::PatchConstantFunc(_) | AttributeKind::OutputControlPoints(_))
    }) {
        Stage::Hull
    } else if has(|it| matches!(it, AttributeKind::Domain(_))) {
        Stage::Domain
    } else if has(|it| matches!(it, AttributeKind::EarlyDepthStencil)) {
        Stage::Pixel
    } else {
        return None;
    })
}

/// The semantics of a function, in upper case and without their indices.
#[derive(Default)]
struct Varyings {
    inputs: Vec<String>,
    outputs: Vec<String>,
    /// Whether a number has none.
    is_incomplete: bool,
}

impl Varyings {
    fn of(unit: &Unit, function: FunctionId) -> Varyings {
        let mut this = Varyings::default();
        this.is_incomplete |= !add_semantics(unit, &unit[function].result, &mut this.outputs);
        for parameter in
            unit.parameters(function).iter().filter(|it| !it.modifiers.contains(Modifiers::UNIFORM))
        {
            for (direction, list) in
                [(Modifiers::IN, &mut this.inputs), (Modifiers::OUT, &mut this.outputs)]
            {
                this.is_incomplete |= parameter.modifiers.contains(direction)
                    && !add_semantics(unit, parameter, list);
            }
        }
        this
    }

    /// A helper may pass such structs around too, but seldom gives what a stage must.
    fn are_an_entry_points(&self) -> bool {
        let is_tessellation = self.outputs.iter().any(|it| it.contains("TESSFACTOR"));
        !self.is_incomplete && !is_tessellation && !self.outputs.is_empty()
    }

    fn stage(&self) -> Option<Stage> {
        let has = |list: &[String], among: &[&str]| {
            list.iter().any(|it| among.iter().any(|name| it.starts_with(name)))
        };
        let is_only_colour = self.outputs.iter().all(|it| it == "COLOR" || it == "DEPTH");
        if has(&self.outputs, &PIXEL_OUTPUTS) || has(&self.inputs, &PIXEL_INPUTS) {
            Some(Stage::Pixel)
        } else if !is_only_colour || has(&self.inputs, &VERTEX_INPUTS) {
            Some(Stage::Vertex)
        } else {
            (!self.outputs.is_empty() || has(&self.inputs, &["SV_POSITION"]))
                .then_some(Stage::Pixel)
        }
    }
}

/// Returns whether all its numbers have one.
fn add_semantics(unit: &Unit, declaration: &Declaration, list: &mut Vec<String>) -> bool {
    let (mut waiting, mut seen, mut is_complete) = (vec![declaration], HashSet::new(), true);
    while let Some(declaration) = waiting.pop() {
        match (declaration.semantic, unit.types.get(unit.types.innermost(declaration.ty).0)) {
            (Some(semantic), _) => {
                list.push(
                    unit.name(semantic)
                        .trim_end_matches(|it: char| it.is_ascii_digit())
                        .to_ascii_uppercase(),
                );
            }
            (None, Type::Struct(id)) if seen.insert(id) => waiting.extend(&unit[id].fields),
            (None, Type::Void | Type::Struct(_) | Type::Interface(_)) => {}
            (None, other) => is_complete &= RegisterClass::of_type(other).is_some(),
        }
    }
    is_complete
}
