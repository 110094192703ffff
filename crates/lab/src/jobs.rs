//! Job lists: a source, profile, entry point, flags in hex and defines on each line, with `-` for none.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fmt, fs, io};

use ferrofx::unstable::{self, Step};
use ferrofx::{CompileFlags, Compiler, Error, FileIncludes, Options, Output, Shader, Source};
use ferrofx_testing::root;

pub static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

pub struct Job {
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub options: Options,
    pub defines: Vec<(String, String)>,
    /// It keeps what it has read, so only a job's first compile goes to the disk.
    pub includes: FileIncludes,
}

impl Job {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Vec<u8>>, options: Options) -> Job {
        let path = path.into();
        Job {
            includes: FileIncludes::new(&path),
            path,
            text: text.into(),
            options,
            defines: Vec::new(),
        }
    }

    pub fn compile(&mut self) -> Result<Vec<u8>, String> {
        self.compile_with(&COMPILER)
    }

    pub fn compile_with(&mut self, compiler: &Compiler) -> Result<Vec<u8>, String> {
        self.run(|source, options| compiler.compile(source, options)).map_err(|it| it.to_string())
    }

    pub fn compile_observed(&mut self, observer: &dyn Fn(Step<'_>)) -> Result<Vec<u8>, Error> {
        self.run(|source, options| unstable::compile_observed(&COMPILER, source, options, observer))
    }

    /// The shader for targets other than bytecode, made directly and by way of bytecode.
    pub fn shaders(&mut self) -> Result<[Shader; 2], String> {
        let lifted = COMPILER.lift(&self.compile()?, &Default::default());
        let direct = self.run(|source, options| COMPILER.shader(source, options));
        direct.and_then(|direct| Ok([direct, lifted?])).map_err(|error| error.to_string())
    }

    fn run<T>(
        &mut self,
        step: impl FnOnce(Source, &Options) -> Result<Output<T>, Error>,
    ) -> Result<T, Error> {
        let name = self.path.to_string_lossy();
        let source = Source::new(&name, &self.text)
            .defines(self.defines.clone())
            .includes(&mut self.includes);
        Ok(step(source, &self.options)?.value)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.path.file_name().unwrap_or_default().display();
        write!(f, "{name} {}", self.options.profile)?;
        if !self.options.entry.is_empty() {
            write!(f, " {}", self.options.entry)?;
        }
        self.defines.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}

/// The list of the project's own examples.
pub fn examples() -> PathBuf {
    root().join("examples/jobs.tsv")
}

pub fn read(list: &Path) -> io::Result<Vec<Job>> {
    read_from(list, list.parent().unwrap_or(list))
}

/// Reads a list whose sources are in `folder`.
pub fn read_from(list: &Path, folder: &Path) -> io::Result<Vec<Job>> {
    let located = |path: &Path, error: &dyn fmt::Display| {
        io::Error::other(format!("{}: {error}", path.display()))
    };
    let text = fs::read_to_string(list).map_err(|error| located(list, &error))?;
    let job = |line: &str| {
        let fields: Vec<&str> =
            line.split('\t').map(|field| if field == "-" { "" } else { field }).collect();
        let [source, profile, entry, flags, defines, ..] = fields[..] else {
            return Err(located(list, &"a line has under five fields"));
        };
        let flags =
            u32::from_str_radix(&format!("0{flags}"), 16).map_err(|error| located(list, &error))?;
        let options = Options::new(profile).map_err(|error| located(list, &error))?;
        let path = folder.join(source);
        let text = fs::read(&path).map_err(|error| located(&path, &error))?;
        let defines = defines
            .split_terminator(';')
            .map(|define| define.split_once('=').unwrap_or((define, "1")));
        let defines = defines.map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Job {
            defines,
            ..Job::new(
                path,
                text,
                options.entry(entry).flags(CompileFlags::from_bits_retain(flags)),
            )
        })
    };
    text.lines().filter(|line| !line.is_empty()).map(job).collect()
}

/// One of the corpus's job lists.
pub fn corpus_list(name: &str) -> PathBuf {
    root().join("corpus").join(name)
}

/// The jobs of that list. Without the corpus's files, this ends the test as skipped.
pub fn corpus(name: &str) -> Vec<Job> {
    read_from(&corpus_list(name), &ferrofx_testing::corpus()).expect("the corpus is whole")
}

/// Runs `check` on each example shader, and then on each job of the corpus's `list`.
///
/// # Panics
/// With every failure, if any job fails.
pub fn check_shaders(list: &str, check: impl Fn(&mut Job) -> Result<(), String>) {
    check_all(read(&examples()).expect("the examples are part of the project"), &check);
    check_all(corpus(list), &check);
}

fn check_all(mut jobs: Vec<Job>, check: impl Fn(&mut Job) -> Result<(), String>) {
    jobs.retain(|job| job.options.profile.stage != ferrofx::Stage::Effect);
    let failure = |job: &mut Job| check(job).err().map(|why| format!("{job}: {why}"));
    let failures: Vec<_> = jobs.iter_mut().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} failed:\n{}",
        failures.len(),
        jobs.len(),
        failures.join("\n")
    );
}
