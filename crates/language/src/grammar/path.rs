//! A banned thing that is a file or a folder.

use twiceshy_core::rule::{CommandMatcher, Example, FileOp, Matcher, PathMatcher};
use twiceshy_judge::paths::is_output_folder;

use super::limits::{Limits, folder_or_file};
use super::{Check, Surroundings};
use crate::{Cue, Name, Words};

const ENV_FILES: [&str; 5] = [".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template"];

/// `verb` is `edit`, `hand-edit`, `delete`, `create` or `commit`.
pub(super) fn check(verb: &str, thing: Words, limits: &Limits, surroundings: &dyn Surroundings) -> Option<Check> {
    let only_existing = thing.starts_with(Cue::Existing);
    let globs = globs_of(thing.skip(Cue::Existing), limits, surroundings)?;
    let first = globs.first()?.clone();
    let sample = if first.starts_with('!') { "elsewhere/example".to_owned() } else { sample_path(&first) };
    if verb == "commit" {
        return (!first.starts_with('!')).then(|| staging(&globs, &sample));
    }
    let (word, on, example): (_, &[FileOp], _) = match verb {
        "delete" => ("delete", &[FileOp::Delete], format!("rm {sample}").as_str().into()),
        "create" => ("create", &[FileOp::Create], Example::file(&sample, "")),
        _ => {
            let on: &[FileOp] = match only_existing {
                true => &[FileOp::Edit, FileOp::Delete],
                // To delete a build's output is to clean up, and no edit.
                false if first.strip_suffix('/').is_some_and(is_output_folder) => &[FileOp::Create, FileOp::Edit],
                false => &[],
            };
            ("edit", on, Example { was: Some("old".into()), ..Example::file(&sample, "new") })
        }
    };
    // A folder's name matches at any depth, but a ban on migrations/ is not meant for docs/migrations/.
    let is_any_depth = first.find('/') == Some(first.len() - 1) && !first.starts_with(['!', '.']);
    let spares_docs = is_any_depth && !first.starts_with("doc");
    let matcher = PathMatcher {
        glob: globs.into_iter().chain(spares_docs.then(|| "!docs/".to_owned())).collect(),
        on: on.iter().copied().collect(),
        by_hand: verb == "hand-edit" || limits.has(Cue::ByHand),
    };
    let mut check = Check::new(&format!("{word} {first}"), vec![Matcher::Path(matcher)], example);
    // An example is how the user learns of the exception.
    check.spec.examples.pass.extend(spares_docs.then(|| Example::file(&format!("docs/{first}guide.md"), "new")));
    check.spec.examples.pass.push(format!("cat {sample}").as_str().into());
    Some(check)
}

pub(super) fn reading(thing: Words, limits: &Limits, surroundings: &dyn Surroundings) -> Option<Check> {
    let globs = globs_of(thing, limits, surroundings)?;
    let first = globs.first().filter(|first| !first.starts_with('!') && !is_a_name_in_code(first))?.clone();
    let sample = sample_path(&first).replace("/home/user/", "~/");
    let matcher = Matcher::Read(globs.into_iter().collect());
    let check = Check::new(&format!("read {first}"), vec![matcher], format!("cat {sample}").as_str().into());
    Some(check.passing(format!("ls {sample}").as_str().into()))
}

/// Code reads `process.env` and `import.meta.env`, which only look like files.
fn is_a_name_in_code(name: &str) -> bool {
    let owner = name.split('.').next().unwrap_or_default();
    !name.contains('/') && (Name::CodeOwner.has(owner) || name.starts_with("import.meta"))
}

fn globs_of(thing: Words, limits: &Limits, surroundings: &dyn Surroundings) -> Option<Vec<String>> {
    // In "files in migrations/" the place is the thing.
    if thing.is(Cue::Files) || thing.is_empty() && !limits.paths.is_empty() {
        return Some(limits.paths.clone());
    }
    let (glob, rest) = folder_or_file(thing)?;
    let is_a_kind = rest.only().is_some_and(|noun| noun.key == "files");
    // "The .pbxproj" is `project.pbxproj`, where no file has that whole name.
    let ends_names = |end: &str| {
        let mut stems = surroundings.files().iter().filter_map(|file| file.strip_suffix(end)).peekable();
        end != ".env" && stems.peek().is_some() && stems.all(|stem| !stem.is_empty() && !stem.ends_with('/'))
    };
    if !rest.skip(Cue::Files).is_empty() {
        return None;
    }
    if glob == ".env" && is_a_kind {
        return Some(ENV_FILES.map(str::to_owned).into());
    }
    let is_extension = glob.starts_with('.') && !glob.contains('/') && (is_a_kind || ends_names(&glob));
    Some(vec![if is_extension { format!("*{glob}") } else { glob }])
}

/// A ban on committing a file is checked when the file is given to `git add`.
fn staging(globs: &[String], sample: &str) -> Check {
    let spared = globs.iter().filter_map(|glob| glob.strip_prefix('!')).map(|name| format!("!*{name}"));
    let mut matchers = Vec::new();
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        let name = glob.trim_matches('/');
        let inside = glob.ends_with('/').then(|| format!("{name}/*"));
        for arg in [name.to_owned(), format!("*/{name}")].into_iter().chain(inside) {
            let args = [arg].into_iter().chain(spared.clone().filter(|_| name.contains('*'))).collect();
            matchers.push(Matcher::Command(CommandMatcher { args, ..CommandMatcher::from("git add") }));
        }
    }
    Check::new(&format!("commit {}", globs[0].trim_matches('/')), matchers, format!("git add {sample}").as_str().into())
}

/// A path as people write it, as a pattern.
pub(super) fn as_glob(path: &str, is_folder: bool) -> String {
    const SYSTEM_FOLDERS: [&str; 7] = ["/etc", "/usr", "/var", "/opt", "/home", "/Users", "/tmp"];
    let path = path.trim_start_matches('@');
    let path = match path.strip_prefix("./") {
        Some(rest) => format!("/{rest}"),
        None if SYSTEM_FOLDERS.iter().any(|root| path.starts_with(root)) => format!("/{path}"),
        None => path.to_owned(),
    };
    if is_folder && !path.ends_with(['/', '*']) { path + "/" } else { path }
}

/// A file that `glob` matches.
pub fn sample_path(glob: &str) -> String {
    let glob = match glob.strip_prefix("//") {
        Some(rest) => format!("/{rest}"),
        None => glob.trim_start_matches('/').replace("~/", "/home/user/"),
    };
    let first_choice = |part: &str| match part.split_once('}') {
        Some((choices, rest)) => format!("{}{rest}", choices.split(',').next().unwrap_or_default()),
        None => part.to_owned(),
    };
    let path: String = glob.split('{').map(first_choice).collect();
    let path = path.replace("**/", "").replace("**", "example").replace('*', "example");
    if path.ends_with('/') { path + "example" } else { path }
}
