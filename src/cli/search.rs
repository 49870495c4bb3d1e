//! `twiceshy search`.

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_core::text::one_line;
use twiceshy_memory::search::{Hit, KINDS, Query};
use twiceshy_store::clock;

use super::options::Report;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Words or a question, in any language
    #[arg(required = true)]
    query: Vec<String>,
    /// Only this kind
    #[arg(long, value_parser = KINDS)]
    kind: Option<String>,
    /// Leave out other projects' corrections and conversations
    #[arg(long)]
    here: bool,
    /// How many to show
    #[arg(long, default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let text = args.query.join(" ");
    let query = Query { text: &text, kind: args.kind.as_deref(), here: args.here, limit: args.limit };
    let hits = ui::with_progress("Indexing {wide_bar} {pos}/{len}", |progress| app.search(&query, progress))?;
    args.report.show(json::list(&hits, json::hit), || {
        if hits.is_empty() {
            ui::note(
                "Nothing was found. `twiceshy learn` reads your past conversations, and `twiceshy warmup` adds search \
                 by meaning.",
            );
        }
        hits.iter().for_each(|hit| show(app, hit));
    })
}

fn show(app: &App, Hit { passage, before, after }: &Hit) {
    let date = passage.at.map(clock::local_time).unwrap_or_default();
    let place = if passage.project == app.project.id { "" } else { &passage.project };
    let speaker = passage.speaker.as_ref().map(|speaker| format!("{speaker}: ")).unwrap_or_default();
    let show_turn = |turn: &String| say!("    {}", ui::dim(one_line(turn, 110)));
    say!("{} {}", ui::bold(&passage.kind), ui::dim(format!("{} {date} {place}", passage.id).trim_end()));
    before.iter().for_each(show_turn);
    say!("  {speaker}{}", one_line(&passage.text, 400));
    after.iter().for_each(show_turn);
}
