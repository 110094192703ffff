//! What the caller gives to a compile.

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Dialect, Features, Profile, Stage, Version,
};
use ferrofx_syntax::Language;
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

    /// A cheap test, which may be true of a source that includes nothing.
    pub(crate) fn may_include(&self) -> bool {
        let is_utf16 = matches!(self.text, [0xfe | 0xff, ..]);
        self.includes.is_some()
            && (is_utf16 || memchr::memmem::find(self.text, b"include").is_some())
    }

    pub(crate) fn input(&mut self, language: Language) -> Input<'_> {
        let includes = self.includes.as_mut().map(|handler| &mut **handler as _);
        let (name, text, defines) = (self.name, self.text, &self.defines[..]);
        Input { name, text, defines, includes, language, root_signature_macro: None }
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
    /// The version of HLSL. Without one it is [the profile's own](Dialect::default_for).
    pub dialect: Option<Dialect>,
    /// FXC's switches.
    pub flags: CompileFlags,
    /// Microsoft's `D3DCOMPILE_EFFECT_` bits.
    pub effect_flags: u32,
    /// Lists the constant buffers that have no numbers in `fx_4_0` and `fx_4_1`, as early versions of FXC do.
    pub keeps_empty_buffers: bool,
    /// Writes an embedded root signature as version 1.0, not 1.1.
    pub root_signature_1_0: bool,
    /// DXC's `-rootsig-define`. If the source defines this macro, it wins over a `RootSignature` attribute.
    pub(crate) root_signature_macro: Option<String>,
    /// Also gives the warnings that FXC does not. They never count as errors.
    pub advice: bool,
    /// The codes of warnings to leave out, as 3571 for X3571.
    pub silenced_warnings: Vec<u16>,
    /// Lets a compute shader take gradients, in a [`Shader`](crate::Shader). Bytecode cannot.
    pub derivative_group: Option<crate::DerivativeGroup>,
    /// DXC's switches for the bytecode of shader model 6.
    pub dxil: crate::dxil::Options,
    pub(crate) dxc_spirv: Option<ferrofx_ir::DxcSpirv>,
    /// Whether `ps_1_x` needs [`CompileFlags::PIXEL_1`], as in FXC.
    pub(crate) refuses_pixel_1: bool,
}

impl Options {
    /// The options for a profile such as `ps_5_0`, with the entry point `main`.
    pub fn new(profile: &str) -> Result<Options, Error> {
        Profile::parse(profile).map(Options::from).ok_or_else(|| unknown_profile(profile))
    }

    /// As [`new`](Self::new), but refuses what FXC does: shader model 6, and `ps_1_x` without
    /// [`CompileFlags::PIXEL_1`].
    pub fn for_fxc(profile: &str) -> Result<Options, Error> {
        match Profile::parse(profile) {
            Some(found) if found.has(Features::DXIL) => {
                let help = "FXC has no shader model 6; `ferrofx` and `dxc` compile it";
                Err(unrecognized(profile, help))
            }
            _ => Ok(Options { refuses_pixel_1: true, ..Options::new(profile)? }),
        }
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

    /// Sets the version of HLSL.
    #[must_use]
    pub fn dialect(self, dialect: Dialect) -> Options {
        Options { dialect: Some(dialect), ..self }
    }

    /// The dialect that was asked for, or else the profile's.
    pub(crate) fn chosen_dialect(&self) -> Dialect {
        self.dialect.unwrap_or(Dialect::default_for(self.profile))
    }

    /// How the source is read. Where the target is not known, shader model 6 is read as for SPIR-V.
    pub(crate) fn language(&self, is_for_spirv: Option<bool>) -> Language {
        Language {
            dialect: self.chosen_dialect(),
            profile: self.profile,
            flags: self.all_flags(),
            is_for_spirv: is_for_spirv.unwrap_or(self.profile.at_least(6, 0)),
        }
    }

    /// The flags, with an effect's own in the top bits, which Microsoft does not use.
    pub(crate) fn all_flags(&self) -> CompileFlags {
        let mut flags = self.flags;
        if self.profile.stage == Stage::Effect {
            flags = self.target_flags();
            flags.set(CompileFlags::EFFECT_CHILD, self.effect_flags & 1 != 0);
            flags.set(CompileFlags::EFFECT_ALLOW_SLOW_OPS, self.effect_flags & 2 != 0);
        }
        flags
    }

    /// The flags by which [`Profile::as_target`] decides.
    pub(crate) fn target_flags(&self) -> CompileFlags {
        let is_promoted = self.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        match self.refuses_pixel_1 || is_promoted {
            true => self.flags,
            false => self.flags | CompileFlags::PIXEL_1,
        }
    }

    /// Refuses flags that do not go with each other, or with the profile.
    pub(crate) fn validate(&self) -> Result<(), Diagnostic> {
        let (profile, is_set) = (self.profile, |flag| self.flags.contains(flag));
        let is_model_6 = profile.has(Features::DXIL);
        let has_ranges = profile.has(Features::DESCRIPTOR_RANGES) && !is_model_6;
        let may_alias =
            is_model_6 || profile.stage == Stage::Compute && profile.has(Features::UAVS);
        let may_flatten = !has_ranges || is_set(CompileFlags::ALL_RESOURCES_BOUND);
        let is_compatible = is_set(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        let (code, message) = if is_set(CompileFlags::RESOURCES_MAY_ALIAS) && !may_alias {
            (Code::AliasingUnsupported, "/res_may_alias is for compute shaders of model 5")
        } else if is_set(CompileFlags::AVOID_FLOW_CONTROL) && !may_flatten {
            let message = "in shader model 5.1, /Gfa needs /all_resources_bound";
            (Code::FlatteningNeedsBoundResources, message)
        } else if is_compatible && is_set(CompileFlags::ENABLE_STRICTNESS) {
            (Code::ConflictingFlags, "/Ges and /Gec exclude each other")
        } else if is_set(CompileFlags::DEBUG_NAME_FOR_SOURCE | CompileFlags::DEBUG_NAME_FOR_BINARY)
        {
            (Code::BadOptions, "/Zss and /Zsb exclude each other")
        } else if is_set(CompileFlags::ENABLE_16BIT_TYPES)
            && profile.has(Features::DXIL)
            && !profile.has(Features::NATIVE_16_BIT)
        {
            (Code::BadOptions, "16-bit types need shader model 6.2")
        } else if self.dxil.denormals != crate::dxil::Denormals::Any
            && !profile.has(Features::NATIVE_16_BIT)
        {
            (Code::BadOptions, "a mode for denormal numbers needs shader model 6.2")
        } else if self
            .dxil
            .validator
            .is_some_and(|it| it != Version(0, 0) && it < Version(1, profile.version.1.min(8)))
        {
            (Code::BadOptions, "shader model 6.n needs at least version 1.n of the validator")
        } else if is_compatible && has_ranges && !profile.has(Features::DXIL) {
            (Code::CompatibilityUnsupported, "shader model 5.1 has no /Gec")
        } else if profile.stage == Stage::Effect && !self.chosen_dialect().is_fxc() {
            (Code::BadOptions, "effects are written in FXC's dialect (--hlsl fxc)")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(code, DiagnosticPlace::Whole, message))
    }
}

impl From<Profile> for Options {
    fn from(profile: Profile) -> Options {
        Options {
            profile,
            entry: "main".into(),
            dialect: None,
            flags: CompileFlags::empty(),
            effect_flags: 0,
            keeps_empty_buffers: false,
            root_signature_1_0: false,
            root_signature_macro: None,
            advice: false,
            silenced_warnings: Vec::new(),
            derivative_group: None,
            dxil: crate::dxil::Options::default(),
            dxc_spirv: None,
            refuses_pixel_1: false,
        }
    }
}

/// The kind of file that a profile compiles to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryFormat {
    /// The bare tokens of shader models 1 to 3.
    Direct3d9,
    /// A DXBC container with a shader or a root signature.
    Container,
    /// An effect. Those of `fx_4_0` and `fx_4_1` are inside a container.
    Effect,
    /// The code of `tx_1_0`.
    TextureShader,
}

impl BinaryFormat {
    /// The format of this profile.
    pub fn of(profile: Profile) -> BinaryFormat {
        match profile.stage {
            Stage::Effect => BinaryFormat::Effect,
            Stage::Texture => BinaryFormat::TextureShader,
            _ if profile.has(Features::REGISTER_SETS) => BinaryFormat::Direct3d9,
            _ => BinaryFormat::Container,
        }
    }
}

fn unknown_profile(name: &str) -> Error {
    let what = match name.split(['_', '.']).collect::<Vec<_>>()[..] {
        [_, "6", "9" | "10"] => "shader models after 6.8",
        ["lib", "6", ..] => "libraries of shader models 6.0 to 6.2",
        _ => {
            let help = "a profile is a stage and a model, as in vs_3_0, ps_5_0 or fx_2_0";
            return unrecognized(name, help);
        }
    };
    Error::not_implemented(format!("{name} ({what})"))
}

fn unrecognized(profile: &str, help: &str) -> Error {
    let message = format!("unrecognized compiler target '{}'", profile.escape_debug());
    Diagnostic::error(Code::UnknownProfile, DiagnosticPlace::Whole, message).with_help(help).into()
}
