//! The program behind `cargo xtask probe`.

use std::error::Error;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use ferrofx_probe::Settings;
use ferrofx_probe::device::{Device, Info};
use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::report::{KnownFailures, Totals, Verdict, describe};
use ferrofx_probe::script::MODELS;
use ferrofx_probe::{Route, isolate};
use lexopt::prelude::*;

const USAGE: &str = "\
usage: cargo xtask probe [OPTIONS] FILE...

Runs .shader_test files, and the .test files of LLVM's offload suite. Exits with 0 only if
every block and probe for shader models from 2 on ran on Vulkan, and passed wherever it ran.
It names the routes that cannot run something.

  --model M,...          Only these of 2.0, 3.0, 4.0, 4.1, 5.0, 5.1 and 6.0 to 6.8
  --route R,...          Of direct, bytecode, dxil, dxc, gl, gles and wgpu, which are the
                         default, and amdgpu, gl-bytecode, gl330 and gles300
  --dxc PROGRAM          The DXC whose DXIL the route dxc translates (default: $FERROFX_DXC)
  --known-failures FILE  Excuse the failures that FILE lists
  --no-validate          Do not have spirv-val or the driver check each block
  --dump FOLDER          Save each block's source, bytecode and translations
  --jobs N               Files to run at once (default: one for each core)";

#[derive(Default)]
struct Arguments {
    settings: Settings,
    /// The options that made `settings`, for the workers.
    passed_on: Vec<OsString>,
    known: KnownFailures,
    jobs: Option<NonZero<usize>>,
    share: Option<isolate::Share>,
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    let result = arguments().and_then(|arguments| match &arguments.files[..] {
        [] => Err(USAGE.into()),
        [file] if let Some(share) = arguments.share => {
            Ok(isolate::work(file, &arguments.settings, share).map(|()| true)?)
        }
        _ => run_files(&arguments),
    });
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn arguments() -> Result<Arguments, Box<dyn Error>> {
    let (mut arguments, mut parser) = (Arguments::default(), lexopt::Parser::from_env());
    let Arguments { settings, passed_on, known, jobs, share, files } = &mut arguments;
    settings.routes.extend([Route::Gl, Route::Gles, Route::Wgpu]);
    while let Some(argument) = parser.next()? {
        match argument {
            Long("model") => {
                let names = parser.value()?.string()?;
                let all = MODELS.into_iter().chain((0..=8).map(|minor| ferrofx::Version(6, minor)));
                let model = |name| all.clone().find(|it| format!("{}.{}", it.0, it.1) == name);
                settings.models =
                    names.split(',').map(model).collect::<Option<_>>().ok_or(USAGE)?;
                passed_on.extend(["--model".into(), names.into()]);
            }
            Long("route") => {
                let names = parser.value()?.string()?;
                let route = |name| Route::ALL.into_iter().find(|it| it.name() == name);
                settings.routes =
                    names.split(',').map(route).collect::<Option<_>>().ok_or(USAGE)?;
                passed_on.extend(["--route".into(), names.into()]);
            }
            Long("dxc") => {
                let program = settings.dxc.insert(parser.value()?.into());
                passed_on.extend(["--dxc".into(), program.clone().into()]);
            }
            Long("no-validate") => {
                settings.validate = false;
                passed_on.push("--no-validate".into());
            }
            Long("dump") => {
                let folder = settings.dump.insert(parser.value()?.into());
                std::fs::create_dir_all(&folder)?;
                passed_on.extend(["--dump".into(), folder.clone().into()]);
            }
            Long("known-failures") => {
                *known = KnownFailures::parse(&std::fs::read_to_string(parser.value()?)?)?;
            }
            Long("jobs") => *jobs = Some(parser.value()?.parse()?),
            Long("worker") => *share = isolate::Share::named(&parser.value()?.string()?),
            Value(file) => files.push(file.into()),
            _ => return Err(USAGE.into()),
        }
    }
    Ok(arguments)
}

/// Whether everything passed.
fn run_files(arguments: &Arguments) -> Result<bool, Box<dyn Error>> {
    let gpu = Gpu::open()?;
    let Info { name, driver, .. } = gpu.info();
    let program = std::env::current_exe()?;
    let jobs = arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    let queue = Mutex::new(arguments.files.iter());
    let (sender, results) = std::sync::mpsc::channel();
    let (mut totals, mut excused, mut failures) = (Totals::default(), 0, 0);
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.get()] {
            let (queue, program) = (&queue, &program);
            scope.spawn(move || {
                while let Some(file) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let outcomes =
                        isolate::run_in_workers(program, &arguments.passed_on, file, driver);
                    sender
                        .send((file.display().to_string(), outcomes))
                        .expect("the receiver lives");
                }
            });
        }
        for (file, mut outcomes) in results {
            excused += arguments.known.excuse(&file, driver, &mut outcomes);
            totals.add(&outcomes);
            describe(&file, &outcomes).iter().for_each(|line| println!("{line}"));
            let verdicts = outcomes.iter().map(|it| &it.verdict);
            failures += verdicts
                .filter(|it| matches!(it, Verdict::Failed(_) | Verdict::Skipped(_)))
                .count();
        }
    });
    let more = isolate::current_lavapipe(driver)
        .map(|it| format!(", and for shader model 6 the lavapipe in {}", it.display()));
    print!("On {name}{}:\n{totals}", more.unwrap_or_default());
    if excused > 0 {
        println!("{excused} lines are known failures, and are not counted where they fail");
    }
    Ok(failures == 0)
}
