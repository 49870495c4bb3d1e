//! Real paths, and folders that only their user may read.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(windows)]
pub use crate::windows::{numbers::number_of, private::create_private};

pub trait RealPath {
    /// The path with every link resolved, as agents, shells and git would spell it.
    ///
    /// On Windows `canonicalize` puts `\\?\` in front. Such a path equals no other, and few programs can open it.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        #[expect(clippy::disallowed_methods, reason = "this is what stands in for it")]
        let real = self.canonicalize()?;
        Ok(if cfg!(windows) { real.to_str().and_then(without_verbatim_prefix).unwrap_or(real) } else { real })
    }
}

/// A long path loses nothing by this, since the standard library adds the prefix again when it opens one.
fn without_verbatim_prefix(path: &str) -> Option<PathBuf> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}").into()),
        None => (rest.get(1..2) == Some(":")).then(|| rest.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_lose_the_prefix_and_a_bare_volume_keeps_it() {
        assert_eq!(without_verbatim_prefix(r"\\?\C:\Users\dev"), Some(r"C:\Users\dev".into()));
        assert_eq!(without_verbatim_prefix(r"\\?\UNC\server\share\app"), Some(r"\\server\share\app".into()));
        assert_eq!(without_verbatim_prefix(r"\\?\Volume{1}\app"), None);
    }
}
