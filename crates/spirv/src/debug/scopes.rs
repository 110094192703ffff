//! Files, functions, blocks and inlined calls, and the marks that say which of them the code is in.

use ferrofx_base::{IdVec, SourceMap, Span};
use ferrofx_ir::debug::{
    DebugInfo, FunctionId, ScopeId, Stored, Variable, VariableId, VariableKind,
};
use ferrofx_ir::debug_layout::dxc_arguments;
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{LocalId, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use super::set::{Instruction, LOCAL, PUBLIC};
use super::types::Types;
use crate::types::Id;
use crate::writer::{MAX_STRING_BYTES, Writer};

const COMPILER: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"));
const SET_VERSION: u32 = 1;
const DWARF_VERSION: u32 = 4;

/// What the functions of a module share.
pub(super) struct Files<'a> {
    sources: &'a SourceMap,
    ids: FxHashMap<&'a str, Id>,
    pub main: Id,
    pub unit: Id,
    /// An expression that does nothing.
    pub identity: Id,
    /// The function of the module that has last been given its definition.
    defined: Id,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a SourceMap) -> Self {
        Files { sources, ids: FxHashMap::default(), main: 0, unit: 0, identity: 0, defined: 0 }
    }

    pub fn declare(&mut self, w: &mut Writer, with_text: bool) {
        if self.unit != 0 {
            return;
        }
        for (name, _, text) in self.sources.files() {
            let id =
                *self.ids.entry(name).or_insert_with(|| source(w, name, with_text.then_some(text)));
            self.main = if self.main == 0 { id } else { self.main };
        }
        let [version, dwarf, language] =
            w.numbers([SET_VERSION, DWARF_VERSION, spirv::SourceLanguage::HLSL as u32]);
        self.unit =
            w.describe(Instruction::CompilationUnit, &[version, dwarf, self.main, language]);
        self.identity = w.describe(Instruction::Expression, &[]);
    }

    /// The file, line and column. `#line` does not count, as the text that a debugger shows is the file's own.
    fn locate(&self, position: u32) -> Option<(Id, u32, u32)> {
        let place = self.sources.locate_in_file(position)?;
        Some((*self.ids.get(place.file)?, place.line, place.column))
    }

    fn operands(&self, w: &mut Writer, span: Span) -> [Id; 3] {
        let (file, line, column) = self.locate(span.start).unwrap_or((self.main, 0, 0));
        [file, w.uint(line).id, w.uint(column).id]
    }
}

fn source(w: &mut Writer, name: &str, text: Option<&[u8]>) -> Id {
    let mut strings = vec![w.string(name)];
    let text = String::from_utf8_lossy(text.unwrap_or_default()).replace('\0', " ");
    let mut rest = &text[..];
    while !rest.is_empty() {
        let (part, after) = rest.split_at(rest.floor_char_boundary(MAX_STRING_BYTES));
        strings.push(w.string(part));
        rest = after;
    }
    let (first, later) = strings.split_at(strings.len().min(2));
    let id = w.describe(Instruction::Source, first);
    later.iter().for_each(|&part| _ = w.describe(Instruction::SourceContinued, &[part]));
    id
}

/// A function or block, and the call that it was inlined at, or 0.
#[derive(Clone, Copy)]
struct Scope {
    lexical: Id,
    call: Id,
}

/// What one body's debug information has become so far.
pub(super) struct Scopes<'a> {
    info: &'a DebugInfo,
    pub types: Types<'a>,
    scopes: IdVec<ScopeId, Option<Scope>>,
    /// The inlined copies of a function share these.
    functions: FxHashMap<FunctionId, Id>,
    blocks: FxHashMap<(Id, Span), Id>,
    variables: FxHashMap<(Id, Span, TypeId), Id>,
    /// The components that have had a value.
    pub bound: FxHashSet<(VariableId, u32)>,
    /// What each local array holds, by rows.
    pub stored: FxHashMap<LocalId, Vec<(VariableId, Stored)>>,
    /// Where the code is.
    scope: ScopeId,
    /// The marks that are in force, which last to the end of a block.
    marked_scope: Option<(Id, ScopeId)>,
    marked_line: Option<(Id, Id, u32)>,
}

impl<'a> Scopes<'a> {
    pub fn new(
        w: &mut Writer,
        files: &mut Files<'_>,
        shader: &'a Shader,
        info: &'a DebugInfo,
    ) -> Self {
        let mut stored = FxHashMap::<_, Vec<_>>::default();
        for (id, variable) in info.variables.enumerate() {
            variable
                .stored
                .iter()
                .for_each(|&it| stored.entry(it.local).or_default().push((id, it)));
        }
        stored.values_mut().for_each(|all| all.sort_by_key(|it| it.1.row));
        let mut this = Scopes {
            stored,
            info,
            types: Types::new(&shader.types, files.main, files.unit),
            scopes: vec![None; info.scopes.len()].into(),
            functions: FxHashMap::default(),
            blocks: FxHashMap::default(),
            variables: FxHashMap::default(),
            bound: FxHashSet::default(),
            scope: ScopeId::ENTRY,
            marked_scope: None,
            marked_line: None,
        };
        // The phases of a hull shader share a function.
        if std::mem::replace(&mut files.defined, w.function_id()) != w.function_id() {
            let function = this.scope(w, files, ScopeId::ENTRY).lexical;
            let [compiler, arguments] = [COMPILER, &command_line(shader)].map(|it| w.string(it));
            w.describe(Instruction::EntryPoint, &[function, files.unit, compiler, arguments]);
            w.define_function(function);
        }
        this
    }

    /// Prepares for a value of `variable`. The scope in force says which inlined copy of it is meant.
    ///
    /// A debugger stops where a line starts, and shows what it knew before. So the values that open a block, which only
    /// say again what the variables hold, have no line; nor has one that a function gives to its caller's variable.
    pub fn move_to_variable(&mut self, w: &mut Writer, files: &Files<'_>, variable: &Variable) {
        let (info, scope) = (self.info, self.scope);
        let has_line = self.marked_line.is_some_and(|it| it.0 == w.block);
        if !info.chain(scope).any(|it| it == variable.scope) {
            return match matches!(variable.kind, VariableKind::Parameter(_)) && has_line {
                true => self.move_to(w, files, variable.scope, variable.span.start),
                false => self.enter(w, files, variable.scope),
            };
        } else if info.call_of(scope) == info.call_of(variable.scope) {
            return self.enter(w, files, scope);
        }
        self.enter(w, files, variable.scope);
        if has_line {
            w.annotate(Instruction::NoLine, &[]);
            self.marked_line = None;
        }
    }

    fn enter(&mut self, w: &mut Writer, files: &Files<'_>, scope: ScopeId) {
        if self.marked_scope.replace((w.block, scope)) != Some((w.block, scope)) {
            let Scope { lexical, call } = self.scope(w, files, scope);
            w.annotate(Instruction::Scope, &[lexical, call][..if call == 0 { 1 } else { 2 }]);
        }
        self.scope = scope;
    }

    pub fn move_to(&mut self, w: &mut Writer, files: &Files<'_>, scope: ScopeId, position: u32) {
        self.enter(w, files, scope);
        let Some((file, line, _)) = files.locate(position) else { return };
        if self.marked_line.replace((w.block, file, line)) != Some((w.block, file, line)) {
            // With columns, a debugger's step would end at each operator.
            let [line, column] = w.numbers([line, 0]);
            w.annotate(Instruction::Line, &[file, line, line, column, column]);
        }
    }

    pub fn variable(&mut self, w: &mut Writer, files: &Files<'_>, id: VariableId) -> Id {
        let variable = &self.info.variables[id];
        let parent = self.scope(w, files, variable.scope).lexical;
        *self.variables.entry((parent, variable.span, variable.ty)).or_insert_with(|| {
            let (name, ty) = (w.string(&variable.name), self.types.get(w, variable.ty));
            let [file, line, column] = files.operands(w, variable.span);
            let mut operands = vec![name, ty, file, line, column, parent, w.uint(LOCAL).id];
            if let VariableKind::Parameter(position) = variable.kind {
                operands.push(w.uint(position + 1).id);
            }
            w.describe(Instruction::LocalVariable, &operands)
        })
    }

    /// Declares those around it first, from the outermost.
    fn scope(&mut self, w: &mut Writer, files: &Files<'_>, id: ScopeId) -> Scope {
        let new: Vec<_> = self.info.chain(id).take_while(|&it| self.scopes[it].is_none()).collect();
        for &id in new.iter().rev() {
            let own = self.info.scopes[id];
            let scope = match (own.parent.and_then(|parent| self.scopes[parent]), own.call) {
                (None, _) => Scope { lexical: self.function(w, files, own.function), call: 0 },
                (Some(caller), Some(span)) => {
                    let operands = [files.operands(w, span)[1], caller.lexical, caller.call];
                    let operands = &operands[..if caller.call == 0 { 2 } else { 3 }];
                    let call = w.describe(Instruction::InlinedAt, operands);
                    Scope { lexical: self.function(w, files, own.function), call }
                }
                (Some(outer), None) => {
                    let lexical =
                        *self.blocks.entry((outer.lexical, own.span)).or_insert_with(|| {
                            let [file, line, column] = files.operands(w, own.span);
                            w.describe(
                                Instruction::LexicalBlock,
                                &[file, line, column, outer.lexical],
                            )
                        });
                    Scope { lexical, ..outer }
                }
            };
            self.scopes[id] = Some(scope);
        }
        self.scopes[id].expect("it has just been declared")
    }

    fn function(&mut self, w: &mut Writer, files: &Files<'_>, id: FunctionId) -> Id {
        let function = &self.info.functions[id];
        *self.functions.entry(id).or_insert_with(|| {
            let (name, flags) = (w.string(&function.name), w.uint(PUBLIC).id);
            let types = [&function.result].into_iter().chain(&function.parameters);
            let signature: Vec<_> =
                [flags].into_iter().chain(types.map(|&it| self.types.get(w, it))).collect();
            let ty = w.describe(Instruction::TypeFunction, &signature);
            let [file, line, column] = files.operands(w, function.span);
            w.describe(
                Instruction::Function,
                &[name, ty, file, line, column, files.unit, name, flags, line],
            )
        })
    }
}

/// RenderDoc offers it when a shader is edited.
fn command_line(shader: &Shader) -> String {
    let mut line = String::from("-spirv -fspv-debug=vulkan-with-source");
    for (name, value) in
        dxc_arguments(shader).into_iter().filter(|it| !it.1.starts_with("__SPIRV_"))
    {
        line += &match value.contains([' ', '"']) {
            _ if value.is_empty() => format!(" -{name}"),
            true => format!(" -{name} \"{}\"", value.replace('"', "\\\"")),
            false => format!(" -{name} {value}"),
        };
    }
    line
}
