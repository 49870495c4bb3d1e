//! The rules about commits, branches and pull requests, which a check of the diff does not cover.

use anyhow::Result;
use twiceshy_core::rule::{Example, Matcher, Rule};
use twiceshy_core::text::single_quoted;
use twiceshy_core::verdict::{Finding, Hit, ScopedRule};
use twiceshy_judge::{Imagined, Index, Subject, compile, judge, judge_diff};
use twiceshy_rules::Rulebook;
use twiceshy_rules::check::rules_to_hold;
use twiceshy_store::git::{self, Side};
use twiceshy_store::redact;

use super::{Obstacle, Plan, PullRequest};
use crate::run::Run;

pub(super) struct Rules<'a> {
    run: &'a Run,
    index: Vec<u8>,
}

impl<'a> Rules<'a> {
    /// A plain "never commit" is said to an agent, and a person has asked for this commit. So only the rules hold
    /// that are about what a commit says or where it goes.
    pub(super) fn load(run: &'a Run) -> Result<Self> {
        let holds = |ScopedRule { rule: Rule { action, spec, .. }, .. }: &ScopedRule| {
            let is_about_the_words = spec.matchers.iter().any(is_about_words);
            let is_about_the_place = !spec.branches.is_empty() && !spec.unless_asked;
            let is_a_duty = spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Require(_)));
            action.stops() && spec.agents.is_empty() && !is_a_duty && (is_about_the_words || is_about_the_place)
        };
        let mut rules = rules_to_hold(&run.project, &Rulebook::load(&run.project), None)?;
        rules.retain(holds);
        Ok(Self { run, index: compile(&rules, &[]) })
    }

    pub(super) fn on_commit(&self, branch: &str, message: &str) -> Result<Vec<Obstacle>> {
        self.on_command(branch, &format!("git commit -m {}", single_quoted(message)))
    }

    pub(super) fn on_pull_request(&self, pull_request: &PullRequest) -> Result<Vec<Obstacle>> {
        let PullRequest { remote, head, title, body, .. } = pull_request;
        let [remote, name, title, body] = [remote, head, title, body].map(|text| single_quoted(text));
        let line =
            format!("git switch -c {name}; git push {remote} {name}; gh pr create --title {title} --body {body}");
        self.on_command(head, &line)
    }

    /// Rules about files that hold only on some branches. The run's gates saw the change on the run's own branch.
    pub(super) fn on_files(&self, plan: &Plan) -> Result<Vec<Obstacle>> {
        let folder = self.run.worktree().folder;
        let changes = git::changes(&folder, Some(&plan.onto), Side::WorkingTree)?;
        let branch = plan.pull_request.as_ref().map_or(&plan.branch, |pull_request| &pull_request.head);
        let world = Imagined { branch: Some(branch.clone()), ..Imagined::at(&folder) };
        let mut hits = judge_diff(&Index::open(&self.index)?, &changes, &world, true, &|| 0.0)?.hits;
        let left_by_setup = self.run.worktree().untracked_leftovers()?;
        let is_in_the_change = |found: &Finding| found.path.as_ref().is_none_or(|path| !left_by_setup.contains(path));
        hits.retain(|hit| hit.findings.iter().any(is_in_the_change));
        Ok(hits.iter().map(broken).collect())
    }

    fn on_command(&self, branch: &str, line: &str) -> Result<Vec<Obstacle>> {
        let Some(call) = &Example::from(line).call() else { return Ok(Vec::new()) };
        let cwd = &self.run.start.root;
        let world = Imagined { branch: Some(branch.to_owned()), ..Imagined::at(cwd) };
        Ok(judge(&Index::open(&self.index)?, Subject::Call { call, cwd }, &world)?.hits.iter().map(broken).collect())
    }
}

fn is_about_words(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Commit(_) | Matcher::PullRequest(_) | Matcher::BranchName(_) | Matcher::Anywhere(_) => true,
        Matcher::All(parts) | Matcher::Any(parts) => parts.iter().any(is_about_words),
        _ => false,
    }
}

fn broken(hit: &Hit) -> Obstacle {
    let rule = &hit.source.rule;
    Obstacle::BreaksRule { rule: rule.id.clone(), text: redact(rule.instruction().trim_end_matches('.')) }
}
