//! Whether a drafted check bans more than the user said.

use std::path::Path;

use twiceshy_core::rule::{Matcher, Rule, Spec, TextMatcher};
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::listed;
use twiceshy_judge::examples::Trial;
use twiceshy_judge::pattern::stands_alone;
use twiceshy_judge::programs::family;
use twiceshy_judge::{Imagined, effects};
use twiceshy_store::Project;
use twiceshy_store::rules::Rulebook;

use crate::{Deed, read};

/// One mistake with these says nothing against all that they do.
const MANY_JOBS: &str = "git gh docker kubectl cargo go python node bash sh make aws gcloud terraform";

/// Whether `words` hold the first word of `name`.
pub(crate) fn names(words: &str, name: &str) -> bool {
    let (words, name) =
        (words.to_lowercase(), name.split(' ').next().unwrap_or_default().trim_start_matches('-').to_lowercase());
    !name.is_empty() && words.match_indices(&name).any(|(at, _)| stands_alone(&words, &(at..at + name.len())))
}

fn longest_word(pattern: &str) -> &str {
    pattern
        .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$' && c != '\\')
        .map(|word| word.strip_prefix("\\b").unwrap_or(word))
        .flat_map(|word| word.split('\\').next())
        .filter(|word| !word.contains('$'))
        .max_by_key(|word| word.len())
        .unwrap_or_default()
}

/// The word that a matcher turns on. A matcher with none, such as the path `**`, matches nearly everything.
fn subject(matcher: &Matcher) -> &str {
    fn of_text(text: &TextMatcher) -> &str {
        longest_word(text.contains.as_deref().or(text.regex.as_deref()).unwrap_or_default())
    }
    match matcher {
        Matcher::Command(command) => match &command.message {
            Some(message) => of_text(message),
            None => command
                .flags
                .last()
                .or(command.args.last())
                .or(command.subcommand.first())
                .map_or(family(&command.program), |word| word.rsplit(' ').next().unwrap_or(word)),
        },
        Matcher::Path(path) => {
            path.glob.iter().map(|glob| longest_word(glob)).min_by_key(|word| word.len()).unwrap_or_default()
        }
        Matcher::Dependency(package) => &package.name,
        Matcher::Code(code) => longest_word(code.regex.as_deref().or(code.pattern.as_deref()).unwrap_or_default()),
        Matcher::Text(text) | Matcher::Reply(text) => of_text(text),
        Matcher::Tool(tool) => {
            tool.name.rsplit("__").map(longest_word).find(|word| !word.is_empty()).unwrap_or_default()
        }
        Matcher::Require(need) => need.task.map_or_else(
            || need.change.first().or(need.command.first()).map_or("", |what| longest_word(what)),
            |task| task.as_str(),
        ),
    }
}

pub(crate) fn is_named(matcher: &Matcher, words: &str) -> bool {
    let subject = subject(matcher);
    names(words, subject)
        || subject.len() > 3 && !terms_of(subject).is_disjoint(&terms_of(words))
        || matches!(matcher, Matcher::Command(command) if subject == family(&command.program) && names(words, &command.program))
}

pub(crate) fn names_any(rule: &Rule, words: &str) -> bool {
    rule.spec.matchers.iter().any(|matcher| {
        is_named(matcher, words) || rule.spec.instead.as_ref().is_some_and(|instead| names(words, instead))
    })
}

pub(crate) fn speaks_of(project: &Project, id: &str, words: &str) -> bool {
    let book = Rulebook::load(project);
    book.get(id).is_some_and(|old| names(words, id) || !terms_of(&old.source.rule.text).is_disjoint(&terms_of(words)))
}

/// What the check bans beyond the words, if anything. A known equivalent is part of a matcher, and so is never excess.
pub(crate) fn excess(rule: &Rule, words: &str, mistake: Option<&Deed>, root: &Path) -> Option<String> {
    // Where the grammar can read the words, it knows what they rule out and what they allow.
    for own in read::instruction(words, root)
        .iter()
        .map(|reading| &reading.rule)
        .filter(|own| !own.is_advice() && !rule.is_advice())
    {
        let (theirs, drafted) = (Trial::new(own), Trial::new(rule));
        let beyond = rule.spec.examples.stop.iter().find(|example| theirs.on_example(example).is_none());
        if let Some(example) =
            beyond.or(own.spec.examples.pass.iter().find(|example| drafted.on_example(example).is_some()))
        {
            return Some(format!("it also stops `{}`", example.summary()));
        }
    }
    let runs = mistake
        .and_then(|deed| effects(&deed.call, root, &Imagined::at(root)).ok())
        .map(|found| found.runs)
        .unwrap_or_default();
    rule.spec.matchers.iter().find_map(|matcher| {
        let alone = Trial::new(&Rule {
            spec: Spec { matchers: vec![matcher.clone()], ..rule.spec.clone() },
            ..Rule::default()
        });
        let fires = mistake.is_some_and(|deed| alone.on_call(&deed.call, &root.join(&deed.cwd), root).is_some());
        let subject = subject(matcher);
        if let Matcher::Command(command) = matcher {
            let written = format!("{command} {}", rule.spec.instead.as_deref().unwrap_or_default());
            let own_runs = runs.iter().filter(|run| family(&run.program) == family(&command.program));
            let mut flags =
                own_runs.flat_map(|run| &run.flags).map(|flag| flag.name.as_str()).filter(|flag| flag.len() > 3);
            if let Some(flag) = flags.find(|flag| {
                command.flags.is_empty() && command.message.is_none() && names(words, flag) && !written.contains(flag)
            }) {
                return Some(format!("the user spoke of `{flag}`, and it stops `{command}` without that too"));
            }
            let is_whole = subject == family(&command.program);
            if is_whole
                && (listed(MANY_JOBS, subject) && command.except.is_empty() && rule.spec.instead.is_none()
                    || !fires && rule.spec.instead.is_none() && !read::is_lasting(words))
            {
                return Some(format!("it stops every use of `{subject}`"));
            }
        }
        match subject.len() {
            0 | 1 if !subject.starts_with('-') => Some("it matches nearly anything".to_owned()),
            _ => (!fires && !is_named(matcher, words)).then(|| format!("the user said nothing of `{subject}`")),
        }
    })
}
