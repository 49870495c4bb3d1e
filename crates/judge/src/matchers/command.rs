//! `command`: a program that a shell call would run.
//!
//! A rule's words go through the same reader as a call's, so it does not matter how either spells a flag.

use twiceshy_core::effect::{Flag, Operand, Run};
use twiceshy_core::rule::{CommandMatcher, List, Rule};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::glob;
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, first_match};
use crate::programs::{self, family, git};
use crate::scene::Scene;

/// A flag's value may stand before the subcommand, so this many words are each looked up as the subcommand.
const SUBCOMMAND_CANDIDATES: usize = 3;

pub(super) struct CommandKind<'a>(pub &'a CommandMatcher);

impl<'a> Kind<'a> for CommandKind<'a> {
    fn validate(&self) -> Result<(), String> {
        let CommandMatcher { program, flags, args, message, .. } = self.0;
        if program.trim().is_empty() {
            return Err("a `command` matcher needs a `program`".into());
        }
        if program.contains(['*', '|']) {
            return Err("`program` is one name, not a pattern; add an entry for each program".into());
        }
        if let Some(flag) = flags.iter().find(|flag| !flag.starts_with('-')) {
            return Err(format!(
                "`{flag}` is not a flag; flags start with `-`, and other words go under `subcommand` or `args`"
            ));
        }
        glob::validate_all(args)?;
        message.iter().try_for_each(pattern::validate)
    }

    fn postings(&self) -> Vec<Posting> {
        Form::all(self.0).iter().map(Form::posting).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for run in &scene.effects.runs {
            let subcommands = run.words().take(SUBCOMMAND_CANDIDATES).map(Some).chain([None]);
            let words: Vec<&str> = run.flags.iter().map(|flag| flag.name.as_str()).chain(run.words()).collect();
            lookups.add(subcommands.map(|subcommand| key(run, subcommand)), Searched::Text(words.join(" ")));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let forms = Form::all(self.0);
        let finding = |run: &Run| {
            let form = forms.iter().find(|form| form.matches_in(scene, run))?;
            let is_in_scope = scene.is_folder_in_scope(rule, run.cwd.as_deref());
            if !is_in_scope || self.only_reads_manual(run) || self.is_excepted(scene, run) {
                return None;
            }
            self.finding(form, run)
        };
        scene.effects.runs.iter().filter_map(finding).collect()
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    /// Only the most specific part counts: to say "git" is not to name `git push --force`.
    fn head_words(&self) -> Vec<String> {
        let CommandMatcher { program, subcommand, flags, args, .. } = self.0;
        if !flags.is_empty() {
            flags.iter().flat_map(|flag| [flag.clone(), flag.trim_start_matches('-').into()]).collect()
        } else if !args.is_empty() {
            words_in(args.iter())
        } else if !subcommand.is_empty() {
            let words = subcommand.iter().flat_map(|subcommand| subcommand.split(' '));
            words.filter(|word| *word != "run").map(str::to_owned).collect()
        } else {
            vec![program.clone(), family(program).to_owned()]
        }
    }

    fn label(&self) -> Option<String> {
        Some(self.0.to_string())
    }

    fn banned_name(&self) -> Option<&'a str> {
        Some(&self.0.program)
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        let subcommand = self.0.subcommand.first().map(String::as_str);
        Some(Opportunity::Running { program: &self.0.program, subcommand })
    }
}

impl CommandKind<'_> {
    /// Whether the run does this command's work. The matcher's `except` and `message` are not looked at.
    pub(super) fn is_done_by(&self, run: &Run) -> bool {
        Form::all(self.0).iter().any(|form| form.matches(run)) && !run.has("--help")
    }

    /// `--help` passes, unless the whole program is banned.
    fn only_reads_manual(&self, run: &Run) -> bool {
        run.has("--help") && !(self.0.subcommand.is_empty() && self.0.flags.is_empty())
    }

    /// An exception may match the run itself, or a wrapper that starts it.
    fn is_excepted(&self, scene: &Scene, run: &Run) -> bool {
        self.0.except.iter().any(|except| {
            let exception = if except.starts_with('-') {
                let flags = except.split_whitespace().collect();
                CommandMatcher { flags, args: List::default(), exact: false, ..self.0.clone() }
            } else {
                except.as_str().into()
            };
            let forms = Form::all(&exception);
            let mut chain = std::iter::successors(Some(run), |run| scene.effects.runs.get(run.wrapper?));
            chain.any(|run| forms.iter().any(|form| form.matches(run)))
        })
    }

    /// `None` if the matcher has a `message` that the run's message does not match.
    fn finding(&self, form: &Form, run: &Run) -> Option<Finding> {
        let as_written = [&form.subcommand[..], &self.0.flags, &form.args].concat();
        let shown = one_line(&[std::slice::from_ref(&run.program), &as_written].concat().join(" "), 80);
        let span = Some(run.span.clone());
        if let Some(message) = &self.0.message {
            let found = run.messages.iter().find_map(|text| first_match(message, text))?;
            let what = format!("puts \"{}\" in the message of `{shown}`", one_line(found, 60));
            return Some(Finding { what, span, names: vec![vec![found.to_owned()]], ..Finding::default() });
        }
        let names = if as_written.is_empty() {
            vec![vec![run.program.clone()], vec![form.run.program.clone()]]
        } else {
            let bare_flags = form.run.flags.iter().map(|flag| flag.name.trim_start_matches('-').to_owned());
            vec![as_written, form.subcommand.iter().cloned().chain(bare_flags).chain(form.args.clone()).collect()]
        };
        Some(Finding { what: format!("runs `{shown}`"), span, names, is_run: true, ..Finding::default() })
    }
}

fn key(run: &Run, subcommand: Option<&str>) -> String {
    let program = family(&run.program);
    match subcommand {
        Some(subcommand) => format!("run {program} {subcommand}"),
        None => format!("run {program}"),
    }
}

/// A matcher with just one of its subcommands, in canonical spelling.
struct Form {
    /// Holds the program and the flags.
    run: Run,
    subcommand: Vec<String>,
    args: Vec<String>,
    exact: bool,
}

impl Form {
    fn all(matcher: &CommandMatcher) -> Vec<Self> {
        if matcher.subcommand.is_empty() {
            return vec![Self::new(matcher, "")];
        }
        matcher.subcommand.iter().map(|subcommand| Self::new(matcher, subcommand)).collect()
    }

    fn new(matcher: &CommandMatcher, subcommand: &str) -> Self {
        let head: Vec<&str> = matcher.program.split_whitespace().chain(subcommand.split_whitespace()).collect();
        let read_with = |more: &[&str]| programs::read(&[&head, more].concat(), &[]);
        let mut run = read_with(&[]);
        let mut subcommand: Vec<String> = run.words().map(str::to_owned).collect();
        let mut args = subcommand.split_off(programs::subcommand_words(&subcommand));
        for flag in matcher.flags.iter() {
            run.flags.extend(read_with(&flag.split_whitespace().collect::<Vec<_>>()).flags);
        }
        for arg in matcher.args.iter() {
            if programs::stands_for_flag(&run, arg) {
                run.flags.extend(read_with(&[arg]).flags);
            } else {
                args.push(arg.clone());
            }
        }
        Self { run, subcommand, args, exact: matcher.exact }
    }

    fn posting(&self) -> Posting {
        let key = key(&self.run, self.subcommand.first().map(String::as_str).filter(|&word| word != "*"));
        let mut needles: Vec<&str> = self.run.flags.iter().map(|flag| flag.name.as_str()).collect();
        // A push need not name its branch, so its arguments may be missing from a match.
        if key != "run git push" {
            needles.extend(self.args.iter().map(|arg| glob::literal(arg)));
        }
        Posting::new(&key, needles.into_iter().max_by_key(|needle| needle.len()).unwrap_or_default())
    }

    fn matches_in(&self, scene: &Scene, run: &Run) -> bool {
        self.matches(with_pushed_branch(scene, run, &self.args).as_ref().unwrap_or(run))
    }

    fn matches(&self, run: &Run) -> bool {
        let Some(skipped) = programs::subcommand_length(run, self.subcommand.iter().map(String::as_str)) else {
            return false;
        };
        programs::is_program(&run.program, &self.run.program)
            && self.run.flags.iter().all(|flag| has_flag(run, flag))
            && self.args.iter().all(|pattern| has_argument(run, skipped, pattern))
            && (!self.exact || run.flags.iter().all(|flag| self.run.has(&flag.name)))
    }
}

fn has_flag(run: &Run, wanted: &Flag) -> bool {
    match &wanted.value {
        Some(pattern) => run.values(&wanted.name).any(|value| glob::fits(pattern, value)),
        None => run.has(&wanted.name),
    }
}

/// The first `skipped` operands are the subcommand. A flag's value counts as an argument, unless it is a message.
fn has_argument(run: &Run, skipped: usize, pattern: &str) -> bool {
    let flag_values = run.flags.iter().filter_map(|flag| flag.value.as_deref());
    let flag_values = flag_values.filter(|value| !run.messages.iter().any(|message| message == value));
    run.words().skip(skipped).chain(flag_values).any(|value| {
        glob::fits(tidy(pattern), tidy(value)) || run.program == "git" && pattern == git::pushed_branch(value)
    })
}

/// `./build/` and `build` are one place.
fn tidy(path: &str) -> &str {
    let tidy = path.strip_prefix("./").unwrap_or(path).trim_end_matches('/');
    if tidy.is_empty() { &path[..path.len().min(1)] } else { tidy }
}

/// For a `git push` that names no branch: the same push with the current branch named, if that is one of `branches`.
fn with_pushed_branch(scene: &Scene, run: &Run, branches: &[String]) -> Option<Run> {
    if !git::pushes_current_branch(run) {
        return None;
    }
    // Another command in the line may switch branches first.
    if scene.effects.runs.iter().any(|run| git::checkout(run).is_some()) {
        return None;
    }
    // The second test rules out an imagined project that is on every branch at once.
    let is_current =
        |name: &&String| scene.world.is_on_branch(&|branch| branch == *name) && !scene.world.is_on_branch(&|_| false);
    let current = branches.iter().find(is_current)?;
    let operand = |text: &str| Operand { text: text.to_owned(), maybe_value: false };
    let mut run = run.clone();
    if run.operands.len() == 1 {
        run.operands.push(operand("origin"));
    }
    run.operands.push(operand(current));
    Some(run)
}
