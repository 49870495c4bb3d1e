//! The very action that the user saw: the same program, subcommand and flags in any spelling, the same file, or
//! the same line in it.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{CommandMatcher, Example, List, Matcher, PathMatcher, Probation, Spec, ToolMatcher};
use twiceshy_judge::examples::runs_of;

use super::case::Case;
use super::entry::{Catch, Entry, flaw_in, subcommand_of};

/// A check for the mistake alone, which may block at once.
pub(super) struct SeenAction {
    /// It has one matcher.
    pub check: Probation,
    /// The entry bans no more than this action.
    pub is_whole_entry: bool,
}

impl SeenAction {
    pub(super) fn matcher(&self) -> &Matcher {
        &self.check.blocks[0]
    }
}

/// `None` if the entry does not stop the mistake, or the mistake cannot be put as a check of its own.
pub(super) fn find(case: &Case, entry: &Entry) -> Option<SeenAction> {
    let mistake = case.mistake_for(entry)?;
    let details: Vec<String> = if case.is_named_alone(entry) {
        Vec::new()
    } else {
        case.named_details(entry).into_iter().map(|near| near.detail).collect()
    };
    let check = check_for(entry, &mistake, &details, entry.is_named_in(case.evidence.words))?;
    let (matcher, limits) = (&check.blocks[0], Spec { paths: check.paths.clone(), ..Spec::default() });
    if flaw_in(matcher).is_some() || !Entry::new(matcher, &limits).stops(mistake.example) {
        return None;
    }
    Some(SeenAction { is_whole_entry: is_all_of(entry, &check), check })
}

/// `details` are the flags and arguments of the mistake that the user named, and `is_named` says so of the entry.
fn check_for(entry: &Entry, mistake: &Catch, details: &[String], is_named: bool) -> Option<Probation> {
    let file = mistake.finding.path.as_deref().map(literal_path);
    let (matcher, paths) = match (&entry.matcher, &mistake.run) {
        // Of several flags, the drafter may have picked the harmless one.
        (Matcher::Command(own), Some(run)) if !is_named && run.flags.len() > own.flags.len() => {
            let unflagged = CommandMatcher { flags: List::default(), ..own.clone() };
            (Matcher::Command(command_check(&unflagged, run, details)), None)
        }
        (Matcher::Command(own), Some(run)) => (Matcher::Command(command_check(own, run, details)), None),
        (Matcher::Require(_) | Matcher::Tool(_), Some(run)) => {
            (Matcher::Command(command_check(&CommandMatcher::default(), run, details)), None)
        }
        (Matcher::Path(own), _) => (Matcher::Path(PathMatcher { glob: file?.as_str().into(), ..own.clone() }), None),
        (Matcher::Read(_), _) => (Matcher::Read(file?.as_str().into()), None),
        (Matcher::FileName(_), _) => (Matcher::Path(file?.as_str().into()), None),
        (Matcher::Dependency(_), _) if !entry.is_a_convention() => (entry.matcher.clone(), None),
        (Matcher::Text(_) | Matcher::Anywhere(_) | Matcher::Code(_) | Matcher::Import(_), _) => {
            // Another line that a pattern catches, even in that file, has not been seen to be wrong.
            let line = mistake.finding.place.as_ref()?.source.trim();
            (Matcher::Text(line.into()), file)
        }
        (Matcher::Tool(own), None) => {
            (Matcher::Tool(ToolMatcher { name: mistake.example.call()?.tool, ..own.clone() }), None)
        }
        (Matcher::Reply(own) | Matcher::Commit(own) | Matcher::PullRequest(own), _) if own.contains.is_some() => {
            (entry.matcher.clone(), None)
        }
        // Nothing blocks at once for any other entry, which includes a kind that is not known here.
        _ => return None,
    };
    Some(Probation { blocks: vec![matcher], paths: paths.into_iter().collect() })
}

/// A name and a check for an action that has no drafted check: its file, its tool, or its main program.
pub fn same_action(action: &Example) -> Option<(String, Matcher)> {
    if let Some(path) = &action.path {
        return Some((path.clone(), Matcher::Path(literal_path(path).as_str().into())));
    }
    if let Some(tool) = action.tool.as_ref().filter(|_| action.command.is_none()) {
        return Some((tool.clone(), Matcher::Tool(tool.as_str().into())));
    }
    let runs = runs_of(action);
    let mut programs = runs.iter().filter(|run| run.program != "cd");
    // The earlier steps of a chain lead up to the last, and what follows a pipe has no subcommand.
    let run = programs.clone().rfind(|run| !subcommand_of(run).is_empty()).or_else(|| programs.next())?;
    let matcher = CommandMatcher { subcommand: subcommand_list(run), ..run.program.as_str().into() };
    Some((matcher.to_string(), Matcher::Command(matcher)))
}

fn subcommand_list(run: &Run) -> List {
    let words = subcommand_of(run).join(" ");
    if words.is_empty() { List::default() } else { List(vec![words]) }
}

/// The entry `own`, narrowed to the run's subcommand and to the `details` of it that the user named.
fn command_check(own: &CommandMatcher, run: &Run, details: &[String]) -> CommandMatcher {
    let subcommand = subcommand_of(run);
    let head = [&[run.program.as_str()][..], &subcommand].concat().join(" ");
    let named_flags = details.iter().filter(|detail| detail.starts_with('-'));
    let mut flags: Vec<String> = own.flags.iter().chain(named_flags).cloned().collect();
    // If no flag marks the mistake, one more flag may be just what makes the call right. So the flags must be the same.
    let exact = flags.is_empty();
    if exact {
        flags = run.flags.iter().map(|flag| flag.name.clone()).collect();
        flags.dedup();
    }
    let is_argument = |detail: &&String| run.words().skip(subcommand.len()).any(|word| word == *detail);
    // The `.` of `git add .` is read as `--all`.
    let is_a_flag_in_effect =
        |detail: &&String| runs_of(&format!("{head} {detail}").as_str().into()).iter().any(|run| !run.flags.is_empty());
    let named_args = details.iter().filter(is_argument).filter(|detail| !is_a_flag_in_effect(detail));
    CommandMatcher {
        program: run.program.clone(),
        subcommand: subcommand_list(run),
        flags: List(flags),
        exact,
        args: own.args.iter().cloned().chain(named_args.map(|arg| literal(arg))).collect(),
        ..own.clone()
    }
}

fn literal_path(path: &str) -> String {
    format!("/{}", literal(path))
}

/// A pattern that matches the text, and next to nothing else.
fn literal(text: &str) -> String {
    text.replace(['[', ']', '{', '}', '*', '\\', '!'], "?")
}

/// Whether the entry bans no more than that action.
fn is_all_of(entry: &Entry, seen: &Probation) -> bool {
    match (&entry.matcher, &seen.blocks[0]) {
        (Matcher::Command(own), Matcher::Command(seen)) => {
            !seen.exact
                && !own.program.is_empty()
                && own.subcommand.len() == seen.subcommand.len()
                && own.flags == seen.flags
                && own.args == seen.args
        }
        (Matcher::Path(own), Matcher::Path(seen)) => {
            matches!(&own.glob[..], [only] if only.contains('/') && only.trim_start_matches('/') == &seen.glob[0][1..])
        }
        (own, only) => own == only && seen.paths.is_empty(),
    }
}
