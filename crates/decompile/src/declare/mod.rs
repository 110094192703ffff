//! Everything outside the functions' bodies: structs, buffers, resources, signatures and the functions' heads.

mod constants;
mod described;
mod function;
mod guessed;
pub(crate) mod layout;
mod packing;
mod rays;
mod reflected;
mod registers;
mod resources;
mod signature;

use std::collections::BTreeSet;
use std::rc::Rc;

use ferrofx_base::{CompileFlags, Features, IdVec, Name, Profile, Stage};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{BodyKind, ResourceId, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::function::Frame;
use self::layout::{Layout, Structs};
use self::rays::DeclaredRecord;
pub(crate) use self::signature::{Field, Signatures};
use crate::Result;
use crate::carriers::Carriers;
use crate::names::Names;
use crate::stored::Stored;

/// How the code reaches a resource.
#[derive(Clone)]
pub(crate) struct Declared {
    /// Empty where only its variables are named. An array's index follows it. For a view of a heap, its type.
    pub name: Name,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// A sampler, a raw buffer, or something else that has only methods.
    Opaque,
    Texels {
        scalar: Scalar,
        lanes: u8,
    },
    /// A constant buffer, or memory that is one variable.
    Variables(Rc<Layout>),
    /// An array of these.
    Elements(Rc<Layout>),
    Appended(Rc<Layout>),
    Consumed(Rc<Layout>),
}

/// What a file has, in this order, between its structs and its functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Uniforms,
    Buffers,
    Resources,
    GroupShared,
    Subobjects,
    Tables,
    Helpers,
}

pub(crate) struct Globals<'a> {
    pub profile: Profile,
    pub stored: &'a Stored,
    pub names: Names,
    /// Empty for a library.
    pub entry: Name,
    pub resources: IdVec<ResourceId, Declared>,
    pub signatures: Signatures,
    pub records: Vec<DeclaredRecord>,
    /// Those of HLSL 2021's `select`, `and` and `or` that the code calls.
    pub newer_functions: BTreeSet<&'static str>,
    /// The registers of each `sampler1D`, which the bytecode reads as a 2D texture.
    pub samplers_1d: Vec<std::ops::Range<u32>>,
    /// Of the arrays in a constant table, in bytes.
    pub register_strides: FxHashSet<i64>,
    /// The textures that are declared as a `sampler2D` or its like, from shader model 4 on.
    pub old_samplers: FxHashSet<ResourceId>,
    structs: Structs,
    types_read: usize,
    first_free_buffer: Option<u32>,
    declarations: Vec<(Section, String)>,
    /// The name of each helper and table, by its text.
    shared: FxHashMap<String, Name>,
    /// The entry point's `uniform` parameters.
    uniform_parameters: Vec<String>,
}

impl<'a> Globals<'a> {
    pub fn declare(
        shader: &Shader,
        stored: &'a Stored,
        carriers: &[Carriers],
        entry: Option<&str>,
    ) -> Result<Globals<'a>> {
        let library = stored.library.as_ref().filter(|_| shader.profile.stage == Stage::Library);
        let mut names = Names::global();
        let opaque = Declared { name: Name::default(), content: Content::Opaque };
        let mut globals = Globals {
            profile: shader.profile,
            stored,
            entry: if library.is_some() {
                Name::default()
            } else {
                names.claim(entry.unwrap_or("main"))
            },
            names,
            resources: vec![opaque; shader.interface.resources.len()].into(),
            signatures: Signatures::default(),
            records: Vec::new(),
            newer_functions: BTreeSet::new(),
            samplers_1d: Vec::new(),
            register_strides: FxHashSet::default(),
            old_samplers: FxHashSet::default(),
            structs: Structs::default(),
            types_read: 0,
            first_free_buffer: constants::first_free_buffer(&shader.interface.resources),
            declarations: Vec::new(),
            shared: FxHashMap::default(),
            uniform_parameters: Vec::new(),
        };
        if let Some(library) = library {
            globals.declare_library(shader, library, entry.is_none())?;
        }
        let accesses = guessed::survey(shader, carriers);
        match globals.is_direct3d_9() {
            true => globals.declare_registers(shader, &accesses)?,
            false => globals.declare_resources(shader, &accesses)?,
        }
        if let Some(library) = library {
            globals.declare_records(shader, library)?;
        }
        globals.signatures = Signatures::declare(shader, stored, &mut globals.names)?;
        Ok(globals)
    }

    pub fn is_direct3d_9(&self) -> bool {
        self.profile.has(Features::REGISTER_SETS) || !self.profile.at_least(4, 0)
    }

    pub fn is_dxil(&self) -> bool {
        self.profile.has(Features::DXIL)
    }

    fn add(&mut self, section: Section, text: String) {
        self.declarations.push((section, text));
    }

    /// The entry point's `uniform` parameters have a `$` before their names.
    fn add_uniform(&mut self, section: Section, stored_name: &str, text: String) {
        match stored_name.starts_with('$') && !self.is_dxil() {
            true => self.uniform_parameters.push(format!("uniform {text}")),
            false => self.add(section, text + ";\n"),
        }
    }

    /// Declares something once, however often it is asked for. `@` in the text stands for its name.
    pub fn share(&mut self, section: Section, wanted: &str, text: String) -> Name {
        if let Some(name) = self.shared.get(&text) {
            return name.clone();
        }
        let name = self.names.claim(wanted);
        self.add(section, text.replace('@', &name));
        self.shared.insert(text, name.clone());
        name
    }

    /// `functions` are those of the shader's bodies.
    pub fn file(mut self, shader: &Shader, command: &str, mut functions: Vec<String>) -> String {
        if let [only] = &shader.bodies[..]
            && only.kind != BodyKind::Main
        {
            functions.insert(0, self.missing_phase(shader, only.kind));
            functions.rotate_left(usize::from(only.kind == BodyKind::ControlPoints));
        }
        // A hull shader's entry point names its other function.
        if shader.profile.stage == Stage::Hull {
            functions.reverse();
        }
        let mut parts = vec![format!("// Compile with: {command}\n")];
        // The original may have been compiled with `/Zpr`, and then this may be too.
        let mut texts =
            self.structs.definitions.iter().chain(self.declarations.iter().map(|it| &it.1));
        if self.stored.flags.contains(CompileFlags::PACK_MATRIX_ROW_MAJOR)
            || texts.any(|it| it.contains("row_major "))
        {
            parts.push("#pragma pack_matrix(column_major)\n".into());
        }
        parts.extend(self.newer_macros());
        parts.append(&mut self.structs.definitions);
        self.declarations.sort_by_key(|it| it.0);
        let is_line = |text: &str| text.matches('\n').count() == 1;
        let same_run = |a: &(Section, String), b: &(Section, String)| {
            a.0 == b.0 && is_line(&a.1) && is_line(&b.1)
        };
        let runs = self.declarations.chunk_by(same_run);
        parts.extend(runs.map(|run| String::from_iter(run.iter().map(|it| &*it.1))));
        parts.extend(self.signatures.definitions);
        parts.extend(functions);
        parts.join("\n")
    }

    /// HLSL 2021 has functions for what the earlier dialects do with operators on vectors.
    fn newer_macros(&self) -> Option<String> {
        let macros = self.newer_functions.iter().map(|&name| match name {
            "and" => "#define and(a, b) ((a) && (b))\n",
            "or" => "#define or(a, b) ((a) || (b))\n",
            _ => "#define select(c, a, b) ((c) ? (a) : (b))\n",
        });
        let macros = Some(String::from_iter(macros)).filter(|it| !it.is_empty())?;
        Some(format!("#if __HLSL_VERSION < 2021\n{macros}#endif\n"))
    }
}
