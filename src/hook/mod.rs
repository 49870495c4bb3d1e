//! `twiceshy hook AGENT`: one event in, one answer out, and always exit code 0.
//!
//! On any fault of its own the hook lets the call through, logs the fault, and tells the user once.

mod call;
mod lesson;
mod prompt;
mod recall;
mod start;
mod stop;
mod talk;
mod turn;
mod wording;

use std::io::{self, Read, Write};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use turn::Turn;
use twiceshy_agents::{ADAPTERS, Adapter, Purpose, adapter, claude_code};
use twiceshy_core::event::{Author, Event, EventKind, Reply};
use twiceshy_store::faults;

use crate::{context, platform};

const MAX_PAYLOAD_BYTES: u64 = 32 << 20;
/// Below the ten seconds after which the client gives up and shows an error.
const DEADLINE_SECONDS: u32 = 8;

static ADAPTER: OnceLock<&'static dyn Adapter> = OnceLock::new();

/// `is_plugin` if the Claude Code plugin calls it, and not the entry that `init` made.
pub(crate) fn run(agent: &str, is_plugin: bool) -> ! {
    std::panic::set_hook(Box::new(|panic| give_way(&format!("it panicked: {panic}"))));
    platform::on_crash_or_deadline(give_way);
    platform::set_deadline(DEADLINE_SECONDS);
    match answer(agent, is_plugin) {
        Ok(output) => finish(&output),
        Err(error) => give_way(&format!("{error:#}")),
    }
}

fn answer(agent: &str, is_plugin: bool) -> Result<String> {
    let payload = read_payload()?;
    let adapter = agent
        .parse()
        .ok()
        .map(adapter)
        .with_context(|| format!("`{agent}` is not an agent that it knows; run `twiceshy init` again"))?;
    ADAPTER.get_or_init(|| adapter);
    #[cfg(debug_assertions)]
    assert!(std::env::var_os("TWICESHY_TEST_PANIC").is_none(), "on purpose");

    if std::env::var_os(twiceshy_agents::headless::OWN_CALL).is_some() {
        return Ok(String::new());
    }

    let home = context::home()?;
    let mut environment = context::environment(&home);
    if is_plugin && claude_code::has_own(Purpose::Hooks, &environment) {
        return Ok(String::new());
    }
    if adapter.abilities().serves_chats {
        environment.senders = twiceshy_store::config::Config::load(&home).unwrap_or_default().learn.senders;
    }
    let json = payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&payload);
    let Some(mut event) = adapter.decode(json, &environment).context("it could not read the agent's payload")? else {
        return Ok(String::new());
    };
    let start = if event.cwd.is_absolute() { Default::default() } else { std::env::current_dir()? };
    event.cwd = twiceshy_judge::absolute(&start, &event.cwd);
    if let EventKind::Prompt(prompt) | EventKind::OpeningPrompt(prompt) = &mut event.kind
        && prompt.author == Author::Unattended
        && !prompt.text.is_empty()
        && context::learns_unattended()
    {
        prompt.author = Author::Person;
    }
    let project = twiceshy_store::Project::find(&home, &event.cwd, adapter.launch_folder(&environment).as_deref());
    Ok(adapter.encode(Some(&event.kind), &respond(Turn::new(&project, adapter, &environment, &event), &event)?))
}

fn respond(mut turn: Turn, event: &Event) -> Result<Reply> {
    match &event.kind {
        EventKind::BeforeCall { id, is_echo: true, .. } if turn.has_judged(id) => {}
        EventKind::BeforeCall { id, call, .. } => turn.before_call(id, call)?,
        EventKind::AfterCall { id, call, failed, output } => turn.after_call(id, call, *failed, output),
        EventKind::Prompt(prompt) => turn.prompt(prompt)?,
        EventKind::Start { compacted } => turn.start(*compacted)?,
        EventKind::OpeningPrompt(prompt) => turn.opening_prompt(prompt)?,
        EventKind::SubagentStart => turn.start_subagent()?,
        EventKind::Stop { reply, again } => turn.stop(reply, *again)?,
        EventKind::Compact => turn.compact(),
        EventKind::End => turn.end(),
    }
    Ok(turn.into_reply())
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

fn give_way(cause: &str) -> ! {
    let mut reply = Reply::default();
    if let Ok(home) = context::home() {
        faults::log(&home, cause);
        // Positions differ from one payload to the next, and the fault is still the same.
        let topic: String = cause.chars().filter(|c| !c.is_ascii_digit()).collect();
        if faults::is_news(&home, &std::env::temp_dir(), &topic) {
            reply.notices.push(wording::fault(cause, &home));
        }
    }
    finish(&ADAPTER.get().unwrap_or(&ADAPTERS[0]).encode(None, &reply))
}

fn finish(output: &str) -> ! {
    if !output.is_empty() {
        // If the client has gone, there is nobody left to tell.
        let _ = io::stdout().write_all(output.as_bytes()).and_then(|()| io::stdout().flush());
    }
    platform::exit_at_once()
}
