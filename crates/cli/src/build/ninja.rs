//! A manifest as a Ninja file, for a build farm to distribute.

use std::path::Path;

use super::manifest::Manifest;
use crate::{Result, files, refusal};

/// Every path in it is absolute, so Ninja may run anywhere.
pub fn text(manifest: &Manifest) -> Result<String> {
    let absolute = |path: &Path| -> Result<String> {
        let path =
            std::path::absolute(path).map_err(|error| files::failure("find", path, &error))?;
        path.into_os_string()
            .into_string()
            .map_err(|path| refusal(format!("{path:?} is not UTF-8")))
    };
    let program = std::env::current_exe()
        .map_err(|error| refusal(format!("cannot find this program: {error}")))?;
    let program = absolute(&program)?;
    let mut text = format!(
        "# Written by `ferrofx build --ninja`.\n\
         pipe = |\n\
         rule ferrofx\n  command = {} $arguments\n  description = ferrofx $out\n  deps = gcc\n\n",
        escaped(&quoted(&program))?
    );
    for number in 0..manifest.count() {
        let permutation = manifest.permutation(number);
        let (input, output) = (absolute(&permutation.input)?, absolute(&permutation.output)?);
        let depfile = format!("{output}.d");
        let mut words =
            vec![input.clone(), "-o".into(), output.clone(), "--depfile".into(), depfile.clone()];
        for option in permutation.options {
            words.push(match option.strip_prefix("--include=") {
                Some(directory) => {
                    format!("--include={}", absolute(&Path::new(".").join(directory))?)
                }
                None => option,
            });
        }
        let arguments = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        text += &format!(
            "build {}: ferrofx {} | {}\n  depfile = {}\n  arguments = {}\n",
            path(&output)?,
            path(&input)?,
            path(&program)?,
            escaped(&depfile)?,
            escaped(&arguments)?
        );
    }
    Ok(text)
}

fn escaped(text: &str) -> Result<String> {
    if text.contains(['\n', '\r', '\0']) {
        return Err(refusal(format!("a Ninja file cannot hold the line break in {text:?}")));
    }
    Ok(text.replace('$', "$$"))
}

fn path(text: &str) -> Result<String> {
    Ok(escaped(text)?.replace(' ', "$ ").replace(':', "$:").replace('|', "${pipe}"))
}

/// One word for the shell that Ninja runs, or on Windows for `CreateProcess`.
fn quoted(word: &str) -> String {
    if !word.is_empty()
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=".contains(letter))
    {
        return word.into();
    }
    if !cfg!(windows) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    // There, backslashes count double before a quote.
    let doubled = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}
