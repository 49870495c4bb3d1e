//! Drafts and the user's words in, and what the proof makes of each entry out.

use std::path::Path;

use serde_json::{Value, json};
use twiceshy_core::rule::{Example, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_language::Utterance;
use twiceshy_rules::action::Seen;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::proof::{Evidence, Proof, prove};

/// The user said `words` after the `mistake`, which is also the draft's one example.
fn proved(words: &str, mistake: &Example, entries: Value, earlier: &[Example]) -> Proof {
    let draft = Draft::read(&json!({ "match": entries, "examples": { "stop": [mistake] } }), &[]).unwrap();
    let evidence = Evidence {
        words: &Utterance::new(words),
        lesson: "Use tofu, not terraform.",
        before: std::slice::from_ref(mistake),
        is_about_those: true,
        accepted: &[],
        earlier,
        root: Path::new("/no-such-project"),
        files: &[],
    };
    prove(&draft.spec, &evidence)
}

fn stops(spec: &Spec, example: &Example) -> bool {
    Trial::of(spec).on_example(example).is_some()
}

#[test]
fn an_entry_that_is_wider_than_the_words_gives_way_to_the_mistake() {
    let line = |text| Example::file("src/a.go", text);
    for (words, mistake, entry, innocent, reason) in [
        (
            "that upgraded everything",
            "go get -u ./...".into(),
            json!({ "command": "go" }),
            "go test".into(),
            "everyday",
        ),
        (
            "never give helm upgrade --force",
            "helm upgrade --force api".into(),
            json!({ "command": "helm upgrade" }),
            "helm upgrade api".into(),
            "spoke of `--force`",
        ),
        (
            "no more context.TODO() please",
            line("send(context.TODO())"),
            json!({ "text": { "regex": "context\\." } }),
            line("var c context.Context"),
            "spoke of `context.TODO",
        ),
        (
            "that sync wiped the bundles. no --delete on aws s3 sync, ever",
            "aws s3 sync a b --delete".into(),
            json!({ "command": "aws s3 sync" }),
            "aws s3 sync a b".into(),
            "spoke of `--delete`",
        ),
        (
            "never edit values-prod.yaml",
            Example::file("values-prod.yaml", "a"),
            json!({ "path": "values*.yaml" }),
            Example::file("values.yaml", "a"),
            "spoke of `prod`",
        ),
        (
            "I don't want these summary md files",
            Example::file("SUMMARY.md", "a"),
            json!({ "path": "*.md" }),
            Example::file("README.md", "a"),
            "everyday",
        ),
    ] {
        let proof = proved(words, &mistake, json!([entry]), &[]);
        assert!(proof.held_back.concat().contains(reason), "{words}: {:?}", proof.held_back);
        assert!(stops(&proof.kept, &mistake) && !stops(&proof.kept, &innocent), "{words}");
    }
}

#[test]
fn everyday_work_may_be_banned_by_its_name() {
    let proof = proved("this repo is on pnpm, so no npm", &"npm ci".into(), json!([{ "command": "npm" }]), &[]);
    assert!(stops(&proof.kept, &"npm test".into()) && proof.held_back.is_empty());
}

#[test]
fn each_entry_is_judged_alone() {
    let entries = json!([{ "dependency": "jquery" }, { "dependency": "dompurify" }, { "text": { "regex": "(" } }]);
    let proof = proved("no jquery here", &"yarn add jquery".into(), entries, &[]);
    assert_eq!((proof.kept.matchers.len(), proof.doubtful.len(), proof.held_back.len()), (1, 1, 2));
}

#[test]
fn what_the_user_let_pass_earlier_is_not_banned() {
    let earlier = ["kubectl rollout status api".into()];
    let entries = json!([{ "command": "kubectl rollout" }]);
    let proof = proved("that bounced the pods, never again", &"kubectl rollout restart api".into(), entries, &earlier);
    assert!(!stops(&proof.kept, &earlier[0]) && proof.held_back[0].contains("let pass earlier"));
}

#[test]
fn only_the_line_that_was_seen_may_block() {
    let line = |text| Example::file("menu.css", text);
    let proof = proved("never use a giant z-index", &line("z-index: 99999;"), json!([{ "text": "z-index" }]), &[]);
    let Seen::Part(seen) = proof.seen() else { panic!("the mistake was not seen") };
    let blocks = Spec { matchers: seen.blocks, paths: seen.paths, ..Spec::default() };
    assert_eq!(["a { z-index: 99999; }", "z-index: auto;"].map(|text| stops(&blocks, &line(text))), [true, false]);
}

#[test]
fn a_flag_that_the_user_did_not_name_blocks_only_with_the_others() {
    let (mistake, entry) = ("helm upgrade --force --wait api".into(), json!([{ "command": "helm upgrade --wait" }]));
    let Seen::Part(seen) = proved("never replace live resources", &mistake, entry, &[]).seen() else {
        panic!("the mistake was not seen as a part of the check")
    };
    let blocks = Spec { matchers: seen.blocks, ..Spec::default() };
    assert_eq!([mistake, "helm upgrade --wait api".into()].map(|call| stops(&blocks, &call)), [true, false]);
}

#[test]
fn what_was_forbidden_under_a_condition_never_blocks_at_once() {
    for (words, mistake, entry) in [
        ("never push when the tests are red", "git push origin fix".into(), json!({ "command": "git push" })),
        ("never use curl without a timeout", "curl example.com".into(), json!({ "command": "curl" })),
        (
            "never put obvious comments in src/app.ts",
            Example::file("src/app.ts", "// a"),
            json!({ "path": "src/app.ts" }),
        ),
    ] {
        assert!(matches!(proved(words, &mistake, json!([entry]), &[]).seen(), Seen::Nothing), "{words}");
    }
}

#[test]
fn an_entry_may_not_ban_what_the_lesson_says_to_use() {
    let entries = json!([{ "command": "terraform" }, { "command": "tofu" }]);
    let proof = proved("we are on tofu since the licence changed", &"terraform plan".into(), entries, &[]);
    assert_eq!(["terraform apply", "tofu plan"].map(|call| stops(&proof.kept, &call.into())), [true, false]);
}
