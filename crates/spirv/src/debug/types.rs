//! The types of variables.

use ferrofx_base::type_names::ScalarClass;
use ferrofx_ir::debug_layout::Layouts;
use ferrofx_ir::types::{Scalar, Type, TypeId, TypeTable};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::set::{Instruction, PUBLIC};
use crate::types::Id;
use crate::writer::Writer;

const STRUCTURE: u32 = 1;

pub(super) struct Types<'a> {
    pub layouts: Layouts<'a>,
    ids: FxHashMap<TypeId, Id>,
    /// The IR does not know where a struct is declared, so all are put in the main file.
    file: Id,
    unit: Id,
}

impl<'a> Types<'a> {
    pub fn new(types: &'a TypeTable, file: Id, unit: Id) -> Self {
        Types { layouts: Layouts::new(types), ids: FxHashMap::default(), file, unit }
    }

    /// It recurses only as deeply as types may nest.
    pub fn get(&mut self, w: &mut Writer, ty: TypeId) -> Id {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let id = match self.layouts.types.get(ty) {
            Type::Void => w.shared_type(Op::TypeVoid, &[]),
            Type::Scalar(scalar) => basic(w, scalar),
            Type::Vector(scalar, 1) => self.get(w, TypeId::scalar(scalar)),
            Type::Vector(scalar, lanes) => {
                self.repeated(w, Instruction::TypeVector, TypeId::scalar(scalar), lanes.into())
            }
            // RenderDoc misreads the rows of a `DebugTypeMatrix` that get their values one by one.
            Type::Matrix { scalar, rows, columns, .. } => {
                let row = TypeId::vector(scalar, columns);
                self.repeated(w, Instruction::TypeArray, row, rows.into())
            }
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                self.repeated(w, Instruction::TypeArray, element, length.max(1))
            }
            _ => self.composite(w, ty),
        };
        self.ids.insert(ty, id);
        id
    }

    fn repeated(&mut self, w: &mut Writer, kind: Instruction, element: TypeId, count: u32) -> Id {
        let operands = [self.get(w, element), w.uint(count).id];
        w.describe(kind, &operands)
    }

    /// An object has no members and no size, and by convention its name starts with `@`.
    fn composite(&mut self, w: &mut Writer, ty: TypeId) -> Id {
        let (types, [zero, tag, flags]) = (self.layouts.types, w.numbers([0, STRUCTURE, PUBLIC]));
        let (name, size, fields) = match types.get(ty) {
            Type::Struct(id) => {
                let own = &types.structs[id];
                (w.string(&own.name), w.uint(self.layouts.size(ty).bits).id, &own.fields[..])
            }
            _ => (w.string("@object"), w.describe(Instruction::None, &[]), &[][..]),
        };
        let mut operands = vec![name, tag, self.file, zero, zero, self.unit, name, size, flags];
        for (index, field) in fields.iter().enumerate() {
            let (name, inner) = (w.string(&field.name), self.get(w, field.ty));
            let [offset, size] =
                w.numbers([self.layouts.starts(ty)[index].bits, self.layouts.size(field.ty).bits]);
            let member = [name, inner, self.file, zero, zero, offset, size, flags];
            operands.push(w.describe(Instruction::TypeMember, &member));
        }
        w.describe(Instruction::TypeComposite, &operands)
    }
}

fn basic(w: &mut Writer, scalar: Scalar) -> Id {
    let encoding = match scalar.class() {
        ScalarClass::Bool => 2,
        ScalarClass::Float => 3,
        ScalarClass::Signed => 4,
        ScalarClass::Unsigned => 6,
    };
    let (name, [size, encoding, flags]) =
        (w.string(scalar.name()), w.numbers([scalar.width(), encoding, 0]));
    w.describe(Instruction::TypeBasic, &[name, size, encoding, flags])
}
