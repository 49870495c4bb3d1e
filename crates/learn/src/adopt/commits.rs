//! Tries a check on the repository's own latest commits. If they break it widely, the line or the check is out of date.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use twiceshy_core::rule::{Example, Matcher, Spec};
use twiceshy_core::text::{one_line, shell_word};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Imagined, is_generated, matchers};
use twiceshy_store::redact;
use twiceshy_system::process::{self, Flood};

const COMMITS: usize = 40;
const FILES_PER_COMMIT: usize = 12;
const MAX_FILE_BYTES: usize = 8 << 10;
/// A check is broken widely if this many commits break it, and at least a quarter of those that could.
const LEAST_BREAKING: usize = 3;
const TIME_TO_READ: Duration = Duration::from_secs(3);
const TIME_PER_CHECK: Duration = Duration::from_secs(2);
const TIME_IN_ALL: Duration = Duration::from_secs(20);

pub(super) struct Commits {
    latest_first: Vec<Commit>,
    deadline: Instant,
}

struct Commit {
    id: String,
    /// The call that would have made the commit.
    message: Example,
    changes: Vec<Example>,
}

/// Whether commits show if the check is kept. They do not show what was run, approved or written by a generator.
pub(super) fn can_judge(spec: &Spec) -> bool {
    !spec.unless_asked && spec.branches.is_empty() && spec.matchers.iter().any(shows_in_commits)
}

fn shows_in_commits(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Path(own) => !own.by_hand,
        Matcher::Dependency(own) => own.name != "*" && !own.by_hand,
        Matcher::Commit(_) => true,
        other => matchers::is_about_files(other) && !matchers::is_obligation(other),
    }
}

impl Commits {
    /// Has fewer commits if git is slow or its output is long, and none outside a repository.
    pub(super) fn read(root: &Path) -> Self {
        let mut git = Command::new("git");
        git.current_dir(root).env("GIT_NO_LAZY_FETCH", "1").args(["--no-optional-locks", "-c", "core.quotePath=false"]);
        git.args([
            "log",
            "--no-merges",
            "--min-parents=1",
            "--patch",
            "--find-renames",
            "--no-ext-diff",
            "--no-textconv",
        ]);
        git.args(["--no-color", "--no-show-signature", "--relative", "--src-prefix=a/", "--dst-prefix=b/"]);
        git.args(["--format=%x00%h %an%n%B%x00", &format!("--max-count={COMMITS}")]);
        let log = process::run(git, "", TIME_TO_READ, Flood::Ends).map(|finished| finished.stdout).unwrap_or_default();
        let fields: Vec<&str> = log.split('\0').skip(1).collect();
        let latest_first = fields.chunks_exact(2).filter_map(|pair| commit(pair[0], pair[1])).collect();
        Self { latest_first, deadline: Instant::now() + TIME_IN_ALL }
    }

    /// A sentence with the count and an example, if the commits break the check widely.
    pub(super) fn objection(&self, spec: &Spec) -> Option<String> {
        let matchers: Vec<Matcher> = spec.matchers.iter().filter(|own| shows_in_commits(own)).cloned().collect();
        let is_about_messages = matchers.iter().any(|own| matches!(own, Matcher::Commit(_)));
        let trial = Trial::of(&Spec { matchers, ..spec.clone() });
        let deadline = self.deadline.min(Instant::now() + TIME_PER_CHECK);
        let (mut breaches, mut others) = (Vec::new(), Vec::new());
        for commit in self.latest_first.iter().take_while(|_| Instant::now() < deadline) {
            let mut work = commit.changes.iter().chain(is_about_messages.then_some(&commit.message));
            match work.find_map(|example| Some((commit, example, trial.on_example(example)?))) {
                Some(breach) => breaches.push(breach),
                None => others.push(commit),
            }
        }
        // A commit had the chance to break a check on code only if it changed the same type of file.
        let types: Vec<_> = breaches.iter().map(|(_, example, _)| file_type(example)).collect();
        others
            .retain(|commit| types.contains(&None) || commit.changes.iter().any(|own| types.contains(&file_type(own))));
        let (broken, all) = (breaches.len(), breaches.len() + others.len());
        if broken < LEAST_BREAKING || 4 * broken < all {
            return None;
        }
        let (commit, example, finding) = &breaches[0];
        let what = match (&example.path, &finding.place) {
            (Some(path), Some(place)) => format!("{path}: {}", place.source.trim()),
            (Some(path), None) => path.clone(),
            (None, _) => example.summary(),
        };
        Some(format!(
            "{broken} of {all} recent commits break it, such as {}: `{}`",
            commit.id,
            one_line(&redact(&what), 120)
        ))
    }
}

fn file_type(example: &Example) -> Option<&str> {
    example.path.as_deref()?.rsplit(['.', '/']).next()
}

/// `None` for a bot's commit, since instruction files do not speak to bots.
fn commit(header: &str, patch: &str) -> Option<Commit> {
    let (signature, message) = header.split_once('\n')?;
    let (id, _) = signature.split_once(' ').filter(|(_, author)| !author.ends_with("[bot]"))?;
    let changes = patch.split("\ndiff --git ").filter(|file| file.len() <= MAX_FILE_BYTES).filter_map(change);
    let message = format!("git commit -m {}", shell_word(without_pull_request_number(message).trim()));
    Some(Commit {
        id: id.to_owned(),
        message: message.as_str().into(),
        changes: changes.take(FILES_PER_COMMIT).collect(),
    })
}

/// The " (#12)" at the end of a subject was added by the merge, and not by the author.
fn without_pull_request_number(message: &str) -> String {
    let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
    let own = subject.rsplit_once(" (#").filter(|_| subject.ends_with(')')).map_or(subject, |(own, _)| own);
    format!("{own}\n{body}")
}

/// One file's hunks, as an edit of a file that holds only those.
fn change(patch: &str) -> Option<Example> {
    let (header, hunks) = patch.split_once("\n@@")?;
    let path = header.lines().find_map(|line| line.strip_prefix("+++ b/"))?.trim_end();
    let side = |sign: char| -> String {
        hunks.lines().skip(1).filter_map(|line| line.strip_prefix([sign, ' '])).flat_map(|line| [line, "\n"]).collect()
    };
    let was = (!header.contains("\n--- /dev/null")).then(|| side('-'));
    let is_generated = is_generated(Path::new(path), &Imagined::default());
    (!is_generated).then(|| Example { was, ..Example::file(path, &side('+')) })
}
