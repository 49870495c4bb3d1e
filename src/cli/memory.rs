//! `twiceshy memory`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::memory::{Added, Forgotten, LayerPart};
use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{count, one_line, shell_word, tokens};
use twiceshy_memory::describe::Description;
use twiceshy_memory::facts::{FactDraft, StoredFact, announcement};
use twiceshy_store::{clock, files};

use super::options::{Changing, Reach, Report};
use super::{editor, prompt, share};
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print the layers as an agent gets them, with each part's source and cost
    Show(Report),
    /// List the automatic memory by type
    List {
        /// Only user, feedback, project or reference
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<Kind>,
        #[command(flatten)]
        report: Report,
    },
    /// Remember a fact
    Add(Add),
    /// Delete a fact, also from the stored conversations, and print how to add it again
    Forget {
        /// As `memory list` shows it
        key: String,
        /// The one for every project, where this project has a fact with that key too
        #[arg(long)]
        global: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Bring back a fact that was replaced
    Restore {
        /// The key that it had
        key: String,
        /// The one for every project, where this project has one with that key too
        #[arg(long)]
        global: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Move a fact into the repository, for the whole team
    Share {
        /// As `memory list` shows it
        key: String,
        /// The one for every project, where this project has a fact with that key too
        #[arg(long)]
        global: bool,
        #[command(flatten)]
        options: share::Options,
    },
    /// Take a fact out of the repository, and keep it as your own
    Unshare {
        /// As `memory list` shows it
        key: String,
        #[command(flatten)]
        changing: Changing,
    },
    /// Open the memory in $VISUAL or $EDITOR
    Edit {
        #[command(flatten)]
        reach: Reach,
        #[command(flatten)]
        changing: Changing,
    },
    /// Write or update a short part of AGENTS.md from the manifests, README and git log
    Init {
        /// Ask nothing
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        changing: Changing,
    },
}

#[derive(clap::Args)]
pub(super) struct Add {
    /// Such as "The staging database is called orion."
    #[arg(required = true)]
    fact: Vec<String>,
    /// user, feedback, project or reference; guessed when left out
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<Kind>,
    /// What it is about. It replaces the fact that has this key, unless you wrote that into the file
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Show(report) => show(app, report),
        Command::List { kind, report } => list(app, kind, report),
        Command::Add(args) => add(app, &args),
        Command::Forget { key, global, changing } => forget(app, &key, Reach { global }, changing),
        Command::Restore { key, global, changing } => {
            let restored = app.restore_fact(&key, Reach { global }.scope(), changing.mode())?;
            changing.show(json::fact(&restored.fact), || say!("{}", ui::plain(announcement(&restored))))
        }
        Command::Share { key, global, options } => share::fact(app, &key, Reach { global }.scope(), &options),
        Command::Unshare { key, changing } => share::unshare_fact(app, &key, changing),
        Command::Edit { reach, changing } => edit(app, reach, changing),
        Command::Init { yes, changing } => init(app, yes, changing),
    }
}

fn show(app: &App, report: Report) -> Result<()> {
    let layers = app.memory_layers();
    let data = json::list(&layers, |LayerPart { part, loaded_by }| {
        json!({
            "layer": part.layer,
            "source": part.source.to_string_lossy(),
            "tokens": tokens(&part.text),
            "loaded_by": loaded_by,
            "text": part.text,
        })
    });
    report.show(data, || {
        for LayerPart { part, loaded_by } in &layers {
            let mut cost = format!("{}, {}", part.layer, count(tokens(&part.text), "token"));
            if !loaded_by.is_empty() {
                let agents: Vec<&str> = loaded_by.iter().map(|agent| agent.as_str()).collect();
                cost += &format!("; loaded by {} without the hook", agents.join(", "));
            }
            say!("{} {}\n{}\n", ui::bold(part.source.display()), ui::dim(format!("({cost})")), ui::plain(&part.text));
        }
        match layers.iter().map(|layer| tokens(&layer.part.text)).sum() {
            0 => say!("There is no memory yet. Start with `twiceshy memory init`, or `twiceshy memory add \"FACT\"`."),
            total => say!("About {} in all. Where two parts disagree, the later one holds.", count(total, "token")),
        }
    })
}

fn list(app: &App, kind: Option<Kind>, report: Report) -> Result<()> {
    let mut all = app.facts()?;
    all.retain(|held| kind.is_none_or(|kind| held.fact.kind == kind));
    all.sort_by_key(|held| held.fact.kind);
    let data = json::list(&all, |held| {
        json::with(json::fact(&held.fact), json!({ "scope": held.scope, "expired": held.is_expired() }))
    });
    report.show(data, || {
        if all.is_empty() {
            ui::note(
                "Nothing is remembered yet. Tell your agent \"Remember that …\", or run: \
                 twiceshy memory add \"FACT\"",
            );
        }
        for group in all.chunk_by(|a, b| a.fact.kind == b.fact.kind) {
            say!("{}", ui::bold(group[0].fact.kind));
            group.iter().for_each(show_fact);
        }
    })
}

fn show_fact(held: &StoredFact) {
    let undated = if held.scope == Scope::Team { "the team's" } else { "by hand" };
    let mut notes = held.fact.at.map_or(undated.into(), |at| clock::local_date(at).to_string());
    if held.scope == Scope::Global {
        notes += ", every project";
    }
    if held.is_expired() {
        notes += ", expired";
    }
    say!("  {}: {} {}", ui::plain(&held.fact.key), one_line(&held.fact.text, 200), ui::dim(format!("({notes})")));
}

fn add(app: &App, args: &Add) -> Result<()> {
    let draft = FactDraft { fact: args.fact.join(" "), key: args.key.clone(), kind: args.kind };
    let (fact, words) = match app.add_fact(&draft, &args.fact, args.reach.scope(), args.changing.mode())? {
        Added::New(stored) => (json::fact(&stored.fact), announcement(&stored)),
        Added::Known(fact) => (json::fact(&fact), "That is already remembered.".into()),
    };
    args.changing.show(fact, || say!("{}", ui::plain(words)))
}

fn forget(app: &App, key: &str, reach: Reach, changing: Changing) -> Result<()> {
    let Forgotten { scope, facts } = app.forget_fact(key, reach.scope(), changing.mode())?;
    let flag = if scope == Scope::Global { " --global" } else { "" };
    changing.show(json!({ "forgotten": key, "facts": json::list(&facts, json::fact) }), || {
        say!("Forgot {}, with its earlier values and the sentences of conversations that state it.", ui::plain(key));
        for Fact { key, kind, text, at, .. } in &facts {
            let undo = if at.is_some() {
                format!("twiceshy memory add --key {} --type {kind}{flag} -- {}", shell_word(key), shell_word(text))
            } else {
                format!("put this back with `twiceshy memory edit{flag}`:\n# {key}\n{text}")
            };
            say!("Undo: {}", ui::plain(undo));
        }
    })
}

fn edit(app: &App, reach: Reach, changing: Changing) -> Result<()> {
    let memory = app.memory(reach.scope());
    let before = memory.text()?;
    let after = editor::edit("memory.md", &before, files::read_text)?;
    let is_changed = after != before;
    if is_changed && !changing.dry_run {
        memory.rewrite(&before, &after)?;
    }
    let data = json!({ "file": memory.file.to_string_lossy(), "changed": is_changed });
    changing.show(data, || say!("{}", if is_changed { "Saved." } else { "Nothing changed." }))
}

fn init(app: &App, yes: bool, changing: Changing) -> Result<()> {
    let Description { edit, lines } = app.describe_project(changing.mode())?;
    let changes = edit.changes() && !lines.is_empty();
    if changes && !changing.json {
        lines.iter().for_each(|line| say!("{}", ui::plain(line)));
    }
    if changes && !changing.dry_run {
        if !yes && prompt::is_interactive() && !prompt::confirm("Put this into AGENTS.md?", true)? {
            return Ok(());
        }
        edit.apply()?;
    }
    changing.show(json!({ "file": "AGENTS.md", "changed": changes, "lines": lines }), || {
        if !changes {
            say!("There is nothing to add to AGENTS.md.");
        } else if !changing.dry_run {
            say!("Written to AGENTS.md. What you write outside its markers is never touched.");
        }
    })
}
