//! Declaring the variable of a pin that has a location.

use ferrofx_base::Stage;
use ferrofx_ir::{InterpolationMode, Mask, Port, SamplePlace, Side};
use spirv::{Capability, Decoration, StorageClass};

use super::locations::Scheme;
use super::{Link, Pin, is_named};
use crate::emitter::Emitter;
use crate::types::{Num, Ptr};
use crate::{Attribute, AttributeScalar, Conventions};

impl Emitter<'_> {
    /// The variable at the pin's own place, which the pins of one whole register share.
    pub(super) fn own_variable(&mut self, port: Port, location: u32) -> Ptr {
        if self.io.pin(port).element.vulkan.variable.is_some()
            && let Some(home) =
                self.io.pin(port).home.or_else(|| self.dxc_variable(port, self.points(port.side)))
        {
            return home;
        }
        let pins = self.io.pins[port.side as usize].iter();
        let mut in_register = pins.filter(|pin| pin.link == Link::Location(location));
        if self.io.scheme == Scheme::WholeRegisters
            && self.io.pin(port).mask == Mask::ALL
            && let Some(shared) = in_register.find_map(|pin| pin.home)
        {
            return shared;
        }
        self.pin_variable(port, location, self.io.pin(port).mask)
    }

    /// Declares, names and lists a variable for a pin, with the components `mask` of a location.
    pub(super) fn pin_variable(&mut self, port: Port, location: u32, mask: Mask) -> Ptr {
        let Pin { num, ref element, .. } = *self.io.pin(port);
        let attribute =
            Attribute::new(&*element.semantic, element.semantic_index, location, mask.0);
        let (stream, name) = (element.stream, self.pin_name(port));
        let variable = self.located(port.side, num, Attribute { name, ..attribute });
        if stream != 0 {
            self.w.capability(Capability::GeometryStreams);
            self.w.decorate(variable.id, Decoration::Stream, &[stream.into()]);
        }
        self.interpolate(variable, port);
        variable
    }

    pub(super) fn located(&mut self, side: Side, num: Num, attribute: Attribute) -> Ptr {
        let (first, end) = (attribute.mask.trailing_zeros(), attribute.mask.ilog2() + 1);
        let (class, shape) = (self.class(side), num.by((end - first) as usize));
        let variable = self.w.declare(class, shape, self.points(side).as_slice());
        self.w.name(variable.id, &attribute.name);
        self.w.decorate(variable.id, Decoration::Location, &[attribute.location]);
        if first != 0 {
            self.w.decorate(variable.id, Decoration::Component, &[first]);
        }
        if side == Side::Patch {
            let is_mesh = self.stage() == Stage::Mesh;
            self.w.decorate(
                variable.id,
                if is_mesh { Decoration::PerPrimitiveEXT } else { Decoration::Patch },
                &[],
            );
        }
        let scalar = match num {
            Num::Int => AttributeScalar::Int,
            Num::Uint => AttributeScalar::Uint,
            _ => AttributeScalar::Float,
        };
        let is_patch = side == Side::Patch;
        let listed = Attribute { scalar, is_patch, id: variable.id, ..attribute };
        match class {
            StorageClass::Input => self.module.inputs.push(listed),
            _ => self.module.outputs.push(listed),
        }
        variable
    }

    /// The source's name, if no other variable can have it. That is decided by the signatures, not by what is read.
    pub(super) fn pin_name(&self, port: Port) -> String {
        let element = &self.io.pin(port).element;
        let prefix = if self.class(port.side) == StorageClass::Input { "in" } else { "out" };
        let (name, index) = (&element.name, element.semantic_index);
        let namesakes = |side: Side| {
            let pins = self.io.pins[side as usize].iter();
            pins.filter(|pin| matches!(pin.link, Link::Location(_)) && pin.element.name == *name)
                .count()
        };
        // A result is named after its function, which in GLSL would clash with it.
        let own = if name.is_empty() || *name == self.shader.interface.name || name == "main" {
            format!("{prefix}_{}{index}", element.semantic)
        } else {
            let all: usize = [Side::Input, Side::Output, Side::Patch].map(namesakes).iter().sum();
            let is_repeat = port.side != Side::Input && all > namesakes(port.side);
            let name = if is_repeat { format!("{prefix}_{name}") } else { name.to_string() };
            if namesakes(port.side) > 1 { format!("{name}_{index}") } else { name }
        };
        let listed = || self.module.inputs.iter().chain(&self.module.outputs);
        let is_free = |name: &String| listed().all(|it| it.name != *name);
        if is_free(&own) {
            return own;
        }
        (1..).map(|copy| format!("{own}_{copy}")).find(is_free).unwrap_or(own)
    }

    /// Vulkan looks only at a pixel shader's inputs. OpenGL and WebGPU want both ends of a varying alike.
    pub(super) fn interpolate(&mut self, variable: Ptr, port: Port) {
        let is_for_engine =
            self.conventions == Conventions::Engine || self.shader.interface.partner.is_some();
        let applies = match (self.stage(), port.side) {
            (Stage::Pixel, side) => side == Side::Input,
            (Stage::Vertex, Side::Input) | (_, Side::Patch) => false,
            _ => is_for_engine,
        };
        if !applies {
            return;
        } else if self.is_flat(port) {
            return self.w.decorate(variable.id, Decoration::Flat, &[]);
        }
        let interpolation = self.io.pin(port).element.interpolation;
        if interpolation.mode == InterpolationMode::NoPerspective {
            self.w.decorate(variable.id, Decoration::NoPerspective, &[]);
        }
        match interpolation.place {
            SamplePlace::Centre => {}
            SamplePlace::Centroid => self.w.decorate(variable.id, Decoration::Centroid, &[]),
            SamplePlace::Sample => {
                self.w.capability(Capability::SampleRateShading);
                self.w.decorate(variable.id, Decoration::Sample, &[]);
            }
        }
    }

    pub(super) fn is_flat(&self, port: Port) -> bool {
        let Pin { element, num, .. } = self.io.pin(port);
        element.interpolation.mode == InterpolationMode::Constant
            || *num != Num::Float
            || self.options.fixed_function.flat_shading && is_named(element, "COLOR")
    }
}
