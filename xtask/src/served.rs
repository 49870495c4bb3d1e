//! A dashboard that runs in a sandbox, and a client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};

use crate::sandbox::Sandbox;
use crate::tools;

pub(crate) struct Served {
    server: Child,
    host: String,
    prefix: String,
    cookie: String,
}

impl Served {
    pub(crate) fn start(sandbox: &Sandbox) -> Result<Self> {
        let mut command = sandbox.command(tools::binary());
        let server = command.args(["dashboard", "--no-open"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut served = Self { server, host: String::new(), prefix: String::new(), cookie: String::new() };
        let mut address = String::new();
        BufReader::new(served.server.stdout.as_mut().context("no output")?).read_line(&mut address)?;
        let (host, ticket) = address.trim().trim_start_matches("http://").split_once('/').context("no address")?;
        (served.host, served.prefix) = (host.into(), format!("/{ticket}"));
        let answer = served.request("")?;
        let header = |name: &str| answer.lines().find_map(|line| line.strip_prefix(name)?.split(';').next());
        served.prefix = header("location: ").context("the address was refused")?.into();
        served.cookie = header("set-cookie: ").context("no cookie")?.into();
        Ok(served)
    }

    /// The whole response for a page that has to be there.
    pub(crate) fn page(&self, page: &str) -> Result<String> {
        let answer = self.request(page)?;
        ensure!(answer.starts_with("HTTP/1.1 200"), "{page}: {answer}");
        Ok(answer)
    }

    fn request(&self, page: &str) -> Result<String> {
        let Self { host, prefix, cookie, .. } = self;
        let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
        let head = format!("GET {prefix}{page} HTTP/1.1\r\nhost: {host}\r\ncookie: {cookie}\r\nconnection: close");
        stream.write_all(format!("{head}\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut answer)?;
        Ok(answer)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
