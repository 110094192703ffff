//! The source line of each line of a listing.
//!
//! Unless the caller asked for debug information, the listing has none. So the shader is compiled again with it, which
//! changes no instruction, and the instructions of the two listings are paired off in order. If they differ after all,
//! there are no lines, and never wrong ones.

use std::collections::HashMap;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Place {
    file: String,
    line: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Listing {
    /// Shader models 1 to 5.1, with `#line`.
    Direct3d,
    /// DXIL and the IR for AMD's GPUs, with `!dbg`.
    Llvm,
    /// With `OpLine` or `DebugLine`.
    Spirv,
}

struct Instruction<'a> {
    /// Its line in the listing, from 0.
    index: usize,
    /// The part of its text that debug information leaves as it is.
    key: &'a str,
    place: Option<Place>,
}

impl Listing {
    pub fn of_assembly(text: &str) -> Listing {
        let is_llvm = text.lines().any(|line| line.starts_with("target triple"));
        if is_llvm { Listing::Llvm } else { Listing::Direct3d }
    }

    fn instructions(self, text: &str) -> Vec<Instruction<'_>> {
        match self {
            Listing::Direct3d => direct3d(text),
            Listing::Llvm => llvm(text),
            Listing::Spirv => spirv(text),
        }
    }
}

/// One entry for each line of `shown`.
pub(crate) fn places(format: Listing, shown: &str, annotated: &str) -> Option<Vec<Option<Place>>> {
    let (own, located) = (format.instructions(shown), format.instructions(annotated));
    if !own.iter().map(|it| it.key).eq(located.iter().map(|it| it.key)) {
        return None;
    }
    let mut places = vec![None; shown.lines().count()];
    for (own, located) in own.iter().zip(located) {
        places[own.index] = located.place.filter(|it| it.line != 0);
    }
    places.iter().any(Option::is_some).then_some(places)
}

/// What comes before the first of these marks.
fn before<'a>(text: &'a str, marks: &[&str]) -> &'a str {
    text[..marks.iter().filter_map(|it| text.find(it)).min().unwrap_or(text.len())].trim()
}

fn unquoted(text: &str) -> Option<&str> {
    Some(text.split_once('"')?.1.rsplit_once('"')?.0)
}

fn direct3d(text: &str) -> Vec<Instruction<'_>> {
    let (mut instructions, mut file, mut number) = (Vec::new(), "", None);
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let key = before(line, &["//"]);
        if let Some(directive) = line.strip_prefix("#line ") {
            number = before(directive, &[" "]).parse().ok();
            file = unquoted(directive).unwrap_or(file);
        } else if line.to_ascii_lowercase().starts_with("// approximately") {
            // One shader of an effect, or one half of `level_9`, ends here.
            number = None;
        } else if !key.is_empty() {
            let is_declaration = ["dcl", "def ", "hs_"].iter().any(|it| key.starts_with(it));
            let line = number.filter(|_| !is_declaration);
            let place = line.map(|line| Place { file: file.into(), line });
            instructions.push(Instruction { index, key, place });
        }
    }
    instructions
}

fn llvm(text: &str) -> Vec<Instruction<'_>> {
    let nodes = text.lines().filter(|it| it.starts_with('!')).filter_map(|it| it.split_once(" = "));
    let nodes: HashMap<_, _> = nodes.collect();
    let (mut instructions, mut is_in_function) = (Vec::new(), false);
    for (index, line) in text.lines().enumerate() {
        is_in_function = line.starts_with("define ") || is_in_function && line != "}";
        if is_in_function && line.starts_with(' ') && !line.contains("@llvm.dbg.") {
            let place = llvm_place(line, &nodes);
            instructions.push(Instruction {
                index,
                key: before(line, &[", !", " ;", " #"]),
                place,
            });
        }
    }
    instructions
}

fn llvm_place<'a>(line: &'a str, nodes: &HashMap<&str, &'a str>) -> Option<Place> {
    // A node is written in place, or named by its number.
    let node = |text: &'a str, label: &str| {
        let value = text.split_once(label)?.1;
        Some(nodes.get(before(value, &[",", ")", " "])).copied().unwrap_or(value))
    };
    let location = node(line, "!dbg ")?;
    let file = node(node(location, "scope: ")?, "file: ")?;
    Some(Place {
        file: llvm_string(file.split('"').nth(1)?),
        line: before(location.split_once("line: ")?.1, &[",", ")"]).parse().ok()?,
    })
}

/// Undoes escapes such as `\C3`.
fn llvm_string(escaped: &str) -> String {
    let mut pieces = escaped.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|it| it.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}

/// The numbers of instructions in `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_SOURCE: &str = "35";
const DEBUG_LINE: &str = "103";
const DEBUG_NO_LINE: &str = "104";

fn spirv(text: &str) -> Vec<Instruction<'_>> {
    // The text of each string and constant, and the name of each source.
    let mut values: HashMap<&str, &str> = HashMap::new();
    let (mut place, mut debug_set, mut is_in_function) = (None, None, false);
    let mut instructions = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let definition = line.split_once(" = ").filter(|_| line.starts_with('%'));
        let (result, operation) = definition.unwrap_or(("", line));
        let value = |id: &str| values.get(id).copied();
        match operation.split(' ').take(6).collect::<Vec<_>>()[..] {
            ["OpString", ..] => values.extend(unquoted(operation).map(|it| (result, it))),
            ["OpConstant", _, number] => _ = values.insert(result, number),
            ["OpExtInstImport", name] if name.contains("DebugInfo") => debug_set = Some(result),
            ["OpExtInst", _, set, ref rest @ ..] if Some(set) == debug_set => match *rest {
                [DEBUG_SOURCE, name, ..] => values.extend(value(name).map(|it| (result, it))),
                [DEBUG_LINE, source, line] => place = spirv_place(value(source), value(line)),
                [DEBUG_NO_LINE] => place = None,
                _ => {}
            },
            ["OpLine", file, line, _] => place = spirv_place(value(file), Some(line)),
            ["OpNoLine" | "OpLabel"] => place = None,
            ["OpFunction", ..] => (place, is_in_function) = (None, true),
            ["OpFunctionEnd"] => is_in_function = false,
            [key, ..] if is_in_function => {
                instructions.push(Instruction { index, key, place: place.clone() });
            }
            _ => {}
        }
    }
    instructions
}

fn spirv_place(escaped_file: Option<&str>, line: Option<&str>) -> Option<Place> {
    let file = escaped_file?.replace(r#"\""#, "\"").replace(r"\\", r"\");
    Some(Place { file, line: line?.parse().ok()? })
}
