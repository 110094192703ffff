//! The way from an input to each target.

use std::sync::LazyLock;

use ferrofx::layout::Layout;
use ferrofx::spirv::{self, Features};
use ferrofx::{
    CompileFlags, Compiler, DecompileOptions, MessageKind, Options, Output, Severity, Shader,
    Source, SourceLines, Stage, amdgpu,
};
use ferrofx_spirv_text::Ids;
use serde_json::{Value, json};

use crate::files::Files;
use crate::lines::{self, Listing, Place};
use crate::request::{Partner, Request, Target};
use crate::{Result, bad_options, refusal, webgl};

static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

pub(crate) struct Job<'a, 'files> {
    request: &'a Request,
    input: &'a [u8],
    files: &'a mut Files<'files>,
    /// Whether this is the second compile of a request, which only finds the lines of the first one's code.
    is_for_lines: bool,
}

pub(crate) struct Product {
    pub code: Vec<u8>,
    pub report: Value,
}

#[derive(Default)]
struct Made {
    code: Vec<u8>,
    /// What the code is, or was made from.
    bytecode: Option<Vec<u8>>,
    layout: Option<Layout>,
    /// What compiles a decompiled source.
    recompile: Option<Options>,
}

impl<'a, 'files> Job<'a, 'files> {
    pub fn new(request: &'a Request, input: &'a [u8], files: &'a mut Files<'files>) -> Self {
        Job { request, input, files, is_for_lines: false }
    }

    pub fn run(mut self) -> Result<Output<Product>> {
        Ok(self.make()?.map(|made| {
            let mut report = json!({ "ok": true });
            if let Some(options) = &made.recompile {
                let (profile, flags) = (options.profile.to_string(), options.flags.bits());
                report["recompile"] =
                    json!({ "profile": profile, "entry": options.entry, "flags": flags });
            }
            if self.request.reflect {
                // Not every shader for another target has bytecode, and an effect has no interface.
                let bytecode = made.bytecode.or_else(|| Some(self.bytecode(false).ok()?.value.0));
                let reflection = bytecode.and_then(|it| ferrofx::reflect(&it).ok());
                report["reflection"] = reflection.as_ref().map(ferrofx_json::reflection).into();
                report["layout"] = made.layout.as_ref().map(ferrofx_json::layout).into();
            }
            if self.request.lines {
                report["lines"] = json!(self.lines(&made.code));
            }
            Product { code: made.code, report }
        }))
    }

    fn make(&mut self) -> Result<Output<Made>> {
        match self.request.target {
            Target::Preprocessed => self.preprocessed(),
            Target::Dxbc | Target::Asm | Target::Hlsl => {
                if let Some(partner) = &self.request.partner {
                    let [vertex, pixel] = self.linked(partner)?.value;
                    vertex.check_registers(&pixel)?;
                }
                let bytecode = self.bytecode(self.request.reflect && !self.is_for_lines)?;
                bytecode.and_then(|(bytecode, layout)| {
                    Ok(Made { layout, ..self.with_bytecode(bytecode)? })
                })
            }
            _ => self.shader()?.and_then(|shader| self.translate(&shader)),
        }
    }

    fn is_bytecode(&self) -> bool {
        ferrofx::is_bytecode(self.input)
    }

    fn source(&mut self) -> Source<'_> {
        let source = Source::new(self.request.name(), self.input);
        source.defines(self.request.defines.clone()).includes(self.files.rewound())
    }

    fn options(&self) -> Result<Options> {
        let mut options = self.request.options()?;
        options.flags.extend(self.is_for_lines.then_some(CompileFlags::DEBUG));
        Ok(options)
    }

    fn preprocessed(&mut self) -> Result<Output<Made>> {
        if self.is_bytecode() {
            return Err(bad_options("bytecode has no source"));
        }
        let profile = self.request.profile.as_deref().unwrap_or("ps_5_0");
        let options = self.request.options_for(profile, None)?;
        let output = COMPILER.preprocess_for(self.source(), &options)?;
        match output.messages.iter().any(|it| it.severity == Severity::Error) {
            true => Err(output.messages.into()),
            false => Ok(output.map(|code| Made { code, ..Made::default() })),
        }
    }

    /// Effects and libraries have no layout, and nor has bytecode that cannot be lifted.
    fn bytecode(&mut self, wants_layout: bool) -> Result<Output<(Vec<u8>, Option<Layout>)>> {
        if self.is_bytecode() {
            let layout = wants_layout.then(|| Layout::of_bytecode(self.input).ok()).flatten();
            return Ok((self.input.to_vec(), layout).into());
        }
        let options = self.options()?;
        if wants_layout && let Ok(output) = COMPILER.compile_with_layout(self.source(), &options) {
            return Ok(output.map(|(bytecode, layout)| (bytecode, Some(layout))));
        }
        Ok(COMPILER.compile(self.source(), &options)?.map(|bytecode| (bytecode, None)))
    }

    fn with_bytecode(&self, bytecode: Vec<u8>) -> Result<Made> {
        let list = || ferrofx::disassemble_with(&bytecode, &Default::default(), SourceLines::Text);
        let (code, recompile) = match self.request.target {
            Target::Asm => (list()?.into(), None),
            Target::Hlsl => {
                let mut options = DecompileOptions::default();
                options.entry.clone_from(&self.request.entry);
                let source = ferrofx::decompile(&bytecode, &options)?;
                (source.text.into(), Some(source.options))
            }
            // Listing reads all of it, so a damaged file is not passed on.
            _ if self.is_bytecode() => list().map(|_| (bytecode.clone(), None))?,
            _ => (bytecode.clone(), None),
        };
        Ok(Made { code, bytecode: Some(bytecode), layout: None, recompile })
    }

    fn shader(&mut self) -> Result<Output<Shader>> {
        let Some(partner) = &self.request.partner else { return self.lone_shader() };
        let pair = self.linked(partner)?;
        let wants_pixel =
            self.request.options_for(&partner.profile, None)?.profile.stage == Stage::Vertex;
        Ok(pair.map(|[vertex, pixel]| if wants_pixel { pixel } else { vertex }))
    }

    fn lone_shader(&mut self) -> Result<Output<Shader>> {
        if !self.is_bytecode() {
            let options = self.options()?;
            return COMPILER.shader(self.source(), &options);
        }
        Ok(Output::from(match &self.request.entry {
            Some(entry) => COMPILER.lift_entry(self.input, entry, &Default::default())?,
            None => COMPILER.lift(self.input, &Default::default())?,
        }))
    }

    /// The vertex shader and the pixel shader. The partner's warnings are left to its own request.
    fn linked(&mut self, partner: &Partner) -> Result<Output<[Shader; 2]>> {
        if self.is_bytecode() {
            return Err(bad_options("a pair is compiled from HLSL"));
        }
        let options = self.request.options_for(&partner.profile, partner.entry.as_deref())?;
        self.lone_shader()?.and_then(|own| {
            let source = match &partner.source {
                Some(text) => Source::new("partner.hlsl", text)
                    .defines(self.request.defines.clone())
                    .includes(self.files.rewound()),
                None => self.source(),
            };
            let other = COMPILER.shader(source, &options)?.value;
            let [mut vertex, mut pixel] = match (own.profile().stage, other.profile().stage) {
                (Stage::Vertex, Stage::Pixel) => [own, other],
                (Stage::Pixel, Stage::Vertex) => [other, own],
                _ => return Err(bad_options("a pair is a vertex shader and a pixel shader")),
            };
            ferrofx::link(&mut vertex, &mut pixel)?;
            Ok([vertex, pixel])
        })
    }

    fn translate(&self, shader: &Shader) -> Result<Made> {
        let options = self.spirv_options(shader)?;
        let (code, mut layout) = match self.request.target {
            Target::Ir => (shader.to_string().into(), None),
            Target::Amdgpu => {
                let mut options = amdgpu::Options::default();
                options.generation =
                    amdgpu::Generation::of(self.request.gpu.as_deref().unwrap_or("gfx1030"));
                let module = shader.to_amdgpu(&options)?;
                let layout = self.request.reflect.then(|| shader.amdgpu_layout(&module));
                (module.text.into(), layout)
            }
            Target::Wgsl => {
                let wgsl = ferrofx_cross::to_wgsl(shader, &options)?;
                (wgsl.text.into(), Some(wgsl.layout))
            }
            Target::Webgl => {
                let (text, layout) = webgl::translate(shader, &options)?;
                (text.into(), Some(layout))
            }
            target => {
                let module = shader.to_spirv(&options)?;
                let code = match target {
                    Target::SpirvAsm => spirv_text(&module)?.into(),
                    _ => module.to_bytes(),
                };
                (code, self.request.reflect.then(|| shader.layout(&module)))
            }
        };
        if let Some(layout) = layout.as_mut().filter(|_| self.request.reflect && self.is_bytecode())
        {
            layout.add_members_from(self.input)?;
        }
        Ok(Made { code, layout, ..Made::default() })
    }

    fn spirv_options(&self, shader: &Shader) -> Result<spirv::Options> {
        let mut options = self.request.spirv_options()?;
        // A misspelt name would otherwise leave the resource as it is, silently.
        let mut named =
            options.formats.iter().map(|it| &it.0).chain(&options.layout.push_constants);
        let is_own = |it: &spirv::Selector| it.stage.is_none_or(|it| it == shader.profile().stage);
        if !self.is_bytecode()
            && let Some(unknown) = named.find(|it| is_own(it) && !shader.declares(it))
        {
            return Err(bad_options(format!("the shader does not declare `{}`", unknown.resource)));
        }
        if self.is_for_lines {
            options.missing |= Features::NON_SEMANTIC_INFO;
            options.strip_debug = false;
        }
        Ok(options)
    }

    fn lines(&mut self, code: &[u8]) -> Option<Vec<Option<Place>>> {
        let format = match self.request.target {
            Target::Asm | Target::Amdgpu => Listing::of_assembly(str::from_utf8(code).ok()?),
            Target::SpirvAsm => Listing::Spirv,
            _ => return None,
        };
        let shown = str::from_utf8(code).ok()?;
        if self.is_bytecode() || self.request.flags().contains(CompileFlags::DEBUG) {
            return lines::places(format, shown, shown);
        }
        self.is_for_lines = true;
        let annotated = self.make().ok()?.value.code;
        lines::places(format, shown, str::from_utf8(&annotated).ok()?)
    }
}

fn spirv_text(module: &spirv::Module) -> Result<String> {
    let listing = ferrofx_spirv_text::list(&module.words, Ids::Named)
        .map_err(|why| refusal(MessageKind::Other, why))?;
    let instructions = listing.instructions.iter().map(|(_, line)| line.as_str());
    Ok(listing.header.lines().chain(instructions).flat_map(|line| [line, "\n"]).collect())
}
