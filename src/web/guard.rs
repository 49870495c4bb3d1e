//! Keeps out other sites in the user's browser, and other users of the machine.

use anyhow::{Result, anyhow};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use twiceshy_system::net::sha256;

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

#[derive(Clone)]
pub(super) struct Gate {
    /// The secret token between slashes, with which every path starts.
    /// It is not in a cookie, because a browser would send a cookie to every other port of this host too.
    pub prefix: String,
    hosts: [String; 2],
}

impl Gate {
    pub(super) fn new(port: u16) -> Result<Self> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
        let hosts =
            ["127.0.0.1", "localhost"].map(|name| if port == 80 { name.to_owned() } else { format!("{name}:{port}") });
        Ok(Self { prefix: format!("/{:032x}/", u128::from_le_bytes(token)), hosts })
    }

    /// Why the request is refused, if it is.
    fn objection(&self, request: &Request) -> Option<&'static str> {
        let value = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let Some(host) = value(header::HOST).filter(|host| self.hosts.iter().any(|own| own == host)) else {
            return Some("This is served to 127.0.0.1 only.");
        };
        // Checksums are compared, so that the time the comparison takes does not reveal the token.
        let given = request.uri().path().get(..self.prefix.len()).unwrap_or_default();
        if sha256(given.as_bytes()).ok() != sha256(self.prefix.as_bytes()).ok() {
            return Some("Open the address that `twiceshy dashboard` printed. It is new at each start.");
        }
        let is_same_origin =
            value(header::ORIGIN).map_or(request.method() == Method::GET, |origin| origin == format!("http://{host}"));
        (!is_same_origin).then_some("This request came from another site.")
    }
}

pub(super) async fn check(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let mut response = match gate.objection(&request) {
        Some(objection) => (StatusCode::FORBIDDEN, objection).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
