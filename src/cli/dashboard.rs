//! `twiceshy dashboard`.

use std::path::PathBuf;

use twiceshy_app::App;
use twiceshy_app::rehearsal::Rehearsal;

use super::Next;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    serving: Serving,
    /// Write one self-contained, read-only page about this project instead
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    export: Option<PathBuf>,
    /// Put your own words into the export: corrections, prompts, requests and memory
    #[arg(long, requires = "export")]
    with_quotes: bool,
    /// The export's language
    #[arg(long, value_parser = ["en", "zh"], default_value = "en", requires = "export")]
    lang: String,
}

#[derive(clap::Args, Default)]
pub(super) struct Serving {
    /// Listen on this port of 127.0.0.1, and not on any free one
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

impl Serving {
    /// `page` is the one that the browser opens first. `scratch` is the demo's folder, if `app` is in it.
    pub(super) fn start(&self, app: App, page: String, scratch: Option<Rehearsal>) -> Next {
        Next::Dashboard { app: app.into(), page, port: self.port, opens_browser: !self.no_open, _scratch: scratch }
    }
}

pub(super) fn run(app: &App, args: Args) -> Next {
    let app = app.for_a_new_request();
    match args.export {
        Some(file) => Next::Export { app: app.into(), file, language: args.lang, with_quotes: args.with_quotes },
        None => args.serving.start(app, String::new(), None),
    }
}
