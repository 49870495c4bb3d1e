//! Proposes checks and a set-up command from the files of a commit.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::text::shell_word;
use twiceshy_judge::{glob, is_foreign};
use twiceshy_memory::conventions::{node_manager, python_manager};
use twiceshy_store::team::CheckCommands;

use super::list;
use super::reach::Reach;
use super::recipes::Recipes;
use super::settings::parsed;
use super::tree::{Tree, join, split};

const PROJECTS: &str = include_str!("../../data/checks/projects.txt");
/// A repository with more projects side by side than this is a collection, of which no run wants all.
const MAX_SUBPROJECTS: usize = 6;

/// What one ecosystem in one folder needs.
#[derive(Default)]
struct Proposal {
    ecosystem: &'static str,
    setup: Option<String>,
    test: Option<String>,
    /// Linters and type checkers.
    others: Vec<String>,
}

/// A run starts from a commit, so files that are not committed do not count.
pub fn detect(repository: &Path, commit: &str) -> Result<CheckCommands> {
    let tree = Tree::open(repository, commit)?;
    let mut found: Vec<(&str, Proposal)> = proposals(&tree, "").into_iter().map(|own| ("", own)).collect();
    // A project's own target knows better than a guess how its tests are run.
    let target = target(&tree, "");
    if target.is_none() && found.iter().all(|(_, proposal)| proposal.test.is_none()) {
        found.extend(subprojects(&tree, &found));
    }
    let (mut setups, mut checks) = (Vec::new(), Vec::from_iter(target.clone()));
    if tree.has(".gitmodules") {
        setups.push("git submodule update --init --recursive".to_owned());
    }
    for (folder, proposal) in found {
        let inside = |command: String| match folder {
            "" => command,
            _ => format!("cd {} && {command}", shell_word(folder)),
        };
        let own: Vec<String> = proposal.test.into_iter().chain(proposal.others).collect();
        // Without checks of its own, a package.json still installs what a target or a workspace's members need.
        let serves_others =
            proposal.ecosystem == "node" && (target.is_some() || is_workspace(&tree, &package(&tree, "")));
        if !own.is_empty() || serves_others {
            let subshell = |setup: String| if folder.is_empty() { setup } else { format!("({setup})") };
            setups.extend(proposal.setup.map(inside).map(subshell));
        }
        if target.is_none() {
            checks.extend(own.into_iter().map(inside));
        }
    }
    let setup = Some(setups.join(" && ")).filter(|setup| !setup.is_empty() && !checks.is_empty());
    Ok(CheckCommands { setup, checks })
}

/// The projects one folder down, such as `backend` and `frontend`.
fn subprojects<'a>(tree: &'a Tree, at_top: &[(&str, Proposal)]) -> Vec<(&'a str, Proposal)> {
    let mut folders: BTreeSet<&str> = tree.paths().filter_map(|path| Some(path.split_once('/')?.0)).collect();
    folders.retain(|folder| {
        !folder.starts_with(['.', '-']) && !is_foreign(folder) && !list("input-folders").any(|own| own == *folder)
    });
    let mut found = Vec::new();
    for folder in folders {
        let has_manifest = |path: &str| {
            split(path).0 == folder && list("dependency-files").any(|name| glob::fits(name, split(path).1))
        };
        if !tree.paths().any(has_manifest) {
            continue;
        }
        for mut proposal in proposals(tree, folder) {
            // The members of a workspace are installed from its top, and share its lockfile.
            let is_member = at_top.iter().any(|(_, top)| top.ecosystem == proposal.ecosystem && top.setup.is_some());
            if is_member && is_workspace(tree, &package(tree, "")) {
                proposal.setup = None;
            }
            found.push((folder, proposal));
        }
    }
    found.retain(|(_, proposal)| proposal.test.is_some() || !proposal.others.is_empty());
    if found.len() > MAX_SUBPROJECTS { Vec::new() } else { found }
}

fn target(tree: &Tree, folder: &str) -> Option<String> {
    [("make", "makefiles"), ("just", "justfiles")].into_iter().find_map(|(program, files)| {
        let mut recipes = Recipes::default();
        recipes.add(&list(files).find_map(|name| tree.text(&join(folder, name)))?, program == "just");
        let names = ["test", "tests", "check"].into_iter().filter(|name| recipes.targets.contains_key(*name));
        names.map(|name| format!("{program} {name}")).find(|command| ends_by_itself(tree, "", command))
    })
}

fn proposals(tree: &Tree, folder: &str) -> Vec<Proposal> {
    let exists = |name: &str| tree.has(&join(folder, name));
    let is_poetry = tree.text(&join(folder, "pyproject.toml")).is_some_and(|text| text.contains("[tool.poetry"));
    let manager = python_manager(&exists).or(is_poetry.then_some("poetry"));
    let python = manager.map(|manager| format!("{manager} run ")).unwrap_or_default();
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let mut names: Vec<&str> = tree.paths().filter_map(|path| path.strip_prefix(&prefix)).collect();
    names.retain(|name| name.matches('/').count() <= 1);
    let mut proposals = Vec::from_iter(node(tree, folder));
    for section in PROJECTS.split("\n[").skip(1) {
        let (ecosystem, rows) = section.split_once("]\n").unwrap_or_default();
        let (mut proposal, mut roles) = (Proposal { ecosystem, ..Proposal::default() }, BTreeSet::new());
        for row in rows.lines() {
            let [role, files, sign, command] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { continue };
            let has_sign =
                |name: &str| sign.is_empty() || tree.text(&join(folder, name)).is_some_and(|text| text.contains(sign));
            let fitting = |pattern: &str| {
                let fits = |name: &str| pattern.contains('/') >= name.contains('/') && glob::fits(pattern, name);
                names.iter().find(|name| fits(name) && has_sign(name))
            };
            let Some(file) = files.split(' ').find_map(fitting).filter(|_| roles.insert(role)) else { continue };
            let command = command.replace("{python}", &python).replace("{file}", &shell_word(file));
            match role {
                "setup" => proposal.setup = Some(command),
                "test" => proposal.test = Some(command),
                _ => proposal.others.push(command),
            }
        }
        // Run as a module, pytest finds the worktree's code before a copy that is installed from elsewhere.
        proposal.test = proposal.test.map(|test| if test == "pytest" { "python3 -m pytest".into() } else { test });
        proposals.extend(Some(proposal).filter(|_| !roles.is_empty()));
    }
    proposals
}

fn package(tree: &Tree, folder: &str) -> Value {
    let path = join(folder, "package.json");
    tree.text(&path).and_then(|text| parsed(&path, &text)).unwrap_or_default()
}

fn is_workspace(tree: &Tree, package: &Value) -> bool {
    tree.has("pnpm-workspace.yaml") || !package["workspaces"].is_null()
}

fn node(tree: &Tree, folder: &str) -> Option<Proposal> {
    let (package, top) = (Some(package(tree, folder)).filter(Value::is_object)?, package(tree, ""));
    let (owner, home) = if is_workspace(tree, &top) { (&top, "") } else { (&package, folder) };
    let exists = |name: &str| tree.has(&join(home, name));
    let manager = node_manager(owner, &exists);
    let is_locked = twiceshy_memory::conventions::lockfiles().any(|(file, tool)| tool == manager && exists(file));
    let declared = owner["packageManager"].as_str().unwrap_or_default();
    let is_modern_yarn = exists(".yarnrc.yml") || declared.starts_with("yarn@") && !declared.starts_with("yarn@1.");
    let setup = match manager {
        "npm" if is_locked => "npm ci".to_owned(),
        "yarn" if is_locked && is_modern_yarn => "yarn install --immutable".to_owned(),
        _ if is_locked => format!("{manager} install --frozen-lockfile"),
        _ => format!("{manager} install"),
    };
    let needs_setup =
        is_workspace(tree, &package) || ["dependencies", "devDependencies"].iter().any(|key| package[key].is_object());
    let script = |role: &'static str| {
        list(role).find_map(|name| {
            let text = package["scripts"][name].as_str()?;
            // `bun test` is Bun's own runner, and not the script.
            let command = if name == "test" && manager != "bun" {
                format!("{manager} test")
            } else {
                format!("{manager} run {name}")
            };
            let is_placeholder = text
                .split(['&', ';'])
                .map(str::trim)
                .all(|part| matches!(part.split(' ').next(), Some("echo" | "exit" | "true" | "")));
            (!is_placeholder && ends_by_itself(tree, folder, &command)).then_some(command)
        })
    };
    let has_tested_member = || {
        let mut members = tree.paths().filter(|path| path.ends_with("/package.json") && !is_foreign(path));
        members.any(|path| self::package(tree, split(path).0)["scripts"]["test"].is_string())
    };
    let in_members = || match manager {
        _ if !folder.is_empty() || !is_workspace(tree, &package) || !has_tested_member() => None,
        "pnpm" => Some("pnpm -r test".to_owned()),
        "npm" => Some("npm test --workspaces --if-present".to_owned()),
        "bun" => Some("bun run --filter '*' test".to_owned()),
        _ => is_modern_yarn.then(|| "yarn workspaces foreach -A run test".to_owned()),
    };
    Some(Proposal {
        ecosystem: "node",
        setup: needs_setup.then_some(setup),
        test: script("test-scripts").or_else(|| in_members().filter(|command| ends_by_itself(tree, "", command))),
        others: ["lint-scripts", "type-scripts"].into_iter().filter_map(script).collect(),
    })
}

/// Whether nothing that the command starts waits for files to change. Vitest does so only on a terminal.
fn ends_by_itself(tree: &Tree, folder: &str, command: &str) -> bool {
    let commands = Reach::of(tree, &[format!("cd ./{folder}; {command}")]).commands;
    let watches = |words: &Vec<String>| {
        let has = |word: &str| words.iter().any(|own| own == word);
        let by_default =
            list("watching-commands").any(|own| own.split(' ').all(has)) && !list("run-once-words").any(has);
        by_default || list("watch-words").any(has)
    };
    !commands.iter().any(watches)
}
