//! The container and its chunks.

use ferrofx_base::{DiagnosticPlace, Stage, Version};
use ferrofx_d3d::chunk::linkage::{ClassInstance, ClassType, InterfaceSlots};
use ferrofx_d3d::chunk::rdef::{self, Rdef};
use ferrofx_d3d::chunk::signature::Element;
use ferrofx_d3d::chunk::{Linkage, Signature};
use ferrofx_d3d::listing::{Options, list_program};
use ferrofx_d3d::root_signature::*;
use ferrofx_d3d::sm4::{self, *};
use ferrofx_d3d::{Chunk, Coded, Container, Tag};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Dice, config, dice, written};

fn operand(dice: &mut Dice, program: &mut Program, is_destination: bool) -> Operand {
    let (register, dimensions) =
        [(Register::Temp, 1), (Register::IndexableTemp, 2), (Register::ConstantBuffer, 3)]
            [dice.below(3) as usize];
    let mut operand = Operand::new(register);
    for _ in 0..dimensions {
        let relative =
            dice.flip().then(|| program.relative(Operand::temp(dice.word()).lane(dice.pick())));
        operand = operand.at(Index { offset: if dice.flip() { dice.word() } else { 0 }, relative });
    }
    let operand = match dice.below(5) {
        _ if is_destination => operand.mask(dice.mask()),
        0 => Operand::literal(dice.word()),
        1 => Operand::literal4([(); 4].map(|()| dice.word())),
        2 => Operand::doubles([(); 2].map(|()| u64::from(dice.word()) << dice.below(33))),
        3 => operand.lane(dice.pick()),
        _ => operand.swizzle(Swizzle(dice.word() as u8)),
    };
    Operand { modifier: dice.pick(), precision: dice.pick(), non_uniform: dice.flip(), ..operand }
}

fn declaration(dice: &mut Dice, has_ranges: bool) -> Declaration {
    let range =
        has_ranges.then(|| SlotRange { first: dice.word(), last: dice.word(), space: dice.word() });
    let slot = ResourceSlot { id: dice.word(), range };
    let typed = View::Typed {
        dimension: Dimension::Texture3D,
        samples: 0,
        return_types: [(); 4].map(|()| dice.pick()),
    };
    let view = [typed, View::Raw, View::Structured { stride: dice.word() }][dice.below(3) as usize];
    let operand = Operand::new(Register::Input).at(dice.word()).mask(dice.mask());
    let name = dice.flip().then(|| SystemUse { name: dice.pick(), generated: dice.flip() });
    match dice.below(8) {
        0 => Declaration::ConstantBuffer { slot, len: dice.word(), dynamic: dice.flip() },
        1 => Declaration::Sampler { slot, mode: dice.pick() },
        2 => Declaration::Resource { slot, view },
        3 => Declaration::Uav { slot, view, flags: UavFlags::from_bits_truncate(dice.word()) },
        4 => Declaration::Input { operand, interpolation: dice.flip().then(|| dice.pick()), name },
        5 => Declaration::ImmediateConstantBuffer(dice.some(|dice| [(); 4].map(|()| dice.word()))),
        6 => Declaration::FunctionTable {
            number: dice.word(),
            bodies: (0..dice.below(300)).collect(),
        },
        _ => Declaration::GlobalFlags(GlobalFlags::from_bits_truncate(dice.word())),
    }
}

fn program(dice: &mut Dice) -> Program {
    let mut program = Program::new(Stage::Pixel, Version(5, dice.below(2) as u8));
    for each in dice.some(|dice| declaration(dice, program.has_ranges())) {
        program.declare(each);
    }
    for opcode in
        dice.some(Dice::pick::<Opcode>).into_iter().filter(|&opcode| opcode != Opcode::FCall)
    {
        let mut instruction =
            Instruction::new(opcode).with_saturate(opcode.has(Traits::SAT) && dice.flip());
        instruction.offset =
            opcode.has(Traits::OFFSET).then(|| [(); 3].map(|()| dice.below(16) as i8 - 8));
        let is_destination = |at| at < opcode.info().destinations.len();
        let operands: Vec<_> = (0..opcode.roles().count())
            .map(|at| operand(dice, &mut program, is_destination(at)))
            .collect();
        program.push(instruction, &operands);
    }
    program
}

fn reflection(dice: &mut Dice) -> Rdef {
    let version = [Version(4, 0), Version(5, 0), Version(5, 1)][dice.below(3) as usize];
    let mut all = Rdef::new(Stage::Hull, version, dice.word(), dice.name());
    fn ty(dice: &mut Dice, all: &mut Rdef, depth: u32) -> rdef::TypeIndex {
        let mut made = rdef::Type::new(rdef::Class::Vector, dice.pick(), dice.half(), dice.half());
        if depth < 2 && dice.flip() {
            made.class = rdef::Class::Struct;
            made.members = dice.some(|dice| rdef::Member {
                name: dice.name(),
                ty: ty(dice, all, depth + 1),
                offset: dice.word(),
            });
        }
        (made.elements, made.name) = (dice.half(), (all.version.0 == 5).then(|| dice.name()));
        all.add_type(made)
    }
    all.bindings = dice.some(|dice| {
        let [samples, slot, count, space, id] = [(); 5].map(|()| dice.word());
        let (space, id) = if version == Version(5, 1) { (space, id) } else { (0, slot) };
        let (name, kind, return_type, dimension) =
            (dice.name(), dice.pick(), dice.pick(), dice.pick());
        let flags = rdef::BindingFlags::from_bits_truncate(dice.word());
        rdef::Binding { name, kind, return_type, dimension, samples, slot, count, flags, space, id }
    });
    all.buffers = dice.some(|dice| {
        let variables = dice.some(|dice| {
            let (name, offset, ty, words) =
                (dice.name(), dice.word(), ty(dice, &mut all, 0), dice.some(|dice| dice.below(2)));
            let (size, flags, none) =
                (words.len() as u32 * 4, rdef::VariableFlags::USED, rdef::ObjectRegisters::NONE);
            rdef::Variable {
                name,
                offset,
                size,
                flags,
                ty,
                default: dice.flip().then_some(words),
                textures: none,
                samplers: none,
            }
        });
        rdef::Buffer {
            name: dice.name(),
            kind: dice.pick(),
            size: dice.word(),
            flags: 0,
            variables,
        }
    });
    all
}

/// Each part is in a space of its own, so the signature is valid.
fn root_signature(dice: &mut Dice) -> RootSignature {
    let (mut signature, mut spaces) = (RootSignature::new(dice.pick()), 0..);
    let flags = DescriptorFlags::from_bits_retain(if signature.version == RootVersion::V1_1 {
        2 << dice.below(3)
    } else {
        0
    });
    let mut place = |dice: &mut Dice| (dice.half().into(), spaces.next().unwrap());
    signature.flags = RootFlags::from_bits_truncate(dice.word());
    signature.parameters = dice.some(|dice| {
        let ((register, space), kind) = (place(dice), RangeKind::ALL[dice.below(3) as usize]);
        let range = Range {
            kind,
            count: 1 + u32::from(dice.half()),
            register,
            space,
            flags,
            offset: dice.half().into(),
        };
        let kind = match dice.below(3) {
            0 => ParameterKind::Table(vec![
                range,
                Range {
                    register: 1 << 20,
                    count: Range::UNBOUNDED,
                    offset: Range::APPEND,
                    ..range
                },
            ]),
            1 => ParameterKind::Constants { register, space, count: dice.word() },
            _ => ParameterKind::Descriptor { kind, register, space, flags },
        };
        Parameter { kind, visibility: dice.pick() }
    });
    signature.samplers = dice.some(|dice| {
        let ((register, space), min_lod) = (place(dice), f32::from(dice.half()) / 7.0);
        let (address, comparison, border, visibility) =
            ([(); 3].map(|()| dice.pick()), dice.pick(), dice.pick(), dice.pick());
        StaticSampler {
            register,
            space,
            min_lod,
            address,
            comparison,
            border,
            visibility,
            ..StaticSampler::default()
        }
    });
    signature
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn containers(chunks in vec((any::<[u8; 4]>(), vec(any::<u8>(), 0..130)), 0..4)) {
        let bytes = Container { chunks: chunks.iter().map(|(tag, data)| Chunk::new(Tag(*tag), data)).collect() }.write();
        let read: Vec<_> = Container::read(&bytes).unwrap().chunks.iter().map(|chunk| (chunk.tag.0, chunk.data.to_vec())).collect();
        prop_assert_eq!(read, chunks);
    }

    #[test]
    fn tokens_and_listings(words in dice()) {
        let (program, exact) = (program(&mut Dice(words.into_iter())), Options { hex_literals: true, ..Options::default() });
        let (bytes, text) = (written(|out| program.write(out)), list_program(&program, &exact).unwrap());
        let decoded = Program::read(Chunk::new(Tag::SHEX, &bytes)).unwrap();
        prop_assert_eq!(decoded.statements(), program.statements());
        prop_assert_eq!(&list_program(&decoded, &exact).unwrap(), &text);
        prop_assert_eq!(written(|out| sm4::assemble(text.as_bytes()).unwrap().program.write(out)), bytes);
    }

    #[test]
    fn signatures(words in dice()) {
        let dice = &mut Dice(words.into_iter());
        let tag = [Tag::ISGN, Tag::OSG5, Tag::PSG1][dice.below(3) as usize];
        let elements = dice.some(|dice| Element {
            name: dice.name(),
            index: dice.word(),
            system_value: dice.pick(),
            component_type: dice.pick(),
            register: dice.word(),
            mask: dice.mask(),
            usage: dice.mask(),
            stream: if tag == Tag::ISGN { 0 } else { dice.below(4) },
            precision: if tag == Tag::PSG1 { dice.pick() } else { Precision::Full },
        });
        let signature = Signature { elements };
        prop_assert_eq!(Signature::read(Chunk::new(tag, &written(|out| signature.write(tag, out)))), Ok(signature));
    }

    #[test]
    fn reflection_data(words in dice()) {
        let rdef = reflection(&mut Dice(words.into_iter()));
        prop_assert_eq!(Rdef::read(Chunk::new(Tag::RDEF, &written(|out| rdef.write(out)))), Ok(rdef));
    }

    #[test]
    fn class_linkage(words in dice()) {
        let dice = &mut Dice(words.into_iter());
        let linkage = Linkage {
            classes: dice.some(|dice| {
                let [id, stride, textures, samplers] = [(); 4].map(|()| dice.half());
                ClassType { name: dice.name(), id, stride, textures, samplers }
            }),
            instances: dice.some(|dice| {
                let [class, count, buffer, offset, texture, sampler] = [(); 6].map(|()| dice.half());
                ClassInstance { name: dice.name(), class, count, buffer, offset, texture, sampler }
            }),
            slots: dice.some(|dice| InterfaceSlots { span: dice.word(), tables: dice.some(|dice| (dice.half(), dice.word())) }),
        };
        prop_assert_eq!(Linkage::read(Chunk::new(Tag::IFCE, &written(|out| linkage.write(out)))), Ok(linkage));
    }

    #[test]
    fn root_signatures(words in dice()) {
        let signature = root_signature(&mut Dice(words.into_iter()));
        let (bytes, text) = (written(|out| signature.write(out)), signature.to_string());
        prop_assert_eq!(&RootSignature::read(Chunk::new(Tag::RTS0, &bytes)).unwrap(), &signature);
        prop_assert_eq!(RootSignature::parse_model_6(text.as_bytes(), signature.version, DiagnosticPlace::Whole), Ok(signature));
    }
}
