//! Reads DXC's arguments.
//!
//! A word is an option if it starts with `-` or `/`, and the longest name that fits wins. Outside Windows a path
//! may start with `/` too: `/Data/a.hlsl` is a file if `/Data` exists, and otherwise defines a macro.

use std::path::Path;

use ferrofx_base::{Code, CompileFlags, Diagnostic, DiagnosticPlace, Dialect};

use super::arguments::{Arguments, Caller, Task};
use super::options::{Action, COMMON, CONFLICTS, Form, ONLY_IN_PROGRAM, Row};
use crate::Error;
use crate::container::Part;
use crate::dxil::DebugForm;

pub(super) fn refusal(text: impl Into<String>) -> Error {
    Diagnostic::error(Code::BadOptions, DiagnosticPlace::Whole, text).into()
}

impl Arguments {
    /// Refuses an option that is unknown or not implemented, a wrong value, and options that exclude each other.
    /// Response files must have been expanded.
    pub fn parse<'a>(
        words: impl IntoIterator<Item = &'a str>,
        caller: Caller,
    ) -> Result<Arguments, Error> {
        let all: Vec<_> = words.into_iter().collect();
        let (mut arguments, mut words) = (Arguments::default(), all.iter().copied());
        let (mut given, mut inputs) = (Vec::new(), Vec::new());
        // How many inputs came before `-P`.
        let mut before_preprocess = None;
        while let Some(word) = words.next() {
            if let Some((row, joined)) = find(word, caller) {
                arguments.apply(row, joined, &mut words)?;
                given.push(row.name);
                if matches!(row.action, Action::Begin(Task::Preprocess)) {
                    before_preprocess = Some(inputs.len());
                }
            } else if arguments.spirv.take(word, &mut words).map_err(refusal)? {
                continue;
            } else if word.len() > 1 && word.starts_with('-') || is_unknown_slash_option(word) {
                return Err(refusal(format!("Unknown argument: '{word}'")));
            } else if !word.is_empty() {
                inputs.push(word);
            }
        }
        // Older versions of DXC took the output's name after `-P`.
        if let Some(place) = before_preprocess
            && arguments.paths.preprocessed.is_none()
            && inputs.len() > place.max(1)
        {
            arguments.paths.preprocessed = Some(inputs.remove(place).into());
        }
        if let ([first, second, ..], Caller::Program) = (&inputs[..], caller) {
            return Err(refusal(format!("one input file at a time, not '{first}' and '{second}'")));
        }
        arguments.input = inputs.pop().map(String::from);
        if let Some([first, second]) =
            CONFLICTS.iter().find(|pair| pair.iter().all(|name| given.contains(name)))
        {
            return Err(refusal(format!("-{first} and -{second} exclude each other")));
        }
        arguments.place_debug_information(&given, caller)?;
        if arguments.wants_debug_information {
            let mut pairs = Arguments::pairs(&all, caller);
            pairs.retain(|(name, value)| {
                !name.is_empty() || arguments.input.as_ref() != Some(value)
            });
            arguments.dxil.debug.arguments = pairs;
        }
        arguments.complete()
    }

    /// Each option's name and value, as a PDB records them. Any other word is a value without a name.
    pub(super) fn pairs(words: &[impl AsRef<str>], caller: Caller) -> Vec<(String, String)> {
        let (mut words, mut pairs) = (words.iter().map(AsRef::as_ref), Vec::new());
        while let Some(word) = words.next() {
            let (name, value) = match find(word, caller) {
                Some((row, _)) if row.form == Form::Joined => (&word[1..], ""),
                Some((row, "")) if row.form != Form::Bare => (row.name, words.next().unwrap_or("")),
                Some((row, joined)) => (row.name, joined.trim_start_matches(' ')),
                None => word.strip_prefix('-').map_or(("", word), |name| (name, "")),
            };
            pairs.push((name.to_owned(), value.to_owned()));
        }
        pairs
    }

    /// Decides between the object and the PDB. `given` are the names of all the options.
    fn place_debug_information(&mut self, given: &[&str], caller: Caller) -> Result<(), Error> {
        let is_compile = self.task == Task::Compile && !self.is_for_spirv;
        let needs_it =
            ["Qembed_debug", "Zss", "Qpdb_in_private"].into_iter().find(|it| given.contains(it));
        if let Some(name) = needs_it.filter(|_| is_compile && !self.wants_debug_information) {
            return Err(refusal(format!("-{name} needs debug information; add -Zi")));
        }
        // The program has no other way to hand it over.
        self.embeds_debug |= caller == Caller::Program
            && given.contains(&"Zi")
            && self.paths.debug.is_none()
            && !self.has_private_pdb
            && !given.contains(&"Qstrip_debug");
        let debug = &mut self.dxil.debug;
        debug.name = self.paths.debug.clone().filter(|path| !path.ends_with(['/', '\\']));
        debug.is_always_named |= self.wants_debug_information;
        if self.embeds_debug {
            self.stripped.retain(|&part| part != Part::Debug);
        } else if given.contains(&"Zi") && !given.contains(&"Qsource_in_debug_module") {
            debug.form = DebugForm::BesideModule;
        }
        Ok(())
    }

    fn apply<'a>(
        &mut self,
        row: &Row,
        joined: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let name = row.name;
        let mut next = || rest.next().ok_or_else(|| refusal(format!("-{name} needs a value")));
        let value = match row.form {
            Form::Separate | Form::Either if joined.is_empty() => next()?,
            Form::Pair => next().and(next())?,
            _ => joined.trim_start_matches(' '),
        };
        match row.action {
            Action::Flag(flag) => self.flags |= flag,
            Action::Begin(_) if matches!(self.task, Task::Help | Task::Version) => {}
            Action::Begin(task) => self.task = task,
            Action::Strip(part) => self.stripped.push(part),
            Action::Set(set) => set(self),
            Action::Text(set) => set(self, value.into()),
            Action::Parse(parse) => parse(self, value).ok_or_else(|| {
                let wanted = row.help_parts().0;
                refusal(format!("-{name} cannot be '{value}'; it takes {wanted}"))
            })?,
            Action::File(field) => *field(&mut self.paths) = Some(value.into()),
            Action::Harmless => {}
            Action::NotImplemented => {
                return Err(Error::not_implemented(format!("-{name} ({})", row.help)));
            }
        }
        Ok(())
    }

    /// Draws what follows from several options together.
    fn complete(mut self) -> Result<Arguments, Error> {
        self.writes_dependencies |= self.paths.dependencies.is_some();
        if let Some(space) = self.dxil.auto_binding_space {
            self.spirv.set_default_space(space);
        }
        if self.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY)
            && *self.dialect.get_or_insert(Dialect::Hlsl2016) != Dialect::Hlsl2016
        {
            return Err(refusal("-Gec is for HLSL 2016"));
        }
        if self.flags.contains(CompileFlags::ENABLE_16BIT_TYPES)
            && self.dialect.is_some_and(|dialect| dialect < Dialect::Hlsl2018)
        {
            return Err(refusal("-enable-16bit-types needs HLSL 2018"));
        }
        Ok(self)
    }
}

/// The option that a word names, and what is joined to the name.
fn find(word: &str, caller: Caller) -> Option<(&'static Row, &str)> {
    let text = word.strip_prefix(['-', '/'])?;
    let has_slash = word.starts_with('/');
    let fits = |row: &'static Row| {
        let joined = text.strip_prefix(row.name)?;
        let fits = match row.form {
            Form::Bare | Form::Pair => joined.is_empty(),
            Form::Separate => joined.is_empty() || joined.starts_with(' '),
            Form::Joined => !has_slash,
            Form::Either => true,
        };
        fits.then_some((row, joined))
    };
    let own = if caller == Caller::Program { ONLY_IN_PROGRAM } else { &[] };
    let (&initial, mut found) = (text.as_bytes().first()?, None::<(&Row, &str)>);
    for rows in [COMMON, own] {
        for row in rows {
            if row.name.as_bytes()[0] == initial
                && found.is_none_or(|(best, _)| best.name.len() < row.name.len())
            {
                found = fits(row).or(found);
            }
        }
    }
    found.filter(|(_, joined)| joined.is_empty() || !has_slash || !is_path(word))
}

/// A mistyped file in a real directory is still a path, and its error should say so.
fn is_path(word: &str) -> bool {
    let path = Path::new(word);
    path.is_file() || path.parent().is_some_and(|it| it.parent().is_some() && it.is_dir())
}

/// A name without a directory or an extension, as in `/Zx`.
fn is_unknown_slash_option(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '\\', '.']) && !is_path(word))
}
