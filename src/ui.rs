//! Talking to a person. Data goes to stdout; warnings, questions and progress go to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use console::style;
use twiceshy_core::Millis;
use twiceshy_core::rule::Action;
use twiceshy_core::text::printable;

/// Prints a line. Text from rules, files and transcripts goes through `ui::plain` first.
macro_rules! say {
    () => { $crate::ui::line(format_args!("")) };
    ($($arguments:tt)*) => { $crate::ui::line(format_args!($($arguments)*)) };
}

/// A reader that has gone, such as `head`, is no error: the command still finishes its work.
pub(crate) fn line(text: std::fmt::Arguments) {
    let _ = writeln!(io::stdout().lock(), "{text}");
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<()> {
    say!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Text that came from elsewhere, with nothing in it that a terminal would obey.
pub(crate) fn plain(text: impl Display) -> String {
    printable(&text.to_string())
}

pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", plain(text));
}

pub(crate) fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{} {}", style("warning:").for_stderr().yellow().bold(), plain(text));
}

pub(crate) fn error(error: &anyhow::Error) {
    let _ =
        writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), plain(format_args!("{error:#}")));
}

pub(crate) fn action(action: Action) -> impl Display {
    match action {
        Action::Block => style(action).red(),
        Action::Ask | Action::Warn => style(action).yellow(),
        Action::Suggest | Action::Passive => style(action).dim(),
    }
}

pub(crate) fn bold(text: impl Display) -> impl Display {
    style(plain(text)).bold()
}

pub(crate) fn dim(text: impl Display) -> impl Display {
    style(plain(text)).dim()
}

pub(crate) fn date(at: Millis) -> String {
    let time = jiff::ZonedDateTime::new(
        jiff::Timestamp::from_millisecond(at).unwrap_or_default(),
        jiff::tz::TimeZone::system(),
    );
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

/// For JSON.
pub(crate) fn timestamp(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().to_string()
}

pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` when the input has ended.
pub(crate) fn ask(question: &str) -> Result<Option<String>> {
    write!(io::stderr(), "{question} ")?;
    let mut answer = String::new();
    let read = io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        writeln!(io::stderr())?;
    }
    Ok((read > 0).then(|| answer.trim().to_owned()))
}

/// One of `keys`: a single press on a terminal, or a line otherwise. `None` when the input has ended.
pub(crate) fn key(question: &str, keys: &str) -> Result<Option<char>> {
    loop {
        let answer = if is_interactive() {
            write!(io::stderr(), "{question} ")?;
            let pressed = console::Term::stderr().read_char().ok().filter(|key| !matches!(key, '\u{3}' | '\u{4}'));
            note(&pressed.map(String::from).unwrap_or_default());
            pressed
        } else {
            ask(question)?.map(|line| line.chars().next().unwrap_or(' '))
        };
        if answer.is_none_or(|key| keys.contains(key.to_ascii_lowercase())) {
            return Ok(answer.map(|key| key.to_ascii_lowercase()));
        }
    }
}

pub(crate) fn confirm(question: &str, default: bool) -> Result<bool> {
    match ask(&format!("{question} {}", if default { "[Y/n]" } else { "[y/N]" }))?
        .map(|answer| answer.to_lowercase())
        .as_deref()
    {
        None => bail!("there is nobody to ask, so nothing was changed. Pass --yes to go ahead."),
        Some("") => Ok(default),
        Some(answer) => Ok(answer == "y" || answer == "yes"),
    }
}

/// Shows a line with a mark under some of its characters, counted from 1.
pub(crate) fn underline(source: &str, column: usize, end_column: usize) {
    let source = plain(source).replace('\t', " ");
    let width = |from: usize, to: usize| {
        console::measure_text_width(&source.chars().skip(from - 1).take(to.saturating_sub(from)).collect::<String>())
    };
    say!("    {source}");
    say!("    {}{}", " ".repeat(width(1, column)), style("^".repeat(width(column, end_column).max(1))).red());
}

/// `work` reports its total and how far it has come. Nothing is shown unless stderr is a terminal.
pub(crate) fn with_progress<T>(template: &str, work: impl FnOnce(&dyn Fn(u64, u64)) -> Result<T>) -> Result<T> {
    let bar = indicatif::ProgressBar::no_length().with_style(indicatif::ProgressStyle::with_template(template)?);
    let result = work(&|total, done| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    result
}
