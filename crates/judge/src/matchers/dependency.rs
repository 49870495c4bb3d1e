//! `dependency`: a package that would be installed, listed in a manifest or imported.

use twiceshy_core::effect::Install;
use twiceshy_core::rule::{DependencyMatcher, Ecosystem, Rule};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind};
use crate::additions;
use crate::content::dependency::{self, carrier};
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;

const INSTALL_KEY: &str = "install";
const IMPORT_KEY: &str = "import";

pub(super) struct DependencyKind<'a>(pub &'a DependencyMatcher);

impl<'a> Kind<'a> for DependencyKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if !self.0.name.contains(char::is_alphanumeric) {
            return Err("a `dependency` matcher needs a `name`".into());
        }
        Ok(())
    }

    fn postings(&self) -> Vec<Posting> {
        let needles = dependency::needles(&self.0.name);
        [INSTALL_KEY, IMPORT_KEY].into_iter().flat_map(|key| Posting::any_of(key, &needles)).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for install in &scene.effects.installs {
            lookups.add([INSTALL_KEY], Searched::Text(install.name.clone()));
        }
        for (number, change) in scene.effects.changes.iter().enumerate() {
            if carrier(&change.path).is_some() {
                lookups.add([IMPORT_KEY], Searched::ChangedLines(number));
            }
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let mut findings = self.installed(scene, rule);
        findings.extend(self.written(scene, rule));
        for finding in &mut findings {
            finding.names = vec![vec![self.0.name.clone()]];
        }
        findings
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        vec![self.0.name.rsplit('/').next().unwrap_or_default().to_owned()]
    }

    fn label(&self) -> Option<String> {
        Some(self.0.name.clone())
    }

    fn banned_name(&self) -> Option<&'a str> {
        Some(&self.0.name)
    }
}

impl DependencyKind<'_> {
    fn covers(&self, ecosystem: Ecosystem) -> bool {
        self.0.ecosystem.is_none_or(|wanted| wanted == ecosystem)
    }

    fn installed(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        // Tests may use the package, so it has to be possible to install it.
        if rule.spec.outside_tests {
            return Vec::new();
        }
        let is_banned = |install: &&Install| {
            let run = scene.effects.runs.iter().find(|run| run.span == install.span);
            scene.is_folder_in_scope(rule, run.and_then(|run| run.cwd.as_deref()))
                && self.covers(install.ecosystem)
                && dependency::is_package(install.ecosystem, &install.name, &self.0.name)
        };
        let finding = |install: &Install| Finding {
            what: format!("installs {}", install.name),
            span: Some(install.span.clone()),
            ..Finding::default()
        };
        scene.effects.installs.iter().filter(is_banned).map(finding).collect()
    }

    fn written(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        additions::findings(scene, rule, &|path, revision| match carrier(path) {
            Some(carrier) if self.covers(carrier.ecosystem) => {
                revision.added(|side| dependency::find(side, carrier, &self.0.name))
            }
            _ => Vec::new(),
        })
    }
}
