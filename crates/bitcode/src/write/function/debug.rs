//! Writes the instructions of a function that has debug information.

use ferrofx_base::IdVec;
use rustc_hash::FxHashMap;

use super::Writer;
use crate::codes::{self, block, inst, metadata};
use crate::{AttributesId, DebugCall, FunctionId, InstId, MetaId, MetaKind, Value};

impl Writer<'_> {
    pub(super) fn instructions_with_debug(&mut self, function: FunctionId) {
        let (body, subjects) = (self.body, self.subjects(function));
        let mut locations: IdVec<InstId, MetaId> = vec![MetaId::NULL; body.insts.len()].into();
        for attachment in body.attachments.iter().filter(|it| it.kind == MetaKind::LOCATION) {
            locations[attachment.inst] = attachment.node;
        }
        let mut latest = MetaId::NULL;
        for id in body.laid_out() {
            for call in body.debug_calls_before(id) {
                let subject = call.subject.map(|value| subjects[&value]);
                self.debug_call(call, subject);
                self.location(call.location, &mut latest);
            }
            self.instruction(function, body[id]);
            self.location(locations[id], &mut latest);
        }
    }

    /// Makes metadata of the values that the calls describe. Its numbers follow the module's.
    fn subjects(&mut self, function: FunctionId) -> FxHashMap<Value, u64> {
        let (body, mut numbers) = (self.body, FxHashMap::default());
        if body.debug_calls.is_empty() {
            return numbers;
        }
        self.stream.enter(block::METADATA, 3);
        for value in body.debug_calls.iter().filter_map(|call| call.subject) {
            let next = (self.numbering.metadata_order.len() + numbers.len()) as u64;
            if *numbers.entry(value).or_insert(next) == next {
                let ty = self.numbering.ty(self.module.type_in(function, body, value));
                self.stream.record(metadata::VALUE, &[ty, self.number(value).into()]);
            }
        }
        self.stream.exit();
        numbers
    }

    /// Metadata is an operand by its distance too, although it is numbered apart from values.
    fn debug_call(&mut self, call: &DebugCall, subject: Option<u64>) {
        let (numbering, next) = (self.numbering, self.next);
        let distance = |number: u64| u64::from(next.wrapping_sub(number as u32));
        let [variable, expression] =
            [call.variable, call.expression].map(|it| numbering.metadata(it));
        self.record.clear();
        self.fields([
            numbering.attributes(AttributesId::NONE),
            codes::CALL_EXPLICIT_TYPE,
            numbering.ty(self.module.functions[call.callee].signature),
        ]);
        self.value(call.callee.into());
        // Any node stands for a subject that is lost.
        self.fields([distance(subject.unwrap_or(expression))]);
        call.offset.into_iter().for_each(|offset| self.value(offset));
        self.fields([distance(variable), distance(expression)]);
        self.stream.record(inst::CALL, &self.record);
    }

    fn location(&mut self, location: MetaId, latest: &mut MetaId) {
        let table = &self.module.metadata;
        if let (&[line, column], &[scope, call]) =
            (table.numbers(location), table.operands(location))
        {
            let [scope, call] = [scope, call].map(|it| self.numbering.metadata_or_null(it));
            match std::mem::replace(latest, location) == location {
                true => self.stream.record::<u64>(inst::SAME_LOCATION, &[]),
                false => self.stream.record(inst::LOCATION, &[line, column, scope, call]),
            }
        }
    }
}
