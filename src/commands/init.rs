use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use twiceshy_agents::{ADAPTERS, Adapter, hook_command};
use twiceshy_core::event::Agent;
use twiceshy_recall::model;
use twiceshy_store::config::{Config, DEFAULT_MODEL};

use super::{Changing, adopt, learn, warmup};
use crate::context::{self, Context};
use crate::install::{Entering, try_hook};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// claude-code, codex, gemini, hermes or openclaw; every one that is found when left out
    #[arg(long)]
    agent: Vec<Agent>,
    /// Ask nothing, and only install the hooks
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let environment = context::environment(context.home());
    let binary = context::binary()?;
    let adapters: Vec<&dyn Adapter> = match args.agent.as_slice() {
        [] => context::agents_in_use(&environment),
        named => ADAPTERS.iter().copied().filter(|own| named.contains(&own.agent())).collect(),
    };
    ensure!(
        !adapters.is_empty(),
        "no coding agent was found in your home directory. Name one, as in `twiceshy init --agent claude-code`."
    );

    // Everything is worked out first, so that one file that cannot be understood leaves them all untouched.
    let mut edits: Vec<Entering> = adapters
        .iter()
        .flat_map(|adapter| adapter.settings(&environment))
        .map(|settings| Entering::plan(settings, &binary))
        .collect::<Result<_>>()?;
    edits.retain(Entering::changes);
    let titles = adapters.iter().map(|adapter| adapter.title()).collect::<Vec<_>>().join(", ");
    let paths: Vec<String> = edits.iter().map(|edit| edit.settings.path.display().to_string()).collect();
    if !args.mode.dry_run {
        if !edits.is_empty()
            && !args.yes
            && !ui::confirm(&format!("This changes:\n  {}\nSet up {titles}?", paths.join("\n  ")), true)?
        {
            return Ok(());
        }
        edits.iter().try_for_each(|edit| edit.apply(context.home()))?;
        let tried = adapters.iter().try_for_each(|adapter| try_hook(*adapter, &hook_command(adapter.agent(), &binary)));
        tried.context(
            "the hooks are installed and do not work. Move the binary to a plainer path, and run `twiceshy init` again",
        )?;
    }
    let steps = |adapter: &&dyn Adapter| {
        let title = adapter.title();
        adapter.remaining_steps(&environment, &context.cwd).into_iter().map(move |step| format!("{title}: {step}"))
    };
    let remaining: Vec<String> = adapters.iter().flat_map(steps).collect();
    if args.mode.json {
        let agents: Vec<Agent> = adapters.iter().map(|adapter| adapter.agent()).collect();
        return ui::json(&json!({ "agents": agents, "changed": paths, "remaining": remaining }));
    }
    match (paths.is_empty(), args.mode.dry_run) {
        (true, _) => say!("Already set up: {titles}."),
        (false, true) => say!("Would change:\n  {}", ui::plain(paths.join("\n  "))),
        (false, false) => say!("Set up {titles}. Undo: twiceshy uninstall\n  {}", ui::dim(paths.join("\n  "))),
    }
    if !remaining.is_empty() {
        say!(
            "{}\n  {}",
            ui::bold("Only you can give a client's consent, so this remains to be done:"),
            ui::plain(remaining.join("\n  "))
        );
    }
    if !args.mode.dry_run {
        offer_more(context, !args.yes && ui::is_interactive())?;
    }
    Ok(())
}

fn offer_more(context: &Context, may_ask: bool) -> Result<()> {
    if !twiceshy_learn::adopt::instruction_files(&context.project.root).is_empty() {
        match may_ask && ui::confirm("Look for lines in this project's instruction files that can be enforced?", true)?
        {
            true => adopt::run(context, &adopt::Args::default())?,
            false => say!("To enforce this project's instruction files: twiceshy adopt"),
        }
    }
    let config = Config::load(context.home()).unwrap_or_default();
    if config.recall.model == DEFAULT_MODEL && model::file(context.home(), &config).is_some_and(|file| !file.exists()) {
        let offer =
            format!("find rules by meaning, in any language, with a small local model ({})", model::DEFAULT_SIZE);
        match may_ask && ui::confirm(&format!("Should twiceshy {offer}?"), false)? {
            true => warmup::run(context, &warmup::Args::default()).unwrap_or_else(|error| ui::error(&error)),
            false => say!("To {offer}: twiceshy warmup"),
        }
    }
    let environment = context::environment(context.home());
    if ADAPTERS.iter().any(|adapter| adapter.history(&environment).iter().any(|place| place.exists())) {
        match may_ask
            && ui::confirm(
                "Read your past conversations for what you have had to repeat? Nothing leaves this machine unless you set up an extractor.",
                true,
            )? {
            true => return learn::run(context, &learn::Args::default()),
            false => say!("To learn from your past conversations: twiceshy learn"),
        }
    }
    say!("Correct your agent as you always do, or try: twiceshy teach \"Use pnpm, not npm.\"");
    Ok(())
}
