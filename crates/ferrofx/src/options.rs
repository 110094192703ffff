//! What the caller gives to a compile.

use ferrofx_base::{Code, CompileFlags, Profile};
use ferrofx_syntax::preprocess::{IncludeHandler, Input};

use crate::Error;

/// A text to compile, with its macros and its way to other files.
pub struct Source<'a> {
    name: &'a str,
    text: &'a [u8],
    defines: Vec<(String, String)>,
    includes: Option<&'a mut dyn IncludeHandler>,
}

impl<'a> Source<'a> {
    /// `name` is what messages and `__FILE__` call it. The text is UTF-8, UTF-16 with a byte-order
    /// mark, or a Windows code page.
    pub fn new(name: &'a str, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Source { name, text: text.as_ref(), defines: Vec::new(), includes: None }
    }

    /// Defines a macro before the first line.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Defines several macros, given as names and values.
    #[must_use]
    pub fn defines(mut self, defines: impl IntoIterator<Item = (String, String)>) -> Self {
        self.defines.extend(defines);
        self
    }

    /// Allows `#include`, which is otherwise an error.
    #[must_use]
    pub fn includes(mut self, handler: &'a mut dyn IncludeHandler) -> Self {
        self.includes = Some(handler);
        self
    }

    pub(crate) fn input(&mut self) -> Input<'_> {
        let includes = self.includes.as_mut().map(|handler| &mut **handler as _);
        Input { name: self.name, text: self.text, defines: &self.defines, includes }
    }
}

/// What to make of a source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The stage and shader model.
    pub profile: Profile,
    /// The function to compile, or for a `rootsig_*` profile the macro. Effects have none.
    pub entry: String,
    /// FXC's switches.
    pub flags: CompileFlags,
    /// Microsoft's `D3DCOMPILE_EFFECT_` bits.
    pub effect_flags: u32,
    /// Writes an embedded root signature as version 1.0, not 1.1.
    pub root_signature_1_0: bool,
    /// Also gives the warnings that FXC does not. They never count as errors.
    pub advice: bool,
    /// Lets a compute shader take gradients, in a [`Shader`](crate::Shader). Bytecode cannot.
    pub derivative_group: Option<crate::DerivativeGroup>,
}

impl Options {
    /// The options for a profile such as `ps_5_0`, with the entry point `main`.
    pub fn new(profile: &str) -> Result<Options, Error> {
        Profile::parse(profile).map(Options::from).ok_or_else(|| unknown_profile(profile))
    }

    /// Sets the entry point.
    #[must_use]
    pub fn entry(self, entry: impl Into<String>) -> Options {
        Options { entry: entry.into(), ..self }
    }

    /// Sets the switches.
    #[must_use]
    pub fn flags(self, flags: CompileFlags) -> Options {
        Options { flags, ..self }
    }
}

impl From<Profile> for Options {
    fn from(profile: Profile) -> Options {
        Options {
            profile,
            entry: "main".into(),
            flags: CompileFlags::empty(),
            effect_flags: 0,
            root_signature_1_0: false,
            advice: false,
            derivative_group: None,
        }
    }
}

fn unknown_profile(name: &str) -> Error {
    use ferrofx_base::{Diagnostic, Place};
    let what = match name.split(['_', '.']).collect::<Vec<_>>()[..] {
        [_, "6", _] => "shader model 6, which needs DXC",
        ["lib", ..] => "libraries and linking",
        ["tx", "1", "0"] => "texture shaders",
        [_, _, "sw"] => "the software profiles",
        _ => {
            let message = format!("unrecognized compiler target '{}'", name.escape_debug());
            let help = "a profile is a stage and a model, as in vs_3_0, ps_5_0 or fx_2_0";
            return Diagnostic::error(Code::UnknownProfile, Place::Whole, message)
                .with_help(help)
                .into();
        }
    };
    Diagnostic::not_implemented(Place::Whole, format!("{name} ({what})")).into()
}
