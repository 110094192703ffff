//! Turns allocated code into a program.

mod header;
mod reshape;

use ferrofx_base::{CompileFlags, Diagnostic, IdVec};
use ferrofx_bind::sm1::Varyings;
use ferrofx_d3d::sm1::{
    self, Destination, Extra, Instruction, Opcode, Program, Register, RegisterFile, Relative,
    ResultFlags, Swizzle, Traits, WriteMask,
};
use ferrofx_ir::{Mask, Shader};
use smallvec::SmallVec;

use self::reshape::Line;
use super::code::{FixedRegister, MachineCode, Sm1Target, ps_2_0_swizzle};
use super::literals::Request;
use super::numbers::RegisterNumbers;
use crate::machine::{AddressId, File, Fit, Modifier, Role, Source, Var, first_place};

/// How many instructions ahead a `mova` looks for more indices to load.
const ADDRESS_WINDOW: usize = 32;

/// An instruction's number, and the literals of each of its sources that has some.
type Pending = (usize, SmallVec<[(usize, Request); 3]>);

struct Writer<'a> {
    code: &'a MachineCode,
    target: Sm1Target,
    /// The register of each address that is in use.
    registers: IdVec<AddressId, Register>,
    /// The first temporary that holds no variable, and whether an instruction needed it.
    scratch: u32,
    uses_scratch: bool,
    lines: Vec<Instruction>,
    /// The instructions that read literals, which get their registers last.
    pending: Vec<Pending>,
    /// The temporary lane that each lane of `a0` holds.
    address: [Option<Var>; 4],
    /// `vs_3_0`'s `o#` for `PSIZE`, which is written whole.
    point_size: Option<Register>,
}

/// The program, and how many temporaries it has in the end.
pub(super) fn program(
    code: &MachineCode,
    temporaries: u32,
    target: Sm1Target,
    shader: &Shader,
    varyings: &Varyings,
    numbers: RegisterNumbers,
) -> Result<(Program, u32), Diagnostic> {
    let mut header = header::Header::new(code, target, shader, varyings, numbers)?;
    let mut writer = Writer {
        code,
        target,
        registers: std::mem::take(&mut header.registers),
        scratch: temporaries,
        uses_scratch: false,
        lines: Vec::with_capacity(code.nodes.len() + 8),
        pending: Vec::new(),
        address: [None; 4],
        point_size: header.point_size,
    };
    let mut at = 0;
    while at < code.nodes.len() {
        let (first, origin) = (writer.lines.len(), code.nodes[at].origin);
        at += writer.node(at);
        writer.lines[first..].iter_mut().for_each(|line| line.offset = origin);
    }

    header.define_literals(&mut writer.lines, writer.pending)?;
    let mut program = Program::new(target.model);
    program.instructions = header.finish();
    program.instructions.extend(tidy_branches(writer.lines));
    Ok((program, temporaries + u32::from(writer.uses_scratch)))
}

fn temporary(number: u32) -> Register {
    Register::new(RegisterFile::Temporary, number as u16)
}

impl Writer<'_> {
    /// Writes the node at `at`, and returns how many nodes that took.
    fn node(&mut self, at: usize) -> usize {
        let node = &self.code.nodes[at];
        if node.op.opcode == Opcode::Nop {
            return 1;
        }
        self.load_address(at);
        let (line, count) =
            self.padded_move(at).map_or_else(|| (self.line(node), 1), |line| (line, 2));
        if let Some((Register { file: RegisterFile::Temporary, index }, mask)) = line.destination {
            let is_stale =
                |var: &mut Var| var.register() == u32::from(index) && mask.has(var.lane());
            self.address.iter_mut().for_each(|lane| _ = lane.take_if(is_stale));
        }
        self.reshape(line);
        if node.role != Role::Compute {
            self.address = [None; 4];
        }
        count
    }

    fn index_of(&self, source: &Source) -> Option<Var> {
        let File::Fixed(id) = source.file else { return None };
        self.code.addresses[id].relative[0]
    }

    fn relative(&self, source: &Source) -> Option<Relative> {
        let File::Fixed(id) = source.file else { return None };
        match self.code.addresses[id].register {
            FixedRegister::Stepped(_) => Some(Relative::Loop),
            _ => Some(Relative::Address(Swizzle::replicate(
                self.address_lane(self.index_of(source)?) as u8,
            ))),
        }
    }

    /// The lane of `a0` that stands for a temporary's lane. `vs_1_1` has only x.
    fn address_lane(&self, index: Var) -> usize {
        if self.target.has(Opcode::MovA) { index.lane() } else { 0 }
    }

    /// Brings the index that the node at `at` needs into `a0`, with those of its register that the next will need.
    fn load_address(&mut self, at: usize) {
        let indices =
            |node| self.code.sources_of(node).iter().filter_map(|source| self.index_of(source));
        let Some(index) = indices(&self.code.nodes[at]).next() else { return };
        if self.address[self.address_lane(index)] == Some(index) {
            return;
        }
        let (mut mask, mut changed) = (Mask::lane(index.lane()), Mask::NONE);
        let ahead = self.code.nodes[at..].iter().take(if !self.target.has(Opcode::MovA) {
            0
        } else {
            ADDRESS_WINDOW
        });
        for node in ahead.take_while(|node| node.role == Role::Compute) {
            let is_near = |var: &Var| var.register() == index.register();
            indices(node)
                .filter(is_near)
                .for_each(|other| mask |= Mask::lane(other.lane()) & !changed);
            node.vars().filter(is_near).for_each(|var| changed |= Mask::lane(var.lane()));
        }
        let from = sm1::Source::from(temporary(index.register()));
        let (opcode, mask, from) = match self.target.has(Opcode::MovA) {
            false => (
                Opcode::Mov,
                Mask::lane(0),
                sm1::Source { swizzle: Swizzle::replicate(index.lane() as u8), ..from },
            ),
            true => (Opcode::MovA, mask, from),
        };
        mask.iter()
            .for_each(|lane| self.address[lane] = Some(Var(index.register() * 4 + lane as u32)));
        self.address[self.address_lane(index)] = Some(index);
        self.lines.push(Instruction::new(
            opcode,
            Some(Destination::new(Register::ADDRESS, WriteMask(mask.0))),
            &[from],
        ));
    }

    fn register_of(&self, source: &Source, mask: Mask) -> Option<Register> {
        match source.file {
            File::Temp => {
                Some(temporary(Var(source.lanes[first_place(source.read(mask))]).register()))
            }
            File::Literal => None,
            File::Fixed(id) => Some(self.registers[id]),
        }
    }

    /// Writes one instruction that the machine has.
    fn push(&mut self, line: &Line) {
        let opcode = line.op.opcode;
        let mask = line.destination.map_or(Mask::NONE, |destination| destination.1);
        let mut literals = SmallVec::new();
        let mut instruction = Instruction::new(opcode, None, &[]);
        if opcode == Opcode::Loop {
            instruction.sources.push(Register::LOOP.into());
        }
        for (index, source) in line.sources.iter().enumerate() {
            instruction.sources.push(self.source(source, mask));
            if source.file == File::Literal {
                let (places, is_in_place) = (source.read(mask), source.fit == Fit::InPlace);
                literals.push((index, Request { places, bits: source.lanes, is_in_place }));
            }
        }
        instruction.destination = line.destination.map(|(register, mask)| {
            let mask = match opcode {
                Opcode::SinCosSeries => Mask::first(2),
                _ if register.is_scalar() || Some(register) == self.point_size => Mask::ALL,
                _ => mask,
            };
            let mut flags = ResultFlags::empty();
            flags.set(ResultFlags::SATURATE, line.op.saturate);
            let is_partial = self.target.is_pixel()
                && self.target.flags.contains(CompileFlags::PARTIAL_PRECISION);
            flags.set(ResultFlags::PARTIAL_PRECISION, is_partial);
            Destination { flags, ..Destination::new(register, WriteMask(mask.0)) }
        });
        if opcode == Opcode::TexKill {
            instruction.destination = instruction
                .sources
                .pop()
                .map(|tested| Destination::new(tested.register, WriteMask::ALL));
        }
        instruction.extra = line.op.comparison.map_or(Extra::None, Extra::Comparison);
        if !literals.is_empty() {
            self.pending.push((self.lines.len(), literals));
        }
        self.lines.push(instruction);
    }

    fn source(&self, source: &Source, mask: Mask) -> sm1::Source {
        let register =
            self.register_of(source, mask).unwrap_or(Register::new(RegisterFile::Constant, 0));
        let is_plain = register.is_scalar() || source.file == File::Literal;
        sm1::Source {
            register,
            relative: self.relative(source),
            swizzle: if is_plain {
                Swizzle::IDENTITY
            } else {
                swizzle(source.read(mask), source.lanes)
            },
            modifier: match (
                source.modifier.contains(Modifier::NEGATE),
                source.modifier.contains(Modifier::ABSOLUTE),
            ) {
                (false, false) => sm1::Modifier::None,
                (true, false) => sm1::Modifier::Negate,
                (false, true) => sm1::Modifier::Abs,
                (true, true) => sm1::Modifier::AbsNegate,
            },
        }
    }
}

/// The plainest swizzle that reads `lanes` in `places`.
fn swizzle(places: Mask, lanes: [u32; 4]) -> Swizzle {
    ps_2_0_swizzle(places, lanes).unwrap_or_else(|| {
        let nearest = |at: usize| {
            places.iter().take_while(|&place| place <= at).last().unwrap_or(first_place(places))
        };
        Swizzle::new([0, 1, 2, 3].map(|at| lanes[nearest(at)] as u8 & 3))
    })
}

/// Drops empty arms, joins an `if` with the `break` that is all of it, and puts first the arm in which a `b#` is true.
fn tidy_branches(lines: Vec<Instruction>) -> Vec<Instruction> {
    if !lines.iter().any(|line| line.opcode.is(Traits::OPENS)) {
        return lines;
    }
    let (mut tidy, mut open) = (Vec::<Instruction>::with_capacity(lines.len()), Vec::new());
    for line in lines {
        match line.opcode {
            Opcode::If | Opcode::IfC | Opcode::Else => open.push(tidy.len()),
            Opcode::EndIf => {
                let [middle, start] = [open.pop(), open.pop()].map(Option::unwrap_or_default);
                close_branch(&mut tidy, start, middle, line);
                continue;
            }
            _ => {}
        }
        tidy.push(line);
    }
    tidy
}

fn close_branch(lines: &mut Vec<Instruction>, start: usize, mut middle: usize, end: Instruction) {
    let is_break = |arm: &[Instruction]| matches!(arm, [only] if only.opcode == Opcode::Break);
    let swaps = match (lines[start].opcode, lines[start].extra) {
        (Opcode::If, extra) => extra != Extra::None,
        _ => middle == start + 1 || is_break(&lines[middle + 1..]),
    };
    if swaps {
        let (first, second) = (middle - start - 1, lines.len() - middle - 1);
        lines[start + 1..].rotate_left(first);
        lines[start + 1..][..=second].rotate_left(1);
        middle = start + 1 + second;
        lines[start].extra = match (lines[start].opcode, lines[start].extra) {
            (Opcode::IfC, Extra::Comparison(comparison)) => Extra::Comparison(comparison.inverse()),
            _ => Extra::None,
        };
    }
    if lines[start].opcode == Opcode::IfC && is_break(&lines[start + 1..middle]) {
        lines[start].opcode = Opcode::BreakC;
        lines.drain(start + 1..=middle);
        return;
    }
    if middle + 1 == lines.len() {
        lines.pop();
    }
    lines.push(end);
}
