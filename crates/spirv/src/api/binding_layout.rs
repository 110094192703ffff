//! The rules that give each resource its slot, in every target.

use std::fmt;
use std::str::FromStr;

use ferrofx_base::Stage;

use crate::{Register, RegisterClass, Slot};

/// Where resources are bound. No rule here depends on which of them a shader uses.
///
/// A resource takes its slot from the first of these that has one: `explicit`, `shifts`, `preset`, and the default of
/// the [`Api`](crate::Api). With only `explicit`, every resource in use must be there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingLayout {
    /// The last entry that fits counts. OpenGL and Metal have no sets, and take the binding alone.
    pub explicit: Vec<(Selector, Slot)>,
    /// The last entry that fits counts. With any, a class that has none is bound at its register's number.
    pub shifts: Vec<Shift>,
    pub preset: Option<Preset>,
    /// The constant buffer that is read from Vulkan's push constants.
    pub push_constants: Option<Selector>,
    /// Binds each texture together with the one sampler that it is sampled with, in the texture's slot.
    pub combined_samplers: bool,
    /// The layout serves several APIs. So where it gives a slot that this one lacks, as a sampler's past Metal's 16, or
    /// one that only its set keeps apart from another, the resource gets its default or a free one, and not an error.
    pub is_shared: bool,
}

impl BindingLayout {
    pub(crate) fn is_all_explicit(&self) -> bool {
        !self.explicit.is_empty() && self.shifts.is_empty() && self.preset.is_none()
    }
}

/// Picks a resource. As text it is a register or a name, with an optional stage: `t0`, `ps:u2,space1` or `albedo`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selector {
    /// `None` for every stage.
    pub stage: Option<Stage>,
    pub resource: Selected,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selected {
    Register(Register),
    /// The name of a UAV's counter is the UAV's with `_counter` after it.
    Name(String),
}

/// Binds a class of registers at their numbers plus `by`. As text: `t=16` or `ps:s,space1=32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shift {
    /// `None` for every stage.
    pub stage: Option<Stage>,
    pub class: RegisterClass,
    /// `None` for every space.
    pub space: Option<u32>,
    pub by: u32,
}

/// The bindings that a library expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// SDL's GPU API, for Vulkan and Metal. It implies combined samplers.
    Sdl,
    /// Bindings below WebGPU's limit of 1,000, with those of a pixel shader apart from the rest.
    WebGpu,
}

impl Selector {
    pub(crate) fn fits(&self, stage: Stage, name: &str, register: Register) -> bool {
        self.stage.is_none_or(|it| it == stage)
            && match &self.resource {
                Selected::Register(it) => *it == register,
                Selected::Name(it) => it == name,
            }
    }
}

impl From<Register> for Selector {
    fn from(register: Register) -> Selector {
        Selector { stage: None, resource: Selected::Register(register) }
    }
}

impl Shift {
    /// For every stage and space.
    pub fn new(class: RegisterClass, by: u32) -> Shift {
        Shift { stage: None, class, space: None, by }
    }

    pub(crate) fn fits(&self, stage: Stage, register: Register) -> bool {
        self.class == register.class
            && self.stage.is_none_or(|it| it == stage)
            && self.space.is_none_or(|it| it == register.space)
    }
}

impl RegisterClass {
    const ALL: [Self; 5] =
        [Self::Constants, Self::Resource, Self::Sampler, Self::Uav, Self::Counter];

    /// `b`, `t`, `s`, `u` or `counter`.
    pub fn prefix(self) -> &'static str {
        ["b", "t", "s", "u", "counter"][self as usize]
    }

    fn with_prefix(prefix: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|class| class.prefix() == prefix)
    }
}

/// As in `t3` or `u0,space1`.
impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class.prefix(), self.index)?;
        if self.space != 0 { write!(f, ",space{}", self.space) } else { Ok(()) }
    }
}

impl fmt::Display for Selected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Selected::Register(register) => register.fmt(f),
            Selected::Name(name) => name.fmt(f),
        }
    }
}

fn split_stage(text: &str) -> Option<(Option<Stage>, &str)> {
    use Stage::*;
    let Some((prefix, rest)) = text.split_once(':').filter(|it| !it.1.starts_with(':')) else {
        return Some((None, text));
    };
    let stages = [Vertex, Hull, Domain, Geometry, Pixel, Compute];
    Some((Some(stages.into_iter().find(|stage| stage.prefix() == prefix)?), rest))
}

fn split_space(text: &str) -> Option<(&str, Option<u32>)> {
    match text.split_once(',') {
        Some((rest, space)) => Some((rest, Some(space.strip_prefix("space")?.parse().ok()?))),
        None => Some((text, None)),
    }
}

fn register(text: &str) -> Option<Register> {
    let (text, space) = split_space(text)?;
    let (prefix, index) = text.split_at(text.find(|it: char| it.is_ascii_digit())?);
    let class = RegisterClass::with_prefix(prefix)?;
    Some(Register { class, space: space.unwrap_or(0), index: index.parse().ok()? })
}

impl FromStr for Selector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (stage, text) = split_stage(text)?;
            let is_name = text.starts_with(|it: char| !it.is_ascii_digit()) && !text.contains(',');
            let resource = match register(text) {
                Some(register) => Selected::Register(register),
                None => Selected::Name(is_name.then_some(text)?.into()),
            };
            Some(Selector { stage, resource })
        };
        parse().ok_or("write a register or a resource's name, as in t0, ps:u2,space1 or albedo")
    }
}

impl FromStr for Shift {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (registers, by) = text.split_once('=')?;
            let (stage, registers) = split_stage(registers)?;
            let (prefix, space) = split_space(registers)?;
            let class = RegisterClass::with_prefix(prefix)?;
            Some(Shift { stage, class, space, by: by.parse().ok()? })
        };
        parse().ok_or(
            "write a class (b, t, s, u or counter) and a number, as in t=16 or ps:s,space1=32",
        )
    }
}

impl FromStr for Preset {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "sdl" => Ok(Preset::Sdl),
            "webgpu" => Ok(Preset::WebGpu),
            _ => Err("the presets are sdl and webgpu"),
        }
    }
}
