//! State assignments, in passes and state blocks.
//!
//! A block that the profile has no use for is only checked as expressions, in which an undeclared
//! name is some `int`.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span, limits};
use ferrofx_ir::types::{Scalar, StateType, Type, TypeId};
use ferrofx_states::{self as states, Home, Indexing, Kind, RENDER_TARGETS, State as Row};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expr::{Node, Operand, Operands, Unknown};
use super::object::shader_type;
use super::{Checked, Checker, Reported, describe, refuse};
use crate::hir::{ExprKind, List, Object, State};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident, StateAssignment, StateValue};

const INT: TypeId = TypeId::scalar(Scalar::Int);

/// The calls in a pass, with the state that each argument sets.
const CALLS: [(&str, &[&str]); 10] = [
    ("SetVertexShader", &["VertexShader"]),
    ("SetHullShader", &["HullShader"]),
    ("SetDomainShader", &["DomainShader"]),
    ("SetGeometryShader", &["GeometryShader"]),
    ("SetPixelShader", &["PixelShader"]),
    ("SetComputeShader", &["ComputeShader"]),
    ("SetRasterizerState", &["RasterizerState"]),
    ("SetDepthStencilState", &["DepthStencilState", "DS_StencilRef"]),
    ("SetBlendState", &["BlendState", "AB_BlendFactor", "AB_SampleMask"]),
    ("OMSetRenderTargets", &[]),
];

pub fn too_large(span: Span) -> Diagnostic {
    let limit = limits::EFFECT_SIZE >> 20;
    Diagnostic::error(Code::PastLimit, span, format!("the effect is past the limit of {limit} MB"))
}

impl Checker<'_> {
    /// Without a home, the block is checked and dropped.
    pub(super) fn states(
        &mut self,
        list: ast::List<StateAssignment>,
        home: Option<Home>,
    ) -> List<State> {
        let (mut block, outer) = (Vec::with_capacity(list.len() + 8), self.unknown);
        let mut unknown_values = Vec::new();
        for assignment in &self.ast[list] {
            let first = block.len();
            self.unknown = Unknown::Error;
            // The error is in the list, and the next state may have another.
            let _ = match (assignment.value, home) {
                (StateValue::Call(arguments), _) => {
                    self.state_call(assignment.name, arguments, home, &mut block)
                }
                (StateValue::Plain(value) | StateValue::Bracketed(value), Some(home)) => {
                    self.state(assignment, value, home, &mut block)
                }
                (StateValue::Plain(value) | StateValue::Bracketed(value), None) => {
                    self.state_index(assignment).and_then(|_| self.drop_value(value))
                }
            };
            if let Unknown::Met(row, name) = self.unknown {
                unknown_values.push((first..block.len(), row, name));
            }
        }
        self.unknown = outer;
        // The last assignment of a state is the one that counts.
        let key = |state: &State| (state.id, state.index);
        let last: FxHashMap<_, _> = block.iter().map(key).zip(0..).collect();
        let counts = |&at: &usize| last[&key(&block[at])] == at;
        for (mut states, row, name) in unknown_values {
            if states.is_empty() || states.any(|at| counts(&at)) {
                let _ = self.unknown_value(row, name);
            }
        }
        self.unit.list(&Vec::from_iter((0..block.len()).filter(counts).map(|at| block[at])))
    }

    fn drop_value(&mut self, value: ast::ExprId) -> Checked<()> {
        self.unknown = Unknown::Integer;
        self.flatten(value, &mut Operands::new())
    }

    #[cold]
    pub(super) fn unknown_name(&mut self, name: Ident) -> Checked<Operand> {
        if let Unknown::ValueOf(row) = self.unknown
            && matches!(row.kind, Kind::Shader(_) | Kind::Texture | Kind::Sampler)
            && self.bytes(name.symbol).eq_ignore_ascii_case(b"null")
        {
            return Ok(self.node(ExprKind::Null, TypeId::VOID, name.span));
        }
        let value = match self.unknown {
            Unknown::Error => {
                return self.model6_name(name).map_or_else(|| self.undeclared(name), Ok);
            }
            Unknown::Integer => 0,
            Unknown::ValueOf(row) | Unknown::Met(row, _)
                if let Some(value) = row.value(self.bytes(name.symbol)) =>
            {
                value
            }
            Unknown::ValueOf(row)
                if self.profile.has(Features::PASS_STATES) && row.kind.is_numeric() =>
            {
                self.unknown = Unknown::Met(row, name);
                0
            }
            Unknown::Met(..) => 0,
            Unknown::ValueOf(row) => return self.unknown_value(row, name),
        };
        Ok(Operand::constant((value as i32).into(), INT, name.span))
    }

    fn unknown_value(&mut self, row: &Row, name: Ident) -> Checked<Operand> {
        self.unless_lost(name.symbol)?;
        if row.values.is_empty() {
            return self.undeclared(name);
        }
        let text = self.unit.name(name.symbol);
        let message = format!("`{text}` is not a value of `{}`, nor a variable", row.name);
        let names = row.values.iter().map(|value| value.0);
        let help = format!("its values are {}", names.clone().collect::<Vec<_>>().join(", "));
        let error = Diagnostic::error(Code::Unnumbered, name.span, message).with_help(help);
        Err(self.report(describe::suggest(error, &text, names.map(str::as_bytes))))
    }

    fn state_index(&mut self, assignment: &StateAssignment) -> Checked<Option<u32>> {
        match assignment.index.map(|index| self.ast[index]) {
            None => Ok(None),
            Some(ast::Expr { kind: Syntax::Int(index, _), .. }) => Ok(Some(index as u32)),
            Some(other) => {
                refuse!(self, Code::Syntax, other.span, "a state's index is a plain integer")
            }
        }
    }

    fn state(
        &mut self,
        assignment: &StateAssignment,
        value: ast::ExprId,
        home: Home,
        block: &mut Vec<State>,
    ) -> Checked<()> {
        let (name, index) = (assignment.name, self.state_index(assignment)?);
        let text = self.bytes(name.symbol);
        let table = states::table(self.profile);
        let is_old = self.profile.has(Features::PASS_STATES);
        let is_old_word = |word: &[u8]| is_old && text.eq_ignore_ascii_case(word);
        if is_old_word(b"StateBlock") && home == Home::Pass {
            return self.state_block(value, block);
        } else if is_old_word(b"Filter") {
            return self.combined_filter(name, index, value, home, block);
        }
        let id = states::position(
            table,
            if is_old_word(b"MipLodBias") { b"MipMapLodBias" } else { text },
        );
        let Some(id) = id.filter(|&id| table[id].home == home || is_old && home == Home::Pass)
        else {
            return self.unknown_state(name, home);
        };
        let indices = self.state_indices(&table[id], name, index, home)?;
        let value = self.state_value(&table[id], value, home)?;
        if table[id].kind != Kind::Sampler || !matches!(self.kind_of(value), Some(ExprKind::Null)) {
            let value = self.id(value);
            block.extend(indices.map(|index| State { id: id as u32, index, value }));
        }
        Ok(())
    }

    fn state_indices(
        &mut self,
        row: &Row,
        name: Ident,
        index: Option<u32>,
        home: Home,
    ) -> Checked<std::ops::Range<u32>> {
        let indexing = match row.indexing {
            Indexing::EachTarget if !self.profile.has(Features::INDEPENDENT_BLENDING) => {
                Indexing::None
            }
            _ if home == Home::Sampler => Indexing::None,
            indexing => indexing,
        };
        let (state, span) = (row.name, name.span);
        match (indexing, index) {
            (Indexing::None, None) => Ok(0..1),
            (Indexing::None, Some(_)) => {
                refuse!(self, Code::Unnumbered, span, "`{state}` takes no index here")
            }
            (Indexing::EachTarget, None) => Ok(0..RENDER_TARGETS),
            (Indexing::Required(_), None) => {
                refuse!(self, Code::Unnumbered, span, "`{state}` needs an index")
            }
            (Indexing::EachTarget, Some(at)) if at < RENDER_TARGETS => Ok(at..at + 1),
            (Indexing::Required(count), Some(at)) if at < count => Ok(at..at + 1),
            (_, Some(at)) => refuse!(self, Code::Unnumbered, span, "`{state}` has no index {at}"),
        }
    }

    #[cold]
    fn unknown_state(&mut self, name: Ident, home: Home) -> Checked<()> {
        let text = self.unit.name(name.symbol);
        let old = states::position(states::D3D9, text.as_bytes()).map(|id| &states::D3D9[id]);
        let error = Diagnostic::error(
            Code::Unnumbered,
            name.span,
            format!("`{text}` is not a state of this block"),
        );
        if home == Home::Sampler && old.is_some_and(|old| old.home == home) {
            if self.is_compatible() {
                self.warn(
                    Code::Advice,
                    name.span,
                    format!("this shader model ignores the Direct3D 9 state `{text}`"),
                );
                return Ok(());
            }
            let help = "it is Direct3D 9's; backwards compatibility (/Gec) ignores such states";
            return Err(self.report(error.with_help(help)));
        }
        let table = states::table(self.profile);
        let error = match states::position(table, text.as_bytes()) {
            Some(id) => error.with_help(format!("it belongs to a {:?} block", table[id].home)),
            None => describe::suggest(error, &text, table.iter().map(|row| row.name.as_bytes())),
        };
        Err(self.report(error))
    }

    fn state_value(
        &mut self,
        row: &'static Row,
        value: ast::ExprId,
        home: Home,
    ) -> Checked<Operand> {
        self.unknown = Unknown::ValueOf(row);
        let ast::Expr { kind, span } = self.ast[value];
        let (operand, is_literal) = self.watch(|it| match kind {
            Syntax::InitList(_) if row.kind.is_numeric() => it.state_list(value, span),
            _ => it.expr(value),
        });
        let operand = operand?;
        if !self.suits(row.kind, operand) {
            let (state, ty) = (row.name, self.spell(operand.ty));
            return refuse!(self, Code::Unnumbered, span, "`{state}` cannot be set to a `{ty}`");
        }
        let is_fixed =
            home != Home::Pass && row.kind.is_numeric() && !self.profile.has(Features::PASS_STATES);
        if is_fixed && !is_literal && !self.flags.contains(CompileFlags::EFFECT_ALLOW_SLOW_OPS) {
            let error = Diagnostic::error(
                Code::Unnumbered,
                span,
                "a state object's value must be a constant",
            );
            return Err(self.report(error.with_help("or allow slow operations (/Gdp)")));
        }
        Ok(operand)
    }

    /// `{ 1, 0, 0, 1 }`, as an array of floats.
    fn state_list(&mut self, list: ast::ExprId, span: Span) -> Checked<Operand> {
        let mut parts = Operands::new();
        self.flatten(list, &mut parts)?;
        if let [only] = parts[..] {
            return Ok(only);
        }
        let ty = self.array_of(TypeId::scalar(Scalar::Float), self.total(&parts) as f64, span)?;
        self.construct(ty, &mut parts, span)
    }

    fn suits(&self, kind: Kind, value: Operand) -> bool {
        let is_zero = matches!(value.node, Node::Constant(number) if !number.is_true())
            && !self.profile.has(Features::PASS_STATES);
        if matches!(self.kind_of(value), Some(ExprKind::Null)) {
            return !kind.is_numeric();
        }
        let is_numeric = self.innermost(value.ty).0.numeric().is_some();
        let count = if is_numeric { self.count(value.ty) } else { 0 };
        match (kind, self.unit.types.get(value.ty)) {
            (Kind::Bool | Kind::Uint | Kind::Byte | Kind::Colour, _) if count == 1 => true,
            (Kind::Uint | Kind::Colour, _) => count == 4 && self.profile.has(Features::PASS_STATES),
            (Kind::Floats(lanes), _) if !self.profile.has(Features::PASS_STATES) => {
                count == lanes.into()
            }
            (Kind::Floats(lanes), _) => (1..=u64::from(lanes.max(4))).contains(&count),
            (Kind::Registers(_), _) => count > 0,
            (Kind::Shader(stage), Type::Shader(given)) => shader_type(stage) == Some(given),
            (Kind::Texture, Type::Texture(_) | Type::Buffer(_))
            | (Kind::Sampler, Type::Sampler(_))
            | (Kind::Block(Home::Blend), Type::State(StateType::Blend))
            | (Kind::Block(Home::DepthStencil), Type::State(StateType::DepthStencil))
            | (Kind::Block(Home::Rasterizer), Type::State(StateType::Rasterizer))
            | (Kind::RenderTargetView, Type::RenderTargetView)
            | (Kind::DepthStencilView, Type::DepthStencilView) => true,
            _ => is_zero && !kind.is_numeric(),
        }
    }

    /// `StateBlock = <variable>` stands for the states in that variable, or in a block that is written out.
    fn state_block(&mut self, value: ast::ExprId, block: &mut Vec<State>) -> Checked<()> {
        self.unknown = Unknown::Error;
        if let Syntax::StateBlock(_, states) = self.ast[value].kind {
            let states = self.states(states, Some(Home::Pass));
            block.extend(&self.unit[states]);
            return Ok(());
        }
        let operand = self.expr(value)?;
        if let Some(ExprKind::Global(id)) = self.kind_of(operand)
            && self.unit.types.get(operand.ty) == Type::State(StateType::Block)
        {
            for &value in &self.unit[self.unit[id].objects] {
                if let ExprKind::Object(object) = self.unit[value].kind
                    && let Object::States(states) = self.unit[object]
                {
                    let limit = limits::EFFECT_SIZE / limits::EFFECT_RECORD;
                    if self.copied_states > limit {
                        return Err(Reported);
                    }
                    self.copied_states += states.len() as u64;
                    if self.copied_states > limit {
                        return Err(self.report(too_large(operand.span)));
                    }
                    block.extend(&self.unit[states]);
                }
            }
            return Ok(());
        }
        refuse!(self, Code::Unnumbered, operand.span, "`StateBlock` takes a `stateblock` variable")
    }

    /// Direct3D 10's `Filter` is three states of Direct3D 9's.
    fn combined_filter(
        &mut self,
        name: Ident,
        index: Option<u32>,
        value: ast::ExprId,
        home: Home,
        block: &mut Vec<State>,
    ) -> Checked<()> {
        // Each has a bit for linear filtering, and one more makes all of them anisotropic.
        const PARTS: [(&str, u32); 3] = [("MagFilter", 4), ("MinFilter", 16), ("MipFilter", 1)];
        const ANISOTROPIC: u32 = 64;
        let row = &states::D3D10[states::known(states::D3D10, "Filter")];
        let operand = self.state_value(row, value, home)?;
        let Node::Constant(filter) = operand.node else {
            return refuse!(
                self,
                Code::Unnumbered,
                operand.span,
                "in `fx_2_0`, `Filter` must be a constant"
            );
        };
        for (part, linear) in PARTS {
            let id = states::known(states::D3D9, part);
            let index = self.state_indices(&states::D3D9[id], name, index, home)?.start;
            let mode = match filter.as_integer() as u32 {
                bits if bits & ANISOTROPIC != 0 => "ANISOTROPIC",
                bits if bits & linear != 0 => "LINEAR",
                _ => "POINT",
            };
            let mode = states::D3D9[id].value(mode.as_bytes()).unwrap_or_default();
            let value = self.id(Operand::constant(mode.into(), INT, operand.span));
            block.push(State { id: id as u32, index, value });
        }
        Ok(())
    }

    fn state_call(
        &mut self,
        name: Ident,
        arguments: ast::List<ast::ExprId>,
        home: Option<Home>,
        block: &mut Vec<State>,
    ) -> Checked<()> {
        let (text, arguments) = (self.unit.name(name.symbol), &self.ast[arguments]);
        let Some(&(_, parameters)) = CALLS.iter().find(|call| call.0 == text) else {
            let error =
                Diagnostic::error(Code::Syntax, name.span, format!("a pass has no `{text}`"));
            let calls = CALLS.iter().map(|call| call.0.as_bytes());
            return Err(self.report(describe::suggest(error, &text, calls)));
        };
        let mut targets: SmallVec<[_; 4]> = parameters.iter().map(|&state| (state, 0)).collect();
        if parameters.is_empty() {
            let views = (arguments.len() as u32).clamp(2, RENDER_TARGETS + 1) - 1;
            targets.extend((0..views).map(|index| ("RenderTargetView", index)));
            targets.push(("DepthStencilView", 0));
        }
        if targets.len() != arguments.len() {
            let count = targets.len();
            return refuse!(self, Code::Syntax, name.span, "`{text}` takes {count} arguments");
        }
        let Some(home) = home else {
            return arguments.iter().try_for_each(|&argument| self.drop_value(argument));
        };
        let table = states::table(self.profile);
        // FXC stores the first argument last.
        for at in (1..targets.len()).chain([0]) {
            let (state, index) = targets[at];
            let Some(id) = states::position(table, state.as_bytes()).filter(|_| home == Home::Pass)
            else {
                return refuse!(
                    self,
                    Code::Unnumbered,
                    name.span,
                    "`{text}` needs a pass, of `fx_4_0` or later"
                );
            };
            let value = self.state_value(&table[id], arguments[at], home)?;
            block.push(State { id: id as u32, index, value: self.id(value) });
        }
        Ok(())
    }
}
