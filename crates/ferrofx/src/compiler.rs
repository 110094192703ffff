//! The compiler as a value, and its stages.

use std::fmt;
use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Diagnostics, Profile, Stage, Target,
};
use ferrofx_sema::hir;
use ferrofx_syntax::Language;

use crate::caches::{Caches, Loan};
use crate::layout::Layout;
use crate::pipeline::{Pipeline, Wanted};
use crate::reporter::Reporter;
use crate::{BytecodeOptions, Error, Options, Output, Shader, Source};

/// The compiler. Make one for the program and share it: any number of threads may call it at once, and
/// no call changes the result of another.
///
/// [`compile`](Self::compile) goes from HLSL to bytecode in one call. The stages can also be called one by
/// one, so that several entry points share the work of reading their file:
///
/// ```text
/// HLSL ── check ── Unit ─┬─ emit ─── bytecode or an effect
///                        └─ lower ─┐
/// bytecode ── lift ────────────────┴─ Shader ─── to_spirv, to_amdgpu
/// ```
///
/// ```
/// use ferrofx::{Compiler, Options, Source, Stage};
///
/// let hlsl = "float4 vertex(float4 p : POSITION) : SV_Position { return p; }
///             float4 pixel() : SV_Target { return 1; }";
/// let compiler = Compiler::new();
/// let unit = compiler.check(Source::new("flat.hlsl", hlsl), &Options::new("vs_5_0")?)?.value;
///
/// let bytecode = compiler.emit(&unit, Stage::Vertex, "vertex")?.value;
/// let shader = compiler.lower(&unit, Stage::Pixel, "pixel")?.value;
/// let module = shader.to_spirv(&Default::default())?;
/// # assert!(bytecode.starts_with(b"DXBC") && module.words[0] == 0x0723_0203);
/// # Ok::<(), ferrofx::Error>(())
/// ```
///
/// Each stage returns only its own messages. Together they are those of `compile`, except that a warning
/// which counts as an error ends a staged compile at its own stage.
///
/// A compiler remembers the functions that it has checked in included files, and skips them where they mean the same
/// again. Results and calls of the include handler are as they would be without that.
#[derive(Default)]
pub struct Compiler {
    caches: Caches,
}

impl fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Compiler").finish_non_exhaustive()
    }
}

/// A source that has been parsed and checked, for one shader model and one set of flags.
pub struct Unit {
    hir: hir::Unit,
    options: Options,
    reporter: Arc<Reporter>,
    /// Those of the check. Later stages add to a copy, so that they repeat none of them.
    diagnostics: Diagnostics,
    message_count: usize,
}

impl Compiler {
    /// A new compiler.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Frees what it remembers of earlier compiles. Call it while no compile is running.
    pub fn clear_cache(&self) {
        self.caches.clear();
    }

    pub(crate) fn pipeline(&self) -> Pipeline<'_> {
        Pipeline { loan: Some(Loan { lender: &self.caches, cache: None }), ..Pipeline::default() }
    }

    /// Compiles HLSL to what FXC or DXC gives for the profile: bytecode, which may be DXIL, an effect or a root signature.
    pub fn compile(&self, source: Source<'_>, options: &Options) -> Result<Output<Vec<u8>>, Error> {
        self.compile_in(self.pipeline(), source, options)
    }

    /// Links DXIL libraries into the shader that `options` names, or for a `lib_6_*` profile into one library.
    ///
    /// ```
    /// use ferrofx::{Compiler, Options, Source};
    ///
    /// let (compiler, library) = (Compiler::new(), Options::new("lib_6_3")?);
    /// let material = "export float4 shade(float2 uv) { return uv.xyxy; }";
    /// let pass = r#"float4 shade(float2 uv);
    ///               [shader("pixel")] float4 main(float2 uv : UV) : SV_Target { return shade(uv); }"#;
    /// let material = compiler.compile(Source::new("material.hlsl", material), &library)?.value;
    /// let pass = compiler.compile(Source::new("pass.hlsl", pass), &library)?.value;
    ///
    /// let shader = compiler.link(&[&material, &pass], &Options::new("ps_6_0")?)?.value;
    /// # assert_eq!(ferrofx::desc::describe(&shader)?.signatures.inputs[0].used, 3);
    /// # Ok::<(), ferrofx::Error>(())
    /// ```
    pub fn link(&self, libraries: &[&[u8]], options: &Options) -> Result<Output<Vec<u8>>, Error> {
        let mut pipeline = Pipeline::default();
        let bytes = pipeline.link(libraries, options);
        pipeline.finish(&Reporter::new(options), bytes)
    }

    pub(crate) fn compile_in(
        &self,
        mut pipeline: Pipeline<'_>,
        source: Source<'_>,
        options: &Options,
    ) -> Result<Output<Vec<u8>>, Error> {
        let mut reporter = Reporter::new(options);
        let bytes = pipeline.compile(&mut reporter, source, options);
        pipeline.finish(&reporter, bytes)
    }

    /// Compiles a shader to bytecode, and also tells what a pipeline needs to know about it.
    pub fn compile_with_layout(
        &self,
        source: Source<'_>,
        options: &Options,
    ) -> Result<Output<(Vec<u8>, Layout)>, Error> {
        let (mut pipeline, mut reporter) = (self.pipeline(), Reporter::new(options));
        let no_layout = |_| {
            unsupported(format!("{} is no single shader, so it has no layout", options.profile))
        };
        let is_shader = pipeline.take(require_shader(options.profile).map_err(no_layout));
        let made = is_shader.and_then(|()| {
            let wanted = Wanted::EntryPoint;
            pipeline.with_unit(&mut reporter, source, options, wanted, Pipeline::emit_with_layout)
        });
        pipeline.finish(&reporter, made)?.and_then(|(bytecode, layout)| {
            let layout = layout.map_or_else(|| Layout::of_bytecode(&bytecode), Ok)?;
            Ok((bytecode, layout))
        })
    }

    /// Compiles HLSL for a target other than Direct3D's own: [`check`](Self::check), then
    /// [`lower`](Self::lower).
    pub fn shader(&self, source: Source<'_>, options: &Options) -> Result<Output<Shader>, Error> {
        let (mut pipeline, mut reporter) = (self.pipeline(), Reporter::new(options));
        let ir = pipeline.take(require_shader(options.profile)).and_then(|()| {
            let wanted = Wanted::PortableEntryPoint;
            pipeline.with_unit(&mut reporter, source, options, wanted, Pipeline::portable_shader)
        });
        Ok(pipeline.finish(&reporter, ir)?.map(|ir| Shader::new(ir, Arc::new(reporter))))
    }

    /// Expands macros and includes. As in FXC, only `#error` and a missing include leave no text; other
    /// errors come with one, among the output's messages.
    pub fn preprocess(&self, source: Source<'_>) -> Result<Output<Vec<u8>>, Error> {
        self.preprocess_as(source, Language::default())
    }

    /// Like [`preprocess`](Self::preprocess), with the preprocessor and the predefined macros that a compile with
    /// these options has.
    pub fn preprocess_for(
        &self,
        source: Source<'_>,
        options: &Options,
    ) -> Result<Output<Vec<u8>>, Error> {
        self.preprocess_as(source, options.language(None))
    }

    pub(crate) fn preprocess_as(
        &self,
        source: Source<'_>,
        language: Language,
    ) -> Result<Output<Vec<u8>>, Error> {
        let (mut pipeline, mut reporter) = (Pipeline::default(), Reporter::default());
        let text = pipeline.preprocess(&mut reporter, source, language);
        let messages = reporter.messages(&mut pipeline.diagnostics);
        match text {
            Some(value) => Ok(Output { value, messages }),
            None => Err(Error { messages }),
        }
    }

    /// Preprocesses, parses and checks a source. The options' entry point is not used, and their profile
    /// chooses the shader model: a unit checked for `vs_5_0` also serves `ps_5_0`. In shader model 6 the source is read
    /// as for SPIR-V, with `__spirv__` defined.
    pub fn check(&self, source: Source<'_>, options: &Options) -> Result<Output<Unit>, Error> {
        self.check_for(Wanted::Any, source, options)
    }

    /// As [`check`](Self::check), but shader model 6 is read as for DXIL, so that [`emit`](Self::emit) takes the unit.
    pub fn check_for_bytecode(
        &self,
        source: Source<'_>,
        options: &Options,
    ) -> Result<Output<Unit>, Error> {
        self.check_for(Wanted::AnyForBytecode, source, options)
    }

    fn check_for(
        &self,
        wanted: Wanted,
        source: Source<'_>,
        options: &Options,
    ) -> Result<Output<Unit>, Error> {
        if options.profile.stage == Stage::RootSignature {
            return Err(unsupported("a root signature has no stages; use `compile`".into()).into());
        }
        let (mut pipeline, mut reporter) = (self.pipeline(), Reporter::new(options));
        let hir = pipeline.check(&mut reporter, source, options, wanted);
        let output = pipeline.finish(&reporter, hir)?;
        let message_count = output.messages.len();
        Ok(output.map(|hir| Unit {
            hir,
            options: options.clone(),
            reporter: Arc::new(reporter),
            diagnostics: pipeline.diagnostics,
            message_count,
        }))
    }

    /// Compiles one entry point of a unit to bytecode. A unit that was checked for an `fx_*` profile takes
    /// [`Stage::Effect`] and ignores `entry`.
    pub fn emit(&self, unit: &Unit, stage: Stage, entry: &str) -> Result<Output<Vec<u8>>, Error> {
        if unit.hir.is_for_spirv {
            let error = unsupported("a unit that was checked for SPIR-V cannot become DXIL".into());
            return Err(error.with_help("call `Compiler::check_for_bytecode`").into());
        }
        unit.resume(stage, entry, |pipeline, options| pipeline.emit(&unit.hir, options))
    }

    /// Lowers and optimises one entry point of a unit, for a target other than Direct3D's own.
    pub fn lower(&self, unit: &Unit, stage: Stage, entry: &str) -> Result<Output<Shader>, Error> {
        let ir = unit.resume(stage, entry, |pipeline, options| {
            pipeline.take(require_shader(options.profile))?;
            pipeline.portable_shader(&unit.hir, options)
        })?;
        Ok(ir.map(|ir| Shader::new(ir, unit.reporter.clone())))
    }

    /// Reads bytecode of any shader model from 1 to 6.8. The options say what the application knows and the
    /// code does not.
    pub fn lift(&self, bytecode: &[u8], options: &BytecodeOptions) -> Result<Shader, Error> {
        self.lift_wanted(bytecode, ferrofx_lift::Wanted { entry: None, names: true }, options)
    }

    /// Reads one shader of a DXIL library. [`lift`](Self::lift) gives all its ray-tracing shaders as one, or else its
    /// only shader. Other bytecode has one entry point, whatever its name.
    pub fn lift_entry(
        &self,
        bytecode: &[u8],
        entry: &str,
        options: &BytecodeOptions,
    ) -> Result<Shader, Error> {
        self.lift_wanted(
            bytecode,
            ferrofx_lift::Wanted { entry: Some(entry), names: true },
            options,
        )
    }

    pub(crate) fn lift_wanted(
        &self,
        bytecode: &[u8],
        wanted: ferrofx_lift::Wanted<'_>,
        options: &BytecodeOptions,
    ) -> Result<Shader, Error> {
        let (mut pipeline, reporter) = (Pipeline::default(), Reporter::default());
        let ir = pipeline.lift(bytecode, wanted, options);
        Ok(Shader::lifted(pipeline.finish(&reporter, ir)?.value, Arc::new(reporter), bytecode))
    }

    /// Turns a listing back into bytecode.
    pub fn assemble(
        &self,
        source: Source<'_>,
        flags: CompileFlags,
    ) -> Result<Output<Vec<u8>>, Error> {
        let (mut pipeline, mut reporter) = (Pipeline::default(), Reporter::default());
        let bytes = pipeline.assemble(&mut reporter.sources, source, flags);
        pipeline.finish(&reporter, bytes)
    }
}

impl Unit {
    /// The profile that it was checked for.
    pub fn profile(&self) -> Profile {
        self.options.profile
    }

    /// Goes on from where the check stopped.
    fn resume<T>(
        &self,
        stage: Stage,
        entry: &str,
        step: impl FnOnce(&mut Pipeline<'_>, &Options) -> Option<T>,
    ) -> Result<Output<T>, Error> {
        let mut options = self.options.clone().entry(entry);
        options.profile = self.profile_for(stage)?;
        options.validate()?;
        let mut pipeline =
            Pipeline { diagnostics: self.diagnostics.clone(), ..Pipeline::default() };
        let value = step(&mut pipeline, &options);
        let mut result = pipeline.finish(&self.reporter, value);
        let (Ok(Output { messages, .. }) | Err(Error { messages })) = &mut result;
        messages.drain(..self.message_count);
        result
    }

    /// Checking depends on the shader model and on whether the source is an effect, but not on the stage.
    fn profile_for(&self, stage: Stage) -> Result<Profile, Diagnostic> {
        let (checked, profile) = (self.profile(), Profile { stage, ..self.profile() });
        let is_sibling = require_shader(checked).is_ok()
            && require_shader(profile).is_ok()
            && Target::of(profile).profile == profile;
        if profile == checked || is_sibling {
            return Ok(profile);
        }
        Err(unsupported(format!("a unit that was checked for {checked} cannot serve {profile}")))
    }
}

fn require_shader(profile: Profile) -> Result<(), Diagnostic> {
    match profile.stage {
        Stage::Effect | Stage::RootSignature | Stage::Texture => {
            Err(unsupported(format!("{profile} compiles only to its own format")))
        }
        _ => Ok(()),
    }
}

fn unsupported(message: String) -> Diagnostic {
    Diagnostic::error(Code::BadOptions, DiagnosticPlace::Whole, message)
}
