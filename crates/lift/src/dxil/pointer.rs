//! Variables in memory, and the arithmetic of pointers into them.

use ferrofx_base::{Name, Span, limits};
use ferrofx_bitcode::{Global, GlobalId, Type, TypeId, Value};
use ferrofx_d3d::dxil::GROUP_SHARED_SPACE;
use ferrofx_ir::{Kind, Local, Op, Operand, Resource, ResourceKind, Table, Ty, View};

use super::Lifter;
use super::types::{WORD, bytes_of};
use super::values::{Lifted, Reference, Root};
use crate::Result;

const CONSTRUCTORS: &str = "llvm.global_ctors";

fn greatest_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Lifter<'_> {
    /// Gives the `static` variables their first values. The stores to one that nothing reads are dead.
    pub(super) fn initialise_globals(&mut self) -> Result<()> {
        let module = self.program.module;
        for (id, global) in module.globals.enumerate() {
            if let Some(first) = global.initializer.filter(|&it| !module.is_undef(it))
                && !global.constant
                && global.name != CONSTRUCTORS
                && global.space != GROUP_SHARED_SPACE
                && self.shader.resources.of_global(id).is_none()
            {
                self.store(id.into(), first)?;
            }
        }
        let constructors = module.globals.iter().find(|global| global.name == CONSTRUCTORS);
        constructors.map_or(Ok(()), |list| self.construct(list))
    }

    /// A library sets the `static`s whose values are no constants in functions of their own.
    fn construct(&mut self, list: &Global) -> Result<()> {
        let constants = &self.program.module.constants;
        let members = |value: Value| value.as_const().map_or(&[][..], |id| constants.operands(id));
        for &entry in list.initializer.map_or(&[][..], members) {
            let constructor = members(entry).iter().find_map(|it| it.as_function());
            match constructor.filter(|&it| self.program.module.parameters(it).is_empty()) {
                Some(function) => drop(self.inline(function, &[])?),
                None => return Err(self.error("a constructor of global variables is no function")),
            }
        }
        Ok(())
    }

    pub(super) fn global(&mut self, id: GlobalId) -> Result<Lifted> {
        if let Some(known) = self.globals[id] {
            return Ok(known);
        }
        let global = &self.program.module.globals[id];
        let root = match (self.shader.resources.of_global(id), global.initializer) {
            (Some(root), _) => root,
            _ if global.space == GROUP_SHARED_SPACE => {
                let root = Root::Shared(self.add_shared(global.value_type)?);
                self.shader.resources.set_global(id, root);
                root
            }
            (_, Some(contents)) if global.constant => {
                self.add_table(global.value_type, contents)?
            }
            (_, Some(_)) => self.add_local(global.value_type, 1)?,
            (_, None) => {
                let name = global.name.trim_start_matches('\u{1}');
                return Err(self.error(format_args!("`{name}` is not defined in this module")));
            }
        };
        Ok(*self.globals[id].insert(Lifted::Reference(Reference::new(root))))
    }

    pub(super) fn allocate(&mut self, pointer: TypeId, count: Value) -> Result<Lifted> {
        let (module, ty) = (self.program.module, self.pointee(pointer)?);
        let count = module.as_int(count).filter(|&count| count <= limits::BYTECODE_ARRAY as u64);
        let count = count.ok_or_else(|| self.error("an `alloca` needs a small constant count"))?;
        Ok(Lifted::Reference(Reference::new(self.add_local(ty, count as u32)?)))
    }

    pub(super) fn pointee(&self, pointer: TypeId) -> Result<TypeId> {
        let pointee = self.program.module.types.pointee(pointer);
        pointee.map(|it| it.0).ok_or_else(|| self.error("a pointer is needed here"))
    }

    /// What is within all the arrays of `ty`, and how many of it.
    fn innermost(&self, mut ty: TypeId) -> (TypeId, u32) {
        let mut count = 1u32;
        for _ in 0..limits::BYTECODE_TYPE_DEPTH {
            let Type::Array { element, len } = self.program.module.types[ty] else { break };
            (ty, count) = (element, count.wrapping_mul(len));
        }
        (ty, count)
    }

    /// The bytes that each word of a private array stands for, and how many words `count` of `ty` take.
    fn words_of(&self, ty: TypeId, count: u32) -> Result<(u32, u32)> {
        let layout = self.bounded_layout(ty)?;
        let unit = layout.smallest.min(WORD);
        let words = (layout.bytes / unit).saturating_mul(count);
        match words as usize > 2 * limits::BYTECODE_ARRAY {
            true => {
                Err(self.program.past_limit("the scalars of one variable", limits::BYTECODE_ARRAY))
            }
            false => Ok((unit, words.max(1))),
        }
    }

    fn add_local(&mut self, ty: TypeId, count: u32) -> Result<Root> {
        let (unit, length) = self.words_of(ty, count)?;
        self.spend(length as usize / 16)?;
        let is_float = self.program.layouts.get(self.innermost(ty).0).kind == Some(Kind::Float);
        let name = Name::from(format!("x{}", self.b.body().locals.len()));
        let local = Local { name, ty: if is_float { Ty::FLOAT } else { Ty::INT }, length };
        Ok(Root::Local { id: self.b.add_local(local), unit: unit as u8 })
    }

    fn add_table(&mut self, ty: TypeId, contents: Value) -> Result<Root> {
        let (unit, length) = self.words_of(ty, 1)?;
        let mut rows = vec![[0; 4]; length as usize];
        for ((byte, _), (kind, bits)) in
            self.leaves(ty)?.into_iter().zip(self.constant_scalars(contents)?)
        {
            let (first, bits) = ((byte / unit) as usize, bits.unwrap_or(0));
            for word in 0..bytes_of(kind).div_ceil(WORD) as usize {
                rows[first + word][0] = (bits >> (32 * word)) as u32;
            }
        }
        Ok(Root::Table { id: self.b.add_table(Table { lanes: 1, rows }), unit: unit as u8 })
    }

    /// An array of scalars is structured, so that its index needs no scaling.
    pub(super) fn add_shared(&mut self, ty: TypeId) -> Result<ferrofx_ir::ResourceId> {
        if !self.shader.stage.has_groups() {
            return Err(self.error("this stage has no group-shared memory"));
        }
        let bytes = self.bounded_layout(ty)?.bytes.next_multiple_of(WORD).max(WORD);
        let element = self.program.layouts.get(self.innermost(ty).0).kind;
        let view = element.map_or(View::Raw, |kind| View::Structured { stride: bytes_of(kind) });
        let resources = &mut self.shader.interface.resources;
        let name = Name::from(format!("g{}", resources.len()));
        let kind = ResourceKind::GroupShared { view, bytes };
        let id = resources.push(Resource::new(name, Span::NONE, kind));
        self.shader.resources.shared_elements.extend(element.map(|kind| (id, kind)));
        Ok(id)
    }

    /// An index of any width, as an `Int`.
    pub(super) fn index(&mut self, value: Value) -> Result<Operand> {
        let index = self.scalar(value)?;
        let index = self.extended(index, self.type_of(value), true);
        Ok(self.resized(index, Kind::Int, true))
    }

    /// `getelementptr` on `base`, whose type is `pointer`.
    pub(super) fn element_pointer(
        &mut self,
        base: Lifted,
        pointer: TypeId,
        indices: &[Value],
    ) -> Result<Lifted> {
        let Lifted::Reference(mut reference) = base else { return Ok(Lifted::Undefined) };
        let (program, mut ty) = (self.program, self.pointee(pointer)?);
        let is_resource = matches!(reference.root, Root::Resource(_));
        self.spend(indices.len())?;
        for (at, &index) in indices.iter().enumerate() {
            let index = self.index(index)?;
            match program.module.types[ty] {
                _ if at == 0 => {}
                Type::Array { element, .. } | Type::Vector { element, .. } => ty = element,
                _ if is_resource => return Err(self.error("a pointer leads into a resource")),
                _ => {
                    let field = self.known(index).and_then(|it| program.layouts.member(ty, it));
                    let (field, start) =
                        field.ok_or_else(|| self.error("a struct has no such field"))?;
                    (ty, reference.offset) = (field, reference.offset.wrapping_add(start.byte));
                    continue;
                }
            }
            let stride =
                if is_resource { self.innermost(ty).1 } else { program.layouts.get(ty).bytes };
            self.advance(&mut reference, index, stride);
        }
        Ok(Lifted::Reference(reference))
    }

    pub(super) fn advance(&mut self, reference: &mut Reference, index: Operand, stride: u32) {
        if let Some(known) = self.known(index).or((stride == 0).then_some(0)) {
            reference.offset = reference.offset.wrapping_add(known.wrapping_mul(stride));
        } else if reference.index.is_none() {
            (reference.index, reference.stride) = (index, stride);
        } else {
            let common = greatest_divisor(stride, reference.stride);
            let earlier = self.with_constant(Op::IMul, reference.index, reference.stride / common);
            let own = self.with_constant(Op::IMul, index, stride / common);
            (reference.index, reference.stride) = (self.b.binary(Op::IAdd, earlier, own), common);
        }
    }

    pub(super) fn with_constant(&mut self, op: Op, operand: Operand, constant: u32) -> Operand {
        let constant = self.b.constant(self.kind_of(operand), &[constant.into()]);
        self.b.binary(op, operand, constant)
    }

    /// How far a reference is from the start of its root. `unit` is a power of two.
    pub(super) fn in_units(&mut self, reference: Reference, unit: u32) -> Operand {
        let Reference { offset, index, stride, .. } = reference;
        // An offset may be negative, if the index makes up for it.
        let whole_units = (offset as i32 >> unit.ilog2()) as u32;
        if index.is_none() {
            self.b.uint(whole_units)
        } else if stride % unit == 0 {
            let scaled = self.with_constant(Op::IMul, index, stride / unit);
            self.with_constant(Op::IAdd, scaled, whole_units)
        } else {
            let bytes = self.in_units(reference, 1);
            self.with_constant(Op::UShr, bytes, unit.ilog2())
        }
    }
}
