//! Writes the text, and checks it by reading it back.

use naga::back::wgsl::{self, WriterFlags};
use naga::compact::{KeepUnused, compact};
use naga::keywords::wgsl::{BUILTIN_IDENTIFIER_SET, RESERVED_SET};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{FastHashMap, Handle, Module, Type, TypeInner};

use super::{Result, explain};

/// Standard WGSL, with the optional features of WebGPU that a shader turns on with `enable`.
const WEBGPU: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS)
    .union(Capabilities::CLIP_DISTANCES)
    .union(Capabilities::DUAL_SOURCE_BLENDING)
    .union(Capabilities::PRIMITIVE_INDEX);

/// Direct3D lets a shader take a derivative wherever it likes.
const ALLOW_DERIVATIVES: &str = "diagnostic(off, derivative_uniformity);\n\n";

/// naga writes the shortest digits that round to the greatest float. They are a little more, which browsers refuse.
const GREATEST_FLOAT: [&str; 2] = ["340282350000000000000000000000000000000f", "0x1.fffffep+127f"];

/// naga's parser takes quadratic time in a function's length, so of a longer text only the declarations are read back.
const MOST_EXPRESSIONS_READ_BACK: usize = 4096;

pub fn can_name_entry_point(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !RESERVED_SET.contains(name)
        && !BUILTIN_IDENTIFIER_SET.contains(name)
}

pub fn write(mut module: Module, entry_point: &str, allow_derivatives: bool) -> Result<String> {
    module.entry_points[0].name = entry_point.into();
    compact(&mut module, KeepUnused::No);
    leave_name_free(&mut module, entry_point);
    let analysis = Validator::new(ValidationFlags::all(), WEBGPU).validate(&module);
    let analysis = analysis.map_err(|it| explain(it.as_inner()))?;
    let written = wgsl::write_string(&module, &analysis, WriterFlags::empty());
    let mut text =
        written.map_err(|it| explain(&it))?.replace(GREATEST_FLOAT[0], GREATEST_FLOAT[1]);
    restore_name(&mut text, entry_point);
    if allow_derivatives {
        text.insert_str(0, ALLOW_DERIVATIVES);
    }
    let is_long = module.entry_points[0].function.expressions.len() > MOST_EXPRESSIONS_READ_BACK;
    check(if is_long { declarations(&text) } else { &text }, &module)?;
    Ok(text)
}

/// naga names the types first, and would give the entry point a suffix if one had its name.
fn leave_name_free(module: &mut Module, name: &str) {
    let clashing = module.types.iter().filter(|(_, ty)| ty.name.as_deref() == Some(name));
    for (handle, ty) in Vec::from_iter(clashing.map(|(handle, ty)| (handle, ty.clone()))) {
        let name = Some(format!("{name}_type{}", handle.index()));
        module.types.replace(handle, Type { name, ..ty });
    }
}

/// naga adds `_` to a name that ends in a digit, but the caller has chosen this one.
fn restore_name(text: &mut String, name: &str) {
    let start = text.find("\nfn ").map(|at| at + "\nfn ".len());
    if let Some((start, length)) = start.and_then(|at| Some((at, text[at..].find('(')?))) {
        text.replace_range(start..start + length, name);
    }
}

/// All that comes before the entry point's line of attributes.
fn declarations(text: &str) -> &str {
    let before = text.split_once("\nfn ").and_then(|(before, _)| before.rsplit_once('\n'));
    before.map_or("", |(declarations, _)| declarations)
}

fn check(text: &str, meant: &Module) -> Result<()> {
    let read = naga::front::wgsl::parse_str(text).map_err(|it| it.emit_to_string(text))?;
    let mut validator = Validator::new(ValidationFlags::all(), WEBGPU);
    validator.validate(&read).map_err(|it| it.emit_to_string(text))?;
    // WGSL has no offsets or strides, and naga drops them without a word.
    let types =
        FastHashMap::from_iter(read.global_variables.iter().map(|(_, it)| (it.binding, it.ty)));
    for (_, global) in meant.global_variables.iter().filter(|(_, it)| it.binding.is_some()) {
        let is_kept = |&ty: &Handle<Type>| has_same_layout((meant, global.ty), (&read, ty));
        if !types.get(&global.binding).is_some_and(is_kept) {
            let name = global.name.as_deref().unwrap_or("a buffer");
            return Err(format!("`{name}` would not have Direct3D's layout"));
        }
    }
    Ok(())
}

fn has_same_layout(a: (&Module, Handle<Type>), b: (&Module, Handle<Type>)) -> bool {
    match (&a.0.types[a.1].inner, &b.0.types[b.1].inner) {
        (TypeInner::Struct { members, .. }, TypeInner::Struct { members: others, .. }) => {
            members.iter().zip(others).all(|(member, other)| {
                member.offset == other.offset && has_same_layout((a.0, member.ty), (b.0, other.ty))
            })
        }
        (
            TypeInner::Array { base, stride, .. },
            TypeInner::Array { base: other, stride: other_stride, .. },
        ) => stride == other_stride && has_same_layout((a.0, *base), (b.0, *other)),
        _ => true,
    }
}
