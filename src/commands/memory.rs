use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use twiceshy_agents::claude_code::ClaudeCode;
use twiceshy_agents::{ADAPTERS, Adapter};
use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{count, one_line, shell_word, tokens};
use twiceshy_learn::capture::Said;
use twiceshy_learn::facts::{self, Draft};
use twiceshy_recall::describe;
use twiceshy_recall::layers::{Layers, Loaded, Part};
use twiceshy_store::config::{Config, Provider};
use twiceshy_store::memory::{Held, KEPT_DAYS, Memory, Occasion};
use twiceshy_store::{files, outbox, speaker};

use super::{Changing, Reach, Report};
use crate::context::{self, Context};
use crate::{editor, ui};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the five layers as an agent gets them, with each part's source and cost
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
    /// Forget a fact. It can be restored for 30 days
    Forget {
        /// As `memory list` shows it
        key: String,
        /// The one for every project, where this project has a fact with that key too
        #[arg(long)]
        global: bool,
        /// Delete it at once, with its earlier values
        #[arg(long)]
        purge: bool,
        #[command(flatten)]
        mode: Changing,
    },
    /// Bring back a fact that was replaced or forgotten
    Restore {
        /// The key that it had
        key: String,
        /// The one for every project, where this project has one with that key too
        #[arg(long)]
        global: bool,
        #[command(flatten)]
        mode: Changing,
    },
    /// Open the memory in $VISUAL or $EDITOR
    Edit {
        #[command(flatten)]
        reach: Reach,
        #[command(flatten)]
        mode: Changing,
    },
    /// Write or update a short part of AGENTS.md from the manifests, README and git log
    Init {
        /// Ask nothing
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        mode: Changing,
    },
}

#[derive(clap::Args)]
pub(crate) struct Add {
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
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Show(report) => show(context, report),
        Command::List { kind, report } => list(context, kind, report),
        Command::Add(args) => add(context, &args),
        Command::Forget { key, global, purge, mode } => forget(context, &key, global, purge, mode),
        Command::Restore { key, global, mode } => restore(context, &key, global, mode),
        Command::Edit { reach, mode } => edit(&Memory::new(&context.project, reach.scope()), mode),
        Command::Init { yes, mode } => init(context, yes, mode),
    }
}

pub(crate) fn fact_json(fact: &Fact) -> Value {
    json!({ "key": fact.key, "type": fact.kind, "text": fact.text, "date": fact.at.map(|at| files::local_date(at).to_string()) })
}

fn show(context: &Context, report: Report) -> Result<()> {
    let (project, environment) = (&context.project, context::environment(context.home()));
    let layers = Layers::load(project, &context.cwd, &ClaudeCode.folder(&environment));
    layers.problems.iter().for_each(|problem| ui::warn(problem));
    let loaded = ADAPTERS
        .iter()
        .map(|adapter| (adapter.agent(), adapter.instructions(&environment, &project.root, &context.cwd)));
    let loaded: Vec<_> = loaded.map(|(agent, own)| (agent, Loaded::of(own.files, own.follows_imports))).collect();
    let readers = |part: &Part| {
        loaded.iter().filter(|(_, own)| part.is_loaded(own)).map(|(agent, _)| agent.as_str()).collect::<Vec<_>>()
    };
    if report.json {
        let describe = |part: &Part| json!({ "layer": part.layer, "source": part.source.to_string_lossy(), "tokens": tokens(&part.text), "loaded_by": readers(part), "text": part.text });
        return ui::json(&layers.parts.iter().map(describe).collect::<Vec<_>>());
    }
    for part in &layers.parts {
        let by_itself = Some(readers(part).join(", "))
            .filter(|agents| !agents.is_empty())
            .map(|agents| format!("; loaded by {agents} without the hook"));
        let cost = format!("({}, {}{})", part.layer, count(tokens(&part.text), "token"), by_itself.unwrap_or_default());
        say!("{} {}\n{}\n", ui::bold(part.source.display()), ui::dim(cost), ui::plain(&part.text));
    }
    match layers.parts.iter().map(|part| tokens(&part.text)).sum() {
        0 => say!("There is no memory yet. Start with `twiceshy memory init`, or `twiceshy memory add \"FACT\"`."),
        total => say!("About {} in all. Where two parts disagree, the later one holds.", count(total, "token")),
    }
    Ok(())
}

fn list(context: &Context, kind: Option<Kind>, report: Report) -> Result<()> {
    let mut all = Memory::both(&context.project).iter().map(Memory::facts).collect::<Result<Vec<_>>>()?.concat();
    all.retain(|held| kind.is_none_or(|kind| held.fact.kind == kind));
    all.sort_by_key(|held| held.fact.kind);
    if report.json {
        let describe = |held: &Held| {
            let mut value = fact_json(&held.fact);
            (value["scope"], value["expired"]) = (json!(held.scope), json!(held.is_expired()));
            value
        };
        return ui::json(&all.iter().map(describe).collect::<Vec<_>>());
    }
    if all.is_empty() {
        ui::note(
            "Nothing is remembered yet. Tell your agent \"Remember that …\", or run: twiceshy memory add \"FACT\"",
        );
    }
    for group in all.chunk_by(|a, b| a.fact.kind == b.fact.kind) {
        say!("{}", ui::bold(group[0].fact.kind));
        for held in group {
            let date = held.fact.at.map_or("by hand".into(), |at| files::local_date(at).to_string());
            let notes =
                [(true, date.as_str()), (held.scope == Scope::Global, "every project"), (held.is_expired(), "expired")];
            let notes: Vec<&str> = notes.iter().filter(|note| note.0).map(|note| note.1).collect();
            say!(
                "  {}: {} {}",
                ui::plain(&held.fact.key),
                one_line(&held.fact.text, 200),
                ui::dim(format_args!("({})", notes.join(", ")))
            );
        }
    }
    Ok(())
}

fn add(context: &Context, args: &Add) -> Result<()> {
    let (project, draft) =
        (&context.project, Draft { fact: args.fact.join(" "), key: args.key.clone(), kind: args.kind });
    let is_agent = args.fact.iter().any(|words| speaker::agent_saying(project, words).is_some());
    let fact = if is_agent {
        draft.backed_by(&Said::find(&context.history()?, project, &draft.fact)?)?
    } else {
        draft.said_at(files::now())
    };
    let memory = Memory::new(project, args.reach.scope().min(facts::usual_scope(&fact)));
    let stored = memory.remember(&fact, Occasion::Now, args.mode.dry_run)?;
    let news = stored.as_ref().map(facts::announcement);
    news.iter().filter(|_| is_agent && !args.mode.dry_run).try_for_each(|line| outbox::post(project, line))?;
    args.mode.say_if_dry();
    match args.mode.json {
        true => ui::json(&fact_json(stored.as_ref().map_or(&fact, |stored| &stored.fact)))?,
        false => say!("{}", ui::plain(news.as_deref().unwrap_or("That is already remembered."))),
    }
    Ok(())
}

fn forget(context: &Context, key: &str, is_global: bool, purge: bool, mode: Changing) -> Result<()> {
    let [everywhere, here] = Memory::both(&context.project);
    let was_here = !is_global && here.forget(key, purge, mode.dry_run)?;
    let was_there = was_here || everywhere.forget(key, purge, mode.dry_run)?;
    ensure!(was_there, "no fact has the key `{key}`. `twiceshy memory list` shows them all.");
    mode.say_if_dry();
    let undo = format!(" Undo: twiceshy memory restore {}{}", shell_word(key), if was_here { "" } else { " --global" });
    match mode.json {
        true => ui::json(&json!({ "forgotten": key }))?,
        false => say!("{}", ui::plain(format_args!("Forgot {key}.{}", if purge { "" } else { &undo }))),
    }
    Ok(())
}

fn restore(context: &Context, key: &str, is_global: bool, mode: Changing) -> Result<()> {
    let [everywhere, here] = Memory::both(&context.project);
    let own = if is_global { None } else { here.restore(key, mode.dry_run)? };
    let restored = own.map_or_else(|| everywhere.restore(key, mode.dry_run), |own| Ok(Some(own)))?;
    let restored = restored.with_context(|| {
        format!("no fact with the key `{key}` was replaced or forgotten in the last {KEPT_DAYS} days.")
    })?;
    mode.say_if_dry();
    match mode.json {
        true => ui::json(&fact_json(&restored.fact))?,
        false => say!("{}", ui::plain(facts::announcement(&restored))),
    }
    Ok(())
}

fn edit(memory: &Memory, mode: Changing) -> Result<()> {
    let before = memory.text()?;
    let after = editor::edit("memory.md", &before, files::read_text)?;
    if after != before && !mode.dry_run {
        memory.rewrite(&before, &after)?;
    }
    mode.say_if_dry();
    match mode.json {
        true => ui::json(&json!({ "file": memory.file.to_string_lossy(), "changed": after != before }))?,
        false => say!("{}", if after == before { "Nothing changed." } else { "Saved." }),
    }
    Ok(())
}

fn init(context: &Context, yes: bool, mode: Changing) -> Result<()> {
    let config = Config::load(context.home())?;
    let history =
        (config.extractor.provider != Provider::None && !mode.dry_run).then(|| context.history()).transpose()?;
    let with_model = history
        .as_ref()
        .map(|history| describe::plan(&context.project, Some(&crate::worker::extractor(history, &config))));
    let description = match with_model {
        Some(Ok(description)) => description,
        other => {
            let plain = describe::plan(&context.project, None)?;
            other
                .and_then(Result::err)
                .inspect(|error| ui::warn(&format!("it is written without the model, because {error:#}")));
            plain
        }
    };
    let changes = description.edit.changes() && !description.lines.is_empty();
    description.lines.iter().filter(|_| changes && !mode.json).for_each(|line| say!("{}", ui::plain(line)));
    if changes && !mode.dry_run {
        if !yes && ui::is_interactive() && !ui::confirm("Put this into AGENTS.md?", true)? {
            return Ok(());
        }
        description.edit.apply()?;
    }
    mode.say_if_dry();
    match mode.json {
        true => ui::json(&json!({ "file": "AGENTS.md", "changed": changes, "lines": description.lines }))?,
        false if !changes => say!("There is nothing to add to AGENTS.md."),
        false if !mode.dry_run => say!("Written to AGENTS.md. What you write outside its markers is never touched."),
        false => {}
    }
    Ok(())
}
