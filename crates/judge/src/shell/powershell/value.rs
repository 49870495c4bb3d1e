//! What an expression gives or a pipeline carries.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use twiceshy_core::effect::Read;

use super::syntax::Block;
use crate::shell::state::{Outcome, Word};

/// The text of a value of which nothing is known.
const UNKNOWN: &str = "$(…)";
pub(super) const TRUE: &str = "True";
pub(super) const FALSE: &str = "False";

/// Without items, it is `$null`.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub items: Vec<Word>,
    pub nature: Nature,
}

#[derive(Clone, Default)]
pub(super) enum Nature {
    #[default]
    Plain,
    /// An array, however few its items.
    List,
    /// The items are patterns that stand for files, as `Get-ChildItem` would find them.
    Files,
    /// What a file holds, after the replacements in a `sed` script.
    Content {
        file: PathBuf,
        edits: String,
    },
    Script(Rc<Block>),
    Table(Vec<(String, Vec<Word>)>),
    /// It tells whether these runs succeeded. `$?` is true on success, and an exit code is not.
    Status {
        runs: Vec<usize>,
        is_true_on_success: bool,
    },
}

impl From<Word> for Value {
    fn from(word: Word) -> Self {
        Self { items: vec![word], nature: Nature::Plain }
    }
}

impl From<&Outcome> for Value {
    fn from(outcome: &Outcome) -> Self {
        match outcome.stdout.as_deref() {
            None => Self::unknown(),
            Some("") => Self::default(),
            Some(text) => {
                let text = text.strip_suffix('\n').unwrap_or(text);
                Word { unknown_from: outcome.is_partial.then_some(0), ..Word::known(text, &(0..0)) }.into()
            }
        }
    }
}

impl Value {
    pub(super) fn known(text: impl Into<String>) -> Self {
        Word::known(text, &(0..0)).into()
    }

    pub(super) fn unknown() -> Self {
        Word::unknown(UNKNOWN).into()
    }

    pub(super) fn with(self, nature: Nature) -> Self {
        Self { nature, ..self }
    }

    /// An unknown value that still shows the files that this one holds.
    pub(super) fn blurred(&self) -> Self {
        Word { holds: self.holds().collect(), ..Word::unknown(UNKNOWN) }.into()
    }

    pub(super) fn holds(&self) -> impl Iterator<Item = Read> {
        self.items.iter().flat_map(|item| item.holds.iter().cloned())
    }

    pub(super) fn append(&mut self, more: Self) {
        if self.items.is_empty() {
            *self = more;
        } else if !more.items.is_empty() {
            let is_files = matches!(self.nature, Nature::Files) || matches!(more.nature, Nature::Files);
            self.nature = if is_files { Nature::Files } else { Nature::List };
            self.items.extend(more.items);
        }
    }

    pub(super) fn joined(&self, separator: &str) -> Word {
        let mut whole = Word::known("", &self.items.first().map_or(0..0, |first| first.span.clone()));
        for (at, item) in self.items.iter().enumerate() {
            whole.text.push_str(if at > 0 { separator } else { "" });
            whole.push(item);
        }
        whole
    }

    /// The text of a single item that is wholly known.
    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.items[..] {
            [item] if item.unknown_from.is_none() => Some(&item.text),
            _ => None,
        }
    }

    /// `None` unless the value is known to be `$true` or `$false`.
    pub(super) fn truth(&self) -> Option<bool> {
        self.as_text().filter(|text| [TRUE, FALSE].contains(text)).map(|text| text == TRUE)
    }

    /// The items as output, each with `ending` after it.
    pub(super) fn printed(&self, ending: &str) -> Outcome {
        let mut whole = Outcome::silent();
        for item in &self.items {
            let is_text = item.text != UNKNOWN && !matches!(self.nature, Nature::Files);
            whole.append_output(is_text.then(|| [&item.text, ending].concat()), item.unknown_from.is_some());
        }
        whole
    }

    pub(super) fn place_at(&mut self, span: &Range<usize>) {
        self.items.iter_mut().for_each(|item| item.span = span.clone());
    }

    /// Roughly the bytes that a copy takes.
    pub(super) fn size(&self) -> usize {
        let size_of_all = |items: &[Word]| -> usize {
            items.iter().map(|item| size_of::<Word>() * (1 + item.holds.len()) + item.text.len()).sum()
        };
        let more = match &self.nature {
            Nature::Table(entries) => entries.iter().map(|(key, items)| key.len() + size_of_all(items)).sum(),
            Nature::Content { edits, .. } => edits.len(),
            _ => 0,
        };
        size_of::<Self>() + size_of_all(&self.items) + more
    }
}
