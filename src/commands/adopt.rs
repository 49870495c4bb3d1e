use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_core::text::{count, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::adopt::{self, Line};
use twiceshy_rules::keep::{Authority, Fate, Terms, keep};
use twiceshy_store::rules::changes;

use super::{Changing, Reach, show_check};
use crate::context::Context;
use crate::{ui, worker};
use twiceshy_store::config::{Config, Provider};
use twiceshy_store::history::History;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// Instruction files; those at the top of this project when left out
    files: Vec<PathBuf>,
    /// Put the checks in force without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let project = &context.project;
    let paths = match args.files.is_empty() {
        true => adopt::instruction_files(&project.root),
        false => args.files.iter().map(|file| twiceshy_judge::absolute(&context.cwd, file)).collect(),
    };
    let book = context.rulebook();
    let outdated = adopt::outdated(project, book.in_force());
    ensure!(
        !paths.is_empty() || !outdated.is_empty(),
        "this project has no CLAUDE.md, AGENTS.md, GEMINI.md, .claude/rules or Cursor rules. Name a file, as in `twiceshy adopt docs/style.md`."
    );
    let name = |path: &PathBuf| path.strip_prefix(&project.root).unwrap_or(path).display().to_string();
    let mut files: Vec<(String, Vec<Line>)> =
        paths.iter().map(|path| Ok((name(path), adopt::read(path, project)?))).collect::<Result<_>>()?;

    let config = Config::load(context.home())?;
    if config.extractor.provider != Provider::None && !args.mode.dry_run {
        let history = History::open(context.home())?;
        let extractor = worker::extractor(&history, &config);
        if let Err(error) =
            files.iter_mut().flat_map(|(_, lines)| lines).try_for_each(|line| line.extract(&extractor, project))
        {
            ui::warn(&format!("{error:#}. The remaining lines were read without it."));
        }
    }

    let rules = || files.iter().flat_map(|(_, lines)| lines).flat_map(|line| &line.rules);
    if !args.mode.json {
        show(&files, &outdated);
    }
    let has_work = rules().next().is_some() || !outdated.is_empty();
    let go_ahead = has_work
        && !args.mode.dry_run
        && (args.yes || ui::confirm(&format!("Put {} in force?", count(rules().count(), "check")), true)?);
    let mut new = Vec::new();
    if go_ahead {
        for source in &outdated {
            changes::write(project, &source.file, None, "its line in the instruction file changed")?;
        }
        let terms = Terms { scope: args.reach.scope(), authority: Authority::Other, why: "adopted", dry_run: false };
        for rule in rules() {
            let kept = keep(project, rule.clone(), &terms)?;
            match kept.fate {
                Fate::New | Fate::Strengthened => new.push(kept.source.rule.id),
                Fate::Overruled => ui::warn(&format!("\"{}\": {}", one_line(&rule.text, 60), kept.announcement())),
                Fate::Known => {}
            }
        }
    }
    if args.mode.json {
        let describe = |file: &str, line: &Line| {
            let rules: Vec<_> = line.rules.iter().map(|rule| json!({ "action": rule.action, "match": rule.spec.matchers, "examples": rule.spec.examples })).collect();
            json!({ "file": file, "line": line.number, "text": line.text, "rules": rules, "partial": line.partial })
        };
        let lines: Vec<_> =
            files.iter().flat_map(|(file, lines)| lines.iter().map(|line| describe(file, line))).collect();
        return ui::json(
            &json!({ "lines": lines, "added": new, "outdated": outdated.iter().map(|source| &source.rule.id).collect::<Vec<_>>() }),
        );
    }
    if go_ahead {
        say!(
            "{} now in force{}. To undo one: twiceshy rule disable ID",
            count(new.len(), "new rule"),
            if new.is_empty() { String::new() } else { format!(": {}", new.join(", ")) }
        );
    }
    args.mode.say_if_dry();
    Ok(())
}

fn show(files: &[(String, Vec<Line>)], outdated: &[&ScopedRule]) {
    for (file, lines) in files {
        let (held, prose): (Vec<&Line>, Vec<&Line>) = lines.iter().partition(|line| !line.rules.is_empty());
        for line in &held {
            say!("{} {}", ui::bold(format_args!("{file}:{}", line.number)), one_line(&line.text, 200));
            for rule in &line.rules {
                say!("  {:<6} {}", ui::action(rule.action), rule.id);
                show_check(rule);
            }
            if line.partial {
                say!("  {}", ui::dim("The rest of the line stays prose."));
            }
        }
        say!(
            "{}: {} can be checked; {} prose{}",
            ui::bold(file),
            count(held.len(), "line"),
            if prose.len() == 1 { "1 stays".to_owned() } else { format!("{} stay", prose.len()) },
            if prose.is_empty() { "." } else { ":" }
        );
        prose
            .iter()
            .for_each(|line| say!("{}", ui::dim(format_args!("  {:>4}  {}", line.number, one_line(&line.text, 100)))));
    }
    for source in outdated {
        say!(
            "The line behind {} has changed, so the rule goes: {}",
            ui::bold(&source.rule.id),
            one_line(&source.rule.text, 100)
        );
    }
}
