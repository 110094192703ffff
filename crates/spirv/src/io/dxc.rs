//! Inputs and outputs as DXC declares them, so that its stages link with ours.
//!
//! A matrix or an array is one variable, of its own type and width. Its pins then share a home, and each has its own
//! path into it.

use ferrofx_base::Stage;
use ferrofx_ir::types::{Type, TypeId, TypeTable};
use ferrofx_ir::{Element, Mask, Port, Side, SystemValue};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};

use super::{Link, Pin};
use crate::dxc::DxcOptions;
use crate::emitter::Emitter;
use crate::types::{Id, Num, Ptr, Val, ValueType};
use crate::{Attribute, AttributeScalar};

/// The pins of each variable that has a location.
fn variables(pins: &mut [Pin]) -> impl Iterator<Item = &mut [Pin]> {
    let is_next = |_: &Pin, next: &Pin| next.element.vulkan.variable.is_some_and(|it| it.part > 0);
    pins.chunk_by_mut(is_next).filter(|pins| matches!(pins[0].link, Link::Location(_)))
}

/// The semantic of a variable whose first element this is.
pub(super) fn semantic(element: &Element) -> String {
    match element.vulkan.variable.is_some_and(|it| it.spells_index) || element.semantic_index > 0 {
        true => format!("{}{}", element.semantic, element.semantic_index),
        false => element.semantic.to_string(),
    }
}

/// `pins` is by [`Side`].
pub(super) fn assign_locations(
    stage: Stage,
    dxc: &DxcOptions,
    [inputs, outputs, patch]: &mut [Vec<Pin>; 3],
) {
    // A hull shader's patch constants come from another function, so only their names can order them.
    let (with_patch, without) =
        if stage == Stage::Domain { (inputs, outputs) } else { (outputs, inputs) };
    let is_tessellated = matches!(stage, Stage::Hull | Stage::Domain);
    number(
        variables(with_patch).chain(variables(patch)).collect(),
        dxc.sorts_by_semantic || is_tessellated,
    );
    number(variables(without).collect(), dxc.sorts_by_semantic);
}

fn number(mut variables: Vec<&mut [Pin]>, is_by_semantic: bool) {
    variables.sort_by_key(|pins| {
        (pins[0].element.stream, pins[0].element.vulkan.variable.map(|it| it.order))
    });
    if is_by_semantic {
        variables.sort_by_cached_key(|pins| semantic(&pins[0].element));
    }
    let given =
        variables.iter().flat_map(|pins| pins.iter()).filter_map(|pin| pin.element.vulkan.location);
    let mut free = given.max().map_or(0, |last| u32::from(last) + 1)..;
    for pin in variables.into_iter().flatten() {
        let target =
            (pin.element.system == SystemValue::Target).then_some(pin.element.semantic_index);
        let location =
            pin.element.vulkan.location.map(u32::from).or(target).or_else(|| free.next());
        pin.link = Link::Location(location.unwrap_or(0));
    }
}

/// The lengths of the arrays, from the outermost in; the rows of the matrix in them, or 1; and a row's type.
fn dimensions(types: &TypeTable, mut ty: TypeId) -> (SmallVec<[u32; 4]>, u32, ValueType) {
    let mut lengths = SmallVec::new();
    while let Type::Array { element, length } = types.get(ty) {
        lengths.push(length);
        ty = element;
    }
    let (rows, lanes) = match types.get(ty) {
        Type::Vector(_, lanes) | Type::Matrix { rows: lanes, columns: 1, .. } => (1, lanes),
        Type::Matrix { rows, columns, .. } => (rows, columns),
        _ => (1, 1),
    };
    (lengths, rows.into(), ty.numeric_scalar().map_or(Num::Uint, Num::stored).by(lanes.into()))
}

/// How many locations a vector takes.
fn locations(row: ValueType) -> u32 {
    (row.num.bytes() * row.lanes() as u32).div_ceil(16)
}

impl Emitter<'_> {
    /// Declares the whole variable that a pin is a part of, and makes it the home of all its parts. `points` is the
    /// number of vertices that it holds.
    pub(super) fn dxc_variable(&mut self, port: Port, points: Option<u32>) -> Option<Ptr> {
        let varying = self.io.pin(port).element.vulkan.variable?;
        let first = Port { index: port.index.checked_sub(varying.part)?, ..port };
        let (mut lengths, rows, row) = dimensions(&self.shader.types, varying.ty);
        let mut ty = self.w.ty(row);
        if rows > 1 {
            ty = match row.num.is_float() {
                true => self.w.shared_type(Spv::TypeMatrix, &[ty, rows]),
                false => self.w.array(ty, rows),
            };
        }
        let ty = points.iter().chain(&lengths).rfold(ty, |ty, &length| self.w.array(ty, length));
        let class = self.class(port.side);
        let home = Ptr { id: self.w.variable(class, ty, None), class, shape: row };
        lengths.extend((rows > 1).then_some(rows));
        let (element, is_input) = (&self.io.pin(first).element, class == StorageClass::Input);
        let (semantic, stream) = (semantic(element), element.stream);
        let name = format!("{}.var.{semantic}", if is_input { "in" } else { "out" });
        self.w.name(home.id, &name);
        self.reflect_semantic(home.id, &semantic);
        self.decorate_varying(home, first, stream, varying.ty);
        let count = lengths.iter().product::<u32>() * locations(row);
        let pins = self.io.pins[port.side as usize][first.index.into()..].iter_mut();
        for (part, pin) in (0..count).zip(pins) {
            let mut rest = part / locations(row);
            pin.path =
                lengths.iter().rev().map(|length| (rest % length, rest /= length).0).collect();
            pin.path.reverse();
            (pin.home, pin.first_lane) = (Some(home), (part % locations(row) * 2) as u8);
            let (Link::Location(location), element) = (pin.link, &pin.element) else { continue };
            let scalar = match pin.num {
                Num::Int => AttributeScalar::Int,
                Num::Uint => AttributeScalar::Uint,
                _ => AttributeScalar::Float,
            };
            let plain =
                Attribute::new(&*element.semantic, element.semantic_index, location, pin.mask.0);
            let (name, is_patch) = (name.clone(), port.side == Side::Patch);
            let list = if is_input { &mut self.module.inputs } else { &mut self.module.outputs };
            list.push(Attribute { name, scalar, is_patch, id: home.id, ..plain });
        }
        Some(home)
    }

    fn decorate_varying(&mut self, variable: Ptr, first: Port, stream: u8, ty: TypeId) {
        if let Link::Location(location) = self.io.pin(first).link {
            self.w.decorate(variable.id, Decoration::Location, &[location]);
        }
        if variable.shape.num.bytes() == 2 {
            self.w.capability(Capability::StorageInputOutput16);
        } else if self
            .shader
            .types
            .innermost(ty)
            .0
            .numeric_scalar()
            .is_some_and(|it| it.is_minimum_precision())
        {
            self.w.decorate(variable.id, Decoration::RelaxedPrecision, &[]);
        }
        if stream != 0 {
            self.w.capability(Capability::GeometryStreams);
            self.w.decorate(variable.id, Decoration::Stream, &[stream.into()]);
        }
        if let Some(index) = self.io.pin(first).element.vulkan.index {
            self.w.decorate(variable.id, Decoration::Index, &[index.into()]);
        }
        match (self.stage(), first.side) {
            (Stage::Mesh, Side::Patch) => {
                self.w.decorate(variable.id, Decoration::PerPrimitiveEXT, &[])
            }
            (_, Side::Patch) => self.w.decorate(variable.id, Decoration::Patch, &[]),
            (Stage::Pixel, Side::Input) if self.is_read_at_vertices(first) => {}
            (Stage::Pixel, Side::Input) | (Stage::Vertex | Stage::Mesh, Side::Output) => {
                self.interpolate(variable, first);
            }
            _ => {}
        }
    }

    /// The way from a pin's home to its own vector.
    pub(super) fn path_to(&mut self, port: Port, point: Option<Id>) -> SmallVec<[Id; 4]> {
        let path = &self.io.pins[port.side as usize][usize::from(port.index)].path;
        point.into_iter().chain(path.iter().map(|&index| self.w.uint(index).id)).collect()
    }

    /// The words that the IR has for a vector of 16 or 64 bits.
    pub(super) fn as_words(&mut self, port: Port, value: Val) -> Val {
        let Pin { num, first_lane, ref element, .. } = *self.io.pin(port);
        let words = num.by(element.lanes.into());
        if value.shape.num.bytes() == 2 {
            return self.w.op(conversion(num), words, &[value.id]);
        }
        let own = self.w.swizzle(value, &[0, 1, 2, 3][first_lane.into()..][..words.lanes() / 2]);
        self.w.op(Spv::Bitcast, words, &[own.id])
    }

    /// Stores to the words in `mask` of an output.
    pub(super) fn store_to_pin(
        &mut self,
        port: Port,
        home: Ptr,
        point: Option<Id>,
        mask: Mask,
        value: Val,
    ) {
        let Pin { num, first_lane, .. } = *self.io.pin(port);
        let (mask, value) = match home.shape.num.bytes() {
            2 => {
                let value = self.w.cast(value, num);
                (mask, self.w.op(conversion(num), value.shape.of(home.shape.num), &[value.id]))
            }
            8 => {
                let lanes = (0..2).filter(|lane| mask.has(2 * lane));
                let mask = lanes
                    .fold(Mask::NONE, |all, lane| all | Mask::lane(lane + usize::from(first_lane)));
                (mask, self.w.op(Spv::Bitcast, home.shape.num.by(mask.count()), &[value.id]))
            }
            _ => (Mask(mask.0 << self.io.pin(port).offset_in(home)), value),
        };
        let path = self.path_to(port, point);
        self.w.store_lanes(home, &path, mask, value);
    }

    /// With `-fspv-preserve-interface`.
    pub fn declare_all_inputs(&mut self) {
        self.declare_inputs(Side::Input);
        if self.stage() == Stage::Domain {
            self.declare_inputs(Side::Patch);
        }
    }

    pub(super) fn declare_inputs(&mut self, side: Side) {
        for port in self.io.ports(side) {
            match self.io.pin(port).link {
                Link::Location(location) => _ = self.own_variable(port, location),
                Link::Builtin(builtin) => _ = self.builtin_variable(port.side, builtin, None),
                Link::Array(builtin, _) => {
                    let length = self.io.array_length(port.side, builtin);
                    self.builtin_variable(port.side, builtin, Some(length));
                }
            }
        }
    }
}

/// Between 16 bits and a word of this type.
fn conversion(word: Num) -> Spv {
    match word {
        Num::Float => Spv::FConvert,
        Num::Int => Spv::SConvert,
        _ => Spv::UConvert,
    }
}
