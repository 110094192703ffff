//! The changes to SPIRV-Cross's text that it has no options for.

use std::fmt::Write;

use crate::spirv_cross::{Refusal, Result};

const BINDINGS: &str = "GL_ARB_shading_language_420pack";
const DRAW_PARAMETERS: &str = "GL_ARB_shader_draw_parameters";
const LOCATIONS: &str = "GL_ARB_separate_shader_objects";
/// SPIRV-Cross's name for `GL_ARB_shader_texture_image_samples`, which no driver knows.
const MISNAMED: &str = "GL_ARB_texture_query_samples";
/// The extensions that SPIRV-Cross adds by itself, and that go with a feature that has been checked.
const IMPLIED_EXTENSIONS: [&str; 8] = [
    MISNAMED,
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_derivative_control",
    DRAW_PARAMETERS,
    "GL_ARB_shader_image_load_store",
    "GL_EXT_control_flow_attributes",
    "GL_EXT_shader_io_blocks",
    BINDINGS,
];

#[derive(Default)]
pub(super) struct Edits {
    /// A uniform to remove, and the one that takes its place.
    pub merged: Vec<(String, String)>,
    /// Keeps `binding` qualifiers from a driver that lacks the extension for them.
    pub guards_bindings: bool,
    /// Keeps `gl_BaseVertexARB` from glslang, which announces its extension before 440 without having it.
    pub guards_base_vertex: bool,
    /// Varyings that get a location where the driver has the extension for it.
    pub locations: Vec<(String, u32)>,
    /// The shader cannot link without those locations.
    pub needs_locations: bool,
}

/// Refuses text with an extension that is neither listed nor implied, as nothing says that a driver has it.
pub(super) fn check_extensions(text: &str, listed: &[&str]) -> Result<()> {
    let used = text.lines().filter_map(|line| line.strip_prefix("#extension ")?.split(' ').next());
    match used.into_iter().find(|name| !listed.contains(name) && !IMPLIED_EXTENSIONS.contains(name))
    {
        Some(name) => Err(Refusal(format!("it needs {name}"))),
        None => Ok(()),
    }
}

/// The variable that a global declaration declares.
fn declared_name(line: &str) -> Option<&str> {
    let declaration = line.strip_suffix(';').filter(|_| !line.starts_with([' ', '}']))?;
    declaration.rsplit(' ').next()?.split('[').next()
}

/// A declaration without its `binding` qualifier, if it has one. That comes first in the list.
fn without_binding(line: &str) -> Option<String> {
    let rest =
        line.strip_prefix("layout(binding = ")?.trim_start_matches(|it: char| it.is_ascii_digit());
    Some(match rest.strip_prefix(", ") {
        Some(others) => format!("layout({others}"),
        None => rest.strip_prefix(") ")?.to_owned(),
    })
}

impl Edits {
    pub fn apply(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        for line in text.lines() {
            let name = declared_name(line);
            if !self.merged.iter().any(|(removed, _)| Some(&**removed) == name) {
                self.line(&mut out, line, name).expect("a string takes any text");
            }
        }
        self.merged.iter().fold(out, |text, (removed, kept)| text.replace(removed, kept))
    }

    fn line(&self, out: &mut String, line: &str, name: Option<&str>) -> std::fmt::Result {
        let location = self.locations.iter().find(|(it, _)| Some(&**it) == name);
        if let Some(plain) = without_binding(line).filter(|_| self.guards_bindings) {
            writeln!(out, "#ifdef {BINDINGS}\n{line}\n#else\n{plain}\n#endif")
        } else if let Some((_, location)) = location {
            writeln!(out, "LOCATION({location}) {line}")
        } else if line.starts_with("#version") && !self.locations.is_empty() {
            let wanted = format!(
                "#extension {LOCATIONS} : require\n#define LOCATION(n) layout(location = n)"
            );
            match self.needs_locations {
                true => writeln!(out, "{line}\n{wanted}"),
                false => writeln!(
                    out,
                    "{line}\n#ifdef {LOCATIONS}\n{wanted}\n#else\n#define LOCATION(n)\n#endif"
                ),
            }
        } else if self.guards_base_vertex && line.strip_prefix("#ifdef ") == Some(DRAW_PARAMETERS) {
            writeln!(out, "#if defined({DRAW_PARAMETERS}) && !defined(GL_GOOGLE_include_directive)")
        } else if line.starts_with("#extension") && line.contains(MISNAMED) {
            Ok(())
        } else {
            writeln!(out, "{line}")
        }
    }
}
