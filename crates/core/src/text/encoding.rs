//! Turns the bytes of a file into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line} is not UTF-8; save the file as UTF-8")]
pub struct NotUnicode {
    pub line: usize,
}

/// Reads UTF-8, or UTF-16 with a byte order mark. The result has no mark, and every line ending is a line feed.
pub fn decode(bytes: &[u8]) -> Result<String, NotUnicode> {
    let decoded = decode_as_saved(bytes);
    if decoded.has_errors {
        return Err(NotUnicode { line: decoded.first_damaged_line() });
    }
    Ok(decoded.text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Like [`decode`], but it never fails, keeps the line endings, and tells how the text was saved.
pub fn decode_as_saved(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    Decoded { text, encoding, has_errors, bytes }
}

/// A file's text, with what it takes to write more text in the same encoding.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    /// Some bytes were not valid, and `text` has U+FFFD in their place.
    pub has_errors: bool,
    bytes: &'a [u8],
}

impl Decoded<'_> {
    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    /// The byte order mark that the file starts with. It is empty if there is none.
    pub fn mark(&self) -> Vec<u8> {
        let mark = self.encode("\u{feff}");
        if self.bytes.starts_with(&mark) { mark } else { Vec::new() }
    }

    /// Encodes `text` as the file is encoded. encoding_rs reads UTF-16 but does not write it.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }

    /// Searching for U+FFFD would not do, because a valid line may contain that character too.
    fn first_damaged_line(&self) -> usize {
        let mut rest = &self.bytes[self.mark().len()..];
        let mut number = 1;
        for line in self.text.split_inclusive('\n') {
            let Some(after) = rest.strip_prefix(self.encode(line).as_slice()) else { break };
            rest = after;
            number += 1;
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_reads_what_editors_save() {
        assert_eq!(decode(b"\xef\xbb\xbfa\r\nb\rc").unwrap(), "a\nb\nc");
        assert_eq!(decode(b"\xff\xfea\0\r\0\n\0").unwrap(), "a\n");
        assert_eq!(decode(b"\xfe\xff\0a\0\n").unwrap(), "a\n");
    }

    #[test]
    fn an_error_names_the_line_with_the_invalid_bytes() {
        assert_eq!(decode(b"a\ncaf\xe9"), Err(NotUnicode { line: 2 }));
        assert_eq!(decode(b"\xef\xbb\xbf\xef\xbf\xbd\n\ncaf\xe9\n"), Err(NotUnicode { line: 3 }));
        assert_eq!(decode(b"\xff\xfe\0\xd8a\0"), Err(NotUnicode { line: 1 }));
    }

    #[test]
    fn the_mark_and_the_encoded_text_give_the_file_back() {
        for bytes in [&b""[..], b"a\r\n", b"\xef\xbb\xbfa", b"\xff\xfea\0\r\0", b"\xfe\xff\xd8\x3d\xde\x00"] {
            let decoded = decode_as_saved(bytes);
            assert_eq!([decoded.mark(), decoded.encode(&decoded.text)].concat(), bytes);
        }
    }
}
