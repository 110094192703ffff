//! What only a library declares: subobjects, and the access qualifiers of payloads.

use ferrofx_base::{Code, PayloadAccess, Subobject, SubobjectKind};
use ferrofx_ir::types::StructId;
use ferrofx_syntax::ast::{self, Declarator, Model6Type, ObjectClass, Specifier};

use crate::check::scope::NameKind;
use crate::check::{Checked, Checker, refuse};
use crate::hir::ExprKind;

impl Checker<'_> {
    /// The kind of subobject that a declaration is of.
    #[inline]
    pub(in crate::check) fn subobject_kind(&self, decl: &ast::Decl) -> Option<SubobjectKind> {
        match self.ast[decl.ty].kind {
            ast::TypeSpecKind::Object {
                class: ObjectClass::Model6(Model6Type::Subobject(kind)),
                ..
            } if !decl.is_typedef => Some(kind),
            _ => None,
        }
    }

    #[inline(never)]
    pub(in crate::check) fn subobject(
        &mut self,
        kind: SubobjectKind,
        declarator: &Declarator,
    ) -> Checked<()> {
        self.leave_cache();
        let (name, (string_count, number_count)) = (declarator.name, kind.fields());
        if self.scopes.declared_here(name.symbol, NameKind::Values).is_some()
            || !self.model6.subobjects.insert(name.symbol)
        {
            return self.redefinition(name);
        }
        let fields = match declarator.init.map(|init| self.ast[init].kind) {
            Some(ast::ExprKind::InitList(fields)) if declarator.dimensions.is_empty() => {
                &self.ast[fields]
            }
            _ => &[],
        };
        if fields.len() != string_count + number_count {
            let (kind, what) = (kind.name(), if string_count == 0 { "numbers" } else { "strings" });
            let count = string_count + number_count;
            return refuse!(
                self,
                Code::MisplacedInitialiser,
                name.span,
                "a `{kind}` needs a list of {count} {what}"
            );
        }
        let (strings, numbers) = fields.split_at(string_count);
        let strings =
            strings.iter().map(|&field| self.subobject_string(field)).collect::<Checked<_>>()?;
        let number = |&field| Ok(self.integer_constant(field, "this field")?.1.as_integer() as u32);
        let numbers = numbers.iter().map(number).collect::<Checked<_>>()?;
        let (name, span) = (self.unit.name(name.symbol), name.span);
        self.unit.subobjects.push(Subobject { name, span, kind, strings, numbers });
        Ok(())
    }

    /// A literal, or a global that holds one.
    fn subobject_string(&mut self, field: ast::ExprId) -> Checked<String> {
        let operand = self.expr(field)?;
        let mut kind = self.kind_of(operand);
        if let Some(ExprKind::Global(id)) = kind {
            kind = self.unit[id].declaration.initialiser.map(|value| self.unit[value].kind);
        }
        match kind {
            Some(ExprKind::String(text)) => Ok(self.unit.name(text).into()),
            _ => refuse!(self, Code::NotConstant, operand.span, "this field must be a string"),
        }
    }

    /// Notes the `read(...)` and `write(...)` of a struct's field.
    pub(in crate::check) fn payload_field(
        &mut self,
        id: StructId,
        index: u32,
        specifiers: ast::List<Specifier>,
    ) {
        let qualifiers = self.ast[specifiers].iter().filter_map(|specifier| match specifier {
            Specifier::PayloadAccess(access) => Some(access.0),
            _ => None,
        });
        if let Some(access) = qualifiers.reduce(|all, access| all | access) {
            self.leave_cache();
            self.unit.types_mut().payload_access.insert((id, index), PayloadAccess(access));
        }
    }
}
