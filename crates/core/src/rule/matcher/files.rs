//! Checks on changes to files.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::TextMatcher;
use crate::rule::shorthand::{List, or_string, or_strings, string_or_table};

keywords! {
    FileOp { Create = "create", Edit = "edit", Delete = "delete" }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_strings)]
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

string_or_table!(PathMatcher, |matcher| matcher.glob.first(), |glob| PathMatcher { glob, ..PathMatcher::default() });

keywords! {
    Ecosystem {
        Npm = "npm" | "node",
        Python = "python" | "pypi" | "pip",
        Cargo = "cargo" | "rust",
        Go = "go",
        Composer = "composer" | "php",
        Gem = "gem" | "ruby" | "rubygems",
        Maven = "maven" | "gradle" | "java",
        Nuget = "nuget" | "dotnet",
        Hex = "hex" | "elixir",
        Pub = "pub" | "dart",
        Swift = "swift",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct DependencyMatcher {
    /// A package, or `*` for any package that the project does not list yet.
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
        Swift = "swift",
        Kotlin = "kotlin" | "kt",
        Php = "php",
        Elixir = "elixir",
        Shell = "shell" | "bash" | "sh",
        Dart = "dart",
        Lua = "lua",
        Scala = "scala",
        Zig = "zig",
        ObjectiveC = "objective-c" | "objc",
        Groovy = "groovy",
        Perl = "perl",
        R = "r",
        Julia = "julia",
        Solidity = "solidity",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct CodeMatcher {
    /// `typescript` includes TSX. Left out, it is every language, and `pattern` has to be a plain call such as
    /// `reloadData()` or `print($$$)`. So it has to be for `dart` and the languages after it, which are not parsed.
    #[serde(skip_serializing_if = "List::is_empty")]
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
    /// One of these is around the node, at any distance. Each is a pattern, or a table like this one without
    /// `language`. Such tables nest at most 3 deep.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub inside: List<CodeMatcher>,
    /// None of these is around the node.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub not_inside: List<CodeMatcher>,
    /// One of these is within the node, at any depth.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub has: List<CodeMatcher>,
    /// None of these is within the node.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub not_has: List<CodeMatcher>,
}

impl From<&str> for CodeMatcher {
    fn from(pattern: &str) -> Self {
        Self { pattern: Some(pattern.to_owned()), ..Self::default() }
    }
}

string_or_table!(CodeMatcher, |matcher| matcher.pattern.as_ref());

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct ImportMatcher {
    /// What the files in the rule's `paths` may not import: a module such as `net/http` or `app.db`, or a folder of
    /// the project such as `src/server`. What is below it counts too. One that starts with `!` is allowed again.
    pub module: List,
}

impl From<&str> for ImportMatcher {
    fn from(module: &str) -> Self {
        Self { module: module.into() }
    }
}

string_or_table!(ImportMatcher, |matcher| matcher.module.first());

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RemovalMatcher {
    /// A test, or a file of tests. Renaming, rewriting or moving a test is no removal.
    Tests,
    /// A comment whose code stays. Rewording or moving a comment is no removal.
    Comments,
    /// Text of which a change leaves less than there was.
    Text(TextMatcher),
    /// Syntax of which a change leaves less than there was.
    Code(CodeMatcher),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_number)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct LengthMatcher {
    /// The most lines that a source file may grow to. A number in place of the table means this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<usize>,
    /// The most lines that a function or method may grow to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<usize>,
}

impl From<usize> for LengthMatcher {
    fn from(lines: usize) -> Self {
        Self { file: Some(lines), function: None }
    }
}

impl<'de> Deserialize<'de> for LengthMatcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = LengthMatcher;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a number of lines, or a table with `file` or `function`")
            }

            fn visit_u64<E: de::Error>(self, lines: u64) -> Result<LengthMatcher, E> {
                usize::try_from(lines).map(LengthMatcher::from).map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, lines: i64) -> Result<LengthMatcher, E> {
                let lines = u64::try_from(lines).map_err(|_| E::invalid_value(de::Unexpected::Signed(lines), &self))?;
                self.visit_u64(lines)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<LengthMatcher, A::Error> {
                LengthMatcher::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl Serialize for LengthMatcher {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self { file: Some(lines), function: None } => lines.serialize(serializer),
            _ => Self::serialize(self, serializer),
        }
    }
}

fn or_number(schema: &mut schemars::Schema) {
    *schema = schemars::json_schema!({ "anyOf": [{ "type": "integer", "minimum": 1 }, schema.clone()] });
}
