//! The binary: four front ends that decode a request, call `twiceshy-app`, and render the result.
//!
//! Only this package prints or reads the environment. No front end imports another: this file hands over between them.

#[macro_use]
mod ui;

mod cli;
mod environment;
mod hook;
mod json;
mod mcp;
mod web;

use std::process::ExitCode;

use anyhow::Result;
use cli::Next;

/// Exit code 1 is left for commands that find what they look for, such as a broken rule.
const ERROR: u8 = 2;

fn main() -> ExitCode {
    // The hook comes before the argument parser, whose usage errors exit with 2. To an agent, that blocks the call.
    let arguments: Vec<String> = std::env::args_os().skip(1).map(|own| own.to_string_lossy().into_owned()).collect();
    if let [command, rest @ ..] = arguments.as_slice()
        && command == "hook"
        && rest.first().is_none_or(|agent| agent != "--help")
    {
        hook::run(rest);
    }
    cli::run().and_then(go_on).unwrap_or_else(|error| {
        ui::error(error);
        ExitCode::from(ERROR)
    })
}

fn go_on(next: Next) -> Result<ExitCode> {
    match next {
        Next::Exit(code) => return Ok(code),
        Next::Hook { agent } => hook::run(&[agent]),
        Next::Mcp { app, follows, is_plugin } => mcp::run(*app, follows, is_plugin)?,
        Next::Dashboard { app, page, port, opens_browser, .. } => web::serve(*app, &page, port, opens_browser)?,
        Next::Export { app, file, language, with_quotes } => web::export(*app, &file, &language, with_quotes)?,
    }
    Ok(ExitCode::SUCCESS)
}
