//! The types of variables, as a PDB and a `DBUG` comment describe them.

use std::ops::Range;

use ferrofx_base::{IdVec, Name};
use ferrofx_d3d::debug as pdb;
use ferrofx_d3d::sm1::constant_table::{Base, Class, ConstantType, TypeIndex};
use ferrofx_ir::debug::components;
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{Majority, Scalar, ScalarClass, Type, TypeId, TypeTable};
use rustc_hash::FxHashMap;

/// A PDB's types say where each number lies. The layout is a debugger's own affair, and so is tight; but that of a
/// variable in an indexable temporary must be that of its registers.
pub(crate) struct PdbTypes<'a> {
    table: &'a TypeTable,
    layout: Layout,
    ids: FxHashMap<TypeId, pdb::TypeId>,
    bytes: FxHashMap<TypeId, Vec<Range<u32>>>,
}

impl<'a> PdbTypes<'a> {
    pub(crate) fn new(table: &'a TypeTable, packing: Packing) -> PdbTypes<'a> {
        PdbTypes {
            table,
            layout: Layout::new(packing),
            ids: Default::default(),
            bytes: Default::default(),
        }
    }

    /// A patch is an array.
    pub(crate) fn size(&mut self, ty: TypeId) -> u32 {
        match self.table.get(ty) {
            Type::Patch { element, points, .. } => {
                self.layout.stride(self.table, element).saturating_mul(points)
            }
            _ => self.layout.size(self.table, ty),
        }
    }

    /// Objects are left out of structs, and are otherwise `void`. So is whatever is too large.
    pub(crate) fn add(
        &mut self,
        ty: TypeId,
        out: &mut IdVec<pdb::TypeId, pdb::Type>,
    ) -> pdb::TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let (table, bytes) = (self.table, self.size(ty));
        let described = match table.get(ty) {
            _ if !(1..=pdb::LARGEST_TYPE).contains(&bytes) => pdb::Type::Void,
            Type::Scalar(scalar) => pdb::Type::Scalar(scalar),
            Type::Vector(scalar, lanes) => pdb::Type::Vector(scalar, lanes),
            Type::Matrix { scalar, rows, columns, majority } => {
                let vector = TypeId::vector(scalar, majority.vectors_and_lanes(rows, columns).1);
                let stride = self.layout.stride(table, vector);
                pdb::Type::Matrix { scalar, rows, columns, majority, stride, bytes }
            }
            Type::Array { element, .. } | Type::Patch { element, .. } => {
                let stride = self.layout.stride(table, element);
                pdb::Type::Array { element: self.add(element, out), stride, bytes }
            }
            Type::Struct(id) => {
                let mut fields = Vec::new();
                for (at, field) in table.structs[id].fields.iter().enumerate() {
                    if self.layout.size(table, field.ty) > 0 {
                        let (name, offset) = (field.name.clone(), self.layout.field(table, id, at));
                        fields.push(pdb::Field { name, ty: self.add(field.ty, out), offset });
                    }
                }
                pdb::Type::Struct { name: table.structs[id].name.clone(), fields, bytes }
            }
            _ => pdb::Type::Void,
        };
        *self.ids.entry(ty).or_insert(out.push(described))
    }

    /// The bytes of each component of a type that is not too large. An object has none.
    pub(crate) fn component_bytes(&mut self, ty: TypeId) -> &[Range<u32>] {
        let (table, layout) = (self.table, &mut self.layout);
        self.bytes.entry(ty).or_insert_with(|| {
            let (element, count) = match table.get(ty) {
                Type::Patch { element, points, .. } => (element, points),
                _ => (ty, 1),
            };
            let (stride, mut numbers) = (layout.stride(table, element), Vec::new());
            for start in (0..count).map(|at| at * stride) {
                layout.component_offsets(table, element, |scalar, byte| {
                    numbers.push(start + byte..start + byte + scalar.width() / 8);
                });
            }
            let mut numbers = numbers.into_iter();
            let bytes =
                |ty: TypeId| ty.numeric_scalar().and_then(|_| numbers.next()).unwrap_or(0..0);
            components(table, ty).into_iter().map(bytes).collect()
        })
    }
}

/// The byte of an indexable temporary at which a component lies.
pub(crate) fn byte_in_array(stored: &ferrofx_ir::debug::Stored) -> u32 {
    stored.row * REGISTER_BYTES + 4 * u32::from(stored.lane)
}

/// The types of a `DBUG` comment, which counts components and not bytes.
#[derive(Default)]
pub(crate) struct CommentTypes {
    pub types: IdVec<TypeIndex, ConstantType>,
    ids: FxHashMap<TypeId, TypeIndex>,
}

impl CommentTypes {
    pub(crate) fn add(&mut self, table: &TypeTable, ty: TypeId) -> TypeIndex {
        if let Some(&index) = self.ids.get(&ty) {
            return index;
        }
        let ((element, elements), mut members) = (table.innermost(ty), Vec::<(Name, _)>::new());
        let (class, base, rows, columns) = match table.get(element) {
            Type::Scalar(scalar) => (Class::Scalar, base_of(scalar), 1, 1),
            Type::Vector(scalar, lanes) => (Class::Vector, base_of(scalar), 1, lanes.into()),
            Type::Matrix { scalar, rows, columns, majority } => {
                let class =
                    if majority == Majority::Row { Class::RowMatrix } else { Class::ColumnMatrix };
                (class, base_of(scalar), rows.into(), columns.into())
            }
            Type::Struct(id) => {
                let fields = table.structs[id].fields.iter();
                members.extend(fields.map(|field| (field.name.clone(), self.add(table, field.ty))));
                (Class::Struct, Base::Void, 1, components(table, element).len() as u16)
            }
            _ => (Class::Object, Base::Unsupported, 1, 1),
        };
        let described =
            ConstantType { class, base, rows, columns, elements: elements as u16, members };
        *self.ids.entry(ty).or_insert(self.types.push(described))
    }
}

fn base_of(scalar: Scalar) -> Base {
    match scalar.class() {
        ScalarClass::Bool => Base::Bool,
        ScalarClass::Signed | ScalarClass::Unsigned => Base::Int,
        ScalarClass::Float => Base::Float,
    }
}
