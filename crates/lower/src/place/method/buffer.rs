//! Raw and structured buffers, counters and atomic operations.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};
use ferrofx_ir::{self as ir, Inst, Kind, Op, Operand, Ty};
use smallvec::{SmallVec, smallvec};

use super::Invocation;
use crate::Result;
use crate::place::Places;
use crate::place::root::{Address, Space};
use crate::place::{Outputs, Place, Root};
use crate::value::kind_of;
use ferrofx_sema::hir::{Atomic, Expr, ExprId, Method, Role};

impl Places<'_, '_> {
    /// As in FXC, `Load` takes every matrix to be row-major, where `[]` and `Consume` obey its type. DXC's DXIL
    /// does so only with a matrix that is the whole element.
    pub(super) fn load_by_rows(&mut self, buffer: Operand, index: Operand, ty: TypeId) -> Operand {
        let mut start = self.values.stack.len();
        let loaded = self.load_element(buffer, index, ty);
        let is_as_in_dxc = self.unit.types.has_dxil_layout && ty.numeric_scalar().is_some();
        if !self.values.follows_fxc() && !is_as_in_dxc {
            return loaded;
        }
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            let end = start + values.components(leaf);
            if let Type::Matrix { majority: Majority::Column, .. } = values.unit.types.get(leaf) {
                let columns = values.grid(leaf, start).transposed();
                let stored = (0..columns.rows).flat_map(|column| {
                    (0..columns.columns).map(move |row| columns.at(column, row))
                });
                let stored: SmallVec<[Operand; 16]> = stored.map(|at| values.stack[at]).collect();
                values.stack[start..end].copy_from_slice(&stored);
            }
            start = end;
        });
        loaded
    }

    fn load_element(&mut self, buffer: Operand, index: Operand, ty: TypeId) -> Operand {
        let address = Address::new(Space::Structured(buffer, index));
        self.load_memory(&address, &Place::new(Root::Memory(address), ty))
    }

    pub(super) fn load_raw(&mut self, words: u8, call: &Invocation<'_>) -> Operand {
        let loaded = self.values.fetch(
            Op::LoadRaw,
            Ty::new(Kind::Int, words.into()),
            &[call.handle, call.get(Role::Address)],
        );
        self.values.push(loaded);
        loaded
    }

    /// The element is on top of the stack.
    fn append(&mut self, call: &Invocation<'_>, ty: TypeId) -> Result<()> {
        let index = self.count(Op::CounterIncrement, call)?;
        let element = Root::Memory(Address::new(Space::Structured(call.handle, index)));
        self.store(&Place::new(element, ty), call.span())?;
        self.values.drop_value(ty);
        Ok(())
    }

    fn count(&mut self, op: Op, call: &Invocation<'_>) -> Result<Operand> {
        if !self.profile.has(Features::ATOMICS) {
            return Err(self.values.lacks(Code::AtomicsUnsupported, call.span(), "counters"));
        }
        let handle = self.values.builder.body()[call.handle];
        // From shader model 6.6 on, Microsoft's validator lets a counter go both ways.
        let has_one_way =
            !self.profile.has(Features::DESCRIPTOR_HEAPS) && self.unit.types.dxc_spirv.is_none();
        if handle.op == Op::Handle && handle.arg(0).is_none() && has_one_way {
            if self.objects.counters.get(&handle.resource()).is_some_and(|&earlier| earlier != op) {
                let message =
                    "a shader may increment or decrement a buffer's counter, but not both";
                return Err(Diagnostic::error(Code::CounterBothWays, call.span(), message));
            }
            self.objects.counters.insert(handle.resource(), op);
        }
        Ok(self.values.fetch(op, Ty::INT, &[call.handle]))
    }

    pub(super) fn change_buffer(
        &mut self,
        method: Method,
        call: &Invocation<'_>,
    ) -> Result<Outputs> {
        let (address, value) = (call.get(Role::Address), call.get(Role::Value));
        match method {
            Method::StoreRaw(_) => self.values.act(Op::StoreRaw, &[call.handle, address, value]),
            Method::IncrementCounter | Method::DecrementCounter => {
                let rises = method == Method::IncrementCounter;
                let count = self
                    .count(if rises { Op::CounterIncrement } else { Op::CounterDecrement }, call)?;
                self.values.push(count);
            }
            Method::Append
                if let Some(element) = self.unit.argument(call.arguments, Role::Value) =>
            {
                self.append(call, self.unit[element].ty)?
            }
            Method::Consume => {
                let index = self.count(Op::CounterDecrement, call)?;
                self.load_element(call.handle, index, call.call.ty);
            }
            Method::InterlockedRaw(atomic) => {
                let [given, original] = [Role::Value, Role::Original]
                    .map(|role| self.unit.argument(call.arguments, role));
                let ty = given.map_or(TypeId::scalar(Scalar::Uint), |given| self.unit[given].ty);
                let args = [call.handle, address, value, call.get(Role::Comparand)];
                let original = original.map(|it| (it, self.original_type(ty, Scalar::Uint)));
                return self.atomic(atomic, ty, args, original, call.span());
            }
            _ => unreachable!("{method:?} changes no buffer"),
        }
        Ok(Outputs::new())
    }

    /// `InterlockedAdd` and its family. The values of the inputs among `arguments` are on top of the stack.
    pub fn interlocked(
        &mut self,
        call: &Expr,
        atomic: Atomic,
        place: &Place,
        arguments: &[ExprId],
    ) -> Result<Outputs> {
        let value = self.values.pop(1);
        let (comparand, rest) = match atomic {
            Atomic::CompareExchange => (self.values.pop(1), &arguments[1..]),
            _ => (Operand::NONE, arguments),
        };
        self.values.builder.locate(call.span);
        let target = match place.root {
            Root::Memory(address) => self.atomic_address(&address, place),
            Root::Texel { .. } if self.values.components(place.whole()) > 1 => {
                return Err(self.values.lacks(
                    Code::BadAtomicType,
                    call.span,
                    "atomic operations on a part of a texel",
                ));
            }
            Root::Texel { sample, .. } if !sample.is_none() => {
                let what = "atomic operations on a multisampled texture";
                return Err(self.values.lacks(Code::BadAtomicType, call.span, what));
            }
            Root::Texel { handle, coordinates, .. } => Some([handle, coordinates]),
            Root::OutOfRange(_) => {
                self.values.push(value);
                self.store(place, call.span)?;
                self.values.stack.pop();
                return Ok(Outputs::new());
            }
            _ => None,
        };
        let is_shared = |target: &[Operand; 2]| {
            self.is_writable(target[0]) || self.values.builder.body()[target[0]].op != Op::Handle
        };
        let Some([memory, address]) = target.filter(is_shared) else {
            let message = "an atomic operation needs group-shared memory or an element of a UAV";
            return Err(Diagnostic::error(Code::AtomicNotShared, call.span, message));
        };
        let ty = self.unit[rest[0]].ty;
        let original = rest.get(1).map(|&it| (it, self.original_type(ty, Scalar::Int)));
        self.atomic(atomic, ty, [memory, address, value, comparand], original, call.span)
    }

    /// The type from which an atomic's original value is converted. In DXC's DXIL, the sign of the value that was
    /// `given` does not count: 32 bits are a `word`, and 64 are signed.
    fn original_type(&self, given: TypeId, word: Scalar) -> TypeId {
        match given.numeric_scalar() {
            _ if !self.unit.is_like_dxc || self.unit.types.dxc_spirv.is_some() => given,
            Some(Scalar::Int | Scalar::Uint) => TypeId::scalar(word),
            Some(Scalar::Uint64) => TypeId::scalar(Scalar::Int64),
            _ => given,
        }
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        ty: TypeId,
        mut args: [Operand; 4],
        original: Option<(ExprId, TypeId)>,
        span: Span,
    ) -> Result<Outputs> {
        if !self.profile.has(Features::ATOMICS) {
            return Err(self.values.lacks(Code::AtomicsUnsupported, span, "atomic operations"));
        }
        let is_signed = ty.numeric_scalar().is_some_and(Scalar::is_signed_integer);
        let atomic = match (atomic, is_signed) {
            (Atomic::Add, _) => ir::Atomic::Add,
            (Atomic::And, _) => ir::Atomic::And,
            (Atomic::Or, _) => ir::Atomic::Or,
            (Atomic::Xor, _) => ir::Atomic::Xor,
            (Atomic::Min, true) => ir::Atomic::SMin,
            (Atomic::Min, false) => ir::Atomic::UMin,
            (Atomic::Max, true) => ir::Atomic::SMax,
            (Atomic::Max, false) => ir::Atomic::UMax,
            (Atomic::Exchange, _) => ir::Atomic::Exchange,
            (Atomic::CompareExchange, _) => ir::Atomic::CompareExchange,
        };
        let is_wide = ty.numeric_scalar().is_some_and(|it| kind_of(it) == Kind::Int64);
        let kind = if is_wide { Kind::Int64 } else { Kind::Int };
        for value in args[2..].iter_mut().filter(|value| !value.is_none()) {
            *value = self.values.bitcast(*value, kind);
        }
        let is_address = self.values.builder.body().kind_of(args[0]) == Kind::Int64;
        let inst =
            Inst::new(if is_address { Op::AtomicAddress } else { Op::Atomic }, Ty::new(kind, 1))
                .with_aux(atomic as u8);
        let old = self.values.builder.emit(inst, &args);
        let Some((original, ty)) = original else { return Ok(Outputs::new()) };
        let ty = if atomic == ir::Atomic::Exchange && self.unit.dialect.is_fxc() {
            Atomic::word(self.unit[original].ty)
        } else {
            ty
        };
        let old = self.values.bitcast(old, ty.numeric_scalar().map_or(Kind::Int, kind_of));
        self.values.push(old);
        Ok(smallvec![(original, ty)])
    }
}
