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
use ferrofx::spirv::{Options, Parameter};
use ferrofx_base::{CompileFlags, Features, Profile, Stage, Version};

use crate::compile::{Block, BlockCompiler, Cause};
use crate::device::{Device, DrawCall, Error, Program, Rect, Result};
use crate::report::{Kind, Outcome, Verdict};
use crate::scene::Scene;
use crate::script::{
    Code, Command, Guarded, Located, MODEL_6, Requirements, ResourceName, Section, ShaderBlock,
};
use crate::{Route, Settings};

const PLAIN_VERTEX_SHADER: &str = "float4 main(float4 p : position) : sv_position { return p; }";
/// The requirement that makes compute shaders take derivatives in quads.
const DERIVATIVE_GROUPS: &str = "derivative-groups";

/// Tells `report` of each block and probe, once for each model and each of the device's routes.
pub fn run<D: Device>(
    device: &D,
    script: &[Located<Section>],
    settings: &Settings,
    report: &mut dyn FnMut(Outcome),
) {
    let mut compiler = BlockCompiler::new(settings);
    let fewest = fewest_models(script, &settings.models);
    let named = &settings.named;
    for &model in settings.models.iter().chain(named) {
        for &route in settings.routes.iter().filter(|it| device.info().routes.contains(it)) {
            if !route.takes(model) || !settings.has(route) {
                continue;
            }
            if route.is_portable() && !fewest.contains(&model) {
                continue;
            }
            let dispatches = commands(script).any(|it| matches!(it, Command::Dispatch(_)));
            if route == Route::Amdgpu && !(dispatches && model == Version(5, 0)) {
                continue;
            }
            let mut pass = Pass {
                device,
                compiler: &mut compiler,
                report,
                model,
                route,
                is_first: Some(&model) == settings.models.first() && route == settings.routes[0],
                is_named: named.contains(&model),
                scissor: probed_pixels(script),
                scene: Scene::new(device),
                requirements: Requirements::default(),
                shaders: HashMap::new(),
                last_is_refused: false,
                drawn: Verdict::Passed,
            };
            script.iter().for_each(|section| pass.section(section));
        }
    }
    device.forget_pipelines();
}

/// For each `[require]` section, one model of Direct3D 9 and one later one, where it allows them. The portable
/// targets take their code from SPIR-V, which the other routes check at every model.
fn fewest_models(script: &[Located<Section>], allowed: &[Version]) -> Vec<Version> {
    const BY_PREFERENCE: [&[Version]; 2] = [
        &[Version(3, 0), Version(2, 0)],
        &[Version(5, 0), Version(4, 1), Version(4, 0), Version(5, 1)],
    ];
    let (mut models, mut required) = (Vec::new(), Requirements::default().models);
    for section in script {
        match &section.item {
            Section::Require(requirements) => required = requirements.models.clone(),
            Section::Shader(_) | Section::Test(_) => {
                let suits = |model: &&Version| required.contains(model) && allowed.contains(model);
                models.extend(BY_PREFERENCE.iter().filter_map(|family| family.iter().find(suits)));
            }
            _ => {}
        }
    }
    models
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
struct Pass<'a, 'b, D: Device> {
    device: &'a D,
    compiler: &'b mut BlockCompiler<'a>,
    report: &'b mut dyn FnMut(Outcome),
    model: Version,
    route: Route,
    /// This pass also runs what depends on neither model nor route.
    is_first: bool,
    /// It runs only the sections that require exactly its model.
    is_named: bool,
    scissor: Option<Rect>,
    scene: Scene<'a, D>,
    requirements: Requirements,
    /// The latest block of each stage, and its line.
    shaders: HashMap<Stage, (usize, &'a ShaderBlock)>,
    /// A test after a block that this model refuses is not for this model.
    last_is_refused: bool,
    /// How the latest draw or dispatch went. Probes share its failure.
    drawn: Verdict,
}

impl<'a, D: Device> Pass<'a, '_, D> {
    fn section(&mut self, &Located { line, ref item }: &'a Located<Section>) {
        // Shader model 5.1 has no backwards compatibility, here or in Microsoft's compiler (X3723).
        let needs_old_syntax =
            self.requirements.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        let has_model = self.requirements.models.contains(&self.model);
        let is_meant = !self.is_named || self.requirements.models.start == self.model;
        let applies = has_model
            && is_meant
            && !(needs_old_syntax && self.model_has(Features::DESCRIPTOR_RANGES));
        match item {
            Section::Require(requirements) => self.requirements = requirements.clone(),
            Section::Shader(block) => {
                self.shaders.insert(block.stage, (line, block));
                self.scene.instances.clear();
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
        self.profile(block.stage).is_none()
            || block.refused.is_met(self.model, &self.device.info().driver)
    }

    fn job<'c>(&self, line: usize, code: &'c Code, profile: Profile) -> Block<'c> {
        let flags = self.requirements.flags;
        let derivative_group = self.needs_derivative_groups().then_some(DerivativeGroup::Quads);
        let (dialect, projected) = (self.requirements.dialect, self.scene.projected);
        Block { line, code, profile, flags, dialect, derivative_group, projected }
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.missing = self.device.info().missing;
        (options.flip_y, options.remap_depth) = (self.route.is_opengl(), self.route.is_es());
        if self.route.is_portable() {
            options.formats = self.scene.uav_formats();
        }
        options
    }

    fn model_has(&self, features: Features) -> bool {
        Profile::new(Stage::Pixel, self.model.0, self.model.1).has(features)
    }

    fn needs_derivative_groups(&self) -> bool {
        self.requirements.features.iter().any(|name| name == DERIVATIVE_GROUPS)
    }

    /// Before DXIL, bytecode has no derivatives in compute shaders.
    fn is_off_route(&self) -> bool {
        self.route.lifts_bytecode() && self.needs_derivative_groups() && self.model < MODEL_6
    }

    fn block(&mut self, line: usize, block: &ShaderBlock) {
        let Some(profile) = self.profile(block.stage).filter(|_| !self.is_off_route()) else {
            return;
        };
        let job = self.job(line, &block.code, profile);
        let (kind, result) = match (block.stage, self.route) {
            (_, Route::Amdgpu) => return,
            (Stage::Effect, Route::Bytecode) => {
                (Kind::Effect, self.compiler.bytecode(&job).map(drop))
            }
            // Only a profile's own bytecode can overflow its limits, so a refusal is asked of that.
            (_, Route::Bytecode) if self.is_refused(block) => {
                (Kind::Block, self.compiler.bytecode(&job).map(drop))
            }
            (_, Route::Dxc) if self.is_refused(block) => return,
            _ if block.stage == Stage::Effect || self.is_refused(block) && self.model < MODEL_6 => {
                return;
            }
            (_, route) => {
                // The resources that are declared so far may be an earlier block's.
                let mut options = self.options();
                options.formats.clear();
                (Kind::Block, self.compiler.program(self.device, &job, route, &options).map(drop))
            }
        };
        let verdict = match result {
            Ok(()) if self.is_refused(block) => Err("compiled, but must be refused".into()),
            Err(failure) if self.is_refused(block) && failure.cause == Cause::Refusal => Ok(()),
            result => result.map_err(Error::from),
        };
        self.tell(line, kind, verdict.into());
    }

    fn preprocess(&self, source: &str, refused: bool) -> Result {
        match self.compiler.preprocess(source) {
            Ok(_) if refused => Err("accepted, but must be refused".into()),
            Ok(text) if text.contains("pass") && !text.contains("fail") => Ok(()),
            Ok(text) => Err(format!("the output is {text:?}").into()),
            Err(failure) if refused && failure.cause == Cause::Refusal => Ok(()),
            Err(failure) => Err(failure.into()),
        }
    }

    fn test(&mut self, commands: &[Located<Guarded>]) {
        if self.is_off_route() {
            return;
        }
        let on_host = self.route == Route::Amdgpu;
        let dispatches = commands.iter().any(|it| matches!(it.item.command, Command::Dispatch(_)));
        let lacks = |name: &&String| {
            !(on_host && dispatches || self.device.info().features.contains(&name.as_str()))
        };
        let lacked = self.requirements.features.iter().find(lacks);
        let verdict =
            if self.route.is_portable() { Verdict::Unsupported } else { Verdict::Skipped };
        let skipped = lacked.map(|name| verdict(format!("the device lacks {name}")));
        for Located { line, item: Guarded { condition, command } } in commands {
            if !condition.is_met(self.model, &self.device.info().driver) {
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
            Command::Uniform(buffer, offset, words) => {
                return self.scene.write_constants(*buffer, *offset, words);
            }
            Command::Set(state) => return self.scene.set(state),
            Command::Probe(probe) => {
                let verdict = match &self.drawn {
                    Verdict::Passed => self.scene.probe(probe, self.model >= MODEL_6).into(),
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
        self.drawn = match &result {
            Err(Error::Failed(_)) => Verdict::Failed(format!("line {line} failed")),
            result => result.clone().into(),
        };
        if result.is_err() {
            self.tell(line, Kind::Command, result.into());
        }
    }

    fn clear(&mut self, name: ResourceName, value: [f32; 4]) -> Result {
        self.scene.need_target();
        self.device.clear(&*self.scene.resource(name)?, value)
    }

    fn copy(&mut self, from: ResourceName, to: ResourceName) -> Result {
        let (from, to) = (self.scene.resource(from)?, self.scene.resource(to)?);
        if (from.desc.extent, from.desc.texel_size) != (to.desc.extent, to.desc.texel_size) {
            return Err("the two resources differ in size".into());
        }
        self.device.copy(&from, &to)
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

    fn program(&mut self, stage: Stage, options: &Options) -> Result<Program<D::Code>> {
        let plain = (stage == Stage::Vertex).then(|| Code::Hlsl(PLAIN_VERTEX_SHADER.to_owned()));
        let job = self.bound(stage, plain.as_ref())?;
        Ok(self.compiler.program(self.device, &job, self.route, options)?)
    }

    /// The stages share one buffer of slots, so only one of them may have interfaces.
    fn bind_instances(&mut self, stages: &[Stage]) -> Result {
        if self.scene.instances.is_empty() {
            return Ok(());
        }
        for &stage in stages.iter().filter(|stage| self.shaders.contains_key(stage)) {
            let shader = self.compiler.kept_shader(&self.bound(stage, None)?, self.route)?;
            shader.class_linkage().map_or(Ok(()), |it| self.scene.bind_instances(it))?;
        }
        Ok(())
    }

    fn dispatch(&mut self, groups: [u32; 3]) -> Result {
        self.bind_instances(&[Stage::Compute])?;
        if self.route == Route::Amdgpu {
            let module = self.compiler.amdgpu(&self.bound(Stage::Compute, None)?);
            return self.scene.dispatch_on_host(&module?, groups);
        }
        let program = self.program(Stage::Compute, &self.options())?;
        self.scene.dispatch(&program, groups)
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
        let is_set = |stage| self.shaders.get(&stage).is_some_and(|(_, it)| !self.is_refused(it));
        let has_own_vertex_shader = is_set(Stage::Vertex);
        // From the last stage back, since each needs the inputs of the next.
        let mut wanted =
            vec![Stage::Pixel, Stage::Geometry, Stage::Domain, Stage::Hull, Stage::Vertex];
        wanted.retain(|&stage| is_set(stage) || matches!(stage, Stage::Vertex | Stage::Pixel));
        self.bind_instances(&wanted)?;
        if self.route.is_portable() && wanted.contains(&Stage::Hull) {
            options.tessellator = self.program(Stage::Hull, &options)?.tessellator;
        }
        let plain = Code::Hlsl(PLAIN_VERTEX_SHADER.to_owned());
        let ends = [self.bound(Stage::Vertex, Some(&plain))?, self.bound(Stage::Pixel, None)?];
        let pair = match self.route {
            _ if wanted.len() > 2 || is_d3d9 => None,
            Route::Direct if has_own_vertex_shader => self.compiler.reordering_pair(&ends),
            route => route.is_portable().then(|| self.compiler.pair(&ends, route)).flatten(),
        };
        let mut stages = Vec::new();
        for stage in wanted {
            let end = usize::from(stage == Stage::Pixel);
            let program = match &pair {
                Some(pair) => self.compiler.translate(
                    self.device,
                    &ends[end],
                    &pair[end],
                    self.route,
                    &options,
                )?,
                None => self.program(stage, &options)?,
            };
            // Only the last stage before the rasterizer converts positions.
            if stage != Stage::Pixel {
                (options.flip_y, options.remap_depth) = (false, false);
            }
            let bindings = program.descriptors.iter().map(|it| it.slot.binding + 1);
            if pair.is_none() {
                options.first_binding = bindings.max().unwrap_or(options.first_binding);
            }
            options.next_stage = is_d3d9.then(|| program.inputs.clone());
            stages.insert(0, program);
        }
        self.scene.draw(&stages, call, self.scissor)
    }
}
