//! What the adapters know of the machine. The binary gathers it, so an adapter never reads a variable itself.

use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Default)]
pub struct Environment {
    pub user_home: PathBuf,
    /// The values of the variables that the adapters name.
    pub variables: HashMap<&'static str, String>,
    /// The user's own ids in chats. The binary fills this in only for an agent that serves chats.
    pub senders: Vec<String>,
}

impl Environment {
    /// An empty variable counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    /// The folder that the variable names, or else `usual` in the user's home.
    pub(crate) fn folder(&self, name: &str, usual: &str) -> PathBuf {
        self.path(name).unwrap_or_else(|| self.user_home.join(usual))
    }

    /// The folder that the variable puts in place of the user's home, or else that home.
    pub(crate) fn home(&self, name: &str) -> PathBuf {
        self.path(name).unwrap_or_else(|| self.user_home.clone())
    }
}
