//! Prints the nodes of debug information, and DXC's comments on the instructions that have any.

use std::fmt::{Result, Write};

use super::text::Printer;
use crate::model::debug::{FLAGS, FieldInfo, Form, OPERATIONS};
use crate::{DebugCall, DebugField, DebugKind, MetaId, dwarf};

/// Text has these before the other fields.
const LEADING: [&str; 5] = ["tag", "name", "linkageName", "arg", "scope"];
/// How many blocks are searched for the function around them.
const DEEPEST_SCOPE: usize = ferrofx_base::limits::NESTING * 4;

impl Printer<'_> {
    pub(super) fn debug_node(&mut self, id: MetaId, kind: DebugKind) -> Result {
        write!(self, "!DI{kind:?}(")?;
        let table = &self.module.metadata;
        if kind == DebugKind::Expression {
            self.operations(table.numbers(id))?;
        }
        let is_argument = table.debug_number(id, "tag") == dwarf::ARG_VARIABLE;
        let is_shown = |&(info, value): &(&FieldInfo, DebugField)| match (info.name, value) {
            ("tag", DebugField::Number(dwarf::BASE_TYPE | dwarf::TEMPLATE_VALUE)) => false,
            ("arg", _) if is_argument => true,
            (_, DebugField::Node(node)) if info.form == Form::Text => {
                info.is_always_shown || table.as_bytes(node).is_some_and(|it| !it.is_empty())
            }
            (_, DebugField::Node(MetaId::NULL) | DebugField::Number(0)) => {
                info.is_always_shown || info.form == Form::Bool
            }
            _ => true,
        };
        let mut fields: Vec<_> = table.debug_fields(id).filter(is_shown).collect();
        if kind != DebugKind::Location {
            fields
                .sort_by_key(|(info, _)| LEADING.iter().take_while(|it| **it != info.name).count());
        }
        self.list(fields, |this, (info, value)| {
            write!(this, "{}: ", info.name)?;
            this.debug_field(info.form, value)
        })?;
        self.write_char(')')
    }

    fn debug_field(&mut self, form: Form, value: DebugField) -> Result {
        let number = match value {
            DebugField::Node(id) if form == Form::Text => {
                return self.quoted(self.module.metadata.as_bytes(id).unwrap_or_default());
            }
            DebugField::Node(id) => return self.metadata(id),
            DebugField::Number(number) => number,
        };
        match form {
            Form::Count => write!(self, "{}", number as i64),
            Form::Signed if number & 1 == 1 => write!(self, "{}", !(number >> 1) as i64),
            Form::Signed => write!(self, "{}", number >> 1),
            Form::Bool => write!(self, "{}", number != 0),
            Form::Named(names) => self.constant_name(names, number),
            Form::Flags => self.debug_flags(number),
            _ => write!(self, "{number}"),
        }
    }

    fn constant_name(&mut self, names: &[(u64, &str)], number: u64) -> Result {
        match names.iter().find(|it| it.0 == number) {
            Some((_, name)) => self.write_str(name),
            None => write!(self, "{number}"),
        }
    }

    fn debug_flags(&mut self, all: u64) -> Result {
        let mut rest = all;
        for &(bits, name) in FLAGS {
            if rest & bits == bits {
                self.word(rest != all, " | ")?;
                self.write_str(name)?;
                rest -= bits;
            }
        }
        if rest != 0 {
            self.word(rest != all, " | ")?;
            write!(self, "{rest}")?;
        }
        Ok(())
    }

    fn operations(&mut self, numbers: &[u64]) -> Result {
        let mut operands = 0;
        self.list(numbers, |this, &number| {
            if operands > 0 {
                operands -= 1;
                return write!(this, "{number}");
            }
            operands = match number {
                dwarf::BIT_PIECE => 2,
                dwarf::PLUS => 1,
                _ => 0,
            };
            this.constant_name(OPERATIONS, number)
        })
    }

    pub(super) fn location_comment(&mut self, location: MetaId) -> Result {
        let table = &self.module.metadata;
        let [line, column] = ["line", "column"].map(|name| table.debug_number(location, name));
        write!(self, " ; line:{line} col:{column}")
    }

    pub(super) fn variable_comment(&mut self, call: &DebugCall) -> Result {
        let table = &self.module.metadata;
        let name = |id| table.as_bytes(table.debug_operand(id, "name")).unwrap_or_default();
        self.write_str(" ; var:")?;
        self.quoted(name(call.variable))?;
        self.write_char(' ')?;
        self.debug_node(call.expression, DebugKind::Expression)?;
        let outer = |&inner: &MetaId| Some(table.debug_operand(inner, "scope"));
        let mut scopes = std::iter::successors(Some(call.variable), outer).take(DEEPEST_SCOPE);
        if let Some(function) =
            scopes.find(|&it| table.debug_kind(it) == Some(DebugKind::Subprogram))
        {
            self.write_str(" func:")?;
            self.quoted(name(function))?;
        }
        Ok(())
    }
}
