//! The lines that one job asks about, and the question that is made of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::text::{count, tokens};
use twiceshy_store::{git, redact};

use super::directives::Form;
use super::discovery::File;
use super::document::{Document, MAX_JOB_CHARS};
use super::{facts, scope};

/// What a file costs in a job beyond its text and its name.
const FILE_OVERHEAD: usize = 150;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    files: Vec<File>,
    /// A line's number in the job is its place here plus one, so it stays the same while the file is edited.
    pub(super) lines: Vec<Asked>,
    /// Rough, and without the instructions.
    #[serde(skip)]
    pub(crate) tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Asked {
    /// A place in `Batch::files`.
    file: usize,
    pub key: String,
    pub is_settled: bool,
}

/// A batch with its files as they are now.
pub(super) struct Loaded {
    pub documents: Vec<Document>,
    /// For the number of each line that is still to be answered: its place in `documents`, and its place there.
    pub open: BTreeMap<usize, (usize, usize)>,
}

/// Packs whole sections into as few jobs as keep their order. `wanted` has the places to ask about in each document.
pub(super) fn pack<'d>(wanted: impl Iterator<Item = (&'d Document, Vec<usize>)>) -> Vec<Batch> {
    let (mut batches, mut batch, mut used) = (Vec::new(), Batch::default(), 0);
    for (document, places) in wanted {
        for places in places.chunk_by(|&a, &b| document.passage_of(a) == document.passage_of(b)) {
            let passage = document.passage_of(places[0]);
            let size = document.size(&passage);
            if used + size > MAX_JOB_CHARS && used > 0 {
                batches.push(std::mem::take(&mut batch));
                used = 0;
            }
            if batch.files.last() != Some(&document.file) {
                batch.files.push(document.file.clone());
                used += FILE_OVERHEAD + document.file.name.len();
            }
            used += size;
            batch.tokens += tokens(&document.lines[passage].join("\n"));
            let file = batch.files.len() - 1;
            batch.lines.extend(places.iter().map(|&place| Asked { file, key: document.key(place), is_settled: false }));
        }
    }
    batches.extend((used > 0).then_some(batch));
    batches
}

impl Batch {
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(|line| !line.is_settled).map(|line| line.key.as_str())
    }

    /// The same for the same lines, wherever the project is.
    pub(crate) fn identity(&self) -> String {
        self.lines.iter().map(|line| format!("{} {}\n", self.files[line.file].name, line.key)).collect()
    }

    pub(crate) fn describe(&self) -> String {
        let names: Vec<&str> = self.files.iter().map(|file| file.name.as_str()).collect();
        format!("{} of {}", count(self.keys().count(), "line"), names.join(", "))
    }

    /// The keys of the lines that wait for an answer and are still in their file.
    pub(crate) fn open_keys(&self, root: &Path) -> Vec<String> {
        self.load(root).open.keys().map(|number| self.lines[number - 1].key.clone()).collect()
    }

    pub(super) fn load(&self, root: &Path) -> Loaded {
        let mut loaded = Loaded { documents: Vec::new(), open: BTreeMap::new() };
        for (index, file) in self.files.iter().enumerate().filter(|(_, file)| file.may_be_sent(root)) {
            let Ok(document) = Document::read(root, file.clone()) else { continue };
            let places: HashMap<String, usize> =
                (0..document.directives.len()).rev().map(|place| (document.key(place), place)).collect();
            for (number, line) in (1..).zip(&self.lines).filter(|(_, line)| line.file == index && !line.is_settled) {
                loaded.open.extend(places.get(&line.key).map(|&place| (number, (loaded.documents.len(), place))));
            }
            loaded.documents.push(document);
        }
        loaded
    }

    pub(crate) fn input(&self, root: &Path) -> Value {
        let loaded = self.load(root);
        let shown = |(index, document): (usize, &Document)| {
            let own = loaded.open.iter().filter(|(_, (file, _))| *file == index);
            let numbers: BTreeMap<usize, usize> = own.map(|(&number, &(_, place))| (place, number)).collect();
            let mut file = json!({ "file": document.file.name });
            if !document.file.scope.is_empty() {
                file["holds_for"] = json!(document.file.scope);
            }
            file["text"] = redact(&numbered(document, &numbers)).into();
            (!numbers.is_empty()).then_some(file)
        };
        let files: Vec<Value> = loaded.documents.iter().enumerate().filter_map(shown).collect();
        json!({ "project": loaded.facts(root, &git::files(root)), "files": files })
    }
}

impl Loaded {
    pub(super) fn facts(&self, root: &Path, files: &[String]) -> Value {
        let folders: Vec<&str> = self.documents.iter().filter_map(|own| scope::folder(&own.file.scope)).collect();
        facts::of(root, files, &folders)
    }
}

/// The sections that hold the directives, under their headings. `numbers` has the job's number for each place.
fn numbered(document: &Document, numbers: &BTreeMap<usize, usize>) -> String {
    let line_of = |place: usize| document.directives[place].number - 1;
    let mut passages = HashSet::<Range<usize>>::new();
    for &place in numbers.keys() {
        let directive = &document.directives[place];
        let above = directive.headings.iter().chain(&directive.lead_in);
        passages.extend(above.map(|&above| line_of(above)..line_of(above) + 1));
        passages.insert(document.passage_of(place));
    }
    let mut shown: BTreeMap<usize, String> =
        passages.into_iter().flatten().map(|line| (line, document.lines[line].clone())).collect();
    for (&place, number) in numbers {
        let line = line_of(place);
        let is_prose = document.directives[place].form != Form::Code;
        let text = if is_prose { &document.lines[line] } else { document.lines[line].trim_start() };
        shown.insert(line, format!("[{number}] {text}"));
    }
    shown.into_values().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
