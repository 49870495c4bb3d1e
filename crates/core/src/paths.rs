//! Tells a Windows path by its text, on every system.

use std::path::Path;

/// Whether the path starts with a drive or a server.
pub fn is_windows_path(path: &Path) -> bool {
    match path.as_os_str().as_encoded_bytes() {
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] => letter.is_ascii_alphabetic(),
        bytes => bytes.starts_with(br"\\"),
    }
}
