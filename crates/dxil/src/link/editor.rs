//! Rewrites the instructions of a function, one by one.

use ferrofx_bitcode::{
    AttributesId, BinaryOp, Body, CallFlags, FunctionId, Inst, InstId, Module, Op, OpFlags, TypeId,
    Value, transform,
};
use ferrofx_d3d::dxil::Operation;
use rustc_hash::FxHashMap;

use crate::code::Declarations;

pub(super) enum Edit {
    Keep,
    /// Drops the instruction. What used it then uses this value, which has its type.
    Replace(Value),
}

pub(super) struct Editor<'a> {
    pub module: &'a mut Module,
    pub body: Body,
    function: FunctionId,
    declarations: Declarations,
    /// Those of the block at hand so far.
    insts: Vec<InstId>,
}

/// New instructions go before the one that `visit` is given. Dead code is dropped before and after.
///
/// Gives the instruction for which `visit` had no answer, or one of the wrong type.
pub(super) fn edit(
    module: &mut Module,
    function: FunctionId,
    mut visit: impl FnMut(&mut Editor<'_>, InstId) -> Option<Edit>,
) -> Result<(), InstId> {
    let Some(mut body) = module.functions[function].body.take() else { return Ok(()) };
    transform::prune(module, &mut body);
    let mut editor =
        Editor { module, body, function, declarations: Declarations::default(), insts: Vec::new() };
    let mut replaced = FxHashMap::default();
    let outcome = editor.body.layout.clone().into_iter().try_for_each(|block| {
        for id in std::mem::take(&mut editor.body[block].insts) {
            match visit(&mut editor, id) {
                Some(Edit::Keep) => editor.insts.push(id),
                Some(Edit::Replace(value)) if editor.ty(value) == editor.body[id].ty => {
                    _ = replaced.insert(id.into(), value)
                }
                _ => return Err(id),
            }
        }
        editor.body[block].insts = std::mem::take(&mut editor.insts);
        Ok(())
    });
    let Editor { module, mut body, .. } = editor;
    body.substitute(replaced);
    transform::prune(module, &mut body);
    module.functions[function].body = Some(body);
    outcome
}

impl Editor<'_> {
    pub fn ty(&self, value: Value) -> TypeId {
        self.module.type_in(self.function, &self.body, value)
    }

    pub fn push(&mut self, ty: TypeId, op: Op) -> InstId {
        self.insts.push(self.body.insts.push(Inst { ty, op }));
        self.insts[self.insts.len() - 1]
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.push(self.ty(lhs), Op::Binary { op, flags: OpFlags::empty(), lhs, rhs }).into()
    }

    /// None if the arguments do not fit the operation.
    pub fn call(
        &mut self,
        operation: Operation,
        overload: TypeId,
        arguments: &[Value],
    ) -> Option<Value> {
        let has_name =
            overload <= TypeId::DOUBLE || self.module.types.struct_name(overload).is_some();
        let callee =
            has_name.then(|| self.declarations.function(self.module, operation, overload))?;
        let arguments = [&[self.module.i32(operation as u32)], arguments].concat();
        let fits = arguments.iter().map(|&it| self.ty(it)).eq(self
            .module
            .parameters(callee)
            .iter()
            .copied());
        let arguments = fits.then(|| self.body.list(&arguments))?;
        let op = Op::Call {
            callee,
            arguments,
            attributes: AttributesId::NONE,
            flags: CallFlags::empty(),
        };
        Some(self.push(self.module.functions[callee].result, op).into())
    }
}
