//! `tool`: a call to a tool, by name.

use twiceshy_core::event::Call;
use twiceshy_core::rule::{Rule, ToolMatcher};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, words_in};
use crate::glob;
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern;
use crate::scene::Scene;

const KEY: &str = "tool";

pub(super) struct ToolKind<'a>(pub &'a ToolMatcher);

impl<'a> Kind<'a> for ToolKind<'a> {
    fn validate(&self) -> Result<(), String> {
        glob::validate(&self.0.name)?;
        self.0.input.iter().try_for_each(pattern::validate)
    }

    fn postings(&self) -> Vec<Posting> {
        vec![Posting::new(KEY, glob::literal(&self.0.name))]
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        if let Some(call) = scene.call {
            lookups.add([KEY], Searched::Text(call.tool.clone()));
        }
    }

    fn findings(&self, scene: &Scene, _: &Rule) -> Vec<Finding> {
        let Some(call) = scene.call.filter(|call| self.matches(call)) else { return Vec::new() };
        let words = without_server(&call.tool).split('_').map(str::to_owned).collect();
        let names = vec![vec![call.tool.clone()], words];
        vec![Finding { what: format!("calls {}", call.tool), names, ..Finding::default() }]
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    fn head_words(&self) -> Vec<String> {
        words_in([&self.0.name])
    }

    fn label(&self) -> Option<String> {
        Some(without_server(&self.0.name).to_owned())
    }
}

impl ToolKind<'_> {
    fn matches(&self, call: &Call) -> bool {
        let has_input = |input| pattern::fault_among(input, &call.texts()).is_some();
        is_tool(&self.0.name, call) && self.0.input.as_ref().is_none_or(has_input)
    }
}

/// Whether the glob fits the name of the call's tool, in any letter case.
pub(super) fn is_tool(pattern: &str, call: &Call) -> bool {
    glob::fits(&pattern.to_ascii_lowercase(), &call.tool.to_ascii_lowercase())
}

/// The `delete_repo` of `mcp__github__delete_repo`.
fn without_server(tool: &str) -> &str {
    tool.rsplit("__").next().unwrap_or_default()
}
