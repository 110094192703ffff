//! The instructions that write a mesh shader's outputs.

use ferrofx_ir::{Builder, Inst, Mask, Op, Operand, Ty};

use super::Io;
use super::io::components;
use super::signature::End;

/// Of the components `wanted`, those that are `given`: their lanes, and their values in that order.
fn written(
    wanted: impl Iterator<Item = usize>,
    given: &[(usize, Operand)],
) -> (Mask, Vec<Operand>) {
    let (mut mask, mut values) = (Mask::NONE, Vec::new());
    for (lane, component) in wanted.enumerate() {
        if let Some(&(_, value)) = given.iter().find(|it| it.0 == component) {
            mask |= Mask::lane(lane);
            values.push(value);
        }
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
            let (mask, lanes) = written(0..3, given);
            if !lanes.is_empty() {
                let vertices = b.compose(&lanes);
                b.emit(Inst::new(Op::MeshIndices, Ty::VOID).with_aux(mask.0), &[vertices, element]);
            }
            return;
        };
        for wire in &bundle.wires {
            let (mask, lanes) = written(components(wire), given);
            if let (End::Port(port), false) = (wire.end, lanes.is_empty()) {
                let (mask, value) = self.output_words(b, port, mask, &lanes);
                let inst =
                    Inst::new(Op::MeshOutput, Ty::VOID).with_imm(port.bits()).with_aux(mask.0);
                b.emit(inst, &[value, element]);
            }
        }
    }
}
