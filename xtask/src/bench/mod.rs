//! Whole processes, timed in turns within one run, and reported as ratios.

mod changes;
mod dashboard;
mod history;
mod hook;
mod learn;
mod prompt;
mod replay;
pub(crate) mod rules;
mod scale;
mod stats;

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::Targets;

type Part = fn(&mut Targets) -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("replay", replay::run),
    ("hook", hook::run),
    ("scale", scale::run),
    ("changes", changes::run),
    ("prompt", prompt::run),
    ("learn", learn::run),
    ("stats", stats::run),
    ("dashboard", dashboard::run),
];

pub(crate) fn run(only: Option<&str>) -> Result<()> {
    ensure!(
        only.is_none_or(|only| PARTS.iter().any(|part| part.0 == only)),
        "the parts are: {:?}",
        PARTS.iter().map(|part| part.0).collect::<Vec<_>>()
    );
    crate::build()?;
    let mut targets = Targets::default();
    PARTS.iter().filter(|part| only.is_none_or(|only| part.0 == only)).try_for_each(|part| part.1(&mut targets))?;
    targets.finish()
}

struct Contender {
    command: Command,
    input: PathBuf,
}

#[derive(Clone, Copy)]
struct Cost {
    millis: f64,
    megabytes: f64,
}

impl Contender {
    /// From spawn to exit.
    #[expect(clippy::zombie_processes, reason = "wait4 reaps the child, and also reports its memory")]
    fn once(&mut self) -> Cost {
        self.command.stdin(File::open(&self.input).expect("the input was just written")).stdout(Stdio::null());
        let started = Instant::now();
        let child = self.command.spawn().expect("the contender starts");
        let mut status = 0;
        // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
            usage
        };
        assert_eq!(status, 0, "{:?} failed", self.command);
        let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
        Cost { millis: started.elapsed().as_secs_f64() * 1e3, megabytes: usage.ru_maxrss as f64 * unit / 1e6 }
    }
}

/// The median time and the peak memory of each. They take turns in a random order, so that other load hits them alike.
fn race<const N: usize>(rounds: usize, mut contenders: [Contender; N]) -> [Cost; N] {
    let mut costs = [const { Vec::new() }; N];
    for round in 0..rounds + rounds / 10 {
        // Whoever follows a run of the same program finds the processor's caches warm.
        let (shuffle, mut order) = (RandomState::new(), std::array::from_fn::<_, N, _>(|place| place));
        order.sort_by_key(|place| shuffle.hash_one(place));
        for place in order {
            let cost = contenders[place].once();
            costs[place].extend((round >= rounds / 10).then_some(cost));
        }
    }
    costs.map(summarise)
}

fn summarise(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.millis.total_cmp(&b.millis));
    Cost {
        millis: costs[costs.len() / 2].millis,
        megabytes: costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max),
    }
}
