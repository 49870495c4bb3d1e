//! Checks on changes to files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TextMatcher;
use crate::rule::shorthand::{List, or_string, string_or_table};

keywords! {
    FileOp { Create = "create", Edit = "edit", Delete = "delete" }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct PathMatcher {
    /// Patterns as in `.gitignore`; one that starts with `!` takes files out again.
    pub glob: List,
    /// Which changes count. All of them when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub on: List<FileOp>,
    /// Only a direct write counts. What a generator leaves in the working tree passes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
}

impl From<&str> for PathMatcher {
    fn from(glob: &str) -> Self {
        Self { glob: glob.into(), ..Self::default() }
    }
}

string_or_table!(PathMatcher, |matcher| matcher.glob.first());

keywords! {
    Ecosystem {
        Npm = "npm" | "node",
        Python = "python" | "pypi" | "pip",
        Cargo = "cargo" | "rust",
        Go = "go",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct DependencyMatcher {
    /// `*` is any package that the project does not list yet.
    pub name: String,
    /// Every ecosystem when left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecosystem: Option<Ecosystem>,
    /// Only a direct edit of a manifest counts. A package manager may add it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
}

impl From<&str> for DependencyMatcher {
    fn from(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

string_or_table!(DependencyMatcher, |matcher| Some(&matcher.name));

keywords! {
    Language {
        TypeScript = "typescript" | "ts",
        Tsx = "tsx",
        JavaScript = "javascript" | "js" | "jsx",
        Python = "python" | "py",
        Rust = "rust" | "rs",
        Go = "go" | "golang",
        Java = "java",
        C = "c",
        Cpp = "cpp" | "c++",
        CSharp = "csharp" | "c#" | "cs",
        Ruby = "ruby" | "rb",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CodeMatcher {
    /// `typescript` includes TSX.
    pub language: List<Language>,
    /// An ast-grep pattern: `$X` stands for one node, and `$$$` for any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// A tree-sitter node kind. With `pattern`, it picks the part of the pattern that has to match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Has to match in the node's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct ImportMatcher {
    /// Modules, or folders of the project, that may not be imported.
    pub module: List,
}

impl From<&str> for ImportMatcher {
    fn from(module: &str) -> Self {
        Self { module: module.into() }
    }
}

string_or_table!(ImportMatcher, |matcher| matcher.module.first());

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RemovalMatcher {
    pub text: Option<TextMatcher>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LengthMatcher {
    pub file: Option<usize>,
}
