//! What a translation gives.

use ferrofx::Shader;
use ferrofx::layout::{Dimension, Layout};
use ferrofx::spirv::{Descriptor, DescriptorKind, Module};

/// A shader's text, and where its resources were bound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    pub text: String,
    /// In the order of their registers.
    pub bindings: Vec<Binding>,
    /// All that a pipeline needs to know, with the bindings and names of the text.
    pub layout: Layout,
    /// The module that the text was made from.
    pub module: Module,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding {
    /// The resource, with its name and register.
    pub descriptor: Descriptor,
    /// The sampler that GLSL joins to a texture.
    pub sampler: Option<Descriptor>,
    /// The language's name for the run of indices that `index` is in, such as `texture`.
    pub table: &'static str,
    pub index: u32,
    /// Its name in the text. For a buffer in GLSL, that of the block.
    pub name: String,
}

impl Binding {
    /// At the descriptor's own slot.
    pub(crate) fn new(descriptor: &Descriptor, table: &'static str, name: String) -> Binding {
        Binding {
            descriptor: descriptor.clone(),
            sampler: None,
            table,
            index: descriptor.slot.binding,
            name,
        }
    }

    /// The descriptor as the text has it.
    fn as_written(&self) -> Descriptor {
        let mut descriptor = self.descriptor.clone();
        descriptor.name.clone_from(&self.name);
        descriptor.slot.binding = self.index;
        if let Some(sampler) = &self.sampler {
            (descriptor.kind, descriptor.sampler) =
                (DescriptorKind::CombinedImageSampler, Some(sampler.register));
        }
        descriptor
    }
}

impl Translation {
    pub(crate) fn new(
        shader: &Shader,
        mut module: Module,
        text: String,
        mut bindings: Vec<Binding>,
    ) -> Translation {
        bindings.sort_by_key(|it| {
            let register = it.descriptor.register;
            (register.space, register.class as u8, register.index)
        });
        let written = bindings.iter().map(Binding::as_written).collect();
        let own = std::mem::replace(&mut module.descriptors, written);
        let layout = shader.layout(&module);
        module.descriptors = own;
        Translation { text, bindings, layout, module }
    }

    /// For the languages that take a 1D texture as a 2D one of one row.
    pub(crate) fn report_rows_as_planes(&mut self) {
        for image in self.layout.resources.iter_mut().filter_map(|it| it.image.as_mut()) {
            image.dimension = match image.dimension {
                Dimension::Texture1D => Dimension::Texture2D,
                Dimension::Texture1DArray => Dimension::Texture2DArray,
                other => other,
            };
        }
    }
}
