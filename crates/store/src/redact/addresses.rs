//! Secrets in a URL: a password before the host, and the path of a webhook.

use super::look::{Look, is_random, look_of};
use super::scan::{Scan, Syntax};

/// In an address with one of these, a random part of the path lets anybody in.
const WEBHOOKS: &str = include_str!("../../data/secrets/webhooks.txt");
const REACH: usize = 400;

impl Scan<'_> {
    /// `at` is the end of `://`.
    pub(super) fn address(&mut self, at: usize) {
        let text = self.after(at, REACH);
        let ends = |byte: u8| !byte.is_ascii_graphic() || b"\"'`<>\\".contains(&byte);
        let address = &text[..text.bytes().position(ends).unwrap_or(text.len())];
        self.credentials(address);
        let path = address.split(['?', '#', ')', ',', ';', '|', '&']).next().unwrap_or(address).trim_end_matches('.');
        let is_key = |part: &&str| {
            part.len() >= 16
                && (is_random(part)
                    || part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
                        && part.contains(char::is_alphabetic))
        };
        let mut parts = path.split(['/', '@', ':']).skip(1).map(|part| part.trim_end_matches(".send"));
        let Some(key) = parts.find(is_key) else { return };
        let before = &self.text[at..self.start_of(key)];
        let is_source_code = ["/blob/", "/tree/", "/commit/"].iter().any(|part| before.contains(part));
        if !is_source_code && WEBHOOKS.lines().any(|sign| before.contains(sign)) {
            self.add(self.range_of(key));
            parts.filter(is_key).for_each(|key| self.add(self.range_of(key)));
        }
    }

    fn credentials(&mut self, address: &str) {
        let Some(first_at) = address.find('@') else { return };
        let host_end = address[first_at..].find(['/', '?', ',']).map_or(address.len(), |end| first_at + end);
        let credentials = &address[..address[..host_end].rfind('@').unwrap_or(first_at)];
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        // In `host:8080/a@b`, the colon is that of a port.
        let is_port = password
            .split_once('/')
            .is_some_and(|(port, _)| port.bytes().all(|byte| byte.is_ascii_digit()) || port.starts_with('$'));
        if user.contains(['/', '?']) || is_port {
            return;
        }
        if matches!(look_of(user), Look::Random | Look::Hex) {
            self.add(self.range_of(user));
        }
        let is_placeholder = ["password", "pass", "pwd", "passwd", "secret", "token", "x-oauth-basic"]
            .iter()
            .any(|word| password.eq_ignore_ascii_case(word));
        if !is_placeholder && look_of(password) != Look::Harmless {
            self.add(self.range_of(password));
        }
    }

    /// A line of `.pgpass`, which is `host:5432:database:user:password`. `at` is the end of the port.
    pub(super) fn postgres_line(&mut self, at: usize) {
        let value = self.value(self.after(at, 1), Syntax::Text);
        if let [_, _, _, password] = self.of(&value).splitn(4, ':').collect::<Vec<_>>()[..]
            && !matches!(look_of(password), Look::Harmless | Look::Ordinary)
        {
            self.add(self.range_of(password));
        }
    }

    /// `user:password@host` with no scheme, as Go's drivers and Oracle's take it. `at` is the place of the `@`.
    pub(super) fn bare_credentials(&mut self, at: usize) {
        let host = self.after(at + 1, 40);
        let before = self.before(at, 80).rsplit(|c: char| !c.is_ascii_graphic() || "\"'`=(".contains(c)).next();
        let Some((user, password)) = before.and_then(|word| word.rsplit_once(':')) else { return };
        let is_oracle = user.ends_with(":thin");
        let password = if is_oracle { password.split_once('/').map_or("", |(_, own)| own) } else { password };
        let is_driver = is_oracle || host.starts_with("tcp(") || host.starts_with("unix(");
        let is_host =
            !host.starts_with("sha") && host.split([' ', '/']).next().is_some_and(|own| own.contains(['.', ':']));
        let is_secret = match look_of(password) {
            _ if password.contains('/') || user.ends_with("mailto") || user.ends_with("npm") => false,
            Look::Harmless | Look::Ordinary => false,
            Look::Odd | Look::Fancy | Look::Random => is_driver || is_host && !user.is_empty(),
            _ => is_driver,
        };
        if is_secret {
            self.add(self.range_of(password));
        }
    }
}
