//! The starter packs. None is on until the user adds it.

use anyhow::{Context, Result};
use twiceshy_core::rule::{Rule, Source};
use twiceshy_store::rules::format;

pub struct Pack {
    pub name: &'static str,
    /// A line that describes the pack, then rule files, each under a line `== id`.
    text: &'static str,
}

pub const PACKS: &[Pack] = &[
    Pack { name: "git-safety", text: include_str!("../packs/git-safety.txt") },
    Pack { name: "node", text: include_str!("../packs/node.txt") },
    Pack { name: "python", text: include_str!("../packs/python.txt") },
    Pack { name: "rust", text: include_str!("../packs/rust.txt") },
];

pub fn find(name: &str) -> Result<&'static Pack> {
    let names = || PACKS.iter().map(|pack| pack.name).collect::<Vec<_>>().join(", ");
    PACKS
        .iter()
        .find(|pack| pack.name.eq_ignore_ascii_case(name))
        .with_context(|| format!("there is no pack `{name}`. The packs are: {}", names()))
}

impl Pack {
    pub fn description(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn rules(&self) -> Result<Vec<Rule>> {
        let rule = |entry: &str| {
            let (id, text) = entry.split_once('\n').unwrap_or_default();
            let mut rule = format::parse(id.trim(), text).with_context(|| format!("{}/{id}", self.name))?;
            rule.spec.source = Some(Source { pack: Some(self.name.to_owned()), ..Source::default() });
            Ok(rule)
        };
        self.text.split("\n== ").skip(1).map(rule).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_examples_that_hold() {
        for rule in super::PACKS.iter().flat_map(|pack| pack.rules().unwrap()) {
            assert!(!rule.spec.examples.stop.is_empty() && !rule.spec.examples.pass.is_empty(), "{}", rule.id);
            assert_eq!(twiceshy_judge::examples::failures(&rule), [""; 0], "{}", rule.id);
        }
    }
}
