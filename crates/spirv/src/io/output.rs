//! Writing outputs, and copying them to where Vulkan wants them.

use ferrofx_base::Stage;
use ferrofx_ir::{Builtin, Element, Inst, Mask, Port, Side, SystemValue};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, GLOp, Op as Spv, StorageClass};

use super::layout::layer_builtin;
use super::locations::Scheme;
use super::{Link, Pin, builtin_shape, element_shape, is_named};
use crate::emitter::Emitter;
use crate::language::Need;
use crate::types::{Id, Num, Ptr, Val};
use crate::{Api, Attribute, Features, FeedbackElement, TransformFeedback};

/// A copy from a pin's home to an output variable.
#[derive(Clone, Copy)]
pub(super) struct Export {
    to: Ptr,
    /// The element, if `to` is an array.
    index: Option<u32>,
    from: Option<Port>,
    /// For each lane of `to`, the lane that it takes. One that `from` lacks gets `default`.
    lanes: [usize; 4],
    default: f32,
}

impl Export {
    fn new(to: Ptr, from: Port) -> Export {
        Export { to, index: None, from: Some(from), lanes: [0, 1, 2, 3], default: 0.0 }
    }

    /// Takes lanes by their place in the location, starting with `first`.
    fn of_location(to: Ptr, first: usize, from: Port, pin: &Pin) -> Export {
        let lanes = std::array::from_fn(|lane| (first + lane).wrapping_sub(pin.first_lane.into()));
        Export { lanes, ..Export::new(to, from) }
    }
}

impl Emitter<'_> {
    /// Declares every output, since the next stage may read one that is never written.
    pub fn declare_outputs(&mut self) {
        let patch = self.io.ports(Side::Patch).filter(|_| self.shader.profile.stage == Stage::Hull);
        for port in self.io.ports(Side::Output).chain(patch) {
            self.io.pin_mut(port).home = self.declare_output(port);
        }
        if let Some(inputs) = self.next_stage() {
            inputs.iter().for_each(|input| self.feed(input));
        }
        if let Some(feedback) = &self.options.transform_feedback {
            self.capture(feedback);
        }
    }

    /// Its home. A control point's clip or cull distances have none, as each lane goes straight to the array.
    fn declare_output(&mut self, port: Port) -> Option<Ptr> {
        let (link, element) = (self.io.pin(port).link, self.io.pin(port).element.clone());
        let (shape, mut export) = (element_shape(&element), None);
        match link {
            Link::Location(_) if self.next_stage().is_some() => {}
            Link::Location(location) if self.stage() == Stage::Pixel && self.dxc.is_none() => {
                return Some(self.declare_target(port, &element, location));
            }
            Link::Location(_) if self.is_layer_alone(&element) => {}
            Link::Location(location) => {
                let to = self.own_variable(port, location);
                // The lanes that Direct3D 9's element lacks are zero.
                if shape == to.shape || self.io.scheme != Scheme::Semantics {
                    self.also_export_layer(port);
                    return Some(to);
                }
                export = Some(Export::of_location(to, 0, port, self.io.pin(port)));
            }
            Link::Builtin(builtin) => {
                self.depth_modes(element.system);
                let to = self.builtin_variable(port.side, builtin, None);
                if shape.lanes() == builtin_shape(builtin).lanes() && !self.is_moved(port) {
                    return Some(to);
                }
                export = Some(Export::new(to, port));
            }
            Link::Array(builtin, first) => {
                let length = self.io.array_length(port.side, builtin);
                let to = self.builtin_variable(port.side, builtin, Some(length));
                if self.points(port.side).is_some() {
                    return None;
                }
                for (lane, index) in (first..length).take(shape.lanes()).enumerate() {
                    self.io.exports.push(Export {
                        index: Some(index),
                        lanes: [lane; 4],
                        ..Export::new(to, port)
                    });
                }
            }
        }
        self.io.exports.extend(export);
        self.also_export_layer(port);
        Some(self.private_home(port))
    }

    /// Whether no stage can follow that would read a layer or viewport index from a location.
    fn is_layer_alone(&self, element: &Element) -> bool {
        let is_last = self.shader.interface.partner.is_some()
            || self.dxc.is_some()
            || matches!(self.options.api, Api::Metal | Api::WebGpu);
        is_last && self.exports_layers() && layer_builtin(element).is_some()
    }

    fn exports_layers(&self) -> bool {
        matches!(self.stage(), Stage::Vertex | Stage::Domain)
            && self.has(Features::VIEWPORT_INDEX_LAYER)
    }

    /// Whether it is a position that the options move to another clip space.
    pub(super) fn is_moved(&self, port: Port) -> bool {
        (self.options.flip_y || self.options.remap_depth)
            && self.stage() != Stage::Hull
            && self.io.pin(port).link == Link::Builtin(BuiltIn::Position)
    }

    pub(super) fn moved(&mut self, mut position: Val) -> Val {
        if self.options.flip_y {
            let y = self.w.lane(position, 1);
            let y = self.w.unary(Spv::FNegate, y);
            position = self.w.op(Spv::CompositeInsert, position.shape, &[y.id, position.id, 1]);
        }
        if self.options.remap_depth {
            let [z, w] = [2, 3].map(|lane| self.w.lane(position, lane));
            let twice = self.w.binary(Spv::FAdd, z, z);
            let z = self.w.binary(Spv::FSub, twice, w);
            position = self.w.op(Spv::CompositeInsert, position.shape, &[z.id, position.id, 2]);
        }
        position
    }

    fn private_home(&mut self, port: Port) -> Ptr {
        let shape = element_shape(&self.io.pin(port).element);
        let (ty, zero, class) = (self.w.ty(shape), self.w.zero(shape), StorageClass::Function);
        Ptr { id: self.w.variable(class, ty, Some(zero.id)), class, shape }
    }

    fn declare_target(&mut self, port: Port, element: &Element, target: u32) -> Ptr {
        let second_source = self.options.dual_source_blending && target == 1;
        let location = if second_source { 0 } else { target };
        let swizzle =
            self.options.output_swizzles.get(location as usize).filter(|&&it| it != [0, 1, 2, 3]);
        let mask = if swizzle.is_some() { Mask::ALL } else { element.mask() };
        let to = self.pin_variable(port, location, mask);
        if let Some(index) = element.vulkan.index.or(second_source.then_some(1)) {
            self.w.decorate(to.id, Decoration::Index, &[index.into()]);
        }
        let Some(swizzle) = swizzle else { return to };
        self.io.exports.push(Export { lanes: swizzle.map(usize::from), ..Export::new(to, port) });
        self.private_home(port)
    }

    fn depth_modes(&mut self, system: SystemValue) {
        let promise = match system {
            SystemValue::Depth => None,
            SystemValue::DepthGreaterEqual => Some(ExecutionMode::DepthGreater),
            SystemValue::DepthLessEqual => Some(ExecutionMode::DepthLess),
            _ => return,
        };
        self.w.mode(ExecutionMode::DepthReplacing, &[]);
        let promise = promise.filter(|_| self.is_core(Need::ConservativeDepth));
        promise.into_iter().for_each(|mode| self.w.mode(mode, &[]));
    }

    fn also_export_layer(&mut self, port: Port) {
        let can = self.exports_layers();
        if let Some(builtin) = layer_builtin(&self.io.pin(port).element).filter(|_| can) {
            let to = self.builtin_variable(Side::Output, builtin, None);
            self.io.exports.push(Export::new(to, port));
        }
    }

    /// Declares the output that feeds one input of the next stage.
    fn feed(&mut self, input: &Attribute) {
        let mask = Mask(input.mask) & Mask::ALL;
        let Some(first) = mask.iter().next() else { return };
        let from = self.io.find(Side::Output, |it| {
            is_named(it, &input.semantic)
                && it.semantic_index == input.semantic_index
                && it.stream == 0
        });
        let num = from.map_or(Num::Float, |port| self.io.pin(port).num);
        let name = from.map(|port| self.pin_name(port)).unwrap_or_default();
        let to = self.located(Side::Output, num, Attribute { name, mask: mask.0, ..input.clone() });
        let is_diffuse = input.semantic.eq_ignore_ascii_case("COLOR") && input.semantic_index == 0;
        let export = match from {
            Some(port) => {
                self.interpolate(to, port);
                Export::of_location(to, first, port, self.io.pin(port))
            }
            None => Export { to, index: None, from, lanes: [0; 4], default: is_diffuse.into() },
        };
        self.io.exports.push(export);
    }

    fn capture(&mut self, feedback: &TransformFeedback) {
        self.w.capability(Capability::TransformFeedback);
        self.w.mode(ExecutionMode::Xfb, &[]);
        let bytes = |element: &FeedbackElement| 4 * u32::from(element.component_count);
        for (at, element) in feedback.elements.iter().enumerate() {
            let Some(variable) = self.captured_variable(element) else { continue };
            let size = |list: &[FeedbackElement]| {
                list.iter().filter(|it| it.buffer == element.buffer).map(bytes).sum()
            };
            let stride = feedback.strides.get(usize::from(element.buffer)).copied();
            let stride = stride.unwrap_or_else(|| size(&feedback.elements));
            self.w.decorate(variable.id, Decoration::XfbBuffer, &[element.buffer.into()]);
            self.w.decorate(variable.id, Decoration::XfbStride, &[stride]);
            self.w.decorate(variable.id, Decoration::Offset, &[size(&feedback.elements[..at])]);
        }
    }

    /// The output's own variable if it is captured whole and once, and otherwise a copy at a free location.
    fn captured_variable(&mut self, captured: &FeedbackElement) -> Option<Ptr> {
        let semantic = captured.semantic.as_deref()?;
        let (first, count) =
            (usize::from(captured.first_component), usize::from(captured.component_count));
        let port = self.io.find(Side::Output, |it| {
            is_named(it, semantic)
                && (it.semantic_index, it.stream.into())
                    == (captured.semantic_index, captured.stream)
                && (1..=usize::from(it.lanes).saturating_sub(first)).contains(&count)
        });
        let Some((port, home)) = port.and_then(|port| Some((port, self.io.pin(port).home?))) else {
            self.refuse_options(
                self.span(),
                format!(
                    "no output has what is to be captured of {semantic}{}",
                    captured.semantic_index
                ),
            );
            return None;
        };
        let all = &self.options.transform_feedback.as_ref()?.elements;
        let key = |it: &FeedbackElement| (it.stream, it.semantic_index);
        let same = |it: &&FeedbackElement| {
            key(it) == key(captured)
                && it.semantic.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(semantic))
        };
        if home.class == StorageClass::Output
            && home.shape.lanes() == count
            && all.iter().filter(same).count() == 1
        {
            return Some(home);
        }
        let location = self.module.outputs.iter().map(|it| it.location + 1).max().unwrap_or(0);
        let to = self.pin_variable(port, location, Mask::first(count));
        let lanes = std::array::from_fn(|lane| first + lane);
        self.io.exports.push(Export { lanes, ..Export::new(to, port) });
        Some(to)
    }

    /// The element of a hull shader's output arrays that this invocation writes.
    fn own_point(&mut self, side: Side) -> Option<Id> {
        // GLSL demands that the index be `gl_InvocationID` itself.
        self.points(side).map(|_| self.builtin(Builtin::OutputControlPointId).id)
    }

    pub(super) fn write(&mut self, port: Port, mask: Mask, value: Val) {
        let (point, pin) = (self.own_point(port.side), self.io.pin(port));
        if let Some(home) = pin.home {
            return self.store_to_pin(port, home, point, mask, value);
        }
        let (Link::Array(builtin, first), Some(point)) = (pin.link, point) else { return };
        let array = self.builtin_variable(port.side, builtin, None);
        for (from, to) in mask.iter().enumerate() {
            let (lane, index) = (self.w.lane(value, from), self.w.uint(first + to as u32));
            self.w.store(array, &[point, index.id], lane);
        }
    }

    pub fn output(&mut self, inst: &Inst) {
        let (port, mask) = (inst.port(), inst.write_mask());
        let Some(index) = self.optional(inst.arg(1)) else {
            let pin = self.io.pin(port);
            let num = pin.home.map_or(Num::Float, |home| {
                if home.shape.num.bytes() == 4 { home.shape.num } else { pin.num }
            });
            let value = self.operand_as(inst.arg(0), num);
            return self.write(port, mask, value);
        };
        let value = self.operand(inst.arg(0));
        for step in 0..self.io.pin(port).element.indices() {
            let is_it = self.w.compare_with(Spv::IEqual, index, step);
            let guard = self.w.begin_if(Some(is_it));
            for (from, lane) in mask.iter().enumerate() {
                if let Some((port, lane)) = self.shader.interface.indexed_lane(port, lane, step) {
                    let value = self.w.lane(value, from);
                    self.write(port, Mask::lane(lane), value);
                }
            }
            self.w.end_if(guard);
        }
    }

    pub fn pass_control_points_through(&mut self) {
        for port in self.io.ports(Side::Output) {
            let output = &self.io.pin(port).element;
            let input = self.io.find(Side::Input, |it| {
                is_named(it, &output.semantic) && it.semantic_index == output.semantic_index
            });
            let (Some(input), lanes) = (input, usize::from(output.lanes)) else { continue };
            let point = self.own_point(Side::Output);
            let value = self.read(input, point);
            let value = self.w.resize(value, lanes);
            self.write(port, Mask::first(lanes), value);
        }
    }

    /// Finishes the outputs of one vertex of a stream, or of a pixel.
    pub fn export(&mut self, stream: u8) {
        if stream == 0 {
            self.apply_fixed_function();
        }
        for at in 0..self.io.exports.len() {
            let export = self.io.exports[at];
            if export.from.map_or(0, |port| self.io.pin(port).element.stream) == stream {
                let mut value = self.exported(export);
                if export.from.is_some_and(|port| self.is_moved(port)) && value.shape.lanes() == 4 {
                    value = self.moved(value);
                }
                self.store_export(export, value);
            }
        }
    }

    /// A hull shader's only exports are its tessellation factors.
    pub fn export_patch(&mut self) {
        let limit = self.shader.interface.settings.max_tess_factor.map(|limit| self.w.float(limit));
        for export in std::mem::take(&mut self.io.exports) {
            let mut factor = self.exported(export);
            if let Some(limit) = limit {
                // A NaN must stay, as it culls the patch.
                let too_big = self.w.compare(Spv::FOrdGreaterThan, factor, limit);
                factor = self.w.select(too_big, limit, factor);
            }
            self.store_export(export, factor);
        }
    }

    fn exported(&mut self, export: Export) -> Val {
        let shape = export.to.shape;
        let source =
            export.from.map(|port| self.read(port, None)).map(|it| self.w.cast(it, shape.num));
        let lanes = &export.lanes[..shape.lanes()];
        match source {
            None => self.w.number(shape, export.default.into()),
            Some(source) if lanes.iter().all(|&lane| lane < source.shape.lanes()) => {
                self.w.swizzle(source, &export.lanes.map(|lane| lane as u32)[..lanes.len()])
            }
            Some(source) => self.w.per_lane(lanes.len(), |w, at| match lanes[at] {
                lane if lane < source.shape.lanes() => w.lane(source, lane),
                _ => w.number(shape.num.into(), export.default.into()),
            }),
        }
    }

    fn store_export(&mut self, export: Export, value: Val) {
        let index = export.index.map(|index| self.w.uint(index).id);
        self.w.store(export.to, index.as_slice(), value);
    }

    /// Keeps a point's size within the caller's bounds.
    pub(super) fn write_point_size(&mut self, mut size: Val) {
        let state = &self.options.fixed_function;
        for (op, bound) in [(GLOp::NMax, state.point_size_min), (GLOp::NMin, state.point_size_max)]
        {
            if let Some(bound) = bound {
                let bound = self.parameter(bound);
                size = self.w.glsl(op, &[size, bound]);
            }
        }
        match self.io.find(Side::Output, |it| it.system == SystemValue::PointSize) {
            Some(port) => self.write(port, Mask::lane(0), size),
            None => {
                let variable = self.builtin_variable(Side::Output, BuiltIn::PointSize, None);
                self.w.store(variable, &[], size);
            }
        }
    }
}

impl<'a> Emitter<'a> {
    fn next_stage(&self) -> Option<&'a [Attribute]> {
        let can_link = matches!(self.stage(), Stage::Vertex | Stage::Domain | Stage::Geometry);
        self.options.next_stage.as_deref().filter(|_| can_link)
    }
}
