//! Declares each resource in a way that WebGPU has.

use ferrofx::spirv::Descriptor;
use naga::{
    AddressSpace, FastHashMap, FastHashSet, GlobalVariable, Handle, ImageClass, ImageDimension,
    MemoryDecorations, Module, ResourceBinding, Span, StorageAccess, Type, TypeInner,
};

/// What the code must know about the changes to textures.
#[derive(Default)]
pub struct Textures {
    /// The 1D textures. They are 2D now, since WebGPU's 1D textures have neither levels nor layers.
    pub rows: FastHashSet<Handle<GlobalVariable>>,
    /// naga refuses a texture that is sampled both with and without a comparison, so the SPIR-V has a variable for
    /// each. This maps the second to the depth texture.
    pub aliases: FastHashMap<Handle<GlobalVariable>, Handle<GlobalVariable>>,
}

pub fn mend(module: &mut Module, descriptors: &[Descriptor]) -> Textures {
    let names =
        FastHashMap::from_iter(descriptors.iter().map(|it| {
            (ResourceBinding { group: it.slot.set, binding: it.slot.binding }, &it.name)
        }));
    let (mut textures, mut depth_textures) = (Textures::default(), FastHashMap::default());
    for (handle, global) in module.global_variables.iter_mut() {
        global.memory_decorations = MemoryDecorations::empty();
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
        let Some(binding) = global.binding else { continue };
        let Type { name, inner } = module.types[global.ty].clone();
        match inner {
            TypeInner::Image { dim: ImageDimension::D1, arrayed, class } => {
                let inner = TypeInner::Image { dim: ImageDimension::D2, arrayed, class };
                global.ty = module.types.insert(Type { name, inner }, Span::UNDEFINED);
                textures.rows.insert(handle);
            }
            // In SPIR-V a constant buffer's name is on its type, but WGSL reads it through a variable.
            TypeInner::Struct { .. }
                if name.is_some() && [&None, &name].contains(&&global.name) =>
            {
                let own = names.get(&binding).map_or("", |it| it.trim_start_matches('$'));
                let name = Some(format!("{own}_block"));
                global.ty = module.types.insert(Type { name, inner }, Span::UNDEFINED);
                global.name = Some(own.into());
            }
            _ => {}
        }
        if let TypeInner::Image { class: ImageClass::Depth { .. }, .. } =
            module.types[global.ty].inner
        {
            depth_textures.insert(binding, handle);
        }
    }
    textures.aliases.extend(
        module
            .global_variables
            .iter()
            .filter_map(|(handle, global)| Some((handle, *depth_textures.get(&global.binding?)?))),
    );
    textures
}
