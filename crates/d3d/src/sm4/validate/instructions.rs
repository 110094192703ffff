//! Which instructions a profile has, and the controls and operand forms that each may take.

use ferrofx_base::{Features, Stage};

use super::{Validator, Verdict, require};
use crate::chunk::Counter;
use crate::sm4::*;

const STAGES: [(Traits, Stage); 3] = [
    (Traits::PIXEL, Stage::Pixel),
    (Traits::GEOMETRY, Stage::Geometry),
    (Traits::HULL, Stage::Hull),
];

impl Validator<'_> {
    pub(super) fn instruction(&self, instruction: &Instruction, operands: &[Operand]) -> Verdict {
        let (opcode, info) = (instruction.opcode, instruction.opcode.info());
        let count = opcode.roles().count();
        require!(operands.len() == count, "`{}` takes {count} operands", info.mnemonic);
        self.availability(opcode, operands)?;
        self.controls(instruction)?;
        let (destinations, _) = operands.split_at(info.destinations.len());
        let written: Mask = destinations.iter().map(Operand::write_mask).collect();
        for (position, (operand, role)) in operands.iter().zip(opcode.roles()).enumerate() {
            let source = position.checked_sub(destinations.len());
            modifier(opcode, operand, role, source)?;
            if role == Role::Double {
                double_lanes(operand)?;
            }
            require!(
                operand.precision == Precision::Full
                    || role != Role::Double && info.counter != Counter::Atomic,
                "an operand of `{}` cannot have minimum precision",
                info.mnemonic
            );
            match source {
                _ if !role.is_value() => {
                    self.object_operand(instruction, operands, operand, role)?
                }
                None => self.destination(operand)?,
                Some(source) => {
                    let is_one = matches!(operand.select, Select::Scalar | Select::Lane(_));
                    let needs_one = opcode.takes_one_lane(source, self.program.version);
                    require!(is_one || !needs_one, "`{}` takes a single lane", info.mnemonic);
                    self.source(operand, places_read(opcode, source, written))?;
                }
            }
        }
        if matches!(opcode, Opcode::EvalCentroid | Opcode::EvalSampleIndex | Opcode::EvalSnapped) {
            self.evaluated_input(&operands[1])?;
        }
        self.fetch(opcode, operands)?;
        self.shared_store(opcode, operands)?;
        written_lanes(opcode, operands)
    }

    fn availability(&self, opcode: Opcode, operands: &[Operand]) -> Verdict {
        let name = opcode.mnemonic();
        let fits_stage = STAGES.iter().all(|&(only, stage)| !opcode.has(only) || self.is(stage));
        require!(
            fits_stage && self.program.version >= opcode.info().since,
            "this profile has no `{name}`"
        );
        let has_doubles = opcode.roles().any(|role| role == Role::Double);
        let has_precision = operands.iter().any(|operand| operand.precision != Precision::Full);
        let mut needed = GlobalFlags::empty();
        needed.set(GlobalFlags::DOUBLES, has_doubles);
        needed.set(GlobalFlags::MINIMUM_PRECISION, has_precision);
        let extensions = if has_doubles {
            GlobalFlags::DOUBLE_EXTENSIONS
        } else {
            GlobalFlags::SHADER_EXTENSIONS
        };
        needed.set(extensions, opcode.has(Traits::EXTENSION));
        let asks_rasterizer = operands.iter().any(|it| it.register == Register::Rasterizer);
        require!(
            !asks_rasterizer || self.is(Stage::Pixel),
            "only a pixel shader has a `rasterizer`"
        );
        require!(self.flags.contains(needed), "`{name}` needs a global flag that is not declared");
        if matches!(opcode, Opcode::Emit | Opcode::Cut | Opcode::EmitThenCut) {
            require!(
                self.globals.streams.is_empty(),
                "with streams declared, `{name}` must name one"
            );
        }
        if opcode.info().counter == Counter::Emit { self.emitted_size() } else { Ok(()) }
    }

    fn controls(&self, instruction: &Instruction) -> Verdict {
        let (opcode, name) = (instruction.opcode, instruction.opcode.mnemonic());
        require!(!instruction.saturates() || opcode.has(Traits::SAT), "`{name}` cannot saturate");
        require!(
            instruction.offset.is_none() || opcode.has(Traits::OFFSET),
            "`{name}` takes no texel offset"
        );
        let may_repeat = opcode.has(Traits::INDEXABLE) && self.at_least(5, 0);
        require!(
            instruction.resource.is_none() || may_repeat,
            "`{name}` cannot be `_indexable` here"
        );
        require!(
            instruction.precise().is_empty() || self.has(Features::PRECISE_INSTRUCTIONS),
            "`[precise]` needs shader model 5"
        );
        require!(
            instruction.precise().is_empty()
                || self.flags.contains(GlobalFlags::REFACTORING_ALLOWED),
            "`[precise]` needs `refactoringAllowed`"
        );
        if opcode == Opcode::Sync {
            let (flags, uavs) =
                (instruction.sync_flags(), SyncFlags::UAV_GROUP | SyncFlags::UAV_GLOBAL);
            let fences = !(flags - SyncFlags::THREADS).is_empty() && !flags.contains(uavs);
            require!(
                self.is(Stage::Compute) || self.has(Features::UAVS),
                "this profile has no `sync`"
            );
            require!(fences, "`sync` needs a memory fence, and at most one for UAVs");
            require!(
                self.is(Stage::Compute) || uavs.contains(flags),
                "only a compute shader has a thread group to `sync`"
            );
        }
        Ok(())
    }
}

/// `source` is the operand's number among the sources.
fn modifier(opcode: Opcode, operand: &Operand, role: Role, source: Option<usize>) -> Verdict {
    let moves = matches!((opcode, source), (Opcode::Mov, _) | (Opcode::MovC, Some(1..)));
    let is_allowed = match operand.modifier {
        Modifier::None => true,
        _ if source.is_none() || opcode.roles().any(|role| role == Role::Sampler) => false,
        _ if moves || matches!(role, Role::Float | Role::Double) => true,
        Modifier::Neg => {
            use Opcode::*;
            matches!(opcode, IAdd | IMad | IMax | IMin | IMul | INeg | ItoF | ItoD | F16toF32)
        }
        _ => false,
    };
    require!(is_allowed, "an operand of `{}` cannot have this modifier", opcode.mnemonic());
    Ok(())
}

/// The places in a source's swizzle that are certainly read.
fn places_read(opcode: Opcode, source: usize, written: Mask) -> Mask {
    match opcode {
        Opcode::Dp2 => Mask::first(2),
        Opcode::Dp3 => Mask::first(3),
        Opcode::Dp4 => Mask::XYZW,
        Opcode::EvalCentroid | Opcode::EvalSampleIndex | Opcode::EvalSnapped if source == 0 => {
            written
        }
        _ if opcode.has(Traits::LANES) || opcode.info().destinations == [Role::Double] => written,
        _ => Mask::X,
    }
}

fn double_lanes(operand: &Operand) -> Verdict {
    let is_whole = match operand.select {
        _ if operand.is_literal() => operand.register == Register::Literal64,
        Select::Mask(mask) => [0b0011, 0b1100, 0b1111].contains(&mask.bits()),
        Select::Swizzle(Swizzle(bits)) => {
            [bits & 15, bits >> 4].iter().all(|pair| [0b0100, 0b1110].contains(pair))
        }
        _ => operand.register == Register::Null,
    };
    require!(is_whole, "a double lies in .xy or .zw");
    Ok(())
}

fn written_lanes(opcode: Opcode, operands: &[Operand]) -> Verdict {
    let Some(first) = operands.first() else { return Ok(()) };
    let (mask, info) = (first.write_mask(), opcode.info());
    let fits = match opcode {
        Opcode::SwapC => {
            let other = &operands[1];
            let is_same = (first.register, first.values) == (other.register, other.values);
            !is_same || !mask.intersects(other.write_mask())
        }
        Opcode::StoreUavTyped => first.select == Select::Mask(Mask::XYZW),
        Opcode::StoreRaw | Opcode::StoreStructured => {
            first.select == Select::Mask(Mask::first(mask.count().max(1)))
        }
        _ if info.counter == Counter::Atomic => {
            !info.destinations[0].is_value() || mask.count() <= 1
        }
        _ if info.sources.contains(&Role::Double) && info.destinations != [Role::Double] => {
            mask.count() <= 2
        }
        _ => true,
    };
    require!(fits, "`{}` cannot have this write mask", info.mnemonic);
    Ok(())
}
