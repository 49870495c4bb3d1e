//! Reads any number of files from a repository through one `git cat-file`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use twiceshy_judge::{MAX_FILE_BYTES, Skip};

use super::git;

pub(crate) struct Blobs {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    pub(crate) fn open(root: &Path) -> Option<Self> {
        Self::start(git(root))
    }

    /// A partial clone would otherwise download each file that it lacks.
    pub(crate) fn open_offline(root: &Path) -> Option<Self> {
        let mut command = git(root);
        command.env("GIT_NO_LAZY_FETCH", "1");
        Self::start(command)
    }

    fn start(mut command: Command) -> Option<Self> {
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().ok()?;
        let output = BufReader::new(process.stdout.take()?);
        Some(Self { process, output })
    }

    /// `object` is an id, or a name such as `HEAD:a.rs`.
    pub(crate) fn read(&mut self, object: &str) -> Result<Vec<u8>, Skip> {
        let (_, bytes) = self.ask(object).ok_or(Skip::Unreadable)?;
        if bytes.len() > MAX_FILE_BYTES { Err(Skip::TooLarge) } else { Ok(bytes) }
    }

    pub(crate) fn id(&mut self, object: &str) -> Option<String> {
        Some(self.ask(object)?.0)
    }

    /// The object's id, and enough of its content to tell that it is too large.
    fn ask(&mut self, object: &str) -> Option<(String, Vec<u8>)> {
        if object.contains('\n') {
            return None;
        }
        self.process.stdin.as_mut()?.write_all(format!("{object}\n").as_bytes()).ok()?;
        let mut header = String::new();
        self.output.read_line(&mut header).ok()?;
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut body = (&mut self.output).take(size + 1);
        let mut bytes = Vec::new();
        (&mut body).take(size.min(MAX_FILE_BYTES as u64 + 1)).read_to_end(&mut bytes).ok()?;
        io::copy(&mut body, &mut io::sink()).ok()?;
        Some((header.split(' ').next()?.to_owned(), bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
