//! Runs each file in a process of its own, so that a driver's crash or hang costs that file alone.
//!
//! The worker is the `probe` program. It prints one line for each outcome as it goes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use ferrofx_base::Version;

use crate::Settings;
use crate::device::{Device, Driver};
use crate::gpu::Gpu;
use crate::report::{Kind, Outcome, Verdict};
use crate::run::run;
use crate::script::{self, Located, MODEL_6, MODELS, Section};
use crate::{Result, Route, offload};

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// Lavapipe compiles several times as fast without LLVM's optimiser, and files are run in parallel.
const DRIVER_SETTINGS: [(&str, &str); 2] = [("GALLIVM_PERF", "nopt"), ("LP_NUM_THREADS", "0")];

/// Which of a file's shader models one worker runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    All,
    BeforeModel6,
    Model6,
}

impl Share {
    pub fn named(name: &str) -> Option<Share> {
        [Share::All, Share::BeforeModel6, Share::Model6]
            .into_iter()
            .find(|it| format!("{it:?}") == name)
    }
}

fn is_offload(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "test" || it == "yaml")
}

/// Where conda-forge's lavapipe and validator are, if they are to stand in for the system's. A distribution's lavapipe
/// may lack much of what shader model 6 needs.
pub fn current_lavapipe(system: &Driver) -> Option<PathBuf> {
    let is_default = system.is("llvmpipe") && std::env::var_os("VK_DRIVER_FILES").is_none();
    std::env::var_os("FERROFX_LAVAPIPE").filter(|_| is_default).map(PathBuf::from)
}

/// Runs `file` in `program`, which also gets `arguments`. `system` is the driver that this process finds.
pub fn run_in_workers(
    program: &Path,
    arguments: &[OsString],
    file: &Path,
    system: &Driver,
) -> Vec<Outcome> {
    let worker = |share: Share| {
        let mut command = Command::new(program);
        command.arg(format!("--worker={share:?}")).args(arguments).arg("--").arg(file);
        command
    };
    let names_model_6 = is_offload(file)
        || std::fs::read_to_string(file).is_ok_and(|text| text.contains("shader model >= 6"))
        || arguments
            .iter()
            .any(|it| it.to_string_lossy().split(',').any(|it| it.starts_with("6.")));
    let Some(prefix) = current_lavapipe(system).filter(|_| names_model_6) else {
        return outcomes_of(worker(Share::All));
    };
    let (mut newer, path) = (worker(Share::Model6), std::env::var_os("PATH").unwrap_or_default());
    let folders = [prefix.join("bin")].into_iter().chain(std::env::split_paths(&path));
    newer.env("PATH", std::env::join_paths(folders).unwrap_or_default());
    newer.env(
        "VK_DRIVER_FILES",
        prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH)),
    );
    // The worker may link the system's C++ library, which is too old for that driver.
    newer.env("LD_PRELOAD", prefix.join("lib/libstdc++.so.6"));
    let older = (!is_offload(file)).then(|| worker(Share::BeforeModel6));
    older.into_iter().chain([newer]).flat_map(outcomes_of).collect()
}

fn outcomes_of(mut command: Command) -> Vec<Outcome> {
    command.stderr(Stdio::piped());
    command.envs(DRIVER_SETTINGS.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let (mut outcomes, failure) = match command.output() {
        Ok(output) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let failure =
                format!("{} ({})", errors.lines().last().unwrap_or("crashed"), output.status);
            let outcomes =
                String::from_utf8_lossy(&output.stdout).lines().filter_map(decode).collect();
            (outcomes, (!output.status.success()).then_some(failure))
        }
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    if let Some(failure) = failure {
        let (line, model, route) = match outcomes.last() {
            Some(&Outcome { line, model, route, .. }) => (line, model, route),
            None => (0, MODELS[0], Route::Direct),
        };
        let verdict = Verdict::Failed(format!("the run ended after this line: {failure}"));
        outcomes.push(Outcome { line, kind: Kind::Command, model, route, verdict });
    }
    outcomes
}

/// The worker's side.
pub fn work(file: &Path, settings: &Settings, share: Share) -> Result {
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        eprintln!("no end after {TIME_LIMIT:?}");
        std::process::abort();
    });
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    if is_offload(file) {
        let mut report = |outcome| println!("{}", encode(&outcome));
        offload::run(&Gpu::open_for_offload()?, &text, settings, &mut report);
        return Ok(());
    }
    let script = script::parse(&text).map_err(|it| format!("line {}: {}", it.line, it.item))?;
    let mut settings = settings.clone();
    if settings.models == MODELS {
        settings.named = named_models(&script);
    }
    let is_mine =
        |model: &Version| share == Share::All || (*model >= MODEL_6) == (share == Share::Model6);
    settings.models.retain(is_mine);
    settings.named.retain(is_mine);
    settings
        .routes
        .retain(|route| settings.models.iter().chain(&settings.named).any(|&it| route.takes(it)));
    let settings = &settings;
    run_on(Gpu::open, &Route::ON_VULKAN, &script, settings)?;
    #[cfg(feature = "opengl")]
    for (routes, api, version) in crate::opengl::OpenGl::ROUTES {
        run_on(|| crate::opengl::OpenGl::open(routes, api, version), routes, &script, settings)?;
    }
    #[cfg(feature = "wgpu")]
    let open_wgpu = crate::webgpu::WebGpu::open;
    #[cfg(not(feature = "wgpu"))]
    let open_wgpu = || Err::<Gpu, _>("this program was built without the feature `wgpu`".into());
    run_on(open_wgpu, &[Route::Wgpu], &script, settings)
}

/// The models from 6.0 on that a `[require]` section starts at.
fn named_models(script: &[Located<Section>]) -> Vec<Version> {
    let starts = script.iter().filter_map(|section| match &section.item {
        Section::Require(requirements) => Some(requirements.models.start),
        _ => None,
    });
    Vec::from_iter(std::collections::BTreeSet::from_iter(starts.filter(|&model| model >= MODEL_6)))
}

/// Opens a device only if one of its routes is wanted. Any but Vulkan may be absent.
fn run_on<D: Device>(
    open: impl FnOnce() -> Result<D>,
    routes: &[Route],
    script: &[Located<Section>],
    settings: &Settings,
) -> Result {
    let Some(&route) = routes.iter().find(|it| settings.routes.contains(it)) else { return Ok(()) };
    let mut report = |outcome| println!("{}", encode(&outcome));
    match open() {
        Ok(device) => run(&device, script, settings, &mut report),
        Err(why) if route.is_portable() => {
            let (model, verdict) =
                (settings.models.first().copied().unwrap_or(MODEL_6), Verdict::Unsupported(why));
            report(Outcome { line: 0, kind: Kind::Command, model, route, verdict });
        }
        Err(why) => return Err(why),
    }
    Ok(())
}

fn encode(Outcome { line, kind, model, route, verdict }: &Outcome) -> String {
    let verdict = match verdict {
        Verdict::Passed => "passed ".to_owned(),
        Verdict::Failed(why) => format!("failed {}", why.replace('\n', " ")),
        Verdict::Skipped(why) => format!("skipped {why}"),
        Verdict::Unsupported(why) => format!("unsupported {}", why.replace('\n', " ")),
    };
    format!("{line} {} {} {} {} {verdict}", *kind as u8, model.0, model.1, *route as u8)
}

fn decode(text: &str) -> Option<Outcome> {
    let mut fields = text.splitn(7, ' ');
    let mut number = || fields.next()?.parse::<usize>().ok();
    Some(Outcome {
        line: number()?,
        kind: *Kind::ALL.get(number()?)?,
        model: Version(number()? as u8, number()? as u8),
        route: *Route::ALL.get(number()?)?,
        verdict: match (fields.next()?, fields.next()?.to_owned()) {
            ("passed", _) => Verdict::Passed,
            ("skipped", why) => Verdict::Skipped(why),
            ("unsupported", why) => Verdict::Unsupported(why),
            (_, why) => Verdict::Failed(why),
        },
    })
}
