use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use twiceshy_agents::{ADAPTERS, Adapter, Settings, adapter, hook_command};
use twiceshy_core::event::Agent;
use twiceshy_recall::model;
use twiceshy_store::backup::Backup;
use twiceshy_store::config::{Config, DEFAULT_MODEL};
use twiceshy_store::files;

use super::{Changing, adopt, learn, warmup};
use crate::context::{self, Context};
use crate::{platform, ui};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent to set up; every one that is found when left out
    #[arg(long)]
    agent: Vec<Agent>,
    /// Ask nothing, and only install the hooks
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    mode: Changing,
}

struct Edit {
    settings: Settings,
    before: Option<String>,
    after: String,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let environment = context::environment(context.home());
    let binary = context::binary()?;
    let adapters: Vec<&dyn Adapter> = match args.agent.as_slice() {
        [] => ADAPTERS.iter().copied().filter(|adapter| adapter.folder(&environment).is_dir()).collect(),
        named => named
            .iter()
            .map(|&agent| adapter(agent).with_context(|| format!("this version cannot set up {agent}")))
            .collect::<Result<_>>()?,
    };
    ensure!(
        !adapters.is_empty(),
        "no coding agent was found in your home directory. Name one, as in `twiceshy init --agent claude-code`."
    );

    // Everything is worked out first, so that one file that cannot be understood leaves them all untouched.
    let mut edits: Vec<Edit> = adapters
        .iter()
        .flat_map(|adapter| adapter.settings(&environment))
        .map(|settings| plan(settings, &binary))
        .collect::<Result<_>>()?;
    edits.retain(|edit| edit.before.as_ref() != Some(&edit.after));
    let titles = adapters.iter().map(|adapter| adapter.title()).collect::<Vec<_>>().join(" and ");
    let paths: Vec<String> = edits.iter().map(|edit| edit.settings.path.display().to_string()).collect();
    if !args.mode.dry_run {
        if !edits.is_empty()
            && !args.yes
            && !ui::confirm(&format!("Set up {titles}? This changes {}.", paths.join(", ")), true)?
        {
            return Ok(());
        }
        edits.iter().try_for_each(|edit| apply(context, edit))?;
        adapters.iter().try_for_each(|adapter| try_hook(&hook_command(adapter.agent(), &binary)))?;
    }
    if args.mode.json {
        return ui::json(
            &json!({ "agents": adapters.iter().map(|adapter| adapter.agent()).collect::<Vec<_>>(), "changed": paths }),
        );
    }
    match (paths.is_empty(), args.mode.dry_run) {
        (true, _) => say!("{titles} is already set up."),
        (false, true) => say!("Would change {}.", ui::plain(paths.join(", "))),
        (false, false) => say!("{titles} is set up, in {}. Undo: twiceshy uninstall", ui::plain(paths.join(", "))),
    }
    if !args.mode.dry_run {
        offer_more(context, !args.yes && ui::is_interactive())?;
    }
    Ok(())
}

pub(super) fn read_settings(path: &Path) -> Result<Option<String>> {
    files::read_if_present(path)?
        .map(String::from_utf8)
        .transpose()
        .with_context(|| format!("{} is not UTF-8, and was left untouched", path.display()))
}

fn plan(settings: Settings, binary: &Path) -> Result<Edit> {
    let before = read_settings(&settings.path)?;
    match (settings.install)(before.as_deref(), binary) {
        Ok(after) => Ok(Edit { settings, before, after }),
        Err(error) => bail!(
            "{} was left untouched, because {error}. Mend it, and run `twiceshy init` again.",
            settings.path.display()
        ),
    }
}

fn apply(context: &Context, Edit { settings, before, after }: &Edit) -> Result<()> {
    let backup = Backup::of(context.home(), &settings.path);
    let original = match before.as_deref() {
        Some(text) if text.contains("twiceshy") => {
            backup.original(text).map_or_else(|| (settings.uninstall)(text), Ok)?
        }
        _ => before.clone(),
    };
    backup.save(context.home(), original.as_deref(), after)?;
    files::replace(&settings.path, after.as_bytes())
}

/// Runs the command as the client will, since a client says nothing when its hook cannot start.
fn try_hook(command: &str) -> Result<()> {
    let mut child = platform::shell(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .context("cannot start a shell to try the hook")?;
    // A hook that did not start has closed the pipe, and its exit code says so.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(br#"{"hook_event_name": "Probe"}"#));
    ensure!(
        child.wait()?.success(),
        "the hooks are installed, but `{command}` does not run. Move the binary to a plainer path, and run `twiceshy init` again."
    );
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
    if ADAPTERS.iter().any(|adapter| adapter.history_folder(&environment).is_dir()) {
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
