//! The calls that give a variable its values, or its memory.

use ferrofx_base::Span;
use ferrofx_bitcode::{
    AttributeFlags, DebugCall, DebugKind, FunctionId, InstId, MetaId, Module, TypeId, Value, dwarf,
};
use ferrofx_ir::debug::{Variable, VariableKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::Scopes;
use super::types::named;
use crate::code::{Assignment, Held, Origin, Trace};

/// What the functions of a module share.
#[derive(Default)]
pub(super) struct Intrinsics {
    value: Option<FunctionId>,
    declare: Option<FunctionId>,
}

pub(super) struct Variables<'m, 'a, 'f> {
    module: &'m mut Module,
    scopes: &'m mut Scopes<'a, 'f>,
    intrinsics: &'m mut Intrinsics,
    /// The inlined copies of a variable share one node.
    nodes: FxHashMap<(MetaId, Span, ferrofx_ir::types::TypeId), MetaId>,
    calls: Vec<DebugCall>,
}

impl<'m, 'a, 'f> Variables<'m, 'a, 'f> {
    pub fn new(
        module: &'m mut Module,
        scopes: &'m mut Scopes<'a, 'f>,
        intrinsics: &'m mut Intrinsics,
    ) -> Self {
        Variables { module, scopes, intrinsics, nodes: FxHashMap::default(), calls: Vec::new() }
    }

    pub fn describe(mut self, trace: &Trace) -> Vec<DebugCall> {
        self.declare_arrays(trace);
        let mut with_value = FxHashSet::default();
        for &(before, Assignment { variable: id, component, held }) in &trace.assignments {
            let variable = &trace.info.variables[id];
            let Some(place) = self.scopes.types.layouts.place(variable.ty, component) else {
                continue;
            };
            let subject = match held {
                Held::Nothing if !with_value.remove(&(id, component)) => continue,
                Held::Nothing => self.module.undef(TypeId::I32),
                Held::Constant(ty, bits) => self.module.scalar(ty, bits),
                Held::Value(value) => value,
            };
            with_value.extend((!matches!(held, Held::Nothing)).then_some((id, component)));
            let parameters = [TypeId::METADATA, TypeId::I64, TypeId::METADATA, TypeId::METADATA];
            let callee =
                declared(self.module, &mut self.intrinsics.value, "llvm.dbg.value", &parameters);
            let call =
                self.call(callee, before, subject, variable, [place.offset, place.scalar.width()]);
            self.calls.push(DebugCall { offset: Some(self.module.i64(0)), ..call });
        }
        self.calls.sort_by_key(|call| call.before);
        self.calls
    }

    /// Each lane of a local array is memory of its own. DXC's `dx.dbg.varlayout` can say that its elements are spread
    /// evenly through the variable, and an array whose elements are not is left out.
    fn declare_arrays(&mut self, trace: &Trace) {
        let arrays: FxHashMap<_, _> = trace
            .arrays
            .iter()
            .map(|&(before, it)| ((it.local, it.lane), (before, it.address)))
            .collect();
        for variable in trace.info.variables.iter() {
            let mut stored = variable.stored.clone();
            stored.sort_by_key(|it| (it.local, it.lane, it.row));
            for column in stored.chunk_by(|a, b| (a.local, a.lane) == (b.local, b.lane)) {
                let layouts = &mut self.scopes.types.layouts;
                let offsets = (0..).zip(column).map(|(row, it)| {
                    let place = layouts.place(variable.ty, it.component)?;
                    (it.row == row && place.scalar.width() == u32::BITS).then_some(place.offset)
                });
                let memory = arrays.get(&(column[0].local, column[0].lane));
                if let (Some(offsets), Some(&(before, address))) =
                    (offsets.collect::<Option<Vec<_>>>(), memory)
                {
                    self.declare(before, address, variable, &offsets);
                }
            }
        }
    }

    fn declare(&mut self, before: InstId, address: Value, variable: &Variable, offsets: &[u32]) {
        let (first, count) = (offsets[0], offsets.len() as u32);
        let stride = offsets.get(1).map_or(u32::BITS, |second| second.wrapping_sub(first));
        if offsets.windows(2).any(|pair| pair[0].checked_add(stride) != Some(pair[1])) {
            return;
        }
        let callee = declared(
            self.module,
            &mut self.intrinsics.declare,
            "llvm.dbg.declare",
            &[TypeId::METADATA; 3],
        );
        let size = if stride == u32::BITS { count * u32::BITS } else { u32::BITS };
        let mut call = self.call(callee, before, address, variable, [first, size]);
        if stride != u32::BITS {
            let layout = self.module.meta_i32s(&[first, stride, count]);
            call.attachment = Some((self.module.metadata.kind("dx.dbg.varlayout"), layout));
        }
        self.calls.push(call);
    }

    fn call(
        &mut self,
        callee: FunctionId,
        before: InstId,
        subject: Value,
        variable: &Variable,
        piece: [u32; 2],
    ) -> DebugCall {
        // LLVM refuses a piece that is the whole.
        let is_whole = piece[1] == self.scopes.types.layouts.size(variable.ty).bits;
        let operations = [dwarf::BIT_PIECE, piece[0].into(), piece[1].into()];
        let expression = self.module.metadata.expression(if is_whole { &[] } else { &operations });
        let origin = Origin { scope: variable.scope, position: variable.span.start };
        let (location, variable) = (self.scopes.location(self.module, origin), self.node(variable));
        DebugCall {
            before,
            callee,
            subject: Some(subject),
            offset: None,
            variable,
            expression,
            location,
            attachment: None,
        }
    }

    fn node(&mut self, variable: &Variable) -> MetaId {
        let scope = self.scopes.scope(self.module, variable.scope).node;
        *self.nodes.entry((scope, variable.span, variable.ty)).or_insert_with(|| {
            let (file, [line, _]) = self.scopes.files.locate(self.module, variable.span.start);
            let (tag, argument) = match variable.kind {
                VariableKind::Parameter(position) => (dwarf::ARG_VARIABLE, position + 1),
                _ => (dwarf::AUTO_VARIABLE, 0),
            };
            let fields = [
                ("tag", tag.into()),
                ("scope", scope.into()),
                named(self.module, &variable.name),
                ("file", file.into()),
                ("line", line.into()),
                ("type", self.scopes.types.get(self.module, variable.ty).into()),
                ("arg", argument.into()),
            ];
            self.module.metadata.debug_node(DebugKind::LocalVariable, false, &fields)
        })
    }
}

fn declared(
    module: &mut Module,
    id: &mut Option<FunctionId>,
    name: &str,
    parameters: &[TypeId],
) -> FunctionId {
    let flags = AttributeFlags::NO_UNWIND | AttributeFlags::READ_NONE;
    *id.get_or_insert_with(|| module.add_function(name, TypeId::VOID, parameters, flags))
}
