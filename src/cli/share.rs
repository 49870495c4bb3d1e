//! `twiceshy rule share` and `twiceshy memory share`. Both show the file, let the user edit it, and write just that.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::Error;
use twiceshy_core::fact::plain_key;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{one_line, shell_word};
use twiceshy_memory::facts::team::FactSharing;
use twiceshy_rules::share::{Sharing, Wording};
use twiceshy_store::files;

use super::options::Changing;
use super::{editor, prompt};
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Options {
    /// The words for the team, in the place of yours
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
    /// Share your own words whole, with any reason or remark in them
    #[arg(long, conflicts_with = "text")]
    as_written: bool,
    /// First open the file in $VISUAL or $EDITOR
    #[arg(long)]
    edit: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

/// A file that is about to go into the repository.
struct Preview<'a> {
    text: &'a str,
    left_out: &'a [String],
    needs_reading: bool,
}

pub(super) fn rule(app: &App, name: &str, id: Option<&str>, options: &Options) -> Result<()> {
    let plan = |wording: Wording| app.plan_sharing(name, wording, id);
    let settled = options.settle(
        plan,
        |own| own.require_harmless(&app.project),
        |own| Preview { text: &own.text, left_out: &own.left_out, needs_reading: own.needs_reading },
    )?;
    let Some(mut sharing) = settled else { return Ok(()) };
    if options.asks() {
        sharing = sharing.confirmed();
    }
    if !options.changing.dry_run {
        app.share(&sharing)?;
    }
    let Sharing { id, file, text, left_out, needs_reading, .. } = &sharing;
    let data = json!({
        "id": id,
        "file": file.to_string_lossy(),
        "text": text,
        "left_out": left_out,
        "needs_reading": needs_reading,
    });
    options.changing.show(data, || options.say_where(app, file, &format!("rule revert {}", shell_word(id))))
}

pub(super) fn fact(app: &App, key: &str, scope: Scope, options: &Options) -> Result<()> {
    let plan = |wording: Wording| app.plan_fact_sharing(key, scope, wording);
    let settled = options.settle(
        plan,
        |own| own.require_harmless(&app.project),
        |own| Preview { text: &own.text, left_out: &own.left_out, needs_reading: own.needs_reading },
    )?;
    let Some(mut sharing) = settled else { return Ok(()) };
    if options.asks() {
        sharing = sharing.confirmed();
    }
    if !options.changing.dry_run {
        app.share_fact(&sharing)?;
    }
    let FactSharing { fact, file, text, left_out, needs_reading, .. } = &sharing;
    let data = json!({
        "key": fact.key,
        "file": file.to_string_lossy(),
        "text": text,
        "left_out": left_out,
        "needs_reading": needs_reading,
    });
    let undo = format!("memory unshare {}", shell_word(&plain_key(&fact.key)));
    options.changing.show(data, || options.say_where(app, file, &undo))
}

pub(super) fn unshare_fact(app: &App, key: &str, changing: Changing) -> Result<()> {
    let files = app.unshare_fact(key, changing.mode())?;
    let names: Vec<String> = files.iter().map(|file| app.name_in_project(file)).collect();
    changing.show(json!({ "key": key, "removed": names }), || {
        let (names, key) = (ui::plain(names.join(" and ")), ui::plain(shell_word(key)));
        if changing.dry_run {
            say!("Would remove {names}, and keep the fact as your own.");
        } else {
            say!("Removed {names}, and kept the fact as your own. Undo: twiceshy memory share {key}");
        }
    })
}

impl Options {
    fn asks(&self) -> bool {
        !self.yes && !self.changing.dry_run && prompt::is_interactive()
    }

    /// The file as it was last shown. `None` if the user does not want it.
    fn settle<P>(
        &self,
        plan: impl Fn(Wording) -> Result<P, Error>,
        require_harmless: impl Fn(&P) -> Result<(), Error>,
        preview: impl Fn(&P) -> Preview<'_>,
    ) -> Result<Option<P>> {
        let edited = |planned: &P| {
            editor::edit("shared.md", preview(planned).text, |copy| {
                let edited = plan(Wording::File(&files::read_text(copy)?))?;
                require_harmless(&edited)?;
                Ok(edited)
            })
        };
        let mut planned = plan(match &self.text {
            Some(text) => Wording::Text(text),
            None if self.as_written => Wording::AsWritten,
            None => Wording::Lesson,
        })?;
        if self.edit {
            planned = edited(&planned)?;
        }
        loop {
            require_harmless(&planned)?;
            if !self.changing.json || self.asks() {
                self.show(&preview(&planned));
            }
            if !self.asks() {
                return Ok(Some(planned));
            }
            let is_whole = preview(&planned).left_out.is_empty();
            let (own_words, keys) = if is_whole { ("", "yen") } else { (" keep my [o]wn words,", "yeon") };
            let question = format!("Put this into the repository? [y]es, [e]dit,{own_words} [n]o");
            planned = match prompt::key(&question, keys)? {
                Some('y') => return Ok(Some(planned)),
                Some('e') => edited(&planned)?,
                Some('o') => plan(Wording::AsWritten)?,
                _ => return Ok(None),
            };
        }
    }

    fn show(&self, preview: &Preview) {
        let text = ui::plain(preview.text.trim_end());
        if self.changing.json {
            ui::note(&text)
        } else {
            say!("{text}\n")
        }
        for part in preview.left_out {
            ui::note(&format!("Stays with you: {}", one_line(part, 200)));
        }
        if preview.needs_reading {
            ui::note("Read the text: twiceshy cannot tell whether it is the whole lesson, and nothing else.");
        }
    }

    fn say_where(&self, app: &App, file: &Path, undo: &str) {
        let (file, undo) = (ui::plain(app.name_in_project(file)), ui::plain(undo));
        if self.changing.dry_run {
            say!("Would become {file}.");
        } else {
            say!("It is now {file}. Commit it, and it holds for everyone who pulls. Undo: twiceshy {undo}");
        }
    }
}
