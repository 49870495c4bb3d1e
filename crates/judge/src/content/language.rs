//! What a file's name says about it.

use std::path::Path;

use ast_grep_language::SupportLang;
use twiceshy_core::rule::Language;
use twiceshy_core::text::clip;

use crate::data::files::{
    DOCUMENT_EXTENSIONS, DOCUMENT_NAMES, GENERATED_EXTENSIONS, GENERATED_MARKS, TEST_FOLDERS, TEST_STEM_ENDINGS,
    TEST_STEMS,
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
    let header = clip(&text, HEADER_BYTES).to_lowercase();
    GENERATED_MARKS.iter().any(|mark| header.contains(mark))
}

/// `path` is relative to the project, so that a checkout under `/tmp/tests` is not all tests.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| TEST_FOLDERS.has(&folder.to_ascii_lowercase()) || folder.ends_with(".Tests"))
        || TEST_STEMS.has(stem)
        || stem.starts_with("test_")
        || TEST_STEM_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}
