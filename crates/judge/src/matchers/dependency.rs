//! `dependency`: a package that would be installed, listed in a manifest or imported.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::{Install, Run};
use twiceshy_core::rule::{DependencyMatcher, Ecosystem, Rule};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind};
use crate::additions;
use crate::content::Revision;
use crate::content::dependency::{self, Listed, importable, is_package};
use crate::content::language::is_foreign;
use crate::content::manifest::ecosystem_of;
use crate::data::files::TEST_SUPPORT_NAMES;
use crate::data::languages::{LOCAL_VERSIONS, NOT_ADDING_FLAGS, PACKAGING_TOOLS, VALUED_INSTALLER_FLAGS};
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;

const INSTALL_KEY: &str = "install";
const MANIFEST_KEY: &str = "manifest";
const IMPORT_KEY: &str = "import";

pub(super) struct DependencyKind<'a>(pub &'a DependencyMatcher);

/// Tells whether the project lists a package already.
type IsListed<'a> = &'a dyn Fn(Ecosystem, &str) -> bool;

impl<'a> Kind<'a> for DependencyKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if !self.is_about_any() && !self.0.name.contains(char::is_alphanumeric) {
            return Err("a `dependency` matcher needs a `name`, or `\"*\"` for any new package".into());
        }
        Ok(())
    }

    fn postings(&self) -> Vec<Posting> {
        let keys: &[&str] = match (self.0.by_hand, self.is_about_any()) {
            (true, _) => &[MANIFEST_KEY],
            (false, true) => &[MANIFEST_KEY, INSTALL_KEY],
            (false, false) => &[MANIFEST_KEY, INSTALL_KEY, IMPORT_KEY],
        };
        let needles = dependency::needles(&self.0.name);
        keys.iter().flat_map(|key| Posting::any_of(key, &needles)).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for install in &scene.effects.installs {
            lookups.add([INSTALL_KEY], Searched::Text(install.name.clone()));
        }
        for (number, change) in scene.effects.changes.iter().enumerate() {
            let keys = [ecosystem_of(&change.path).map(|_| MANIFEST_KEY), importable(&change.path).map(|_| IMPORT_KEY)];
            if let Some(key) = keys.into_iter().flatten().next() {
                lookups.add([key], Searched::ChangedLines(number));
            }
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        // A diff does not show who wrote a line.
        if self.0.by_hand && scene.call.is_none() {
            return Vec::new();
        }
        let listed = LazyCell::new(|| Listed::in_project(scene));
        let is_listed = |ecosystem, name: &str| listed.has(ecosystem, name);
        let mut findings = self.installed(scene, rule, &is_listed);
        findings.extend(additions::findings(scene, rule, &|path, revision| {
            self.written(scene, path, revision, &is_listed)
        }));
        if !self.is_about_any() {
            findings.iter_mut().for_each(|finding| finding.names = vec![vec![self.0.name.clone()]]);
        }
        findings
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        if self.is_about_any() {
            return ["dependency", "dependencies", "package", "packages", "library", "libraries", "依赖"]
                .map(String::from)
                .into();
        }
        vec![self.0.name.trim_end_matches(['*', '/']).rsplit('/').next().unwrap_or_default().to_owned()]
    }

    fn label(&self) -> Option<String> {
        let name = if self.is_about_any() { "new dependencies" } else { &self.0.name };
        Some(if self.0.by_hand { format!("{name} by hand") } else { name.to_owned() })
    }

    fn banned_name(&self) -> Option<&'a str> {
        (!self.is_about_any() && !self.0.by_hand).then_some(&self.0.name)
    }
}

impl DependencyKind<'_> {
    fn is_about_any(&self) -> bool {
        self.0.name == "*"
    }

    fn covers(&self, ecosystem: Ecosystem) -> bool {
        self.0.ecosystem.is_none_or(|wanted| wanted == ecosystem)
    }

    fn installed(&self, scene: &Scene, rule: &Rule, is_listed: IsListed) -> Vec<Finding> {
        // Tests may use the package, so it has to be possible to install it.
        if rule.spec.outside_tests || self.0.by_hand {
            return Vec::new();
        }
        let finding = |install: &Install| {
            let number = scene.effects.runs.iter().rposition(|run| run.span == install.span);
            let run = number.map(|number| &scene.effects.runs[number]);
            let name = bare_name(install);
            let is_banned = || {
                if self.is_about_any() {
                    run.is_some_and(|run| adds_to_project(scene, run, install)) && !is_listed(install.ecosystem, name)
                } else {
                    is_package(install.ecosystem, name, &self.0.name)
                }
            };
            let is_in_scope = scene.is_folder_in_scope(rule, run.and_then(|run| run.cwd.as_deref()));
            let remark = if self.is_about_any() { ", which the project does not list" } else { "" };
            (is_in_scope && self.covers(install.ecosystem) && is_banned()).then(|| Finding {
                what: format!("installs {}{remark}", one_line(name, 120)),
                span: Some(install.span.clone()),
                site: number.map_or(Site::Whole, Site::Run),
                names: vec![vec![name.to_owned()]],
                ..Finding::default()
            })
        };
        scene.effects.installs.iter().filter_map(finding).collect()
    }

    fn written(&self, scene: &Scene, path: &Path, revision: &Revision, is_listed: IsListed) -> Vec<Range<usize>> {
        let Some(ecosystem) = ecosystem_of(path) else {
            let counts = |&ecosystem: &Ecosystem| self.covers(ecosystem) && !self.is_about_any() && !self.0.by_hand;
            let Some(ecosystem) = importable(path).filter(counts) else { return Vec::new() };
            return revision.added(|side| dependency::imports(side, ecosystem, &self.0.name));
        };
        let shown = scene.shown(path);
        let is_a_sample = is_foreign(&shown) || shown.split('/').any(|folder| TEST_SUPPORT_NAMES.has(folder));
        if !self.covers(ecosystem) || self.is_about_any() && is_a_sample {
            return Vec::new();
        }
        let mut found = dependency::newly_listed(path, revision, !self.is_about_any());
        found.retain(|range| {
            let name = &revision.after.text[range.clone()];
            let has_to_be_new = self.is_about_any() && !self.0.by_hand;
            is_package(ecosystem, name, &self.0.name) && !(has_to_be_new && is_listed(ecosystem, name))
        });
        found
    }
}

/// The name without what Composer and Dart put behind a colon or before one: `vendor/name:^2`, `dev:name`.
fn bare_name(install: &Install) -> &str {
    match install.ecosystem {
        Ecosystem::Composer | Ecosystem::Pub => {
            install.name.trim_start_matches("dev:").split([':', '=']).next().unwrap_or_default()
        }
        _ => &install.name,
    }
}

/// Whether the install brings a package from outside into the project, and is no tool for the machine.
fn adds_to_project(scene: &Scene, run: &Run, install: &Install) -> bool {
    let name = install.name.as_str();
    let is_global = run.program == "gem"
        || run.words().next() == Some("global")
        || NOT_ADDING_FLAGS.iter().any(|flag| run.has(flag));
    let is_elsewhere = run.cwd.as_deref().is_some_and(|folder| scene.world.relative(folder).is_none());
    let is_a_name = name.starts_with(|c: char| c.is_alphanumeric() || c == '@')
        && name.contains(char::is_alphabetic)
        && !name.contains(['$', '`']);
    let is_local = name.contains('/') && install.ecosystem == Ecosystem::Python
        || [".whl", ".tgz", ".tar.gz"].iter().any(|ending| name.ends_with(ending))
        || run.has("--workspace") && run.program == "pnpm"
        || run.words().any(|word| word.starts_with(name) && LOCAL_VERSIONS.iter().any(|start| word.contains(start)));
    let command = scene.call.and_then(|call| call.command()).unwrap_or_default();
    let is_a_value =
        VALUED_INSTALLER_FLAGS.iter().any(|flag| run.has(flag) && command.contains(&format!("{flag} {name}")));
    let is_a_tool = matches!(install.ecosystem, Ecosystem::Python | Ecosystem::Go) && PACKAGING_TOOLS.has(name);
    is_a_name && !(is_global || is_elsewhere || is_local || is_a_value || is_a_tool)
}
