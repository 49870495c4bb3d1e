//! The dashboard. Its pages show what the libraries return, and decide nothing.
//!
//! A request passes `guard`, and becomes a `View` of the data that `site` keeps current. A GET is then rendered by
//! one of the `pages` and framed by `layout`; a POST goes to `actions`. The text of the pages is in `locales/`.

mod actions;
mod charts;
mod check;
mod diff;
mod export;
mod guard;
mod layout;
mod live;
mod markdown;
mod messages;
mod notices;
mod pages;
mod parts;
mod reasons;
mod site;
mod view;
mod waiting;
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
use site::{Server, Site};
use twiceshy_app::App;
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
    let settings = app.config();
    let (server, gate) = (Arc::new(Server::new(app)), Arc::new(guard::Gate::new(listener.local_addr()?, announce)?));
    match settings {
        Ok(_) => drop(server.site()?),
        Err(error) => ui::warn(&error.to_string()),
    }
    let address = gate.address() + first_page;
    say!("{address}");
    ui::note("This address is good once, and whoever opens it can change your rules. Ctrl-C ends the dashboard.");
    if opens_browser && twiceshy_system::terminal::open_in_browser(&address).is_err() {
        ui::note("No browser could be started, so open it yourself.");
    }
    let router =
        routes(&gate.prefix).with_state(server).layer(axum::middleware::from_fn_with_state(gate, guard::check));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, router).into_future());
        Ok(tokio::signal::ctrl_c().await?)
    })
}

fn routes(prefix: &str) -> Router<Arc<Server>> {
    let asset =
        |kind: &'static str, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    let routes = [
        ("", page(pages::overview::page)),
        ("audit", page(pages::audit::page)),
        ("rules", page(pages::rules::page).merge(action(actions::rule))),
        ("rule", page(pages::rule::page).merge(action(actions::rule))),
        ("share", page(pages::share::page).merge(action(actions::rule))),
        ("review", page(pages::review::page).merge(action(actions::review))),
        ("conversations", page(pages::conversations::list)),
        ("conversation", page(pages::conversations::detail)),
        ("rejected", page(pages::rejected::page).merge(action(actions::review))),
        ("jobs", page(pages::jobs::page)),
        ("findings", page(pages::findings::page)),
        ("memory", page(pages::memory::page).merge(action(actions::memory))),
        ("share-fact", page(pages::share::fact).merge(action(actions::memory))),
        ("skills", page(pages::skills::page).merge(action(actions::skill))),
        ("workflow", page(pages::workflow::page)),
        ("run", page(pages::run::page).merge(action(actions::run))),
        ("style.css", asset("text/css; charset=utf-8", layout::STYLE)),
        ("app.js", asset("text/javascript; charset=utf-8", include_str!("assets/app.js"))),
    ];
    let router = Router::new().route(&format!("{prefix}{{unknown}}"), page(pages::refusal::no_such_page));
    routes.into_iter().fold(router, |router, (name, route)| router.route(&format!("{prefix}{name}"), route))
}

/// Answers a GET with the rendered page.
fn page(render: fn(&View) -> Result<Page>) -> MethodRouter<Arc<Server>> {
    get(move |State(server): State<Arc<Server>>, headers: HeaderMap, Query(query): Query<Fields>| {
        respond(server, headers, query, Fields::new(), move |view, _| {
            Ok(Html(layout::document(view, &render(view)?)).into_response())
        })
    })
}

/// Answers a POST with a redirect, so that reloading the page does not repeat the action.
fn action(act: actions::Action) -> MethodRouter<Arc<Server>> {
    post(
        move |State(server): State<Arc<Server>>,
              headers: HeaderMap,
              Query(query): Query<Fields>,
              Form(form): Form<Fields>| {
            respond(server, headers, query, form, move |view, form| {
                Ok(Redirect::to(&actions::perform(view, &actions::Form(form), act)?).into_response())
            })
        },
    )
}

/// Runs `answer` on another thread, because it reads files and the database. `form` is empty for a GET.
async fn respond(
    server: Arc<Server>,
    headers: HeaderMap,
    query: Fields,
    form: Fields,
    answer: impl FnOnce(&View, &Fields) -> Result<Response> + Send + 'static,
) -> Response {
    let work = move || {
        let accepted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let language = Language::requested(query.get("lang").map_or(accepted, String::as_str));
        let theme = query.get("theme").cloned();
        let answered = server.site().and_then(|site| {
            let view = View::new(&site, query, language)?;
            let answered = view.require_known_project().and_then(|()| answer(&view, &form));
            Ok(answered.unwrap_or_else(|error| pages::refusal::respond(&view, error, &form)))
        });
        answered.unwrap_or_else(|error| {
            let page = pages::breakdown::document(&server.home, language, theme.as_deref(), &error, &form);
            (StatusCode::INTERNAL_SERVER_ERROR, Html(page)).into_response()
        })
    };
    let answered = tokio::task::spawn_blocking(work).await;
    answered.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response())
}
