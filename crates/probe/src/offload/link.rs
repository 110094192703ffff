//! Joins a test's compiled shaders to its resources.
//!
//! SPIR-V from `-spirv` finds a resource by its Vulkan binding, and translated DXIL by its register. Either way, each
//! variable then moves to a binding of its own in set 0. So a descriptor heap needs no mutable descriptors, and a
//! register space may have any number.

use ash::vk::DescriptorType;
use ferrofx::spirv::{Descriptor, Module, RegisterClass};

use super::pipeline::{Kind, Pipeline, Resource};
use super::variables::{Variable, variables};
use crate::Result;

/// Where translated DXIL has the views of a heap.
const HEAP_SPACE: u32 = u32::MAX;

/// SPIR-V, with what the translator said of it if it was DXIL.
pub struct Object {
    pub words: Vec<u32>,
    pub translation: Option<Module>,
}

pub struct Program<'a> {
    /// One for each of the pipeline's shaders, or one library for all.
    pub modules: Vec<Vec<u32>>,
    /// By their numbers.
    pub bindings: Vec<Binding<'a>>,
    /// The location of each vertex attribute that the shader has.
    pub locations: Vec<Option<u32>>,
    /// Otherwise a 64-bit texel is two words, as in Direct3D.
    pub has_wide_texels: bool,
}

pub struct Binding<'a> {
    pub ty: DescriptorType,
    pub elements: Vec<Element<'a>>,
}

/// One descriptor.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub resource: &'a Resource,
    /// In the resource's own array.
    pub index: usize,
    pub is_counter: bool,
}

pub fn link(pipeline: &Pipeline, objects: Vec<Object>) -> Result<Program<'_>> {
    let inputs = objects.first().and_then(|it| it.translation.as_ref()).map(|it| &it.inputs);
    let locations = (0..).zip(&pipeline.bindings.vertex_attributes).map(|(position, attribute)| {
        let Some(inputs) = inputs else { return Some(position) };
        inputs
            .iter()
            .find(|it| it.semantic.eq_ignore_ascii_case(&attribute.name))
            .map(|it| it.location)
    });
    let mut program = Program {
        modules: Vec::new(),
        bindings: Vec::new(),
        locations: locations.collect(),
        has_wide_texels: false,
    };
    for Object { mut words, translation } in objects {
        for variable in variables(&words) {
            let descriptors = translation.iter().flat_map(|it| &it.descriptors);
            let at_slot = descriptors
                .filter(|it| (it.slot.set, it.slot.binding) == (variable.set, variable.binding));
            let descriptor = at_slot.max_by_key(|it| it.id == variable.id);
            program.has_wide_texels |= variable.is_wide;
            variable.rebind(&mut words, program.bindings.len() as u32);
            program.bindings.push(Binding {
                ty: variable.ty,
                elements: elements(pipeline, &variable, descriptor)?,
            });
        }
        program.modules.push(words);
    }
    Ok(program)
}

/// A place in an array that no resource fills gets the first that is there.
fn elements<'a>(
    pipeline: &'a Pipeline,
    variable: &Variable,
    descriptor: Option<&Descriptor>,
) -> Result<Vec<Element<'a>>> {
    let (mut found, limit) = (Vec::new(), variable.length.map_or(i64::from(u16::MAX), i64::from));
    for (set, resource) in pipeline.resources() {
        let Some((first, is_counter)) = position(variable, descriptor, set, resource) else {
            continue;
        };
        let all =
            (first..).zip(0..pipeline.length(resource)?).filter(|(at, _)| (0..limit).contains(at));
        found.extend(all.map(|(at, index)| (at as u32, Element { resource, index, is_counter })));
    }
    let Some(last) = found.iter().map(|it| it.0).max() else {
        let Variable { name, set, binding, ty, .. } = variable;
        return Err(format!("no resource is bound to `{name}`, a {ty:?} at {set}:{binding}"));
    };
    let element = |at| found.iter().find(|it| it.0 == at).unwrap_or(&found[0]).1;
    Ok((0..variable.length.unwrap_or(last + 1)).map(element).collect())
}

/// Where a resource starts in a variable's array, and whether the variable is for its counter.
fn position(
    variable: &Variable,
    descriptor: Option<&Descriptor>,
    set: u32,
    resource: &Resource,
) -> Option<(i64, bool)> {
    let (class, types) = descriptors_of(resource.kind);
    let fits =
        |is_counter| if is_counter { resource.has_counter } else { types.contains(&variable.ty) };
    let counts = descriptor.map(|it| it.register.class == RegisterClass::Counter);
    let (first, is_counter) = match descriptor {
        _ if variable.name.contains("DescriptorHeap")
            || descriptor.is_some_and(|it| it.register.space == HEAP_SPACE) =>
        {
            (resource.heap_index?.into(), counts.unwrap_or(variable.name.contains("counter")))
        }
        Some(Descriptor { register, .. }) => {
            let is_of_class =
                register.class == class || class == RegisterClass::Uav && counts == Some(true);
            let own = resource
                .register
                .as_ref()
                .filter(|it| is_of_class && it.space == register.space)?;
            (i64::from(own.register) - i64::from(register.index), counts == Some(true))
        }
        None => {
            let own = resource.vulkan_binding.as_ref().filter(|_| set == variable.set)?;
            let is_counter = own.counter_binding == Some(variable.binding);
            (is_counter || own.binding == variable.binding).then_some((0, is_counter))?
        }
    };
    fits(is_counter).then_some((first, is_counter))
}

fn descriptors_of(kind: Kind) -> (RegisterClass, &'static [DescriptorType]) {
    use {DescriptorType as T, RegisterClass::*};
    match kind {
        Kind::Buffer => (Resource, &[T::UNIFORM_TEXEL_BUFFER]),
        Kind::StructuredBuffer | Kind::ByteAddressBuffer => (Resource, &[T::STORAGE_BUFFER]),
        Kind::Texture2D => (Resource, &[T::SAMPLED_IMAGE]),
        Kind::SampledTexture2D => {
            (Resource, &[T::COMBINED_IMAGE_SAMPLER, T::SAMPLED_IMAGE, T::SAMPLER])
        }
        Kind::AccelerationStructure => (Resource, &[T::ACCELERATION_STRUCTURE_KHR]),
        Kind::ConstantBuffer => (Constants, &[T::UNIFORM_BUFFER]),
        Kind::Sampler => (Sampler, &[T::SAMPLER]),
        Kind::RWBuffer => (Uav, &[T::STORAGE_TEXEL_BUFFER]),
        Kind::RWStructuredBuffer | Kind::RWByteAddressBuffer => (Uav, &[T::STORAGE_BUFFER]),
        Kind::RWTexture2D => (Uav, &[T::STORAGE_IMAGE]),
    }
}
