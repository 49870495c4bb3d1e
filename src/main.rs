//! The binary. Only this package prints, or reads the environment.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

#[macro_use]
mod ui;

mod chores;
mod cli;
mod commands;
mod context;
mod editor;
mod hook;
mod install;
mod mcp;
mod platform;
mod rehearsal;
mod upkeep;
mod web;
mod worker;

use std::process::ExitCode;

fn main() -> ExitCode {
    // Before the argument parser, whose usage errors exit with 2: to an agent, that code means "block the call".
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == "hook") {
        let agent = arguments.next().unwrap_or_default();
        if agent != "--help" {
            hook::run(&agent.to_string_lossy(), arguments.any(|argument| argument == "--plugin"));
        }
    }
    cli::run().unwrap_or_else(|error| {
        ui::error(&error);
        ExitCode::from(2)
    })
}
