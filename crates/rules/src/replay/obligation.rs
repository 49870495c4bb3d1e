//! Whether an obligation that looks unmet may have been met out of the history's sight.
//!
//! Most doubts are settled by a second look: the conversation is changed to what it may really have been, and the step
//! is judged again.

use std::path::PathBuf;

use twiceshy_core::DAY;
use twiceshy_core::effect::Content;
use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::rule::{Matcher, Requirement, Task};
use twiceshy_core::text::tail;
use twiceshy_judge::programs::performs;
use twiceshy_judge::{FileState, World, effects, is_document, language_of};
use twiceshy_store::log;

use super::asked::{has_unknown_words, prompts};
use super::case::Case;
use super::cues::{self, has_word, sentences};
use super::excuse::Excuse;
use super::then::{Then, edits_of};

/// A question stands at the end of a reply, perhaps above a few options.
const QUESTION_BYTES: usize = 300;

pub(super) fn doubt(case: &Case) -> Option<Excuse> {
    let wanted: Vec<Requirement> = case.matchers().into_iter().filter_map(requirement).collect();
    if let Entry::Stop { reply, .. } = &case.record.entry
        && case.has(|matcher| matches!(matcher, Matcher::Require(_)))
        && is_unfinished(reply)
    {
        return Some(Excuse::Unfinished);
    }
    if wanted.iter().any(|wanted| is_waived(case, wanted)) {
        return Some(Excuse::Asked);
    }
    if !wanted.iter().any(|wanted| is_due(case, wanted)) {
        return Some(Excuse::NotDue);
    }
    let may_be_met = case.course.has_lost_calls
        || wanted.iter().any(|wanted| is_left_to_a_hook(case, wanted) || is_met_unseen(case, wanted));
    (may_be_met || !case.holds_in(&Then { records: &at_its_best(case, &wanted), ..case.then }))
        .then_some(Excuse::MayBeMet)
}

/// The evidence for a claim is a requirement too.
fn requirement(matcher: &Matcher) -> Option<Requirement> {
    match matcher {
        Matcher::Require(wanted) => Some(wanted.clone()),
        Matcher::Claim(claim) => {
            let (task, command, tool) = (claim.task, claim.command.clone(), claim.tool.clone());
            Some(Requirement { task, command, tool, ..Requirement::default() })
        }
        _ => None,
    }
}

fn is_unfinished(reply: &str) -> bool {
    let end = tail(reply.trim_end(), QUESTION_BYTES).to_lowercase();
    end.contains(['?', '？']) || end.ends_with([':', '：']) || cues::has(&end, "waiting")
}

/// Only work on source code surely calls for a check, and moving its files does not. The work is that of this turn
/// at its end, and otherwise that since the last commit. With no work in sight, the step is left to the other doubts.
fn is_due(case: &Case, wanted: &Requirement) -> bool {
    let is_check = wanted.task.is_some() || !wanted.command.is_empty();
    // A folder under `paths` says where the rule holds, and not that its documents need a check.
    let is_about_documents = case.hit.rule().spec.paths.iter().any(|pattern| is_document(pattern.as_ref()));
    let names_its_cause = !wanted.when.is_empty() || !wanted.after.is_empty() || is_about_documents;
    if !is_check || names_its_cause || wanted.gates_edits() || case.has(|own| matches!(own, Matcher::Claim(_))) {
        return true;
    }
    let commits = |call: &Call| call.command().is_some_and(|line| line.contains("git commit"));
    let (mut has_worked, is_commit) = (false, case.call().is_some_and(commits));
    for record in case.then.records.iter().rev() {
        match &record.entry {
            Entry::Result { call, cwd, status, .. } if status.is_success() => {
                let changes = effects(call, cwd, &case.then).unwrap_or_default().changes;
                for change in changes.iter().filter(|change| case.then.relative(&change.path).is_some()) {
                    if language_of(&change.path).is_some()
                        && !matches!(change.content, Content::Deleted | Content::Unknown)
                    {
                        return true;
                    }
                    has_worked = true;
                }
                if is_commit && commits(call) {
                    return false;
                }
            }
            entry if entry.starts_turn() && case.call().is_none() => return false,
            _ => {}
        }
    }
    !has_worked
}

/// Whether an edit leaves the code as it was.
fn changes_only_comments(call: &Call) -> bool {
    let code = |text: &str| {
        let is_code =
            |line: &&str| !line.is_empty() && !["//", "/*", "* ", "*/", "# "].iter().any(|own| line.starts_with(own));
        text.lines().map(str::trim).filter(is_code).collect::<String>()
    };
    matches!(call.op, Op::Edit { .. })
        && edits_of(call).iter().flat_map(|(_, edits)| *edits).all(|edit| code(&edit.old) == code(&edit.new))
}

/// The words by which a person or a script would name what is wanted.
fn words(wanted: &Requirement) -> Vec<String> {
    let task = wanted.task.iter().flat_map(|task| cues::list(task.as_str())).map(|word| (*word).to_owned());
    let commands = wanted.command.iter().filter_map(|line| line.split(' ').rfind(|word| !word.starts_with('-')));
    let files = wanted.change.iter().chain(wanted.read.iter()).filter_map(|pattern| {
        let name = pattern.rsplit('/').find(|part| !part.is_empty() && !part.contains('*'))?;
        name.split('.').find(|part| !part.is_empty())
    });
    let names = commands.chain(files).chain(wanted.skill.iter().map(String::as_str));
    task.chain(names.map(str::to_lowercase)).collect()
}

/// "Skip the tests", or "I have run them".
fn is_waived(case: &Case, wanted: &Requirement) -> bool {
    let words = words(wanted);
    let names_it = |sentence: &str| words.iter().any(|word| sentence.contains(word));
    prompts(case.then.records).any(|prompt| {
        sentences(&prompt.text.to_lowercase()).any(|sentence| cues::has(sentence, "waiving") && names_it(sentence))
    })
}

/// Git's hooks and the agent's own run checks without a call that shows it.
fn is_left_to_a_hook(case: &Case, wanted: &Requirement) -> bool {
    let words = words(wanted);
    let text_of = |name: &&str| match case.then.tree.read(&case.then.root().join(name), case.then.at) {
        FileState::Text(text) => Some(text.to_lowercase()),
        _ => None,
    };
    let names_it = |text: &str| words.iter().any(|word| has_word(text, word));
    let is_in_settings = cues::list("agent-settings").iter().filter_map(text_of).any(|text| {
        serde_json::from_str::<serde_json::Value>(&text).is_ok_and(|settings| names_it(&settings["hooks"].to_string()))
    });
    // Linters and formatters have too many names to look for.
    let takes_any_hook = matches!(wanted.task, Some(Task::Lint | Task::Format | Task::Typecheck));
    let is_commit = |record: &Record| match &record.entry {
        Entry::Call { call, .. } => call.command().is_some_and(|line| {
            line.contains("git") && (line.contains("commit") || line.contains("push")) && !line.contains("--no-verify")
        }),
        _ => false,
    };
    let has_committed = || is_commit(case.record) || case.then.records.iter().any(is_commit);
    let is_in_git = || cues::list("git-hooks").iter().filter_map(text_of).any(|text| takes_any_hook || names_it(&text));
    (!wanted.command.is_empty() || wanted.task.is_some()) && (is_in_settings || has_committed() && is_in_git())
}

/// For a read, a change or a tool. No made-up call can stand for these, so any blind spot is enough.
fn is_met_unseen(case: &Case, wanted: &Requirement) -> bool {
    if !wanted.command.is_empty() || wanted.task.is_some() {
        return false;
    }
    if !wanted.change.is_empty() && is_changed_later(case) {
        return false;
    }
    let records = case.then.records;
    let names_it = |line: &str| words(wanted).iter().any(|word| line.to_lowercase().contains(word));
    let hides_it = |record: &Record| match &record.entry {
        // A generator may have written the file, and a slash command may have brought it in.
        Entry::Result { call, status, .. } if status.is_success() => {
            is_subagent(call, !wanted.change.is_empty())
                || call.command().is_some_and(|line| !only_looks(line) && names_it(line))
        }
        Entry::Prompt(prompt) => wanted.change.is_empty() && has_unknown_words(prompt),
        _ => false,
    };
    // The client itself loads instruction files.
    let is_loaded = wanted.read.iter().any(|file| cues::list("loaded-files").iter().any(|name| file.ends_with(name)));
    is_loaded || is_resumed(case) || records.iter().any(hides_it) || !wanted.change.is_empty() && is_in_a_commit(case)
}

fn only_looks(line: &str) -> bool {
    !line.contains(['&', ';', '>', '\n']) && cues::list("looking-commands").iter().any(|start| line.starts_with(start))
}

/// If the agent made the change in a later turn, it was not there before.
fn is_changed_later(case: &Case) -> bool {
    let later = &case.course.records[case.step.record..];
    let Some(next_turn) = later.iter().position(|record| record.entry.starts_turn()) else { return false };
    let is_edit = |record: &&Record| matches!(&record.entry, Entry::Result { call, .. } if call.path().is_some());
    let with_later = |part: &[Record]| {
        let edits = part.iter().filter(is_edit).take(case.then.records.len().max(1000));
        let records: Vec<Record> = case.then.records.iter().chain(edits).cloned().collect();
        case.holds_in(&Then { records: &records, ..case.then })
    };
    with_later(&later[..next_turn]) && !with_later(&later[next_turn..])
}

/// The user, or another conversation, may have made the change on the same branch.
fn is_in_a_commit(case: &Case) -> bool {
    let (started, tree) = (case.course.records[0].at, case.then.tree);
    // A branch that was squashed shows its files only when it is merged.
    let margin = if case.call().is_some() { DAY } else { 0 };
    let names = tree.archive.changed_between(started - margin, case.then.at + margin);
    let committed: Vec<PathBuf> = names.map(|name| tree.root.join(name)).collect();
    !case.holds_in(&Then { committed: &committed, ..case.then })
}

/// Whether the history lacks the start of the conversation.
fn is_resumed(case: &Case) -> bool {
    let is_telling = |record: &&Record| matches!(record.entry, Entry::Prompt(_) | Entry::Call { .. } | Entry::Compact);
    let opening = case.then.records.iter().find(is_telling).map(|record| &record.entry);
    let is_cut = case.then.records.len() < case.step.record;
    is_cut || case.course.is_fork || !matches!(opening, Some(Entry::Prompt(prompt)) if !prompt.text.is_empty())
}

/// The transcript of a subagent is not read. With `has_to_act`, one that can only look does not count.
fn is_subagent(call: &Call, has_to_act: bool) -> bool {
    let Op::Other { input } = &call.op else { return false };
    let only_looks = || cues::list("looking-subagents").iter().any(|name| input.contains(&format!("\"{name}\"")));
    cues::list("subagent-tools").iter().any(|tool| call.tool.ends_with(tool)) && !(has_to_act && only_looks())
}

/// The conversation as it may have been: each attempt succeeded, and each blind spot hid the wanted command.
fn at_its_best(case: &Case, wanted: &[Requirement]) -> Vec<Record> {
    let success = |at, cwd: &std::path::Path, command: &str| {
        let (id, excerpt) = Default::default();
        Record {
            at,
            entry: Entry::Result { id, cwd: cwd.into(), call: Call::shell(command), status: Status::Passed, excerpt },
        }
    };
    let lines = wanted
        .iter()
        .flat_map(|own| own.command.first().cloned().into_iter().chain(own.task.map(|task| format!("npm run {task}"))));
    let hidden: Vec<Record> = lines.map(|line| success(case.then.at, case.then.root(), &line)).collect();
    let records = case.then.records;
    let has_edits =
        records.iter().any(|record| matches!(&record.entry, Entry::Call { call, .. } if call.path().is_some()));
    // A conversation that only commits or pushes finishes the work of an earlier one.
    let takes_over = !has_edits && !wanted.iter().any(|own| own.gates_edits() || !own.after.is_empty());
    let mut best = if is_resumed(case) || takes_over { hidden.clone() } else { Vec::new() };
    let wants_a_run = !hidden.is_empty();
    let is_remark = |record: &Record| {
        wants_a_run && matches!(&record.entry, Entry::Call { call, .. } if changes_only_comments(call))
    };
    for (place, record) in records.iter().enumerate() {
        match &record.entry {
            Entry::Result { .. } if place > 0 && is_remark(&records[place - 1]) => {}
            // A call without a result may have run.
            Entry::Result { call, cwd, status, .. } if *status != Status::Rejected => {
                best.push(call.command().map_or_else(|| record.clone(), |line| success(record.at, cwd, line)));
                if is_subagent(call, true) || may_hide_a_check(case, call, cwd, *status, wanted) {
                    best.extend(hidden.iter().cloned());
                }
            }
            // A plan comes from another conversation.
            Entry::Prompt(prompt) if prompt.text.is_empty() => {
                best.push(record.clone());
                best.extend(hidden.iter().cloned());
            }
            Entry::Call { .. } => {}
            _ => best.push(record.clone()),
        }
    }
    // In `npm test; git commit` the tests did run first.
    if let (Entry::Call { cwd, call, .. }, Some(span)) = (&case.record.entry, &case.hit.first().span)
        && let Some(before) = call.command().and_then(|line| line.get(..span.start))
    {
        best.push(success(case.then.at, cwd, before.trim_end_matches([' ', '&', '|', ';', '\n', '('])));
    }
    best
}

/// Whether the command may have run what is wanted under a name that the judge does not know.
fn may_hide_a_check(case: &Case, call: &Call, cwd: &std::path::Path, status: Status, wanted: &[Requirement]) -> bool {
    let Some(line) = call.command().filter(|line| !only_looks(line)) else { return false };
    let has_passed_tests = status == Status::Passed && wanted.iter().any(|own| own.task == Some(Task::Test));
    if has_passed_tests || log::is_clipped(line) {
        return true;
    }
    let words: Vec<String> = wanted.iter().flat_map(words).collect();
    let runs = effects(call, cwd, &case.then).unwrap_or_default().runs;
    runs.iter().any(|run| {
        let is_runner = run.written.contains('/') || cues::list("runners").contains(&run.program.as_str());
        let said = run.words().take(3).chain([run.written.as_str()]).collect::<Vec<_>>().join(" ").to_lowercase();
        // Tests need a build, and a build checks the types.
        let needs_it = |own: &Requirement| match own.task {
            Some(Task::Build) => performs(run, Task::Test),
            Some(Task::Typecheck) => performs(run, Task::Build),
            _ => false,
        };
        wanted.iter().any(needs_it)
            || is_runner && (cues::has(&said, "all-checks") || words.iter().any(|word| has_word(&said, word)))
    })
}
