//! What a stage is told: its instructions, which a team may replace, and its contract, which nobody can.

use anyhow::Result;
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{clip, tail, tokens};
use twiceshy_store::files;
use twiceshy_store::rules::cache::{Check, Compiled};

use crate::answer::FORMAT;
use crate::evidence::{CheckRun, Checks};
use crate::journal::Step;
use crate::layers::{Layer, LayerMap};
use crate::run::Run;
use crate::skills::Delivered;
use crate::stage::{Stage, names};
use crate::status;

/// By its first word a hook and the learner know that no person typed this.
const OPENING: &str = "[twiceshy] You are doing one stage of a workflow:";
const MAX_RULE_TOKENS: usize = 3000;
const MAX_PART_BYTES: usize = 60 << 10;
const MAX_OUTPUT_BYTES: usize = 4000;

pub(crate) struct Briefing {
    pub text: String,
    /// Where the instructions came from.
    pub template: String,
    pub inputs: Vec<&'static str>,
    pub rules: Vec<String>,
}

pub(crate) fn build(
    run: &Run,
    layers: &[Layer],
    checks: &Checks,
    check_runs: &[CheckRun],
    skills: &[Delivered],
) -> Result<Briefing> {
    let (stage, contract) = (run.state.stage, run.state.stage.contract());
    let teams = run.project.team_folder().join(format!("flow/prompts/{stage}.md"));
    let (template, instructions) = match teams.exists() {
        true => (teams.display().to_string(), files::read_text(&teams)?),
        false => ("built in".to_owned(), contract.prompt.to_owned()),
    };
    let mut text = format!("{OPENING} {stage}.\n\n{}\n", instructions.trim());
    let mut section = |title: &str, body: &str| {
        if !body.trim().is_empty() {
            text += &format!("\n## {title}\n\n{}\n", body.trim_end());
        }
    };
    section("The request", &fenced(&run.order.request));
    section("Your contract", &terms(run, layers, checks)?);
    let (rules, rule_lines): (Vec<_>, Vec<_>) = rules(run)?.into_iter().unzip();
    section("Rules of this project", &rule_lines.concat());
    skills.iter().for_each(|skill| section(&format!("Skill: {}", skill.name), &skill.text));

    let is_there =
        |input: &&Stage| run.state.route.contains(input) && run.folder.join(input.contract().artefact).exists();
    let inputs: Vec<&str> = contract.inputs.iter().filter(is_there).map(|input| input.contract().artefact).collect();
    for name in &inputs {
        section(name, &fenced(&files::read_text(&run.folder.join(name))?));
    }
    if stage >= Stage::Verification {
        section("The diff", &fenced(&run.diff()?));
    }
    let earlier =
        if stage >= Stage::Implementation && check_runs.is_empty() { status::check_runs(run)? } else { Vec::new() };
    let report = |check: &CheckRun| {
        let ending = check.exit_code.map_or("did not finish".into(), |code| format!("exited with {code}"));
        format!("`{}` {ending}:\n\n{}\n", check.command, fenced(tail(&check.output, MAX_OUTPUT_BYTES)))
    };
    section(
        "The checks, as the runtime last ran them",
        &check_runs.iter().chain(&earlier).map(report).collect::<String>(),
    );
    section("Why the work came back", run.state.reason.as_deref().unwrap_or_default());
    let feedback = run
        .entries()
        .iter()
        .filter(|entry| entry.step == Step::FeedbackGiven && entry.input["target"] == stage.to_string());
    section(
        "A person's feedback",
        &feedback.filter_map(|entry| entry.input["issue"].as_str()).map(fenced).collect::<String>(),
    );
    section("Your answer", FORMAT);
    Ok(Briefing { text, template, inputs, rules })
}

pub(crate) fn repair(stage: Stage, answer: &str, error: &str) -> String {
    format!(
        "{OPENING} {stage}.\n\nThe work is done, but you {error}. Change no file. Say the same again, in the right form.\n\n{}\n{FORMAT}\n",
        fenced(tail(answer, MAX_PART_BYTES))
    )
}

fn terms(run: &Run, layers: &[Layer], checks: &Checks) -> Result<String> {
    let edits = match layers {
        [] => "You may not create, change or delete any file. An edit is undone, and fails the stage.".to_owned(),
        _ => format!(
            "You may change files of {}, and of no other layer. Where another layer is wrong, report drift.",
            names(layers)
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
        let commands = names(checks.commands.iter().map(|command| format!("`{command}`")));
        lines.push(format!(
            "At Verification the runtime itself runs {commands}. What you say of tests counts for nothing."
        ));
    }
    let map = LayerMap::load(&run.project)?.unwrap_or_default();
    lines.extend(
        map.0
            .iter()
            .filter(|(_, globs)| !globs.is_empty())
            .map(|(layer, globs)| format!("{layer} is: {}", names(globs))),
    );
    Ok(lines.iter().map(|line| format!("- {line}\n")).collect())
}

/// Ids and lines. Where not all fit, those that share words with the request come first, and then the firmest.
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
    let mut spent = 0;
    let lines = all.iter().map(|source| (source.rule.id.clone(), format!("- {}\n", source.rule.instruction())));
    Ok(lines
        .take_while(|(_, line)| {
            spent += tokens(line);
            spent <= MAX_RULE_TOKENS
        })
        .collect())
}

/// With a fence that the text cannot close.
fn fenced(text: &str) -> String {
    let kept = clip(text, MAX_PART_BYTES);
    let fence = "`".repeat(kept.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!(
        "{fence}\n{}\n{fence}\n{}",
        kept.trim_end(),
        if kept.len() < text.len() { "(It is cut short here.)\n" } else { "" }
    )
}
