//! Asking the user. On a terminal the prompts are interactive; otherwise each answer is a line of stdin.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use dialoguer::{Confirm, Input, Select};
use twiceshy_core::Error;

use crate::ui;

pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` when the input has ended.
pub(super) fn ask(question: &str) -> Result<Option<String>> {
    if !is_interactive() {
        return read_line(question);
    }
    let answer: String = Input::new().with_prompt(ui::plain(question)).allow_empty(true).report(false).interact()?;
    Ok(Some(answer.trim().to_owned()))
}

/// Lets the user change `text` on a terminal. `None` if they leave nothing of it.
pub(super) fn edit(label: &str, text: &str) -> Result<Option<String>> {
    let input = Input::<String>::new().with_prompt(label).with_initial_text(ui::plain(text)).allow_empty(true);
    Ok(Some(input.interact_text()?.trim().to_owned()).filter(|edited| !edited.is_empty()))
}

pub(super) fn confirm(question: &str, default: bool) -> Result<bool> {
    if is_interactive() {
        let prompt = Confirm::new().with_prompt(ui::plain(question)).default(default).wait_for_newline(true);
        return Ok(prompt.interact_opt()?.unwrap_or(false));
    }
    let choices = if default { "[Y/n]" } else { "[y/N]" };
    match read_line(&format!("{question} {choices}"))?.map(|answer| answer.to_lowercase()).as_deref() {
        None => bail!(Error::refused("there is nobody to ask, so nothing was changed").hint("Pass --yes to go ahead.")),
        Some("") => Ok(default),
        Some(answer) => Ok(answer == "y" || answer == "yes"),
    }
}

/// The place of one of the `choices`, on a terminal. `None` for Escape.
pub(super) fn select(question: &str, choices: &[String], default: usize) -> Result<Option<usize>> {
    Ok(Select::new().with_prompt(ui::plain(question)).items(choices).default(default).interact_opt()?)
}

/// One of `keys`, by a single press on a terminal. `None` when the input has ended.
pub(super) fn key(question: &str, keys: &str) -> Result<Option<char>> {
    loop {
        let answer = if is_interactive() {
            read_key(question)?
        } else {
            read_line(question)?.map(|line| line.chars().next().unwrap_or(' '))
        };
        let answer = answer.map(|key| key.to_ascii_lowercase());
        if answer.is_none_or(|key| keys.contains(key)) {
            return Ok(answer);
        }
    }
}

fn read_key(question: &str) -> Result<Option<char>> {
    const CTRL_C_AND_D: [char; 2] = ['\u{3}', '\u{4}'];
    write!(io::stderr(), "{question} ")?;
    let pressed = console::Term::stderr().read_char().ok().filter(|key| !CTRL_C_AND_D.contains(key));
    ui::note(&pressed.map(String::from).unwrap_or_default());
    Ok(pressed)
}

fn read_line(question: &str) -> Result<Option<String>> {
    ui::note(question);
    Ok(io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}
