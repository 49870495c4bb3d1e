//! The dashboard. Its pages show what the libraries return, and decide nothing.
//!
//! A request passes `guard`, and becomes a `View` of the data that `site` keeps current. A GET is then rendered by
//! one of the `pages` and framed by `layout`; a POST goes to `actions`. The text of the pages is in `locales/`.

mod actions;
mod charts;
mod export;
mod guard;
mod layout;
mod messages;
mod pages;
mod parts;
mod site;
mod view;
mod words;

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
pub(crate) use export::export;
use layout::Page;
pub(crate) use messages::Language;
pub(crate) use site::Site;
use view::View;

use crate::{platform, ui};

/// The parameters of a query, or the fields of a form.
type Fields = HashMap<String, String>;

#[derive(clap::Args, Default)]
pub(crate) struct Serving {
    /// Listen on this port of 127.0.0.1, and not on any free one
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

/// Serves the dashboard until Ctrl-C, and opens `first_page` in a browser.
pub(crate) fn serve(site: Site, serving: &Serving, first_page: &str) -> Result<()> {
    let wanted = serving.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted))
        .with_context(|| format!("cannot listen on port {wanted}; leave out --port to take a free one"))?;
    listener.set_nonblocking(true)?;
    let (site, gate) = (Arc::new(site), guard::Gate::new(listener.local_addr()?.port())?);
    site.keep_current();
    let address = format!("http://{}{}{first_page}", listener.local_addr()?, gate.prefix);
    say!("{address}");
    ui::note("Whoever has this address on this machine can change your rules. Ctrl-C ends it.");
    if !serving.no_open && platform::open_in_browser(&address).is_err() {
        ui::note("No browser could be started, so open it yourself.");
    }
    let app = routes(&gate.prefix).with_state(site).layer(axum::middleware::from_fn_with_state(gate, guard::check));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, app).into_future());
        Ok(tokio::signal::ctrl_c().await?)
    })
}

fn routes(prefix: &str) -> Router<Arc<Site>> {
    let asset =
        |kind: &'static str, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    let routes = [
        ("", page(pages::overview::page)),
        ("rules", page(pages::rules::page)),
        ("rule", page(pages::rule::page).merge(action(actions::rule))),
        ("share", page(pages::share::page)),
        ("review", page(pages::review::page).merge(action(actions::review))),
        ("conversations", page(pages::conversations::list)),
        ("conversation", page(pages::conversations::detail)),
        ("memory", page(pages::memory::page)),
        ("skills", page(pages::skills::page).merge(action(actions::skill))),
        ("workflow", page(pages::workflow::page)),
        ("run", page(pages::run::page).merge(action(actions::run))),
        ("style.css", asset("text/css; charset=utf-8", layout::STYLE)),
        ("app.js", asset("text/javascript; charset=utf-8", include_str!("assets/app.js"))),
    ];
    routes.into_iter().fold(Router::new(), |router, (name, route)| router.route(&format!("{prefix}{name}"), route))
}

/// Answers a GET with the rendered page.
fn page(render: fn(&View) -> Result<Page>) -> MethodRouter<Arc<Site>> {
    get(move |State(site): State<Arc<Site>>, headers: HeaderMap, Query(query): Query<Fields>| {
        respond(site, headers, query, move |view| match render(view) {
            Ok(page) => Html(layout::document(view, &page)).into_response(),
            Err(error) => refusal(view, StatusCode::NOT_FOUND, &error, &Fields::new()),
        })
    })
}

/// Answers a POST with a redirect, so that reloading the page does not repeat the action.
fn action(act: fn(&View, &actions::Form) -> Result<actions::Done>) -> MethodRouter<Arc<Site>> {
    post(
        move |State(site): State<Arc<Site>>,
              headers: HeaderMap,
              Query(query): Query<Fields>,
              Form(form): Form<Fields>| {
            respond(site, headers, query, move |view| match act(view, &actions::Form(&form)) {
                Ok(done) => {
                    view.site.changed(&view.project, done.message);
                    Redirect::to(&done.next).into_response()
                }
                Err(error) => refusal(view, StatusCode::CONFLICT, &error, &form),
            })
        },
    )
}

/// Runs `answer` on another thread, because it reads files and the database.
async fn respond(
    site: Arc<Site>,
    headers: HeaderMap,
    query: Fields,
    answer: impl FnOnce(&View) -> Response + Send + 'static,
) -> Response {
    let work = move || {
        let accepted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let language = Language::requested(query.get("lang").map_or(accepted, String::as_str));
        View::new(&site, query, language).map(|view| answer(&view))
    };
    let answered = tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from).flatten();
    answered.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")).into_response())
}

fn refusal(view: &View, status: StatusCode, error: &anyhow::Error, form: &Fields) -> Response {
    (status, Html(layout::document(view, &pages::refusal::page(view, error, form)))).into_response()
}
