//! The intrinsics of shader model 6, but for those of rays and meshes.

use ferrofx_base::{Code, Diagnostic, Features, Stage};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{BarrierFlags, Combine, Inst, Kind, Op, Operand, SystemInput, Ty, WaveOp};
use ferrofx_sema::hir::{Expr, ExprId, Model6};

use super::object::Object;
use super::root::{Address, Space};
use super::{Place, Places, Root};
use crate::Result;
use crate::value::{Values, kind_of};

impl Places<'_, '_> {
    /// Replaces the inputs, which lie on the stack from `start`, with the result and then any output.
    #[inline(never)]
    pub(super) fn model6(
        &mut self,
        call: &Expr,
        which: Model6,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        let unit = self.unit;
        let ty = inputs.first().map_or(TypeId::VOID, |&first| unit[first].ty);
        let [scalar, result] = [ty, call.ty].map(|it| it.numeric_scalar().unwrap_or(Scalar::Uint));
        let values = &mut self.values;
        let value = match which {
            Model6::Wave(op, combine) => return self.wave(call, op, combine, inputs),
            Model6::MultiPrefixCountBits => {
                let (mask, truth) = (values.pop(4), values.pop(1));
                let count = values.convert_vector(truth, Scalar::Bool, Scalar::Uint);
                values.wave(WaveOp::MultiPrefix, Combine::Sum, Ty::INT, &[count, mask])
            }
            Model6::Input(SystemInput::IsHelperLane)
                if self.profile.stage != Stage::Pixel && !values.is_for_any_stage =>
            {
                values.builder.bool(false)
            }
            Model6::Input(input) => values
                .builder
                .emit(Inst::new(Op::SystemInput, input.ty()).with_imm(input as u32), &[]),
            Model6::AttributeAtVertex => return self.attribute_at_vertex(call, start),
            Model6::CastBits | Model6::Bits(_) => {
                values.map(ty, 1, &mut |values, [x, ..]| match which {
                    Model6::Bits(count) => values.count_sized(count, scalar, x),
                    _ => values.bitcast(x, kind_of(result)),
                });
                return Ok(());
            }
            Model6::PackedDot { is_signed } => {
                let (sum, b, a) = (values.pop(1), values.pop(1), values.pop(1));
                values.builder.emit(
                    Inst::new(Op::PackedDot, Ty::INT).with_aux(is_signed.into()),
                    &[a, b, sum],
                )
            }
            Model6::Dot2Add => {
                let (sum, b, a) = (values.pop(1), values.pop(2), values.pop(2));
                let product = values.dot(a, b);
                values.add(product, sum)
            }
            Model6::Pack(clamp) => {
                let lanes = values.pop(4);
                values.pack_bytes(clamp, lanes)
            }
            Model6::Unpack { is_signed } => {
                let word = values.pop(1);
                let lanes = values.unpack_bytes(is_signed, word);
                values.convert_vector(lanes, result.as_word(), result)
            }
            Model6::SpecConstant => {
                let (default, id) = (values.pop(1), values.pop(1));
                let inst = Inst::new(Op::SpecConstant, Ty::new(kind_of(result), 1));
                values.builder.emit(inst.with_imm(values.known(id).unwrap_or(0)), &[default])
            }
            Model6::HeapEntry => {
                values.stack.truncate(start);
                Operand::undefined(Ty::INT)
            }
            Model6::IsNormal => {
                values.map(ty, 1, &mut |values, [x, ..]| values.is_normal(x));
                return Ok(());
            }
            Model6::ReadClock => {
                let scope = self.pop_constant(call, "the scope of a clock")?;
                self.values
                    .builder
                    .emit(Inst::new(Op::ReadClock, Ty::new(Kind::Int64, 1)).with_imm(scope), &[])
            }
            Model6::Barrier => {
                let semantics = self.pop_constant(call, "a barrier's flags")?;
                let memory = self.pop_constant(call, "a barrier's flags")?;
                let mut flags = BarrierFlags::of_model_6_8(memory, semantics);
                // `ALL_MEMORY` is whatever the stage has.
                if !self.may_have_groups() && memory == ALL_MEMORY {
                    flags -= BarrierFlags::GROUP_SHARED;
                }
                return if flags.is_empty() { Ok(()) } else { self.emit_barrier(flags, call.span) };
            }
            Model6::LoadAsWithStatus => {
                let buffer = self.handle_at(start, inputs[0])?;
                let address =
                    Address { offset: self.values.pop(1), ..Address::new(Space::Raw(buffer)) };
                self.values.stack.truncate(start);
                let fetched =
                    self.load_memory(&address, &Place::new(Root::Memory(address), call.ty));
                self.push_status(fetched);
                return Ok(());
            }
            Model6::LoadAs | Model6::StoreAs | Model6::LoadAddress | Model6::StoreAddress => {
                return self.access_as(call, which, inputs, start);
            }
            Model6::LoadSubpass => return self.load_subpass(call, inputs),
            Model6::SetMeshCounts => {
                let (primitives, vertices) = (values.pop(1), values.pop(1));
                self.require_stage(call, Stage::Mesh, "`SetMeshOutputCounts`")?;
                self.values.act(Op::SetMeshCounts, &[vertices, primitives]);
                return Ok(());
            }
            Model6::StartQuery
            | Model6::StepQuery(_)
            | Model6::ReadRay(..)
            | Model6::TraceRay
            | Model6::CallShader
            | Model6::ReportHit
            | Model6::IgnoreHit
            | Model6::EndSearch => {
                return self.ray_intrinsic(call, which, inputs, start);
            }
            Model6::DispatchMesh => unreachable!("{which:?} takes no values"),
        };
        self.values.push(value);
        Ok(())
    }

    fn pop_constant(&mut self, call: &Expr, what: &str) -> Result<u32> {
        let value = self.values.pop(1);
        let error =
            || Diagnostic::error(Code::NotConstant, call.span, format!("{what} must be constant"));
        self.values.known(value).ok_or_else(error)
    }

    pub(super) fn require_stage(&self, call: &Expr, stage: Stage, what: &str) -> Result<()> {
        match self.profile.stage == stage {
            true => Ok(()),
            false => Err(self.values.lacks(Code::UnsupportedOperation, call.span, what)),
        }
    }

    fn wave(&mut self, call: &Expr, op: WaveOp, combine: Combine, inputs: &[ExprId]) -> Result<()> {
        use WaveOp::*;
        let is_quad = matches!(
            op,
            QuadReadLaneAt | QuadAcrossX | QuadAcrossY | QuadAcrossDiagonal | QuadAny | QuadAll
        );
        if is_quad && !self.may_have_groups() {
            self.require_stage(call, Stage::Pixel, "quad operations")?;
        }
        let (unit, values) = (self.unit, &mut self.values);
        let other =
            inputs.get(1).map_or(Operand::NONE, |&it| values.pop(values.components(unit[it].ty)));
        let ty = inputs.first().map_or(TypeId::VOID, |&first| unit[first].ty);
        let combine = match (combine, ty.numeric_scalar().is_some_and(Scalar::is_unsigned_integer))
        {
            (Combine::SMin, true) => Combine::UMin,
            (Combine::SMax, true) => Combine::UMax,
            _ => combine,
        };
        let result = match op {
            IsFirstLane => values.wave(op, combine, Ty::BOOL, &[]),
            // Before shader model 6.7 they are made of reads.
            QuadAny | QuadAll if !values.profile.has(Features::ADVANCED_TEXTURES) => {
                let (own, join) = (values.pop(1), if op == QuadAny { Op::Or } else { Op::And });
                [QuadAcrossX, QuadAcrossY, QuadAcrossDiagonal].into_iter().fold(
                    own,
                    |so_far, read| {
                        let other = values.wave(read, combine, Ty::BOOL, &[own]);
                        values.binary(join, so_far, other)
                    },
                )
            }
            Ballot => {
                let truth = values.pop(1);
                values.wave(op, combine, MASK, &[truth])
            }
            // The lanes that match in every component.
            Match => (0..values.components(ty)).fold(
                values.builder.splat(MASK, u32::MAX.into()),
                |all, _| {
                    let component = values.pop(1);
                    let mask = values.wave(op, combine, MASK, &[component]);
                    values.binary(Op::And, all, mask)
                },
            ),
            _ => {
                let kind = call.ty.numeric_scalar().map_or(Kind::Int, kind_of);
                values.map(ty, 1, &mut |values, [x, ..]| {
                    values.wave(op, combine, Ty::new(kind, x.width()), &[x, other])
                });
                return Ok(());
            }
        };
        values.push(result);
        Ok(())
    }

    fn attribute_at_vertex(&mut self, call: &Expr, start: usize) -> Result<()> {
        self.require_stage(call, Stage::Pixel, "`GetAttributeAtVertex`")?;
        let vertex = self.values.pop(1);
        for at in start..self.values.stack.len() {
            let lane = self.values.stack[at];
            self.values.stack[at] =
                self.io.at_vertex(&mut self.values.builder, lane, vertex).ok_or_else(|| {
                    let message =
                        "`GetAttributeAtVertex` takes a `nointerpolation` input, as it is";
                    Diagnostic::error(Code::EvaluatedNonInput, call.span, message)
                })?;
        }
        Ok(())
    }

    /// The handle of the object that lies on the stack at `at`, and is the value of `expr`.
    pub(super) fn handle_at(&mut self, at: usize, expr: ExprId) -> Result<Operand> {
        self.values.stack.push(self.values.stack[at]);
        self.pop_handle(&self.unit[expr])
    }

    fn access_as(
        &mut self,
        call: &Expr,
        which: Model6,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        let address = match which {
            Model6::LoadAs | Model6::StoreAs => {
                let buffer = self.handle_at(start, inputs[0])?;
                Address { offset: self.values.stack[start + 1], ..Address::new(Space::Raw(buffer)) }
            }
            _ => Address::new(Space::Device(self.values.stack[start])),
        };
        if let (Model6::StoreAs | Model6::StoreAddress, Some(&value)) = (which, inputs.last()) {
            self.store(&Place::new(Root::Memory(address), self.unit[value].ty), call.span)?;
            self.values.stack.truncate(start);
            return Ok(());
        }
        self.values.stack.truncate(start);
        self.load(&Place::new(Root::Memory(address), call.ty), call.span)
    }

    fn load_subpass(&mut self, call: &Expr, inputs: &[ExprId]) -> Result<()> {
        self.require_stage(call, Stage::Pixel, "input attachments")?;
        let sample = if inputs.len() > 1 { self.values.pop(1) } else { Operand::NONE };
        let (attachment, kind) =
            (self.pop_handle(&self.unit[inputs[0]])?, self.texel_kind(call.ty));
        let texel = self.values.fetch(Op::LoadSubpass, Ty::new(kind, 4), &[attachment, sample]);
        self.push_texel(texel, call.ty);
        Ok(())
    }

    /// Pushes a variable that nothing has set, and which may be read all the same. Each ray query in it is a new one.
    pub(super) fn push_unchecked(&mut self, ty: TypeId) {
        let (types, mut queries) = (&self.unit.types, Vec::new());
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            if matches!(types.get(leaf), Type::RayQuery { .. }) {
                queries.push((values.stack.len(), leaf));
            }
            let lane =
                Operand::undefined(Ty::new(leaf.numeric_scalar().map_or(Kind::Int, kind_of), 1));
            values.stack.resize(values.stack.len() + values.components(leaf), lane);
        });
        for (at, ty) in queries {
            self.objects.has_queries = true;
            self.push_object(Object::Query(ty));
            self.values.stack.swap_remove(at);
        }
    }
}

const ALL_MEMORY: u32 = 15;

/// One bit for each lane of a wave.
const MASK: Ty = Ty::new(Kind::Int, 4);

impl Values<'_> {
    fn wave(&mut self, op: WaveOp, combine: Combine, ty: Ty, args: &[Operand]) -> Operand {
        self.builder.emit(Inst::new(Op::Wave, ty).with_aux(op as u8).with_imm(combine as u32), args)
    }
}
