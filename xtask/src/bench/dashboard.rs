//! Each page with 10,000 rules and a million events, in turns with the same page on a tenth of that.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{Cost, history, rules, summarise};
use crate::Targets;
use crate::sandbox::Sandbox;

const ROUNDS: usize = 40;
const PAGES: &str = "?days=all rules rules?q=number+99 rules?command=npm+ci rule?id=rule-0 \
    review conversations conversation?id=9 memory skills workflow run audit";

struct Served {
    server: Child,
    host: String,
    prefix: String,
    cookie: String,
    _sandbox: Sandbox,
}

impl Served {
    fn start(rule_count: usize, conversations: usize) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        rules::write(&sandbox, rule_count)?;
        history::write(&sandbox, conversations)?;
        sandbox.twiceshy(&["memory", "add", "The staging database is called orion."])?;
        sandbox.twiceshy(&["flow", "start", "Add a flag.", "--executor", "dry-run", "--auto"])?;
        let (since, mut address) = (Instant::now(), String::new());
        let mut server = sandbox
            .command(crate::binary())
            .args(["dashboard", "--no-open"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        BufReader::new(server.stdout.as_mut().context("no output")?).read_line(&mut address)?;
        println!("With {rule_count} rules, the dashboard starts in {:.2} s", since.elapsed().as_secs_f64());
        let (host, ticket) = address.trim().trim_start_matches("http://").split_once('/').context("no address")?;
        let mut served =
            Self { server, host: host.into(), prefix: format!("/{ticket}"), cookie: String::new(), _sandbox: sandbox };
        let answer = served.request("")?;
        let header = |name: &str| answer.lines().find_map(|line| line.strip_prefix(name)?.split(';').next());
        served.prefix = header("location: ").context("the address was refused")?.into();
        served.cookie = header("set-cookie: ").context("no cookie")?.into();
        Ok(served)
    }

    fn request(&self, page: &str) -> Result<String> {
        let Self { host, prefix, cookie, .. } = self;
        let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
        let head = format!("GET {prefix}{page} HTTP/1.1\r\nhost: {host}\r\ncookie: {cookie}\r\nconnection: close");
        stream.write_all(format!("{head}\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut answer)?;
        Ok(answer)
    }

    fn get(&self, page: &str) -> Result<Cost> {
        let since = Instant::now();
        let answer = self.request(page)?;
        ensure!(answer.starts_with("HTTP/1.1 200"), "{page}: {answer}");
        Ok(Cost { millis: since.elapsed().as_secs_f64() * 1e3, megabytes: 0.0 })
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (small, large) = (Served::start(1000, 200)?, Served::start(10_000, 2000)?);
    for page in PAGES.split(' ') {
        let (tenths, wholes): (Vec<Cost>, Vec<Cost>) =
            (0..ROUNDS).map(|_| Ok((small.get(page)?, large.get(page)?))).collect::<Result<_>>()?;
        let slowest = wholes.iter().map(|cost| cost.millis).fold(0.0, f64::max);
        let (tenth, whole) = (summarise(tenths).millis, summarise(wholes).millis);
        targets.check(
            whole <= 3.0 * tenth && slowest <= 200.0,
            format!(
                "/{page}: {:.2} times the tenth (target 3), {whole:.1} ms, at worst {slowest:.0} ms (target 200)",
                whole / tenth
            ),
        );
    }
    Ok(())
}
