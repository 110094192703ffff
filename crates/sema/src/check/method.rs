//! Calls of the methods of resources and streams, by the rules in their table.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{SamplerType, Scalar, TextureType, Type, TypeId};
use smallvec::SmallVec;

use super::expr::Operand;
use super::{Checked, Checker, describe};
use crate::hir::{
    Argument, Atomic, ExprKind, METHODS, MODEL_6_METHODS, Method, MethodRow, Receiver, Role,
};
use ferrofx_syntax::ast::Ident;

const FLOAT: TypeId = TypeId::scalar(Scalar::Float);
const UINT: TypeId = TypeId::scalar(Scalar::Uint);

/// The name under which the table has a method, and the channel that a gather's name gives.
fn split_channel(name: &[u8]) -> (&[u8], u8) {
    let Some(rest) = name.strip_prefix(b"Gather") else { return (name, 0) };
    let (family, colour): (&[u8], _) = match rest.strip_prefix(b"Cmp") {
        Some(colour) => (b"GatherCmp*", colour),
        None => (b"Gather*", rest),
    };
    let channel = ["Red", "Green", "Blue", "Alpha"].iter().position(|it| it.as_bytes() == colour);
    channel.map_or((name, 0), |channel| (family, channel as u8))
}

impl Checker<'_> {
    pub(super) fn object_method(
        &mut self,
        object: Operand,
        name: Ident,
        arguments: &[Operand],
        span: Span,
    ) -> Checked<Operand> {
        let is_newer = self.knows_model_6();
        if is_newer && let Some(call) = self.model6_method(object, name, arguments, span)? {
            return Ok(call);
        }
        let Some(mut receiver) = Receiver::of(self.unit.types.get(object.ty)) else {
            return self.no_method(object.ty, name);
        };
        let contents = match arguments {
            [buffer] if matches!(self.unit.types.get(buffer.ty), Type::ConstantBuffer { .. }) => {
                Some([self.contents(*buffer)])
            }
            _ => None,
        };
        let arguments = contents.as_ref().map_or(arguments, |contents| contents);
        let (family, channel) = split_channel(self.bytes(name.symbol));
        let (kind, newer) = (receiver.kind, if is_newer { MODEL_6_METHODS } else { &[] });
        let mut rows = METHODS
            .iter()
            .chain(newer)
            .filter(|row| row.objects.contains(kind) && row.name.as_bytes() == family)
            .peekable();
        if rows.peek().is_none() {
            return self.no_method(object.ty, name);
        }
        let compares = is_newer
            && self.profile.has(Features::EXTENDED_COMPARISONS)
            && arguments.first().is_some_and(|it| {
                self.unit.types.get(it.ty) == Type::Sampler(SamplerType::Comparison)
            });
        let fits = |row: &&MethodRow| {
            (row.required..=row.roles.len()).contains(&arguments.len())
                && !(compares && row.roles.first() == Some(&Role::Sampler))
        };
        let Some(row) = rows.find(fits) else {
            return self.no_form(name, arguments);
        };
        if is_newer
            && matches!(row.method, Method::InterlockedRaw(_))
            && let Some(scalar) = row.wide_scalar()
        {
            // An operation on floats is one on words.
            if scalar != Scalar::Float {
                self.need(Features::WIDE_ATOMICS, row.name, span);
            }
            receiver.element = TypeId::scalar(scalar);
        }
        match row.method {
            Method::WriteFeedback => self.need(Features::SAMPLER_FEEDBACK, row.name, span),
            Method::GatherRaw
                if receiver.element.numeric_scalar().is_some_and(Scalar::is_unsigned_integer) =>
            {
                self.need(Features::ADVANCED_TEXTURES, row.name, span)
            }
            Method::GatherRaw => return self.no_method(object.ty, name),
            _ => {}
        }
        let Some(passed) = self.pass_roles(row, receiver, arguments)? else {
            return self.no_form(name, arguments);
        };
        let method = match row.method {
            Method::Gather(_) => Method::Gather(channel),
            method => method,
        };
        let (object, arguments) = (self.id(object), self.unit.list(&passed));
        let ty = receiver.result_type(row);
        Ok(self.node(ExprKind::Method { method, object, arguments }, ty, span))
    }

    /// Returns nothing if an argument does not fit its role.
    fn pass_roles(
        &mut self,
        row: &MethodRow,
        receiver: Receiver,
        arguments: &[Operand],
    ) -> Checked<Option<SmallVec<[Argument; 8]>>> {
        let mut passed = SmallVec::new();
        for (&role, &argument) in row.roles.iter().zip(arguments) {
            let ty = self.role_type(role, row.method, receiver, &argument);
            let operand = if role.is_output() {
                if argument.numeric().is_none_or(|(_, shape)| shape.count() != 1) {
                    return Ok(None);
                }
                self.output(argument, argument.ty, false)?
            } else if argument.ty == ty
                || self.passes(argument.ty, ty)
                || role == Role::Value && self.converts(argument.ty, ty)
            {
                self.convert(argument, ty)?
            } else {
                return Ok(None);
            };
            passed.push(Argument { role, value: self.id(operand) });
        }
        Ok(Some(passed))
    }

    fn role_type(
        &mut self,
        role: Role,
        method: Method,
        receiver: Receiver,
        argument: &Operand,
    ) -> TypeId {
        let given = argument.ty.numeric_scalar().unwrap_or(Scalar::Uint);
        match (role, method) {
            (Role::Sampler, _) => self.unit.types_mut().intern(Type::Sampler(SamplerType::State)),
            (Role::ComparisonSampler, _) => {
                self.unit.types_mut().intern(Type::Sampler(SamplerType::Comparison))
            }
            (Role::Texture, _) => match self.unit.types.get(argument.ty) {
                Type::Texture(TextureType::Typed { dimension, .. })
                    if dimension == receiver.dimension =>
                {
                    argument.ty
                }
                _ => TypeId::VOID,
            },
            (Role::Value | Role::Comparand, Method::InterlockedRaw(_))
                if receiver.element != UINT =>
            {
                let is_signed = receiver.element != FLOAT && given.is_signed_integer();
                if is_signed { TypeId::scalar(Scalar::Int64) } else { receiver.element }
            }
            (Role::Value, Method::InterlockedRaw(Atomic::Exchange)) if self.dialect.is_fxc() => {
                Atomic::word(argument.ty)
            }
            (Role::Value, Method::InterlockedRaw(op))
                if given.is_float() && !matches!(op, Atomic::Min | Atomic::Max) =>
            {
                UINT
            }
            (Role::Value, Method::InterlockedRaw(_)) if !given.is_unsigned_integer() => {
                TypeId::scalar(Scalar::Int)
            }
            _ => receiver.input_type(role, method),
        }
    }

    #[cold]
    pub(super) fn no_method(&mut self, ty: TypeId, name: Ident) -> Checked<Operand> {
        self.unless_lost(name.symbol)?;
        let (owner, text) = (self.spell(ty), self.unit.name(name.symbol));
        let receiver = Receiver::of(self.unit.types.get(ty));
        let has_methods = receiver.is_some() || self.scope_of(ty).is_some();
        let code = if has_methods { Code::NoSuchMethod } else { Code::NoMethods };
        let error = Diagnostic::error(code, name.span, format!("`{owner}` has no method `{text}`"));
        let rows = METHODS.iter().filter(|row| {
            receiver.is_some_and(|it| row.objects.contains(it.kind)) && !row.name.ends_with('*')
        });
        Err(self.report(describe::suggest(error, &text, rows.map(|row| row.name.as_bytes()))))
    }
}
