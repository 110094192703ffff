//! Lists `fx_2_0` in the manner of its source. FXC has no such listing.

use ferrofx_states as states;

use super::{Effect, IN_SAMPLER, Source, State, Type, Value, Variable};
use crate::bytes::Reader;
use crate::effect::expression::Expression;
use crate::effect::text::{self, Text};
use crate::sm1::Program;
use crate::sm1::constant_table::{Base, Class};
use crate::{Coded, Result, listing};

struct Lister<'a> {
    out: Text,
    options: &'a listing::Request,
}

impl Effect {
    pub fn listing(&self, options: &listing::Request) -> Result<String> {
        let mut lister = Lister { out: Text::default(), options };
        lister.out.add("//\n// FX Version: fx_2_0\n//\n");
        for parameter in &self.parameters {
            lister.out.start(if parameter.is_shared { "shared " } else { "" });
            lister.variable(&parameter.variable, &parameter.annotations)?;
        }
        for technique in &self.techniques {
            lister.out.add('\n');
            lister.header("technique", &technique.name, &technique.annotations)?;
            for pass in &technique.passes {
                lister.header("pass", &pass.name, &pass.annotations)?;
                lister.states(&pass.states)?;
                lister.out.close("}\n");
            }
            lister.out.close("}\n");
        }
        Ok(lister.out.text)
    }
}

fn declaration(ty: &Type) -> String {
    let ([rows, columns], base) = (ty.size, ty.base.name());
    let mut text = match ty.class {
        Class::Scalar | Class::Object => base.to_owned(),
        Class::Vector => format!("{base}{rows}"),
        Class::RowMatrix | Class::ColumnMatrix => format!("{base}{rows}x{columns}"),
        Class::Struct => {
            let members: String = ty.members.iter().map(|it| declaration(it) + "; ").collect();
            format!("struct {{ {members}}}")
        }
    };
    text += &format!(" {}", ty.name.as_deref().unwrap_or_default());
    if ty.elements > 0 {
        text += &format!("[{}]", ty.elements);
    }
    text + &ty.semantic.as_ref().map_or(String::new(), |semantic| format!(" : {semantic}"))
}

fn numbers(ty: &Type, words: &mut std::slice::Iter<'_, u32>, out: &mut Vec<String>) {
    if ty.class == Class::Struct {
        let elements = if ty.components() == 0 { 0 } else { ty.elements.max(1) };
        let members = (0..elements).flat_map(|_| &ty.members);
        return members.for_each(|member| numbers(member, words, out));
    }
    out.extend(words.take(ty.components() as usize).map(|&word| match ty.base {
        Base::Float => text::float(f32::from_bits(word).into()),
        Base::Bool => (word != 0).to_string(),
        _ => (word as i32).to_string(),
    }));
}

impl Lister<'_> {
    fn header(&mut self, word: &str, name: &str, annotations: &[Variable]) -> Result<()> {
        self.out.start(format!("{word} {name}").trim_end());
        self.annotations(annotations)?;
        self.out.add('\n');
        self.out.open("{");
        Ok(())
    }

    fn annotations(&mut self, annotations: &[Variable]) -> Result<()> {
        if !annotations.is_empty() {
            self.out.add('\n');
            self.out.open("<");
            for annotation in annotations {
                self.out.start("");
                self.variable(annotation, &[])?;
            }
            self.out.close(">");
        }
        Ok(())
    }

    fn variable(&mut self, variable: &Variable, annotations: &[Variable]) -> Result<()> {
        self.out.add(declaration(&variable.ty));
        self.annotations(annotations)?;
        if !(Base::Texture..=Base::TextureCube).contains(&variable.ty.base) {
            self.out.add(" = ");
            self.value(variable)?;
        }
        self.out.add(";\n");
        Ok(())
    }

    fn value(&mut self, Variable { ty, value }: &Variable) -> Result<()> {
        match value {
            Value::Numbers(words) => {
                let mut items = Vec::new();
                numbers(ty, &mut words.iter(), &mut items);
                self.out.add(text::values(items));
                Ok(())
            }
            Value::Objects(objects) => self.elements(ty, objects, |this, bytes| {
                match &bytes[..] {
                    [] => this.out.add("NULL"),
                    code if ty.is_shader() => this.shader(code)?,
                    [text @ .., _] => this.out.add(text::quoted(text)),
                }
                Ok(())
            }),
            Value::Samplers(samplers) => self.elements(ty, samplers, |this, states| {
                this.out.add("sampler_state\n");
                this.out.open("{");
                this.states(states).map(|()| this.out.close("}"))
            }),
        }
    }

    fn elements<T>(
        &mut self,
        ty: &Type,
        items: &[T],
        list: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.out.add(if ty.elements > 0 { "{ " } else { "" });
        for (at, item) in items.iter().enumerate() {
            self.out.add(if at > 0 { ", " } else { "" });
            list(self, item)?;
        }
        self.out.add(if ty.elements > 0 { " }" } else { "" });
        Ok(())
    }

    fn shader(&mut self, code: &[u8]) -> Result<()> {
        let mut text = listing::list_shader(code, self.options)?;
        if let Ok(program) = Program::decode(code)
            && let Some(preshader) = program.comment(Expression::PRESHADER)
        {
            let lines = Expression::read(Reader::new(preshader, 0))?.lines();
            text = format!("preshader\n    {}\n\n{text}", lines.join("\n    "));
        }
        self.out.assembly(&text)
    }

    fn states(&mut self, states: &[State]) -> Result<()> {
        for state in states {
            let row = &states::D3D9[state.id as usize];
            self.out.start(row.name);
            if row.indexing != states::Indexing::None && state.index != IN_SAMPLER {
                self.out.add(format!("[{}]", state.index));
            }
            self.out.add(" = ");
            let eval = |code: &Expression| format!("eval({})", code.lines().join("; "));
            match (&state.source, &state.variable.value) {
                (Some(Source::Shader(code)), _) => self.shader(code)?,
                (Some(Source::Expression(code)), _) => self.out.add(eval(code)),
                (Some(Source::Parameter(name)), _) => self.out.add(format!("<{name}>")),
                (Some(Source::Element(name, code)), _) => {
                    self.out.add(format!("{name}[{}]", eval(code)));
                }
                (None, Value::Numbers(_)) if !row.kind.is_numeric() => self.out.add("NULL"),
                (None, Value::Numbers(words))
                    if let [word] = words[..]
                        && let Some(name) = row.value_name(word) =>
                {
                    self.out.add(name);
                }
                (None, _) => self.value(&state.variable)?,
            }
            self.out.add(";\n");
        }
        Ok(())
    }
}
