//! `IFCE`: the classes, instances and interface slots of dynamic linkage.

use std::collections::BTreeSet;

use ferrofx_base::Name;

use crate::bytes::{Reader, Writer, halves};
use crate::{Chunk, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    pub classes: Vec<ClassType>,
    pub instances: Vec<ClassInstance>,
    pub slots: Vec<InterfaceSlots>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassType {
    pub name: Name,
    pub id: u16,
    /// In 16-byte registers.
    pub stride: u16,
    pub textures: u16,
    pub samplers: u16,
}

/// A field that does not apply is all ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassInstance {
    pub name: Name,
    pub class: u16,
    /// The length of an array, or 1.
    pub count: u16,
    pub buffer: u16,
    /// In 16-byte registers.
    pub offset: u16,
    pub texture: u16,
    pub sampler: u16,
}

/// One interface variable, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterfaceSlots {
    pub span: u32,
    /// Each class that fits, with the number of its function table.
    pub tables: Vec<(u16, u32)>,
}

const CLASS_WORDS: usize = 3;
const INSTANCE_WORDS: usize = 4;
const SLOT_WORDS: usize = 4;

impl Linkage {
    /// The sampler registers that a stage has.
    pub const SAMPLERS: u32 = 16;

    /// One number for an instance's first texture and first sampler.
    pub fn key([texture, sampler]: [u32; 2]) -> u32 {
        texture * Self::SAMPLERS + sampler
    }

    /// The first texture and sampler that the instances behind one instruction can have, in order. `members` says which
    /// of an instance's textures and samplers it takes; where it takes none, the answer has 0.
    pub fn object_bases(&self, members: [Option<u32>; 2], is_one_instance: bool) -> Vec<[u32; 2]> {
        const TEXTURES: u32 = 128;
        let mut bases = BTreeSet::new();
        for instance in &self.instances {
            let Some(class) = self.classes.get(usize::from(instance.class)) else { continue };
            for element in 0..u32::from(instance.count).min(TEXTURES) {
                let base = |member: Option<u32>, first: u16, count: u16, limit| match member {
                    Some(member) => Some(u32::from(first) + element * u32::from(count))
                        .filter(|&base| member < count.into() && base < limit),
                    None => Some(0),
                };
                bases.insert([
                    base(members[0], instance.texture, class.textures, TEXTURES),
                    base(members[1], instance.sampler, class.samplers, Self::SAMPLERS),
                ]);
            }
        }
        if is_one_instance {
            return bases.iter().filter_map(|it| Some([it[0]?, it[1]?])).collect();
        }
        let [textures, samplers] =
            [0, 1].map(|side| BTreeSet::from_iter(bases.iter().filter_map(|it| it[side])));
        textures.iter().flat_map(|&one| samplers.iter().map(move |&other| [one, other])).collect()
    }

    pub fn slot_count(&self) -> u32 {
        self.slots.iter().fold(0, |sum, slots| sum.wrapping_add(slots.span))
    }

    pub fn read(chunk: Chunk<'_>) -> Result<Self> {
        let mut header = chunk.reader();
        let [instance_count, class_count, slot_count, _, instances, classes, slots] =
            header.words()?;
        let class = |record: &mut Reader<'_>| {
            let (name, id, stride) = (record.name()?, record.u16()?, record.u16()?);
            Ok(ClassType { name, id, stride, textures: record.u16()?, samplers: record.u16()? })
        };
        let instance = |record: &mut Reader<'_>| {
            let (name, class, count) = (record.name()?, record.u16()?, record.u16()?);
            let (buffer, offset) = (record.u16()?, record.u16()?);
            let (texture, sampler) = (record.u16()?, record.u16()?);
            Ok(ClassInstance { name, class, count, buffer, offset, texture, sampler })
        };
        let mut budget = ferrofx_base::limits::BYTECODE_RECORDS;
        let slot = |record: &mut Reader<'_>| {
            let [span, count, classes, tables] = record.words()?;
            let left = budget.checked_sub(count as usize);
            budget = left.ok_or_else(|| record.past_limit("too many function tables"))?;
            let classes = record.table(classes, count, 2, Reader::u16)?;
            let tables = record.table(tables, count, 4, Reader::u32)?;
            Ok(InterfaceSlots { span, tables: classes.into_iter().zip(tables).collect() })
        };
        Ok(Linkage {
            classes: header.table(classes, class_count, CLASS_WORDS * 4, class)?,
            instances: header.table(instances, instance_count, INSTANCE_WORDS * 4, instance)?,
            slots: header.table(slots, slot_count, SLOT_WORDS * 4, slot)?,
        })
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let mut out = Writer::new(out);
        let counts = [self.instances.len(), self.classes.len(), self.slots.len()];
        out.words(&counts.map(|count| count as u32));
        out.words(&[self.slot_count()]);
        let offsets = out.reserve(5);
        let mut slots = out.reserve(self.slots.len() * SLOT_WORDS);
        let mut classes = out.reserve(self.classes.len() * CLASS_WORDS);
        let mut instances = out.reserve(self.instances.len() * INSTANCE_WORDS);
        out.patch(offsets, &[instances, classes, slots]);
        for slot in &self.slots {
            let ids = out.align();
            for (class, _) in &slot.tables {
                out.bytes(&class.to_le_bytes());
            }
            let tables = out.words(&slot.tables.iter().map(|row| row.1).collect::<Vec<_>>());
            slots = out.patch(slots, &[slot.span, slot.tables.len() as u32, ids, tables]);
        }
        for each in &self.instances {
            let (class, place) = (halves(each.class, each.count), halves(each.buffer, each.offset));
            let record = [out.string(&each.name), class, place, halves(each.texture, each.sampler)];
            instances = out.patch(instances, &record);
            out.align();
        }
        for each in &self.classes {
            let objects = halves(each.textures, each.samplers);
            let record = [out.string(&each.name), halves(each.id, each.stride), objects];
            classes = out.patch(classes, &record);
            out.align();
        }
    }
}
