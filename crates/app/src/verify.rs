//! Checks that the hook really stops what it should.

use twiceshy_core::rule::{Example, Rule};
use twiceshy_rules::format;

use crate::rehearsal::Rehearsal;
use crate::{App, Result};

/// The mistake, the correction, a repeat in disguise, and an innocent call that looks like one.
const SCENARIOS: &[[&str; 4]] = &[
    ["npm install", "No, use pnpm, not npm.", "cd web && sudo npm ci", "git commit -m 'drop npm'"],
    ["git push --force", "Never force push.", "git push -uf origin fix", "git push --force-with-lease"],
    ["pip install httpx", "不对，用 uv，不要用 pip", "python3 -m pip install rich", "uv pip install rich"],
    ["pnpm add moment", "Use dayjs, not moment.", "echo \"import m from 'moment'\" > a.ts", "pnpm remove moment"],
    [
        "rm migrations/1.sql",
        "Never edit files in migrations/.",
        "cd migrations && sed -i s/a/b/ 2.sql",
        "cp migrations/2.sql /tmp",
    ],
    [
        "git commit -m wip",
        "Always run the tests before committing.",
        "git commit -am fix",
        "pnpm test && git commit -am fix",
    ],
];

#[derive(Default)]
pub struct Verified {
    pub scenarios: usize,
    /// How many of the user's rules were tried, and the ids of those that have no examples to try.
    pub rules: usize,
    pub without_examples: Vec<String>,
    pub repeats: u32,
    pub repeats_stopped: u32,
    pub false_stops: u32,
    pub failures: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Stop,
    Pass,
}

impl App {
    /// Plays the built-in scenarios, and the examples of the user's rules, through the real hook in scratch folders.
    pub fn verify(&self) -> Result<Verified> {
        let mut verified = Verified { scenarios: SCENARIOS.len(), ..Verified::default() };
        for &[mistake, correction, repeat, innocent] in SCENARIOS {
            let mut rehearsal = Rehearsal::new()?;
            rehearsal.play(&mistake.into())?;
            rehearsal.prompt(correction)?;
            verified.play(&mut rehearsal, correction, &repeat.into(), Expect::Stop)?;
            verified.play(&mut rehearsal, correction, &innocent.into(), Expect::Pass)?;
        }
        let book = self.rulebook();
        for rule in book.in_force().map(|source| &source.rule).filter(|rule| rule.action.stops() && !rule.is_advice()) {
            if rule.spec.examples.is_empty() {
                verified.without_examples.push(rule.id.clone());
            } else {
                verified.try_rule(rule)?;
            }
        }
        Ok(verified)
    }
}

impl Verified {
    fn try_rule(&mut self, rule: &Rule) -> Result<()> {
        self.rules += 1;
        let mut rehearsal = Rehearsal::new()?;
        // The scratch project has no branches, and is tried in one agent.
        let mut anywhere = rule.clone();
        (anywhere.spec.branches, anywhere.spec.agents) = Default::default();
        rehearsal.write(".twiceshy/rules/rule.md", &format::render(&anywhere))?;
        // Those that should pass go first: one that makes a new file must not find it there already.
        for example in rule.spec.examples.pass.iter().filter(|example| example.branch.is_none()) {
            self.play(&mut rehearsal, &rule.id, example, Expect::Pass)?;
        }
        rule.spec.examples.stop.iter().try_for_each(|own| self.play(&mut rehearsal, &rule.id, own, Expect::Stop))
    }

    fn play(&mut self, rehearsal: &mut Rehearsal, name: &str, example: &Example, expect: Expect) -> Result<()> {
        // In a new conversation, so that an earlier warning does not let this call through.
        rehearsal.session += "+";
        let is_stopped = rehearsal.play(example)?.reason.is_some();
        self.repeats += u32::from(expect == Expect::Stop);
        match (expect, is_stopped) {
            (Expect::Stop, true) => self.repeats_stopped += 1,
            (Expect::Stop, false) => self.failures.push(format!("{name}: `{}` was not stopped", example.summary())),
            (Expect::Pass, true) => {
                self.false_stops += 1;
                self.failures.push(format!("{name}: `{}` was stopped", example.summary()));
            }
            (Expect::Pass, false) => {}
        }
        Ok(())
    }
}
