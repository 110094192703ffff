//! Reads FXC's command line.
//!
//! Response files are expanded first. Then each word is an option or a file. An option starts with `/` or `-`,
//! and its value is joined to it or is the next word: `/Tps_5_0` and `-T ps_5_0` are the same. On Linux a path may
//! start with `/` too, so `/Data/a.hlsl` is a file if it exists, and otherwise defines a macro.

use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::path::Path;
use std::{mem, vec};

use ferrofx::native_path;

use super::arguments::Arguments;
use super::options::{self, Action::*};
use crate::words::{expand, output_path};
use crate::{Result, refusal};

type RemainingWords = Peekable<vec::IntoIter<OsString>>;

impl Arguments {
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Arguments> {
        let (expanded, response_files) = expand(words)?;
        let mut arguments = Arguments { response_files, ..Arguments::default() };
        let mut words = expanded.into_iter().peekable();
        while let Some(word) = words.next() {
            match option_text(&word) {
                Some(text) => arguments.apply(text, &mut words)?,
                None => arguments.inputs.push(word.into()),
            }
        }
        // Microsoft documents the switch both with a file of its own and with `/Fo`.
        if let Some(place) = arguments.extract_root_at {
            arguments.extracts_root = true;
            if arguments.inputs.len() > place.max(1) {
                arguments.object = Some(output_path(arguments.inputs.remove(place)));
            }
        }
        arguments.name_listings();
        super::pdb::imply_switches(&mut arguments);
        arguments.inputs = arguments.inputs.iter().map(native_path).collect();
        Ok(arguments)
    }

    /// A listing without a name goes to the input's, with `.cod`, in the current directory.
    fn name_listings(&mut self) {
        for listing in [&mut self.listing, &mut self.hex_listing].into_iter().flatten() {
            // In `/Fc a.hlsl`, the only file is the input.
            if self.inputs.is_empty() && native_path(&listing).is_file() {
                self.inputs.push(mem::take(listing));
            }
            if let (true, Some(input)) = (listing.as_os_str().is_empty(), self.inputs.first()) {
                let name = native_path(input).with_extension("cod");
                *listing = name.file_name().unwrap_or_default().into();
            }
        }
    }

    fn apply(&mut self, text: &str, rest: &mut RemainingWords) -> Result {
        let unknown =
            || refusal(format!("unknown option '/{text}', and no such file; /? lists the options"));
        let ((name, action, about), joined) = options::find(text).ok_or_else(unknown)?;
        // Any word that starts with `e` could name an entry point, but not beside another `/E`.
        let is_doubtful = *name == "E" && text.starts_with('e') && !joined.is_empty();
        if is_doubtful && (self.entry.is_some() || rest.clone().any(|word| names_entry(&word))) {
            return Err(unknown());
        }
        let mut value = || match joined {
            "" => rest
                .next_if(|word| !is_known_option(word))
                .ok_or_else(|| refusal(format!("/{name} needs a value"))),
            joined => Ok(joined.into()),
        };
        match action {
            Flag(flag) => self.flags |= *flag,
            Level(level) => self.flags = self.flags.difference(options::LEVELS) | *level,
            Strip(part) => self.stripped.push(*part),
            Set(set) => set(self),
            Text(_, set) => set(self, value()?.to_string_lossy().into()),
            Input(set) => set(self, native_path(value()?)),
            Output(set) => set(self, output_path(value()?.into())),
            Listing(set) => set(self, output_path(value().unwrap_or_default().into())),
            NotImplemented => {
                return Err(ferrofx::Error::not_implemented(format!("/{name} ({about})")));
            }
        }
        Ok(())
    }
}

/// What follows the `/` or `-`, unless the word is a path.
fn option_text(word: &OsStr) -> Option<&str> {
    let text = word.to_str()?.strip_prefix(['/', '-']).filter(|text| !text.is_empty())?;
    // A mistyped file in a real directory is still a path, and its error should say so.
    let path = if text.contains(['/', '\\', '.']) { native_path(word) } else { word.into() };
    let is_in_directory =
        path.parent().is_some_and(|parent| parent.parent().is_some() && parent.is_dir());
    (!path.is_file() && !is_in_directory).then_some(text)
}

/// Whether a word that could be the value of the option before it is the next option.
fn is_known_option(word: &OsStr) -> bool {
    let is_option = |text: &str| {
        options::find(text).is_some_and(|((name, ..), joined)| {
            // `/include/gone` and `/proc.txt` are paths, though they could be read as `/I` and `/P`.
            joined.is_empty() || text.starts_with(name) || word.as_encoded_bytes()[0] == b'-'
        })
    };
    option_text(word).is_some_and(is_option) && !Path::new(word).exists()
}

fn names_entry(word: &OsStr) -> bool {
    option_text(word).and_then(options::find).is_some_and(|((name, ..), _)| *name == "E")
}
