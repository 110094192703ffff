//! Writes all of a module but the bodies of its functions.

use rustc_hash::FxHashMap;

use super::abbreviations::Shared;
use super::numbering::{Numbering, is_data};
use super::stream::{Abbreviation, Stream, is_char6};
use crate::codes::Field::{self, Array, Char6, Fixed, Literal};
use crate::codes::{self, attribute, block, constant, entry, metadata, types};
use crate::model::debug::Form;
use crate::{
    AttributeFlags, AttributeGroup, AttributeTarget, ConstId, Constant, DebugField, DebugKind,
    Linkage, List, Meta, Module, Type, TypeId, Value,
};

pub(super) fn write(
    stream: &mut Stream,
    module: &Module,
    numbering: &Numbering,
    shared: &Shared,
    with_bodies: bool,
) {
    let mut tables = Tables { stream, module, numbering, shared, record: Vec::with_capacity(64) };
    tables.attributes();
    tables.types();
    tables.stream.record(codes::module::TRIPLE, module.triple.as_bytes());
    tables.stream.record(codes::module::DATA_LAYOUT, module.data_layout.as_bytes());
    tables.globals();
    tables.functions(with_bodies);
    tables.constants(&numbering.constant_order);
    tables.metadata();
    if numbering.has_attachments {
        tables.metadata_kinds();
    }
    tables.symbols();
}

/// A function's own constants.
pub(super) fn write_constants(
    stream: &mut Stream,
    module: &Module,
    numbering: &Numbering,
    shared: &Shared,
    constants: &[ConstId],
) {
    Tables { stream, module, numbering, shared, record: Vec::new() }.constants(constants);
}

struct Tables<'a> {
    stream: &'a mut Stream,
    module: &'a Module,
    numbering: &'a Numbering,
    shared: &'a Shared,
    record: Vec<u64>,
}

impl Tables<'_> {
    fn emit(&mut self, code: u32, operands: impl IntoIterator<Item = u64>) {
        self.record.clear();
        self.record.extend(operands);
        self.stream.record(code, &self.record);
    }

    /// Defines the open block's abbreviation at `position`.
    fn define<'f>(&mut self, position: u32, fields: &'f [Field]) -> Abbreviation<'f> {
        self.stream.define(fields);
        Abbreviation { id: entry::FIRST_ABBREVIATION + position, fields }
    }

    fn attributes(&mut self) {
        let (module, lists) = (self.module, &self.numbering.attribute_order);
        if lists.is_empty() {
            return;
        }
        let mut numbers = FxHashMap::default();
        self.stream.enter(block::ATTRIBUTE_GROUPS, 3);
        for group in lists.iter().flat_map(|&list| &module.attributes[list]) {
            let next = numbers.len() as u64 + 1;
            if *numbers.entry(group).or_insert(next) == next {
                self.attribute_group(next, group);
            }
        }
        self.stream.exit();
        self.stream.enter(block::ATTRIBUTE_LISTS, 3);
        for &list in lists {
            self.emit(attribute::LIST, module.attributes[list].iter().map(|group| numbers[group]));
        }
        self.stream.exit();
    }

    fn attribute_group(&mut self, number: u64, group: &AttributeGroup) {
        let target = match group.target {
            AttributeTarget::Result => 0,
            AttributeTarget::Parameter(index) => u64::from(index) + 1,
            AttributeTarget::Function => codes::FUNCTION_ATTRIBUTES,
        };
        let record = &mut self.record;
        record.clear();
        record.extend([number, target]);
        for (flag, _) in
            AttributeFlags::KEYWORDS.iter().filter(|(flag, _)| group.flags.contains(*flag))
        {
            record.extend([attribute::FORM_FLAG, flag.bits().trailing_zeros()].map(u64::from));
        }
        for (kind, value) in
            [(attribute::ALIGN, group.align), (attribute::DEREFERENCEABLE, group.dereferenceable)]
        {
            if value != 0 {
                record.extend([attribute::FORM_INTEGER.into(), kind.into(), value]);
            }
        }
        for (key, value) in &group.strings {
            record.push(
                if value.is_empty() { attribute::FORM_KEY } else { attribute::FORM_KEY_VALUE }
                    .into(),
            );
            record.extend(key.bytes().chain([0]).map(u64::from));
            if !value.is_empty() {
                record.extend(value.bytes().chain([0]).map(u64::from));
            }
        }
        self.stream.record(attribute::GROUP, record);
    }

    fn types(&mut self) {
        const NAME: [Field; 3] = [Literal(types::STRUCT_NAME as u64), Array, Fixed(8)];
        const NAME_CHAR6: [Field; 3] = [Literal(types::STRUCT_NAME as u64), Array, Char6];
        let (table, numbering) = (&self.module.types, self.numbering);
        let numbers = |list: List<TypeId>| table[list].iter().map(|&ty| numbering.ty(ty));
        self.stream.enter(block::TYPES, 4);
        let (name_form, char6_form) = (self.define(0, &NAME), self.define(1, &NAME_CHAR6));
        self.emit(types::COUNT, [numbering.type_order.len() as u64]);
        for &ty in &numbering.type_order {
            match table[ty] {
                Type::Void => self.emit(types::VOID, []),
                Type::Half => self.emit(types::HALF, []),
                Type::Float => self.emit(types::FLOAT, []),
                Type::Double => self.emit(types::DOUBLE, []),
                Type::Label => self.emit(types::LABEL, []),
                Type::Metadata => self.emit(types::METADATA, []),
                Type::Int(bits) => self.emit(types::INTEGER, [bits.into()]),
                Type::Pointer { pointee, space } => {
                    self.emit(types::POINTER, [numbering.ty(pointee), space.into()])
                }
                Type::Array { element, len } => {
                    self.emit(types::ARRAY, [len.into(), numbering.ty(element)])
                }
                Type::Vector { element, len } => {
                    self.emit(types::VECTOR, [len.into(), numbering.ty(element)])
                }
                Type::Function { result, parameters } => {
                    let is_variadic = 0;
                    self.emit(
                        types::FUNCTION,
                        [is_variadic, numbering.ty(result)].into_iter().chain(numbers(parameters)),
                    );
                }
                Type::Struct(ref ty) => {
                    if let Some(name) =
                        ty.name.as_deref().map(str::as_bytes).filter(|name| !name.is_empty())
                    {
                        self.stream.abbreviated(
                            if is_char6(name) { char6_form } else { name_form },
                            &[],
                            name,
                        );
                    }
                    let code = match ty.name {
                        _ if ty.opaque => types::OPAQUE,
                        Some(_) => types::NAMED_STRUCT,
                        None => types::LITERAL_STRUCT,
                    };
                    self.emit(code, [ty.packed.into()].into_iter().chain(numbers(ty.fields)));
                }
            }
        }
        self.stream.exit();
    }

    fn globals(&mut self) {
        for global in self.module.globals.iter() {
            let section = 0;
            let head = [
                self.numbering.ty(global.value_type),
                u64::from(global.space) << codes::GLOBAL_SPACE_SHIFT
                    | codes::GLOBAL_EXPLICIT_TYPE
                    | u64::from(global.constant),
                global.initializer.map_or(0, |value| self.numbering.value(value) + 1).into(),
                linkage_code(global.linkage),
                global.align.0.into(),
                section,
            ];
            // Visibility, thread-local storage, `unnamed_addr`, external initialisation, DLL storage, COMDAT.
            let tail: &[u64] = if global.unnamed_addr { &[0, 0, 1, 0, 0, 0] } else { &[] };
            self.emit(codes::module::GLOBAL, head.into_iter().chain(tail.iter().copied()));
        }
    }

    fn functions(&mut self, with_bodies: bool) {
        // Section, visibility, collector, `unnamed_addr`, prologue, DLL storage, COMDAT, prefix, personality.
        const UNUSED_FIELDS: [u64; 9] = [0; 9];
        for function in self.module.functions.iter() {
            let is_declaration = !with_bodies || function.body.is_none();
            let head = [
                self.numbering.ty(function.signature),
                if function.fast_convention { codes::FAST_CONVENTION } else { 0 },
                is_declaration.into(),
                linkage_code(if is_declaration { Linkage::External } else { function.linkage }),
                self.numbering.attributes(function.attributes),
                function.align.0.into(),
            ];
            self.emit(codes::module::FUNCTION, head.into_iter().chain(UNUSED_FIELDS));
        }
    }

    fn constants(&mut self, constants: &[ConstId]) {
        if constants.is_empty() {
            return;
        }
        self.stream.enter(block::CONSTANTS, 4);
        let mut current = None;
        for &id in constants {
            let ty = self.module.constants.ty(id);
            if current.replace(ty) != Some(ty) {
                self.stream.scalars(self.shared.set_type(), &[self.numbering.ty(ty)]);
            }
            self.constant(id);
        }
        self.stream.exit();
    }

    fn constant(&mut self, id: ConstId) {
        let (module, numbering) = (self.module, self.numbering);
        let typed =
            |&value: &Value| [numbering.ty(module.type_of(value)), numbering.value(value).into()];
        let operands = module.constants.operands(id);
        match module.constants[id] {
            Constant::Undef => self.emit(constant::UNDEF, []),
            Constant::Null | Constant::Int(0) | Constant::Float(0) => {
                self.stream.scalars(self.shared.null(), &[])
            }
            Constant::Int(_) => {
                let value = module.as_signed(id.into()).expect("an integer of an integer type");
                self.stream.scalars(self.shared.integer(), &[codes::fold_sign(value)]);
            }
            Constant::Float(bits) => self.stream.record(constant::FLOAT, &[bits]),
            Constant::Aggregate(_) if is_data(module, id) => {
                let bits = |&value| match module.as_constant(value) {
                    Some(Constant::Int(bits) | Constant::Float(bits)) => bits,
                    _ => unreachable!("data that is not a scalar"),
                };
                self.emit(constant::DATA, operands.iter().map(bits));
            }
            Constant::Aggregate(_) => {
                self.emit(
                    constant::AGGREGATE,
                    operands.iter().map(|&value| numbering.value(value).into()),
                );
            }
            Constant::Gep { inbounds, .. } => {
                let (pointee, _) =
                    module.types.pointee(module.type_of(operands[0])).expect("a pointer");
                let code = if inbounds { constant::INBOUNDS_GEP } else { constant::GEP };
                self.emit(
                    code,
                    [numbering.ty(pointee)].into_iter().chain(operands.iter().flat_map(typed)),
                );
            }
            Constant::Cast { op, value } => {
                let [ty, value] = typed(&value);
                self.stream.scalars(self.shared.constant_cast(), &[op as u64, ty, value]);
            }
        }
    }

    fn metadata(&mut self) {
        const STRING: [Field; 3] = [Literal(metadata::STRING as u64), Array, Fixed(8)];
        const NAME: [Field; 3] = [Literal(metadata::NAME as u64), Array, Fixed(8)];
        let (module, table, numbering) = (self.module, &self.module.metadata, self.numbering);
        self.stream.enter(block::METADATA, 3);
        let (string_form, name_form) = (self.define(0, &STRING), self.define(1, &NAME));
        for &id in &numbering.metadata_order {
            match table[id] {
                Meta::Null => unreachable!("null has no number"),
                Meta::String(_) => self.stream.abbreviated(
                    string_form,
                    &[],
                    table.as_bytes(id).unwrap_or_default(),
                ),
                Meta::Value(value) => {
                    let operands =
                        [numbering.ty(module.type_of(value)), numbering.value(value).into()];
                    self.stream.record(metadata::VALUE, &operands);
                }
                Meta::Debug { kind, distinct, .. } => {
                    let fields = table.debug_fields(id).map(|(info, value)| match value {
                        DebugField::Node(it) if info.form == Form::Scope => numbering.metadata(it),
                        DebugField::Node(it) => numbering.metadata_or_null(it),
                        DebugField::Number(number) => number,
                    });
                    let rest = table.numbers(id).iter().filter(|_| kind == DebugKind::Expression);
                    let all = [distinct.into()].into_iter().chain(fields).chain(rest.copied());
                    self.emit(kind as u32, all);
                }
                Meta::Node { distinct, .. } => {
                    let operands = table
                        .operands(id)
                        .iter()
                        .map(|&operand| numbering.metadata_or_null(operand));
                    self.emit(
                        if distinct { metadata::DISTINCT_NODE } else { metadata::NODE },
                        operands,
                    );
                }
            }
        }
        for named in &table.named {
            self.stream.abbreviated(name_form, &[], named.name.as_bytes());
            self.emit(
                metadata::NAMED_NODES,
                named.nodes.iter().map(|&node| numbering.metadata(node)),
            );
        }
        self.stream.exit();
    }

    fn metadata_kinds(&mut self) {
        const KIND: [Field; 4] = [Literal(metadata::KIND as u64), Field::Vbr(6), Array, Fixed(8)];
        self.stream.enter(block::METADATA, 3);
        let form = self.define(0, &KIND);
        for (kind, name) in self.module.metadata.kinds().enumerate() {
            self.stream.abbreviated(form, &[kind.0.into()], name.as_bytes());
        }
        self.stream.exit();
    }

    fn symbols(&mut self) {
        let globals = self.module.globals.iter().map(|global| &global.name);
        let names = globals.chain(self.module.functions.iter().map(|function| &function.name));
        self.stream.enter(block::SYMBOLS, 4);
        for (name, number) in names.zip(0..).filter(|(name, _)| !name.is_empty()) {
            let form = if is_char6(name.as_bytes()) {
                self.shared.value_name_char6()
            } else {
                self.shared.value_name()
            };
            self.stream.abbreviated(form, &[number], name.as_bytes());
        }
        self.stream.exit();
    }
}

fn linkage_code(linkage: Linkage) -> u64 {
    codes::LINKAGES[linkage as usize].1
}
