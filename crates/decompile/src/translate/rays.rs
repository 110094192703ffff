//! Ray queries, and what the shaders of ray tracing read and call.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Translator;
use super::address::Offset;
use super::memory::Access;
use super::nodes::Phrase;
use crate::declare::Section;
use crate::graph::{Action, Marks, Sign};
use crate::{Result, inexpressible};

const RAY: &str = "RayDesc @(float3 origin, float t_min, float3 direction, float t_max)\n{\n    \
    RayDesc made = { origin, t_min, direction, t_max };\n    return made;\n}\n";

/// The method of a query, or without one the intrinsic.
fn reading(RayRead { value, is_committed, column }: RayRead, has_query: bool) -> String {
    let hit = match (has_query, is_committed) {
        (false, _) => "",
        (true, true) => "Committed",
        (true, false) => "Candidate",
    };
    let (hit, name) = match value {
        RayValue::DispatchIndex => ("", "DispatchRaysIndex"),
        RayValue::DispatchSize => ("", "DispatchRaysDimensions"),
        RayValue::HitKind => ("", "HitKind"),
        RayValue::T if !has_query => ("", "RayTCurrent"),
        RayValue::Flags => ("", "RayFlags"),
        RayValue::TMin => ("", "RayTMin"),
        RayValue::WorldOrigin => ("", "WorldRayOrigin"),
        RayValue::WorldDirection => ("", "WorldRayDirection"),
        RayValue::T => (hit, if is_committed { "RayT" } else { "TriangleRayT" }),
        RayValue::Status => (hit, if is_committed { "Status" } else { "Type" }),
        RayValue::ObjectOrigin => (hit, "ObjectRayOrigin"),
        RayValue::ObjectDirection => (hit, "ObjectRayDirection"),
        RayValue::ObjectToWorld => return format!("{hit}ObjectToWorld4x3()[{column}]"),
        RayValue::WorldToObject => return format!("{hit}WorldToObject4x3()[{column}]"),
        RayValue::InstanceIndex => (hit, "InstanceIndex"),
        RayValue::InstanceId => (hit, "InstanceID"),
        RayValue::GeometryIndex => (hit, "GeometryIndex"),
        RayValue::PrimitiveIndex => (hit, "PrimitiveIndex"),
        RayValue::HitGroupOffset => (hit, "InstanceContributionToHitGroupIndex"),
        RayValue::Barycentrics => (hit, "TriangleBarycentrics"),
        RayValue::IsFrontFace => (hit, "TriangleFrontFace"),
        RayValue::IsNonOpaque => (hit, "ProceduralPrimitiveNonOpaque"),
    };
    format!("{hit}{name}()")
}

impl Translator<'_, '_> {
    pub(super) fn ray_operation(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let mut call = match inst.op {
            Op::LoadRecord | Op::StoreRecord => return self.access_record(value),
            Op::ReadRay if args[0].is_none() => Phrase::new(&reading(inst.ray_read(), false)),
            Op::ReadRay | Op::StartQuery | Op::StepQuery => self.query(value)?,
            Op::IgnoreHit => Phrase::new("IgnoreHit()"),
            Op::EndSearch => Phrase::new("AcceptHitAndEndSearch()"),
            _ => self.call_with_record(value),
        };
        call.mark(match inst.op {
            // Of a shader's own ray, only the distance changes, when a hit is reported.
            Op::ReadRay if args[0].is_none() && inst.ray_read().value != RayValue::T => {
                Marks::empty()
            }
            Op::ReadRay => Marks::PINNED,
            _ => Marks::EFFECT,
        });
        let width = if inst.ty == Ty::VOID { 0 } else { inst.ty.lanes() };
        let node = self.formula(&call, Sign::Unsigned.scalar(inst.ty.kind()), width);
        self.define(value, node);
        Ok(())
    }

    /// The flags of a query's type are among those that start it.
    fn query(&mut self, value: Value) -> Result<Phrase> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let number = args[0].get().and_then(|query| self.body.constant(query, 0));
        let number = number.ok_or_else(|| inexpressible("a choice among ray queries"))?;
        let name = self.queries.entry(number).or_insert_with(|| {
            let name = self.globals.names.numbered("query");
            self.frame.variables.push(format!("RayQuery<RAY_FLAG_NONE> {name}"));
            name
        });
        let mut call = Phrase::new(name);
        call.text(".");
        match inst.op {
            Op::ReadRay => call.text(&reading(inst.ray_read(), true)),
            Op::StepQuery => match inst.query_step() {
                QueryStep::Proceed => call.text("Proceed()"),
                QueryStep::Abort => call.text("Abort()"),
                QueryStep::CommitTriangle => call.text("CommitNonOpaqueTriangleHit()"),
                QueryStep::CommitProcedural => call
                    .text("CommitProceduralPrimitiveHit(")
                    .then(&self.vector(args[1]), Scalar::Float)
                    .text(")"),
            },
            _ => {
                call.text("TraceRayInline(").append(&self.object(args[1]));
                args[2..4].iter().for_each(|&it| _ = call.then(&self.vector(it), Scalar::Uint));
                self.then_ray(&mut call, &args[4..]);
                call.text(")")
            }
        };
        Ok(call)
    }

    /// `ray` starts with the fields of a `RayDesc`.
    fn then_ray(&mut self, call: &mut Phrase, ray: &[Operand]) {
        call.text(", ").text(&self.globals.share(Section::Helpers, "ray", RAY.into())).text("(");
        ray[..4].iter().for_each(|&it| _ = call.then(&self.vector(it), Scalar::Float));
        call.text(")");
    }

    fn record_variable(&mut self, record: u32) -> Phrase {
        self.frame.records.insert(record as usize);
        Phrase::new(&self.globals.records[record as usize].variable)
    }

    fn call_with_record(&mut self, value: Value) -> Phrase {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let mut call = Phrase::default();
        match inst.op {
            Op::TraceRay => {
                call.text("TraceRay(").append(&self.object(args[0]));
                for number in self.vector(args[1]).into_iter().chain(self.vector(args[2])) {
                    call.then(&[number], Scalar::Uint);
                }
                self.then_ray(&mut call, &args[3..]);
            }
            Op::CallShader => {
                _ = call.text("CallShader(").then(&self.vector(args[0]), Scalar::Uint)
            }
            _ => {
                call.text("ReportHit(").then(&self.vector(args[0]), Scalar::Float);
                call.then(&self.vector(args[1]), Scalar::Uint).hint = "is_accepted".into();
            }
        }
        call.text(", ").append(&self.record_variable(inst.imm)).text(")");
        call
    }

    fn access_record(&mut self, value: Value) -> Result<()> {
        let inst = &self.body[value];
        let mut root = self.record_variable(inst.imm);
        root.mark(Marks::PINNED);
        let record = &self.globals.records[inst.imm as usize];
        let component = self.body.constant(inst.arg(0), 0);
        let Some(&byte) = component.and_then(|it| record.offsets.get(it as usize)) else {
            return Err(inexpressible("this member of a ray's data"));
        };
        let offset = Offset::default().plus(byte.into());
        let access = Access { layout: record.layout.clone(), root, offset };
        match inst.op {
            Op::LoadRecord => self.load_lanes(value, &access),
            // The caller has left it for the callee to set.
            _ if self.graph[self.raw(inst.arg(1), 0)].action == Action::Undefined => Ok(()),
            _ => self.store_lanes(value, &access),
        }
    }
}
