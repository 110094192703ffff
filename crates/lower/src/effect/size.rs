//! Holds an effect to its limits.
//!
//! Its file can be far larger than its source: it has a value for each element of an array, a
//! record for each field of each variable, and a copy of a string or shader wherever one is named.
//! So each of these is counted before it is made.

use ferrofx_base::{Code, Diagnostic, Features, Span, limits};
use ferrofx_ir::types::{Type, TypeId};

use ferrofx_sema::too_large;

use super::{Describer, Made};

#[derive(Default)]
pub(super) struct Size {
    bytes: u64,
    globals_by_programs: u64,
    /// Once a limit is passed, nothing more is made or reported.
    is_refused: bool,
}

impl Describer<'_> {
    /// Counts one record and `bytes` more.
    pub(super) fn spend(&mut self, bytes: u64, span: Span) -> Made<()> {
        self.size.bytes += limits::EFFECT_RECORD + bytes;
        self.within(self.size.bytes <= limits::EFFECT_SIZE, || too_large(span))
    }

    /// Lowering a shader or an expression takes a look at every global.
    pub(super) fn count_program(&mut self, span: Span) -> Made<()> {
        self.size.globals_by_programs += self.unit.globals.len() as u64;
        let limit = limits::EFFECT_GLOBALS_BY_PROGRAMS;
        self.within(self.size.globals_by_programs <= limit, || {
            let message =
                format!("the effect's globals times its shaders are past the limit of {limit}");
            Diagnostic::error(Code::PastLimit, span, message)
                .with_help("split it into several effects")
        })
    }

    fn within(&mut self, holds: bool, error: impl FnOnce() -> Diagnostic) -> Made<()> {
        if !holds && !std::mem::replace(&mut self.size.is_refused, true) {
            self.diagnostics.push(error());
        }
        (!self.size.is_refused).then_some(())
    }

    /// Counts the records of a type, and the values of `copies` variables of it.
    pub(super) fn spend_on_type(&mut self, ty: TypeId, copies: u64, span: Span) -> Made<()> {
        let types = &*self.unit.types;
        let (inner, elements) = types.innermost(ty);
        let copies = copies.saturating_mul(elements).min(limits::EFFECT_SIZE);
        let each = match types.get(inner) {
            Type::Scalar(_) => 4,
            Type::Vector(_, lanes) => 4 * u64::from(lanes),
            Type::Matrix { rows, columns, .. } => 4 * u64::from(rows * columns),
            Type::Struct(id) => {
                let record = &types.structs[id];
                for field in record.fields.iter() {
                    let text = field.name.len() + field.semantic.as_ref().map_or(0, |it| it.len());
                    self.size.bytes += text as u64;
                    self.spend_on_type(field.ty, copies, span)?;
                }
                // A base is recorded as such, and as a member.
                if let Some(base) =
                    record.base.filter(|_| !self.profile.has(Features::REGISTER_SETS))
                {
                    self.spend_on_type(types.id_of_struct(base), 0, span)?;
                    self.spend_on_type(types.id_of_struct(base), 0, span)?;
                }
                return self.spend(record.name.len() as u64, span);
            }
            _ => limits::EFFECT_RECORD,
        };
        self.spend(each * copies, span)
    }
}
