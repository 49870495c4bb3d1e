//! Where a repository is fetched from, in one spelling and without credentials.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_judge::absolute;
use twiceshy_system::folders::RealPath;

/// A remote with one of these names is what the repository was made from, and not the repository itself.
const SOURCE_NAMES: [&str; 2] = ["upstream", "template"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Address {
    /// `host/owner/name`, in lower case.
    Hosted(String),
    Local(PathBuf),
}

impl Address {
    /// A relative path starts at `checkout`.
    pub(super) fn parse(url: &str, checkout: &Path) -> Option<Self> {
        let url = url.trim();
        // `helper::address` names a program that does the fetching.
        let url = url.split_once("::").filter(|(helper, _)| is_word(helper)).map_or(url, |(_, address)| address);
        let rest = match url.split_once("://") {
            Some(("file", path)) => return Self::local(path, checkout),
            Some((_, rest)) => rest,
            None if is_like_scp(url) => url,
            None => return Self::local(url, checkout),
        };
        // A password may hold any character, so all that is before the last `@` goes.
        let rest = rest.rsplit('@').next()?.split(['?', '#']).next()?.to_lowercase();
        let (host, path) = rest.split_once(if url.contains("://") { '/' } else { ':' })?;
        let host = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host);
        let host = ["ssh.", "altssh.", "www."].iter().find_map(|prefix| host.strip_prefix(prefix)).unwrap_or(host);
        let path = path.trim_end_matches('/');
        let mut parts: Vec<&str> = path.strip_suffix(".git").unwrap_or(path).split('/').collect();
        // Azure DevOps and Bitbucket Server have these in only one of a repository's two addresses.
        parts.retain(|part| !part.is_empty() && *part != "_git");
        let skipped = usize::from(parts.len() > 2 && matches!(parts[0], "v3" | "scm"));
        (!parts.is_empty()).then(|| Self::Hosted(format!("{host}/{}", parts[skipped..].join("/"))))
    }

    fn local(path: &str, checkout: &Path) -> Option<Self> {
        if path.is_empty() {
            return None;
        }
        let path = absolute(checkout, Path::new(path));
        // git also finds `app.git` under the name `app`.
        let real = path.real_path().or_else(|_| path.with_added_extension("git").real_path());
        let real = real.unwrap_or(path);
        let top = if real.ends_with(".git") { real.parent()? } else { &real };
        Some(Self::Local(super::storable(top)))
    }

    /// The repository's own name, which a fork or a transfer keeps.
    pub(super) fn name(&self) -> String {
        let path = match self {
            Self::Hosted(address) => Path::new(address),
            Self::Local(path) => path,
        };
        path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".git").to_lowercase()
    }

    /// The host is left out, since it may be an alias from ssh's or git's settings, or a mirror.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Hosted(one), Self::Hosted(other)) => one.split('/').skip(1).eq(other.split('/').skip(1)),
            _ => self == other,
        }
    }
}

fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// `host:path`. One letter before the colon is a drive of Windows.
fn is_like_scp(url: &str) -> bool {
    url.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))
}

/// The repository's own remote, and then the other remotes with the same name, such as the one that it is a fork of.
pub(super) fn of_config(config: &str, checkout: &Path) -> Vec<Address> {
    let remotes = remotes(config);
    let origin = remotes.iter().find(|(name, _)| name == "origin");
    let own = origin.or_else(|| remotes.iter().find(|(name, _)| !SOURCE_NAMES.contains(&name.as_str())));
    let Some(own) = own.and_then(|(_, url)| Address::parse(url, checkout)) else { return Vec::new() };
    let mut addresses = vec![own];
    for address in remotes.iter().filter_map(|(_, url)| Address::parse(url, checkout)) {
        if address.name() == addresses[0].name() && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses
}

/// Each remote's name and URL. Asking git would cost a process.
fn remotes(config: &str) -> Vec<(String, String)> {
    let (mut remotes, mut remote) = (Vec::new(), None);
    for line in config.lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            let mut parts = header.split('"');
            let is_remote = parts.next().is_some_and(|section| section.trim().eq_ignore_ascii_case("remote"));
            remote = parts.next().filter(|_| is_remote);
        } else if let (Some(name), Some((key, value))) = (remote, line.split_once('='))
            && key.trim().eq_ignore_ascii_case("url")
        {
            let value = match value.trim().strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next(),
            };
            remotes.push((name.to_owned(), value.unwrap_or_default().replace("\\\\", "\\")));
        }
    }
    remotes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(url: &str) -> Address {
        Address::parse(url, Path::new("/nowhere/app")).unwrap()
    }

    #[test]
    fn every_spelling_of_a_remote_is_one_address_without_credentials() {
        for url in [
            "https://github.com/acme/app",
            "https://GitHub.com/Acme/App.git/",
            "https://me:p@ss/w#rd@github.com/acme/app.git",
            "https://github.com:443/acme/app.git?token=hunter2",
            "git@github.com:acme/app.git",
            "github.com:/acme/app",
            "ssh://git@ssh.github.com:443/acme/app.git",
            "git://www.github.com/acme/app",
            "gcrypt::git@github.com:acme/app",
        ] {
            assert_eq!(parsed(url), Address::Hosted("github.com/acme/app".into()), "{url}");
        }
        assert_eq!(parsed("git@ssh.dev.azure.com:v3/a/b/app"), parsed("https://a@dev.azure.com/a/b/_git/app"));
        assert_eq!(parsed("ssh://git@code.test:7999/a/app.git"), parsed("https://code.test/scm/a/app.git"));
        assert!(parsed("github-work:acme/app").resembles(&parsed("https://github.com/acme/app")));
        assert!(!parsed("github.com:other/app").resembles(&parsed("https://github.com/acme/app")));
    }

    #[test]
    #[cfg(unix)]
    fn a_path_is_an_address_on_this_machine() {
        for url in ["../lib", "/nowhere/lib/.git", "file:///nowhere/lib/"] {
            assert_eq!(parsed(url), Address::Local("/nowhere/lib".into()), "{url}");
        }
    }

    #[test]
    fn another_remote_counts_only_if_it_has_the_repositorys_name() {
        let of = |remotes: &[(&str, &str)]| {
            let sections = remotes.iter().map(|(name, url)| format!("[remote \"{name}\"]\n\turl = {url} ; note\n"));
            of_config(&(sections.collect::<String>() + "[submodule \"lib\"]\nurl = host:lib/app\n"), Path::new("/"))
        };
        let (app, fork, shop) = ("host:acme/app", "host:me/app", "host:me/shop");
        assert_eq!(of(&[("upstream", app), ("origin", fork)]), [parsed(fork), parsed(app)]);
        assert_eq!(of(&[("upstream", app), ("origin", shop)]), [parsed(shop)]);
        assert_eq!(of(&[("github", app)]), [parsed(app)]);
        assert_eq!(of(&[("template", app)]), []);
    }
}
