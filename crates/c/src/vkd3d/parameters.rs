//! Shader parameters as fixed-function state.

use ferrofx::spirv::{self, Bump, Comparison, FixedFunction, Fog, FogMode, FogSource, Slot};

use super::abi::{CompileInfo, Parameter, ParameterInfo, SpirvTargetInfo, WideValue};
use super::call::{Failure, Outcome};
use crate::raw;

const SAMPLE_COUNT: u32 = 1;
const ALPHA_TEST_FUNCTION: u32 = 2;
const ALPHA_TEST_REFERENCE: u32 = 3;
const FLAT_INTERPOLATION: u32 = 4;
const CLIP_PLANE_MASK: u32 = 5;
const FIRST_CLIP_PLANE: u32 = 6;
const POINT_SIZE: u32 = 14;
const POINT_SIZE_MIN: u32 = 15;
const POINT_SIZE_MAX: u32 = 16;
const POINT_SPRITE: u32 = 17;
const FOG_MODE: u32 = 18;
const FOG_COLOUR: u32 = 19;
const FOG_END: u32 = 20;
const FOG_SCALE: u32 = 21;
const FOG_SOURCE: u32 = 22;
const FIRST_BUMP_MATRIX: u32 = 23;
const FIRST_LUMINANCE_SCALE: u32 = 29;
const FIRST_LUMINANCE_OFFSET: u32 = 35;
const PROJECTED_TEXTURES: u32 = 41;

/// A type that a parameter can have.
trait Data: Sized {
    const TYPE: u32;
    /// Only the words that the type has are read, as the caller need not have set the rest.
    fn read(words: &[u32]) -> Option<Self>;
}

impl Data for u32 {
    const TYPE: u32 = 1;
    fn read(words: &[u32]) -> Option<u32> {
        words.first().copied()
    }
}

impl Data for f32 {
    const TYPE: u32 = 2;
    fn read(words: &[u32]) -> Option<f32> {
        u32::read(words).map(f32::from_bits)
    }
}

impl Data for [f32; 4] {
    const TYPE: u32 = 3;
    fn read(words: &[u32]) -> Option<[f32; 4]> {
        Some(words.first_chunk()?.map(f32::from_bits))
    }
}

/// The caller's list, in the form of either structure that can have it. The other is empty.
#[derive(Default)]
pub struct Parameters<'a> {
    new: &'a [Parameter<WideValue>],
    old: &'a [Parameter<[u32; 1]>],
}

impl<V> Parameter<V> {
    fn with<'a>(&self, value: &'a [u32]) -> Parameter<&'a [u32]> {
        Parameter { name: self.name, kind: self.kind, data_type: self.data_type, value }
    }
}

impl<'a> Parameters<'a> {
    pub unsafe fn of(info: &'a CompileInfo) -> Self {
        // SAFETY: each link of the chain has the type that its tag names, with its arrays.
        unsafe {
            match (info.find::<ParameterInfo>(), info.find::<SpirvTargetInfo>()) {
                (Some(it), _) => Parameters { new: it.parameters.items(), old: &[] },
                (None, Some(it)) => Parameters {
                    new: &[],
                    old: raw::slice(it.parameters, it.parameter_count as usize),
                },
                (None, None) => Parameters::default(),
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = Parameter<&'a [u32]>> {
        let new = self.new.iter().map(|it| it.with(&it.value.words));
        new.chain(self.old.iter().map(|it| it.with(&it.value)))
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn check_names(&self) -> Outcome {
        match self.iter().find(|parameter| parameter.name > PROJECTED_TEXTURES) {
            Some(it) => Err(Failure::not_implemented(format!("shader parameter {}", it.name))),
            None => Ok(()),
        }
    }

    /// A bit for each texture whose coordinates `ps_1_1` to `ps_1_3` divide by their w.
    pub fn projected_textures(&self) -> Outcome<u32> {
        self.fixed(PROJECTED_TEXTURES, 0)
    }

    fn get<T: Data>(&self, name: u32) -> Outcome<Option<spirv::Parameter<T>>> {
        let Some(found) = self.iter().find(|parameter| parameter.name == name) else {
            return Ok(None);
        };
        let value = match (found.kind, found.value) {
            _ if found.data_type != T::TYPE => None,
            (1, words) => T::read(words).map(spirv::Parameter::Value),
            (2, [id, ..]) => Some(spirv::Parameter::Specialized(*id)),
            (3, [set, binding, offset, ..]) => {
                Some(spirv::Parameter::Buffer(Slot { set: *set, binding: *binding }, *offset))
            }
            _ => None,
        };
        value
            .map(Some)
            .ok_or_else(|| Failure::argument(format!("shader parameter {name} has the wrong type")))
    }

    fn or<T: Data>(&self, name: u32, default: T) -> Outcome<spirv::Parameter<T>> {
        Ok(self.get(name)?.unwrap_or(spirv::Parameter::Value(default)))
    }

    /// A parameter that changes the code, and so must be known now.
    fn fixed(&self, name: u32, default: u32) -> Outcome<u32> {
        match self.or(name, default)? {
            spirv::Parameter::Value(value) => Ok(value),
            _ => Err(Failure::not_implemented(format!(
                "shader parameter {name} other than as an immediate constant"
            ))),
        }
    }

    fn choice<T: Copy>(&self, name: u32, default: u32, choices: &[T]) -> Outcome<T> {
        let value = self.fixed(name, default)?;
        let invalid = || Failure::argument(format!("shader parameter {name} cannot be {value}"));
        choices.get(value as usize).copied().ok_or_else(invalid)
    }

    fn alpha_test(&self) -> Outcome<Option<(Comparison, spirv::Parameter<f32>)>> {
        use Comparison::*;
        let functions =
            [Always, Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
        Ok(match self.choice(ALPHA_TEST_FUNCTION, 8, &functions)? {
            Always => None,
            function => Some((function, self.or(ALPHA_TEST_REFERENCE, 0.0)?)),
        })
    }

    fn bump(&self) -> Outcome<[Bump; 6]> {
        let mut stages = [Bump::default(); 6];
        for (stage, number) in stages.iter_mut().zip(0..) {
            stage.matrix = self.or(FIRST_BUMP_MATRIX + number, [0.0; 4])?;
            stage.luminance_scale = self.or(FIRST_LUMINANCE_SCALE + number, 0.0)?;
            stage.luminance_offset = self.or(FIRST_LUMINANCE_OFFSET + number, 0.0)?;
        }
        Ok(stages)
    }

    fn fog(&self) -> Outcome<Option<Fog>> {
        let modes = [None, Some(FogMode::Exp), Some(FogMode::Exp2), Some(FogMode::Linear)];
        let Some(mode) = self.choice(FOG_MODE, 0, &modes)? else { return Ok(None) };
        let (end, scale) = (self.or(FOG_END, 1.0)?, self.or(FOG_SCALE, 1.0)?);
        Ok(Some(Fog { mode, colour: self.or(FOG_COLOUR, [0.0; 4])?, end, scale }))
    }
}

pub unsafe fn fixed_function(info: &CompileInfo) -> Outcome<FixedFunction> {
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let given = unsafe { Parameters::of(info) };
    let mut state = FixedFunction::default();
    state.bump = Some(given.bump()?);
    state.sample_count = Some(given.or(SAMPLE_COUNT, 1)?);
    state.alpha_test = given.alpha_test()?;
    state.flat_shading = given.fixed(FLAT_INTERPOLATION, 0)? != 0;
    // The planes that are on get consecutive clip distances.
    let mask = given.fixed(CLIP_PLANE_MASK, 0)?;
    for (place, plane) in
        state.clip_planes.iter_mut().zip((0..8).filter(|plane| mask >> plane & 1 != 0))
    {
        *place = Some(given.or(FIRST_CLIP_PLANE + plane, [0.0; 4])?);
    }
    state.point_size = given.get(POINT_SIZE)?;
    state.point_size_min = given.get(POINT_SIZE_MIN)?;
    state.point_size_max = given.get(POINT_SIZE_MAX)?;
    state.point_sprite = given.fixed(POINT_SPRITE, 0)? != 0;
    state.fog = given.fog()?;
    let sources = [FogSource::Fog, FogSource::FogOrSpecularAlpha, FogSource::Z, FogSource::W];
    state.fog_source = given.choice(FOG_SOURCE, 0, &sources)?;
    Ok(state)
}
