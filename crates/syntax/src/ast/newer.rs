//! What only the newer dialects have: templates, enums, `using` and `_Static_assert`.

use super::*;

/// `template <parameters> item`. Without parameters it is an explicit specialisation.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub parameters: List<TemplateParameter>,
    /// A function, a declaration of a record, an alias or a variable, or another template.
    pub item: Item,
    /// How deep it nests, outside the bodies of its functions.
    pub nesting: usize,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameter {
    pub name: Option<Ident>,
    /// That of a value. A `typename` and a template have none.
    pub ty: Option<TypeSpecId>,
    pub is_template: bool,
    pub default: Option<TemplateArgument>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateArgument {
    Type(TypeSpecId, List<ArraySize>),
    Value(ExprId),
}

/// `name<arguments>`. Each such name in the source has a symbol of its own, which stands wherever a name can, and
/// which [`Ast::template_names`] explains.
#[derive(Clone, Copy, Debug)]
pub struct TemplateName {
    pub name: Symbol,
    pub arguments: List<TemplateArgument>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum {
    pub name: Option<Ident>,
    /// `enum class`.
    pub is_scoped: bool,
    pub underlying: Option<TypeSpecId>,
    pub enumerators: List<Enumerator>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator {
    pub name: Ident,
    pub value: Option<ExprId>,
}

/// What may stand among items and among statements, and declares nothing of its own.
#[derive(Clone, Copy, Debug)]
pub enum Directive {
    UsingNamespace(Path),
    UsingName(Path),
    /// `namespace name = path;`.
    NamespaceAlias(Ident, Path),
    StaticAssert {
        condition: ExprId,
        message: Option<ExprId>,
    },
}

impl Ast {
    /// A name without its template arguments, and those.
    pub fn split_name(&self, name: Ident) -> (Ident, Option<List<TemplateArgument>>) {
        match self.template_names.get(&name.symbol) {
            Some(found) => (Ident { symbol: found.name, ..name }, Some(found.arguments)),
            None => (name, None),
        }
    }
}
