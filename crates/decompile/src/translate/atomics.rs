//! Atomic operations, and the counters of buffers.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Atomic, Kind, Op, Operand, Value};

use super::Translator;
use super::address::Direction;
use super::nodes::Phrase;
use crate::declare::Content;
use crate::graph::{Marks, Sign};
use crate::names::swizzle;
use crate::{Result, inexpressible};

impl Translator<'_, '_> {
    pub(super) fn count(&mut self, value: Value) {
        let inst = &self.body[value];
        let mut buffer = self.object(inst.arg(0));
        let (layout, is_appended) = match self.content(inst.arg(0)) {
            Content::Appended(layout) => (layout, true),
            Content::Consumed(layout) => (layout, false),
            _ => {
                buffer.text(if inst.op == Op::CounterIncrement {
                    ".IncrementCounter()"
                } else {
                    ".DecrementCounter()"
                });
                buffer.hint = "slot".into();
                let node = self.formula(buffer.mark(Marks::EFFECT), Scalar::Uint, 1);
                return self.define(value, node);
            }
        };
        let name = self.globals.names.numbered("item");
        let mut declaration = Phrase::new(&format!("{} = ", layout.declaration(&name)));
        match is_appended {
            true => {
                declaration.text(&format!("({})0", layout.name().trim_start_matches("row_major ")))
            }
            false => declaration.append(&buffer).text(".Consume()"),
        };
        self.statement(&mut declaration);
        self.objects.insert(value, name);
    }

    pub(super) fn atomic(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let (atomic, kind) = (inst.atomic(), inst.ty.kind());
        let keeps_old = self.is_read[value] || atomic == Atomic::Exchange;
        let (verb, sign) = match atomic {
            Atomic::Add => ("Add", None),
            Atomic::And => ("And", None),
            Atomic::Or => ("Or", None),
            Atomic::Xor => ("Xor", None),
            Atomic::SMin => ("Min", Some(Sign::Signed)),
            Atomic::SMax => ("Max", Some(Sign::Signed)),
            Atomic::UMin => ("Min", Some(Sign::Unsigned)),
            Atomic::UMax => ("Max", Some(Sign::Unsigned)),
            Atomic::Exchange => ("Exchange", None),
            Atomic::CompareExchange => {
                (if keeps_old { "CompareExchange" } else { "CompareStore" }, None)
            }
        };
        let (target, held) = self.atomic_target(args[0], args[1])?;
        let scalar =
            sign.map_or(held.unwrap_or(Sign::Unsigned.scalar(kind)), |sign| sign.scalar(kind));
        if sign == Some(Sign::Signed) && held.is_some_and(Scalar::is_unsigned_integer) {
            return Err(inexpressible("a signed minimum or maximum of unsigned memory"));
        }
        let suffix = match held {
            None if kind == Kind::Int64 => "64",
            Some(Scalar::Float) if atomic == Atomic::CompareExchange => "FloatBitwise",
            _ => "",
        };
        let mut call = Phrase::default();
        match held {
            Some(_) => call.text(&format!("Interlocked{verb}{suffix}(")).append(&target),
            None => {
                let byte = self.vector(args[1]);
                call.append(&target)
                    .text(&format!(".Interlocked{verb}{suffix}("))
                    .then(&byte, Scalar::Uint)
            }
        };
        for operand in [args[3], args[2]].into_iter().filter_map(Operand::get) {
            let operand = self.vector_as(operand, Kind::of_scalar(scalar));
            call.text(", ").exact(&operand, scalar);
        }
        if keeps_old {
            let old = self.out_variable("old", scalar, 1);
            call.then(&old, scalar);
            self.values[value][0] = old[0];
        }
        self.statement(call.text(")"));
        Ok(())
    }

    /// The number that an atomic operation changes, and its type; or a byte-address buffer, and none.
    fn atomic_target(
        &mut self,
        memory: Operand,
        address: Operand,
    ) -> Result<(Phrase, Option<Scalar>)> {
        if let Content::Texels { scalar, .. } = self.content(memory) {
            let (mut texel, coordinates) = (self.object(memory), self.vector(address));
            texel.text("[").loose(&coordinates, Scalar::Uint).text("]");
            return Ok((texel, Some(scalar)));
        }
        let Some(access) = self.access(memory, &Vec::from_iter(address.lanes()))? else {
            return Ok((self.object(memory), None));
        };
        match &mut self.locate(&access.layout, &access.root, access.offset, Direction::Write)?[..] {
            [place] if place.condition.is_none() && place.byte == 0 => {
                let lane = match place.phrase.column.take() {
                    Some(column) => format!("._m{}{column}", place.lane),
                    None => swizzle([place.lane.into()].into_iter(), place.width.into()),
                };
                Ok((place.phrase.text(&lane).clone(), Some(place.scalar)))
            }
            _ => Err(inexpressible("an atomic operation that may reach several members, or none")),
        }
    }
}
