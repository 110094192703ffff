//! The order of the stages. Nothing else calls the crates that implement them.
//!
//! A [`Pipeline`] lives for one call of the [`Compiler`](crate::Compiler), and collects its diagnostics. Each
//! step returns `None` once it has reported an error, so a chain of steps is a chain of `?`, and
//! [`Pipeline::finish`] turns whatever came out into the caller's result.

use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Diagnostics, Features, Profile, Severity,
    SourceMap, Span, Stage, Version,
};
use ferrofx_bind::LibrarySlots;
use ferrofx_codegen::{LibraryEmitter, StagedFunction};
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::{sm1, sm4};
use ferrofx_ir::{self as ir, effect::Program};
use ferrofx_sema::{Reuse, hir};
use ferrofx_syntax::{self as syntax, Language, preprocess};

use crate::caches::Loan;
use crate::layout::{self, Layout};
use crate::reporter::Reporter;
use crate::{BytecodeOptions, Error, Options, Output, Source, container};

/// A stage that has just succeeded. In an effect, the last three come once for each shader.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// The source is preprocessed and parsed.
    Parsed,
    /// Its names and types are checked.
    Checked,
    /// The IR before any pass.
    Lowered(&'a ir::Shader),
    /// The IR after all passes.
    Optimised(&'a ir::Shader),
    /// The bytecode of the shader that was last optimised.
    Emitted(&'a [u8]),
}

/// Which functions of a unit may be lowered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    EntryPoint,
    /// The entry point, for a target other than Direct3D's own.
    PortableEntryPoint,
    /// Shader model 6 is read as for SPIR-V, and earlier ones as for their bytecode.
    Any,
    AnyForBytecode,
}

#[derive(Default)]
pub(crate) struct Pipeline<'a> {
    pub diagnostics: Diagnostics,
    pub observer: Option<&'a dyn Fn(Step<'_>)>,
    pub loan: Option<Loan<'a>>,
    /// The value of [`Options::root_signature_macro`], from the check until lowering.
    pub root_signature: Option<(Vec<u8>, Span)>,
}

impl Pipeline<'_> {
    pub fn compile(
        &mut self,
        reporter: &mut Reporter,
        source: Source<'_>,
        options: &Options,
    ) -> Option<Vec<u8>> {
        if options.profile.stage == Stage::RootSignature {
            return self.root_signature(&mut reporter.sources, source, options);
        }
        self.with_unit(reporter, source, options, Wanted::EntryPoint, Self::emit)
    }

    /// Checks a source for one use, after which the cache gets the unit back.
    pub fn with_unit<T>(
        &mut self,
        reporter: &mut Reporter,
        source: Source<'_>,
        options: &Options,
        wanted: Wanted,
        make: impl FnOnce(&mut Self, &hir::Unit, &Options) -> Option<T>,
    ) -> Option<T> {
        let unit = self.check(reporter, source, options, wanted)?;
        let made = make(self, &unit, options);
        if let Some(Loan { cache: Some(cache), .. }) = &mut self.loan {
            cache.recycle(unit);
        }
        made
    }

    pub fn preprocess(
        &mut self,
        reporter: &mut Reporter,
        mut source: Source<'_>,
        language: Language,
    ) -> Option<Vec<u8>> {
        preprocess::to_text(&mut reporter.sources, source.input(language), &mut self.diagnostics)
    }

    pub fn check(
        &mut self,
        reporter: &mut Reporter,
        mut source: Source<'_>,
        options: &Options,
        wanted: Wanted,
    ) -> Option<hir::Unit> {
        self.take(options.validate())?;
        // Without includes the cache saves only the work on names, which a unit that is kept would have to copy.
        let is_kept = matches!(wanted, Wanted::Any | Wanted::AnyForBytecode);
        let may_reuse = !is_kept || source.may_include();
        let loan = self.loan.as_ref().filter(|_| may_reuse);
        let language = options
            .language((wanted != Wanted::Any).then_some(wanted == Wanted::PortableEntryPoint));
        let Language { profile, flags, .. } = language;
        let mut cache = loan.map(|loan| loan.lender.take());
        let mut texts = cache.as_deref_mut().map(|cache| &mut cache.syntax);
        texts.iter_mut().for_each(|texts| texts.begin(language));
        let (sources, diagnostics) = (&mut reporter.sources, &mut self.diagnostics);
        let mut input = source.input(language);
        input.root_signature_macro = options.root_signature_macro.as_deref();
        let mut ast = syntax::parse_with_cache(sources, input, texts, diagnostics);
        self.root_signature = ast.root_signature.take();
        reporter.warning_rules = std::mem::take(&mut ast.warning_rules);
        self.show(Step::Parsed);
        let has_entry = !is_kept && !matches!(profile.stage, Stage::Effect | Stage::Library);
        let entry = has_entry.then_some(&*options.entry);
        let reuse = cache.as_deref_mut().map(|cache| Reuse { cache, entry });
        let (sources, diagnostics) = (&reporter.sources, &mut self.diagnostics);
        let mut unit =
            ferrofx_sema::check_with_cache(ast, sources, profile, flags, reuse, diagnostics);
        options.dxc_spirv.into_iter().for_each(|conventions| unit.follow_dxc(conventions));
        if flags.contains(CompileFlags::DEBUG) {
            let (map, defines) =
                (reporter.sources.clone(), source.input(language).defines.to_vec());
            unit.sources = Some(Arc::new(ir::debug::Sources { map, defines }));
        }
        if let Some(loan) = &mut self.loan {
            loan.cache = cache;
        }
        self.show(Step::Checked);
        (!self.diagnostics.has_errors()).then_some(unit)
    }

    /// The profile's own format: bytecode or an effect.
    pub fn emit(&mut self, unit: &hir::Unit, options: &Options) -> Option<Vec<u8>> {
        if options.profile.stage == Stage::Effect {
            return self.effect(unit, options);
        } else if options.profile.stage == Stage::Library {
            return self.library(unit, options);
        }
        let shader = self.lower(unit, options, None)?;
        self.bytecode(&shader, options)
    }

    /// Bytecode, and its layout unless the registers are Direct3D 9's, which only the bytecode has as resources.
    pub fn emit_with_layout(
        &mut self,
        unit: &hir::Unit,
        options: &Options,
    ) -> Option<(Vec<u8>, Option<Layout>)> {
        if options.profile.stage == Stage::Library {
            return Some((self.library(unit, options)?, None));
        }
        let shader = self.lower(unit, options, None)?;
        let has_slots = !shader.profile.has(Features::REGISTER_SETS);
        Some((self.bytecode(&shader, options)?, has_slots.then(|| layout::direct3d(&shader))))
    }

    fn bytecode(&mut self, shader: &ir::Shader, options: &Options) -> Option<Vec<u8>> {
        ferrofx_codegen::warning(shader).into_iter().for_each(|it| self.diagnostics.push(it));
        let mut bytes = self.take(match shader.profile.has(Features::DXIL) {
            true => ferrofx_dxil::emit(shader, &options.dxil),
            false => ferrofx_codegen::emit(shader),
        })?;
        if options.root_signature_1_0 {
            bytes = self.take(container::with_root_version(bytes, RootVersion::V1_0))?;
        }
        self.show(Step::Emitted(&bytes));
        Some(bytes)
    }

    /// A shader for a target other than Direct3D's own.
    pub fn portable_shader(&mut self, unit: &hir::Unit, options: &Options) -> Option<ir::Shader> {
        if let Some(span) = unit.dropped_vulkan {
            let message = "`[[vk::...]]` counts only in a source that is checked for SPIR-V";
            let error = Diagnostic::error(ferrofx_base::Code::BadOptions, span, message);
            return self
                .take(Err(error.with_help("call `Compiler::shader`, or use shader model 6")));
        }
        let group = options.derivative_group.filter(|_| options.profile.stage == Stage::Compute);
        let mut shader = self.lower(unit, options, group)?;
        if options.profile.stage == Stage::Library {
            for (name, stage) in ferrofx_lower::other_stages_of_library(unit) {
                let mut options = options.clone().entry(&*name);
                options.profile.stage = stage;
                shader.interface.other_stages.push(self.portable_shader(unit, &options)?);
            }
        }
        let entry = self.take(entry_point(unit, options))?;
        if shader.interface.settings.wave_size.is_some() {
            let message = "`WaveSize` counts only in DXIL; set the subgroup size when you create the pipeline";
            self.diagnostics.push(Diagnostic::warning(
                ferrofx_base::Code::AttributeIgnored,
                shader.interface.span,
                message,
            ));
        }
        let declared = ferrofx_lower::declared_resources(unit, entry, shader.profile, shader.flags);
        self.take(ferrofx_bind::portable(shader, declared))
    }

    fn lower(
        &mut self,
        unit: &hir::Unit,
        options: &Options,
        group: Option<ir::DerivativeGroup>,
    ) -> Option<ir::Shader> {
        let entry = self.take(entry_point(unit, options))?;
        let flags = options.flags;
        let (asked, place) = (options.target_flags(), DiagnosticPlace::Whole);
        let profile = options.profile.as_target(asked, place, &mut self.diagnostics)?;
        let mut shader =
            ferrofx_lower::lower(unit, entry, profile, flags, &[], group, &mut self.diagnostics)?;
        if options.dxil.reserve_unused_registers {
            let declared = ferrofx_lower::declared_resources(unit, entry, profile, flags);
            ferrofx_bind::reserve_registers(&mut shader, &declared);
        }
        if let Some(space) = options.dxil.auto_binding_space.filter(|_| options.dxc_spirv.is_none())
        {
            ferrofx_bind::move_to_space(&mut shader, space);
        }
        if let Some((text, span)) = &self.root_signature {
            shader.interface.root_signature = Some((String::from_utf8_lossy(text).into(), *span));
        }
        let bound = self.optimise_and_bind(&mut shader)?;
        self.take(bound)?;
        Some(shader)
    }

    pub fn lift(
        &mut self,
        bytecode: &[u8],
        wanted: ferrofx_lift::Wanted<'_>,
        options: &BytecodeOptions,
    ) -> Option<ir::Shader> {
        let mut shader = self.take(ferrofx_lift::lift(bytecode, wanted, options))?;
        let bound = self.optimise_and_bind(&mut shader)?;
        self.take(bound)?;
        Some(shader)
    }

    pub fn decompile(
        &mut self,
        bytecode: &[u8],
        options: &crate::DecompileOptions,
    ) -> Option<ferrofx_decompile::Source> {
        let wanted = ferrofx_lift::Wanted { entry: options.entry.as_deref(), names: true };
        let lifted = ferrofx_lift::lift_with_depths(bytecode, wanted, &options.bytecode);
        let mut shader = self.take(lifted)?;
        let bound = self.optimise_and_bind(&mut shader)?;
        self.take(bound)?;
        self.take(ferrofx_decompile::emit(&shader, bytecode, wanted.entry))
    }

    /// An error in binding is left to the caller, as an effect may still find room with a preshader.
    fn optimise_and_bind(&mut self, shader: &mut ir::Shader) -> Option<Result<(), Diagnostic>> {
        self.show(Step::Lowered(shader));
        ferrofx_opt::run(shader, &mut self.diagnostics);
        let bound = (!self.diagnostics.has_errors()).then(|| ferrofx_bind::bind(shader))?;
        self.show(Step::Optimised(shader));
        Some(bound)
    }

    fn library(&mut self, unit: &hir::Unit, options: &Options) -> Option<Vec<u8>> {
        if options.profile.is_function_library() {
            return self.function_library(unit, options);
        }
        let mut library = ferrofx_lower::lower_library(
            unit,
            options.profile,
            options.flags,
            &options.dxil.exports,
            &mut self.diagnostics,
        )?;
        for definition in &mut library.definitions {
            let bound = self.optimise_and_bind(&mut definition.shader)?;
            self.take(bound)?;
        }
        let bytes = self.take(ferrofx_dxil::emit_library(&library, &options.dxil))?;
        self.show(Step::Emitted(&bytes));
        Some(bytes)
    }

    fn function_library(&mut self, unit: &hir::Unit, options: &Options) -> Option<Vec<u8>> {
        let (mut slots, mut library) = (LibrarySlots::default(), LibraryEmitter::default());
        for function in self.take(ferrofx_lower::exported_functions(unit))? {
            let (mut stages, mut messages) = (Vec::new(), Vec::new());
            // A `level_9` function may suit only one stage, so each has a pipeline of its own.
            for profile in options.profile.of_functions() {
                let mut pipeline = Pipeline { observer: self.observer, ..Pipeline::default() };
                stages.extend(pipeline.function(unit, function, profile, options, &mut slots));
                let own = pipeline.diagnostics.into_vec().into_iter();
                messages.extend(own.map(|message| (message, profile.stage)));
            }
            for (message, stage) in messages {
                let is_spared = message.severity == Severity::Error && !stages.is_empty();
                self.diagnostics.push(if is_spared {
                    missing_stage(message, stage)
                } else {
                    message
                });
            }
            self.take(library.add(&stages))?;
        }
        let bytes = (!self.diagnostics.has_errors()).then(|| library.finish())?;
        self.show(Step::Emitted(&bytes));
        Some(bytes)
    }

    fn function(
        &mut self,
        unit: &hir::Unit,
        function: hir::FunctionId,
        profile: Profile,
        options: &Options,
        slots: &mut LibrarySlots,
    ) -> Option<StagedFunction> {
        let (flags, diagnostics) = (options.flags, &mut self.diagnostics);
        let mut shader =
            ferrofx_lower::lower_function(unit, function, profile, flags, diagnostics)?;
        let bound = self.optimise_and_bind(&mut shader)?;
        self.take(bound.and_then(|()| slots.add(&mut shader)))?;
        self.take(StagedFunction::new(shader))
    }

    pub fn link(&mut self, libraries: &[&[u8]], options: &Options) -> Option<Vec<u8>> {
        self.take(options.validate())?;
        let Options { profile, ref entry, flags, ref dxil, .. } = *options;
        if !profile.has(Features::DXIL) {
            let message = format!("DXIL is linked for shader model 6, and not for {profile}");
            return self.take(Err(Diagnostic::error(
                ferrofx_base::Code::BadOptions,
                DiagnosticPlace::Whole,
                message,
            )));
        }
        self.take(ferrofx_dxil::link(libraries, profile, entry, flags, dxil))
    }

    fn effect(&mut self, unit: &hir::Unit, options: &Options) -> Option<Vec<u8>> {
        let observer = self.observer;
        // An error in one shader does not stop the others, so each has a pipeline of its own.
        let finish = |program, diagnostics: &mut Diagnostics| {
            let mut pipeline = Pipeline { observer, ..Pipeline::default() };
            let bytes = pipeline.effect_program(program);
            pipeline.diagnostics.into_vec().into_iter().for_each(|it| diagnostics.push(it));
            bytes
        };
        let (profile, flags) = (options.profile, options.all_flags());
        let effect = ferrofx_lower::effect(
            unit,
            profile,
            flags,
            options.keeps_empty_buffers,
            &finish,
            &mut self.diagnostics,
        )
        .filter(|_| !self.diagnostics.has_errors())?;
        self.take(ferrofx_codegen::emit_effect(&effect))
    }

    fn effect_program(&mut self, mut program: Program) -> Option<Vec<u8>> {
        let bound = match &mut program {
            Program::Compiled(shader) => self.optimise_and_bind(shader)?,
            Program::Assembly(..) => Ok(()),
        };
        let bytes = self.take(ferrofx_codegen::emit_effect_program(&program, bound))?;
        if let Program::Compiled(shader) = &program {
            ferrofx_codegen::warning(shader).into_iter().for_each(|it| self.diagnostics.push(it));
            self.show(Step::Emitted(&bytes));
        }
        Some(bytes)
    }

    fn root_signature(
        &mut self,
        sources: &mut SourceMap,
        mut source: Source<'_>,
        options: &Options,
    ) -> Option<Vec<u8>> {
        let input = source.input(options.language(None));
        let (text, span) =
            preprocess::string_macro(sources, input, &options.entry, &mut self.diagnostics)?;
        let version = match options.profile.version {
            Version(1, 0) => RootVersion::V1_0,
            _ => RootVersion::V1_1,
        };
        let is_fxc = options.chosen_dialect().is_fxc();
        let parse = if is_fxc { RootSignature::parse } else { RootSignature::parse_model_6 };
        Some(self.take(parse(&text, version, span.into()))?.to_container())
    }

    pub fn assemble(
        &mut self,
        sources: &mut SourceMap,
        mut source: Source<'_>,
        flags: CompileFlags,
    ) -> Option<Vec<u8>> {
        let (input, validates) =
            (source.input(Language::default()), !flags.contains(CompileFlags::SKIP_VALIDATION));
        // It is not preprocessed, as its signatures are in its comments.
        let decoded = preprocess::decode(input.text).ok();
        let mut lines = decoded.iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
        if lines.any(|line| line.starts_with(b"target triple = \"dxil")) {
            let message = "not implemented: assembling a listing of DXIL";
            return self.take(Err(Diagnostic::error(Code::NotImplemented, Span::NONE, message)));
        }
        if let Some(text) = decoded.filter(|it| sm4::is_listing(it)) {
            return self.take(assemble_container(sources, input.name, text, validates));
        }
        let text = preprocess::to_plain_text(sources, input, &mut self.diagnostics)?;
        let assembled = sm1::assemble(&text.bytes).and_then(|program| {
            if validates {
                sm1::validate(&program, &program.model.capabilities())?;
            }
            Ok(program.encode())
        });
        self.take(assembled.map_err(|error| text.relocate(error)))
    }

    /// The result of a stage that stops at its first error.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    pub fn finish<T>(&mut self, reporter: &Reporter, value: Option<T>) -> Result<Output<T>, Error> {
        let messages = reporter.messages(&mut self.diagnostics);
        match value {
            Some(value) if messages.iter().all(|message| message.severity != Severity::Error) => {
                Ok(Output { value, messages })
            }
            _ => Err(Error { messages }),
        }
    }

    fn show(&self, step: Step<'_>) {
        if let Some(observer) = self.observer {
            observer(step);
        }
    }
}

/// The warning for an error that leaves a `level_9` function with the code of its other stage.
fn missing_stage(mut error: Diagnostic, stage: Stage) -> Diagnostic {
    let (code, name) = match stage {
        Stage::Pixel => (ferrofx_base::Code::NoLevel9Pixel, "pixel"),
        _ => (ferrofx_base::Code::NoLevel9Vertex, "vertex"),
    };
    error.message =
        format!("a `level_9` {name} shader cannot call this function: {}", error.message);
    (error.severity, error.code) = (Severity::Warning, code);
    error
}

fn entry_point(unit: &hir::Unit, options: &Options) -> Result<hir::FunctionId, Diagnostic> {
    match options.profile.stage {
        Stage::Library if options.profile.is_function_library() => {
            let message = format!("{} compiles only to its own format", options.profile);
            let error = Diagnostic::error(ferrofx_base::Code::BadOptions, Span::NONE, message);
            Err(error.with_help("link its functions into a shader, and translate that"))
        }
        Stage::Library => ferrofx_lower::first_of_library(unit),
        _ => ferrofx_lower::entry_point(unit, &options.entry),
    }
}

fn assemble_container(
    sources: &mut SourceMap,
    name: &str,
    text: Arc<[u8]>,
    validates: bool,
) -> Result<Vec<u8>, Diagnostic> {
    let assembled = sm4::assemble(&text).and_then(|shader| {
        if validates {
            shader.validate()?;
        }
        Ok(shader.write())
    });
    let start = sources.add(name.into(), text);
    assembled.map_err(|mut error| {
        if let DiagnosticPlace::Offset(offset) = error.place {
            error.place = Span::new(start + offset as u32, start + offset as u32 + 1).into();
        }
        error
    })
}
