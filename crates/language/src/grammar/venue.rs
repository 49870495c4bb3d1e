//! Where a text stands: in commit messages, pull requests, replies, comments, documents or code.

use twiceshy_core::rule::{CommandMatcher, Example, Matcher, PathMatcher, Spec, TextMatcher, Within};

const DOCUMENTS: [&str; 4] = ["*.md", "*.mdx", "*.rst", "*.adoc"];

/// Bans a check's text in these venues alone. It is `None` if the check is about something else than a text.
pub(super) fn move_to(spec: &mut Spec, venues: &[&str]) -> Option<()> {
    let text = match spec.matchers.as_slice() {
        [Matcher::Commit(_)] if venues == ["commits"] => return Some(()),
        [Matcher::Text(text)] if venues == ["code"] && text.within.is_some() => return Some(()),
        [Matcher::Text(text) | Matcher::Reply(text) | Matcher::Commit(text) | Matcher::Anywhere(text)] => {
            TextMatcher { within: None, ..text.clone() }
        }
        all => {
            let is_code = |matcher: &Matcher| matches!(matcher, Matcher::Code(_) | Matcher::Dependency(_));
            return (venues == ["code"] && all.iter().all(is_code)).then_some(());
        }
    };
    let sample = spec.examples.stop.first().and_then(|example| example.content.clone()).or(text.contains.clone())?;
    let mut venues = venues.to_vec();
    venues.dedup();
    spec.matchers = venues.iter().map(|venue| matcher(venue, &text)).collect();
    spec.examples.stop = venues.iter().map(|venue| example(venue, &sample)).collect();
    spec.examples.pass = vec![example(venues[0], "Round the total")];
    Some(())
}

/// `venue` is a value of `Cue::Venue`.
pub(super) fn matcher(venue: &str, text: &TextMatcher) -> Matcher {
    let within = |within| TextMatcher { within: Some(within), ..text.clone() };
    let posted_by = |command: &str| Matcher::Command(CommandMatcher { message: Some(text.clone()), ..command.into() });
    match venue {
        "commits" => Matcher::Commit(text.clone()),
        "pull-requests" => Matcher::PullRequest(text.clone()),
        "pr-titles" => Matcher::PullRequest(within(Within::Subject)),
        "pr-descriptions" => Matcher::PullRequest(within(Within::Body)),
        "pr-comments" => posted_by("gh pr comment"),
        "issues" => posted_by("gh issue"),
        "replies" => Matcher::Reply(text.clone()),
        "comments" => Matcher::Text(within(Within::Comments)),
        "docs" => {
            let documents = PathMatcher { glob: DOCUMENTS.into_iter().collect(), ..PathMatcher::default() };
            Matcher::All(vec![Matcher::Text(text.clone()), Matcher::Path(documents)])
        }
        _ => Matcher::Text(within(Within::Code)),
    }
}

/// A call or a reply that has `sample` in the venue.
pub(super) fn example(venue: &str, sample: &str) -> Example {
    let given_to = |command: &str| format!("{command} '{}'", sample.replace('\'', "")).as_str().into();
    match venue {
        "commits" => given_to("git commit -m"),
        "pull-requests" | "pr-descriptions" => given_to("gh pr create --body"),
        "pr-titles" => given_to("gh pr create --title"),
        "pr-comments" => given_to("gh pr comment --body"),
        "issues" => given_to("gh issue create --body"),
        "replies" => Example::reply(sample),
        "comments" => Example::file("src/example.py", &format!("# {sample}")),
        "docs" => Example::file("docs/example.md", sample),
        _ => Example::file("src/example.py", sample.trim_start_matches("# ")),
    }
}
