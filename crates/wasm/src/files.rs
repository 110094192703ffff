//! The files of one request. It may take several compiles, which all see the host's first answer to an `#include`.

use std::collections::HashMap;
use std::io;

use ferrofx::{IncludeHandler, IncludeRequest, IncludedFile};

/// Where included files come from.
pub trait Host {
    /// Returns the file, or why there is none.
    fn read(&mut self, include: &Include) -> Result<File, String>;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Include {
    /// As the directive has it.
    pub path: String,
    /// The name of the file with the directive.
    pub from: String,
    /// Whether it was written `<path>`.
    pub is_system: bool,
}

pub struct File {
    /// What messages call it.
    pub name: String,
    pub contents: Vec<u8>,
}

pub(crate) struct Files<'a> {
    main_name: &'a str,
    main_contents: &'a [u8],
    host: &'a mut dyn Host,
    answers: HashMap<Include, Result<File, String>>,
    /// The names of the included files that are being read, innermost last.
    open: Vec<String>,
}

impl<'a> Files<'a> {
    pub fn new(main_name: &'a str, main_contents: &'a [u8], host: &'a mut dyn Host) -> Self {
        Files { main_name, main_contents, host, answers: HashMap::new(), open: Vec::new() }
    }

    /// The handler for another compile.
    pub fn rewound(&mut self) -> &mut Self {
        self.open.clear();
        self
    }

    pub fn contents(&self, name: &str) -> Option<&[u8]> {
        if name == self.main_name {
            return Some(self.main_contents);
        }
        self.answers.values().flatten().find(|it| it.name == name).map(|it| &*it.contents)
    }
}

impl IncludeHandler for Files<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let path = str::from_utf8(request.path).map_err(|_| {
            io::Error::other("its name is not UTF-8; save the including file as UTF-8")
        })?;
        let from = self.open.last().map_or(self.main_name, String::as_str).into();
        let include = Include { path: path.into(), from, is_system: request.is_system };
        let answer = self.answers.entry(include).or_insert_with_key(|it| self.host.read(it));
        let file =
            answer.as_ref().map_err(|why| io::Error::new(io::ErrorKind::NotFound, &**why))?;
        self.open.push(file.name.clone());
        Ok(IncludedFile::new(&file.name, &file.contents))
    }

    fn close(&mut self) {
        self.open.pop();
    }
}
