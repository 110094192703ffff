//! `ferrofx lsp`: gives the language server this program's readers of manifests and options.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use ferrofx::{Error, Stage};
use ferrofx_lsp::{Build, Ending, Readers, Route, Shaders};

use crate::build::manifest::{self, Manifest};
use crate::job::Job;

pub fn main() -> ExitCode {
    let readers = Readers { manifest: shaders_of, command_line };
    match ferrofx_lsp::serve(io::stdin().lock(), io::stdout(), readers) {
        Ending::Orderly => ExitCode::SUCCESS,
        Ending::Abrupt => ExitCode::FAILURE,
    }
}

fn first_message(error: Error) -> String {
    error.messages.first().map(|it| it.text.clone()).unwrap_or_default()
}

/// One for each stage. A root signature is no shader, and has none.
fn builds(job: &Job, directory: &Path) -> Result<Vec<Build>, Error> {
    let build = |stage| {
        Ok(Build {
            options: job.options(stage)?,
            route: if job.target().is_direct3d() { Route::Direct3d } else { Route::Portable },
            defines: job.defines.iter().map(|it| crate::define(it)).collect(),
            includes: job.includes.iter().map(|it| directory.join(it)).collect(),
        })
    };
    let mut builds = job.stages().into_iter().map(build).collect::<Result<Vec<_>, Error>>()?;
    builds.retain(|it| it.options.profile.stage != Stage::RootSignature);
    Ok(builds)
}

fn shaders_of(directory: &Path, text: &str) -> Result<Shaders, String> {
    let (manifest, mut shaders) = (Manifest::parse(directory, text)?.0, Shaders::new());
    // What has no profile is bytecode.
    for permutation in manifest.samples().filter(|it| it.job.profile.is_some()) {
        let path = ferrofx::native_path(directory.join(&permutation.input));
        let builds = builds(&permutation.job, directory).map_err(first_message)?;
        shaders.extend(builds.into_iter().map(|it| (path.clone(), it)));
    }
    Ok(shaders)
}

fn command_line(words: &[String]) -> Result<Build, String> {
    let builds = builds(&manifest::parse_job(words)?, Path::new("")).map_err(first_message)?;
    builds.into_iter().next().ok_or_else(|| "a root signature is no shader".into())
}
