//! Every event of real conversations through the hook, beside `cat` on the same payload. No command in them is run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::hook::own_hook;
use super::{Contender, race, rules};
use crate::Targets;
use crate::sandbox::{Sandbox, bash};
use crate::transcript::{Event, events, text_of};

/// Each conversation is played this often, and an event costs its median.
const ROUNDS: usize = 3;
const SCALING_ROUNDS: usize = 30;

/// Milliseconds for one event.
#[derive(Clone, Copy)]
struct Timing {
    cat: f64,
    hook: f64,
}

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let public = crate::workspace().join(crate::eval::PUBLIC_DATA);
    if public.join("transcripts").is_dir() {
        conversations(&public, targets)?;
    } else {
        println!("The public transcripts are not at {}, so they were not replayed.", crate::eval::PUBLIC_DATA);
    }
    scaling(targets)
}

fn conversations(public: &Path, targets: &mut Targets) -> Result<()> {
    let mut transcripts: Vec<_> = fs::read_dir(public.join("transcripts"))?.flatten().map(|own| own.path()).collect();
    transcripts.retain(|path| path.extension().is_some_and(|end| end == "jsonl"));
    transcripts.sort();
    let (mut rounds, mut kinds, mut rule_count) = (Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        let sandbox = Sandbox::new()?;
        rule_count = write_rules(&sandbox, &public.join("../sentences.jsonl"))?;
        let mut timings = Vec::new();
        kinds.clear();
        for (session, transcript) in transcripts.iter().enumerate() {
            commit_all(&sandbox)?;
            for event in events(transcript, None, &sandbox.project)? {
                timings.push(play(&sandbox, &session.to_string(), &event, timings.len() % 2 == 0)?);
                kinds.push(kind_of(&event));
            }
        }
        rounds.push(timings);
    }
    let median = |event: usize, part: fn(Timing) -> f64| percentile(rounds.iter().map(|own| part(own[event])), 50);
    let timings: Vec<Timing> = (0..kinds.len())
        .map(|event| Timing { cat: median(event, |own| own.cat), hook: median(event, |own| own.hook) })
        .collect();

    println!("{} events of {} real conversations, under {rule_count} rules", timings.len(), transcripts.len());
    let (total, slow) = (total_ratio(&timings), slow_ratio(&timings));
    let mean = timings.iter().map(|own| own.hook).sum::<f64>() / timings.len() as f64;
    targets.check(total <= 4.0, format!("in all: {total:.2} times cat (target 4), {mean:.2} ms an event"));
    targets.check(slow <= 20.0, format!("at the 99th percentile: {slow:.1} times cat (target 20)"));
    let mut by_kind = BTreeMap::<_, Vec<Timing>>::new();
    kinds.into_iter().zip(timings).for_each(|(kind, timing)| by_kind.entry(kind).or_default().push(timing));
    for (kind, own) in by_kind {
        let (total, slow) = (total_ratio(&own), slow_ratio(&own));
        println!(
            "         {kind:<22}{:>5} events {total:>6.2} times cat, {slow:>5.1} at the 99th percentile",
            own.len()
        );
    }
    Ok(())
}

/// Writes each sentence's draft as a rule, and as many made-up rules again. Returns how many there are.
fn write_rules(sandbox: &Sandbox, sentences: &Path) -> Result<usize> {
    let text = fs::read_to_string(sentences).with_context(|| format!("cannot read {}", sentences.display()))?;
    let mut drafts = 0;
    for line in text.lines() {
        let mut sentence: Value = serde_json::from_str(line)?;
        let Some(lesson) = sentence["draft"].as_object_mut().and_then(|draft| draft.remove("lesson")) else { continue };
        let rule = format!("---\n{}\n---\n{}\n", sentence["draft"], text_of(&lesson));
        sandbox.write(format!(".twiceshy/rules/{}.md", text_of(&sentence["id"])), &rule)?;
        drafts += 1;
    }
    rules::write(sandbox, drafts)?;
    // This also builds the index, which a user's hook does once for each change to the rules.
    let answer = sandbox.hook("PreToolUse", "first", bash("ls"))?;
    ensure!(answer.is_null(), "a rule does not load: {answer}");
    Ok(2 * drafts)
}

fn commit_all(sandbox: &Sandbox) -> Result<()> {
    sandbox.git(&["add", "--all"])?;
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]).map(drop)
}

fn play(sandbox: &Sandbox, session: &str, event: &Event, is_cat_first: bool) -> Result<Timing> {
    keep_file_in_step(sandbox, event)?;
    let input = sandbox.write("../payload.json", &sandbox.payload(event.name, session, event.fields.clone()))?;
    let mut cat = Contender { command: sandbox.command(crate::on_path("cat")?), input: input.clone() };
    let mut hook = Contender { command: own_hook(sandbox), input };
    Ok(if is_cat_first {
        Timing { cat: cat.once().millis, hook: hook.once().millis }
    } else {
        Timing { hook: hook.once().millis, cat: cat.once().millis }
    })
}

/// The files of that time are gone. An edit finds at least the text that it replaces, and a write leaves its file.
fn keep_file_in_step(sandbox: &Sandbox, event: &Event) -> Result<()> {
    let input = &event.fields["tool_input"];
    let path = Path::new(input["file_path"].as_str().unwrap_or_default());
    let Ok(path) = path.strip_prefix(&sandbox.project) else { return Ok(()) };
    if !path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git")) {
        return Ok(());
    }
    let text = fs::read_to_string(sandbox.project.join(path)).unwrap_or_default();
    let changed = match (event.name, input["content"].as_str(), input["old_string"].as_str()) {
        ("PreToolUse", _, Some(old)) if !text.contains(old) => format!("{text}{old}\n"),
        ("PostToolUse", _, Some(old)) => text.replacen(old, &text_of(&input["new_string"]), 1),
        ("PostToolUse", Some(content), _) => content.to_owned(),
        _ => return Ok(()),
    };
    sandbox.write(path, &changed).map(drop)
}

fn kind_of(event: &Event) -> &'static str {
    match (event.name, event.fields["tool_name"].as_str()) {
        ("PreToolUse", Some("Bash")) => "before a shell call",
        ("PreToolUse", Some("Edit" | "MultiEdit" | "Write" | "NotebookEdit")) => "before an edit",
        ("PreToolUse", _) => "before another tool",
        ("UserPromptSubmit", _) => "a prompt",
        ("SessionStart", _) => "a start",
        ("Stop", _) => "the end of a turn",
        _ => "after a call",
    }
}

fn total_ratio(timings: &[Timing]) -> f64 {
    timings.iter().map(|own| own.hook).sum::<f64>() / timings.iter().map(|own| own.cat).sum::<f64>()
}

fn slow_ratio(timings: &[Timing]) -> f64 {
    percentile(timings.iter().map(|own| own.hook / own.cat), 99)
}

fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

/// The end of a long turn, where no requirement is met and so each has to search all of it.
fn scaling(targets: &mut Targets) -> Result<()> {
    let sandboxes = [long_turn(200, 50)?, long_turn(2000, 5)?, long_turn(2000, 50)?];
    let mut contenders = Vec::new();
    for sandbox in &sandboxes {
        let ending = json!({ "last_assistant_message": "Done." });
        let answer = sandbox.hook("Stop", "long", ending.clone())?;
        ensure!(answer["decision"] == "block", "the requirements were not found to be unmet: {answer}");
        let input = sandbox.write("../payload.json", &sandbox.payload("Stop", "long", ending))?;
        contenders.push(Contender { command: own_hook(sandbox), input });
    }
    let contenders: [Contender; 3] = contenders.try_into().ok().context("there are three sandboxes")?;
    let [few_calls, few_rules, both] = race(SCALING_ROUNDS, contenders);
    println!("The end of a turn with 2,000 calls and 50 `require` rules: {:.1} ms", both.millis);
    for (what, fewer) in [("calls", few_calls), ("rules", few_rules)] {
        let ratio = both.millis / fewer.millis;
        targets.check(ratio <= 12.0, format!("ten times the {what}: {ratio:.1} times as long (target 12)"));
    }
    Ok(())
}

fn long_turn(calls: usize, rules: usize) -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    // The learner would still be at work in the next round.
    sandbox.write("../home/.twiceshy/config.toml", "[learn]\nautomatic = false\n")?;
    for number in 0..rules {
        let rule = format!("---\naction: block\nmatch:\n  - require: pnpm check-{number}\n---\nRun check {number}.\n");
        sandbox.write(format!(".twiceshy/rules/check-{number}.md"), &rule)?;
    }
    commit_all(&sandbox)?;
    sandbox.hook("UserPromptSubmit", "long", json!({ "prompt": "Go on." }))?;
    for number in 0..calls {
        let file = sandbox.project.join(format!("src/part{number}.ts"));
        let mut call = match number % 4 {
            0 => json!({ "tool_name": "Write", "tool_input": { "file_path": file, "content": "export {};\n" } }),
            1 => json!({ "tool_name": "Read", "tool_input": { "file_path": file } }),
            2 => bash(&format!("grep -rn part{number} src | head")),
            _ => bash(&format!("pnpm vitest run part{number} 2>&1 | tail -n 20")),
        };
        call["tool_use_id"] = number.to_string().into();
        sandbox.report_call("long", call)?;
    }
    Ok(sandbox)
}
