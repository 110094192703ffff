//! The call of a function that another library defines.

use ferrofx_ir::{Inst, Op, Ty};

use super::Walker;
use crate::Result;
use crate::place::Place;

impl Walker<'_, '_> {
    /// Takes the place of inlining, once the arguments have been passed. Leaves the result on the stack.
    pub(super) fn call_import(&mut self) -> Result<()> {
        let (unit, call) = (self.unit, self.calls.callee());
        let (function, first_local) = (call.function, call.first_local);
        let result = &unit[function].result;
        let index = self.places.io.import(unit, function)?;
        let prototype = self.places.io.links().imports[index as usize].1.clone();
        let parameters = prototype.parameters.iter().zip(unit.parameters(function)).enumerate();
        let places = parameters.filter_map(|(at, (parameter, declaration))| {
            Some((
                parameter,
                self.locals[first_local + at].place?,
                Place::record(parameter.record, declaration.ty),
            ))
        });
        let places: Vec<_> = places.collect();
        for (_, local, record) in places.iter().filter(|it| it.0.is_input) {
            self.places.pass_to_import(local, record, result.span)?;
        }
        self.builder().add_neighbours();
        self.builder().emit(Inst::new(Op::Call, Ty::VOID).with_imm(index), &[]);
        for (_, local, record) in places.iter().filter(|it| it.0.is_output) {
            self.places.copy(record, local, result.span)?;
        }
        prototype
            .result
            .map_or(Ok(()), |id| self.places.load(&Place::record(id, result.ty), result.span))
    }
}
