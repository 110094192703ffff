//! Finds what a module uses, and gives it the numbers that it has in bitcode.

use ferrofx_base::{Id, IdVec};

use crate::{
    Attachment, AttributesId, Body, ConstId, Constant, DebugKind, Meta, MetaId, MetaKind, Module,
    Op, Type, TypeId, Value, ValueKind,
};

const UNUSED: u32 = u32::MAX;
const USED: u32 = 0;
/// An address that only instructions use.
const LOCAL: u32 = u32::MAX - 1;

/// Constants are numbered with the module, after its globals and functions. LLVM gives each function its own, but
/// that takes a pass more. Only addresses stay with their functions, as vkd3d reads them nowhere else.
pub(super) struct Numbering {
    types: IdVec<TypeId, u32>,
    constants: IdVec<ConstId, u32>,
    metadata: IdVec<MetaId, u32>,
    /// From 1; an empty list is 0.
    attributes: IdVec<AttributesId, u32>,
    first_function: u32,
    pub type_order: Vec<TypeId>,
    pub constant_order: Vec<ConstId>,
    pub metadata_order: Vec<MetaId>,
    pub attribute_order: Vec<AttributesId>,
    /// The number of a function's first argument.
    pub first_local: u32,
    pub has_local_constants: bool,
    /// Only attachments refer to the kinds of metadata.
    pub has_attachments: bool,
}

impl Numbering {
    pub(super) fn new(module: &Module, with_bodies: bool) -> Self {
        let mut this = Self {
            types: vec![UNUSED; module.types.ids().len()].into(),
            constants: vec![UNUSED; module.constants.ids().len()].into(),
            metadata: vec![UNUSED; module.metadata.ids().len()].into(),
            attributes: vec![UNUSED; module.attributes.ids().len()].into(),
            first_function: module.globals.len() as u32,
            type_order: Vec::new(),
            constant_order: Vec::new(),
            metadata_order: Vec::new(),
            attribute_order: Vec::new(),
            first_local: 0,
            has_local_constants: false,
            has_attachments: false,
        };
        let mut nodes = Vec::with_capacity(this.metadata.len());
        nodes.extend(module.metadata.named.iter().flat_map(|named| &named.nodes));
        // LLVM always lists this type, and other readers count on it.
        this.types[TypeId::METADATA] = USED;
        for global in module.globals.iter() {
            this.types[global.ty] = USED;
            global.initializer.into_iter().for_each(|value| this.mark(value));
        }
        for function in module.functions.iter() {
            this.types[function.ty] = USED;
            this.attributes[function.attributes] = USED;
            if let Some(body) = function.body.as_ref().filter(|_| with_bodies) {
                this.mark_body(module, body);
                this.mark_debug_calls(module, body, &mut nodes);
                this.has_attachments |=
                    !(body.attachments.is_empty() && body.debug_calls.is_empty());
                for &Attachment { kind, node, .. } in &body.attachments {
                    match is_location(module, kind, node) {
                        true => nodes.extend_from_slice(module.metadata.operands(node)),
                        false => nodes.push(node),
                    }
                }
            }
        }
        this.mark_metadata(module, nodes);
        this.mark_parts(module);
        this.number(module);
        this
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if let Some(id) = value.as_const() {
            self.constants[id] = USED;
        }
    }

    fn mark_body(&mut self, module: &Module, body: &Body) {
        if body.layout.len() > 1 {
            self.types[TypeId::LABEL] = USED;
        }
        for id in body.laid_out() {
            let inst = body[id];
            self.types[inst.ty] = USED;
            body.for_each_operand(inst.op, |value| {
                if let Some(id) = value.as_const().filter(|&id| self.constants[id] == UNUSED) {
                    let is_address = matches!(module.constants[id], Constant::Gep { .. });
                    self.constants[id] = if is_address { LOCAL } else { USED };
                    self.has_local_constants |= is_address;
                }
            });
            if let Op::Call { attributes, .. } = inst.op {
                self.attributes[attributes] = USED;
            }
        }
    }

    fn mark_debug_calls(&mut self, module: &Module, body: &Body, nodes: &mut Vec<MetaId>) {
        for call in &body.debug_calls {
            call.subject.into_iter().chain(call.offset).for_each(|value| self.mark(value));
            nodes.extend([call.variable, call.expression]);
            nodes.extend(call.attachment.map(|it| it.1));
            nodes.extend_from_slice(module.metadata.operands(call.location));
        }
    }

    fn mark_metadata(&mut self, module: &Module, mut pending: Vec<MetaId>) {
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.metadata[id], USED) == UNUSED {
                match module.metadata[id] {
                    Meta::Value(value) => self.mark(value),
                    _ => pending.extend_from_slice(module.metadata.operands(id)),
                }
            }
        }
        self.metadata[MetaId::NULL] = UNUSED;
    }

    /// Parts come before the whole, so one sweep backwards finds them all.
    fn mark_parts(&mut self, module: &Module) {
        for id in module.constants.ids().rev() {
            if self.constants[id] != UNUSED {
                self.types[module.constants.ty(id)] = USED;
                if !is_data(module, id) {
                    module.constants.operands(id).iter().for_each(|&value| self.mark(value));
                }
            }
        }
        for ty in module.types.ids().rev() {
            if self.types[ty] == USED {
                module.types.for_each_part(ty, |part| self.types[part] = USED);
            }
        }
    }

    fn number(&mut self, module: &Module) {
        self.attributes[AttributesId::NONE] = UNUSED;
        self.attribute_order = used(&self.attributes);
        self.attributes[AttributesId::NONE] = 0;
        self.type_order = used(&self.types);
        self.metadata_order = used(&self.metadata);
        self.constant_order = used(&self.constants);
        // Scalars are grouped by type, which is stated once for each run. The rest stay behind their parts.
        self.constant_order.sort_by_cached_key(|&id| match module.constants.operands(id) {
            [] => module.constants.ty(id).0,
            _ => u32::MAX,
        });
        let first_constant = self.first_function + module.functions.len() as u32;
        self.first_local = first_constant + self.constant_order.len() as u32;
        assign(&mut self.attributes, &self.attribute_order, 1);
        assign(&mut self.types, &self.type_order, 0);
        assign(&mut self.metadata, &self.metadata_order, 0);
        assign(&mut self.constants, &self.constant_order, first_constant);
    }

    #[inline]
    pub(super) fn ty(&self, ty: TypeId) -> u64 {
        self.types[ty].into()
    }

    /// The width of a field that holds any type's number.
    pub(super) fn type_width(&self) -> u32 {
        self.type_order.len().ilog2() + 1
    }

    /// Whether each function that uses the constant must define it.
    #[inline]
    pub(super) fn is_local(&self, id: ConstId) -> bool {
        self.constants[id] == LOCAL
    }

    /// The number of a global, a function or one of the module's constants.
    #[inline]
    pub(super) fn value(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Const(id) => self.constants[id],
            ValueKind::Global(id) => id.0,
            ValueKind::Function(id) => self.first_function + id.0,
            ValueKind::Argument(_) | ValueKind::Inst(_) => {
                unreachable!("a local value outside its function")
            }
        }
    }

    pub(super) fn metadata(&self, id: MetaId) -> u64 {
        self.metadata[id].into()
    }

    /// As a node's operand: one more than its number, and 0 for null.
    pub(super) fn metadata_or_null(&self, id: MetaId) -> u64 {
        self.metadata[id].wrapping_add(1).into()
    }

    pub(super) fn attributes(&self, id: AttributesId) -> u64 {
        self.attributes[id].into()
    }
}

fn used<I: Id>(numbers: &IdVec<I, u32>) -> Vec<I> {
    let mut order = Vec::with_capacity(numbers.len());
    order.extend(numbers.ids().filter(|&id| numbers[id] == USED));
    order
}

fn assign<I: Id>(numbers: &mut IdVec<I, u32>, order: &[I], first: u32) {
    order.iter().zip(first..).for_each(|(&id, number)| numbers[id] = number);
}

/// Whether a constant is stored as the bits of its elements, which then need no numbers.
pub(super) fn is_data(module: &Module, id: ConstId) -> bool {
    let Constant::Aggregate(elements) = module.constants[id] else { return false };
    let (Type::Array { element, .. } | Type::Vector { element, .. }) =
        module.types[module.constants.ty(id)]
    else {
        return false;
    };
    let is_scalar =
        |&value| matches!(module.as_constant(value), Some(Constant::Int(_) | Constant::Float(_)));
    matches!(
        element,
        TypeId::I8 | TypeId::I16 | TypeId::I32 | TypeId::I64 | TypeId::FLOAT | TypeId::DOUBLE
    ) && module.constants[elements].iter().all(is_scalar)
}

/// Such an attachment is a record after its instruction, and needs no number.
pub(super) fn is_location(module: &Module, kind: MetaKind, node: MetaId) -> bool {
    kind == MetaKind::LOCATION && module.metadata.debug_kind(node) == Some(DebugKind::Location)
}
