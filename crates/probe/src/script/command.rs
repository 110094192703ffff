//! The lines of a `[test]` section.

use std::f32::consts::LOG2_E;

use ash::vk::PrimitiveTopology as Topology;
use ferrofx::spirv::{Bump, Fog, FogMode, FogSource, Parameter};

use super::words::Words;
use super::{Command, Condition, Guarded, Probe, ResourceName, Scalar, State};
use crate::Result;
use crate::device::{DrawCall, Rect};

pub(super) fn guarded(words: &mut Words) -> Result<Guarded> {
    let mut condition = Condition::always();
    loop {
        // `todo` and `bug` record where other compilers and drivers fail; here they change nothing.
        if words.eat("todo") || words.eat("bug") {
            words.bracketed();
        } else if words.eat("if") {
            condition = Condition::parse(words.bracketed().ok_or("expected a condition")?)?;
        } else {
            break;
        }
    }
    let command = command(words)?;
    words.end()?;
    Ok(Guarded { condition, command })
}

fn command(words: &mut Words) -> Result<Command> {
    Ok(match words.next() {
        "uniform" => uniform(words)?,
        "clear" => match resource_name(words)? {
            ResourceName::Depth => Command::Clear(ResourceName::Depth, [words.float()?; 4]),
            name => Command::Clear(name, words.float4()?),
        },
        "copy" => Command::Copy(resource_name(words)?, resource_name(words)?),
        "draw" if words.eat("quad") => Command::DrawQuad,
        "draw" => Command::Draw(draw(words)?),
        "dispatch" => Command::Dispatch([words.uint()?, words.uint()?, words.uint()?]),
        "probe" => Command::Probe(probe(words)?),
        verb => Command::Set(state(verb, words)?),
    })
}

pub(super) fn resource_name(words: &mut Words) -> Result<ResourceName> {
    Ok(match words.next() {
        "dsv" => ResourceName::Depth,
        "rtv" => ResourceName::Target(words.uint()?),
        "srv" => ResourceName::Srv(words.uint()?),
        "uav" => ResourceName::Uav(words.uint()?),
        "vb" => ResourceName::Vertices(words.uint()?),
        word => return Err(format!("unknown word `{word}`")),
    })
}

fn uniform(words: &mut Words) -> Result<Command> {
    let buffer = if words.eat("buffer") { words.uint()? } else { 0 };
    let offset = words.uint()? as usize;
    let scalar = words.pick(&[
        ("float4", Scalar::F32),
        ("float", Scalar::F32),
        ("int4", Scalar::I32),
        ("int", Scalar::I32),
        ("uint4", Scalar::U32),
        ("uint", Scalar::U32),
        ("double2", Scalar::F64),
        ("int64_t2", Scalar::Int64),
        ("uint64_t2", Scalar::Int64),
    ])?;
    let halves = |bits: u64| [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.words());
    Ok(Command::Uniform(
        buffer,
        offset,
        words.scalars(scalar)?.into_iter().flat_map(halves).collect(),
    ))
}

fn draw(words: &mut Words) -> Result<DrawCall> {
    let named = words.pick(&[
        ("point list", Topology::POINT_LIST),
        ("line list", Topology::LINE_LIST),
        ("triangle list", Topology::TRIANGLE_LIST),
        ("triangle strip", Topology::TRIANGLE_STRIP),
    ]);
    let (topology, patch_size) = match named {
        Ok(topology) => (topology, 0),
        Err(_) => {
            let size = words.uint()?;
            words.expect("control point patch list")?;
            (Topology::PATCH_LIST, size)
        }
    };
    Ok(DrawCall {
        topology,
        patch_size,
        vertices: words.uint()?,
        instances: words.uint_or(1)?,
        first_vertex: words.uint_or(0)?,
        first_instance: words.uint_or(0)?,
    })
}

fn probe(words: &mut Words) -> Result<Probe> {
    let resource = match words.peek() {
        "(" => ResourceName::Target(0),
        _ => resource_name(words)?,
    };
    words.expect("(")?;
    let place: Vec<_> = words.scalars(Scalar::U32)?.into_iter().map(|n| n as u32).collect();
    let (rect, layer) = match place[..] {
        [x] => (Rect::texel(x, 0), 0),
        [x, y] => (Rect::texel(x, y), 0),
        [x, y, layer] => (Rect::texel(x, y), layer),
        [left, top, right, bottom] if left < right && top < bottom => {
            (Rect { left, top, right, bottom }, 0)
        }
        _ => return Err("expected a texel or a rectangle".into()),
    };
    words.expect(")")?;
    let scalar = words.pick(&[
        ("rgba", Scalar::F32),
        ("f32", Scalar::F32),
        ("f64", Scalar::F64),
        ("i32", Scalar::I32),
        ("u32", Scalar::U32),
        ("i64", Scalar::Int64),
        ("u64", Scalar::Int64),
    ])?;
    words.expect("(")?;
    let expected = words.scalars(scalar)?;
    if expected.is_empty() {
        return Err("expected a value".into());
    }
    words.expect(")")?;
    Ok(Probe { resource, rect, layer, scalar, expected, ulps: words.uint_or(0)?.into() })
}

fn state(verb: &str, words: &mut Words) -> Result<State> {
    Ok(match verb {
        "alpha" if words.eat("test") => {
            let comparison = words.comparison()?;
            State::AlphaTest(comparison, if words.at_number() { words.float()? } else { 0.0 })
        }
        "bump" => {
            let stage = texture_stage(words)?;
            words.expect("f32 (")?;
            let matrix = Parameter::Value(words.float4()?);
            words.expect(")")?;
            let luminance_scale = Parameter::Value(words.float()?);
            let luminance_offset = Parameter::Value(words.float()?);
            State::Bump(stage, Bump { matrix, luminance_scale, luminance_offset })
        }
        "clip-plane" => match words.uint()? as usize {
            8.. => return Err("there are 8 clip planes".into()),
            index if words.eat("disable") => State::ClipPlane(index, None),
            index => State::ClipPlane(index, Some(words.float4()?)),
        },
        "depth-bounds" => State::DepthBounds(words.float()?, words.float()?),
        "depth" => State::DepthTest(words.comparison()?),
        "shade" => State::FlatShading(words.pick(&[("mode flat", true), ("mode linear", false)])?),
        "fog" if words.eat("disable") => State::Fog(None),
        "fog" => State::Fog(Some(fog(words)?)),
        "fog-colour" => State::FogColour(words.float4()?),
        "instance" => State::Instance(words.uint()?, words.next().into(), words.uint_or(0)?),
        "point-size" => {
            State::PointSize { size: words.float()?, min: words.float()?, max: words.float()? }
        }
        "point-sprite" => State::PointSprite(words.pick(&[("on", true), ("off", false)])?),
        "projection" => {
            let stage = texture_stage(words)?;
            State::Projection(stage, words.pick(&[("enable", true), ("disable", false)])?)
        }
        "sample" if words.eat("mask") => State::SampleMask(words.uint()?),
        "viewport" => {
            let index = words.uint()? as usize;
            words.expect("(")?;
            let viewport = words.float4()?;
            words.expect(")")?;
            State::Viewport(index, viewport)
        }
        _ => return Err(format!("unknown command `{verb}`")),
    })
}

fn texture_stage(words: &mut Words) -> Result<usize> {
    Some(words.uint()? as usize).filter(|&it| it < 6).ok_or("there are 6 texture stages".into())
}

/// Direct3D 9's fog states, in the terms of [`FogMode`].
fn fog(words: &mut Words) -> Result<(Fog, FogSource)> {
    let fog = |mode, end, scale| Fog {
        mode,
        colour: Parameter::Value([0.0; 4]),
        end: Parameter::Value(end),
        scale: Parameter::Value(scale),
    };
    if words.eat("none") {
        // The vertex shader's value is the blend factor itself.
        return Ok((fog(FogMode::Linear, 0.0, -1.0), FogSource::FogOrSpecularAlpha));
    }
    let mode = words.pick(&[
        ("linear", FogMode::Linear),
        ("exp", FogMode::Exp),
        ("exp2", FogMode::Exp2),
    ])?;
    let source = words.pick(&[("ortho", FogSource::Z), ("non-ortho", FogSource::W)])?;
    let first = words.float()?;
    let (end, scale) = match mode {
        FogMode::Linear => words.float().map(|end| (end, 1.0 / (end - first)))?,
        FogMode::Exp => (0.0, first * LOG2_E),
        FogMode::Exp2 => (0.0, first * LOG2_E.sqrt()),
    };
    Ok((fog(mode, end, scale), source))
}
