//! Writes `fx_4_0`, `fx_4_1` and `fx_5_0`.

use smallvec::smallvec;

use super::*;
use crate::effect::pool::{Pool, Words, append_words};
use crate::{ContainerWriter, Tag};

struct Writer {
    version: Version,
    pool: Pool,
    records: Vec<u32>,
    inline_shaders: u32,
}

impl Effect {
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer {
            version: self.version,
            pool: Pool::new(),
            records: Vec::with_capacity(1024),
            inline_shaders: 0,
        };
        writer.section(&self.local, true);
        writer.section(&self.shared, false);
        self.interfaces.iter().for_each(|variable| writer.interface(variable));
        self.groups.iter().for_each(|group| writer.group(group));
        let header = self.header(&writer);
        let append = |out: &mut Vec<u8>| {
            out.reserve(4 * (header.len() + writer.records.len()) + writer.pool.bytes.len());
            append_words(out, &header);
            out.extend_from_slice(&writer.pool.bytes);
            append_words(out, &writer.records);
        };
        if self.version == Version::Fx5_0 {
            let mut bytes = Vec::new();
            append(&mut bytes);
            return bytes;
        }
        let mut container = ContainerWriter::new();
        container.chunk(Tag::FX10, append);
        container.finish()
    }

    /// The runtime sets memory aside by these counts.
    fn header(&self, writer: &Writer) -> Vec<u32> {
        use Object::*;
        let elements = |variable: &Variable| variable.ty.elements.max(1);
        let count = |is_counted: &dyn Fn(Object) -> bool| -> u32 {
            let objects = self.local.objects.iter();
            objects
                .filter(|it| matches!(it.ty.class, Class::Object(it) if is_counted(it)))
                .map(elements)
                .sum()
        };
        let is_read_only = |it| {
            (Texture..=TextureCube).contains(&it)
                || [Buffer, TextureCubeArray, ByteAddressBuffer, StructuredBuffer].contains(&it)
        };
        let mut header = Vec::with_capacity(24);
        header.push(self.version as u32);
        for Section { buffers, objects } in [&self.local, &self.shared] {
            let numeric = buffers.iter().map(|buffer| buffer.variables.len()).sum();
            header.extend([buffers.len(), numeric, objects.len()].map(|count| count as u32));
        }
        header.push(self.groups.iter().map(|group| group.techniques.len() as u32).sum());
        header.extend([
            writer.pool.bytes.len() as u32,
            count(&|it| it == String),
            count(&is_read_only),
        ]);
        let singles =
            [DepthStencil, Blend, Rasterizer, Sampler, RenderTargetView, DepthStencilView];
        header.extend(singles.map(|kind| count(&|it| it == kind)));
        let shaders = count(&|it| it.shader_form().is_some()) + writer.inline_shaders;
        header.extend([shaders, writer.inline_shaders]);
        if self.version == Version::Fx5_0 {
            let numeric = self.local.buffers.iter().flat_map(|buffer| &buffer.variables);
            header.extend([
                self.groups.len() as u32,
                count(&|it| it >= RwTexture1D && !is_read_only(it)),
                self.interfaces.len() as u32,
                self.interfaces.iter().map(elements).sum(),
                numeric.filter(|variable| implements_interface(&variable.ty)).map(elements).sum(),
            ]);
        }
        header
    }
}

fn implements_interface(ty: &Type) -> bool {
    matches!(&ty.class, Class::Struct { base, interfaces, .. }
        if !interfaces.is_empty() || base.as_deref().is_some_and(implements_interface))
}

impl Writer {
    fn text(&mut self, text: Option<&[u8]>) -> u32 {
        text.map_or(0, |text| self.pool.shared_text(text))
    }

    fn name(&mut self, name: &str) -> u32 {
        self.text(Some(name.as_bytes()))
    }

    fn optional(&mut self, name: &Option<Name>) -> u32 {
        self.text(name.as_ref().map(|name| name.as_bytes()))
    }

    fn ty(&mut self, ty: &Type) -> u32 {
        let name = self.name(&ty.name);
        let mut words =
            Words::from_slice(&[name, 0, ty.elements, ty.bytes, ty.stride, ty.packed_bytes]);
        let kind = match &ty.class {
            &Class::Numeric { shape, scalar, rows, columns, is_column_major } => {
                words.push(
                    numeric::SHAPE.put(shape as u32)
                        | numeric::SCALAR.put(scalar as u32)
                        | numeric::ROWS.put(rows.into())
                        | numeric::COLUMNS.put(columns.into())
                        | numeric::COLUMN_MAJOR.put(is_column_major.into()),
                );
                Kind::Numeric
            }
            &Class::Object(object) => {
                words.push(object as u32);
                Kind::Object
            }
            Class::Struct { members, base, interfaces } => {
                words.push(members.len() as u32);
                for Member { name, semantic, offset, ty } in members {
                    words.extend([self.name(name), self.optional(semantic), *offset, self.ty(ty)]);
                }
                if self.version == Version::Fx5_0 {
                    words.extend([
                        base.as_ref().map_or(0, |it| self.ty(it)),
                        interfaces.len() as u32,
                    ]);
                    words.extend(interfaces.iter().map(|interface| self.ty(interface)));
                }
                Kind::Struct
            }
            Class::Interface => Kind::Interface,
        };
        words[1] = kind as u32;
        self.pool.shared_words(&words)
    }

    fn name_and_type(&mut self, variable: &Variable) {
        let words = [self.name(&variable.name), self.ty(&variable.ty)];
        self.records.extend(words);
    }

    /// The offset of a variable's numbers or instances, or 0.
    fn pooled_value(&mut self, value: &Value) -> u32 {
        match value {
            Value::Numbers(words) => self.pool.words(words),
            Value::Instances(instances) => self.instances(instances),
            Value::None | Value::Strings(_) | Value::Blocks(_) | Value::Shaders(_) => 0,
        }
    }

    fn instances(&mut self, instances: &[Instance]) -> u32 {
        let pair = |(name, index): &Instance| [self.name(name), index.unwrap_or(ABSENT)];
        let words: Vec<u32> = instances.iter().flat_map(pair).collect();
        if words.is_empty() { 0 } else { self.pool.words(&words) }
    }

    /// The value of an object or annotation, which is in its record.
    fn value(&mut self, variable: &Variable) {
        let words: Words = match (&variable.value, &variable.ty.class) {
            (Value::Numbers(words), _) => smallvec![self.pool.words(words)],
            (Value::Strings(all), _) => all.iter().map(|it| self.text(it.as_deref())).collect(),
            (Value::Shaders(shaders), Class::Object(object)) => {
                let form = object.shader_form().unwrap_or(ShaderForm::Code);
                shaders.iter().flat_map(|shader| self.shader(shader, form)).collect()
            }
            (Value::Blocks(blocks), _) => {
                for states in blocks {
                    self.records.push(states.len() as u32);
                    self.states(states);
                }
                return;
            }
            (Value::None | Value::Shaders(_) | Value::Instances(_), _) => return,
        };
        self.records.extend_from_slice(&words);
    }

    fn shader(&mut self, shader: &Shader, form: ShaderForm) -> Words {
        let mut words: Words =
            smallvec![if shader.code.is_empty() { 0 } else { self.pool.counted(&[&shader.code]) }];
        let mut stream = |at: usize| self.text(shader.streams.get(at).and_then(Option::as_deref));
        match form {
            ShaderForm::Code => {}
            ShaderForm::OneStream => words.push(stream(0)),
            ShaderForm::Full => {
                words.extend([0, 1, 2, 3].map(stream));
                words.extend([shader.streams.len() as u32, shader.rasterized_stream]);
                words.extend([shader.instances.len() as u32, self.instances(&shader.instances)]);
            }
        }
        words
    }

    fn annotations(&mut self, annotations: &[Variable]) {
        self.records.push(annotations.len() as u32);
        for annotation in annotations {
            self.name_and_type(annotation);
            self.value(annotation);
        }
    }

    fn section(&mut self, section: &Section, is_local: bool) {
        for buffer in &section.buffers {
            let flags = TEXTURE_BUFFER * u32::from(buffer.is_texture_buffer)
                + SINGLE * u32::from(buffer.is_single);
            let (name, count) = (self.name(&buffer.name), buffer.variables.len() as u32);
            self.records.extend([
                name,
                buffer.bytes,
                flags,
                count,
                buffer.register.unwrap_or(ABSENT),
            ]);
            if is_local {
                self.annotations(&buffer.annotations);
            }
            for variable in &buffer.variables {
                self.name_and_type(variable);
                let (semantic, value) =
                    (self.optional(&variable.semantic), self.pooled_value(&variable.value));
                let flags = FIXED_OFFSET * u32::from(variable.is_fixed);
                self.records.extend([semantic, variable.offset, value, flags]);
                if is_local {
                    self.annotations(&variable.annotations);
                }
            }
        }
        for object in &section.objects {
            self.name_and_type(object);
            let semantic = self.optional(&object.semantic);
            self.records.extend([semantic, ABSENT]);
            if is_local {
                self.value(object);
                self.annotations(&object.annotations);
            }
        }
    }

    fn interface(&mut self, variable: &Variable) {
        self.name_and_type(variable);
        let value = self.pooled_value(&variable.value);
        self.records.extend([value, 0]);
        self.annotations(&variable.annotations);
    }

    fn heading(&mut self, name: &Option<Name>, children: usize, annotations: &[Variable]) {
        let name = self.optional(name);
        self.records.extend([name, children as u32]);
        self.annotations(annotations);
    }

    fn group(&mut self, group: &Group) {
        if self.version == Version::Fx5_0 {
            self.heading(&group.name, group.techniques.len(), &group.annotations);
        }
        for technique in &group.techniques {
            self.heading(&technique.name, technique.passes.len(), &technique.annotations);
            for pass in &technique.passes {
                self.heading(&pass.name, pass.states.len(), &pass.annotations);
                self.states(&pass.states);
            }
        }
    }

    fn code(&mut self, code: &Expression) -> u32 {
        self.pool.counted(&[&code.write().unwrap_or_default()])
    }

    fn states(&mut self, states: &[State]) {
        for state in states {
            let (kind, offset) = self.source(&state.source);
            self.records.extend([state.id, state.index, kind as u32, offset]);
        }
    }

    fn source(&mut self, source: &Source) -> (Assignment, u32) {
        let (kind, words): (_, Words) = match source {
            Source::Variable(name) => return (Assignment::Variable, self.name(name)),
            Source::Expression(code) => return (Assignment::Expression, self.code(code)),
            Source::Constant(numbers) => {
                let offset = self.pool.words(&[numbers.len() as u32]);
                for &(scalar, bits) in numbers {
                    self.pool.words(&[scalar as u32, bits]);
                }
                return (Assignment::Constant, offset);
            }
            Source::ConstantIndex(name, index) => {
                (Assignment::ConstantIndex, smallvec![self.name(name), *index])
            }
            Source::VariableIndex(name, index) => {
                (Assignment::VariableIndex, smallvec![self.name(name), self.name(index)])
            }
            Source::ExpressionIndex(name, code) => {
                (Assignment::ExpressionIndex, smallvec![self.name(name), self.code(code)])
            }
            Source::Shader(shader, form) => {
                self.inline_shaders += 1;
                let kind = if *form == ShaderForm::Full {
                    Assignment::Shader5
                } else {
                    Assignment::Shader
                };
                (kind, self.shader(shader, ShaderForm::OneStream.max(*form)))
            }
        };
        (kind, self.pool.words(&words))
    }
}
