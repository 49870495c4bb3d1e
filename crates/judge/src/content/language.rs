//! What a file's name says about it.

use std::path::Path;

use ast_grep_language::SupportLang;
use twiceshy_core::rule::Language;
use twiceshy_core::text::{clip, listed};

use crate::{FileState, World};

const EXTENSIONS: &[(&str, Language)] = &[
    ("ts mts cts vue svelte", Language::TypeScript),
    ("tsx", Language::Tsx),
    ("js jsx mjs cjs", Language::JavaScript),
    ("py pyi pyw ipynb", Language::Python),
    ("rs", Language::Rust),
    ("go", Language::Go),
    ("java", Language::Java),
    ("c h", Language::C),
    ("cc cpp cxx hpp hh hxx", Language::Cpp),
    ("cs", Language::CSharp),
    ("rb rake", Language::Ruby),
];

const TEST_FOLDERS: &str = "test tests __tests__ __mocks__ spec specs testdata e2e benches fixtures";

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn language_of(path: &Path) -> Option<Language> {
    let extension = extension(path);
    EXTENSIONS.iter().find(|row| listed(row.0, &extension)).map(|row| row.1)
}

pub fn extensions(language: Language) -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().filter(move |row| includes(language, row.1)).flat_map(|row| row.0.split(' '))
}

/// Whether a rule written for `wanted` holds in a file of language `actual`.
pub(crate) fn includes(wanted: Language, actual: Language) -> bool {
    wanted == actual || (wanted, actual) == (Language::TypeScript, Language::Tsx)
}

pub(crate) fn grammar(language: Language) -> SupportLang {
    match language {
        Language::TypeScript => SupportLang::TypeScript,
        Language::Tsx => SupportLang::Tsx,
        Language::JavaScript => SupportLang::JavaScript,
        Language::Python => SupportLang::Python,
        Language::Rust => SupportLang::Rust,
        Language::Go => SupportLang::Go,
        Language::Java => SupportLang::Java,
        Language::C => SupportLang::C,
        Language::Cpp => SupportLang::Cpp,
        Language::CSharp => SupportLang::CSharp,
        Language::Ruby => SupportLang::Ruby,
    }
}

pub fn is_document(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let builds = name.starts_with("requirements") || name == "CMakeLists.txt";
    listed("md mdx mdc markdown rst adoc txt", &extension(path)) && !builds
        || listed("LICENSE README NOTICE CHANGELOG", &name)
}

/// A lockfile, a snapshot, or a file that says at its top that a tool wrote it.
pub fn is_generated(path: &Path, world: &dyn World) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let says_so =
        |text: &str| ["generated", "do not edit"].iter().any(|mark| clip(text, 300).to_lowercase().contains(mark));
    listed("lock lockb sum snap", &extension(path))
        || name.contains("-lock.")
        || matches!(world.read(path), FileState::Text(text) if says_so(&text))
}

/// `path` is relative to the project, so that a checkout under `/tmp/tests` is not all tests.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| listed(TEST_FOLDERS, &folder.to_ascii_lowercase()) || folder.ends_with(".Tests"))
        || listed("test tests conftest testutil testutils", stem)
        || stem.starts_with("test_")
        || ["_test", "_tests", ".test", ".spec", "_spec", "-test", ".e2e", ".cy", "Test", "Tests"]
            .iter()
            .any(|end| stem.ends_with(end))
}
