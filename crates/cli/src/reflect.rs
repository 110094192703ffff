//! `ferrofx reflect`: a shader's interface as tables or as JSON.

use ferrofx::reflection::{Binding, Element, Reflection, Variable};
use serde_json::{Value, json};

use crate::targets::{BoundResource, register_name};

pub fn json(shader: &Reflection, places: &[BoundResource]) -> String {
    let elements = |elements: &[Element]| elements.iter().map(element_json).collect::<Value>();
    let buffers = shader.buffers.iter().map(|buffer| {
        let variables: Value = buffer.variables.iter().map(variable_json).collect();
        json!({ "name": buffer.name, "size": buffer.size, "variables": variables })
    });
    let value = json!({
        "profile": shader.profile.to_string(),
        "instructions": shader.instructions,
        "thread_group": shader.thread_group,
        "inputs": elements(&shader.inputs),
        "outputs": elements(&shader.outputs),
        "patch_constants": elements(&shader.patch_constants),
        "bindings": shader.bindings.iter().map(binding_json).collect::<Value>(),
        "target_bindings": places.iter().map(place_json).collect::<Value>(),
        "buffers": buffers.collect::<Value>(),
    });
    format!("{value:#}\n")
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

fn place_json(BoundResource { name, register, table, index }: &BoundResource) -> Value {
    json!({ "name": name, "register": register, "table": table, "index": index })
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

fn lanes(mask: u8) -> String {
    "xyzw"
        .chars()
        .enumerate()
        .filter(|(lane, _)| mask >> lane & 1 != 0)
        .map(|lane| lane.1)
        .collect()
}

pub fn tables(shader: &Reflection, places: &[BoundResource]) -> String {
    let mut text = format!("{}, {} instructions", shader.profile, shader.instructions);
    if let Some([x, y, z]) = shader.thread_group {
        text += &format!(", {x}x{y}x{z} threads");
    }
    text += "\n";
    let signatures = [
        ("Input", &shader.inputs),
        ("Output", &shader.outputs),
        ("Patch constant", &shader.patch_constants),
    ];
    for (title, elements) in signatures {
        text +=
            &table([title, "Register", "Type", "Mask", "Used"], elements.iter().map(element_row));
    }
    text +=
        &table(["Binding", "Register", "Count", "Kind"], shader.bindings.iter().map(binding_row));
    let places = places
        .iter()
        .map(|it| [&it.name, &it.register, &it.table, &it.index.to_string()].map(String::clone));
    text += &table(["In the target", "Register", "Table", "Index"], places);
    for buffer in &shader.buffers {
        let mut rows = Vec::new();
        variable_rows(&buffer.variables, "", &mut rows);
        let title = format!("{} ({} bytes)", buffer.name, buffer.size);
        text += &table([&title, "Type", "Offset", "Size", "Used"], rows.into_iter());
    }
    text
}

fn or_dash(value: Option<u32>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn element_row(element: &Element) -> [String; 5] {
    let name = format!("{}{}", element.semantic, element.index);
    [
        name,
        or_dash(element.register),
        element.component_type.into(),
        lanes(element.mask),
        lanes(element.used),
    ]
}

fn binding_row(binding: &Binding) -> [String; 4] {
    let register = register_name(binding.class, binding.register, binding.space);
    let traits = [
        Some(binding.kind),
        binding.dimension,
        binding.is_globally_coherent.then_some("globally coherent"),
        binding.is_rasterizer_ordered.then_some("rasterizer ordered"),
    ];
    let count = binding.count.map_or("unbounded".into(), |count| count.to_string());
    [
        binding.name.clone(),
        register,
        count,
        traits.into_iter().flatten().collect::<Vec<_>>().join(", "),
    ]
}

fn variable_rows(variables: &[Variable], indent: &str, rows: &mut Vec<[String; 5]>) {
    for variable in variables {
        let elements = variable.elements.map(|count| format!("[{count}]")).unwrap_or_default();
        rows.push([
            format!("{indent}{}", variable.name),
            format!("{}{elements}", variable.type_name),
            variable.offset.to_string(),
            or_dash(variable.size),
            if variable.is_used { "yes" } else { "no" }.into(),
        ]);
        variable_rows(&variable.members, &format!("{indent}  "), rows);
    }
}

/// Nothing, if there are no rows. Names come from the file, so control characters are escaped.
fn table<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = std::iter::once(titles.map(String::from)).chain(rows);
    let rows: Vec<_> = rows.map(|row| row.map(|cell| cell.escape_debug().to_string())).collect();
    if rows.len() == 1 {
        return String::new();
    }
    let widest = |column| rows.iter().map(|row: &[String; N]| String::len(&row[column])).max();
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or(0).min(60));
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("\n{}", cells.trim_end())
    };
    rows.iter().map(line).collect::<String>() + "\n"
}
