//! The command line. Each command has a file, which declares its arguments, calls one operation and prints the result.

mod adopt;
mod allow;
mod audit;
mod check;
mod coach;
mod compile;
mod correction;
mod dashboard;
mod demo;
mod doctor;
mod editor;
mod explain;
mod export;
mod first_run;
mod flow;
mod help;
mod import;
mod ingest;
mod init;
mod job;
mod learn;
mod memory;
mod options;
mod pack;
mod plugins;
mod project;
mod prompt;
mod render;
mod review;
mod rule;
mod search;
mod share;
mod skill;
mod stats;
mod teach;
mod timetable;
mod trust;
mod uninstall;
mod update;
mod verify;
mod warmup;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use options::Report;
use twiceshy_app::App;
use twiceshy_app::rehearsal::Rehearsal;
use twiceshy_core::event::Agent;

use crate::{environment, ui};

/// What is left to do when a command has run. Some hand over to another front end.
pub(crate) enum Next {
    Exit(ExitCode),
    Hook {
        agent: String,
    },
    Mcp {
        app: Box<App>,
        follows: Option<Agent>,
        is_plugin: bool,
    },
    Dashboard {
        app: Box<App>,
        page: String,
        port: Option<u16>,
        opens_browser: bool,
        /// The demo's scratch folder, which is deleted when this is dropped.
        _scratch: Option<Rehearsal>,
    },
    Export {
        app: Box<App>,
        file: PathBuf,
        language: String,
        with_quotes: bool,
    },
}

impl Next {
    const DONE: Self = Self::Exit(ExitCode::SUCCESS);

    /// For a command that exits with 1 when it finds something wrong.
    fn failing_if(has_failed: bool) -> Self {
        Self::Exit(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Correct your coding agent once, and it never repeats the mistake.
#[derive(Parser)]
#[command(
    name = "twiceshy",
    bin_name = "twiceshy",
    version,
    after_help = "New here? Run `twiceshy demo`, then `twiceshy init`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the hooks for your coding agents
    Init(init::Args),
    /// Watch the whole loop in a scratch folder, with no agent, model or network
    Demo(demo::Args),
    /// Make a rule from a sentence
    Teach(teach::Args),
    /// Turn the lines of CLAUDE.md, AGENTS.md and the like into checks
    Adopt(adopt::Args),
    /// Find the lessons in your past conversations
    Learn(learn::Args),
    /// Accept, edit or reject proposals and newly learned rules
    Review(review::Args),
    /// Propose rules from git history, reviews, audits, CI and logs
    Ingest(ingest::Args),
    /// Bring in another tool's rules, corrections or memory, or your own export
    Import(import::Args),
    /// Write your own rules and memory into a file, for another machine
    Export(export::Args),
    /// Show and answer the questions that twiceshy has for a model
    #[command(subcommand)]
    Job(job::Command),
    /// Add, list and show corrections
    #[command(subcommand)]
    Correction(correction::Command),
    /// List, show, edit, test, share and switch rules
    #[command(subcommand)]
    Rule(rule::Command),
    /// Add, update or remove a pack of rules
    #[command(subcommand)]
    Pack(pack::Command),
    /// Show what the hook would do with a call, and why
    Explain(explain::Args),
    /// Let the next call through that a rule would stop
    Allow(allow::Args),
    /// Check changes against the rules; exits with 1 if any is broken
    Check(check::Args),
    /// Write the team's rules into the instruction files that agents read
    Compile(compile::Args),
    /// Show and change what agents are told to remember
    #[command(subcommand)]
    Memory(memory::Command),
    /// Search rules, corrections, memory and past conversations
    Search(search::Args),
    /// Download the model that finds rules by meaning
    Warmup(warmup::Args),
    /// Show what you repeat most, and how often the agent broke each rule
    Audit(audit::Args),
    /// Show whether your agent is improving
    Stats(stats::Args),
    /// See it all in your browser, and act on what waits
    Dashboard(dashboard::Args),
    /// Propose rules for the lessons that you have had to repeat
    Coach(coach::Args),
    /// List, write and install skills made from work that succeeded
    #[command(subcommand)]
    Skill(skill::Command),
    /// List, merge and separate projects
    #[command(subcommand)]
    Project(project::Command),
    /// Drive an agent through a staged workflow whose gates need evidence
    #[command(subcommand)]
    Flow(flow::Command),
    /// Run built-in scenarios and your rules through the hook; exits with 1 on a failure
    Verify(Report),
    /// Look for whatever keeps rules from holding; exits with 1 on a problem
    Doctor(doctor::Args),
    /// Allow the commands that this repository's config names
    Trust(trust::Args),
    /// Install the Claude Code plugins that the team lists
    #[command(subcommand)]
    Plugins(plugins::Command),
    /// Check for a new version, install it, or go back
    Update(update::Args),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Housekeeping {
        #[arg(long)]
        prune: bool,
    },
    /// Remove the hooks
    Uninstall(uninstall::Args),
    /// Answer one event from an agent, given on stdin (called by agents)
    Hook {
        /// claude-code, codex, gemini, hermes, openclaw, copilot or opencode
        agent: String,
    },
    /// Serve the MCP tools over stdio (called by agents)
    Mcp {
        /// Work in the project of this agent's latest call, and not in the current directory
        #[arg(long)]
        agent: Option<Agent>,
        /// Started by the Claude Code plugin: offer no tools if `init` has registered them too
        #[arg(long)]
        plugin: bool,
    },
}

pub(crate) fn run() -> Result<Next> {
    let command = Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches())?.command;
    let app = &environment::app()?;
    // Updating is the way out of a home that is too new.
    if !matches!(command, Command::Update(_)) {
        app.home().require_known_format()?;
    }
    // A client waits only briefly for these. Somebody who is leaving wants nothing more written.
    let is_awaited = matches!(command, Command::Hook { .. } | Command::Mcp { .. } | Command::Completions { .. });
    let prepares_home = !is_awaited && !matches!(command, Command::Update(_) | Command::Uninstall(_));
    let is_watched = match &command {
        Command::Housekeeping { .. } | Command::Job(job::Command::Review { .. }) => false,
        Command::Learn(args) => !args.background,
        _ => true,
    };
    if !is_watched && !app.join_background()? {
        return Ok(Next::DONE);
    }
    let prepare_home = || {
        let notices = if prepares_home { app.prepare_home() } else { Vec::new() };
        notices.iter().for_each(|line| ui::note(&format!("Note: {line}")));
        if is_watched { Ok(()) } else { app.tell_at_next_hook(&notices) }
    };
    if prepares_home && let Err(error) = app.renew_hook_copy() {
        ui::warn(&format!("the hooks still run an earlier version: {error}"));
    }
    prepare_home()?;
    let rules_before = app.rules_stamp();
    let may_replace_hooks = matches!(command, Command::Init(_) | Command::Doctor(_));
    let next = dispatch(app, command)?;
    // What the hooks of an earlier version stored has to be upgraded too.
    if may_replace_hooks {
        prepare_home()?;
    }
    if app.rules_stamp() != rules_before {
        match app.refresh_instructions() {
            Ok(lines) => lines.iter().for_each(|line| ui::note(&format!("Note: {line}"))),
            Err(error) => ui::warn(&error.to_string()),
        }
    }
    Ok(next)
}

fn dispatch(app: &App, command: Command) -> Result<Next> {
    match command {
        Command::Adopt(args) => adopt::run(app, &args)?,
        Command::Allow(args) => allow::run(app, &args)?,
        Command::Coach(args) => coach::run(app, &args)?,
        Command::Explain(args) => explain::run(app, &args)?,
        Command::Export(args) => export::run(app, &args)?,
        Command::Import(args) => import::run(app, &args)?,
        Command::Ingest(args) => ingest::run(app, &args)?,
        Command::Init(args) => init::run(app, &args)?,
        Command::Learn(args) => learn::run(app, &args)?,
        Command::Review(args) => review::run(app, &args)?,
        Command::Search(args) => search::run(app, &args)?,
        Command::Audit(args) => audit::run(app, &args)?,
        Command::Stats(args) => stats::run(app, &args)?,
        Command::Teach(args) => teach::run(app, &args)?,
        Command::Trust(args) => trust::run(app, &args)?,
        Command::Uninstall(args) => uninstall::run(app, &args)?,
        Command::Update(args) => update::run(app, &args)?,
        Command::Warmup(args) => warmup::run(app, &args)?,
        Command::Correction(command) => correction::run(app, command)?,
        Command::Job(command) => job::run(app, command)?,
        Command::Memory(command) => memory::run(app, command)?,
        Command::Pack(command) => pack::run(app, command)?,
        Command::Plugins(command) => plugins::run(app, command)?,
        Command::Project(command) => project::run(app, command)?,
        Command::Skill(command) => skill::run(app, command)?,
        Command::Completions { shell } => print_completions(shell)?,
        Command::Housekeeping { prune } => app.keep_house(prune)?,
        Command::Check(args) => return check::run(app, &args),
        Command::Compile(args) => return compile::run(app, &args),
        Command::Dashboard(args) => return Ok(dashboard::run(app, args)),
        Command::Demo(args) => return demo::run(&args),
        Command::Doctor(args) => return doctor::run(app, &args),
        Command::Flow(command) => return flow::run(app, command),
        Command::Rule(command) => return rule::run(app, command),
        Command::Verify(report) => return verify::run(app, report),
        Command::Hook { agent } => return Ok(Next::Hook { agent }),
        Command::Mcp { agent, plugin } => {
            return Ok(Next::Mcp { app: app.for_a_new_request().into(), follows: agent, is_plugin: plugin });
        }
    }
    Ok(Next::DONE)
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "twiceshy", &mut script);
    say!("{}", String::from_utf8(script)?.trim_end());
    Ok(())
}
