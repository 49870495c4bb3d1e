//! Gathers from the worktree, the config and the journal everything that a gate goes by.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::advice::{self, AdviceReview};
use crate::answer::Answer;
use crate::evidence::{self, CheckRun, Checks};
use crate::gate::Observed;
use crate::journal::Step;
use crate::layer_map::LayerMap;
use crate::run::Run;
use crate::stage::{EvidenceKind, Stage};

/// A changed file, and the stage that changed it last.
struct Edit {
    path: String,
    stage: Stage,
}

/// `tree_before` and `checks` are as they were when the attempt began.
pub(crate) fn observe(
    run: &Run,
    answer: Result<Answer, String>,
    tree_before: &str,
    checks: Checks,
    check_runs: Vec<CheckRun>,
) -> Result<Observed> {
    let (stage, worktree) = (run.state.stage, run.worktree());
    let tree = worktree.tree()?;
    let changed = worktree.changed(tree_before, &tree)?;
    let edits = edits_by_stages(run, &changed, &tree)?;
    // Implementation has to resolve a landing's conflicts, in whatever layer they are.
    let conflicts: Vec<String> = run.setbacks()?.into_iter().flat_map(|setback| setback.conflicts).collect();
    let by_choice = edits.iter().filter(|edit| edit.stage != Stage::Implementation || !conflicts.contains(&edit.path));
    let outside_layers = LayerMap::load(&run.project)?.map(|map| edits_outside_layers(run, &map, by_choice));
    let violations = if stage.needs(EvidenceKind::Rules) { run.violations()? } else { Vec::new() };
    let now = Checks::load(&run.project)?;
    Ok(Observed {
        stage,
        answer,
        fingerprint: checks.fingerprint(&tree, &violations)?,
        tree,
        changed,
        changed_by_agents: edits.into_iter().map(|edit| edit.path).collect(),
        were_checks_changed: !checks.commands.is_empty()
            && (&now.commands, &now.setup) != (&checks.commands, &checks.setup),
        checks,
        unstartable_check: evidence::unstartable(run, &check_runs)?,
        check_runs,
        violations,
        outside_layers,
        has_advice_due: stage == Stage::Verification && advice::concerns_the_diff(run)?,
        advice: AdviceReview::default(),
        failed_setup: None,
        ignored_sources: Vec::new(),
        asks_for_consent: true,
    })
}

/// The files in the run's diff that a stage changed. Any other file in the diff is a person's own edit.
fn edits_by_stages(run: &Run, changed_now: &[String], tree: &str) -> Result<Vec<Edit>> {
    let mut editors = BTreeMap::new();
    // The edits of a stage that may not edit have been undone, so they do not count.
    for gate in run.entries().iter().filter(|entry| entry.step == Step::GateEvaluated && entry.stage.may_edit()) {
        for path in gate.read::<Vec<String>>(&gate.input["changed"])? {
            editors.insert(path, gate.stage);
        }
    }
    for path in changed_now {
        editors.insert(path.clone(), run.state.stage);
    }
    let mut edits = Vec::new();
    for path in run.worktree().changed(&run.start.base, tree)? {
        if let Some(&stage) = editors.get(&path) {
            edits.push(Edit { path, stage });
        }
    }
    Ok(edits)
}

fn edits_outside_layers<'a>(run: &Run, map: &LayerMap, edits: impl Iterator<Item = &'a Edit>) -> Vec<String> {
    let mut outside = Vec::new();
    for Edit { path, stage } in edits {
        let layer = map.layer_of(path);
        if !run.layers_of(*stage).contains(&layer) {
            outside.push(format!("{stage} changed {path}, which is in {layer}"));
        }
    }
    outside
}
