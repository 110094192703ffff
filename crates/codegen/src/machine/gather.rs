//! Gives each source whose lanes are set apart a copy that brings them into one register.
//!
//! Coalescing removes most of these copies again, by having the lanes set in that register to begin with.

use ferrofx_ir::Mask;

use super::{File, Fit, MachineCode, Move, Role, Scalar, Source, Var, first_place};

/// How many earlier copies are searched for one that will do.
const REUSE_WINDOW: usize = 8;

#[derive(Clone, Copy)]
struct Gathered {
    places: Mask,
    from: [u32; 4],
    to: [Var; 4],
}

pub(super) fn gather<O: Copy, R>(code: &mut MachineCode<O, R>) {
    let room = Vec::with_capacity(code.nodes.len() * 3 / 2);
    let nodes = std::mem::replace(&mut code.nodes, room);
    let mut visible: Vec<Gathered> = Vec::new();
    let mut arm_starts = Vec::new();
    for node in nodes {
        match node.role {
            Role::Removed => continue,
            Role::Compute => {
                for at in node.span() {
                    let source = &code.sources[at];
                    let places = source.read(node.mask);
                    let is_single = places.count() == 1 && source.fit == Fit::Any;
                    if source.file == File::Temp && !is_single && !is_ready(code, source, places) {
                        code.sources[at] = gathered(code, &mut visible, *source, places);
                    }
                }
                let leader = node.results[first_place(node.mask)];
                node.vars().for_each(|var| code.vars[var].leader = leader);
            }
            Role::If | Role::Loop | Role::Switch => arm_starts.push(visible.len()),
            Role::Else | Role::Case => visible.truncate(arm_starts.last().copied().unwrap_or(0)),
            Role::EndIf | Role::EndLoop | Role::EndSwitch => {
                visible.truncate(arm_starts.pop().unwrap_or(0));
            }
            Role::Copy | Role::Break | Role::Continue | Role::Return => {}
        }
        code.nodes.push(node);
    }
}

#[inline]
fn is_ready<O, R>(code: &MachineCode<O, R>, source: &Source, places: Mask) -> bool {
    let info = |place: usize| code.vars[Var(source.lanes[place])];
    let leader = info(first_place(places)).leader;
    places.iter().all(|place| {
        info(place).leader == leader
            && match source.fit {
                Fit::Any => true,
                Fit::InPlace => info(place).pin == Some(place as u8),
                Fit::Pairs => info(place).pin.is_some_and(|pin| {
                    usize::from(pin) & 1 == place & 1 && info(place ^ 1).pin == Some(pin ^ 1)
                }),
            }
    })
}

fn gathered<O: Copy, R>(
    code: &mut MachineCode<O, R>,
    visible: &mut Vec<Gathered>,
    source: Source,
    places: Mask,
) -> Source {
    let mut recent = visible.iter().rev().take(REUSE_WINDOW);
    let reused = recent.find_map(|copy| {
        read_from(copy, source, places).filter(|source| is_ready(code, source, places))
    });
    if let Some(source) = reused {
        return source;
    }
    let from = source.lanes;
    let is_first = |place: usize| !places.iter().any(|at| at < place && from[at] == from[place]);
    let copied =
        if source.fit == Fit::Any { super::places_where(places, is_first) } else { places };
    let to = code.new_vars(copied);
    for place in copied.iter() {
        let original = code.vars[Var(from[place])];
        let copy = &mut code.vars[to[place]];
        (copy.value, copy.class) = (original.value, original.class);
    }
    code.copy(copied.iter().map(|at| Move { to: to[at], from: Some(Scalar::var(Var(from[at]))) }));
    let copy = Gathered { places: copied, from, to };
    visible.push(copy);
    if source.fit == Fit::Any {
        return read_from(&copy, source, places).unwrap_or(source);
    }
    code.pin(to, copied);
    Source { lanes: to.map(|var| var.0), ..source }
}

/// `source`, reading `copy` instead, if that has all its lanes.
fn read_from(copy: &Gathered, mut source: Source, places: Mask) -> Option<Source> {
    for place in places.iter() {
        let at = copy.places.iter().find(|&at| copy.from[at] == source.lanes[place])?;
        source.lanes[place] = copy.to[at].0;
    }
    Some(source)
}
