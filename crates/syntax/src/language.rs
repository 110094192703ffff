//! The options that decide how a text is read.

use ferrofx_base::{CompileFlags, Dialect, Profile, Stage, Variant};

/// A dialect, and what its reserved words and predefined macros depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language {
    pub dialect: Dialect,
    pub profile: Profile,
    pub flags: CompileFlags,
    /// Whether the code goes to SPIR-V, which a source can ask with `__spirv__`.
    pub is_for_spirv: bool,
}

impl Language {
    /// One profile for all those whose text is parsed and checked alike. From shader model 4 on, a shader's stage
    /// matters only to a predefined macro, and to lowering.
    pub(crate) fn model(self) -> Profile {
        use Stage::*;
        let Profile { stage, variant, .. } = self.profile;
        let is_shader =
            matches!(stage, Vertex | Hull | Domain | Geometry | Compute | Mesh | Amplification);
        let is_unified = is_shader && variant == Variant::Plain && self.profile.at_least(4, 0);
        Profile { stage: if is_unified { Pixel } else { stage }, ..self.profile }
    }
}

impl Default for Language {
    fn default() -> Language {
        Language {
            dialect: Dialect::Fxc,
            profile: Profile::new(Stage::Pixel, 5, 0),
            flags: CompileFlags::empty(),
            is_for_spirv: false,
        }
    }
}

#[test]
fn the_profiles_of_one_model_have_the_same_features() {
    use ferrofx_base::Target;
    for target in Target::all() {
        let model = Language { profile: target.profile, ..Language::default() }.model();
        assert!(Target::of(model).features == target.features, "{}", target.profile);
    }
}
