//! The uniforms and samplers of shader models 1 to 3.

use ferrofx_base::{IdVec, Name};
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_d3d::sm1::constant_table::{Base, Constant, RegisterSet as StoredSet};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Dimension, Majority, Scalar};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::guessed::Accesses;
use super::layout::{Layout, Member, Packing};
use super::{Content, Declared, Globals, Section};
use crate::{Result, inexpressible};

/// In the order of the slots of their buffers.
const SETS: [(StoredSet, char, Scalar, u8); 3] = [
    (StoredSet::Float, 'c', Scalar::Float, 4),
    (StoredSet::Integer, 'i', Scalar::Int, 4),
    (StoredSet::Boolean, 'b', Scalar::Bool, 1),
];

pub(super) fn sampler_type(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Cube => "samplerCUBE",
        Dimension::Texture3D => "sampler3D",
        Dimension::Texture1D => "sampler1D",
        _ => "sampler2D",
    }
}

impl Globals<'_> {
    pub(super) fn declare_registers(
        &mut self,
        shader: &Shader,
        accesses: &IdVec<ResourceId, Accesses>,
    ) -> Result<()> {
        let table = self.stored.constant_table.as_ref();
        let mut sets = table.map(|table| self.uniforms(table)).transpose()?;
        let mut samplers = FxHashMap::default();
        for (id, resource) in shader.interface.resources.enumerate() {
            let slot = resource.slot.unwrap_or(0);
            if !resource.usage.contains(Usage::USED) {
                continue;
            } else if shader.is_bump_state(resource) {
                return Err(inexpressible("the bump-mapping state that `texbem` and `bem` read"));
            }
            self.resources[id] = match &resource.kind {
                ResourceKind::ConstantBuffer(buffer) => {
                    let mut members = sets
                        .as_mut()
                        .map(|it| std::mem::take(&mut it[slot as usize]))
                        .unwrap_or_default();
                    let registers = buffer.bytes / REGISTER_BYTES;
                    self.unnamed_uniforms(slot as usize, registers, &accesses[id], &mut members);
                    let content = Content::Variables(Layout::structure(Name::default(), members));
                    Declared { name: Name::default(), content }
                }
                &ResourceKind::ReadOnly(View::Typed { dimension, .. }) => {
                    let name = self.sampler(table, slot, dimension, &mut samplers);
                    Declared { name, content: Content::Texels { scalar: Scalar::Float, lanes: 4 } }
                }
                _ => continue,
            };
        }
        Ok(())
    }

    /// Declares the table's numbers, and gives the members of each set.
    fn uniforms(&mut self, table: &ConstantTable) -> Result<[Vec<Member>; 3]> {
        let mut by_name: Vec<Vec<&Constant>> = Vec::new();
        let mut places = FxHashMap::default();
        let mut constants =
            Vec::from_iter(table.constants.iter().filter(|it| it.set != StoredSet::Sampler));
        constants.sort_by_key(|it| (SETS.iter().position(|set| set.0 == it.set), it.register));
        for constant in constants {
            let place = *places.entry(&constant.name).or_insert(by_name.len());
            by_name.resize_with(by_name.len().max(place + 1), Vec::new);
            by_name[place].push(constant);
        }
        let mut sets: [Vec<Member>; 3] = Default::default();
        for entries in by_name {
            let (first, name) = (entries[0], self.names.claim(&entries[0].name));
            let declared = self.register_layout(table, first.ty, (&name, StoredSet::Float), 0)?;
            let mut text = declared.declaration(&name);
            for entry in &entries {
                let set = SETS.iter().position(|set| set.0 == entry.set).unwrap_or(0);
                let layout = self.register_layout(table, entry.ty, (&name, entry.set), 0)?;
                let offset = u32::from(entry.register) * REGISTER_BYTES;
                sets[set].push(Member::new(name.clone(), offset, layout));
                text += &format!(" : register({}{})", SETS[set].1, entry.register);
            }
            text.extend(default_of(first, &declared));
            self.add_uniform(Section::Uniforms, &first.name, text);
        }
        Ok(sets)
    }

    /// Adds the registers that the code reads and no table names.
    fn unnamed_uniforms(
        &mut self,
        set: usize,
        registers: u32,
        accesses: &Accesses,
        members: &mut Vec<Member>,
    ) {
        let (_, letter, scalar, lanes) = SETS[set];
        let row = Layout::numbers(scalar, lanes);
        let is_named = |members: &[Member], register: u32| {
            members.iter().any(|it| (it.offset..it.end()).contains(&(register * REGISTER_BYTES)))
        };
        let literals = &self.stored.literal_registers;
        let indexed = accesses.first_indexed.filter(|first| {
            *first < registers && self.stored.constant_table.is_none() && !literals.contains(first)
        });
        let array = indexed.map(|first| {
            let end = literals.iter().copied().filter(|&it| it > first).min().unwrap_or(registers);
            (first, Layout::array(row.clone(), end - first, Packing::Registers))
        });
        let single = accesses.registers().into_iter().map(|register| (register, row.clone()));
        for (register, layout) in array.into_iter().chain(single) {
            if !is_named(members, register) {
                let name = self.names.claim(&format!("{letter}{register}"));
                let text =
                    format!("{} : register({letter}{register});\n", layout.declaration(&name));
                self.add(Section::Uniforms, text);
                members.push(Member::new(name, register * REGISTER_BYTES, layout));
            }
        }
    }

    /// `declared` has the name of each that is declared already, by its first register.
    fn sampler(
        &mut self,
        table: Option<&ConstantTable>,
        slot: u32,
        dimension: Dimension,
        declared: &mut FxHashMap<u32, Name>,
    ) -> Name {
        let holds = |it: &&Constant| {
            it.set == StoredSet::Sampler && slot.wrapping_sub(it.register.into()) < it.count.into()
        };
        let constant = table.and_then(|table| table.constants.iter().find(holds));
        let ty = table.zip(constant).map(|(table, constant)| &table.types[constant.ty]);
        let constant =
            constant.filter(|it| it.count == 1 || ty.is_some_and(|ty| ty.members.is_empty()));
        let first = constant.map_or(slot, |it| it.register.into());
        let length = ty.filter(|_| constant.is_some()).map_or(1, |ty| ty.elements);
        let name = declared.entry(first).or_insert_with(|| {
            let wanted = constant.map_or_else(|| format!("s{slot}"), |it| it.name.to_string());
            let name = self.names.claim(&wanted);
            let ty = if ty.is_some_and(|ty| ty.base == Base::Sampler1D) {
                "sampler1D"
            } else {
                sampler_type(dimension)
            };
            let length = if length > 1 { format!("[{length}]") } else { String::new() };
            self.add_uniform(
                Section::Resources,
                &wanted,
                format!("{ty} {name}{length} : register(s{first})"),
            );
            if ty == "sampler1D" {
                self.samplers_1d.push(first..first + constant.map_or(1, |it| it.count.into()));
            }
            name
        });
        if length > 1 { format!("{name}[{}]", slot - first).into() } else { name.clone() }
    }
}

/// The table has a default as the registers hold it, so in the `c` registers an `int` is a float.
fn default_of(constant: &Constant, layout: &Layout) -> Option<String> {
    let words = constant.default.as_ref()?;
    let word_bytes = if constant.set == StoredSet::Boolean { REGISTER_BYTES } else { 4 };
    let is_whole = layout.bytes.div_ceil(word_bytes) as usize <= words.len();
    is_whole.then(|| {
        layout.initialiser(Majority::Row, &|scalar, offset| match words
            [(offset / word_bytes) as usize]
        {
            word if constant.set == StoredSet::Float && !scalar.is_float() => {
                (f32::from_bits(word) as i32 as u32).into()
            }
            word => word.into(),
        })
    })
}
