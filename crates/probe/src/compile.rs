//! Compiles blocks by any route, and has the device's validator judge the result.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::rc::Rc;

use ferrofx::spirv::Options;
use ferrofx::{CompileFlags, Compiler, DerivativeGroup, MessageKind, Profile, Shader, Source};

use crate::device::{self, Device, Program};
use crate::script::Code;
use crate::{Route, Settings};

pub(crate) struct Block<'a> {
    /// The line of the block's header.
    pub line: usize,
    pub code: &'a Code,
    pub profile: Profile,
    pub flags: CompileFlags,
    pub dialect: Option<ferrofx::Dialect>,
    pub derivative_group: Option<DerivativeGroup>,
    /// A bit for each projected texture of `ps_1_x`.
    pub projected: u32,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub message: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The compiler said no.
    Refusal,
    /// The shader is sound, but the route's language cannot express it.
    Language,
    /// A panic, a gap in the compiler, or invalid output.
    Bug,
}

impl From<Failure> for device::Error {
    fn from(Failure { message, cause }: Failure) -> Self {
        match cause {
            Cause::Language => device::Error::Unsupported(message),
            Cause::Refusal | Cause::Bug => device::Error::Failed(message),
        }
    }
}

type Result<T> = std::result::Result<T, Failure>;

/// A block's line, profile, flags and projected textures, and the route.
type ShaderKey = (usize, Profile, CompileFlags, u32, Route);

/// Compiles the blocks of one script, each once.
pub(crate) struct BlockCompiler<'a> {
    compiler: Compiler,
    settings: &'a Settings,
    shaders: HashMap<ShaderKey, Result<Rc<Shader>>>,
    valid: HashSet<Vec<u8>>,
}

impl<'a> BlockCompiler<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        BlockCompiler {
            compiler: Compiler::new(),
            settings,
            shaders: HashMap::new(),
            valid: HashSet::new(),
        }
    }

    pub fn preprocess(&self, source: &str) -> Result<String> {
        let output = guarded(|| self.compiler.preprocess(Source::new("", source)))?;
        Ok(String::from_utf8_lossy(&output.value).into_owned())
    }

    pub fn bytecode(&self, job: &Block) -> Result<Vec<u8>> {
        let bytes = match job.code {
            Code::Hlsl(text) => self.with_hlsl(job, text, Compiler::compile)?,
            Code::Assembly(text) => self.with_hlsl(job, text, |compiler, source, options| {
                compiler.assemble(source, options.flags)
            })?,
            Code::Bytecode(bytes) => bytes.clone(),
        };
        self.dump(job, "bin", &bytes);
        Ok(bytes)
    }

    pub fn program<D: Device>(
        &mut self,
        device: &D,
        job: &Block,
        route: Route,
        options: &Options,
    ) -> Result<Program<D::Code>> {
        let shader = self.kept_shader(job, route)?;
        self.translate(device, job, &shader, route, options)
    }

    pub fn kept_shader(&mut self, job: &Block, route: Route) -> Result<Rc<Shader>> {
        let key = (job.line, job.profile, job.flags, job.projected, route);
        if !self.shaders.contains_key(&key) {
            self.shaders.insert(key, self.shader(job, route).map(Rc::new));
        }
        self.shaders[&key].clone()
    }

    /// A vertex and a pixel shader as a pair, unless they do not fit together.
    pub fn pair(&self, jobs: &[Block; 2], route: Route) -> Option<[Shader; 2]> {
        let [vertex, pixel] = jobs.each_ref().map(|job| self.shader(job, route).ok());
        let (mut vertex, mut pixel) = vertex.zip(pixel)?;
        ferrofx::link(&mut vertex, &mut pixel).ok().map(|()| [vertex, pixel])
    }

    /// The pair, only if its stages declare their varyings in different orders and so do not link when apart.
    pub fn reordering_pair(&self, jobs: &[Block; 2]) -> Option<[Shader; 2]> {
        let locations = |pixel: &Shader| {
            let inputs = pixel.to_spirv(&Options::default()).ok()?.inputs;
            Some(Vec::from_iter(inputs.iter().map(|it| it.location)))
        };
        let apart = locations(&self.shader(&jobs[1], Route::Direct).ok()?);
        self.pair(jobs, Route::Direct).filter(|[_, pixel]| locations(pixel) != apart)
    }

    pub fn translate<D: Device>(
        &mut self,
        device: &D,
        job: &Block,
        shader: &Shader,
        route: Route,
        options: &Options,
    ) -> Result<Program<D::Code>> {
        let program =
            guarded(|| translate_for_views(device, shader, options)).map_err(|mut failure| {
                if route.is_portable() && failure.cause == Cause::Refusal {
                    failure.cause = Cause::Language;
                }
                failure
            })?;
        let (extension, bytes) = D::file(&program.code);
        self.dump(job, &format!("{}.{extension}", route.name()), &bytes);
        if self.settings.validate && !self.valid.contains(&bytes) {
            device.validate(&program).map_err(|message| Failure { message, cause: Cause::Bug })?;
            self.valid.insert(bytes);
        }
        Ok(program)
    }

    pub fn amdgpu(&self, job: &Block) -> Result<ferrofx::amdgpu::Module> {
        let shader = self.shader(job, Route::Amdgpu)?;
        let module = guarded(|| shader.to_amdgpu(&Default::default()))?;
        self.dump(job, "ll", module.text.as_bytes());
        Ok(module)
    }

    fn shader(&self, job: &Block, route: Route) -> Result<Shader> {
        if let (Code::Hlsl(text), false) = (job.code, route.lifts_bytecode()) {
            return self.with_hlsl(job, text, Compiler::shader);
        }
        let bytecode = match (job.code, &self.settings.dxc) {
            (Code::Hlsl(text), Some(program)) if route == Route::Dxc => {
                self.by_dxc(program, job, text)?
            }
            _ => self.bytecode(job)?,
        };
        let mut options = ferrofx::BytecodeOptions::default();
        for (index, sampler) in options.samplers.iter_mut().enumerate() {
            sampler.projected = job.projected >> index & 1 != 0;
        }
        guarded(|| self.compiler.lift(&bytecode, &options))
    }

    fn by_dxc(&self, program: &Path, job: &Block, text: &str) -> Result<Vec<u8>> {
        const FLAGS: [(CompileFlags, &str); 6] = [
            (CompileFlags::PACK_MATRIX_ROW_MAJOR, "-Zpr"),
            (CompileFlags::PACK_MATRIX_COLUMN_MAJOR, "-Zpc"),
            (CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY, "-Gec"),
            (CompileFlags::IEEE_STRICTNESS, "-Gis"),
            (CompileFlags::SKIP_OPTIMIZATION, "-Od"),
            (CompileFlags::ENABLE_16BIT_TYPES, "-enable-16bit-types"),
        ];
        let (profile, dialect) = (job.profile.to_string(), job.dialect.map(|it| it.name()));
        let mut arguments = vec!["-T", &profile];
        arguments.extend(dialect.into_iter().flat_map(|name| ["-HV", name]));
        arguments.extend(FLAGS.iter().filter(|it| job.flags.contains(it.0)).map(|it| it.1));
        let bytes = crate::tools::dxc(program, &arguments, text)
            .map_err(|message| Failure { message, cause: Cause::Language })?;
        self.dump(job, "dxc.bin", &bytes);
        Ok(bytes)
    }

    fn with_hlsl<T>(
        &self,
        job: &Block,
        text: &str,
        compile: fn(
            &Compiler,
            Source,
            &ferrofx::Options,
        ) -> std::result::Result<ferrofx::Output<T>, ferrofx::Error>,
    ) -> Result<T> {
        self.dump(job, "hlsl", text.as_bytes());
        // With these lines before it, messages have the line numbers of the file.
        let text = "\n".repeat(job.line) + text;
        let mut options = ferrofx::Options::from(job.profile).flags(job.flags);
        options.dialect = job.dialect;
        options.derivative_group = job.derivative_group;
        Ok(guarded(|| compile(&self.compiler, Source::new("", &text), &options))?.value)
    }

    fn dump(&self, job: &Block, extension: &str, bytes: &[u8]) {
        if let Some(folder) = &self.settings.dump {
            let file = folder.join(format!("{}.{}.{extension}", job.line, job.profile));
            std::fs::write(file, bytes).expect("the folder for dumps can be written");
        }
    }
}

/// Some files bind a view of one type where the shader declares another. The shader then keeps its own format.
fn translate_for_views<D: Device>(
    device: &D,
    shader: &Shader,
    options: &Options,
) -> std::result::Result<Program<D::Code>, ferrofx::Error> {
    device.translate(shader, options).or_else(|error| {
        if !error.to_string().contains("does not suit the type of its texels") {
            return Err(error);
        }
        let mut options = options.clone();
        options.formats.clear();
        device.translate(shader, &options)
    })
}

pub(crate) fn guarded<T>(
    call: impl FnOnce() -> std::result::Result<T, ferrofx::Error>,
) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| {
            let message = error.to_string().trim().to_owned();
            let is_gap = error.kind() == MessageKind::NotImplemented;
            Failure { message, cause: if is_gap { Cause::Bug } else { Cause::Refusal } }
        }),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            let message =
                format!("the compiler panicked: {}", text.lines().next().unwrap_or_default());
            Err(Failure { message, cause: Cause::Bug })
        }
    }
}
