use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A path that is known to be writable, and that is only ever replaced whole.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
}

/// A file could not be written. What was at its path is untouched.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {path:?}")]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// The cause.
    pub source: io::Error,
}

impl OutputFile {
    /// Tries the path out, so that a bad one is found before the work that would be lost.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self, WriteError> {
        let file = Self { path: path.into() };
        file.draft().map_err(|source| file.error(source))?;
        Ok(file)
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file with what `fill` writes, or leaves it as it was.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let attempt = || {
            let (draft, target) = self.draft()?;
            let mut writer = BufWriter::new(draft.as_file());
            fill(&mut writer)?;
            writer.flush()?;
            drop(writer);
            draft.as_file().sync_data()?;
            draft.persist(target)?;
            Ok(())
        };
        attempt().map_err(|source| self.error(source))
    }

    /// An empty file, and the path beside it that it is to replace. Links are written through.
    fn draft(&self) -> io::Result<(NamedTempFile, PathBuf)> {
        let mut target = std::path::absolute(&self.path)?;
        // This comes first, as it refuses a circle of links.
        let existing = if target.try_exists()? { Some(fs::metadata(&target)?) } else { None };
        while let Ok(link) = fs::read_link(&target) {
            target.pop();
            target.push(link);
        }
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = target.parent().unwrap_or(&target);
        let draft = tempfile::Builder::new()
            .prefix(".apexray-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok((draft, target))
    }

    fn error(&self, source: io::Error) -> WriteError {
        WriteError { path: self.path.clone(), source }
    }
}
