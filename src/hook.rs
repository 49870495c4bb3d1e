//! `twiceshy hook AGENT`: one event in, one answer out, and always exit code 0.
//!
//! On any fault of its own the hook lets the call through, logs the fault, and tells the user once.
//!
//! With `--wake` it is the second hook at the end of a turn, which exits with 2 to bring the agent a review's findings.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail};
use twiceshy_agents::{Adapter, DEFAULT_ADAPTER, Purpose, WAKE_FLAG, adapter};
use twiceshy_app::{App, LONGEST_WAIT_SECONDS, fault_reply};
use twiceshy_core::event::Event;
use twiceshy_store::Project;
use twiceshy_store::config::Config;
use twiceshy_system::{detach, last_resort};

use crate::environment::{self, HOST};

const MAX_PAYLOAD_BYTES: u64 = 32 << 20;
/// The client gives up after ten seconds, and shows an error. These two together stay below that.
const DEADLINE_SECONDS: u32 = 8;
const SECONDS_TO_GIVE_WAY: u32 = 1;
const WAKES_THE_AGENT: i32 = 2;

/// `arguments` are those after `hook`.
pub(crate) fn run(arguments: &[String]) -> ! {
    let agent = arguments.first().map_or("", String::as_str);
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let known = agent.parse().ok().map(adapter);
    let encoder = known.unwrap_or(DEFAULT_ADAPTER);
    if has(last_resort::CRASHED) {
        give_way(encoder, "it crashed");
    }
    if has(last_resort::TIMED_OUT) {
        give_way(encoder, "it took too long");
    }
    if has(WAKE_FLAG) {
        wake(encoder, has("--plugin"));
    }
    std::panic::set_hook(Box::new(move |panic| give_way(encoder, &format!("it panicked: {panic}"))));
    last_resort::restart_on_signal(["hook", agent]);
    detach::set_deadline(DEADLINE_SECONDS);
    let answered = read_payload().and_then(|payload| {
        let unknown = || format!("`{agent}` is not an agent that it knows; run `twiceshy init` again");
        answer(known.with_context(unknown)?, &payload, has("--plugin"))
    });
    match answered {
        Ok(output) => finish(&output),
        Err(error) => give_way(encoder, &format!("{error:#}")),
    }
}

fn answer(adapter: &'static dyn Adapter, payload: &[u8], is_plugin: bool) -> Result<String> {
    let Some((app, mut event)) = open(adapter, payload, is_plugin)? else { return Ok(String::new()) };
    let reply = app.respond(adapter, &mut event)?;
    Ok(adapter.encode(Some(&event.kind), &reply))
}

/// On any fault it ends in silence. The other hook meets the same fault, and reports it.
fn wake(adapter: &'static dyn Adapter, is_plugin: bool) -> ! {
    std::panic::set_hook(Box::new(|_| detach::exit_at_once()));
    last_resort::exit_on_signal();
    detach::set_deadline(LONGEST_WAIT_SECONDS);
    if let Ok(Some((app, event))) = read_payload().and_then(|payload| open(adapter, &payload, is_plugin))
        && let Some(reason) = app.await_review(adapter, &event)
        && io::stderr().write_all(reason.as_bytes()).is_ok()
    {
        std::process::exit(WAKES_THE_AGENT);
    }
    detach::exit_at_once()
}

/// `None` if there is nothing to do. `is_plugin` if the plugin calls the hook, and not the entry that `init` made.
fn open(adapter: &'static dyn Adapter, payload: &[u8], is_plugin: bool) -> Result<Option<(App, Event)>> {
    #[cfg(debug_assertions)]
    assert!(std::env::var_os("TWICESHY_TEST_PANIC").is_none(), "on purpose");
    if std::env::var_os(twiceshy_agents::headless::OWN_CALL).is_some() {
        return Ok(None);
    }
    let home = environment::home()?;
    let mut environment = HOST.environment(&home);
    if is_plugin && adapter.marketplace_plugin_is_redundant(Purpose::Hooks, &environment) {
        return Ok(None);
    }
    if adapter.abilities().serves_chats {
        environment.senders = Config::load(&home).unwrap_or_default().learn.senders;
    }
    let json = twiceshy_core::text::decode_as_saved(payload).text;
    let decoded = adapter.decode(json.as_bytes(), &environment).context("it could not read the agent's payload")?;
    let Some(mut event) = decoded else { return Ok(None) };
    let start = if event.cwd.is_absolute() { Default::default() } else { std::env::current_dir()? };
    event.cwd = twiceshy_judge::absolute(&start, &event.cwd);
    let project = Project::find(&home, &event.cwd, adapter.launch_folder(&environment).as_deref()).settled();
    Ok(Some((App::new(project, event.cwd.clone(), HOST).without_catching_up(), event)))
}

fn read_payload() -> Result<Vec<u8>> {
    let mut payload = Vec::with_capacity(16 << 10);
    let mut stdin = io::stdin().lock();
    (&mut stdin).take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut payload)?;
    if payload.len() as u64 > MAX_PAYLOAD_BYTES {
        // The client is still writing, and would take a closed pipe for a failure.
        io::copy(&mut stdin, &mut io::sink())?;
        bail!("the payload is larger than the limit of 32 MiB");
    }
    Ok(payload)
}

/// Answers with a reply that stops nothing. If even that crashes or hangs, the process ends with no answer.
fn give_way(adapter: &dyn Adapter, cause: &str) -> ! {
    last_resort::exit_on_signal();
    detach::set_deadline(SECONDS_TO_GIVE_WAY);
    let reply = environment::home().map(|home| fault_reply(&home, cause)).unwrap_or_default();
    finish(&adapter.encode(None, &reply))
}

fn finish(output: &str) -> ! {
    if !output.is_empty() {
        // If the client has gone, there is nobody left to tell.
        let _ = io::stdout().write_all(output.as_bytes()).and_then(|()| io::stdout().flush());
    }
    detach::exit_at_once()
}
