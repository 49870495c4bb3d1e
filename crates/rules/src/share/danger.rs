//! What never goes into a repository, whoever wrote it: secrets, and paths in a home directory.

use twiceshy_core::Error;
use twiceshy_core::paths::{folders_of_homes, spellings};
use twiceshy_store::{Project, redact};

/// `name` says what the text is.
pub fn require_harmless(project: &Project, text: &str, name: &str) -> Result<(), Error> {
    let dangerous_line = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, danger(line, project)?)));
    Err(Error::refused(match dangerous_line {
        Some((number, danger)) => format!("line {number} of {name} seems to hold {danger}, so it was not shared"),
        // A key may span several lines.
        None if redact(text) != text => format!("{name} seems to hold a secret, so it was not shared"),
        None => return Ok(()),
    }))
}

fn danger(line: &str, project: &Project) -> Option<&'static str> {
    if redact(line) != line {
        return Some("a secret");
    }
    (without_homes(line, project) != line).then_some("a path in somebody's home directory")
}

/// The text with `~` for the user's home directory, and for anything that looks like another person's.
pub fn without_homes(text: &str, project: &Project) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let own = project.home.user.iter().flat_map(|home| spellings(home)).filter(|home| home.len() > 1);
    let mut text = text.to_owned();
    for (prefix, has_name) in own.map(|own| (own, true)).chain(folders_of_homes().map(|homes| (homes, false))) {
        let (mut shorter, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(&prefix) {
            let rest = &text[at + prefix.len()..];
            let name = &rest[..rest.find(|c| !is_in_name(c)).unwrap_or(rest.len())];
            let name = name.trim_end_matches('.');
            let opens_path = !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "*._~".contains(c));
            let is_home = if has_name { name.is_empty() } else { name.starts_with(char::is_alphanumeric) };
            if at >= done && opens_path && is_home {
                shorter.extend([&text[done..at], "~"]);
                done = at + prefix.len() + name.len();
            }
        }
        text = shorter + &text[done..];
    }
    text
}
