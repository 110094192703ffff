//! Direct3D's own reflection data.

use ferrofx::reflection::{Binding, Element, Reflection, Variable};
use serde_json::{Value, json};

pub fn reflection(shader: &Reflection) -> Value {
    let elements = |elements: &[Element]| elements.iter().map(element_json).collect::<Value>();
    let buffers = shader.buffers.iter().map(|buffer| {
        let variables: Value = buffer.variables.iter().map(variable_json).collect();
        json!({ "name": buffer.name, "size": buffer.size, "variables": variables })
    });
    json!({
        "profile": shader.profile.to_string(),
        "instructions": shader.instructions,
        "thread_group": shader.thread_group,
        "inputs": elements(&shader.inputs),
        "outputs": elements(&shader.outputs),
        "patch_constants": elements(&shader.patch_constants),
        "bindings": shader.bindings.iter().map(binding_json).collect::<Value>(),
        "buffers": buffers.collect::<Value>(),
    })
}

fn element_json(element: &Element) -> Value {
    json!({
        "semantic": element.semantic,
        "index": element.index,
        "register": element.register,
        "type": element.component_type,
        "mask": lanes(element.mask),
        "used": lanes(element.used),
        "stream": element.stream,
    })
}

fn binding_json(binding: &Binding) -> Value {
    json!({
        "name": binding.name,
        "kind": binding.kind,
        "dimension": binding.dimension,
        "class": binding.class,
        "register": binding.register,
        "space": binding.space,
        "count": binding.count,
        "stride": binding.stride,
        "globally_coherent": binding.is_globally_coherent,
        "rasterizer_ordered": binding.is_rasterizer_ordered,
    })
}

fn variable_json(variable: &Variable) -> Value {
    json!({
        "name": variable.name,
        "type": variable.type_name,
        "elements": variable.elements,
        "offset": variable.offset,
        "size": variable.size,
        "used": variable.is_used,
        "default": variable.default,
        "members": variable.members.iter().map(variable_json).collect::<Value>(),
    })
}

/// A mask of components, as in `xyw`.
pub fn lanes(mask: u8) -> String {
    "xyzw"
        .chars()
        .enumerate()
        .filter(|(lane, _)| mask >> lane & 1 != 0)
        .map(|lane| lane.1)
        .collect()
}
