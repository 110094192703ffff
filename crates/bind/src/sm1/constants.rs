//! Gives uniforms their registers as FXC does.
//!
//! A uniform takes registers only up to the last that can be read. Those without a `register()` go in
//! order of size, the largest first, each to the first gap that holds it.

use std::cmp::Reverse;

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{RegisterRun, RegisterSet, ResourceId, SetMember, Variable, View};
use rustc_hash::FxHashMap;

use super::uniforms::reservation;
use super::{Need, Occupancy, Read, Result, Uniforms};

/// The registers for what is read, in order of first use.
pub fn place_uniforms(uniforms: &Uniforms<'_>, needs: &[Need]) -> Result<Vec<RegisterRun>> {
    let mut runs: Vec<RegisterRun> = Vec::with_capacity(needs.len());
    let mut known = FxHashMap::with_capacity_and_hasher(needs.len(), Default::default());
    for run in needs.iter().filter_map(|&need| run_for(uniforms, need)) {
        let at = *known.entry(run.member).or_insert(runs.len());
        match runs.get_mut(at) {
            Some(old) => {
                let count = old.count.max(run.count);
                *old = RegisterRun {
                    count,
                    ..if run.first_read < old.first_read { run } else { *old }
                };
            }
            None => runs.push(run),
        }
    }
    for set in RegisterSet::ALL {
        number(uniforms, set, &mut runs)?;
    }
    Ok(runs)
}

/// Finds the register that a bound shader has for each read.
pub struct RegisterMap<'a> {
    uniforms: &'a Uniforms<'a>,
    firsts: FxHashMap<SetMember, u16>,
}

impl<'a> RegisterMap<'a> {
    pub fn new(uniforms: &'a Uniforms<'a>, runs: &[RegisterRun]) -> Self {
        RegisterMap { uniforms, firsts: runs.iter().map(|run| (run.member, run.first)).collect() }
    }

    pub fn register(&self, read: Read) -> Option<u16> {
        let (member, offset) = locate(self.uniforms, read)?;
        self.firsts.get(&member)?.checked_add(offset.try_into().ok()?)
    }
}

/// `$Globals`, which has every uniform in order of declaration.
fn globals<'a>(uniforms: &Uniforms<'a>) -> Option<(ResourceId, &'a [Variable])> {
    let mut resources = uniforms.shader.interface.resources.enumerate();
    resources.find_map(|(id, resource)| Some((id, &resource.kind.constants()?.variables[..])))
}

/// The uniform that a read lies in, and the read's register within it.
fn locate(uniforms: &Uniforms<'_>, read: Read) -> Option<(SetMember, u32)> {
    let member = |set, buffer, variable| SetMember { set, buffer, variable, sampler: None };
    match read {
        Read::Row { buffer, row } => {
            let (variable, at) = uniforms.find(buffer, row.saturating_mul(REGISTER_BYTES))?;
            Some((member(RegisterSet::Float, buffer, at), row - variable.offset / REGISTER_BYTES))
        }
        Read::Flag { buffer, byte } | Read::Count { buffer, byte } => {
            let (variable, at) = uniforms.find(buffer, byte)?;
            let offset =
                uniforms.scalars(variable).iter().position(|it| variable.offset + it.1 == byte)?;
            let is_flag = matches!(read, Read::Flag { .. });
            let set = if is_flag { RegisterSet::Boolean } else { RegisterSet::Integer };
            Some((member(set, buffer, at), offset as u32))
        }
        Read::Sampler { texture, sampler } => {
            let resources = &uniforms.shader.interface.resources;
            let (owner, (buffer, variables)) = (resources[texture].owner, globals(uniforms)?);
            let at =
                variables.binary_search_by_key(&owner.order, |variable| variable.order).ok()?;
            let sampler = Some(sampler).filter(|&id| resources[id].owner.order != owner.order);
            Some((
                SetMember { sampler, ..member(RegisterSet::Sampler, buffer, at) },
                owner.position,
            ))
        }
    }
}

/// The registers that one read needs, as yet without a number.
fn run_for(uniforms: &Uniforms<'_>, Need { read, reach }: Need) -> Option<RegisterRun> {
    let (interface, (member, first_read)) = (&uniforms.shader.interface, locate(uniforms, read)?);
    let (mut last, mut dimension) = (first_read, None);
    if let Read::Sampler { texture, .. } = read {
        let View::Typed { dimension: read_as, .. } = interface.resources[texture].kind.view()?
        else {
            return None;
        };
        dimension = Some(read_as);
    } else if reach > 0 {
        let rows = interface.variable(member).bytes.div_ceil(REGISTER_BYTES);
        last = first_read.saturating_add(reach).min(rows - 1);
    }
    Some(RegisterRun {
        member,
        first: 0,
        count: last + 1,
        first_read,
        is_reserved: false,
        dimension,
    })
}

/// How many registers of a set a `register()` keeps from other uniforms.
fn declared_size(uniforms: &Uniforms<'_>, set: RegisterSet, variable: &Variable) -> u32 {
    match set {
        RegisterSet::Float | RegisterSet::Integer => variable.bytes.div_ceil(REGISTER_BYTES),
        RegisterSet::Boolean => uniforms.scalars(variable).len() as u32,
        RegisterSet::Sampler => {
            uniforms.layout.borrow_mut().extent(&uniforms.shader.types, variable.ty).objects.all
        }
    }
}

fn number(uniforms: &Uniforms<'_>, set: RegisterSet, runs: &mut [RegisterRun]) -> Result<()> {
    let mut runs: Vec<_> = runs.iter_mut().filter(|run| run.member.set == set).collect();
    if runs.is_empty() {
        return Ok(());
    }
    let interface = &uniforms.shader.interface;
    let mut used = Occupancy::new(set, uniforms.shader.profile);
    let mut kept = used.clone();
    // In `ps_1_x` the code decides where a sampler goes, so an unused one keeps no register.
    let keeps_unused = set != RegisterSet::Sampler || !uniforms.shader.profile.is_pixel_1();
    for (at, variable) in globals(uniforms).map_or(&[][..], |globals| globals.1).iter().enumerate()
    {
        if let Some(first) = reservation(variable, set.letter())
            && (keeps_unused || runs.iter().any(|run| run.member.variable == at))
        {
            kept.mark(first, declared_size(uniforms, set, variable));
        }
    }
    // Flags and counts go in the order of their use.
    let is_by_declaration = matches!(set, RegisterSet::Float | RegisterSet::Sampler);
    runs.sort_by_key(|run| {
        let sampler = run.member.sampler.map(|id| interface.resources[id].owner);
        let sampler = sampler.map(|owner| (owner.order, owner.position));
        (
            Reverse(run.count),
            sampler.is_none(),
            sampler,
            is_by_declaration.then_some(run.member.variable),
        )
    });
    for run in runs {
        let variable @ Variable { name, span, registers, .. } = interface.variable(run.member);
        let reserved = reservation(variable, set.letter()).filter(|_| run.member.sampler.is_none());
        let first = match reserved {
            Some(first) => used.check(first, run.count, *span).map(|()| first as u16)?,
            None if set == RegisterSet::Float
                && registers.iter().any(|it| b"bi".contains(&it.0)) =>
            {
                let message =
                    format!("`{name}` is read as a number, so it needs a `c#` register too");
                return Err(Diagnostic::error(Code::RegisterUnavailable, *span, message));
            }
            None => kept.take(run.count, *span)?,
        };
        if !used.mark(first.into(), run.count) {
            let letter = char::from(set.letter());
            let message =
                format!("`{name}` shares register `{letter}{first}` with another uniform");
            return Err(Diagnostic::error(Code::OverlappingRegisters, *span, message));
        }
        (run.first, run.is_reserved) = (first, reserved.is_some());
    }
    Ok(())
}
