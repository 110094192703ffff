//! Prints host structs for C and C++.

use std::fmt::Write;

use super::{Definition, Element, Field, Scalar};

const PROLOGUE: &str = "\
// Written by ferrofx. Do not edit.

#include <stddef.h>
#include <stdint.h>

#ifndef FERROFX_ASSERT
#ifdef __cplusplus
#define FERROFX_ASSERT(condition) static_assert(condition, #condition)
#else
#define FERROFX_ASSERT(condition) _Static_assert(condition, #condition)
#endif
#endif
";

/// Each struct has a guard of its own, which is made from its text. So the headers of shaders that share a buffer
/// can be included together, and the compiler reports those that disagree about it.
pub(super) fn print(definitions: &[Definition]) -> String {
    let mut header = String::from(PROLOGUE);
    for definition in definitions {
        let text = structure(definition, definitions);
        let guard = format!("FERROFX_STRUCT_{:016X}", fnv_1a(&text));
        _ = write!(header, "\n#ifndef {guard}\n#define {guard}\n{text}#endif\n");
    }
    header
}

fn structure(definition: &Definition, definitions: &[Definition]) -> String {
    let Definition { name, fields, size, alignment, is_packed } = definition;
    let members: String = fields.iter().map(|field| member(field, definitions)).collect();
    let mut text = format!("typedef struct {name} {{\n{members}}} {name};\n");
    if *is_packed {
        text = format!("#pragma pack(push, {alignment})\n{text}#pragma pack(pop)\n");
    }
    _ = writeln!(text, "FERROFX_ASSERT(sizeof({name}) == {size});");
    for Field { name: field, offset, .. } in fields.iter().filter(|field| field.note.is_some()) {
        _ = writeln!(text, "FERROFX_ASSERT(offsetof({name}, {field}) == {offset});");
    }
    text
}

fn member(Field { name, shape, note, .. }: &Field, definitions: &[Definition]) -> String {
    let element = match shape.element {
        Element::Byte => "uint8_t",
        Element::Scalar(Scalar::Bool | Scalar::Uint32) => "uint32_t",
        Element::Scalar(Scalar::Int32) => "int32_t",
        Element::Scalar(Scalar::Float16) => "uint16_t",
        Element::Scalar(scalar) => scalar.name(),
        // With its tag, as in C++ a member may hide the type's name.
        Element::Struct(index) => &format!("struct {}", definitions[index].name),
    };
    let lengths: String = shape.lengths.iter().map(|length| format!("[{length}]")).collect();
    let note = note.as_ref().map(|note| format!(" // {note}")).unwrap_or_default();
    format!("    {element} {name}{lengths};{note}\n")
}

/// A hash that no release of Rust changes.
fn fnv_1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
