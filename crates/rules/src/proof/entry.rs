//! One entry of `match`, tried alone, and what it makes of an action.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{Example, Matcher, Spec, Task};
use twiceshy_core::verdict::Finding;
use twiceshy_judge::examples::{Trial, runs_of};
use twiceshy_judge::matchers::head_words;
use twiceshy_judge::programs::{family, performs};
use twiceshy_language::{Cue, Name, Utterance, Words};

/// A match of this many words has a shape, such as a long line, and is no name.
const SHAPE_WORDS: usize = 3;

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

    /// Whether it stops the text in a reply, or in a file such as the one that was `seen` to be written.
    pub(super) fn stops_text(&self, text: &str, seen: Option<&Example>) -> bool {
        let file = seen.and_then(|seen| seen.path.as_deref()).unwrap_or("src/example.py");
        match self.matcher {
            Matcher::Reply(_) => self.stops(&Example::reply(text)),
            Matcher::Text(_) => self.stops(&Example::file(file, text)),
            _ => false,
        }
    }

    pub(super) fn catch<'a>(&self, example: &'a Example) -> Option<Catch<'a>> {
        let finding = self.trial.on_example(example)?;
        let is_its_program = |run: &Run| match &self.matcher {
            Matcher::Command(command) => family(&run.program) == family(&command.program),
            _ => false,
        };
        let mut runs = runs_of(example);
        runs.retain(|run| finding.span.as_ref().is_none_or(|span| *span == run.span));
        let run = runs.iter().find(|run| is_its_program(run)).or(runs.last()).cloned();
        Some(Catch { example, finding, run })
    }

    /// Equal for two actions that differ only in what the entry does not look at, or that a person would not tell apart.
    pub(super) fn kind_of(&self, catch: &Catch) -> String {
        match (&self.matcher, &catch.run) {
            (Matcher::Command(command), _) if !command.flags.is_empty() || !command.args.is_empty() => String::new(),
            (Matcher::Command(_) | Matcher::Tool(_), Some(run)) => {
                let mut flags: Vec<&str> = run.flags.iter().map(|flag| flag.name.as_str()).collect();
                flags.sort_unstable();
                [vec![family(&run.program)], subcommand_of(run), flags].concat().join(" ")
            }
            (Matcher::Tool(_), None) => catch.example.call().map(|call| call.tool).unwrap_or_default(),
            (Matcher::Path(_), _) => {
                let path = catch.finding.path.as_deref().unwrap_or_default();
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                format!("{folder} {}", name.split_once('.').map_or(name, |(_, extensions)| extensions))
            }
            (Matcher::Code(code), _)
                if !code.pattern.as_ref().is_some_and(|own| own.starts_with(char::is_alphabetic)) =>
            {
                String::new()
            }
            (Matcher::Code(_), _) => name_at(&catch.finding).unwrap_or_default(),
            (Matcher::Text(_), _) if matched(&catch.finding).split_whitespace().count() < SHAPE_WORDS => {
                name_at(&catch.finding).unwrap_or_default()
            }
            (Matcher::Reply(text), _) if text.contains.is_some() => "text".into(),
            (
                Matcher::Command(_)
                | Matcher::Dependency(_)
                | Matcher::Text(_)
                | Matcher::Reply(_)
                | Matcher::Require(_),
                _,
            ) => String::new(),
            // Of any other kind nothing is known, so one action that it stops excuses no other.
            #[allow(unreachable_patterns)]
            _ => catch.example.summary(),
        }
    }

    /// The words by which a person would name what the entry bans.
    pub(super) fn heads(&self) -> Vec<String> {
        head_words(&self.matcher)
    }

    pub(super) fn is_named_in(&self, words: &Utterance) -> bool {
        self.heads().iter().any(|head| words.mentions(head))
            || words.quotations().any(|quotation| self.stops_text(quotation, None))
    }

    /// Whether some clause names what the entry bans, and none of the `details` that would narrow it.
    pub(super) fn is_named_alone(&self, words: &Utterance, details: &[String]) -> bool {
        let heads = self.heads();
        // In "that sync broke it, so no --delete on sync", it is the second clause that says what is banned.
        let bans_a_detail = details.iter().any(|detail| words.speaks_against(detail));
        let may_ban = |clause: &Words| !bans_a_detail || clause.speaks_against_something();
        words.clauses().filter(may_ban).any(|clause| {
            heads.iter().any(|head| clause.mentions(head) && !self.is_narrowed_after(head, clause))
                && !details.iter().any(|detail| clause.mentions(detail))
                && !self.is_wider_than_named_in(clause, &heads)
        })
    }

    /// "No blanket git add" and "these summary md files" name a part, and an entry with no limit of its own is the whole.
    fn is_wider_than_named_in(&self, clause: Words, heads: &[String]) -> bool {
        match &self.matcher {
            Matcher::Command(own) if own.flags.is_empty() && own.args.is_empty() && own.except.is_empty() => {
                !own.subcommand.is_empty() && own.message.is_none() && clause.qualifies(&[&own.program])
            }
            Matcher::Path(own) if own.on.is_empty() && heads.len() == 1 && own.glob[0].contains("*.") => {
                clause.qualifies(&[&heads[0]])
            }
            _ => false,
        }
    }

    /// Whether the user banned it only under a condition, or only something in the file, and the entry has no limit.
    pub(super) fn drops_a_condition(&self, words: &Utterance, spec: &Spec) -> bool {
        let heads = self.heads();
        let names_it = |words: Words| heads.iter().any(|head| words.mentions(head));
        let is_conditional = |clause: Words| match &self.matcher {
            Matcher::Command(own) => own.except.is_empty() && own.message.is_none() && clause.has(Cue::Condition),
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

    /// "git push --force" names neither all of git nor every push.
    fn is_narrowed_after(&self, head: &str, clause: Words) -> bool {
        let Matcher::Command(command) = &self.matcher else { return false };
        let text = clause.text();
        let words: Vec<&str> = text.split(' ').collect();
        let narrows = |next: &str| match next.starts_with('-') {
            true => command.flags.is_empty() && !command.except.iter().any(|except| except.contains(next)),
            false => command.subcommand.is_empty() && Name::ManyJobs.has(head) && Name::Subcommand.has(next),
        };
        let mut mentions = (0..words.len()).filter(|&at| words[at].eq_ignore_ascii_case(head)).peekable();
        mentions.peek().is_some() && mentions.all(|at| words.get(at + 1).is_some_and(|next| narrows(next)))
    }
}

impl Catch<'_> {
    /// Whether the words name the program that was caught, its subcommand, or its job.
    pub(super) fn is_named_in(&self, words: &Utterance) -> bool {
        self.run.as_ref().is_some_and(|run| {
            let jobs = Task::ALL.iter().filter(|&&task| performs(run, task)).map(Task::to_string);
            let own = subcommand_of(run).last().copied().unwrap_or(&run.program).to_owned();
            jobs.chain([own]).any(|name| words.mentions(&name))
        })
    }
}

/// The words after a program that say what it does: `push`, `pr merge`, `run build`.
pub(super) fn subcommand_of(run: &Run) -> Vec<&str> {
    let words: Vec<&str> = run.words().collect();
    let length = match words.as_slice() {
        [first, ..] if !Name::ManyJobs.has(family(&run.program)) && !Name::Subcommand.has(first) => 0,
        // A script stands where a program does.
        [first, second, ..] if (Name::Group.has(first) || first.contains('.')) && is_a_word(second) => 2,
        [_, ..] => 1,
        [] => 0,
    };
    words[..length].to_vec()
}

fn is_a_word(operand: &str) -> bool {
    operand.starts_with(char::is_alphabetic) && operand.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

fn matched(finding: &Finding) -> String {
    let Some(place) = &finding.place else { return String::new() };
    place.source.chars().skip(place.column - 1).take(place.end_column - place.column).collect()
}

/// The whole name in which a match starts, such as `fmt.Println` or `unwrap_or`.
fn name_at(finding: &Finding) -> Option<String> {
    let place = finding.place.as_ref()?;
    let line: Vec<char> = place.source.chars().collect();
    let is_part = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let start = place.column - 1 + usize::from(*line.get(place.column - 1)? == '.');
    line.get(start).filter(|c| is_part(c))?;
    let first = start - line[..start].iter().rev().take_while(|c| is_part(c)).count();
    let name: String = line[first..].iter().take_while(|c| is_part(c) || **c == '.').collect();
    Some(name.trim_end_matches('.').to_owned())
}
