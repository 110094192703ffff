//! Makes a stage fit into an OpenGL program, in which all stages share one set of names and bindings.

use std::collections::HashMap;

use ferrofx::spirv::{Attribute, Descriptor, DescriptorKind, Language, Module, Options};
use ferrofx::{Shader, Stage, unstable};
use spirv_cross2::Compiler;
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::spirv::Decoration;
use spirv_cross2::targets::Glsl;

use super::text::{self, Edits};
use super::units::Units;
use super::{GlslVersion, RESERVED, compiler_options};
use crate::Binding;
use crate::spirv_cross::{self, Result, Variable};

struct Writer<'a> {
    compiler: Compiler<Glsl>,
    shader: &'a Shader,
    module: &'a Module,
    options: &'a Options,
    variables: HashMap<u32, Variable>,
    bindings: Vec<(Handle<VariableId>, Binding)>,
    /// A texture's variable for loads and queries, and the pair that can serve in its place.
    merged: Vec<[Handle<VariableId>; 2]>,
}

/// A texture's variable together with a sampler, or with none for its loads and queries.
type Pair<'a> = (Handle<VariableId>, Option<&'a Descriptor>);

pub(super) fn write(
    compiler: Compiler<Glsl>,
    shader: &Shader,
    module: &Module,
    options: &Options,
    version: GlslVersion,
) -> Result<(String, Vec<Binding>)> {
    let variables = spirv_cross::variables(&compiler)?;
    let (bindings, merged) = Default::default();
    let mut writer = Writer { compiler, shader, module, options, variables, bindings, merged };
    writer.bind_resources()?;
    let varyings = if version.links_by_name() { writer.name_varyings()? } else { Vec::new() };
    let compiled = writer.compiler.compile(&compiler_options(module, version))?;
    text::check_extensions(compiled.as_ref(), &module.extensions)?;

    let name =
        |id| -> Result<String> { Ok(compiled.name(id)?.as_deref().unwrap_or_default().into()) };
    let mut edits = Edits::default();
    for [removed, kept] in writer.merged {
        edits.merged.push((name(removed)?, name(kept)?));
    }
    if let Language::Glsl(number) = version.language {
        edits.guards_bindings = number < 420;
        edits.guards_base_vertex = number < 440;
        edits.needs_locations = !matches!(shader.profile().stage, Stage::Vertex | Stage::Pixel);
        for (id, location) in varyings {
            edits.locations.push((name(id)?, location));
        }
    }
    let mut bindings = Vec::new();
    for (id, binding) in writer.bindings {
        bindings.push(Binding { name: final_name(&compiled, &binding.descriptor, id)?, ..binding });
    }
    Ok((edits.apply(compiled.as_ref()), bindings))
}

/// The name of a block or of another uniform, once the text is written.
pub(super) fn final_name(
    compiled: &Compiler<Glsl>,
    descriptor: &Descriptor,
    id: Handle<VariableId>,
) -> Result<String> {
    let name = if is_block(descriptor) {
        compiled.remapped_declared_block_name(id)?
    } else {
        compiled.name(id)?
    };
    Ok(name.as_deref().unwrap_or_default().into())
}

fn is_block(descriptor: &Descriptor) -> bool {
    matches!(descriptor.kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer)
}

impl<'a> Writer<'a> {
    fn bind_resources(&mut self) -> Result<()> {
        let proof = self.compiler.create_dummy_sampler_for_combined_images()?;
        self.compiler.build_combined_image_samplers(proof)?;
        let mut pairs = HashMap::<u32, Vec<Pair>>::new();
        for pair in self.compiler.combined_image_samplers()? {
            let sampler = self.module.descriptors.iter().find(|it| it.id == pair.sampler_id.id());
            pairs.entry(pair.image_id.id()).or_default().push((pair.combined_id, sampler));
        }
        let mut units = Units::new(self.module);
        for descriptor in &self.module.descriptors {
            match descriptor.kind {
                DescriptorKind::Sampler => {}
                DescriptorKind::SampledImage => {
                    let pairs = pairs.remove(&descriptor.id).unwrap_or_default();
                    self.bind_texture(descriptor, pairs, &mut units)?;
                }
                _ => self.bind_whole(descriptor)?,
            }
        }
        Ok(())
    }

    /// A resource that keeps its variable.
    fn bind_whole(&mut self, descriptor: &Descriptor) -> Result<()> {
        let Variable { handle, base_type } = self.variables[&descriptor.id];
        let own = self.compiler.name(handle)?.as_deref().unwrap_or_default().to_owned();
        if is_block(descriptor) {
            let block = self.compiler.name(base_type)?.as_deref().unwrap_or_default().to_owned();
            self.compiler.set_name(base_type, self.in_program(descriptor, &block))?;
            // A variable with its block's name would get a number instead, and another in each stage.
            if own.is_empty() || own == block {
                self.compiler.set_name(handle, format!("{}_data", block.trim_end_matches('_')))?;
            }
        } else {
            self.compiler.set_name(handle, self.in_program(descriptor, &own))?;
        }
        let binding = Binding::new(descriptor, descriptor.table.name(), String::new());
        self.bindings.push((handle, binding));
        Ok(())
    }

    fn bind_texture(
        &mut self,
        texture: &Descriptor,
        mut pairs: Vec<Pair>,
        units: &mut Units,
    ) -> Result<()> {
        pairs
            .sort_by_key(|(_, sampler)| sampler.map_or((true, 0), |it| (false, it.register.index)));
        // A shadow sampler can tell the size, but cannot load.
        let plain = pairs.iter().find(|(_, sampler)| sampler.is_some_and(|it| !it.is_comparison));
        let any = || {
            pairs
                .first()
                .filter(|it| it.1.is_some() && !unstable::loads_texels(self.shader, texture))
        };
        if let Some(&(kept, _)) = plain.or_else(any)
            && let Some((removed, _)) = pairs.pop_if(|(_, sampler)| sampler.is_none())
        {
            self.compiler.set_name(removed, format!("spvMerged{}x", removed.id()))?;
            self.merged.push([removed, kept]);
        }
        let samplers = Vec::from_iter(pairs.iter().map(|&(_, sampler)| sampler));
        let partners = unstable::samplers_of_partner(self.shader, &texture.name);
        for ((id, sampler), (name, index)) in
            pairs.into_iter().zip(units.place(texture, &samplers, &partners))
        {
            self.compiler.set_name(id, self.in_program(texture, &RESERVED.avoid(&name, false)))?;
            self.compiler.set_decoration(id, Decoration::Binding, Some(index))?;
            let binding = Binding::new(texture, texture.table.name(), String::new());
            self.bindings.push((id, Binding { index, sampler: sampler.cloned(), ..binding }));
        }
        Ok(())
    }

    /// A name with the stage before it, where another stage could give that name to something else.
    fn in_program(&self, descriptor: &Descriptor, name: &str) -> String {
        let (stage, layout) = (self.shader.profile().stage, &self.options.layout);
        let is_bound_by_stage = self.options.first_binding != 0
            || self.options.bindings.is_some()
            || layout.shifts.iter().any(|it| it.stage.is_some())
            || layout.explicit.iter().any(|(it, _)| it.stage.is_some());
        let is_numbered = unstable::has_numbered_names(self.shader)
            && descriptor.name == descriptor.register.to_string();
        // Each source has a `$Globals`, and the other stage's may have stayed at its register.
        let is_moved_globals = descriptor.name.starts_with('$')
            && descriptor.slot.binding != descriptor.declared_register.index;
        let mut declared = self.module.declared.iter();
        let has_namesake =
            declared.any(|it| it.name == descriptor.name && it.slot != descriptor.slot);
        let prefix = format!("{}_", stage.prefix());
        match is_bound_by_stage || is_numbered || is_moved_globals || has_namesake {
            true if stage != Stage::Compute && !name.starts_with(&prefix) => {
                format!("{prefix}{}", name.trim_start_matches(['$', '_']))
            }
            _ => name.into(),
        }
    }

    /// Gives both ends of each varying one name, and lists them with their locations.
    fn name_varyings(&mut self) -> Result<Vec<(Handle<VariableId>, u32)>> {
        let (stage, mut varyings) = (self.shader.profile().stage, Vec::new());
        let inputs = self.module.inputs.iter().filter(|_| stage != Stage::Vertex);
        let outputs = self.module.outputs.iter().filter(|_| stage != Stage::Pixel);
        // The stages between those two link by location, and need two names for what they pass on.
        let is_end = matches!(stage, Stage::Vertex | Stage::Pixel);
        for attribute in inputs.chain(outputs) {
            let Some(&Variable { handle, .. }) = self.variables.get(&attribute.id) else {
                continue;
            };
            if is_end {
                self.compiler.set_name(handle, self.varying_name(attribute))?;
            }
            varyings.push((handle, attribute.location));
        }
        Ok(varyings)
    }

    /// In bytecode, one register can hold several semantics.
    fn varying_name(&self, attribute: &Attribute) -> String {
        match unstable::has_register_varyings(self.shader) {
            true => format!("link_{}", attribute.location),
            false => format!(
                "link_{}{}",
                attribute.semantic.to_ascii_uppercase(),
                attribute.semantic_index
            ),
        }
    }
}
