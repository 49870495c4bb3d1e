//! What a stage is told: its instructions, which a team may replace, and its contract, which is fixed.

use anyhow::Result;
use serde_json::json;
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{clip, tail, tokens};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::secret_files::diff_without_them;
use twiceshy_store::{MASK, files, redact};

use crate::answer::FORMAT;
use crate::evidence::{CheckRun, Checks};
use crate::journal::Step;
use crate::layer::Layer;
use crate::layer_map::LayerMap;
use crate::run::Run;
use crate::skills::Delivered;
use crate::stage::Stage;
use crate::text::comma_separated;

/// The `[twiceshy]` tells the hook and the learner that no person typed this prompt.
const OPENING: &str = "[twiceshy] You are doing one stage of a workflow:";
const ABOUT_MASKS: &str = include_str!("../prompts/secrets.md");
const MAX_RULE_TOKENS: usize = 3000;
const MAX_PART_BYTES: usize = 60 << 10;
const MAX_OUTPUT_BYTES: usize = 4000;

pub(crate) struct Prompt {
    pub text: String,
    /// Where the instructions came from.
    pub template: String,
    /// The file names of the earlier stages' documents that the prompt includes.
    pub inputs: Vec<&'static str>,
    /// The ids of the rules that the prompt includes.
    pub rules: Vec<String>,
}

pub(crate) fn build(
    run: &Run,
    layers: &[Layer],
    checks: &Checks,
    check_runs: &[CheckRun],
    skills: &[Delivered],
) -> Result<Prompt> {
    let stage = run.state.stage;
    let (template, instructions) = instructions(run)?;
    let mut text = format!("{OPENING} {stage}.\n\n{}\n", instructions.trim());
    let mut section = |title: &str, body: &str| {
        if !body.trim().is_empty() {
            let body = redact(body.trim_end());
            text += &format!("\n## {title}\n\n{body}\n");
        }
    };
    section("The request", &fenced(&run.order.request));
    section("Your contract", &contract_terms(run, layers, checks)?);
    let (rules, rule_lines): (Vec<_>, Vec<_>) = rules(run)?.into_iter().unzip();
    section("Rules of this project", &rule_lines.concat());
    for skill in skills {
        section(&format!("Skill: {}", skill.name), &skill.text);
    }
    let inputs = input_artefacts(run);
    for name in &inputs {
        section(name, &fenced(&files::read_text(&run.folder.join(name))?));
    }
    if stage >= Stage::Verification {
        section("The diff", &fenced(&redact(&diff_without_them(&run.diff()?))));
    }
    if stage == Stage::Verification {
        let changes = run.changes_to_checks(&run.start.base, &run.worktree().tree()?)?;
        let lines: String = changes.iter().map(|change| format!("{change}\n")).collect();
        section("Changes to checks and tests: does the request call for each?", &fenced_unless_empty(&lines));
    }
    section("Ignored by git, and so moved out of the way", &fenced_unless_empty(&ignored_sources(run)?.join("\n")));
    section("The checks, as the runtime last ran them", &check_reports(run, check_runs)?);
    section("Why the work came back", run.state.reason.as_deref().unwrap_or_default());
    section("Questions that a person has answered", &run.questions_and_answers());
    section("A person's feedback", &feedback(run));
    section("What a person said when approving earlier stages", &approval_notes(run));
    if text.contains(MASK) {
        text += &format!("\n## Secrets\n\n{ABOUT_MASKS}");
    }
    text += &format!("\n## Your answer\n\n{FORMAT}\n");
    Ok(Prompt { text, template, inputs, rules })
}

/// The prompt that asks again for an answer that could not be read.
pub(crate) fn repair(stage: Stage, answer: &str, error: &str) -> String {
    let answer = fenced(tail(answer, MAX_PART_BYTES));
    format!(
        "{OPENING} {stage}.\n\n\
         The work is done, but you {error}. Change no file. Say the same again, in the right form.\n\n\
         {answer}\n{FORMAT}\n"
    )
}

/// Where the stage's instructions come from, and their text. The team's own file replaces the built-in one.
fn instructions(run: &Run) -> Result<(String, String)> {
    let stage = run.state.stage;
    let team_file = run.project.team_folder().join(format!("flow/prompts/{stage}.md"));
    if team_file.exists() {
        Ok((team_file.display().to_string(), files::read_text(&team_file)?))
    } else {
        Ok(("built in".to_owned(), stage.contract().prompt.to_owned()))
    }
}

/// The documents of earlier stages that this stage reads, as far as this run has written them.
fn input_artefacts(run: &Run) -> Vec<&'static str> {
    let on_route = run.state.stage.contract().inputs.iter().filter(|input| run.state.route.contains(input));
    on_route.map(|input| input.contract().artefact).filter(|name| run.folder.join(name).exists()).collect()
}

/// A stage that has run no checks itself is shown those of the last Verification, from Implementation on.
fn check_reports(run: &Run, own_runs: &[CheckRun]) -> Result<String> {
    let report = |check: &CheckRun| {
        format!("`{}` {}:\n\n{}\n", check.command, check.ending(), fenced(tail(&check.output, MAX_OUTPUT_BYTES)))
    };
    if own_runs.is_empty() && run.state.stage >= Stage::Implementation {
        return Ok(run.last_check_runs()?.iter().map(report).collect());
    }
    Ok(own_runs.iter().map(report).collect())
}

/// What the last Implementation wrote where git ignores it. A check that misses such a file does not say why.
fn ignored_sources(run: &Run) -> Result<Vec<String>> {
    let Some(gate) = run.latest(Step::GateEvaluated, Stage::Implementation) else { return Ok(Vec::new()) };
    Ok(gate.read::<Option<_>>(&gate.input["ignored_sources"])?.unwrap_or_default())
}

fn fenced_unless_empty(text: &str) -> String {
    if text.is_empty() { String::new() } else { fenced(text) }
}

/// Every issue that a person has raised for the current stage.
fn feedback(run: &Run) -> String {
    let stage = json!(run.state.stage);
    let mut text = String::new();
    for entry in run.entries() {
        if entry.step == Step::FeedbackGiven
            && entry.input["target"] == stage
            && let Some(issue) = entry.input["issue"].as_str()
        {
            text += &fenced(issue);
        }
    }
    text
}

fn approval_notes(run: &Run) -> String {
    let notes = run.notes().into_iter().filter(|note| note.decision.is_some());
    notes.map(|note| format!("On {}:\n{}", note.stage, fenced(&note.text))).collect()
}

fn contract_terms(run: &Run, layers: &[Layer], checks: &Checks) -> Result<String> {
    let edits = match layers {
        [] => "You may not create, change or delete any file. An edit is undone, and fails the stage.".to_owned(),
        _ => format!(
            "You may change files of {}, and of no other layer. Where another layer is wrong, report drift.",
            comma_separated(layers)
        ),
    };
    let mut lines = vec![
        format!(
            "Your artefact is {}. Give its text in your answer, and do not write it into the repository.",
            run.state.stage.contract().artefact
        ),
        edits,
        "Do this stage only. Do not commit, merge or push, leave .twiceshy/ alone, and never decide for a person."
            .to_owned(),
    ];
    if !checks.commands.is_empty() {
        let commands = comma_separated(checks.commands.iter().map(|command| format!("`{command}`")));
        lines.push(format!(
            "At Verification the runtime itself runs {commands}. What you say of tests counts for nothing."
        ));
    }
    let map = LayerMap::load(&run.project)?.unwrap_or_default();
    for (layer, globs) in map.0.iter().filter(|(_, globs)| !globs.is_empty()) {
        lines.push(format!("{layer} is: {}", comma_separated(globs)));
    }
    Ok(lines.iter().map(|line| format!("- {line}\n")).collect())
}

/// The id and the line of each rule that fits the budget.
///
/// Rules that share more words with the request come first. Among equals, rules that stop a call come first.
fn rules(run: &Run) -> Result<Vec<(String, String)>> {
    let mut all = Compiled::open(&run.project, Check::EveryFile).rules()?;
    all.retain(|source| {
        let agents = &source.rule.spec.agents;
        agents.is_empty() || agents.iter().any(|agent| agent.as_str() == run.order.executor)
    });
    let wanted = terms_of(&run.order.request);
    all.sort_by_cached_key(|source| {
        std::cmp::Reverse((terms_of(&source.rule.text).intersection(&wanted).count(), source.rule.action.stops()))
    });
    let (mut lines, mut spent) = (Vec::new(), 0);
    for source in &all {
        let line = format!("- {}\n", source.rule.instruction());
        spent += tokens(&line);
        if spent > MAX_RULE_TOKENS {
            break;
        }
        lines.push((source.rule.id.clone(), line));
    }
    Ok(lines)
}

/// Puts `text` in a code fence that is longer than any run of backticks in it, so that it cannot close the fence.
pub(crate) fn fenced(text: &str) -> String {
    let kept = clip(text, MAX_PART_BYTES);
    let longest_run = kept.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let note = if kept.len() < text.len() { "(It is cut short here.)\n" } else { "" };
    format!("{fence}\n{}\n{fence}\n{note}", kept.trim_end())
}
