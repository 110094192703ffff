//! Gives uniforms their registers as FXC does.
//!
//! A uniform takes registers only up to the last that can be read. Those without a `register()` go in
//! order of size, the largest first, each to the first gap that holds it.

use ferrofx_base::{Code, Diagnostic, IdVec, Name};
use ferrofx_d3d::Coded;
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_d3d::sm1::constant_table::{ConstantType, RegisterSet, TypeIndex};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Dimension, Scalar, TypeId};
use ferrofx_ir::{ResourceId, Variable, View};
use rustc_hash::FxHashMap;

use super::bindings::{Bindings, Need, Occupancy};
use super::code::{Place, Target};
use super::constant_table::Role;
use super::uniforms::{Uniforms, reservation};

const SETS: [RegisterSet; 4] =
    [RegisterSet::Float, RegisterSet::Integer, RegisterSet::Boolean, RegisterSet::Sampler];

/// One uniform in one register set.
pub(super) struct Entry<'a> {
    pub set: RegisterSet,
    pub variable: &'a Variable,
    /// The sampler that a `Texture2D` is read with. Each such pair is an entry.
    pub sampler: Option<ResourceId>,
    /// What an old-style sampler is read as.
    pub dimension: Option<Dimension>,
    pub count: u32,
    pub first_read: u32,
    pub register: u16,
}

impl Entry<'_> {
    pub(super) fn reserved(&self) -> Option<u32> {
        reservation(self.variable, letter(self.set)).filter(|_| self.sampler.is_none())
    }
}

fn letter(set: RegisterSet) -> u8 {
    set.name().as_bytes()[0]
}

pub(super) struct Binder<'a, 'b> {
    pub uniforms: &'b Uniforms<'a>,
    pub target: Target,
    /// Every uniform, in order of declaration.
    pub variables: &'a [Variable],
    pub entries: Vec<Entry<'a>>,
    pub types: IdVec<TypeIndex, ConstantType>,
    /// FXC shares a record between uses of one numeric type in one role.
    pub type_ids: FxHashMap<(TypeId, Role, Option<Name>), TypeIndex>,
}

pub(super) fn bind(
    uniforms: &Uniforms<'_>,
    target: Target,
    needs: &[Need],
) -> Result<(Bindings, ConstantTable), Diagnostic> {
    let mut buffers =
        uniforms.shader.interface.resources.iter().filter_map(|resource| resource.kind.constants());
    let variables = buffers.next().map_or(&[][..], |buffer| &buffer.variables);
    let (types, type_ids) = Default::default();
    let mut binder = Binder { uniforms, target, variables, entries: Vec::new(), types, type_ids };
    let (mut entry_ids, mut places) = (FxHashMap::default(), Vec::with_capacity(needs.len()));
    for &need in needs {
        let Some((entry, offset)) = binder.entry_for(need) else { continue };
        let next = binder.entries.len();
        let id = *entry_ids.entry((entry.set, entry.variable.order, entry.sampler)).or_insert(next);
        match binder.entries.get_mut(id) {
            Some(known) => {
                (known.count, known.first_read) =
                    (known.count.max(entry.count), known.first_read.min(offset))
            }
            None => binder.entries.push(Entry { first_read: offset, ..entry }),
        }
        places.push((need.place, id, offset));
    }
    let mut bindings = Bindings::new(target);
    for set in SETS {
        let used = binder.assign(set)?;
        match set {
            RegisterSet::Float => bindings.constants = used,
            RegisterSet::Integer => bindings.integers = used,
            RegisterSet::Boolean | RegisterSet::Sampler => {}
        }
    }
    let numbers = places
        .into_iter()
        .map(|(place, id, offset)| (place, binder.entries[id].register + offset as u16));
    bindings.numbers.extend(numbers);
    Ok((bindings, binder.table()))
}

impl<'a> Binder<'a, '_> {
    /// The entry that a place lies in, and the place's register within it.
    fn entry_for(&self, Need { place, last_row }: Need) -> Option<(Entry<'a>, u32)> {
        let entry = |set, variable, count| Entry {
            set,
            variable,
            sampler: None,
            dimension: None,
            count,
            first_read: 0,
            register: 0,
        };
        match place {
            Place::Uniform { buffer, row } => {
                let variable =
                    self.uniforms.variable_at(buffer, row.saturating_mul(REGISTER_BYTES))?;
                let first = variable.offset / REGISTER_BYTES;
                let (offset, rows) = (row - first, variable.bytes.div_ceil(REGISTER_BYTES));
                let last = last_row.map_or(offset, |last| (last.max(row) - first).min(rows - 1));
                let count = last + 1;
                Some((entry(RegisterSet::Float, variable, count), offset))
            }
            Place::Flag { buffer, byte } | Place::Count { buffer, byte } => {
                let variable = self.uniforms.variable_at(buffer, byte)?;
                let offset = self
                    .scalars(variable)
                    .iter()
                    .position(|scalar| variable.offset + scalar.1 == byte)?
                    as u32;
                let set = if matches!(place, Place::Flag { .. }) {
                    RegisterSet::Boolean
                } else {
                    RegisterSet::Integer
                };
                Some((entry(set, variable, offset + 1), offset))
            }
            Place::Sampler { texture, sampler } => {
                let resources = &self.uniforms.shader.interface.resources;
                let owner = resources[texture].owner;
                let at = self
                    .variables
                    .binary_search_by_key(&owner.order, |variable| variable.order)
                    .ok()?;
                let Some(View::Typed { dimension, .. }) = resources[texture].kind.view() else {
                    return None;
                };
                let is_pair = resources[sampler].owner.order != owner.order;
                let entry = entry(RegisterSet::Sampler, &self.variables[at], owner.position + 1);
                Some((
                    Entry {
                        sampler: is_pair.then_some(sampler),
                        dimension: Some(dimension),
                        ..entry
                    },
                    owner.position,
                ))
            }
            _ => None,
        }
    }

    /// The type and offset of each of a uniform's numbers, in source order.
    pub(super) fn scalars(&self, variable: &Variable) -> Vec<(Scalar, u32)> {
        let (mut scalars, types) = (Vec::new(), &self.uniforms.shader.types);
        self.uniforms
            .layout
            .borrow_mut()
            .component_offsets(types, variable.ty, |ty, byte| scalars.push((ty, byte)));
        scalars
    }

    /// How many registers of a set a `register()` keeps from other uniforms.
    fn declared_size(&self, set: RegisterSet, variable: &Variable) -> u32 {
        match set {
            RegisterSet::Float | RegisterSet::Integer => variable.bytes.div_ceil(REGISTER_BYTES),
            RegisterSet::Boolean => self.scalars(variable).len() as u32,
            RegisterSet::Sampler => {
                self.uniforms
                    .layout
                    .borrow_mut()
                    .extent(&self.uniforms.shader.types, variable.ty)
                    .objects
                    .all
            }
        }
    }

    /// Numbers the entries of one set, and returns the registers that they have.
    fn assign(&mut self, set: RegisterSet) -> Result<Occupancy, Diagnostic> {
        let mut used = Occupancy::new(set.file(), self.target);
        let mut order: Vec<usize> =
            (0..self.entries.len()).filter(|&at| self.entries[at].set == set).collect();
        if order.is_empty() {
            return Ok(used);
        }
        let mut kept = used.clone();
        for variable in self.variables {
            if let Some(first) = reservation(variable, letter(set)) {
                kept.mark(first, self.declared_size(set, variable));
            }
        }
        let resources = &self.uniforms.shader.interface.resources;
        order.sort_by_key(|&at| {
            let entry = &self.entries[at];
            let sampler =
                entry.sampler.map(|id| (resources[id].owner.order, resources[id].owner.position));
            // Flags and counts go in the order of their use.
            let order = if matches!(set, RegisterSet::Float | RegisterSet::Sampler) {
                entry.variable.order
            } else {
                0
            };
            (std::cmp::Reverse(entry.count), sampler.is_none(), sampler, order)
        });
        for at in order {
            let entry = &mut self.entries[at];
            let Variable { name, span, registers, .. } = entry.variable;
            let first = match entry.reserved() {
                Some(first) => used.check(first, entry.count, *span).map(|()| first as u16)?,
                None if set == RegisterSet::Float
                    && registers.iter().any(|it| b"bi".contains(&it.0)) =>
                {
                    let message =
                        format!("`{name}` is read as a number, so it needs a `c#` register too");
                    return Err(Diagnostic::error(Code::RegisterUnavailable, *span, message));
                }
                None => kept.take(entry.count, *span)?,
            };
            if !used.mark(first.into(), entry.count) {
                let message = format!(
                    "`{name}` shares register `{}{first}` with another uniform",
                    set.name()
                );
                return Err(Diagnostic::error(Code::OverlappingRegisters, *span, message));
            }
            entry.register = first;
        }
        Ok(used)
    }
}
