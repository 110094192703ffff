//! Attributes of statements and functions. Most that do not fit are ignored, with a warning.

use ferrofx_base::{Code, Diagnostic, Symbol};
use ferrofx_ir::types::{Scalar, TypeId};

use smallvec::SmallVec;

use super::expr::Node;
use super::{Checked, Checker};
use crate::hir::{Attribute, AttributeKind, BranchHint, ExprKind, FunctionId, LoopHint};
use ferrofx_syntax::ast;

type Attributes = ast::List<ast::Attribute>;

/// The attributes whose arguments DXC insists on.
const OF_FUNCTIONS: [&[u8]; 13] = [
    b"domain",
    b"earlydepthstencil",
    b"instance",
    b"maxtessfactor",
    b"maxvertexcount",
    b"numthreads",
    b"outputcontrolpoints",
    b"outputtopology",
    b"partitioning",
    b"patchconstantfunc",
    b"rootsignature",
    b"shader",
    b"wavesize",
];

#[derive(Default)]
pub(super) struct LoopAttributes {
    pub hint: LoopHint,
    pub is_fast: bool,
    pub allows_uav_condition: bool,
}

impl Checker<'_> {
    #[cold]
    fn ignored(&self, attribute: &ast::Attribute) -> Diagnostic {
        let name = self.unit.name(attribute.name.symbol);
        let message =
            format!("`[{name}]` is ignored: it is unknown here, or its arguments are wrong");
        Diagnostic::warning(Code::AttributeIgnored, attribute.name.span, message)
    }

    /// To DXC, its case makes no difference.
    fn attribute_name(&self, attribute: &ast::Attribute) -> SmallVec<[u8; 24]> {
        let mut name = SmallVec::from_slice(self.bytes(attribute.name.symbol));
        if !self.dialect.is_fxc() {
            name.make_ascii_lowercase();
        }
        name
    }

    #[cold]
    fn conflict(&mut self, attribute: &ast::Attribute) {
        let name = self.unit.name(attribute.name.symbol);
        let message = format!("`[{name}]` repeats or contradicts an attribute before it");
        self.language_error(Diagnostic::error(
            Code::ConflictingAttributes,
            attribute.name.span,
            message,
        ));
    }

    #[inline]
    pub(super) fn no_attributes(&mut self, attributes: Attributes) {
        for attribute in &self.ast[attributes] {
            self.defer(self.ignored(attribute));
        }
    }

    pub(super) fn branch_hint(&mut self, attributes: Attributes, is_switch: bool) -> BranchHint {
        let mut chosen = BranchHint::None;
        for attribute in &self.ast[attributes] {
            let hint = match &self.attribute_name(attribute)[..] {
                _ if !attribute.arguments.is_empty() => BranchHint::None,
                b"branch" => BranchHint::Branch,
                b"flatten" => BranchHint::Flatten,
                b"forcecase" if is_switch => BranchHint::ForceCase,
                b"call" if is_switch => BranchHint::Call,
                _ => BranchHint::None,
            };
            match (chosen, hint) {
                (_, BranchHint::None) => self.defer(self.ignored(attribute)),
                (BranchHint::None, _) => chosen = hint,
                // DXC has no use for these two, and lets any be repeated.
                (BranchHint::ForceCase | BranchHint::Call, _) if !self.dialect.is_fxc() => {
                    chosen = hint
                }
                (_, BranchHint::ForceCase | BranchHint::Call) if !self.dialect.is_fxc() => {}
                _ if chosen == hint && !self.dialect.is_fxc() => {}
                _ => self.conflict(attribute),
            }
        }
        chosen
    }

    pub(super) fn loop_attributes(&mut self, attributes: Attributes) -> LoopAttributes {
        let mut chosen = LoopAttributes::default();
        for attribute in &self.ast[attributes] {
            let name = self.attribute_name(attribute);
            let conflicts = match (&name[..], chosen.hint) {
                (b"loop", LoopHint::Loop) | (b"unroll", LoopHint::Unroll(_)) => {
                    self.dialect.is_fxc()
                }
                (b"loop" | b"unroll", hint) => hint != LoopHint::None,
                _ => false,
            };
            if conflicts {
                self.conflict(attribute);
            }
            match (&name[..], &self.ast[attribute.arguments]) {
                (b"loop", []) => chosen.hint = LoopHint::Loop,
                (b"unroll", []) => chosen.hint = LoopHint::Unroll(None),
                (b"unroll", &[count]) => match self.integer(count) {
                    Ok(Some(count)) => {
                        chosen.hint = LoopHint::Unroll(Some(count).filter(|&n| n > 0))
                    }
                    _ => self.defer(self.ignored(attribute)),
                },
                (b"fastopt", []) => chosen.is_fast = true,
                (b"allow_uav_condition", []) => chosen.allows_uav_condition = true,
                _ => self.defer(self.ignored(attribute)),
            }
        }
        chosen
    }

    pub(super) fn function_attributes(&mut self, id: FunctionId, list: Attributes) -> Checked<()> {
        let mut attributes = Vec::new();
        let mut names = rustc_hash::FxHashSet::default();
        for attribute in &self.ast[list] {
            if !names.insert(attribute.name.symbol) && self.dialect.is_fxc() {
                let error = Diagnostic::error(
                    Code::ConflictingAttributes,
                    attribute.name.span,
                    "this attribute is repeated",
                );
                self.unit.deferred.push((id, error));
            }
            let name = self.bytes(attribute.name.symbol);
            if name.starts_with(b"vk::") || name == b"noinline" && !self.dialect.is_fxc() {
                continue;
            }
            match self.function_attribute(attribute)? {
                Some(kind) => attributes.push(Attribute { kind, span: attribute.name.span }),
                None if self.unit.is_like_dxc
                    && OF_FUNCTIONS.contains(&&self.attribute_name(attribute)[..]) =>
                {
                    let name = self.unit.name(attribute.name.symbol);
                    let message = format!("`[{name}]` has the wrong number or kind of arguments");
                    self.report(Diagnostic::error(
                        Code::BadAttribute,
                        attribute.name.span,
                        message,
                    ));
                }
                None => self.unit.deferred.push((id, self.ignored(attribute))),
            }
        }
        if !attributes.is_empty() {
            self.unit.functions[id].attributes = self.unit.list(&attributes);
        }
        Ok(())
    }

    fn function_attribute(&mut self, attribute: &ast::Attribute) -> Checked<Option<AttributeKind>> {
        use AttributeKind::*;
        let (is_newer, mut name) = (self.knows_model_6(), self.bytes(attribute.name.symbol));
        let lower_case;
        if is_newer {
            lower_case = name.to_ascii_lowercase();
            name = &lower_case;
        }
        Ok(match (name, &self.ast[attribute.arguments]) {
            (b"shader", &[text]) if is_newer => self.string(text)?.map(Shader),
            ([b'n', b'o', b'd', b'e', ..], _) if is_newer => {
                return Err(
                    self.report(Diagnostic::not_implemented(attribute.name.span, "work graphs"))
                );
            }
            (b"wavesize", arguments @ ([_] | [_, _] | [_, _, _])) if is_newer => {
                let mut sizes = Some([0; 3]);
                for (at, &argument) in arguments.iter().enumerate() {
                    let size = self.integer(argument)?;
                    sizes = sizes.zip(size).map(|(mut sizes, size)| {
                        sizes[at] = size;
                        sizes
                    });
                }
                sizes.map(WaveSize)
            }
            (b"numthreads", &[x, y, z]) => {
                match (self.integer(x)?, self.integer(y)?, self.integer(z)?) {
                    (Some(x), Some(y), Some(z)) => Some(NumThreads([x, y, z])),
                    _ => None,
                }
            }
            (b"maxvertexcount" | b"MaxVertexCount", &[count]) => {
                self.integer(count)?.map(MaxVertexCount)
            }
            (b"instance", &[count]) => self.integer(count)?.map(Instance),
            (b"outputcontrolpoints", &[count]) => self
                .integer(count)?
                .filter(|&count| count > 0 || !self.unit.is_like_dxc)
                .map(OutputControlPoints),
            (b"domain", &[text]) => self.string(text)?.map(Domain),
            (b"partitioning", &[text]) => self.string(text)?.map(Partitioning),
            (b"outputtopology", &[text]) => self.string(text)?.map(OutputTopology),
            (b"patchconstantfunc", &[text]) => self.string(text)?.map(PatchConstantFunc),
            (b"rootsignature" | b"RootSignature", &[text]) => self.string(text)?.map(RootSignature),
            (b"maxtessfactor", &[factor]) => {
                let factor =
                    self.constant(factor)?.filter(|(scalar, _)| scalar.is_float() || is_newer);
                factor.map(|(_, value)| MaxTessFactor(value as f32))
            }
            (b"waveopsincludehelperlanes", []) => Some(WaveOpsIncludeHelperLanes),
            (b"earlydepthstencil", []) => Some(EarlyDepthStencil),
            (b"clipplanes", _) => {
                let planes = self.operands(attribute.arguments)?;
                let are_planes =
                    planes.iter().all(|plane| plane.ty == TypeId::vector(Scalar::Float, 4));
                are_planes.then(|| ClipPlanes(self.ids(&planes)))
            }
            // DXC does not read the arguments of one that it does not know.
            _ if !self.dialect.is_fxc() => None,
            _ => self.operands(attribute.arguments).map(|_| None)?,
        })
    }

    fn integer(&mut self, expr: ast::ExprId) -> Checked<Option<u32>> {
        let (operand, mut is_literal) = self.watch(|it| it.expr(expr));
        let mut operand = operand?;
        // To FXC, a static variable counts as its first value here.
        if let Some(ExprKind::Global(id)) = self.kind_of(operand)
            && !self.unit.is_like_dxc
            && let Some(value) = self.unit[id].declaration.initialiser
            && !self.is_uniform(id)
        {
            (operand, is_literal) = (self.operand(value), true);
        }
        let is_scalar = operand.ty.numeric_scalar().map(TypeId::scalar) == Some(operand.ty);
        let value = self.value_of(operand, is_literal).filter(|_| is_scalar);
        let integer = value.filter(|&(scalar, _)| !scalar.is_float() && scalar != Scalar::Bool);
        Ok(integer.map(|(_, value)| value as i64 as u32))
    }

    pub(super) fn string(&mut self, expr: ast::ExprId) -> Checked<Option<Symbol>> {
        let Node::Expr(id) = self.expr(expr)?.node else { return Ok(None) };
        Ok(match self.unit[id].kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        })
    }
}
