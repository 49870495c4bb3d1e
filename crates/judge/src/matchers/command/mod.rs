//! `command`: a program that a shell call would run.

mod form;
mod shape;

use form::{Form, key};
use twiceshy_core::effect::{Route, Run};
use twiceshy_core::rule::{CommandMatcher, Rule, Spec};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::examples::advised_name;
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, stands_alone};
use crate::programs::{family, is_dry_run};
use crate::scene::Scene;
use crate::{glob, message};

/// The key for a matcher that names variables and no program.
const VARIABLE_KEY: &str = "variable";
/// A flag's value may stand before the subcommand, so this many words are each looked up as the subcommand.
const SUBCOMMAND_CANDIDATES: usize = 3;

pub(super) struct CommandKind<'a>(pub &'a CommandMatcher);

impl<'a> Kind<'a> for CommandKind<'a> {
    fn validate(&self) -> Result<(), String> {
        let CommandMatcher { program, subcommand, flags, args, message, input, piped_to, env, must_have, .. } = self.0;
        let is_about_any_program = !piped_to.is_empty() || !env.is_empty();
        let has_words = [subcommand, flags, args, must_have].iter().any(|list| !list.is_empty());
        if program.trim().is_empty() && (has_words || !is_about_any_program) {
            return Err("a `command` matcher needs a `program`".into());
        }
        if [piped_to, must_have].iter().any(|list| list.iter().any(|entry| entry.trim().is_empty())) {
            return Err("an entry of `piped_to` or `must_have` is empty".into());
        }
        if let Some(entry) = env.iter().find(|entry| !shape::is_variable(entry)) {
            return Err(format!("`{entry}` is not a variable; write `NAME` or `NAME=value` under `env`"));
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
        message.iter().chain(input).try_for_each(pattern::validate)
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        let CommandMatcher { program, subcommand, args, except, must_have, message, input, .. } = self.0;
        let mut words = program.split_whitespace().chain(subcommand.iter().chain(&**args).map(String::as_str));
        if let Some(operator) = words.find(|word| ["&&", "||", ";", ">", ">>"].contains(word)) {
            return Some(format!("`{operator}` is the shell's, and no word of a command; use `all` or `path`"));
        }
        if let Some(word) =
            subcommand.iter().flat_map(|own| own.split(' ')).find(|word| word.contains('*') && *word != "*")
        {
            return Some(format!("a `subcommand` is no pattern; put `{word}` under `args`"));
        }
        if let Some(arg) = args.iter().find(|arg| args.contains(&format!("!{arg}"))) {
            return Some(format!("`args` has both `{arg}` and `!{arg}`"));
        }
        let forms = Form::all(self.0);
        let is_always_there = |part: &&String| {
            let parts = Form::all(&shape::as_matcher(self.0, part));
            !shape::is_variable(part) && forms.iter().all(|form| parts.iter().any(|part| part.covers(form)))
        };
        if let Some(part) = except.iter().find(is_always_there) {
            return Some(format!("`except` has `{part}`, which takes back every match"));
        }
        if !must_have.is_empty() && must_have.iter().all(|part| is_always_there(&part)) {
            return Some("every match already has what is under `must_have`".into());
        }
        message.iter().chain(input).find_map(pattern::never_fires)
    }

    fn postings(&self) -> Vec<Posting> {
        let postings = |matcher: &CommandMatcher| Form::all(matcher).iter().map(Form::posting).collect::<Vec<_>>();
        match self.0.env.first() {
            _ if !self.0.program.is_empty() => postings(self.0),
            Some(variable) => vec![Posting::new(VARIABLE_KEY, variable.split('=').next().unwrap_or_default())],
            None => self.0.piped_to.iter().flat_map(|command| postings(&command.as_str().into())).collect(),
        }
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for run in &scene.effects.runs {
            let subcommands = run.words().take(SUBCOMMAND_CANDIDATES).map(Some).chain([None]);
            let words: Vec<&str> = run.flags.iter().map(|flag| flag.name.as_str()).chain(run.words()).collect();
            lookups.add(subcommands.map(|subcommand| key(run, subcommand)), Searched::Text(words.join(" ")));
            if !run.variables.is_empty() {
                lookups.add([VARIABLE_KEY], Searched::Text(run.variables.join(" ")));
            }
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let forms = Form::all(self.0);
        let finding = |(number, run): (usize, &Run)| {
            let form = forms.iter().find(|form| form.matches_in(scene, run))?;
            let counts = scene.is_folder_in_scope(rule, run.cwd.as_deref())
                && self.holds_by_route(scene, rule, form, run)
                && !self.only_looks(form, run)
                && !is_the_advised_edition(rule, form, run)
                && !self.0.except.iter().any(|part| shape::comes_with(self.0, scene, run, part));
            if counts { self.finding(scene, form, number) } else { None }
        };
        scene.effects.runs.iter().enumerate().filter_map(finding).collect()
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    /// Only the most specific part counts: to say "git" is not to name `git push --force`.
    fn head_words(&self) -> Vec<String> {
        let CommandMatcher { program, subcommand, flags, args, .. } = self.0;
        let shape = [&self.0.piped_to, &self.0.env, &self.0.must_have];
        if shape.iter().any(|parts| !parts.is_empty()) {
            words_in(shape.iter().flat_map(|parts| parts.iter()))
        } else if !flags.is_empty() {
            flags.iter().flat_map(|flag| [flag.clone(), flag.trim_start_matches('-').into()]).collect()
        } else if args.iter().any(|arg| !arg.starts_with('!')) {
            words_in(args.iter())
        } else if !subcommand.is_empty() {
            let words = subcommand.iter().flat_map(|subcommand| subcommand.split(' '));
            words.filter(|word| *word != "run").map(str::to_owned).collect()
        } else {
            vec![program.clone(), family(program).to_owned()]
        }
    }

    fn label(&self) -> Option<String> {
        let missing = self.0.must_have.first().map(|part| format!(" without {part}"));
        Some(format!("{}{}", self.0, missing.unwrap_or_default()))
    }

    fn banned_name(&self) -> Option<&'a str> {
        Some(self.0.program.as_str()).filter(|program| !program.is_empty())
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        let subcommand = self.0.subcommand.first().map(String::as_str);
        Some(Opportunity::Running { program: self.banned_name()?, subcommand })
    }
}

/// A rule against `sed` holds for `gsed` too, unless that is what it says to use.
fn is_the_advised_edition(rule: &Rule, form: &Form, run: &Run) -> bool {
    run.program.strip_prefix('g') == Some(&form.run.program) && advised_name(rule) == Some(&run.program)
}

impl CommandKind<'_> {
    /// Whether the run does this command's work. Only the matcher's program, subcommand, flags and `args` count.
    pub(super) fn is_done_by(&self, run: &Run) -> bool {
        Form::all(self.0).iter().any(|form| form.matches(run) && !form.is_asked_for_help(run))
    }

    /// `--help` and a dry run pass, unless the whole program is banned, or the ban is on that very flag.
    fn only_looks(&self, form: &Form, run: &Run) -> bool {
        let looks = form.is_asked_for_help(run) || is_dry_run(run) && !form.run.has("--dry-run");
        let asks_for_version = run.has("--version") && run.operands.is_empty();
        match self.0.has_shape() {
            true => !self.0.program.is_empty() && (looks || asks_for_version),
            false => looks && !(self.0.subcommand.is_empty() && self.0.flags.is_empty()),
        }
    }

    /// A ban on an act holds however the act is reached. One on a program, or on a way to run it, is about what the
    /// agent types. And a rule that tells the agent to use a script or an MCP tool is not against that.
    fn holds_by_route(&self, scene: &Scene, rule: &Rule, form: &Form, run: &Run) -> bool {
        let is_recommended = |name: &str| {
            let words = format!("{} {}", rule.text, rule.spec.instead.as_deref().unwrap_or_default()).to_lowercase();
            words.match_indices(name).any(|(at, _)| stands_alone(&words, &(at..at + name.len())))
        };
        match run.route {
            Route::Direct | Route::Remote => true,
            Route::Equivalent => {
                let is_tool = scene.call.is_some_and(|call| call.command().is_none());
                let is_the_way_out = is_tool && is_recommended("mcp");
                (!form.subcommand.is_empty() || !is_tool && !form.args.is_empty()) && !is_the_way_out
            }
            Route::Script => {
                let is_an_act = !form.subcommand.is_empty() || !form.run.flags.is_empty() || self.0.input.is_some();
                let mut ways_in = scene.with_wrappers(run).skip(1);
                let is_the_rules_own = |way: &Run| {
                    let script = way.words().find(|word| *word != "run").unwrap_or(&way.program);
                    let is_file = way.written.contains('/') && is_recommended(&way.program);
                    is_file || is_recommended(script.rsplit('/').next().unwrap_or(script))
                };
                is_an_act && !self.0.has_shape() && !self.0.exact && !ways_in.any(is_the_rules_own)
            }
        }
    }

    /// `None` if the run has the form, but not the matcher's shape or `message`.
    fn finding(&self, scene: &Scene, form: &Form, number: usize) -> Option<Finding> {
        let run = &scene.effects.runs[number];
        let shape = shape::matched(self.0, scene, run)?;
        let as_written = [&form.subcommand[..], &self.0.flags, &form.args].concat();
        let shown = one_line(&[std::slice::from_ref(&run.program), &as_written].concat().join(" "), 80);
        if let Some(matcher) = &self.0.message {
            return message::finding(
                matcher,
                number,
                run,
                [&format!("the message of `{shown}`"); 3].map(String::as_str),
            );
        }
        let mut names = if as_written.is_empty() {
            vec![vec![run.program.clone()], vec![form.run.program.clone()]]
        } else {
            let bare_flags = form.run.flags.iter().map(|flag| flag.name.trim_start_matches('-').to_owned());
            vec![as_written, form.subcommand.iter().cloned().chain(bare_flags).chain(form.args.clone()).collect()]
        };
        // To ask for a command is not to ask for it in the wrong shape.
        if !shape.is_empty() {
            names = self.0.piped_to.iter().chain(&*self.0.env).map(|part| vec![part.clone()]).collect();
        }
        let route = match (run.route, run.wrapper.and_then(|wrapper| scene.effects.runs.get(wrapper))) {
            (Route::Script, Some(way)) => {
                let words: Vec<&str> = [way.written.as_str()].into_iter().chain(way.words().take(2)).collect();
                format!(" through `{}`", one_line(&words.join(" "), 80))
            }
            _ => String::new(),
        };
        let verb = if run.route == Route::Equivalent { "does the same as" } else { "runs" };
        Some(Finding {
            what: format!("{verb} `{shown}`{shape}{route}"),
            span: Some(run.span.clone()),
            site: Site::Run(number),
            names,
            is_run: true,
            ..Finding::default()
        })
    }
}
