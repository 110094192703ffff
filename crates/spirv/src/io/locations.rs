//! The location of each element that is no built-in, and the components that its variable has there.

use ferrofx_base::{Features, Stage};
use ferrofx_ir::{Element, Mask, Origin, Shader, Side, SystemValue};

use super::{Link, Pin, element_shape, is_named};
use crate::types::Num;
use crate::{Conventions, Options};

/// Direct3D 9's common semantics: the first location of each, and how many it has.
const FIXED_LOCATIONS: [(&str, u32, u32); 7] = [
    ("TEXCOORD", 0, 8),
    ("COLOR", 8, 2),
    ("FOG", 10, 1),
    ("NORMAL", 11, 1),
    ("TANGENT", 12, 1),
    ("BINORMAL", 13, 1),
    ("DEPTH", 14, 1),
];
const FIRST_FREE_LOCATION: u32 = 15;

/// How the two ends of a varying find each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    /// The location is the register, and each element is a variable at its own components.
    Registers,
    /// The location is the register, which is one variable. Bytecode does not tell the order of its declarations, and
    /// a stage may leave out the last of them, so only the registers are sure to agree.
    WholeRegisters,
    /// Direct3D 9's stages need not agree on the order or the lanes of semantics, so each has a location of its own,
    /// and both ends declare all four components.
    Semantics,
    /// Each element has the next location, as in DXC.
    Declarations,
}

impl Scheme {
    pub fn of(shader: &Shader, options: &Options) -> Scheme {
        let is_for_engine = crate::conventions(shader, options) == Conventions::Engine;
        match shader.origin {
            _ if options.locations_by_register => Scheme::Registers,
            _ if shader.profile.has(Features::FIXED_SEMANTICS) => Scheme::Semantics,
            _ if shader.interface.partner.is_some() => Scheme::Declarations,
            _ if !is_for_engine => Scheme::Registers,
            Origin::Hlsl => Scheme::Declarations,
            Origin::Bytecode => Scheme::WholeRegisters,
        }
    }
}

pub(super) fn assign_side(shader: &Shader, scheme: Scheme, role: (Stage, Side), pins: &mut [Pin]) {
    let located = pins.iter_mut().filter(|pin| matches!(pin.link, Link::Location(_)));
    let (mut pins, is_attribute) = (Vec::from_iter(located), role == (Stage::Vertex, Side::Input));
    match scheme {
        _ if role == (Stage::Pixel, Side::Output) => {
            pins.iter_mut().for_each(|pin| pin.link = Link::Location(pin.element.semantic_index));
        }
        Scheme::Declarations if !is_attribute || shader.origin == Origin::Hlsl => {
            in_order(&mut pins, is_attribute);
        }
        Scheme::Semantics if !is_attribute => {
            by_semantic(&mut pins, shader.interface.partner.is_some())
        }
        _ => {
            for pin in &mut pins {
                pin.link = Link::Location(register_location(shader, role.1, &pin.element));
            }
            if scheme == Scheme::WholeRegisters && !is_attribute {
                share_registers(&mut pins);
            }
        }
    }
}

/// Numbers the pins that have a location. `pins` is by [`Side`].
pub(super) fn assign(shader: &Shader, options: &Options, scheme: Scheme, pins: &mut [Vec<Pin>; 3]) {
    let stage = shader.profile.stage;
    for side in [Side::Input, Side::Output, Side::Patch] {
        assign_side(shader, scheme, (stage, side), &mut pins[side as usize]);
    }
    let is_for_engine = crate::conventions(shader, options) == Conventions::Engine;
    match (scheme, stage, pins) {
        (Scheme::Semantics, Stage::Vertex, [attributes, ..]) if is_for_engine => {
            for (pin, &place) in attributes.iter_mut().zip(&shader.interface.input_order) {
                pin.link = Link::Location(place);
            }
        }
        (Scheme::Declarations, Stage::Hull, [_, points, patch])
        | (Scheme::Declarations, Stage::Domain, [points, _, patch]) => {
            alphabetically(points, patch)
        }
        (_, Stage::Mesh, [_, vertices, primitives]) if shader.origin == Origin::Hlsl => {
            let located = vertices
                .iter_mut()
                .chain(primitives)
                .filter(|pin| matches!(pin.link, Link::Location(_)));
            in_order(&mut Vec::from_iter(located), false);
        }
        _ => {}
    }
}

/// Moves the pins that have a `[[vk::location]]` there. The others of that direction then come after them.
pub(super) fn obey_attributes(stage: Stage, [inputs, outputs, patch]: &mut [Vec<Pin>; 3]) {
    let obey = |own: &mut [Pin], patch: &mut [Pin]| {
        let given = own.iter().chain(&*patch).filter_map(|pin| pin.element.vulkan.location);
        let Some(last) = given.max() else { return };
        let mut free = u32::from(last) + 1..;
        for pin in own.iter_mut().chain(patch).filter(|pin| matches!(pin.link, Link::Location(_))) {
            let location = pin.element.vulkan.location.map(u32::from).or_else(|| free.next());
            pin.link = Link::Location(location.unwrap_or(0));
            (pin.mask, pin.first_lane) = (Mask::first(pin.element.lanes.into()), 0);
        }
    };
    let (with_patch, without) =
        if stage == Stage::Domain { (inputs, outputs) } else { (outputs, inputs) };
    obey(with_patch, patch);
    obey(without, &mut []);
}

/// A system value that has a location in some stages alone comes last, where it moves no other.
fn in_order(pins: &mut [&mut Pin], is_attribute: bool) {
    use SystemValue::*;
    pins.sort_by_key(|pin| {
        let is_builtin_later = matches!(
            pin.element.system,
            RenderTargetArrayIndex | ViewportArrayIndex | IsFrontFace | PrimitiveId | SampleIndex
        );
        (pin.element.stream, is_builtin_later && !is_attribute)
    });
    for (location, pin) in (0..).zip(pins) {
        pin.link = Link::Location(location);
        (pin.mask, pin.first_lane) = (Mask::first(pin.element.lanes.into()), 0);
    }
}

/// A domain shader may take its control points and patch constants in either order, so DXC sorts them by semantic.
fn alphabetically(points: &mut [Pin], patch: &mut [Pin]) {
    let located =
        points.iter_mut().chain(patch).filter(|pin| matches!(pin.link, Link::Location(_)));
    let mut pins = Vec::from_iter(located);
    pins.sort_by_cached_key(|pin| {
        (pin.element.semantic.to_ascii_uppercase(), pin.element.semantic_index)
    });
    (0..).zip(pins).for_each(|(location, pin)| pin.link = Link::Location(location));
}

/// A pair needs no table, and so leaves no location unused.
fn by_semantic(pins: &mut [&mut Pin], is_paired: bool) {
    let mut free = if is_paired { 0 } else { FIRST_FREE_LOCATION }..;
    for pin in pins {
        let fixed = fixed_location(&pin.element).filter(|_| !is_paired);
        pin.link = Link::Location(fixed.or_else(|| free.next()).unwrap_or(0));
        pin.mask = Mask::ALL;
    }
}

/// A register that holds any integer is made of integers, since nothing interpolates it.
fn share_registers(pins: &mut [&mut Pin]) {
    let is_integer = |pin: &&&mut Pin| element_shape(&pin.element).num != Num::Float;
    let integers = Vec::from_iter(pins.iter().filter(is_integer).map(|pin| pin.link));
    for pin in pins {
        pin.mask = Mask::ALL;
        pin.num = if integers.contains(&pin.link) { Num::Uint } else { Num::Float };
    }
}

/// Gives a pixel shader's inputs the places and types of the vertex shader's outputs.
pub(super) fn follow(inputs: &mut [Pin], outputs: &[Pin]) {
    let [taken, written] =
        [&*inputs, outputs].map(|pins| Vec::from_iter(pins.iter().map(|pin| pin.element.clone())));
    let mut free =
        outputs.iter().filter(|pin| matches!(pin.link, Link::Location(_))).count() as u32..;
    for (at, input) in
        inputs.iter_mut().enumerate().filter(|it| matches!(it.1.link, Link::Location(_)))
    {
        match Element::counterpart(&taken, at, &written).map(|at| &outputs[at]) {
            Some(output @ Pin { link: Link::Location(_), .. }) => {
                (input.link, input.mask, input.first_lane) =
                    (output.link, output.mask, output.first_lane);
            }
            _ => input.link = Link::Location(free.next().unwrap_or(0)),
        }
    }
}

pub(super) fn fixed_location(element: &Element) -> Option<u32> {
    let &(_, first, count) = FIXED_LOCATIONS.iter().find(|(name, ..)| is_named(element, name))?;
    (element.semantic_index < count).then(|| first + element.semantic_index)
}

/// Patch constants come after the control points, and each stream after those before it.
fn register_location(shader: &Shader, side: Side, element: &Element) -> u32 {
    let interface = &shader.interface;
    let before = match (side, shader.profile.stage) {
        (Side::Patch, Stage::Hull | Stage::Mesh) => registers(&interface.outputs, 0),
        (Side::Patch, _) => registers(&interface.inputs, 0),
        _ => (0..element.stream).map(|stream| registers(&interface.outputs, stream)).sum(),
    };
    before.saturating_add(element.register.unwrap_or(0))
}

pub(super) fn registers(signature: &[Element], stream: u8) -> u32 {
    let in_stream = signature.iter().filter(|element| element.stream == stream);
    in_stream.filter_map(|element| element.register).max().map_or(0, |last| last.saturating_add(1))
}
