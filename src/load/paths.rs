//! Finds the files that a scene names, which were often saved on another system.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The file that `name` means when it is written in the file `referrer`.
///
/// Backslashes and letter case are forgiven. A path from the author's machine is looked for beside
/// the referrer, by ever shorter tails. If nothing is found, the result is the path as written.
pub(super) fn resolve(referrer: &Path, name: &str) -> PathBuf {
    let folder = referrer.parent().unwrap_or(Path::new(""));
    if cfg!(fuzzing) {
        // Random names must stay inside the fuzzer's own folder.
        return folder.join(Path::new(name).file_name().unwrap_or_default());
    }
    // One leading slash at most: two would name a network share on Windows.
    let name = name.replace('\\', "/");
    let name = &name[(name.len() - name.trim_start_matches('/').len()).saturating_sub(1)..];
    let as_written = folder.join(name);
    if as_written.exists() {
        return as_written;
    }
    let tails = name.rmatch_indices('/').take(3).map(|(slash, _)| &name[slash + 1..]);
    let mut candidates: Vec<_> = tails.chain([name]).collect();
    candidates.reverse();
    candidates.into_iter().find_map(|tail| find_in_any_case(folder, tail)).unwrap_or(as_written)
}

fn find_in_any_case(folder: &Path, relative: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::Normal(name) if !path.join(name).exists() => {
                let name = name.to_string_lossy().to_lowercase();
                let entries = fs::read_dir(Path::new(".").join(&path)).ok()?;
                let names = entries.flatten().map(|entry| entry.file_name());
                path.push(names.filter(|e| e.to_string_lossy().to_lowercase() == name).min()?);
            }
            _ => path.push(component),
        }
    }
    path.is_file().then_some(path)
}

/// One name for a file, however it was reached.
pub(super) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The extension in lower case; empty if there is none.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The name with no folder or extension.
pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
