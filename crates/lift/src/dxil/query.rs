//! Ray queries, and what a shader can read of a query or of its own ray.

use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::{Hint, Inst, Op, Operand, QueryStep, RayRead, RayValue, Ty};

use super::Lifter;
use super::call::Call;
use super::ray::stage_of;
use crate::Result;

/// A query's value is its number here.
#[derive(Default)]
pub(super) struct Queries {
    /// The ray flags in the type of each.
    flags: Vec<u32>,
    is_any_chosen: bool,
}

/// The place of the flags among the arguments of a `StartQuery`.
const FLAGS: usize = 2;

macro_rules! reads {
    ($($value:ident: $($own:ident)?, $($candidate:ident)?, $($committed:ident)?;)*) => {
        /// What an operation reads; and for a query, whether it does so of the committed hit.
        fn read_of(operation: Operation) -> (RayValue, Option<bool>) {
            match operation {
                $(
                    $(Operation::$own => (RayValue::$value, None),)?
                    $(Operation::$candidate => (RayValue::$value, Some(false)),)?
                    $(Operation::$committed => (RayValue::$value, Some(true)),)?
                )*
                _ => unreachable!("{operation:?} reads nothing of a ray"),
            }
        }
    };
}

// Of the shader's own ray, of a query or its candidate, and of its committed hit.
reads! {
    DispatchIndex: DispatchRaysIndex, , ;
    DispatchSize: DispatchRaysDimensions, , ;
    HitKind: HitKind, , ;
    Flags: RayFlags, RayQueryRayFlags, ;
    TMin: RayTMin, RayQueryRayTMin, ;
    WorldOrigin: WorldRayOrigin, RayQueryWorldRayOrigin, ;
    WorldDirection: WorldRayDirection, RayQueryWorldRayDirection, ;
    T: RayTCurrent, RayQueryCandidateTriangleRayT, RayQueryCommittedRayT;
    ObjectOrigin: ObjectRayOrigin, RayQueryCandidateObjectRayOrigin, RayQueryCommittedObjectRayOrigin;
    ObjectDirection: ObjectRayDirection, RayQueryCandidateObjectRayDirection, RayQueryCommittedObjectRayDirection;
    ObjectToWorld: ObjectToWorld, RayQueryCandidateObjectToWorld3x4, RayQueryCommittedObjectToWorld3x4;
    WorldToObject: WorldToObject, RayQueryCandidateWorldToObject3x4, RayQueryCommittedWorldToObject3x4;
    InstanceIndex: InstanceIndex, RayQueryCandidateInstanceIndex, RayQueryCommittedInstanceIndex;
    InstanceId: InstanceID, RayQueryCandidateInstanceID, RayQueryCommittedInstanceID;
    GeometryIndex: GeometryIndex, RayQueryCandidateGeometryIndex, RayQueryCommittedGeometryIndex;
    PrimitiveIndex: PrimitiveIndex, RayQueryCandidatePrimitiveIndex, RayQueryCommittedPrimitiveIndex;
    Status: , RayQueryCandidateType, RayQueryCommittedStatus;
    HitGroupOffset: , RayQueryCandidateInstanceContributionToHitGroupIndex,
        RayQueryCommittedInstanceContributionToHitGroupIndex;
    Barycentrics: , RayQueryCandidateTriangleBarycentrics, RayQueryCommittedTriangleBarycentrics;
    IsFrontFace: , RayQueryCandidateTriangleFrontFace, RayQueryCommittedTriangleFrontFace;
    IsNonOpaque: , RayQueryCandidateProceduralPrimitiveNonOpaque, ;
}

impl Lifter<'_> {
    /// Emits `inst`, whose first argument is a query. The IR needs a constant there, so one that is chosen at run time
    /// gets a branch for each that it may be.
    fn on_query(&mut self, inst: Inst, args: &mut [Operand]) -> Result<Operand> {
        let (query, count) = (args[0], self.queries.flags.len() as u32);
        let flags = args.get(FLAGS).copied();
        let mut emit = |this: &mut Self, number: u32| {
            args[0] = this.b.uint(number);
            if let Some(flags) = flags {
                args[FLAGS] =
                    this.with_constant(Op::Or, flags, this.queries.flags[number as usize]);
            }
            this.b.emit(inst, args)
        };
        match self.known(query) {
            Some(number) if number < count => return Ok(emit(self, number)),
            None if count > 0 => self.spend(count as usize)?,
            _ => return Err(self.error("a ray query is used before it is made")),
        }
        self.queries.is_any_chosen = true;
        let result = (inst.ty != Ty::VOID).then(|| self.b.declare(inst.ty));
        for number in 0..count {
            let is_it = self.with_constant(Op::IEq, query, number);
            self.b.begin_if(is_it, Hint::None);
            let value = emit(self, number);
            result.into_iter().for_each(|var| self.b.set(var, value));
            self.b.end_if();
        }
        Ok(result.map_or(Operand::NONE, |var| self.b.get(var)))
    }

    fn allocate_query(&mut self, call: Call<'_>) -> Result<Operand> {
        // A later iteration could bring it to a choice that has no branch for it.
        if self.queries.is_any_chosen && self.b.innermost_opener().is_some() {
            let what = "a ray query that is made in a loop or branch, after another has been chosen at run time";
            return Err(self.program.not_implemented(what));
        }
        self.queries.flags.push(self.literal(call, 0)?);
        Ok(self.b.uint(self.queries.flags.len() as u32 - 1))
    }

    pub(super) fn query(&mut self, call: Call<'_>) -> Result<Operand> {
        let query = self.scalar(call.args[0])?;
        let (step, ty) = match call.operation {
            Operation::AllocateRayQuery => return self.allocate_query(call),
            Operation::RayQueryTraceRayInline => {
                let (flags, mask) = (self.scalar(call.args[2])?, self.scalar(call.args[3])?);
                let mut args =
                    [[query, self.scene(call, 1)?, flags, mask], self.ray(&call.args[4..])?];
                return self.on_query(Inst::new(Op::StartQuery, Ty::VOID), args.as_flattened_mut());
            }
            Operation::RayQueryProceed => (QueryStep::Proceed, Ty::BOOL),
            Operation::RayQueryAbort => (QueryStep::Abort, Ty::VOID),
            Operation::RayQueryCommitNonOpaqueTriangleHit => (QueryStep::CommitTriangle, Ty::VOID),
            _ => (QueryStep::CommitProcedural, Ty::VOID),
        };
        let distance = call.args.get(1).map_or(Ok(Operand::NONE), |&it| self.scalar(it))?;
        self.on_query(Inst::new(Op::StepQuery, ty).with_aux(step as u8), &mut [query, distance])
    }

    pub(super) fn read_ray(&mut self, call: Call<'_>) -> Result<Operand> {
        let (value, of_query) = read_of(call.operation);
        // The last arguments are the lane, and then a matrix's column.
        let lane = usize::from(of_query.is_some());
        let column =
            if value.is_matrix() { self.choice(call, lane + 1, &[0, 1, 2, 3])? } else { 0 };
        let read = RayRead { value, is_committed: of_query == Some(true), column };
        let inst = Inst::new(Op::ReadRay, value.ty()).with_imm(read.bits());
        let whole = if of_query.is_some() {
            let query = self.scalar(call.args[0])?;
            self.on_query(inst, &mut [query])?
        } else {
            self.need_stage(call.operation, stage_of(self.entry).is_some())?;
            self.b.emit(inst, &[])
        };
        if call.args.len() == lane { Ok(whole) } else { self.chosen_lane(call, lane, whole) }
    }
}
