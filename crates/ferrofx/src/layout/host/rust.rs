//! Prints host structs for Rust.

use std::fmt::Write;

use super::{Definition, Element, Field, Scalar, Shape};

/// It has no inner attribute and no `use`, so that `include!` takes it anywhere.
pub(super) fn print(definitions: &[Definition]) -> String {
    let structs = definitions.iter().map(|definition| structure(definition, definitions));
    String::from("// Written by ferrofx. Do not edit.\n") + &structs.collect::<String>()
}

fn structure(definition: &Definition, definitions: &[Definition]) -> String {
    let Definition { name, fields, size, alignment, is_packed } = definition;
    let (mut members, mut zeros, mut offsets) = (String::new(), String::new(), String::new());
    for Field { name: field, offset, shape, note } in fields {
        let (ty, zero) = type_and_zero(shape, definitions);
        if let Some(note) = note {
            _ = writeln!(members, "    // {note}");
            _ = writeln!(
                offsets,
                "    assert!(core::mem::offset_of!({name}, {field}) == {offset});"
            );
        }
        _ = writeln!(members, "    pub {field}: {ty},");
        _ = writeln!(zeros, "            {field}: {zero},");
    }
    let packing = if *is_packed { format!(", packed({alignment})") } else { String::new() };
    format!(
        "
#[repr(C{packing})]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case, clippy::all)]
pub struct {name} {{
{members}}}

impl Default for {name} {{
    fn default() -> Self {{
        Self {{
{zeros}        }}
    }}
}}

const _: () = {{
    assert!(core::mem::size_of::<{name}>() == {size});
{offsets}}};
"
    )
}

/// Rust has no default for an array of over 32 elements, so the zero is written out.
fn type_and_zero(shape: &Shape, definitions: &[Definition]) -> (String, String) {
    let (ty, zero) = match shape.element {
        Element::Byte => ("u8", "0"),
        Element::Scalar(Scalar::Int16) => ("i16", "0"),
        Element::Scalar(Scalar::Int32) => ("i32", "0"),
        Element::Scalar(Scalar::Int64) => ("i64", "0"),
        Element::Scalar(Scalar::Uint16 | Scalar::Float16) => ("u16", "0"),
        Element::Scalar(Scalar::Uint32 | Scalar::Bool) => ("u32", "0"),
        Element::Scalar(Scalar::Uint64) => ("u64", "0"),
        Element::Scalar(Scalar::Float32) => ("f32", "0.0"),
        Element::Scalar(Scalar::Float64) => ("f64", "0.0"),
        Element::Struct(index) => (&*definitions[index].name, "Default::default()"),
    };
    let repeat = |inner: String, length| format!("[{inner}; {length}]");
    let around = |element: &str| shape.lengths.iter().rev().fold(element.into(), repeat);
    (around(ty), around(zero))
}
