//! One entry of `match`, tried alone, and what it makes of an action.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{Action, Example, Matcher, Spec, Task, TextMatcher};
use twiceshy_core::text::{one_line, shell_word};
use twiceshy_core::verdict::{Finding, Site};
use twiceshy_judge::examples::{Trial, runs_of};
use twiceshy_judge::matchers::{head_words, is_about_content};
use twiceshy_judge::programs::{family, performs};
use twiceshy_language::{Cue, Name, Utterance, Words};

/// A longer match, such as a whole line, is not a name.
const MAX_NAME_WORDS: usize = 2;

#[derive(Clone)]
pub(super) struct Entry {
    pub matcher: Matcher,
    trial: Trial,
}

/// An action that an entry stops.
pub(super) struct Catch<'a> {
    pub example: &'a Example,
    pub finding: Finding,
    /// The program that matched, for a shell call.
    pub run: Option<Run>,
}

impl Entry {
    /// With the limits of `spec`, such as its `paths`.
    pub(super) fn new(matcher: &Matcher, spec: &Spec) -> Self {
        let alone = Spec { matchers: vec![matcher.clone()], ..spec.clone() };
        Self { matcher: matcher.clone(), trial: Trial::of(&alone) }
    }

    pub(super) fn stops(&self, example: &Example) -> bool {
        self.trial.on_example(example).is_some()
    }

    /// Whether it looks for a pattern in what a change adds.
    pub(super) fn is_a_pattern(&self) -> bool {
        matches!(self.main(), Matcher::Text(_) | Matcher::Anywhere(_) | Matcher::Code(_)) && !self.is_a_convention()
    }

    /// Whether it says how all work of some sort has to be. Ordinary work breaks a convention until it is adopted.
    pub(super) fn is_a_convention(&self) -> bool {
        match self.main() {
            Matcher::Command(own) => own.has_shape() || own.message.as_ref().is_some_and(TextMatcher::makes_demands),
            Matcher::Dependency(own) => own.name == "*",
            other => other.text().is_some_and(TextMatcher::makes_demands),
        }
    }

    /// The matcher that says what is caught. In `all`, the others only narrow it.
    fn main(&self) -> &Matcher {
        let mut main = &self.matcher;
        while let Matcher::All(inner) = main {
            let conditions = || inner.iter().filter(|matcher| !matches!(matcher, Matcher::Not(_)));
            let Some(next) = conditions().find(|own| is_about_content(own)).or(conditions().next()) else { break };
            main = next;
        }
        main
    }

    /// Whether it bans the command or the package of this name.
    pub(super) fn bans(&self, name: &str) -> bool {
        match &self.matcher {
            Matcher::Command(own) if !own.has_shape() => self.stops(&name.into()),
            Matcher::Dependency(package) => package.name.eq_ignore_ascii_case(name),
            _ => false,
        }
    }

    /// Whether it stops the text in a reply, or in the file that the `mistake` wrote.
    pub(super) fn stops_text(&self, text: &str, mistake: Option<&Example>) -> bool {
        let file = mistake.and_then(|mistake| mistake.path.as_deref()).unwrap_or("src/example.py");
        let in_message = |command: &str| self.stops(&format!("{command} {}", shell_word(text)).as_str().into());
        match self.main() {
            _ if self.is_a_convention() => false,
            Matcher::Reply(_) => self.stops(&Example::reply(text)),
            Matcher::Text(_) | Matcher::Anywhere(_) => self.stops(&Example::file(file, text)),
            Matcher::Commit(_) => in_message("git commit -m"),
            Matcher::PullRequest(_) => in_message("gh pr edit --body"),
            _ => false,
        }
    }

    pub(super) fn catch<'a>(&self, example: &'a Example) -> Option<Catch<'a>> {
        let finding = self.trial.on_example(example)?;
        let runs = runs_of(example);
        let run = match finding.site {
            Site::Run(number) => runs.get(number).cloned(),
            _ => runs.into_iter().rfind(|run| finding.span.as_ref().is_none_or(|span| *span == run.span)),
        };
        Some(Catch { example, finding, run })
    }

    /// Says what sort of action was caught. It is equal for two actions that a person would not tell apart.
    pub(super) fn signature(&self, catch: &Catch) -> String {
        let all_alike = String::new();
        match self.main() {
            _ if self.is_a_convention() => all_alike,
            Matcher::Command(own) if !own.flags.is_empty() || !own.args.is_empty() || own.input.is_some() => all_alike,
            Matcher::Command(_) => catch.run.as_ref().map_or(all_alike, run_signature),
            Matcher::Tool(_) => match &catch.run {
                Some(run) => run_signature(run),
                None => catch.example.call().map_or(all_alike, |call| call.tool),
            },
            Matcher::Path(_) | Matcher::Read(_) | Matcher::FileName(_) => {
                path_signature(catch.finding.path.as_deref().unwrap_or_default())
            }
            Matcher::Code(own) if own.pattern.as_ref().is_some_and(|own| own.starts_with(char::is_alphabetic)) => {
                name_at(&catch.finding).unwrap_or(all_alike)
            }
            Matcher::Text(_) | Matcher::Anywhere(_)
                if matched_text(&catch.finding).split_whitespace().count() <= MAX_NAME_WORDS =>
            {
                name_at(&catch.finding).unwrap_or(all_alike)
            }
            Matcher::Code(_) | Matcher::Text(_) | Matcher::Anywhere(_) | Matcher::Reply(_) => all_alike,
            Matcher::Commit(_) | Matcher::PullRequest(_) | Matcher::BranchName(_) => all_alike,
            Matcher::Dependency(_) | Matcher::Import(_) | Matcher::Removal(_) | Matcher::Length(_) => all_alike,
            Matcher::Require(_) | Matcher::Claim(_) => all_alike,
            // Of any other kind nothing is known, so one action that it stops excuses no other.
            _ => catch.example.summary(),
        }
    }

    /// The words by which a person would name what the entry bans.
    pub(super) fn head_words(&self) -> Vec<String> {
        head_words(&self.matcher)
    }

    pub(super) fn is_named_in(&self, words: &Utterance) -> bool {
        self.head_words().iter().any(|head| words.mentions(head))
            || words.quotations().any(|quotation| self.stops_text(quotation, None))
    }

    /// Whether some clause names what the entry bans, and none of the `details` that would narrow it.
    pub(super) fn is_named_alone(&self, words: &Utterance, details: &[String]) -> bool {
        let heads = self.head_words();
        // In "that sync broke it, so no --delete on sync", it is the second clause that says what is banned.
        let bans_a_detail = details.iter().any(|detail| words.speaks_against(detail));
        let may_ban = |clause: &Words| !bans_a_detail || clause.speaks_against_something();
        words.clauses().filter(may_ban).any(|clause| {
            heads.iter().any(|head| clause.mentions(head) && !self.is_narrowed_after(head, clause))
                && !details.iter().any(|detail| clause.mentions(detail))
                && !self.is_wider_than_named_in(clause, &heads)
        })
    }

    /// Whether the clause names only a part, as "no blanket git add" does, while the entry has no limit of its own.
    fn is_wider_than_named_in(&self, clause: Words, heads: &[String]) -> bool {
        match &self.matcher {
            Matcher::Command(own) if own.flags.is_empty() && own.args.is_empty() && !own.is_limited() => {
                !own.subcommand.is_empty() && clause.qualifies(&[&own.program])
            }
            Matcher::Path(own) if own.on.is_empty() && heads.len() == 1 && own.glob[0].contains("*.") => {
                clause.qualifies(&[&heads[0]])
            }
            _ => false,
        }
    }

    /// Whether the user banned it only under a condition, or only something in the file, and the entry has no limit.
    pub(super) fn drops_a_condition(&self, words: &Utterance, spec: &Spec) -> bool {
        let heads = self.head_words();
        let names_it = |words: Words| heads.iter().any(|head| words.mentions(head));
        let is_conditional = |clause: Words| match &self.matcher {
            Matcher::Command(own) => !own.is_limited() && clause.has(Cue::Condition),
            // "No comments in app.ts" bans something in the file, and not the file.
            Matcher::Path(own) => {
                own.on.is_empty()
                    && clause.around(Cue::In).is_some_and(|(what, place)| {
                        names_it(place) && !names_it(what) && what.ending_in(Cue::Files).is_none()
                    })
            }
            _ => false,
        };
        let mut naming = words.clauses().filter(|clause| names_it(*clause)).peekable();
        let has_limits = spec.unless_asked || !spec.branches.is_empty();
        !has_limits && naming.peek().is_some() && naming.all(is_conditional)
    }

    /// Whether a narrower word always follows `head`. "git push --force" names neither all of git nor every push.
    fn is_narrowed_after(&self, head: &str, clause: Words) -> bool {
        let Matcher::Command(command) = &self.matcher else { return false };
        let text = clause.text();
        let words: Vec<&str> = text.split(' ').collect();
        let narrows = |next: &str| {
            if next.starts_with('-') {
                command.flags.is_empty() && !command.except.iter().any(|except| except.contains(next))
            } else {
                command.subcommand.is_empty() && Name::ManyJobs.has(head) && Name::Subcommand.has(next)
            }
        };
        let mut mentions = (0..words.len()).filter(|&at| words[at].eq_ignore_ascii_case(head)).peekable();
        mentions.peek().is_some() && mentions.all(|at| words.get(at + 1).is_some_and(|next| narrows(next)))
    }
}

impl Catch<'_> {
    /// The action in a few words. Of a change to a file, only the line that matched is shown.
    pub(super) fn in_brief(&self) -> String {
        match (&self.finding.place, &self.finding.path) {
            (Some(place), Some(path)) => one_line(&format!("{path}: {}", place.source.trim()), 120),
            (None, Some(path)) if matches!(self.finding.site, Site::Read(_)) => format!("reading {path}"),
            (None, Some(path)) if self.example.command.is_none() => format!("a change to {path}"),
            _ => without_past(self.example).summary(),
        }
    }

    /// Whether the words name the program that was caught, its subcommand, or its job.
    pub(super) fn is_named_in(&self, words: &Utterance) -> bool {
        self.run.as_ref().is_some_and(|run| {
            let jobs = Task::ALL.iter().filter(|&&task| performs(run, task)).map(Task::to_string);
            let own = subcommand_of(run).last().copied().unwrap_or(&run.program).to_owned();
            jobs.chain([own]).any(|name| words.mentions(&name))
        })
    }
}

/// Why the matcher is not well formed or could never fire, if that is so.
pub fn flaw_in(matcher: &Matcher) -> Option<String> {
    let alone = Spec { action: Some(Action::Warn), matchers: vec![matcher.clone()], ..Spec::default() };
    twiceshy_judge::validate_new(&alone).err().map(|flaw| flaw.message)
}

/// The example's summary with its white space made visible, since a pattern may turn on it.
pub(super) fn spelled_out(example: &Example) -> String {
    let mut copy = example.clone();
    for text in [&mut copy.command, &mut copy.content, &mut copy.reply].into_iter().flatten() {
        let marked = text.replace("  ", "␣␣").replace("␣ ", "␣␣").replace(" \n", "␣\n");
        *text = marked.trim_end_matches('\n').replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    }
    copy.summary()
}

pub(super) fn without_past(example: &Example) -> Example {
    Example { after: Vec::new(), ..example.clone() }
}

/// The words after a program that say what it does: `push`, `pr merge`, `run build`.
pub(super) fn subcommand_of(run: &Run) -> Vec<&str> {
    let words: Vec<&str> = run.words().collect();
    let length = match words.as_slice() {
        [first, ..] if !Name::ManyJobs.has(family(&run.program)) && !Name::Subcommand.has(first) => 0,
        // In `python manage.py migrate`, the script has a subcommand of its own.
        [first, second, ..] if (Name::Group.has(first) || first.contains('.')) && is_a_word(second) => 2,
        [_, ..] => 1,
        [] => 0,
    };
    words[..length].to_vec()
}

fn is_a_word(operand: &str) -> bool {
    operand.starts_with(char::is_alphabetic) && operand.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

/// The program, its subcommand and its flags, without arguments.
fn run_signature(run: &Run) -> String {
    let mut flags: Vec<&str> = run.flags.iter().map(|flag| flag.name.as_str()).collect();
    flags.sort_unstable();
    [vec![family(&run.program)], subcommand_of(run), flags].concat().join(" ")
}

/// The folder, and the extensions of the file.
fn path_signature(path: &str) -> String {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    format!("{folder} {}", name.split_once('.').map_or(name, |(_, extensions)| extensions))
}

fn matched_text(finding: &Finding) -> String {
    let Some(place) = &finding.place else { return String::new() };
    place.source.chars().skip(place.column - 1).take(place.end_column - place.column).collect()
}

/// The whole name in which a match starts, such as `fmt.Println` or `unwrap_or`.
fn name_at(finding: &Finding) -> Option<String> {
    let place = finding.place.as_ref()?;
    let line: Vec<char> = place.source.chars().collect();
    let is_part = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let start = place.column - 1 + usize::from(*line.get(place.column - 1)? == '.');
    if !is_part(line.get(start)?) {
        return None;
    }
    let first = start - line[..start].iter().rev().take_while(|c| is_part(c)).count();
    let name: String = line[first..].iter().take_while(|c| is_part(c) || **c == '.').collect();
    Some(name.trim_end_matches('.').to_owned())
}
