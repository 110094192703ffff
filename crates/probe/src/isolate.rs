//! Runs each file in a process of its own, so that a driver's crash or hang costs that file alone.
//!
//! The worker is the `probe` program. It prints one line for each outcome as it goes.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use ferrofx_base::Version;

use crate::Settings;
use crate::device::Device;
use crate::gpu::Gpu;
use crate::report::{Kind, Outcome, Verdict};
use crate::run::run;
use crate::script::{self, Located, MODELS, Section};
use crate::{Result, Route};

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// Lavapipe compiles several times as fast without LLVM's optimiser, and files are run in parallel.
const DRIVER_SETTINGS: [(&str, &str); 2] = [("GALLIVM_PERF", "nopt"), ("LP_NUM_THREADS", "0")];

/// Runs `file` in `program`, which also gets `arguments`.
pub fn run_in_worker(program: &Path, arguments: &[OsString], file: &Path) -> Vec<Outcome> {
    let mut command = Command::new(program);
    command.arg("--worker").args(arguments).arg("--").arg(file).stderr(Stdio::piped());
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
pub fn work(file: &Path, settings: &Settings) -> Result {
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        eprintln!("no end after {TIME_LIMIT:?}");
        std::process::abort();
    });
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let script = script::parse(&text).map_err(|it| format!("line {}: {}", it.line, it.item))?;
    run_on(Gpu::open, &[Route::Direct, Route::Bytecode, Route::Amdgpu], &script, settings)?;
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
            let (model, verdict) = (settings.models[0], Verdict::Unsupported(why));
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
