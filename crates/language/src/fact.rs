//! The sentences that ask for a fact to be kept.
//!
//! A wrong fact would reach every later conversation, so no other sentence is taken for one.

use twiceshy_core::fact::Kind;

use crate::token::Sentence;
use crate::{Cue, Utterance, Words};

const MAX_MESSAGE_BYTES: usize = 1500;
const MAX_SENTENCE_BYTES: usize = 1000;
const MAX_SUBJECT_WORDS: usize = 6;
/// The same limit for a subject in Chinese.
const MAX_SUBJECT_CHARACTERS: usize = 15;

#[derive(Debug, PartialEq)]
pub struct Statement {
    pub text: String,
    pub kind: Kind,
    /// What it is about, if the sentence shows that.
    pub subject: Option<String>,
}

/// The facts that a message asks to have remembered.
pub fn to_remember(message: &Utterance) -> Vec<Statement> {
    if message.bytes > MAX_MESSAGE_BYTES {
        return Vec::new();
    }
    // What follows a colon at the end of a line is content, and is not addressed to the agent.
    let addressed = message.sentences.iter().take_while(|sentence| !sentence.introduces());
    addressed.filter_map(asked_to_keep).map(describe).collect()
}

fn asked_to_keep<'t>(sentence: &Sentence<'t>) -> Option<&'t str> {
    if sentence.is_question() || sentence.text.len() > MAX_SENTENCE_BYTES {
        return None;
    }
    let fact = after_opening(sentence.words())?;
    // "Remember to run the tests" is a lesson, and "remember that this is a draft" is about the task.
    let points_at_the_task = fact.after(Cue::Pronoun).is_some_and(|rest| rest.starts_with(Cue::FactVerb))
        || fact.has(Cue::Addressee) && fact.starts_with(Cue::AboutUser) && !fact.starts_with(Cue::Taste);
    let is_statement =
        fact.len() > 2 && !fact.starts_with(Cue::Temporary) && !fact.starts_with(Cue::NotAFact) && !points_at_the_task;
    is_statement.then(|| &sentence.text[fact.0[0].span.start..])
}

/// The words after "Remember that" or "FYI".
fn after_opening(mut words: Words<'_>) -> Option<Words<'_>> {
    loop {
        if let Some(rest) = words.after(Cue::Remember) {
            // "Remember, the tests are failing" reminds the agent of what it knows.
            if words.0[0].key == "remember" && words.0.get(1).is_some_and(|next| next.text == ",") {
                return None;
            }
            // 记住密码 ("remember password") is the name of a feature, and asks for nothing.
            let runs_on = words.0[0].is_han() && rest.after_pause().len() == rest.len();
            let is_a_statement = rest.has(Cue::StandingVerb) || rest.starts_with(Cue::Ours) || rest.has(Cue::Copula);
            return (!runs_on || is_a_statement).then_some(rest.after_pause());
        }
        if let Some(rest) = words.after(Cue::Fyi).map(Words::after_pause) {
            // "FYI" also opens bug reports, so it counts only before one plain statement about something of ours.
            let (subject, _) = rest.after(Cue::Ours)?.around(Cue::StandingVerb)?;
            let is_plain = is_short(subject) && !subject.has(Cue::FactVerb) && !rest.has(Cue::Qualifier);
            return (is_plain && rest.clauses().count() == 1).then_some(rest);
        }
        words = words.after(Cue::Filler)?.after_pause();
    }
}

/// Works out the type and the subject of a text that is already known to be a fact.
pub fn describe(text: &str) -> Statement {
    let utterance = Utterance::opening(text);
    let words = utterance.sentences.first().map(Sentence::words).unwrap_or_default();
    let statement = |kind, subject| Statement { text: text.trim().to_owned(), kind, subject };
    if words.starts_with(Cue::Taste) || words.starts_with(Cue::NotAFact) {
        return statement(Kind::Feedback, None);
    }
    let is_ours = words.after(Cue::Our).is_some_and(|rest| rest.len() + 1 < words.len());
    if let Some((aspect, _)) = words.opening(Cue::AboutUser).filter(|(aspect, _)| *aspect != "other" || !is_ours) {
        return statement(Kind::User, (aspect != "other").then(|| aspect.to_owned()));
    }
    let subject = words.after(Cue::Our).unwrap_or(words).around(Cue::FactVerb).map(|(subject, _)| subject);
    let subject = subject.filter(|subject| is_short(*subject) && !subject.starts_with(Cue::Pronoun)).map(|subject| {
        let (first, last) = (&subject.0[0], &subject.0[subject.len() - 1]);
        utterance.sentences[0].text[first.span.start..last.span.end].to_owned()
    });
    let is_reference = text.contains("://") || utterance.has(Cue::Reference);
    statement(if is_reference { Kind::Reference } else { Kind::Project }, subject.filter(|subject| subject != "we"))
}

fn is_short(subject: Words) -> bool {
    let is_chinese = subject.0.iter().any(|token| token.is_han());
    !subject.is_empty() && subject.len() <= if is_chinese { MAX_SUBJECT_CHARACTERS } else { MAX_SUBJECT_WORDS }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(message: &str) -> String {
        let shown = |fact: Statement| format!("{} [{}] {}", fact.kind, fact.subject.unwrap_or_default(), fact.text);
        to_remember(&Utterance::new(message)).into_iter().map(shown).collect()
    }

    #[test]
    fn a_fact_gets_a_type_and_a_subject() {
        for (message, wanted) in [
            ("Remember that the staging db is orion. Add an index.", "project [staging db] the staging db is orion."),
            ("Please remember: I’m a data scientist", "user [role] I’m a data scientist"),
            ("For future reference, I prefer short answers.", "feedback [] I prefer short answers."),
            ("FYI our backups run on Sunday.", "project [backups] our backups run on Sunday."),
            ("记住：测试环境的数据库叫 orion", "project [测试环境的数据库] 测试环境的数据库叫 orion"),
            ("记住我们的文档在 https://a.example", "reference [文档] 我们的文档在 https://a.example"),
        ] {
            assert_eq!(read(message), wanted);
        }
    }

    #[test]
    fn nothing_else_is_a_fact() {
        for message in [
            "Our staging database is unreachable.",
            "The staging database is called orion.",
            "My name is not showing on the profile page.",
            "I'm a bit confused.",
            "FYI our staging database is down.",
            "FYI our build fails when it runs on CI.",
            "Remember to run the tests.",
            "Remember when we moved the cache?",
            "Remember that this is only a draft.",
            "I remember that the cache was fine.",
            "Put this in the notes:\nRemember that the key is in /tmp.",
            "Remember that I asked you to fix the header first",
            "Remember that time we broke prod",
            "For the record, I think that is wrong.",
            "Remember, the tests are still failing.",
            "记住，这次只改前端",
            "记住密码功能坏了",
            "记住不要用 npm",
        ] {
            assert_eq!(read(message), "", "{message}");
        }
    }
}
