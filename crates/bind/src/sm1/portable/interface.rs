//! Reads of registers and textures, and writes of outputs.

use ferrofx_base::Diagnostic;
use ferrofx_d3d::sm1::{Declaration, Model, Opcode, VaryingRow};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Element, Inst, Interface, Kind, Mask, Op, Operand, Port, RegisterSet, Resource, ResourceId,
    ResourceKind, SamplePlace, Sampling, Shader, Side, SystemValue, Table, TableId, Ty, View,
};
use rustc_hash::FxHashMap;

use super::Rewriter;
use crate::sm1::{Read, Result, Varyings, number};

const FLOATS: Ty = Ty::new(Kind::Float, 4);
/// The most that a constant buffer has.
const BUFFER_REGISTERS: u32 = 4096;

/// What the new shader has for the old one's registers and tables. Resources are made at their first use.
#[derive(Default)]
pub(super) struct Registers {
    /// By varying, its element if it is in use.
    inputs: Vec<Option<u16>>,
    outputs: Vec<Option<u16>>,
    /// By output element, what is written so far.
    written: Vec<[Operand; 4]>,
    pub buffers: [Option<ResourceId>; 3],
    samplers: FxHashMap<u32, [ResourceId; 2]>,
    /// Each old sampler, with the new texture and sampler of a register that it has.
    pub sampled: Vec<(ResourceId, [ResourceId; 2])>,
    tables: FxHashMap<TableId, TableId>,
}

impl Registers {
    pub(super) fn declare(
        interface: &mut Interface,
        varyings: &Varyings,
        old: &Shader,
        [zero, one]: [Operand; 2],
    ) -> Registers {
        let inputs = add_elements(interface, Side::Input, varyings, old);
        let outputs = add_elements(interface, Side::Output, varyings, old);
        let has_diffuse = Model::of(old.profile).clamps_colours();
        let is_diffuse =
            |it: &Element| has_diffuse && it.register == Some(VaryingRow::DIFFUSE as u32);
        let written = interface
            .outputs
            .iter()
            .map(|it| [if is_diffuse(it) { one } else { zero }; 4])
            .collect();
        Registers { inputs, outputs, written, ..Registers::default() }
    }
}

/// Adds an element for each varying in use, in the order of their registers.
fn add_elements(
    interface: &mut Interface,
    side: Side,
    all: &Varyings,
    old: &Shader,
) -> Vec<Option<u16>> {
    let (profile, varyings) =
        (old.profile, if side == Side::Input { &all.inputs } else { &all.outputs });
    let mut sources = vec![None; varyings.len()];
    for (index, element) in (0..).zip(old.interface.signature(side)) {
        if let Some(placement) = all.placement(Port { side, index }) {
            sources[usize::from(placement.varying)].get_or_insert(element);
        }
    }
    let mut used: Vec<_> =
        varyings.iter().enumerate().filter(|it| !it.1.lanes.is_empty()).collect();
    used.sort_by_key(|it| it.1.register);
    if side == Side::Input {
        interface.input_order = used.iter().map(|&(at, _)| at as u32).collect();
    }
    let (elements, mut indices) = (interface.signature_mut(side), vec![None; varyings.len()]);
    for (at, varying) in used {
        let row =
            VaryingRow::of(varying.register, Model::of(profile)).expect("a varying has a row");
        let usage = match varying.declaration {
            Declaration::Semantic(usage, index) if varying.is_counted => (usage, index),
            _ => row.implied.expect("a fixed register has a meaning"),
        };
        let mut element = Element::of_register(
            profile.stage,
            side,
            row.semantic(usage),
            row.number as u32,
            Mask::ALL,
        );
        if let Some(source) = sources[at] {
            (element.name, element.span) = (source.name.clone(), source.span);
        }
        if varying.is_centroid && side == Side::Input {
            element.interpolation.place = SamplePlace::Centroid;
        }
        indices[at] = Some(elements.len() as u16);
        elements.push(element);
    }
    indices
}

impl Rewriter<'_> {
    pub(super) fn input(&mut self, inst: &Inst) -> Result<Operand> {
        if !inst.arg(1).is_none() {
            return Err(self.lacks("inputs that are indexed at run time"));
        }
        let mut lanes = [self.b.float(0.0); 4];
        if let Some(placement) = self.varyings.placement(inst.port())
            && let Some(index) = self.registers.inputs[usize::from(placement.varying)]
        {
            let port = Port { side: Side::Input, index };
            let element = self.interface.element(port);
            let mut value = self.b.input(port, element.ty(), Operand::NONE, Operand::NONE);
            if element.system == SystemValue::Face {
                let [front, back] = [1.0, -1.0].map(|sign| self.b.float(sign));
                let is_front = self.b.binary(Op::FGe, value, lanes[0]);
                value = self.b.select(is_front, front, back);
            }
            for (lane, from) in lanes.iter_mut().zip(placement.lanes.map(usize::from)) {
                *lane = if from < value.width() { value.lane(from) } else { *lane };
            }
        }
        Ok(self.b.compose(&lanes[..inst.ty.lanes()]))
    }

    pub(super) fn output(&mut self) -> Result<()> {
        let inst = self.old[self.at];
        if !inst.arg(1).is_none() || !self.frames.is_empty() {
            return Err(self.lacks("outputs that are chosen at run time"));
        }
        if let Some(placement) = self.varyings.placement(inst.port())
            && let Some(index) = self.registers.outputs[usize::from(placement.varying)]
        {
            for (lane, value) in inst.write_mask().iter().zip(self.mapped(inst.arg(0)).lanes()) {
                self.registers.written[usize::from(index)][usize::from(placement.lanes[lane])] =
                    value;
            }
        }
        Ok(())
    }

    pub(super) fn write_outputs(&mut self) {
        let clamps_colours = Model::of(self.shader.profile).clamps_colours();
        for ((index, element), lanes) in
            (0..).zip(&self.interface.outputs).zip(&self.registers.written)
        {
            let mut value = self.b.compose(&lanes[..element.lanes.into()]);
            if clamps_colours && matches!(element.semantic.as_str(), "COLOR" | "FOG") {
                value = self.b.unary(Op::Saturate, value);
            }
            self.b.output(Port { side: Side::Output, index }, element.mask(), value, Operand::NONE);
        }
    }

    fn register(&self, read: Read) -> Result<u32> {
        let unbound = || {
            let what = format_args!("this kind of uniform in {}", self.shader.profile);
            Diagnostic::not_implemented(self.old.span(self.at), what)
        };
        self.map.register(read).map(u32::from).ok_or_else(unbound)
    }

    fn handle(&mut self, id: ResourceId) -> Operand {
        self.b.handle(id, &self.interface.resources[id], Operand::NONE, false)
    }

    /// The buffer of a set, which is long enough for the uniforms in it.
    fn buffer(&mut self, set: RegisterSet) -> Result<Operand> {
        let id = match self.registers.buffers[set as usize] {
            Some(id) => id,
            None => {
                let runs =
                    self.shader.interface.register_runs.iter().filter(|run| run.member.set == set);
                let least = set.buffer_registers(self.shader.profile.stage);
                let length = runs.map(|run| u32::from(run.first) + run.count).fold(least, u32::max);
                if length > BUFFER_REGISTERS {
                    return Err(self.lacks(format_args!(
                        "more than {BUFFER_REGISTERS} constants on this target"
                    )));
                }
                let name = char::from(set.letter()).to_string().into();
                self.interface.resources.push(Resource::register_file(name, set as u32, length))
            }
        };
        self.registers.buffers[set as usize] = Some(id);
        Ok(self.handle(id))
    }

    /// The x of the `b#` or `i#` that holds `read`.
    pub(super) fn load_integer(&mut self, set: RegisterSet, read: Read) -> Result<Operand> {
        let load =
            Inst::new(Op::LoadConstant, Ty::new(Kind::Int, 4)).with_imm(self.register(read)?);
        let buffer = self.buffer(set)?;
        Ok(self.b.emit(load, &[buffer, Operand::NONE]).lane(0))
    }

    pub(super) fn load_row(&mut self, inst: &Inst) -> Result<Operand> {
        let register =
            self.register(Read::Row { buffer: self.old[inst.arg(0)].resource(), row: inst.imm })?;
        let (load, buffer) =
            (Inst::new(Op::LoadConstant, FLOATS), self.buffer(RegisterSet::Float)?);
        let Some(index) = inst.arg(1).get() else {
            return Ok(self.b.emit(load.with_imm(register), &[buffer, Operand::NONE]));
        };
        let (index, first) = (self.address(index), self.b.uint(register));
        let index = self.b.binary(Op::IAdd, index, first);
        Ok(self.b.emit(load, &[buffer, index]))
    }

    pub(super) fn load_table(&mut self, inst: &Inst) -> Operand {
        let table = *self.registers.tables.entry(inst.table()).or_insert_with(|| {
            let Table { lanes, rows } = &self.old.tables[inst.table()];
            let float = |bits: u32| number(inst.ty.kind(), bits.into()).to_bits();
            self.b.add_table(Table {
                lanes: *lanes,
                rows: rows.iter().map(|row| row.map(float)).collect(),
            })
        });
        let (ty, index) = (Ty::new(Kind::Float, inst.ty.lanes()), self.address(inst.arg(0)));
        self.b.emit(Inst::new(Op::LoadTable, ty).with_imm(table.0), &[index])
    }

    /// An index as `a0` takes it, which matters where the application puts a fraction in an `int`.
    fn address(&mut self, index: Operand) -> Operand {
        let rounds = Opcode::MovA.is_in(Model::of(self.shader.profile));
        let whole =
            self.b.unary(if rounds { Op::RoundEven } else { Op::Floor }, self.mapped(index));
        self.b.unary(Op::FToS, whole)
    }

    pub(super) fn sample(&mut self, inst: &Inst) -> Result<Operand> {
        if !matches!(inst.op, Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad) {
            return Err(self.lacks(format_args!("`{}` operation", inst.op.info().name)));
        }
        let old = Sampling::from_args(self.old.args(self.at));
        if old.offset.get().is_some_and(|offset| self.old.splat_constant(offset) != Some(0)) {
            return Err(self.lacks("texel offsets"));
        }
        let [texture, sampler] =
            [old.texture, old.sampler].map(|handle| self.old[handle].resource());
        let dimension = match self.shader.interface.resources[texture].kind {
            ResourceKind::ReadOnly(View::Typed { dimension, .. }) => dimension,
            _ => Dimension::Buffer,
        };
        let dimension = match dimension {
            Dimension::Texture1D => Dimension::Texture2D,
            Dimension::Texture2D | Dimension::Texture3D | Dimension::Cube => dimension,
            _ => return Err(self.lacks("such kind of texture")),
        };
        let register = self.register(Read::Sampler { texture, sampler })?;
        let pair = *self.registers.samplers.entry(register).or_insert_with(|| {
            let mut pair = Resource::combined_sampler(register, dimension, false);
            for (new, old) in pair.iter_mut().zip([texture, sampler]) {
                let old = &self.shader.interface.resources[old];
                (new.name, new.span) = (old.name.clone(), old.span);
            }
            let pair = pair.map(|it| self.interface.resources.push(it));
            self.registers.sampled.push((sampler, pair));
            pair
        });
        let [texture, sampler] = pair.map(|id| self.handle(id));
        // A line is read as a square whose second coordinate repeats the first.
        let axes =
            |it: Operand| if it.width() == 1 { self.mapped(it).splat(2) } else { self.mapped(it) };
        let mut sampling = Sampling::new(texture, sampler, axes(old.coordinates));
        (sampling.level, sampling.gradient_y) = match inst.op {
            Op::SampleGrad => (axes(old.level), axes(old.gradient_y)),
            _ => (self.mapped(old.level), Operand::NONE),
        };
        Ok(self.b.sample(inst.op, FLOATS, sampling))
    }
}
