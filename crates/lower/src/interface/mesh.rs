//! The instructions that write a mesh shader's outputs.

use ferrofx_ir::{Builder, Inst, Mask, Op, Operand, SystemValue, Ty};

use super::Io;
use super::io::components;
use super::signature::End;

/// Of the components `wanted`, those that are `given`: their lanes, and their values in that order. One that is
/// unset is left out, or is 0 if it `must_be_written`.
fn written(
    b: &mut Builder,
    wanted: impl Iterator<Item = usize>,
    given: &[(usize, Operand)],
    must_be_written: bool,
) -> (Mask, Vec<Operand>) {
    let (mut mask, mut values) = (Mask::NONE, Vec::new());
    for (lane, component) in wanted.enumerate() {
        values.push(match given.iter().find(|it| it.0 == component) {
            Some(&(_, value)) if !b.body().is_unset(value) => value,
            Some(&(_, unset)) if must_be_written => b.constant(b.body().kind_of(unset), &[0]),
            _ => continue,
        });
        mask |= Mask::lane(lane);
    }
    (mask, values)
}

impl Io<'_> {
    /// `given` has the position of each component within the element, and its value.
    pub fn write_to_mesh(
        &self,
        b: &mut Builder,
        array: u8,
        element: Operand,
        given: &[(usize, Operand)],
    ) {
        let Some(bundle) = &self.mesh_arrays[usize::from(array)] else {
            let (mask, lanes) = written(b, 0..3, given, false);
            if !lanes.is_empty() {
                let vertices = b.compose(&lanes);
                b.emit(Inst::new(Op::MeshIndices, Ty::VOID).with_aux(mask.0), &[vertices, element]);
            }
            return;
        };
        for wire in &bundle.wires {
            let End::Port(port) = wire.end else { continue };
            let is_system = self.signatures.interface.element(port).system != SystemValue::None;
            let (mask, lanes) = written(b, components(wire), given, is_system);
            if !lanes.is_empty() {
                let (mask, value) = self.output_words(b, port, mask, &lanes);
                let inst =
                    Inst::new(Op::MeshOutput, Ty::VOID).with_imm(port.bits()).with_aux(mask.0);
                b.emit(inst, &[value, element]);
            }
        }
    }
}
