//! What a rule does, in the reader's language: its check, its probation and the moments of its advice.

use maud::{Markup, html};
use twiceshy_core::rule::{Example, Matcher, Moment, Rule, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::matchers::is_obligation;
use twiceshy_reports::effectiveness::{self, LeftOut};
use twiceshy_rules::format::render_spec;
use twiceshy_rules::probation::HEEDED_TO_BLOCK;
use twiceshy_rules::replay::Replay;
use twiceshy_rules::share::describe;

use super::messages::{Language, text};
use super::parts::{example, with_code_spans};
use super::view::View;

const REPLAY_HITS_SHOWN: usize = 4;

/// The examples to stop that the rule misses, and those to pass that it stops.
pub(super) fn failing_examples(rule: &Rule) -> [Vec<&Example>; 2] {
    let (trial, examples) = (Trial::new(rule), &rule.spec.examples);
    let is_stopped = |example: &&Example| trial.on_example(example).is_some();
    [examples.stop.iter().filter(|own| !is_stopped(own)).collect(), examples.pass.iter().filter(is_stopped).collect()]
}

impl View<'_> {
    /// A rule's check, with what it really does to its examples.
    pub(super) fn check(&self, rule: &Rule) -> Markup {
        if rule.is_advice() {
            return html! {
                p.muted { (text!(self, "check-is-advice")) }
                (self.moments(&rule.spec))
            };
        }
        let (examples, [missed, stopped]) = (&rule.spec.examples, failing_examples(rule));
        let spec =
            Spec { action: None, origin: None, probation: None, examples: Default::default(), ..rule.spec.clone() };
        html! {
            (self.text_block(&render_spec(&spec)))
            ul.examples {
                @for call in &examples.stop {
                    @if missed.contains(&call) {
                        (example("warn", text!(self, "check-misses"), call.summary()))
                    } @else {
                        (example("bad", text!(self, "check-stops"), call.summary()))
                    }
                }
                @for call in &examples.pass {
                    @if stopped.contains(&call) {
                        (example("warn", text!(self, "check-stops-wrongly"), call.summary()))
                    } @else {
                        (example("good", text!(self, "check-passes"), call.summary()))
                    }
                }
            }
        }
    }

    /// The check as a sentence, made without the rule's own words.
    pub(super) fn check_in_words(&self, rule: &Rule) -> Markup {
        with_code_spans(&describe::text_of(rule, self.language == Language::Zh))
    }

    /// The judge says `what` matched in English only, so another language gets the check in words.
    pub(super) fn what_matched(&self, what: &str, rule: Option<&Rule>) -> Markup {
        match (self.language, rule) {
            (Language::En, _) => with_code_spans(what),
            (_, Some(rule)) if !rule.is_advice() => self.check_in_words(rule),
            _ => html! { (text!(self, "check-came-up")) },
        }
    }

    /// What a rule on probation blocks already, what it only warns about, and what would end that.
    pub(super) fn probation(&self, rule: &Rule) -> Markup {
        let Some(probation) = rule.spec.probation.as_ref().filter(|_| rule.is_on_probation()) else { return html! {} };
        let is_obligation = rule.spec.matchers.iter().all(is_obligation);
        let in_words = |matcher: &Matcher| match matcher {
            Matcher::Command(command) if probation.paths.is_empty() => with_code_spans(&match command.to_string() {
                line if is_obligation => text!(self, "probation-until-done", command = line),
                line if command.has_shape() => text!(self, "probation-same-way", command = line),
                line => format!("`{line}`"),
            }),
            _ => {
                let spec = Spec { matchers: vec![matcher.clone()], paths: probation.paths.clone(), ..Spec::default() };
                self.check_in_words(&Rule { spec, ..Rule::default() })
            }
        };
        html! {
            @if probation.blocks.is_empty() {
                p { (text!(self, "probation-only-warns")) }
            } @else {
                p { (text!(self, "probation-blocks")) }
                ul.bullets {
                    @for matcher in &probation.blocks {
                        li { (in_words(matcher)) }
                    }
                }
                p { (text!(self, "probation-warns")) }
            }
            p.muted { (text!(self, "probation-ends", count = HEEDED_TO_BLOCK)) }
        }
    }

    fn moments(&self, spec: &Spec) -> Markup {
        let times = self.timetable(spec);
        html! {
            p { (text!(self, "moments-title")) }
            ul.bullets {
                @if times.is_empty() {
                    li { (text!(self, "moments-start")) }
                }
                @for time in &times {
                    li { (with_code_spans(time)) }
                }
                li {
                    (text!(self, "moments-prompt"))
                    @for situation in spec.situations.iter() {
                        " " q translate="no" { (situation) }
                    }
                }
            }
        }
    }

    /// The set times at which advice is given.
    pub(super) fn timetable(&self, spec: &Spec) -> Vec<String> {
        let (mut times, files) = (Vec::new(), format!("`{}`", spec.paths.join("`, `")));
        times.extend(spec.concerns_its_files().then(|| text!(self, "moments-files", files = files)));
        let before = spec.moments_before().filter(|own| *own != Moment::Finish);
        times.extend(before.map(|own| text!(self, "moments-before", moment = self.moment(own))));
        times.extend(spec.moments_after().map(|own| text!(self, "moments-after", moment = self.moment(own))));
        times.extend((!spec.remind.is_empty()).then(|| text!(self, "moments-remind")));
        times.extend(spec.is_reviewed().then(|| text!(self, "moments-review")));
        times
    }

    pub(super) fn moment(&self, moment: Moment) -> String {
        match moment {
            Moment::Task => text!(self, "moment-task"),
            Moment::Edit => text!(self, "moment-edit"),
            Moment::Command(command) => text!(self, "moment-command", command = command),
            Moment::Commit => text!(self, "moment-commit"),
            Moment::Push => text!(self, "moment-push"),
            Moment::PullRequest => text!(self, "moment-pull-request"),
            Moment::Finish => text!(self, "moment-finish"),
        }
    }

    fn left_out(&self, why: LeftOut) -> String {
        match why {
            LeftOut::Asked => text!(self, "replay-left-out-asked"),
            LeftOut::NoEffect => text!(self, "replay-left-out-no-effect"),
            LeftOut::Repeat => text!(self, "replay-left-out-repeat"),
            LeftOut::OwnFile => text!(self, "replay-left-out-own-file"),
            LeftOut::InDoubt => text!(self, "replay-left-out-in-doubt"),
        }
    }

    /// How often a rule would have fired in the history, with the latest hits.
    pub(super) fn replay(&self, replay: &Replay) -> Markup {
        html! {
            p { (text!(self, "replay-summary", hits = replay.hits.len(), count = replay.calls)) }
            @let left_out = effectiveness::left_out(&replay.hits);
            @if !left_out.is_empty() {
                p.muted { (text!(self, "replay-left-out", count = left_out.values().sum::<usize>())) }
                ul.rows {
                    @for (why, times) in left_out { (super::parts::figure_row(self.left_out(why), times)) }
                }
            }
            ul.rows {
                @for hit in replay.hits.iter().rev().take(REPLAY_HITS_SHOWN) {
                    li {
                        code { (hit.call) }
                        (self.time(hit.at))
                    }
                }
            }
        }
    }
}
