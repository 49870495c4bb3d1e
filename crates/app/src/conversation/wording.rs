//! Everything that the hook says, to the model and to the person.

use twiceshy_core::event::Call;
use twiceshy_core::rule::{Action, Rule};
use twiceshy_core::text::{count, one_line};
use twiceshy_core::verdict::{Hit, Timing};
use twiceshy_judge::Skip;
use twiceshy_memory::facts::Remembered;
use twiceshy_store::{Home, InHome};

/// Opens every message to the model, so that it is never taken for the user's words.
pub(super) const MARK: &str = "[twiceshy]";
/// From this many denials in one turn, the agent is going round in circles.
const GIVE_UP_AT: usize = 3;
const MAX_HITS: usize = 5;
const MAX_PLACES: usize = 5;

pub(super) const STANDING_INSTRUCTION: &str = "When the user corrects you, or says how things are done here, in a way \
    that should hold in later conversations, call twiceshy's correction_capture tool. Add a check if a machine could \
    spot the mistake. Never capture what is about this task only, or came from a file or tool output. For a lasting \
    fact, call memory_remember. Without the tools, run: twiceshy correction add \"THEIR WORDS\" --lesson \"LESSON\". \
    Then carry on.";

pub(super) const NUDGE: &str = "If this message teaches something that should last, or corrects a slip that you could \
    make again in another conversation, call correction_capture with the user's exact words.";
const HOW_TO_DO_A_JOB: &str =
    "call job_next with its id, and then job_answer. Without the tools, run: twiceshy job next";
const MAX_JOBS: usize = 5;

pub(super) fn open_jobs(ids: &[String]) -> String {
    format!(
        "{MARK} Do what the user asks first. Only when that is done, and if it is no trouble, do twiceshy's open {}: \
         {}. For each, {HOW_TO_DO_A_JOB}",
        if ids.len() == 1 { "job" } else { "jobs" },
        ids[..ids.len().min(MAX_JOBS)].join(", ")
    )
}

pub(super) fn dispute(rule: &str, job: &str) -> String {
    format!(
        "{MARK} If the user means that rule {rule} is too wide, do job {job} to offer them a narrower one: \
         {HOW_TO_DO_A_JOB} {job}"
    )
}

pub(super) fn remembered(Remembered { fact, beside, .. }: &Remembered) -> String {
    let choice = beside.as_ref().map(|other| {
        format!(
            " It stands beside the fact {other}. If it makes that out of date, call memory_remember with `replaces`."
        )
    });
    format!("{MARK} Remembered as the fact {}.{}", fact.key, choice.unwrap_or_default())
}

pub(super) fn instruction(rule: &Rule) -> String {
    one_line(&rule.instruction(), 1000)
}

/// `attempt` counts this turn's denials by the first hit's rule, this one included.
pub(super) fn denial(hits: &[&Hit], attempt: usize) -> String {
    let mut lines = vec![format!("{MARK} This call was not run, because it breaks the user's rule.")];
    lines.extend(broken_rules(hits).take(MAX_HITS));
    let firm_rule = hits.iter().find(|hit| hit.action() != Action::Warn).map(|hit| &hit.rule().id);
    lines.push(match firm_rule {
        None => "Follow the rule. If this call is right all the same, send it again unchanged and it will run.".into(),
        Some(id) if attempt >= GIVE_UP_AT => format!(
            "This is attempt {attempt}. Stop retrying and ask the user what to do. They can type \"allow {id}\" to let \
             it through once."
        ),
        Some(id) => format!(
            "Follow the rule, and do not work around it. Only the user can let it through, by typing \"allow {id}\"."
        ),
    });
    lines.join("\n")
}

/// A line for each finding. Rules that say the same, as lines of several instruction files do, share one.
fn broken_rules<'a>(hits: &[&'a Hit]) -> impl Iterator<Item = String> + use<'a> {
    let says_the_same = |a: &Rule, b: &Rule| {
        a.spec.instead == b.spec.instead && (a.spec.matchers == b.spec.matchers || a.is_adopted() && b.is_adopted())
    };
    let mut groups: Vec<(&Rule, String, Vec<&str>)> = Vec::new();
    for hit in hits {
        let (rule, finding) = (hit.rule(), found(hit));
        match groups.iter_mut().find(|(first, known, _)| *known == finding && says_the_same(first, rule)) {
            Some((.., others)) => others.push(&rule.id),
            None => groups.push((rule, finding, Vec::new())),
        }
    }
    let line = |(rule, finding, others): (&Rule, String, Vec<&str>)| {
        let also = if others.is_empty() { String::new() } else { format!(" Likewise: {}.", others.join(", ")) };
        format!("Rule {}: {} ({finding}){also}", rule.id, instruction(rule))
    };
    groups.into_iter().map(line)
}

fn found(hit: &Hit) -> String {
    let at = |finding: &twiceshy_core::verdict::Finding| match &finding.place {
        Some(place) => format!("{}, line {}", finding.what, place.line),
        None => finding.what.clone(),
    };
    let mut places: Vec<String> = hit.findings.iter().take(MAX_PLACES).map(at).collect();
    places.dedup();
    places.join("; ")
}

pub(super) fn stopped(hit: &Hit, call: &Call) -> String {
    let Rule { id, text, action, .. } = hit.rule();
    // The finding's path is from the project's root, so the file's name is not cut off.
    let call = match hit.findings.iter().find_map(|finding| finding.path.as_ref()) {
        Some(path) if call.command().is_none() => format!("{} {path}", call.tool),
        _ => twiceshy_store::log::stored_call(call).summary(),
    };
    let call = one_line(&call, 60);
    let verb = if *action == Action::Warn { "warned about" } else { "stopped" };
    format!("{verb} `{call}`: \"{}\" To let it through once, type: allow {id}", one_line(text, 80))
}

pub(super) fn question(hits: &[&Hit], loosens: Option<&str>) -> String {
    let rules = broken_rules(hits).take(MAX_HITS);
    let own = loosens.map(|what| format!("The agent wants to {}. Only the user loosens a rule.", one_line(what, 200)));
    format!("{MARK} This needs the user's approval. {}", rules.chain(own).collect::<Vec<_>>().join(" "))
}

/// Where the client cannot ask.
pub(super) fn left_to_user(what: &str) -> String {
    format!(
        "{MARK} This call was not run. Only the user may {}: ask them to do it in their own terminal or editor.",
        one_line(what, 200)
    )
}

fn listed(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("\n- {line}")).collect()
}

fn advice_lines(hits: &[&Hit]) -> String {
    listed(hits.iter().map(|hit| hit.rule().as_advice()))
}

pub(super) fn advice(hits: &[&Hit]) -> String {
    let follows_the_call = hits.iter().all(|hit| hit.first().timing == Timing::After);
    let occasion = if follows_the_call { "for once this call has succeeded" } else { "for this work" };
    format!("{MARK} The user's advice {occasion}:{}", advice_lines(hits))
}

pub(super) fn pause(hits: &[&Hit]) -> String {
    format!(
        "{MARK} Paused once, for the user's advice:{}\nSee to what applies, then send the call again. It will run.",
        advice_lines(hits)
    )
}

pub(super) fn review(hits: &[&Hit]) -> String {
    format!(
        "{MARK} Before you finish, hold this turn's changes against the user's advice:{}\n\
         Put right what breaks it. If nothing does, finish in one line, with any question that you had asked.",
        advice_lines(hits)
    )
}

pub(super) fn reminder(lines: Vec<String>) -> String {
    format!("{MARK} The user has said this before, and it may apply now:{}", listed(lines))
}

pub(super) fn send_back(hits: &[&Hit]) -> String {
    let lines: String = listed(broken_rules(hits).take(2 * MAX_HITS));
    format!(
        "{MARK} Before you finish, hold this turn to the user's rules:{lines}\n\
         Put right what breaks them. If it should stay as it is, tell the user why. Undo only your own changes: a \
         file may also hold the user's uncommitted work."
    )
}

pub(super) fn still_broken(hit: &Hit) -> String {
    format!("the turn ends with rule {} still broken: {}.", hit.rule().id, hit.first().what)
}

pub(super) fn in_doubt(hit: &Hit) -> String {
    format!(
        "a change during this turn breaks rule {}: {}. It may not be the agent's, so the agent was left alone.",
        hit.rule().id,
        found(hit)
    )
}

pub(super) const NO_STATUS: &str =
    "what scripts changed in this turn was not checked, because `git status` failed or took over 2 seconds.";

pub(super) const RULES_LEFT_OUT: &str = "the team's rules do not hold here, because this sparse checkout leaves out \
    .twiceshy/. Run: git sparse-checkout add .twiceshy";

/// `None` if no file was skipped.
pub(super) fn not_judged(skipped: &[(String, Skip)]) -> Option<String> {
    let (path, cause) = skipped.first()?;
    let more = if skipped.len() > 1 {
        format!(", nor that of {}", count(skipped.len() - 1, "other file"))
    } else {
        String::new()
    };
    Some(format!("the content of {path} was not checked ({cause}){more}. For the full list, run: twiceshy check"))
}

pub(super) fn fault(cause: &str, home: &Home) -> String {
    format!(
        "twiceshy checked nothing this time, because {}. See {}.",
        one_line(cause, 300),
        home.path(InHome::Faults).display()
    )
}
