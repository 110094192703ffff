//! Reads `fx_2_0`.

use ferrofx_base::Name;
use ferrofx_states as states;
use rustc_hash::FxHashMap;

use super::{
    ABSENT, CODE, ELEMENT, Effect, PARAMETER, Parameter, Pass, Source, State, TAG, Technique, Type,
    Value, Variable,
};
use crate::Result;
use crate::bytes::Reader;
use crate::effect::expression::Expression;
use crate::effect::{Budget, check_depth, counted, repeat, rest};
use crate::sm1::constant_table::Class;

struct Parser<'a> {
    pool: Reader<'a>,
    budget: Budget,
    /// The data of each object, which is only known when the records are read the second time.
    objects: FxHashMap<u32, Reader<'a>>,
}

impl Effect {
    pub fn read(bytes: &[u8]) -> Result<Effect> {
        let mut file = Reader::new(bytes, 0);
        let [tag, pool_size] = file.words()?;
        if tag != TAG {
            return Err(file.at(0).error("this is not an fx_2_0 effect"));
        }
        let pool = file.block(pool_size as usize)?;
        let mut parser = Parser { pool, budget: Budget::default(), objects: FxHashMap::default() };
        let mut records = file;
        parser.effect(&mut file)?;
        let [objects, sources] = file.words()?;
        for _ in 0..objects {
            parser.objects.insert(file.u32()?, counted(&mut file)?);
        }
        let mut effect = parser.effect(&mut records)?;
        for _ in 0..sources {
            effect.read_source(&mut file)?;
        }
        Ok(effect)
    }

    fn read_source(&mut self, file: &mut Reader<'_>) -> Result<()> {
        let start = *file;
        let [technique, owner, element, position, kind] = file.words()?;
        let mut data = counted(file)?;
        let state = self.states_at(technique, owner as usize, element);
        let Some(state) = state.and_then(|states| states.get_mut(position as usize)) else {
            return Err(start.error("this value is for a state that does not exist"));
        };
        state.source = Some(match kind {
            CODE if state.variable.ty.is_shader() => Source::Shader(rest(data)?),
            CODE => Source::Expression(Expression::read(data)?),
            PARAMETER => Source::Parameter(data.name_at(0)?),
            ELEMENT => {
                let name = counted(&mut data)?.name_at(0)?;
                Source::Element(name, Expression::read(data.block(data.remaining())?)?)
            }
            _ => return Err(start.error(format!("unknown kind of value {kind}"))),
        });
        Ok(())
    }

    fn states_at(&mut self, technique: u32, owner: usize, element: u32) -> Option<&mut Vec<State>> {
        if technique != ABSENT {
            return Some(
                &mut self.techniques.get_mut(technique as usize)?.passes.get_mut(owner)?.states,
            );
        }
        let Value::Samplers(samplers) = &mut self.parameters.get_mut(owner)?.variable.value else {
            return None;
        };
        samplers.get_mut(if element == ABSENT { 0 } else { element as usize })
    }
}

impl<'a> Parser<'a> {
    fn effect(&mut self, at: &mut Reader<'a>) -> Result<Effect> {
        let [parameters, techniques, _blocks, _objects] = at.words()?;
        Ok(Effect {
            parameters: repeat(parameters, || self.parameter(at))?,
            techniques: repeat(techniques, || self.technique(at))?,
        })
    }

    fn parameter(&mut self, at: &mut Reader<'a>) -> Result<Parameter> {
        let variable = self.variable(at, 0)?;
        let [flags, annotations] = at.words()?;
        let annotations = repeat(annotations, || self.variable(at, 0))?;
        Ok(Parameter { variable, is_shared: flags & 1 != 0, annotations })
    }

    fn technique(&mut self, at: &mut Reader<'a>) -> Result<Technique> {
        let (name, annotations, passes) = self.header(at)?;
        let passes = repeat(passes, || {
            let (name, annotations, states) = self.header(at)?;
            Ok(Pass { name, annotations, states: repeat(states, || self.state(at, 0))? })
        })?;
        Ok(Technique { name, annotations, passes })
    }

    fn header(&mut self, at: &mut Reader<'a>) -> Result<(Name, Vec<Variable>, u32)> {
        let name = self.name(at)?.unwrap_or_default();
        let [annotations, children] = at.words()?;
        Ok((name, repeat(annotations, || self.variable(at, 0))?, children))
    }

    fn name(&mut self, at: &mut Reader<'a>) -> Result<Option<Name>> {
        let text = counted(&mut self.pool.at(at.u32()?))?;
        self.budget.spend(at, text.remaining())?;
        (text.remaining() > 0).then(|| text.name_at(0)).transpose()
    }

    fn state(&mut self, at: &mut Reader<'a>, depth: usize) -> Result<State> {
        let start = *at;
        let [id, index] = at.words()?;
        if id as usize >= states::D3D9.len() {
            return Err(start.error(format!("unknown state {id}")));
        }
        Ok(State { id, index, variable: self.variable(at, depth + 1)?, source: None })
    }

    fn variable(&mut self, at: &mut Reader<'a>, depth: usize) -> Result<Variable> {
        check_depth(at, depth)?;
        let ty = self.ty(&mut self.pool.at(at.u32()?), 0)?;
        let (mut data, count) = (self.pool.at(at.u32()?), ty.components());
        let value = match ty.class {
            Class::Object if ty.is_sampler() => Value::Samplers(repeat(count, || {
                self.budget.spend(&data, 0)?;
                repeat(data.u32()?, || self.state(&mut data, depth))
            })?),
            Class::Object => Value::Objects(repeat(count, || {
                let object = self.objects.get(&data.u32()?).copied();
                self.budget.spend(&data, object.map_or(0, |it| it.remaining()))?;
                object.map_or(Ok(Vec::new()), rest)
            })?),
            _ => Value::Numbers(self.budget.words(&mut data, count)?),
        };
        Ok(Variable { ty, value })
    }

    fn ty(&mut self, at: &mut Reader<'a>, depth: usize) -> Result<Type> {
        check_depth(at, depth)?;
        let (base, class) = (at.coded()?, at.coded()?);
        let (name, semantic, elements) = (self.name(at)?, self.name(at)?, at.u32()?);
        let (size, members) = match class {
            Class::Object => ([0; 2], Vec::new()),
            Class::Struct => ([0; 2], repeat(at.u32()?, || self.ty(at, depth + 1))?),
            _ => (at.words()?, Vec::new()),
        };
        Ok(Type { base, class, name, semantic, elements, size, members })
    }
}
