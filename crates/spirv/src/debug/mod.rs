//! What a debugger needs, as `NonSemantic.Shader.DebugInfo.100`; or only `OpLine`s, where that set is not to be had.
//!
//! The module has one function, so each call of the source is a `DebugInlinedAt`. Variables have no memory either: a
//! `DebugValue` gives a number or a vector of one its value from there on. Like types and constants, each description
//! is declared when it is first used.

mod lines;
mod scopes;
mod set;
mod types;
mod values;

use ferrofx_base::SourceMap;
use ferrofx_ir::debug::{DebugInfo, Event, ScopeId};
use ferrofx_ir::{Op, Shader, Traits, Value};

use self::lines::Lines;
use self::scopes::{Files, Scopes};
use crate::emitter::Emitter;
use crate::{Api, Environment, Features, Options};

/// How a module tells where its code comes from.
pub(crate) enum Debugging<'a> {
    Lines(Lines<'a>),
    Full(Box<Full<'a>>),
}

pub(crate) struct Full<'a> {
    files: Files<'a>,
    /// Those of the body at hand.
    scopes: Option<Scopes<'a>>,
}

impl<'a> Debugging<'a> {
    pub fn new(shader: &Shader, sources: &'a SourceMap, options: &Options) -> Debugging<'a> {
        let is_for_vulkan = options.api == Api::Vulkan
            && options.language.is_none()
            && options.environment != Environment::OpenGl;
        let has_set = is_for_vulkan && !options.missing.contains(Features::NON_SEMANTIC_INFO);
        match has_set && shader.interface.sources.is_some() {
            true => Debugging::Full(Box::new(Full { files: Files::new(sources), scopes: None })),
            false => Debugging::Lines(Lines::new(sources)),
        }
    }
}

impl<'a> Emitter<'a> {
    pub fn begin_debugging(&mut self) {
        let embeds_sources = self.dxc.is_none_or(|dxc| dxc.embeds_sources);
        let (shader, info) = (self.shader, self.body.debug.as_deref());
        if let Some(Debugging::Full(full)) = &mut self.debugging {
            full.files.declare(&mut self.w, embeds_sources);
            full.scopes = info.map(|info| Scopes::new(&mut self.w, &mut full.files, shader, info));
        }
    }

    /// Says what is to be said before an instruction, or after the last.
    pub fn describe_before(&mut self, value: Value) {
        let (body, embeds_sources) = (self.body, self.dxc.is_some_and(|dxc| dxc.embeds_sources));
        let has_code = body.insts.get(value.0 as usize).is_some_and(|inst| has_code(inst.op));
        match (&mut self.debugging, body.debug.as_deref()) {
            (Some(Debugging::Lines(lines)), _) if has_code => {
                lines.mark(&mut self.w, body.positions[value], embeds_sources)
            }
            (Some(Debugging::Full(_)), Some(info)) => {
                self.follow_notes(info, value);
                if has_code {
                    self.move_to(info.contexts[value].scope, body.positions[value]);
                }
            }
            _ => {}
        }
    }

    fn follow_notes(&mut self, info: &'a DebugInfo, value: Value) {
        let mut notes = info.notes_before(value);
        while let Some(note) = notes.first() {
            let taken = match note.event {
                Event::Statement(context) => {
                    self.move_to(context.scope, context.statement.start);
                    1
                }
                Event::Bind(binding) if info.is_scope_end(binding, value) => 1,
                Event::Bind(binding) => self.describe_binding(info, binding, notes),
            };
            notes = &notes[taken..];
        }
    }

    fn move_to(&mut self, scope: ScopeId, position: u32) {
        if let Some(Debugging::Full(full)) = &mut self.debugging
            && let Some(scopes) = &mut full.scopes
        {
            scopes.move_to(&mut self.w, &full.files, scope, position);
        }
    }
}

/// Whether an instruction makes code where it stands, which a mark may come before.
fn has_code(op: Op) -> bool {
    use Op::*;
    match op {
        Nop | Const | Undefined | Compose | Handle | Param | Result => false,
        If | Loop | Switch | Break | Continue => true,
        _ => !op.is(Traits::CONTROL),
    }
}
