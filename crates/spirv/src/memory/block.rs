//! The SPIR-V types of buffers.

use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv};

use super::members::{Field, Form, NodeId};
use crate::emitter::Emitter;
use crate::types::Id;

impl Emitter<'_> {
    /// A block type of members with their offsets.
    pub(super) fn block(&mut self, name: &str, members: &[(Id, u32)]) -> Id {
        let block = self.structure(name, members);
        self.w.decorate(block, Decoration::Block, &[]);
        block
    }

    pub(super) fn structure(&mut self, name: &str, members: &[(Id, u32)]) -> Id {
        let types: SmallVec<[Id; 8]> = members.iter().map(|&(ty, _)| ty).collect();
        let id = self.w.distinct_type(Spv::TypeStruct, &types);
        self.w.name(id, name);
        for (member, &(_, offset)) in (0..).zip(members) {
            self.w.decorate_member(id, member, Decoration::Offset, &[offset]);
        }
        id
    }

    pub(super) fn node_type(&mut self, node: NodeId) -> Id {
        if let Some(id) = self.resources.members.nodes[node].id {
            return id;
        }
        let id = match self.resources.members.nodes[node].form.clone() {
            Form::Vector(shape) => self.w.ty(shape),
            Form::Array { element, length, stride, is_matrix } => {
                match (self.node_type(element), is_matrix) {
                    (column, true) => self.w.shared_type(Spv::TypeMatrix, &[column, length]),
                    (element, false) => self.w.strided_array(element, Some(length), stride),
                }
            }
            Form::Columns { .. } => unreachable!("it is declared with its node"),
            Form::Struct { name, fields } => self.struct_type(&name, &fields),
        };
        *self.resources.members.nodes[node].id.insert(id)
    }

    fn struct_type(&mut self, name: &str, fields: &[Field]) -> Id {
        let members = Vec::from_iter(fields.iter().map(|it| (self.node_type(it.node), it.offset)));
        let id = self.structure(name, &members);
        for (member, field) in (0..).zip(fields) {
            self.describe_member(id, member, &field.name, field.node);
        }
        id
    }

    /// A matrix's layout stands on the member that holds it, through any arrays.
    pub(super) fn describe_member(&mut self, owner: Id, member: u32, name: &str, mut node: NodeId) {
        self.w.member_name(owner, member, name);
        while let Form::Array { element, stride, is_matrix, .. } =
            self.resources.members.nodes[node].form
        {
            if is_matrix {
                self.w.decorate_member(owner, member, Decoration::ColMajor, &[]);
                self.w.decorate_member(owner, member, Decoration::MatrixStride, &[stride]);
            }
            node = element;
        }
    }
}
