//! Compile targets, such as `ps_5_0` and `fx_2_0`.

use std::fmt;

use crate::{Code, CompileFlags, Diagnostic, DiagnosticPlace, Diagnostics, Features, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    Effect,
    RootSignature,
    Mesh,
    Amplification,
    /// Functions for a linker. From shader model 6 on also shaders, each of which names its own stage.
    Library,
    /// A function that D3DX fills a texture with.
    Texture,
}

impl Stage {
    /// The one that `[shader]` names so. Those of ray tracing are not among them.
    pub fn of_attribute(name: &str) -> Option<Stage> {
        const STAGES: [(&str, Stage); 8] = [
            ("vertex", Stage::Vertex),
            ("hull", Stage::Hull),
            ("domain", Stage::Domain),
            ("geometry", Stage::Geometry),
            ("pixel", Stage::Pixel),
            ("compute", Stage::Compute),
            ("mesh", Stage::Mesh),
            ("amplification", Stage::Amplification),
        ];
        STAGES.iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// The part of a profile's name before the version.
    pub fn prefix(self) -> &'static str {
        match self {
            Stage::Vertex => "vs",
            Stage::Hull => "hs",
            Stage::Domain => "ds",
            Stage::Geometry => "gs",
            Stage::Pixel => "ps",
            Stage::Compute => "cs",
            Stage::Effect => "fx",
            Stage::RootSignature => "rootsig",
            Stage::Mesh => "ms",
            Stage::Amplification => "as",
            Stage::Library => "lib",
            Stage::Texture => "tx",
        }
    }

    /// Whether its threads run in groups, with group-shared memory and barriers.
    #[inline]
    pub fn has_groups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Mesh | Stage::Amplification)
    }
}

/// A shader model: major, then minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8, pub u8);

impl Version {
    /// The latest shader model that is implemented.
    pub const LATEST: Version = Version(6, 8);
    /// That of `lib_6_x`, a library that only a linker reads.
    pub const OFFLINE: Version = Version(6, 15);
}

/// What tells apart the profiles of one stage and version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Plain,
    /// `vs_2_a` and `ps_2_a`. Their version is 2.1, as in their bytecode.
    A,
    /// `ps_2_b`, whose version is 2.1 too.
    B,
    /// `*_sw`, for a processor: `vs_2_a`, `ps_2_a` or model 3, with almost no limits.
    Software,
    /// `*_4_0_level_9_n`.
    Level9(u8),
    /// `lib_4_0_level_9_n_vs_only`.
    Level9Vertex(u8),
    /// `lib_4_0_level_9_n_ps_only`.
    Level9Pixel(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    pub stage: Stage,
    pub version: Version,
    pub variant: Variant,
}

impl Profile {
    pub const fn new(stage: Stage, major: u8, minor: u8) -> Profile {
        Profile { stage, version: Version(major, minor), variant: Variant::Plain }
    }

    pub fn parse(name: &str) -> Option<Profile> {
        match name.contains('.') {
            true => Profile::parse_dotted(name),
            false => Target::named(name).map(|target| target.profile),
        }
    }

    /// As [`parse`](Self::parse), for the profiles that FXC has: none from shader model 6.
    pub fn parse_fxc(name: &str) -> Option<Profile> {
        Profile::parse(name).filter(|profile| !profile.has(Features::DXIL))
    }

    /// Whether its target has all of `features`.
    #[inline]
    pub fn has(self, features: Features) -> bool {
        Target::of(self).features.contains(features)
    }

    /// Direct3D 9's shader profiles also have the assembler's spelling, as in `vs.1.1`.
    fn parse_dotted(name: &str) -> Option<Profile> {
        let profile = Profile::parse(&name.replace('.', "_"))?;
        (profile.is_d3d9() && profile.stage != Stage::Effect && !name.contains('_'))
            .then_some(profile)
    }

    /// The profile that HLSL is compiled for. As in FXC, `ps_1_x` needs a flag, or else stands for `ps_2_0`.
    pub fn as_target(
        self,
        flags: CompileFlags,
        place: DiagnosticPlace,
        messages: &mut Diagnostics,
    ) -> Option<Profile> {
        if !self.is_pixel_1() || flags.intersects(CompileFlags::PIXEL_1 | CompileFlags::LENIENT) {
            return Some(self);
        }
        if !flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY) {
            let error = Diagnostic::error(
                Code::PixelShader1,
                place,
                format!("HLSL is compiled for {self} only with /LD"),
            );
            messages.push(
                error.with_help("or use ps_2_0, which backwards compatibility (/Gec) does for you"),
            );
            return None;
        }
        messages.push(Diagnostic::warning(
            Code::CompiledAsPixelShader2,
            place,
            format!("compiling for ps_2_0, not {self}"),
        ));
        Some(Profile::new(Stage::Pixel, 2, 0))
    }

    pub fn takes_double_for_float(self, flags: CompileFlags) -> bool {
        flags.contains(CompileFlags::DOUBLE_AS_FLOAT) && !self.at_least(4, 0)
    }

    pub fn at_least(self, major: u8, minor: u8) -> bool {
        self.version >= Version(major, minor)
    }

    /// Shader models 1 to 3, and `fx_2_0`.
    pub fn is_d3d9(self) -> bool {
        self.version.0 < 4 && self.stage != Stage::RootSignature
    }

    /// `ps_1_0` to `ps_1_4`.
    pub fn is_pixel_1(self) -> bool {
        self.stage == Stage::Pixel && self.version.0 == 1
    }

    pub fn is_level_9(self) -> bool {
        self.has(Features::LEVEL_9_CODE)
    }

    /// `lib_4_0` to `lib_5_0`, whose functions are each compiled alone.
    pub fn is_function_library(self) -> bool {
        self.stage == Stage::Library && !self.has(Features::DXIL)
    }

    /// The profiles that a function of such a library is compiled for. Without Direct3D 9 code, any stage can run
    /// what is compiled for a pixel shader, if it uses nothing that only that stage has.
    pub fn of_functions(self) -> impl Iterator<Item = Profile> {
        let (stages, variant): (&[Stage], _) = match self.variant {
            Variant::Level9(_) => (&[Stage::Vertex, Stage::Pixel], self.variant),
            Variant::Level9Vertex(level) => (&[Stage::Vertex], Variant::Level9(level)),
            Variant::Level9Pixel(level) => (&[Stage::Pixel], Variant::Level9(level)),
            variant => (&[Stage::Pixel], variant),
        };
        stages.iter().map(move |&stage| Profile { stage, variant, ..self })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, Version(major, minor)) = (self.stage.prefix(), self.version);
        match self.variant {
            Variant::Plain if self.version == Version::OFFLINE => write!(f, "{prefix}_{major}_x"),
            Variant::Plain => write!(f, "{prefix}_{major}_{minor}"),
            Variant::A => write!(f, "{prefix}_{major}_a"),
            Variant::B => write!(f, "{prefix}_{major}_b"),
            Variant::Software => write!(f, "{prefix}_{major}_sw"),
            Variant::Level9(level) => write!(f, "{prefix}_{major}_{minor}_level_9_{level}"),
            Variant::Level9Vertex(level) => write!(f, "lib_4_0_level_9_{level}_vs_only"),
            Variant::Level9Pixel(level) => write!(f, "lib_4_0_level_9_{level}_ps_only"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_parsing() {
        for name in ["vs_1_1", "ps_2_b", "ps_4_0_level_9_3", "hs_5_1", "fx_4_1", "rootsig_1_1"] {
            assert_eq!(
                Profile::parse(name).map(|profile| profile.to_string()).as_deref(),
                Some(name)
            );
        }
        assert_eq!(Profile::parse("ps.2.b"), Profile::parse("ps_2_b"));
        for name in ["hs_4_0", "vs_2_b", "ps_6_9", "ms_6_4", "ps", "", "vs.4.0", "vs_1.1", "fx.2.0"]
        {
            assert_eq!(Profile::parse(name), None);
        }
    }
}
