//! `ferrofx reflect`: a shader's interface as tables or as JSON.

use ferrofx::layout::{Layout, Resource, Table};
use ferrofx::reflection::{Binding, Element, Function, Reflection, Variable};
use ferrofx_json::{descriptor_type, lanes};
use serde_json::{Value, json};

/// A pair, or a shader that has no bytecode, has only the layout.
pub fn json(shader: Option<&Reflection>, layout: Option<&Layout>) -> String {
    let mut value = shader.map_or_else(|| json!({}), ferrofx_json::reflection);
    let places = layout.into_iter().flat_map(|layout| &layout.resources);
    value["target_bindings"] =
        places.filter(|it| it.binding.table != Table::Registers).map(place_json).collect();
    value["layout"] = layout.map(ferrofx_json::layout).into();
    format!("{value:#}\n")
}

pub fn library_json(functions: &[Function]) -> String {
    let function = |function: &Function| {
        let parameters = function.parameters.iter().map(|it| {
            json!({ "name": it.name, "direction": it.direction, "type": it.type_name, "semantic": it.semantic })
        });
        let (mut value, mut parameters) =
            (ferrofx_json::reflection(&function.interface), parameters);
        value["name"] = function.name.as_str().into();
        value["result"] = parameters.next().into();
        value["parameters"] = parameters.collect();
        value
    };
    format!("{:#}\n", json!({ "functions": functions.iter().map(function).collect::<Value>() }))
}

pub fn library_tables(functions: &[Function]) -> String {
    let function = |function: &Function| {
        let rows = function.parameters.iter().map(|it| {
            [
                it.name.clone(),
                it.direction.into(),
                it.type_name.clone(),
                it.semantic.clone().unwrap_or_default(),
            ]
        });
        let parameters = table(["Parameter", "Direction", "Type", "Semantic"], rows);
        format!(
            "{}: {}{parameters}",
            function.name.escape_debug(),
            direct3d_tables(&function.interface)
        )
    };
    functions.iter().map(function).collect::<Vec<_>>().join("\n")
}

fn place_json(resource: &Resource) -> Value {
    let (table, index) = (resource.binding.table.to_string(), resource.binding.index);
    json!({ "name": resource.name, "register": registers(resource), "table": table, "index": index })
}

/// A texture that is joined to a sampler has both.
fn registers(resource: &Resource) -> String {
    let sampler = resource.sampler.as_ref().map(|sampler| format!(" {}", sampler.register));
    resource.register.to_string() + &sampler.unwrap_or_default()
}

pub fn tables(shader: Option<&Reflection>, layout: Option<&Layout>) -> String {
    let is_new = |it: &&Resource| shader.is_none() || it.binding.table != Table::Registers;
    let places = layout.into_iter().flat_map(|layout| &layout.resources).filter(is_new).map(|it| {
        let stages = Vec::from_iter(it.stages.iter().map(|stage| stage.prefix())).join(" ");
        let [table, index] = [it.binding.table.to_string(), it.binding.index.to_string()];
        [it.name.clone(), registers(it), table, index, descriptor_type(it.kind), stages]
    });
    let places = table(["In the target", "Register", "Table", "Index", "Type", "Stages"], places);
    shader.map(direct3d_tables).unwrap_or_default() + &places
}

fn direct3d_tables(shader: &Reflection) -> String {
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
    let register = match binding.space {
        0 => format!("{}{}", binding.class, binding.register),
        space => format!("{}{},space{space}", binding.class, binding.register),
    };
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
