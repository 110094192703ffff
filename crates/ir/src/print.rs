//! The IR as text, for `--emit ir` and for tests.

use std::fmt::{self, Display, Formatter};

use crate::{Body, Flags, Kind, Op, Operand, Precision, Shader, Side, Ty, Value, eval};

impl Display for Shader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.profile)?;
        for side in [Side::Input, Side::Output, Side::Patch] {
            for (index, element) in self.interface.signature(side).iter().enumerate() {
                let (semantic, number) = (&element.semantic, element.semantic_index);
                writeln!(f, "{side:?}{index}: {:?} {semantic}{number}", element.ty())?;
            }
        }
        for (id, resource) in self.interface.resources.enumerate() {
            writeln!(f, "resource{}: {} at {:?}", id.0, resource.name, resource.slot)?;
        }
        self.bodies.iter().try_for_each(|body| write!(f, "\n{:?}:\n{body}", body.kind))
    }
}

/// Constants are shown where they are used.
impl Display for Body {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut depth = 0;
        for (value, inst) in self.insts.enumerate() {
            if matches!(inst.op, Op::Nop | Op::Const | Op::Undefined) {
                continue;
            }
            let is_marker = matches!(inst.op, Op::Else | Op::Case | Op::Default | Op::End);
            write!(f, "{:1$}", "", 2 * (depth - usize::from(is_marker)))?;
            if inst.ty != Ty::VOID {
                write!(f, "%{}: {:?} = ", value.0, inst.ty)?;
            }
            self.write_operation(f, value)?;
            let args = self.args(value);
            let present = args.iter().rposition(|arg| !arg.is_none()).map_or(0, |last| last + 1);
            for (at, &arg) in args[..present].iter().enumerate() {
                f.write_str(if at == 0 { " " } else { ", " })?;
                self.write_operand(f, arg)?;
            }
            writeln!(f)?;
            match inst.op {
                Op::If | Op::Loop | Op::Switch => depth += 1,
                Op::End => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Body {
    fn write_operation(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = &self[value];
        f.write_str(inst.op.info().name)?;
        for (flag, name) in [
            (Flags::PRECISE, ".precise"),
            (Flags::D3D9, ".d3d9"),
            (Flags::NON_UNIFORM, ".non_uniform"),
        ] {
            f.write_str(if inst.flags.contains(flag) { name } else { "" })?;
        }
        if inst.flags.precision() != Precision::Full {
            write!(f, ".{:?}", inst.flags.precision())?;
        }
        match inst.op {
            Op::Input | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                write!(f, " {:?}{}", inst.port().side, inst.port().index)
            }
            Op::Output => {
                write!(f, " {:?}{}.{:?}", inst.port().side, inst.port().index, inst.write_mask())
            }
            Op::StoreLocal => write!(f, " #{}.{:?}", inst.imm, inst.write_mask()),
            Op::Builtin => write!(f, " {:?}", inst.builtin()),
            Op::Atomic | Op::AtomicAddress => write!(f, " {:?}", inst.atomic()),
            Op::Barrier => write!(f, " {:?}", inst.barrier()),
            Op::Handle => write!(f, " resource{}", inst.imm),
            Op::LoadLocal
            | Op::LoadTable
            | Op::LoadConstant
            | Op::Case
            | Op::Param
            | Op::Result
            | Op::Emit
            | Op::Cut => {
                write!(f, " #{}", inst.imm)
            }
            _ if inst.aux != 0 => write!(f, "({})", inst.aux),
            _ => Ok(()),
        }
    }

    fn write_operand(&self, f: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        match operand.get().map(|operand| self[operand].op) {
            Some(Op::Undefined) => f.write_str("undefined"),
            Some(Op::Const) => {
                for (at, bits) in
                    (0..operand.width()).filter_map(|at| self.constant(operand, at)).enumerate()
                {
                    f.write_str(if at == 0 { "(" } else { " " })?;
                    match self.kind_of(operand) {
                        Kind::Bool => write!(f, "{}", bits != 0),
                        Kind::Float => write!(f, "{:?}", f32::from_bits(bits as u32)),
                        Kind::Double => write!(f, "{:?}L", f64::from_bits(bits)),
                        Kind::Float16 => write!(f, "{:?}h", eval::to_number(Kind::Float16, bits)),
                        Kind::Int16 => write!(f, "{}s", bits as i16),
                        Kind::Int64 => write!(f, "{}L", bits as i64),
                        Kind::Int | Kind::Handle | Kind::Void => {
                            write!(f, "{}", crate::whole::decode(bits))
                        }
                    }?;
                }
                f.write_str(")")
            }
            _ => write!(f, "{operand:?}"),
        }
    }
}
