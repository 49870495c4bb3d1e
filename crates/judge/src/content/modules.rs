//! Works out which file or folder of the project an import means.

use std::cell::OnceCell;
use std::path::Path;

use twiceshy_core::rule::Language;

use super::imports::Import;
use super::json;
use super::language::{is_source, language_of};
use super::project::{folders_above, text_at};
use super::syntax::Side;
use crate::data::languages::{ALIAS_FILES, IMPORT_ALIASES, INDEX_STEMS, TOP_DOMAINS};
use crate::paths::absolute;
use crate::world::World;

/// The parts of a module's name or of a path.
pub(super) type Parts = Vec<String>;

/// What an import means.
#[derive(Default)]
pub(super) struct Target {
    /// Empty for an import that is relative.
    pub name: Parts,
    /// Where in the project it may be. Empty for another's package.
    pub places: Vec<Parts>,
}

/// A file, with what decides the meaning of its imports.
pub(super) struct Importer<'a> {
    world: &'a dyn World,
    path: &'a Path,
    pub language: Language,
    /// The file's own place in the project.
    pub place: Parts,
    /// How imports may start, each with the folder of the project that the start stands for.
    aliases: OnceCell<Vec<(String, String)>>,
}

impl<'a> Importer<'a> {
    pub(super) fn new(world: &'a dyn World, path: &'a Path) -> Option<Self> {
        let mut importer =
            Self { world, path, language: language_of(path)?, place: Vec::new(), aliases: OnceCell::new() };
        importer.place = importer.parts(&world.relative(&path.with_extension(""))?);
        Some(importer)
    }

    /// Whether the language names modules as `a.b` or `a::b`, and not by paths.
    pub(super) fn has_dotted_names(&self) -> bool {
        use Language::{CSharp, Elixir, Groovy, Java, Kotlin, Lua, Php, Python, Rust, Scala, Swift};
        matches!(self.language, Python | Rust | Java | Kotlin | Scala | Groovy | CSharp | Php | Elixir | Swift | Lua)
    }

    /// Dotted names are folded, so that `MyApp.Repo` is `my_app/repo`.
    pub(super) fn parts(&self, name: &str) -> Parts {
        let is_dotted = self.has_dotted_names();
        let fold = |part: &str| if is_dotted { part.replace(['_', '-'], "").to_lowercase() } else { part.to_owned() };
        let has_extension = (name.contains('/') || !is_dotted && name.ends_with(".h")) && is_source(Path::new(name));
        let name = name.rsplit_once('.').filter(|_| has_extension).map_or(name, |(stem, _)| stem);
        let parts = name.split(|c| c == '/' || is_dotted && ".:\\".contains(c));
        let mut parts: Vec<&str> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.len() > 1 && parts.last().is_some_and(|last| INDEX_STEMS.has(last)) {
            parts.pop();
        }
        parts.into_iter().map(fold).collect()
    }

    pub(super) fn resolve(&self, import: &Import, side: &Side) -> Target {
        let module = import.module.as_str();
        match self.language {
            Language::Rust => self.in_rust(module, || side.in_test(import.keyword)),
            Language::Python if module.starts_with('.') => {
                let name = module.trim_start_matches('.');
                let path = "../".repeat(module.len() - name.len() - 1) + &name.replace('.', "/");
                let places = self.beside(&path);
                Target { name: Vec::new(), places }
            }
            _ if self.has_dotted_names() => Target { name: self.parts(module), places: self.by_name(module, side) },
            _ if module.starts_with('.') => Target { name: Vec::new(), places: self.beside(module) },
            _ => {
                let name = self.parts(module.trim_start_matches("node:").trim_start_matches("package:"));
                let mut places = self.by_alias(module);
                if import.is_from_its_folder && !module.contains(':') {
                    places.extend(self.beside(module));
                }
                Target { name, places }
            }
        }
    }

    fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(self.path)
    }

    fn beside(&self, path: &str) -> Vec<Parts> {
        let place = self.world.relative(&absolute(self.folder(), Path::new(path)));
        place.map(|place| self.parts(&format!("./{place}"))).into_iter().collect()
    }

    /// In a module of tests, the first `super` is the file itself.
    fn in_rust(&self, path: &str, is_in_tests: impl Fn() -> bool) -> Target {
        let parts = self.parts(path);
        let root =
            self.place.iter().rposition(|part| part == "src").map_or(self.place.len().saturating_sub(1), |at| at + 1);
        let mut module = self.place[root..].to_vec();
        if matches!(&module[..], [only] if only == "lib" || only == "main") {
            module.clear();
        }
        let steps = parts.iter().take_while(|part| matches!(part.as_str(), "crate" | "self" | "super")).count();
        match parts.first().map(String::as_str) {
            Some("crate") => module.clear(),
            Some("super") => module.truncate((module.len() + usize::from(is_in_tests())).saturating_sub(steps)),
            Some("self") => {}
            // The root of a crate needs no `crate::` for its own modules.
            Some(first) if module.is_empty() && self.holds(self.folder(), first) => {}
            _ => return Target { name: parts, places: Vec::new() },
        }
        module.extend(parts[steps..].iter().filter(|part| *part != "self").cloned());
        Target {
            name: [&["crate".to_owned()], &module[..]].concat(),
            places: vec![[&self.place[..root], &module].concat()],
        }
    }

    fn holds(&self, folder: &Path, part: &str) -> bool {
        let is_it = |entry: &String| {
            let is_module = !entry.contains('.') || language_of(Path::new(entry)) == Some(self.language);
            is_module && self.parts(entry).first().is_some_and(|own| own == part)
        };
        self.world.entries(folder).iter().any(is_it)
    }

    /// A dotted name is the project's own if it starts like the file's path or package, or with a folder near it.
    fn by_name(&self, module: &str, side: &Side) -> Vec<Parts> {
        let name = self.parts(module);
        let Some(first) = name.first() else { return Vec::new() };
        let Some(start) = name.get(..1 + usize::from(TOP_DOMAINS.has(first) && self.language != Language::Python))
        else {
            return Vec::new();
        };
        let folders = &self.place[..self.place.len().saturating_sub(1)];
        // In Python, a folder in a package is not at the top: `import http` in `app/http/` means the library.
        let is_a_root =
            |folder: &Path| self.language != Language::Python || !self.world.exists(&folder.join("__init__.py"));
        let above = |at: usize| self.path.ancestors().nth(folders.len() + 1 - at).is_none_or(is_a_root);
        if let Some(at) = folders.windows(start.len()).position(|parts| parts == start).filter(|&at| above(at)) {
            return vec![[&folders[..at], &name].concat()];
        }
        let declared = side
            .text
            .lines()
            .find_map(|line| line.strip_prefix("package ").or_else(|| line.strip_prefix("namespace ")));
        if declared.is_some_and(|own| self.parts(own.trim_end_matches([';', '{', ' '])).starts_with(start)) {
            return vec![name];
        }
        let roots = folders_above(self.world, self.folder()).flat_map(|folder| [folder.to_owned(), folder.join("src")]);
        let root = roots.filter(|_| start.len() == 1).find(|root| self.holds(root, first) && is_a_root(root));
        root.and_then(|root| self.world.relative(&root))
            .map(|root| [self.parts(&root), name].concat())
            .into_iter()
            .collect()
    }

    fn by_alias(&self, module: &str) -> Vec<Parts> {
        let aliases = self.aliases.get_or_init(|| self.read_aliases());
        let place = |(start, folder): &(String, String)| {
            let rest = module.strip_prefix(start.as_str())?;
            let is_whole = rest.is_empty() || rest.starts_with('/') || start.ends_with(['/', '@', '#', '~']);
            let is_in_base = || {
                start.is_empty()
                    && self.holds(&self.world.root().join(folder), rest.split('/').next().unwrap_or_default())
            };
            (is_whole && !start.is_empty() || is_in_base()).then(|| self.parts(&format!("{folder}/{rest}")))
        };
        let places: Vec<Parts> = aliases.iter().filter_map(place).collect();
        match self.language {
            // Without a `go.mod`, a module is taken to be the project's if its name has a host.
            Language::Go if aliases.is_empty() => {
                let hosted = module.split_once('/').filter(|(host, _)| host.contains('.'));
                hosted.map(|(_, rest)| self.parts(rest)).into_iter().collect()
            }
            _ => places,
        }
    }

    fn read_aliases(&self) -> Vec<(String, String)> {
        match self.language {
            Language::Go => self.declared_in("go.mod", "module ").into_iter().collect(),
            Language::Dart => {
                let package = self.declared_in("pubspec.yaml", "name:");
                package.map(|(name, folder)| (format!("package:{name}"), format!("{folder}/lib"))).into_iter().collect()
            }
            Language::TypeScript | Language::Tsx | Language::JavaScript => {
                let mut aliases = self.configured_aliases();
                let usual =
                    self.usual_aliases().into_iter().filter(|(start, _)| aliases.iter().all(|(own, _)| own != start));
                aliases.extend(usual.collect::<Vec<_>>());
                aliases
            }
            _ => ["", "src", "include", "lib"].map(|folder| (String::new(), folder.to_owned())).into(),
        }
    }

    /// What follows `key` in the nearest file of this name, and that file's folder.
    fn declared_in(&self, file: &str, key: &str) -> Option<(String, String)> {
        folders_above(self.world, self.folder()).find_map(|folder| {
            let text = text_at(self.world, &folder.join(file))?;
            let value = text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?;
            Some((value.to_owned(), self.world.relative(folder)?))
        })
    }

    /// The `paths` and the `baseUrl` of the configuration files above the file.
    fn configured_aliases(&self) -> Vec<(String, String)> {
        let mut aliases: Vec<(String, String)> = Vec::new();
        for folder in folders_above(self.world, self.folder()) {
            for text in ALIAS_FILES.iter().filter_map(|name| text_at(self.world, &folder.join(name))) {
                let strings = json::strings(&text);
                let base = strings.iter().find(|string| string.text == "baseUrl").and_then(|string| string.value);
                let paths = strings.iter().filter(|string| string.grandparent == "paths" && !string.is_key);
                let paths = paths.map(|path| (path.parent, path.text)).chain(base.map(|_| ("", "")));
                let place = |(start, path): (&str, &str)| {
                    let path = absolute(&folder.join(base.unwrap_or_default()), Path::new(path.trim_end_matches('*')));
                    Some((start.trim_end_matches('*').to_owned(), self.world.relative(&path)?))
                };
                // The nearest file decides what a start means.
                let new: Vec<_> =
                    paths.filter_map(place).filter(|(start, _)| aliases.iter().all(|(own, _)| own != start)).collect();
                aliases.extend(new);
            }
        }
        aliases
    }

    fn usual_aliases(&self) -> Vec<(String, String)> {
        let has_manifest = |folder: &&Path| self.world.exists(&folder.join("package.json"));
        let sources = self.place.iter().position(|part| part == "src").map(|at| self.place[..at].join("/"));
        let package = || self.world.relative(folders_above(self.world, self.folder()).find(has_manifest)?);
        let package = sources.or_else(package).unwrap_or_default();
        let rows =
            IMPORT_ALIASES.iter().flat_map(|(start, folders)| folders.split(' ').map(move |folder| (*start, folder)));
        rows.map(|(start, folder)| (start.to_owned(), format!("{package}/{folder}"))).collect()
    }
}
