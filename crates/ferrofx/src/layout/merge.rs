//! Joins the layouts of a pipeline's stages.

use std::collections::HashMap;

use super::{Access, Buffer, Layout, Resource, SampleType, Table};
use crate::{Error, Message, Severity};

impl Layout {
    /// The layout of a pipeline that has the stages of both. A resource that both use is listed once, with both
    /// stages and all that either does with it.
    ///
    /// It is an error if both have one stage, or if they put different resources at a binding that stages share.
    /// In Direct3D and Metal each stage has tables of its own, so there both resources are listed.
    pub fn merge(mut self, other: Layout) -> Result<Layout, Error> {
        let refusal = |text: String| Error::from(Message::new(Severity::Error, text));
        let stages = || other.entry_points.iter().map(|it| it.stage);
        if let Some(twice) =
            self.entry_points.iter().find(|it| stages().any(|stage| stage == it.stage))
        {
            return Err(refusal(format!("both layouts have a {} stage", twice.stage.prefix())));
        }
        let mut by_binding = HashMap::<_, Vec<usize>>::new();
        for (index, resource) in self.resources.iter().enumerate() {
            by_binding.entry(resource.binding).or_default().push(index);
        }
        for resource in other.resources {
            let there = by_binding.get(&resource.binding).map_or(&[][..], Vec::as_slice);
            match there.iter().find(|&&index| self.resources[index].is_same(&resource)) {
                Some(&index) => self.resources[index].absorb(resource),
                None if there.is_empty() || !resource.binding.table.is_shared() => {
                    self.resources.push(resource)
                }
                None => return Err(refusal(collision(&self.resources[there[0]], &resource))),
            }
        }
        for pushed in other.push_constants {
            match self.push_constants.iter_mut().find(|it| {
                (&it.name, it.offset, &it.buffer) == (&pushed.name, pushed.offset, &pushed.buffer)
            }) {
                Some(same) => same.stages.extend(pushed.stages),
                None => self.push_constants.push(pushed),
            }
        }
        self.entry_points.extend(other.entry_points);
        self.vertex_inputs.extend(other.vertex_inputs);
        self.color_outputs.extend(other.color_outputs);
        self.writes_depth |= other.writes_depth;
        self.thread_group = self.thread_group.or(other.thread_group);
        Ok(self)
    }
}

impl Table {
    /// Whether all the stages of a pipeline see the same resource at an index.
    fn is_shared(self) -> bool {
        use Table::*;
        match self {
            Set(_) | UniformBlock | StorageBlock | TextureUnit | ImageUnit | AtomicCounter => true,
            Registers | Buffer | Texture | Sampler | Descriptor => false,
        }
    }
}

impl Resource {
    fn is_same(&self, other: &Resource) -> bool {
        let key = |it: &Resource| {
            let image = it.image.map(|image| {
                let is_float = image.sample_type == SampleType::Depth;
                (
                    image.dimension,
                    image.format,
                    if is_float { SampleType::Float } else { image.sample_type },
                )
            });
            (it.register.class, it.register.space, it.kind, it.count, image)
        };
        // Bytecode declares only as much of a constant buffer as it reads.
        let has_same_contents = match (&self.buffer, &other.buffer) {
            (Some(Buffer { ty: None, .. }), Some(Buffer { is_structured: false, .. }))
            | (Some(Buffer { is_structured: false, .. }), Some(Buffer { ty: None, .. })) => true,
            (own, others) => own == others,
        };
        // A stage that only loads from a texture takes it with any sampler.
        let samplers = self.sampler.as_ref().zip(other.sampler.as_ref());
        self.name == other.name
            && key(self) == key(other)
            && has_same_contents
            && samplers.is_none_or(|(own, others)| own.name == others.name)
    }

    fn absorb(&mut self, other: Resource) {
        self.stages.extend(other.stages);
        self.is_comparison |= other.is_comparison;
        self.sampler = self.sampler.take().or(other.sampler);
        if self.access != other.access {
            self.access = Access::ReadWrite;
        }
        if let (Some(own), Some(others)) = (&mut self.image, other.image) {
            own.is_sampled |= others.is_sampled;
            if others.sample_type == SampleType::Depth {
                own.sample_type = SampleType::Depth;
            }
        }
        if let (Some(own), Some(others)) = (&mut self.buffer, other.buffer) {
            own.size = own.size.max(others.size);
            own.ty = own.ty.take().or(others.ty);
        }
    }
}

fn collision(first: &Resource, second: &Resource) -> String {
    let [one, other] = [first, second].map(|it| {
        let stages: Vec<_> = it.stages.iter().map(|stage| stage.prefix()).collect();
        format!("`{}` in the {}", it.name.escape_debug(), stages.join(" and "))
    });
    let (table, index) = (first.binding.table, first.binding.index);
    format!("{one} and {other} differ, but both are at index {index} of {table}")
}
