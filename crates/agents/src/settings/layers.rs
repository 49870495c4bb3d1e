//! A client's settings files in the order in which it reads them, so that a later one overrides an earlier one.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::decoding::loose_json::items_of;

pub(crate) struct Layers(pub Vec<(PathBuf, Value)>);

impl Layers {
    /// `read` returns `null` for a file that the client would not use.
    pub(crate) fn read(files: impl IntoIterator<Item = PathBuf>, read: impl Fn(&Path) -> Value) -> Self {
        Self(files.into_iter().map(|file| (file.clone(), read(&file))).collect())
    }

    /// Each file that has the key, which is written as `section.key`, with its value there.
    pub(crate) fn all<'a>(&'a self, key: &'a str) -> impl DoubleEndedIterator<Item = (&'a Path, &'a Value)> {
        let in_file = move |settings: &'a Value| key.split('.').fold(settings, |value, part| &value[part]);
        let values = self.0.iter().map(move |(file, settings)| (file.as_path(), in_file(settings)));
        values.filter(|(_, value)| !value.is_null())
    }

    /// The value that counts, and its file.
    pub(crate) fn get<'a>(&'a self, key: &'a str) -> Option<(&'a Path, &'a Value)> {
        self.all(key).next_back()
    }

    /// The file whose value counts, if that value is `flag`.
    pub(crate) fn setting<'a>(&'a self, key: &'a str, flag: bool) -> Option<&'a Path> {
        self.get(key).filter(|(_, value)| **value == flag).map(|(file, _)| file)
    }

    /// The file whose list counts, if that list has `item`.
    pub(crate) fn listing<'a>(&'a self, key: &'a str, item: &str) -> Option<&'a Path> {
        self.get(key).filter(|(_, list)| items_of(list).iter().any(|own| own == item)).map(|(file, _)| file)
    }
}

/// Says which setting keeps the hooks from running. `managed` are the files and folders of an administrator.
pub(crate) fn switched_off_by(setting: &str, file: &Path, managed: &[PathBuf]) -> String {
    let is_managed = managed.iter().any(|own| file.starts_with(own));
    let remedy = if is_managed { "Ask your administrator to change that." } else { "Change that." };
    format!("`{setting}` in {} switches twiceshy's hooks off, so no rule holds. {remedy}", file.display())
}

/// Says which environment variable keeps the hooks from running.
pub(crate) fn switched_off_by_variable(name: &str) -> String {
    format!("The environment variable {name} switches twiceshy's hooks off, so no rule holds. Unset it.")
}

/// Whether the text of an environment variable means yes.
pub(crate) fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str())
}
