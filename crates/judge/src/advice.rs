//! Finds the events at which advice is due. Whether it is then said is for `pacing` to decide.

use twiceshy_core::rule::{CommandMatcher, Matcher, Moment, Rule, Spec};
use twiceshy_core::verdict::{Finding, Site, Timing};

use crate::data::List;
use crate::data::advice::{BEFORE_COMMITTING, COMMITTING, OPENING_A_PULL_REQUEST, PUSHING};
use crate::data::obligations::SUBAGENT_TOOLS;
use crate::keys::{Lookups, Posting};
use crate::matchers::{self, Commands, path, read, reply};
use crate::past::Reach;
use crate::scene::Scene;

/// The index files advice for every request under this key.
pub(crate) const TASK_KEY: &str = "task";
const SHIPPING: [Moment; 3] = [Moment::Commit, Moment::Push, Moment::PullRequest];

/// Refuses a moment that would never come.
pub(crate) fn validate(spec: &Spec) -> Result<(), (&'static str, String)> {
    if let Some(moment) = spec.moments_after().find(|own| matches!(own, Moment::Task | Moment::Finish)) {
        return Err(("after", format!("nothing can be said after {moment}; write `before: finish`")));
    }
    let entries =
        spec.moments_before().map(|own| ("before", own)).chain(spec.moments_after().map(|own| ("after", own)));
    for (key, moment) in entries {
        let Moment::Command(line) = moment else { continue };
        let meant = match line.to_lowercase().as_str() {
            "prompt" | "start" | "request" | "plan" | "tasks" => "task",
            "write" | "editing" | "edits" | "change" => "edit",
            "committing" | "commits" => "commit",
            "pushing" => "push",
            "stop" | "done" | "end" | "reply" | "finishing" => "finish",
            "merge" | "rebase" | "pull" | "tag" | "test" | "tests" | "build" | "lint" | "release" | "publish"
            | "deploy" => {
                return Err((
                    key,
                    format!("`{line}` is no moment; give the command, such as `git merge` or `npm test`"),
                ));
            }
            word => ["commit", "finish", "pull-request"]
                .into_iter()
                .find(|name| strsim::osa_distance(word, name) == 1)
                .unwrap_or(""),
        };
        if !meant.is_empty() {
            return Err((key, format!("`{line}` would be the name of a program; write `{meant}`")));
        }
        if matchers::is_compound(line) {
            return Err((key, format!("`{line}` is several commands; list each by itself")));
        }
        matchers::validate(&Matcher::Command(line.into())).map_err(|cause| (key, cause))?;
    }
    Ok(())
}

fn lines_of(moment: Moment<'_>) -> Vec<&str> {
    match moment {
        Moment::Commit => COMMITTING.iter().collect(),
        Moment::Push => PUSHING.iter().collect(),
        Moment::PullRequest => OPENING_A_PULL_REQUEST.iter().collect(),
        Moment::Command(line) => vec![line],
        Moment::Task | Moment::Edit | Moment::Finish => Vec::new(),
    }
}

/// The commands that usually come earlier in the turn in which the moment comes.
fn lines_leading_to(moment: Moment<'_>) -> Vec<&str> {
    let lists: &[List] = match moment {
        Moment::Commit => &[BEFORE_COMMITTING],
        Moment::Push => &[BEFORE_COMMITTING, COMMITTING],
        Moment::PullRequest => &[BEFORE_COMMITTING, COMMITTING, PUSHING],
        Moment::Finish => &[COMMITTING, PUSHING, OPENING_A_PULL_REQUEST],
        Moment::Task | Moment::Edit | Moment::Command(_) => &[],
    };
    lists.iter().flat_map(|list| list.iter()).collect()
}

fn commands(lines: Vec<&str>) -> Commands {
    Commands::triggers(lines.into_iter().map(CommandMatcher::from))
}

pub(crate) fn postings(Rule { spec, .. }: &Rule) -> Vec<Posting> {
    let lines = spec.moments_before().chain(spec.moments_after()).flat_map(lines_of);
    let mut postings = commands(lines.chain(spec.moments_before().flat_map(lines_leading_to)).collect()).postings();
    if spec.concerns_its_files() || spec.comes_before(Moment::Edit) {
        postings.extend(path::postings_under(read::KEY, &spec.paths));
    }
    if spec.concerns_its_files() || spec.is_reviewed() {
        postings.extend(path::postings(&spec.paths));
    }
    if concerns_delegated_work(spec) {
        postings.extend(subagent_tools().flat_map(|tool| matchers::postings(&Matcher::Tool(tool.into()))));
    }
    postings.extend(spec.is_reviewed().then(|| Posting::always(reply::KEY)));
    postings.extend(spec.comes_before(Moment::Task).then(|| Posting::always(TASK_KEY)));
    postings
}

pub(crate) fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
    // `command`, `read` and `tool` make the other lookups, which would cost the same again here.
    path::add_lookups(scene, lookups);
    reply::add_lookups(scene, lookups);
}

/// The most pressing one first.
pub(crate) fn findings(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    let mut findings = Vec::new();
    if scene.call.is_some() {
        findings.extend(rule.spec.remind.iter().flat_map(|matcher| matchers::findings(matcher, scene, rule)));
        findings.extend(at_a_read(scene, rule));
        findings.extend(at_a_change(scene, rule));
        findings.extend(at_commands(scene, rule));
        findings.extend(at_a_delegation(scene, rule));
    } else if scene.reply.is_some() && is_review_due(scene, rule) {
        let what = "the turn changed what it is about".into();
        findings.push(Finding { what, timing: Timing::Review, ..Finding::default() });
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.timing));
    findings
}

/// Agents read a file before they edit it.
fn at_a_read(scene: &Scene, rule: &Rule) -> Option<Finding> {
    if !rule.spec.concerns_its_files() && !rule.spec.comes_before(Moment::Edit) {
        return None;
    }
    let number = scene.effects.reads.iter().position(|read| scene.is_file_in_scope(rule, &read.path))?;
    Some(Finding { timing: Timing::Ahead, ..read::finding(scene, number) })
}

fn subagent_tools() -> impl Iterator<Item = &'static str> {
    SUBAGENT_TOOLS.iter().map(|(tool, _)| *tool)
}

/// Whether it is about work that a subagent may do from start to end.
fn concerns_delegated_work(spec: &Spec) -> bool {
    spec.moments_before().chain(spec.moments_after()).any(|own| !matches!(own, Moment::Task | Moment::Command(_)))
}

/// The agent answers for what a subagent does, and will come to none of the moments itself.
fn at_a_delegation(scene: &Scene, rule: &Rule) -> Option<Finding> {
    let call = scene.call.filter(|call| subagent_tools().any(|tool| tool == call.tool))?;
    let names_its_files = || {
        let words = call
            .texts()
            .into_iter()
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "\\\"'`,:;()".contains(c)));
        let mut paths = words.filter(|word| word.contains(['/', '.'])).map(|word| word.trim_end_matches('.'));
        paths.any(|path| scene.is_file_in_scope(rule, &scene.world.root().join(path)))
    };
    (concerns_delegated_work(&rule.spec) && (rule.spec.paths.is_empty() || names_its_files())).then(|| Finding {
        what: "hands work to a subagent".into(),
        timing: Timing::Ahead,
        ..Finding::default()
    })
}

fn at_a_change(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    let Some((number, _)) = scene.changes_in_scope(rule).next() else { return Vec::new() };
    let spec = &rule.spec;
    let timings = [
        (Timing::Before, spec.comes_before(Moment::Edit)),
        (Timing::After, spec.moments_after().any(|own| own == Moment::Edit)),
        (Timing::Along, spec.concerns_its_files()),
        (Timing::Early, spec.comes_before(Moment::Finish)),
    ];
    let finding = |(timing, _)| Finding { timing, ..path::finding(scene, number, "changes") };
    timings.into_iter().filter(|(_, holds)| *holds).map(finding).collect()
}

fn at_commands(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    if scene.effects.runs.is_empty() {
        return Vec::new();
    }
    let spec = &rule.spec;
    let timings = [
        (Timing::Before, spec.moments_before().flat_map(lines_of).collect()),
        (Timing::After, spec.moments_after().flat_map(lines_of).collect()),
        (Timing::Early, spec.moments_before().flat_map(lines_leading_to).collect()),
    ];
    let finding = |(timing, lines)| {
        let commands = commands(lines);
        let (number, run) = scene.effects.runs.iter().enumerate().find(|(_, run)| commands.include(run))?;
        let what = format!(
            "runs `{}`",
            [run.program.as_str()].into_iter().chain(run.words().take(2)).collect::<Vec<_>>().join(" ")
        );
        Some(Finding { what, timing, span: Some(run.span.clone()), site: Site::Run(number), ..Finding::default() })
    };
    let findings: Vec<Finding> = timings.into_iter().filter_map(finding).collect();
    let concerns_the_work = || {
        spec.paths.is_empty()
            || scene.changes_in_scope(rule).next().is_some()
            || has_changed_its_files(scene, rule, Reach::Conversation)
    };
    if !findings.is_empty() && concerns_the_work() { findings } else { Vec::new() }
}

fn has_changed_its_files(scene: &Scene, rule: &Rule, reach: Reach) -> bool {
    scene.past.has_changed(scene.world, reach, |path| scene.is_file_in_scope(rule, path))
}

/// A turn that only ships earlier work finishes that work too.
fn is_review_due(scene: &Scene, rule: &Rule) -> bool {
    let has_shipped = || {
        let shipping = commands(SHIPPING.into_iter().flat_map(lines_of).collect());
        let mut calls = scene.past.calls(scene.world, Reach::Turn).filter(|past| !past.only_looks());
        calls.any(|past| past.effects().runs.iter().any(|run| shipping.include(run)))
    };
    rule.spec.is_reviewed()
        && (has_changed_its_files(scene, rule, Reach::Turn)
            || rule.spec.comes_before(Moment::Finish) && rule.spec.paths.is_empty() && has_shipped())
}
