//! FXC's options, and which of them a word names.

use std::fmt::Write;
use std::path::PathBuf;

use ferrofx::CompileFlags as Flags;
use ferrofx::container::Part;

use super::arguments::Arguments;

pub enum Action {
    Flag(Flags),
    /// Replaces any earlier optimisation level.
    Level(Flags),
    Strip(Part),
    Set(fn(&mut Arguments)),
    Text(&'static str, fn(&mut Arguments, String)),
    /// A file or directory to read.
    Input(fn(&mut Arguments, PathBuf)),
    Output(fn(&mut Arguments, PathBuf)),
    /// An output whose name may be left out.
    Listing(fn(&mut Arguments, PathBuf)),
    NotImplemented,
}

use Action::*;

pub const LEVELS: Flags = Flags::OPTIMIZATION_LEVEL0.union(Flags::OPTIMIZATION_LEVEL3);

/// Name, action, and line of help.
type Row = (&'static str, Action, &'static str);

#[rustfmt::skip]
const OPTIONS: &[Row] = &[
    ("?", Set(|it| it.wants_help = true), "print this text"),
    ("help", Set(|it| it.wants_help = true), "the same"),
    ("nologo", Set(|it| it.hides_logo = true), "print no banner"),
    ("T", Text("profile", |it, text| it.profile = Some(text)), "stage and model; vs_2_0 unless given"),
    ("E", Text("name", |it, text| it.entry = Some(text)), "entry point; main unless given"),
    ("D", Text("name=value", |it, text| it.defines.push(crate::define(&text))), "define a macro"),
    ("I", Input(|it, path| it.includes.push(path)), "look for includes in this directory"),
    ("Vi", Set(|it| it.shows_includes = true), "print the includes that were read"),
    ("Od", Flag(Flags::SKIP_OPTIMIZATION), "keep each statement and variable for a debugger"),
    ("O0", Level(Flags::OPTIMIZATION_LEVEL0), "optimisation level 0"),
    ("O1", Level(Flags::empty()), "level 1, the default"),
    ("O2", Level(LEVELS), "level 2"),
    ("O3", Level(Flags::OPTIMIZATION_LEVEL3), "level 3"),
    ("Op", Flag(Flags::NO_PRESHADER), "no preshaders in effects"),
    ("WX", Flag(Flags::WARNINGS_ARE_ERRORS), "treat warnings as errors"),
    ("Vd", Flag(Flags::SKIP_VALIDATION), "skip validation"),
    ("Zi", Flag(Flags::DEBUG), "write debug information"),
    ("Zss", Flag(Flags::DEBUG_NAME_FOR_SOURCE), "name debug information by the source"),
    ("Zsb", Flag(Flags::DEBUG_NAME_FOR_BINARY), "name debug information by the binary"),
    ("Zpr", Flag(Flags::PACK_MATRIX_ROW_MAJOR), "pack matrices by rows"),
    ("Zpc", Flag(Flags::PACK_MATRIX_COLUMN_MAJOR), "pack matrices by columns"),
    ("Gpp", Flag(Flags::PARTIAL_PRECISION), "use partial precision"),
    ("Gfa", Flag(Flags::AVOID_FLOW_CONTROL), "avoid flow control"),
    ("Gfp", Flag(Flags::PREFER_FLOW_CONTROL), "prefer flow control"),
    ("Ges", Flag(Flags::ENABLE_STRICTNESS), "refuse Direct3D 9's syntax"),
    ("Gec", Flag(Flags::ENABLE_BACKWARDS_COMPATIBILITY), "allow Direct3D 9's syntax"),
    ("LD", Flag(Flags::PIXEL_1.union(Flags::ENABLE_BACKWARDS_COMPATIBILITY)), "as /Gec, and compile for ps_1_1 to ps_1_4"),
    ("Gis", Flag(Flags::IEEE_STRICTNESS), "keep to IEEE 754"),
    ("Gch", Set(|it| it.effect_flags |= 1), "compile as a child effect"),
    ("Gdp", Set(|it| it.effect_flags |= 2), "allow slow operations in an effect"),
    ("res_may_alias", Flag(Flags::RESOURCES_MAY_ALIAS), "views may share memory"),
    ("all_resources_bound", Flag(Flags::ALL_RESOURCES_BOUND), "every resource will be bound"),
    ("enable_unbounded_descriptor_tables", Flag(Flags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES), "allow unbounded arrays"),
    ("Fo", Output(|it, path| it.object = Some(path)), "write the bytecode"),
    ("Fl", Output(|it, path| it.library = Some(path)), "write the library of a lib_ profile"),
    ("Fc", Listing(|it, path| it.listing = Some(path)), "write the listing; to NAME.cod unless given"),
    ("Fx", Listing(|it, path| it.hex_listing = Some(path)), "write the listing and the bytes in hexadecimal"),
    ("Fh", Output(|it, path| it.header = Some(path)), "write a C header"),
    ("Fe", Output(|it, path| it.errors = Some(path)), "write the messages"),
    ("Fd", Output(|it, path| it.debug_file = Some(path)), "write the PDB; to a folder, if the name ends in a slash"),
    ("Vn", Text("name", |it, text| it.variable = Some(text)), "name the header's array"),
    ("P", Output(|it, path| it.preprocessed = Some(path)), "only preprocess, to this file"),
    ("Cc", Set(|_| {}), "accepted; listings have no colour"),
    ("Ni", Set(|it| it.listing_options.numbers = true), "number the listing's instructions"),
    ("No", Set(|it| it.listing_options.offsets = true), "give byte offsets in the listing"),
    ("Lx", Set(|it| it.listing_options.hex_literals = true), "list literals in hexadecimal"),
    ("dumpbin", Set(|it| it.dumps_binary = true), "the input is bytecode"),
    ("compress", Set(|it| it.compresses = true), "pack all the files, which are bytecode, into one set"),
    ("decompress", Set(|it| it.decompresses = true), "unpack the first file into the others"),
    ("Qstrip_reflect", Strip(Part::Reflection), "leave out reflection data"),
    ("Qstrip_debug", Strip(Part::Debug), "leave out debug information"),
    ("Qstrip_priv", Strip(Part::Private), "leave out private data"),
    ("Qstrip_rootsignature", Strip(Part::RootSignature), "leave out the root signature"),
    ("setprivate", Input(|it, path| it.set_private = Some(path)), "add this file as private data"),
    ("getprivate", Output(|it, path| it.get_private = Some(path)), "write the private data"),
    ("setrootsignature", Input(|it, path| it.set_root = Some(path)), "add this root signature"),
    ("verifyrootsignature", Input(|it, path| it.verify_root = Some(path)), "check against this root signature"),
    ("extractrootsignature", Set(|it| it.extract_root_at = Some(it.inputs.len())), "write only the root signature"),
    ("force_rootsig_ver", Text("profile", |it, text| it.root_version = Some(text)), "rootsig_1_0 or rootsig_1_1"),
    ("shtemplate", NotImplemented, "template shaders"),
    ("mergeUAVs", NotImplemented, "template shaders"),
    ("matchUAVs", NotImplemented, "template shaders"),
];

pub fn help() -> String {
    let mut text = String::from(
        "Usage: fxc <options> <file>\n\nOptions start with / or -. @<file> reads more.\n\n",
    );
    for (name, action, about) in OPTIONS {
        let form = match action {
            NotImplemented => continue,
            Text(value, _) => format!("{name} <{value}>"),
            Input(_) | Output(_) => format!("{name} <path>"),
            Listing(_) => format!("{name} [<path>]"),
            Flag(_) | Level(_) | Strip(_) | Set(_) => name.to_string(),
        };
        let _ = writeln!(text, "  /{form:28} {about}");
    }
    text
}

/// The option with the longest name that fits `text`, and the value joined to it, perhaps by a colon.
/// Letter case does not matter.
pub fn find(text: &str) -> Option<(&'static Row, &str)> {
    let text = if text == "-help" { "help" } else { text };
    let fits = |row: &'static Row| {
        let (head, value) = text.split_at_checked(row.0.len())?;
        let takes_value = matches!(row.1, Text(..) | Input(_) | Output(_) | Listing(_));
        if let Some(value) = value.strip_prefix(':').filter(|_| takes_value) {
            return head.eq_ignore_ascii_case(row.0).then_some((row, value));
        }
        let fits = head.eq_ignore_ascii_case(row.0)
            && (value.is_empty() || is_joined_value(row, head, value));
        fits.then_some((row, value))
    };
    OPTIONS.iter().filter_map(fits).min_by_key(|(_, value)| value.len())
}

/// Whether `value` belongs to the option spelled `head`, or the two are one unknown option, as
/// `/pedantic`, `/debug` and `/force_all` are.
fn is_joined_value((name, action, _): &Row, head: &str, value: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let looks_like_path = value.contains(['.', '/', '\\']);
    let is_as_documented = head == *name;
    match (*name, action) {
        ("T", _) => {
            value.contains(|letter: char| letter.is_ascii_digit())
                && !value.contains(['-', '=', '/'])
        }
        ("E" | "Vn", _) => value.chars().all(|letter| is_in_name(letter) || letter == ':'),
        ("D", _) => {
            let macro_name = value.split(['=', '(']).next().unwrap_or_default();
            let is_word = value.chars().all(|letter| letter.is_lowercase() || letter == '_');
            macro_name.trim().chars().all(is_in_name) && (is_as_documented || !is_word)
        }
        ("I", _) => is_as_documented || looks_like_path || ferrofx::native_path(value).is_dir(),
        ("Fl", _) => is_as_documented || looks_like_path,
        ("force_rootsig_ver", _) => value.starts_with("rootsig"),
        (_, Input(_) | Output(_) | Listing(_)) => {
            looks_like_path || is_as_documented && name.starts_with('F')
        }
        _ => false,
    }
}
