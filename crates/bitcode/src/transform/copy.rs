//! Copies parts of one module into another.

use ferrofx_base::IdVec;

use crate::{
    Attachment, Body, ConstId, Constant, Function, FunctionId, Global, GlobalId, Meta, MetaId,
    Module,
};
use crate::{Op, Type, TypeId, Value, ValueKind};

/// The kinds of metadata on instructions that stay true wherever the code goes.
const KEPT_METADATA: [&str; 4] =
    ["dx.precise", "dx.nonuniform", "dx.controlflow.hints", "llvm.loop"];
/// A loop's node holds its options, and each of those a name and a number.
const METADATA_DEPTH: u32 = 3;

/// Before it copies code or a constant, each global and function that this names must have its counterpart.
pub struct Copier<'a> {
    from: &'a Module,
    types: IdVec<TypeId, TypeId>,
    constants: IdVec<ConstId, Option<Value>>,
    nodes: IdVec<MetaId, Option<MetaId>>,
    pub globals: IdVec<GlobalId, Option<GlobalId>>,
    pub functions: IdVec<FunctionId, Option<FunctionId>>,
}

impl<'a> Copier<'a> {
    /// Copies all types.
    pub fn new(from: &'a Module, to: &mut Module) -> Self {
        let mut types = IdVec::<TypeId, TypeId>::default();
        for ty in from.types.ids() {
            let all = |list: &[TypeId]| list.iter().map(|&part| types[part]).collect::<Vec<_>>();
            let copy = match from.types[ty] {
                Type::Void
                | Type::Half
                | Type::Float
                | Type::Double
                | Type::Label
                | Type::Metadata => ty,
                Type::Int(bits) => to.types.int(bits),
                Type::Pointer { pointee, space } => to.types.pointer(types[pointee], space),
                Type::Array { element, len } => to.types.array(types[element], len),
                Type::Vector { element, len } => to.types.vector(types[element], len),
                Type::Function { result, parameters } => {
                    to.types.function(types[result], &all(&from.types[parameters]))
                }
                Type::Struct(ref ty) => {
                    let fields = (!ty.opaque).then(|| all(&from.types[ty.fields]));
                    to.types.structure(ty.name.as_deref(), fields.as_deref(), ty.packed)
                }
            };
            types.push(copy);
        }
        Self {
            from,
            types,
            constants: vec![None; from.constants.ids().len()].into(),
            nodes: vec![None; from.metadata.ids().len()].into(),
            globals: vec![None; from.globals.len()].into(),
            functions: vec![None; from.functions.len()].into(),
        }
    }

    pub fn ty(&self, ty: TypeId) -> TypeId {
        self.types[ty]
    }

    /// Adds the counterpart of a global, without its initializer.
    pub fn declare_global(&mut self, to: &mut Module, id: GlobalId) -> GlobalId {
        let global = &self.from.globals[id];
        let (ty, value_type) = (self.ty(global.ty), self.ty(global.value_type));
        *self.globals[id].insert(to.globals.push(Global {
            ty,
            value_type,
            initializer: None,
            ..global.clone()
        }))
    }

    /// Adds the counterpart of a function, without its body.
    pub fn declare_function(&mut self, to: &mut Module, id: FunctionId) -> FunctionId {
        let function = &self.from.functions[id];
        let copy = Function {
            name: function.name.clone(),
            ty: self.ty(function.ty),
            signature: self.ty(function.signature),
            result: self.ty(function.result),
            attributes: to.attributes.intern(&self.from.attributes[function.attributes]),
            body: None,
            ..*function
        };
        *self.functions[id].insert(to.functions.push(copy))
    }

    /// Local values stay as they are. A constant nests only as deeply as the reader allows.
    pub fn value(&mut self, to: &mut Module, value: Value) -> Value {
        let counterpart = match value.kind() {
            ValueKind::Argument(_) | ValueKind::Inst(_) => return value,
            ValueKind::Global(id) => self.globals[id].map(Value::from),
            ValueKind::Function(id) => self.functions[id].map(Value::from),
            ValueKind::Const(id) => {
                Some(self.constants[id].unwrap_or_else(|| self.constant(to, id)))
            }
        };
        // Only code that is no longer laid out names something that has none, or has one of another type.
        let ty = self.ty(self.from.type_of(value));
        counterpart.filter(|&it| to.type_of(it) == ty).unwrap_or_else(|| to.undef(ty))
    }

    fn constant(&mut self, to: &mut Module, id: ConstId) -> Value {
        let (from, ty) = (self.from, self.ty(self.from.constants.ty(id)));
        let parts: Vec<_> =
            from.constants.operands(id).iter().map(|&part| self.value(to, part)).collect();
        let copy = match from.constants[id] {
            Constant::Aggregate(_) => to.aggregate(ty, &parts),
            Constant::Gep { inbounds, .. } => {
                to.const_gep(inbounds, &parts).unwrap_or_else(|| to.undef(ty))
            }
            Constant::Cast { op, .. } => to.const_cast(op, parts[0], ty),
            plain => to.constants.intern(ty, plain),
        };
        *self.constants[id].insert(copy)
    }

    /// A copy without names. Each call is to the callee's counterpart, whatever type that has.
    pub fn body(&mut self, to: &mut Module, body: &Body) -> Body {
        let (from, mut copy) = (self.from, body.clone());
        (copy.value_names, copy.block_names, copy.predecessor_orders) = Default::default();
        copy.map_operands(|value| self.value(to, value));
        for inst in copy.insts.iter_mut() {
            inst.ty = self.ty(inst.ty);
            if let Op::Call { callee, attributes, .. } = &mut inst.op {
                *callee = self.functions[*callee].unwrap_or(FunctionId(0));
                *attributes = to.attributes.intern(&from.attributes[*attributes]);
            }
        }
        copy.attachments
            .retain(|it| KEPT_METADATA.contains(&from.metadata.kinds()[it.kind].as_str()));
        for Attachment { kind, node, .. } in &mut copy.attachments {
            *kind = to.metadata.kind(&from.metadata.kinds()[*kind]);
            *node = self.metadata(to, *node, METADATA_DEPTH);
        }
        copy
    }

    fn metadata(&mut self, to: &mut Module, id: MetaId, depth: u32) -> MetaId {
        let table = &self.from.metadata;
        let copy = match (self.nodes[id], &table[id], table.operands(id)) {
            (Some(copy), ..) => copy,
            (_, Meta::String(_), _) => to.metadata.string(table.as_bytes(id).unwrap_or_default()),
            (_, &Meta::Value(value), _) => {
                let value = self.value(to, value);
                to.metadata.value(value)
            }
            (_, Meta::Node { .. }, operands) if depth > 0 => {
                let own = usize::from(operands.first() == Some(&id));
                let rest: Vec<_> =
                    operands[own..].iter().map(|&it| self.metadata(to, it, depth - 1)).collect();
                if own == 1 {
                    to.metadata.self_referring_node(&rest)
                } else {
                    to.metadata.node(&rest)
                }
            }
            _ => return MetaId::NULL,
        };
        *self.nodes[id].insert(copy)
    }
}
