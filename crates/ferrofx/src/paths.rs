//! Paths that were written for Windows, on any system.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The file or directory that Windows would take `path` to mean.
///
/// A path that exists stays as it is. Otherwise backslashes separate, and a name that is missing
/// gives way to the first one that differs only in letter case. The result need not exist.
pub fn native_path(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    if path.exists() { path.into() } else { in_any_case(&with_native_separators(path)) }
}

pub(crate) fn with_native_separators(path: &Path) -> PathBuf {
    match path.to_str() {
        Some(text) if !cfg!(windows) && text.contains('\\') && !path.exists() => {
            text.replace('\\', "/").into()
        }
        _ => path.into(),
    }
}

pub(crate) fn in_any_case(path: &Path) -> PathBuf {
    let mut found = PathBuf::new();
    for component in path.components() {
        if !matches!(component, Component::Normal(_)) || found.join(component).exists() {
            found.push(component);
            continue;
        }
        let wanted = component.as_os_str().to_string_lossy().to_lowercase();
        let entries = fs::read_dir(found.join(".")).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name());
        let other = names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min();
        found.push(other.as_deref().unwrap_or(component.as_os_str()));
    }
    found
}
