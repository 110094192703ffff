//! The order in which LLVM's text lists structs, attributes and metadata: that of their first use.

use ferrofx_base::{Id, IdVec};
use rustc_hash::FxHashMap;

use crate::{
    Attachment, AttributeGroup, AttributeTarget, Body, ConstId, MetaId, Module, Op, TypeId, Value,
};

/// Things in the order in which they were first added.
pub(super) struct Slots<I> {
    pub order: Vec<I>,
    numbers: IdVec<I, Option<u32>>,
}

impl<I: Id> Slots<I> {
    fn new(len: usize) -> Self {
        Self { order: Vec::new(), numbers: vec![None; len].into() }
    }

    /// Returns whether it is new.
    fn add(&mut self, id: I) -> bool {
        let is_new = self.numbers[id].is_none();
        if is_new {
            self.numbers[id] = Some(self.order.len() as u32);
            self.order.push(id);
        }
        is_new
    }

    pub(super) fn number(&self, id: I) -> u32 {
        self.numbers[id].unwrap_or(u32::MAX)
    }
}

pub(super) struct Order<'a> {
    module: &'a Module,
    pub structs: Slots<TypeId>,
    pub nodes: Slots<MetaId>,
    pub attributes: FxHashMap<&'a AttributeGroup, usize>,
    types: Slots<TypeId>,
    constants: Slots<ConstId>,
    /// The nodes whose types have been found. They are met in another order than they are numbered in.
    searched: Slots<MetaId>,
}

impl<'a> Order<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let (types, metadata) = (module.types.ids().len(), module.metadata.ids().len());
        let mut this = Self {
            module,
            structs: Slots::new(types),
            nodes: Slots::new(metadata),
            attributes: FxHashMap::default(),
            types: Slots::new(types),
            constants: Slots::new(module.constants.ids().len()),
            searched: Slots::new(metadata),
        };
        let named = || module.metadata.named.iter().flat_map(|named| named.nodes.iter().copied());
        named().for_each(|node| this.number_nodes(node));
        module.functions.iter().for_each(|function| this.add_attributes(function.attributes));
        for global in module.globals.iter() {
            this.add_type(global.ty);
            global.initializer.into_iter().for_each(|value| this.add_value(value));
        }
        for function in module.functions.iter() {
            this.add_type(function.ty);
            function.body.iter().for_each(|body| this.add_body(body));
        }
        named().for_each(|node| this.search_nodes(node));
        this
    }

    fn add_body(&mut self, body: &Body) {
        let attachments = sorted_attachments(body);
        for id in body.laid_out() {
            for call in body.debug_calls_before(id) {
                let nodes = [call.variable, call.expression, call.location];
                nodes
                    .into_iter()
                    .chain(call.attachment.map(|it| it.1))
                    .for_each(|it| self.number_nodes(it));
                call.subject.into_iter().for_each(|value| self.add_value(value));
            }
            let inst = body[id];
            self.add_type(inst.ty);
            body.for_each_operand(inst.op, |value| self.add_value(value));
            if let Op::Call { callee, attributes, .. } = inst.op {
                self.add_value(callee.into());
                self.add_attributes(attributes);
            }
            for attachment in attachments_of(&attachments, id) {
                self.number_nodes(attachment.node);
                self.search_nodes(attachment.node);
            }
        }
    }

    fn add_attributes(&mut self, id: crate::AttributesId) {
        if let Some(group) = self.module.attributes.group(id, AttributeTarget::Function) {
            let next = self.attributes.len();
            self.attributes.entry(group).or_insert(next);
        }
    }

    fn add_type(&mut self, ty: TypeId) {
        if !self.types.add(ty) {
            return;
        }
        let (mut pending, mut parts) = (vec![ty], Vec::new());
        while let Some(ty) = pending.pop() {
            if self.module.types.struct_name(ty).is_some() {
                self.structs.add(ty);
            }
            self.module.types.for_each_part(ty, |part| parts.push(part));
            pending.extend(parts.drain(..).rev().filter(|&part| self.types.add(part)));
        }
    }

    /// Constants nest only as deeply as the reader allows.
    fn add_value(&mut self, value: Value) {
        if let Some(id) = value.as_const().filter(|&id| self.constants.add(id)) {
            self.add_type(self.module.constants.ty(id));
            self.module.constants.operands(id).iter().for_each(|&operand| self.add_value(operand));
        }
    }

    fn number_nodes(&mut self, root: MetaId) {
        let table = &self.module.metadata;
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if table[id].is_node() && self.nodes.add(id) {
                pending.extend(table.operands(id).iter().rev());
            }
        }
    }

    fn search_nodes(&mut self, root: MetaId) {
        let table = &self.module.metadata;
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if self.searched.add(id) {
                table.as_value(id).into_iter().for_each(|value| self.add_value(value));
                pending.extend(table.operands(id).iter().rev());
            }
        }
    }
}

pub(super) fn sorted_attachments(body: &Body) -> Vec<Attachment> {
    let mut attachments = body.attachments.clone();
    attachments.sort_unstable();
    attachments
}

pub(super) fn attachments_of(
    sorted: &[Attachment],
    inst: crate::InstId,
) -> impl Iterator<Item = &Attachment> {
    sorted[sorted.partition_point(|each| each.inst < inst)..]
        .iter()
        .take_while(move |each| each.inst == inst)
}
