//! The pipelines, each a list of steps.

use std::fmt;
use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, Diagnostics, Place, SourceMap, Span, Stage, Version,
};
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::{Container, listing, sm1, sm4};
use ferrofx_ir as ir;
use ferrofx_sema::hir;
use ferrofx_syntax::{self as syntax, preprocess as preprocessor};

use crate::run::Run;
use crate::{
    BytecodeOptions, Error, ListingOptions, Options, Output, Source, amdgpu, container, spirv,
};

/// Compiles HLSL to what FXC gives for the profile: bytecode, an effect or a root signature.
pub fn compile(source: Source<'_>, options: &Options) -> Result<Output<Vec<u8>>, Error> {
    let mut run = Run::new(options);
    let bytes = match options.profile.stage {
        Stage::Effect => run.effect(source, options),
        Stage::RootSignature => run.root_signature(source, options),
        _ => run.bytecode(source, options),
    };
    run.finish(bytes)
}

/// Translates bytecode of any shader model from 1 to 5.1 to SPIR-V.
pub fn translate(bytecode: &[u8], options: &spirv::Options) -> Result<spirv::Module, Error> {
    Shader::from_bytecode(bytecode)?.to_spirv(options)
}

/// Expands macros and includes. As in FXC, only `#error` and a missing include leave no text; other
/// errors come with one, among the output's messages.
pub fn preprocess(mut source: Source<'_>) -> Result<Output<Vec<u8>>, Error> {
    let mut run = Run::default();
    let text = preprocessor::to_text(&mut run.sources, source.input(), &mut run.diagnostics);
    let messages = run.messages();
    match text {
        Some(value) => Ok(Output { value, messages }),
        None => Err(Error { messages }),
    }
}

/// Lists bytecode as FXC's `/Fc` does.
pub fn disassemble(bytecode: &[u8], options: &ListingOptions) -> Result<String, Error> {
    Ok(listing::list(bytecode, options)?)
}

/// Turns a listing back into bytecode.
pub fn assemble(source: Source<'_>, flags: CompileFlags) -> Result<Output<Vec<u8>>, Error> {
    let mut run = Run::default();
    let bytes = run.assembly(source, flags);
    run.finish(bytes)
}

/// Whether a file holds compiled code, not text.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    Container::is_container(bytes)
        || sm1::Program::is_bytecode(bytes)
        || ferrofx_d3d::effect::is_bare_effect(bytes)
}

/// An optimised shader that is not yet in any target's form. It prints as the compiler's IR.
pub struct Shader {
    ir: ir::Shader,
    sources: SourceMap,
}

impl Shader {
    /// Compiles HLSL.
    pub fn from_hlsl(source: Source<'_>, options: &Options) -> Result<Output<Shader>, Error> {
        let mut run = Run::new(options);
        let ir = run.portable_shader(source, options);
        run.finish(ir)?.and_then(|ir| Ok(Shader { ir, sources: run.sources }))
    }

    /// Reads bytecode.
    pub fn from_bytecode(bytecode: &[u8]) -> Result<Shader, Error> {
        Shader::from_bytecode_with(bytecode, &BytecodeOptions::default())
    }

    /// Reads bytecode, with what the application knows and the code does not say.
    pub fn from_bytecode_with(bytecode: &[u8], options: &BytecodeOptions) -> Result<Shader, Error> {
        let mut run = Run::default();
        let ir = run.lifted(bytecode, options);
        Ok(Shader { ir: run.finish(ir)?.value, sources: run.sources })
    }

    /// The stage and shader model.
    pub fn profile(&self) -> crate::Profile {
        self.ir.profile
    }

    /// Writes SPIR-V, with source lines if the HLSL was compiled with [`CompileFlags::DEBUG`].
    pub fn to_spirv(&self, options: &spirv::Options) -> Result<spirv::Module, Error> {
        let sources = self.ir.flags.contains(CompileFlags::DEBUG).then_some(&self.sources);
        ferrofx_spirv::emit(&self.ir, sources, options).map_err(|fault| self.refusal(fault))
    }

    /// Writes LLVM IR for AMD's GPUs. The shader must be a vertex, pixel or compute shader.
    pub fn to_amdgpu(&self, options: &amdgpu::Options) -> Result<amdgpu::Module, Error> {
        ferrofx_amdgpu::emit(&self.ir, options).map_err(|fault| self.refusal(fault))
    }

    /// For the C library, and no part of the API.
    #[doc(hidden)]
    pub fn ir(&self) -> &ir::Shader {
        &self.ir
    }

    fn refusal(&self, fault: Diagnostic) -> Error {
        crate::Message::locate(&fault, &self.sources).into()
    }
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir.fmt(f)
    }
}

/// Each step gives nothing once an error is among the run's diagnostics.
impl Run {
    fn bytecode(&mut self, source: Source<'_>, options: &Options) -> Option<Vec<u8>> {
        let shader = self.shader(source, options, None)?;
        let bytes = self.take(ferrofx_codegen::emit(&shader))?;
        if options.root_signature_1_0 {
            return self.take(container::with_root_version(bytes, RootVersion::V1_0));
        }
        Some(bytes)
    }

    /// A shader for a target other than Direct3D's own.
    fn portable_shader(&mut self, source: Source<'_>, options: &Options) -> Option<ir::Shader> {
        match options.profile.stage {
            Stage::Effect | Stage::RootSignature => {
                let message = format!("{} compiles only to its own format", options.profile);
                self.take(Err(Diagnostic::error(Code::Unnumbered, Place::Whole, message)))
            }
            // Direct3D 9's registers are assigned as its code is made.
            _ if options.profile.is_d3d9() => {
                let bytecode = self.bytecode(source, options)?;
                self.lifted(&bytecode, &BytecodeOptions::default())
            }
            Stage::Compute => self.shader(source, options, options.derivative_group),
            _ => self.shader(source, options, None),
        }
    }

    fn shader(
        &mut self,
        source: Source<'_>,
        options: &Options,
        derivative_group: Option<ir::DerivativeGroup>,
    ) -> Option<ir::Shader> {
        let mut unit = self.unit(source, options)?;
        unit.derivative_group = derivative_group;
        let entry = self.take(ferrofx_lower::entry_point(&unit, &options.entry))?;
        let flags = options.flags;
        let profile = options.profile.as_target(flags, Place::Whole, &mut self.diagnostics)?;
        let shader =
            ferrofx_lower::lower(&unit, entry, profile, flags, &[], &mut self.diagnostics)?;
        self.optimised(shader)
    }

    fn unit(&mut self, mut source: Source<'_>, options: &Options) -> Option<hir::Unit> {
        self.take(check_flags(options.flags, options.profile))?;
        let dialect = syntax::Dialect::new(options.profile, options.flags);
        let mut ast =
            syntax::parse(&mut self.sources, source.input(), dialect, &mut self.diagnostics)?;
        self.warning_rules = std::mem::take(&mut ast.warning_rules);
        ferrofx_sema::check(ast, options.profile, options.flags, &mut self.diagnostics)
    }

    fn lifted(&mut self, bytecode: &[u8], options: &BytecodeOptions) -> Option<ir::Shader> {
        let shader = self.take(ferrofx_lift::lift(bytecode, options))?;
        self.optimised(shader)
    }

    fn optimised(&mut self, mut shader: ir::Shader) -> Option<ir::Shader> {
        ferrofx_opt::run(&mut shader, &mut self.diagnostics);
        self.unless_failed(shader)
    }

    fn effect(&mut self, source: Source<'_>, options: &Options) -> Option<Vec<u8>> {
        // The second set of flags has the top bits, which the first does not use.
        let mut options = options.clone();
        options.flags.set(CompileFlags::EFFECT_CHILD, options.effect_flags & 1 != 0);
        options.flags.set(CompileFlags::EFFECT_ALLOW_SLOW_OPS, options.effect_flags & 2 != 0);
        let unit = self.unit(source, &options)?;
        let Options { profile, flags, .. } = options;
        let effect =
            ferrofx_lower::effect(&unit, profile, flags, &effect_program, &mut self.diagnostics)?;
        let effect = self.unless_failed(effect)?;
        self.take(ferrofx_codegen::emit_effect(&effect))
    }

    fn root_signature(&mut self, mut source: Source<'_>, options: &Options) -> Option<Vec<u8>> {
        let (text, span) = preprocessor::string_macro(
            &mut self.sources,
            source.input(),
            &options.entry,
            &mut self.diagnostics,
        )?;
        let is_old = options.profile.version == Version(1, 0);
        let version = if is_old { RootVersion::V1_0 } else { RootVersion::V1_1 };
        Some(self.take(RootSignature::parse(&text, version, span.into()))?.to_container())
    }

    fn assembly(&mut self, mut source: Source<'_>, flags: CompileFlags) -> Option<Vec<u8>> {
        let input = source.input();
        match preprocessor::decode(input.text) {
            Ok(text) if sm4::is_listing(&text) => self.listed_container(input.name, text, flags),
            _ => self.d3d9_assembly(source, flags),
        }
    }

    /// It is not preprocessed, as its signatures are in its comments.
    fn listed_container(
        &mut self,
        name: &str,
        text: Arc<[u8]>,
        flags: CompileFlags,
    ) -> Option<Vec<u8>> {
        let assembled = sm4::assemble(&text).and_then(|shader| {
            if !flags.contains(CompileFlags::SKIP_VALIDATION) {
                shader.validate()?;
            }
            Ok(shader.write())
        });
        let start = self.sources.add(name.into(), text);
        self.take(assembled.map_err(|mut fault| {
            if let Place::Offset(offset) = fault.place {
                fault.place = Span::new(start + offset as u32, start + offset as u32 + 1).into();
            }
            fault
        }))
    }

    fn d3d9_assembly(&mut self, mut source: Source<'_>, flags: CompileFlags) -> Option<Vec<u8>> {
        let text =
            preprocessor::to_plain_text(&mut self.sources, source.input(), &mut self.diagnostics)?;
        let assembled = sm1::assemble(&text.bytes).and_then(|program| {
            if !flags.contains(CompileFlags::SKIP_VALIDATION) {
                sm1::validate(&program, &sm1::Capabilities::of_model(program.model))?;
            }
            Ok(program.encode())
        });
        self.take(assembled.map_err(|fault| text.relocate(fault)))
    }
}

fn effect_program(
    mut program: ir::effect::Program,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    if let ir::effect::Program::Compiled(shader) = &mut program {
        let errors_before = diagnostics.error_count();
        ferrofx_opt::run(shader, diagnostics);
        if diagnostics.error_count() > errors_before {
            return None;
        }
    }
    ferrofx_codegen::emit_effect_program(&program).map_err(|error| diagnostics.push(error)).ok()
}

fn check_flags(flags: CompileFlags, profile: crate::Profile) -> Result<(), Diagnostic> {
    let refuse = |code, message| Err(Diagnostic::error(code, Place::Whole, message));
    let may_alias = profile.stage == Stage::Compute && profile.at_least(5, 0);
    let may_flatten = !profile.at_least(5, 1) || flags.contains(CompileFlags::ALL_RESOURCES_BOUND);
    if flags.contains(CompileFlags::RESOURCES_MAY_ALIAS) && !may_alias {
        return refuse(
            Code::AliasingUnsupported,
            "/res_may_alias is for compute shaders of model 5",
        );
    } else if flags.contains(CompileFlags::AVOID_FLOW_CONTROL) && !may_flatten {
        return refuse(
            Code::FlatteningNeedsBoundResources,
            "in shader model 5.1, /Gfa needs /all_resources_bound",
        );
    }
    match flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY) {
        true if flags.contains(CompileFlags::ENABLE_STRICTNESS) => {
            refuse(Code::ConflictingFlags, "/Ges and /Gec exclude each other")
        }
        true if profile.at_least(5, 1) => {
            refuse(Code::CompatibilityUnsupported, "shader model 5.1 has no /Gec")
        }
        _ => Ok(()),
    }
}
