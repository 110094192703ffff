//! A library of `lib_4_0` to `lib_5_0`: its names, and then each function as a shader is listed.

use std::fmt::{self, Write};

use super::interface::columns;
use super::{Request, Text, annotated_code, header, too_long};
use crate::library::{Function, Library};
use crate::sm1::level9::Role;
use crate::{Container, Result, Tag};

pub(super) fn list(container: &Container<'_>, request: &Request) -> Result<String> {
    let (library, mut out) = (Library::read(container)?, Text::default());
    names(&mut out, &library).map_err(too_long)?;
    let chunks = container.chunks.iter().filter(|chunk| chunk.tag == Tag::LIBF);
    for (function, &chunk) in library.functions.iter().zip(chunks) {
        if !request.options.code_only {
            interface(&mut out, function).map_err(too_long)?;
        }
        annotated_code(&mut out, &function.shader, &Container::read_within(chunk)?, request)
            .map_err(too_long)?;
    }
    Ok(out.0)
}

fn names(out: &mut Text, Library { creator, flags, functions }: &Library) -> fmt::Result {
    writeln!(out, "//\n// Library:  flags {flags:x}, {} functions:", functions.len())?;
    for (number, function) in functions.iter().enumerate() {
        writeln!(out, "// {number:3}  {}", function.name)?;
    }
    writeln!(out, "//\n// Created by:  {creator}\n//")
}

fn interface(out: &mut Text, function: &Function) -> fmt::Result {
    header(out, &function.shader)?;
    parameters(out, function)?;
    function.level_9.iter().try_for_each(|level_9| write!(out, "{}", level_9.listing(Role::Level9)))
}

fn parameters(out: &mut Text, function: &Function) -> fmt::Result {
    let (result, count) =
        (if function.has_result() { "yes" } else { "no" }, function.parameters.len() - 1);
    writeln!(
        out,
        "//\n// Function parameter signature (return: {result}, parameters: {count}):\n//"
    )?;
    let titles = "In 1st,Num,Mask Out 1st,Num,Mask";
    writeln!(out, "// {:20} {:20} {titles} {:30} ", "Name", "SemanticName", "Type")?;
    writeln!(out, "// {0:-<20} {0:-<20} {0:-<15} {0:-<16} {0:-<30} ", "")?;
    for parameter in &function.parameters {
        let (name, ty) = (&parameter.name, parameter.ty);
        let registers = |file: char, first: Option<u32>| {
            let cells =
                |first| format!("{file}{first:<3} {:2}   {}", ty.registers(), columns(ty.mask()));
            first.map(cells).unwrap_or_default()
        };
        let inputs = registers('v', parameter.first_input);
        let outputs = registers('o', parameter.first_output);
        let semantic = parameter.semantic.as_deref().unwrap_or_default();
        let typed = format!("{} {ty}", parameter.direction());
        writeln!(
            out,
            "// {name:20} {semantic:20} {inputs:>15} {outputs:>16} {}",
            typed.trim_start()
        )?;
    }
    out.write_str("//\n")
}
