//! Makes FXC put each field of a signature in the register that it had.
//!
//! The fields are declared by register and lane. FXC puts each into the emptiest register that can take it, which may be
//! an earlier one. Two things prevent that: an array always starts a register, and a register has one interpolation
//! mode. The bytecode has modes only for what a pixel shader reads, so the others can be chosen.

use ferrofx_ir::{Element, Interpolation, InterpolationMode, SamplePlace, SystemValue};

use super::signature::{Run, is_tess_factor};

/// What a register holds last, which decides what may join it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    TessFactor,
    Distance,
    Index,
    Generated,
}

impl Class {
    fn of(element: &Element) -> Class {
        use SystemValue::*;
        match element.system {
            _ if is_tess_factor(element) => Class::TessFactor,
            ClipDistance | CullDistance => Class::Distance,
            RenderTargetArrayIndex | ViewportArrayIndex | PrimitiveId => Class::Index,
            IsFrontFace | SampleIndex => Class::Generated,
            _ if element.semantic.eq_ignore_ascii_case("SV_InstanceID") => Class::Index,
            _ => Class::Plain,
        }
    }

    fn may_follow(self, earlier: Class) -> bool {
        match self {
            Class::Plain => matches!(earlier, Class::Plain | Class::TessFactor),
            Class::TessFactor => earlier == Class::Plain,
            Class::Index => earlier != Class::Distance,
            Class::Distance | Class::Generated => earlier == self,
        }
    }
}

#[derive(Clone, Copy)]
struct Register {
    number: u32,
    lanes: u8,
    class: Class,
    interpolation: Interpolation,
}

/// Whether one of the registers before its own would take a field.
fn is_taken(filled: &[Register], run: &Run<'_>, interpolation: Interpolation) -> bool {
    let (element, class) = (run.first, Class::of(run.first));
    filled.iter().filter(|it| Some(it.number) < element.register).any(|it| {
        (element.first_lane == 0 || it.lanes <= element.first_lane)
            && it.lanes + run.lanes <= 4
            && it.interpolation == interpolation
            && class.may_follow(it.class)
    })
}

fn may_be_array(run: &Run<'_>) -> bool {
    run.first.first_lane == 0 && matches!(Class::of(run.first), Class::Plain | Class::TessFactor)
}

/// The mode of the fields of one register. `are_read` if they are a pixel shader's inputs.
fn mode_of(filled: &[Register], register: &[Run<'_>], are_read: bool) -> Interpolation {
    let of_mode = |mode| Interpolation { mode, place: SamplePlace::Centre };
    if let Some(read) = register.iter().find(|run| {
        are_read && (!run.first.used.is_empty() || run.interpolation != Interpolation::default())
    }) {
        return read.interpolation;
    } else if register.iter().any(|run| !run.scalar.is_float()) {
        return of_mode(InterpolationMode::Constant);
    }
    let modes = [
        InterpolationMode::Perspective,
        InterpolationMode::NoPerspective,
        InterpolationMode::Constant,
    ]
    .map(of_mode);
    let is_plain = register.iter().all(|run| Class::of(run.first) == Class::Plain);
    let keeps = |&mode: &Interpolation| {
        register.iter().all(|run| may_be_array(run) || !is_taken(filled, run, mode))
    };
    modes.into_iter().find(keeps).filter(|_| is_plain).unwrap_or_default()
}

pub(super) fn keep_registers(runs: &mut Vec<Run<'_>>, are_read: bool) {
    let mut filled: Vec<Register> = Vec::new();
    for register in runs.chunk_by_mut(|a, b| a.first.register == b.first.register) {
        let Some(number) = register[0].first.register else { continue };
        let begun = filled.iter().find(|it| it.number == number);
        let interpolation =
            begun.map_or_else(|| mode_of(&filled, register, are_read), |it| it.interpolation);
        for run in register {
            run.is_array |= may_be_array(run) && is_taken(&filled, run, interpolation);
            run.interpolation = interpolation;
            let (lanes, own) = (run.first.first_lane + run.lanes, Class::of(run.first));
            for number in (number..).take(run.ports.len()) {
                let earlier = filled
                    .iter()
                    .position(|it| it.number == number)
                    .map(|at| filled.swap_remove(at).class);
                let class = earlier.filter(|_| own == Class::Plain).unwrap_or(own);
                filled.push(Register { number, lanes, class, interpolation });
            }
        }
    }
    // Arrays of one that follow each other were one array.
    runs.dedup_by(|next, array| {
        let (rows, [first, element]) = (array.ports.len() as u32, [array.first, next.first]);
        let continues = next.is_array
            && element.semantic == first.semantic
            && element.semantic_index == first.semantic_index.wrapping_add(rows)
            && element.register == first.register.map(|it| it + rows)
            && (next.scalar, next.lanes, next.interpolation, first.first_lane)
                == (array.scalar, array.lanes, array.interpolation, 0);
        if continues {
            array.ports.append(&mut next.ports);
            array.is_array = true;
        }
        continues
    });
}
