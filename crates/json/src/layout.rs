//! A pipeline's layout as JSON. `docs/reflection.md` describes each field.

use ferrofx::Stage;
use ferrofx::layout::{
    Access, Attribute, Buffer, ClassLinkage, DescriptorKind, Dimension, Image, Layout, Member,
    PushConstants, Resource, SampleType, Table, Type,
};
use serde_json::{Value, json};

pub fn layout(layout: &Layout) -> Value {
    let entry_points =
        layout.entry_points.iter().map(|it| json!({ "stage": it.stage.prefix(), "name": it.name }));
    let mut fields = json!({
        "entry_points": entry_points.collect::<Value>(),
        "resources": list(&layout.resources, resource),
        "push_constants": list(&layout.push_constants, push_constants),
        "vertex_inputs": list(&layout.vertex_inputs, attribute),
        "color_outputs": list(&layout.color_outputs, attribute),
        "writes_depth": layout.writes_depth,
        "thread_group": layout.thread_group,
    });
    if !layout.class_linkage.is_empty() {
        fields["class_linkage"] = list(&layout.class_linkage, class_linkage);
    }
    fields
}

fn class_linkage(linkage: &ClassLinkage) -> Value {
    json!({
        "stage": stage(&linkage.stage),
        "classes": linkage.classes,
        "interfaces": list(&linkage.interfaces, |it| {
            json!({ "name": it.name, "first": it.first, "count": it.count, "classes": it.classes })
        }),
        "instances": list(&linkage.instances, |it| {
            json!({ "name": it.name, "count": it.count, "value": it.value, "step": it.step })
        }),
    })
}

fn list<T>(items: &[T], convert: fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn stage(stage: &Stage) -> Value {
    stage.prefix().into()
}

fn resource(resource: &Resource) -> Value {
    let (table, set) = match resource.binding.table {
        Table::Set(set) => ("set".into(), Some(set)),
        table => (table.to_string().replace(' ', "_"), None),
    };
    let sampler = resource
        .sampler
        .as_ref()
        .map(|it| json!({ "name": it.name, "register": it.register.to_string() }));
    json!({
        "name": resource.name,
        "target_name": resource.target_name,
        "register": resource.register.to_string(),
        "table": table,
        "set": set,
        "binding": resource.binding.index,
        "type": descriptor_type(resource.kind),
        "count": resource.count,
        "stages": list(&resource.stages, stage),
        "access": match resource.access {
            Access::Read => "read",
            Access::Write => "write",
            Access::ReadWrite => "read_write",
        },
        "comparison": resource.is_comparison,
        "sampler": sampler,
        "image": resource.image.map(image),
        "buffer": resource.buffer.as_ref().map(buffer),
    })
}

pub fn descriptor_type(kind: DescriptorKind) -> String {
    snake_case(&format!("{kind:?}"))
}

/// The name of an enum's variant, as JSON has it.
pub fn snake_case(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn image(image: Image) -> Value {
    let dimension = match image.dimension {
        Dimension::Buffer => "buffer",
        Dimension::Texture1D => "1d",
        Dimension::Texture1DArray => "1d_array",
        Dimension::Texture2D | Dimension::Texture2DMs => "2d",
        Dimension::Texture2DArray | Dimension::Texture2DMsArray => "2d_array",
        Dimension::Texture3D => "3d",
        Dimension::Cube => "cube",
        Dimension::CubeArray => "cube_array",
    };
    let sample_type = match image.sample_type {
        SampleType::Depth => "depth",
        SampleType::Int => "sint",
        SampleType::Uint => "uint",
        _ => "float",
    };
    json!({
        "dimension": dimension,
        "multisampled": matches!(image.dimension, Dimension::Texture2DMs | Dimension::Texture2DMsArray),
        "sample_type": sample_type,
        "components": image.components,
        "sampled": image.is_sampled,
        "format": image.format.map(|format| format.name()),
    })
}

fn buffer(buffer: &Buffer) -> Value {
    json!({ "size": buffer.size, "structured": buffer.is_structured, "contents": buffer.ty.as_ref().map(contents) })
}

fn push_constants(range: &PushConstants) -> Value {
    json!({
        "name": range.name,
        "stages": list(&range.stages, stage),
        "offset": range.offset,
        "size": range.size,
        "buffer": buffer(&range.buffer),
    })
}

fn attribute(attribute: &Attribute) -> Value {
    json!({
        "name": attribute.name,
        "semantic": attribute.semantic,
        "semantic_index": attribute.semantic_index,
        "location": attribute.location,
        "format": attribute.format(),
    })
}

fn contents(ty: &Type) -> Value {
    let mut value = match ty {
        Type::Scalar(scalar) => json!({ "scalar": scalar.name() }),
        Type::Vector(scalar, components) => {
            json!({ "scalar": scalar.name(), "components": components })
        }
        Type::Matrix(matrix) => json!({
            "scalar": matrix.scalar.name(),
            "rows": matrix.rows,
            "columns": matrix.columns,
            "row_major": matrix.is_row_major,
            "matrix_stride": matrix.stride,
        }),
        Type::Array(array) => {
            json!({ "length": array.length, "array_stride": array.stride, "element": contents(&array.element) })
        }
        Type::Struct(declared) => json!({ "members": list(&declared.members, member) }),
        _ => json!({}),
    };
    (value["type"], value["size"]) = (ty.to_string().into(), ty.size().into());
    value
}

fn member(member: &Member) -> Value {
    let mut value = contents(&member.ty);
    (value["name"], value["offset"]) = (member.name.as_str().into(), member.offset.into());
    value
}
