//! The registers of the shader's inputs and outputs.
//!
//! As in Microsoft's linker, a vector goes into the first register that has room, and every input counts as read.

use ferrofx_base::{Code, Name, Profile, Stage};
use ferrofx_d3d::Coded;
use ferrofx_d3d::chunk::Signature;
use ferrofx_d3d::chunk::rdef::BaseType;
use ferrofx_d3d::chunk::signature::{ComponentType, Element, SystemValue};
use ferrofx_d3d::library::Parameter;
use ferrofx_d3d::sm4::{
    Declaration, Interpolation, Lane, Mask, Operand, Register, SystemName, SystemUse,
};
use rustc_hash::FxHashSet;

use crate::{Result, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    VertexIn,
    VertexOut,
    PixelIn,
    PixelOut,
}

/// What may share a register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    /// It may follow plain values, which may not follow it.
    Index,
    Distance,
    Rasterized,
    /// Its semantic's index is its register.
    Target,
    Own(Register),
}

#[rustfmt::skip]
const SYSTEM_VALUES: &[(&str, &[Side], SystemValue, Class)] = {
    use {Side::*, SystemValue::*};
    &[
        ("SV_Position",               &[VertexIn],           None,                   Class::Plain),
        ("SV_VertexID",               &[VertexIn],           VertexId,               Class::Index),
        ("SV_InstanceID",             &[VertexIn],           InstanceId,             Class::Index),
        ("SV_InstanceID",             &[VertexOut, PixelIn], None,                   Class::Index),
        ("SV_Position",               &[VertexOut, PixelIn], Position,               Class::Plain),
        ("SV_ClipDistance",           &[VertexOut, PixelIn], ClipDistance,           Class::Distance),
        ("SV_CullDistance",           &[VertexOut, PixelIn], CullDistance,           Class::Distance),
        ("SV_RenderTargetArrayIndex", &[VertexOut, PixelIn], RenderTargetArrayIndex, Class::Index),
        ("SV_ViewportArrayIndex",     &[VertexOut, PixelIn], ViewportArrayIndex,     Class::Index),
        ("SV_PrimitiveID",            &[PixelIn],            PrimitiveId,            Class::Index),
        ("SV_IsFrontFace",            &[PixelIn],            IsFrontFace,            Class::Rasterized),
        ("SV_SampleIndex",            &[PixelIn],            SampleIndex,            Class::Rasterized),
        ("SV_Coverage",               &[PixelIn],            None, Class::Own(Register::InputCoverage)),
        ("SV_Target",                 &[PixelOut],           None, Class::Target),
        ("SV_Depth",                  &[PixelOut],           None, Class::Own(Register::Depth)),
        ("SV_DepthGreaterEqual",      &[PixelOut],           None, Class::Own(Register::DepthGreaterEqual)),
        ("SV_DepthLessEqual",         &[PixelOut],           None, Class::Own(Register::DepthLessEqual)),
        ("SV_Coverage",               &[PixelOut],           None, Class::Own(Register::OutputCoverage)),
        ("SV_StencilRef",             &[PixelOut],           None, Class::Own(Register::StencilRef)),
    ]
};

/// One vector of an input or output.
pub(crate) struct Row {
    pub element: Element,
    pub register: Register,
    interpolation: Interpolation,
}

impl Row {
    pub fn first_lane(&self) -> usize {
        self.element.mask.bits().trailing_zeros() as usize
    }

    /// Its lanes, counted from x.
    pub fn own_lanes(&self) -> Mask {
        Mask::first(self.element.mask.count())
    }

    pub fn is_numbered(&self) -> bool {
        matches!(self.register, Register::Input | Register::Output)
    }

    pub fn is_position(&self) -> bool {
        self.element.system_value == SystemValue::Position
    }

    pub fn is_centroid(&self) -> bool {
        matches!(
            self.interpolation,
            Interpolation::LinearCentroid | Interpolation::NoPerspectiveCentroid
        )
    }

    /// The lane of the register that holds one of its own.
    pub fn lane(&self, own: Lane) -> Lane {
        Lane::new((self.first_lane() + own as usize).min(3))
    }

    /// All of it, as a destination.
    pub fn operand(&self) -> Operand {
        let operand = Operand { precision: self.element.precision, ..Operand::new(self.register) };
        match self.is_numbered() {
            true => operand.at(self.element.register).mask(self.element.mask),
            false => operand.scalar(),
        }
    }
}

/// What a register holds so far.
struct Occupied {
    lanes: usize,
    class: Class,
    interpolation: Interpolation,
}

pub(crate) struct Rows {
    side: Side,
    /// In the order of the node's registers, and then the distances to clip planes.
    pub all: Vec<Row>,
    /// How many of them are the node's.
    declared: usize,
    registers: Vec<Occupied>,
    semantics: FxHashSet<(String, u32)>,
}

impl Rows {
    pub fn new(profile: Profile, side: Side, parameters: &[Parameter]) -> Result<Rows> {
        let mut rows = Rows {
            side,
            all: Vec::new(),
            declared: 0,
            registers: Vec::new(),
            semantics: FxHashSet::default(),
        };
        parameters.iter().try_for_each(|parameter| rows.add(profile, parameter))?;
        Ok(Rows { declared: rows.all.len(), ..rows })
    }

    fn add(&mut self, profile: Profile, parameter: &Parameter) -> Result<()> {
        let (ty, semantic) = (parameter.ty, parameter.semantic.as_deref().unwrap_or_default());
        let refused = |why: &str| refuse(Code::BadLinkedSemantic, format!("`{semantic}` {why}"));
        let name = semantic.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let Ok(first_index) = format!("0{}", &semantic[name.len()..]).parse::<u16>() else {
            return refused("has too large an index");
        };
        let mut known = SYSTEM_VALUES.iter().filter(|row| row.1.contains(&self.side));
        let is_system = name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
        let (system_value, class) = match known.find(|row| row.0.eq_ignore_ascii_case(name)) {
            Some(&(_, _, system_value, class)) => (system_value, class),
            None if !is_system && self.side != Side::PixelOut => (SystemValue::None, Class::Plain),
            None => {
                let side = if matches!(self.side, Side::VertexIn | Side::PixelIn) {
                    "input"
                } else {
                    "output"
                };
                return refused(&format!("is no {side} of {profile}"));
            }
        };
        let component_type = match ty.full_type() {
            BaseType::Float => ComponentType::Float,
            BaseType::Int => ComponentType::Int,
            _ => ComponentType::Uint,
        };
        let is_float = component_type == ComponentType::Float;
        let Some(interpolation) =
            self.interpolation(parameter.interpolation, is_float, system_value)
        else {
            return refused("is an integer, so it cannot be interpolated");
        };
        if matches!(class, Class::Own(_)) && (ty.registers(), ty.lanes()) != (1, 1) {
            return refused("must be a scalar");
        } else if system_value == SystemValue::Position
            && (ty.registers(), ty.lanes(), is_float) != (1, 4, true)
        {
            return refused("must be a `float4`");
        }
        for index in (first_index.into()..).take(ty.registers() as usize) {
            if !self.semantics.insert((name.to_ascii_lowercase(), index)) {
                return refused("overlaps another parameter's semantic");
            }
            let occupant = Occupied { lanes: ty.lanes(), class, interpolation };
            let (register, first_lane) = match class {
                Class::Target => (index, 0),
                Class::Own(_) => (Element::NO_REGISTER, 0),
                _ => self.place(occupant, self.side != Side::VertexIn && !ty.is_matrix()),
            };
            let (mask, precision) =
                (Mask::from_bits_truncate(ty.mask().bits() << first_lane), ty.precision());
            let element = Element {
                name: name.into(),
                index,
                system_value,
                component_type,
                register,
                mask,
                precision,
                ..Element::default()
            };
            let register = match (class, self.side) {
                (Class::Own(register), _) => register,
                (_, Side::VertexIn | Side::PixelIn) => Register::Input,
                (_, Side::VertexOut | Side::PixelOut) => Register::Output,
            };
            self.all.push(Row { element, register, interpolation });
        }
        Ok(())
    }

    /// It decides the packing of a vertex shader's outputs too, so that they meet a pixel shader's inputs.
    fn interpolation(
        &self,
        asked: Interpolation,
        is_float: bool,
        system: SystemValue,
    ) -> Option<Interpolation> {
        use Interpolation::*;
        let is_position = system == SystemValue::Position;
        Some(match asked {
            Undefined | Constant if !is_float => Constant,
            _ if !is_float => return (self.side != Side::PixelIn).then_some(Constant),
            Undefined | Linear if is_position => NoPerspective,
            LinearCentroid if is_position => NoPerspectiveCentroid,
            LinearSample if is_position => NoPerspectiveSample,
            Undefined => Linear,
            asked => asked,
        })
    }

    /// Returns the register and the first lane.
    fn place(&mut self, new: Occupied, may_share: bool) -> (u32, usize) {
        let has_room = |old: &Occupied| {
            let may_follow =
                old.class == new.class || (old.class, new.class) == (Class::Plain, Class::Index);
            may_share
                && may_follow
                && old.lanes + new.lanes <= 4
                && old.interpolation == new.interpolation
        };
        let Some(at) = self.registers.iter().position(has_room) else {
            self.registers.push(new);
            return (self.registers.len() as u32 - 1, 0);
        };
        let first_lane = self.registers[at].lanes;
        self.registers[at] = Occupied { lanes: first_lane + new.lanes, ..new };
        (at as u32, first_lane)
    }

    /// Adds an `SV_ClipDistance` for every four planes.
    pub fn add_clip_planes(&mut self, planes: usize) -> Result<()> {
        let has_distance =
            self.all.iter().any(|it| it.element.system_value == SystemValue::ClipDistance);
        if planes > 0 && (has_distance || !self.all.iter().any(Row::is_position)) {
            let message = "clip planes need a vertex shader that writes `SV_Position`, and no `SV_ClipDistance`";
            return refuse(Code::BadClipPlane, message);
        }
        for index in 0..planes.div_ceil(4) {
            let (lanes, interpolation) = ((planes - 4 * index).min(4), Interpolation::Linear);
            let (register, _) =
                self.place(Occupied { lanes, class: Class::Distance, interpolation }, false);
            let element = Element {
                name: Name::new_static("SV_ClipDistance"),
                index: index as u32,
                system_value: SystemValue::ClipDistance,
                register,
                mask: Mask::first(lanes),
                ..Element::default()
            };
            self.all.push(Row { element, register: Register::Output, interpolation });
        }
        Ok(())
    }

    /// The chunk, and the declarations of the rows that `is_used` by their numbers.
    pub fn describe(
        &self,
        stage: Stage,
        is_used: impl Fn(usize) -> bool,
    ) -> (Signature, Vec<Declaration>) {
        let mut order = Vec::from_iter(self.all.iter().enumerate());
        order.sort_by_key(|(_, row)| (row.element.register, row.first_lane()));
        let (mut elements, mut declarations) = (Vec::new(), Vec::new());
        for (at, row) in order {
            let (is_output, is_used) = (row.register.is_output(), is_used(at));
            // FXC calls every lane of a register with clip planes written.
            let lanes = if at < self.declared { row.element.mask } else { Mask::XYZW };
            let used = if is_used { lanes } else { Mask::empty() };
            if row.register != Register::InputCoverage {
                elements.push(Element {
                    usage: if is_output { !used } else { used },
                    ..row.element.clone()
                });
            }
            let (operand, name) = (row.operand(), system_use(row.element.system_value));
            let interpolation =
                Some(row.interpolation).filter(|_| stage == Stage::Pixel && row.is_numbered());
            declarations.extend(is_used.then(|| match row.register {
                Register::OutputCoverage => {
                    Declaration::Output { operand: Operand::new(row.register), name }
                }
                _ if is_output => Declaration::Output { operand, name },
                _ => Declaration::Input { operand, interpolation, name },
            }));
        }
        (Signature { elements }, declarations)
    }
}

/// The code and the signature number these system values alike.
fn system_use(value: SystemValue) -> Option<SystemUse> {
    use SystemName::*;
    let name = SystemName::from_code(value as u32).filter(|&name| name != Undefined)?;
    let generated = matches!(name, VertexId | InstanceId | PrimitiveId | IsFrontFace | SampleIndex);
    Some(SystemUse { name, generated })
}
