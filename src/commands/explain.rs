use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use twiceshy_core::event::{Agent, Call, Op};
use twiceshy_core::text::listed;
use twiceshy_core::verdict::Place;
use twiceshy_judge::{Subject, effects};
use twiceshy_learn::explain::{Explanation, explain};
use twiceshy_recall::catalogue::Catalogue;
use twiceshy_recall::rank::{Fit, MAX_ITEMS, rank};
use twiceshy_store::Disk;
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::cache::{Check, Compiled};

use super::Report;
use crate::context::Context;
use crate::ui;

/// The agents' tools that run commands and change files.
const OWN_FORM: &str =
    "bash exec exec_command terminal run_shell_command write write_file edit multiedit replace patch apply_patch";

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("subject").required(true)))]
pub(crate) struct Args {
    /// A shell command, as one argument in quotes. It is never run
    #[arg(group = "subject")]
    command: Option<String>,
    /// A file that would be written
    #[arg(long, group = "subject", value_name = "PATH")]
    write: Option<PathBuf>,
    /// Another tool, by the agent's name for it
    #[arg(long, group = "subject", value_name = "NAME")]
    tool: Option<String>,
    /// The agent's final message
    #[arg(long, group = "subject", value_name = "TEXT")]
    reply: Option<String>,
    /// A prompt, to see which rules and facts it would bring up
    #[arg(long, group = "subject", value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The file's text, or the tool's input; `-` reads it from stdin
    #[arg(long, conflicts_with_all = ["command", "reply", "prompt"], value_name = "TEXT", allow_hyphen_values = true)]
    content: Option<String>,
    /// The agent that makes the call
    #[arg(long, default_value = "claude-code")]
    agent: Agent,
    #[command(flatten)]
    report: Report,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    if let Some(prompt) = &args.prompt {
        return recalled(context, prompt, args.report);
    }
    let mut content = args.content.clone().unwrap_or_default();
    if content == "-" {
        content.clear();
        std::io::stdin().read_to_string(&mut content)?;
    }
    let call = match (&args.command, &args.write, &args.tool) {
        (Some(command), ..) if command.trim().is_empty() => {
            bail!("the command is empty. Try `twiceshy explain \"npm install\"`.")
        }
        (Some(command), ..) => Some(Call::shell(command)),
        (_, Some(path), _) => Some(Call::write(path, content)),
        (.., Some(tool)) if listed(OWN_FORM, &tool.to_lowercase()) => {
            bail!(
                "give a shell command as the argument, and an edit with --write PATH --content TEXT. --tool is for other tools."
            )
        }
        (.., Some(tool)) => Some(Call { tool: tool.clone(), op: Op::Other { input: content } }),
        _ => None,
    };
    let disk = Disk::new(&context.project, Some(args.agent), None);
    let mut compiled = Compiled::open(&context.project, Check::EveryFile);
    compiled.notes.problems.iter().for_each(|problem| ui::warn(problem));
    let subject = || match &call {
        Some(call) => Subject::Call { call, cwd: &context.cwd },
        None => Subject::Finish { reply: args.reply.as_deref().unwrap_or_default() },
    };
    let book = Rulebook::load(&context.project);
    let Explanation { verdict, fate, set_aside } =
        explain(&context.project, &mut compiled, &book.rules, args.agent, subject)?;
    let (decision, meaning) = fate.words();
    if args.report.json {
        let hits = verdict.hits.iter().map(|hit| json!({ "rule": hit.rule().id, "action": hit.action(), "scope": hit.source.scope, "text": hit.rule().text, "findings": hit.findings }));
        return ui::json(
            &json!({ "decision": decision, "hits": hits.collect::<Vec<_>>(), "set_aside": set_aside.iter().map(|(source, why)| json!({ "rule": source.rule.id, "scope": source.scope, "why": why })).collect::<Vec<_>>(), "loosens": verdict.loosens, "unjudged": verdict.unjudged }),
        );
    }

    say!("{}: {meaning}", ui::bold(decision));
    verdict.unjudged.iter().for_each(|limit| say!("It is not judged, because {limit}."));
    verdict.loosens.iter().for_each(|what| say!("Only the user may {}.", ui::plain(what)));
    for hit in &verdict.hits {
        say!(
            "\n{} {} ({}): {}",
            ui::action(hit.action()),
            ui::bold(&hit.rule().id),
            hit.source.owner(),
            ui::plain(hit.rule().instruction())
        );
        for finding in hit.findings.iter().take(5) {
            say!("  {}", ui::plain(&finding.what));
            let in_command = finding
                .span
                .as_ref()
                .zip(args.command.as_ref())
                .filter(|(span, command)| command.get((*span).clone()).is_some());
            if let Some(place) = finding.place.clone().or(in_command.map(|(span, command)| Place::of(command, span))) {
                ui::underline(&place.source, place.column, place.end_column);
            }
        }
    }
    for (source, why) in &set_aside {
        say!("\n{}", ui::dim(format_args!("The {} rule {} also matches, but {why}.", source.owner(), source.rule.id)));
    }
    if let Some(found) =
        call.as_ref().filter(|_| verdict.hits.is_empty()).and_then(|call| effects(call, &context.cwd, &disk).ok())
    {
        found.runs.iter().take(20).for_each(|run| {
            say!(
                "  {} {}",
                ui::dim("runs   "),
                ui::plain(
                    [run.program.as_str()]
                        .into_iter()
                        .chain(run.words().take(3))
                        .chain(run.flags.iter().take(5).map(|flag| flag.name.as_str()))
                        .collect::<Vec<_>>()
                        .join(" ")
                )
            )
        });
        found
            .changes
            .iter()
            .take(20)
            .for_each(|change| say!("  {} {}", ui::dim("changes"), ui::plain(change.path.display())));
    }
    Ok(())
}

fn recalled(context: &Context, prompt: &str, report: Report) -> Result<()> {
    let (project, model) = (&context.project, context.model()?);
    let mut compiled = Compiled::open(project, Check::EveryFile);
    let catalogue =
        match Catalogue::open(project, &compiled, model.as_ref()).filter(|catalogue| !catalogue.lacks_vectors()) {
            Some(catalogue) => catalogue,
            None => Catalogue::build(project, &mut compiled, model.as_ref(), usize::MAX)?,
        };
    let fits = rank(&catalogue, prompt, model.as_ref())?;
    let mut rows = Vec::new();
    for (place, &Fit { number, words, meaning, score }) in
        fits.iter().enumerate().take(if report.json { usize::MAX } else { 2 * MAX_ITEMS })
    {
        let (item, is_shown) = (catalogue.item(number)?, place < MAX_ITEMS && score >= 1.0);
        rows.push(json!({ "id": item.id, "text": item.text, "shown": is_shown, "score": score, "words": words, "meaning": meaning }));
        if !report.json && score > 0.0 {
            let parts = format!(
                "(words {words:.1}{})",
                meaning.map(|meaning| format!(", meaning {meaning:.2}")).unwrap_or_default()
            );
            say!(
                "{} {score:.2} {} {}",
                if is_shown { "shown" } else { "     " },
                ui::plain(&item.text),
                ui::dim(parts)
            );
        }
    }
    if report.json {
        return ui::json(&json!({ "items": rows }));
    }
    say!("The best {MAX_ITEMS} with a score of 1 or more are shown, once in a conversation.");
    Ok(())
}
