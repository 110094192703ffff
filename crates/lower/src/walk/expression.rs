//! Expressions: the order of their operands, and what each does with them.

use ferrofx_base::limits;
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_ir::{Hint, Operand, Ty};
use ferrofx_sema::hir::{BinaryOp, Expr, ExprId, ExprKind, Intrinsic, Method, Model6, Role};

use super::{Task, Walker, past_limit};
use crate::Result;
use crate::place::{Access, Outputs, output_count};

impl Walker<'_, '_> {
    /// Goes down the first operands to a leaf, and leaves the rest as tasks.
    pub(super) fn value(&mut self, mut id: ExprId) -> Result<()> {
        let (unit, start) = (self.unit, self.stack_height());
        loop {
            let (expr, apply) = (&unit[id], Task::Apply { id, start });
            self.count_step(expr.span)?;
            id = match expr.kind {
                ExprKind::Literal(number) => break self.values().push_repeated(number, expr.ty),
                ExprKind::Constant(numbers) => {
                    break self.values().push_numbers(&unit[numbers], expr.ty);
                }
                ExprKind::String(_) | ExprKind::Null | ExprKind::Object(_) => {
                    break self.values().stack.push(Operand::undefined(Ty::INT));
                }
                ExprKind::Local(_) | ExprKind::Global(_) => {
                    let place = self.variable(id)?;
                    break self.places.load(&place, expr.span)?;
                }
                ExprKind::Swizzle { object, .. } | ExprKind::Field { object, .. }
                    if let ExprKind::Local(_) | ExprKind::Global(_) = unit[object].kind =>
                {
                    let mut place = self.variable(object)?;
                    self.places.narrow(&mut place, expr)?;
                    break self.places.load(&place, expr.span)?;
                }
                ExprKind::Field { .. }
                | ExprKind::Index { .. }
                | ExprKind::Swizzle { .. }
                | ExprKind::Element { .. }
                | ExprKind::Contents(_) => {
                    self.tasks.push(Task::Load(id));
                    break self.place(id, Access::Read)?;
                }
                ExprKind::Convert(operand) if self.is_interface(expr.ty) => {
                    if !self.is_interface(unit[operand].ty) {
                        // The object keeps its place, so that methods can change it.
                        break self.then([Task::Place(operand, Access::Read), apply]);
                    }
                    operand
                }
                ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => {
                    self.tasks.push(apply);
                    operand
                }
                ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                    self.then([Task::Guard, Task::Value(right), apply]);
                    left
                }
                ExprKind::Binary(_, left, right) => {
                    self.then([Task::Value(right), apply]);
                    left
                }
                ExprKind::Sequence(left, right) => {
                    self.then([Task::Truncate(start), Task::Value(right)]);
                    left
                }
                ExprKind::Select { condition, is_lazy: true, .. } => {
                    self.tasks.push(Task::Choose(id));
                    condition
                }
                ExprKind::Select { condition, then, otherwise, is_lazy: false } => {
                    self.then([Task::Guard, Task::Value(then), Task::Value(otherwise), apply]);
                    condition
                }
                // DXC evaluates the value before the target.
                ExprKind::Assign { target, value } | ExprKind::Update { target, value, .. }
                    if !unit.dialect.is_fxc() =>
                {
                    self.then([Task::Place(target, Access::Write), apply]);
                    value
                }
                ExprKind::Assign { target, value } | ExprKind::Update { target, value, .. } => {
                    self.then([Task::Value(value), apply]);
                    break self.place(target, Access::Write)?;
                }
                ExprKind::Construct(parts) => {
                    self.tasks.push(apply);
                    break self.then_values(&unit[parts]);
                }
                ExprKind::Call { function, .. } => break self.call(id, function)?,
                ExprKind::Intrinsic { intrinsic, arguments } => {
                    self.tasks.push(apply);
                    break self.intrinsic_operands(intrinsic, &unit[arguments]);
                }
                ExprKind::Method { .. } => {
                    self.tasks.push(apply);
                    break self.method_operands(expr);
                }
            };
        }
        Ok(())
    }

    /// As `value`. An expression that names no storage is evaluated, and its value kept.
    pub(super) fn place(&mut self, mut id: ExprId, access: Access) -> Result<()> {
        let (unit, is_write) = (self.unit, access == Access::Write);
        loop {
            let narrow = Task::Narrow(id, access);
            self.count_step(unit[id].span)?;
            id = match unit[id].kind {
                ExprKind::Local(_) | ExprKind::Global(_) => {
                    let place = self.variable(id)?;
                    break self.operands.push(place);
                }
                ExprKind::Element { resource, index } => {
                    break self.then([
                        Task::Value(resource),
                        Task::Handle(resource),
                        Task::Value(index),
                        narrow,
                    ]);
                }
                // A pointer is only read, whatever is done to its contents.
                ExprKind::Contents(pointer) if unit.types.pointee(unit[pointer].ty).is_some() => {
                    break self.then([Task::Value(pointer), Task::Save(pointer), narrow]);
                }
                // As in FXC, an index is evaluated before what it indexes.
                ExprKind::Index { object, index } => {
                    break self.then([Task::Value(index), Task::Place(object, access), narrow]);
                }
                ExprKind::Field { object, .. }
                | ExprKind::Swizzle { object, .. }
                | ExprKind::Contents(object) => object,
                ExprKind::Convert(object) if is_write => object,
                ExprKind::Construct(parts) if is_write => {
                    self.tasks.push(narrow);
                    break self
                        .tasks
                        .extend(unit[parts].iter().rev().map(|&part| Task::Place(part, access)));
                }
                _ => break self.then([Task::Value(id), Task::Save(id)]),
            };
            self.tasks.push(narrow);
        }
        Ok(())
    }

    pub(super) fn choose(&mut self, id: ExprId) -> Result<()> {
        let (expr, condition) = (&self.unit[id], self.values().pop(1));
        let ExprKind::Select { then, otherwise, .. } = expr.kind else { return Ok(()) };
        if let Some(known) = self.values().known(condition) {
            self.tasks.push(Task::Value(if known != 0 { then } else { otherwise }));
            return Ok(());
        } else if self.branches.depth() >= limits::INLINED_NESTING {
            return Err(past_limit(
                expr.span,
                limits::INLINED_NESTING,
                "levels of calls, branches and loops",
            ));
        }
        let result = self.places.blank(expr.ty, expr.span)?;
        self.operands.push(result);
        self.begin_chain(false);
        self.builder().locate(expr.span);
        self.begin_if(condition, Hint::None);
        let [then, otherwise, chosen] =
            [Task::Value(then), Task::Value(otherwise), Task::Chosen(id)];
        self.then([then, chosen, Task::Else, otherwise, chosen, Task::EndChain, Task::Load(id)]);
        Ok(())
    }

    pub(super) fn chosen(&mut self, id: ExprId) -> Result<()> {
        let result = *self.operands.last().expect("`choose` has pushed it");
        self.places.store(&result, self.unit[id].span)?;
        self.values().drop_value(result.ty);
        Ok(())
    }

    fn then_values(&mut self, operands: &[ExprId]) {
        self.tasks.extend(operands.iter().rev().map(|&operand| Task::Value(operand)));
    }

    pub(super) fn value_under(&mut self, id: ExprId, start: u32, is_handle: bool) {
        self.tasks.push(Task::Sink { start, top: self.stack_height() });
        self.tasks.extend(is_handle.then_some(Task::Handle(id)));
        self.tasks.push(Task::Value(id));
    }

    fn intrinsic_operands(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) {
        let inputs = &arguments[..arguments.len() - output_count(intrinsic, arguments.len())];
        match (intrinsic, inputs) {
            (Intrinsic::Tex(..), &[sampler, ref rest @ ..]) => {
                self.then_values(rest);
                self.then([Task::Value(sampler), Task::Handle(sampler)]);
            }
            (Intrinsic::Interlocked(_), &[memory, ref rest @ ..]) => {
                self.then_values(rest);
                self.tasks.push(Task::Place(memory, Access::Write));
            }
            (Intrinsic::Model6(Model6::DispatchMesh), &[ref groups @ .., payload]) => {
                self.tasks.push(Task::Place(payload, Access::Read));
                self.then_values(groups);
            }
            (Intrinsic::Printf | Intrinsic::Errorf, [_, rest @ ..]) => self.then_values(rest),
            _ if self.reverses_arguments() && !self.are_independent(inputs.iter().copied()) => {
                let start = self.stack_height();
                let under = |&id: &ExprId| Task::ValueUnder { id, start, is_handle: false };
                self.tasks.extend(inputs.iter().map(under));
            }
            _ => self.then_values(inputs),
        }
    }

    fn method_operands(&mut self, call: &Expr) {
        let ExprKind::Method { method, object, arguments } = call.kind else { return };
        let all = &self.unit[arguments];
        let inputs = all.iter().filter(|it| !it.role.is_output());
        let is_handle =
            |role| matches!(role, Role::Sampler | Role::ComparisonSampler | Role::Texture);
        if self.reverses_arguments() && !self.are_independent(all.iter().map(|it| it.value)) {
            // The object's handle will be the one lane below them.
            let start = self.stack_height() + 1;
            let under = inputs.map(|it| Task::ValueUnder {
                id: it.value,
                start,
                is_handle: is_handle(it.role),
            });
            self.tasks.extend(under);
        } else {
            for input in inputs.rev() {
                self.tasks.extend(is_handle(input.role).then_some(Task::Handle(input.value)));
                self.tasks.push(Task::Value(input.value));
            }
        }
        if !matches!(method, Method::Emit | Method::RestartStrip) {
            self.tasks.push(Task::Handle(object));
        }
        self.tasks.push(Task::Value(object));
    }

    pub(super) fn apply(&mut self, id: ExprId, start: usize) -> Result<()> {
        let (unit, expr) = (self.unit, &self.unit[id]);
        let outputs = match expr.kind {
            ExprKind::Convert(_) if self.is_interface(expr.ty) => {
                let object = self.pop_place();
                self.places.push_instance(object);
                return Ok(());
            }
            ExprKind::Assign { .. } => {
                let target = self.pop_place();
                return self.places.store(&target, expr.span);
            }
            ExprKind::Update { .. } => {
                let target = self.pop_place();
                return self.places.update(expr, &target, start);
            }
            ExprKind::Intrinsic { intrinsic: Intrinsic::Interlocked(atomic), arguments } => {
                let memory = self.pop_place();
                self.places.interlocked(expr, atomic, &memory, &unit[arguments][1..])?
            }
            ExprKind::Intrinsic {
                intrinsic: Intrinsic::Model6(Model6::DispatchMesh),
                arguments,
            } => {
                let payload = self.pop_place();
                return self.places.dispatch_mesh(expr, &payload, unit[arguments][3]);
            }
            ExprKind::Intrinsic { intrinsic, arguments } => {
                self.places.intrinsic(expr, intrinsic, &unit[arguments], start)?
            }
            ExprKind::Method { method, object, arguments } => {
                self.places.method(expr, method, object, arguments, start)?
            }
            ExprKind::Select { .. } if expr.ty > TypeId::VOID => {
                let condition = self.values().stack[start];
                self.places.merge_objects(condition, expr.ty, start + 1);
                return self.values().apply_operator(expr, start);
            }
            _ => return self.values().apply_operator(expr, start),
        };
        if !outputs.is_empty() {
            self.store_outputs(&outputs);
        }
        Ok(())
    }

    /// Their values lie on top of the stack, and are stored from the first to the last.
    fn store_outputs(&mut self, outputs: &Outputs) {
        let size = |ty| self.places.values.components(ty) as u32;
        let mut at = self.stack_height();
        self.tasks
            .push(Task::Truncate(at - outputs.iter().map(|output| size(output.1)).sum::<u32>()));
        for &(id, ty) in outputs.iter().rev() {
            at -= size(ty);
            self.tasks.extend([Task::StoreOutput { id, ty, at }, Task::Place(id, Access::Write)]);
        }
    }

    /// The place may have another type than the value.
    pub(super) fn store_output(&mut self, id: ExprId, ty: TypeId, at: usize) -> Result<()> {
        let (place, values) = (self.pop_place(), self.values());
        let top = values.stack.len();
        values.stack.extend_from_within(at..at + values.components(ty));
        values.convert(ty, place.ty);
        self.places.store(&place, self.unit[id].span)?;
        self.values().stack.truncate(top);
        Ok(())
    }

    pub(super) fn narrow(&mut self, id: ExprId, access: Access) -> Result<()> {
        let expr = &self.unit[id];
        let place = match expr.kind {
            ExprKind::Element { resource, index } => {
                self.places.resource_element(expr, resource, index, access)
            }
            ExprKind::Construct(parts) => {
                let first = self.operands.len() - parts.len();
                self.places.join_parts(self.operands.drain(first..), expr.ty)
            }
            _ => {
                let place = self.operands.last_mut().expect("a `Place` task came before");
                return match expr.kind {
                    ExprKind::Index { .. } => self.places.index(place, expr, access),
                    _ => self.places.narrow(place, expr),
                };
            }
        };
        self.operands.push(place);
        Ok(())
    }

    pub(super) fn load(&mut self, id: ExprId) -> Result<()> {
        let place = self.pop_place();
        self.places.load(&place, self.unit[id].span)
    }

    pub(super) fn save(&mut self, id: ExprId) {
        let place = self.places.save(self.unit[id].ty, None);
        self.operands.push(place);
    }

    fn is_interface(&self, ty: TypeId) -> bool {
        ty > TypeId::VOID && matches!(self.unit.types.get(ty), Type::Interface(_))
    }
}
