//! Wave operations, packed dot products and ray queries.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Translator;
use super::nodes::Phrase;
use crate::declare::Section;
use crate::graph::{Function, Marks, Sign, scalar_of};
use crate::{Result, not_implemented};

const RAY: &str = "RayDesc @(float3 origin, float t_min, float3 direction, float t_max)\n{\n    \
    RayDesc made = { origin, t_min, direction, t_max };\n    return made;\n}\n";

/// By [`Combine`]: the name of a reduction, of a prefix among some lanes, and the sign that it needs.
const COMBINED: [(&str, &str, Option<Sign>); 9] = [
    ("WaveActiveSum", "WaveMultiPrefixSum", None),
    ("WaveActiveProduct", "WaveMultiPrefixProduct", None),
    ("WaveActiveMin", "", Some(Sign::Signed)),
    ("WaveActiveMax", "", Some(Sign::Signed)),
    ("WaveActiveMin", "", Some(Sign::Unsigned)),
    ("WaveActiveMax", "", Some(Sign::Unsigned)),
    ("WaveActiveBitAnd", "WaveMultiPrefixBitAnd", Some(Sign::Unsigned)),
    ("WaveActiveBitOr", "WaveMultiPrefixBitOr", Some(Sign::Unsigned)),
    ("WaveActiveBitXor", "WaveMultiPrefixBitXor", Some(Sign::Unsigned)),
];

fn wave_name(op: WaveOp, combine: Combine) -> &'static str {
    match op {
        WaveOp::IsFirstLane => "WaveIsFirstLane",
        WaveOp::AnyTrue => "WaveActiveAnyTrue",
        WaveOp::AllTrue => "WaveActiveAllTrue",
        WaveOp::Ballot => "WaveActiveBallot",
        WaveOp::CountBits => "WaveActiveCountBits",
        WaveOp::PrefixCountBits => "WavePrefixCountBits",
        WaveOp::AllEqual => "WaveActiveAllEqual",
        WaveOp::ReadLaneAt => "WaveReadLaneAt",
        WaveOp::ReadLaneFirst => "WaveReadLaneFirst",
        WaveOp::Reduce => COMBINED[combine as usize].0,
        WaveOp::Prefix if combine == Combine::Sum => "WavePrefixSum",
        WaveOp::Prefix => "WavePrefixProduct",
        WaveOp::Match => "WaveMatch",
        WaveOp::MultiPrefix => COMBINED[combine as usize].1,
        WaveOp::QuadReadLaneAt => "QuadReadLaneAt",
        WaveOp::QuadAcrossX => "QuadReadAcrossX",
        WaveOp::QuadAcrossY => "QuadReadAcrossY",
        WaveOp::QuadAcrossDiagonal => "QuadReadAcrossDiagonal",
        WaveOp::QuadAny => "QuadAny",
        WaveOp::QuadAll => "QuadAll",
    }
}

/// The method of a query.
fn ray_method(RayRead { value, is_committed, column }: RayRead) -> Option<String> {
    let hit = if is_committed { "Committed" } else { "Candidate" };
    let (hit, name) = match value {
        RayValue::DispatchIndex | RayValue::DispatchSize | RayValue::HitKind => return None,
        RayValue::Flags => ("", "RayFlags"),
        RayValue::TMin => ("", "RayTMin"),
        RayValue::WorldOrigin => ("", "WorldRayOrigin"),
        RayValue::WorldDirection => ("", "WorldRayDirection"),
        RayValue::T => (hit, if is_committed { "RayT" } else { "TriangleRayT" }),
        RayValue::Status => (hit, if is_committed { "Status" } else { "Type" }),
        RayValue::ObjectOrigin => (hit, "ObjectRayOrigin"),
        RayValue::ObjectDirection => (hit, "ObjectRayDirection"),
        RayValue::ObjectToWorld => return Some(format!("{hit}ObjectToWorld4x3()[{column}]")),
        RayValue::WorldToObject => return Some(format!("{hit}WorldToObject4x3()[{column}]")),
        RayValue::InstanceIndex => (hit, "InstanceIndex"),
        RayValue::InstanceId => (hit, "InstanceID"),
        RayValue::GeometryIndex => (hit, "GeometryIndex"),
        RayValue::PrimitiveIndex => (hit, "PrimitiveIndex"),
        RayValue::HitGroupOffset => (hit, "InstanceContributionToHitGroupIndex"),
        RayValue::Barycentrics => (hit, "TriangleBarycentrics"),
        RayValue::IsFrontFace => (hit, "TriangleFrontFace"),
        RayValue::IsNonOpaque => (hit, "ProceduralPrimitiveNonOpaque"),
    };
    Some(format!("{hit}{name}()"))
}

impl Translator<'_, '_> {
    pub(super) fn model_6_operation(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let (call, scalar) = match inst.op {
            Op::Wave => return self.wave(value),
            Op::PackedDot => {
                let (name, sum) = if inst.aux == 1 {
                    ("dot4add_i8packed(", Scalar::Int)
                } else {
                    ("dot4add_u8packed(", Scalar::Uint)
                };
                let [a, b, c] = [0, 1, 2].map(|at| self.vector(args[at]));
                (
                    Phrase::new(name)
                        .then(&a, Scalar::Uint)
                        .then(&b, Scalar::Uint)
                        .then(&c, sum)
                        .text(")")
                        .clone(),
                    sum,
                )
            }
            _ => (self.query(value)?, Sign::Unsigned.scalar(inst.ty.kind())),
        };
        let node =
            self.formula(&call, scalar, if inst.ty == Ty::VOID { 0 } else { inst.ty.lanes() });
        self.define(value, node);
        Ok(())
    }

    fn wave(&mut self, value: Value) -> Result<()> {
        use WaveOp::*;
        let (inst, (op, combine)) = (&self.body[value], self.body[value].wave());
        let (name, kind) = (wave_name(op, combine), inst.ty.kind());
        let sign = COMBINED[combine as usize].2.filter(|_| kind.is_int());
        if matches!(
            op,
            ReadLaneFirst | Reduce | Prefix | QuadAcrossX | QuadAcrossY | QuadAcrossDiagonal
        ) {
            let mut marks = Marks::PINNED;
            marks.set(Marks::ANY_SIGN, kind.is_int() && sign.is_none());
            let scalar = sign.map_or(scalar_of(kind), |sign| sign.scalar(kind));
            for lane in self.body.live[value].iter() {
                let operand = self.lane(inst.arg(0), lane);
                self.values[value][lane] =
                    self.make(Function::Intrinsic(name), scalar, marks, &[operand]);
            }
            return Ok(());
        }
        let mut call = Phrase::new(name);
        call.text("(");
        if let Some(operand) = inst.arg(0).get() {
            call.exact(&self.vector(operand), Sign::Unsigned.scalar(self.body.kind_of(operand)));
        }
        if let Some(other) = inst.arg(1).get() {
            call.then(&self.vector(other), Scalar::Uint);
        }
        let node = self.formula(
            call.text(")").mark(Marks::PINNED),
            Sign::Unsigned.scalar(kind),
            inst.ty.lanes(),
        );
        self.define(value, node);
        Ok(())
    }

    /// The flags of a query's type are among those that start it.
    fn query(&mut self, value: Value) -> Result<Phrase> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let outside = || not_implemented("a ray outside a query");
        let number =
            args[0].get().and_then(|query| self.body.constant(query, 0)).ok_or_else(outside)?;
        let name = self.queries.entry(number).or_insert_with(|| {
            let name = self.globals.names.numbered("query");
            self.frame.variables.push(format!("RayQuery<RAY_FLAG_NONE> {name}"));
            name
        });
        let mut call = Phrase::new(name);
        call.text(".").mark(if inst.op == Op::ReadRay { Marks::PINNED } else { Marks::EFFECT });
        match inst.op {
            Op::ReadRay => call.text(&ray_method(inst.ray_read()).ok_or_else(outside)?),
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
                call.text(", ")
                    .text(&self.globals.share(Section::Helpers, "ray", RAY.into()))
                    .text("(");
                args[4..].iter().for_each(|&it| _ = call.then(&self.vector(it), Scalar::Float));
                call.text("))")
            }
        };
        Ok(call)
    }
}
