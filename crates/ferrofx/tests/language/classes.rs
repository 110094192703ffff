//! Every class of type in every format that describes types, against what FXC writes.
//!
//! A row of `tests/effects/classes.tsv` declares `x`, gives a statement that uses it, and then has
//! one cell for each of [`FORMATS`]: `error`, `-` if `x` is left out, or its description.

use ferrofx::ListingOptions;
use ferrofx_d3d::effect::{fx2, fx4};

use crate::{compile, folder};

const FORMATS: [&str; 5] = ["ps_3_0 1000", "ps_5_0 1000", "fx_2_0", "fx_4_0", "fx_5_0"];

type Describe = fn(&[u8]) -> Option<String>;

/// The lines about `x` in the listing of a constant table or of reflection data.
fn reflected(bytes: &[u8]) -> Option<String> {
    let listing = ferrofx::disassemble(bytes, &ListingOptions::default()).unwrap();
    let header = listing.lines().map_while(|line| line.strip_prefix("//"));
    let lines = header.map(|line| line.split_whitespace().collect::<Vec<_>>());
    let is_x = |word: &&str| ["x", "x;"].contains(word) || word.starts_with("x[");
    let words: Vec<_> = lines.filter(|words| words.iter().take(3).any(is_x)).flatten().collect();
    (!words.is_empty()).then(|| words.join(" "))
}

fn in_fx2(bytes: &[u8]) -> Option<String> {
    let ty = fx2::Effect::read(bytes).unwrap().parameters.pop()?.variable.ty;
    let [first, second] = ty.size;
    Some(format!(
        "type {} class {} [{}] {first}x{second}",
        ty.base as u32, ty.class as u32, ty.elements
    ))
}

fn in_fx4(bytes: &[u8]) -> Option<String> {
    let fx4::Effect { local, interfaces, .. } = fx4::Effect::read(bytes).unwrap();
    let numeric = local.buffers.into_iter().flat_map(|buffer| buffer.variables);
    let ty = numeric.chain(local.objects).chain(interfaces).next()?.ty;
    let detail = match ty.class {
        fx4::Class::Numeric { shape, scalar, is_column_major, .. } => {
            format!("numeric {} {} {}", shape as u32, scalar as u32, u32::from(is_column_major))
        }
        fx4::Class::Object(object) => format!("object {}", object as u32),
        fx4::Class::Struct { members, .. } => format!("struct {}", members.len()),
        fx4::Class::Interface => "interface".into(),
    };
    Some(format!(
        "{} [{}] {} {} {} {detail}",
        ty.name, ty.elements, ty.bytes, ty.stride, ty.packed_bytes
    ))
}

fn cell(format: &str, declaration: &str, usage: &str) -> String {
    let (rest, describe): (String, Describe) = match format {
        "fx_2_0" => ("technique {}".into(), in_fx2),
        "fx_4_0" | "fx_5_0" => (String::new(), in_fx4),
        _ => {
            (format!("float4 main() : SV_Target {{ float4 o = 0; {usage}; return o; }}"), reflected)
        }
    };
    match compile(&format!("// {format}\n{declaration};\n{rest}")) {
        Ok(output) => describe(&output.value).unwrap_or("-".into()),
        Err(error) if error.messages.iter().any(|it| it.location.is_some()) => "error".into(),
        Err(error) => format!("an error without a place: {error}"),
    }
}

#[test]
fn each_class_is_written_as_fxc_writes_it() {
    let table = std::fs::read_to_string(folder("effects/classes.tsv")).unwrap();
    let mut failures = Vec::new();
    for row in table.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        assert_eq!(cells.len(), 2 + FORMATS.len(), "{row}");
        for (format, expected) in FORMATS.iter().zip(&cells[2..]) {
            let found = cell(format, cells[0], cells[1]);
            if found != *expected {
                failures.push(format!("{} in {format}: `{found}`, not `{expected}`", cells[0]));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
