//! `!dx.typeAnnotations`: the names, offsets and source types of the fields of LLVM's structs.

use ferrofx_base::limits;
use ferrofx_bitcode::{MetaId, Module, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::node::{Node, Operands};
use super::{ANNOTATIONS, COLUMN_MAJOR, ROW_MAJOR, STRUCT_ANNOTATIONS, field_tag};
use crate::Result;
use crate::dxil::{BitField, ComponentType, Field, FieldType, Struct};

pub(super) fn encode(module: &mut Module, structs: &[Struct], types: &[TypeId]) {
    if structs.is_empty() {
        return;
    }
    let (mut list, mut seen) = (Operands::default(), FxHashSet::default());
    list.words(module, &[STRUCT_ANNOTATIONS]);
    for (layout, &ty) in structs.iter().zip(types).filter(|(_, ty)| seen.insert(**ty)) {
        let mut record = Operands::default();
        record.words(module, &[layout.bytes]);
        record.0.extend(layout.fields.iter().map(|field| encode_field(module, field)));
        let witness = module.undef(ty);
        list.0.extend([module.metadata.value(witness), record.finish(module)]);
    }
    let list = list.finish(module);
    module.metadata.set_named(ANNOTATIONS, &[list]);
}

fn encode_field(module: &mut Module, field: &Field) -> MetaId {
    let mut tags = Operands::default();
    if !field.name.is_empty() {
        tags.tag(module, field_tag::NAME, |it| it.metadata.string(field.name.as_bytes()));
    }
    if let FieldType::Matrix { rows, columns, is_row_major, .. } = field.ty {
        let order = if is_row_major { ROW_MAJOR } else { COLUMN_MAJOR };
        tags.tag(module, field_tag::MATRIX, |it| {
            it.meta_i32s(&[rows.into(), columns.into(), order])
        });
    }
    tags.words(module, &[field_tag::OFFSET, field.offset]);
    if let Some((component, ..)) = field.ty.numbers() {
        tags.words(module, &[field_tag::COMPONENT, component as u32]);
    }
    if field.is_used {
        tags.tag(module, field_tag::USED, |it| it.meta_i1(true));
    }
    if let (FieldType::Scalar(component), false) = (field.ty, field.bit_fields.is_empty()) {
        let records = field.bit_fields.iter().map(|BitField { name, offset, width }| {
            let mut record = Operands::default();
            record.tag(module, field_tag::NAME, |it| it.metadata.string(name.as_bytes()));
            record.words(
                module,
                &[field_tag::OFFSET, *offset, field_tag::COMPONENT, component as u32],
            );
            record.words(module, &[field_tag::WIDTH, *width]);
            record.finish(module)
        });
        let records = Operands(records.collect());
        tags.tag(module, field_tag::BIT_FIELDS, |it| records.finish(it));
    }
    if let FieldType::Vector(_, lanes) = field.ty {
        tags.words(module, &[field_tag::LANES, lanes.into()]);
    }
    tags.finish(module)
}

/// Every struct that a module annotates. A description has only those of buffers.
pub fn annotated_structs(module: &Module) -> Result<Vec<Struct>> {
    let mut layouts = Layouts::new(Node { module, id: MetaId::NULL, offset: 0 });
    for ty in Vec::from_iter(layouts.records.keys().copied()) {
        layouts.of(ty)?;
    }
    Ok(layouts.structs)
}

/// Reads the structs that are asked for, each once.
pub(super) struct Layouts<'a> {
    records: FxHashMap<TypeId, Node<'a>>,
    /// The place in `structs` of each that has been read, and how deep it nests.
    places: FxHashMap<TypeId, (usize, usize)>,
    /// How many more members may be met. Reflection copies those of a struct for each buffer and field that has it.
    budget: usize,
    pub structs: Vec<Struct>,
}

impl<'a> Layouts<'a> {
    pub fn new(root: Node<'a>) -> Self {
        let mut records = FxHashMap::default();
        for list in
            root.named(ANNOTATIONS).filter(|it| it.at(0).word().ok() == Some(STRUCT_ANNOTATIONS))
        {
            for at in (1..list.operands().len()).step_by(2) {
                records.extend(list.at(at).ty().map(|ty| (ty, list.at(at + 1))));
            }
        }
        Layouts {
            records,
            places: FxHashMap::default(),
            budget: limits::BYTECODE_RECORDS,
            structs: Vec::new(),
        }
    }

    /// None for a type that has no annotation.
    pub fn of(&mut self, ty: TypeId) -> Result<Option<usize>> {
        let record = self.records.get(&ty).copied();
        record.map(|record| Ok(self.nested(ty, record, 0)?.0)).transpose()
    }

    fn nested(&mut self, ty: TypeId, record: Node<'a>, depth: usize) -> Result<(usize, usize)> {
        let members = record.module.types.fields(ty).len();
        self.budget = self
            .budget
            .checked_sub(members)
            .ok_or_else(|| record.past_limit("members", limits::BYTECODE_RECORDS))?;
        let known = self.places.get(&ty).copied();
        if depth + known.map_or(0, |(_, height)| height) > limits::BYTECODE_TYPE_DEPTH {
            return Err(record.past_limit("levels of structs", limits::BYTECODE_TYPE_DEPTH));
        } else if let Some(known) = known {
            return Ok(known);
        }
        let (types, mut height) = (&record.module.types, 0);
        let mut fields = Vec::with_capacity(types.fields(ty).len());
        for (&field, tags) in types.fields(ty).iter().zip(record.operands().skip(1)) {
            fields.push(self.field(field, tags, depth, &mut height)?);
        }
        let name = types.struct_name(ty).unwrap_or_default().into();
        self.structs.push(Struct { name, bytes: record.at(0).word().unwrap_or(0), fields });
        let place = (self.structs.len() - 1, height);
        self.places.insert(ty, place);
        Ok(place)
    }

    fn field(
        &mut self,
        mut ty: TypeId,
        tags: Node<'a>,
        depth: usize,
        height: &mut usize,
    ) -> Result<Field> {
        let (types, mut lengths) = (&tags.module.types, SmallVec::<[u32; 2]>::new());
        while let Type::Array { element, len } = types[ty] {
            if lengths.len() > limits::BYTECODE_TYPE_DEPTH {
                return Err(tags.error("an array of too many dimensions"));
            }
            lengths.push(len);
            ty = element;
        }
        let component = tags.tagged(field_tag::COMPONENT).map(Node::coded).transpose()?;
        let component = component.unwrap_or(ComponentType::Invalid);
        let ty = match (tags.tagged(field_tag::MATRIX), &types[ty]) {
            (Some(matrix), stored) => {
                let [rows @ 1..=4, columns @ 1..=4, order] = matrix.words()? else {
                    return Err(tags.error("a matrix of a bad size"));
                };
                let vectors = if order == ROW_MAJOR { rows } else { columns };
                // It is one vector, an array of them, or a struct that holds such an array.
                if vectors > 1 && !matches!(stored, Type::Struct(_)) {
                    lengths.pop();
                }
                let (rows, columns) = (rows as u8, columns as u8);
                FieldType::Matrix { component, rows, columns, is_row_major: order == ROW_MAJOR }
            }
            (None, &Type::Vector { len, .. }) => {
                let lanes =
                    u8::try_from(len).map_err(|_| tags.error("a vector of too many lanes"))?;
                FieldType::Vector(component, lanes)
            }
            (None, Type::Struct(_)) => {
                // An empty struct has no annotation.
                let record =
                    self.records.get(&ty).copied().unwrap_or(Node { id: MetaId::NULL, ..tags });
                let (place, inner) = self.nested(ty, record, depth + 1)?;
                *height = (*height).max(inner + 1);
                FieldType::Struct(place)
            }
            (None, _) => FieldType::Scalar(component),
        };
        let bit_field = |record: Node<'a>| {
            Ok(BitField {
                name: record
                    .tagged(field_tag::NAME)
                    .map(Node::bounded_name)
                    .transpose()?
                    .unwrap_or_default(),
                offset: record.tagged_word(field_tag::OFFSET)?.unwrap_or(0),
                width: record.tagged_word(field_tag::WIDTH)?.unwrap_or(0),
            })
        };
        let bit_fields = tags.tagged(field_tag::BIT_FIELDS).into_iter().flat_map(Node::operands);
        Ok(Field {
            bit_fields: bit_fields
                .take(u64::BITS as usize)
                .map(bit_field)
                .collect::<Result<_>>()?,
            name: tags
                .tagged(field_tag::NAME)
                .map(Node::bounded_name)
                .transpose()?
                .unwrap_or_default(),
            offset: tags.tagged_word(field_tag::OFFSET)?.unwrap_or(0),
            ty,
            lengths,
            is_used: tags.tagged_word(field_tag::USED)?.is_some_and(|it| it != 0),
        })
    }
}
