use std::path::PathBuf;

use anyhow::Result;
use twiceshy_store::files;

use crate::context::{self, Context};
use crate::ui;
use crate::web::{self, Language, Serving, Site};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    serving: Serving,
    /// Write one self-contained, read-only page instead
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    export: Option<PathBuf>,
    /// Put your own words into the export: corrections, prompts, requests and memory
    #[arg(long, requires = "export")]
    with_quotes: bool,
    /// The export's language
    #[arg(long, value_enum, default_value = "en", requires = "export")]
    lang: Language,
}

pub(crate) fn site(context: &Context) -> Result<Site> {
    Site::new(context.project.clone(), context.cwd.clone(), context::environment(context.home()))
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let Some(file) = &args.export else { return web::serve(site(context)?, &args.serving, "") };
    files::replace(&context.cwd.join(file), web::export(&site(context)?, args.lang, args.with_quotes)?.as_bytes())?;
    let quotes = if args.with_quotes {
        "It holds your own words."
    } else {
        "It holds the text of your rules. Your other words are left out; --with-quotes adds them."
    };
    ui::note(&format!("Wrote {}. {quotes}", file.display()));
    Ok(())
}
