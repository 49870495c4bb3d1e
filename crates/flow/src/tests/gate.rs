use serde_json::json;

use crate::answer::{Answer, Claim, Finding, Severity};
use crate::evidence::{CheckRun, Checks};
use crate::gate::{GateResult, Observed, evaluate};
use crate::machine::Outcome;
use crate::stage::Stage::{self, *};

/// A flawless attempt at `stage`, in a project whose one check is `check`.
fn flawless(stage: Stage, check: &str) -> Observed {
    let run = CheckRun {
        command: check.into(),
        exit_code: Some(0),
        output: String::new(),
        tree: "t".into(),
        milliseconds: 0,
    };
    Observed {
        stage,
        answer: Ok(Answer::parse(r#"{"status": "completed", "summary": "Why", "artefact": "Text"}"#).unwrap()),
        tree: "t".into(),
        fingerprint: "f".into(),
        changed: Vec::new(),
        changed_by_agents: vec!["src/sum.js".into()],
        checks: Checks { commands: vec![check.into()], are_trusted: true, setup: None },
        were_checks_changed: false,
        check_runs: if stage == Verification { vec![run] } else { Vec::new() },
        violations: Vec::new(),
        has_advice_due: false,
        advice: Default::default(),
        failed_setup: None,
        unstartable_check: None,
        ignored_sources: Vec::new(),
        asks_for_consent: true,
        outside_layers: Some(Vec::new()),
    }
}

fn judge(stage: Stage, change: impl FnOnce(&mut Observed)) -> GateResult {
    let mut seen = flawless(stage, "make test");
    change(&mut seen);
    evaluate(&seen)
}

fn outcome(stage: Stage, change: impl FnOnce(&mut Observed)) -> String {
    judge(stage, change).outcome.to_string()
}

fn answer(seen: &mut Observed) -> &mut Answer {
    seen.answer.as_mut().unwrap()
}

fn finding(severity: Severity) -> impl FnOnce(&mut Observed) {
    move |seen| answer(seen).findings.push(Finding { issue: "It is slow".into(), severity })
}

#[test]
fn flawless_work_passes_and_only_verification_gives_a_fingerprint() {
    for stage in Stage::all() {
        let result = judge(stage, |_| {});
        let Outcome::Passed { fingerprint, .. } = result.outcome else { panic!("{stage}: {result:?}") };
        assert_eq!(fingerprint.is_some(), stage == Verification, "{stage}");
        assert_eq!(result.cautions, [""; 0], "{stage}");
    }
}

#[test]
fn a_claim_of_success_does_not_outweigh_the_evidence() {
    let ending_with = |code| outcome(Verification, |seen| seen.check_runs[0].exit_code = code);
    assert_eq!(ending_with(Some(2)), "failed: `make test` exited with 2");
    assert_eq!(ending_with(None), "failed: `make test` did not finish");
    assert_eq!(outcome(Verification, |seen| seen.violations = vec!["a".into(), "b".into()]), "failed: a; b");
}

#[test]
fn verification_is_blocked_without_trusted_checks_that_ran_on_these_files() {
    let stale = "blocked: the files changed after the checks had run";
    assert_eq!(outcome(Verification, |seen| seen.tree = "other".into()), stale);
    assert_eq!(outcome(Verification, |seen| seen.checks.commands.push("make lint".into())), stale);
    assert!(outcome(Verification, |seen| seen.checks.commands.clear()).starts_with("blocked: no checks"));
    assert!(outcome(Verification, |seen| seen.checks.are_trusted = false).contains("are not trusted"));
    assert!(outcome(Implementation, |seen| seen.were_checks_changed = true).starts_with("blocked: the checks"));
}

#[test]
fn an_edit_blocks_only_a_stage_that_may_not_edit() {
    let edit = |seen: &mut Observed| seen.changed.push("a.js".into());
    assert_eq!(outcome(Implementation, edit), "passed");
    assert_eq!(outcome(Acceptance, edit), "blocked: Acceptance may not edit, and changed a.js. That has been undone");
}

#[test]
fn the_executor_is_believed_when_it_reports_trouble() {
    let claiming = |claim| outcome(Implementation, |seen| answer(seen).status = claim);
    assert_eq!(claiming(Claim::Failed), "failed: the agent reports failure: Why");
    assert_eq!(claiming(Claim::Blocked), "blocked: the agent cannot go on: Why");
    assert_eq!(outcome(Route, |seen| seen.answer = Err("timed out".into())), "blocked: the executor timed out");
}

#[test]
fn a_serious_finding_fails_from_verification_on_and_any_other_is_a_caution() {
    assert_eq!(outcome(Verification, finding(Severity::Medium)), "failed: It is slow");
    assert_eq!(judge(Acceptance, finding(Severity::High)).cautions, ["advises against: It is slow"]);
    for result in [judge(Verification, finding(Severity::Low)), judge(TechnicalDesign, finding(Severity::High))] {
        assert_eq!(result.outcome.to_string(), "passed");
        assert_eq!(result.cautions, ["It is slow"]);
    }
}

#[test]
fn a_changed_script_fails_only_in_a_journal_from_before_consent_and_a_changed_rule_always() {
    for (check, path, fails_now, failed_before) in [
        ("./test.sh", "test.sh", false, true),
        ("cd web && CI=1 bash -e 'ci/test.sh'", "web/ci/test.sh", false, true),
        ("make test", ".twiceshy/rules/a.md", true, true),
        ("make test", "Makefile", false, false),
        ("./test.sh", "latest.sh", false, false),
    ] {
        let fails = |asks_for_consent| {
            let seen =
                Observed { changed_by_agents: vec![path.into()], asks_for_consent, ..flawless(Verification, check) };
            matches!(evaluate(&seen).outcome, Outcome::Failed { .. })
        };
        assert_eq!((fails(true), fails(false)), (fails_now, failed_before), "{path} under `{check}`");
    }
}

#[test]
fn a_change_outside_its_layers_brings_in_the_review_which_then_fails() {
    let outside = |seen: &mut Observed| seen.outside_layers = Some(vec!["PRD.md was changed".into()]);
    let with_review = Outcome::Passed { stages: vec![GovernanceReview], fingerprint: None };
    assert_eq!(judge(Implementation, outside).outcome, with_review);
    assert_eq!(outcome(GovernanceReview, outside), "failed: PRD.md was changed");
    assert_eq!(judge(GovernanceReview, |seen| seen.outside_layers = None).cautions.len(), 1);
}

#[test]
fn route_keeps_every_stage_unless_it_names_some() {
    let passed = |stages| Outcome::Passed { stages, fingerprint: None };
    assert_eq!(judge(Route, |_| {}).outcome, passed(Stage::all().collect()));
    assert_eq!(judge(Route, |seen| answer(seen).stages = vec![Acceptance]).outcome, passed(vec![Acceptance]));
}

#[test]
fn the_journal_keeps_its_field_names() {
    let seen = flawless(Verification, "make test");
    assert_eq!((&json!(seen)["seal"], &json!(seen)["trespasses"]), (&json!("f"), &json!([])));
    assert_eq!(json!(evaluate(&seen).outcome), json!({ "verdict": "passed", "stages": [], "seal": "f" }));
}
