//! A small debugger: it runs bytecode an instruction at a time, and shows what the PDB says before each.

use std::collections::{BTreeMap, HashMap};

use ferrofx_d3d::debug::Annotations;
use ferrofx_d3d::sm4::{Lane, Modifier, Opcode, Operand, Register, Statement, Test, Traits};
use ferrofx_d3d::{Container, Tag};

/// A place at which the debugger has stopped.
pub struct Stop {
    pub file: String,
    pub line: u32,
    /// The bits of each scalar that has a place, by a name such as `light.colour.x`.
    pub variables: BTreeMap<String, u32>,
}

type Registers = HashMap<(Register, u32), [u32; 4]>;

fn read(registers: &Registers, operand: &Operand, lane: usize) -> u32 {
    let lane = operand.read_swizzle().get(Lane::new(lane)) as usize;
    let bits = match operand.register {
        Register::Literal32 => operand.values[lane % operand.literal_words().len()],
        file => registers[&(file, operand.values[0])][lane],
    };
    if operand.modifier == Modifier::Neg { bits ^ 1 << 31 } else { bits }
}

fn compute(opcode: Opcode, bits: &[u32]) -> u32 {
    let (float, int) = (|at: usize| f32::from_bits(bits[at]), |at: usize| bits[at] as i32);
    let mask = |holds: bool| u32::from(holds).wrapping_neg();
    match opcode {
        Opcode::Mov => bits[0],
        Opcode::MovC => bits[if bits[0] != 0 { 1 } else { 2 }],
        Opcode::And => bits[0] & bits[1],
        Opcode::Add => (float(0) + float(1)).to_bits(),
        Opcode::Mul => (float(0) * float(1)).to_bits(),
        Opcode::Mad => (float(0) * float(1) + float(2)).to_bits(),
        Opcode::Lt => mask(float(0) < float(1)),
        Opcode::Ge => mask(float(0) >= float(1)),
        Opcode::IAdd => bits[0].wrapping_add(bits[1]),
        Opcode::ILt => mask(int(0) < int(1)),
        Opcode::IGe => mask(int(0) >= int(1)),
        Opcode::ItoF => (int(0) as f32).to_bits(),
        Opcode::FtoI => float(0) as i32 as u32,
        other => panic!("the debugger cannot run {other:?}"),
    }
}

/// Runs a pixel shader that has `input` in `v0`, and stops before every instruction.
pub fn step_through(bytecode: &[u8], input: [f32; 4]) -> Vec<Stop> {
    let container = Container::read(bytecode).unwrap();
    let (program, origin) =
        (container.program().unwrap(), container.find(Tag::CODE).unwrap().offset);
    let pdb = Annotations::read(container.find(&[Tag::SPDB]).unwrap().reader()).unwrap();
    let code =
        program.statements().iter().enumerate().filter_map(|(at, statement)| match statement {
            Statement::Instruction(it) => Some((program.bytes_of(at).start - origin as u32, it)),
            _ => None,
        });
    let code: Vec<_> = code.collect();
    // The instruction that ends the arm or loop which each opens, and the loop around each.
    let (mut ends, mut loops, mut open) = (HashMap::new(), Vec::new(), Vec::<usize>::new());
    for (at, (_, instruction)) in code.iter().enumerate() {
        loops.push(open.iter().copied().rfind(|&it| code[it].1.opcode == Opcode::Loop));
        ends.extend(
            open.pop_if(|_| instruction.opcode.has(Traits::CLOSES)).map(|start| (start, at)),
        );
        open.extend(instruction.opcode.has(Traits::OPENS).then_some(at));
    }

    let mut registers = Registers::from([((Register::Input, 0), input.map(f32::to_bits))]);
    let (mut stops, mut at) = (Vec::new(), 0);
    loop {
        let (offset, instruction) = code[at];
        let mut variables = BTreeMap::new();
        for mapping in pdb.mappings.iter().filter(|mapping| mapping.code.contains(&offset)) {
            let (mut name, home) = (String::new(), mapping.home);
            pdb.write_name(&mut name, mapping).unwrap();
            let lanes = registers.get(&(home.register, home.number));
            variables.extend(lanes.map(|lanes| (name, lanes[usize::from(home.lane)])));
        }
        let (file, line) = pdb.line(offset).unwrap();
        stops.push(Stop { file: pdb.files[file].0.clone(), line, variables });

        let operands = program.operands(instruction);
        let passes =
            || (read(&registers, &operands[0], 0) != 0) == (instruction.test() == Test::NonZero);
        at = 1 + match instruction.opcode {
            Opcode::Ret => return stops,
            Opcode::If | Opcode::BreakC if passes() == (instruction.opcode == Opcode::If) => at,
            Opcode::If | Opcode::Else => ends[&at],
            Opcode::Break | Opcode::BreakC => ends[&loops[at].unwrap()],
            Opcode::EndLoop | Opcode::Continue => loops[at].unwrap(),
            Opcode::Nop | Opcode::Loop | Opcode::EndIf => at,
            opcode => {
                let to = (operands[0].register, operands[0].values[0]);
                let mut result = registers.get(&to).copied().unwrap_or_default();
                for lane in operands[0].write_mask().lanes().map(|lane| lane as usize) {
                    let sources = operands[1..].iter().map(|it| read(&registers, it, lane));
                    result[lane] = compute(opcode, &Vec::from_iter(sources));
                }
                registers.insert(to, result);
                at
            }
        };
    }
}
