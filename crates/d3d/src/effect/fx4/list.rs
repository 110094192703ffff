//! Lists `fx_4_0`, `fx_4_1` and `fx_5_0` as FXC does.

use ferrofx_states::{self as states, Indexing};

use super::*;
use crate::effect::text::{self, Text};
use crate::{Coded, Result, listing};

/// Where the comment after a buffer's variable starts.
const COMMENT_COLUMN: usize = 40;

struct Lister<'a> {
    out: Text,
    version: Version,
    options: &'a listing::Request,
}

impl Effect {
    pub fn listing(&self, options: &listing::Request) -> Result<String> {
        let mut lister = Lister { out: Text::default(), version: self.version, options };
        lister.out.add(format!("//\n// FX Version: {}\n", self.version.name()));
        if self.version != Version::Fx5_0 {
            let is_child = self.shared != Section::default();
            lister.out.line(format!("// Child effect (requires effect pool): {is_child}"));
        }
        for (section, side) in [(&self.local, "local"), (&self.shared, "shared")] {
            lister.title(section.buffers.len(), &format!("{side} buffer"));
            section.buffers.iter().try_for_each(|buffer| lister.buffer(buffer))?;
            lister.objects(&section.objects, &format!("{side} object"))?;
        }
        lister.objects(&self.interfaces, "local interface")?;
        if self.version == Version::Fx5_0 {
            lister.title(self.groups.len(), "groups");
        }
        self.groups.iter().try_for_each(|group| lister.group(group))?;
        Ok(lister.out.text)
    }
}

fn number(scalar: Scalar, bits: u32) -> String {
    match scalar {
        Scalar::Float => text::float(f32::from_bits(bits).into()),
        Scalar::Int => (bits as i32).to_string(),
        Scalar::Uint => bits.to_string(),
        Scalar::Bool => (bits != 0).to_string(),
    }
}

fn instance((name, index): &Instance) -> String {
    index.map_or(name.to_string(), |index| format!("{name}[{index}]"))
}

fn constant(row: &states::State, numbers: &[(Scalar, u32)]) -> String {
    let ty: String = match row.kind {
        states::Kind::Bool => "bool".into(),
        states::Kind::Byte => "byte".into(),
        states::Kind::Floats(1) => "float".into(),
        states::Kind::Floats(lanes) => format!("float{lanes}"),
        kind if kind.is_numeric() => "uint".into(),
        _ => return "NULL".into(),
    };
    let item = |&(scalar, bits): &(Scalar, u32)| {
        let plain = match (row.kind, scalar) {
            (states::Kind::Byte, Scalar::Int | Scalar::Uint) => format!("{:#04x}", bits as u8),
            (_, Scalar::Int | Scalar::Uint) if !(-1..0x10000).contains(&(bits as i32)) => {
                format!("{bits:#010x}")
            }
            (_, Scalar::Uint) if bits == u32::MAX => format!("{bits:#010x}"),
            _ => number(scalar, bits),
        };
        let name = row.value_name(bits).filter(|_| scalar != Scalar::Float);
        name.map_or(plain.clone(), |name| format!("{name} /* {plain} */"))
    };
    format!("{ty}({})", numbers.iter().map(item).collect::<Vec<_>>().join(", "))
}

impl Lister<'_> {
    fn title(&mut self, count: usize, what: &str) {
        if count > 0 {
            self.out.add(format!("//\n// {count} {what}(s)\n//\n"));
        }
    }

    fn annotations(&mut self, annotations: &[Variable]) -> Result<()> {
        if !annotations.is_empty() {
            self.out.add('\n');
            self.out.open("<");
            for annotation in annotations {
                self.out.start(format!("{} ", annotation.ty.name));
                self.variable(annotation).map(|()| self.out.add('\n'))?;
            }
            self.out.close(">");
        }
        Ok(())
    }

    fn heading(&mut self, words: &str, annotations: &[Variable]) -> Result<()> {
        self.out.start(words.trim_end());
        self.annotations(annotations)?;
        self.out.add('\n');
        self.out.open("{");
        Ok(())
    }

    fn buffer(&mut self, buffer: &Buffer) -> Result<()> {
        let (word, class) =
            if buffer.is_texture_buffer { ("tbuffer", 't') } else { ("cbuffer", 'b') };
        let single = if buffer.is_single { "single " } else { "" };
        let register =
            buffer.register.map_or(String::new(), |it| format!(": register({class}{it})"));
        self.heading(&format!("{single}{word} {} {register}", buffer.name), &buffer.annotations)?;
        for variable in &buffer.variables {
            self.out.start(format!("{:7} ", variable.ty.name.as_str()));
            self.variable(variable)?;
            self.out.pad_to(COMMENT_COLUMN);
            self.out
                .add(format!("// Offset: {:4}, size: {:4}\n", variable.offset, variable.ty.bytes));
        }
        self.out.close("}\n\n");
        Ok(())
    }

    fn objects(&mut self, objects: &[Variable], what: &str) -> Result<()> {
        self.title(objects.len(), what);
        for object in objects {
            self.out.start(format!("{:7} ", object.ty.name.as_str()));
            self.variable(object).map(|()| self.out.add('\n'))?;
        }
        self.out.add(if objects.is_empty() { "" } else { "\n" });
        Ok(())
    }

    /// All that follows the type's name.
    fn variable(&mut self, variable: &Variable) -> Result<()> {
        let (ty, out) = (&variable.ty, &mut self.out);
        out.add(instance(&(variable.name.clone(), Some(ty.elements).filter(|&it| it > 0))));
        variable.semantic.iter().for_each(|semantic| out.add(format!(" : {semantic}")));
        if variable.is_fixed {
            let lane = ['x', 'y', 'z', 'w'][variable.offset as usize / 4 % 4];
            out.add(format!(" : packoffset(c{}.{lane})", variable.offset / 16));
        }
        self.annotations(&variable.annotations)?;
        let items = match &variable.value {
            Value::None => Vec::new(),
            Value::Numbers(words) => Vec::from_iter(words.iter().map(|&word| match ty.class {
                Class::Numeric { scalar, .. } => number(scalar, word),
                _ => format!("{word:#010x}"),
            })),
            Value::Strings(all) => {
                all.iter().map(|it| text::quoted(it.as_deref().unwrap_or_default())).collect()
            }
            Value::Instances(instances) => instances.iter().map(instance).collect(),
            Value::Blocks(blocks) => self.elements(ty, blocks, Self::block).map(|()| Vec::new())?,
            Value::Shaders(shaders) => {
                self.out.add(" = ");
                self.out.depth += usize::from(ty.elements == 0);
                self.elements(ty, shaders, Self::indented_shader)?;
                self.out.depth -= usize::from(ty.elements == 0);
                Vec::new()
            }
        };
        if let [first, _, ..] = &items[..]
            && matches!(variable.value, Value::Numbers(_))
            && items.iter().all(|item| item == first)
        {
            self.out.add(format!(" = {{ {first} }}"));
        } else if !items.is_empty() {
            self.out.add(format!(" = {}", text::values(items)));
        }
        self.out.add(';');
        Ok(())
    }

    fn elements<T>(
        &mut self,
        ty: &Type,
        items: &[T],
        list: fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.out.add('\n');
        if ty.elements > 0 {
            self.out.open("{");
        }
        for (at, item) in items.iter().enumerate() {
            self.out.add(if at > 0 { ",\n" } else { "" });
            list(self, item)?;
        }
        if ty.elements > 0 {
            self.out.add('\n');
            self.out.close("}");
        }
        Ok(())
    }

    fn block(&mut self, states: &impl AsRef<[State]>) -> Result<()> {
        self.out.open("{");
        self.states(states.as_ref()).map(|()| self.out.close("}"))
    }

    fn indented_shader(&mut self, shader: &Shader) -> Result<()> {
        self.out.start("");
        self.shader(shader)
    }

    fn shader(&mut self, shader: &Shader) -> Result<()> {
        match &shader.code[..] {
            [] => self.out.add("NULL"),
            code => self.out.assembly(&listing::list_shader(code, self.options)?)?,
        }
        let mut notes = Vec::new();
        for (stream, text) in shader.streams.iter().enumerate() {
            let name = if shader.streams.len() == 1 { String::new() } else { format!("{stream} ") };
            notes.extend(
                text.as_ref().map(|it| format!("Stream {name}out decl: {}", text::quoted(it))),
            );
        }
        if shader.streams.len() > 1 {
            notes.push(format!("Stream {} to rasterizer", shader.rasterized_stream));
        }
        for (at, bound) in shader.instances.iter().enumerate() {
            notes.push(format!("Interface parameter {at} bound to: {}", instance(bound)));
        }
        for note in notes {
            self.out.add('\n');
            self.out.depth -= 1;
            self.out.start(format!("/* {note} */"));
            self.out.depth += 1;
        }
        Ok(())
    }

    fn states(&mut self, states: &[State]) -> Result<()> {
        for state in states {
            let row = &states::D3D10[state.id as usize];
            let index = (row.indexing != Indexing::None).then_some(state.index);
            self.out.start(format!("{:8} = ", instance(&(Name::new_static(row.name), index))));
            let eval =
                |code: &Expression| format!("eval({})", code.lines().join(&format!("\n{:24}", "")));
            let text = match &state.source {
                Source::Constant(numbers) => constant(row, numbers),
                Source::Variable(name) => name.to_string(),
                Source::ConstantIndex(name, index) => format!("{name}[{index}]"),
                Source::VariableIndex(name, index) => format!("{name}[{index}]"),
                Source::ExpressionIndex(name, code) => format!("{name}[{}]", eval(code)),
                Source::Expression(code) => eval(code),
                Source::Shader(shader, _) => self.shader(shader).map(|()| String::new())?,
            };
            self.out.add(text + ";\n");
        }
        Ok(())
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        let named =
            |word: &str, name: &Option<Name>| format!("{word} {}", name.as_deref().unwrap_or(""));
        let is_grouped = self.version == Version::Fx5_0;
        match is_grouped {
            true => self.heading(&named("fxgroup", &group.name), &group.annotations)?,
            false => self.title(group.techniques.len(), "technique"),
        }
        if is_grouped {
            self.out.line(format!("//\n    // {} technique(s)\n    //", group.techniques.len()));
        }
        for technique in &group.techniques {
            let word = if is_grouped { "technique11" } else { "technique10" };
            self.heading(&named(word, &technique.name), &technique.annotations)?;
            for pass in &technique.passes {
                self.heading(&named("pass", &pass.name), &pass.annotations)?;
                self.states(&pass.states)?;
                self.out.close("}\n\n");
            }
            self.out.close("}\n\n");
        }
        if is_grouped {
            self.out.close("}\n\n");
        }
        Ok(())
    }
}
