//! Works out what the words of a ban name: a command, a path, a package, code, text or a tool.

use twiceshy_core::rule::{DependencyMatcher, Ecosystem, Example, Matcher, TextMatcher, Within};

use super::clause::{Ban, Parts};
use super::{Check, Surroundings, change, code, command, idioms, obligation, path, shape};
use crate::token::{Kind, Token};
use crate::{Cue, Name, Words, is_ordinary, is_path};

pub(super) struct Things<'a> {
    pub parts: &'a Parts<'a>,
    pub surroundings: &'a dyn Surroundings,
}

impl Things<'_> {
    /// A check for each item of the ban, or `None` if one of them is not identified.
    pub(super) fn in_ban(&self, ban: &Ban) -> Option<Vec<Check>> {
        // A form has its own verb.
        let in_a_form = || ban.verb.is_none().then(|| self.in_form(ban.words)).flatten();
        if let Some(check) = idioms::find(ban.words).or_else(in_a_form) {
            return Some(vec![check]);
        }
        // "Edit or delete X": the verbs share the thing.
        let (mut verbs, mut words) = (Vec::new(), ban.words);
        while let Some((verb, rest)) = words.opening(Cue::Verb).filter(|(verb, _)| *verb != "commit") {
            let Some(next) = rest.after(Cue::Or).filter(|next| next.starts_with(Cue::Verb)) else { break };
            verbs.push(verb);
            words = next;
        }
        let mut checks = Vec::new();
        let mut verb = ban.verb.unwrap_or("");
        let items: Vec<Words> = words.split(Cue::Or).into_iter().flat_map(|item| item.split(Cue::And)).collect();
        for &item in &items {
            if let Some(check) = idioms::find(item).or_else(|| on_another_branch(items[0], item)) {
                checks.push(check);
                continue;
            }
            let object;
            (verb, object) = item.opening(Cue::Verb).unwrap_or((verb, item));
            for verb in verbs.iter().chain([&verb]) {
                checks.push(self.identify(verb, object)?);
            }
        }
        Some(checks)
    }

    fn in_form(&self, words: Words) -> Option<Check> {
        shape::banned(words, self.surroundings)
            .or_else(|| command::git_act_with_a_flag(words))
            .or_else(|| change::banned(words, &self.parts.limits))
            .or_else(|| obligation::banned_claim(words))
    }

    /// `verb` is a value of `Cue::Verb`, or empty as in "no npm".
    fn identify(&self, verb: &str, object: Words) -> Option<Check> {
        let limits = &self.parts.limits;
        let idiom = || idioms::of_object(object);
        let is_a_command = |check: &Check| matches!(check.spec.matchers[0], Matcher::Command(_));
        let thing = object.skip(Cue::Article);
        let is_in_a_message = limits.venues.iter().any(|venue| *venue != "code");
        match verb {
            "delete" => change::removal(thing).or_else(|| path::check(verb, thing, limits, self.surroundings)),
            "edit" | "hand-edit" | "create" | "commit" => path::check(verb, thing, limits, self.surroundings),
            "read" => path::reading(thing, limits, self.surroundings),
            "say" => reply(thing.only()?),
            "install" => self.package(thing, true),
            "run" => idiom().filter(is_a_command).or_else(|| self.command(thing, verb)),
            _ if is_in_a_message => idiom().or_else(|| literal(thing.trim(Cue::TextNoun).only()?, true)),
            "put" | "hard-code" => idiom()
                .or_else(|| self.package(thing, false))
                .or_else(|| code::check(thing, &limits.languages))
                .or_else(|| literal(thing.trim(Cue::TextNoun).only()?, false)),
            _ => idiom()
                .or_else(|| tool(thing))
                .or_else(|| self.command(thing, verb))
                .or_else(|| self.package(thing, false))
                .or_else(|| code::check(thing, &limits.languages))
                .or_else(|| literal(thing.only().filter(|only| is_setting(only))?, false)),
        }
    }

    /// The first word of what the sentence says to use instead.
    fn replacement(&self) -> Option<String> {
        Some(self.parts.choice?.0.first()?.text.split(' ').next()?.to_lowercase())
    }

    /// Whether an unknown name stands where a program would: "use zorp, not blarg".
    pub(super) fn is_new_program(&self, choice: Words) -> bool {
        choice.only().is_some_and(|only| only.kind == Kind::Word && is_plain_name(only.text) && !is_ordinary(only.text))
    }

    fn command(&self, thing: Words, verb: &str) -> Option<Check> {
        let replacement = self.replacement().unwrap_or_default();
        let has_program_beside = Name::Program.has(&replacement) || Name::WordlikeProgram.has(&replacement);
        let mut check = command::identify(thing, verb, has_program_beside, self.surroundings)?;
        // jest is a program and a package.
        if verb != "run"
            && let Some(package) = self.package(thing, false)
        {
            check.spec.matchers.extend(package.spec.matchers);
        }
        Some(check)
    }

    fn package(&self, thing: Words, is_installed: bool) -> Option<Check> {
        let bare = thing.trim(Cue::PackageNoun);
        let only = bare.only().filter(|only| matches!(only.kind, Kind::Word | Kind::Code))?;
        let lower = only.text.to_lowercase();
        let name = lower.strip_suffix(".js").filter(|name| Name::Package.has(name)).unwrap_or(&lower);
        let ecosystem = |name: &str| Name::Package.value_of(name)?.parse::<Ecosystem>().ok();
        let beside = self.replacement().and_then(|replacement| ecosystem(&replacement));
        let is_name = is_plain_name(only.text) && (only.kind == Kind::Code || !is_ordinary(name));
        // Backticks alone are not enough, because the name may be a module of the project.
        let is_said_to_be = bare.len() < thing.len() || is_installed && only.kind == Kind::Code || beside.is_some();
        let was_installed = || self.surroundings.effects().installs.iter().any(|install| install.name == name);
        let is_package = Name::Package.has(name) || is_name && (is_said_to_be || was_installed());
        let matcher =
            DependencyMatcher { name: name.to_owned(), ecosystem: ecosystem(name).or(beside), by_hand: false };
        let example = install_example(name, matcher.ecosystem);
        is_package.then(|| Check::new(name, vec![Matcher::Dependency(matcher)], example))
    }
}

/// Reads the "master" of "push to main or master" as "push to master".
fn on_another_branch(first: Words, item: Words) -> Option<Check> {
    let is_branch = |token: &&Token| Name::Branch.has(token.text);
    let branch = item.only().filter(is_branch)?;
    let (_, act) = first.0.split_last().filter(|(last, _)| is_branch(last))?;
    idioms::find(Words(&[act, std::slice::from_ref(branch)].concat()))
}

/// Code such as `mode: "cors"`, which can only mean that very text.
fn is_setting(token: &Token) -> bool {
    let Some((name, value)) = token.text.split_once([':', '=']) else { return false };
    let is_name = name.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
    token.kind == Kind::Code && is_name && value.trim_start().starts_with(['"', '\'']) && value.ends_with(['"', '\''])
}

pub(super) fn is_plain_name(word: &str) -> bool {
    let bare = word.strip_prefix('@').map_or(word.to_owned(), |scoped| scoped.replacen('/', "-", 1));
    bare.starts_with(|c: char| c.is_ascii_lowercase())
        && bare.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
}

pub(super) fn install_example(name: &str, ecosystem: Option<Ecosystem>) -> Example {
    let installer = match ecosystem {
        Some(Ecosystem::Python) => "pip install ",
        Some(Ecosystem::Cargo) => "cargo add ",
        Some(Ecosystem::Go) if !name.contains('.') => "go get example.com/",
        Some(Ecosystem::Go) => "go get ",
        _ => "npm install ",
    };
    format!("{installer}{name}").as_str().into()
}

pub(super) fn tool(thing: Words) -> Option<Check> {
    let (server, tool) = (thing.ending_in(Cue::ServerNoun), thing.ending_in(Cue::ToolNoun));
    let written = server.or(tool).unwrap_or(thing).only()?.text;
    let name = match written {
        name if name.starts_with("mcp__") && name.matches("__").count() == 1 => format!("{name}__*"),
        name if name.starts_with("mcp__") || Name::AgentTool.has(name) => name.to_owned(),
        name if tool.is_some() && name.contains('_') && is_plain_name(name) => format!("mcp__*__{name}"),
        name if server.is_some() && !is_ordinary(name) => format!("mcp__*{}*__*", name.to_lowercase()),
        _ => return None,
    };
    let example = Example { tool: Some(name.replace("__*", "__x").replace('*', "")), ..Example::default() };
    Some(Check::new(written, vec![Matcher::Tool(name.as_str().into())], example))
}

fn reply(words: &Token) -> Option<Check> {
    let text = words.text.trim_end_matches(['.', '!', ',']);
    let matcher = Matcher::Reply(TextMatcher { ignore_case: true, ..text.into() });
    words.is_quotation().then(|| Check::new(&format!("saying {text}"), vec![matcher], Example::reply(words.text)))
}

/// Text that is quoted, or that is plainly a literal: an address, or in a message a name such as "Claude".
fn literal(token: &Token, is_in_a_message: bool) -> Option<Check> {
    let is_address = token.text.contains(':') || token.key == "localhost";
    let is_proper_name = token.text.starts_with(char::is_uppercase) && !is_ordinary(token.text);
    let is_literal = token.is_quotation() || is_address || is_in_a_message && is_proper_name;
    // A placeholder or an ellipsis stands for text that the check could not find.
    let is_pattern = token.text.contains(['<', '*', '…']) || token.text.contains("...");
    if !is_literal || is_pattern || token.text.len() < 3 || is_path(token.text) {
        return None;
    }
    let within = (!is_in_a_message && token.kind != Kind::Quoted).then_some(Within::Code);
    let matcher = TextMatcher { ignore_case: token.kind == Kind::Quoted, within, ..token.text.into() };
    Some(Check::new(token.text, vec![Matcher::Text(matcher)], Example::file("src/example.py", token.text)))
}
