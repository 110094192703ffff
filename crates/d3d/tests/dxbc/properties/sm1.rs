//! Direct3D 9's tokens and constant table.

use ferrofx_d3d::sm1::constant_table::*;
use ferrofx_d3d::sm1::*;
use proptest::prelude::*;

use super::{Dice, config, dice, written};

fn register(dice: &mut Dice) -> Register {
    use RegisterFile::*;
    let file = [Temporary, Input, Constant, Integer, Sampler, Boolean][dice.below(6) as usize];
    Register::new(file, dice.below(if file == Constant { 8192 } else { 2048 }) as u16)
}

fn relative(dice: &mut Dice, model: Model) -> Option<Relative> {
    dice.maybe(|dice| match dice.below(5) {
        _ if model.major == 1 => Relative::X,
        lane @ 0..4 if !model.is_pixel() => Relative::Address(Swizzle::replicate(lane as u8)),
        _ => Relative::Loop,
    })
}

fn source(dice: &mut Dice, model: Model) -> Source {
    let modifier = [Modifier::None, Modifier::Negate, Modifier::Bias][dice.below(3) as usize];
    let (register, swizzle) = (register(dice), Swizzle(dice.word() as u8));
    Source { register, modifier, swizzle, relative: relative(dice, model) }
}

fn instruction(dice: &mut Dice, model: Model) -> Instruction {
    use Opcode::*;
    let opcode = [Nop, Mov, Add, Mad, Dp3, Lrp, Def][dice.below(7) as usize];
    let destination = opcode.has_destination().then(|| Destination {
        register: register(dice),
        relative: relative(dice, model),
        mask: WriteMask(dice.below(16) as u8),
        flags: ResultFlags::from_bits_truncate(dice.word() as u8),
        shift: dice.below(7) as i8 - 3,
    });
    let sources = dice.many(opcode.source_count() as u32, |dice| source(dice, model));
    let extra =
        if opcode == Def { Extra::Literal([(); 4].map(|()| dice.word())) } else { Extra::None };
    Instruction {
        predicate: dice.maybe(|dice| source(dice, model)),
        coissue: dice.flip(),
        ..Instruction::new(opcode, destination, &sources).with(extra)
    }
}

/// Its types are in the order in which a reader meets them.
pub fn constant_table(dice: &mut Dice, version: u32) -> ConstantTable {
    let (creator, target, types) = (dice.name(), dice.name(), Default::default());
    let mut table =
        ConstantTable { creator, version, flags: dice.word(), target, constants: vec![], types };
    let matrix = |dice: &mut Dice| ConstantType {
        class: Class::RowMatrix,
        base: dice.pick(),
        rows: 1 + dice.below(4) as u16,
        columns: 1 + dice.below(4) as u16,
        elements: 1 + dice.below(3) as u16,
        members: Vec::new(),
    };
    table.constants = dice.some(|dice| {
        let mut ty = matrix(dice);
        let words = 4 * u32::from(ty.rows * ty.elements);
        let default = dice.maybe(|dice| dice.many(words, Dice::word));
        let set = if default.is_some() { RegisterSet::Float } else { dice.pick() };
        if default.is_none() && dice.flip() {
            ty.members = dice.some(|dice| (dice.name(), table.types.push(matrix(dice))));
            ty.class = Class::Struct;
        }
        let (name, register, count) = (dice.name(), dice.half(), dice.half());
        let reserved = dice.maybe(|dice| dice.half() >> 2);
        Constant { name, set, register, count, reserved, ty: table.types.push(ty), default }
    });
    table
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn tokens(words in dice()) {
        let dice = &mut Dice(words.into_iter());
        let token = [0xfffe_0101, 0xfffe_0200, 0xfffe_0300, 0xffff_0104, 0xffff_0201, 0xffff_0300];
        let mut program = Program::new(Model::from_token(token[dice.below(6) as usize]).unwrap());
        program.instructions = dice.some(|dice| instruction(dice, program.model));
        let before = dice.below(program.instructions.len() + 1) as usize;
        program.comments = dice.some(|dice| Comment { before, bytes: dice.word().to_le_bytes().into() });
        let mut read = Program::decode(&program.encode()).unwrap();
        read.instructions.iter_mut().for_each(|instruction| instruction.offset = 0);
        prop_assert_eq!(read, program);
    }

    #[test]
    fn constant_tables(words in dice()) {
        let table = constant_table(&mut Dice(words.into_iter()), 0xfffe_0300);
        prop_assert_eq!(&ConstantTable::read(&written(|out| table.write(out))).unwrap(), &table);
    }
}
