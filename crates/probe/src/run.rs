//! Runs one file in this process.
//!
//! A file is a sequence of sections: requirements, shader blocks, resources and commands. It is played from the
//! top once for each shader model and route, in a fresh scene. A shader block replaces the current one of its stage,
//! a `draw` or `dispatch` runs the current shaders, and a `probe` compares what they wrote:
//!
//! ```text
//! [pixel shader]
//! float4 main() : sv_target { return 0.5; }
//!
//! [test]
//! draw quad
//! probe (0, 0) f32(0.5, 0.5, 0.5, 0.5)
//! ```
//!
//! That gives two outcomes on each pass, one for the block and one for the probe. A probe after a draw that failed
//! has that draw's verdict.

use std::collections::HashMap;

use ash::vk;
use ferrofx::DerivativeGroup;
use ferrofx::spirv::{Module, Options, Parameter};
use ferrofx_base::{CompileFlags, Features, Profile, Stage, Version};

use crate::compile::{Block, BlockCompiler};
use crate::gpu::{DrawCall, Gpu, Rect};
use crate::report::{Kind, Outcome, Verdict};
use crate::scene::Scene;
use crate::script::{
    Code, Command, Guarded, Located, Requirements, ResourceName, Section, ShaderBlock,
};
use crate::{Result, Route, Settings};

const PLAIN_VERTEX_SHADER: &str = "float4 main(float4 p : position) : sv_position { return p; }";
/// The requirement that makes compute shaders take derivatives in quads.
const DERIVATIVE_GROUPS: &str = "derivative-groups";

/// Tells `report` of each block and probe, once for each model and route.
pub fn run(
    gpu: &Gpu,
    script: &[Located<Section>],
    settings: &Settings,
    report: &mut dyn FnMut(Outcome),
) {
    let mut compiler = BlockCompiler::new(settings);
    for &model in &settings.models {
        for &route in &settings.routes {
            let dispatches = commands(script).any(|it| matches!(it, Command::Dispatch(_)));
            if route == Route::Amdgpu && !(dispatches && model == Version(5, 0)) {
                continue;
            }
            let mut pass = Pass {
                gpu,
                compiler: &mut compiler,
                report,
                model,
                route,
                is_first: model == settings.models[0] && route == settings.routes[0],
                scissor: probed_pixels(script),
                scene: Scene::new(gpu),
                requirements: Requirements::default(),
                shaders: HashMap::new(),
                last_is_refused: false,
                drawn: Verdict::Passed,
            };
            script.iter().for_each(|section| pass.section(section));
        }
    }
    gpu.forget_pipelines();
}

/// A rectangle around every pixel that the file can see, if it has no other use for its targets.
fn probed_pixels(script: &[Located<Section>]) -> Option<Rect> {
    let mut pixels: Option<Rect> = None;
    for command in commands(script) {
        match command {
            Command::Copy(..) => return None,
            Command::Probe(it) => pixels = Some(pixels.map_or(it.rect, |all| all.union(it.rect))),
            _ => {}
        }
    }
    pixels
}

fn commands(script: &[Located<Section>]) -> impl Iterator<Item = &Command> {
    let tests = script.iter().flat_map(|section| match &section.item {
        Section::Test(commands) => &commands[..],
        _ => &[],
    });
    tests.map(|command| &command.item.command)
}

/// One walk through a file, for one model and route.
struct Pass<'a, 'b> {
    gpu: &'a Gpu,
    compiler: &'b mut BlockCompiler<'a>,
    report: &'b mut dyn FnMut(Outcome),
    model: Version,
    route: Route,
    /// This pass also runs what depends on neither model nor route.
    is_first: bool,
    scissor: Option<Rect>,
    scene: Scene<'a>,
    requirements: Requirements,
    /// The latest block of each stage, and its line.
    shaders: HashMap<Stage, (usize, &'a ShaderBlock)>,
    /// A test after a block that this model refuses is not for this model.
    last_is_refused: bool,
    /// How the latest draw or dispatch went. Probes share its failure.
    drawn: Verdict,
}

impl<'a> Pass<'a, '_> {
    fn section(&mut self, &Located { line, ref item }: &'a Located<Section>) {
        // Shader model 5.1 has no backwards compatibility, here or in Microsoft's compiler (X3723).
        let needs_old_syntax =
            self.requirements.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        let has_model = self.requirements.models.contains(&self.model);
        let applies =
            has_model && !(needs_old_syntax && self.model_has(Features::DESCRIPTOR_RANGES));
        match item {
            Section::Require(requirements) => self.requirements = requirements.clone(),
            Section::Shader(block) => {
                self.shaders.insert(block.stage, (line, block));
                self.last_is_refused = self.is_refused(block);
                if applies {
                    self.block(line, block);
                }
            }
            Section::Preprocess { source, refused } if self.is_first => {
                let result = self.preprocess(source, *refused);
                self.tell(line, Kind::Preprocess, result.into());
            }
            Section::Resource(name, desc) if has_model => self.scene.declare(*name, desc.clone()),
            Section::Sampler(index, desc) => self.scene.bindings.samplers.extend([(*index, *desc)]),
            Section::InputLayout(elements) => self.scene.layout = elements.clone(),
            Section::Test(commands) if applies && !self.last_is_refused => self.test(commands),
            Section::Preprocess { .. } | Section::Resource(..) | Section::Test(_) => {}
        }
    }

    fn tell(&mut self, line: usize, kind: Kind, verdict: Verdict) {
        (self.report)(Outcome { line, kind, model: self.model, route: self.route, verdict });
    }

    fn profile(&self, stage: Stage) -> Option<Profile> {
        Profile::parse(&Profile::new(stage, self.model.0, self.model.1).to_string())
    }

    fn is_refused(&self, block: &ShaderBlock) -> bool {
        self.profile(block.stage).is_none() || block.refused.is_met(self.model, &self.gpu.driver)
    }

    fn job<'c>(&self, line: usize, code: &'c Code, profile: Profile) -> Block<'c> {
        let flags = self.requirements.flags;
        let derivative_group = self.needs_derivative_groups().then_some(DerivativeGroup::Quads);
        Block { line, code, profile, flags, derivative_group }
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.missing = self.gpu.missing;
        options
    }

    fn model_has(&self, features: Features) -> bool {
        Profile::new(Stage::Pixel, self.model.0, self.model.1).has(features)
    }

    fn needs_derivative_groups(&self) -> bool {
        self.requirements.features.iter().any(|name| name == DERIVATIVE_GROUPS)
    }

    /// Bytecode has no derivatives in compute shaders.
    fn is_off_route(&self) -> bool {
        self.route == Route::Bytecode && self.needs_derivative_groups()
    }

    fn block(&mut self, line: usize, block: &ShaderBlock) {
        let Some(profile) = self.profile(block.stage).filter(|_| !self.is_off_route()) else {
            return;
        };
        let job = self.job(line, &block.code, profile);
        let (kind, result) = match (block.stage, self.route) {
            (Stage::Effect, Route::Direct) | (_, Route::Amdgpu) => return,
            (Stage::Effect, Route::Bytecode) => {
                (Kind::Effect, self.compiler.bytecode(&job).map(drop))
            }
            // Only a profile's own bytecode can overflow its limits, so a refusal is asked of that.
            (_, Route::Direct) if self.is_refused(block) => return,
            (_, Route::Bytecode) if self.is_refused(block) => {
                (Kind::Block, self.compiler.bytecode(&job).map(drop))
            }
            (_, route) => {
                (Kind::Block, self.compiler.spirv(&job, route, &self.options()).map(drop))
            }
        };
        let verdict = match result {
            Ok(()) if self.is_refused(block) => Err("compiled, but must be refused".to_owned()),
            Err(failure) if self.is_refused(block) && failure.is_refusal => Ok(()),
            result => result.map_err(|failure| failure.message),
        };
        self.tell(line, kind, verdict.into());
    }

    fn preprocess(&self, source: &str, refused: bool) -> Result {
        match self.compiler.preprocess(source) {
            Ok(_) if refused => Err("accepted, but must be refused".into()),
            Ok(text) if text.contains("pass") && !text.contains("fail") => Ok(()),
            Ok(text) => Err(format!("the output is {text:?}")),
            Err(failure) if refused && failure.is_refusal => Ok(()),
            Err(failure) => Err(failure.message),
        }
    }

    fn test(&mut self, commands: &[Located<Guarded>]) {
        if self.is_off_route() {
            return;
        }
        let on_host = self.route == Route::Amdgpu;
        let dispatches = commands.iter().any(|it| matches!(it.item.command, Command::Dispatch(_)));
        let lacks =
            |name: &&String| !(on_host && dispatches || self.gpu.features.contains(&name.as_str()));
        let lacked = self.requirements.features.iter().find(lacks);
        let skipped = lacked.map(|name| Verdict::Skipped(format!("the device lacks {name}")));
        for Located { line, item: Guarded { condition, command } } in commands {
            if !condition.is_met(self.model, &self.gpu.driver) {
                continue;
            }
            match (command, &skipped) {
                (Command::Probe(_), _) if on_host && !dispatches => {}
                (Command::Probe(_), Some(skipped)) => {
                    self.tell(*line, Kind::Probe, skipped.clone())
                }
                (_, Some(_)) => {}
                (_, None) => self.command(*line, command),
            }
        }
    }

    fn command(&mut self, line: usize, command: &Command) {
        let result = match command {
            Command::Uniform(offset, words) => return self.scene.write_constants(*offset, words),
            Command::Set(state) => return self.scene.set(state),
            Command::Probe(probe) => {
                let verdict = match &self.drawn {
                    Verdict::Passed => self.scene.probe(probe).into(),
                    failure => failure.clone(),
                };
                return self.tell(line, Kind::Probe, verdict);
            }
            Command::Clear(name, value) => self.clear(*name, *value),
            Command::Copy(from, to) => self.copy(*from, *to),
            Command::DrawQuad => {
                let call = self.scene.set_up_quad();
                self.draw(call)
            }
            Command::Draw(call) => self.draw(*call),
            Command::Dispatch(groups) => self.dispatch(*groups),
        };
        self.drawn = result.clone().map_err(|_| format!("line {line} failed")).into();
        if result.is_err() {
            self.tell(line, Kind::Command, result.into());
        }
    }

    fn clear(&mut self, name: ResourceName, value: [f32; 4]) -> Result {
        self.scene.need_target();
        self.gpu.clear(&*self.scene.resource(name)?, value)
    }

    fn copy(&mut self, from: ResourceName, to: ResourceName) -> Result {
        self.gpu.copy(&*self.scene.resource(from)?, &*self.scene.resource(to)?)
    }

    /// The job for the shader that a stage has now.
    fn bound<'c>(&self, stage: Stage, default: Option<&'c Code>) -> Result<Block<'c>>
    where
        'a: 'c,
    {
        let own = self.shaders.get(&stage).map(|&(line, block)| (line, &block.code));
        let (line, code) =
            own.or(default.map(|code| (0, code))).ok_or(format!("there is no {stage:?} shader"))?;
        let profile = self.profile(stage).ok_or(format!("this model has no {stage:?} shaders"))?;
        Ok(self.job(line, code, profile))
    }

    fn module(&mut self, stage: Stage, options: &Options) -> Result<Module> {
        let plain = (stage == Stage::Vertex).then(|| Code::Hlsl(PLAIN_VERTEX_SHADER.to_owned()));
        let job = self.bound(stage, plain.as_ref())?;
        self.compiler.spirv(&job, self.route, options).map_err(|failure| failure.message)
    }

    fn dispatch(&mut self, groups: [u32; 3]) -> Result {
        if self.route == Route::Amdgpu {
            let module = self.compiler.amdgpu(&self.bound(Stage::Compute, None)?);
            return self
                .scene
                .dispatch_on_host(&module.map_err(|failure| failure.message)?, groups);
        }
        let module = self.module(Stage::Compute, &self.options())?;
        self.scene.dispatch(&module, groups)
    }

    fn draw(&mut self, call: DrawCall) -> Result {
        let mut options = self.options();
        options.fixed_function = self.scene.fixed_function.clone();
        options.fixed_function.sample_count = Some(Parameter::Value(self.scene.sample_count()));
        if call.topology == vk::PrimitiveTopology::POINT_LIST {
            options.fixed_function.point_size.get_or_insert(Parameter::Value(1.0));
        }
        // Fog is Direct3D 9's, whatever the model.
        let is_d3d9 =
            self.model_has(Features::FIXED_SEMANTICS) || options.fixed_function.fog.is_some();
        self.scene.raster.shift = if is_d3d9 { 0.5 } else { 0.0 };
        // From the last stage back, since each needs the inputs of the next.
        let mut stages = Vec::new();
        for stage in [Stage::Pixel, Stage::Geometry, Stage::Domain, Stage::Hull, Stage::Vertex] {
            let is_set = self.shaders.get(&stage).is_some_and(|(_, it)| !self.is_refused(it));
            if !is_set && !matches!(stage, Stage::Vertex | Stage::Pixel) {
                continue;
            }
            let module = self.module(stage, &options)?;
            let bindings = module.descriptors.iter().map(|it| it.slot.binding + 1);
            options.first_binding = bindings.max().unwrap_or(options.first_binding);
            options.next_stage = is_d3d9.then(|| module.inputs.clone());
            stages.insert(0, (stage, module));
        }
        self.scene.draw(&stages, call, self.scissor)
    }
}
