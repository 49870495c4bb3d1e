//! Printing for a person. Data goes to stdout; warnings and errors go to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::Result;
use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use twiceshy_app::Progress;
use twiceshy_core::Error;
use twiceshy_core::rule::Action;
use twiceshy_core::text::printable;
use twiceshy_core::verdict::Place;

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

pub(crate) fn error(error: impl Into<Error>) {
    let Error { cause, hint, .. } = error.into();
    let _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), plain(cause));
    if let Some(hint) = hint {
        let _ = writeln!(io::stderr(), "{} {}", style("hint:").for_stderr().cyan().bold(), plain(hint));
    }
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

/// Prints rows in columns, with no lines between them. The cells must have been through `plain`.
pub(crate) fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().for_each(|row| say!("{}", row.trim_end()));
}

/// Prints the line of a place, with a mark under its characters.
pub(crate) fn underline(place: &Place) {
    let source = plain(&place.source);
    let offset = |column: usize| source.char_indices().nth(column - 1).map_or(source.len(), |(at, _)| at);
    let marked = AnnotationKind::Primary.span(offset(place.column)..offset(place.end_column));
    let snippet = Snippet::source(&source).line_start(place.line).annotation(marked);
    let renderer = if console::colors_enabled() { Renderer::styled() } else { Renderer::plain() };
    let drawn = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
    drawn.lines().for_each(|line| say!("  {line}"));
}

/// `work` reports its total and how far it has come. Nothing is shown unless stderr is a terminal.
pub(crate) fn with_progress<T>(template: &str, work: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let result = work(&|total, done| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    result
}
