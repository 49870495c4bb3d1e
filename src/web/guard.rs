//! Keeps out other sites in the user's browser, and other users of the machine.
//!
//! The address that is printed and opened holds a ticket, which other users can read on the browser's command line.
//! So it is good once, and is exchanged for a cookie. A browser sends a host's cookies to all of its ports, so the
//! cookie is limited to a path that is secret too, and another local server never gets it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use twiceshy_system::net::sha256;

use super::messages::{Language, text};

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer` a browser would send no origin with our own forms either.
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];
/// A browser sends one of these when it loads an address that the user may never go to.
const PREFETCH_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

pub(super) struct Gate {
    /// A secret between slashes, with which the path of every page starts.
    pub prefix: String,
    socket: SocketAddr,
    /// As `NAME=VALUE`.
    cookie: String,
    /// The one ticket that has not been used.
    ticket: Mutex<String>,
    /// Is given the next address whenever one has been used.
    announce: fn(&str),
}

/// All that is known of a browser that has not been let in.
struct Stranger {
    language: Language,
}

fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Checksums are compared, so that the time the comparison takes does not reveal the secret.
fn is_same(given: &str, secret: &str) -> bool {
    matches!((sha256(given.as_bytes()), sha256(secret.as_bytes())), (Ok(given), Ok(secret)) if given == secret)
}

impl Gate {
    pub(super) fn new(socket: SocketAddr, announce: fn(&str)) -> Result<Self> {
        let cookie = format!("twiceshy-{}={}", socket.port(), secret()?);
        Ok(Self { prefix: format!("/{}/", secret()?), socket, cookie, ticket: Mutex::new(secret()?), announce })
    }

    /// The address that lets one browser in. A page's name may follow it.
    pub(super) fn address(&self) -> String {
        format!("http://{}/{}/", self.socket, self.ticket.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The answer to a request that gets no page.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let refusal = |cause: &str| Some((StatusCode::FORBIDDEN, cause.to_owned()).into_response());
        let value = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let port = if self.socket.port() == 80 { String::new() } else { format!(":{}", self.socket.port()) };
        let is_own = |host: &&str| matches!(host.strip_suffix(&port), Some("127.0.0.1" | "localhost"));
        let Some(host) = value(header::HOST).filter(is_own) else {
            return refusal("This is served to 127.0.0.1 only.");
        };
        let is_reading = [Method::GET, Method::HEAD].contains(request.method());
        if !value(header::ORIGIN).map_or(is_reading, |origin| origin == format!("http://{host}")) {
            return refusal("This request came from another site.");
        }
        let cookies = request.headers().get_all(header::COOKIE).into_iter().map(HeaderValue::as_bytes);
        let mut cookies = cookies.flat_map(|all| all.split(|&byte| byte == b';')).flat_map(str::from_utf8);
        let path = request.uri().path().get(..self.prefix.len()).unwrap_or_default();
        if is_same(path, &self.prefix) && cookies.any(|cookie| is_same(cookie.trim(), &self.cookie)) {
            return None;
        }
        let view = Stranger { language: Language::requested(value(header::ACCEPT_LANGUAGE).unwrap_or_default()) };
        self.exchange(request).or_else(|| refusal(&text!(view, "refusal-address-used")))
    }

    /// Takes the ticket, if the request has it, and sends the browser on to its page with the cookie.
    fn exchange(&self, request: &Request) -> Option<Response> {
        let path = request.uri().path().strip_prefix('/')?;
        let (given, page) = path.split_once('/').unwrap_or((path, ""));
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        if !is_same(given, &ticket) {
            return None;
        }
        if request.method() != Method::GET || PREFETCH_HEADERS.iter().any(|name| request.headers().contains_key(*name))
        {
            // With this status a browser drops what it fetched ahead, and asks again when the user goes there.
            return Some(StatusCode::SERVICE_UNAVAILABLE.into_response());
        }
        *ticket = secret().ok()?;
        drop(ticket);
        (self.announce)(&self.address());
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        // `Strict` would withhold the cookie after a click in a terminal that is itself a web page.
        let cookie = format!("{}; Path={}; HttpOnly; SameSite=Lax", self.cookie, self.prefix);
        Some(([(header::SET_COOKIE, cookie)], Redirect::to(&format!("{}{page}{query}", self.prefix))).into_response())
    }
}

pub(super) async fn check(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
