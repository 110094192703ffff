//! The values of an effect's objects: state blocks and shaders.

use ferrofx_base::{Code, Features, Profile, Span, Stage, Symbol};
use ferrofx_ir::types::{SamplerType, ShaderType, StateType, Type, TypeId};
use ferrofx_states::Home;

use super::expr::{Node, Operand, Operands};
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, Reported, refuse};
use crate::hir::{Declaration, ExprKind, FunctionId, GlobalId, Modifiers, Object, Storage};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident, StateBlockKind, StateValue};

/// The calls that make a shader.
#[derive(Clone, Copy)]
pub(super) enum Maker {
    Compile,
    StreamOutput,
    Bind,
}

impl Maker {
    pub fn named(name: &[u8]) -> Option<Maker> {
        match name {
            b"CompileShader" => Some(Maker::Compile),
            b"ConstructGSWithSO" => Some(Maker::StreamOutput),
            b"BindInterfaces" => Some(Maker::Bind),
            _ => None,
        }
    }
}

pub(super) fn shader_type(stage: Stage) -> Option<ShaderType> {
    Some(match stage {
        Stage::Vertex => ShaderType::Vertex,
        Stage::Hull => ShaderType::Hull,
        Stage::Domain => ShaderType::Domain,
        Stage::Geometry => ShaderType::Geometry,
        Stage::Pixel => ShaderType::Pixel,
        Stage::Compute => ShaderType::Compute,
        Stage::Effect
        | Stage::RootSignature
        | Stage::Texture
        | Stage::Mesh
        | Stage::Amplification
        | Stage::Library => return None,
    })
}

impl Checker<'_> {
    /// Whether a global's initial value only has a meaning to an effect.
    pub(super) fn is_object_value(&self, id: GlobalId, init: ast::ExprId) -> bool {
        let is_literal = |&expr: &ast::ExprId| match self.ast[expr].kind {
            Syntax::StateBlock(..) | Syntax::Compile { .. } | Syntax::Asm { .. } => true,
            Syntax::Call(callee, _) => matches!(self.ast[callee].kind,
                Syntax::Name(name) if Maker::named(self.bytes(name)).is_some()),
            _ => false,
        };
        let global = &self.unit[id];
        let inner = self.innermost(global.declaration.ty).0;
        let is_handle = self.is_object(inner) && self.unit.types.get(inner) != Type::String;
        match self.ast[init].kind {
            _ if is_handle && global.storage == Storage::Uniform => true,
            Syntax::InitList(items) => self.ast[items].iter().any(is_literal),
            _ => is_literal(&init),
        }
    }

    pub(super) fn object_value(
        &mut self,
        id: GlobalId,
        name: Ident,
        is_open: bool,
        init: ast::ExprId,
    ) -> Checked<()> {
        let ast::Expr { kind, span } = self.ast[init];
        let mut ty = self.unit[id].declaration.ty;
        let inner = self.innermost(ty).0;
        let mut parts = Operands::new();
        self.block_home = self.home_of(inner);
        let flattened = self.flatten(init, &mut parts);
        self.block_home = None;
        flattened?;
        let given = self.total(&parts);
        if is_open {
            ty = self.array_of(ty, (given / self.count(ty).max(1)) as f64, span)?;
            self.unit.globals[id].declaration.ty = ty;
        }
        match kind {
            Syntax::StateBlock(StateBlockKind::Bare, _) if ty == inner || self.count(ty) == 1 => {}
            Syntax::InitList(_) if given == self.count(ty) => {}
            // From shader model 5.1 on, an array of resources is one object.
            Syntax::InitList(_) if given == 1 && self.forms_ranges(ty) => {}
            Syntax::InitList(_) => return self.wrong_count(name, ty, given, span),
            _ => self.single_object(parts[0], ty)?,
        }
        if self.is_effect() {
            self.unit.globals[id].objects = self.ids(&parts);
        }
        self.unit.globals[id].texture = self.texture_state(init);
        Ok(())
    }

    fn single_object(&mut self, value: Operand, ty: TypeId) -> Checked<()> {
        let target = self.unit.types.get(ty);
        let fits = match (self.kind_of(value), self.unit.types.get(value.ty)) {
            (Some(ExprKind::Null), _) => self.is_object(ty),
            (_, Type::State(StateType::Block)) => {
                matches!(target, Type::Sampler(_) | Type::State(_))
            }
            _ => self.converts(value.ty, ty),
        };
        if !fits {
            return self.cannot_convert(value, ty);
        }
        let is_literal = matches!(self.kind_of(value), Some(ExprKind::Null | ExprKind::Object(_)));
        if !is_literal && !matches!(self.unit.types.get(self.innermost(ty).0), Type::Interface(_)) {
            return refuse!(
                self,
                Code::NotConstant,
                value.span,
                "a uniform's default must be a constant"
            );
        }
        Ok(())
    }

    pub(super) fn kind_of(&self, operand: Operand) -> Option<ExprKind> {
        match operand.node {
            Node::Expr(id) => Some(self.unit[id].kind),
            Node::Constant(_) => None,
        }
    }

    /// The block that a variable of this type is, if this profile has such variables.
    fn home_of(&self, ty: TypeId) -> Option<Home> {
        let home = match (self.unit.types.get(ty), self.profile.has(Features::PASS_STATES)) {
            (Type::Sampler(SamplerType::Comparison), true) => return None,
            (Type::Sampler(_), _) => Home::Sampler,
            (Type::State(StateType::Block), true) => Home::Pass,
            (Type::State(StateType::Blend), false) => Home::Blend,
            (Type::State(StateType::DepthStencil), false) => Home::DepthStencil,
            (Type::State(StateType::Rasterizer), false) => Home::Rasterizer,
            _ => return None,
        };
        self.is_effect().then_some(home)
    }

    fn texture_state(&self, init: ast::ExprId) -> Option<GlobalId> {
        let Syntax::StateBlock(_, states) = self.ast[init].kind else { return None };
        let is_texture = |state: &&ast::StateAssignment| {
            self.bytes(state.name.symbol).eq_ignore_ascii_case(b"texture")
        };
        let state = self.ast[states].iter().rfind(is_texture)?;
        let (StateValue::Plain(value) | StateValue::Bracketed(value)) = state.value else {
            return None;
        };
        let Syntax::Name(name) = self.ast[value].kind else { return None };
        match self.scopes.find(name, NameKind::Values)? {
            Entity::Global { id, .. } => Some(id),
            _ => None,
        }
    }

    fn outside_functions(&mut self, span: Span) -> Checked<()> {
        match self.body.function {
            Some(_) => refuse!(
                self,
                Code::MisplacedObjectLiteral,
                span,
                "a function cannot hold a state block or shader"
            ),
            None => Ok(()),
        }
    }

    fn object(&mut self, object: Object, ty: Type, span: Span) -> Operand {
        let (id, ty) = (self.unit.objects.push(object), self.unit.types_mut().intern(ty));
        self.node(ExprKind::Object(id), ty, span)
    }

    pub(super) fn object_literal(&mut self, kind: &Syntax, span: Span) -> Checked<Operand> {
        self.outside_functions(span)?;
        match *kind {
            Syntax::StateBlock(_, states) => {
                let home = self.block_home.take();
                let states = self.states(states, home);
                self.block_home = home;
                Ok(self.object(Object::States(states), Type::State(StateType::Block), span))
            }
            Syntax::Compile { profile, call, is_fragment } => {
                let shader = self.compiled(profile, call, span)?;
                if is_fragment { self.fragment(shader) } else { Ok(shader) }
            }
            Syntax::Asm { text, is_fragment } => {
                let words = self.bytes(text).trim_ascii_start();
                let is_pixel = words.first().is_some_and(|it| it.eq_ignore_ascii_case(&b'p'));
                let stage = if is_pixel { ShaderType::Pixel } else { ShaderType::Vertex };
                let shader = self.object(Object::Assembly(text), Type::Shader(stage), span);
                if is_fragment { self.fragment(shader) } else { Ok(shader) }
            }
            _ => refuse!(self, Code::Syntax, span, "a list can only be an initial value"),
        }
    }

    fn fragment(&mut self, shader: Operand) -> Checked<Operand> {
        let ty = match self.unit.types.get(shader.ty) {
            Type::Shader(ShaderType::Vertex) => ShaderType::VertexFragment,
            Type::Shader(ShaderType::Pixel) => ShaderType::PixelFragment,
            _ => {
                return refuse!(
                    self,
                    Code::BadCompileTarget,
                    shader.span,
                    "a fragment is for vertices or pixels"
                );
            }
        };
        Ok(self.object(Object::Fragment, Type::Shader(ty), shader.span))
    }

    pub(super) fn make_shader(
        &mut self,
        maker: Maker,
        arguments: ast::List<ast::ExprId>,
        span: Span,
    ) -> Checked<Operand> {
        self.outside_functions(span)?;
        match (maker, &self.ast[arguments]) {
            (Maker::Compile, &[profile, call])
                if let Syntax::Name(symbol) = self.ast[profile].kind =>
            {
                self.compiled(Ident { symbol, span: self.ast[profile].span }, call, span)
            }
            (Maker::StreamOutput, [_, _] | [_, _, _, _, _, _]) => {
                let arguments = self.operands(arguments)?;
                self.stream_output(&arguments, span)
            }
            (Maker::Bind, [_, ..]) => {
                let arguments = self.operands(arguments)?;
                let ty = self.unit.types.get(arguments[0].ty);
                let (shader, instances) = (self.id(arguments[0]), self.ids(&arguments[1..]));
                Ok(self.object(Object::Bound { shader, instances }, ty, span))
            }
            (Maker::Compile, _) => {
                refuse!(self, Code::Syntax, span, "this takes a profile and a call")
            }
            (Maker::StreamOutput, _) => refuse!(
                self,
                Code::Syntax,
                span,
                "this takes a shader and a string, or a shader, four strings and a stream"
            ),
            (Maker::Bind, _) => {
                refuse!(self, Code::Syntax, span, "this takes a shader and its instances")
            }
        }
    }

    fn stream_output(&mut self, arguments: &[Operand], span: Span) -> Checked<Operand> {
        let mut declarations = [None::<Symbol>; 4];
        for (declaration, &argument) in declarations.iter_mut().zip(&arguments[1..]) {
            match self.kind_of(argument) {
                Some(ExprKind::String(text)) => *declaration = Some(text),
                Some(ExprKind::Null) => {}
                _ if !self.is_effect() => {}
                _ => {
                    return refuse!(
                        self,
                        Code::Unnumbered,
                        argument.span,
                        "expected a string or `NULL`"
                    );
                }
            }
        }
        let rasterized = match arguments.get(5).map(|&it| (self.value_of(it, true), it.span)) {
            Some((None, span)) if self.is_effect() => {
                return refuse!(
                    self,
                    Code::Unnumbered,
                    span,
                    "the rasterized stream must be a constant"
                );
            }
            stream => stream.and_then(|it| it.0).map(|(_, stream)| stream as i64 as u32),
        };
        let object =
            Object::StreamOutput { shader: self.id(arguments[0]), declarations, rasterized };
        Ok(self.object(object, Type::Shader(ShaderType::Geometry), span))
    }

    fn compiled(&mut self, profile: Ident, call: ast::ExprId, span: Span) -> Checked<Operand> {
        let text = self.unit.name(profile.symbol);
        let found = Profile::parse_fxc(&text).and_then(|it| Some((it, shader_type(it.stage)?)));
        let Some((profile, stage)) = found else {
            return refuse!(
                self,
                Code::BadCompileTarget,
                profile.span,
                "`{text}` is not a shader's profile"
            );
        };
        let Syntax::Call(callee, arguments) = self.ast[call].kind else {
            return refuse!(
                self,
                Code::Syntax,
                self.ast[call].span,
                "expected a call of the entry point"
            );
        };
        let (name, entity) = self.callee(callee)?;
        let mut arguments = self.operands(arguments)?;
        let function = match entity {
            Some(Entity::Function(last)) => self.entry_point(last, name, &arguments)?,
            Some(Entity::Error) => return Err(Reported),
            Some(_) => {
                self.unless_lost(name.symbol)?;
                return refuse!(
                    self,
                    Code::WrongKindOfName,
                    name.span,
                    "only a function can be compiled"
                );
            }
            None => return self.undeclared(name),
        };
        let parameters: Vec<Declaration> = self.uniform_parameters(function).copied().collect();
        for (index, parameter) in parameters.iter().enumerate() {
            match arguments.get(index) {
                Some(&argument) => arguments[index] = self.convert(argument, parameter.ty)?,
                None => arguments.push(self.operand(parameter.initialiser.ok_or(Reported)?)),
            }
        }
        let object = Object::Compiled { profile, function, arguments: self.ids(&arguments) };
        Ok(self.object(object, Type::Shader(stage), span))
    }

    fn uniform_parameters(&self, function: FunctionId) -> impl Iterator<Item = &Declaration> {
        let parameters = self.unit.parameters(function).iter();
        parameters.filter(|parameter| parameter.modifiers.contains(Modifiers::UNIFORM))
    }

    fn entry_point(
        &mut self,
        last: FunctionId,
        name: Ident,
        arguments: &[Operand],
    ) -> Checked<FunctionId> {
        let cost = |function| {
            let mut parameters = self.uniform_parameters(function);
            let costs = arguments.iter().map(|it| Some(self.cost(it, parameters.next()?)));
            let costs: Vec<_> = costs.collect::<Option<_>>()?;
            // One that does not convert is still the best for saying so.
            let total =
                costs.iter().fold(0u64, |sum, it| sum.saturating_add(it.unwrap_or(u64::MAX)));
            parameters.all(|rest| rest.initialiser.is_some()).then_some((total, function))
        };
        let mut candidates: Vec<_> = self.overloads_from(last).filter_map(cost).collect();
        candidates.sort_unstable();
        let (text, count) = (self.unit.name(name.symbol), arguments.len());
        match candidates[..] {
            [] => refuse!(
                self,
                Code::NoMatchingOverload,
                name.span,
                "no `{text}` has {count} uniform parameters"
            ),
            [first, second, ..] if first.0 == second.0 => {
                refuse!(
                    self,
                    Code::AmbiguousCall,
                    name.span,
                    "more than one `{text}` takes these arguments"
                )
            }
            [(_, function), ..] => Ok(function),
        }
    }
}
