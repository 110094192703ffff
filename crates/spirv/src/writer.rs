//! The sections of a module, with its types and constants.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use crate::Environment;
use crate::types::{Id, Num, Val, ValueType};

const VERSION_1_0: u32 = 0x0001_0000;
const VERSION_1_3: u32 = 0x0001_0300;
const VERSION_1_4: u32 = 0x0001_0400;
const MAX_INSTRUCTION_WORDS: usize = 0xffff;
pub(crate) const MAX_STRING_BYTES: usize = 4096;
/// The ids that every module starts with.
pub(crate) const GLSL_STD: Id = 1;
const MAIN: Id = 2;
const FIRST_BLOCK: Id = 3;

/// Instructions in the making.
#[derive(Default)]
pub(crate) struct Section {
    words: Vec<u32>,
    /// An instruction was too long for its length field.
    overflowed: bool,
}

impl Section {
    fn with_capacity(words: usize) -> Section {
        Section { words: Vec::with_capacity(words), overflowed: false }
    }

    #[inline]
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_parts(op, operands, &[]);
    }

    #[inline]
    pub fn push_parts(&mut self, op: Op, head: &[u32], tail: &[u32]) {
        let length = 1 + head.len() + tail.len();
        self.overflowed |= length > MAX_INSTRUCTION_WORDS;
        // Word by word, since a call to `memcpy` costs more than these few moves.
        self.words.reserve(length);
        self.words.push((length as u32) << 16 | op as u32);
        head.iter().chain(tail).for_each(|&word| self.words.push(word));
    }

    fn push_string(&mut self, op: Op, head: &[u32], text: &str, tail: &[u32]) {
        let text = text.split('\0').next().unwrap_or_default();
        let (whole, rest) =
            text.as_bytes()[..text.floor_char_boundary(MAX_STRING_BYTES)].as_chunks();
        let start = self.words.len();
        self.push(op, head);
        self.words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
        self.words.extend_from_slice(tail);
        self.words[start] = ((self.words.len() - start) as u32) << 16 | op as u32;
    }
}

/// Where in the globals an array's length stands.
#[derive(Clone, Copy)]
pub(crate) struct ArrayLength(usize);

pub(crate) struct Writer {
    next_id: Id,
    keep_names: bool,
    capabilities: SmallVec<[u32; 8]>,
    pub extensions: SmallVec<[&'static str; 2]>,
    /// Mesh shaders and ray tracing need SPIR-V 1.4, where an entry point lists every global variable.
    pub is_1_4: bool,
    /// The version of SPIR-V, where the caller has fixed it.
    pub minor_version: Option<u32>,
    /// The shader model that the module states, as in 620 for 6.2.
    pub source: Option<u32>,
    debug_printf: Option<Id>,
    debug_info: Option<Id>,
    /// The function in the making, and its first block.
    function: (Id, Id),
    /// In a library, the entry points and functions before it.
    entry_points: Section,
    functions: Section,
    /// The input and output variables.
    interface: SmallVec<[Id; 16]>,
    modes: Section,
    strings: Section,
    names: Section,
    decorations: Section,
    globals: Section,
    locals: Section,
    /// What must be in the first block, after its variables.
    pub prologue: Section,
    pub code: Section,
    /// The block that `code` ends in.
    pub block: Id,
    numeric_types: [[Id; 4]; Num::COUNT],
    scalars: FxHashMap<(Num, u64), Id>,
    /// Other types and constants, by their opcode and operands.
    interned: FxHashMap<SmallVec<[u32; 8]>, Id>,
}

impl Writer {
    pub fn new(instructions: usize, keep_names: bool) -> Writer {
        Writer {
            next_id: FIRST_BLOCK + 1,
            keep_names,
            capabilities: SmallVec::from_slice(&[Capability::Shader as u32]),
            extensions: SmallVec::new(),
            is_1_4: false,
            minor_version: None,
            source: None,
            debug_printf: None,
            debug_info: None,
            function: (MAIN, FIRST_BLOCK),
            entry_points: Section::default(),
            functions: Section::default(),
            interface: SmallVec::new(),
            modes: Section::default(),
            strings: Section::default(),
            names: Section::with_capacity(128),
            decorations: Section::with_capacity(128),
            globals: Section::with_capacity(256 + instructions),
            locals: Section::default(),
            prologue: Section::default(),
            code: Section::with_capacity(64 + instructions * 12),
            block: FIRST_BLOCK,
            numeric_types: Default::default(),
            scalars: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            interned: FxHashMap::with_capacity_and_hasher(28, Default::default()),
        }
    }

    #[inline]
    pub fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn capability(&mut self, capability: Capability) {
        self.numbered_capability(capability as u32);
    }

    /// For one that is newer than the `spirv` crate, as is a numbered mode.
    pub fn numbered_capability(&mut self, capability: u32) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn extension(&mut self, name: &'static str, capability: Capability) {
        self.capability(capability);
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.numbered_mode(mode as u32, operands);
    }

    pub fn numbered_mode(&mut self, mode: u32, operands: &[u32]) {
        self.modes.push_parts(Op::ExecutionMode, &[self.function.0, mode], operands);
    }

    /// The set of extended instructions that prints.
    pub fn debug_printf(&mut self) -> Id {
        let id = self.debug_printf.unwrap_or_else(|| self.id());
        *self.debug_printf.insert(id)
    }

    /// The set of extended instructions for debuggers.
    pub fn debug_info(&mut self) -> Id {
        self.debug_info.unwrap_or_else(|| {
            self.extension("SPV_KHR_non_semantic_info", Capability::Shader);
            let id = self.id();
            *self.debug_info.insert(id)
        })
    }

    pub fn function_id(&self) -> Id {
        self.function.0
    }

    pub fn string(&mut self, text: &str) -> Id {
        let id = self.id();
        self.strings.push_string(Op::String, &[id], text, &[]);
        id
    }

    /// `file` is the string of its name.
    pub fn embed_source(&mut self, file: Id, mut text: &str) {
        let first = [spirv::SourceLanguage::HLSL as u32, self.source.unwrap_or(0), file];
        let (mut op, mut head) = (Op::Source, &first[..]);
        while !text.is_empty() {
            let part;
            (part, text) = text.split_at(text.floor_char_boundary(MAX_STRING_BYTES));
            self.strings.push_string(op, head, part, &[]);
            (op, head) = (Op::SourceContinued, &[]);
        }
    }

    pub fn name(&mut self, id: Id, name: &str) {
        if self.keep_names && !name.is_empty() {
            self.names.push_string(Op::Name, &[id], name, &[]);
        }
    }

    pub fn member_name(&mut self, id: Id, member: u32, name: &str) {
        if self.keep_names {
            self.names.push_string(Op::MemberName, &[id, member], name, &[]);
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.push_parts(Op::Decorate, &[id, decoration as u32], operands);
    }

    pub fn decorate_with_text(&mut self, id: Id, decoration: Decoration, text: &str) {
        self.decorations.push_string(Op::DecorateString, &[id, decoration as u32], text, &[]);
    }

    pub fn decorate_with_id(&mut self, id: Id, decoration: Decoration, other: Id) {
        self.decorations.push(Op::DecorateId, &[id, decoration as u32, other]);
    }

    pub fn decorate_member(
        &mut self,
        id: Id,
        member: u32,
        decoration: Decoration,
        operands: &[u32],
    ) {
        self.decorations.push_parts(Op::MemberDecorate, &[id, member, decoration as u32], operands);
    }

    #[inline]
    pub fn ty(&mut self, shape: ValueType) -> Id {
        match self.numeric_types[shape.num as usize][shape.lanes() - 1] {
            0 => self.declare_numeric(shape),
            id => id,
        }
    }

    pub fn has_type(&self, num: Num) -> bool {
        self.numeric_types[num as usize][0] != 0
    }

    #[cold]
    fn declare_numeric(&mut self, shape: ValueType) -> Id {
        let id = match shape.num {
            _ if shape.lanes() > 1 => {
                let lane = self.ty(shape.num.into());
                self.distinct_type(Op::TypeVector, &[lane, shape.lanes() as u32])
            }
            Num::Bool => self.distinct_type(Op::TypeBool, &[]),
            Num::Uint => self.distinct_type(Op::TypeInt, &[32, 0]),
            Num::Int => self.distinct_type(Op::TypeInt, &[32, 1]),
            Num::Float => self.distinct_type(Op::TypeFloat, &[32]),
            Num::Double => {
                self.capability(Capability::Float64);
                self.distinct_type(Op::TypeFloat, &[64])
            }
            Num::Half => {
                self.capability(Capability::Float16);
                self.distinct_type(Op::TypeFloat, &[16])
            }
            Num::Uint16 | Num::Int16 => {
                self.capability(Capability::Int16);
                self.distinct_type(Op::TypeInt, &[16, (shape.num == Num::Int16).into()])
            }
            Num::Uint64 | Num::Int64 => {
                self.capability(Capability::Int64);
                self.distinct_type(Op::TypeInt, &[64, (shape.num == Num::Int64).into()])
            }
        };
        self.numeric_types[shape.num as usize][shape.lanes() - 1] = id;
        id
    }

    /// A type that is shared with no other use, so that it can be decorated.
    pub fn distinct_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        self.globals.push_parts(op, &[id], operands);
        id
    }

    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.intern(op, operands, |writer| writer.distinct_type(op, operands))
    }

    #[inline]
    fn intern(&mut self, op: Op, operands: &[u32], declare: impl FnOnce(&mut Self) -> Id) -> Id {
        let mut key = SmallVec::from_slice(operands);
        key.push(op as u32);
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = declare(self);
        self.interned.insert(key, id);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.shared_type(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.uint(length).id;
        self.shared_type(Op::TypeArray, &[element, length])
    }

    /// An array whose length `lengthen` can change later.
    pub fn growing_array(&mut self, element: Id, length: u32) -> (Id, ArrayLength) {
        let ty = self.ty(Num::Int.into());
        let constant = self.global(Op::Constant, ty, &[length]);
        let length = ArrayLength(self.globals.words.len() - 1);
        (self.distinct_type(Op::TypeArray, &[element, constant]), length)
    }

    /// Adds elements until there are `needed`, if `spare` has enough to give.
    pub fn lengthen(&mut self, length: ArrayLength, needed: u64, spare: &mut u32) -> bool {
        let length = &mut self.globals.words[length.0];
        let more = needed.saturating_sub((*length).into());
        let fits = more <= (*spare).into();
        if fits {
            (*length, *spare) = (*length + more as u32, *spare - more as u32);
        }
        fits
    }

    /// An array for a buffer block. Without a length, it reaches the buffer's end.
    pub fn strided_array(&mut self, element: Id, length: Option<u32>, stride: u32) -> Id {
        let length = length.map(|length| self.uint(length).id);
        self.intern(Op::TypeArray, &[element, length.unwrap_or(0), stride], |writer| {
            let id = match length {
                Some(length) => writer.distinct_type(Op::TypeArray, &[element, length]),
                None => writer.distinct_type(Op::TypeRuntimeArray, &[element]),
            };
            writer.decorate(id, Decoration::ArrayStride, &[stride]);
            id
        })
    }

    #[inline]
    pub fn scalar(&mut self, num: Num, bits: u64) -> Val {
        let id = match self.scalars.get(&(num, bits)) {
            Some(&id) => id,
            None => self.declare_scalar(num, bits),
        };
        Val { id, shape: num.into() }
    }

    fn declare_scalar(&mut self, num: Num, bits: u64) -> Id {
        // A signed constant fills its word with its sign.
        let low = if num == Num::Int16 { bits as i16 as u32 } else { bits as u32 };
        let words = [low, (bits >> 32) as u32];
        let (op, words) = match num {
            Num::Bool if bits == 0 => (Op::ConstantFalse, &words[..0]),
            Num::Bool => (Op::ConstantTrue, &words[..0]),
            Num::Double | Num::Uint64 | Num::Int64 => (Op::Constant, &words[..]),
            Num::Half | Num::Uint16 | Num::Int16 | Num::Uint | Num::Int | Num::Float => {
                (Op::Constant, &words[..1])
            }
        };
        let ty = self.ty(num.into());
        let id = self.global(op, ty, words);
        self.scalars.insert((num, bits), id);
        id
    }

    pub fn constant(&mut self, num: Num, lanes: &[u64]) -> Val {
        if let &[bits] = lanes {
            return self.scalar(num, bits);
        }
        let shape = num.by(lanes.len());
        let mut operands = SmallVec::<[Id; 5]>::from_slice(&[self.ty(shape)]);
        operands.extend(lanes.iter().map(|&bits| self.scalar(num, bits).id));
        let op = Op::ConstantComposite;
        let id =
            self.intern(op, &operands, |writer| writer.global(op, operands[0], &operands[1..]));
        Val { id, shape }
    }

    /// A constant or a variable outside the function.
    pub fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.globals.push_parts(op, &[ty, id], operands);
        id
    }

    pub fn variable(&mut self, class: StorageClass, ty: Id, initial: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer(class, ty), self.id());
        let section =
            if class == StorageClass::Function { &mut self.locals } else { &mut self.globals };
        section.push_parts(Op::Variable, &[pointer, id, class as u32], initial.as_slice());
        if matches!(class, StorageClass::Input | StorageClass::Output)
            || self.is_1_4 && class != StorageClass::Function
        {
            self.interface.push(id);
        }
        id
    }

    /// Appends an instruction that has a result.
    #[inline]
    pub fn result(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.code.push_parts(op, &[ty, id], operands);
        id
    }

    pub fn start_block(&mut self, label: Id) {
        self.code.push(Op::Label, &[label]);
        self.block = label;
    }

    /// Ends one entry point of a library, and starts the next. That one lists the variables that are `shared` too.
    pub fn next_function(
        &mut self,
        model: ExecutionModel,
        name: &str,
        shared: impl Fn(Id) -> bool,
    ) {
        let (void, signature) = self.function_type();
        let (function, first_block) = self.function;
        self.name(function, name);
        self.entry_points.push_string(
            Op::EntryPoint,
            &[model as u32, function],
            name,
            &self.interface,
        );
        self.functions.push(Op::Function, &[void, function, 0, signature]);
        self.functions.push(Op::Label, &[first_block]);
        for section in [&mut self.locals, &mut self.prologue, &mut self.code] {
            self.functions.words.append(&mut section.words);
        }
        self.functions.push(Op::Return, &[]);
        self.functions.push(Op::FunctionEnd, &[]);
        self.interface.retain(|id| shared(*id));
        self.function = (self.id(), self.id());
        self.block = self.function.1;
    }

    fn function_type(&mut self) -> (Id, Id) {
        let void = self.shared_type(Op::TypeVoid, &[]);
        (void, self.shared_type(Op::TypeFunction, &[void]))
    }

    /// Joins the sections, unless an instruction is too long for SPIR-V.
    pub fn finish(
        mut self,
        environment: Environment,
        model: ExecutionModel,
        name: &str,
    ) -> Option<Vec<u32>> {
        let ((void, signature), (function, first_block)) = (self.function_type(), self.function);
        self.name(function, name);
        if let Some(model) = self.source {
            self.strings.push(Op::Source, &[spirv::SourceLanguage::HLSL as u32, model]);
        }
        let before = [
            &self.modes,
            &self.strings,
            &self.names,
            &self.decorations,
            &self.globals,
            &self.functions,
        ];
        let inside = [&self.locals, &self.prologue, &self.code];
        let sections = || before.iter().chain(&inside);
        let mut out =
            Section::with_capacity(128 + sections().map(|it| it.words.len()).sum::<usize>());
        let version = match environment {
            _ if let Some(minor) = self.minor_version => VERSION_1_0 | minor << 8,
            _ if self.is_1_4 => VERSION_1_4,
            Environment::Vulkan1_1 => VERSION_1_3,
            _ => VERSION_1_0,
        };
        out.words.extend([spirv::MAGIC_NUMBER, version, 0, self.next_id, 0]);
        for &capability in &self.capabilities {
            out.push(Op::Capability, &[capability]);
        }
        for extension in &self.extensions {
            out.push_string(Op::Extension, &[], extension, &[]);
        }
        out.push_string(Op::ExtInstImport, &[GLSL_STD], "GLSL.std.450", &[]);
        if let Some(id) = self.debug_printf {
            out.push_string(Op::ExtInstImport, &[id], "NonSemantic.DebugPrintf", &[]);
        }
        if let Some(id) = self.debug_info {
            out.push_string(Op::ExtInstImport, &[id], "NonSemantic.Shader.DebugInfo.100", &[]);
        }
        let addressing = match self.has_capability(Capability::PhysicalStorageBufferAddresses) {
            true => spirv::AddressingModel::PhysicalStorageBuffer64,
            false => spirv::AddressingModel::Logical,
        };
        let memory_model = [addressing as u32, spirv::MemoryModel::GLSL450 as u32];
        out.push(Op::MemoryModel, &memory_model);
        out.words.extend_from_slice(&self.entry_points.words);
        out.push_string(Op::EntryPoint, &[model as u32, function], name, &self.interface);
        before.iter().for_each(|section| out.words.extend_from_slice(&section.words));
        out.push(Op::Function, &[void, function, 0, signature]);
        out.push(Op::Label, &[first_block]);
        inside.iter().for_each(|section| out.words.extend_from_slice(&section.words));
        out.push(Op::Return, &[]);
        out.push(Op::FunctionEnd, &[]);
        (!sections().any(|section| section.overflowed)).then_some(out.words)
    }
}
