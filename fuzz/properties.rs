//! Properties that each parser must have for any input. The fuzz targets and the property tests both call these.

use std::path::Path;
use std::sync::LazyLock;

use twiceshy_agents::{ADAPTERS, Environment, transcript};
use twiceshy_core::deed::Deed;
use twiceshy_core::event::{Call, EventKind, Intervention, Op, Reply};
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::{ScopedRule, Verdict};
use twiceshy_judge::{Damaged, Imagined, Index, Subject, compile, examples, judge};
use twiceshy_language::Utterance;
use twiceshy_learn::{jobs, read};
use twiceshy_memory::facts;
use twiceshy_rules::format;
use twiceshy_rules::proof::{Evidence, prove};
use twiceshy_store::log::for_storage;

/// A compiled index with blocking rules of several kinds.
static INDEX: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let checks = [
        "command: npm",
        "command: { program: git, subcommand: push, flags: --force }",
        "path: migrations/",
        "dependency: lodash",
        "code: { language: typescript, pattern: console.log }",
        "text: { regex: 'TODO\\w*' }",
    ];
    let rule = |(number, check)| {
        let text = format!("---\naction: block\nmatch:\n  - {check}\n---\nNo.");
        let rule = format::parse(&format!("rule-{number}"), &text).unwrap();
        ScopedRule { scope: Scope::Team, file: "rule.md".into(), rule }
    };
    compile(&checks.into_iter().enumerate().map(rule).collect::<Vec<_>>(), b"notes")
});

fn verdict(index: &[u8], call: &Call) -> Result<Verdict, Damaged> {
    let mut world = Imagined::at("/app");
    world.files.insert("/app/src/a.ts".into(), "function f() {\nlet a = 1;\nlet é = 2;\n}\n".into());
    judge(&Index::open(index)?, Subject::Call { call, cwd: Path::new("/app") }, &world)
}

/// Whatever is decoded can be judged, logged and read back, and the answer is JSON.
pub fn payload(bytes: &[u8]) {
    for adapter in ADAPTERS {
        let Ok(Some(event)) = adapter.decode(bytes, &Environment::default()) else { continue };
        if let EventKind::BeforeCall { id, call, .. } = &event.kind {
            verdict(&INDEX, call).unwrap();
            let record = Record {
                at: 0,
                entry: for_storage(Entry::Call { id: id.clone(), cwd: event.cwd.clone(), call: call.clone() }),
            };
            assert_eq!(serde_json::from_slice::<Record>(&serde_json::to_vec(&record).unwrap()).unwrap(), record);
        }
        let reply = Reply { intervention: Some(Intervention::Deny(event.session.clone())), ..Reply::default() };
        let answer = adapter.encode(Some(&event.kind), &reply);
        assert!(answer.is_empty() || serde_json::from_str::<serde_json::Value>(&answer).is_ok());
    }
}

/// Each finding's span lies inside the command, and the same text as a quoted argument of `echo` stops nothing.
pub fn shell(bytes: &[u8]) {
    let command = String::from_utf8_lossy(bytes);
    let found =
        [Call::shell(command.as_ref()), Call::powershell(command.as_ref())].map(|call| verdict(&INDEX, &call).unwrap());
    for span in found
        .iter()
        .flat_map(|found| &found.hits)
        .flat_map(|hit| &hit.findings)
        .filter_map(|finding| finding.span.clone())
    {
        assert!(command.get(span.clone()).is_some(), "{span:?} is no part of {command:?}");
    }
    let quoted = format!("echo '{}'", command.replace('\0', "").replace('\'', r"'\''"));
    assert!(verdict(&INDEX, &Call::shell(&quoted)).unwrap().hits.is_empty(), "{quoted:?} was stopped");
}

/// No file is changed that the patch does not name.
pub fn patch(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let files = twiceshy_core::patch::parse(&text);
    assert!(files.iter().all(|file| text.contains(file.path.to_str().unwrap())));
    verdict(&INDEX, &Call { tool: "apply_patch".into(), op: Op::Patch { files } }).unwrap();
}

/// A rule that loads can be tried, compiled, and written and read again with the same settings.
pub fn rule(bytes: &[u8]) {
    let Ok(text) = twiceshy_core::text::decode(bytes) else { return };
    let Ok(rule) = format::parse("rule", &text) else { return };
    examples::failures(&rule);
    let again = format::parse("rule", &format::render(&rule)).unwrap_or_else(|error| panic!("{error} in {text:?}"));
    assert_eq!((again.action, again.spec.matchers), (rule.action, rule.spec.matchers.clone()));
    let index = compile(&[ScopedRule { scope: Scope::Team, file: "rule.md".into(), rule }], b"");
    verdict(&index, &Call::shell("git push -f > a.ts")).unwrap();
}

/// The reader's offset stays inside the file, and reading on from that offset finds nothing new.
pub fn transcript(bytes: &[u8]) {
    let file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let read = |offset, state: &str| {
        transcript::read(file.path(), offset, state, &|record| Record { entry: for_storage(record.entry), ..record })
    };
    let Ok(first) = read(0, "") else { return };
    assert!(first.offset <= bytes.len() as u64);
    assert!(read(first.offset, &first.state).unwrap().passages.iter().all(|passage| passage.records.is_empty()));
}

/// Damage to an index is either detected or changes no verdict.
///
/// Each three bytes of the input give a position and the bits to flip there. Bytes left over shorten the index.
pub fn index(bytes: &[u8]) {
    let (mut index, (changes, rest)) = (INDEX.clone(), bytes.as_chunks());
    for &[low, high, flipped] in changes {
        index[usize::from(u16::from_le_bytes([low, high])) % INDEX.len()] ^= flipped;
    }
    index.truncate(INDEX.len().saturating_sub(rest.iter().map(|&byte| usize::from(byte)).sum()));
    let call = Call::shell("npm i lodash && git push -f; echo TODO > migrations/1.sql");
    let stopping = |verdict: Verdict| verdict.hits.into_iter().map(|hit| hit.source).collect::<Vec<_>>();
    if let Ok(found) = verdict(&index, &call) {
        assert_eq!(stopping(found), stopping(verdict(&INDEX, &call).unwrap()));
    }
    assert!(verdict(bytes, &call).is_err() || bytes.starts_with(&INDEX[..8]));
}

/// Every check that the grammar makes still passes its own examples after being saved and loaded.
/// Text inside a code fence teaches nothing.
pub fn grammar(bytes: &[u8]) {
    let (text, root) = (String::from_utf8_lossy(bytes), Path::new("/no-such-project"));
    for rule in read::instruction(&text, root).into_iter().map(|reading| reading.rule).filter(|rule| !rule.is_advice())
    {
        let again = format::parse(&rule.id, &format::render(&rule)).unwrap_or_else(|error| panic!("{error}: {text:?}"));
        assert!(!again.spec.examples.stop.is_empty(), "{text:?} made a check that stops nothing");
        assert_eq!(examples::failures(&again), [""; 0], "{text:?}");
    }
    let lessons_in = |message: &str| {
        let deeds = || vec![Deed { call: Call::shell("npm install && git push --force"), cwd: root.into() }];
        let words = Utterance::new(message);
        read::message(&words, root, deeds).standing.len() + facts::stated_in(&words, 0).len()
    };
    lessons_in(&text);
    assert_eq!(lessons_in(&format!("```\n{}\n```", text.replace('`', ""))), 0, "{text:?} taught from inside a fence");
}

/// Whatever a model answers, the check that is kept passes its own examples and lets `git status` through.
/// Narrowing a rule changes neither its id nor its action.
pub fn answer(bytes: &[u8]) {
    let Ok(answer) = jobs::object_in(&String::from_utf8_lossy(bytes)) else { return };
    if let Ok(jobs::draft::DraftAnswer { draft: Some(draft), .. }) = jobs::draft::DraftAnswer::read(&answer) {
        let evidence = Evidence {
            words: &Utterance::new("why would you force push? and keep out of migrations/"),
            lesson: &draft.lesson,
            before: &["git push --force".into()],
            is_about_those: true,
            accepted: &[],
            earlier: &[],
            root: Path::new("/no-such-project"),
            files: &[],
        };
        let kept = Rule { spec: prove(&draft.spec, &evidence).kept, ..Rule::default() };
        assert_eq!(examples::failures(&kept), [""; 0], "{answer}");
        assert!(examples::Trial::new(&kept).on_example(&"git status".into()).is_none(), "{answer}");
    }
    let old = format::parse("no-push", "---\naction: warn\nmatch: [{ command: git push }]\n---\nNever push.").unwrap();
    if let Ok(Some(new)) = jobs::narrow::narrowed(&old, None, "that's fine for tags", &answer) {
        assert_eq!((&new.id, new.action, new.spec.action), (&old.id, old.action, old.spec.action), "{answer}");
        assert!(examples::Trial::new(&new).on_example(&"git status".into()).is_none(), "{answer}");
    }
}
