//! What each name in the source means, for an editor. Only [`crate::check_with_references`] makes this table.

use ferrofx_base::Span;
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
    pub referent: Referent,
}

/// The uses of names that the checker resolved, by their offsets. A file with errors has them too.
#[derive(Debug, Default)]
pub struct References(Vec<Reference>);

impl References {
    pub(crate) fn new(mut references: Vec<Reference>) -> References {
        references.sort_by_key(|reference| reference.span.start);
        references.dedup();
        References(references)
    }

    pub fn all(&self) -> &[Reference] {
        &self.0
    }

    /// The name that covers a byte of the source.
    pub fn at(&self, offset: u32) -> Option<Reference> {
        let before = &self.0[..self.0.partition_point(|it| it.span.start <= offset)];
        before.last().copied().filter(|it| offset < it.span.end)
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
        let ast = parse(&mut sources, input, &mut diagnostics);
        let (unit, references) =
            crate::check_with_references(ast, &sources, profile, flags, &mut diagnostics);
        assert_eq!(diagnostics.error_count(), 1);

        let describe = |reference: &super::Reference| {
            let definition = reference.referent.definition(&unit);
            let line = definition.map_or(0, |span| sources.locate(span.start).unwrap().line);
            format!("{}@{line}", String::from_utf8_lossy(sources.text(reference.span)))
        };
        let all: Vec<_> = references.all().iter().map(describe).collect();
        assert_eq!(all.join(" "), "S@1 a@3 T@1 ::x@2 f@3 N@2 f@4 s@5 x@1 sin@0 x@6");
        let sin = text.find("sin").unwrap() as u32 + 1;
        assert_eq!(references.at(sin + 2).as_ref().map(describe).as_deref(), Some("sin@0"));
        assert_eq!(references.at(sin + 3), None);
    }
}
