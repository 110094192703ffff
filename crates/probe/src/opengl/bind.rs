//! Binding resources where the translations say.

use std::rc::Rc;

use ash::vk::SamplerAddressMode as Mode;
use ferrofx::spirv::{DescriptorKind, RegisterClass};
use ferrofx_cross::{Binding, Translation};
use glow::HasContext;

use super::resource::{Storage, buffer, texel};
use super::{Bindings, Context, Owned, Resource};
use crate::device::{Program, Result, SamplerDesc, length};

/// The last texture unit that every OpenGL ES 3.2 and OpenGL 4.5 has.
const SPARE_UNIT: u32 = 79;

/// The objects that were made for one draw or dispatch.
#[derive(Default)]
pub(super) struct Bound {
    constants: Vec<Owned<glow::Buffer>>,
    views: Vec<Owned<glow::Texture>>,
    samplers: Vec<Owned<glow::Sampler>>,
}

/// `program` is the current one, linked from `stages`.
pub(super) fn all(
    gl: &Rc<Context>,
    program: glow::Program,
    stages: &[Program<Translation>],
    bindings: &Bindings,
) -> Result<Bound> {
    let mut bound = Bound::default();
    for stage in stages {
        for binding in &stage.code.bindings {
            for element in 0..length(&binding.descriptor) {
                if !stage.code.text.contains("binding = ") {
                    assign_by_name(gl, program, binding, element);
                }
                bound.element(gl, binding, element, bindings)?;
            }
        }
    }
    gl.check("binding")?;
    Ok(bound)
}

fn assign_by_name(gl: &Context, program: glow::Program, binding: &Binding, element: u32) {
    let index = binding.index + element;
    let name = match binding.descriptor.count {
        1 => binding.name.clone(),
        _ => format!("{}[{element}]", binding.name),
    };
    // SAFETY: the context is current, and the program is its current one.
    unsafe {
        match gl.get_uniform_block_index(program, &name) {
            Some(block) => gl.uniform_block_binding(program, block, index),
            None => {
                gl.uniform_1_i32(gl.get_uniform_location(program, &name).as_ref(), index as i32)
            }
        }
    }
}

impl Bound {
    fn element(
        &mut self,
        gl: &Rc<Context>,
        binding: &Binding,
        element: u32,
        bindings: &Bindings,
    ) -> Result {
        let (descriptor, unit) = (&binding.descriptor, binding.index + element);
        let register = descriptor.register.index + element;
        let resource = || bindings.resource(descriptor, register);
        // SAFETY: the context is current, and every object is its own and outlives the draw.
        unsafe {
            match descriptor.kind {
                DescriptorKind::UniformBuffer => {
                    let constants =
                        self.constants.push_mut(buffer(gl, &bindings.constant_buffer(register))?);
                    gl.bind_buffer_base(glow::UNIFORM_BUFFER, unit, Some(constants.handle));
                }
                DescriptorKind::StorageBuffer => {
                    let buffer = match (&resource()?.storage, descriptor.register.class) {
                        (Storage::Buffer { counter: Some(it), .. }, RegisterClass::Counter) => {
                            it.handle
                        }
                        _ => resource()?.raw_buffer()?,
                    };
                    gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, unit, Some(buffer));
                }
                DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => {
                    // Making a view binds it, so that is done on a unit that no probe reaches.
                    gl.active_texture(glow::TEXTURE0 + SPARE_UNIT);
                    let (texture, format) =
                        (self.texture(gl, resource()?)?.1, texel(resource()?.desc.format));
                    gl.bind_image_texture(
                        unit,
                        Some(texture),
                        0,
                        true,
                        0,
                        glow::READ_WRITE,
                        format.internal,
                    );
                }
                _ => {
                    gl.active_texture(glow::TEXTURE0 + unit);
                    let (target, texture) = self.texture(gl, resource()?)?;
                    gl.bind_texture(target, Some(texture));
                    let desc =
                        binding.sampler.as_ref().map(|it| bindings.sampler(it.register.index));
                    let sampler = self.samplers.push_mut(sampler(gl, desc.unwrap_or_default())?);
                    gl.bind_sampler(unit, Some(sampler.handle));
                }
            }
        }
        Ok(())
    }

    /// An image's target and texture, or those of a new view of a buffer.
    fn texture(&mut self, gl: &Rc<Context>, resource: &Resource) -> Result<(u32, glow::Texture)> {
        let buffer = match &resource.storage {
            Storage::Image(image) => return Ok((image.target, image.raw.handle)),
            Storage::Buffer { buffer, .. } => buffer.handle,
        };
        // SAFETY: the context is current, and the objects are its own.
        unsafe {
            let view =
                self.views.push_mut(gl.own(gl.create_texture(), glow::Context::delete_texture)?);
            gl.bind_texture(glow::TEXTURE_BUFFER, Some(view.handle));
            gl.tex_buffer(glow::TEXTURE_BUFFER, texel(resource.desc.format).internal, Some(buffer));
            Ok((glow::TEXTURE_BUFFER, view.handle))
        }
    }
}

fn sampler(gl: &Rc<Context>, desc: SamplerDesc) -> Result<Owned<glow::Sampler>> {
    use glow::*;
    let [min, mag, mip] = desc.linear.map(u32::from);
    let [s, t, r] = desc.address.map(|mode| match mode {
        Mode::REPEAT => REPEAT,
        Mode::MIRRORED_REPEAT => MIRRORED_REPEAT,
        Mode::CLAMP_TO_BORDER => CLAMP_TO_BORDER,
        _ => CLAMP_TO_EDGE,
    });
    // OpenGL numbers its filters and comparisons in these orders.
    let settings = [
        (TEXTURE_MIN_FILTER, NEAREST_MIPMAP_NEAREST + min + 2 * mip),
        (TEXTURE_MAG_FILTER, NEAREST + mag),
        (TEXTURE_WRAP_S, s),
        (TEXTURE_WRAP_T, t),
        (TEXTURE_WRAP_R, r),
        (TEXTURE_COMPARE_MODE, desc.comparison.map_or(NONE, |_| COMPARE_REF_TO_TEXTURE)),
        (TEXTURE_COMPARE_FUNC, NEVER + desc.comparison.map_or(0, |it| it as u32)),
    ];
    // SAFETY: the context is current, and the sampler is its own.
    unsafe {
        let sampler = gl.own(gl.create_sampler(), glow::Context::delete_sampler)?;
        for (name, value) in settings {
            gl.sampler_parameter_i32(sampler.handle, name, value as i32);
        }
        Ok(sampler)
    }
}
