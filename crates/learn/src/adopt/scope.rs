//! The files that an instruction file speaks for.

use anyhow::{Result, bail};
use serde::Deserialize;
use twiceshy_core::rule::{Example, List, Spec};
use twiceshy_core::text::{front_matter, shell_word};
use twiceshy_judge::glob;

/// The globs that a file's front matter limits it to: `paths` (Claude Code), `globs` (Cursor) or `applyTo` (Copilot).
pub(super) fn declared(text: &str) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Header {
        #[serde(alias = "globs", alias = "applyTo")]
        paths: List,
    }
    let Some((header, _)) = front_matter(text) else { return Vec::new() };
    if header.contains("alwaysApply: true") {
        return Vec::new();
    }
    // Cursor's `globs: *.ts` is not valid YAML.
    let inline = header.lines().find_map(|line| line.strip_prefix("globs:").or_else(|| line.strip_prefix("applyTo:")));
    let list = match inline.filter(|globs| !globs.trim().is_empty()) {
        Some(globs) => globs.trim_matches([' ', '[', ']']).to_owned(),
        None => serde_saphyr::from_str::<Header>(header).unwrap_or_default().paths.join(","),
    };
    // A comma inside braces belongs to its glob, as in `*.{ts,tsx}`.
    let mut depth = 0;
    let globs = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let globs: Vec<&str> = globs.map(|glob| glob.trim_matches([' ', '"', '\''])).collect();
    if globs.iter().any(|glob| ["*", "**", "**/*"].contains(glob)) {
        return Vec::new();
    }
    globs.into_iter().filter(|glob| !glob.is_empty()).map(str::to_owned).collect()
}

/// The folder, if the scope is one folder and all that is in it.
pub(super) fn folder(scope: &[String]) -> Option<&str> {
    let [only] = scope else { return None };
    only.strip_prefix('/')?.strip_suffix('/')
}

/// A glob that is meant within `folder`, as a glob from the project's root.
pub(super) fn under(folder: &str, glob: &str) -> String {
    if let Some(excluded) = glob.strip_prefix('!') {
        return format!("!{}", under(folder, excluded));
    }
    let bare = glob.trim_start_matches("./").trim_start_matches('/');
    if bare == folder || bare.starts_with(&format!("{folder}/")) {
        format!("/{bare}")
    } else if glob.trim_end_matches('/').contains('/') {
        format!("/{folder}/{bare}")
    } else {
        format!("/{folder}/**/{bare}")
    }
}

/// Keeps a draft within the scope. `files` are those of the project.
pub(super) fn confine(spec: &mut Spec, scope: &[String], files: &[String]) -> Result<()> {
    if scope.is_empty() {
        return Ok(());
    }
    if spec.paths.iter().all(|glob| glob.starts_with('!')) {
        spec.paths = scope.iter().chain(spec.paths.iter()).collect();
    }
    if let Some(folder) = folder(scope) {
        spec.paths = spec.paths.iter().map(|glob| under(folder, glob)).collect();
        spec.examples.stop.iter_mut().chain(&mut spec.examples.pass).for_each(|example| run_in(folder, example));
    }
    let selects = |globs: &[String], file: &str| glob::selects(globs, |glob| glob::covers(glob, file));
    if let Some(file) = files.iter().find(|file| selects(&spec.paths, file) && !selects(scope, file)) {
        bail!("`paths` takes in {file}, but these lines hold only for {}", scope.join(", "));
    }
    Ok(())
}

/// The failures without the `cd` that `confine` has put before the commands of `entry`, and with the reason for it.
pub(super) fn as_drafted(mut failures: Vec<String>, scope: &[String], entry: &str) -> Vec<String> {
    let Some(folder) = folder(scope) else { return failures };
    let entering = format!("cd {} && ", shell_word(folder));
    if !entry.contains(&entering) && failures.iter().any(|failure| failure.contains(&entering)) {
        failures.iter_mut().for_each(|failure| *failure = failure.replace(&entering, ""));
        failures.push(format!("this file holds only for {folder}/, so each command was tried in that folder"));
    }
    failures
}

/// A folder's rule about a command holds for what is run in that folder.
fn run_in(folder: &str, example: &mut Example) {
    if let Some(command) = &mut example.command
        && !command.starts_with("cd ")
        && !command.contains(&format!("{folder}/"))
    {
        *command = format!("cd {} && {command}", shell_word(folder));
    }
    example.after.iter_mut().for_each(|step| run_in(folder, step));
}
