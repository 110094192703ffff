//! Ray queries, and the intrinsics of a ray-tracing library's shaders.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::types::Type;
use ferrofx_ir::{
    Hint, Inst, Op, Operand, QueryStep, RayRead, RayStage, RayValue, Record, RecordClass, Ty,
};
use ferrofx_sema::hir::{Expr, ExprId, Model6};

use super::object::Object;
use super::{Place, Places, Root};
use crate::Result;

/// The stages of a library that may call an intrinsic.
fn stages(which: Model6) -> &'static [RayStage] {
    use RayStage::*;
    match which {
        Model6::TraceRay => &[Generation, ClosestHit, Miss],
        Model6::CallShader => &[Generation, ClosestHit, Miss, Callable],
        Model6::ReportHit => &[Intersection],
        Model6::ReadRay(value, _) => match value {
            RayValue::DispatchIndex | RayValue::DispatchSize => {
                &[Generation, Intersection, AnyHit, ClosestHit, Miss, Callable]
            }
            RayValue::HitKind => &[AnyHit, ClosestHit],
            RayValue::Flags
            | RayValue::TMin
            | RayValue::T
            | RayValue::WorldOrigin
            | RayValue::WorldDirection => &[Intersection, AnyHit, ClosestHit, Miss],
            _ => &[Intersection, AnyHit, ClosestHit],
        },
        _ => &[AnyHit],
    }
}

impl Places<'_, '_> {
    pub(super) fn ray_intrinsic(
        &mut self,
        call: &Expr,
        which: Model6,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        let is_query =
            |&it: &ExprId| matches!(self.unit.types.get(self.unit[it].ty), Type::RayQuery { .. });
        let query = match inputs.first().is_some_and(is_query) {
            true if self.is_chosen_at_run_time(self.values.stack[start]) => {
                return self.on_each_query(call, which, inputs, start);
            }
            true => self.query_at(start, call)?,
            false => self.check_ray_stage(call, which).map(|()| Operand::NONE)?,
        };
        let at = |this: &Self, at: usize| this.values.stack[start + at];
        let (inst, args) = match which {
            Model6::ReadRay(value, is_committed) => {
                self.values.stack.truncate(start);
                self.read_ray(call, RayRead { value, is_committed, column: 0 }, query);
                return Ok(());
            }
            Model6::StartQuery => {
                let head = [query, self.handle_at(start + 1, inputs[1])?, at(self, 2), at(self, 3)];
                (Inst::new(Op::StartQuery, Ty::VOID), [head, self.ray_at(start + 4)].concat())
            }
            Model6::StepQuery(step) => {
                let ty = if step == QueryStep::Proceed { Ty::BOOL } else { Ty::VOID };
                let distance = self.values.stack.get(start + 1).copied().unwrap_or(Operand::NONE);
                (Inst::new(Op::StepQuery, ty).with_aux(step as u8), vec![query, distance])
            }
            Model6::TraceRay => {
                let head = [
                    self.handle_at(start, inputs[0])?,
                    self.values.gather(start + 1, 4),
                    at(self, 5),
                ];
                let args = [&head[..], &self.ray_at(start + 6), &[Operand::NONE]].concat();
                (Inst::new(Op::TraceRay, Ty::VOID), args)
            }
            Model6::CallShader => (Inst::new(Op::CallShader, Ty::VOID), vec![at(self, 0)]),
            Model6::ReportHit => {
                (Inst::new(Op::ReportHit, Ty::BOOL), vec![at(self, 0), at(self, 1)])
            }
            Model6::IgnoreHit => (Inst::new(Op::IgnoreHit, Ty::VOID), Vec::new()),
            _ => (Inst::new(Op::EndSearch, Ty::VOID), Vec::new()),
        };
        let class = match which {
            Model6::TraceRay => Some(RecordClass::Payload),
            Model6::CallShader => Some(RecordClass::CallData),
            Model6::ReportHit => Some(RecordClass::HitAttributes),
            _ => None,
        };
        let record =
            class.zip(inputs.last()).map(|(class, &last)| Record { class, ty: self.unit[last].ty });
        let id = record.map_or(0, |record| self.io.record(record));
        let place = record.map(|record| Place::new(Root::Record { id, offset: 0 }, record.ty));
        place.map_or(Ok(()), |place| self.store(&place, call.span))?;
        self.values.stack.truncate(start);
        let result = self.values.builder.emit(inst.with_imm(id), &args);
        self.values.stack.extend(result.get());
        place
            .filter(|_| which != Model6::ReportHit)
            .map_or(Ok(()), |place| self.load(&place, call.span))
    }

    fn check_ray_stage(&self, call: &Expr, which: Model6) -> Result<()> {
        let allowed = stages(which);
        if self.values.is_for_any_stage
            || self.io.interface().ray_shaders.last().is_some_and(|it| allowed.contains(&it.stage))
        {
            return Ok(());
        }
        let names: Vec<_> = allowed.iter().map(|stage| stage.name()).collect();
        let message =
            format!("this call is only for these shaders of a library: {}", names.join(", "));
        Err(Diagnostic::error(Code::UnsupportedOperation, call.span, message))
    }

    fn is_chosen_at_run_time(&self, query: Operand) -> bool {
        let body = self.values.builder.body();
        self.values.builder.is_reachable()
            && !body.is_constant(query)
            && body[query].op != Op::Undefined
    }

    /// The IR names a query by a constant. So the call is made on each that it may be, in a branch of its own.
    #[cold]
    fn on_each_query(
        &mut self,
        call: &Expr,
        which: Model6,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        let (arguments, ty) = (self.values.stack.split_off(start), self.unit[inputs[0]].ty);
        let (result, facts) =
            (self.blank(call.ty, call.span)?, self.values.builder.analysis().facts(arguments[0]));
        let may_be = |&(number, object): &(u32, &Object)| {
            matches!(*object, Object::Query(own) if own == ty) && facts.allows(number)
        };
        let queries: Vec<u32> =
            (0..).zip(&self.objects.list).filter(may_be).map(|it| it.0).collect();
        self.values.work += self.objects.list.len();
        for number in queries {
            let (is_it, number) =
                (self.values.binary(Op::IEq, arguments[0], number), self.values.int(number));
            self.values.builder.begin_if(is_it, Hint::Keep);
            self.values.stack.extend([number].iter().chain(&arguments[1..]));
            self.ray_intrinsic(call, which, inputs, start)?;
            self.store(&result, call.span)?;
            self.values.stack.truncate(start);
            self.values.builder.end_if();
        }
        self.load(&result, call.span)
    }

    /// The number of the query that lies on the stack at `at`.
    fn query_at(&mut self, at: usize, call: &Expr) -> Result<Operand> {
        let number = self.values.stack[at];
        if self.values.builder.is_reachable() {
            self.values.stack.push(number);
            self.pop_object(call.span)?;
        }
        Ok(number)
    }

    /// The fields of the `RayDesc` that lies on the stack from `at`.
    fn ray_at(&mut self, at: usize) -> [Operand; 4] {
        [(0, 3), (3, 1), (4, 3), (7, 1)].map(|(first, width)| self.values.gather(at + first, width))
    }

    fn read_ray(&mut self, call: &Expr, read: RayRead, query: Operand) {
        let mut column = |column| {
            let inst =
                Inst::new(Op::ReadRay, read.value.ty()).with_imm(RayRead { column, ..read }.bits());
            self.values.builder.emit(inst, &[query])
        };
        let Type::Matrix { rows, .. } = self.unit.types.get(call.ty) else {
            let value = column(0);
            return self.values.push(value);
        };
        let columns = [0, 1, 2, 3].map(column);
        let component = |at: usize| {
            if rows == 3 { columns[at % 4].lane(at / 4) } else { columns[at / 3].lane(at % 3) }
        };
        self.values.stack.extend((0..12).map(component));
    }
}
