//! Reads `fx_4_0`, `fx_4_1` and `fx_5_0`.

use ferrofx_states as states;

use super::*;
use crate::bytes::Reader;
use crate::effect::{Budget, check_depth, counted, repeat, rest};
use crate::{Coded, Container, Result, Tag};

struct Parser<'a> {
    version: Version,
    pool: Reader<'a>,
    budget: Budget,
}

impl Effect {
    pub fn read(bytes: &[u8]) -> Result<Effect> {
        let mut file = Reader::new(bytes, 0);
        if Container::is_container(bytes) {
            let chunk = Container::read(bytes)?.find(&[Tag::FX10]);
            file = chunk.ok_or_else(|| file.error("the container holds no effect"))?.reader();
        }
        let version = file.coded()?;
        let (local, shared, [techniques, pool_size]) =
            (file.words()?, file.words()?, file.words()?);
        let _object_counts: [u32; 10] = file.words()?;
        let [groups, _, interfaces, _, _] = match version {
            Version::Fx5_0 => file.words()?,
            Version::Fx4_0 | Version::Fx4_1 => [1, 0, 0, 0, 0],
        };
        let pool = file.block(pool_size as usize)?;
        let (mut parser, at) = (Parser { version, pool, budget: Budget::default() }, &mut file);
        Ok(Effect {
            version,
            local: parser.section(at, local, true)?,
            shared: parser.section(at, shared, false)?,
            interfaces: repeat(interfaces, || parser.interface(at))?,
            groups: repeat(groups, || parser.group(at, techniques))?,
        })
    }
}

impl<'a> Parser<'a> {
    fn text(&mut self, at: &mut Reader<'a>) -> Result<Option<Vec<u8>>> {
        let offset = at.u32()?;
        let text = self.pool.at(offset).c_string()?;
        self.budget.spend(at, text.len())?;
        Ok((offset != 0).then(|| text.to_vec()))
    }

    fn optional(&mut self, at: &mut Reader<'a>) -> Result<Option<Name>> {
        Ok(self.text(at)?.map(|text| Name::new(String::from_utf8_lossy(&text))))
    }

    fn name(&mut self, at: &mut Reader<'a>) -> Result<Name> {
        self.optional(at).map(Option::unwrap_or_default)
    }

    /// Reads an offset, and the type there.
    fn ty(&mut self, from: &mut Reader<'a>, depth: usize) -> Result<Type> {
        check_depth(from, depth)?;
        let at = &mut self.pool.at(from.u32()?);
        let (name, kind) = (self.name(at)?, at.coded()?);
        let [elements, bytes, stride, packed_bytes] = at.words()?;
        let class = match kind {
            Kind::Numeric => {
                let (offset, word) = (at.file_offset(), at.u32()?);
                Class::Numeric {
                    shape: Shape::decode(numeric::SHAPE.get(word), offset)?,
                    scalar: Scalar::decode(numeric::SCALAR.get(word), offset)?,
                    rows: numeric::ROWS.get(word) as u8,
                    columns: numeric::COLUMNS.get(word) as u8,
                    is_column_major: numeric::COLUMN_MAJOR.is_set(word),
                }
            }
            Kind::Object => Class::Object(at.coded()?),
            Kind::Struct => self.members(at, depth + 1)?,
            Kind::Interface => Class::Interface,
        };
        Ok(Type { name, elements, bytes, stride, packed_bytes, class })
    }

    fn members(&mut self, at: &mut Reader<'a>, depth: usize) -> Result<Class> {
        let members = repeat(at.u32()?, || {
            let (name, semantic, offset) = (self.name(at)?, self.optional(at)?, at.u32()?);
            Ok(Member { name, semantic, offset, ty: self.ty(at, depth)? })
        })?;
        let (mut base, mut interfaces) = (None, Vec::new());
        if self.version == Version::Fx5_0 {
            let mut offset = *at;
            base =
                (at.u32()? != 0).then(|| self.ty(&mut offset, depth).map(Box::new)).transpose()?;
            interfaces = repeat(at.u32()?, || self.ty(at, depth))?;
        }
        Ok(Class::Struct { members, base, interfaces })
    }

    fn variable(&mut self, at: &mut Reader<'a>) -> Result<Variable> {
        let (name, ty, annotations) = (self.name(at)?, self.ty(at, 0)?, Vec::new());
        let value = Value::None;
        Ok(Variable { name, ty, semantic: None, offset: 0, is_fixed: false, value, annotations })
    }

    fn instances(&mut self, offset: u32, count: u32) -> Result<Vec<Instance>> {
        let at = &mut self.pool.at(offset);
        repeat(count, || Ok((self.name(at)?, Some(at.u32()?).filter(|&index| index != ABSENT))))
    }

    fn value(&mut self, at: &mut Reader<'a>, ty: &Type) -> Result<Value> {
        let count = ty.elements.max(1);
        Ok(match ty.class {
            Class::Object(Object::String) => Value::Strings(repeat(count, || self.text(at))?),
            Class::Object(object) if object.has_states() => {
                Value::Blocks(repeat(count, || repeat(at.u32()?, || self.state(at)))?)
            }
            Class::Object(object) => match object.shader_form() {
                Some(form) => Value::Shaders(repeat(count, || self.shader(at, form))?),
                None => Value::None,
            },
            _ => match (at.u32()?, &ty.class) {
                (0, _) => Value::None,
                (offset, Class::Interface) => Value::Instances(self.instances(offset, count)?),
                (offset, _) => Value::Numbers(
                    self.budget.words(&mut self.pool.at(offset), ty.packed_bytes / 4)?,
                ),
            },
        })
    }

    /// Reads an offset, and the bytes there.
    fn block(&mut self, at: &mut Reader<'a>) -> Result<Reader<'a>> {
        let block = counted(&mut self.pool.at(at.u32()?))?;
        self.budget.spend(at, block.remaining()).map(|()| block)
    }

    fn shader(&mut self, at: &mut Reader<'a>, form: ShaderForm) -> Result<Shader> {
        let mut shader = Shader { code: rest(self.block(at)?)?, ..Shader::default() };
        match form {
            ShaderForm::Code => {}
            ShaderForm::OneStream => shader.streams.extend(self.text(at)?.map(Some)),
            ShaderForm::Full => {
                shader.streams = repeat(4, || self.text(at))?;
                let [streams, rasterized, instances, offset] = at.words()?;
                shader.streams.truncate(streams as usize);
                shader.rasterized_stream = rasterized;
                shader.instances = self.instances(offset, instances)?;
            }
        }
        Ok(shader)
    }

    fn annotations(&mut self, at: &mut Reader<'a>, are_present: bool) -> Result<Vec<Variable>> {
        repeat(if are_present { at.u32()? } else { 0 }, || {
            let annotation = self.variable(at)?;
            Ok(Variable { value: self.value(at, &annotation.ty)?, ..annotation })
        })
    }

    fn section(
        &mut self,
        at: &mut Reader<'a>,
        counts: [u32; 3],
        is_local: bool,
    ) -> Result<Section> {
        let buffers = repeat(counts[0], || self.buffer(at, is_local))?;
        let objects = repeat(counts[2], || {
            let mut object = self.variable(at)?;
            (object.semantic, _) = (self.optional(at)?, at.u32()?);
            if is_local {
                object.value = self.value(at, &object.ty)?;
            }
            Ok(Variable { annotations: self.annotations(at, is_local)?, ..object })
        })?;
        Ok(Section { buffers, objects })
    }

    fn buffer(&mut self, at: &mut Reader<'a>, is_local: bool) -> Result<Buffer> {
        let (name, [bytes, flags, count, register]) = (self.name(at)?, at.words()?);
        Ok(Buffer {
            name,
            bytes,
            is_texture_buffer: flags & TEXTURE_BUFFER != 0,
            is_single: flags & SINGLE != 0,
            register: Some(register).filter(|&register| register != ABSENT),
            annotations: self.annotations(at, is_local)?,
            variables: repeat(count, || {
                let variable = self.variable(at)?;
                Ok(Variable {
                    semantic: self.optional(at)?,
                    offset: at.u32()?,
                    value: self.value(at, &variable.ty)?,
                    is_fixed: at.u32()? & FIXED_OFFSET != 0,
                    annotations: self.annotations(at, is_local)?,
                    ..variable
                })
            })?,
        })
    }

    fn interface(&mut self, at: &mut Reader<'a>) -> Result<Variable> {
        let variable = self.variable(at)?;
        let (value, _flags) = (self.value(at, &variable.ty)?, at.u32()?);
        Ok(Variable { value, annotations: self.annotations(at, true)?, ..variable })
    }

    fn heading(&mut self, at: &mut Reader<'a>) -> Result<(Option<Name>, u32, Vec<Variable>)> {
        Ok((self.optional(at)?, at.u32()?, self.annotations(at, true)?))
    }

    fn group(&mut self, at: &mut Reader<'a>, all_techniques: u32) -> Result<Group> {
        let (name, count, annotations) = match self.version {
            Version::Fx5_0 => self.heading(at)?,
            Version::Fx4_0 | Version::Fx4_1 => (None, all_techniques, Vec::new()),
        };
        let techniques = repeat(count, || {
            let (name, count, annotations) = self.heading(at)?;
            let passes = repeat(count, || {
                let (name, count, annotations) = self.heading(at)?;
                Ok(Pass { name, annotations, states: repeat(count, || self.state(at))? })
            })?;
            Ok(Technique { name, annotations, passes })
        })?;
        Ok(Group { name, annotations, techniques })
    }

    fn state(&mut self, record: &mut Reader<'a>) -> Result<State> {
        let start = *record;
        let ([id, index], kind) = (record.words()?, record.coded()?);
        if id as usize >= states::D3D10.len() {
            return Err(start.error(format!("unknown state {id}")));
        }
        let mut offset = *record;
        let at = &mut self.pool.at(record.u32()?);
        let source = match kind {
            Assignment::Constant => Source::Constant(repeat(at.u32()?, || {
                self.budget.spend(at, 0)?;
                Ok((at.coded()?, at.u32()?))
            })?),
            Assignment::Variable => Source::Variable(self.name(&mut offset)?),
            Assignment::ConstantIndex => Source::ConstantIndex(self.name(at)?, at.u32()?),
            Assignment::VariableIndex => Source::VariableIndex(self.name(at)?, self.name(at)?),
            Assignment::ExpressionIndex => {
                Source::ExpressionIndex(self.name(at)?, Expression::read(self.block(at)?)?)
            }
            Assignment::Expression => {
                Source::Expression(Expression::read(self.block(&mut offset)?)?)
            }
            Assignment::Shader => {
                Source::Shader(self.shader(at, ShaderForm::OneStream)?, ShaderForm::OneStream)
            }
            Assignment::Shader5 => {
                Source::Shader(self.shader(at, ShaderForm::Full)?, ShaderForm::Full)
            }
        };
        Ok(State { id, index, source })
    }
}
