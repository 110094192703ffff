//! Files, functions, blocks and inlined calls, and the locations in them.

use ferrofx_base::{IdVec, SourceMap, Span};
use ferrofx_bitcode::{DebugKind, MetaId, Module, dwarf};
use ferrofx_ir::debug::{FunctionId, ScopeId};
use rustc_hash::FxHashMap;

use super::types::Types;
use crate::code::{Origin, Trace};

/// What the functions of a module share.
pub(super) struct Files<'a> {
    sources: &'a SourceMap,
    nodes: FxHashMap<&'a str, MetaId>,
    pub main: MetaId,
}

impl<'a> Files<'a> {
    pub fn new(module: &mut Module, sources: &'a SourceMap) -> Self {
        let mut files = Files { sources, nodes: FxHashMap::default(), main: MetaId::NULL };
        files.main = files.node(module, sources.files().next().map_or("", |file| file.0));
        files
    }

    fn node(&mut self, module: &mut Module, name: &'a str) -> MetaId {
        *self.nodes.entry(name).or_insert_with(|| {
            let name = module.metadata.string(name);
            module.metadata.debug_node(DebugKind::File, false, &[("filename", name.into())])
        })
    }

    /// The file, line and column. As in DXC, `#line` counts.
    pub fn locate(&mut self, module: &mut Module, position: u32) -> (MetaId, [u32; 2]) {
        let sources = self.sources;
        match sources.locate(position) {
            // LLVM has 16 bits for a column, and 0 means none.
            Some(at) if at.column > u16::MAX.into() => (self.node(module, at.file), [at.line, 0]),
            Some(at) => (self.node(module, at.file), [at.line, at.column]),
            None => (self.main, [0, 0]),
        }
    }
}

/// A function or block, its file, and the location of the call that it was inlined at, or null.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub node: MetaId,
    file: MetaId,
    call: MetaId,
}

/// Those of one function of the module.
pub(super) struct Scopes<'a, 'f> {
    trace: &'a Trace,
    pub files: &'a mut Files<'f>,
    pub types: Types<'a>,
    pub subprograms: Vec<MetaId>,
    scopes: IdVec<ScopeId, Option<Scope>>,
    /// The inlined copies of a function share these.
    functions: FxHashMap<FunctionId, Scope>,
    blocks: FxHashMap<(MetaId, Span), Scope>,
    locations: FxHashMap<Origin, MetaId>,
}

impl<'a, 'f> Scopes<'a, 'f> {
    pub fn new(trace: &'a Trace, files: &'a mut Files<'f>) -> Self {
        Scopes {
            trace,
            types: Types::new(&trace.types, files.main),
            files,
            subprograms: Vec::new(),
            scopes: vec![None; trace.info.scopes.len()].into(),
            functions: FxHashMap::default(),
            blocks: FxHashMap::default(),
            locations: FxHashMap::default(),
        }
    }

    pub fn location(&mut self, module: &mut Module, origin: Origin) -> MetaId {
        if let Some(&known) = self.locations.get(&origin) {
            return known;
        }
        let scope = self.scope(module, origin.scope);
        let location = self.location_in(module, scope, origin.position, false);
        *self.locations.entry(origin).or_insert(location)
    }

    /// That of a call is distinct, as two copies of one call are different frames.
    fn location_in(
        &mut self,
        module: &mut Module,
        scope: Scope,
        position: u32,
        is_call: bool,
    ) -> MetaId {
        let (file, at) = self.files.locate(module, position);
        let node = match file == scope.file {
            true => scope.node,
            false => {
                let fields = [("scope", scope.node.into()), ("file", file.into())];
                module.metadata.debug_node(DebugKind::LexicalBlockFile, false, &fields)
            }
        };
        module.metadata.location(at, node, scope.call, is_call)
    }

    /// Makes those around it first, from the outermost.
    pub fn scope(&mut self, module: &mut Module, id: ScopeId) -> Scope {
        let info = &self.trace.info;
        let new: Vec<_> = info.chain(id).take_while(|&it| self.scopes[it].is_none()).collect();
        for &id in new.iter().rev() {
            let own = info.scopes[id];
            self.scopes[id] = Some(match (own.parent.and_then(|it| self.scopes[it]), own.call) {
                (None, _) => self.function(module, own.function),
                (Some(caller), Some(span)) => {
                    let call = self.location_in(module, caller, span.start, true);
                    Scope { call, ..self.function(module, own.function) }
                }
                (Some(outer), None) => {
                    Scope { call: outer.call, ..self.block(module, outer.node, own.span) }
                }
            });
        }
        self.scopes[id].expect("it has just been made")
    }

    fn block(&mut self, module: &mut Module, outer: MetaId, span: Span) -> Scope {
        *self.blocks.entry((outer, span)).or_insert_with(|| {
            let (file, [line, column]) = self.files.locate(module, span.start);
            let fields = [
                ("scope", outer.into()),
                ("file", file.into()),
                ("line", line.into()),
                ("column", column.into()),
            ];
            let node = module.metadata.debug_node(DebugKind::LexicalBlock, true, &fields);
            Scope { node, file, call: MetaId::NULL }
        })
    }

    fn function(&mut self, module: &mut Module, id: FunctionId) -> Scope {
        let (trace, info) = (self.trace, &self.trace.info);
        *self.functions.entry(id).or_insert_with(|| {
            let function = &info.functions[id];
            let (file, [line, _]) = self.files.locate(module, function.span.start);
            let types = [&function.result].into_iter().chain(&function.parameters);
            let types: Vec<_> = types.map(|&ty| self.types.get(module, ty)).collect();
            let table = &mut module.metadata;
            let types = [("types", table.node(&types).into())];
            let is_entry = id == info.scopes[ScopeId::ENTRY].function;
            let fields = [
                ("scope", file.into()),
                ("name", table.string(function.name.as_bytes()).into()),
                ("file", file.into()),
                ("line", line.into()),
                ("type", table.debug_node(DebugKind::SubroutineType, false, &types).into()),
                ("isDefinition", u32::from(true).into()),
                ("scopeLine", line.into()),
                ("flags", dwarf::PROTOTYPED.into()),
                (
                    "function",
                    if is_entry { table.value(trace.function) } else { MetaId::NULL }.into(),
                ),
            ];
            let node = table.debug_node(DebugKind::Subprogram, false, &fields);
            self.subprograms.push(node);
            Scope { node, file, call: MetaId::NULL }
        })
    }
}
