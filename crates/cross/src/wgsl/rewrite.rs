//! Copies the shader's code into a new entry point, mending it on the way.
//!
//! naga's expressions cannot be inserted in place, as each may refer only to earlier ones. So every statement is
//! replayed into a new function. This file does the copying, and keeps two rules of WGSL that naga's writer does not:
//!
//! - An operation on constants is evaluated when the shader is created, where an overflow, an infinity or a NaN is an
//!   error. One operand of such an operation gets a `let`, which moves it to run time.
//! - Compilers limit how deeply expressions nest, so a long chain is cut with a `let`.

use naga::proc::{ResolveContext, TypeResolution};
use naga::{
    AddressSpace, Barrier, Block, Expression, Function, GlobalVariable, Handle, ImageClass,
    Literal, LocalVariable, Module, SampleLevel, Scalar, ScalarKind, Span, Statement, SwitchCase,
    Type, TypeInner, VectorSize,
};

use super::entry_point::Interface;
use super::globals::Textures;
use super::instruction::{Code, Instruction};
use super::operands::operands;
use super::{Result, explain};

pub type Expr = Handle<Expression>;

const DEEPEST_EXPRESSION: u32 = 10;

pub struct Rewriter<'a> {
    pub module: &'a mut Module,
    pub old: &'a Function,
    pub new: Function,
    pub interface: Interface,
    pub textures: Textures,
    /// What the spans of `old` point into.
    code: Code<'a>,
    /// The block being written, and how many others hold it.
    block: Block,
    nesting: usize,
    /// For each expression of `old`, its counterpart.
    copies: Vec<Option<Expr>>,
    /// For each expression of `new`.
    facts: Vec<Facts>,
    has_nested_derivatives: bool,
}

struct Facts {
    ty: TypeResolution,
    is_constant: bool,
    depth: u32,
}

/// Replaces the module's function and its wrapper by one entry point. Says whether it takes a derivative within a
/// branch or loop.
pub fn run(
    module: &mut Module,
    spirv: &ferrofx::spirv::Module,
    textures: Textures,
) -> Result<bool> {
    let (_, old, span) = module.functions.drain().next().ok_or("the module has no function")?;
    let mut new = Function { local_variables: old.local_variables.clone(), ..Function::default() };
    let mut rewriter = Rewriter {
        interface: Interface::declare(module, &mut new, spirv)?,
        module,
        old: &old,
        new,
        textures,
        code: Code::new(&spirv.words, span)?,
        block: Block::new(),
        nesting: 0,
        copies: vec![None; old.expressions.len()],
        facts: Vec::new(),
        has_nested_derivatives: false,
    };
    rewriter.initialise_locals()?;
    rewriter.statements(&old.body)?;
    let Rewriter { new, block, has_nested_derivatives, .. } = rewriter;
    module.entry_points[0].function = Function { body: block, ..new };
    module.entry_points[0].early_depth_test = None;
    Ok(has_nested_derivatives)
}

impl<'a> Rewriter<'a> {
    fn initialise_locals(&mut self) -> Result<()> {
        for (local, _) in self.old.local_variables.iter() {
            let Some(init) = self.new.local_variables[local].init.take() else { continue };
            let (pointer, value) = (self.add(Expression::LocalVariable(local))?, self.copy(init)?);
            self.push(Statement::Store { pointer, value });
        }
        Ok(())
    }

    fn statements(&mut self, block: &'a Block) -> Result<()> {
        block.span_iter().try_for_each(|(statement, &span)| self.statement(statement, span))
    }

    /// The block that `write` fills.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let outer = std::mem::take(&mut self.block);
        self.nesting += 1;
        write(self)?;
        self.nesting -= 1;
        Ok(std::mem::replace(&mut self.block, outer))
    }

    fn copy_block(&mut self, block: &'a Block) -> Result<Block> {
        self.nested(|this| this.statements(block))
    }

    fn statement(&mut self, statement: &'a Statement, span: Span) -> Result<()> {
        let copy = match *statement {
            Statement::Emit(ref range) => return range.clone().try_for_each(|it| self.emit(it)),
            Statement::If { condition, ref accept, ref reject } => Statement::If {
                condition: self.copy(condition)?,
                accept: self.copy_block(accept)?,
                reject: self.copy_block(reject)?,
            },
            Statement::Loop { ref body, ref continuing, break_if: None } => Statement::Loop {
                body: self.copy_block(body)?,
                continuing: self.copy_block(continuing)?,
                break_if: None,
            },
            Statement::Switch { selector, ref cases } => {
                let selector = self.copy(selector)?;
                // naga takes an arm that ends in an unreachable place to fall through.
                let case = |case: &'a SwitchCase| {
                    let fall_through = case.fall_through && case.body.is_empty();
                    let body = self.copy_block(&case.body)?;
                    Ok(SwitchCase { value: case.value, body, fall_through })
                };
                Statement::Switch {
                    selector,
                    cases: cases.iter().map(case).collect::<Result<_>>()?,
                }
            }
            Statement::Break | Statement::Continue | Statement::Kill => statement.clone(),
            Statement::Return { .. } => Statement::Return { value: self.outputs()? },
            Statement::ControlBarrier(memory) | Statement::MemoryBarrier(memory) => {
                self.barrier(memory)
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.copy(pointer)?, self.copy(value)?);
                Statement::Store { pointer, value: self.fit_to_output(pointer, value)? }
            }
            Statement::ImageStore { image, coordinate, array_index, value } => {
                let (image, coordinate) = (self.copy(image)?, self.copy(coordinate)?);
                Statement::ImageStore {
                    image,
                    coordinate: self.widen(image, coordinate, Literal::I32(0))?,
                    array_index: array_index.map(|it| self.copy(it)).transpose()?,
                    value: self.copy(value)?,
                }
            }
            Statement::Atomic { pointer, fun, value, result: Some(result) } => {
                let (pointer, value) = (self.copy(pointer)?, self.copy(value)?);
                let before = self.atomic(pointer, fun, value, self.code.at(span))?;
                self.copies[result.index()] = Some(before);
                return Ok(());
            }
            _ => return Err(format!("unexpected statement {statement:?}")),
        };
        self.push(copy);
        Ok(())
    }

    /// Every barrier of WGSL makes the group wait. One that names no memory would be left out.
    fn barrier(&self, mut memory: Barrier) -> Statement {
        let is_storage_texture = |(_, global): (_, &GlobalVariable)| {
            let ty = &self.module.types[global.ty].inner;
            matches!(ty, TypeInner::Image { class: ImageClass::Storage { .. }, .. })
        };
        if memory.contains(Barrier::TEXTURE) {
            let has_any = self.module.global_variables.iter().any(is_storage_texture);
            memory.set(Barrier::TEXTURE, has_any);
        }
        Statement::ControlBarrier(if memory.is_empty() { Barrier::WORK_GROUP } else { memory })
    }

    fn emit(&mut self, old: Expr) -> Result<()> {
        let mut expression = self.old.expressions[old].clone();
        if expression.needs_pre_emit() {
            return Ok(());
        }
        let is_transparent = match expression {
            Expression::Access { base, .. } => self.is_sample_mask(base),
            // Of a comparing exchange, only the old value is left.
            Expression::AccessIndex { base, .. } => {
                matches!(self.old.expressions[base], Expression::AtomicResult { .. })
            }
            _ => false,
        };
        let Some(operands) = operands(&mut expression) else {
            return Err(format!("unexpected expression {:?}", self.old.expressions[old]));
        };
        let mut first = None;
        for operand in operands {
            *operand = self.copy(*operand)?;
            first.get_or_insert(*operand);
        }
        let instruction = self.code.at(self.old.expressions.get_span(old));
        self.copies[old.index()] =
            if is_transparent { first } else { Some(self.mend(expression, instruction)?) };
        Ok(())
    }

    fn mend(&mut self, expression: Expression, instruction: Instruction) -> Result<Expr> {
        if let Expression::Derivative { .. }
        | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. } =
            expression
        {
            self.has_nested_derivatives |= self.nesting > 0;
        }
        match expression {
            Expression::Load { pointer } => match self.ty(pointer).pointer_space() {
                // An input or a table, which is a value now.
                None => Ok(pointer),
                Some(AddressSpace::WorkGroup) if instruction.is_uniform_load() => {
                    self.uniform_load(pointer)
                }
                Some(_) => self.add(expression),
            },
            Expression::ImageSample { .. }
            | Expression::ImageLoad { .. }
            | Expression::ImageQuery { .. } => self.texture_operation(expression),
            _ => self.arithmetic(expression, instruction),
        }
    }

    /// The counterpart of an expression of `old`.
    pub fn copy(&mut self, old: Expr) -> Result<Expr> {
        match self.old.expressions[old] {
            Expression::Constant(constant) => self.constant(self.module.constants[constant].init),
            Expression::GlobalVariable(global) => self.global(global),
            ref leaf if leaf.needs_pre_emit() => self.add(leaf.clone()),
            _ => self.copies[old.index()].ok_or_else(|| format!("{old:?} is used too early")),
        }
    }

    fn global(&mut self, global: Handle<GlobalVariable>) -> Result<Expr> {
        if let Some(varying) = self.varying(global)? {
            return Ok(varying);
        }
        // Only a constant table has contents. What is read from a private variable would not count as uniform.
        let contents = self.module.global_variables[global].init;
        if let Some(&Expression::Constant(table)) =
            contents.map(|it| &self.module.global_expressions[it])
        {
            self.module.constants[table].name = Some("table".into());
            return self.add(Expression::Constant(table));
        }
        self.add(Expression::GlobalVariable(*self.textures.aliases.get(&global).unwrap_or(&global)))
    }

    /// Spells out a scalar or vector from the module's own expressions.
    fn constant(&mut self, init: Expr) -> Result<Expr> {
        match self.module.global_expressions[init].clone() {
            Expression::Constant(inner) => self.constant(self.module.constants[inner].init),
            // WGSL has no literal for an infinity or a NaN, and may flush a denormal one.
            Expression::Literal(Literal::F32(value)) if value != 0.0 && !value.is_normal() => {
                let bits = self.literal(Literal::U32(value.to_bits()))?;
                let ty = self.vector_type(Scalar::F32, 1);
                self.add(Expression::Bitcast { expr: bits, ty })
            }
            Expression::Compose { ty, components } => {
                let is_splat = matches!(self.module.types[ty].inner, TypeInner::Vector { .. })
                    && components.windows(2).all(|pair| {
                        let [a, b] = [0, 1].map(|at| &self.module.global_expressions[pair[at]]);
                        matches!(a, Expression::Constant(_)) && a == b
                    });
                if let Some(size) = vector_size(components.len()).filter(|_| is_splat) {
                    let value = self.constant(components[0])?;
                    return self.add(Expression::Splat { size, value });
                }
                let components = components.into_iter().map(|it| self.constant(it));
                let components = components.collect::<Result<_>>()?;
                self.add(Expression::Compose { ty, components })
            }
            leaf => self.add(leaf),
        }
    }

    /// Appends an expression, which is evaluated here.
    pub fn add(&mut self, mut expression: Expression) -> Result<Expr> {
        let may_fail = match expression {
            Expression::Binary { .. } | Expression::Math { .. } => true,
            Expression::As { expr, target } => {
                self.scalar(expr).kind == ScalarKind::Float && target.kind != ScalarKind::Float
            }
            Expression::Bitcast { ty, .. } => {
                self.module.types[ty].inner.scalar_kind() == Some(ScalarKind::Float)
            }
            _ => false,
        };
        let mut is_constant = matches!(
            expression,
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_)
        );
        let mut depth = 0;
        if let Some(mut operands) = operands(&mut expression) {
            is_constant = operands.iter().all(|it| self.facts[it.index()].is_constant);
            if is_constant && may_fail {
                *operands[0] = self.at_run_time(*operands[0])?;
                is_constant = false;
            }
            depth = 1 + operands.iter().map(|it| self.facts[it.index()].depth).max().unwrap_or(0);
        }
        let (locals, arguments) = (&self.new.local_variables, &self.new.arguments);
        let context = ResolveContext::with_locals(self.module, locals, arguments);
        let ty = context.resolve(&expression, |it| Ok(&self.facts[it.index()].ty));
        self.facts.push(Facts { ty: ty.map_err(|it| explain(&it))?, is_constant, depth });
        let handle = self.new.expressions.append(expression, Span::UNDEFINED);
        // The others need no evaluation, or get their value from a statement.
        if depth > 0 {
            self.push(Statement::Emit(self.new.expressions.range_from(handle.index())));
        }
        match self.new.expressions[handle] {
            // naga's writer gives each of these a `let`.
            Expression::Load { .. }
            | Expression::ImageLoad { .. }
            | Expression::ImageQuery { .. }
            | Expression::ImageSample { .. } => self.facts[handle.index()].depth = 0,
            // A name would only hide the lane or member.
            Expression::AccessIndex { .. } => {}
            _ if depth >= DEEPEST_EXPRESSION && self.ty(handle).pointer_space().is_none() => {
                self.name(handle, "part")
            }
            _ => {}
        }
        Ok(handle)
    }

    /// Only an expression that is evaluated can have a name, so the constant is converted to its own type.
    fn at_run_time(&mut self, constant: Expr) -> Result<Expr> {
        let copy = self.add(Expression::As { expr: constant, target: self.scalar(constant) })?;
        self.name(copy, "constant");
        Ok(copy)
    }

    fn name(&mut self, expression: Expr, name: &str) {
        self.new.named_expressions.insert(expression, name.into());
        let facts = &mut self.facts[expression.index()];
        (facts.is_constant, facts.depth) = (false, 0);
    }

    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement, Span::UNDEFINED);
    }

    pub fn literal(&mut self, literal: Literal) -> Result<Expr> {
        self.add(Expression::Literal(literal))
    }

    /// A pointer to a new variable.
    pub fn variable(&mut self, name: &str, ty: Handle<Type>) -> Result<Expr> {
        let variable = LocalVariable { name: Some(name.into()), ty, init: None };
        let variable = self.new.local_variables.append(variable, Span::UNDEFINED);
        self.add(Expression::LocalVariable(variable))
    }

    /// A vector of scalars and vectors.
    pub fn join(&mut self, parts: &[Expr]) -> Result<Expr> {
        let lanes = |&part| self.ty(part).vector_size_and_scalar().and_then(|it| it.0);
        let lanes = parts.iter().map(|it| lanes(it).map_or(1, |size| size as usize)).sum();
        let ty = self.vector_type(self.scalar(parts[0]), lanes);
        self.add(Expression::Compose { ty, components: parts.to_vec() })
    }

    pub fn ty(&self, expression: Expr) -> &TypeInner {
        self.facts[expression.index()].ty.inner_with(&self.module.types)
    }

    /// The type of a number's lanes, or of those of the number that it points to.
    pub fn scalar(&self, expression: Expr) -> Scalar {
        let ty = match *self.ty(expression) {
            TypeInner::Pointer { base, .. } => &self.module.types[base].inner,
            ref value => value,
        };
        match *ty {
            TypeInner::Atomic(scalar) | TypeInner::ValuePointer { scalar, .. } => scalar,
            _ => ty.scalar().unwrap_or(Scalar::BOOL),
        }
    }

    pub fn vector_type(&mut self, scalar: Scalar, lanes: usize) -> Handle<Type> {
        let inner = match vector_size(lanes) {
            Some(size) => TypeInner::Vector { size, scalar },
            None => TypeInner::Scalar(scalar),
        };
        self.module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
    }
}

fn vector_size(lanes: usize) -> Option<VectorSize> {
    [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad].into_iter().find(|&it| it as usize == lanes)
}
