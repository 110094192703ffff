//! Prints all of a module but the bodies of its functions.

use std::fmt::{Result, Write};

use super::Annotator;
use super::function::{self, Locals};
use super::text::Printer;
use crate::codes::LINKAGES;
use crate::{AttributeTarget, FunctionId, GlobalId, Linkage, Meta, MetaId, Type};

impl Printer<'_> {
    pub(super) fn module(&mut self, annotate: Annotator) -> Result {
        let module = self.module;
        for (what, text) in [("datalayout", &module.data_layout), ("triple", &module.triple)] {
            write!(self, "target {what} = ")?;
            self.quoted(text.as_bytes())?;
            self.write_char('\n')?;
        }
        self.section(self.order.structs.order.clone(), |this, ty| {
            this.ty(ty)?;
            this.write_str(" = type ")?;
            let Type::Struct(body) = &module.types[ty] else {
                unreachable!("only a struct has a name")
            };
            this.struct_body(body)
        })?;
        self.section(module.globals.ids(), Self::global)?;
        module.functions.ids().try_for_each(|function| self.function(function, annotate))?;

        let mut groups: Vec<_> =
            self.order.attributes.iter().map(|(&group, &number)| (number, group)).collect();
        groups.sort_unstable_by_key(|entry| entry.0);
        self.section(groups, |this, (number, group)| {
            write!(this, "attributes #{number} = {{")?;
            this.attributes(group, true)?;
            this.write_str(" }")
        })?;
        self.section(&module.metadata.named, |this, named| {
            this.metadata_name(&named.name)?;
            this.write_str(" = ")?;
            this.node_operands(&named.nodes)
        })?;
        self.section(self.order.nodes.order.clone(), |this, node| {
            this.metadata(node)?;
            this.write_str(" = ")?;
            let is_distinct = matches!(
                module.metadata[node],
                Meta::Node { distinct: true, .. } | Meta::Debug { distinct: true, .. }
            );
            this.word(is_distinct, "distinct ")?;
            match module.metadata.debug_kind(node) {
                Some(kind) => this.debug_node(node, kind),
                None => this.node_operands(module.metadata.operands(node)),
            }
        })
    }

    /// A line for each item, after an empty one.
    fn section<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result,
    ) -> Result {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            self.word(index == 0, "\n")?;
            print(self, item)?;
            self.write_char('\n')
        })
    }

    fn global(&mut self, id: GlobalId) -> Result {
        let global = &self.module.globals[id];
        self.constant(id.into())?;
        self.write_str(" = ")?;
        self.word(
            global.initializer.is_none() && global.linkage == Linkage::External,
            "external ",
        )?;
        self.write_str(LINKAGES[global.linkage as usize].2)?;
        self.word(global.unnamed_addr, "unnamed_addr ")?;
        if global.space != 0 {
            write!(self, "addrspace({}) ", global.space)?;
        }
        self.write_str(if global.constant { "constant " } else { "global " })?;
        match global.initializer {
            Some(value) => self.typed_constant(value)?,
            None => self.ty(global.value_type)?,
        }
        global.align.bytes().map_or(Ok(()), |bytes| write!(self, ", align {bytes}"))
    }

    fn function(&mut self, id: FunctionId, annotate: Annotator) -> Result {
        let module = self.module;
        let function = &module.functions[id];
        let group = |target| module.attributes.group(function.attributes, target);
        let locals = function.body.as_ref().map(|body| Locals::new(module, id, body));
        self.write_char('\n')?;
        if let Some(group) =
            group(AttributeTarget::Function).filter(|group| !group.flags.is_empty())
        {
            self.write_str("; Function Attrs:")?;
            self.attributes(group, false)?;
            self.write_char('\n')?;
        }
        self.write_str(if locals.is_some() { "define " } else { "declare " })?;
        self.write_str(LINKAGES[function.linkage as usize].2)?;
        self.word(function.fast_convention, "fastcc ")?;
        self.result_type(id, function.attributes)?;
        self.write_char('(')?;
        self.list(module.parameters(id).iter().zip(0..), |this, (&ty, index)| {
            this.ty(ty)?;
            group(AttributeTarget::Parameter(index))
                .map_or(Ok(()), |group| this.attributes(group, true))?;
            locals.as_ref().map_or(Ok(()), |locals| locals.parameter(this, index))
        })?;
        self.write_char(')')?;
        self.group_number(function.attributes)?;
        function.align.bytes().map_or(Ok(()), |bytes| write!(self, " align {bytes}"))?;
        match &locals {
            Some(locals) => function::print(self, locals, annotate),
            None => self.write_char('\n'),
        }
    }

    fn node_operands(&mut self, operands: &[MetaId]) -> Result {
        self.write_str("!{")?;
        self.list(operands.iter().copied(), Self::metadata)?;
        self.write_char('}')
    }
}
