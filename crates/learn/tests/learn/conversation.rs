//! What a message in a conversation teaches, and what it asks for.

use std::path::Path;

use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::deed::Deed;
use twiceshy_core::event::Call;
use twiceshy_core::rule::Action::{self, *};
use twiceshy_core::rule::Scope;
use twiceshy_judge::examples::Trial;
use twiceshy_language::Utterance;
use twiceshy_language::request::asks_for;
use twiceshy_learn::read;
use twiceshy_rules::Transaction;
use twiceshy_rules::keep::{Authority, Terms};
use twiceshy_store::{Home, Project, clock};

const ROOT: &str = "/project";

#[test]
fn how_firm_a_rule_is_follows_from_the_words_and_the_action_before() {
    let cases: &[(&str, &str, Option<Action>)] = &[
        ("npm install", "No, use pnpm, not npm.", Some(Block)),
        ("npm install", "no, we use pnpm here", Some(Block)),
        ("npm install", "no, use pnpm", Some(Block)),
        ("npm install", "why did you use npm? use pnpm instead", Some(Block)),
        ("npm install", "不对，用 pnpm，不要用 npm", Some(Block)),
        ("blarg build", "use zorp, not blarg", Some(Block)),
        ("ls", "Never use npm.", Some(Block)),
        ("ls", "From now on don't use npm", Some(Block)),
        ("npm install", "don't use npm", Some(Warn)),
        ("ls", "Use pnpm, not npm.", Some(Warn)),
        ("ls", "Always write the test first.", Some(Suggest)),
        ("npm install", "don't use npm for now", None),
        ("npm install", "暂时不要用 npm", None),
        ("npm install", "use npm just this once", None),
        ("npm install", "should we use pnpm instead of npm?", None),
        ("npm install", "the README says to never use npm", None),
        ("npm install", "add this line to the docs: never use npm", None),
        ("npm install", "Add this to the docs:\nNever use npm.", None),
        ("npm install", "it printed \"Use pnpm, not npm.\"", None),
        ("npm install", "```\nnever use npm\n```", None),
        ("npm install", "npm never finishes", None),
        ("git commit -m a", "Don't commit yet", None),
        ("ls", "fix the bug, and don't commit", None),
        ("ls", "don't touch src/main.ts", None),
        ("docker compose up -d", "Stop docker.", None),
        ("docker compose up -d", "Stop using docker.", Some(Warn)),
        ("git status", "No, use git diff, not git status.", None),
        ("cat app.log", "Use tail instead of cat.", None),
        ("pytest", "Use `uv run pytest` instead of `pytest`.", Some(Block)),
        ("git rebase main", "use merge instead of rebase", None),
        ("git merge main", "No, use git rebase, not git merge.", None),
        ("git rebase main", "Never rebase. Use merge.", Some(Block)),
        ("echo 'xs.filter(f)[0];' > a.ts", "use find() instead of filter()", None),
        ("echo 'Promise.all(a);' > a.ts", "Use Promise.allSettled instead of Promise.all.", None),
        ("echo 'xs.forEach(f);' > a.ts", "Never use forEach().", Some(Block)),
        ("echo 'console.log(a);' > a.ts", "No, use the logger, not console.log.", Some(Block)),
        ("ls", "以后再加测试", None),
        ("ls", "以后不要再加注释", Some(Suggest)),
        ("ls", "Replace moment with dayjs.", None),
        ("ls", "永远加载不出来", None),
        ("ls", "禁止用户重复提交", None),
        ("ls", "以后都用中文回答", Some(Block)),
        ("ls", "never mind", None),
        ("ls", "No. Never use sudo. It wiped my disk.", Some(Block)),
        ("sudo make", "What was that? Never use sudo. Now fix the build.", Some(Block)),
        ("ls", "We use npm. Please migrate us to pnpm.", None),
        ("ls", "我们用 npm。帮我迁移到 pnpm。", None),
        ("ls", "At my last job we had a rule. Never use git rebase.", None),
        ("ls", "Never use npm. Is that good advice?", None),
        ("ls", "Never use sudo. This is what the banner should say.", None),
        ("ls", "Add these lines to the doc\n\nNever use sudo.\nNever force push.", None),
        ("ls", "Fix the grammar in this.\n\nAlways write the test first.", None),
        ("ls", "and create a local skill in this repository that updates the sitemap", None),
        ("ls", "run the tests in this repo", None),
        ("ls", "In this repo, write commit messages in the present tense.", None),
        ("ls", "don't use yarn in this repo", Some(Action::Block)),
        ("ls", "no window opened", None),
        ("ls", "no clue", None),
        ("ls", "great!", None),
        ("ls", "No thank you", None),
        ("ls", "A queue won't scale here, let's poll instead", None),
    ];
    for &(before, message, expected) in cases {
        let deeds = || vec![Deed { call: Call::shell(before), cwd: ROOT.into() }];
        assert_eq!(
            read::message(&Utterance::new(message), Path::new(ROOT), deeds)
                .standing
                .first()
                .map(|parsed| parsed.rule.action),
            expected,
            "{message}"
        );
    }
}

#[test]
fn an_order_amid_other_business_is_left_to_the_model() {
    let read = |message| read::message(&Utterance::new(message), Path::new(ROOT), Vec::new);
    let amid = read("Fix the login bug. Never use npm.");
    assert!(amid.standing.is_empty() && amid.may_be_lesson);
    assert!(read("Migrate this repo to pnpm. Right now we use npm.").for_now.is_empty());
}

#[test]
fn a_no_without_its_comma_does_not_reverse_the_text() {
    let deeds = || vec![Deed { call: Call::shell("npm ci"), cwd: ROOT.into() }];
    for (said, text) in [("no use pnpm", "Use pnpm"), ("不要用 npm，用 pnpm", "不要用 npm，用 pnpm")] {
        assert_eq!(read::message(&Utterance::new(said), Path::new(ROOT), deeds).standing[0].rule.text, text);
    }
}

#[test]
fn a_prompt_asks_for_a_thing_only_if_it_says_so_plainly() {
    let cases: &[(&str, &str, &[&str], &[&str])] = &[
        (
            "Never commit unless I ask.",
            "git commit -m a",
            &[
                "commit this",
                "Fix the typo and commit.",
                "looks good, please commit",
                "can you commit?",
                "make a commit",
                "/commit",
                "改完后提交",
                "commit when you're done",
            ],
            &[
                "make the build pass",
                "Don't commit yet",
                "don't stage, commit or push",
                "what does the last commit do?",
                "revert the last commit",
                "commit message is wrong",
                "fix it, I'll commit",
                "you can commit when it's a release",
                "commit only after I approve",
                "先不要提交",
                "fix it without a commit",
                "run the tests before you commit",
            ],
        ),
        (
            "Never use npm.",
            "npm i zod",
            &["use npm just this once", "run `npm i zod`", "install zod with npm", "这次用 npm"],
            &[
                "use pnpm, not npm",
                "why is npm slow?",
                "npm is broken",
                "add npm to the README",
                "use pnpm instead of npm",
            ],
        ),
        (
            "Never force push.",
            "git push -f",
            &["force push it", "go ahead and force-push", "run git push --force"],
            &["push it"],
        ),
        (
            "Never edit files in migrations/.",
            "rm migrations/1.sql",
            &["delete migrations/1.sql"],
            &["read migrations/1.sql", "clean up"],
        ),
    ];
    for (lesson, call, asking, not_asking) in cases {
        let rule = read::instruction(lesson, Path::new(ROOT)).remove(0).rule;
        let finding = Trial::new(&rule).on_example(&(*call).into()).unwrap();
        asking.iter().for_each(|prompt| assert!(asks_for(prompt, &finding), "{prompt}"));
        not_asking.iter().for_each(|prompt| assert!(!asks_for(prompt, &finding), "{prompt}"));
    }
}

#[test]
fn every_sentence_that_the_manual_shows_makes_a_check() {
    let manual = include_str!("../../../../docs/learning.md");
    let table = manual.split_once("| About | For example |").unwrap().1.lines().skip(2);
    let rows = table.take_while(|row| row.starts_with('|')).map(|row| row.split('|').nth(2).unwrap());
    let sentences: Vec<&str> = rows.flat_map(|row| row.split(" · ")).collect();
    assert!(sentences.len() > 20);
    for sentence in sentences {
        let rules = read::instruction(sentence, Path::new(ROOT));
        assert!(rules.iter().all(|parsed| !parsed.wants_draft), "{sentence}");
    }
}

#[test]
fn words_that_the_hook_and_the_learner_both_read_are_no_repeat() {
    let scratch = tempfile::tempdir().unwrap();
    let project = Project::find(&Home { folder: scratch.path().join("home"), user: None }, scratch.path(), None);
    let rule = read::message(&Utterance::new("Don't use yarn."), scratch.path(), Vec::new).standing.remove(0).rule;
    let terms = |at| Terms { scope: Scope::Private, authority: Authority::User, said_at: Some(at) };
    let said_at = |at| {
        Transaction::run(&project, ChangeReason::Learned, Mode::Apply, |change| change.keep(rule.clone(), &terms(at)))
            .unwrap()
            .source
            .rule
            .action
    };
    let typed = clock::now();
    assert_eq!([typed, typed, typed + 60_000].map(said_at), [Warn, Warn, Block]);
}
