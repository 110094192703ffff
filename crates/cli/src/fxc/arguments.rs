//! FXC's command line.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use ferrofx::container::Part;
use ferrofx::{CompileFlags as Flags, ListingOptions};

use crate::{Result, files, refusal};

const RESPONSE_FILE_DEPTH: usize = 8;

#[derive(Default)]
pub struct Arguments {
    pub inputs: Vec<PathBuf>,
    pub response_files: Vec<PathBuf>,
    pub profile: Option<String>,
    pub entry: Option<String>,
    pub defines: Vec<(String, String)>,
    pub includes: Vec<PathBuf>,
    pub flags: Flags,
    pub effect_flags: u32,
    pub root_version: Option<String>,
    pub object: Option<PathBuf>,
    pub listing: Option<PathBuf>,
    pub hex_listing: Option<PathBuf>,
    pub header: Option<PathBuf>,
    pub errors: Option<PathBuf>,
    pub preprocessed: Option<PathBuf>,
    pub variable: Option<String>,
    pub listing_options: ListingOptions,
    pub stripped: Vec<Part>,
    pub set_private: Option<PathBuf>,
    pub get_private: Option<PathBuf>,
    pub set_root: Option<PathBuf>,
    pub verify_root: Option<PathBuf>,
    /// How many inputs came before `/extractrootsignature`.
    extract_root_at: Option<usize>,
    pub extracts_root: bool,
    pub wants_debug_file: bool,
    pub dumps_binary: bool,
    pub shows_includes: bool,
    pub hides_logo: bool,
    pub wants_help: bool,
}

enum Action {
    Flag(Flags),
    /// Replaces any earlier optimisation level.
    Level(Flags),
    Strip(Part),
    Set(fn(&mut Arguments)),
    Text(&'static str, fn(&mut Arguments, String)),
    File(fn(&mut Arguments, PathBuf)),
    NotImplemented,
}

use Action::*;

const LEVELS: Flags = Flags::OPTIMIZATION_LEVEL0.union(Flags::OPTIMIZATION_LEVEL3);

/// Name, action, and line of help.
#[rustfmt::skip]
const OPTIONS: &[(&str, Action, &str)] = &[
    ("?", Set(|it| it.wants_help = true), "print this text"),
    ("help", Set(|it| it.wants_help = true), "the same"),
    ("nologo", Set(|it| it.hides_logo = true), "print no banner"),
    ("T", Text("profile", |it, text| it.profile = Some(text)), "stage and model; vs_2_0 unless given"),
    ("E", Text("name", |it, text| it.entry = Some(text)), "entry point; main unless given"),
    ("D", Text("name=value", |it, text| it.defines.push(crate::define(&text))), "define a macro"),
    ("I", File(|it, path| it.includes.push(path)), "look for includes in this directory"),
    ("Vi", Set(|it| it.shows_includes = true), "print the includes that were read"),
    ("Od", Flag(Flags::SKIP_OPTIMIZATION), "mark the shader as not optimised"),
    ("O0", Level(Flags::OPTIMIZATION_LEVEL0), "optimisation level 0"),
    ("O1", Level(Flags::empty()), "level 1, the default"),
    ("O2", Level(LEVELS), "level 2"),
    ("O3", Level(Flags::OPTIMIZATION_LEVEL3), "level 3"),
    ("Op", Flag(Flags::NO_PRESHADER), "no preshaders in effects"),
    ("WX", Flag(Flags::WARNINGS_ARE_ERRORS), "treat warnings as errors"),
    ("Vd", Flag(Flags::SKIP_VALIDATION), "skip validation"),
    ("Zi", Flag(Flags::DEBUG), "ask for debug information, which bytecode does not get"),
    ("Zss", Flag(Flags::DEBUG_NAME_FOR_SOURCE), "name debug information by the source"),
    ("Zsb", Flag(Flags::DEBUG_NAME_FOR_BINARY), "name debug information by the binary"),
    ("Zpr", Flag(Flags::PACK_MATRIX_ROW_MAJOR), "pack matrices by rows"),
    ("Zpc", Flag(Flags::PACK_MATRIX_COLUMN_MAJOR), "pack matrices by columns"),
    ("Gpp", Flag(Flags::PARTIAL_PRECISION), "use partial precision"),
    ("Gfa", Flag(Flags::AVOID_FLOW_CONTROL), "avoid flow control"),
    ("Gfp", Flag(Flags::PREFER_FLOW_CONTROL), "prefer flow control"),
    ("Ges", Flag(Flags::ENABLE_STRICTNESS), "refuse Direct3D 9's syntax"),
    ("Gec", Flag(Flags::ENABLE_BACKWARDS_COMPATIBILITY), "allow Direct3D 9's syntax"),
    ("Gis", Flag(Flags::IEEE_STRICTNESS), "keep to IEEE 754"),
    ("Gch", Set(|it| it.effect_flags |= 1), "compile as a child effect"),
    ("Gdp", Set(|it| it.effect_flags |= 2), "allow slow operations in an effect"),
    ("res_may_alias", Flag(Flags::RESOURCES_MAY_ALIAS), "views may share memory"),
    ("all_resources_bound", Flag(Flags::ALL_RESOURCES_BOUND), "every resource will be bound"),
    ("enable_unbounded_descriptor_tables", Flag(Flags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES), "allow unbounded arrays"),
    ("Fo", File(|it, path| it.object = Some(path)), "write the bytecode"),
    ("Fc", File(|it, path| it.listing = Some(path)), "write the listing"),
    ("Fx", File(|it, path| it.hex_listing = Some(path)), "write the listing and the bytes in hexadecimal"),
    ("Fh", File(|it, path| it.header = Some(path)), "write a C header"),
    ("Fe", File(|it, path| it.errors = Some(path)), "write the messages"),
    ("Fd", File(|it, _| it.wants_debug_file = true), "accepted; no file is written"),
    ("Vn", Text("name", |it, text| it.variable = Some(text)), "name the header's array"),
    ("P", File(|it, path| it.preprocessed = Some(path)), "only preprocess, to this file"),
    ("Cc", Set(|_| {}), "accepted; listings have no colour"),
    ("Ni", Set(|it| it.listing_options.numbers = true), "number the listing's instructions"),
    ("No", Set(|it| it.listing_options.offsets = true), "give byte offsets in the listing"),
    ("Lx", Set(|it| it.listing_options.hex_literals = true), "list literals in hexadecimal"),
    ("dumpbin", Set(|it| it.dumps_binary = true), "the input is bytecode"),
    ("Qstrip_reflect", Strip(Part::Reflection), "leave out reflection data"),
    ("Qstrip_debug", Strip(Part::Debug), "leave out debug information"),
    ("Qstrip_priv", Strip(Part::Private), "leave out private data"),
    ("Qstrip_rootsignature", Strip(Part::RootSignature), "leave out the root signature"),
    ("setprivate", File(|it, path| it.set_private = Some(path)), "add this file as private data"),
    ("getprivate", File(|it, path| it.get_private = Some(path)), "write the private data"),
    ("setrootsignature", File(|it, path| it.set_root = Some(path)), "add this root signature"),
    ("verifyrootsignature", File(|it, path| it.verify_root = Some(path)), "check against this root signature"),
    ("extractrootsignature", Set(|it| it.extract_root_at = Some(it.inputs.len())), "write only the root signature"),
    ("force_rootsig_ver", Text("profile", |it, text| it.root_version = Some(text)), "rootsig_1_0 or rootsig_1_1"),
    ("Fl", NotImplemented, "libraries"),
    ("LD", NotImplemented, "the compiler of D3DX 9"),
    ("compress", NotImplemented, "compressed shaders"),
    ("decompress", NotImplemented, "compressed shaders"),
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
            File(_) => format!("{name} <path>"),
            Flag(_) | Level(_) | Strip(_) | Set(_) => name.to_string(),
        };
        let _ = writeln!(text, "  /{form:28} {about}");
    }
    text
}

impl Arguments {
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Arguments> {
        let (mut arguments, mut expanded) = (Arguments::default(), Vec::new());
        for word in words {
            arguments.expand(word, 0, &mut expanded)?;
        }
        let mut words = expanded.into_iter();
        while let Some(word) = words.next() {
            match option_text(&word) {
                Some(text) => arguments.apply(text, &mut words)?,
                None => arguments.inputs.push(word.into()),
            }
        }
        // Microsoft documents the switch both with a file of its own and with `/Fo`.
        if let Some(place) = arguments.extract_root_at {
            arguments.extracts_root = true;
            if arguments.inputs.len() > place.max(1) {
                arguments.object = Some(arguments.inputs.remove(place));
            }
        }
        Ok(arguments)
    }

    fn expand(&mut self, word: OsString, depth: usize, words: &mut Vec<OsString>) -> Result {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            words.push(word);
            return Ok(());
        };
        if depth == RESPONSE_FILE_DEPTH {
            return Err(refusal(format!(
                "response files nest past the limit of {depth}, at '{path}'"
            )));
        }
        self.response_files.push(path.into());
        let text = files::read_text(Path::new(path))?;
        text.lines()
            .flat_map(split_line)
            .try_for_each(|word| self.expand(word.into(), depth + 1, words))
    }

    fn apply(&mut self, text: &str, rest: &mut impl Iterator<Item = OsString>) -> Result {
        let unknown =
            || refusal(format!("unknown option '/{text}', and no such file; /? lists the options"));
        let (name, action, about) = find_option(text).ok_or_else(unknown)?;
        let mut value = || match &text[name.len()..] {
            "" => rest.next().ok_or_else(|| refusal(format!("/{name} needs a value"))),
            joined => Ok(joined.into()),
        };
        match action {
            Flag(flag) => self.flags |= *flag,
            Level(level) => self.flags = self.flags.difference(LEVELS) | *level,
            Strip(part) => self.stripped.push(*part),
            Set(set) => set(self),
            Text(_, set) => set(self, value()?.to_string_lossy().into()),
            File(set) => set(self, value()?.into()),
            NotImplemented => return Err(refusal(format!("not implemented: /{name} ({about})"))),
        }
        Ok(())
    }
}

/// What follows the `/` or `-`, unless the word is a path.
fn option_text(word: &OsStr) -> Option<&str> {
    let text = word.to_str()?.strip_prefix(['/', '-']).filter(|text| !text.is_empty())?;
    // A mistyped file in a real directory is still a path, and its error should say so.
    let path = Path::new(word);
    let is_in_directory =
        path.parent().is_some_and(|parent| parent.parent().is_some() && parent.is_dir());
    (!path.is_file() && !is_in_directory).then_some(text)
}

/// The option with the longest name that fits. Letter case does not matter.
fn find_option(text: &str) -> Option<&'static (&'static str, Action, &'static str)> {
    let text = if text == "-help" { "help" } else { text };
    let fits = |(name, action, _): &&(&str, Action, &str)| {
        let may_be_joined = matches!(action, Text(..) | File(_)) || *name == "Fl";
        let head = if may_be_joined { text.get(..name.len()) } else { Some(text) };
        head.is_some_and(|head| head.eq_ignore_ascii_case(name))
    };
    OPTIONS.iter().filter(fits).max_by_key(|option| option.0.len())
}

/// Words are split at blanks outside quotes. A `#` before a word starts a comment.
fn split_line(line: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '#' if word.is_none() => break,
            '\\' if letters.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            _ if letter.is_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    words
}
