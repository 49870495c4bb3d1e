//! The conversation so far, newest first. A call is parsed only when a rule gets as far as asking, and only once.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::effect::{Change, Effects};
use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Response, Status};

use crate::data::obligations::{HARMLESS_REDIRECTS, LOOKING_COMMANDS};
use crate::effects::effects;
use crate::world::World;

/// What a scene has worked out about the world's records.
#[derive(Default)]
pub(crate) struct Past(OnceCell<Vec<Memo>>);

struct Memo {
    /// The record's place in `World::records`.
    record: usize,
    only_looks: OnceCell<bool>,
    effects: OnceCell<Box<Effects>>,
}

pub(crate) enum Step<'a> {
    /// The start of a turn.
    Prompt(&'a str),
    Compaction,
    Call(PastCall<'a>),
}

/// A call that was not stopped.
pub(crate) struct PastCall<'a> {
    pub call: &'a Call,
    /// `None` while it has no result. A shell command always has one.
    pub status: Option<Status>,
    pub at: Millis,
    cwd: &'a Path,
    memo: &'a Memo,
    world: &'a dyn World,
}

impl Past {
    pub(crate) fn steps<'a>(&'a self, world: &'a dyn World) -> impl Iterator<Item = Step<'a>> {
        let records = world.records();
        self.0.get_or_init(|| memos(records)).iter().map(move |memo| {
            let Record { at, entry } = &records[memo.record];
            let (call, cwd, status) = match entry {
                Entry::Result { call, cwd, status, .. } => (call, cwd, Some(*status)),
                Entry::Call { call, cwd, .. } => (call, cwd, None),
                Entry::Prompt(prompt) => return Step::Prompt(&prompt.text),
                _ => return Step::Compaction,
            };
            Step::Call(PastCall { call, status, at: *at, cwd, memo, world })
        })
    }

    /// The calls of the whole conversation, or only those since the user last spoke.
    pub(crate) fn calls<'a>(&'a self, world: &'a dyn World, reach: Reach) -> impl Iterator<Item = PastCall<'a>> {
        let is_in_reach = move |step: &Step| reach == Reach::Conversation || !matches!(step, Step::Prompt(_));
        self.steps(world).take_while(is_in_reach).filter_map(|step| match step {
            Step::Call(call) => Some(call),
            _ => None,
        })
    }

    /// Whether a call has changed a file that `counts`. Edit tools come first, because they need no parsing.
    pub(crate) fn has_changed(&self, world: &dyn World, reach: Reach, counts: impl Fn(&Path) -> bool) -> bool {
        [true, false].into_iter().any(|by_edit_tool| {
            let mut calls = self.calls(world, reach).filter(|past| past.call.path().is_some() == by_edit_tool);
            calls.any(|past| past.changes().iter().any(|change| counts(&change.path)))
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Turn,
    Conversation,
}

impl<'a> PastCall<'a> {
    /// A call that is past the limits of parsing has no effects.
    pub(crate) fn effects(&self) -> &'a Effects {
        self.memo.effects.get_or_init(|| Box::new(effects(self.call, self.cwd, self.world).unwrap_or_default()))
    }

    pub(crate) fn changes(&self) -> &'a [Change] {
        if self.only_looks() { &[] } else { &self.effects().changes }
    }

    /// Whether it is a command line that writes nothing and runs only what its text names. Most are such.
    pub(crate) fn only_looks(&self) -> bool {
        *self.memo.only_looks.get_or_init(|| self.call.command().is_some_and(only_looks))
    }
}

/// One for each record that is a step, newest first.
fn memos(records: &[Record]) -> Vec<Memo> {
    let mut settled = HashSet::new();
    let mut memos = Vec::new();
    for (record, Record { entry, .. }) in records.iter().enumerate().rev() {
        let is_step = match entry {
            Entry::Result { id, call, status, .. } => {
                settled.insert(id);
                // A shell command that failed has still run, but an edit that failed has changed nothing.
                status.is_success() || call.command().is_some() && *status == Status::Failed
            }
            Entry::Fired(firing) if firing.response.holds_the_call() || firing.response == Response::Asked => {
                settled.insert(&firing.call);
                false
            }
            // A tool with no result yet is at work. A subagent makes all its calls in that time.
            Entry::Call { id, call, .. } => !matches!(call.op, Op::Shell { .. }) && !settled.contains(id),
            Entry::Compact => true,
            other => other.starts_turn(),
        };
        if is_step {
            memos.push(Memo { record, only_looks: OnceCell::new(), effects: OnceCell::new() });
        }
    }
    memos
}

/// Goes by the text alone. When in doubt it says no, which only costs a parse.
fn only_looks(line: &str) -> bool {
    let line = HARMLESS_REDIRECTS.iter().fold(line.to_owned(), |line, redirect| line.replace(redirect, ""));
    let looks = |command: &str| {
        let program = command.split(' ').next().unwrap_or_default();
        let opens =
            |known: &str| command.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        LOOKING_COMMANDS.if_it_mentions(program).iter().any(opens)
    };
    let mut commands = line.split(['|', '&', ';', '\n']).map(str::trim).filter(|command| !command.is_empty());
    !line.contains(['>', '`', '(']) && commands.all(looks)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use twiceshy_core::rule::{Matcher, Rule, Scope, Spec};
    use twiceshy_core::verdict::ScopedRule;

    use super::*;
    use crate::{FileState, Imagined, Index, Subject, compile, judge};

    fn result(call: Call) -> Record {
        let (id, excerpt) = Default::default();
        Record { at: 0, entry: Entry::Result { id, cwd: "/p".into(), call, status: Status::Succeeded, excerpt } }
    }

    /// Parsing `pnpm NAME` looks for the package's scripts, so the reads count the parses.
    struct Counting(Vec<Record>, Cell<usize>);

    impl World for Counting {
        fn root(&self) -> &Path {
            Path::new("/p")
        }

        fn read(&self, _: &Path) -> FileState {
            self.1.set(self.1.get() + 1);
            FileState::Missing
        }

        fn records(&self) -> &[Record] {
            &self.0
        }
    }

    #[test]
    fn more_rules_parse_no_more_commands() {
        let reads_under = |rules: usize| {
            let rule = |number| {
                let matchers = vec![Matcher::Require(format!("pnpm check-{number}").as_str().into())];
                let rule = Rule { spec: Spec { matchers, ..Spec::default() }, ..Rule::default() };
                ScopedRule { scope: Scope::Private, file: Default::default(), rule }
            };
            let index = compile(&(0..rules).map(rule).collect::<Vec<_>>(), &[]);
            let world = Counting([Call::write("/p/a.ts", ""), Call::shell("pnpm other")].map(result).into(), 0.into());
            let verdict = judge(&Index::open(&index).unwrap(), Subject::Finish { reply: "" }, &world).unwrap();
            assert_eq!(verdict.hits.len(), rules);
            world.1.get()
        };
        assert!(reads_under(1) > 0);
        assert_eq!(reads_under(50), reads_under(1));
    }

    #[test]
    fn only_plain_looking_is_skipped() {
        for line in ["ls", "cd web && git status --short 2>&1 | head -3", "cat a 2>/dev/null; echo done"] {
            assert!(only_looks(line), "{line}");
        }
        for line in ["echo a > b", "ls $(rm a)", "git stash", "cat a | tee b", "lsof", "ls\n./fix.sh", "A=1 make"] {
            assert!(!only_looks(line), "{line}");
        }
    }

    #[test]
    fn no_command_is_parsed_once_the_answer_is_known() {
        let calls = [Call::shell("rm old.ts"), Call::shell("rm new.ts"), Call::shell("git status")];
        let (world, past) = (Imagined { records: calls.map(result).into(), ..Imagined::at("/p") }, Past::default());
        assert!(past.has_changed(&world, Reach::Turn, |_| true));
        let parsed = past.calls(&world, Reach::Turn).filter(|past| past.memo.effects.get().is_some());
        assert_eq!(parsed.map(|past| past.call.summary()).collect::<Vec<_>>(), ["rm new.ts"]);
    }
}
