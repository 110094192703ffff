//! Job lists of shader model 6: a source, profile, entry point, DXC's arguments and defines on each line.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use ferrofx::dxc::{self, Arguments, Caller, Files};

use crate::jobs::COMPILER;

pub struct Job {
    path: PathBuf,
    arguments: Vec<String>,
}

impl Job {
    pub fn with(mut self, argument: &str) -> Job {
        self.arguments.push(argument.into());
        self
    }

    pub fn compile(&self) -> Result<Vec<u8>, String> {
        let text = fs::read(&self.path).map_err(|error| error.to_string())?;
        let words = self.arguments.iter().map(String::as_str);
        let arguments = Arguments::parse(words, Caller::Library).map_err(|it| it.to_string())?;
        let outcome = dxc::compile(&COMPILER, &arguments, &text, &mut Files);
        outcome.products.and_then(|products| products.object).ok_or(outcome.messages)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.file_name().unwrap_or_default().display().fmt(f)
    }
}

/// In the arguments, `@` stands for the list's folder.
pub fn read(list: &Path) -> io::Result<Vec<Job>> {
    read_in(list, list.parent().unwrap_or(list))
}

/// A list whose sources are in another folder.
pub fn read_in(list: &Path, folder: &Path) -> io::Result<Vec<Job>> {
    let folder = std::path::absolute(folder.join("."))?;
    let job = |line: &str| {
        let fields = Vec::from_iter(line.split('\t').map(|it| if it == "-" { "" } else { it }));
        let [source, profile, entry, others, defines, ..] = fields[..] else {
            return Err(io::Error::other(format!(
                "{}: a line has under five fields",
                list.display()
            )));
        };
        let path = folder.join(source);
        let mut arguments = vec![path.to_string_lossy().into(), format!("-T{profile}")];
        arguments.extend((!entry.is_empty()).then(|| format!("-E{entry}")));
        arguments
            .extend(others.split_whitespace().map(|it| it.replace('@', &folder.to_string_lossy())));
        arguments.extend(defines.split_terminator(';').map(|it| format!("-D{it}")));
        Ok(Job { path, arguments })
    };
    fs::read_to_string(list)?.lines().map(job).collect()
}
