//! The libraries' keywords, and times, in the reader's language.

use twiceshy_core::Millis;
use twiceshy_core::record::Response;
use twiceshy_core::score::AdviceOutcome;
use twiceshy_store::clock;

use super::messages::{keyword_id, text};
use super::view::View;

const MINUTES_PER_HOUR: i64 = 60;
const MINUTES_PER_DAY: i64 = 24 * MINUTES_PER_HOUR;

/// The CSS class that colours a keyword's badge.
pub(super) fn tone(keyword: &str) -> &'static str {
    match keyword {
        "heeded" | "denied" | "sent-back" | "stable" | "canonical" | "enforced" | "effective" | "installed"
        | "done" | "passed" | "fresh" | "pass" | "learned" => "good",
        "ask" | "warn" | "overridden" | "allowed" | "asked" | "requested" | "unclear" | "proposed" | "waiting"
        | "stale" | "placeholder" | "no room" | "on probation" => "warn",
        "block" | "wrong" | "missed" | "flagged" | "blocked" | "failed" | "deny" => "bad",
        "suggest" | "unknown" | "advised" | "probation" | "running" => "calm",
        _ => "plain",
    }
}

/// "flagged" is also a verdict on a rule's effectiveness, which has other words.
pub(super) fn response_keyword(response: Response) -> &'static str {
    if response == Response::Flagged { "flagged by reviewer" } else { response.as_str() }
}

impl View<'_> {
    /// Translates a keyword. One that has no message is shown as it is.
    pub(super) fn keyword(&self, keyword: impl ToString) -> String {
        let keyword = keyword.to_string();
        self.language.message(&keyword_id(&keyword), &[]).unwrap_or(keyword)
    }

    pub(super) fn advice_outcome(&self, outcome: AdviceOutcome) -> String {
        match outcome {
            AdviceOutcome::Heard => text!(self, "advice-heard"),
            AdviceOutcome::Flagged => self.keyword(response_keyword(Response::Flagged)),
            AdviceOutcome::Mended => text!(self, "advice-mended"),
            AdviceOutcome::RepeatedHeard => text!(self, "advice-repeated-heard"),
            AdviceOutcome::RepeatedUnheard => text!(self, "advice-repeated-unheard"),
        }
    }

    /// The day without its year, such as "Mar 5".
    pub(super) fn day(&self, at: Millis) -> String {
        clock::local_date(at).strftime(&text!(self, "time-day-pattern")).to_string()
    }

    /// How long ago something happened. An export is read later, so it gives the date instead.
    pub(super) fn ago(&self, at: Millis) -> String {
        if !self.is_live {
            return clock::local_time(at);
        }
        let minutes = (clock::now() - at) / 60_000;
        match minutes {
            ..1 => text!(self, "time-just-now"),
            1..MINUTES_PER_HOUR => text!(self, "time-minutes-ago", count = minutes),
            MINUTES_PER_HOUR..MINUTES_PER_DAY => text!(self, "time-hours-ago", count = minutes / MINUTES_PER_HOUR),
            _ => text!(self, "time-days-ago", count = minutes / MINUTES_PER_DAY),
        }
    }
}
