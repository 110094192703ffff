//! The slot of every resource, from its declaration and the caller's [`BindingLayout`](crate::BindingLayout).
//!
//! Each declared resource is an [`Entry`], and so is the counter that a structured UAV may have. Most get their slot
//! from a rule that looks at the register alone (`rules`, `sdl`). The rest get an index that no other entry has (`free`): those
//! that a small table has no room for, and in a pair, those whose register an earlier declaration has too.
//!
//! Whether an entry is in use never changes a slot. It only decides which clashes are errors.

mod free;
mod rules;
mod sdl;
mod vulkan;

use ferrofx_base::{Code, Diagnostic, Features, Stage};
use ferrofx_ir::{
    Count, Interface, Origin, Resource, ResourceId, ResourceKind, Shader, Usage, View,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::rules::Rules;
pub(crate) use self::rules::{METAL_SAMPLERS, table_of};
use crate::{Api, Conventions, DeclaredSlot, Options, Register, RegisterClass, Slot, Table};

#[derive(Default)]
pub(crate) struct Slots {
    pub declared: Vec<DeclaredSlot>,
    /// The place in `declared` of each resource of the shader, and of its counter.
    own: FxHashMap<(ResourceId, bool), usize>,
    /// The constant buffer that is read from the push constants.
    pub pushed: Option<ResourceId>,
}

#[derive(Clone)]
struct Entry<'a> {
    resource: &'a Resource,
    name: String,
    register: Register,
    table: Table,
    /// The resource in the shader at hand, if it is used there.
    id: Option<ResourceId>,
    /// An earlier declaration of the pair has the same register, and the stages share their tables.
    is_repeat: bool,
    slot: Option<Slot>,
}

pub(crate) fn register_of(resource: &Resource) -> Option<Register> {
    let class = match resource.kind {
        ResourceKind::ConstantBuffer(_) => RegisterClass::Constants,
        ResourceKind::TextureBuffer(_) | ResourceKind::ReadOnly(_) => RegisterClass::Resource,
        ResourceKind::Sampler { .. } => RegisterClass::Sampler,
        ResourceKind::Uav { .. } => RegisterClass::Uav,
        ResourceKind::GroupShared { .. } => return None,
    };
    Some(Register { class, space: resource.space, index: resource.slot? })
}

pub(crate) fn count_of(resource: &Resource) -> u32 {
    match resource.count {
        Count::One | Count::Linked => 1,
        Count::Array(count) => count.max(1),
        Count::Unbounded => u32::MAX,
    }
}

impl Slots {
    pub fn new(shader: &Shader, options: &Options) -> Result<Slots, Diagnostic> {
        if options.bindings.is_some() {
            return Ok(Slots::default());
        }
        let lists_all = crate::conventions(shader, options) == Conventions::Engine;
        Slots::numbered(shader, options, lists_all).or_else(|error| {
            // The caller may have taken the registers from the bytecode.
            let may_be_fxcs = lists_all && options.layout.is_all_explicit();
            may_be_fxcs.then(|| Slots::numbered(shader, options, false).ok()).flatten().ok_or(error)
        })
    }

    /// With `lists_all`, the registers are numbered over all declarations, and otherwise they are FXC's.
    fn numbered(shader: &Shader, options: &Options, lists_all: bool) -> Result<Slots, Diagnostic> {
        let stage = shader.profile.stage;
        let place = |stage| place(entries(shader, stage, options, lists_all), stage, options);
        let (entries, pushed) = place(stage)?;
        if stage == Stage::Pixel && shader.interface.partner.is_some() {
            check_pair(&place(Stage::Vertex)?.0, &entries, options)?;
        }
        let mut slots = Slots { pushed, ..Slots::default() };
        for entry in entries {
            let Entry { resource, name, register, table, slot: Some(slot), .. } = entry else {
                continue;
            };
            let count = count_of(resource);
            slots.add(entry.id, DeclaredSlot { name, register, count, slot, table });
        }
        Ok(slots)
    }

    /// Lists a resource or its counter. It has an `id` if the shader uses it.
    pub fn add(&mut self, id: Option<ResourceId>, declared: DeclaredSlot) {
        let is_counter = declared.register.class == RegisterClass::Counter;
        self.own.extend(id.map(|id| ((id, is_counter), self.declared.len())));
        self.declared.push(declared);
    }

    pub fn of(&self, id: ResourceId, is_counter: bool) -> Option<&DeclaredSlot> {
        self.own.get(&(id, is_counter)).map(|&at| &self.declared[at])
    }
}

/// The entries as one stage of the shader's pipeline binds them, and the buffer that it pushes.
fn place<'a>(
    mut entries: Vec<Entry<'a>>,
    stage: Stage,
    options: &Options,
) -> Result<(Vec<Entry<'a>>, Option<ResourceId>), Diagnostic> {
    entries.retain(|it| it.resource.vulkan_place() != ferrofx_ir::VulkanPlace::ShaderRecord);
    let rules = Rules::new(options, stage, &entries);
    let mut pushed = None;
    for entry in entries.extract_if(.., |it| rules.is_pushed(it)) {
        if entry.id.is_some()
            && (entry.register.class, entry.resource.count)
                != (RegisterClass::Constants, Count::One)
        {
            return Err(
                entry.refusal("is not a single constant buffer, so it cannot be in push constants")
            );
        }
        if pushed.is_some() && entry.id.is_some() {
            return Err(
                entry.refusal("is the second buffer of push constants, and a shader has one")
            );
        }
        pushed = pushed.or(entry.id);
    }
    let mut waiting = Vec::new();
    for (at, entry) in entries.iter_mut().enumerate() {
        match rules.slot(entry) {
            Ok(None) => waiting.push(at),
            Ok(slot) => entry.slot = slot,
            Err(error) if entry.id.is_some() => return Err(error),
            Err(_) => {}
        }
    }
    vulkan::make_way(&mut entries, &mut waiting);
    free::place(&mut entries, waiting, options);
    rules.check(&entries)?;
    check_clashes(entries.iter().filter(|it| it.id.is_some()).collect(), options)?;
    Ok((entries, pushed))
}

/// A pair has one list for both stages: the vertex shader's declarations, then those of the pixel shader alone.
fn entries<'a>(
    shader: &'a Shader,
    stage: Stage,
    options: &Options,
    lists_all: bool,
) -> Vec<Entry<'a>> {
    let (own, is_own_stage) = (&shader.interface, stage == shader.profile.stage);
    let list = |interface, is_used| entries_of(interface, lists_all, is_used, options);
    let Some(partner) = own.partner.as_deref() else { return list(own, true) };
    let [mut entries, later] = match shader.profile.stage {
        Stage::Vertex => [list(own, true), list(partner, false)],
        _ => [list(partner, !is_own_stage), list(own, is_own_stage)],
    };
    let identity = |it: &Entry<'_>| (it.name.clone(), it.register, it.table);
    let known: FxHashMap<_, _> = entries.iter().map(identity).zip(0..).collect();
    for entry in later {
        let is_register_file = shader.profile.has(Features::REGISTER_SETS)
            && (entry.register.class == RegisterClass::Constants
                || shader.origin == Origin::Bytecode);
        let is_per_stage = is_register_file || entry.name == "$Params";
        let is_same =
            |&&at: &&usize| !is_per_stage && has_same_members(entries[at].resource, entry.resource);
        match known.get(&identity(&entry)).filter(is_same) {
            Some(&at) if entry.id.is_some() => entries[at] = entry,
            Some(_) => {}
            None => entries.push(entry),
        }
    }
    if options.api != Api::Metal {
        let mut seen = FxHashSet::default();
        entries.iter_mut().for_each(|it| it.is_repeat = !seen.insert(it.register));
    }
    entries
}

/// The stages of a pair can come from two sources, each with a `$Globals` of its own.
fn has_same_members(one: &Resource, other: &Resource) -> bool {
    let [one, other] = [one, other].map(|it| {
        let variables = it.kind.constants().into_iter().flat_map(|buffer| &buffer.variables);
        variables.map(|variable| (&variable.name, variable.offset, variable.bytes))
    });
    one.eq(other)
}

fn entries_of<'a>(
    interface: &'a Interface,
    lists_all: bool,
    is_at_hand: bool,
    options: &Options,
) -> Vec<Entry<'a>> {
    let resources: Vec<_> = match lists_all && !interface.declared.is_empty() {
        true => interface.declared.iter().map(|it| (&it.resource, it.id)).collect(),
        false => interface.resources.enumerate().map(|(id, it)| (it, Some(id))).collect(),
    };
    let mut entries = Vec::with_capacity(resources.len());
    for (resource, id) in resources {
        let Some(register) = register_of(resource) else { continue };
        let mut add = |name, register: Register, usage| {
            let table = table_of(options.api, resource, register.class);
            let id = id.filter(|_| is_at_hand && resource.usage.contains(usage));
            entries.push(Entry {
                resource,
                name,
                register,
                table,
                id,
                is_repeat: false,
                slot: None,
            });
        };
        add(resource.name.to_string(), register, Usage::USED);
        if matches!(resource.kind, ResourceKind::Uav { view: View::Structured { .. }, .. })
            || resource.usage.contains(Usage::COUNTER)
        {
            let register = Register { class: RegisterClass::Counter, ..register };
            add(format!("{}_counter", resource.name), register, Usage::COUNTER);
        }
    }
    entries
}

impl Entry<'_> {
    /// How many indices it takes. In a descriptor set an array is one binding.
    fn length(&self) -> u32 {
        match count_of(self.resource) {
            count if count == u32::MAX || self.table == Table::Set => 1,
            count => count,
        }
    }

    /// Its table and set, and its first index.
    fn place(&self) -> Option<((Table, u32), u32)> {
        self.slot.map(|slot| ((self.table, slot.set), slot.binding))
    }

    fn refusal(&self, why: impl std::fmt::Display) -> Diagnostic {
        let message = format!("`{}` ({}) {why}", self.name, self.register);
        Diagnostic::error(Code::BadOptions, self.resource.span, message)
    }
}

fn check_clashes(mut used: Vec<&Entry<'_>>, options: &Options) -> Result<(), Diagnostic> {
    used.retain(|it| it.slot.is_some() && rules::has_own_slot(it, options));
    used.sort_by_key(|it| it.place());
    for (at, earlier) in used.iter().enumerate() {
        let Some((run, start)) = earlier.place() else { continue };
        let overlaps = |it: &&&Entry<'_>| {
            it.place().is_some_and(|(other, from)| other == run && from - start < earlier.length())
        };
        let mut later = used[at + 1..].iter().take_while(overlaps);
        if let Some(later) = later.find(|it| !rules::can_share(earlier, it, options)) {
            let (place, other) = (rules::describe(later), &earlier.name);
            let help =
                "move one of them with --bind or --shift, which can name a stage, as in ps:b=16";
            return Err(later
                .refusal(format_args!("and `{other}` are both at {place}"))
                .with_help(help));
        }
    }
    Ok(())
}

/// The two lists have the same entries, each as one stage binds it. An error lies in the pixel shader's source.
fn check_pair(
    vertex: &[Entry<'_>],
    pixel: &[Entry<'_>],
    options: &Options,
) -> Result<(), Diagnostic> {
    // Metal has tables for each stage.
    if options.api == Api::Metal {
        return Ok(());
    }
    let used = Vec::from_iter(pixel.iter().filter(|it| it.id.is_some()));
    let shared: FxHashSet<_> = used.iter().map(|it| (&it.name, it.place())).collect();
    let others =
        vertex.iter().filter(|it| it.id.is_some() && !shared.contains(&(&it.name, it.place())));
    check_clashes(others.chain(used).collect(), options)
}
