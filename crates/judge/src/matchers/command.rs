//! `command` matchers. A rule's words go through the same reader as a call's, so spellings do not matter.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{CommandMatcher, Rule};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::Finding;

use super::{Scene, first_match};
use crate::{glob, programs};

/// One form of a matcher, in canonical spelling.
pub(super) struct Wanted {
    pub run: Run,
    pub subcommand: Vec<String>,
    pub args: Vec<String>,
    exact: bool,
}

impl Wanted {
    pub(super) fn all(matcher: &CommandMatcher) -> Vec<Self> {
        let subcommands = matcher.subcommand.iter().map(String::as_str);
        subcommands
            .chain(matcher.subcommand.is_empty().then_some(""))
            .map(|subcommand| Self::new(matcher, subcommand))
            .collect()
    }

    fn new(matcher: &CommandMatcher, subcommand: &str) -> Self {
        let head: Vec<&str> = matcher.program.split_whitespace().chain(subcommand.split_whitespace()).collect();
        let read = |more: &[&str]| programs::read(&[&head, more].concat(), &[]);
        let mut run = read(&[]);
        let mut subcommand: Vec<String> = run.words().map(str::to_owned).collect();
        let mut args = subcommand.split_off(programs::subcommand_words(&subcommand));
        for flag in matcher.flags.iter() {
            run.flags.extend(read(&flag.split_whitespace().collect::<Vec<_>>()).flags);
        }
        for arg in matcher.args.iter() {
            match programs::stands_for_flag(&run, arg) {
                true => run.flags.extend(read(&[arg]).flags),
                false => args.push(arg.clone()),
            }
        }
        Self { run, subcommand, args, exact: matcher.exact }
    }

    pub(super) fn matches(&self, run: &Run) -> bool {
        let Some(taken) = programs::subcommand_length(run, self.subcommand.iter().map(String::as_str)) else {
            return false;
        };
        let has_flag = |wanted: &twiceshy_core::effect::Flag| {
            let fits = |value: Option<&String>| {
                wanted.value.as_ref().is_none_or(|pattern| value.is_some_and(|value| glob::fits(pattern, value)))
            };
            run.flags.iter().any(|flag| flag.name == wanted.name && fits(flag.value.as_ref()))
        };
        let has_arg = |pattern: &String| {
            let mut values = run.words().skip(taken).chain(
                run.flags
                    .iter()
                    .filter_map(|flag| flag.value.as_deref())
                    .filter(|value| !run.messages.iter().any(|message| message == value)),
            );
            values.any(|value| {
                glob::fits(tidy(pattern), tidy(value)) || run.program == "git" && pattern == pushed_branch(value)
            })
        };
        programs::is_program(&run.program, &self.run.program)
            && self.run.flags.iter().all(has_flag)
            && self.args.iter().all(has_arg)
            && (!self.exact || run.flags.iter().all(|flag| self.run.has(&flag.name)))
    }
}

/// `./build/` and `build` are one place.
fn tidy(path: &str) -> &str {
    let tidy = path.strip_prefix("./").unwrap_or(path).trim_end_matches('/');
    if tidy.is_empty() { &path[..path.len().min(1)] } else { tidy }
}

/// Where a refspec such as `+HEAD:refs/heads/main` leads.
fn pushed_branch(refspec: &str) -> &str {
    refspec.rsplit(':').next().unwrap_or_default().trim_start_matches('+').trim_start_matches("refs/heads/")
}

pub(super) fn runs_command(matcher: &CommandMatcher, run: &Run) -> bool {
    Wanted::all(matcher).iter().any(|wanted| wanted.matches(run)) && !run.has("--help")
}

impl Scene<'_> {
    pub(super) fn commands(&self, matcher: &CommandMatcher, rule: &Rule) -> Vec<Finding> {
        let forms = Wanted::all(matcher);
        let finding = |run: &Run| {
            let in_scope = rule.spec.paths.is_empty()
                || run.cwd.as_ref().is_some_and(|cwd| self.selects(&rule.spec.paths, &cwd.join("_")));
            let reads_manual = run.has("--help") && !(matcher.subcommand.is_empty() && matcher.flags.is_empty());
            let wanted = forms
                .iter()
                .find(|wanted| wanted.matches(self.with_push_target(run, &wanted.args).as_ref().unwrap_or(run)))?;
            if !in_scope || reads_manual || self.is_excepted(matcher, run) {
                return None;
            }
            let spelled: Vec<String> =
                wanted.subcommand.iter().chain(matcher.flags.iter()).chain(&wanted.args).cloned().collect();
            let shown = one_line(&[std::slice::from_ref(&run.program), &spelled].concat().join(" "), 80);
            let mut finding = Finding {
                what: format!("runs `{shown}`"),
                span: Some(run.span.clone()),
                is_run: matcher.message.is_none(),
                ..Finding::default()
            };
            if let Some(pattern) = &matcher.message {
                let found = run.messages.iter().find_map(|message| first_match(pattern, message))?;
                finding.what = format!("puts \"{}\" in the message of `{shown}`", one_line(found, 60));
                finding.names = vec![vec![found.to_owned()]];
            } else if spelled.is_empty() {
                finding.names = vec![vec![run.program.clone()], vec![wanted.run.program.clone()]];
            } else {
                let flags = wanted.run.flags.iter().map(|flag| flag.name.trim_start_matches('-').to_owned());
                finding.names =
                    vec![spelled, wanted.subcommand.iter().cloned().chain(flags).chain(wanted.args.clone()).collect()];
            }
            Some(finding)
        };
        self.effects.runs.iter().filter_map(finding).collect()
    }

    /// A `git push` that names no branch pushes the current one.
    fn with_push_target(&self, run: &Run, branches: &[String]) -> Option<Run> {
        let words: Vec<&str> = run.words().collect();
        if run.program != "git"
            || !matches!(words.as_slice(), ["push"] | ["push", _] | ["push", _, "HEAD"])
            || run.has("--tags")
        {
            return None;
        }
        // Another command in the line may switch branches first, and an imagined project is on every branch at once.
        let switches = self
            .effects
            .runs
            .iter()
            .any(|run| run.program == "git" && matches!(run.words().next(), Some("checkout" | "switch")));
        let is_current =
            |name: &&String| self.world.is_on_branch(&|branch| branch == *name) && !self.world.is_on_branch(&|_| false);
        let current = branches.iter().find(is_current).filter(|_| !switches && !run.has("-C"))?;
        let mut run = run.clone();
        let remote = (words.len() == 1).then_some("origin");
        run.operands.extend(
            remote
                .into_iter()
                .chain([current.as_str()])
                .map(|text| twiceshy_core::effect::Operand { text: text.to_owned(), maybe_value: false }),
        );
        Some(run)
    }

    fn is_excepted(&self, matcher: &CommandMatcher, run: &Run) -> bool {
        matcher.except.iter().any(|except| {
            let exception = match except.starts_with('-') {
                true => CommandMatcher {
                    flags: except.split_whitespace().collect(),
                    args: Default::default(),
                    exact: false,
                    ..matcher.clone()
                },
                false => except.as_str().into(),
            };
            let forms = Wanted::all(&exception);
            let mut chain = std::iter::successors(Some(run), |run| self.effects.runs.get(run.wrapper?));
            chain.any(|run| forms.iter().any(|wanted| wanted.matches(run)))
        })
    }
}
