//! Writes `fx_2_0`.

use super::{ABSENT, CODE, ELEMENT, Effect, PARAMETER, Source, State, TAG, Type, Value, Variable};
use crate::effect::pool::{Pool, Words, append_counted, append_words};
use crate::sm1::constant_table::Class;

struct Writer<'a> {
    pool: Pool,
    records: Vec<u32>,
    /// The data of the parameters' and annotations' objects, by number.
    objects: Vec<(u32, &'a [u8])>,
    /// Each with the address of its state: technique, pass or parameter, element, position.
    sources: Vec<([u32; 4], &'a Source)>,
    next_object: u32,
    /// Shaders, samplers and passes, for each of which D3DX keeps a block.
    blocks: u32,
}

impl Effect {
    /// Gives nothing if an expression is too long for the format.
    pub fn write(&self) -> Option<Vec<u8>> {
        let mut writer = Writer {
            pool: Pool::new(),
            records: Vec::with_capacity(240),
            objects: Vec::new(),
            sources: Vec::new(),
            next_object: 1,
            blocks: 0,
        };
        for (number, parameter) in (0..).zip(&self.parameters) {
            let [ty, value] = writer.variable(&parameter.variable, Some(number));
            let annotations = parameter.annotations.len() as u32;
            writer.records.extend([ty, value, parameter.is_shared.into(), annotations]);
            writer.annotations(&parameter.annotations);
        }
        for (number, technique) in (0..).zip(&self.techniques) {
            writer.header(&technique.name, &technique.annotations, technique.passes.len());
            for (position, pass) in (0..).zip(&technique.passes) {
                writer.blocks += 1;
                writer.header(&pass.name, &pass.annotations, pass.states.len());
                let states = writer.states(&pass.states, [number, position, ABSENT]);
                writer.records.extend(states);
            }
        }
        writer.finish([self.parameters.len() as u32, self.techniques.len() as u32])
    }
}

impl<'a> Writer<'a> {
    fn finish(self, [parameters, techniques]: [u32; 2]) -> Option<Vec<u8>> {
        let mut file = Vec::with_capacity(2 * self.pool.bytes.len() + 4096);
        let out = &mut file;
        append_words(out, &[TAG, self.pool.bytes.len() as u32]);
        out.extend_from_slice(&self.pool.bytes);
        append_words(out, &[parameters, techniques, self.blocks, self.next_object]);
        append_words(out, &self.records);
        append_words(out, &[self.objects.len() as u32, self.sources.len() as u32]);
        for (number, bytes) in self.objects.into_iter().rev() {
            append_words(out, &[number]);
            append_counted(out, &[bytes]);
        }
        for (address, source) in self.sources.into_iter().rev() {
            append_words(out, &address);
            let mut append = |kind, parts: &[&[u8]]| {
                append_words(out, &[kind]);
                append_counted(out, parts);
            };
            match source {
                Source::Shader(code) => append(CODE, &[code]),
                Source::Expression(code) => append(CODE, &[&code.write()?]),
                Source::Parameter(name) => append(PARAMETER, &[name.as_bytes(), &[0]]),
                Source::Element(name, code) => {
                    // This name's length counts its padding.
                    let nuls = &[0; 4][name.len() % 4..];
                    let length = ((name.len() + nuls.len()) as u32).to_le_bytes();
                    append(ELEMENT, &[&length, name.as_bytes(), nuls, &code.write()?]);
                }
            }
        }
        Some(file)
    }

    fn name(&mut self, name: Option<&str>) -> u32 {
        name.map_or(0, |name| self.pool.counted(&[name.as_bytes(), &[0]]))
    }

    fn header(&mut self, name: &str, annotations: &'a [Variable], children: usize) {
        let name = self.name(Some(name));
        self.records.extend([name, annotations.len() as u32, children as u32]);
        self.annotations(annotations);
    }

    fn annotations(&mut self, annotations: &'a [Variable]) {
        for annotation in annotations {
            let offsets = self.variable(annotation, Some(ABSENT));
            self.records.extend(offsets);
        }
    }

    fn type_words(&mut self, ty: &Type, words: &mut Words) {
        let (name, semantic) = (self.name(ty.name.as_deref()), self.name(ty.semantic.as_deref()));
        words.extend([ty.base as u32, ty.class as u32, name, semantic, ty.elements]);
        match ty.class {
            Class::Object => {}
            Class::Struct => {
                words.push(ty.members.len() as u32);
                ty.members.iter().for_each(|member| self.type_words(member, words));
            }
            Class::Scalar | Class::Vector | Class::RowMatrix | Class::ColumnMatrix => {
                words.extend(ty.size);
            }
        }
    }

    /// The offsets of the type and the value. A state's variable is no parameter's.
    fn variable(&mut self, variable: &'a Variable, parameter: Option<u32>) -> [u32; 2] {
        let mut words = Words::new();
        self.type_words(&variable.ty, &mut words);
        let ty = self.pool.words(&words);
        words.clear();
        match &variable.value {
            Value::Numbers(numbers) => return [ty, self.pool.words(numbers)],
            Value::Objects(objects) => {
                for bytes in objects {
                    words.push(self.next_object);
                    self.objects.extend(parameter.map(|_| (self.next_object, &bytes[..])));
                    self.next_object += 1;
                    self.blocks += u32::from(variable.ty.is_shader());
                }
            }
            Value::Samplers(samplers) => {
                for (element, states) in (0..).zip(samplers) {
                    words.push(states.len() as u32);
                    words.extend(self.states(states, [ABSENT, parameter.unwrap_or(0), element]));
                    self.blocks += u32::from(parameter.is_some());
                }
            }
        }
        [ty, self.pool.words(&words)]
    }

    fn states(&mut self, states: &'a [State], [first, second, third]: [u32; 3]) -> Vec<u32> {
        let mut words = Vec::with_capacity(states.len() * 4);
        for (position, state) in (0..).zip(states) {
            words.extend([state.id, state.index]);
            words.extend(self.variable(&state.variable, None));
            let address = [first, second, third, position];
            self.sources.extend(state.source.as_ref().map(|source| (address, source)));
        }
        words
    }
}
