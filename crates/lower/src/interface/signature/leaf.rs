//! Wires one scalar, vector or matrix to the pipeline.

use ferrofx_base::{Diagnostic, Features, Name};
use ferrofx_ir::types::{Majority, Scalar};
use ferrofx_ir::{Element, SamplePlace, Side, SignatureMember, SystemInput, SystemValue};
use ferrofx_sema::hir::Modifiers;

use super::register::side_of;
use super::{End, Leaf, Signatures, Walk, Wire, missing_code};
use crate::Result;
use crate::interface::semantic::{Meaning, Semantic};

impl Signatures<'_> {
    pub(super) fn leaf(&mut self, walk: &mut Walk, leaf: Leaf<'_>) -> Result<()> {
        let Some(next) = &mut walk.semantic else {
            let (name, direction) = (self.unit.name(leaf.declaration.name), walk.role.direction());
            let message = format!("the {direction} `{name}` has no semantic");
            return Err(Diagnostic::error(missing_code(walk.role), leaf.declaration.span, message));
        };
        let mut semantic = next.clone();
        next.index = next.index.saturating_add(leaf.vectors.into());
        let modern = semantic.modern_name(walk.role).filter(|_| self.is_compatible);
        let is_old_face = modern.is_some() && semantic.is("VFACE");
        let is_signed_face = is_old_face && leaf.scalar != Scalar::Bool;
        semantic.name = modern.map_or(semantic.name, Name::new_static);
        let declared =
            if is_old_face { Leaf { scalar: Scalar::Bool, is_old_face, ..leaf } } else { leaf };
        let rule = self.rule(walk.role, &semantic, declared)?;
        if leaf.scalar.width() == 64 && walk.vulkan.variable.is_some() {
            return self.wide_leaf(walk, &semantic, leaf);
        }
        let (mut place, first_wire) = (None, walk.bundle.wires.len());
        let ports = Side::ALL.map(|side| self.interface.signature(side).len());
        for vector in 0..leaf.vectors {
            let end = match rule.meaning {
                Meaning::Builtin(builtin) => {
                    self.builtin(walk.role, builtin, &semantic, declared)?
                }
                Meaning::System(input) => system_end(input, leaf.modifiers),
                Meaning::Zero => End::Zero,
                Meaning::Absent => {
                    self.interface.settings.inner_coverage |= semantic.is("SV_InnerCoverage");
                    End::Absent(leaf.declaration.span)
                }
                Meaning::Element(system) => {
                    let element = self.element(walk, &semantic, system, declared, vector)?;
                    walk.vulkan.location = walk.vulkan.location.map(|it| it.saturating_add(1));
                    walk.vulkan.variable.iter_mut().for_each(|it| it.part += 1);
                    let port = self.add(walk, element, declared, &mut place)?;
                    if vector == 0 && !self.profile.has(Features::FIXED_SEMANTICS) {
                        self.check_layout(port, leaf)?;
                    }
                    if is_signed_face { End::SignedFace(port) } else { End::Port(port) }
                }
            };
            let (first, step) = match leaf.majority {
                Majority::Row => (vector * leaf.lanes, 1),
                Majority::Column => (vector, leaf.vectors),
            };
            let first = walk.bundle.components + u32::from(first);
            walk.bundle.wires.push(Wire {
                end,
                scalar: leaf.scalar,
                lanes: leaf.lanes,
                first,
                step,
            });
        }
        if self.profile.has(Features::DXIL) {
            let end = walk.bundle.wires[first_wire].end;
            self.add_member(walk, end, &semantic, declared, ports);
        }
        walk.bundle.components += u32::from(leaf.vectors * leaf.lanes);
        walk.is_aligned = false;
        Ok(())
    }

    /// Numbers of 64 bits pass as words, so an element holds two of them. Each vector is a row, or the only column.
    fn wide_leaf(&mut self, walk: &mut Walk, semantic: &Semantic, leaf: Leaf<'_>) -> Result<()> {
        for vector in 0..leaf.vectors {
            for first in (0..leaf.lanes).step_by(2) {
                let lanes = (leaf.lanes - first).min(2);
                let words = Leaf { scalar: Scalar::Uint, lanes: 2 * lanes, vectors: 1, ..leaf };
                let element = self.element(walk, semantic, SystemValue::None, words, vector)?;
                walk.vulkan.location = walk.vulkan.location.map(|it| it.saturating_add(1));
                walk.vulkan.variable.iter_mut().for_each(|it| it.part += 1);
                let end = End::Port(self.add(walk, element, words, &mut None)?);
                let first = walk.bundle.components;
                walk.bundle.wires.push(Wire { end, scalar: leaf.scalar, lanes, first, step: 1 });
                walk.bundle.components += u32::from(lanes);
            }
        }
        Ok(())
    }

    /// `before` has the length of each signature before the leaf was added.
    fn add_member(
        &mut self,
        walk: &mut Walk,
        end: End,
        semantic: &Semantic,
        leaf: Leaf<'_>,
        before: [usize; 3],
    ) {
        let side = side_of(walk.role);
        let side = if let End::Builtin(_) = end { Side::Input } else { side };
        let added = before[side as usize] as u16..self.interface.signature(side).len() as u16;
        let members = &mut self.interface.members;
        match (members.get_mut(walk.member), end) {
            (Some(SignatureMember::Ports { ports, .. }), _) => ports.extend(added),
            (Some(SignatureMember::System { .. }), _) => {}
            (None, End::System(input, place)) => {
                let element =
                    Element::new(semantic.name.clone(), semantic.index, leaf.scalar, leaf.lanes);
                let element = Box::new(Element { span: leaf.declaration.span, ..element });
                members.push(SignatureMember::System { input, place, element });
            }
            (None, _) => members.push(SignatureMember::Ports {
                side,
                scalar: leaf.scalar,
                ports: added.collect(),
            }),
        }
        walk.member += 1;
    }
}

/// Only barycentrics are interpolated.
fn system_end(input: SystemInput, modifiers: Modifiers) -> End {
    let place =
        match (modifiers.contains(Modifiers::SAMPLE), modifiers.contains(Modifiers::CENTROID)) {
            _ if input != SystemInput::Barycentrics => {
                return End::System(input, SamplePlace::Centre);
            }
            (true, _) => SamplePlace::Sample,
            (false, true) => SamplePlace::Centroid,
            (false, false) => SamplePlace::Centre,
        };
    let is_linear = modifiers.contains(Modifiers::NO_PERSPECTIVE);
    End::System(if is_linear { SystemInput::LinearBarycentrics } else { input }, place)
}
