//! A container's modules, decoded together.

use ferrofx_base::Diagnostic;
use ferrofx_bitcode::Module;

use super::{Counts, Description, TypeSizes, holds_module, read_module};
use crate::{Container, Result, Tag};

/// Everything that a container of shader model 6 says about its shader or library.
#[derive(Clone, Debug)]
pub struct CompiledModule {
    /// The one with the code. In a container that has only reflection data, it is that one, and has no bodies.
    pub module: Module,
    /// The module's own, with the names and layouts of the reflection data, if there is any.
    pub description: Description,
    /// What a library's `RDAT` says of its functions.
    pub functions: Vec<super::FunctionSummary>,
    /// Those that the reflection data has.
    stored_counts: Option<Counts>,
}

impl CompiledModule {
    /// Whether a container is of shader model 6.
    pub fn is_in(container: &Container<'_>) -> bool {
        container.find(&[Tag::DXIL, Tag::ILDB]).is_some()
            || container.find(&[Tag::STAT]).is_some_and(holds_module)
    }

    pub fn read(container: &Container<'_>) -> Result<CompiledModule> {
        let code = container.find(&[Tag::DXIL]).or_else(|| container.find(&[Tag::ILDB]));
        let reflection = container.find(&[Tag::STAT]).filter(|&part| holds_module(part));
        let reflection = reflection.map(read_module).transpose()?;
        let stored_counts = reflection.as_ref().map(|(module, _)| Counts::decode(module));
        let (module, mut description) = match (code.map(read_module).transpose()?, reflection) {
            (Some((module, mut description)), Some((_, reflected))) => {
                description.take_names(reflected);
                (module, description)
            }
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => {
                return Err(Diagnostic::malformed(0, "the container holds no shader code"));
            }
        };
        let runtime_data =
            container.find(&[Tag::RDAT]).map(super::RuntimeData::read).transpose()?;
        let super::RuntimeData { functions, subobjects } = runtime_data.unwrap_or_default();
        description.library.subobjects = subobjects;
        Ok(CompiledModule { module, description, functions, stored_counts })
    }

    pub fn sizes(&self) -> TypeSizes {
        TypeSizes::new(&self.module, self.description.has_16_bit_types())
    }

    pub fn counts(&self) -> Counts {
        self.stored_counts.clone().unwrap_or_else(|| Counts::of_code(&self.module, &self.sizes()))
    }
}

impl Description {
    /// Reflection data for other resources than the code's is passed over.
    fn take_names(&mut self, reflected: Description) {
        let shape = |(range, it): (u32, &super::Resource)| (range, it.properties.kind, it.count);
        if !self.bindings().map(shape).eq(reflected.bindings().map(shape)) {
            return;
        }
        for (own, named) in
            self.resources.iter_mut().flatten().zip(reflected.resources.into_iter().flatten())
        {
            (own.name, own.layout) = (named.name, named.layout);
            own.properties.bytes = own.properties.bytes.max(named.properties.bytes);
        }
        self.structs = reflected.structs;
    }
}
