//! The command line.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use twiceshy_store::rules::changes;

use crate::commands::*;
use crate::context::Context;
use crate::{ui, upkeep};

/// Correct your coding agent once, and it never repeats the mistake.
#[derive(Parser)]
#[command(name = "twiceshy", version, after_help = "New here? Run `twiceshy demo`, then `twiceshy init`.")]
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
    /// Bring in another tool's rules, corrections or memory
    Import(import::Args),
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
    /// Show whether your agent is improving
    Stats(stats::Args),
    /// See it all in your browser, and act on what waits
    Dashboard(dashboard::Args),
    /// Propose rules for the lessons that you have had to repeat
    Coach(coach::Args),
    /// List, write and install skills made from work that succeeded
    #[command(subcommand)]
    Skill(skill::Command),
    /// List the projects that `coach --global` compares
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
    Chores(crate::chores::Args),
    /// Remove the hooks
    Uninstall(uninstall::Args),
    /// Answer one event from an agent, given on stdin (called by agents)
    Hook {
        /// claude-code, codex, gemini, hermes or openclaw
        agent: String,
    },
    /// Serve the MCP tools over stdio (called by agents)
    Mcp {
        /// Work in the project of this agent's latest call, and not in the current directory
        #[arg(long)]
        agent: Option<twiceshy_core::event::Agent>,
        /// Started by the Claude Code plugin: offer no tools if `init` has registered them too
        #[arg(long)]
        plugin: bool,
    },
}

pub(crate) fn run() -> Result<ExitCode> {
    let command = Cli::parse().command;
    let context = &Context::new()?;
    // Updating is the way out of a home that is too new.
    if !matches!(command, Command::Update(_)) {
        context.home().require_known_format()?;
    }
    let last_change = || changes::stamp(&context.project);
    let before = last_change();
    let code = dispatch(context, command)?;
    if last_change() != before {
        match twiceshy_recall::compile::refresh(&context.project) {
            Ok(files) => files.iter().for_each(|file| ui::note(&format!("Note: {}", upkeep::refreshed(file)))),
            Err(error) => ui::warn(&format!("{error:#}")),
        }
    }
    Ok(code)
}

fn dispatch(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::Init(args) => init::run(context, &args)?,
        Command::Demo(args) => demo::run(&args)?,
        Command::Dashboard(args) => dashboard::run(context, &args)?,
        Command::Teach(args) => teach::run(context, &args)?,
        Command::Adopt(args) => adopt::run(context, &args)?,
        Command::Learn(args) => learn::run(context, &args)?,
        Command::Review(args) => review::run(context, &args)?,
        Command::Ingest(args) => ingest::run(context, &args)?,
        Command::Import(args) => import::run(context, &args)?,
        Command::Job(command) => job::run(context, command)?,
        Command::Correction(command) => correction::run(context, command)?,
        Command::Mcp { agent, plugin } => crate::mcp::run(Context::new()?, agent, plugin)?,
        Command::Rule(command) => return rule::run(context, command),
        Command::Pack(command) => pack::run(context, command)?,
        Command::Explain(args) => explain::run(context, &args)?,
        Command::Allow(args) => allow::run(context, &args)?,
        Command::Check(args) => return check::run(context, &args),
        Command::Compile(args) => return compile::run(context, &args),
        Command::Memory(command) => memory::run(context, command)?,
        Command::Search(args) => search::run(context, &args)?,
        Command::Warmup(args) => warmup::run(context, &args)?,
        Command::Stats(args) => stats::run(context, &args)?,
        Command::Coach(args) => coach::run(context, &args)?,
        Command::Skill(command) => skill::run(context, command)?,
        Command::Project(command) => project::run(context, command)?,
        Command::Flow(command) => return flow::run(context, command),
        Command::Verify(report) => return verify::run(context, report),
        Command::Doctor(args) => return doctor::run(context, &args),
        Command::Trust(args) => trust::run(context, &args)?,
        Command::Plugins(command) => plugins::run(context, command)?,
        Command::Update(args) => update::run(context, &args)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "twiceshy", &mut script);
            say!("{}", String::from_utf8(script)?.trim_end());
        }
        Command::Chores(args) => crate::chores::run(&context.project, &args)?,
        Command::Uninstall(args) => uninstall::run(context, &args)?,
        Command::Hook { agent } => crate::hook::run(&agent, false),
    }
    Ok(ExitCode::SUCCESS)
}
