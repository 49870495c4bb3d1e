//! What a file's name says about it.

use std::path::Path;

use ast_grep_language::SupportLang;
use twiceshy_core::rule::Language;
use twiceshy_core::text::clip;

use crate::data::files::{
    DATA_EXTENSIONS, DOCUMENT_EXTENSIONS, DOCUMENT_NAMES, FOREIGN_FOLDERS, GENERATED_ENDINGS, GENERATED_EXTENSIONS,
    GENERATED_MARKS, OTHER_SOURCE_EXTENSIONS, TEST_FOLDERS, TEST_STEM_ENDINGS, TEST_STEMS,
};
use crate::data::{List, generated};
use crate::world::{FileState, World};

/// A generated file says so within this many bytes of its top.
const HEADER_BYTES: usize = 300;

static EXTENSIONS: &[(Language, List)] = generated!("extensions");

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// In lower case, without the dot.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn language_of(path: &Path) -> Option<Language> {
    let extension = extension(path);
    EXTENSIONS.iter().find(|(_, known)| known.has(&extension)).map(|(language, _)| *language)
}

pub fn extensions(language: Language) -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().filter(move |(own, _)| includes(language, *own)).flat_map(|(_, extensions)| extensions.iter())
}

/// Whether a rule written for `wanted` holds in a file of language `actual`.
pub(crate) fn includes(wanted: Language, actual: Language) -> bool {
    wanted == actual || (wanted, actual) == (Language::TypeScript, Language::Tsx)
}

/// `None` for a language that is not parsed.
pub(crate) fn grammar(language: Language) -> Option<SupportLang> {
    Some(match language {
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
        Language::Swift => SupportLang::Swift,
        Language::Kotlin => SupportLang::Kotlin,
        Language::Php => SupportLang::Php,
        Language::Elixir => SupportLang::Elixir,
        Language::Shell => SupportLang::Bash,
        _ => return None,
    })
}

pub fn is_document(path: &Path) -> bool {
    let name = file_name(path);
    let is_build_file = name.starts_with("requirements") || name == "CMakeLists.txt";
    DOCUMENT_EXTENSIONS.has(&extension(path)) && !is_build_file || DOCUMENT_NAMES.has(&name)
}

/// A lockfile, a snapshot, or a file that says at its top that a tool wrote it.
pub fn is_generated(path: &Path, world: &dyn World) -> bool {
    if GENERATED_EXTENSIONS.has(&extension(path)) || file_name(path).contains("-lock.") {
        return true;
    }
    let FileState::Text(text) = world.read(path) else { return false };
    says_it_is_generated(&text)
}

pub fn says_it_is_generated(text: &str) -> bool {
    let header = clip(text, HEADER_BYTES).to_lowercase();
    GENERATED_MARKS.iter().any(|mark| header.contains(mark))
}

/// Whether the path, relative to the project, is that of a library, a build's output or other work of a tool.
pub fn is_foreign(path: &str) -> bool {
    path.split('/').any(|part| FOREIGN_FOLDERS.has(part)) || GENERATED_ENDINGS.iter().any(|end| path.ends_with(end))
}

/// Whether the file is known to be a program's source.
pub(crate) fn is_source(path: &Path) -> bool {
    language_of(path).is_some() || OTHER_SOURCE_EXTENSIONS.has(&extension(path))
}

/// Unlike `is_source`, this includes templates, scripts without an extension, and languages that are not known.
pub(crate) fn may_hold_code(path: &Path) -> bool {
    !is_document(path) && !DATA_EXTENSIONS.has(&extension(path))
}

/// The value of the row whose key lists the file's name or extension.
pub(super) fn row_for(table: &[(&str, &'static str)], path: &Path) -> Option<&'static str> {
    let find = |name: &str| table.iter().find(|(keys, _)| keys.split(' ').any(|key| key == name));
    find(&file_name(path)).or_else(|| find(&extension(path))).map(|(_, value)| *value)
}

/// `path` is relative to the project, so that a checkout under `/tmp/tests` is not all tests.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    folders.split('/').any(|folder| TEST_FOLDERS.has(&folder.to_ascii_lowercase()) || folder.ends_with(".Tests"))
        || is_named_as_test(name)
}

pub(super) fn is_named_as_test(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    TEST_STEMS.has(stem) || stem.starts_with("test_") || TEST_STEM_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}
