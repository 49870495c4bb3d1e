//! Works out what a banned phrase names: a command, a path, a package, code, text or a tool.
//!
//! Every word has to be accounted for. A word that is left over may narrow the ban, and then no check is made.

mod command;
mod path;

use twiceshy_core::rule::{
    CommandMatcher, DependencyMatcher, Ecosystem, Example, FileOp, Matcher, PathMatcher, TextMatcher,
};
use twiceshy_core::text::listed;
use twiceshy_judge::programs::family;

use super::lexicon::*;
use super::{Check, Evidence, Occasion, code, idioms};
use crate::grammar::Statement;
use crate::grammar::limits::{Venue, as_glob};
use crate::grammar::phrase::{Phrase, Quote, Token};

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    /// As in "no npm", or "use pnpm, not npm".
    Unsaid,
    Use,
    Run,
    Install,
    Put,
    Edit,
    Delete,
    Create,
    Commit,
    Say,
}

const VERBS: &[(&str, Verb)] = &[
    ("use|call|pass|try|reach for|rely on|fall back to|go with|do", Verb::Use),
    ("run|execute|invoke", Verb::Run),
    ("install|import|depend on|pull in|bring in|reinstall", Verb::Install),
    ("add|put|include|write|introduce|insert|leave|hard-code|hardcode|hard code|mention|append|have", Verb::Put),
    (
        "edit|modify|change|touch|alter|update|hand-edit|hand edit|write to|write into|mess with|overwrite|rewrite|make changes to|make changes|make edits to",
        Verb::Edit,
    ),
    ("delete|remove|rm", Verb::Delete),
    ("create|generate", Verb::Create),
    ("commit|stage|check in", Verb::Commit),
    ("say|tell me|reply with|start with|end with|use the phrase|use the word|claim|start replies with", Verb::Say),
];

/// Nouns that say what kind of thing a name is.
const PACKAGE_NOUNS: &str = "library|lib|package|module|crate|dependency|as a dependency|as dependency|import|imports";
const CODE_NOUNS: &str =
    "function|method|macro|macros|calls|call|statements|statement|hook|api|decorator|attribute|keyword|type|class";
const OTHER_NOUNS: &str =
    "command|commands|cli|binary|flag|flags|option|program|line|lines|trailer|trailers|footer|tag|prefix|file";

pub(super) struct Resolver<'a> {
    pub statement: &'a Statement,
    pub evidence: &'a Evidence,
}

impl Resolver<'_> {
    /// One check for each thing in the phrase that can be checked, and whether that was all of them.
    pub(super) fn resolve(&self, ban: &Phrase) -> (Vec<Check>, bool) {
        let mut ban = ban.clone();
        ban.0.first_mut().into_iter().for_each(to_infinitive);
        if let Some(check) = self.idiom(&ban) {
            return (vec![check], true);
        }
        // "git push without --dry-run"
        let mut command = ban.clone();
        if let Some([flag]) = command.cut("without|except with|unless with").as_ref().map(|rest| rest.0.as_slice())
            && flag.text.starts_with('-')
            && let Some(mut check) = self.item(command)
            && let [Matcher::Command(matcher)] = check.spec.matchers.as_mut_slice()
        {
            matcher.except.0.push(flag.text.clone());
            return (vec![check], true);
        }
        // A condition at the end may govern the whole list.
        if ban.has("if|when|whenever|unless|while|until|before|after|without|except")
            && !ban.has("when committing|when pushing")
        {
            return (Vec::new(), false);
        }
        let mut verb = Phrase::default();
        let (mut checks, mut whole) = (Vec::new(), true);
        let items = ban.split("or|and|nor");
        for (at, mut item) in items.iter().cloned().enumerate() {
            if item.0.len() > 1 {
                to_infinitive(&mut item.0[0]);
            }
            let own_verb = VERBS.iter().filter_map(|row| item.length_at(0, row.0)).max();
            match own_verb {
                // "Edit or delete X": the first verb waits for the object.
                Some(length) if length == item.0.len() && !item.is("commit") && at + 1 < items.len() => {
                    item.0.extend(items[items.len() - 1].0.iter().skip(1).cloned());
                }
                Some(length) => verb = Phrase(item.0[..length].to_vec()),
                None if item.has("to") && self.idiom(&item).is_some() => {
                    verb = Phrase(item.0[..item.find("to").map_or(0, |to| to.end)].to_vec())
                }
                None if self.idiom(&item).is_none() => drop(item.0.splice(0..0, verb.0.clone())),
                None => {}
            }
            let check = self.item(item);
            whole &= check.is_some();
            checks.extend(check);
        }
        (checks, whole)
    }

    fn idiom(&self, ban: &Phrase) -> Option<Check> {
        let mut object = ban.clone();
        let verb = take_verb(&mut object);
        let mut phrasings = vec![ban.text()];
        if matches!(verb, Verb::Unsaid | Verb::Use | Verb::Run | Verb::Put) {
            strip_articles(&mut object);
            object.take_back("when committing");
            phrasings.extend([object.text(), without_purpose(object).text()]);
        }
        // "Don't panic" is only about code if the sentence says so.
        let about_code =
            !self.statement.limits.languages.is_empty() || self.statement.limits.outside_tests || verb == Verb::Use;
        phrasings.extend((about_code && phrasings.iter().any(|phrase| phrase == "panic")).then(|| "panics".to_owned()));
        idioms::find(&phrasings)
    }

    fn item(&self, mut item: Phrase) -> Option<Check> {
        let topic = self.statement.topic.as_ref();
        let refers_back =
            item.take_back("it|them|these|those|this file|these files") || item.is("edit|hand-edit|modify|touch");
        if refers_back && self.statement.limits.paths.is_empty() {
            let path = topic?.0.iter().find(|token| is_path(&token.text) || token.is(FOLDERS)).cloned();
            item.0.extend(path.map_or_else(|| topic.cloned().unwrap_or_default().0, |path| vec![path]));
        }
        if let Some(check) = self.idiom(&item) {
            return Some(check);
        }
        let is_rm = item.starts_with("rm") && item.0.get(1).is_some_and(|next| next.text.starts_with('-'));
        let mut verb = if is_rm { Verb::Run } else { take_verb(&mut item) };
        if verb == Verb::Commit && item.0.iter().any(|token| token.text.starts_with('-')) {
            item.0.splice(0..0, ["git", "commit"].map(Token::word));
            verb = Verb::Run;
        }
        strip_articles(&mut item);
        let venues = &self.statement.limits.venues;
        match verb {
            Verb::Edit | Verb::Delete | Verb::Create | Verb::Commit => self.path(item, verb),
            Verb::Say => words_check(&item, true),
            _ if venues.iter().any(|venue| *venue != Venue::Code) => {
                item.take_back(OTHER_NOUNS);
                words_check(&item, false)
            }
            Verb::Put if item.is_empty() => self.path(item, Verb::Edit),
            Verb::Put | Verb::Unsaid if item.starts_with("new") && item.has("files") => self.path(item, Verb::Create),
            Verb::Put if item.is("files|anything") => self.path(item, Verb::Create),
            _ => self.tool(&item).or_else(|| self.command(&item, verb)).or_else(|| self.name(item, verb)),
        }
    }

    fn tool(&self, object: &Phrase) -> Option<Check> {
        let mut object = object.clone();
        let is_server = object.take_back("mcp|mcp server|mcp tools|mcp tool|mcp servers");
        let is_tool = object.take_back("tool|tools");
        let [only] = object.0.as_slice() else { return None };
        let name = match only.text.as_str() {
            name if name.starts_with("mcp__") && name.matches("__").count() == 1 && !name.ends_with('*') => {
                format!("{name}__*")
            }
            name if name.starts_with("mcp__") || listed(AGENT_TOOLS, name) => name.to_owned(),
            name if (is_server || is_tool) && name.contains('_') => format!("*{name}"),
            name if is_server && !is_common_word(name) => format!("mcp__*{}*__*", name.to_lowercase()),
            name if is_tool && name.starts_with(char::is_uppercase) => name.to_owned(),
            _ => return None,
        };
        let example = Example { tool: Some(name.replace("__*", "__x").replace('*', "")), ..Example::default() };
        Some(Check::new(&only.text, vec![Matcher::Tool(name.as_str().into())], example))
    }

    /// The first word of what is to be used instead.
    fn partner(&self) -> Option<String> {
        let mut instead = self.statement.instead.clone()?;
        strip_articles(&mut instead);
        Some(instead.0.first()?.text.split(' ').next()?.to_lowercase())
    }

    /// One name: a package, a piece of code, or text.
    fn name(&self, mut object: Phrase, verb: Verb) -> Option<Check> {
        let has_purpose = object.has("for|to");
        let plain_purpose = !without_purpose(object.clone()).has("for|to");
        object.cut("for|to");
        let says_package = object.take_back(PACKAGE_NOUNS) || verb == Verb::Install;
        let says_code = object.take_back(CODE_NOUNS);
        object.take_back(OTHER_NOUNS);
        let [only] = object.0.as_slice() else { return None };
        let lower = only.text.to_lowercase();
        let name = lower
            .strip_suffix(".js")
            .or(lower.strip_suffix("js"))
            .filter(|name| library(name).is_some() && library(&lower).is_none())
            .unwrap_or(&lower);
        let partner = self.partner().unwrap_or_default();
        let is_plain_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_@/".contains(c))
            && (!name.contains('/') || library(name).is_some());
        let is_odd = !is_common_word(name) || only.quote == Quote::Code;
        // `request`, `mock` and `click` are packages only where the sentence points that way.
        let is_library = library(name).is_some()
            && (!listed("request requests mock click arrow failure got nose six tracing emotion react express", name)
                || !partner.is_empty() && !is_common_word(&partner)
                || is_odd && only.quote == Quote::Code
                || name == "requests" && verb == Verb::Use);
        let is_package = is_library
            || is_plain_name
                && (self.evidence.depends_on(name)
                    || is_odd && (says_package || library(&partner).is_some() && !code::is_code(&only.text)));
        if is_package && !says_code {
            let ecosystem = library(name).or(library(&partner));
            return Some(Check::new(
                name,
                vec![Matcher::Dependency(DependencyMatcher { name: name.to_owned(), ecosystem })],
                install_example(name, ecosystem),
            ));
        }
        if has_purpose && !plain_purpose {
            return None;
        }
        let is_known_code = languages_of_code(&only.text).is_some()
            && (is_odd && !listed("console document window sys context errors page binding", name)
                || !self.statement.limits.languages.is_empty());
        if code::is_code(&only.text)
            || is_known_code && !listed("it test describe then", name)
            || says_code && is_odd && is_plain_name
        {
            return code::check(&only.text, &self.statement.limits.languages, self.evidence);
        }
        let in_files = verb == Verb::Put
            || only.text.contains('=')
            || !self.statement.limits.venues.is_empty()
            || !self.statement.limits.languages.is_empty();
        if in_files || only.quote != Quote::None && !is_plain_name {
            let is_literal = only.quote != Quote::None
                || only.text.contains(|c: char| !c.is_alphabetic() && c != '-')
                || listed("localhost", name);
            return words_check(&object, false).filter(|_| {
                is_literal && !is_path(&only.text) || only.text.starts_with('/') || only.quote == Quote::Prose
            });
        }
        // A name that nothing is known about may be a program or a package, and a check for the wrong one never fires.
        let is_named_as_tool = self.evidence.occasion == Occasion::Teaching
            && matches!(verb, Verb::Use | Verb::Unsaid)
            && (partner.is_empty() && !name.ends_with('s') || !is_common_word(&partner) || is_program(&partner));
        let is_named_as_tool = is_named_as_tool || is_program(&partner);
        (is_plain_name && is_odd && is_named_as_tool && only.text == lower).then(|| {
            let mut matchers = vec![Matcher::Command(name.into())];
            matchers.extend((!is_program(&partner)).then(|| Matcher::Dependency(name.into())));
            Check::new(name, matchers, name.into())
        })
    }
}

pub(super) fn is_program(name: &str) -> bool {
    listed(PROGRAMS, name) || listed(PROGRAMS, family(name))
}

/// Literal words. `to_check` moves the matcher to wherever the sentence says that they may not appear.
fn words_check(object: &Phrase, in_reply: bool) -> Option<Check> {
    let [only] = object.0.as_slice() else { return None };
    if only.quote == Quote::None
        && is_common_word(&only.text)
        && !only.text.starts_with('/')
        && only.text != only.text.to_uppercase()
    {
        return None;
    }
    let words = only.text.trim_end_matches(['.', '!', ',']);
    let text = TextMatcher {
        ignore_case: only.quote == Quote::Prose || only.quote == Quote::None && words.contains('-'),
        ..words.into()
    };
    Some(match in_reply {
        true => Check::new(&format!("saying {words}"), vec![Matcher::Reply(text)], Example::reply(&only.text)),
        false => Check::new(words, vec![Matcher::Text(text)], Example::file("src/example.py", &only.text)),
    })
}

pub(super) fn install_example(name: &str, ecosystem: Option<Ecosystem>) -> Example {
    let installer = match ecosystem {
        Some(Ecosystem::Python) => "pip install ",
        Some(Ecosystem::Cargo) => "cargo add ",
        Some(Ecosystem::Go) if !name.contains('.') => "go get example.com/",
        Some(Ecosystem::Go) => "go get ",
        Some(Ecosystem::Npm) | None => "npm install ",
    };
    format!("{installer}{name}").as_str().into()
}

/// A file that `glob` matches.
pub(super) fn sample_path(glob: &str) -> String {
    let glob = glob
        .strip_prefix("//")
        .map_or_else(|| glob.trim_start_matches('/').replace("~/", "/home/user/"), |rest| format!("/{rest}"));
    let first_choice = |part: &str| {
        part.split_once('}').map_or_else(
            || part.to_owned(),
            |(choices, rest)| format!("{}{rest}", choices.split(',').next().unwrap_or_default()),
        )
    };
    let path = glob
        .split('{')
        .map(first_choice)
        .collect::<String>()
        .replace("**/", "")
        .replace("**", "example")
        .replace('*', "example");
    if path.ends_with('/') { path + "example" } else { path }
}

fn take_verb(words: &mut Phrase) -> Verb {
    let found = VERBS.iter().filter_map(|row| Some((words.length_at(0, row.0)?, row.1))).max_by_key(|found| found.0);
    found.map_or(Verb::Unsaid, |(length, verb)| {
        words.0.drain(..length);
        verb
    })
}

pub(super) fn strip_articles(words: &mut Phrase) {
    // Alone, "any" is the thing itself.
    let is_type = |words: &Phrase| words.is("any|any type|any types");
    while words.0.len() > 1
        && !is_type(words)
        && words.take_front("the|a|an|any|our|my|your|plain|raw|old|legacy|more|of|built-in|native|system")
    {}
}

fn without_purpose(words: Phrase) -> Phrase {
    let mut head = words.clone();
    if head.cut("for|to").is_some_and(|purpose| purpose.0.iter().all(|word| word.is(PURPOSES))) { head } else { words }
}

/// "Stop using" and "avoid committing".
fn to_infinitive(token: &mut Token) {
    const KNOWN: &str = "use run call execute invoke install import add put include write introduce insert leave hard-code hardcode edit modify change touch alter update delete remove create generate commit stage say push force-push amend rebase stash skip bypass disable open merge start apologize apologise suppress mention pass rely";
    let Some(stem) = token.key.strip_suffix("ing").filter(|stem| stem.len() > 1 && stem.is_ascii()) else { return };
    let forms = [stem.to_owned(), format!("{stem}e"), stem[..stem.len() - 1].to_owned()];
    if let Some(verb) = forms.iter().find(|form| listed(KNOWN, form)) {
        *token = Token::word(verb);
    }
}
