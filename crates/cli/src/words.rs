//! The words of a command line that was written for one of Microsoft's compilers.

use std::ffi::OsString;
use std::path::PathBuf;

use ferrofx::native_path;

use crate::{Result, files, refusal};

const RESPONSE_FILE_DEPTH: usize = 8;

/// The words with each `@file` replaced by its contents, and those files.
pub fn expand(words: impl Iterator<Item = OsString>) -> Result<(Vec<OsString>, Vec<PathBuf>)> {
    let (mut expanded, mut response_files) = (Vec::new(), Vec::new());
    for word in words {
        expand_word(word, 0, &mut expanded, &mut response_files)?;
    }
    Ok((expanded, response_files))
}

fn expand_word(
    word: OsString,
    depth: usize,
    words: &mut Vec<OsString>,
    response_files: &mut Vec<PathBuf>,
) -> Result {
    let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
        words.push(word);
        return Ok(());
    };
    if depth == RESPONSE_FILE_DEPTH {
        return Err(refusal(format!("response files nest past the limit of {depth}, at '{path}'")));
    }
    let path = native_path(path);
    let text = files::read_text(&path)?;
    response_files.push(path);
    text.lines()
        .flat_map(split_line)
        .try_for_each(|word| expand_word(word.into(), depth + 1, words, response_files))
}

/// Words are split at blanks outside quotes. A `#` before a word starts a comment.
fn split_line(line: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '#' if word.is_none() => break,
            '\\' if letters.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            _ if letter.is_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    words
}

/// The directory is found as on Windows. The file keeps its letter case, which a build rule expects.
pub fn output_path(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|text| Some(text.split_at(text.rfind(['/', '\\'])? + 1))) {
        Some((directory, name)) => native_path(directory).join(name),
        None => path,
    }
}
