//! The keys under which the index files a rule, and the keys that a subject looks up. The two must agree.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use twiceshy_core::rule::{CommandMatcher, Language, Matcher, Rule};

use super::Scene;
use super::command::Wanted;
use crate::content::language::{includes, language_of};
use crate::content::{code, dependency};
use crate::index::{Damaged, Haystack, Index};
use crate::programs::family;
use crate::{glob, pattern};

/// Each is a key, and a needle that must occur in what that key is about.
pub(crate) fn postings(rule: &Rule) -> BTreeSet<(String, String)> {
    let mut postings = BTreeSet::new();
    let mut post =
        |key: &str, needles: Vec<String>| postings.extend(needles.into_iter().map(|needle| (key.to_owned(), needle)));
    let globs = |patterns: &[String]| match patterns.iter().all(|pattern| pattern.starts_with('!')) {
        true => vec![String::new()],
        false => patterns
            .iter()
            .filter(|pattern| !pattern.starts_with('!'))
            .map(|pattern| glob::literal(pattern).to_owned())
            .collect(),
    };
    if rule.is_advice() && !rule.spec.paths.is_empty() {
        post("path", globs(&rule.spec.paths));
    }
    if rule.is_advice() && rule.spec.review {
        post("finish", vec![String::new()]);
    }
    for matcher in rule.spec.matchers.iter().chain(&rule.spec.remind) {
        match matcher {
            Matcher::Command(command) => {
                command_postings(command).into_iter().for_each(|(key, needle)| post(&key, vec![needle]))
            }
            Matcher::Path(path) => post("path", globs(&path.glob)),
            Matcher::Dependency(package) => {
                post("install", dependency::needles(&package.name));
                post("import", dependency::needles(&package.name));
            }
            Matcher::Code(matcher) => {
                let languages = Language::ALL
                    .iter()
                    .filter(|&&actual| matcher.language.iter().any(|&wanted| includes(wanted, actual)));
                languages.for_each(|language| post(language.as_str(), code::needles(matcher)));
            }
            Matcher::Text(text) => post("text", pattern::needles(text)),
            Matcher::Tool(tool) => post("tool", vec![glob::literal(&tool.name).to_owned()]),
            Matcher::Reply(text) => post("finish", pattern::needles(text)),
            Matcher::Require(requirement) => {
                for command in requirement.gated_commands() {
                    command_postings(&command).into_iter().for_each(|(key, needle)| post(&key, vec![needle]));
                }
                if !requirement.change.is_empty() {
                    post("path", globs(&requirement.when));
                }
                if requirement.at_finish() {
                    post("finish", vec![String::new()]);
                }
            }
        }
    }
    postings
}

fn command_postings(matcher: &CommandMatcher) -> Vec<(String, String)> {
    let posting = |wanted: Wanted| {
        let program = family(&wanted.run.program);
        let key = wanted
            .subcommand
            .first()
            .filter(|&word| word != "*")
            .map_or_else(|| format!("run {program}"), |word| format!("run {program} {word}"));
        let flags = wanted.run.flags.iter().map(|flag| flag.name.as_str());
        // A push need not name its branch.
        let args = wanted.args.iter().filter(|_| key != "run git push");
        let needle = flags.chain(args.map(|arg| glob::literal(arg))).max_by_key(|needle| needle.len());
        (key, needle.unwrap_or_default().to_owned())
    };
    Wanted::all(matcher).into_iter().map(posting).collect()
}

impl Scene<'_> {
    pub(crate) fn find_candidates(&self, index: &Index, found: &mut BTreeSet<usize>) -> Result<(), Damaged> {
        let mut look_up = |keys: &[&str], text: &dyn Fn() -> Option<String>| {
            let haystack = LazyCell::new(|| text().map(|text| Box::new(Haystack::new(&text))));
            let occurs = |needle: &[u8]| haystack.as_ref().is_some_and(|haystack| haystack.holds(needle));
            keys.iter().try_for_each(|key| index.collect(key, occurs, found))
        };
        for run in &self.effects.runs {
            let program = format!("run {}", family(&run.program));
            let keys: Vec<String> = run.words().take(3).map(|word| format!("{program} {word}")).collect();
            let keys: Vec<&str> = keys.iter().chain([&program]).map(String::as_str).collect();
            look_up(&keys, &|| {
                Some(run.flags.iter().map(|flag| flag.name.as_str()).chain(run.words()).collect::<Vec<_>>().join(" "))
            })?;
        }
        for install in &self.effects.installs {
            look_up(&["install"], &|| Some(install.name.clone()))?;
        }
        for (number, change) in self.effects.changes.iter().enumerate() {
            look_up(&["path"], &|| Some(change.path.to_string_lossy().into_owned()))?;
            let import = dependency::carrier(&change.path).map(|_| "import");
            let keys: Vec<&str> =
                [Some("text"), import, language_of(&change.path).map(Language::as_str)].into_iter().flatten().collect();
            look_up(&keys, &|| Some(self.revision(number)?.after.changed_text().to_owned()))?;
        }
        if let Some(call) = self.call {
            look_up(&["tool"], &|| Some(call.tool.clone()))?;
        }
        if let Some(reply) = self.reply {
            look_up(&["finish"], &|| Some(reply.to_owned()))?;
        }
        Ok(())
    }
}
