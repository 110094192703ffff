//! The rules that concern one instruction alone: registers, ports, swizzles and modifiers.

use super::{Machine, Verdict, require};
use crate::sm1::{
    Destination, Instruction, Modifier, Opcode, Reads, Register, RegisterFile, Relative,
    ResultFlags, Source, Swizzle, Traits, WriteMask,
};
use ferrofx_base::Code;

pub(super) fn check(machine: Machine, line: &Instruction) -> Verdict {
    if let Some(destination) = line.destination {
        exists(machine, destination.register, destination.relative)?;
        check_destination(machine, line, destination)?;
        check_mask(machine, line, destination)?;
        check_overlap(machine, line, destination)?;
    }
    if let Some(predicate) = line.predicate {
        exists(machine, predicate.register, predicate.relative)?;
        require!(
            predicate.register.file == RegisterFile::Predicate,
            Code::BadPredicate,
            "a predicate is `p0`"
        );
    }
    for (index, &source) in line.sources.iter().enumerate() {
        exists(machine, source.register, source.relative)?;
        check_source_file(machine, line.opcode, index, source.register)?;
        if !machine.is_ps_1() {
            check_selectors(machine, line.opcode, index, source)?;
        }
    }
    check_ports(machine, line)
}

fn register_count(Machine { model, capabilities }: Machine, file: RegisterFile) -> u16 {
    use RegisterFile::*;
    let has_flow = Opcode::Rep.is_in(model);
    match (file, model.is_pixel(), model.major) {
        (Temporary, ..) => capabilities.temporaries,
        (Constant, ..) => capabilities.constants,
        (Sampler, ..) => capabilities.samplers,
        (Integer | Boolean, ..) if has_flow => model.flow_constants(),
        (Label, ..) if has_flow => 2048,
        (Loop, ..) => Opcode::Loop.is_in(model).into(),
        (Predicate, ..) => Opcode::SetP.is_in(model).into(),
        (Input, false, _) => 16,
        (Input, true, 3) => 10,
        (Input, true, _) | (Attribute, false, 1 | 2) | (Misc, true, 3) => 2,
        (Address, false, _) | (Depth, true, 2..) => 1,
        (Texture, true, 1) if model.minor == 4 => 6,
        (Texture, true, 1) | (Colour, true, 2..) => 4,
        (Texture, true, 2) | (TexCoordOut, false, 1 | 2) => 8,
        (Rasterizer, false, 1 | 2) => 3,
        (Output, false, 3) => 12,
        _ => 0,
    }
}

fn exists(machine: Machine, register: Register, relative: Option<Relative>) -> Verdict {
    let model = machine.model;
    require!(
        register.index < register_count(machine, register.file),
        Code::NoSuchRegister,
        "{model} has no `{register}`"
    );
    let Some(relative) = relative else { return Ok(()) };
    let indexable = match (register.file, relative) {
        (RegisterFile::Constant, Relative::X) => !model.is_pixel(),
        (_, Relative::Address(swizzle)) if !swizzle.is_replicate() => false,
        (RegisterFile::Constant, _) => !model.is_pixel() && model.major > 1,
        (RegisterFile::Input | RegisterFile::Output, Relative::Loop) => model.major == 3,
        _ => false,
    };
    require!(indexable, Code::NoSuchRegister, "{model} has no `{register}{relative}`");
    Ok(())
}

fn check_destination(machine: Machine, line: &Instruction, destination: Destination) -> Verdict {
    use RegisterFile::*;
    let (model, opcode, register) = (machine.model, line.opcode, destination.register);
    let (file, name) = (register.file, opcode.mnemonic());
    let writable = match opcode {
        Opcode::Def => file == Constant,
        Opcode::DefI => file == Integer,
        Opcode::DefB => file == Boolean,
        Opcode::Dcl => matches!(file, Input | Texture | Sampler | Misc | Output),
        Opcode::MovA => file == Address,
        Opcode::SetP => file == Predicate,
        Opcode::Mov if file == Address => model.major == 1,
        Opcode::TexKill => matches!(file, Temporary | Texture) || file == Input && model.major == 3,
        _ if machine.is_ps_1() => file == Temporary || file == Texture && model.minor < 4,
        _ if opcode.is(Traits::MACRO) && !model.is_pixel() => file == Temporary,
        _ if machine.is_ps_2() && opcode != Opcode::Mov => file == Temporary,
        _ => file == Temporary || file.is_output(),
    };
    require!(
        writable,
        Code::DestinationUnavailable,
        "`{name}` cannot write `{register}` in {model}"
    );

    let mut allowed = ResultFlags::empty();
    let saturates = !opcode.is(Traits::TEXTURE | Traits::HEADER) && opcode != Opcode::SinCosSeries;
    allowed.set(ResultFlags::SATURATE, saturates && model.has_saturate());
    allowed.set(ResultFlags::PARTIAL_PRECISION, model.is_pixel() && model.major > 1);
    allowed.set(ResultFlags::CENTROID, model.is_pixel() && opcode == Opcode::Dcl);
    let shifts = match (machine.is_ps_1() && saturates, model.minor) {
        (true, 4) => -3..=3,
        (true, _) => -1..=2,
        (false, _) => 0..=0,
    };
    require!(
        allowed.contains(destination.flags) && shifts.contains(&destination.shift),
        Code::BadModifier,
        "`{name}` cannot take this modifier in {model}"
    );

    if register.is_scalar() && opcode.reads(0) == Reads::Lanes {
        let replicated = line.sources.iter().all(|source| source.swizzle.is_replicate());
        require!(
            replicated,
            Code::ScalarOutputSource,
            "a write to `{register}` must name one lane of each source"
        );
    }
    if machine.is_ps_2() && file.is_output() {
        let source = line.sources[0];
        let saturated = destination.flags.contains(ResultFlags::SATURATE);
        require!(!saturated, Code::OutputSaturated, "a write to `{register}` cannot saturate");
        require!(
            source.modifier == Modifier::None,
            Code::OutputNegated,
            "a write to `{register}` cannot negate"
        );
        let plain = file == Depth || source.swizzle == Swizzle::IDENTITY;
        require!(plain, Code::OutputSwizzled, "a write to `{register}` cannot swizzle");
    }
    Ok(())
}

fn check_mask(machine: Machine, line: &Instruction, destination: Destination) -> Verdict {
    let (model, file) = (machine.model, destination.register.file);
    let (code, masks): (Code, &[u8]) = match line.opcode {
        Opcode::Frc if model.major == 1 => (Code::FractionMask, &[0b10, 0b11]),
        Opcode::SinCos | Opcode::SinCosSeries => (Code::SineMask, &[0b01, 0b10, 0b11]),
        Opcode::Nrm if machine.is_ps_2() => (Code::BadWriteMask, &[0b0111, 0b1111]),
        Opcode::Crs => (Code::BadWriteMask, &[1, 2, 3, 4, 5, 6, 7]),
        Opcode::M4x4 | Opcode::M3x4 => (Code::BadWriteMask, &[0b1111]),
        Opcode::M4x3 | Opcode::M3x3 => (Code::BadWriteMask, &[0b0111]),
        Opcode::M3x2 | Opcode::Bem => (Code::BadWriteMask, &[0b0011]),
        Opcode::Mov if file == RegisterFile::Address => (Code::BadWriteMask, &[0b0001]),
        Opcode::Dcl if machine.is_ps_2() => {
            (Code::DeclarationMask, &[0b0001, 0b0011, 0b0111, 0b1111])
        }
        Opcode::TexKill if model.major < 3 => (Code::KillMask, &[0b1111]),
        Opcode::TexCrd => (Code::BadWriteMask, &[0b0011, 0b0111]),
        opcode if opcode.is(Traits::TEXTURE) && model.major < 3 => (Code::TextureMask, &[0b1111]),
        _ if machine.is_ps_2() && file == RegisterFile::Colour => (Code::ColourMask, &[0b1111]),
        _ if machine.is_ps_1() && model.minor < 4 => {
            (Code::Pixel1WriteMask, &[0b0111, 0b1000, 0b1111])
        }
        _ => {
            require!(
                destination.mask != WriteMask(0),
                Code::BadWriteMask,
                "the write mask is empty"
            );
            return Ok(());
        }
    };
    let name = line.opcode.mnemonic();
    require!(
        masks.contains(&destination.mask.0),
        code,
        "`{name}` cannot write `{destination}` in {model}"
    );
    Ok(())
}

/// A macro may write its destination before it has read every source.
fn check_overlap(machine: Machine, line: &Instruction, destination: Destination) -> Verdict {
    let (code, sources): (Code, &[usize]) = match line.opcode {
        Opcode::Nrm => (Code::BadDestination, &[0]),
        Opcode::Lrp if !machine.is_ps_1() => (Code::BlendOverwritesSource, &[0, 2]),
        Opcode::Pow => (Code::PowerOverwritesSource, &[1]),
        Opcode::SinCos | Opcode::SinCosSeries => (Code::SineOverwritesSource, &[0]),
        Opcode::Crs => (Code::VectorOverwritesSource, &[0, 1]),
        Opcode::Sgn => (Code::VectorOverwritesSource, &[1, 2]),
        opcode if opcode.is(Traits::MATRIX) => (Code::VectorOverwritesSource, &[0, 1]),
        _ => return Ok(()),
    };
    let (name, register) = (line.opcode.mnemonic(), destination.register);
    let apart = sources.iter().all(|&index| line.sources[index].register != register);
    require!(apart, code, "`{name}` cannot write `{register}`, which it also reads");
    Ok(())
}

fn check_source_file(
    machine: Machine,
    opcode: Opcode,
    index: usize,
    register: Register,
) -> Verdict {
    use RegisterFile::*;
    let file = register.file;
    let samples = opcode.reads(0) == Reads::Coordinate;
    let readable = match (opcode, index) {
        (Opcode::Call | Opcode::CallNz | Opcode::Label, 0) => file == Label,
        (Opcode::If, _) | (Opcode::CallNz, _) => matches!(file, Boolean | Predicate),
        (Opcode::BreakP, _) => file == Predicate,
        (Opcode::Loop, 0) => file == Loop,
        (Opcode::Loop | Opcode::Rep, _) => file == Integer,
        (Opcode::SinCosSeries, 1..) => file == Constant,
        (Opcode::Sgn, 1..) => file == Temporary,
        (_, 1) if samples => file == Sampler,
        _ if samples && machine.is_ps_2() => matches!(file, Temporary | Texture),
        _ if register == Register::FACE => {
            opcode.is(Traits::COMPARES) || (opcode, index) == (Opcode::Cmp, 0)
        }
        _ => matches!(file, Temporary | Input | Constant | Texture | Misc),
    };
    require!(
        readable,
        Code::BadPredicate,
        "`{}` cannot read `{register}` as source {}",
        opcode.mnemonic(),
        index + 1
    );
    Ok(())
}

fn check_selectors(machine: Machine, opcode: Opcode, index: usize, source: Source) -> Verdict {
    let (model, name) = (machine.model, opcode.mnemonic());
    let is_truth = matches!(source.register.file, RegisterFile::Boolean | RegisterFile::Predicate);
    let samples = opcode.is(Traits::TEXTURE);
    let allowed = match source.modifier {
        Modifier::None => true,
        Modifier::Not => is_truth,
        _ if is_truth || samples => false,
        Modifier::Negate => true,
        modifier => modifier.is_abs() && model.has_abs_modifier(),
    };
    require!(
        allowed,
        Code::ModifierNotAllowed,
        "`{name}` cannot take the modifier of `{source}` in {model}"
    );
    let swizzle = source.swizzle;
    if samples && machine.is_ps_2() {
        require!(
            swizzle == Swizzle::IDENTITY,
            Code::SwizzleNotAllowed,
            "`{name}` takes no swizzle in {model}"
        );
    }
    let exists = machine.capabilities.arbitrary_swizzles || Swizzle::PS_2_0.contains(&swizzle);
    require!(exists, Code::SwizzleUnavailable, "{model} lacks the swizzle of `{source}`");
    if opcode.reads(index) == Reads::Scalar && model.major > 1 && !source.register.is_scalar() {
        require!(
            swizzle.is_replicate(),
            Code::NeedsOneLane,
            "`{name}` needs one lane of `{source}`"
        );
    }
    Ok(())
}

fn check_ports(machine: Machine, line: &Instruction) -> Verdict {
    use RegisterFile::*;
    let (model, opcode) = (machine.model, line.opcode);
    let sources = match opcode {
        Opcode::SinCosSeries => {
            let apart = line.sources[1].register != line.sources[2].register;
            require!(apart, Code::SineTerms, "`sincos` needs two different registers of terms");
            &line.sources[..1]
        }
        _ => &line.sources,
    };
    if sources.iter().filter(|source| source.register.file != Temporary).count() < 2 {
        return Ok(());
    }
    let of = |files: &'static [RegisterFile]| {
        sources.iter().filter(move |source| files.contains(&source.register.file))
    };
    let different = |files| {
        let place = |source: &Source| (source.register, source.relative);
        let is_new = |&(at, a): &(usize, &Source)| of(files).take(at).all(|b| place(a) != place(b));
        of(files).enumerate().filter(is_new).count()
    };
    let ports: &[(&[RegisterFile], usize, Code)] = match (machine.is_ps_1(), model.minor) {
        (true, 1) => &[
            (&[Constant], 2, Code::Pixel1ConstantPorts),
            (&[Texture], 2, Code::Pixel1TexturePorts),
        ],
        (true, _) => &[(&[Constant], 2, Code::Pixel1ConstantPorts)],
        (false, _) => {
            &[(&[Constant], 1, Code::ConstantPorts), (&[Input, Texture], 1, Code::InputPorts)]
        }
    };
    for &(files, limit, code) in ports {
        let (count, prefix) = (different(files), files[0].prefix());
        require!(
            count <= limit,
            code,
            "an instruction reads {count} `{prefix}#` registers; the limit is {limit}"
        );
    }
    let absolute = of(&[Constant]).filter(|source| source.modifier.is_abs()).count();
    let constants = of(&[Constant]).count();
    require!(
        absolute == 0 || absolute == constants,
        Code::MixedAbsoluteConstants,
        "`_abs` must be on all constants or on none"
    );
    require!(
        model.has_three_constant_reads() || constants < 3,
        Code::ConstantReadThrice,
        "{model} cannot read a constant three times"
    );
    Ok(())
}
