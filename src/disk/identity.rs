//! Whether two paths lead to one file, however they are spelt.

use super::folder_of;
use std::path::{Path, PathBuf};

/// As many as Linux follows. A longer chain is a loop.
const MOST_LINKS: usize = 40;

/// Equal for all names of one file, even one that does not exist yet. Finding it opens nothing, so a pipe cannot block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileId {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Path(PathBuf),
}

impl FileId {
    pub fn of(path: &Path) -> Self {
        #[cfg(unix)]
        if let Ok(metadata) = path.metadata() {
            use std::os::unix::fs::MetadataExt;
            // A file system without inodes gives every file the number 0.
            if metadata.ino() != 0 {
                return Self::Inode { device: metadata.dev(), number: metadata.ino() };
            }
        }
        Self::Path(real_path(path))
    }
}

/// Where the file is, or would be created, with every link resolved. A link may lead to a file that does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| link_chain(path).last().expect("it starts with the path"))
}

/// The path and then each link's target in turn, all with their folders resolved.
pub(super) fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| {
        let target = folder_of(link).join(link.read_link().ok()?);
        Some(in_real_folder(&target))
    };
    std::iter::successors(Some(in_real_folder(path)), follow).take(MOST_LINKS + 1)
}

fn in_real_folder(path: &Path) -> PathBuf {
    match (folder_of(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.into(),
    }
}
