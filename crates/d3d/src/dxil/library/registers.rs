//! Gives registers to the resources that a library has left without.

use std::collections::BTreeMap;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

use crate::Result;
use crate::dxil::{Description, Resource};

/// The ranges in use in one class: by space and first register, the last register and the resource's place.
type Taken = BTreeMap<(u32, u32), (u32, usize)>;

impl Description {
    /// Ranges that overlap are an error.
    pub fn check_registers(&self) -> Result<()> {
        self.resources.iter().try_for_each(|list| taken(list).map(drop))
    }

    /// Each takes the first gap that fits, in `space` unless it names another. Ranges that overlap are an error.
    pub fn assign_registers(&mut self, space: u32) -> Result<()> {
        for list in &mut self.resources {
            let mut taken = taken(list)?;
            // By space, a register below which there is no gap.
            let mut packed = BTreeMap::<u32, u32>::new();
            for (place, resource) in
                list.iter_mut().enumerate().filter(|(_, it)| it.lower == Resource::UNBOUND)
            {
                if resource.space == Resource::UNBOUND {
                    resource.space = space;
                }
                let start = packed.entry(resource.space).or_insert(0);
                let lower = first_gap(&taken, resource.space, start, resource.count);
                resource.lower = lower.ok_or_else(|| {
                    error(format!("no registers are left for `{}`", resource.name))
                })?;
                taken.insert((resource.space, resource.lower), (resource.upper(), place));
            }
        }
        Ok(())
    }
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Code::BadOptions, DiagnosticPlace::Whole, message)
}

fn taken(list: &[Resource]) -> Result<Taken> {
    let mut taken = Taken::new();
    for (place, resource) in list.iter().enumerate().filter(|(_, it)| it.lower != Resource::UNBOUND)
    {
        let before =
            taken.range((resource.space, 0)..=(resource.space, resource.upper())).next_back();
        if let Some((_, &(_, other))) = before.filter(|(_, (last, _))| *last >= resource.lower) {
            return Err(error(format!(
                "`{}` and `{}` share a register",
                list[other].name, resource.name
            )));
        }
        taken.insert((resource.space, resource.lower), (resource.upper(), place));
    }
    Ok(taken)
}

fn first_gap(taken: &Taken, space: u32, packed: &mut u32, count: u32) -> Option<u32> {
    let mut free = *packed;
    for (&(_, first), &(last, _)) in taken.range((space, *packed)..=(space, u32::MAX)) {
        if count != Resource::UNBOUNDED && first - free >= count {
            break;
        }
        free = last.checked_add(1)?;
        if first == *packed {
            *packed = free;
        }
    }
    (count == Resource::UNBOUNDED || free.checked_add(count).is_some()).then_some(free)
}
