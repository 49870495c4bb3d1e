//! Whether the user's prompt plainly asks for the thing that a rule would stop.

use twiceshy_core::text::{clip, listed};
use twiceshy_core::verdict::Finding;

use crate::grammar::english_clauses;
use crate::grammar::phrase::{Phrase, Token, sentences};

const LEADS: &str = "can you|could you|would you|will you|can we|please|go ahead and|go ahead|let's|now|you can|you may|feel free to|it's ok to|it's fine to|it's okay to|just|also|finally|then|do|this time|just this once|this once|for now|for this one|time to|ready to|directly|is fine";
const REFUSALS: &str = "don't|never|no|not|avoid|stop|without|shouldn't|can't|cannot|won't|yet|later|i'll|i will|let me|myself|wait|hold off|skip";
const USING: &str =
    "use|run|try|call|execute|invoke|git|go with|do a|make a|create a|open a|make the commit|do the|start|rerun|re-run";
const WRITING: &str = "add|install|import|put|include|write|edit|change|update|modify|fix|delete|remove|create|rename|rewrite|append|insert|touch|replace";
/// After one of these, the word before it only describes: "the commit message".
const DESCRIBED: &str = "message messages hook hooks history hash log script scripts notification notifications button support is are was were has have fails failed failing says said keeps gives throws doesn't isn't err err! error warn";

pub fn asks_for(prompt: &str, finding: &Finding) -> bool {
    // `/commit-push` is a request in other words.
    let prompt = match prompt.strip_prefix('/').map(|command| command.split_once(' ').unwrap_or((command, ""))) {
        Some((name, arguments)) => format!("{}. {}", name.replace(['-', ':'], " and "), clip(arguments, 4000)),
        None => clip(prompt, 4000).replace("pull request", "PR"),
    };
    sentences(&prompt).into_iter().any(|sentence| {
        let (clauses, is_question) = english_clauses(sentence);
        let is_unsettled =
            clauses.iter().any(|clause| clause.words.starts_with("if i|when i|once i|after i|before|until|unless"));
        let mut refused = false;
        !is_question
            && !is_unsettled
            && clauses.into_iter().any(|clause| {
                // A refusal reaches over a list: "don't stage, commit or push".
                refused &= clause.after_comma
                    && clause.words.0.len() <= 3
                    && !clause.words.starts_with(USING)
                    && !clause.words.starts_with(LEADS);
                clause.words.split("but").into_iter().any(|mut part| {
                    part.cut("instead of|rather than|and not|without");
                    part.split("and|then|&|&&").into_iter().any(|request| {
                        refused |= request.has(REFUSALS) || request.has("only when|only if|until|unless");
                        !refused && names(request, finding)
                    })
                })
            })
    })
}

fn names(mut request: Phrase, finding: &Finding) -> bool {
    while request.take_front(LEADS) {}
    let is_told = request.starts_with(USING) || !finding.is_run && request.starts_with(WRITING);
    let lower = |token: &Token| token.text.to_lowercase();
    let words: Vec<String> =
        request.0.iter().map(lower).flat_map(|text| text.split(' ').map(str::to_owned).collect::<Vec<_>>()).collect();
    let is_word = |word: &str, name: &str| {
        let word = word.trim_start_matches(['-', '@']).trim_end_matches("()");
        word == name.trim_start_matches('-')
            || name == "create" && listed("open make raise submit", word)
            || word.split('-').any(|part| part == name && word.starts_with("force"))
            || !finding.is_run
                && (word.ends_with(&format!("/{name}"))
                    || word == name.trim_end_matches('/')
                    || name.ends_with('/') && word.ends_with(name))
    };
    finding.names.iter().filter(|way| !way.is_empty()).any(|way| {
        let places: Option<Vec<usize>> =
            way.iter().map(|name| words.iter().position(|word| is_word(word, &name.to_lowercase()))).collect();
        let Some((&first, &last)) = places.as_ref().and_then(|places| places.iter().min().zip(places.iter().max()))
        else {
            return false;
        };
        let describes = words.get(last + 1).is_some_and(|next| Token::word(next).is(DESCRIBED));
        let before = first.checked_sub(1).map(|at| Token::word(&words[at]));
        let is_means = request.starts_with(WRITING) && before.as_ref().is_some_and(|word| word.is("with using via"));
        let is_replaced = request.starts_with("replace|remove") && finding.place.is_some() && !is_means;
        let is_named_in_passing =
            finding.is_run && first > 3 && !before.is_some_and(|word| word.is("with using via git"));
        !describes
            && !is_replaced
            && (first == 0 && finding.path.is_none() || is_told && !is_named_in_passing || is_means)
    })
}

/// What a plain "yes" agrees to, given the agent's last words: "Shall I commit this?"
pub fn agreed_to(prompt: &str, reply: &str) -> Option<String> {
    const YES: &str = "yes y yep yeah sure ok okay please go ahead do it thanks 好 好的 可以 是 是的 行 嗯";
    const OFFERS: &[&str] =
        &["want me to ", "like me to ", "shall i ", "should i ", "ready to ", "ok to ", "要我", "需要我", "是否"];
    let answer = prompt.to_lowercase();
    let mut words = answer.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).peekable();
    words.peek()?;
    let question = sentences(reply)
        .pop()
        .filter(|last| last.ends_with(['?', '？']) && words.all(|word| listed(YES, word)))?
        .to_lowercase();
    OFFERS.iter().find_map(|offer| Some(question.split_once(offer)?.1.trim_end_matches(['?', '？', '吗']).to_owned()))
}

/// "Commit each step" asks for more than one.
pub fn asks_repeatedly(prompt: &str) -> bool {
    let lower = prompt.to_lowercase();
    ["each", "every ", "as you go", "separate", "commits", "分别", "每"].iter().any(|word| lower.contains(word))
}
