//! The walk over a body, and the reading of operands.

use ferrofx_base::{Code, Diagnostic, IdVec, SourceMap, Span};
use ferrofx_ir::analysis::{Facts, Ranges};
use ferrofx_ir::{Body, Denormals, Kind, Mask, Op, Operand, Shader, Ty, Value};
use rustc_hash::FxHashMap;
use spirv::{Capability, ExecutionMode};

use crate::constructs::Constructs;
use crate::debug::Debugging;
use crate::dxc::DxcOptions;
use crate::io::Io;
use crate::memory::{Arrays, Resources};
use crate::slots::Slots;
use crate::types::{Id, Num, Ptr, Val, ValueType};
use crate::writer::Writer;
use crate::{Conventions, Environment, Features, Module, Options};

/// For each lane of a load, the member that holds it and the lane there. A lane without one is zero.
pub(crate) type Pieces = [Option<(Val, usize)>; 4];

pub(crate) struct Emitter<'a> {
    pub w: Writer,
    pub shader: &'a Shader,
    pub options: &'a Options,
    pub conventions: Conventions,
    /// With these, DXC's conventions overrule an engine's.
    pub dxc: Option<&'a DxcOptions>,
    pub slots: Slots,
    /// The entry point keeps its own name, as the module has others.
    pub is_in_library: bool,
    pub body: &'a Body,
    /// The instruction at hand.
    pub at: Value,
    /// The id of each value of the body; for a `Case`, its label.
    pub ids: IdVec<Value, Id>,
    /// The loads that have no id, as their users take each lane straight from its member.
    pieces: FxHashMap<Value, Pieces>,
    pub ranges: Ranges<'a>,
    pub constructs: Constructs,
    pub io: Io,
    pub resources: Resources<'a>,
    pub arrays: Arrays,
    pub model6: crate::model6::Variables,
    /// Set by a discard, where the pixel cannot become a helper.
    pub discarded: Option<Ptr>,
    /// Where the module's descriptors and attributes are listed.
    pub module: Module,
    pub debugging: Option<Debugging<'a>>,
    /// The first error. The walk goes on after one, so that nothing need return a `Result`.
    error: Option<Diagnostic>,
}

pub(crate) fn num(kind: Kind) -> Num {
    match kind {
        Kind::Bool => Num::Bool,
        Kind::Float => Num::Float,
        Kind::Double => Num::Double,
        Kind::Int | Kind::Handle | Kind::Void => Num::Uint,
        Kind::Int16 => Num::Uint16,
        Kind::Int64 => Num::Uint64,
        Kind::Float16 => Num::Half,
    }
}

pub(crate) fn shape(ty: Ty) -> ValueType {
    num(ty.kind()).by(ty.lanes())
}

impl<'a> Emitter<'a> {
    /// `empty` stands in until the first body is run.
    pub fn new(
        shader: &'a Shader,
        empty: &'a Body,
        sources: Option<&'a SourceMap>,
        options: &'a Options,
        dxc: Option<&'a DxcOptions>,
        slots: Slots,
    ) -> Self {
        let instructions = shader.bodies.iter().map(|body| body.insts.len()).sum();
        let sources = sources.filter(|_| !options.strip_debug);
        Emitter {
            w: Writer::new(instructions, !options.strip_debug),
            shader,
            options,
            conventions: crate::conventions(shader, options),
            dxc,
            slots,
            is_in_library: false,
            body: empty,
            at: Value(0),
            ids: IdVec::default(),
            pieces: FxHashMap::default(),
            ranges: Ranges::new(shader, empty),
            constructs: Constructs::default(),
            io: Io::new(shader, options, dxc),
            resources: Resources::new(shader, options),
            arrays: Arrays::default(),
            model6: Default::default(),
            discarded: None,
            module: Module::default(),
            debugging: sources.map(|sources| Debugging::new(shader, sources, options)),
            error: None,
        }
    }

    /// Ends the entry point of `earlier`, and goes on in its module.
    pub fn follow(&mut self, mut earlier: Emitter<'a>) -> Result<(), Diagnostic> {
        earlier.end_entry_point();
        if let Some(dxc) = self.dxc {
            earlier.check_version(dxc);
        }
        let (model, interface) = (earlier.execution_model(), &earlier.shader.interface);
        if let Some(error) = earlier.error {
            return Err(error);
        }
        let shared = self.resources.take_over(self.shader, earlier.resources, earlier.shader);
        earlier.w.next_function(model, &interface.name, |id| shared.contains(&id));
        self.model6.take_over(earlier.model6);
        (self.w, self.module, self.debugging) = (earlier.w, earlier.module, earlier.debugging);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Module, Diagnostic> {
        if self.w.has_capability(Capability::Float64) {
            self.need(Features::FLOAT64);
        }
        self.end_entry_point();
        self.dxc.into_iter().for_each(|dxc| self.fit_environment(dxc));
        let model = self.execution_model();
        if let Some(error) = self.error {
            return Err(error);
        }
        // The shaders of a library keep their own names.
        let entry_point =
            match (&self.shader.interface.ray_shaders[..], self.options.entry_point.as_deref()) {
                ([], _) if self.is_in_library => self.shader.interface.name.to_string(),
                ([only], _) if self.is_in_library => only.name.to_string(),
                ([only], _) if self.dxc.is_some() => only.name.to_string(),
                ([] | [_], Some(name)) => name.to_owned(),
                ([], None) => "main".to_owned(),
                ([.., last], _) => last.name.to_string(),
            };
        let words = self.w.finish(self.options.environment, model, &entry_point);
        let too_long = "a switch or constant array has too many entries for one SPIR-V instruction";
        let words =
            words.ok_or_else(|| Diagnostic::error(Code::PastLimit, Span::NONE, too_long))?;
        Ok(Module { words, entry_point, declared: self.slots.declared, ..self.module })
    }

    /// Adds the execution modes that any stage may have.
    pub fn end_entry_point(&mut self) {
        const MAXIMALLY_RECONVERGES: u32 = 6023;
        self.preserve_special_floats();
        self.set_denormal_modes();
        const REQUIRE_FULL_QUADS: u32 = 5089;
        const QUAD_CONTROL: u32 = 5087;
        let has_full_quads = self.shader.interface.settings.waves_include_helpers
            && self.shader.profile.stage == ferrofx_base::Stage::Pixel;
        if has_full_quads {
            self.w.extension("SPV_KHR_quad_control", Capability::Shader);
            self.w.numbered_capability(QUAD_CONTROL);
            self.w.numbered_mode(REQUIRE_FULL_QUADS, &[]);
        }
        if has_full_quads || self.dxc.is_some_and(|dxc| dxc.reconverges_maximally) {
            self.w.extension("SPV_KHR_maximal_reconvergence", Capability::Shader);
            self.w.numbered_mode(MAXIMALLY_RECONVERGES, &[]);
        }
    }

    fn set_denormal_modes(&mut self) {
        let widths = [(Num::Half, 16), (Num::Float, 32), (Num::Double, 64)];
        for ((num, bits), denormals) in widths.into_iter().zip(self.options.denormals) {
            let (capability, mode) = match denormals {
                Denormals::Any => continue,
                Denormals::Preserve => (Capability::DenormPreserve, ExecutionMode::DenormPreserve),
                Denormals::FlushToZero => {
                    (Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero)
                }
            };
            if self.w.has_type(num) {
                self.w.extension("SPV_KHR_float_controls", capability);
                self.w.mode(mode, &[bits]);
            }
        }
    }

    /// Vulkan lets a driver assume that there are no NaNs, infinities or negative zeros, unless a module asks.
    fn preserve_special_floats(&mut self) {
        if !self.has(Features::FLOAT_CONTROLS) || self.options.environment == Environment::OpenGl {
            return;
        }
        for (num, bits) in [(Num::Float, 32), (Num::Double, 64)] {
            if self.w.has_type(num) {
                self.w.extension("SPV_KHR_float_controls", Capability::SignedZeroInfNanPreserve);
                self.w.mode(ExecutionMode::SignedZeroInfNanPreserve, &[bits]);
            }
        }
    }

    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) {
        self.fail_at(self.span(), message);
    }

    /// The place of the instruction in hand, if there is one.
    pub fn span(&self) -> Span {
        let in_body = (self.at.0 as usize) < self.body.positions.len();
        if in_body { self.body.span(self.at) } else { Span::NONE }
    }

    /// The shader is sound, but the caller's options do not suit it.
    #[cold]
    pub fn refuse_options(&mut self, span: Span, message: impl Into<String>) {
        self.error.get_or_insert_with(|| Diagnostic::error(Code::BadOptions, span, message));
    }

    #[cold]
    pub fn fail_as_not_implemented(&mut self, what: String) {
        self.error.get_or_insert(Diagnostic::not_implemented(self.span(), what));
    }

    #[cold]
    pub fn fail_at(&mut self, span: Span, message: impl Into<String>) {
        self.error.get_or_insert_with(|| Diagnostic::error(Code::Unnumbered, span, message));
    }

    pub fn has(&self, feature: Features) -> bool {
        !self.options.missing.contains(feature)
    }

    pub fn need(&mut self, feature: Features) {
        if let Some((name, _)) = (self.options.missing & feature).iter_names().next() {
            self.refuse_options(
                self.span(),
                format!("the shader needs {name}, which the target device lacks"),
            );
        }
    }

    pub fn run(&mut self, body: &'a Body) {
        self.body = body;
        self.ids = vec![0; body.insts.len()].into();
        self.pieces.clear();
        self.ranges = Ranges::new(self.shader, body);
        self.arrays = Arrays::new(body);
        self.resources.find_status_reads(body);
        self.begin_debugging();
        for value in body.insts.ids() {
            self.at = value;
            if self.debugging.is_some() {
                self.describe_before(value);
            }
            if let Some(result) = self.instruction(value) {
                let ty = body[value].ty;
                let result = self.w.resize(result, ty.lanes());
                self.ids[value] = self.w.cast(result, num(ty.kind())).id;
            }
        }
        self.describe_before(body.insts.next_id());
    }

    /// A result with more lanes than the instruction's type, or other 32-bit ones, is fitted to it.
    fn instruction(&mut self, value: Value) -> Option<Val> {
        let inst = &self.body[value];
        match inst.op {
            // These are made where they are read.
            Op::Nop | Op::Const | Op::Undefined | Op::Compose | Op::Handle => return None,
            // A construct makes its own phis, which nothing may come between.
            Op::Param | Op::Result => return None,
            Op::Print if self.dxc.is_some() => {
                self.print(inst);
                return None;
            }
            // Only Direct3D's debug layer acts on these.
            Op::Print | Op::Abort => return None,
            op if op.is(ferrofx_ir::Traits::CONTROL) => {
                self.control(value);
                return None;
            }
            _ => {}
        }
        if inst.op.is(ferrofx_ir::Traits::MODEL_6) {
            return self.model6_instruction(inst);
        } else if self.model6.has_widths
            && let Some(result) = self.sized_instruction(inst)
        {
            return result;
        }
        match inst.op {
            Op::Input => return Some(self.input(inst)),
            Op::Builtin => return Some(self.builtin(inst.builtin())),
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                return Some(self.evaluate(inst));
            }
            Op::LoadLocal => return Some(self.load_local(inst)),
            Op::LoadTable => return Some(self.load_table(inst)),
            Op::LoadConstant => return Some(self.load_constant(inst)),
            Op::LoadRaw | Op::LoadStructured => return Some(self.load_words(inst)),
            Op::LoadTexel => return Some(self.load_texel(inst)),
            Op::Atomic => return Some(self.atomic(inst)),
            Op::CounterIncrement | Op::CounterDecrement => return Some(self.count(inst)),
            Op::Sample
            | Op::SampleBias
            | Op::SampleLevel
            | Op::SampleGrad
            | Op::SampleCompare
            | Op::SampleCompareZero
            | Op::Gather
            | Op::GatherCompare => return Some(self.sample(inst)),
            Op::Status => return Some(self.status(inst)),
            Op::QueryLod => return Some(self.query_lod(inst)),
            Op::QuerySize => return Some(self.query_size(inst)),
            Op::QueryLength => return Some(self.query_length(inst)),
            Op::QuerySamples => return Some(self.query_samples(inst.arg(0))),
            Op::SamplePosition => return Some(self.sample_position(inst)),
            Op::Output => self.output(inst),
            Op::StoreLocal => self.store_local(inst),
            Op::StoreRaw | Op::StoreStructured => self.store_words(inst),
            Op::StoreTexel => self.store_texel(inst),
            Op::Barrier => self.barrier(inst.barrier()),
            Op::Discard => self.discard(inst.arg(0)),
            Op::Emit | Op::Cut => self.emit_or_cut(inst),
            _ => return Some(self.arithmetic(inst)),
        }
        None
    }

    /// The lanes of the instruction at hand that anything reads.
    pub fn live_lanes(&self) -> Mask {
        self.body.live.get(self.at.0 as usize).copied().unwrap_or(Mask::ALL)
    }

    #[inline]
    fn whole(&self, value: Value) -> Val {
        Val { id: self.ids[value], shape: shape(self.body[value].ty) }
    }

    /// The value and the lane that hold a single lane. The id is 0 for a constant.
    #[inline]
    fn source(&self, lane: Operand) -> (Val, usize) {
        let whole = (self.whole(lane.value()), lane.source(0));
        if whole.0.id != 0 || self.pieces.is_empty() {
            return whole;
        }
        self.pieces.get(&lane.value()).and_then(|pieces| pieces[whole.1]).unwrap_or(whole)
    }

    /// The result of the load at hand, left in its pieces.
    pub fn in_pieces(&mut self, pieces: Pieces) -> Val {
        self.pieces.insert(self.at, pieces);
        Val { id: 0, shape: shape(self.body[self.at].ty) }
    }

    /// The result of the load at hand, as one value.
    pub fn join_pieces(&mut self, pieces: Pieces) -> Val {
        let shape = shape(self.body[self.at].ty);
        self.w.per_lane(shape.lanes(), |w, at| {
            let lane = pieces[at].map(|(value, lane)| w.lane(value, lane));
            lane.map(|lane| w.cast(lane, shape.num)).unwrap_or_else(|| w.zero(shape.num.into()))
        })
    }

    #[inline]
    pub fn operand(&mut self, operand: Operand) -> Val {
        self.operand_as(operand, num(self.body.kind_of(operand)))
    }

    /// An operand's bits as another type. A constant stays a constant.
    pub fn operand_as(&mut self, operand: Operand, num: Num) -> Val {
        let (whole, width) = (self.whole(operand.value()), operand.width());
        if whole.id == 0 {
            let lanes = [0, 1, 2, 3].map(|at| operand.lane(at.min(width - 1)));
            return self.gather(&lanes[..width], num);
        } else if width == 1 {
            let lane = self.w.lane(whole, operand.source(0));
            return self.w.cast(lane, num);
        }
        let swizzled =
            self.w.swizzle(whole, &[0, 1, 2, 3].map(|at| operand.source(at) as u32)[..width]);
        self.w.cast(swizzled, num)
    }

    pub fn optional(&mut self, operand: Operand) -> Option<Val> {
        operand.get().map(|operand| self.operand(operand))
    }

    /// The number in a single lane, if it is a constant.
    pub fn constant(&self, operand: Operand) -> Option<u32> {
        self.body.constant(operand, 0).map(|bits| bits as u32)
    }

    /// The range that an `Int` has at the instruction at hand, without a sign.
    pub fn range(&mut self, operand: Operand) -> Facts {
        self.ranges.unsigned(self.at, operand)
    }

    /// The most that any lane of an `Int` can be here.
    pub fn greatest(&mut self, operand: Operand) -> u64 {
        self.range(operand).high as u64
    }

    /// A single lane, or `last` if it is more.
    pub fn clamped(&mut self, index: Operand, last: u32) -> Val {
        if let Some(index) = self.constant(index) {
            return self.w.uint(index.min(last));
        }
        let value = self.operand(index);
        if self.greatest(index) <= last.into() { value } else { self.w.at_most(value, last) }
    }

    /// Makes one value of single lanes, with as few instructions as it can. Undefined lanes are zero.
    pub fn gather(&mut self, lanes: &[Operand], num: Num) -> Val {
        let (body, width) = (self.body, lanes.len());
        let bits = |lane| body.constant(lane, 0).unwrap_or(0);
        // DXIL has nothing but scalars.
        if let [lane] = *lanes {
            let lane = body.origin(lane, 0);
            let source = self.source(lane);
            return single_lane(&mut self.w, source, bits(lane), num);
        }
        // Past `width` the last lane repeats, which changes none of the tests below.
        let lanes = [0, 1, 2, 3].map(|at| body.origin(lanes[at.min(width - 1)], 0));
        let sources = lanes.map(|lane| self.source(lane));
        let wholes = sources.map(|(whole, _)| whole);
        if wholes.iter().all(|whole| whole.id == 0) {
            return self.w.constant(num, &lanes.map(bits)[..width]);
        }
        let a = wholes[0];
        let b = wholes.into_iter().find(|&whole| whole != a).unwrap_or(a);
        let is_vector = |it: Val| it.id != 0 && it.shape.lanes() > 1 && it.shape.num == a.shape.num;
        let place =
            |at: usize| (sources[at].1 + if wholes[at] == a { 0 } else { a.shape.lanes() }) as u32;
        let joined = if a == b {
            self.w.swizzle(a, &[0, 1, 2, 3].map(place)[..width])
        } else if is_vector(a) && is_vector(b) && wholes.iter().all(|&it| it == a || it == b) {
            self.w.shuffle(a, b, &[0, 1, 2, 3].map(place)[..width])
        } else {
            self.w.per_lane(width, |w, at| single_lane(w, sources[at], bits(lanes[at]), num))
        };
        self.w.cast(joined, num)
    }
}

/// One lane of a value as `num`, or else the constant with these bits.
fn single_lane(w: &mut Writer, (whole, lane): (Val, usize), bits: u64, num: Num) -> Val {
    if whole.id == 0 {
        return w.scalar(num, bits);
    }
    let part = w.lane(whole, lane);
    w.cast(part, num)
}
