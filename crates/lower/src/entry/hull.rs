//! A hull shader's two functions, as its phases.
//!
//! The patch-constant function is one fork phase, which may read all the control points and write every constant.

use ferrofx_base::{Code, Diagnostic, Features, Span, Symbol};
use ferrofx_ir::types::Type;
use ferrofx_ir::{
    Body, BodyKind, Builtin, Domain, Element, Interface, Mask, Op, Operand, Side, SystemValue,
    Traits, Value,
};

use super::plan::{Patch, Patches, Plan, Supply};
use super::{ClipPlanes, Entry};
use crate::Result;
use crate::interface::semantic::Role;
use crate::interface::signature::End;
use ferrofx_sema::hir::Owner;

impl Entry<'_, '_> {
    pub(super) fn hull_phases(
        &mut self,
        plan: &Plan,
        name: Symbol,
        span: Span,
    ) -> Result<Vec<Body>> {
        let unit = self.unit;
        let Some(function) = unit.functions_named(unit.symbols.bytes(name)).last() else {
            let message = format!("there is no function named `{}`", unit.name(name));
            return Err(Diagnostic::error(Code::EntryPointNotFound, span, message));
        };
        let later = unit.functions.iter().skip(function.0 as usize + 1);
        if let Some(prototype) = later.filter(|_| unit.is_like_dxc).find(|it| {
            (it.result.name, it.result.ty, it.owner)
                == (name, unit[function].result.ty, Owner::None)
        }) {
            let message = "the last overload is the patch-constant function, and has no body";
            return Err(Diagnostic::error(
                Code::EntryPointNotFound,
                prototype.result.span,
                message,
            ));
        }
        let mut patches = self.patches(plan);
        let mut bodies = Vec::new();
        // In shader model 6, a shader without outputs gives control points that hold nothing.
        if patches.output.is_some()
            || self.profile.has(Features::DXIL)
            || self.expect_pass_through(&mut patches, plan)?
        {
            bodies.push(self.body(plan, BodyKind::ControlPoints, &ClipPlanes::default())?);
        }
        let keeps_copies =
            self.profile.has(Features::DXIL) || ferrofx_ir::is_steppable(self.profile, self.flags);
        let interface = self.interface();
        bodies.retain(|body| keeps_copies || !only_copies(body, interface));
        if bodies.is_empty() {
            pass_through(interface, &mut patches);
        }
        let constants =
            self.plan(function, Role::PATCH_IN, Some(Role::PATCH_OUT), &[], Some(&patches))?;
        self.check_tess_factors(unit[function].result.span)?;
        let settings = &mut self.interface().settings;
        settings.input_points = settings.input_points.max(1);
        settings.resources_before_return = None;
        bodies.push(self.body(
            &constants,
            BodyKind::Fork { instances: 1 },
            &ClipPlanes::default(),
        )?);
        Ok(bodies)
    }

    fn patches(&self, plan: &Plan) -> Patches {
        let mut parameters = self.unit.parameters(plan.function).iter().zip(&plan.parameters);
        let input = parameters.clone().find_map(|(declaration, parameter)| {
            match (self.unit.types.get(declaration.ty), &parameter.supply) {
                (Type::Patch { element, .. }, Supply::Points(bundle, _)) => {
                    Some((element, bundle.clone()))
                }
                _ => None,
            }
        });
        let result = plan.result.clone().map(|bundle| (self.unit[plan.function].result.ty, bundle));
        let output = result.or_else(|| {
            parameters.find_map(|(it, parameter)| Some((it.ty, parameter.output.clone()?)))
        });
        Patches { input, output }
    }

    /// Without outputs, a shader hands on its control points, or none at all. Says whether it has a phase for them.
    fn expect_pass_through(&mut self, patches: &mut Patches, plan: &Plan) -> Result<bool> {
        let span = self.unit[plan.function].result.span;
        let Interface { settings, inputs, outputs, .. } = self.interface();
        let wanted = std::mem::replace(&mut settings.output_points, settings.input_points);
        let Some((ty, bundle)) =
            patches.input.as_ref().filter(|_| wanted == 0 || wanted == settings.input_points)
        else {
            let message = "a hull shader without outputs needs an `InputPatch`, with as many control points as it gives out";
            return Err(Diagnostic::error(Code::PassThroughHull, span, message));
        };
        if wanted > 0 {
            outputs.clone_from(inputs);
            patches.output = Some((*ty, bundle.clone()));
        }
        Ok(wanted == 0)
    }

    /// A patch parameter of the patch-constant function.
    pub(super) fn shared_patch(&mut self, patch: Patch<'_>, patches: &Patches) -> Result<Supply> {
        let settings = &self.interface().settings;
        let (known, points, direction) = match patch.is_output {
            true => (&patches.output, settings.output_points, "output"),
            false => (&patches.input, settings.input_points, "input"),
        };
        match known {
            None if !patch.is_output => self.patch(patch, Role::PATCH_IN),
            Some((ty, bundle)) if (*ty, points) == (patch.element, patch.points) => {
                Ok(Supply::Points(bundle.clone(), points))
            }
            _ => {
                let message = format!(
                    "this patch must have the type and length of the entry point's {direction}"
                );
                Err(Diagnostic::error(Code::PatchMismatch, patch.declaration.span, message))
            }
        }
    }

    pub(super) fn check_tess_factors(&mut self, span: Span) -> Result<()> {
        let is_vulkan = self.unit.types.dxc_spirv.is_some();
        let Interface { settings, patch_constants, .. } = self.interface();
        let (edges, insides) = match settings.domain {
            // Vulkan has room for those of any domain.
            _ if is_vulkan => (4, 2),
            Some(Domain::Quad) => (4, 2),
            Some(Domain::Triangle) => (3, 1),
            Some(Domain::Isoline) | None => (2, 0),
        };
        for (system, name, count) in [
            (SystemValue::EdgeTessFactor, "SV_TessFactor", edges),
            (SystemValue::InsideTessFactor, "SV_InsideTessFactor", insides),
        ] {
            let factors = patch_constants.iter().filter(|element| element.system == system);
            let extra = factors.clone().find(|factor| factor.semantic_index >= count);
            if extra.is_some() || factors.count() < count as usize && !is_vulkan {
                let (code, span) = extra.map_or((Code::MissingInputSemantic, span), |extra| {
                    (Code::BadSemantic, extra.span)
                });
                return Err(Diagnostic::error(
                    code,
                    span,
                    format!("this domain has {count} of `{name}`"),
                ));
            }
        }
        Ok(())
    }
}

/// Without a control-point phase the outputs are the inputs, and the patch-constant function reads those.
fn pass_through(interface: &mut Interface, patches: &mut Patches) {
    for element in interface.inputs.iter_mut().chain(&mut interface.outputs) {
        element.used = Mask::first(element.lanes.into());
    }
    for wire in patches.output.iter_mut().flat_map(|(_, bundle)| &mut bundle.wires) {
        if let End::Port(port) = &mut wire.end {
            port.side = Side::Input;
        }
    }
}

/// Whether a control-point phase does just what the pipeline does without one.
fn only_copies(body: &Body, interface: &Interface) -> bool {
    let Interface { inputs, outputs, settings, .. } = interface;
    let place = |it: &Element| (it.register, it.mask(), it.scalar, it.system);
    let copies = |value: Value| {
        let (output, source) = (&body[value], body[value].arg(0));
        let input = &body[source];
        let is_own_point = |point: Operand| {
            body[point].op == Op::Builtin && body[point].builtin() == Builtin::OutputControlPointId
        };
        input.op == Op::Input
            && input.port().index == output.port().index
            && source == body.whole(source.value())
            && input.arg(0).get().is_some_and(is_own_point)
            && input.arg(1).is_none()
    };
    let effects = || body.insts.enumerate().filter(|(_, inst)| inst.op.is(Traits::EFFECT));
    settings.input_points == settings.output_points
        && inputs.iter().map(place).eq(outputs.iter().map(place))
        && effects().count() == outputs.len()
        && effects().all(|(value, inst)| inst.op == Op::Output && copies(value))
}
