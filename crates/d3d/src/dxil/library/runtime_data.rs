//! `RDAT`, from which Direct3D learns about a library without reading its bitcode.
//!
//! It is a list of parts. Three are pools: strings, lists of numbers, and bytes. The others are tables of records,
//! which point into the pools. The validator builds it again and compares the bytes, so every order here is DXC's.

use ferrofx_base::{Name, Version, limits};
use ferrofx_bitcode::Module;
use rustc_hash::FxHashMap;

use super::{FunctionSummary, Subobject, SubobjectData, unmangled};
use crate::bytes::{Field, Reader, Writer};
use crate::chunk::Features;
use crate::dxil::{Description, Resource, ShaderKind};
use crate::{Chunk, Coded, Result};

const VERSION: u32 = 0x10;
const NO_LIST: u32 = u32::MAX;

mod part {
    pub const STRINGS: u32 = 1;
    pub const LISTS: u32 = 2;
    pub const RESOURCES: u32 = 3;
    pub const FUNCTIONS: u32 = 4;
    pub const BYTES: u32 = 5;
    pub const SUBOBJECTS: u32 = 6;
}

mod kind {
    pub const STATE_OBJECT_CONFIG: u32 = 0;
    pub const GLOBAL_ROOT_SIGNATURE: u32 = 1;
    pub const LOCAL_ROOT_SIGNATURE: u32 = 2;
    pub const ASSOCIATION: u32 = 8;
    pub const SHADER_CONFIG: u32 = 9;
    pub const PIPELINE_CONFIG: u32 = 10;
    pub const HIT_GROUP: u32 = 11;
    pub const PIPELINE_CONFIG_1: u32 = 12;
}

const RESOURCE_WORDS: usize = 8;
/// Validator 1.8 added two more: the wave sizes, and a reference to a work graph's node.
const FUNCTION_WORDS: usize = 11;
const SUBOBJECT_WORDS: usize = 6;

const MODEL_MINOR: Field = Field::new(0, 3);
const MODEL_MAJOR: Field = Field::new(4, 7);
const MODEL_KIND: Field = Field::new(16, 31);

/// What `RDAT` has beside the resources, which the module describes too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuntimeData {
    pub functions: Vec<FunctionSummary>,
    pub subobjects: Vec<Subobject>,
}

/// Items that are stored once each, and named by where they start.
#[derive(Default)]
struct Pool<T> {
    items: Vec<T>,
    starts: FxHashMap<Vec<T>, u32>,
}

impl<T: Copy + Eq + std::hash::Hash> Pool<T> {
    fn add(&mut self, run: Vec<T>) -> u32 {
        *self.starts.entry(run).or_insert_with_key(|run| {
            self.items.extend_from_slice(run);
            (self.items.len() - run.len()) as u32
        })
    }
}

#[derive(Default)]
struct Pools {
    strings: Pool<u8>,
    lists: Pool<u32>,
    bytes: Pool<u8>,
}

impl Pools {
    fn string(&mut self, text: &str) -> u32 {
        self.strings.add(text.bytes().chain([0]).collect())
    }

    fn list(&mut self, numbers: &[u32]) -> u32 {
        self.lists.add([&[numbers.len() as u32], numbers].concat())
    }

    fn names(&mut self, names: &[Name]) -> u32 {
        let names: Vec<_> = names.iter().map(|name| self.string(name)).collect();
        self.list(&names)
    }

    fn resource(&mut self, range: u32, resource: &Resource) -> [u32; RESOURCE_WORDS] {
        let it = &resource.properties;
        let is_indexed = false;
        let flags = [
            it.is_globally_coherent,
            it.has_counter,
            it.is_rasterizer_ordered,
            is_indexed,
            resource.has_atomics_64,
        ];
        let flags = flags.iter().rfold(0, |all, &flag| all << 1 | u32::from(flag));
        // A range that has no register yet wraps round.
        let upper = match resource.count {
            Resource::UNBOUNDED => u32::MAX,
            count => resource.lower.wrapping_add(count).wrapping_sub(1),
        };
        let name = self.string(&resource.name);
        [it.class as u32, it.kind as u32, range, resource.space, resource.lower, upper, name, flags]
    }

    fn function(&mut self, function: &FunctionSummary) -> [u32; FUNCTION_WORDS + 2] {
        let FunctionSummary {
            kind, model: Version(major, minor), wave_sizes: [least, most], ..
        } = *function;
        [
            self.string(&function.symbol),
            self.string(unmangled(&function.symbol)),
            if function.resources.is_empty() { NO_LIST } else { self.list(&function.resources) },
            if function.imports.is_empty() { NO_LIST } else { self.names(&function.imports) },
            kind as u32,
            function.payload_bytes,
            function.attribute_bytes,
            function.features.bits() as u32,
            (function.features.bits() >> 32) as u32,
            function.stages,
            MODEL_KIND.put(kind as u32)
                | MODEL_MAJOR.put(major.into())
                | MODEL_MINOR.put(minor.into()),
            u32::from_le_bytes([least, most, 0, 0]),
            NO_LIST,
        ]
    }

    fn subobject(&mut self, subobject: &Subobject) -> [u32; SUBOBJECT_WORDS] {
        let name = self.string(&subobject.name);
        let (kind, [a, b, c, d]) = match subobject.data {
            SubobjectData::StateObjectConfig { flags } => {
                (kind::STATE_OBJECT_CONFIG, [flags, 0, 0, 0])
            }
            SubobjectData::RootSignature { is_local, ref data } => {
                let kind =
                    if is_local { kind::LOCAL_ROOT_SIGNATURE } else { kind::GLOBAL_ROOT_SIGNATURE };
                (kind, [self.bytes.add(data.clone()), data.len() as u32, 0, 0])
            }
            SubobjectData::Association { ref subobject, ref exports } => {
                (kind::ASSOCIATION, [self.string(subobject), self.names(exports), 0, 0])
            }
            SubobjectData::ShaderConfig { payload_bytes, attribute_bytes } => {
                (kind::SHADER_CONFIG, [payload_bytes, attribute_bytes, 0, 0])
            }
            SubobjectData::PipelineConfig { recursion, flags: None } => {
                (kind::PIPELINE_CONFIG, [recursion, 0, 0, 0])
            }
            SubobjectData::PipelineConfig { recursion, flags: Some(flags) } => {
                (kind::PIPELINE_CONFIG_1, [recursion, flags, 0, 0])
            }
            SubobjectData::HitGroup { is_procedural, ref shaders } => {
                let [any, closest, intersection] = shaders.each_ref().map(|name| self.string(name));
                (kind::HIT_GROUP, [is_procedural.into(), any, closest, intersection])
            }
        };
        [kind, name, a, b, c, d]
    }
}

fn as_bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Of each record's first `words`. A table without records is left out.
fn table<const N: usize>(records: &[[u32; N]], words: usize) -> Vec<u8> {
    let header =
        [records.len() as u32, 4 * words as u32].into_iter().filter(|_| !records.is_empty());
    as_bytes(header.chain(records.iter().flat_map(|record| record[..words].iter().copied())))
}

impl Description {
    /// Appends the data of a library's `RDAT`.
    pub(in crate::dxil) fn write_runtime_data(&self, module: &Module, out: &mut Vec<u8>) {
        let (mut pools, functions) = (Pools::default(), self.summaries(module));
        pools.string("");
        let resources: Vec<_> =
            self.bindings().map(|(range, resource)| pools.resource(range, resource)).collect();
        let imports: rustc_hash::FxHashSet<_> =
            functions.iter().flat_map(|it| &it.imports).collect();
        module
            .functions
            .iter()
            .filter(|it| imports.contains(&it.name))
            .for_each(|it| _ = pools.string(&it.name));
        let functions: Vec<_> = functions.iter().map(|function| pools.function(function)).collect();
        let subobjects: Vec<_> =
            self.library.subobjects.iter().map(|subobject| pools.subobject(subobject)).collect();
        let function_words = FUNCTION_WORDS + if self.follows(Version(1, 8)) { 2 } else { 0 };
        let mut parts = vec![
            (part::STRINGS, pools.strings.items),
            (part::RESOURCES, table(&resources, RESOURCE_WORDS)),
            (part::FUNCTIONS, table(&functions, function_words)),
            (part::LISTS, as_bytes(pools.lists.items)),
            (part::BYTES, pools.bytes.items),
            (part::SUBOBJECTS, table(&subobjects, SUBOBJECT_WORDS)),
        ];
        parts.retain(|(_, data)| !data.is_empty());
        let mut writer = Writer::new(out);
        writer.words(&[VERSION, parts.len() as u32]);
        let offsets = writer.reserve(parts.len());
        for (index, (kind, mut data)) in (0..).zip(parts) {
            data.resize(data.len().next_multiple_of(4), 0);
            let start = writer.words(&[kind, data.len() as u32]);
            writer.bytes(&data);
            writer.patch(offsets + 4 * index, &[start]);
        }
    }
}

struct Parts<'a> {
    /// By their kinds. One that is missing is empty.
    parts: [Reader<'a>; part::SUBOBJECTS as usize + 1],
    /// How many more bytes may be copied out of the pools, whose entries any number of records may share.
    budget: usize,
}

impl<'a> Parts<'a> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        let message =
            || format!("`RDAT` expands past the limit of {} bytes", limits::EXPANDED_REFLECTION);
        self.budget =
            self.budget.checked_sub(bytes).ok_or_else(|| self.parts[0].past_limit(message()))?;
        Ok(())
    }

    fn string(&mut self, offset: u32) -> Result<Name> {
        let name = self.parts[part::STRINGS as usize].name_at(offset)?;
        self.spend(size_of::<Name>() + name.len()).map(|()| name)
    }

    fn list(&mut self, index: u32) -> Result<Vec<u32>> {
        if index == NO_LIST {
            return Ok(Vec::new());
        }
        let (lists, start) = (&self.parts[part::LISTS as usize], index.saturating_mul(4));
        let list = lists.table(start.saturating_add(4), lists.at(start).u32()?, 4, Reader::u32)?;
        self.spend(4 * list.len()).map(|()| list)
    }

    fn names(&mut self, index: u32) -> Result<Vec<Name>> {
        self.list(index)?.into_iter().map(|offset| self.string(offset)).collect()
    }

    /// The first `N` words of each record, with zeros for those that a shorter record lacks.
    fn table<const N: usize>(&self, kind: u32, least_words: usize) -> Result<Vec<[u32; N]>> {
        let part = &self.parts[kind as usize];
        if part.remaining() == 0 {
            return Ok(Vec::new());
        }
        let [count, stride] = part.at(0).words()?;
        if (stride as usize) < 4 * least_words {
            return Err(part.error("the records of a table in `RDAT` are too short"));
        }
        part.table(8, count, stride as usize, |record| {
            let mut words = [0; N];
            words
                .iter_mut()
                .take(stride as usize / 4)
                .try_for_each(|word| record.u32().map(|it| *word = it))?;
            Ok(words)
        })
    }

    fn function(&mut self, record: [u32; FUNCTION_WORDS + 1]) -> Result<FunctionSummary> {
        let [
            symbol,
            _,
            resources,
            imports,
            kind,
            payload_bytes,
            attribute_bytes,
            low,
            high,
            stages,
            model,
            waves,
        ] = record;
        Ok(FunctionSummary {
            symbol: self.string(symbol)?,
            kind: ShaderKind::decode(kind, self.parts[part::FUNCTIONS as usize].file_offset())?,
            resources: self.list(resources)?,
            imports: self.names(imports)?,
            payload_bytes,
            attribute_bytes,
            features: Features::from_bits_retain(u64::from(high) << 32 | u64::from(low)),
            stages,
            model: Version(MODEL_MAJOR.get(model) as u8, MODEL_MINOR.get(model) as u8),
            wave_sizes: [waves as u8, (waves >> 8) as u8],
        })
    }

    fn subobject(&mut self, [kind, name, a, b, c, d]: [u32; SUBOBJECT_WORDS]) -> Result<Subobject> {
        let data = match kind {
            kind::STATE_OBJECT_CONFIG => SubobjectData::StateObjectConfig { flags: a },
            kind::GLOBAL_ROOT_SIGNATURE | kind::LOCAL_ROOT_SIGNATURE => {
                let data = self.parts[part::BYTES as usize].at(a).bytes(b as usize)?;
                self.spend(data.len())?;
                SubobjectData::RootSignature {
                    is_local: kind == kind::LOCAL_ROOT_SIGNATURE,
                    data: data.to_vec(),
                }
            }
            kind::ASSOCIATION => {
                SubobjectData::Association { subobject: self.string(a)?, exports: self.names(b)? }
            }
            kind::SHADER_CONFIG => {
                SubobjectData::ShaderConfig { payload_bytes: a, attribute_bytes: b }
            }
            kind::PIPELINE_CONFIG => SubobjectData::PipelineConfig { recursion: a, flags: None },
            kind::PIPELINE_CONFIG_1 => {
                SubobjectData::PipelineConfig { recursion: a, flags: Some(b) }
            }
            kind::HIT_GROUP => SubobjectData::HitGroup {
                is_procedural: a != 0,
                shaders: [self.string(b)?, self.string(c)?, self.string(d)?],
            },
            _ => {
                return Err(self.parts[part::SUBOBJECTS as usize]
                    .error(format!("unknown kind of subobject {kind}")));
            }
        };
        Ok(Subobject { name: self.string(name)?, data })
    }
}

impl RuntimeData {
    pub fn read(chunk: Chunk<'_>) -> Result<RuntimeData> {
        let whole = chunk.reader();
        let empty = std::array::from_fn(|_| Reader::new(&[], chunk.offset));
        let mut parts = Parts { parts: empty, budget: limits::EXPANDED_REFLECTION as usize };
        for offset in whole.table(8, whole.at(4).u32()?, 4, Reader::u32)? {
            let mut part = whole.at(offset);
            let [kind, size] = part.words()?;
            let data = part.block(size as usize)?;
            if let Some(slot) = parts.parts.get_mut(kind as usize) {
                *slot = data;
            }
        }
        let functions = parts.table(part::FUNCTIONS, FUNCTION_WORDS)?;
        let subobjects = parts.table(part::SUBOBJECTS, SUBOBJECT_WORDS)?;
        Ok(RuntimeData {
            functions: functions
                .into_iter()
                .map(|record| parts.function(record))
                .collect::<Result<_>>()?,
            subobjects: subobjects
                .into_iter()
                .map(|record| parts.subobject(record))
                .collect::<Result<_>>()?,
        })
    }
}
