//! The dashboard. Its pages show what the libraries return, and decide nothing.
//!
//! A request passes `guard`, and becomes a `View` of the data that `site` keeps current. A GET is then rendered by
//! one of the `pages` and framed by `layout`; a POST goes to `actions`. The text of the pages is in `locales/`.

mod actions;
mod charts;
mod diff;
mod export;
mod guard;
mod layout;
mod live;
mod markdown;
mod messages;
mod pages;
mod parts;
mod reasons;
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
use layout::Page;
use messages::Language;
use site::Site;
use twiceshy_app::App;
use twiceshy_core::{Error, ErrorKind};
use view::View;

use crate::ui;

pub(crate) use export::export;
/// The parameters of a query, or the fields of a form.
type Fields = HashMap<String, String>;

/// Serves the dashboard until Ctrl-C, and opens `first_page` in a browser.
pub(crate) fn serve(app: App, first_page: &str, port: Option<u16>, opens_browser: bool) -> Result<()> {
    let wanted = port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted))
        .with_context(|| format!("cannot listen on port {wanted}; leave out --port to take a free one"))?;
    listener.set_nonblocking(true)?;
    let announce = |address: &str| {
        ui::note("A browser has come in. For another one, this address is good once:");
        say!("{address}");
    };
    let (site, gate) = (Arc::new(Site::new(app)?), Arc::new(guard::Gate::new(listener.local_addr()?, announce)?));
    site.keep_current();
    let address = gate.address() + first_page;
    say!("{address}");
    ui::note("This address is good once, and whoever opens it can change your rules. Ctrl-C ends the dashboard.");
    if opens_browser && twiceshy_system::terminal::open_in_browser(&address).is_err() {
        ui::note("No browser could be started, so open it yourself.");
    }
    let router = routes(&gate.prefix).with_state(site).layer(axum::middleware::from_fn_with_state(gate, guard::check));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, router).into_future());
        Ok(tokio::signal::ctrl_c().await?)
    })
}

fn routes(prefix: &str) -> Router<Arc<Site>> {
    let asset =
        |kind: &'static str, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    let routes = [
        ("", page(pages::overview::page)),
        ("audit", page(pages::audit::page)),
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
            Err(error) => refusal(view, StatusCode::NOT_FOUND, error.into(), &Fields::new()),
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
                    view.site.changed(&view.app, done.message);
                    Redirect::to(&done.next).into_response()
                }
                Err(error) => refusal(view, StatusCode::CONFLICT, error.into(), &form),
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

/// `status` is for a request that cannot be met. A failure of the disk or of another program is the server's fault.
fn refusal(view: &View, status: StatusCode, error: Error, form: &Fields) -> Response {
    let status = if error.kind == ErrorKind::System { StatusCode::INTERNAL_SERVER_ERROR } else { status };
    (status, Html(layout::document(view, &pages::refusal::page(view, &error, form)))).into_response()
}
