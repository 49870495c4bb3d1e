//! What a run's gates have found, in the reader's language. An agent's or another program's words stay as they are.

use maud::{Markup, html};
use twiceshy_flow::cause::{Cause, Stored};

use crate::web::messages::text;
use crate::web::parts::{in_english, own_words, with_code_spans};
use crate::web::view::View;

impl View<'_> {
    pub(super) fn causes(&self, causes: &[Cause]) -> Markup {
        html! {
            ul.causes {
                @for cause in causes {
                    li { (self.cause(cause)) }
                }
            }
        }
    }

    pub(super) fn cause(&self, cause: &Cause) -> Markup {
        let sentence = match cause {
            Cause::ChecksChangedMeanwhile => text!(self, "cause-checks-changed"),
            Cause::ForbiddenEdit { stage, files } => {
                text!(self, "cause-forbidden-edit", stage = self.keyword(stage), files = files)
            }
            Cause::NoChecks => text!(self, "cause-no-checks"),
            Cause::UntrustedChecks => text!(self, "cause-untrusted-checks"),
            Cause::CheckCannotStart(command) => {
                let sentence = with_code_spans(&text!(self, "cause-check-cannot-start"));
                return html! { code.ticked { (command) } " " (sentence) };
            }
            Cause::FilesChangedAfterChecks => text!(self, "cause-files-changed"),
            Cause::AgentCannotGoOn(words) => return quoting(text!(self, "cause-agent-cannot-go-on"), words),
            Cause::CheckFailed { command, exit_code } => return self.failed_command(command, *exit_code),
            Cause::SetupFailed { command, exit_code, output } => {
                return html! {
                    (text!(self, "cause-setup")) " " (self.failed_command(command, *exit_code))
                    @if !output.is_empty() { (self.text_block(&console::strip_ansi_codes(output))) }
                };
            }
            Cause::CheckEdited(path) => text!(self, "cause-check-edited", path = path),
            Cause::Finding(words) => return own_words(words),
            Cause::AgentFailed(words) => return quoting(text!(self, "cause-agent-failed"), words),
            Cause::Drift(words) => return quoting(text!(self, "cause-drift"), words),
            Cause::AdvisesAgainst(causes) => {
                return html! { (text!(self, "cause-advises-against")) (self.causes(causes)) };
            }
            Cause::NotHeldAgainstAdvice(gap) => {
                return html! { (text!(self, "cause-not-reviewed")) " " (self.stored(gap)) };
            }
            Cause::NoFileChanged => text!(self, "cause-no-file-changed"),
            Cause::NoLayers => text!(self, "cause-no-layers"),
            Cause::IgnoredSource(path) => text!(self, "cause-ignored-source", path = path),
            Cause::MayHoldSecret => text!(self, "cause-secret"),
            Cause::Interrupted(patch) => text!(self, "cause-interrupted", patch = patch),
            Cause::Stored(sentence) => return self.stored(sentence),
        };
        with_code_spans(&sentence)
    }

    fn failed_command(&self, command: &str, exit_code: Option<i32>) -> Markup {
        let ending = match exit_code {
            Some(code) => text!(self, "cause-check-exited", code = code),
            None => text!(self, "cause-check-unfinished"),
        };
        html! { code.ticked { (command) } " " (ending) }
    }

    /// A sentence that the journal has in English.
    pub(super) fn stored(&self, sentence: &str) -> Markup {
        let Some(parts) = Stored::read(sentence) else { return in_english(sentence) };
        let sentence = match parts {
            Stored::ExecutorExited { code, detail } => {
                return quoting(text!(self, "cause-executor-exited", code = code), detail);
            }
            Stored::ExecutorKilled => text!(self, "cause-executor-killed"),
            Stored::ExecutorTimedOut { seconds } => text!(self, "cause-executor-timed-out", seconds = seconds),
            Stored::ExecutorFlooded { mebibytes } => text!(self, "cause-executor-flooded", size = mebibytes),
            Stored::ExecutorDidNotStart(why) => return self.explained(&text!(self, "cause-executor-not-started"), why),
            Stored::ExecutorFailed(words) => return quoting(text!(self, "cause-executor-failed"), words),
            Stored::MalformedAnswer(why) => return self.explained(&text!(self, "cause-malformed-answer"), why),
            Stored::NoAgentAsked => text!(self, "cause-no-agent-asked"),
            Stored::BrokenRule { place, rule, text } => {
                return self.about_rule(text!(self, "cause-broken-rule", place = place), rule, text);
            }
            Stored::AgainstAdvice { place, rule, text } => {
                return self.about_rule(text!(self, "cause-against-advice", place = place), rule, text);
            }
            Stored::OutsideLayers { stage, path, layer } => {
                let layer = format!("{layer:?}");
                text!(self, "cause-outside-layers", stage = self.keyword(stage), path = path, layer = layer)
            }
            Stored::WorktreeGone(folder) => text!(self, "cause-worktree-gone", folder = folder),
            Stored::NestedRepository { folder, git_folder } => {
                text!(self, "cause-nested-repository", folder = folder, git = git_folder)
            }
            Stored::SomeLeftOut => text!(self, "cause-some-left-out"),
            Stored::UnprovedFindings { count } => text!(self, "cause-unproved-findings", number = count),
            Stored::NoRoomForRule(rule) => text!(self, "cause-no-room", rule = rule),
            Stored::CutForLength { path, lines } => text!(self, "cause-cut", path = path, lines = lines),
            Stored::TooManyFiles(path) => text!(self, "cause-too-many-files", path = path),
            Stored::MayHoldSecrets(path) => text!(self, "cause-withheld-secret", path = path),
            Stored::Ignored(path) => text!(self, "cause-withheld-ignored", path = path),
            Stored::Generated(path) => text!(self, "cause-withheld-generated", path = path),
        };
        with_code_spans(&sentence)
    }

    pub(super) fn about_rule(&self, sentence: String, rule: &str, words: &str) -> Markup {
        html! { (with_code_spans(&sentence)) " " (self.rule_link(rule)) " " (own_words(words)) }
    }

    pub(super) fn rule_link(&self, rule: &str) -> Markup {
        let name = html! { code { (rule) } };
        if self.rules.book.get(rule).is_some() { self.anchor("rule", &[("id", rule)], name) } else { name }
    }
}

fn quoting(sentence: String, words: &str) -> Markup {
    html! { (sentence) " " (own_words(words)) }
}
