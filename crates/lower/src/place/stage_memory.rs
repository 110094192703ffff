//! The places that the next shader reads: ray tracing's records, and a mesh shader's payload and outputs.
//!
//! They are written at once, and not when the entry point returns. An any-hit shader can end anywhere, and many threads
//! share one mesh.

use ferrofx_base::Stage;
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{BarrierFlags, Flags, Inst, Kind, Op, Operand, ResourceId, Ty};
use ferrofx_sema::hir::{Expr, ExprId, ExprKind};

use super::root::{Address, Space};
use super::{Place, Places, Root};
use crate::Result;
use crate::value::kind_of;

impl Places<'_, '_> {
    pub(super) fn load_record(&mut self, id: u32, offset: u32, place: &Place) {
        for (at, scalar) in self.values.scalars(&[place.ty]).into_iter().enumerate() {
            let component = self.values.int(offset + place.position(at) as u32);
            let inst = Inst::new(Op::LoadRecord, Ty::new(scalar.map_or(Kind::Int, kind_of), 1));
            let value = self.values.builder.emit(inst.with_imm(id), &[component]);
            self.values.stack.push(value);
        }
    }

    /// Stores the value on top of the stack, as does the next. Components that nothing has set are left out.
    pub(super) fn store_record(&mut self, id: u32, offset: u32, place: &Place) {
        let placed = self.placed_components(offset, place);
        for (component, value) in Vec::from_iter(placed.filter(|it| !self.values.is_unset(it.1))) {
            let component = self.values.int(component as u32);
            self.values
                .builder
                .emit(Inst::new(Op::StoreRecord, Ty::VOID).with_imm(id), &[component, value]);
        }
    }

    /// Copies an argument into its record. That of a resource holds a handle.
    pub fn pass_to_import(
        &mut self,
        argument: &Place,
        record: &Place,
        span: ferrofx_base::Span,
    ) -> Result<()> {
        let (Root::Record { id, .. }, false) =
            (record.root, self.unit.types.holds_only_numbers(record.ty))
        else {
            return self.copy(argument, record, span);
        };
        self.load(argument, span)?;
        let super::object::Object::Resource(resource, index) = self.pop_object(span)? else {
            return Err(super::object::unresolved(span));
        };
        let index = self.index_value(index).unwrap_or(Operand::NONE);
        let operands = [self.values.int(0), self.handle_of(resource, index)];
        self.values.builder.emit(Inst::new(Op::StoreRecord, Ty::VOID).with_imm(id), &operands);
        Ok(())
    }

    pub(super) fn store_to_mesh(
        &mut self,
        array: u8,
        element: Operand,
        offset: u32,
        place: &Place,
    ) {
        let components = Vec::from_iter(self.placed_components(offset, place));
        self.io.write_to_mesh(&mut self.values.builder, array, element, &components);
    }

    /// The value on top of the stack, with the position of each component in the whole.
    fn placed_components(
        &self,
        offset: u32,
        place: &Place,
    ) -> impl Iterator<Item = (usize, Operand)> {
        let lanes =
            &self.values.stack[self.values.stack.len() - self.values.components(place.ty)..];
        lanes
            .iter()
            .enumerate()
            .map(move |(at, &lane)| (offset as usize + place.position(at), lane))
    }

    /// The place of a whole variable in group-shared memory.
    pub fn shared_place(&mut self, id: ResourceId, ty: TypeId) -> Place {
        let handle = self.handle_of(id, Operand::NONE);
        Place::new(Root::Memory(Address::new(Space::Raw(handle))), ty)
    }

    fn is_in_shared_memory(&self, place: &Place) -> bool {
        let Root::Memory(Address {
            space: Space::Raw(handle) | Space::Structured(handle, _), ..
        }) = place.root
        else {
            return false;
        };
        self.values.builder.body()[handle].flags.contains(Flags::GROUP_SHARED)
    }

    /// The numbers of groups are on top of the stack. A `groupshared` struct is the payload itself; any other is copied.
    pub fn dispatch_mesh(&mut self, call: &Expr, payload: &Place, argument: ExprId) -> Result<()> {
        self.require_stage(call, Stage::Amplification, "`DispatchMesh`")?;
        let (groups, Expr { kind, ty, span }) = (self.values.pop(3), self.unit[argument]);
        let id = match (kind, payload.root) {
            (ExprKind::Global(global), Root::Memory(_)) if self.is_group_shared(global) => {
                self.uniforms.group_shared(global)
            }
            _ => {
                let id = self.uniforms.payload(ty, span);
                self.io.settings().copies_payload = true;
                if self.is_in_shared_memory(payload) {
                    // The call waits for the group, so the copy must see what every thread has written.
                    let flags = BarrierFlags::THREADS | BarrierFlags::GROUP_SHARED;
                    let barrier = Inst::new(Op::Barrier, Ty::VOID).with_aux(flags.bits());
                    self.values.builder.emit(barrier, &[]);
                }
                let copy = self.shared_place(id, ty);
                self.load(payload, span)?;
                self.store(&copy, span)?;
                self.values.drop_value(ty);
                id
            }
        };
        let handle = self.handle_of(id, Operand::NONE);
        self.io.settings().mesh_payload = Some(id);
        self.values.builder.locate(call.span);
        self.values.act(Op::DispatchMesh, &[handle, groups]);
        Ok(())
    }
}
