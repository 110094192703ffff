//! Lifted bytecode to HLSL.
//!
//! Uses `ir`, and `d3d` to read the reflection data. The IR's vectors follow the registers that a compiler chose, and
//! DXIL has none, so the code is taken apart into scalars, and put together again by how it is used:
//!
//! 1. `carriers` types the bits that pass through registers and memory without a type.
//!    `precise` finds the instructions that must stay exact.
//! 2. `declare` writes the buffers, resources and signatures, and knows what lies at each offset.
//! 3. `translate` turns a body into a `graph` of scalars. It reads members by name, and recognises intrinsics.
//! 4. `arrange` gives integers a sign, packs scalars into vectors, and decides which values get a variable.
//! 5. `print` writes the statements.
//!
//! Always true: the source has the interface of the bytecode, and what HLSL cannot say is an error that names it.
//! Text from the bytecode is written only as an identifier or within an escaped string.

mod arrange;
mod carriers;
mod declare;
mod graph;
mod library;
mod literal;
mod names;
mod precise;
mod print;
mod sets;
mod stored;
mod translate;

use std::fmt::Display;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Features, Profile, Stage, Version,
};
use ferrofx_ir::{Denormals, Shader};

use self::carriers::Carriers;
use self::declare::Globals;
use self::stored::Stored;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A source, and how to compile it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub text: String,
    pub profile: Profile,
    pub flags: CompileFlags,
    /// This and the rest are for DXIL.
    pub pack_optimized: bool,
    pub denormals: Denormals,
    /// Whether a library has them, if that is not what its profile implies.
    pub payload_qualifiers: Option<bool>,
}

/// `shader` must be what `bytecode` lifts to, pruned and with its usage marked. Without an `entry`, a shader is
/// called `main`, and a library is written whole.
pub fn emit(shader: &Shader, bytecode: &[u8], entry: Option<&str>) -> Result<Source> {
    if let Some(entry) = entry.filter(|it| !names::is_free_identifier(it)) {
        let message = format!("`{}` cannot name a function in HLSL", entry.escape_default());
        return Err(Diagnostic::error(Code::BadOptions, DiagnosticPlace::Whole, message));
    }
    let stored = Stored::read(bytecode)?;
    if shader.profile.stage == Stage::Library && stored.library.is_none() {
        return Err(not_implemented("a library whose reflection data is damaged"));
    }
    let carriers = Vec::from_iter(shader.bodies.iter().map(|body| Carriers::of(shader, body)));
    let mut globals = Globals::declare(shader, &stored, &carriers, entry)?;
    let mut functions = Vec::new();
    for (at, (body, carriers)) in shader.bodies.iter().zip(&carriers).enumerate() {
        let mut function = translate::body(shader, body, carriers, &mut globals)?;
        let arrangement = arrange::arrange(&mut function.graph);
        let statements = print::body(&function.graph, &arrangement, &mut globals);
        functions.push(match shader.interface.ray_shaders.get(at) {
            Some(own) => globals.ray_function(shader, own, &function.frame, &statements),
            None => globals.function(shader, body.kind, &function.frame, &statements),
        });
    }
    let profile = profile_of(shader, &stored);
    let mut flags = CompileFlags::empty();
    flags.set(CompileFlags::ENABLE_16BIT_TYPES, stored.has_16_bit_types);
    if shader.interface.resources.iter().any(|it| it.count == ferrofx_ir::Count::Unbounded) {
        flags.set(CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES, !profile.has(Features::DXIL));
    }
    flags.set(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY, !globals.old_samplers.is_empty());
    let (pack_optimized, denormals) =
        (stored.is_packed_tightly, shader.interface.settings.denormals.unwrap_or_default());
    let payload_qualifiers = Some(stored.library.as_ref().is_some_and(|it| !it.access.is_empty()))
        .filter(|&has| profile.stage == Stage::Library && has != profile.at_least(6, 7));
    let source = Source {
        text: String::new(),
        profile,
        flags,
        pack_optimized,
        denormals,
        payload_qualifiers,
    };
    let command = source.command(&globals.entry);
    Ok(Source { text: globals.file(shader, &command, functions), ..source })
}

/// Today's FXC has no `ps_1_x`, and a `ps_2_0` shader can stand in for one.
fn profile_of(shader: &Shader, stored: &Stored) -> Profile {
    match shader.profile {
        Profile { stage: Stage::Pixel, version: Version(1, _), .. } => {
            Profile::new(Stage::Pixel, 2, 0)
        }
        Profile { stage: Stage::Vertex, version: Version(1, _), .. } => {
            Profile::new(Stage::Vertex, 1, 1)
        }
        profile => Profile { variant: stored.level_9.unwrap_or(profile.variant), ..profile },
    }
}

impl Source {
    /// The command line that compiles it.
    fn command(&self, entry: &str) -> String {
        let compiler = if self.profile.has(Features::DXIL) { "dxc" } else { "fxc" };
        let has = |flag| self.flags.contains(flag);
        let options = [
            (has(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY), " -Gec"),
            (
                has(CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES),
                " -enable_unbounded_descriptor_tables",
            ),
            (has(CompileFlags::ENABLE_16BIT_TYPES), " -enable-16bit-types"),
            (self.pack_optimized, " -pack-optimized"),
            (self.denormals == Denormals::Preserve, " -denorm preserve"),
            (self.denormals == Denormals::FlushToZero, " -denorm ftz"),
            (self.payload_qualifiers == Some(true), " -enable-payload-qualifiers"),
            (self.payload_qualifiers == Some(false), " -disable-payload-qualifiers"),
        ];
        let options = String::from_iter(options.iter().filter(|it| it.0).map(|it| it.1));
        let entry = if entry.is_empty() { String::new() } else { format!(" -E {entry}") };
        format!("{compiler} -T {}{entry}{options}", self.profile)
    }
}

#[cold]
fn inexpressible(what: impl Display) -> Diagnostic {
    let message = format!("HLSL cannot express {what}");
    Diagnostic::error(Code::NotImplemented, DiagnosticPlace::Whole, message)
}

#[cold]
fn not_implemented(what: impl Display) -> Diagnostic {
    Diagnostic::not_implemented(DiagnosticPlace::Whole, format_args!("decompiling {what}"))
}

#[cold]
fn past_limit(what: &str, limit: usize) -> Diagnostic {
    let message = format!("{what} past the decompiler's limit of {limit}");
    Diagnostic::error(Code::PastLimit, DiagnosticPlace::Whole, message)
}
