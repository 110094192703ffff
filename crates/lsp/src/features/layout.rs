//! Where a constant lies, and which register a resource has.

use ferrofx::reflection::Binding;
use ferrofx_base::Features;
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{BufferType, Type, TypeId, UavType};
use ferrofx_ir::{Resource, Variable};
use ferrofx_sema::hir::Storage;

use super::Cursor;
use crate::analysis::outcome::Shader;
use crate::index::Index;
use crate::index::definitions::{DefinitionId, Kind};
use crate::workspace::Snapshot;

/// In how many places a field is shown.
const MOST_PLACES: usize = 4;

/// A line for each thing that is known.
pub fn describe(snapshot: &Snapshot, cursor: &Cursor, id: DefinitionId) -> Vec<String> {
    let index = &cursor.analysis.index;
    let (start, unit) = (index[id].name.span.start, &index.source.unit);
    let is_uniform = || {
        unit.globals
            .iter()
            .any(|it| it.declaration.span.start == start && it.storage == Storage::Uniform)
    };
    if index[id].kind == Kind::Field {
        return field(index, id);
    } else if index[id].kind != Kind::Buffer && !is_uniform() {
        return Vec::new();
    }
    let (resources, name) = (index.source.resources(), index.full_name(id));
    let mut lines = Vec::new();
    let is_it = |own: &str| {
        own.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
    };
    if let Some(resource) = resources.iter().find(|it| it.span.start == start && is_it(&it.name)) {
        let size = resource.kind.constants().map(|it| format!("Size: {} bytes", it.bytes));
        lines.extend(given_register(resource).map_or_else(
            || assigned(snapshot, cursor, &is_it),
            |it| vec![format!("Register: `{it}`")],
        ));
        lines.extend(size);
    } else if let Some((buffer, variable)) =
        constants(&resources).find(|it| it.1.span.start == start && is_it(&it.1.name))
    {
        let register = given_register(buffer).or_else(|| {
            let outcome = cursor.outcome(snapshot)?;
            let bindings = outcome.shaders.iter().flat_map(|it| it.bindings.iter().flatten());
            let mut registers = bindings.filter(|it| it.name == buffer.name).map(register_of);
            registers.next().filter(|first| registers.all(|it| it == *first))
        });
        let register = register.map(|it| format!(" (`{it}`)")).unwrap_or_default();
        lines.push(format!(
            "{} in `{}`{register}",
            placement(variable.offset, variable.bytes),
            buffer.name
        ));
    } else if index.source.language.profile.has(Features::REGISTER_SETS) {
        lines.extend(assigned(snapshot, cursor, &is_it));
    }
    lines
}

fn constants(resources: &[Resource]) -> impl Iterator<Item = (&Resource, &Variable)> {
    resources
        .iter()
        .filter_map(|it| Some((it, it.kind.constants()?)))
        .flat_map(|(it, buffer)| buffer.variables.iter().map(move |variable| (it, variable)))
}

fn with_space(register: String, space: u32) -> String {
    if space == 0 { register } else { format!("{register}, space{space}") }
}

fn given_register(resource: &Resource) -> Option<String> {
    Some(with_space(
        format!("{}{}", char::from(resource.kind.class()?.letter()), resource.reserved?),
        resource.space,
    ))
}

fn register_of(binding: &Binding) -> String {
    let class = if binding.class == "cb" { "b" } else { binding.class };
    with_space(format!("{class}{}", binding.register), binding.space)
}

/// A register that the source leaves open depends on what else each entry point uses.
fn assigned(snapshot: &Snapshot, cursor: &Cursor, is_it: &dyn Fn(&str) -> bool) -> Vec<String> {
    let Some(outcome) = cursor.outcome(snapshot) else { return Vec::new() };
    let line = |shader: &Shader| {
        let entry = format!("`{}` ({})", shader.name, shader.profile);
        Some(match shader.bindings.as_ref()?.iter().find(|it| is_it(&it.name)) {
            Some(binding) => format!("Register: `{}` in {entry}", register_of(binding)),
            None => format!("Not used by {entry}"),
        })
    };
    outcome.shaders.iter().filter_map(line).collect()
}

/// As in ``Offset: 20 (`c1.yz`), size: 8 bytes``.
fn placement(offset: u32, bytes: u32) -> String {
    let last_byte = offset.saturating_add(bytes.max(1) - 1);
    let [first, last] = [offset, last_byte].map(|it| it / REGISTER_BYTES);
    let [first_lane, last_lane] = [offset, last_byte].map(|it| (it % REGISTER_BYTES / 4) as usize);
    let registers = match (first == last, bytes == REGISTER_BYTES) {
        (false, _) => format!("`c{first}` to `c{last}`"),
        (true, true) => format!("`c{first}`"),
        (true, false) => format!("`c{first}.{}`", &"xyzw"[first_lane..=last_lane]),
    };
    format!("Offset: {offset} ({registers}), size: {bytes} bytes")
}

/// Where a field lies in each constant buffer and structured buffer that has its struct.
fn field(index: &Index, id: DefinitionId) -> Vec<String> {
    let (unit, name, mut lines) = (&index.source.unit, index[id].name, Vec::new());
    let resources = index.source.resources();
    let in_constants = constants(&resources).map(|(buffer, it)| {
        (Packing::Constant, &buffer.name, it.name.to_string(), it.ty, it.offset)
    });
    let in_structured = resources.iter().filter_map(|it| match unit.types.get(it.ty?) {
        Type::Buffer(BufferType::Structured(element))
        | Type::Uav {
            view:
                UavType::Structured(element) | UavType::Append(element) | UavType::Consume(element),
            ..
        } => Some((Packing::Tight, &it.name, String::new(), element, 0)),
        _ => None,
    });
    for (packing, buffer, path, ty, offset) in in_constants.chain(in_structured) {
        let mut layout = Layout::new(packing);
        let mut waiting: Vec<(String, TypeId, u32)> = vec![(path, ty, offset)];
        let mut seen = Vec::new();
        while let Some((path, ty, offset)) = waiting.pop().filter(|_| lines.len() < MOST_PLACES) {
            let element = unit.types.innermost(ty).0;
            let Type::Struct(record) = unit.types.get(element) else { continue };
            // Each struct may have many of the one before it.
            if seen.iter().filter(|&&it| it == record).count() == MOST_PLACES {
                continue;
            }
            seen.push(record);
            let fields = unit[record].fields.iter().zip(&*unit.types.structs[record].fields);
            let mut inner = Vec::new();
            for (number, (declared, field)) in fields.enumerate() {
                let offset = offset.saturating_add(layout.field(&unit.types, record, number));
                let path =
                    format!("{path}{}.{}", if element == ty { "" } else { "[0]" }, field.name);
                if (declared.span.start, declared.name) == (name.span.start, name.symbol) {
                    let bytes = layout.size(&unit.types, field.ty);
                    lines.push(match packing {
                        Packing::Tight => format!(
                            "Offset: {offset}, size: {bytes} bytes in an element of `{buffer}`"
                        ),
                        _ => format!("{} as `{path}` in `{buffer}`", placement(offset, bytes)),
                    });
                }
                inner.push((path, field.ty, offset));
            }
            waiting.extend(inner.into_iter().rev());
        }
    }
    lines
}
