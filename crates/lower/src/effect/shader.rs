//! Shaders as the values of variables and states.

use ferrofx_base::{Code, Diagnostic, Features, Name, Profile, Span};
use ferrofx_ir::effect::{Index, Program, ProgramId, ShaderValue, Value};

use super::{Describer, Made, all};
use ferrofx_sema::hir::{ExprId, ExprKind, FunctionId, GlobalId, List, Object};

/// Two shaders with one key are the same.
pub(super) type Key = (FunctionId, Profile, Vec<Argument>);

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Constant(Vec<u32>),
    Global(GlobalId),
    Other(ExprId),
}

impl Describer<'_> {
    /// Gives `Null` for a variable's shader that is meant for another version of Direct3D.
    pub(super) fn shader(&mut self, expr: ExprId, is_in_pass: bool) -> Made<Value> {
        // A shader may be wrapped and named any number of times, so this is a loop.
        let (mut wrappers, mut inner) = (Vec::new(), expr);
        let program = loop {
            let span = self.unit[inner].span;
            inner = match self.unit[inner].kind {
                ExprKind::Null => return Some(Value::Null),
                ExprKind::Global(id)
                    if let [first] = self.unit[self.unit[id].objects]
                        && first < inner =>
                {
                    first
                }
                ExprKind::Index { object, index }
                    if let ExprKind::Global(id) = self.unit[object].kind
                        && let Some(&[at]) = self.numbers(index).as_deref()
                        && let Some(&element) =
                            self.unit[self.unit[id].objects].get(at.bits as usize)
                        && element < inner =>
                {
                    element
                }
                ExprKind::Object(id) => match self.unit[id] {
                    Object::Compiled { profile, .. } if !self.can_hold(profile) => {
                        let message = format!("{} cannot hold a {profile} shader", self.profile);
                        let error = Diagnostic::error(Code::Unnumbered, span, message);
                        return if is_in_pass { self.refuse(error) } else { Some(Value::Null) };
                    }
                    Object::Compiled { profile, function, arguments } => {
                        break self.compile(profile, function, arguments, span)?;
                    }
                    Object::Fragment => return Some(Value::Null),
                    Object::Assembly(_)
                        if !self.profile.has(Features::REGISTER_SETS) && !is_in_pass =>
                    {
                        return Some(Value::Null);
                    }
                    Object::Assembly(text) if self.profile.has(Features::REGISTER_SETS) => {
                        let text = self.unit.symbols.bytes(text).into();
                        break self.add_program(Program::Assembly(text, span))?;
                    }
                    wrapper @ (Object::StreamOutput { shader, .. }
                    | Object::Bound { shader, .. }) => {
                        wrappers.push(wrapper);
                        shader
                    }
                    Object::Assembly(_) | Object::States(_) => return self.no_shader(span),
                },
                _ => return self.no_shader(span),
            };
        };
        let span = self.unit[expr].span;
        self.spend(self.programs[program].len() as u64, span)?;
        let mut value = ShaderValue {
            program,
            streams: Vec::new(),
            rasterized_stream: 0,
            instances: Vec::new(),
        };
        for wrapper in wrappers.into_iter().rev() {
            self.wrap(&mut value, wrapper)?;
            self.spend(value.streams.iter().flatten().map(|it| it.len() as u64).sum(), span)?;
        }
        Some(Value::Shader(value))
    }

    fn no_shader<T>(&mut self, span: Span) -> Made<T> {
        self.refuse(Diagnostic::error(
            Code::Unnumbered,
            span,
            "expected a compiled shader, or a variable with one",
        ))
    }

    fn can_hold(&self, shader: Profile) -> bool {
        self.profile.has(Features::REGISTER_SETS)
            || !shader.has(Features::REGISTER_SETS) && shader.version <= self.profile.version
    }

    fn wrap(&mut self, value: &mut ShaderValue, wrapper: Object) -> Made<()> {
        match wrapper {
            Object::StreamOutput { declarations, rasterized, .. } => {
                let given = &declarations[..if rasterized.is_some() { 4 } else { 1 }];
                let text = |it: &Option<_>| it.map(|text| self.unit.symbols.bytes(text).into());
                value.streams = given.iter().map(text).collect();
                value.rasterized_stream = rasterized.unwrap_or(0);
            }
            Object::Bound { instances, .. } => {
                value.instances = all(self.unit[instances].iter().map(|&it| self.instance(it)))?;
            }
            _ => {}
        }
        Some(())
    }

    fn instance(&mut self, expr: ExprId) -> Made<(Name, Option<u32>)> {
        let reference = self.reference(expr)?;
        match reference.index {
            Index::None => Some((reference.variable, None)),
            Index::Constant(index) => Some((reference.variable, Some(index))),
            Index::Variable(_) | Index::Expression(_) => {
                let message = "an instance's index must be a constant";
                self.refuse(Diagnostic::error(Code::Unnumbered, self.unit[expr].span, message))
            }
        }
    }

    fn compile(
        &mut self,
        profile: Profile,
        function: FunctionId,
        arguments: List<ExprId>,
        span: Span,
    ) -> Made<ProgramId> {
        let arguments = &self.unit[arguments];
        arguments.iter().try_for_each(|&it| self.spend_on_type(self.unit[it].ty, 1, span))?;
        let identify = |&expr: &ExprId| match (self.numbers(expr), self.unit[expr].kind) {
            (Some(numbers), _) => Argument::Constant(numbers.iter().map(|it| it.bits).collect()),
            (None, ExprKind::Global(id)) => Argument::Global(id),
            (None, _) => Argument::Other(expr),
        };
        let key = (function, profile, arguments.iter().map(identify).collect());
        if let Some(&known) = self.compiled.get(&key) {
            return known;
        }
        let program = self.lower(profile, function, arguments, span);
        *self.compiled.entry(key).or_insert(program)
    }

    fn lower(
        &mut self,
        profile: Profile,
        function: FunctionId,
        arguments: &[ExprId],
        span: Span,
    ) -> Made<ProgramId> {
        if let Some(half) = self.half_global {
            return self.refuse(ferrofx_sema::half_global(half));
        }
        self.count_program(span)?;
        let profile = profile.as_target(self.flags, span.into(), self.diagnostics)?;
        let shader = crate::lower(
            self.unit,
            function,
            profile,
            self.flags,
            arguments,
            None,
            self.diagnostics,
        )?;
        self.add_program(Program::Compiled(Box::new(shader)))
    }

    fn add_program(&mut self, program: Program) -> Made<ProgramId> {
        Some(self.programs.push((self.finish)(program, self.diagnostics)?))
    }
}
