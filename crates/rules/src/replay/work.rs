//! The work in which an agent could break a rule. Each time that it does such work is an opportunity.

use serde::Serialize;
use twiceshy_core::rule::{CommandMatcher, List, Matcher, PathMatcher, Requirement, Rule, Spec};
use twiceshy_judge::extensions;
use twiceshy_judge::matchers::{self, Opportunity};

/// The work as checks, so that the judge finds it in the same pass as the rule. Many rules share one.
#[derive(Default, Serialize)]
pub(super) struct Work {
    /// Each call that one of these matches is an opportunity.
    calls: Vec<Matcher>,
    /// So is the end of each turn in which one of these matched.
    turns: Vec<Matcher>,
    /// So is the end of every turn.
    pub replies: bool,
    /// The rule's own limits.
    limits: Spec,
}

impl Work {
    pub(super) fn of(rule: &Rule) -> Self {
        let Spec { matchers, paths, outside_tests, agents, instead, .. } = &rule.spec;
        let mut work = Self::default();
        work.limits.agents = agents.clone();
        // The `paths` of an obligation say which edits make it due, and not where its gate is.
        if !matchers.iter().any(matchers::is_obligation) {
            (work.limits.paths, work.limits.outside_tests) = (paths.clone(), *outside_tests);
        }
        matchers.iter().for_each(|matcher| work.add(matcher, paths));
        // To do it the right way is to have had the chance to do it wrong.
        if let Some(instead) = instead.as_deref().filter(|_| matchers.iter().any(|m| matches!(m, Matcher::Command(_))))
        {
            work.calls.push(running(&CommandMatcher::from(instead)));
        }
        work
    }

    /// The rules that find the calls, and the calls that make the end of their turn count.
    pub(super) fn specs(&self) -> [Spec; 2] {
        [&self.calls, &self.turns].map(|matchers| Spec { matchers: matchers.clone(), ..self.limits.clone() })
    }

    fn add(&mut self, matcher: &Matcher, paths: &List) {
        match matcher {
            Matcher::Command(command) if command.program.is_empty() => self.calls.push(matcher.clone()),
            Matcher::Command(command) => self.calls.push(running(command)),
            Matcher::Tool(tool) => self.calls.push(Matcher::Tool(tool.name.as_str().into())),
            Matcher::Read(_) => self.calls.push(Matcher::Read("*".into())),
            Matcher::BranchName(_) => self.calls.extend(["git checkout -b", "git switch -c"].map(command)),
            Matcher::Dependency(_) => self.calls.push(editing(paths)),
            Matcher::Code(code) => {
                let endings = code.language.iter().flat_map(|&language| extensions(language));
                let in_language = editing(&endings.map(|ending| format!("*.{ending}")).collect());
                self.calls.push(Matcher::All(vec![editing(paths), in_language]));
            }
            Matcher::Require(wanted) => self.add_gates(wanted, paths),
            Matcher::Any(inner) => inner.iter().for_each(|matcher| self.add(matcher, paths)),
            Matcher::All(inner) => {
                let condition = inner.iter().find(|matcher| !matches!(matcher, Matcher::Not(_)));
                condition.into_iter().for_each(|matcher| self.add(matcher, paths));
            }
            _ => {
                self.replies |= matchers::facts(matcher).judges_replies;
                self.calls.extend(matchers::opportunity(matcher).map(|opportunity| match opportunity {
                    Opportunity::Running { program, subcommand } => {
                        command(&format!("{program} {}", subcommand.unwrap_or_default()))
                    }
                    Opportunity::Editing => editing(paths),
                }));
            }
        }
    }

    fn add_gates(&mut self, wanted: &Requirement, paths: &List) {
        let edits = editing(if wanted.when.is_empty() { paths } else { &wanted.when });
        self.calls.extend(wanted.gated_commands().map(Matcher::Command));
        self.calls.extend(wanted.gated_tools().map(|name| Matcher::Tool(name.into())));
        if wanted.gates_edits() {
            self.calls.push(edits.clone());
        }
        if wanted.at_finish() && wanted.after.is_empty() {
            self.turns.push(edits);
        } else if wanted.at_finish() {
            self.turns.extend(wanted.after.iter().map(|line| command(line)));
        }
    }
}

fn command(line: &str) -> Matcher {
    Matcher::Command(line.trim().into())
}

/// The same program and subcommand, with any flags and arguments.
fn running(CommandMatcher { program, subcommand, .. }: &CommandMatcher) -> Matcher {
    let (program, subcommand) = (program.clone(), subcommand.clone());
    Matcher::Command(CommandMatcher { program, subcommand, ..CommandMatcher::default() })
}

/// With no patterns, any file of the project.
fn editing(patterns: &List) -> Matcher {
    let glob = if patterns.is_empty() { "*".into() } else { patterns.clone() };
    Matcher::Path(PathMatcher { glob, ..PathMatcher::default() })
}
