//! Reads obligations: "run the tests before committing", "a change under packages/ needs a changeset".

use std::sync::LazyLock;

use twiceshy_core::rule::{Example, Matcher, Requirement, Task};
use twiceshy_core::text::listed;
use twiceshy_judge::pattern::{self, Regex};

use super::Check;
use super::lexicon::{FOLDERS, SUBCOMMANDS, TEST_PATHS, WORDLIKE_PROGRAMS, is_path};
use super::target::{is_program, sample_path};
use crate::grammar::limits::as_glob;

const LEAD: &str = r"(?:(?:always|you|we|must|should|needs?|to|first|please|also|make sure|ensure|that|don't forget|do not forget|remember|have) )*";
const PASSING: &str = r"(?:must |should |has to |have to |needs? to |is |are |all |still )*(?:pass(?:es|ed|ing)?|succeeds?|(?:be )?green)";
const CHANGING: &str = r"(?:(?:when|whenever|if|after|for|every time|each time|a|any|every|each|all|you|you've|we) )*(?:chang|edit|modif|touch|updat)\w*(?: (?:to|in|under|inside|anything|something|files?|code|a|any|the))*";

/// Each has the groups `what` and `when`, or `what` and `where`.
fn forms() -> Vec<String> {
    let what = r"(?:(?:re-?)?run(?:ning)? )?(?P<what>[^,]+?)";
    let place = r"(?P<where>[^ ,]+)(?: (?:folder|directory|files|code|changes?))*";
    vec![
        format!(
            r"(?:never|don't|do not) (?P<when>[^,]+?) (?:without|until|before|unless) (?:first |you've |you have |you )?{what}(?: first| {PASSING})?"
        ),
        format!(r"{LEAD}before (?P<when>[^,]+?)(?:, {LEAD}| {LEAD}run ){what}(?: first| {PASSING})?"),
        format!(
            r"{LEAD}(?:when|once) (?P<when>you're done|you are done|you finish|done|finished),? {LEAD}run (?P<what>[^,]+)"
        ),
        format!(
            r"{LEAD}{what}(?: {PASSING}| and make sure (?:they|it) {PASSING})?,? (?:before|prior to) (?P<when>[^,]+)"
        ),
        format!(
            r"{LEAD}run (?P<what>[^,]+?) (?P<when>after (?:every |each |any |making |you make |your )*(?:code )?(?:changes?|edits?|editing)|when you're done|when you are done|when done|at the end)"
        ),
        format!(
            r"(?:all )?(?:(?:tests|checks) (?:from|in) )?(?P<what>`[^`]+`) (?:must|has to|have to) (?:pass|succeed)(?P<when>)"
        ),
        format!(
            r"{CHANGING} {place},? {LEAD}(?:needs?|requires?|come with|include|add|update|edit|create|write|run)(?: add| update)? (?P<what>[^,]+?)(?: too| as well| before .*)?"
        ),
        format!(
            r"{LEAD}(?:add|update|create|include|write|run) (?P<what>[^,]+?) (?:when|whenever|if|after|for|every time) {CHANGING} {place}"
        ),
    ]
}

pub(super) fn find(plain: &str) -> Option<Check> {
    let lower = plain.to_lowercase();
    let cues = [
        "before", "prior", "after", "without", "until", "unless", "must", "has to", "need", "require", "when", "done",
        "chang", "edit", "the end",
    ];
    if !cues.iter().any(|cue| lower.contains(cue)) {
        return None;
    }
    static FORMS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| forms().iter().flat_map(|form| pattern::regex(&format!(r"\A{form}\z"), true)).collect());
    FORMS.iter().find_map(|form| {
        let found = form.captures(plain)?;
        let group = |name| found.name(name).map(|group| group.as_str());
        let mut base = Requirement::default();
        match (group("when"), group("where")) {
            (Some(moments), _) => {
                base.before = items(moments).map(moment).collect::<Option<Vec<_>>>()?.concat().into_iter().collect()
            }
            (_, place) => {
                let place = place?.trim_matches('`');
                base.when = as_glob(
                    Some(place).filter(|place| is_path(place) || listed(FOLDERS, place))?,
                    listed(FOLDERS, place),
                )
                .as_str()
                .into();
                base.before = [Requirement::FINISH, "git commit"].into_iter().collect();
            }
        }
        let needs = items(group("what")?).map(|item| need(item, &base, &lower)).collect::<Option<Vec<_>>>()?;
        Some(to_check(needs))
    })
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    let is_one_command = list.starts_with('`') && list.matches('`').count() == 2 && list.ends_with('`');
    let separators = if is_one_command { ["\n"; 2] } else { [" and ", " or "] };
    list.split(separators[0]).flat_map(move |part| part.split(separators[1]))
}

fn bare_words(phrase: &str, ignored: &str) -> String {
    phrase.split(' ').filter(|word| !listed(ignored, &word.to_lowercase())).collect::<Vec<_>>().join(" ")
}

/// The commands that wait, or `finish`.
fn moment(phrase: &str) -> Option<Vec<String>> {
    let words = bare_words(phrase, "you you're your i we a an any every each the always code changes anything work git making make creating create").to_lowercase();
    let has = |stems: &[&str]| stems.iter().any(|stem| words.contains(stem));
    let commands: &[&str] = match words.as_str() {
        "commit" | "commits" | "committing" | "commiting" => &["git commit"],
        "push" | "pushes" | "pushing" => &["git push"],
        "merge" | "merging" => &["git merge", "gh pr merge"],
        _ if words.ends_with("pr") || words.ends_with("prs") || has(&["pull request"]) => &["gh pr create"],
        _ if phrase.is_empty()
            || words.starts_with("after")
            || has(&["finish", "done", "complete", "stop", "end", "hand", "wrap"]) && words.split(' ').count() < 6 =>
        {
            &[Requirement::FINISH]
        }
        _ => return command(phrase.trim_start_matches("running ")).map(|command| vec![command]),
    };
    Some(commands.iter().map(|&command| command.to_owned()).collect())
}

fn command(phrase: &str) -> Option<String> {
    let line = phrase.trim_matches('`');
    let mut words = line.split(' ');
    let program = words.next()?;
    let is_quoted = line.len() < phrase.len();
    let is_known = is_program(program) || listed(WORDLIKE_PROGRAMS, program) || program.starts_with("./");
    let is_plain = words.all(|word| {
        is_quoted || listed(SUBCOMMANDS, word) || listed("typecheck verify vet", word) || word.contains(['-', ':', '/'])
    });
    ((is_known || is_quoted) && is_plain && !line.contains(['`', '&', '|', ';', '<', '('])).then(|| line.to_owned())
}

fn need(item: &str, base: &Requirement, sentence: &str) -> Option<Requirement> {
    let words =
        bare_words(item, "the a an all our your full whole unit suite new matching corresponding entry file run");
    let adds_file = !base.when.is_empty() && !sentence.contains("run ")
        || ["add ", "update "].iter().any(|verb| words.to_lowercase().starts_with(verb));
    let words = words
        .trim_start_matches("add ")
        .trim_start_matches("Add ")
        .trim_start_matches("update ")
        .trim_start_matches("Update ");
    let mut need = base.clone();
    match words.to_lowercase().trim_matches('`') {
        "changeset" | "changesets" => need.change = ".changeset/*.md".into(),
        "changelog" => need.change = "CHANGELOG*".into(),
        "readme" => need.change = "README*".into(),
        "test" | "tests" if adds_file => need.change = TEST_PATHS.split(' ').collect(),
        "docs" | "documentation" if adds_file => need.change = ["docs/", "*.md"].into_iter().collect(),
        path if adds_file && is_path(path) => need.change = as_glob(words.trim_matches('`'), false).as_str().into(),
        _ if adds_file => return None,
        "test" | "tests" => need.task = Some(Task::Test),
        "lint" | "linter" | "linters" | "linting" => need.task = Some(Task::Lint),
        "typecheck" | "type check" | "type-check" | "type checker" | "typechecker" | "type checks" => {
            need.task = Some(Task::Typecheck)
        }
        "format" | "formatter" => need.task = Some(Task::Format),
        "build" => need.task = Some(Task::Build),
        "clippy" => need.command = "cargo clippy".into(),
        _ => need.command = command(item.trim_start_matches("run "))?.as_str().into(),
    }
    Some(need)
}

fn to_check(needs: Vec<Requirement>) -> Check {
    let first = &needs[0];
    let edited = first.when.first().map_or_else(|| "src/example.rs".to_owned(), |glob| sample_path(glob));
    let gate = first
        .gated_commands()
        .next()
        .map_or_else(|| Example::reply("Done."), |command| command.to_string().as_str().into());
    let stop = Example { after: vec![Example::file(&edited, "")], ..gate };
    let fulfil = |need: &Requirement| match (need.change.first(), need.command.first(), need.task) {
        (Some(glob), ..) => Example::file(&sample_path(glob), ""),
        (_, Some(command), _) => command.as_str().into(),
        (.., task) => format!("make {}", task.unwrap_or(Task::Test)).as_str().into(),
    };
    let pass = Example { after: stop.after.iter().cloned().chain(needs.iter().map(fulfil)).collect(), ..stop.clone() };
    let what = first
        .change
        .first()
        .or(first.command.first())
        .map_or_else(|| first.task.unwrap_or(Task::Test).to_string(), |what| what.replace(".md", ""));
    let when = first.when.first().map_or_else(
        || format!("before {}", first.before[0].trim_start_matches("git ")),
        |place| format!("for {place}"),
    );
    let mut check = Check::new(&format!("{what} {when}"), needs.into_iter().map(Matcher::Require).collect(), stop);
    check.spec.examples.pass.push(pass);
    check
}
