//! Compiles blocks by either route, and has `spirv-val` judge the modules.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ferrofx::spirv::{Module, Options};
use ferrofx::{CompileFlags, Compiler, DerivativeGroup, MessageKind, Profile, Shader, Source};

use crate::script::Code;
use crate::tools::validate;
use crate::{Route, Settings};

pub(crate) struct Block<'a> {
    /// The line of the block's header.
    pub line: usize,
    pub code: &'a Code,
    pub profile: Profile,
    pub flags: CompileFlags,
    pub derivative_group: Option<DerivativeGroup>,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub message: String,
    /// The compiler said no, as against a panic, a gap in it, or a bad module.
    pub is_refusal: bool,
}

type Result<T> = std::result::Result<T, Failure>;

/// Compiles the blocks of one script, each once.
pub(crate) struct BlockCompiler<'a> {
    compiler: Compiler,
    settings: &'a Settings,
    shaders: HashMap<(usize, Profile, CompileFlags, Route), Result<Shader>>,
    valid: HashSet<Vec<u32>>,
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

    pub fn spirv(&mut self, job: &Block, route: Route, options: &Options) -> Result<Module> {
        let key = (job.line, job.profile, job.flags, route);
        if !self.shaders.contains_key(&key) {
            self.shaders.insert(key, self.shader(job, route));
        }
        let shader = self.shaders[&key].as_ref().map_err(Failure::clone)?;
        let module = guarded(|| shader.to_spirv(options))?;
        self.dump(job, &format!("{}.spv", route.name()), &module.to_bytes());
        if self.settings.validate && !self.valid.contains(&module.words) {
            validate(&module).map_err(|message| Failure { message, is_refusal: false })?;
            self.valid.insert(module.words.clone());
        }
        Ok(module)
    }

    pub fn amdgpu(&self, job: &Block) -> Result<ferrofx::amdgpu::Module> {
        let shader = self.shader(job, Route::Amdgpu)?;
        let module = guarded(|| shader.to_amdgpu(&Default::default()))?;
        self.dump(job, "ll", module.text.as_bytes());
        Ok(module)
    }

    fn shader(&self, job: &Block, route: Route) -> Result<Shader> {
        if let (Code::Hlsl(text), Route::Direct | Route::Amdgpu) = (job.code, route) {
            return self.with_hlsl(job, text, Compiler::shader);
        }
        let bytecode = self.bytecode(job)?;
        guarded(|| self.compiler.lift(&bytecode, &Default::default()))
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

fn guarded<T>(call: impl FnOnce() -> std::result::Result<T, ferrofx::Error>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| {
            let message = error.to_string().trim().to_owned();
            Failure { is_refusal: error.kind() != MessageKind::NotImplemented, message }
        }),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            let message =
                format!("the compiler panicked: {}", text.lines().next().unwrap_or_default());
            Err(Failure { message, is_refusal: false })
        }
    }
}
