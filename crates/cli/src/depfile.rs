//! Dependency files, in the form that both Make and Ninja read.

use std::path::{Path, PathBuf};

use crate::{Result, refusal};

pub fn rule(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<String> {
    let outputs = outputs.iter().map(|output| escaped(output)).collect::<Result<Vec<_>>>()?;
    let mut text = outputs.join(" ") + ":";
    for input in inputs {
        text += " \\\n  ";
        text += &escaped(input)?;
    }
    Ok(text + "\n")
}

fn escaped(path: &Path) -> Result<String> {
    let refuse = |what: &str| refusal(format!("a depfile cannot name {path:?}, which {what}"));
    let name = path.to_str().ok_or_else(|| refuse("is not UTF-8"))?;
    let mut text = String::new();
    for letter in name.chars() {
        match letter {
            '\\' if cfg!(windows) => text.push('/'),
            ':' if cfg!(windows) => text.push(':'),
            '$' => text.push_str("$$"),
            ' ' | '#' | ':' => text.extend(['\\', letter]),
            // Make reads these as syntax, and Ninja knows no escape for them.
            ';' | '=' | '|' | '\\' | '\0'..' ' => return Err(refuse(&format!("holds {letter:?}"))),
            _ => text.push(letter),
        }
    }
    Ok(text)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_paths() {
        let text = rule(&["a b.cso".into()], &["$(x)#.hlsl".into(), "c:é.h".into()]).unwrap();
        assert_eq!(text, "a\\ b.cso: \\\n  $$(x)\\#.hlsl \\\n  c\\:é.h\n");
        for name in ["a;rm b", "SHELL=a", "a\nb: c"] {
            assert!(rule(&["out".into()], &[name.into()]).is_err(), "{name}");
        }
    }
}
