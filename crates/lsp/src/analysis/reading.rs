//! The dialect, the shader model and the flags of a source that nothing gives them for.
//!
//! A few words of the text order the candidates. The first that reads the source without an error wins, or else the one
//! with the fewest.

use std::sync::Arc;

use ferrofx::{CompileFlags, Dialect, Options, Profile, Stage, Version};

use crate::text::Text;
use crate::text::tokens::{Directive, Kind};
use crate::{Build, Route};

/// One way to read a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Unless it is an effect's, only its model counts.
    pub profile: Profile,
    pub dialect: Dialect,
    flags: CompileFlags,
    route: Route,
}

const NONE: CompileFlags = CompileFlags::empty();
const COMPATIBLE: CompileFlags = CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY;

const fn fxc(stage: Stage, major: u8, minor: u8, flags: CompileFlags) -> Reading {
    let profile = Profile::new(stage, major, minor);
    Reading { profile, dialect: Dialect::Fxc, flags, route: Route::Direct3d }
}

const fn dxc(dialect: Dialect, flags: CompileFlags, route: Route) -> Reading {
    let Version(major, minor) = Version::LATEST;
    Reading { profile: Profile::new(Stage::Pixel, major, minor), dialect, flags, route }
}

const fn newer(route: Route) -> [Reading; 4] {
    [
        dxc(Dialect::Hlsl2021, NONE, route),
        dxc(Dialect::Hlsl2021, CompileFlags::ENABLE_16BIT_TYPES, route),
        dxc(Dialect::Hlsl2018, NONE, route),
        dxc(Dialect::Hlsl2018, CompileFlags::ENABLE_16BIT_TYPES, route),
    ]
}

const DIRECT3D_9: [Reading; 2] =
    [fxc(Stage::Pixel, 3, 0, NONE), fxc(Stage::Pixel, 3, 0, COMPATIBLE)];
const DIRECT3D_11: [Reading; 2] = [
    fxc(Stage::Pixel, 5, 0, NONE),
    fxc(Stage::Pixel, 5, 1, CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES),
];
const DIRECT3D_9_ON_11: Reading = fxc(Stage::Pixel, 5, 0, COMPATIBLE);
const EFFECTS_9: [Reading; 2] =
    [fxc(Stage::Effect, 2, 0, NONE), fxc(Stage::Effect, 2, 0, COMPATIBLE)];
const EFFECTS_10: [Reading; 2] = [fxc(Stage::Effect, 4, 0, NONE), fxc(Stage::Effect, 4, 1, NONE)];
const EFFECTS_11: [Reading; 2] =
    [fxc(Stage::Effect, 5, 0, NONE), fxc(Stage::Effect, 5, 0, COMPATIBLE)];

/// What the words of a source suggest.
#[derive(Clone, Copy, Default)]
struct Hints {
    /// The readings for its kind of technique.
    effects: &'static [&'static [Reading]],
    has_vulkan: bool,
    /// FXC would only warn of these.
    has_newer_attributes: bool,

    has_templates: bool,
    has_direct3d_9_samplers: bool,
    has_direct3d_9_semantics: bool,
    has_direct3d_10: bool,
}

impl Hints {
    /// The source comes first. What only one configuration of a header has says nothing of techniques or Vulkan.
    fn of(texts: &[Arc<Text>]) -> Hints {
        let mut hints = Hints::default();
        for (number, text) in texts.iter().enumerate() {
            let list = &text.tokens().list;
            for token in (0..list.len()).filter(|&it| list[it].kind == Kind::Word) {
                let (word, is_root) = (text.word(token), number == 0);
                let opens = || {
                    is_root && [1, 2].iter().any(|it| matches!(text.word(token + it), "{" | "<"))
                };
                match word {
                    "technique11" | "fxgroup" if opens() => hints.effects = &[&EFFECTS_11],
                    "technique10" if opens() => hints.effects = &[&EFFECTS_10, &EFFECTS_11],
                    "technique" | "Technique" if opens() && hints.effects.is_empty() => {
                        hints.effects = &[&EFFECTS_9, &EFFECTS_11];
                    }
                    "vk" => hints.has_vulkan |= is_root && text.word(token + 1) == "::",
                    "shader" | "WaveSize" | "WaveOpsIncludeHelperLanes" => {
                        hints.has_newer_attributes |=
                            is_root && token > 0 && list[token - 1].is(b'[');
                    }
                    "template" if is_root && text.word(token + 1) == "<" => {
                        hints.has_templates |= !is_conditional(text, token);
                    }
                    "cbuffer" | "numthreads" | "Sample" | "Load" => hints.has_direct3d_10 = true,
                    _ if matches!(word.get(1..5), Some("s_4_" | "s_5_")) => {
                        hints.has_direct3d_10 = true
                    }
                    "COLOR" | "COLOR0" | "POSITION" | "POSITION0" => {
                        hints.has_direct3d_9_semantics = true
                    }
                    _ if word.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("SV_")) => {
                        hints.has_direct3d_10 = true
                    }
                    _ => {
                        let shape =
                            word.strip_prefix("tex").or_else(|| word.strip_prefix("sampler"));
                        let is_legacy = |it: &str| {
                            ["1D", "2D", "3D", "CUBE"].iter().any(|shape| it.starts_with(shape))
                        };
                        hints.has_direct3d_9_samplers |= shape.is_some_and(is_legacy);
                    }
                }
            }
            if hints.has_direct3d_10 && number > 0 {
                break;
            }
        }
        hints
    }

    /// Some readings pass over what they do not know, and would win by hiding the errors in it.
    fn allow(&self, reading: &Reading) -> bool {
        let is_effect = reading.profile.stage == Stage::Effect;
        match self.effects.first() {
            _ if self.has_templates => reading.dialect >= Dialect::Hlsl2021,
            None => true,
            Some(&own) if own != EFFECTS_9 => is_effect,
            Some(_) if self.has_direct3d_10 => reading.dialect.is_fxc(),
            Some(own) => own.contains(reading),
        }
    }
}

/// Whether an `#if` other than an include guard is around a token.
fn is_conditional(text: &Text, token: usize) -> bool {
    let directives = text.tokens().directives.iter().take_while(|it| it.tokens.start < token);
    let step = |it: &Directive| match text.word(it.tokens.start + 1) {
        "ifndef" if it.tokens.start == 0 => 0,
        "if" | "ifdef" | "ifndef" => 1,
        "endif" => -1,
        _ => 0,
    };
    directives.map(step).sum::<i32>() > 0
}

impl Reading {
    /// As its options say.
    pub fn of(build: &Build) -> Reading {
        let Options { profile, dialect, flags, .. } = build.options;
        Reading {
            profile,
            dialect: dialect.unwrap_or(Dialect::default_for(profile)),
            flags,
            route: build.route,
        }
    }

    /// The ways to read a source, the likeliest first. `texts` has it and then its includes.
    pub fn candidates(texts: &[Arc<Text>], given: &Build) -> Vec<Reading> {
        let (hints, mut all) = (Hints::of(texts), Vec::new());
        let is_old = hints.has_direct3d_9_samplers
            || hints.has_direct3d_9_semantics && !hints.has_direct3d_10;
        all.extend(hints.effects.iter().copied().flatten());
        if hints.has_vulkan {
            all.extend(newer(Route::Portable));
        } else if hints.has_newer_attributes {
            all.extend(newer(Route::Direct3d));
        } else if is_old && !hints.has_direct3d_10 {
            all.extend(DIRECT3D_9);
        }
        all.extend(DIRECT3D_11);
        if is_old {
            all.extend(DIRECT3D_9.into_iter().chain([DIRECT3D_9_ON_11]));
        }
        all.extend(newer(Route::Direct3d));
        all.push(dxc(Dialect::Hlsl2021, NONE, Route::Portable));
        // A dialect that is given may rule out all that the hints allow.
        let is_of_its_kind = |it: &Reading| {
            given.options.dialect.is_none_or(|own| own.is_fxc() == it.dialect.is_fxc())
        };
        all.retain(is_of_its_kind);
        if all.iter().any(|it| hints.allow(it)) {
            all.retain(|it| hints.allow(it));
        }
        let mut candidates = Vec::new();
        for mut reading in all {
            let dialect = given.options.dialect.unwrap_or(reading.dialect);

            (reading.dialect, reading.flags) = (dialect, reading.flags | given.options.flags);
            if given.route == Route::Portable && reading.profile.stage != Stage::Effect {
                reading.route = Route::Portable;
            }
            if !candidates.contains(&reading) {
                candidates.push(reading);
            }
        }
        candidates
    }

    pub fn apply(self, given: &Build) -> Build {
        let mut build = Build { route: self.route, ..given.clone() };
        let options = &mut build.options;
        (options.profile, options.dialect, options.flags) =
            (self.profile, Some(self.dialect), self.flags);
        build
    }

    /// The profile of its model for a stage, if there is one.
    pub fn profile_for(self, stage: Stage) -> Option<Profile> {
        let own = self.profile.to_string();
        let name = format!("{}{}", stage.prefix(), &own[self.profile.stage.prefix().len()..]);
        Profile::parse(&name).filter(|_| self.profile.stage != Stage::Effect)
    }
}
