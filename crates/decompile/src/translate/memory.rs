//! Loads and stores of constants, buffers and group-shared memory.

use std::rc::Rc;

use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Translator;
use super::address::{Direction, Offset, Place};
use super::nodes::Phrase;
use crate::declare::Content;
use crate::declare::layout::{Layout, bytes_of};
use crate::graph::{Lane, Marks, NodeId, Sign, Vector, scalar_of};
use crate::names::{local_name, swizzle, type_name};
use crate::{Result, inexpressible, not_implemented};

/// A store that the next one may join, if that sets other lanes of the same vector.
pub(super) struct LastStore {
    node: NodeId,
    target: Phrase,
    lanes: [Option<Lane>; 4],
}

/// Memory with a layout, and the offset of an access in it.
pub(super) struct Access {
    pub layout: Rc<Layout>,
    pub root: Phrase,
    pub offset: Offset,
}

const INTEGER_REGISTERS: Option<u32> = Some(RegisterSet::Integer as u32);

impl Translator<'_, '_> {
    pub(super) fn memory_operation(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        match inst.op {
            Op::Handle => self.view_of_heap(value),
            Op::LoadLocal => self.load_local(value),
            Op::StoreLocal => self.store_local(inst),
            Op::LoadTable => self.load_table(value),
            Op::LoadConstant => self.load_constant(value, args[0], args[1], inst.imm)?,
            Op::CounterIncrement | Op::CounterDecrement => self.count(value),
            Op::Atomic => self.atomic(value)?,
            Op::LoadRaw | Op::LoadStructured => match self.access(args[0], &args[1..])? {
                Some(access) if self.statuses.contains_key(&value) => {
                    self.load_with_status(value, access)?
                }
                Some(access) => self.load_lanes(value, &access)?,
                None => self.load_raw(value),
            },
            _ => match self.access(args[0], &args[1..args.len() - 1])? {
                Some(access) => self.store_lanes(value, &access)?,
                None => self.store_raw(args),
            },
        }
        Ok(())
    }

    pub(super) fn content(&self, handle: Operand) -> Content {
        self.globals.resources[self.body[handle].resource()].content.clone()
    }

    fn view_of_heap(&mut self, handle: Value) {
        let inst = &self.body[handle];
        let resource = &self.shader.interface.resources[inst.resource()];
        if resource.vulkan_place() == VulkanPlace::Heap {
            let (ty, name) = (
                self.globals.resources[inst.resource()].name.clone(),
                self.globals.names.numbered("view"),
            );
            let mut declaration = Phrase::new(&format!("{ty} {name} = {}", resource.name));
            self.subscript_of(&mut declaration, inst, inst.arg(0));
            self.statement(&mut declaration);
            self.objects.insert(handle, name);
        }
    }

    /// From register `first + index` of a constant or texture buffer.
    pub(super) fn load_constant(
        &mut self,
        value: Value,
        buffer: Operand,
        index: Operand,
        first: u32,
    ) -> Result<()> {
        let Content::Variables(layout) = self.content(buffer) else {
            return Err(not_implemented("this buffer"));
        };
        let register = index
            .get()
            .map(|index| self.lane(index, 0))
            .map(|it| self.offset(it))
            .unwrap_or_default();
        let offset = register.plus(first.into()).scaled(REGISTER_BYTES.into());
        let access = Access { layout, root: self.object(buffer), offset };
        if !self.globals.is_direct3d_9() {
            return self.load_lanes(value, &access);
        }
        let (kind, slot) = (
            self.body[value].ty.kind(),
            self.shader.interface.resources[self.body[buffer].resource()].slot,
        );
        for lane in self.body.live[value].iter() {
            // An `int` in an `i#` is a loop's count, and the runtime sets that loop to step by 1 from 0.
            let mut loaded =
                self.number(kind, if slot == INTEGER_REGISTERS && lane == 2 { 1.0 } else { 0.0 });
            for (nth, place) in self
                .locate(
                    &access.layout,
                    &access.root,
                    access.offset.plus(4 * lane as i64),
                    Direction::Read,
                )?
                .iter()
                .enumerate()
            {
                let read = self.read(place);
                let number = match self.graph.kind(read) {
                    Kind::Bool => {
                        let [one, zero] = [1.0, 0.0].map(|it| self.number(kind, it));
                        self.select(read, one, zero)
                    }
                    Kind::Int if kind == Kind::Float => self.apply(Op::SToF, kind, &[read]),
                    Kind::Float if kind == Kind::Int => self.apply(Op::FToS, kind, &[read]),
                    _ => read,
                };
                loaded = place
                    .condition
                    .filter(|_| nth > 0)
                    .map_or(number, |it| self.select(it, number, loaded));
            }
            self.values[value][lane] = loaded;
        }
        Ok(())
    }

    /// `address` is a byte, or an element and a byte. None for a byte-address buffer.
    pub(super) fn access(
        &mut self,
        memory: Operand,
        address: &[Operand],
    ) -> Result<Option<Access>> {
        let mut root = self.object(memory);
        let layout = match self.content(memory) {
            Content::Variables(layout) => layout,
            Content::Elements(layout) => {
                let index = self.lane(address[0], 0);
                root.subscript(&self.graph, index);
                let is_numbered = root.hint.ends_with(|it: char| it.is_ascii_digit());
                root.hint =
                    local_name(&root.hint).filter(|_| !is_numbered).unwrap_or("loaded".into());
                layout
            }
            Content::Appended(layout) | Content::Consumed(layout) => {
                let item = self.objects.get(&self.body.origin(address[0], 0).value());
                root =
                    Phrase::new(item.ok_or_else(|| {
                        inexpressible("an index into an append or consume buffer")
                    })?);
                root.mark(Marks::PINNED);
                layout
            }
            Content::Opaque | Content::Texels { .. } => return Ok(None),
        };
        let byte = self.lane(address[address.len() - 1], 0);
        let has_halves = self.globals.stored.has_16_bit_types;
        let offset = if has_halves { self.offset(byte) } else { self.offset_of_word(byte) };
        Ok(Some(Access { layout, root, offset }))
    }

    fn read(&mut self, place: &Place) -> Lane {
        let lane = Lane {
            node: self.formula(&place.phrase, place.scalar, place.width.into()),
            index: place.lane,
        };
        if let Some(element) = place
            .matrix
            .as_ref()
            .filter(|_| place.phrase.marks.is_empty() && place.scalar.is_float())
        {
            self.matrices.elements.entry(lane).or_insert_with(|| element.clone());
        }
        lane
    }

    pub(super) fn load_lanes(&mut self, value: Value, access: &Access) -> Result<()> {
        let kind = self.body[value].ty.kind();
        let bytes = bytes_of(scalar_of(kind));
        for lane in self.body.live[value].iter() {
            self.values[value][lane] = self.load(access, lane as u32 * bytes, bytes)?;
        }
        Ok(())
    }

    /// Only a whole element can be loaded with its status.
    fn load_with_status(&mut self, value: Value, access: Access) -> Result<()> {
        let (inst, name) = (&self.body[value], self.globals.names.numbered("item"));
        let (index, status) =
            (self.vector(inst.arg(1)), self.out_variable("status", Scalar::Uint, 1));
        let mut declaration = Phrase::new(&format!("{} = ", access.layout.declaration(&name)));
        declaration.append(&self.object(inst.arg(0))).text(".Load(").then(&index, Scalar::Int);
        self.statement(declaration.then(&status, Scalar::Uint).text(")"));
        self.statuses.insert(value, Some(status[0]));
        let root = Phrase::new(&name).mark(Marks::PINNED).clone();
        self.load_lanes(value, &Access { root, ..access })
    }

    /// `bytes` from `after` bytes into an access, whatever numbers lie there.
    fn load(&mut self, access: &Access, after: u32, bytes: u32) -> Result<Lane> {
        let kind = Kind::of(NumberClass::Int, 8 * bytes).unwrap_or(Kind::Int);
        let offset = access.offset.plus(after.into());
        let places = self.locate(&access.layout, &access.root, offset, Direction::Read)?;
        let has_narrower = places.iter().any(|it| bytes_of(it.scalar) < bytes);
        if has_narrower || (places.is_empty() && bytes == 4 && self.globals.stored.has_16_bit_types)
        {
            let halves = [
                self.load(access, after, bytes / 2)?,
                self.load(access, after + bytes / 2, bytes / 2)?,
            ];
            return Ok(self.join(halves, kind));
        }
        let mut loaded = None;
        for place in &places {
            let mut number = self.read(place);
            // DXC makes a true `bool` 1, and FXC all ones.
            if place.scalar == Scalar::Bool && self.globals.is_dxil() {
                let [one, zero] = [1, 0].map(|it| self.int(it));
                number = self.select(number, one, zero);
            }
            let mut size = bytes_of(place.scalar);
            while size > bytes {
                size /= 2;
                number = self.half(number, place.byte & size != 0);
            }
            loaded = Some(match place.condition.zip(loaded) {
                Some((condition, other)) => self.select_bits(condition, [number, other], kind),
                None => number,
            });
        }
        Ok(loaded.unwrap_or_else(|| self.constant(kind, 0)))
    }

    pub(super) fn store_lanes(&mut self, store: Value, access: &Access) -> Result<()> {
        let args = self.body.args(store);
        let stored = args[args.len() - 1];
        let bytes = bytes_of(scalar_of(self.body.kind_of(stored)));
        let mut lanes = (0..stored.width())
            .map(|at| (at as u32 * bytes, self.raw(stored, at)))
            .collect::<Vec<_>>();
        lanes.reverse();
        while let Some((after, mut number)) = lanes.pop() {
            let size = bytes_of(self.graph[number].scalar);
            let size = if self.graph[number].action == crate::graph::Action::Undefined {
                bytes
            } else {
                size
            };
            let offset = access.offset.plus(after.into());
            for place in self.locate(&access.layout, &access.root, offset, Direction::Write)? {
                let kind = Kind::of_scalar(place.scalar);
                if bytes_of(place.scalar) < size {
                    lanes.extend([true, false].map(|is_high| {
                        (after + u32::from(is_high) * size / 2, self.half(number, is_high))
                    }));
                    break;
                } else if bytes_of(place.scalar) > size {
                    let high = lanes.pop().filter(|_| {
                        place.byte == 0
                            && place.condition.is_none()
                            && bytes_of(place.scalar) == 2 * size
                    });
                    let (_, high) =
                        high.ok_or_else(|| inexpressible("a store to a part of a number"))?;
                    number = self.join([number, high], kind);
                }
                let (number, mut target) = (self.cast(number, kind), self.guarded(&place));
                target.column = place.phrase.column;
                self.store(
                    target,
                    (place.scalar, place.width.into()),
                    [(place.lane.into(), number)],
                );
            }
        }
        if self.appends.contains(&store) && matches!(self.content(args[0]), Content::Appended(_)) {
            let mut call = self.object(args[0]);
            self.statement(call.text(".Append(").text(&access.root.text).text(")"));
        }
        Ok(())
    }

    /// The start of a statement that changes a place.
    fn guarded(&self, place: &Place) -> Phrase {
        let mut phrase = Phrase::default();
        if let Some(condition) = place.condition {
            phrase.text("if (").loose(&[condition], Scalar::Bool).text(") ");
        }
        phrase.append(&place.phrase);
        phrase
    }

    /// Assigns some lanes of a vector. DXIL sets them one at a time, so a store joins the one before it if it can.
    pub(super) fn store(
        &mut self,
        target: Phrase,
        (scalar, width): (Scalar, usize),
        new: impl IntoIterator<Item = (usize, Lane)>,
    ) -> Option<NodeId> {
        let mut lanes = [None; 4];
        if let Some(last) = self.last_store.take().filter(|last| last.target == target) {
            self.graph.nodes[last.node].marks = Marks::empty();
            lanes = last.lanes;
        }
        new.into_iter().filter(|it| it.0 < width).for_each(|(at, lane)| lanes[at] = Some(lane));
        let (mut statement, set) = (target.clone(), (0..width).filter(|&at| lanes[at].is_some()));
        match statement.column.take() {
            _ if set.clone().next().is_none() => return None,
            Some(column) => statement
                .text(".")
                .text(&String::from_iter(set.map(|row| format!("_m{row}{column}")))),
            None => statement.text(&swizzle(set, width)),
        };
        let node = self
            .statement(statement.assign(&Vector::from_iter(lanes.into_iter().flatten()), scalar));
        self.last_store = Some(LastStore { node, target, lanes });
        Some(node)
    }

    /// Such as `Load3`, or `Load<uint16_t3>`.
    fn raw_method(&mut self, memory: Operand, verb: &str, scalar: Scalar, width: usize) -> Phrase {
        let method = match (scalar, width) {
            (Scalar::Uint, 1) => format!(".{verb}("),
            (Scalar::Uint, _) => format!(".{verb}{width}("),
            _ => format!(".{verb}<{}>(", type_name(scalar, width)),
        };
        let mut phrase = self.object(memory);
        phrase.text(&method);
        phrase
    }

    fn load_raw(&mut self, value: Value) {
        let (inst, live) = (&self.body[value], self.body.live[value]);
        let (scalar, width) =
            (raw_scalar(inst.ty.kind()), live.iter().last().map_or(1, |last| last + 1));
        let (mut call, byte) =
            (self.raw_method(inst.arg(0), "Load", scalar, width), self.vector(inst.arg(1)));
        call.then(&byte, Scalar::Uint).hint = "loaded".into();
        self.fetch(value, call, scalar, width);
    }

    fn store_raw(&mut self, args: &[Operand]) {
        let scalar = raw_scalar(self.body.kind_of(args[2]));
        let (byte, stored) =
            (self.vector(args[1]), self.vector_as(args[2], Kind::of_scalar(scalar)));
        let mut call = self.raw_method(args[0], "Store", scalar, stored.len());
        self.statement(call.then(&byte, Scalar::Uint).then(&stored, scalar).text(")"));
    }
}

/// Words are read as `uint`, which every shader model can.
fn raw_scalar(kind: Kind) -> Scalar {
    if kind == Kind::Float { Scalar::Uint } else { Sign::Unsigned.scalar(kind) }
}
