//! Actions that differ from a mistake in one detail: a flag less, another argument, a file beside it.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{Example, Matcher};
use twiceshy_judge::examples::runs_of;
use twiceshy_language::Utterance;

use super::entry::{Catch, Entry};

const OTHER: &str = "other";
const MAX_WORDS: usize = 24;

pub(super) struct NearMiss {
    pub example: Example,
    /// The flag or the argument that it lacks, as it was written.
    pub detail: String,
    /// The other ways to name that.
    aliases: Vec<String>,
}

impl NearMiss {
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        [&self.detail].into_iter().chain(&self.aliases)
    }

    pub(super) fn is_named_in(&self, words: &Utterance) -> bool {
        let is_a_token = |name: &str| words.clauses().any(|clause| clause.text().split(' ').any(|word| word == name));
        self.names().any(|name| if name.len() < 2 { is_a_token(name) } else { words.mentions(name) })
    }
}

/// Those that the entry stops too.
pub(super) fn of(entry: &Entry, mistake: &Catch) -> Vec<NearMiss> {
    let mut found = match (&entry.matcher, &mistake.run, &mistake.finding.path) {
        (Matcher::Command(_), Some(run), _) => of_command(mistake.example, run),
        (Matcher::Path(own), _, Some(path)) => {
            let is_by_name =
                own.glob.iter().any(|glob| glob.rsplit('/').next().is_some_and(|name| name.contains("*.")));
            of_file(path).into_iter().chain(of_name(path).filter(|_| is_by_name)).collect()
        }
        _ => Vec::new(),
    };
    found.retain(|near| entry.stops(&near.example));
    found
}

fn of_command(example: &Example, run: &Run) -> Vec<NearMiss> {
    let line = example.command.as_deref().and_then(|command| command.get(run.span.clone())).unwrap_or_default();
    let words: Vec<&str> = line.split_whitespace().take(MAX_WORDS).collect();
    let is_plain = |at: usize| {
        let quotes_before = words[..at].iter().map(|word| word.matches(['"', '\'']).count()).sum::<usize>();
        quotes_before % 2 == 0 && !words[at].contains(['"', '\'', '$', '<', '>'])
    };
    let without = |at: usize| {
        let is_flag = words[at].starts_with('-');
        let changed = [&words[..at], if is_flag { &[] } else { &[OTHER] }, &words[at + 1..]].concat().join(" ");
        let example = Example::from(changed.as_str());
        let near = runs_of(&example).into_iter().find(|near| near.program == run.program)?;
        let lost: Vec<_> = run.flags.iter().filter(|flag| !near.has(&flag.name)).collect();
        // Without `-m`, its value would be read as an argument.
        if lost.iter().any(|flag| flag.value.is_some()) && !words[at].contains('=') {
            return None;
        }
        let bare = |name: &str| name.strip_prefix("--").map(str::to_owned);
        let aliases = lost.iter().flat_map(|flag| [Some(flag.name.clone()), bare(&flag.name)]).flatten().collect();
        Some(NearMiss { example, detail: words[at].to_owned(), aliases })
    };
    (1..words.len()).filter(|&at| is_plain(at)).filter_map(without).collect()
}

/// The file without a later word of its name: `values.yaml` for `values-prod.yaml`, `app.js` for `app.min.js`.
fn of_name(path: &str) -> impl Iterator<Item = NearMiss> {
    let name_starts = path.rfind('/').map_or(0, |slash| slash + 1);
    let marks: Vec<usize> =
        path.match_indices(['-', '_', '.']).map(|(at, _)| at).filter(|&at| at > name_starts).collect();
    let words: Vec<(usize, usize)> = marks.windows(2).map(|pair| (pair[0], pair[1])).collect();
    words.into_iter().filter(|(start, end)| end - start > 2).map(|(start, end)| NearMiss {
        example: Example::edit(&[&path[..start], &path[end..]].concat(), ""),
        detail: path[start + 1..end].to_owned(),
        aliases: Vec::new(),
    })
}

fn of_file(path: &str) -> Vec<NearMiss> {
    let parts: Vec<&str> = path.split('/').collect();
    let renamed = |at: usize| {
        let is_file = at + 1 == parts.len();
        let (stem, extension) = parts[at].rsplit_once('.').filter(|_| is_file).unwrap_or((parts[at], ""));
        let other = if extension.is_empty() { OTHER.to_owned() } else { format!("{OTHER}.{extension}") };
        let example = Example::edit(&[&parts[..at], &[other.as_str()], &parts[at + 1..]].concat().join("/"), "");
        // The `.pb.go` of `orders.pb.go`.
        let kind = stem.rfind('.').filter(|&dot| dot > 0).map(|dot| parts[at][dot..].to_owned());
        NearMiss { example, detail: parts[at].to_owned(), aliases: kind.into_iter().collect() }
    };
    let mut found: Vec<NearMiss> = (0..parts.len()).rev().map(renamed).collect();
    if let Some((name, extension)) = path.rsplit_once('.').filter(|(name, _)| !name.is_empty() && !name.ends_with('/'))
    {
        let example = Example::edit(&format!("{name}.{}", if extension == "txt" { "json" } else { "txt" }), "");
        found.push(NearMiss { example, detail: format!(".{extension}"), aliases: Vec::new() });
    }
    found
}
