//! The fixed-function state of a draw.

use std::rc::Rc;

use ash::vk::PrimitiveTopology as Topology;
use glow::HasContext;

use super::resource::{framebuffer, texel};
use super::{Api, Context, OpenGl};
use crate::device::{self, DrawCall, Error, Result};

type Draw<'a> = device::Draw<'a, OpenGl>;

/// Draws with the current program and bindings.
pub(super) fn run(gl: &Rc<Context>, draw: &Draw) -> Result {
    let DrawCall { topology, patch_size, vertices, instances, first_vertex, first_instance } =
        draw.call;
    if first_instance != 0 && gl.api == Api::Es {
        return Err(Error::Unsupported("OpenGL ES has no base instance".into()));
    }
    let _framebuffer = framebuffer(gl, glow::DRAW_FRAMEBUFFER)?;
    let size = attach_targets(gl, draw)?;
    set_conventions(gl)?;
    set_raster_state(gl, draw, size);
    gl.set_pair("glSampleMaski", 0, draw.state.sample_mask)?;
    let mode = match topology {
        Topology::POINT_LIST => glow::POINTS,
        Topology::LINE_LIST => glow::LINES,
        Topology::TRIANGLE_STRIP => glow::TRIANGLE_STRIP,
        Topology::PATCH_LIST => glow::PATCHES,
        _ => glow::TRIANGLES,
    };
    let [first, count, instances] = [first_vertex, vertices, instances].map(|it| it as i32);
    // SAFETY: the context is current, and every attribute comes from a buffer, not from our memory.
    unsafe {
        let array = gl.own(gl.create_vertex_array(), glow::Context::delete_vertex_array)?;
        gl.bind_vertex_array(Some(array.handle));
        for input in &draw.inputs {
            let ((buffer, stride), format) =
                (draw.vertex_buffers[input.buffer as usize], texel(input.format));
            let (at, stride, offset) = (input.location, stride as i32, input.offset as i32);
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.raw_buffer()?));
            gl.enable_vertex_attrib_array(at);
            match format.scalar {
                glow::FLOAT => gl.vertex_attrib_pointer_f32(
                    at,
                    format.lanes,
                    glow::FLOAT,
                    false,
                    stride,
                    offset,
                ),
                scalar => gl.vertex_attrib_pointer_i32(at, format.lanes, scalar, stride, offset),
            }
        }
        gl.patch_parameter_i32(glow::PATCH_VERTICES, patch_size.max(1) as i32);
        match first_instance {
            0 => gl.draw_arrays_instanced(mode, first, count, instances),
            base => gl.draw_arrays_instanced_base_instance(mode, first, count, instances, base),
        }
        // These would mask clears and copies too.
        gl.disable(glow::SCISSOR_TEST);
        gl.disable(glow::SAMPLE_MASK);
        gl.memory_barrier(glow::ALL_BARRIER_BITS);
    }
    Ok(gl.check("a draw")?)
}

/// Gives the size that all of them have.
fn attach_targets(gl: &Context, draw: &Draw) -> Result<[i32; 2]> {
    let colours = (glow::COLOR_ATTACHMENT0..).zip(draw.targets.iter().copied());
    let buffers =
        Vec::from_iter(colours.clone().map(|(place, it)| it.map_or(glow::NONE, |_| place)));
    let mut size = [i32::MAX; 2];
    // SAFETY: the context is current, and the textures are its own.
    unsafe {
        for (place, target) in colours.chain([(glow::DEPTH_ATTACHMENT, draw.depth)]) {
            let Some(image) = target.map(|it| it.texture()).transpose()? else { continue };
            gl.framebuffer_texture(glow::DRAW_FRAMEBUFFER, place, Some(image.raw.handle), 0);
            size = [0, 1].map(|axis| size[axis].min(image.edges[axis]));
        }
        gl.draw_buffers(&buffers);
    }
    Ok(size)
}

/// Direct3D's conventions, as far as the API has settings for them. The shaders flip y, so that the first row is
/// the top one, and Direct3D's clockwise is OpenGL's default front face.
fn set_conventions(gl: &Context) -> Result {
    type ProvokingVertex = unsafe extern "system" fn(u32);
    if gl.api == Api::Es {
        return Ok(());
    }
    gl.set_pair("glClipControl", glow::LOWER_LEFT, glow::ZERO_TO_ONE)?;
    // SAFETY: the context is current, and that is the type of the call.
    unsafe {
        let provoking_vertex: ProvokingVertex =
            std::mem::transmute(gl.address("glProvokingVertex")?);
        provoking_vertex(glow::FIRST_VERTEX_CONVENTION);
        gl.enable(glow::PROGRAM_POINT_SIZE);
        gl.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS);
    }
    Ok(())
}

fn set_raster_state(gl: &Context, draw: &Draw, [width, height]: [i32; 2]) {
    let state = draw.state;
    let whole = [[0.0, 0.0, width as f32, height as f32]];
    let viewports = if state.viewports.is_empty() { &whole[..] } else { &state.viewports };
    let viewports = Vec::from_iter(
        viewports.iter().map(|&[x, y, w, h]| [x + state.shift, y + state.shift, w, h]),
    );
    // OpenGL clips by each distance that is enabled, whether the last stage before the rasterizer writes it or not.
    let last = draw.stages.iter().rev().nth(1);
    let distances = last.map_or(0, |it| it.code.module.clip_distances);
    // SAFETY: the context is current, and the count is that of the viewports.
    unsafe {
        let switch = |name, is_on| if is_on { gl.enable(name) } else { gl.disable(name) };
        gl.viewport_f32_slice(0, viewports.len() as i32, &viewports);
        (0..8).for_each(|index| switch(glow::CLIP_DISTANCE0 + index, index < distances));
        switch(glow::DEPTH_TEST, draw.depth.is_some());
        gl.depth_func(glow::NEVER + state.depth_test as u32);
        gl.enable(glow::SAMPLE_MASK);
        if let Some(rect) = draw.scissor {
            let [x, y, right, bottom] =
                [rect.left, rect.top, rect.right, rect.bottom].map(|it| it as i32);
            gl.enable(glow::SCISSOR_TEST);
            gl.scissor(x, y, right - x, bottom - y);
        }
    }
}
