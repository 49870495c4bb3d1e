//! Gives each kind of matcher its meaning. `keys` holds the other half: how the index finds a rule worth trying.

mod command;
mod files;
mod keys;
mod obligation;
mod validate;

use std::cell::OnceCell;
use std::path::Path;

pub(crate) use keys::postings;
use twiceshy_core::effect::Effects;
use twiceshy_core::event::Call;
use twiceshy_core::rule::{Matcher, Rule, Spec, TextMatcher, ToolMatcher};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::Finding;
pub use validate::{Flaw, validate};

use crate::content::Revision;
use crate::pattern::TextPattern;
use crate::{World, glob};

/// Everything about one subject that rules are tried against. Files are read and parsed at most once.
pub(crate) struct Scene<'a> {
    effects: Effects,
    call: Option<&'a Call>,
    reply: Option<&'a str>,
    world: &'a dyn World,
    revisions: Vec<OnceCell<Option<Revision>>>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(effects: Effects, call: Option<&'a Call>, reply: Option<&'a str>, world: &'a dyn World) -> Self {
        Self { revisions: effects.changes.iter().map(|_| OnceCell::new()).collect(), effects, call, reply, world }
    }

    pub(crate) fn findings(&self, rule: &Rule) -> Vec<Finding> {
        let spec = &rule.spec;
        if !holds_here(rule, self.world) {
            return Vec::new();
        }
        let of = |matcher: &Matcher| match matcher {
            Matcher::Command(command) => self.commands(command, rule),
            Matcher::Path(path) => self.paths(path, rule),
            Matcher::Dependency(dependency) => self.dependencies(dependency, rule),
            Matcher::Code(code) => self.code(code, rule),
            Matcher::Text(text) => self.text(text, rule),
            Matcher::Tool(tool) => self.tool(tool).into_iter().collect(),
            Matcher::Reply(text) => self.reply(text).into_iter().collect(),
            Matcher::Require(requirement) => self.unmet(requirement, rule).into_iter().collect(),
        };
        if !rule.is_advice() {
            return spec
                .matchers
                .iter()
                .flat_map(of)
                .filter(|found| !self.has_left_its_branches(spec, found))
                .collect();
        }
        let touched = if spec.paths.is_empty() { Vec::new() } else { self.touched_paths(rule) };
        spec.remind
            .iter()
            .filter(|_| self.call.is_some())
            .flat_map(of)
            .chain(touched)
            .chain(self.review_due(rule))
            .collect()
    }

    /// Whether the same call first goes to a branch that the rule is not about, as `git switch -c fix && git commit`.
    fn has_left_its_branches(&self, spec: &Spec, finding: &Finding) -> bool {
        let Some(span) = finding.span.as_ref().filter(|_| !spec.branches.is_empty()) else { return false };
        let earlier = self.effects.runs.iter().filter(|run| run.program == "git" && run.span.end <= span.start);
        let mut targets = earlier.filter_map(|run| {
            let mut words = run.words();
            words.next().filter(|verb| matches!(*verb, "checkout" | "switch"))?;
            let new_branch = run.flags.iter().filter(|flag| flag.name != "-C").find_map(|flag| flag.value.as_deref());
            // `git checkout .` and `git checkout a.ts` restore files.
            new_branch.or(words.next().filter(|word| !word.contains('.')))
        });
        targets.next_back().is_some_and(|branch| !is_about_branch(spec, branch))
    }

    /// Whether one of the findings of a rule on probation is in the part that blocks already.
    pub(crate) fn is_what_the_user_saw(&self, rule: &Rule, findings: &[Finding]) -> bool {
        let Some(probation) = rule.spec.probation.as_ref().filter(|_| rule.is_on_probation()) else { return false };
        let spec = Spec { matchers: probation.blocks.clone(), paths: probation.paths.clone(), ..Spec::default() };
        let is_found = |seen: &Finding| findings.iter().any(|own| (&own.span, &own.path) == (&seen.span, &seen.path));
        !spec.matchers.is_empty() && self.findings(&Rule { spec, ..Rule::default() }).iter().any(is_found)
    }

    fn revision(&self, change: usize) -> Option<&Revision> {
        self.revisions[change].get_or_init(|| Revision::of(&self.effects.changes[change], self.world)).as_ref()
    }

    /// A pattern is about the project's files, unless it starts with `~/`, or with `//` for the root of the disk.
    fn selects(&self, patterns: &[String], path: &Path) -> bool {
        let relative = self.world.relative(path);
        let below = |base: &Path, pattern: &str| {
            path.strip_prefix(base)
                .is_ok_and(|rest| glob::covers(&format!("/{pattern}"), &rest.to_string_lossy().replace('\\', "/")))
        };
        let matches = |pattern: &str| match (pattern.strip_prefix("~/"), pattern.strip_prefix("//")) {
            (Some(rest), _) => self.world.home().is_some_and(|home| below(home, rest)),
            (_, Some(rest)) => below(Path::new("/"), rest),
            _ => relative.as_ref().is_some_and(|relative| glob::covers(pattern, relative)),
        };
        let names_a_place = patterns.iter().any(|pattern| !pattern.starts_with('!'));
        (relative.is_some() || names_a_place) && glob::selects(patterns, matches)
    }

    fn shown(&self, path: &Path) -> String {
        self.world.relative(path).unwrap_or_else(|| path.display().to_string())
    }

    fn tool(&self, matcher: &ToolMatcher) -> Option<Finding> {
        let call =
            self.call.filter(|call| glob::fits(&matcher.name.to_ascii_lowercase(), &call.tool.to_ascii_lowercase()))?;
        if let Some(input) = &matcher.input {
            call.texts().into_iter().find_map(|text| first_match(input, text))?;
        }
        let own_name = call.tool.rsplit("__").next().unwrap_or_default();
        let names = vec![vec![call.tool.clone()], own_name.split('_').map(str::to_owned).collect()];
        Some(Finding { what: format!("calls {}", call.tool), names, ..Finding::default() })
    }

    fn reply(&self, matcher: &TextMatcher) -> Option<Finding> {
        let found = first_match(matcher, self.reply?)?;
        Some(Finding { what: format!("the reply says \"{}\"", one_line(found, 60)), ..Finding::default() })
    }
}

/// Whether the rule's `agents` and `branches` include this one.
pub fn holds_here(Rule { spec, yields_in, .. }: &Rule, world: &dyn World) -> bool {
    (spec.agents.is_empty() || world.is_among(&spec.agents))
        && (yields_in.is_empty() || !world.is_among(yields_in))
        && (spec.branches.is_empty() || world.is_on_branch(&|branch| is_about_branch(spec, branch)))
}

fn is_about_branch(spec: &Spec, branch: &str) -> bool {
    glob::selects(&spec.branches, |pattern| pattern == "*" || glob::fits(pattern, branch))
}

fn first_match<'t>(matcher: &TextMatcher, text: &'t str) -> Option<&'t str> {
    let text = twiceshy_core::text::clip(text, crate::MAX_FILE_BYTES);
    TextPattern::new(matcher).ok()?.find_all(text).into_iter().next().map(|range| &text[range])
}
