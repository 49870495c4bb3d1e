//! The very action that the user saw: the same program, subcommand and flags in any spelling, the same file, or
//! the same line in it.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{CommandMatcher, Example, List, Matcher, PathMatcher, Probation, ToolMatcher};
use twiceshy_judge::examples::runs_of;

use super::entry::{Catch, Entry, subcommand_of};

/// A check for that action alone. `details` are the flags and arguments of it that the user named.
pub(super) fn action(entry: &Entry, mistake: &Catch, details: &[String]) -> Option<Probation> {
    let file = mistake.finding.path.as_deref().map(literal_path);
    let (matcher, paths) = match (&entry.matcher, &mistake.run) {
        (Matcher::Command(own), Some(run)) => (Matcher::Command(command(own, run, details)), None),
        (Matcher::Require(_) | Matcher::Tool(_), Some(run)) => {
            (Matcher::Command(command(&CommandMatcher::default(), run, details)), None)
        }
        (Matcher::Path(own), _) => (Matcher::Path(PathMatcher { glob: file?.as_str().into(), ..own.clone() }), None),
        (Matcher::Dependency(_), _) => (entry.matcher.clone(), None),
        (Matcher::Text(_) | Matcher::Code(_), _) => {
            // Another line that a pattern catches, even in that file, has not been seen to be wrong.
            let line = mistake.finding.place.as_ref()?.source.trim();
            (Matcher::Text(line.into()), file)
        }
        (Matcher::Tool(own), None) => {
            (Matcher::Tool(ToolMatcher { name: mistake.example.call()?.tool, ..own.clone() }), None)
        }
        (Matcher::Reply(own), _) if own.contains.is_some() => (entry.matcher.clone(), None),
        // Nothing blocks at once for any other entry, which includes a kind that is not known here.
        _ => return None,
    };
    Some(Probation { blocks: vec![matcher], paths: paths.into_iter().collect() })
}

/// A name and a check for an action that no check has been drafted for: its file, its tool, or the program that the call is
/// for.
pub fn same_action(action: &Example) -> Option<(String, Matcher)> {
    if let Some(path) = &action.path {
        return Some((path.clone(), Matcher::Path(literal_path(path).as_str().into())));
    }
    if let Some(tool) = &action.tool {
        return Some((tool.clone(), Matcher::Tool(tool.as_str().into())));
    }
    let runs = runs_of(action);
    let mut doing = runs.iter().filter(|run| run.program != "cd");
    // The earlier steps of a chain lead up to the last, and what follows a pipe has no subcommand.
    let run = doing.clone().rfind(|run| !subcommand_of(run).is_empty()).or_else(|| doing.next())?;
    let subcommand = Some(subcommand_of(run).join(" ")).filter(|words| !words.is_empty());
    let matcher = CommandMatcher { subcommand: subcommand.into_iter().collect(), ..run.program.as_str().into() };
    Some((matcher.to_string(), Matcher::Command(matcher)))
}

fn command(own: &CommandMatcher, run: &Run, details: &[String]) -> CommandMatcher {
    let subcommand = subcommand_of(run);
    let head = [&[run.program.as_str()][..], &subcommand].concat().join(" ");
    let named_flags = details.iter().filter(|detail| detail.starts_with('-'));
    let mut flags: Vec<String> = own.flags.iter().chain(named_flags).cloned().collect();
    // With no flag to tell the mistake by, one flag more may be just what makes the call right.
    let exact = flags.is_empty();
    if exact {
        flags = run.flags.iter().map(|flag| flag.name.clone()).collect();
        flags.dedup();
    }
    let is_argument = |detail: &&String| run.words().skip(subcommand.len()).any(|word| word == *detail);
    let is_a_flag_in_effect =
        |detail: &&String| runs_of(&format!("{head} {detail}").as_str().into()).iter().any(|run| !run.flags.is_empty());
    let named_args = details.iter().filter(is_argument).filter(|detail| !is_a_flag_in_effect(detail));
    CommandMatcher {
        program: run.program.clone(),
        subcommand: Some(subcommand.join(" ")).filter(|words| !words.is_empty()).into_iter().collect(),
        flags: List(flags),
        exact,
        args: own.args.iter().cloned().chain(named_args.map(|arg| literal(arg))).collect(),
        ..own.clone()
    }
}

fn literal_path(path: &str) -> String {
    format!("/{}", literal(path))
}

/// As a pattern that matches it, and next to nothing else.
fn literal(text: &str) -> String {
    text.replace(['[', ']', '{', '}', '*', '\\', '!'], "?")
}

/// Whether the entry bans no more than that action.
pub(super) fn is_all_of(entry: &Entry, seen: &Probation) -> bool {
    match (&entry.matcher, &seen.blocks[0]) {
        (Matcher::Command(own), Matcher::Command(seen)) => {
            let has_subcommand = |own: &CommandMatcher| own.subcommand.len() == seen.subcommand.len();
            !seen.exact && has_subcommand(own) && (&own.flags, &own.args) == (&seen.flags, &seen.args)
        }
        (Matcher::Path(own), Matcher::Path(seen)) => {
            matches!(&own.glob[..], [only] if only.contains('/') && only.trim_start_matches('/') == &seen.glob[0][1..])
        }
        (own, only) => own == only && seen.paths.is_empty(),
    }
}
