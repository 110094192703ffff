//! Describes a checked unit as an effect, and has each shader that it holds compiled once.
//!
//! A shader goes to bytecode as soon as it is lowered, so the IR of only one is ever in memory.

mod arithmetic;
mod placement;
mod shader;
mod size;
mod value;

use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, Diagnostics, Features, IdVec, Name, Profile, Span,
};
use ferrofx_ir::effect::{
    Buffer, BufferId, Effect, Group, Pass, Placement, Program, ProgramId, Technique, Variable,
};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Scalar, Type, TypeId};
use rustc_hash::FxHashMap;

use ferrofx_sema::hir::{self, Declaration, GlobalId, List, Modifiers, Storage, Unit};
use placement::Placements;

/// Nothing means that the error is in the list.
type Made<T> = Option<T>;

/// The rest of the pipeline, from a lowered shader to its bytecode.
pub type Finish<'a> = &'a dyn Fn(Program, &mut Diagnostics) -> Made<Vec<u8>>;

/// `flags` may include those of effects. Returns nothing if there was an error.
pub fn effect(
    unit: &Unit,
    profile: Profile,
    flags: CompileFlags,
    keeps_empty_buffers: bool,
    finish: Finish<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Effect> {
    let mut describer = Describer {
        unit,
        profile,
        flags: flags - CompileFlags::EFFECT_CHILD - CompileFlags::EFFECT_ALLOW_SLOW_OPS,
        diagnostics,
        finish,
        size: size::Size::default(),
        half_global: half_global(unit, flags),
        programs: IdVec::default(),
        compiled: FxHashMap::default(),
    };
    let is_uniform = |&id: &GlobalId| unit[id].storage == Storage::Uniform;
    let uniforms: Vec<GlobalId> = unit.globals.ids().filter(is_uniform).collect();
    let mut variables = all(uniforms.iter().map(|&id| describer.global(id)))?;
    let mut buffers = IdVec::default();
    if !profile.has(Features::REGISTER_SETS) {
        let keeps_empty = keeps_empty_buffers && !profile.at_least(5, 0);
        buffers = describer.buffers(&uniforms, &mut variables, keeps_empty)?;
    }
    let groups = all(unit.groups.iter().map(|group| describer.group(group)))?;
    Some(Effect {
        profile,
        is_child: flags.contains(CompileFlags::EFFECT_CHILD),
        types: Arc::clone(&unit.types),
        buffers,
        variables,
        groups,
        programs: describer.programs,
    })
}

/// The first global that keeps a shader from being compiled, by being a `half`.
fn half_global(unit: &Unit, flags: CompileFlags) -> Option<Span> {
    let mut globals = unit.globals.iter().map(|global| &global.declaration);
    let half = globals.find(|it| it.ty.numeric_scalar() == Some(Scalar::Half))?;
    (!flags.allows_legacy_code()).then_some(half.span)
}

/// Goes on after an error, so that one run shows those of several shaders.
fn all<T>(items: impl Iterator<Item = Made<T>>) -> Made<Vec<T>> {
    let (mut made, mut count) = (Vec::with_capacity(items.size_hint().0), 0);
    made.extend(items.inspect(|_| count += 1).flatten());
    (made.len() == count).then_some(made)
}

struct Describer<'a> {
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &'a mut Diagnostics,
    finish: Finish<'a>,
    size: size::Size,
    half_global: Option<Span>,
    programs: IdVec<ProgramId, Vec<u8>>,
    compiled: FxHashMap<shader::Key, Made<ProgramId>>,
}

impl Describer<'_> {
    fn refuse<T>(&mut self, error: Diagnostic) -> Made<T> {
        self.diagnostics.push(error);
        None
    }

    fn variable(&mut self, declaration: &Declaration) -> Made<Variable> {
        let names = [Some(declaration.name), declaration.semantic].into_iter().flatten();
        let text: usize = names.map(|name| self.unit.symbols.bytes(name).len()).sum();
        self.spend(text as u64, declaration.span)?;
        self.spend_on_type(declaration.ty, 1, declaration.span)?;
        let values = declaration.initialiser.map_or(Some(Vec::new()), |it| self.constants(it))?;
        Some(Variable {
            name: self.unit.name(declaration.name),
            span: declaration.span,
            ty: declaration.ty,
            semantic: declaration.semantic.map(|semantic| self.unit.name(semantic)),
            is_shared: declaration.modifiers.contains(Modifiers::SHARED),
            placement: None,
            values,
            annotations: Vec::new(),
        })
    }

    fn annotations(&mut self, list: List<Declaration>) -> Made<Vec<Variable>> {
        all(self.unit[list].iter().map(|annotation| self.variable(annotation)))
    }

    fn global(&mut self, id: GlobalId) -> Made<Variable> {
        let global = &self.unit[id];
        let mut variable = self.variable(&global.declaration)?;
        variable.annotations = self.annotations(global.annotations)?;
        if !global.objects.is_empty() {
            variable.values = all(self.unit[global.objects].iter().map(|&it| self.element(it)))?;
        }
        Some(variable)
    }

    fn is_numeric(&self, ty: TypeId) -> bool {
        let inner = self.unit.types.innermost(ty).0;
        inner.numeric().is_some() || matches!(self.unit.types.get(inner), Type::Struct(_))
    }

    /// Places the numeric variables. `$Globals` is the first buffer.
    fn buffers(
        &mut self,
        uniforms: &[GlobalId],
        variables: &mut [Variable],
        keeps_empty: bool,
    ) -> Made<IdVec<BufferId, Buffer>> {
        let unit = self.unit;
        let mut numeric: Vec<_> = uniforms.iter().zip(variables).collect();
        numeric.retain(|(_, variable)| self.is_numeric(variable.ty));
        numeric.sort_by_key(|&(&id, _)| unit[id].buffer);
        let (mut buffers, mut placements) = (IdVec::default(), Placements::new(unit));
        let mut runs =
            numeric.chunk_by_mut(|a, b| unit[*a.0].buffer == unit[*b.0].buffer).peekable();
        for block in [None].into_iter().chain(unit.buffers.ids().map(Some)) {
            let members = runs.next_if(|run| unit[*run[0].0].buffer == block).unwrap_or_default();
            if members.is_empty() && !keeps_empty {
                continue;
            }
            let mut buffer = self.buffer(block)?;
            for (id, variable) in members {
                let global = &unit[**id];
                if variable.is_shared {
                    let error = Diagnostic::error(
                        Code::Unnumbered,
                        variable.span,
                        "numbers cannot be `shared`",
                    );
                    return self.refuse(error.with_help("put them in a `shared cbuffer`"));
                }
                let (offset, bytes) = placements.of(**id);
                buffer.bytes = bytes.next_multiple_of(REGISTER_BYTES);
                let has_register = self.register(global.declaration.registers, b"c").is_some();
                let is_fixed =
                    global.pack_offset.is_some() || global.buffer.is_none() && has_register;
                variable.placement =
                    Some(Placement { buffer: buffers.next_id(), offset, is_fixed });
            }
            buffers.push(buffer);
        }
        Some(buffers)
    }

    fn register(&self, registers: List<hir::Register>, classes: &[u8]) -> Option<u32> {
        let mut registers = self.unit[registers].iter();
        registers.rfind(|it| it.profile.is_none() && classes.contains(&it.class)).map(|it| it.index)
    }

    fn buffer(&mut self, id: Option<hir::BufferId>) -> Made<Buffer> {
        let block = id.map(|id| &self.unit[id]);
        let modifiers = block.map_or(Modifiers::empty(), |block| block.modifiers);
        Some(Buffer {
            name: block.map_or(Name::new_static("$Globals"), |block| self.unit.name(block.name)),
            bytes: 0,
            is_texture_buffer: block.is_some_and(|block| block.is_texture_buffer),
            is_single: modifiers.contains(Modifiers::SINGLE),
            is_shared: modifiers.contains(Modifiers::SHARED),
            register: block.and_then(|block| self.register(block.registers, b"bt")),
            annotations: self.annotations(block.map_or(List::EMPTY, |block| block.annotations))?,
        })
    }

    fn group(&mut self, group: &hir::Group) -> Made<Group> {
        Some(Group {
            name: group.name.map(|name| self.unit.name(name)),
            annotations: self.annotations(group.annotations)?,
            techniques: all(group.techniques.iter().map(|it| self.technique(it)))?,
        })
    }

    fn technique(&mut self, technique: &hir::Technique) -> Made<Technique> {
        Some(Technique {
            name: technique.name.map(|name| self.unit.name(name)),
            annotations: self.annotations(technique.annotations)?,
            passes: all(technique.passes.iter().map(|pass| self.pass(pass)))?,
        })
    }

    fn pass(&mut self, pass: &hir::Pass) -> Made<Pass> {
        let table = ferrofx_states::table(self.profile);
        let sets =
            |name| self.unit[pass.states].iter().any(|it| table[it.id as usize].name == name);
        if sets("HullShader") != sets("DomainShader") {
            let message = "a pass sets both a hull and a domain shader, or neither";
            return self.refuse(Diagnostic::error(Code::Unnumbered, pass.span, message));
        }
        Some(Pass {
            name: pass.name.map(|name| self.unit.name(name)),
            annotations: self.annotations(pass.annotations)?,
            states: self.states(pass.states)?,
        })
    }
}
