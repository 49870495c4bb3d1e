//! Drafts a rule from a statement: its check, the limits on it, its replacement and its examples.

mod code;
mod evidence;
mod idioms;
pub(crate) mod lexicon;
mod obligation;
mod target;

pub use evidence::Deed;
pub(crate) use evidence::{Evidence, Occasion};
use lexicon::{RIVALS, WORDLIKE_PROGRAMS, is_common_word, library};
use target::{Resolver, is_program, sample_path, strip_articles};
use twiceshy_core::rule::{
    Action, CommandMatcher, Example, Examples, Language, Matcher, Rule, Spec, TextMatcher, Within,
};
use twiceshy_core::text::{digest, listed};
use twiceshy_judge::examples::{Trial, failures};

use crate::grammar::Statement;
use crate::grammar::limits::{Limits, Venue};
use crate::grammar::phrase::{Phrase, Quote, Token};

pub(crate) struct Check {
    /// A few words for the rule's id.
    name: String,
    spec: Spec,
}

impl Check {
    fn new(name: &str, matchers: Vec<Matcher>, stops: Example) -> Self {
        let mut spec = Spec { matchers, ..Spec::default() };
        spec.examples.stop.push(stops);
        Self { name: name.to_owned(), spec }
    }
}

pub(crate) struct Draft {
    /// Blocking, with examples that hold.
    pub rule: Rule,
    /// Some of the sentence is not covered by the check.
    pub partial: bool,
}

/// `None` when the statement cannot be checked without going beyond its words.
pub(crate) fn check(statement: &Statement, evidence: &Evidence) -> Option<Draft> {
    let (id, spec, partial) = match obligation::find(&statement.plain) {
        Some(check) => (slug(&check.name), check.spec, false),
        None if statement.conditional => return None,
        None => {
            let (check, whole) = ban(statement, evidence)?;
            (slug(&format!("no {}", check.name)), check.spec, !whole)
        }
    };
    let action = if statement.confirms { Action::Ask } else { Action::Block };
    let rule = Rule {
        id,
        yields_in: Vec::new(),
        action,
        text: statement.sentence.clone(),
        details: String::new(),
        spec: Spec { action: Some(action), ..spec },
    };
    Some(Draft { rule: proved(rule)?, partial })
}

pub fn advice(text: &str) -> Rule {
    let words: Vec<&str> = text
        .split_whitespace()
        .filter(|word| !listed("the a an to of in for and please always", &word.to_lowercase()))
        .take(5)
        .collect();
    let id = slug(&words.join(" ").replace(['\'', '’'], ""));
    let id = if text.is_ascii() && !id.is_empty() { id } else { slug(&format!("{id} note {}", &digest(text)[..6])) };
    Rule { id, action: Action::Suggest, text: text.to_owned(), ..Rule::default() }
}

pub fn slug(words: &str) -> String {
    let parts: Vec<String> = words
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .take(6)
        .map(str::to_lowercase)
        .collect();
    twiceshy_core::text::clip(&parts.join("-"), 48).trim_end_matches('-').to_owned()
}

fn ban(statement: &Statement, evidence: &Evidence) -> Option<(Check, bool)> {
    let resolver = Resolver { statement, evidence };
    let (mut checks, mut whole) = (Vec::new(), true);
    for ban in &statement.bans {
        let (found, all) = resolver.resolve(ban);
        checks.extend(found);
        whole &= all;
    }
    if statement.bans.is_empty() {
        checks = rivals(statement, evidence);
    }
    let mut checks = checks.into_iter();
    let mut check = checks.next()?;
    for other in checks {
        // Limits belong to the whole rule, so a check with others of its own cannot join.
        if (&other.spec.branches, &other.spec.paths) != (&check.spec.branches, &check.spec.paths) {
            whole = false;
            continue;
        }
        check.spec.unless_asked |= other.spec.unless_asked;
        let new: Vec<Matcher> =
            other.spec.matchers.into_iter().filter(|matcher| !check.spec.matchers.contains(matcher)).collect();
        check.spec.matchers.extend(new);
        check.spec.examples.stop.extend(other.spec.examples.stop);
    }
    apply_limits(&mut check.spec, &statement.limits)?;
    let choices =
        statement.instead.iter().map(|choice| (choice, true)).chain(statement.allowed.iter().map(|form| (form, false)));
    choices.for_each(|(choice, is_replacement)| let_through(&mut check.spec, choice, is_replacement));
    Some((check, whole))
}

pub(crate) fn names_rival(statement: &Statement) -> bool {
    let chosen = statement.instead.as_ref().and_then(|choice| choice.0.first()?.text.split(' ').next());
    chosen.is_some_and(|chosen| RIVALS.iter().any(|group| listed(group, &chosen.to_lowercase())))
}

/// "We use pnpm" rules out the rival that the agent just ran. As an instruction it rules out the other package managers.
fn rivals(statement: &Statement, evidence: &Evidence) -> Vec<Check> {
    let Some([chosen, rest @ ..]) = statement.instead.as_ref().map(|choice| choice.0.as_slice()) else {
        return Vec::new();
    };
    let chosen = chosen.text.split(' ').next().unwrap_or_default().to_lowercase();
    let is_general = rest.iter().all(|word| word.is(lexicon::PURPOSES) || word.is("for to as install installing add"));
    let Some(group) = RIVALS.iter().find(|group| listed(group, &chosen)).filter(|_| is_general) else {
        return Vec::new();
    };
    let is_exclusive = evidence.occasion != Occasion::Conversation
        && statement.force == crate::grammar::Force::Lasting
        && RIVALS[..2].contains(group);
    let ruled_out = group.split(' ').filter(|&rival| {
        rival != chosen && (evidence.ran(rival) || is_exclusive && listed("npm yarn pnpm pip", rival))
    });
    ruled_out.map(|rival| Check::new(rival, vec![Matcher::Command(rival.into())], rival.into())).collect()
}

/// `None` when a limit makes no sense for this check, since leaving it out would ban more than was said.
fn apply_limits(spec: &mut Spec, limits: &Limits) -> Option<()> {
    let is_path_rule = spec.matchers.iter().all(|matcher| matches!(matcher, Matcher::Path(_)));
    let is_about_files = spec
        .matchers
        .iter()
        .any(|matcher| !matches!(matcher, Matcher::Command(_) | Matcher::Tool(_) | Matcher::Reply(_)));
    let names_path = |path: &&String| {
        spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Path(own) if own.glob.contains(path)))
    };
    let paths: Vec<String> = limits.paths.iter().filter(|path| !names_path(path)).cloned().collect();
    if !is_about_files && (limits.outside_tests || paths.iter().any(|path| !path.ends_with('/'))) {
        return None;
    }
    spec.outside_tests |= limits.outside_tests;
    spec.unless_asked |= limits.unless_asked;
    spec.branches.0.extend(limits.branches.iter().cloned());
    spec.agents.0.extend(&limits.agents);
    restrict_languages(spec, &limits.languages);
    if !is_path_rule && !limits.venues.is_empty() {
        move_to_venues(spec, &limits.venues)?;
    }
    move_examples(&mut spec.examples, &paths);
    spec.paths.0.splice(0..0, paths);
    Some(())
}

fn move_examples(examples: &mut Examples, paths: &[String]) {
    let Some(place) = paths.iter().find(|path| !path.starts_with('!')) else { return };
    let sample = sample_path(place);
    let folder = sample.strip_suffix("example").filter(|folder| folder.ends_with('/'));
    for example in examples.stop.iter_mut().chain(&mut examples.pass) {
        let name = example.path.as_deref().and_then(|path| path.rsplit('/').next());
        example.path = name.map(|name| folder.map_or_else(|| sample.clone(), |folder| format!("{folder}{name}")));
        example.command = example.command.take().map(|command| format!("cd {} && {command}", folder.unwrap_or(".")));
    }
}

/// The rule limited to `paths`, if it still has something to stop there.
pub(crate) fn confined(mut rule: Rule, paths: &[String]) -> Option<Rule> {
    if paths.is_empty() {
        return Some(rule);
    }
    if !rule.spec.paths.is_empty() {
        return None;
    }
    rule.spec.paths = paths.iter().collect();
    move_examples(&mut rule.spec.examples, paths);
    proved(rule)
}

/// An idiom has examples for languages and places that the sentence may have ruled out. One has to be left.
fn proved(mut rule: Rule) -> Option<Rule> {
    twiceshy_judge::validate(&rule.spec).ok()?;
    let trial = Trial::new(&rule);
    rule.spec.examples.stop.retain(|example| trial.on_example(example).is_some());
    (!rule.spec.examples.stop.is_empty() && failures(&rule).is_empty()).then_some(rule)
}

fn restrict_languages(spec: &mut Spec, languages: &[Language]) {
    // With no language said, "any" is TypeScript's.
    let is_any = |matcher: &Matcher| matches!(matcher, Matcher::Code(code) if code.regex.as_deref() == Some("^any$"));
    let languages = if languages.is_empty() && spec.matchers.first().is_some_and(is_any) {
        &[Language::TypeScript]
    } else {
        languages
    };
    let is_said = |language: &Language| {
        languages.contains(language) || *language == Language::Tsx && languages.contains(&Language::TypeScript)
    };
    if languages.is_empty() {
        return;
    }
    spec.matchers.retain_mut(|matcher| match matcher {
        Matcher::Code(code) => {
            code.language.0.retain(is_said);
            !code.language.is_empty()
        }
        _ => true,
    });
    if spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Text(_))) {
        let extensions: Vec<&str> =
            languages.iter().flat_map(|&language| twiceshy_judge::extensions(language)).collect();
        spec.paths.0.extend(extensions.iter().map(|extension| format!("*.{extension}")));
        spec.examples
            .stop
            .iter_mut()
            .filter(|example| example.path.is_some())
            .for_each(|example| example.path = Some(format!("src/example.{}", extensions[0])));
    }
}

/// Banned words may be banned from commit messages, pull requests, replies or comments, and not from files.
fn move_to_venues(spec: &mut Spec, venues: &[Venue]) -> Option<()> {
    let text = match spec.matchers.as_slice() {
        [Matcher::Text(text) | Matcher::Reply(text) | Matcher::Command(CommandMatcher { message: Some(text), .. })] => {
            text.clone()
        }
        _ => return venues.iter().all(|venue| matches!(venue, Venue::Code | Venue::Commits)).then_some(()),
    };
    if venues == [Venue::Commits] && matches!(spec.matchers[0], Matcher::Command(_))
        || venues == [Venue::Code] && text.within.is_some()
    {
        return Some(());
    }
    let sample = spec.examples.stop.first().and_then(|example| example.content.clone()).or(text.contains.clone())?;
    let file =
        spec.examples.stop.first().and_then(|example| example.path.clone()).unwrap_or_else(|| "src/example.py".into());
    let quoted = format!("'{}'", sample.replace('\'', ""));
    let anywhere = TextMatcher { within: None, ..text };
    let in_message = |line: &str, subcommands: &[&str]| {
        Matcher::Command(CommandMatcher {
            subcommand: subcommands.iter().copied().collect(),
            message: Some(anywhere.clone()),
            ..line.into()
        })
    };
    let within = |within| Matcher::Text(TextMatcher { within: Some(within), ..anywhere.clone() });
    let mut venues = venues.to_vec();
    venues.dedup();
    (spec.matchers, spec.examples.stop) = venues
        .iter()
        .map(|venue| match venue {
            Venue::Commits => (in_message("git", &["commit"]), format!("git commit -m {quoted}").as_str().into()),
            Venue::PullRequests => {
                (in_message("gh", &["pr", "issue"]), format!("gh pr create --body {quoted}").as_str().into())
            }
            Venue::Replies => (Matcher::Reply(anywhere.clone()), Example::reply(&sample)),
            Venue::Code => (within(Within::Code), Example::file(&file, sample.trim_start_matches("# "))),
            Venue::Comments => (within(Within::Comments), Example::file("src/example.py", &format!("# {sample}"))),
        })
        .unzip();
    Some(())
}

/// Makes sure that what the user named as right passes: as an example, and as an exception if the check would stop it.
fn let_through(spec: &mut Spec, choice: &Phrase, is_replacement: bool) {
    let mut choice = choice.clone();
    strip_articles(&mut choice);
    choice.cut("for|to|as|when|and|or|instead");
    // "uv last month": what follows the command is not part of it.
    let is_part = |token: &Token| {
        token.quote != Quote::None
            || token.is(lexicon::SUBCOMMANDS)
            || token.is(lexicon::PROGRAMS)
            || token.is("dlx")
            || !token.text.starts_with(char::is_alphanumeric)
    };
    if choice.0.first().is_some_and(|first| is_program(&first.key)) {
        choice.0.truncate(1 + choice.0[1..].iter().take_while(|token| is_part(token)).count());
    }
    let line = choice.text();
    let Some(first) = line.split(' ').next().filter(|first| !first.is_empty()).map(str::to_lowercase) else { return };
    let is_quoted = choice.0[0].quote != Quote::None;
    match spec.matchers.first().cloned() {
        Some(Matcher::Command(banned)) if banned.message.is_none() => {
            let stem = CommandMatcher { flags: Default::default(), args: Default::default(), ..banned.clone() };
            let line = if first.starts_with('-') {
                format!("{stem} {line}")
            } else {
                first.clone() + &line[first.len().min(line.len())..]
            };
            let is_command = first.starts_with('-')
                || is_quoted
                || is_program(&first)
                || listed(WORDLIKE_PROGRAMS, &first)
                || choice.0.len() == 1 && !is_common_word(&first);
            if !is_command {
                return;
            }
            let as_example = |line: &str| {
                spec.paths.first().map_or_else(|| line.to_owned(), |place| format!("cd {place} && {line}"))
            };
            // "Use uv, not python" does not rule out `uv run python`.
            let through_runner =
                (line == first && listed("uv poetry pdm pipenv", &first) && !listed(RIVALS[1], &banned.program))
                    .then(|| format!("{first} run {banned}"));
            let forms: Vec<(String, Example)> = [line.clone()]
                .into_iter()
                .chain(through_runner)
                .map(|form| (form.clone(), as_example(&form).as_str().into()))
                .collect();
            for (form, example) in forms {
                if Trial::new(&Rule { spec: spec.clone(), ..Rule::default() }).on_example(&example).is_some() {
                    let wrapper = form.split_once(&format!(" {}", banned.program)).map(|(wrapper, _)| wrapper);
                    for matcher in &mut spec.matchers {
                        if let Matcher::Command(command) = matcher {
                            command.except.0.push(wrapper.unwrap_or(&form).to_owned());
                        }
                    }
                }
                if !spec.examples.pass.contains(&example) {
                    spec.examples.pass.push(example);
                }
            }
            spec.instead = spec.instead.take().or(is_replacement.then_some(line));
        }
        Some(Matcher::Dependency(banned))
            if choice.0.len() == 1 && (library(&first).is_some() || !is_common_word(&first)) =>
        {
            spec.examples.pass.push(target::install_example(&first, banned.ecosystem));
            spec.instead = spec.instead.take().or(is_replacement.then_some(first));
        }
        _ => {}
    }
}
