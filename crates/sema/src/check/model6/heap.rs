//! `ResourceDescriptorHeap[i]`, and the other names that need no declaration.
//!
//! An entry of a heap has no type of its own until it is converted to a resource. It then becomes an element of an
//! unbounded array of that type, which the checker declares as the source could have. All such arrays share one
//! binding.

use ferrofx_base::Span;
use ferrofx_ir::VulkanPlace;
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_syntax::ast::Ident;

use super::{UINT, ray};
use crate::check::expr::Operand;
use crate::check::named::Named;
use crate::check::{Checked, Checker};
use crate::hir::{
    Declaration, ExprKind, Global, GlobalId, Intrinsic, List, Model6, Modifiers, Storage, Vulkan,
};

const HEAPS: [&str; 2] = ["ResourceDescriptorHeap", "SamplerDescriptorHeap"];

impl Checker<'_> {
    pub(in crate::check) fn model6_name(&mut self, name: Ident) -> Option<Operand> {
        let text = Some(self.bytes(name.symbol)).filter(|_| self.knows_model_6())?;
        let mut constants = ray::CONSTANTS.iter().chain(super::CONSTANTS);
        if let Some(&(_, value)) = constants.find(|it| it.0.as_bytes() == text) {
            return Some(Operand::constant(value.into(), UINT, name.span));
        }
        let heap = HEAPS.iter().position(|it| it.as_bytes() == text)?;
        self.need(Model6::HeapEntry.needs(), HEAPS[heap], name.span);
        let ty =
            self.unit.types_mut().intern(Type::Heap { has_samplers: heap == 1, is_entry: false });
        Some(self.node(ExprKind::Null, ty, name.span))
    }

    pub(in crate::check) fn heap_entry(
        &mut self,
        has_samplers: bool,
        index: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let ty = self.unit.types_mut().intern(Type::Heap { has_samplers, is_entry: true });
        let index = self.convert(index, UINT)?;
        Ok(self.model6_node(Model6::HeapEntry, &[index], ty, span))
    }

    /// `entry` as a resource, if it is an entry of a heap.
    #[cold]
    pub(in crate::check) fn entry_as(&mut self, entry: Operand, to: TypeId) -> Option<Operand> {
        let Type::Heap { .. } = self.unit.types.get(entry.ty) else { return None };
        let index = self.heap_index(entry)?;
        self.leave_cache();
        let known = self.model6.heaps.iter().find(|it| it.0 == to).map(|it| it.1);
        let id = known.unwrap_or_else(|| self.declare_heap(to, entry.span));
        let array = self.node(ExprKind::Global(id), self.unit[id].declaration.ty, entry.span);
        let kind = ExprKind::Index { object: self.id(array), index: self.id(index) };
        Some(self.node(kind, to, entry.span))
    }

    /// The index of an entry, or of whichever entry a `?:` chooses.
    fn heap_index(&mut self, entry: Operand) -> Option<Operand> {
        let (mut choices, mut last) = (Vec::new(), entry);
        while let ExprKind::Select { condition, then, otherwise, is_lazy } = self.kind_of(last)? {
            choices.push((condition, self.heap_index(self.operand(then))?, is_lazy));
            last = self.operand(otherwise);
        }
        let mut index = match self.kind_of(last)? {
            ExprKind::Intrinsic { intrinsic: Intrinsic::Model6(Model6::HeapEntry), arguments } => {
                self.operand(self.unit[arguments][0])
            }
            ExprKind::Sequence(first, rest) => {
                let index = self.heap_index(self.operand(rest))?;
                self.sequence(self.operand(first), index)
            }
            _ => return None,
        };
        for (condition, then, is_lazy) in choices.into_iter().rev() {
            let (then, otherwise) = (self.id(then), self.id(index));
            index = self.node(
                ExprKind::Select { condition, then, otherwise, is_lazy },
                UINT,
                entry.span,
            );
        }
        Some(index)
    }

    /// Converts each entry among the parts of a `whole` to the resource in its position.
    pub(in crate::check) fn give_entries_their_types(
        &mut self,
        whole: TypeId,
        parts: &mut [Operand],
    ) {
        let (mut runs, mut position) = (self.runs(whole).into_iter(), 0);
        let (mut wanted, mut end) = (whole, 0);
        for part in parts {
            while end <= position
                && let Some((ty, count)) = runs.next()
            {
                (wanted, end) = (ty, end + count);
            }
            position += self.count(part.ty);
            *part = self.entry_as(*part, wanted).unwrap_or(*part);
        }
    }

    fn declare_heap(&mut self, element: TypeId, span: Span) -> GlobalId {
        // DXC takes either name for either heap, and only one of them can hold a sampler.
        let has_samplers = matches!(self.unit.types.get(element), Type::Sampler(_));
        let ty = self.unit.types_mut().intern(Type::Array { element, length: 0 });
        // The variable that takes an entry may say so, and is not at hand here.
        let coherent = Modifiers::GLOBALLY_COHERENT;
        let modifiers = if self.ast.has_coherent_type { coherent } else { Modifiers::empty() };
        let name =
            Ident { symbol: self.unit.intern(HEAPS[usize::from(has_samplers)].as_bytes()), span };
        let mut vulkan = Vulkan::default();
        vulkan.resource.place = VulkanPlace::Heap;
        let declaration = Declaration {
            vulkan: self.keep_vulkan(vulkan),
            ..Declaration::plain(name, Named { ty, modifiers, alias: None })
        };
        let id = self.unit.globals.push(Global {
            declaration,
            storage: Storage::Uniform,
            buffer: None,
            pack_offset: None,
            is_assigned: false,
            texture: None,
            annotations: List::EMPTY,
            objects: List::EMPTY,
        });
        self.model6.heaps.push((element, id));
        id
    }
}
