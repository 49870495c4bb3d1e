//! Actions that differ from a mistake in one detail: a flag less, another argument, a file beside it.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{Example, Matcher};
use twiceshy_judge::examples::runs_of;
use twiceshy_language::Utterance;

use super::entry::{Catch, Entry};

/// What stands in the place of a word that was changed.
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
        // A single letter counts only as a word of its own.
        let is_a_token = |name: &str| words.clauses().any(|clause| clause.text().split(' ').any(|word| word == name));
        self.names().any(|name| if name.len() < 2 { is_a_token(name) } else { words.mentions(name) })
    }
}

/// The near misses of `mistake` that the entry stops too.
pub(super) fn of(entry: &Entry, mistake: &Catch) -> Vec<NearMiss> {
    let mut found = match (&entry.matcher, &mistake.run, &mistake.finding.path) {
        (Matcher::Command(own), Some(run), _) if !own.has_shape() => of_command(mistake.example, run),
        (Matcher::Path(own), _, Some(path)) => {
            let is_by_name = |glob: &String| glob.rsplit('/').next().is_some_and(|name| name.contains("*."));
            let mut found = with_a_part_renamed(path);
            found.extend(with_another_extension(path));
            if own.glob.iter().any(is_by_name) {
                found.extend(with_a_shorter_name(path));
            }
            found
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
    (1..words.len()).filter(|&at| is_plain(at)).filter_map(|at| without_word(example, run, &words, at)).collect()
}

/// The command without the flag at `at`, or with another argument there.
fn without_word(whole: &Example, run: &Run, words: &[&str], at: usize) -> Option<NearMiss> {
    let replacement: &[&str] = if words[at].starts_with('-') { &[] } else { &[OTHER] };
    let line = [&words[..at], replacement, &words[at + 1..]].concat().join(" ");
    let example = Example { tool: whole.tool.clone(), ..line.as_str().into() };
    let near = runs_of(&example).into_iter().find(|near| near.program == run.program)?;
    let lost: Vec<_> = run.flags.iter().filter(|flag| !near.has(&flag.name)).collect();
    // Without `-m`, its value would be read as an argument.
    if lost.iter().any(|flag| flag.value.is_some()) && !words[at].contains('=') {
        return None;
    }
    let names = lost.iter().flat_map(|flag| [Some(flag.name.as_str()), flag.name.strip_prefix("--")]);
    Some(NearMiss { example, detail: words[at].to_owned(), aliases: names.flatten().map(str::to_owned).collect() })
}

/// The path with its file, or one of its folders, under another name. The file comes first.
fn with_a_part_renamed(path: &str) -> Vec<NearMiss> {
    let parts: Vec<&str> = path.split('/').collect();
    let renamed = |at: usize| {
        let (stem, extension) = match parts[at].rsplit_once('.') {
            Some(file) if at + 1 == parts.len() => file,
            _ => (parts[at], ""),
        };
        let other = if extension.is_empty() { OTHER.to_owned() } else { format!("{OTHER}.{extension}") };
        let example = Example::edit(&[&parts[..at], &[other.as_str()], &parts[at + 1..]].concat().join("/"), "");
        // People call `orders.pb.go` a `.pb.go` file.
        let double_extension = stem.rfind('.').filter(|&dot| dot > 0).map(|dot| parts[at][dot..].to_owned());
        NearMiss { example, detail: parts[at].to_owned(), aliases: double_extension.into_iter().collect() }
    };
    (0..parts.len()).rev().map(renamed).collect()
}

fn with_another_extension(path: &str) -> Option<NearMiss> {
    let (name, extension) = path.rsplit_once('.').filter(|(name, _)| !name.is_empty() && !name.ends_with('/'))?;
    let other = if extension == "txt" { "json" } else { "txt" };
    let example = Example::edit(&format!("{name}.{other}"), "");
    Some(NearMiss { example, detail: format!(".{extension}"), aliases: Vec::new() })
}

/// The file without a later word of its name: `values.yaml` for `values-prod.yaml`, `app.js` for `app.min.js`.
fn with_a_shorter_name(path: &str) -> Vec<NearMiss> {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let separators: Vec<usize> =
        path.match_indices(['-', '_', '.']).map(|(at, _)| at).filter(|&at| at > name_start).collect();
    let words = separators.windows(2).map(|pair| (pair[0], pair[1])).filter(|(start, end)| end - start > 2);
    let without = |(start, end): (usize, usize)| NearMiss {
        example: Example::edit(&[&path[..start], &path[end..]].concat(), ""),
        detail: path[start + 1..end].to_owned(),
        aliases: Vec::new(),
    };
    words.map(without).collect()
}
