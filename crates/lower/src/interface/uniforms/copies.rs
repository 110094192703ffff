//! Finds the buffer behind an array that was copied out of one.
//!
//! Generated code often gathers a buffer's members in a `static const` struct. Indexing the copy would put it
//! all in temporary registers.

use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Type;
use ferrofx_ir::{Builder, Inst, Op, Operand, ResourceKind};

use super::Uniforms;

impl Uniforms<'_> {
    /// Element `index` of `array`, if each of its `width` components steps evenly through one variable.
    pub fn index_constants(
        &mut self,
        b: &mut Builder,
        array: &[Operand],
        width: usize,
        index: Operand,
    ) -> Option<Vec<Operand>> {
        let column = |at: usize| array.iter().copied().skip(at).step_by(width);
        let strides: Vec<_> =
            (0..width).map(|at| self.stride(b, column(at))).collect::<Option<_>>()?;
        let read = |(first, lane, step): (Inst, usize, u32)| {
            let registers = super::add_scaled(b, Operand::NONE, index, step);
            b.emit(first, &[first.arg(0), registers]).lane(lane)
        };
        Some(strides.into_iter().map(read).collect())
    }

    /// The first element's load and lane, and the registers from each element to the next.
    fn stride(
        &mut self,
        b: &Builder,
        column: impl Iterator<Item = Operand>,
    ) -> Option<(Inst, usize, u32)> {
        let body = b.body();
        let mut loads = column.map(|operand| {
            let origin = body.origin(operand, 0);
            let inst = body[origin];
            (inst.op == Op::LoadConstant && inst.arg(1).is_none()).then(|| (inst, origin.source(0)))
        });
        let (first, lane) = loads.next()??;
        let (mut last, mut step) = (first.imm, None);
        for load in loads {
            let (next, _) = load.filter(|&(next, at)| at == lane && next.arg(0) == first.arg(0))?;
            let apart = next.imm.checked_sub(last)?;
            last = Some(next.imm).filter(|_| *step.get_or_insert(apart) == apart)?;
        }
        let handle = Some(&body[first.arg(0)]).filter(|handle| handle.op == Op::Handle)?;
        let [start, end] =
            [first.imm, last].map(|register| register * REGISTER_BYTES + lane as u32 * 4);
        let mut variables = self.resources[handle.resource()].kind.constants()?.variables.iter();
        let variable = variables.find(|it| it.offset <= start && end - it.offset < it.bytes)?;
        let (types, step) = (&self.unit.types, step.unwrap_or(0));
        let (inner, _) = types.innermost(variable.ty);
        let crosses_fields = matches!(types.get(inner), Type::Struct(_))
            && !(step * REGISTER_BYTES).is_multiple_of(self.layout.stride(types, inner));
        if let ResourceKind::ConstantBuffer(buffer) = &mut self.resources[handle.resource()].kind
            && crosses_fields
            && buffer.gathered.last() != Some(&(first.imm..=last))
        {
            buffer.gathered.push(first.imm..=last);
        }
        Some((first, lane, step))
    }
}
