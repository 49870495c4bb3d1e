//! What the adapters know of the machine. The binary gathers it, so an adapter never reads a variable itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Environment {
    pub user_home: PathBuf,
    /// What stands for the root of the file system when an administrator's settings are read. `None` reads none.
    pub system_root: Option<PathBuf>,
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

    /// Where a client's settings for the whole machine are, given their place on each system.
    pub(crate) fn system_path(&self, linux: &str, macos: &str, windows: &str) -> Option<PathBuf> {
        let path = match std::env::consts::OS {
            "macos" => macos,
            "windows" => windows,
            _ => linux,
        };
        Some(self.system_root.as_ref()?.join(path))
    }

    /// The folder that the variable puts in place of the user's home, or else that home.
    pub(crate) fn home(&self, name: &str) -> PathBuf {
        self.path(name).unwrap_or_else(|| self.user_home.clone())
    }
}

/// Where a client is started.
pub struct Workplace<'a> {
    pub cwd: &'a Path,
    /// The top of the checkout.
    pub root: &'a Path,
    /// The same as `root`, except in a linked worktree.
    pub main_checkout: &'a Path,
}

impl Workplace<'_> {
    /// What `look` finds for a client that is started here or at the top of the checkout, each thing once.
    pub(crate) fn here_or_at_the_top(&self, look: impl Fn(&Path) -> Vec<String>) -> Vec<String> {
        let mut found = look(self.cwd);
        let more: Vec<String> = look(self.root).into_iter().filter(|line| !found.contains(line)).collect();
        found.extend(more);
        found
    }
}
