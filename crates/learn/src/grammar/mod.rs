//! Reads plain statements, in English and Chinese: what is ruled out, what to do instead, where, and for how long.
//!
//! A statement has to open its clause. "It never finishes" and "the docs say to use npm" are not statements.

mod chinese;
pub(crate) mod limits;
pub(crate) mod phrase;

use limits::Limits;
use phrase::{Clause, Phrase, Token};
use twiceshy_core::text::listed;

use crate::draft::lexicon::{PROGRAMS, is_path};

const FILLERS: &str = "no|nope|nah|ok|okay|yes|yeah|hey|hi|oh|ugh|argh|wait|wrong|hmm|well|so|and|but|also|please|just|again|actually|btw|fyi|seriously|thanks|sorry|remember|remember to|remember that|note|note that|important|reminder|rule|new rule|one more thing|i said|i said to|i told you|i told you to|i already told you|i already told you to|as i said|like i said|for the last time|once again|once more|no no|that's wrong|critical|warning|simply|make sure to|make sure you|be sure to|i want you to|i need you to|i'd like you to|you need to|you have to";
const LASTING: &str = "from now on|going forward|in the future|in future|from here on|from here on out|next time|anymore|any more|ever again|ever|at all times|under any circumstances|as a rule";
const IN_PROJECT: &str = "in this repo|in this repository|in this project|in this codebase|in our codebase|in our repo|in our project|for this repo|for this project|on this project|in the repo|in the project|on this team|around here";
const EVERYWHERE: &str = "everywhere|globally|in all projects|in every project|in any project|in all my projects|in any of my projects|across all projects|across projects|in all repos|in every repo|in any repo|for all projects|in all of my projects|for all my projects";
const TEMPORARY: &str = "for now|right now|just now|this time|this once|just once|today|tonight|yet|for the moment|at the moment|for the time being|temporarily|for this one|for this task|for this change|for this pr|for this test|for this fix|for this step|for this run|for this session|for this commit|in this case|in this file|in this function|in this pr|in this test|in this session|in this commit|on this branch|at this point";
const NEVER: &str = "never|we never|you never|we don't|we do not|we no longer|you must never|you should never|we should never|must never|should never|i never want you to|under no circumstances|no more|we avoid|we stopped|we dropped|this project doesn't|this repo doesn't|this project does not|always avoid|we've dropped|we moved off|we moved away from";
const DONT: &str = "don't|do not|stop|quit|avoid|refrain from|you shouldn't|you should not|you must not|you mustn't|you may not|we shouldn't|we should not|we must not|must not|should not|shouldn't|let's not|let's avoid|let's stop|i don't want you to|i don't want to see|i don't want|i do not want|not to|can you not|could you not|can you stop|could you stop|can you please not|can you please stop|you are not allowed to|you're not allowed to|ban|forbid|disallow";
const FORBIDDEN: &str = "is banned|are banned|is forbidden|are forbidden|is prohibited|are prohibited|is not allowed|are not allowed|isn't allowed|aren't allowed|is disallowed|is never allowed|should never be used|must never be used|should not be used|must not be used|shouldn't be used|is a no-go";
const FROZEN: &str = "is read-only|are read-only|is off limits|are off limits|is off-limits|are off-limits|is frozen|are frozen|is immutable|are immutable|must not be edited|must never be edited|should never be edited|should not be edited|must not be modified|must never be modified|should never be modified|should not be modified|must not be changed";
const HABIT: &str = "we use|we're using|we are using|we only use|we always use|we run|we're on|we switched to|we moved to|we've switched to|we've moved to|we migrated to|i use|this project uses|this repo uses|the project uses|the repo uses|our project uses|this codebase uses|always use|always run|only use|use only|only ever use|you must use|you must always use|you should always use|we should always use|stick to|stick with";
const USE: &str = "use|run|call|switch to|go with|try|you should use|we should use|should use|must use|you should be using|let's use|it's|it is|it should be|should be|do|import|install|can you use|could you use|can we use|can you please use|reach for";
const PREFER: &str = "prefer|i prefer|we prefer|favor|favour|always prefer|i'd prefer|i'd rather you use|preferably use|prefer using|prefer to use|try to use|ideally use";
const CONTRAST: &str = "instead of|rather than|in place of|and not|but not|not|and never|never|and don't|as opposed to";
const FINE: &str = "is fine|is ok|is okay|is allowed|are fine|are ok|are okay|are allowed|it's fine|it's ok|that's fine|is acceptable|are exempt|is exempt|is still fine|is good";
const CONDITIONS: &str = "if|when|whenever|unless|except|while|during|until|once|only if|only when|in case|as long as|before|after|without|where|wherever";
/// A clause that opens with one of these, and that is not understood, still limits its sentence.
const PLACE_OPENERS: &str =
    "for|in|on|inside|within|with|at|under|outside|only in|only for|only on|at least|other than";
const REASONS: &str = "because|since|as it|as they|as that|so that|cause|coz|otherwise|or else|or it|or you";

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) enum Force {
    /// Not an instruction that the grammar knows.
    #[default]
    None,
    Plain,
    Lasting,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Statement {
    /// In the person's words, without a leading "No,".
    pub sentence: String,
    /// In English, without fillers, and with its limits still in place. Obligations are read from this.
    pub plain: String,
    pub force: Force,
    /// Each may start with a verb.
    pub bans: Vec<Phrase>,
    pub instead: Option<Phrase>,
    /// Forms that are said to be fine.
    pub allowed: Vec<Phrase>,
    /// What the sentence is about, for an "it" or "them" that comes later.
    pub topic: Option<Phrase>,
    pub limits: Limits,
    pub temporary: bool,
    /// It says "here", which for code and files means this spot.
    pub local: bool,
    pub everywhere: bool,
    /// "Prefer": a leaning, and not a ban.
    pub soft: bool,
    /// The user wants to be asked, not to forbid.
    pub confirms: bool,
    /// It holds only under a condition that no check can see.
    pub conditional: bool,
    /// Nothing but this statement was said.
    pub stands_alone: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    /// One message among many, most of which are no lesson.
    Conversation,
    /// Given to `teach`, or a line of an instruction file.
    Instruction,
}

pub(crate) fn read(text: &str, setting: Setting) -> Vec<Statement> {
    let sentences = phrase::sentences(text);
    let mut statements: Vec<Statement> = Vec::new();
    let mut is_quoting = false;
    for sentence in &sentences {
        // "Add this to the README:" and the lines below it are content, and not addressed to the agent.
        let statement = if is_quoting { Statement::default() } else { read_sentence(sentence, setting) };
        is_quoting |= setting == Setting::Conversation
            && sentence.ends_with([':', '：'])
            && !statement.plain.is_empty()
            && !sentence.to_lowercase().contains("things");
        match statements.last_mut() {
            Some(previous) if previous.goes_with(&statement) => previous.absorb(statement),
            _ => statements.push(statement),
        }
    }
    statements.retain(|statement| !statement.plain.is_empty());
    let alone = statements.len() == 1;
    statements.iter_mut().for_each(|statement| statement.stands_alone &= alone);
    statements
}

/// A sentence's clauses in English, and whether it is a question that is not a polite request.
pub(crate) fn english_clauses(sentence: &str) -> (Vec<Clause>, bool) {
    let bare = sentence
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(['.', ')'])
        .filter(|rest| rest.starts_with(' '))
        .unwrap_or(sentence);
    let english = chinese::to_english(bare);
    let mut clauses = phrase::clauses(&english);
    for clause in &mut clauses {
        // "No npm" rules something out, and "no, …" only objects.
        let is_ban = |words: &Phrase| {
            words.starts_with("no")
                && words.0.len() > 1
                && [FILLERS, DONT, NEVER, USE, HABIT].iter().all(|known| words.length_at(1, known).is_none())
        };
        let closes_list = clause.after_comma && clause.words.starts_with("and") && clause.words.0.len() == 2;
        while !closes_list && !is_ban(&clause.words) && clause.words.take_front(FILLERS) {}
        while clause
            .words
            .take_back("please|thanks|thank you|ok|okay|again|at all|either|though|anywhere|period|etc|locally")
        {
        }
    }
    clauses.retain(|clause| !clause.words.is_empty());
    let is_request =
        clauses.iter().any(|clause| clause.words.starts_with("can you|could you|would you|will you|can we"));
    (clauses, english.trim_end().ends_with('?') && !is_request)
}

fn read_sentence(sentence: &str, setting: Setting) -> Statement {
    let (clauses, is_question) = english_clauses(sentence);
    let mut statement = Statement { sentence: without_objection(sentence), stands_alone: true, ..Statement::default() };
    let mut plain = Vec::new();
    let (mut lasting, mut in_project) = (false, false);
    let mut previous = Kind::Other;
    let mut is_quoting = is_question;
    let in_list = list_items(&clauses);
    for (Clause { mut words, introduces, .. }, is_item) in clauses.into_iter().zip(in_list) {
        statement.everywhere |= !(words.has("install|installing") && words.has("globally")) && words.take(EVERYWHERE);
        lasting |= words.take(LASTING) | words.starts_with(IN_PROJECT) | statement.everywhere;
        in_project |= words.take(IN_PROJECT);
        lasting |= words.take_front("this project");
        statement.temporary |= words.take(TEMPORARY);
        statement.local |= words.take("here|there");
        while words.take_front("please|just|also|and|then") {}
        let reason = words.cut(REASONS);
        if words.is_empty() {
            continue;
        }
        plain.push(words.marked());
        previous =
            if is_quoting { Kind::Other } else { statement.read_clause(words, previous, is_item && reason.is_none()) };
        is_quoting |= introduces && previous == Kind::Other && setting == Setting::Conversation;
    }
    statement.plain = plain.join(", ");
    // "Add a README in this repo" only says where one task is to be done.
    let is_task = statement.bans.is_empty() && !statement.plain.to_lowercase().starts_with("use ");
    lasting |= in_project && !(is_task && setting == Setting::Conversation);
    if is_question {
        statement.conditional = true;
    } else if lasting && (statement.force == Force::Plain || starts_with_verb(&statement.plain)) {
        statement.force = Force::Lasting;
    }
    statement
}

/// Which clauses go on with a list. One word after a comma is the alternative in "don't merge, rebase"; a list has an
/// "or" or an "and" at its end, or three items.
fn list_items(clauses: &[Clause]) -> Vec<bool> {
    let runs =
        clauses.chunk_by(|_, next| next.after_comma && (next.words.0.len() <= 4 || next.words.starts_with("or|nor")));
    let marks = |run: &[Clause]| {
        let end = run.iter().rposition(|clause| clause.words.has("or|nor|and|like|such as|e.g"));
        let end =
            end.or((run.len() > 2 && run[1..].iter().all(|clause| clause.words.0.len() == 1)).then_some(run.len()));
        (0..run.len()).map(|at| at > 0 && end.is_some_and(|end| at <= end)).collect::<Vec<_>>()
    };
    runs.flat_map(marks).collect()
}

fn starts_with_verb(plain: &str) -> bool {
    const VERBS: &str = "add ask answer check create follow include keep make name put reply respond run start store update write before when whenever explain commit prefix document format";
    plain.split(' ').next().is_some_and(|word| listed(VERBS, &word.to_lowercase()))
}

fn without_objection(sentence: &str) -> String {
    let sentence = if sentence.contains("/**") || sentence.contains("**/") {
        sentence.to_owned()
    } else {
        sentence.replace("**", "")
    };
    let mut rest = sentence.trim_start_matches(['-', '*', ' ']);
    while let Some((opening, after)) =
        rest.split_once([',', '，', '!', '！']).filter(|(_, after)| !after.trim().is_empty())
    {
        if !listed(
            "no nope nah ugh wait wrong stop hey again ok okay 不 不对 不行 错了 不是",
            &opening.trim().to_lowercase(),
        ) {
            break;
        }
        rest = after.trim_start();
    }
    let first_word = rest.split(' ').next().unwrap_or_default();
    match listed("use don't dont do never always stop we please no avoid from run prefer only", first_word) {
        true => rest[..1].to_uppercase() + &rest[1..],
        false => rest.to_owned(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ban,
    /// A ban that ended in a list of places.
    BanWithPlaces,
    /// What to use.
    Choice,
    Other,
}

impl Statement {
    fn read_clause(&mut self, mut words: Phrase, previous: Kind, in_list: bool) -> Kind {
        let mut listed_places = words.clone();
        if previous == Kind::BanWithPlaces
            && in_list
            && self.limits.take_places(&mut listed_places, "in", false)
            && listed_places.is_empty()
        {
            return previous;
        }
        let whole = words.clone();
        let limits = Limits::take_from(&mut words);
        let ban_kind =
            if limits.venues.is_empty() && limits.paths.is_empty() { Kind::Ban } else { Kind::BanWithPlaces };
        if words.is_empty() || words.is("especially|not even|even") {
            self.limits.merge(limits);
            return previous;
        }
        if words.take_back(FINE) || words.take_front("you can use|you may use|it's fine to use|it's ok to use") {
            // "Tests are fine", "it's fine in scripts/": a place where the ban does not hold.
            self.limits.outside_tests |= whole.has("tests|test code|test files");
            self.limits
                .paths
                .extend(limits.paths.iter().filter(|_| !whole.has("tests")).map(|path| format!("!{path}")));
            words.take_front("but|though|using");
            self.conditional |= words.has(CONDITIONS);
            self.allowed.push(words);
            return Kind::Other;
        }
        if let Some(kind) = self.read_ban(&mut words, previous, in_list) {
            self.limits.merge(limits);
            return if kind == Kind::Ban { ban_kind } else { kind };
        }
        let bans_before = self.bans.len();
        if self.read_choice(&mut words) {
            // In "no console.log, use the logger in src/log.ts" the place is the logger's.
            if self.bans.len() > bans_before
                || bans_before == 0 && limits.paths.iter().all(|path| path.ends_with(['/', '*']))
            {
                self.limits.merge(limits);
            }
            return if self.bans.len() > bans_before { Kind::Ban } else { Kind::Choice };
        }
        if words.starts_with("always|we always|you must always|you should always|every time|each time") {
            self.force = Force::Lasting;
        }
        let limits_ban = whole.starts_with(CONDITIONS)
            || whole.starts_with(PLACE_OPENERS)
            || whole.has("is fine|are fine|is ok|it's fine|it's ok|that's fine");
        self.conditional |= limits_ban && !whole.starts_with("if you need|if you must|when you need");
        self.stands_alone &= !self.bans.is_empty();
        let names_path = |topic: &Phrase| topic.0.iter().any(|token| is_path(&token.text));
        if self.bans.is_empty() && self.topic.as_ref().is_none_or(|topic| whole.0.len() == 1 && !names_path(topic)) {
            self.topic = Some(whole);
        }
        Kind::Other
    }

    fn read_ban(&mut self, words: &mut Phrase, previous: Kind, in_list: bool) -> Option<Kind> {
        let mut force = Force::Plain;
        if words.starts_with("never mind|no need|no idea|no clue|no problem|no worries|no thanks|no thank you|not sure|not yet|not really|not quite|don't worry|don't know|don't think|don't forget|don't care|don't see|don't understand|no change|no luck|no difference") {
            return None;
        } else if words.take_front("always ask before|ask before|ask me before|always ask me before|check with me before|always check with me before|confirm before|ask for confirmation before|ask first before") {
            (self.confirms, self.limits.unless_asked, force) = (true, true, Force::Lasting);
        } else if words.take_front(NEVER) || words.take_back(FORBIDDEN) {
            words.take_front("never");
            force = Force::Lasting;
        } else if words.0.first().is_some_and(|first| first.is(PROGRAMS)) && words.take_back(FROZEN) {
            force = Force::Lasting;
        } else if words.take_back(FROZEN) || words.take_front("stay away from|stay out of|keep out of|hands off") || words.starts_with("leave") && words.take_back("alone|untouched") && words.take_front("leave") {
            words.0.insert(0, Token::word("edit"));
        } else if words.take_front("try not to|try to avoid|preferably don't|prefer not to") {
            self.soft = true;
        } else if !words.take_front(DONT) && !words.take_front("no|instead of|rather than") {
            let is_item = words.0.len() <= 3 && !words.has(USE) && !words.has("is|are|it|only") || words.starts_with("or|nor");
            let goes_on = previous == Kind::Ban && in_list && is_item;
            if !(goes_on || (previous != Kind::Other || self.topic.as_ref().is_some_and(|topic| topic.0.len() == 1)) && words.take_front("not")) {
                return None;
            }
            if goes_on {
                let verb = words.starts_with("or|nor|like|such as|e.g");
                let last = self.bans.last_mut()?;
                last.0.extend((!verb).then(|| Token::word("or")).into_iter().chain(words.0.drain(..)));
                return Some(Kind::Ban);
            }
            // "pnpm, not npm"
            self.instead = self.instead.take().or(self.topic.clone().filter(|_| previous == Kind::Other));
            self.stands_alone = true;
        }
        if words.take_front("use anything but|use anything other than|use anything except") {
            (self.instead, self.force) = (Some(std::mem::take(words)), Force::Lasting);
            return Some(Kind::Choice);
        }
        // Without a comma: "don't use npm use pnpm".
        let next = (1..words.0.len()).find(|&at| {
            words.length_at(at, "use|and use|but use|just use|we use|always use").is_some()
                && !words.0[at - 1].is("or to nor ever")
        });
        if let Some(mut rest) = next.map(|at| Phrase(words.0.split_off(at))) {
            rest.take_front("and|but|just");
            self.read_choice(&mut rest);
        }
        self.add_ban(std::mem::take(words), force);
        Some(Kind::Ban)
    }

    fn add_ban(&mut self, words: Phrase, force: Force) {
        if force > self.force {
            self.force = force;
        }
        self.bans.extend(words.split("and don't|and never|and do not|and no"));
    }

    fn read_choice(&mut self, words: &mut Phrase) -> bool {
        let mut rest = words.clone();
        rest.take_front("instead");
        let swaps = rest.take_front("replace|swap|switch from|we switched from|we moved from|we migrated from|we've switched from|we've moved from|we replaced");
        if let Some(new) = swaps.then(|| rest.cut("with|for|to")).flatten() {
            self.instead = Some(new);
            self.add_ban(rest, if words.starts_with("we|we've") { Force::Lasting } else { Force::Plain });
            return true;
        }
        let force = if rest.take_front(HABIT) || rest.take_back("only") { Force::Lasting } else { Force::Plain };
        let soft = rest.take_front(PREFER);
        let opened = force == Force::Lasting || soft || rest.take_front(USE);
        let always = !opened && rest.take_front("always");
        let ban = rest.cut(CONTRAST).or_else(|| rest.cut(if soft { "over|to" } else { "over" }).filter(|_| opened));
        // With no verb it takes a bare pair, as in "pnpm not npm", or a plain contrast, as in "search with rg instead of grep".
        let is_pair = ban.as_ref().is_some_and(|ban| {
            rest.0.len() == 1 && ban.0.len() == 1 && !words.has("never")
                || words.has("instead of|rather than") && rest.has("with|using")
        });
        if swaps || !opened && !is_pair || rest.is_empty() {
            return false;
        }
        if !opened && let Some(tool) = rest.cut("with|using") {
            rest = tool;
        }
        rest.take_back("instead");
        // "Always run pytest through uv run" rules out the bare command.
        let mut bare = rest.clone();
        if let Some(runner) = bare
            .cut("through|via|with")
            .filter(|runner| ban.is_none() && force == Force::Lasting && runner.text().ends_with(" run"))
        {
            self.instead = Some(Phrase([runner.0, bare.0.clone()].concat()));
            self.add_ban(bare, force);
            return true;
        }
        self.soft |= soft;
        self.instead.get_or_insert(rest);
        self.add_ban(ban.unwrap_or_default(), if always { Force::Lasting } else { force });
        true
    }

    /// "Don't use npm. Use pnpm." is one statement.
    fn goes_with(&self, next: &Self) -> bool {
        let is_short_choice = |statement: &Self| {
            statement.bans.is_empty() && statement.instead.as_ref().is_some_and(|choice| choice.0.len() <= 3)
        };
        let needs_choice = |statement: &Self| !statement.bans.is_empty() && statement.instead.is_none();
        let only_qualifies = next.bans.is_empty()
            && next.instead.is_none()
            && (next.plain.is_empty()
                || !next.allowed.is_empty()
                || next.plain.to_lowercase().starts_with("unless")
                || next.plain.to_lowercase().starts_with("except"));
        needs_choice(self) && is_short_choice(next)
            || is_short_choice(self) && needs_choice(next)
            || !self.bans.is_empty() && only_qualifies
    }

    fn absorb(&mut self, next: Self) {
        self.sentence = format!("{} {}", self.sentence, next.sentence).trim().to_owned();
        if !next.bans.is_empty() || next.instead.is_none() {
            self.limits.merge(next.limits);
        }
        self.bans.extend(next.bans);
        self.allowed.extend(next.allowed);
        self.instead = self.instead.take().or(next.instead);
        if next.force > self.force {
            self.force = next.force;
        }
        self.temporary |= next.temporary;
        self.everywhere |= next.everywhere;
        self.conditional |= next.conditional;
    }
}
