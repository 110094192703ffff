//! The Direct3D 9 code of a `level_9` shader: a copy of that of each function, with other registers.
//!
//! It goes as in [`code`](crate::code), but slots are few and swizzles are limited. So an argument is read in place only
//! if it needs no swizzle, and a result stays in the temporary that its function would have copied it from.

mod constants;

use ferrofx_base::{Capabilities, Code, Stage, Target};
use ferrofx_d3d::chunk::signature::SystemValue;
use ferrofx_d3d::sm1::level9::{FloatMapping, RuntimeConstant};
use ferrofx_d3d::sm1::{
    Declaration, Destination, Extra, Instruction, Level9, Model, Opcode, Program, Register,
    RegisterFile, ResultFlags, Source, Swizzle, Traits, Usage, WriteMask, validate,
};
use ferrofx_d3d::sm4::{self, Lane, Mask};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::constants::{Constants, Renaming};
use crate::graph::{Feed, Value};
use crate::plan::{Call, Callee, Plan, Temporaries, damaged};
use crate::signature::{Row, Rows};
use crate::{Result, refuse};

const IN_PLACE: [u8; 4] = [0, 1, 2, 3];

/// A register of the shader, and its lane for each lane of what it stands for.
#[derive(Clone, Copy)]
struct Held {
    register: Register,
    lanes: [u8; 4],
}

impl Held {
    fn whole(register: Register) -> Held {
        Held { register, lanes: IN_PLACE }
    }
}

/// The data of the `Aon9` chunk.
pub(crate) fn splice(plan: &Plan<'_>) -> Result<Vec<u8>> {
    let machine = &Target::of(plan.profile).machine;
    // A texture read into a register that was used before may count as a dependent one.
    attempt(plan, machine, 0)
        .or_else(|_| attempt(plan, machine, machine.temporaries.into()))
        .map(|it| it.write())
}

fn attempt(plan: &Plan<'_>, machine: &Capabilities, fresh: u32) -> Result<Level9> {
    let mut splicer = Splicer {
        plan,
        machine,
        code: Vec::new(),
        constants: Constants::new(Level9::new(Program::new(Model::of(plan.profile)))),
        temporaries: Temporaries::with_fresh(fresh),
        values: FxHashMap::default(),
    };
    let offset = (plan.profile.stage == Stage::Vertex).then(|| splicer.constants.take_float());
    let runtime = offset
        .map(|it| RuntimeConstant { kind: RuntimeConstant::POSITION_OFFSET, target: it.index });
    let inputs = splicer.declare_inputs()?;
    let mut renamings = Vec::new();
    for callee in &plan.callees {
        renamings.push(splicer.constants.add(code_of(plan, callee)?, callee.instance)?);
    }
    plan.calls.iter().try_for_each(|call| splicer.call(call, &renamings[call.callee]))?;
    splicer.write_outputs(offset)?;

    let Splicer { constants, code, temporaries, .. } = splicer;
    if temporaries.count > machine.temporaries.into() {
        let message = format!(
            "the shader needs more than the {} temporary registers of {}",
            machine.temporaries, plan.profile
        );
        return refuse(Code::TooManyTemporaries, message);
    }
    let mut chunk = constants.finish(inputs);
    chunk.runtime.extend(runtime);
    chunk.floats.extend((FloatMapping::FIRST_CLIP_PLANE..).zip(plan.clip_planes).map(
        |(target, &(slot, row))| FloatMapping {
            buffer: slot as u16,
            first_row: row as u16,
            count: 1,
            target,
            conversions: Default::default(),
        },
    ));
    chunk.program.instructions.extend(code);
    validate(&chunk.program, machine).map_err(crate::linker::in_linked_shader)?;
    Ok(chunk)
}

fn code_of<'a>(plan: &Plan<'_>, callee: &Callee<'a>) -> Result<&'a Level9> {
    let (name, profile) = (&callee.function.name, plan.profile);
    let code =
        callee.function.level_9_for(profile.stage).expect("the plan has only functions with it");
    if code.program.model.minor > Model::of(profile).minor {
        return refuse(
            Code::FunctionTooNew,
            format!("`{name}` is compiled for level 9.3, which {profile} cannot run"),
        );
    }
    Ok(code)
}

/// Each row but the position is a texture coordinate.
fn varying(rows: &Rows, row: &Row, file: RegisterFile) -> Result<Held> {
    if row.element.system_value != SystemValue::None || !row.is_numbered() {
        return refuse(
            Code::NotInLevel9,
            format!("a `level_9` shader cannot use `{}` here", row.element.name),
        );
    }
    let is_before = |it: &&Row| it.is_position() && it.element.register < row.element.register;
    let index = row.element.register - rows.all.iter().filter(is_before).count() as u32;
    let lanes = match row.element.mask {
        // `ps_2_0` can read `.wz` but not `.zw`, so FXC passes such a pair backwards.
        mask if mask == Mask::Z | Mask::W => [3, 2, 2, 2],
        _ => IN_PLACE.map(|lane| row.lane(Lane::new(lane.into())) as u8),
    };
    Ok(Held { register: Register::new(file, index as u16), lanes })
}

/// The temporary of a function that holds an output to the end, if one `mov` copies it there whole.
fn copied_from(code: &[Instruction], output: Register) -> Option<(usize, Register)> {
    let writes = |register| {
        (0..code.len())
            .filter(move |&at| code[at].destination.is_some_and(|it| it.register == register))
    };
    let [at] = writes(output).collect::<SmallVec<[_; 2]>>()[..] else { return None };
    let (copy, source) = (&code[at], code[at].sources.first()?.register);
    let is_plain = copy.opcode == Opcode::Mov
        && copy.predicate.is_none()
        && copy.sources[0] == source.into()
        && copy.destination.is_some_and(|it| !it.flags.contains(ResultFlags::SATURATE));
    let is_last = writes(source).all(|write| write < at)
        && code[at..].iter().all(|it| !it.opcode.is(Traits::CLOSES));
    (is_plain && is_last && source.file == RegisterFile::Temporary).then_some((at, source))
}

struct Splicer<'a> {
    plan: &'a Plan<'a>,
    machine: &'a Capabilities,
    code: Vec<Instruction>,
    constants: Constants,
    temporaries: Temporaries,
    /// Those that are still to be read.
    values: FxHashMap<Value, Held>,
}

impl Splicer<'_> {
    fn is_pixel(&self) -> bool {
        self.plan.profile.stage == Stage::Pixel
    }

    fn temporary(&mut self) -> Register {
        Register::new(RegisterFile::Temporary, self.temporaries.take() as u16)
    }

    fn push(&mut self, opcode: Opcode, register: Register, mask: WriteMask, sources: &[Source]) {
        self.code.push(Instruction::new(opcode, Some(Destination::new(register, mask)), sources));
    }

    /// Those that are read.
    fn declare_inputs(&mut self) -> Result<Vec<Instruction>> {
        let (rows, mut declarations) = (&self.plan.inputs, Vec::<Instruction>::new());
        let file = if self.is_pixel() { RegisterFile::Texture } else { RegisterFile::Input };
        for (register, row) in (0..).zip(&rows.all) {
            let value = Value { node: 0, register };
            if self.plan.is_dead_after(value, 0) {
                continue;
            }
            let held = varying(rows, row, file)?;
            self.values.insert(value, held);
            let (mask, declaration) = match self.is_pixel() {
                true => (
                    WriteMask::first((row.first_lane() + row.element.mask.count()) as u8),
                    Declaration::PLAIN,
                ),
                false => (
                    WriteMask::ALL,
                    Declaration::Semantic(Usage::TexCoord, held.register.index as u8),
                ),
            };
            let mut declared = declarations.iter_mut().filter_map(|it| it.destination.as_mut());
            match declared.find(|it| it.register == held.register) {
                Some(earlier) => earlier.mask.0 |= mask.0,
                None => {
                    let mut destination = Destination::new(held.register, mask);
                    destination
                        .flags
                        .set(ResultFlags::CENTROID, self.is_pixel() && row.is_centroid());
                    declarations.push(
                        Instruction::new(Opcode::Dcl, Some(destination), &[])
                            .with(Extra::Declaration(declaration)),
                    );
                }
            }
        }
        Ok(declarations)
    }

    fn call(&mut self, call: &Call, constants: &Renaming) -> Result<()> {
        let callee = &self.plan.callees[call.callee];
        let (function, code) = (callee.function, &code_of(self.plan, callee)?.program.instructions);
        let input_file = if self.is_pixel() { RegisterFile::Texture } else { RegisterFile::Input };
        let is_declared = |register| {
            code.iter().any(|it| {
                it.opcode == Opcode::Dcl && it.destination.is_some_and(|it| it.register == register)
            })
        };
        let (mut renamed, mut scratch) = (FxHashMap::default(), Vec::new());
        let (mut results, mut spared) = (Vec::new(), Vec::new());
        for parameter in &function.parameters {
            for number in parameter.inputs() {
                let (own, feed) =
                    (Register::new(input_file, number as u16), &call.feeds[number as usize]);
                if is_declared(own) {
                    renamed
                        .insert(own, self.in_one_register(feed, parameter.ty.mask(), &mut scratch));
                }
            }
            for number in parameter.outputs() {
                let (own, kept) =
                    (Register::new(RegisterFile::TexCoordOut, number as u16), self.temporary());
                if let Some((at, source)) =
                    copied_from(code, own).filter(|it| !renamed.contains_key(&it.1))
                {
                    renamed.insert(source, kept);
                    spared.push(at);
                }
                renamed.insert(own, kept);
                results.push(Value { node: call.node, register: number });
                self.values.insert(Value { node: call.node, register: number }, Held::whole(kept));
            }
        }
        for (at, instruction) in code.iter().enumerate() {
            if instruction.opcode == Opcode::Dcl
                || matches!(instruction.extra, Extra::Literal(_))
                || spared.contains(&at)
            {
                continue;
            }
            let mut instruction = Instruction { offset: 0, ..instruction.clone() };
            let sources = instruction
                .sources
                .iter_mut()
                .chain(&mut instruction.predicate)
                .map(|it| &mut it.register);
            for register in
                sources.chain(instruction.destination.iter_mut().map(|it| &mut it.register))
            {
                *register = match (
                    renamed.get(register).copied().or_else(|| constants.get(*register)),
                    register.file,
                ) {
                    (Some(new), _) => new,
                    (
                        None,
                        RegisterFile::Address | RegisterFile::Loop | RegisterFile::Predicate,
                    ) => *register,
                    (None, RegisterFile::Temporary) => {
                        let new = self.temporary();
                        renamed.insert(*register, new);
                        scratch.push(new);
                        new
                    }
                    (None, _) => return damaged(&function.name, "a register that is not declared"),
                };
            }
            self.code.push(instruction);
        }
        let dead = call.feeds.iter().flat_map(Feed::values).chain(results);
        let dead = dead.filter(|&value| self.plan.is_dead_after(value, call.node));
        let dead = dead
            .filter_map(|value| self.values.remove(&value))
            .map(|held| held.register)
            .chain(scratch);
        self.temporaries.give_back(
            dead.filter(|it| it.file == RegisterFile::Temporary).map(|it| it.index.into()),
        );
        Ok(())
    }

    /// A register with these lanes in place. If it is a new temporary, that is added to `taken`.
    fn in_one_register(&mut self, feed: &Feed, lanes: Mask, taken: &mut Vec<Register>) -> Register {
        if let [part] = feed.parts(lanes)[..]
            && let Some(held) = part.value.map(|value| self.values[&value])
            && lanes.lanes().all(|lane| held.lanes[part.swizzle.get(lane) as usize] == lane as u8)
        {
            return held.register;
        }
        let register = self.temporary();
        self.gather(feed, lanes, Held::whole(register));
        taken.push(register);
        register
    }

    /// A lane without a source gets zero.
    fn gather(&mut self, feed: &Feed, lanes: Mask, to: Held) {
        for part in feed.parts(lanes) {
            let from = part
                .value
                .map_or_else(|| Held::whole(self.constants.zero()), |value| self.values[&value]);
            let pair = |lane: Lane| {
                (usize::from(to.lanes[lane as usize]), from.lanes[part.swizzle.get(lane) as usize])
            };
            let mut left: SmallVec<[_; 4]> = part.mask.lanes().map(pair).collect();
            while let Some(&(_, first)) = left.first() {
                let mut any = [first; 4];
                left.iter().for_each(|&(place, lane)| any[place] = lane);
                let covered =
                    |swizzle: Swizzle| left.iter().filter(move |it| swizzle.lane(it.0) == it.1);
                let swizzles = Swizzle::PS_2_0
                    .into_iter()
                    .chain(self.machine.arbitrary_swizzles.then(|| Swizzle::new(any)));
                let swizzle = swizzles
                    .rev()
                    .max_by_key(|&it| covered(it).count())
                    .unwrap_or(Swizzle::IDENTITY);
                let mask = WriteMask(covered(swizzle).map(|it| 1 << it.0).sum());
                left.retain(|it| !mask.has(it.0));
                self.push(
                    Opcode::Mov,
                    to.register,
                    mask,
                    &[Source { swizzle, ..from.register.into() }],
                );
            }
        }
    }

    /// `offset` is the half pixel by which a vertex shader moves its position.
    fn write_outputs(&mut self, offset: Option<Register>) -> Result<()> {
        let (plan, mut taken) = (self.plan, Vec::new());
        let outputs = plan.results.iter().zip(&plan.outputs.all).enumerate();
        for (_, (feed, row)) in outputs.filter(|it| plan.writes(it.0)) {
            match (offset, row.register) {
                (Some(offset), _) if row.is_position() => {
                    let position = Source::from(self.in_one_register(feed, Mask::XYZW, &mut taken));
                    let w = Source { swizzle: Swizzle::replicate(3), ..position };
                    self.push(
                        Opcode::Mad,
                        Register::POSITION,
                        WriteMask::first(2),
                        &[w, offset.into(), position],
                    );
                    self.push(Opcode::Mov, Register::POSITION, WriteMask(0b1100), &[position]);
                }
                (None, sm4::Register::Output) => {
                    let colour = self.in_one_register(feed, Mask::XYZW, &mut taken);
                    let target = Register::new(RegisterFile::Colour, row.element.register as u16);
                    self.push(Opcode::Mov, target, WriteMask::ALL, &[colour.into()]);
                }
                (None, sm4::Register::Depth) => {
                    let depth = self.in_one_register(feed, Mask::X, &mut taken);
                    let source = Source { swizzle: Swizzle::replicate(0), ..depth.into() };
                    self.push(Opcode::Mov, Register::DEPTH, WriteMask::ALL, &[source]);
                }
                _ => self.gather(
                    feed,
                    row.own_lanes(),
                    varying(&plan.outputs, row, RegisterFile::TexCoordOut)?,
                ),
            }
            self.temporaries.give_back(taken.drain(..).map(|it| it.index.into()));
        }
        Ok(())
    }
}
