use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::text::one_line;
use twiceshy_recall::search::{Hit, KINDS, Library, Query};
use twiceshy_store::history::History;

use super::Report;
use crate::context::Context;
use crate::ui;

/// So that a search answers within a second or two, however much is new.
const EMBEDDINGS: usize = 100;

#[derive(clap::Args)]
pub(crate) struct Args {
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

pub(crate) fn find(context: &Context, history: &History, query: &Query) -> Result<Vec<Hit>> {
    let model = context.model()?;
    Library::with(&context.project, history, model.as_ref(), |library| {
        ui::with_progress("Indexing {wide_bar} {pos}/{len}", |progress| library.embed(EMBEDDINGS, progress))?;
        library.search(query)
    })
}

pub(crate) fn to_json(hit: &Hit) -> Value {
    let mut value = json!(hit);
    value["at"] = json!(hit.passage.at.map(ui::timestamp));
    value
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let text = args.query.join(" ");
    let hits = find(
        context,
        &context.history()?,
        &Query { text: &text, kind: args.kind.as_deref(), here: args.here, limit: args.limit },
    )?;
    if args.report.json {
        return ui::json(&hits.iter().map(to_json).collect::<Vec<_>>());
    }
    if hits.is_empty() {
        ui::note(
            "Nothing was found. `twiceshy learn` reads your past conversations, and `twiceshy warmup` adds search by meaning.",
        );
    }
    for Hit { passage, before, after } in &hits {
        let date = passage.at.map(ui::date).unwrap_or_default();
        let place = if passage.project == context.project.id { "" } else { &passage.project };
        say!("{} {}", ui::bold(&passage.kind), ui::dim(format!("{} {date} {place}", passage.id).trim_end()));
        before.iter().for_each(|turn| say!("    {}", ui::dim(one_line(turn, 110))));
        say!(
            "  {}{}",
            passage.speaker.as_ref().map(|speaker| format!("{speaker}: ")).unwrap_or_default(),
            one_line(&passage.text, 400)
        );
        after.iter().for_each(|turn| say!("    {}", ui::dim(one_line(turn, 110))));
    }
    Ok(())
}
