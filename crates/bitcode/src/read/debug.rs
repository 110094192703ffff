//! Reads a function's debug information: the places of its instructions, and the calls that describe variables.

use super::reader::Reader;
use super::record::Record;
use crate::codes::{block, metadata};
use crate::{Attachment, Body, DebugCall, InstId, MetaId, MetaKind, Result};

/// What an instruction's record became.
#[derive(Clone, Copy)]
pub(super) enum Made {
    Inst(InstId),
    /// By its index in [`Body::debug_calls`].
    DebugCall(usize),
    Dropped,
}

#[derive(Default)]
pub(super) struct FunctionDebug {
    /// The numbers of the values that the function's own metadata stands for.
    subjects: Vec<u64>,
    latest: Option<MetaId>,
}

impl Reader<'_> {
    pub(super) fn local_metadata(&mut self, debug: &mut FunctionDebug) -> Result<()> {
        self.records(block::METADATA, |_, code, record| {
            record.require(code == metadata::VALUE, "a function's metadata is not a value")?;
            record.next()?;
            debug.subjects.push(record.next()?);
            Ok(())
        })
    }

    /// Gives the last instruction the place in `record`, or without one that of the instruction before.
    pub(super) fn location(
        &mut self,
        record: Option<&mut Record>,
        made: Option<Made>,
        debug: &mut FunctionDebug,
        body: &mut Body,
    ) -> Result<()> {
        if let Some(record) = record {
            let key = [record.next()?, record.next()?, record.next()?, record.next()?];
            let node = |number: u64| match number.checked_sub(1) {
                Some(index) => record.look_up(index, &self.metadata, "metadata"),
                None => Ok(MetaId::NULL),
            };
            let (scope, call, table) = (node(key[2])?, node(key[3])?, &mut self.module.metadata);
            let at = [key[0] as u32, key[1] as u32];
            debug.latest = (scope != MetaId::NULL).then(|| table.location(at, scope, call, false));
        }
        match (made, debug.latest) {
            (Some(Made::Inst(inst)), Some(node)) => {
                body.attachments.push(Attachment { inst, kind: MetaKind::LOCATION, node })
            }
            (Some(Made::DebugCall(index)), Some(node)) => body.debug_calls[index].location = node,
            _ => {}
        }
        Ok(())
    }

    /// `record` is at the callee.
    pub(super) fn debug_call(
        &self,
        record: &mut Record,
        debug: &FunctionDebug,
        body: &mut Body,
    ) -> Result<Made> {
        let number =
            |distance: u64| u64::from((self.values.len() as u32).wrapping_sub(distance as u32));
        let (callee, subject, offset, variable, expression) = match *record.rest {
            [callee, subject, variable, expression] => {
                (callee, subject, None, variable, expression)
            }
            [callee, subject, offset, variable, expression] => {
                (callee, subject, Some(offset), variable, expression)
            }
            _ => return Ok(Made::Dropped),
        };
        let callee = record.look_up(number(callee), &self.values, "value")?.as_function();
        let node = |distance| record.look_up(number(distance), &self.metadata, "metadata");
        let subject = match number(subject).checked_sub(self.metadata.len() as u64) {
            Some(local) => {
                let value = record.look_up(local, &debug.subjects, "a function's metadata")?;
                record.look_up(value, &self.values, "value").ok()
            }
            None => self.module.metadata.as_value(node(subject)?),
        };
        body.debug_calls.push(DebugCall {
            before: body.insts.next_id(),
            callee: record.some(callee, "DXIL has no indirect calls")?,
            subject,
            offset: offset
                .map(|it| record.look_up(number(it), &self.values, "value"))
                .transpose()?,
            variable: node(variable)?,
            expression: node(expression)?,
            location: MetaId::NULL,
            attachment: None,
        });
        Ok(Made::DebugCall(body.debug_calls.len() - 1))
    }
}
