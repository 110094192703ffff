//! The instructions that read inputs and write outputs.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Profile, Span};
use ferrofx_ir::types::{Scalar, Topology};
use ferrofx_ir::{
    Builder, Builtin, DeferredError, Element, Flags, Inst, Interface, InterpolationMode, Kind,
    Mask, Op, Operand, Port, Side, StageSettings, SystemValue, Ty,
};
use smallvec::SmallVec;

use super::semantic::Role;
use super::signature::{Bundle, End, Signatures, Wire};
use crate::Result;
use crate::value::{join_halves, precision_of};
use ferrofx_sema::hir::{Declaration, Unit};

/// A geometry shader's stream. It has outputs only once something is appended to it.
pub(crate) struct Stream<'a> {
    pub declaration: &'a Declaration,
    pub vertex: ferrofx_ir::types::TypeId,
    pub topology: Topology,
    pub bundle: Option<Bundle>,
}

pub(crate) struct Io<'a> {
    pub profile: Profile,
    pub(crate) folds_thread_ids: bool,
    pub(crate) signatures: Signatures<'a>,
    pub(crate) streams: Vec<Stream<'a>>,
    /// The wiring of one element of each of a mesh shader's outputs. Its indices have none.
    pub(crate) mesh_arrays: Vec<Option<Bundle>>,
    /// Set in a function of a DXIL library.
    pub(crate) linking: Option<super::links::Linking<'a>>,
}

impl<'a> Io<'a> {
    pub fn new(
        unit: &'a Unit,
        profile: Profile,
        flags: CompileFlags,
        interface: Interface,
    ) -> Self {
        Io {
            profile,
            folds_thread_ids: !flags.contains(CompileFlags::SKIP_OPTIMIZATION),
            signatures: Signatures::new(unit, profile, flags, interface),
            streams: Vec::new(),
            mesh_arrays: Vec::new(),
            linking: None,
        }
    }
}

/// One lane of an `Input`.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    inst: Inst,
    lane: usize,
}

impl Source {
    fn of(b: &Builder, operand: Operand) -> Option<Source> {
        let origin = b.body().origin(operand, 0);
        let inst = b.body()[origin];
        (inst.op == Op::Input).then(|| Source { inst, lane: origin.source(0) })
    }
}

impl Io<'_> {
    /// Appends the bundle's components. `point` is a vertex or control point, or `NONE`.
    pub(crate) fn read(
        &self,
        b: &mut Builder,
        bundle: &Bundle,
        point: Operand,
        out: &mut Vec<Operand>,
    ) {
        let start = out.len();
        out.resize(start + bundle.components as usize, Operand::NONE);
        for wire in &bundle.wires {
            let input = |b: &mut Builder, port: Port| {
                let element = self.signatures.interface.element(port);
                let flags = Flags::empty().with_precision(precision_of(element.scalar));
                let inst = Inst::new(Op::Input, element.ty()).with_imm(port.bits());
                b.emit(inst.with_flags(flags), &[point, Operand::NONE])
            };
            let mut value = match wire.end {
                End::Port(port) => input(b, port),
                End::Builtin(builtin) => self.builtin(b, builtin).truncate(wire.lanes.into()),
                End::System(input, place) => {
                    let inst = Inst::new(Op::SystemInput, input.ty()).with_imm(input as u32);
                    let value = b.emit(inst.with_aux(place as u8), &[]).truncate(wire.lanes.into());
                    if input.ty() == Ty::BOOL && wire.scalar != Scalar::Bool {
                        truth_as_number(b, value)
                    } else {
                        value
                    }
                }
                End::SignedFace(port) => {
                    let (front, back) = match wire.scalar.is_float() {
                        true => (b.float(1.0), b.float(-1.0)),
                        // FXC gives an integer the bits of the float.
                        false => (b.uint(1), b.uint((-1f32).to_bits())),
                    };
                    let face = input(b, port);
                    let is_front = b.is_nonzero(face);
                    b.select(is_front, front, back)
                }
                End::Zero => {
                    b.splat(Ty::new(Kind::of_scalar(wire.scalar.as_word()), wire.lanes.into()), 0)
                }
                End::Absent(span) => {
                    let message = format!("{} cannot read this system value here", self.profile);
                    let kind = if wire.scalar.is_float() { Kind::Float } else { Kind::Int };
                    let error =
                        DeferredError::Other(Diagnostic::error(Code::BadSemantic, span, message));
                    b.deferred_error(Ty::new(kind, 1), error).splat(wire.lanes.into())
                }
            };
            if wire.scalar == Scalar::Bool {
                value = match wire.end {
                    // `VFACE` is -1 for a back face.
                    End::Port(port) if self.is_face(port) => {
                        let zero = b.int(0);
                        b.binary(Op::SLt, zero, value)
                    }
                    _ => b.is_nonzero(value),
                };
            } else if wire.scalar.width() == 64 && value.width() == 2 * usize::from(wire.lanes) {
                let [low, high] =
                    [0, 1].map(|half| value.swizzle((half..value.width()).step_by(2)));
                value = match wire.scalar {
                    Scalar::Double => b.binary(Op::MakeDouble, low, high),
                    _ => join_halves(b, low, high),
                };
            } else if wire.scalar.is_sized() {
                let op = if wire.scalar.is_float() { Op::FConvert } else { Op::UConvert };
                value = b.convert(op, value, Kind::of_scalar(wire.scalar));
            }
            for (component, lane) in components(wire).zip(value.lanes()) {
                out[start + component] = lane;
            }
        }
    }

    /// Along an axis of one thread, the place in the group is zero.
    fn builtin(&self, b: &mut Builder, builtin: Builtin) -> Operand {
        let (value, sizes) = (b.builtin(builtin), self.signatures.interface.settings.thread_group);
        match builtin {
            _ if !self.folds_thread_ids => value,
            Builtin::GroupIndex if sizes == [1; 3] => b.uint(0),
            Builtin::GroupThreadId if sizes.contains(&1) => {
                let zero = b.lone_thread_id();
                b.compose(&[0, 1, 2].map(|at| if sizes[at] == 1 { zero } else { value.lane(at) }))
            }
            _ => value,
        }
    }

    /// Writes the components that have a value. Returns the first element that is left incomplete, a system value before any other.
    pub(crate) fn write(
        &self,
        b: &mut Builder,
        bundle: &Bundle,
        values: &[Operand],
    ) -> Option<Port> {
        let mut incomplete = None;
        for wire in &bundle.wires {
            let End::Port(port) = wire.end else { continue };
            let lanes = components(wire).map(|component| values[component]).enumerate();
            let set = lanes.filter(|&(_, value)| !b.body().is_unset(b.body().origin(value, 0)));
            let (mask, parts) = set.fold(
                (Mask::NONE, SmallVec::<[_; 4]>::new()),
                |(mask, mut parts), (lane, value)| {
                    parts.push(value);
                    (mask | Mask::lane(lane), parts)
                },
            );
            self.output(b, port, mask, &parts);
            if parts.len() < usize::from(wire.lanes)
                && incomplete.is_none_or(|_| self.is_required(port))
            {
                incomplete = Some(port);
            }
        }
        incomplete.filter(|_| b.is_reachable())
    }

    fn is_face(&self, port: Port) -> bool {
        self.signatures.interface.element(port).system == SystemValue::Face
    }

    /// Whether the pipeline reads this output, whatever the next stage does.
    pub(crate) fn is_required(&self, port: Port) -> bool {
        let system = self.signatures.interface.element(port).system;
        !matches!(system, SystemValue::None | SystemValue::Target)
            && !self.profile.has(Features::FIXED_SEMANTICS)
    }

    pub(crate) fn output(&self, b: &mut Builder, port: Port, mask: Mask, lanes: &[Operand]) {
        if lanes.is_empty() {
            return;
        }
        let (mask, value) = self.output_words(b, port, mask, lanes);
        b.output(port, mask, value, Operand::NONE);
    }

    /// The lanes of the element that are written, and their value. A number of 64 bits takes two.
    pub(super) fn output_words(
        &self,
        b: &mut Builder,
        port: Port,
        mask: Mask,
        lanes: &[Operand],
    ) -> (Mask, Operand) {
        if b.body().kind_of(lanes[0]).width() < 64 || !self.profile.has(Features::DXIL) {
            return (mask, self.output_value(b, port, lanes));
        }
        let words =
            SmallVec::<[_; 4]>::from_iter(lanes.iter().flat_map(|&number| halves(b, number)));
        let pairs = mask
            .iter()
            .fold(Mask::NONE, |all, at| all | Mask::lane(2 * at) | Mask::lane(2 * at + 1));
        (pairs, b.compose(&words))
    }

    fn output_value(&self, b: &mut Builder, port: Port, lanes: &[Operand]) -> Operand {
        let element = self.signatures.interface.element(port);
        let value = if element.scalar == Scalar::Bool {
            let is_one =
                self.profile.has(Features::UNBOUNDED_INTEGERS) || self.profile.has(Features::DXIL);
            let truth = if is_one { 1 } else { u32::MAX };
            let (value, truth, zero) = (b.compose(lanes), b.uint(truth), b.uint(0));
            b.select(value, truth, zero)
        } else if b.body().kind_of(lanes[0]).width() == 16 {
            let op = match element.scalar {
                Scalar::Float => Op::FConvert,
                Scalar::Int => Op::SConvert,
                _ => Op::UConvert,
            };
            let narrow = b.compose(lanes);
            b.convert(op, narrow, element.ty().kind())
        } else {
            b.compose_as(element.ty().kind(), lanes)
        };
        // FXC clamps in code too, and some drivers rely on that.
        let is_factor =
            matches!(element.system, SystemValue::EdgeTessFactor | SystemValue::InsideTessFactor);
        let most = self.signatures.interface.settings.max_tess_factor.filter(|_| is_factor);
        most.map_or(value, |most| {
            let most = b.float(most);
            b.binary(Op::FMin, value, most)
        })
    }

    /// A stream's `Append`.
    pub fn append(
        &mut self,
        b: &mut Builder,
        stream: Operand,
        values: &[Operand],
        span: Span,
    ) -> Result<()> {
        let Some(number) = self.open(b, stream, span)? else { return Ok(()) };
        let bundle = self.take_outputs(number)?;
        for wire in &bundle.wires {
            if let End::Port(port) = wire.end {
                let lanes: SmallVec<[_; 4]> =
                    components(wire).map(|component| values[component]).collect();
                self.output(b, port, Mask::first(lanes.len()), &lanes);
            }
        }
        self.streams[number].bundle = Some(bundle);
        b.emit(Inst::new(Op::Emit, Ty::VOID).with_imm(number as u32), &[]);
        Ok(())
    }

    /// DXC declares the outputs of every stream, whether or not anything is appended to it.
    pub fn declare_stream(&mut self, number: usize, span: Span) -> Result<()> {
        self.use_stream(number, span)?;
        self.streams[number].bundle = Some(self.take_outputs(number)?);
        Ok(())
    }

    fn take_outputs(&mut self, number: usize) -> Result<Bundle> {
        let stream = &mut self.streams[number];
        // A semantic on the stream itself does not count.
        let declaration = Declaration { semantic: None, ..*stream.declaration };
        let bundle = stream.bundle.take();
        let declare =
            || self.signatures.declare(&declaration, stream.vertex, Role::STREAM_OUT, number as u8);
        bundle.map_or_else(declare, Ok)
    }

    pub fn settings(&mut self) -> &mut StageSettings {
        &mut self.signatures.interface.settings
    }

    pub fn interface(&self) -> &Interface {
        &self.signatures.interface
    }

    /// The number of a record. A shader has one variable for each class and type.
    pub fn record(&mut self, record: ferrofx_ir::Record) -> u32 {
        let records = &mut self.signatures.interface.records;
        records.iter().position(|&it| it == record).unwrap_or_else(|| {
            records.push(record);
            records.len() - 1
        }) as u32
    }

    pub fn threads(&self) -> u32 {
        self.signatures.interface.settings.thread_group.iter().product()
    }

    /// See [`ferrofx_ir::Body::group_size`].
    pub fn group_size(&self) -> [u32; 3] {
        let settings = &self.signatures.interface.settings;
        match settings.instances.unwrap_or(settings.output_points) {
            0 => settings.thread_group,
            count => [count, 1, 1],
        }
    }

    pub fn partitioning(&self) -> Option<ferrofx_ir::Partitioning> {
        self.signatures.interface.settings.partitioning
    }

    pub fn restart_strip(&mut self, b: &mut Builder, stream: Operand, span: Span) -> Result<()> {
        if let Some(number) = self.open(b, stream, span)? {
            b.emit(Inst::new(Op::Cut, Ty::VOID).with_imm(number as u32), &[]);
        }
        Ok(())
    }

    /// Notes that a stream is in use, and gives its number. Where control cannot reach there is none.
    fn open(&mut self, b: &Builder, stream: Operand, span: Span) -> Result<Option<usize>> {
        if !b.is_reachable() {
            return Ok(None);
        }
        let number = b.body().constant(stream, 0).map(|number| number as usize);
        let Some(number) = number.filter(|&number| number < self.streams.len()) else {
            let message =
                "a stream must be one parameter of a geometry shader, known at compile time";
            return Err(Diagnostic::error(Code::BadStream, span, message));
        };
        self.use_stream(number, span).map(|()| Some(number))
    }

    fn use_stream(&mut self, number: usize, span: Span) -> Result<()> {
        let count = if self.profile.has(Features::STREAMS) { 4 } else { 1 };
        if number >= count {
            let message = format!("this is stream {number}, and {} has {count}", self.profile);
            return Err(Diagnostic::error(Code::BadStream, span, message));
        }
        let topologies = &mut self.signatures.interface.settings.streams;
        topologies[number] = Some(self.streams[number].topology);
        let mut used = topologies.iter().flatten();
        if used.clone().count() > 1 && used.any(|&topology| topology != Topology::Points) {
            let message = "a shader with several streams can only have `PointStream`s";
            return Err(Diagnostic::error(Code::StreamsNotPoints, span, message));
        }
        Ok(())
    }

    /// `EvaluateAttributeCentroid` and its family. `None` unless every lane comes straight from an input.
    pub fn evaluate(
        &self,
        b: &mut Builder,
        op: Op,
        lanes: &[Operand],
        argument: Operand,
        span: Span,
    ) -> Result<Vec<Operand>> {
        let evaluate = |&operand: &Operand| {
            let Some(Source { inst, lane }) = Source::of(b, operand) else {
                let message = "only a value taken straight from an input can be evaluated";
                return Err(Diagnostic::error(Code::EvaluatedNonInput, span, message));
            };
            let element = self.signatures.interface.element(inst.port());
            if element.system == SystemValue::Position {
                return Err(Diagnostic::error(
                    Code::PositionEvaluated,
                    span,
                    "`SV_Position` cannot be evaluated",
                ));
            }
            if element.interpolation.mode == InterpolationMode::Constant {
                let message =
                    format!("`{}` is not interpolated, so it cannot be evaluated", element.name);
                let error = Diagnostic::error(Code::InvalidBytecode, span, message)
                    .with_help("read it directly");
                return Ok(
                    b.deferred_error(Ty::new(inst.ty.kind(), 1), DeferredError::Other(error))
                );
            }
            let evaluated = Inst::new(op, inst.ty).with_imm(inst.imm).with_flags(inst.flags);
            Ok(b.emit(evaluated, &[argument, inst.arg(1)]).lane(lane))
        };
        lanes.iter().map(evaluate).collect()
    }

    /// The lane of a `nointerpolation` input that `operand` is, at one vertex of the primitive.
    pub fn at_vertex(&self, b: &mut Builder, operand: Operand, vertex: Operand) -> Option<Operand> {
        let origin = b.body().origin(operand, 0);
        let made = b.body()[origin];
        if matches!(made.op, Op::FConvert | Op::UConvert) && made.ty.kind().width() == 16 {
            let word = self.word_at_vertex(b, made.arg(0).lane(origin.source(0)), vertex)?;
            return Some(b.convert(made.op, word, made.ty.kind()));
        }
        self.word_at_vertex(b, operand, vertex)
    }

    fn word_at_vertex(&self, b: &mut Builder, word: Operand, vertex: Operand) -> Option<Operand> {
        let Source { inst, lane } = Source::of(b, word)?;
        let element = self.signatures.interface.element(inst.port());
        let is_plain = element.system == SystemValue::None && inst.arg(1).is_none();
        (is_plain && element.interpolation.mode == InterpolationMode::Constant).then(|| {
            b.emit(Inst::new(Op::InputAtVertex, inst.ty).with_imm(inst.imm), &[vertex]).lane(lane)
        })
    }

    /// Element `index` of an array that lies in the input registers, which spares a copy of the array.
    pub fn index_inputs(
        &mut self,
        b: &mut Builder,
        array: &[Operand],
        width: usize,
        index: Operand,
    ) -> Option<Vec<Operand>> {
        // A linker does not keep a function's registers together.
        if !self.profile.has(Features::INDEXED_INPUTS)
            || width == 0
            || self.interface().is_function()
        {
            return None;
        }
        let column = |at: usize| array.iter().copied().skip(at).step_by(width);
        let strides: Vec<_> =
            (0..width).map(|at| self.stride(b, column(at))).collect::<Option<_>>()?;
        let length = (array.len() / width) as u32;
        let is_far = |step: u32| (length - 1) * step >= Element::MOST_REACH;
        if strides.iter().any(|it| matches!(it.1, Stride::Registers(step) if is_far(step))) {
            return None;
        }
        let read = |(at, (Source { inst, lane }, stride))| match stride {
            Stride::Same => array[at],
            Stride::Points => b.emit(inst, &[index, inst.arg(1)]).lane(lane),
            Stride::Registers(step) => {
                let port = inst.port();
                let element = &mut self.signatures.interface.signature_mut(port.side)
                    [usize::from(port.index)];
                element.step = if element.reach == 1 || element.step == step { step } else { 1 };
                element.reach = element.reach.max((length - 1) * step + 1);
                let step = b.uint(step);
                let registers = b.binary(Op::IMul, index, step);
                b.emit(inst, &[inst.arg(0), registers]).lane(lane)
            }
        };
        Some(strides.into_iter().enumerate().map(read).collect())
    }

    /// How one component moves from each element of an array to the next.
    fn stride(
        &self,
        b: &Builder,
        mut column: impl Iterator<Item = Operand>,
    ) -> Option<(Source, Stride)> {
        let interface = &self.signatures.interface;
        let first = Source::of(b, column.next()?)?;
        let point =
            |source: Source| source.inst.arg(0).get().and_then(|point| b.body().constant(point, 0));
        let mut found = None;
        for (distance, operand) in (1..).zip(column) {
            let source = Source::of(b, operand).filter(|source| source.lane == first.lane)?;
            let (start, element) =
                (interface.element(first.inst.port()), interface.element(source.inst.port()));
            let stride = if source.inst.imm == first.inst.imm {
                let is_in_order = point(first) == Some(0) && point(source) == Some(distance.into());
                (is_in_order && source.inst.arg(1) == first.inst.arg(1))
                    .then_some(Stride::Points)?
            } else {
                let kind = |it: &Element| (it.system, it.scalar, it.first_lane, it.interpolation);
                let is_alike = kind(start) == kind(element)
                    && start.system == SystemValue::None
                    && first.inst.port().side == source.inst.port().side
                    && first.inst.port().side != Side::Output
                    && (source.inst.arg(0), source.inst.arg(1))
                        == (first.inst.arg(0), Operand::NONE)
                    && first.inst.arg(1).is_none();
                let signature = interface.signature(first.inst.port().side);
                let is_alike = is_alike
                    && (self.profile.has(Features::DXIL)
                        || has_even_registers(signature, start.register?, element.register?));
                let apart = element.register?.checked_sub(start.register?)?;
                (is_alike && apart > 0 && apart % distance == 0)
                    .then_some(Stride::Registers(apart / distance))?
            };
            if *found.get_or_insert(stride) != stride {
                return None;
            }
        }
        Some((first, found.unwrap_or(Stride::Same)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stride {
    /// The array has one element.
    Same,
    Points,
    Registers(u32),
}

/// Whether the registers from `first` to `last` hold the same lanes, as those of a range that is indexed must.
fn has_even_registers(elements: &[Element], first: u32, last: u32) -> bool {
    let shape = |register| {
        let within = elements.iter().filter(move |element| element.register == Some(register));
        within.map(|element| (element.mask(), element.interpolation, element.system))
    };
    (first..=last).all(|register| shape(register).eq(shape(first)))
}

/// The low and the high word.
fn halves(b: &mut Builder, number: Operand) -> [Operand; 2] {
    if b.body().kind_of(number) == Kind::Double {
        return [Op::DoubleLow, Op::DoubleHigh].map(|op| b.unary(op, number));
    }
    let bits = b.uint(32);
    let bits = b.convert(Op::UConvert, bits, Kind::Int64);
    [number, b.binary(Op::UShr, number, bits)].map(|half| b.convert(Op::UConvert, half, Kind::Int))
}

fn truth_as_number(b: &mut Builder, truth: Operand) -> Operand {
    let (one, zero) = (b.uint(1), b.uint(0));
    b.select(truth, one, zero)
}

/// The component that each lane of a wire carries.
pub(crate) fn components(wire: &Wire) -> impl Iterator<Item = usize> + use<> {
    (wire.first as usize..).step_by(wire.step.into()).take(wire.lanes.into())
}
