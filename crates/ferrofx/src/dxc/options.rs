//! The table of DXC's options. Those for SPIR-V are in `spirv`.

use std::fmt::Write;

use ferrofx_base::{CompileFlags as Flags, Dialect, Version};

use super::arguments::{Arguments, Paths, Task};
use super::messages::LocationForm;
use crate::container::Part;
use crate::dxil::{DebugForm, Denormals, Exports};

/// Where an option's value stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// It has none.
    Bare,
    /// In the next word, or after a space in the same one.
    Separate,
    /// Right after the name.
    Joined,
    /// Joined or separate.
    Either,
    /// In the next two words.
    Pair,
}

pub(super) enum Action {
    Flag(Flags),
    Begin(Task),
    Strip(Part),
    Set(fn(&mut Arguments)),
    Text(fn(&mut Arguments, String)),
    /// Gives nothing for a wrong value.
    Parse(fn(&mut Arguments, &str) -> Option<()>),
    File(fn(&mut Paths) -> &mut Option<String>),
    /// It only permits something, or tunes what cannot change a result.
    Harmless,
    NotImplemented,
}

pub(super) struct Row {
    pub name: &'static str,
    pub form: Form,
    pub action: Action,
    /// The value's name or choices, then what the option does. Without this it is not in the help.
    pub help: &'static str,
}

use Action::*;
use Form::*;

macro_rules! rows {
    ($($name:literal $form:ident $action:expr, $help:literal;)*) => {
        &[$(Row { name: $name, form: $form, action: $action, help: $help }),*]
    };
}

pub(super) const COMMON: &[Row] = rows! {
    "T"  Either Text(|it, text| it.profile = Some(text)), "<profile>  stage and model, such as ps_6_6, or rootsig_1_1";
    "E"  Either Text(|it, text| it.entry = Some(text)), "<name>  entry point; main unless given";
    "D"  Either Text(define), "<name=value>  define a macro";
    "I"  Either Text(|it, text| it.include_directories.push(text)), "<path>  look for includes in this directory";
    "HV" Separate Parse(dialect), "<2016|2017|2018|2021|202x>  version of HLSL; 2021 unless given";
    "spirv" Bare Set(|it| it.is_for_spirv = true), "write SPIR-V; the -fvk and -fspv options shape it";
    "enable-16bit-types" Bare Flag(Flags::ENABLE_16BIT_TYPES), "half and the min16 types have 16 bits";
    "Zpr" Bare Flag(Flags::PACK_MATRIX_ROW_MAJOR), "pack matrices by rows";
    "Zpc" Bare Flag(Flags::PACK_MATRIX_COLUMN_MAJOR), "pack matrices by columns";
    "Gis" Bare Flag(Flags::IEEE_STRICTNESS), "keep to IEEE 754";
    "Gec" Bare Flag(Flags::ENABLE_BACKWARDS_COMPATIBILITY), "HLSL 2016, with stores to uniforms";
    "Od"  Bare Flag(Flags::SKIP_OPTIMIZATION), "keep each statement and variable for a debugger";
    "flegacy-macro-expansion" Bare Flag(Flags::LEGACY_MACRO_EXPANSION), "expand arguments before ## joins them";
    "ignore-line-directives" Bare Flag(Flags::IGNORE_LINE_DIRECTIVES), "#line changes nothing";
    "fno-finite-math-only" Bare Flag(Flags::IEEE_STRICTNESS), "";
    "precise-output" Separate Flag(Flags::IEEE_STRICTNESS), "";
    "all-resources-bound" Bare Flag(Flags::ALL_RESOURCES_BOUND), "every resource will be bound";
    "all_resources_bound" Bare Flag(Flags::ALL_RESOURCES_BOUND), "";
    "res-may-alias" Bare Flag(Flags::RESOURCES_MAY_ALIAS), "views may share memory";
    "res_may_alias" Bare Flag(Flags::RESOURCES_MAY_ALIAS), "";
    "denorm" Either Parse(denormals), "<any|preserve|ftz>  what happens to denormal floats";
    "auto-binding-space" Separate Parse(|it, text| text.parse().ok().map(|space| it.dxil.auto_binding_space = Some(space))),
        "<number>  the space of resources that name none";
    "flegacy-resource-reservation" Bare Set(|it| it.dxil.reserve_unused_registers = true), "unused resources keep their registers";
    "pack-optimized" Bare Set(|it| it.dxil.pack_optimized = true), "pack signatures tightly";
    "pack_optimized" Bare Set(|it| it.dxil.pack_optimized = true), "";
    "validator-version" Separate Parse(validator_version), "<major.minor>  write what this validator knows";
    "exports" Separate Parse(exports), "<names>  what a library exports";
    "export-shaders-only" Bare Set(|it| it.dxil.exports = Exports::EntryPoints), "a library exports only its shaders";
    "default-linkage" Separate Parse(linkage), "<internal|external>  whether a library exports plain functions";

    "rootsig-define" Separate Text(|it, text| it.root_signature_macro = Some(text)), "<name>  take the root signature from this macro";
    "force-rootsig-ver" Either Parse(root_version), "<rootsig_1_0|rootsig_1_1>  the root signature's version";
    "force_rootsig_ver" Either Parse(root_version), "";
    "setrootsignature" Either File(|it| &mut it.set_root_signature), "<path>  add this root signature";
    "setprivate" Either File(|it| &mut it.set_private), "<path>  add this file as private data";
    "Qstrip_reflect" Bare Strip(Part::Reflection), "leave out reflection data";
    "Qstrip_debug" Bare Strip(Part::Debug), "leave out debug information";
    "Qstrip_priv" Bare Strip(Part::Private), "leave out private data";
    "Qstrip_rootsignature" Bare Strip(Part::RootSignature), "leave out the root signature";

    "Fo"  Either File(|it| &mut it.object), "<path>  write the object";
    "Fe"  Either File(|it| &mut it.messages), "<path>  write the messages";
    "Fre" Separate File(|it| &mut it.reflection), "<path>  write the reflection data";
    "Frs" Separate File(|it| &mut it.root_signature), "<path>  write the root signature";
    "Fsh" Separate File(|it| &mut it.hash), "<path>  write the shader's hash";
    "P"   Bare Begin(Task::Preprocess), "only preprocess, to the file of -Fi or to NAME.i";
    "Po"  Bare Begin(Task::Preprocess), "";
    "Fi"  Either File(|it| &mut it.preprocessed), "<path>  write the preprocessed text";
    "M"   Bare Begin(Task::ListDependencies), "only list the included files, as a rule for Make";
    "MD"  Bare Set(|it| it.writes_dependencies = true), "also write that rule, to NAME.d";
    "MF"  Either File(|it| &mut it.dependencies), "<path>  also write that rule, to this file";
    "Vi"  Bare Set(|it| it.shows_includes = true), "print the includes that were read";
    "H"   Bare Set(|it| it.shows_includes = true), "";

    "WX" Bare Set(|it| it.style.warnings_are_errors = true), "treat warnings as errors";
    "W"  Joined Text(|it, text| it.style.add_rule(&text)), "<[no-][error=]name>  turn a group of warnings on or off";
    "no-warnings" Bare Set(|it| it.style.hides_warnings = true), "give no warnings";
    "fdiagnostics-format=" Joined Parse(location_form), "<clang|msvc|vi>  how messages give their place";
    "fdiagnostics-show-option" Bare Set(|it| it.style.hides_groups = false), "";
    "fno-diagnostics-show-option" Bare Set(|it| it.style.hides_groups = true), "do not name a warning's group";
    "fdiagnostics-color" Joined Harmless, "";
    "ferror-limit=" Joined Harmless, "";
    "-all-warnings" Bare Harmless, "";
    "encoding" Separate Parse(encoding), "<utf8|wide>  the encoding of text outputs";

    "Zi" Bare Set(debug_information), "make debug information: sources, lines and variables";
    "Zs" Bare Set(sources_only), "make a small PDB, with only the sources and options";
    "Fd" Either File(|it| &mut it.debug), "<path>  write the PDB; into a directory, if the path ends in a slash";
    "Zss" Bare Set(|it| it.dxil.debug.hashes_sources = true), "the hash that names the PDB takes in the sources";
    "Zsb" Bare Set(|it| it.dxil.debug.is_always_named = true), "that hash is of the code alone";
    "Qembed_debug" Bare Set(|it| it.embeds_debug = true), "put the debug information in the object";
    "Qsource_in_debug_module" Bare Harmless, "put the sources in the PDB's module, where older tools look";
    "Qpdb_in_private" Bare Set(|it| it.has_private_pdb = true), "put the PDB in the object, as private data";
    "preserve-intermediate-values" Bare Harmless, "";
    "fdisable-loc-tracking" Bare Harmless, "";

    "O0" Bare Harmless, "";
    "O1" Bare Harmless, "";
    "O2" Bare Harmless, "";
    "O3" Bare Harmless, "accepted, as are -O0 to -O2; there is one level";
    "Vd" Bare Harmless, "accepted; the object is signed all the same";
    "Ges" Bare Harmless, "";
    "Gfa" Bare Harmless, "";
    "Gfp" Bare Harmless, "";
    "ffinite-math-only" Bare Harmless, "";
    "fnew-inlining-behavior" Bare Harmless, "";
    "pack-prefix-stable" Bare Harmless, "";
    "pack_prefix_stable" Bare Harmless, "";
    "enable_unbounded_descriptor_tables" Bare Harmless, "";
    "enable-lifetime-markers" Bare Harmless, "";
    "disable-lifetime-markers" Bare Harmless, "";
    "force-zero-store-lifetimes" Bare Harmless, "";
    "enable-payload-qualifiers" Bare Set(|it| it.dxil.payload_qualifiers = Some(true)), "keep payload access qualifiers in shader model 6.6";
    "disable-payload-qualifiers" Bare Set(|it| it.dxil.payload_qualifiers = Some(false)), "drop payload access qualifiers";
    "memdep-block-scan-limit" Separate Harmless, "";
    "opt-disable" Separate Harmless, "";
    "opt-enable" Separate Harmless, "";
    "opt-select" Pair Harmless, "";
    "ignore-opt-semdefs" Bare Harmless, "";
    "ignore-semdef" Separate Harmless, "";
    "Qstrip_reflect_from_dxil" Bare Harmless, "";
    "no-legacy-cbuf-layout" Bare Harmless, "";
    "not_use_legacy_cbuf_load" Bare Harmless, "";
    "Qunused-arguments" Bare Harmless, "";

    "import-binding-table" Either NotImplemented, "binding tables";
    "binding-table-define" Separate NotImplemented, "binding tables";
    "Qkeep_reflect_in_dxil" Bare NotImplemented, "reflection data in the DXIL part";
    "override-semdef" Separate NotImplemented, "semantic defines";
    "recompile" Bare NotImplemented, "compiling from debug information";
    "metal" Bare NotImplemented, "Metal libraries; `ferrofx --target msl` writes Metal's source";
    "verify" Joined NotImplemented, "checking messages against comments";
    "ftime-report" Bare NotImplemented, "timing";
    "ftime-trace" Joined NotImplemented, "timing";
    "ast-dump" Bare NotImplemented, "DXC's syntax tree";
    "ast-dump-implicit" Bare NotImplemented, "DXC's syntax tree";
    "fcgl" Bare NotImplemented, "DXC's high-level IR";
    "skip-serialization" Bare NotImplemented, "DXC's high-level IR";
    "Odump" Bare NotImplemented, "DXC's passes";
    "print-before" Joined NotImplemented, "DXC's passes";
    "print-after" Joined NotImplemented, "DXC's passes";
    "shtemplate" Either NotImplemented, "template shaders";
    "mergeUAVs" Either NotImplemented, "template shaders";
    "matchUAVs" Either NotImplemented, "template shaders";
};

pub(super) const ONLY_IN_PROGRAM: &[Row] = rows! {
    "Fc" Either File(|it| &mut it.listing), "<path>  write the listing";
    "Fh" Either File(|it| &mut it.header), "<path>  write a C header";
    "Vn" Either Text(|it, text| it.variable = Some(text)), "<name>  name the header's array";
    "dumpbin" Bare Begin(Task::ReadBinary), "the input is compiled already";
    "link" Bare Begin(Task::Link), "link the libraries that the input names, with ; between them";
    "getprivate" Either File(|it| &mut it.get_private), "<path>  write the private data";
    "verifyrootsignature" Either File(|it| &mut it.verify_root_signature), "<path>  check against this root signature";
    "extractrootsignature" Bare Set(|it| it.extracts_root_signature = true), "the object is only the root signature";
    "help" Bare Begin(Task::Help), "print this text";
    "-help" Bare Begin(Task::Help), "";
    "-help-hidden" Bare Begin(Task::Help), "";
    "?" Bare Begin(Task::Help), "";
    "-version" Bare Begin(Task::Version), "print the version";
    "nologo" Bare Harmless, "";
    "v" Bare Harmless, "";
    "verbose" Bare Harmless, "";
    "disable-exception-handling" Bare Harmless, "";
    // DXC does nothing with these four either.
    "Cc" Bare Harmless, "";
    "Ni" Bare Harmless, "";
    "No" Bare Harmless, "";
    "Lx" Bare Harmless, "";
    "external" Separate NotImplemented, "another compiler's library";
    "external-fn" Separate NotImplemented, "another compiler's library";
};

/// Pairs of options that DXC refuses together.
pub(super) const CONFLICTS: [[&str; 2]; 7] = [
    ["Zpr", "Zpc"],
    ["Gfa", "Gfp"],
    ["Zi", "Zs"],
    ["Zs", "Qembed_debug"],
    ["Zs", "Qsource_in_debug_module"],
    ["Zss", "Zsb"],
    ["pack-optimized", "pack-prefix-stable"],
];

impl Row {
    /// What its value is called, and what it does.
    pub fn help_parts(&self) -> (&'static str, &'static str) {
        self.help.split_once("  ").unwrap_or(("", self.help))
    }
}

/// The text of `dxc -help`.
pub fn help() -> String {
    let mut text = String::from(
        "Usage: dxc [options] <file>\n\nOptions start with - or /. @<file> reads more.\n\n",
    );
    let is_shown = |row: &&Row| !row.help.is_empty() && !matches!(row.action, NotImplemented);
    for row in COMMON.iter().chain(ONLY_IN_PROGRAM).filter(is_shown) {
        let (value, about) = row.help_parts();
        let usage = format!("{}{}{value}", row.name, if row.form == Joined { "" } else { " " });
        let _ = writeln!(text, "  -{usage:44} {about}");
    }
    text
}

fn define(arguments: &mut Arguments, text: String) {
    let (name, value) = text.split_once('=').unwrap_or((&text, "1"));
    arguments.defines.push((name.into(), value.into()));
}

fn debug_information(arguments: &mut Arguments) {
    arguments.wants_debug_information = true;
    arguments.flags |= Flags::DEBUG;
}

fn sources_only(arguments: &mut Arguments) {
    debug_information(arguments);
    arguments.dxil.debug.form = DebugForm::SourcesOnly;
}

fn dialect(arguments: &mut Arguments, text: &str) -> Option<()> {
    arguments.dialect = Some(Dialect::parse(text).filter(|dialect| !dialect.is_fxc())?);
    Some(())
}

fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, value)| value)
}

fn denormals(arguments: &mut Arguments, text: &str) -> Option<()> {
    use Denormals::*;
    let modes = [("any", Any), ("preserve", Preserve), ("ftz", FlushToZero)];
    arguments.dxil.denormals = choice(text, &modes)?;
    Some(())
}

fn validator_version(arguments: &mut Arguments, text: &str) -> Option<()> {
    let (major, minor) = text.split_once('.')?;
    arguments.dxil.validator = Some(Version(major.parse().ok()?, minor.parse().ok()?));
    Some(())
}

/// `name;first,second=own`, where `\01` stands for the byte that starts a mangled symbol.
fn exports(arguments: &mut Arguments, text: &str) -> Option<()> {
    let mut list = match std::mem::take(&mut arguments.dxil.exports) {
        Exports::Listed(list) => list,
        _ => Vec::new(),
    };
    for item in text.replace("\\01", "\x01").split(';').filter(|item| !item.is_empty()) {
        let (names, own) = item.split_once('=').unwrap_or((item, item));
        for name in names.split(',') {
            let pair = Some((name.to_owned(), own.to_owned()))
                .filter(|_| !name.is_empty() && !own.is_empty())?;
            list.extend((!list.contains(&pair)).then_some(pair));
        }
    }
    arguments.dxil.exports = Exports::Listed(list);
    Some(())
}

fn linkage(arguments: &mut Arguments, text: &str) -> Option<()> {
    let is_external = choice(text, &[("internal", false), ("external", true)])?;
    // The other two options say more.
    if !matches!(arguments.dxil.exports, Exports::EntryPoints | Exports::Listed(_)) {
        arguments.dxil.exports = if is_external { Exports::External } else { Exports::Marked };
    }
    Some(())
}

fn root_version(arguments: &mut Arguments, text: &str) -> Option<()> {
    arguments.root_signature_1_0 = choice(text, &[("rootsig_1_0", true), ("rootsig_1_1", false)])?;
    Some(())
}

fn location_form(arguments: &mut Arguments, text: &str) -> Option<()> {
    use LocationForm::*;
    let forms = [("clang", Clang), ("msvc", Msvc), ("msvc-fallback", Msvc), ("vi", Vi)];
    arguments.style.location_form = choice(text, &forms)?;
    Some(())
}

fn encoding(arguments: &mut Arguments, text: &str) -> Option<()> {
    let own_name = if cfg!(windows) { "utf16" } else { "utf32" };
    arguments.wants_wide_text = choice(text, &[("utf8", false), ("wide", true), (own_name, true)])?;
    Some(())
}
