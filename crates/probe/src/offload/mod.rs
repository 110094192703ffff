//! Runs a `.test` of LLVM's offload suite.
//!
//! Such a file has shaders, a pipeline with the values that they must give, and the commands that compile and run
//! them. [`lit`] reads the file, [`link`] joins the shaders to the [`pipeline`]'s resources, [`execute`] runs them on
//! Vulkan, and [`results`] or [`filecheck`] judges what they wrote.
//!
//! The commands run once for each route. The direct route compiles with `-spirv`, as the suite does for Vulkan; the
//! others make DXIL, as it does for Direct3D, and translate that. What a file says of one of those APIs holds for that
//! route: a test that is marked to fail there still runs, and is left out if it does fail.

mod execute;
mod filecheck;
mod format;
mod link;
mod lit;
mod pipeline;
mod results;
mod variables;

use std::collections::HashMap;

use ferrofx::{Compiler, dxc};
use ferrofx_base::Version;

use self::link::Object;
use self::lit::{Command, Test};
use self::pipeline::{Pipeline, RootKind};
use self::results::Memory;
use crate::compile::guarded;
use crate::device::{Device, Error, Result};
use crate::gpu::Gpu;
use crate::report::{Kind, Outcome, Verdict};
use crate::{Route, Settings, tools};

const FOR_VULKAN: [&str; 2] = ["-spirv", "-fspv-target-env=vulkan1.3"];
/// A test that asks for this feature compares a picture with one that is not in the file.
const PICTURES: &str = "goldenimage";

pub fn run(gpu: &Gpu, text: &str, settings: &Settings, report: &mut dyn FnMut(Outcome)) {
    let test = Test::new(text);
    for route in [Route::Direct, Route::Dxil, Route::Dxc].into_iter().filter(|it| settings.has(*it))
    {
        let mut pass = Pass { gpu, test: &test, settings, route, objects: HashMap::new() };
        let verdict = match pass.run() {
            Err(Error::Unsupported(why)) if route == Route::Direct => Verdict::Skipped(why),
            result => result.into(),
        };
        report(Outcome { line: 1, kind: Kind::Offload, model: Version(6, 0), route, verdict });
    }
}

/// One walk through a file's commands.
struct Pass<'a> {
    gpu: &'a Gpu,
    test: &'a Test<'a>,
    settings: &'a Settings,
    route: Route,
    /// What the commands have compiled, by path.
    objects: HashMap<&'a str, Vec<u8>>,
}

impl<'a> Pass<'a> {
    fn has(&self, feature: &str) -> bool {
        match feature {
            "DXC" | PICTURES => true,
            "Vulkan" => self.route == Route::Direct,
            "DirectX" => self.route != Route::Direct,
            _ if let Some(minor) = feature.strip_prefix("SM_6_") => {
                minor.parse().is_ok_and(|minor: u8| minor <= 8)
            }
            _ => self.gpu.has_offload_feature(feature),
        }
    }

    fn run(&mut self) -> Result {
        let (test, has) = (self.test, &|feature: &str| self.has(feature));
        if let Some(lacked) = test.condition("REQUIRES:", false, has) {
            return Err(Error::Unsupported(format!("it requires {lacked}")));
        }
        if let Some(mark) = test.condition("UNSUPPORTED:", true, has) {
            return Err(Error::Unsupported(format!("it is marked UNSUPPORTED: {mark}")));
        }
        let is_lavapipe = self.gpu.info().driver.is("llvmpipe");
        let mark = test.condition("XFAIL:", true, &|it| has(it) || is_lavapipe && it == "Lavapipe");
        let commands = test.commands(has)?;
        let needs_picture = commands.iter().any(|it| it.program == "imgdiff");
        match (commands.iter().try_for_each(|it| self.command(it, needs_picture)), mark) {
            (Err(Error::Failed(why)), Some(mark)) if !why.contains("panicked") => {
                Err(Error::Unsupported(format!("it is marked XFAIL: {mark}, and fails: {why}")))
            }
            (result, _) => result,
        }
    }

    fn command(&mut self, command: &Command<'a>, needs_picture: bool) -> Result {
        let output = match command.program {
            "split-file" => return Ok(()),
            "%dxc_target" | "%dxc_target_lib" => {
                self.compile(&command.arguments).map(|()| String::new())
            }
            "%offloader" => self.offload(&command.arguments, needs_picture),
            "obj2yaml" => {
                Err(Error::Unsupported("it lists a container with LLVM's obj2yaml".into()))
            }
            other => Err(Error::Unsupported(format!("it runs `{other}`"))),
        };
        let output = match (output, command.must_fail) {
            (Ok(_), true) => {
                return Err(format!("`{}` must fail, and did not", command.program).into());
            }
            (Err(Error::Failed(message)), true) => message,
            (output, _) => output?,
        };
        Ok(command
            .check_prefix
            .map_or(Ok(()), |prefix| filecheck::check(self.test.text(), prefix, &output))?)
    }

    fn compile(&mut self, arguments: &[&'a str]) -> Result {
        let mut arguments = arguments.to_vec();
        let output =
            arguments.iter().position(|&it| it == "-Fo").filter(|at| at + 1 < arguments.len());
        let output =
            output.and_then(|at| arguments.drain(at..at + 2).next_back()).unwrap_or_default();
        let input = arguments
            .iter()
            .position(|it| it.starts_with("%t/"))
            .ok_or("the command names no source")?;
        let part = self.test.part(arguments.remove(input))?;
        // With these lines before it, messages have the line numbers of the file.
        let source = "\n".repeat(part.line) + part.text;
        match self.route {
            Route::Direct => arguments.extend(FOR_VULKAN),
            _ => arguments.retain(|it| !it.starts_with("-fspv") && !it.starts_with("-fvk")),
        }
        let object = match self.settings.dxc.as_ref().filter(|_| self.route == Route::Dxc) {
            Some(program) => tools::dxc(program, &arguments, &source)?,
            None => {
                let outcome = guarded(|| {
                    let arguments =
                        dxc::Arguments::parse(arguments.iter().copied(), dxc::Caller::Library)?;
                    Ok(dxc::compile(
                        &Compiler::new(),
                        &arguments,
                        source.as_bytes(),
                        &mut dxc::Files,
                    ))
                })?;
                let error =
                    outcome.messages.lines().find(|it| it.contains("error")).unwrap_or_default();
                outcome.products.and_then(|it| it.object).ok_or(error)?
            }
        };
        self.dump(output, if self.route == Route::Direct { "spv" } else { "dxil" }, &object);
        self.objects.insert(output, object);
        Ok(())
    }

    fn object(&self, path: &str, entry: &str) -> Result<Object> {
        let bytes = self.objects.get(path).ok_or_else(|| format!("no command made `{path}`"))?;
        let object = if self.route == Route::Direct {
            Object {
                words: bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect(),
                translation: None,
            }
        } else {
            let mut options = ferrofx::spirv::Options::default();
            (options.missing, options.entry_point) = (self.gpu.info().missing, Some(entry.into()));
            let module =
                guarded(|| Compiler::new().lift(bytes, &Default::default())?.to_spirv(&options))?;
            self.dump(path, "spv", &module.to_bytes());
            Object { words: module.words.clone(), translation: Some(module) }
        };
        if self.settings.validate {
            let bytes = Vec::from_iter(object.words.iter().flat_map(|it| it.to_le_bytes()));
            tools::filter("spirv-val --target-env vulkan1.3 --scalar-block-layout -", &bytes)?;
        }
        Ok(object)
    }

    /// Gives what the offloader prints.
    fn offload(&self, arguments: &[&str], needs_picture: bool) -> Result<String> {
        let mut paths =
            arguments.iter().take_while(|&&it| it != "-o").filter(|it| it.starts_with("%t"));
        let pipeline = Pipeline::parse(
            self.test.part(paths.next().ok_or("the command names no pipeline")?)?.text,
        )?;
        let objects =
            paths.zip(&pipeline.shaders).map(|(path, shader)| self.object(path, &shader.entry));
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let is_unbound =
            |it: &pipeline::Resource| it.vulkan_binding.is_none() && it.heap_index.is_none();
        let lacks = [
            (needs_picture, "it compares with a golden image"),
            (
                self.route == Route::Direct && pipeline.resources().any(|it| is_unbound(it.1)),
                "a resource has no Vulkan binding",
            ),
            (
                pipeline.resources().any(|it| it.1.is_reserved || it.1.tiles_mapped.is_some()),
                "it has reserved resources",
            ),
            (
                pipeline
                    .runtime_settings
                    .direct3d
                    .root_parameters
                    .iter()
                    .any(|it| it.kind != RootKind::DescriptorTable),
                "it has root constants or descriptors",
            ),
            (self.test.text().contains("StaticSampler("), "it has static samplers"),
        ];
        if let Some((_, why)) = lacks.iter().find(|it| it.0) {
            return Err(Error::Unsupported((*why).into()));
        }
        let (program, mut memory) = (link::link(&pipeline, objects)?, Memory::new(&pipeline)?);
        execute::run(self.gpu, &pipeline, &program, &mut memory)?;
        memory.check(&pipeline)?;
        Ok(memory.print(&pipeline))
    }

    fn dump(&self, path: &str, extension: &str, bytes: &[u8]) {
        if let Some(folder) = &self.settings.dump {
            let name = format!(
                "{}{}.{extension}",
                self.route.name(),
                path.trim_start_matches("%t").trim_end_matches(".o")
            );
            std::fs::write(folder.join(name.replace('/', "-")), bytes)
                .expect("the folder for dumps can be written");
        }
    }
}
