//! Diffs that are too large for one batch.

use std::cell::RefCell;

use serde_json::{Value, json};
use twiceshy_core::rule::{FileOp, Rule, Scope, Spec};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::{Diff, DiffFile, DiffVerdict, Imagined, Index, Skip, compile, judge_diff};

/// Each file's name, and its last line before and after. A file fills a batch by itself.
struct Large(&'static [(&'static str, &'static str, &'static str)]);

impl Diff for Large {
    fn files(&self) -> Vec<DiffFile> {
        let file = |name| DiffFile { path: format!("/app/{name}").into(), operation: FileOp::Edit, renamed_from: None };
        self.0.iter().map(|(name, ..)| file(name)).collect()
    }

    fn texts(&self, number: usize) -> Result<(String, String), Skip> {
        let (padding, (_, before, after)) = ("padding\n".repeat(20_000), self.0[number]);
        Ok((format!("{padding}{before}\n"), format!("{padding}{after}\n")))
    }
}

fn judged(matchers: Value, diff: &Large, time_spent: &dyn Fn() -> f64) -> (Vec<String>, Vec<(String, Skip)>) {
    let spec = Spec { matchers: serde_json::from_value(matchers).unwrap(), ..Spec::default() };
    let source = ScopedRule { scope: Scope::Team, file: Default::default(), rule: Rule { spec, ..Rule::default() } };
    let index = compile(&[source], &[]);
    let DiffVerdict { hits, skipped } =
        judge_diff(&Index::open(&index).unwrap(), diff, &Imagined::at("/app"), true, time_spent).unwrap();
    (hits.into_iter().flat_map(|hit| hit.findings).filter_map(|finding| finding.path).collect(), skipped)
}

#[test]
fn a_line_that_moves_between_batches_is_not_new() {
    let diff = Large(&[("a", "", "TODO 1"), ("b", "", "TODO 2"), ("c", "TODO 1", ""), ("d", "", "TODO 1")]);
    assert_eq!(judged(json!([{ "text": { "contains": "TODO" } }]), &diff, &|| 0.0).0, ["b", "d"]);
}

#[test]
fn when_time_runs_out_paths_are_still_judged_and_the_unread_files_are_named() {
    let diff = Large(&[("a", "", "TODO"), ("b", "", "TODO"), ("vendor/c", "", "")]);
    // It is too late to group the files, and then there is time for one batch.
    let readings = RefCell::new([0.5, 0.5].into_iter());
    let matchers = json!([{ "text": { "contains": "TODO" } }, { "path": "vendor/" }]);
    let (found, skipped) = judged(matchers, &diff, &|| readings.borrow_mut().next().unwrap_or(1.0));
    assert_eq!(found, ["vendor/c", "a"]);
    assert_eq!(skipped, [("b".into(), Skip::OutOfTime), ("vendor/c".into(), Skip::OutOfTime)]);
}

#[test]
fn a_required_change_may_be_in_any_batch() {
    let matchers = json!([{ "require": { "change": "CHANGES", "when": "src/" } }]);
    assert_eq!(judged(matchers.clone(), &Large(&[("src/a", "", "a"), ("b", "", "b")]), &|| 0.0).0, ["src/a"]);
    assert!(
        judged(matchers, &Large(&[("src/a", "", "a"), ("b", "", "b"), ("CHANGES", "", "c")]), &|| 0.0).0.is_empty()
    );
}

#[test]
fn what_moves_to_a_distant_file_is_not_removed() {
    let diff = Large(&[("a", "KEEP this line", ""), ("b", "KEEP that line", ""), ("c", "", "KEEP this line")]);
    assert_eq!(judged(json!([{ "removal": { "text": { "contains": "KEEP" } } }]), &diff, &|| 0.0).0, ["b"]);
}
