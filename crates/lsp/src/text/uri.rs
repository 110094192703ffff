//! Between the protocol's URIs and paths.

use std::path::{Component, Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode,
};

use super::Name;

const IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What no URI may hold, though some clients leave it as it is.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub fn made_legal(uri: &str) -> String {
    utf8_percent_encode(uri, ILLEGAL).to_string()
}

/// The path of a `file:` URI.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    let host = uri.authority().map(|it| it.as_str()).filter(|it| !matches!(*it, "" | "localhost"));
    Some(match host {
        Some(host) => format!("//{host}{path}").into(),
        None if cfg!(windows) => path.trim_start_matches('/').into(),
        None => path.into_owned().into(),
    })
}

fn from_path(path: &Path) -> Uri {
    let mut path = path.to_string_lossy();
    if cfg!(windows) {
        path = path.trim_start_matches(r"\\?\").replace('\\', "/").into();
    }
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    let uri = format!("{start}{}", percent_encode(path.as_bytes(), IN_PATH));
    uri.parse().expect("all that is special is encoded")
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

/// The path through no link. A buffer need not have been saved yet.
pub fn key_of(path: &Path) -> PathBuf {
    let beside = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(beside).unwrap_or_else(|| without_dots(path))
}

impl Name {
    pub fn of_uri(uri: Uri) -> Name {
        match to_path(&uri) {
            Some(path) => Name { key: key_of(&path), path, uri },
            None => Name { path: uri.as_str().into(), key: uri.as_str().into(), uri },
        }
    }

    /// It keeps the links on the way, as the editor knows the file by them.
    pub fn of_path(path: &Path, key: PathBuf) -> Name {
        let plain = Some(without_dots(path)).filter(|plain| key_of(plain) == key);
        let path = plain.unwrap_or_else(|| key.clone());
        Name { uri: from_path(&path), path, key }
    }
}
