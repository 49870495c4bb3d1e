//! What an importer found in another tool's files.

use twiceshy_core::correction::Sighting;
use twiceshy_core::fact::Fact;
use twiceshy_core::rule::{Rule, Scope};

#[derive(Default)]
pub struct Found {
    pub rules: Vec<(Scope, Rule)>,
    /// Each with its category.
    pub corrections: Vec<(Sighting, String)>,
    pub facts: Vec<(Scope, Fact)>,
    /// What was left out, and why.
    pub skipped: Vec<String>,
}
