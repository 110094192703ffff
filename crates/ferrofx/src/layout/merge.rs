//! Joins the layouts of a pipeline's stages, or of a shader's permutations.

use std::collections::HashMap;

use super::{Access, Buffer, DescriptorKind, EntryPoint, Layout, Resource, SampleType, Table};
use crate::{Error, Message, Severity};

impl Layout {
    /// A layout that serves both: two stages of a pipeline, or two permutations of a shader. A resource that both
    /// use is listed once, with the stages of both and all that either does with it.
    ///
    /// It is an error if they put different resources at one binding. In Direct3D and Metal each stage has tables of
    /// its own, so there two stages may. Where they differ in an attribute or the thread group, the first wins.
    pub fn merge(mut self, other: Layout) -> Result<Layout, Error> {
        let mut by_binding = HashMap::<_, Vec<usize>>::new();
        for (index, resource) in self.resources.iter().enumerate() {
            by_binding.entry(resource.binding).or_default().push(index);
        }
        for resource in other.resources {
            let there = by_binding.get(&resource.binding).map_or(&[][..], Vec::as_slice);
            let is_rival = |other: &&Resource| {
                let class = |it: &Resource| (it.register.class, it.register.space);
                let table = resource.binding.table;
                let shares_stage = other.stages.iter().any(|stage| resource.stages.contains(stage));
                table.is_shared()
                    || shares_stage
                        && (table != Table::Registers || class(other) == class(&resource))
            };
            if let Some(&index) =
                there.iter().find(|&&index| self.resources[index].is_same(&resource))
            {
                self.resources[index].absorb(resource);
            } else if let Some(rival) =
                there.iter().map(|&index| &self.resources[index]).find(is_rival)
            {
                return Err(Message::new(Severity::Error, collision(rival, &resource)).into());
            } else {
                self.resources.push(resource);
            }
        }
        for pushed in other.push_constants {
            match self.push_constants.iter_mut().find(|it| {
                (&it.name, it.offset, &it.buffer) == (&pushed.name, pushed.offset, &pushed.buffer)
            }) {
                Some(same) => add_new(&mut same.stages, pushed.stages, |&stage| stage),
                None => self.push_constants.push(pushed),
            }
        }
        add_new(&mut self.entry_points, other.entry_points, EntryPoint::clone);
        for (own, others) in [
            (&mut self.vertex_inputs, other.vertex_inputs),
            (&mut self.color_outputs, other.color_outputs),
        ] {
            add_new(own, others, |it| it.location);
            own.sort_by_key(|it| it.location);
        }
        add_new(&mut self.class_linkage, other.class_linkage, |it| it.stage);
        self.writes_depth |= other.writes_depth;
        self.thread_group = self.thread_group.or(other.thread_group);
        Ok(self)
    }
}

/// Adds the items whose keys the list did not have.
fn add_new<T, K: PartialEq>(list: &mut Vec<T>, more: Vec<T>, key: impl Fn(&T) -> K) {
    let known = Vec::from_iter(list.iter().map(&key));
    list.extend(more.into_iter().filter(|item| !known.contains(&key(item))));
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
            let image = it.image.map(|image| match image.sample_type {
                SampleType::Depth => (image.dimension, SampleType::Float),
                sample_type => (image.dimension, sample_type),
            });
            // A stage that only loads from a texture takes it with any sampler, or with none.
            let is_texture = it.kind == DescriptorKind::CombinedImageSampler;
            let kind = if is_texture { DescriptorKind::SampledImage } else { it.kind };
            (it.register.class, it.register.space, kind, it.count, image)
        };
        let formats = self.image.and_then(|it| it.format).zip(other.image.and_then(|it| it.format));
        // Bytecode declares only as much of a constant buffer as it reads.
        let has_same_contents = match (&self.buffer, &other.buffer) {
            (Some(Buffer { ty: None, .. }), Some(Buffer { is_structured: false, .. }))
            | (Some(Buffer { is_structured: false, .. }), Some(Buffer { ty: None, .. })) => true,
            (own, others) => own == others,
        };
        let samplers = self.sampler.as_ref().zip(other.sampler.as_ref());
        self.name == other.name
            && key(self) == key(other)
            && has_same_contents
            && formats.is_none_or(|(own, others)| own == others)
            && samplers.is_none_or(|(own, others)| own.name == others.name)
    }

    fn absorb(&mut self, other: Resource) {
        add_new(&mut self.stages, other.stages, |&stage| stage);
        self.is_comparison |= other.is_comparison;
        self.sampler = self.sampler.take().or(other.sampler);
        if other.kind == DescriptorKind::CombinedImageSampler {
            self.kind = other.kind;
        }
        if self.access != other.access {
            self.access = Access::ReadWrite;
        }
        if let (Some(own), Some(others)) = (&mut self.image, other.image) {
            own.is_sampled |= others.is_sampled;
            own.format = own.format.or(others.format);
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
    let samplers = first.sampler.as_ref().zip(second.sampler.as_ref());
    let how = match samplers
        .filter(|(own, others)| first.name == second.name && own.name != others.name)
    {
        Some(_) => "have different samplers",
        None => "differ",
    };
    format!("{one} and {other} {how}, but both are at {table}, index {index}")
}
