//! Makes the inputs the entry point's parameters, and the outputs its result.
//!
//! naga keeps both in private variables, which a wrapper fills and empties. WGSL takes whatever is read from those to
//! differ between threads, so a barrier could not depend on `SV_GroupID`.

use ferrofx::spirv;
use naga::common::wgsl::TryToWgsl;
use naga::{
    Binding, BuiltIn, Expression, FastHashMap, Function, FunctionResult, GlobalVariable, Handle,
    LocalVariable, Module, Scalar, ScalarKind, Span, Statement, StructMember, Type, TypeInner,
};

use super::Result;
use super::instruction::samplings;
use super::rewrite::{Expr, Rewriter};

/// Room for any output. The result is never in a buffer, so its layout does not show.
const MEMBER_BYTES: u32 = 32;

pub struct Interface {
    varyings: FastHashMap<Handle<GlobalVariable>, Varying>,
    /// The variable that gathers the outputs, if there are any.
    outputs: Option<Handle<LocalVariable>>,
    /// The variables of `SV_Coverage`, which is an array of one `int` in SPIR-V, and a `u32` in WGSL.
    sample_masks: Vec<Handle<GlobalVariable>>,
}

#[derive(Clone, Copy)]
enum Varying {
    Parameter(u32),
    Member(Handle<LocalVariable>, u32),
}

impl Interface {
    /// Takes naga's wrapper apart, and gives `function` its signature.
    pub fn declare(
        module: &mut Module,
        function: &mut Function,
        spirv: &spirv::Module,
    ) -> Result<Interface> {
        let samplings = samplings(&spirv.words);
        let restore_sampling = |binding: &mut Option<Binding>, attributes: &[spirv::Attribute]| {
            if let Some(Binding::Location { location, sampling, .. }) = binding
                && let Some(attribute) = attributes.iter().find(|it| it.location == *location)
            {
                *sampling = samplings.get(&attribute.id).copied().or(*sampling);
            }
        };
        let entry_point = module.entry_points.first_mut().ok_or("there is no entry point")?;
        let wrapper = std::mem::take(&mut entry_point.function);
        let mut interface =
            Interface { varyings: FastHashMap::default(), outputs: None, sample_masks: Vec::new() };
        let global = |pointer| match wrapper.expressions[pointer] {
            Expression::GlobalVariable(global) => Some(global),
            _ => None,
        };
        let inputs = wrapper.body.iter().filter_map(|statement| match *statement {
            Statement::Store { pointer, .. } => global(pointer),
            _ => None,
        });
        for ((index, input), mut argument) in (0..).zip(inputs).zip(wrapper.arguments.clone()) {
            (argument.name, argument.ty) =
                interface.name_and_type(module, input, &argument.binding, argument.ty);
            restore_sampling(&mut argument.binding, &spirv.inputs);
            function.arguments.push(argument);
            interface.varyings.insert(input, Varying::Parameter(index));
        }
        let Some(result) = &wrapper.result else { return Ok(interface) };
        let mut bindings: Vec<_> = match &module.types[result.ty].inner {
            TypeInner::Struct { members, .. } => {
                members.iter().map(|it| it.binding.clone()).collect()
            }
            _ => vec![result.binding.clone()],
        };
        bindings.iter_mut().for_each(|it| restore_sampling(it, &spirv.outputs));
        let outputs = wrapper.expressions.iter().filter_map(|(_, expression)| match *expression {
            Expression::Load { pointer } => global(pointer),
            _ => None,
        });
        interface.declare_outputs(module, function, outputs.zip(bindings).collect());
        Ok(interface)
    }

    fn declare_outputs(
        &mut self,
        module: &mut Module,
        function: &mut Function,
        outputs: Vec<(Handle<GlobalVariable>, Option<Binding>)>,
    ) {
        let has_two_sources = outputs
            .iter()
            .any(|(_, it)| matches!(it, Some(Binding::Location { blend_src: Some(_), .. })));
        let mut members = Vec::new();
        for (index, (output, mut binding)) in (0..).zip(outputs.iter().cloned()) {
            if let Some(Binding::Location { blend_src, .. }) = &mut binding {
                *blend_src = blend_src.or(has_two_sources.then_some(0));
            }
            let declared = module.global_variables[output].ty;
            let (name, ty) = self.name_and_type(module, output, &binding, declared);
            members.push(StructMember { name, ty, binding, offset: index * MEMBER_BYTES });
        }
        let inner = TypeInner::Struct { span: members.len() as u32 * MEMBER_BYTES, members };
        let ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
        let variable = LocalVariable { name: Some("output".into()), ty, init: None };
        let variable = function.local_variables.append(variable, Span::UNDEFINED);
        function.result = Some(FunctionResult { ty, binding: None });
        self.outputs = Some(variable);
        let members = (0..).zip(outputs).map(|(at, (it, _))| (it, Varying::Member(variable, at)));
        self.varyings.extend(members);
    }

    fn name_and_type(
        &mut self,
        module: &mut Module,
        global: Handle<GlobalVariable>,
        binding: &Option<Binding>,
        mut ty: Handle<Type>,
    ) -> (Option<String>, Handle<Type>) {
        let Some(Binding::BuiltIn(builtin)) = *binding else {
            return (module.global_variables[global].name.clone(), ty);
        };
        if builtin == BuiltIn::SampleMask {
            self.sample_masks.push(global);
            let inner = TypeInner::Scalar(Scalar::U32);
            ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
        }
        (builtin.try_to_wgsl().map(Into::into), ty)
    }
}

impl Rewriter<'_> {
    /// The value of an input, or a pointer to an output, if the variable is either.
    pub fn varying(&mut self, global: Handle<GlobalVariable>) -> Result<Option<Expr>> {
        match self.interface.varyings.get(&global).copied() {
            None => Ok(None),
            Some(Varying::Parameter(index)) => {
                let value = self.add(Expression::FunctionArgument(index))?;
                let declared = &self.module.types[self.module.global_variables[global].ty].inner;
                self.convert(value, declared.scalar_kind().unwrap_or(ScalarKind::Sint)).map(Some)
            }
            Some(Varying::Member(outputs, index)) => {
                let base = self.add(Expression::LocalVariable(outputs))?;
                self.add(Expression::AccessIndex { base, index }).map(Some)
            }
        }
    }

    /// Whether an expression of the old function is a sample mask's array.
    pub fn is_sample_mask(&self, old: Expr) -> bool {
        let masks = &self.interface.sample_masks;
        matches!(&self.old.expressions[old], Expression::GlobalVariable(it) if masks.contains(it))
    }

    /// Only a sample mask has another type than the value that is stored to it.
    pub fn fit_to_output(&mut self, pointer: Expr, value: Expr) -> Result<Expr> {
        self.convert(value, self.scalar(pointer).kind)
    }

    /// What the entry point returns.
    pub fn outputs(&mut self) -> Result<Option<Expr>> {
        let Some(outputs) = self.interface.outputs else { return Ok(None) };
        let pointer = self.add(Expression::LocalVariable(outputs))?;
        self.add(Expression::Load { pointer }).map(Some)
    }
}
