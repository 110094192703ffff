//! What the debug information of both instruction sets needs: the source's files, and the entry point's outputs.

pub(crate) mod types;

use ferrofx_base::{IdVec, SourceMap, Span};
use ferrofx_d3d::debug::{Extent, File, FileId, Position};
use ferrofx_ir::debug::{DebugInfo, Event, ScopeId, VariableKind};
use ferrofx_ir::{Body, Op, Operand, Port};
use rustc_hash::FxHashMap;

use crate::machine::trace::Component;

/// The files of a compile, each once, and those that only a `#line` names.
pub(crate) struct Files<'a> {
    map: &'a SourceMap,
    pub files: IdVec<FileId, File<'a>>,
    /// Each inclusion's first offset, its name in the map, and its file.
    inclusions: Vec<(u32, &'a str, FileId)>,
    /// By name in lower case.
    named: FxHashMap<String, FileId>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(map: &'a SourceMap) -> Files<'a> {
        let (files, inclusions, named) = Default::default();
        let mut this = Files { map, files, inclusions, named };
        for (name, start, text) in map.files() {
            // Two folders may have files of one name, and a debugger takes no notice of case.
            let names =
                (1..).map(|n| if n == 1 { name.to_owned() } else { format!("{name} ({n})") });
            let id = names.map(|name| this.add(name, Some(text))).find(|&(_, is_same)| is_same);
            this.inclusions.extend(id.map(|(id, _)| (start, name, id)));
        }
        this
    }

    /// The file of this name, and whether it has this text.
    fn add(&mut self, name: String, text: Option<&'a [u8]>) -> (FileId, bool) {
        let name = name.replace('\0', "?");
        let entry = self.named.entry(name.to_ascii_lowercase());
        let id = *entry.or_insert_with(|| self.files.push(File { name, text }));
        (id, self.files[id].text == text)
    }

    /// The file, line and column of an offset.
    pub(crate) fn locate(&mut self, offset: u32) -> (FileId, u32, u32) {
        let Some(place) = self.map.locate(offset) else { return (FileId(0), 1, 1) };
        let before = &self.inclusions[..self.inclusions.partition_point(|it| it.0 <= offset)];
        let file = match before.last() {
            Some(&(_, name, file)) if name == place.file => file,
            _ => self.add(place.file.to_owned(), None).0,
        };
        (file, place.line, place.column)
    }

    fn extent(&mut self, span: Span) -> Extent {
        let (file, line, column) = self.locate(span.start);
        let last = Some(self.locate(span.end.saturating_sub(1).max(span.start)));
        let last = last.filter(|&last| last.0 == file && last >= (file, line, column));
        let (_, last_line, last_column) = last.unwrap_or((file, line, column));
        Extent { file, line, column, last_line, last_column }
    }

    /// `expression` counts if it starts within the statement.
    pub(crate) fn position(&mut self, statement: Span, expression: u32) -> Position {
        let is_within = (statement.start..statement.end).contains(&expression);
        let rest = is_within.then(|| self.extent(Span::new(expression, statement.end)));
        let statement = self.extent(statement);
        Position {
            statement,
            expression: rest.filter(|it| it.file == statement.file).unwrap_or(statement),
        }
    }
}

/// The lane of an output that each component of the entry point's result, or of an `out` parameter, ends in.
pub(crate) fn outputs(body: &Body, debug: &DebugInfo) -> Vec<(Component, Port, usize)> {
    // The last value of each, in the order of their first.
    let (mut finals, mut places) =
        (Vec::<(Component, Option<Operand>)>::new(), FxHashMap::default());
    for note in &debug.notes {
        let Event::Bind(binding) = note.event else { continue };
        let variable = &debug.variables[binding.variable];
        let is_parameter = matches!(variable.kind, VariableKind::Parameter(_));
        let is_output =
            variable.kind == VariableKind::Result || is_parameter && binding.value.is_none();
        if variable.scope == ScopeId::ENTRY {
            let place = *places.entry(Component::from(binding)).or_insert_with(|| {
                finals.extend(is_output.then_some((binding.into(), None)));
                is_output.then(|| finals.len() - 1)
            });
            place.into_iter().for_each(|place| finals[place].1 = binding.value);
        }
    }
    // The result is written first. Of the outputs that get one value, each component takes the next.
    finals.sort_by_key(|it| debug.variables[it.0.variable].kind != VariableKind::Result);
    let mut written = FxHashMap::<Operand, Vec<(Port, usize)>>::default();
    for inst in body.insts.iter().rev().filter(|it| it.op == Op::Output && it.arg(1).is_none()) {
        let lanes = Vec::from_iter(inst.write_mask().iter().enumerate());
        for (at, lane) in lanes.into_iter().rev() {
            written.entry(body.origin(inst.arg(0), at)).or_default().push((inst.port(), lane));
        }
    }
    let found = finals.into_iter().filter_map(|(component, value)| {
        let (port, lane) = written.get_mut(&value?)?.pop()?;
        Some((component, port, lane))
    });
    found.collect()
}
