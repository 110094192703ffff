//! What the language server asks of the compiler.
//!
//! [`read`] makes all it can of a text, without a cache, to tell what each name means. [`report`] is a real compile,
//! whose messages keep their spans.

use std::cell::RefCell;
use std::fmt::Debug;
use std::io;
use std::panic::RefUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use ferrofx_base::{DiagnosticPlace, Diagnostics, Profile, Severity, SourceMap, Span};
use ferrofx_ir as ir;
use ferrofx_sema::{References, hir};
use ferrofx_syntax::outline::Outline;
use ferrofx_syntax::{Language, ast};

use crate::pipeline::{Pipeline, Step, Wanted};
use crate::reporter::Reporter;
use crate::{Compiler, FileIncludes, Message, Options, Source, SourceFile};

/// Stands in for the file system, so that unsaved buffers count.
pub trait FindFile: Debug + Send + Sync + RefUnwindSafe {
    /// The file at a path, if there is one.
    fn find(&self, place: &Path) -> io::Result<Option<Arc<SourceFile>>>;
}

/// Makes the handler look at each place through `finder`.
pub fn find_through(includes: FileIncludes, finder: Arc<dyn FindFile>) -> FileIncludes {
    includes.finder(finder)
}

/// What a source is compiled to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Route {
    /// The profile's own format.
    #[default]
    Direct3d,
    /// SPIR-V, or any other target.
    Portable,
}

/// A source as the parser and the checker understand it, with or without errors.
pub struct Understood {
    /// Its files.
    pub sources: SourceMap,
    /// How it was read.
    pub language: Language,
    /// Its names are in the unit.
    pub ast: ast::Ast,
    /// Its directives and braces.
    pub outline: Outline,
    /// It lacks the parts with errors.
    pub unit: hir::Unit,
    /// What its names mean.
    pub references: References,
    /// It may have more than a compile gives.
    pub error_count: usize,
    /// Where the first of them is.
    pub first_error: Span,
}

impl Understood {
    /// Its global resources, with the layouts of its constant buffers. None has a slot.
    pub fn resources(&self) -> Vec<ir::Resource> {
        ferrofx_lower::global_resources(&self.unit, self.language.profile, self.language.flags)
    }
}

/// Parses and checks a source.
pub fn read(mut source: Source<'_>, options: &Options, route: Route) -> Understood {
    let language = options.language(Some(route == Route::Portable));
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let (mut ast, outline) =
        ferrofx_syntax::parse_with_outline(&mut sources, source.input(language), &mut diagnostics);
    let Language { profile, flags, .. } = language;
    let (unit, references) =
        ferrofx_sema::check_with_references(&mut ast, &sources, profile, flags, &mut diagnostics);
    let error_count = diagnostics.error_count();
    let first_error =
        match diagnostics.iter().find(|it| it.severity == Severity::Error).map(|it| it.place) {
            Some(DiagnosticPlace::Source(span)) => span,
            _ => Span::NONE,
        };
    Understood { sources, language, ast, outline, unit, references, error_count, first_error }
}

/// How far a [`report`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// It needs no entry point.
    Check,
    /// To the code of the options' entry point, effect or library.
    Compile,
}

/// What a compile said and made.
pub struct Report {
    /// The files that the spans are in.
    pub sources: SourceMap,
    /// One that is about the whole source has [`Span::NONE`].
    pub messages: Vec<(Span, Message)>,
    /// An effect or a library has several.
    pub shaders: Vec<MadeShader>,
}

/// An entry point that got through the optimiser.
pub struct MadeShader {
    /// That of its function.
    pub name: String,
    /// Where that name is.
    pub span: Span,
    /// What it was compiled for.
    pub profile: Profile,
    /// How many instructions its IR has.
    pub operations: usize,
    /// A function of a library has none of its own.
    pub code: Option<MadeCode>,
}

/// The code of one shader.
pub enum MadeCode {
    /// Of any shader model.
    Bytecode(Vec<u8>),
    /// With the default options.
    Spirv(Vec<u32>),
}

/// Compiles as [`Compiler::compile`] or [`Compiler::shader`] does.
pub fn report(
    compiler: &Compiler,
    source: Source<'_>,
    options: &Options,
    route: Route,
    depth: Depth,
) -> Report {
    let shaders = RefCell::new(Vec::new());
    let is_library = options.profile.stage == crate::Stage::Library;
    let observer = |step: Step<'_>| match (step, &mut *shaders.borrow_mut()) {
        (Step::Optimised(shader), shaders) => {
            let (span, profile) = (shader.interface.span, shader.profile);
            let operations = shader.bodies.iter().map(|body| body.insts.len()).sum();
            let name = shader.interface.name.to_string();
            shaders.push(MadeShader { name, span, profile, operations, code: None });
        }
        (Step::Emitted(bytes), shaders) if !is_library => {
            if let Some(last) = shaders.last_mut() {
                last.code = Some(MadeCode::Bytecode(bytes.into()));
            }
        }
        _ => {}
    };
    let mut pipeline = Pipeline { observer: Some(&observer), ..compiler.pipeline() };
    let mut reporter = Reporter::new(options);
    let wanted = match route {
        Route::Direct3d => Wanted::EntryPoint,
        Route::Portable => Wanted::PortableEntryPoint,
    };
    let unit = pipeline.check(&mut reporter, source, options, wanted);
    match (unit.filter(|_| depth == Depth::Compile), route) {
        (None, _) => {}
        (Some(unit), Route::Direct3d) => _ = pipeline.emit(&unit, options),
        (Some(unit), Route::Portable) => {
            // What the writer refuses depends on options that are not known here, so it gives no message.
            let shader = pipeline.portable_shader(&unit, options).filter(|_| !is_library);
            let module =
                shader.and_then(|it| ferrofx_spirv::emit(&it, None, &Default::default()).ok());
            if let Some(last) = shaders.borrow_mut().last_mut() {
                last.code = module.map(|it| MadeCode::Spirv(it.words));
            }
        }
    }
    let mut messages = Vec::new();
    reporter.each_message(&mut pipeline.diagnostics, |diagnostic, message| {
        match diagnostic.place {
            DiagnosticPlace::Source(span) => messages.push((span, message)),
            DiagnosticPlace::Whole | DiagnosticPlace::Offset(_) => {
                messages.push((Span::NONE, message))
            }
        }
    });
    Report { sources: reporter.sources, messages, shaders: shaders.take() }
}
