//! What each name in the source means, for an editor. Only [`crate::check_with_references`] makes this table.

use ferrofx_base::{Span, Symbol};
use ferrofx_ir::types::{StructId, TypeId};

use crate::hir::{FunctionId, GlobalId, LocalId, Unit};

/// What a name stands for, with overloads chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// Also a parameter.
    Local(LocalId),
    Global(GlobalId),
    /// A `const` variable that was replaced by its value.
    Constant {
        ty: TypeId,
        definition: Span,
    },
    Field(StructId, u32),
    Function(FunctionId),
    /// A record or a typedef.
    Type {
        ty: TypeId,
        definition: Span,
    },
    /// An intrinsic function, or a method of a built-in type.
    Intrinsic,
}

impl Referent {
    /// The name in its declaration.
    pub fn definition(self, unit: &Unit) -> Option<Span> {
        Some(match self {
            Referent::Local(local) => unit[local].span,
            Referent::Global(global) => unit[global].declaration.span,
            Referent::Field(record, index) => unit[record].fields[index as usize].span,
            Referent::Function(function) => unit[function].result.span,
            Referent::Constant { definition, .. } | Referent::Type { definition, .. } => definition,
            Referent::Intrinsic => return None,
        })
    }
}

/// One use of a name. In a macro's body, its span is that of the macro's use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub span: Span,
    /// The name, without scopes or template arguments.
    pub symbol: Symbol,
    pub referent: Referent,
}

/// `object.member`, whether or not there is such a member.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub object: Span,
    pub ty: TypeId,
    /// The dot, if no name follows it.
    pub member: Span,
}

/// The uses of names that the checker resolved, by their offsets. A file with errors has them too.
#[derive(Debug, Default)]
pub struct References {
    references: Vec<Reference>,
    accesses: Vec<Access>,
}

impl References {
    pub(crate) fn new(mut references: Vec<Reference>, accesses: Vec<Access>) -> References {
        references.sort_by_key(|reference| reference.span.start);
        references.dedup();
        References { references, accesses }
    }

    pub fn all(&self) -> &[Reference] {
        &self.references
    }

    /// There are several at the use of a macro, and in a template that has several instances.
    pub fn starting_at(&self, offset: u32) -> &[Reference] {
        let rest = &self.references[self.references.partition_point(|it| it.span.start < offset)..];
        &rest[..rest.partition_point(|it| it.span.start == offset)]
    }

    /// The types of what stands before the dot at this offset. A template has one for each instance.
    pub fn objects_before(&self, dot: u32) -> impl Iterator<Item = TypeId> {
        let around = move |it: &&Access| it.object.end <= dot && dot < it.member.end;
        let nearest = self.accesses.iter().filter(around).map(|it| it.object.end).max();
        let own =
            self.accesses.iter().filter(around).filter(move |it| Some(it.object.end) == nearest);
        own.map(|it| it.ty)
    }
}

#[cfg(test)]
mod tests {
    use ferrofx_base::{CompileFlags, Diagnostics, Profile, SourceMap, Stage};
    use ferrofx_syntax::{parse, preprocess::Input};

    #[test]
    fn each_use_leads_to_its_definition_despite_an_error() {
        let text = "struct S { float x; }; typedef S T;
            static const int N = 2; float x;
            float f(int a) { return a; }
            float f(float a) { return a +; }
            float g(T s) {
                float x = ::x;
                return f(N) + f(s.x) + sin(x);
            }";
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let (profile, flags) = (Profile::new(Stage::Pixel, 5, 0), CompileFlags::empty());
        let input = Input { text: text.as_bytes(), ..Input::default() };
        let mut ast = parse(&mut sources, input, &mut diagnostics);
        let (unit, references) =
            crate::check_with_references(&mut ast, &sources, profile, flags, &mut diagnostics);
        assert_eq!(diagnostics.error_count(), 1);

        let describe = |reference: &super::Reference| {
            let definition = reference.referent.definition(&unit);
            let line = definition.map_or(0, |span| sources.locate(span.start).unwrap().line);
            format!("{}@{line}", String::from_utf8_lossy(sources.text(reference.span)))
        };
        let all: Vec<_> = references.all().iter().map(describe).collect();
        assert_eq!(all.join(" "), "S@1 a@3 T@1 ::x@2 f@3 N@2 f@4 s@5 x@1 sin@0 x@6");
        let sin = text.find("sin").unwrap() as u32 + 1;
        assert_eq!(Vec::from_iter(references.starting_at(sin).iter().map(describe)), ["sin@0"]);
        assert_eq!(references.starting_at(sin + 1), []);
    }
}
