//! Cuts an instruction file into directives: the lines that may give an order, each with its context.

use twiceshy_core::markdown::{LineKind, fenced, line_kinds};
use twiceshy_core::text::listed;
use twiceshy_language::{Cue, Utterance};

const NEGATIVE_WORDS: &str = include_str!("words/negative.txt");
/// Words that may stand beside a negative one in a plain ban, as in "Things you must never do".
const BAN_FILLER_WORDS: &str = include_str!("words/ban-filler.txt");
/// Words that limit or withdraw the lines below, such as "unless" and "deprecated".
const LIMITING_WORDS: &str = include_str!("words/limiting.txt");
/// First words that make a lead-in a condition, as in "Before a release:".
const CONDITION_OPENERS: &str = include_str!("words/condition-openers.txt");
const PREFERENCE_WORDS: &str = include_str!("words/preference.txt");
const NEGATIVE_OPENINGS: &str = include_str!("words/negative-openings.txt");
/// The names of the code blocks in which each line is a command or a sentence.
const PLAIN_FENCES: &str = "bash sh shell zsh fish console terminal powershell pwsh ps1 cmd bat text txt";
const COMMENT_SIGNS: [&str; 5] = ["//", "# ", "-- ", "/*", "<!--"];

/// What a heading or a lead-in does to the lines below it. A lead-in is a line such as "Do NOT:" above a list.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Mood {
    #[default]
    Plain,
    /// The lines name what is forbidden: "Do NOT:".
    Forbidden,
    /// The lines are preferences: "Prefer:".
    Leaning,
    /// The lines do not mean what they say on their own: "When releasing:", "Bad examples".
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// A list item or a paragraph. The grammar reads nothing else.
    Prose,
    Heading,
    LeadIn,
    TableRow,
    /// A command in a code block, or a comment in an example.
    Code,
}

#[derive(Debug)]
pub(super) struct Directive {
    /// The number of its first line, counted from 1.
    pub number: usize,
    /// Adopted rules store this text as their source, so a change in how it is cut makes them look outdated.
    pub text: String,
    pub form: Form,
    pub mood: Mood,
    /// It stands under a heading about tests.
    pub in_tests: bool,
    /// The headings above it, outermost first, as places in the list of directives.
    pub headings: Vec<usize>,
    /// The place of the lead-in that it belongs to.
    pub lead_in: Option<usize>,
}

/// Wrapped lines are joined. Comments, front matter and the code of examples are left out.
pub(super) fn directives(text: &str) -> Vec<Directive> {
    let mut reader = Reader::default();
    let lines: Vec<&str> = text.lines().collect();
    let (is_fenced, mut is_plain_fence) = (fenced(&lines), false);
    for (((number, raw), kind), is_fenced) in (1..).zip(lines).zip(line_kinds(text)).zip(is_fenced) {
        let line = raw.trim();
        let has_words = line.contains(char::is_alphabetic);
        match kind {
            LineKind::NotProse => {
                reader.may_continue = false;
                if let Some(language) = fence_language(line) {
                    is_plain_fence = language.is_empty() || listed(PLAIN_FENCES, &language);
                } else if is_fenced && has_words && (is_plain_fence || is_comment(line)) {
                    reader.add(number, line, Form::Code, Mood::Unclear);
                }
            }
            LineKind::Heading(level) => reader.enter_section(number, level, line),
            // Markdown wants a space in `##Title`, but its author meant a heading.
            _ if line.starts_with('#') => {
                reader.enter_section(number, line.len() - line.trim_start_matches('#').len(), line);
            }
            _ if !has_words => reader.may_continue = false,
            _ if line.starts_with('|') => {
                reader.may_continue = false;
                reader.add(number, line, Form::TableRow, reader.section_mood());
            }
            _ => reader.read_prose(&ProseLine::new(number, raw, kind)),
        }
    }
    reader.directives
}

/// The language that a line such as "```ts" names, in lower case. `None` if the line is no fence.
pub(super) fn fence_language(line: &str) -> Option<String> {
    let info = line.strip_prefix("```").or_else(|| line.strip_prefix("~~~"))?.trim_start_matches(['`', '~', ' ']);
    Some(info.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase())
}

pub(super) fn is_comment(line: &str) -> bool {
    COMMENT_SIGNS.iter().any(|sign| line.starts_with(sign))
}

pub(super) fn starts_negative(text: &str) -> bool {
    let lower = text.trim_start_matches(['*', '_']).to_lowercase();
    lower.starts_with("no ") || NEGATIVE_OPENINGS.lines().any(|opening| lower.starts_with(opening))
}

/// Whether the word is one of those that `mood_of` reads in a plain ban or a preference.
pub(super) fn sets_a_mood(word: &str) -> bool {
    [NEGATIVE_WORDS, BAN_FILLER_WORDS, PREFERENCE_WORDS].iter().any(|list| listed(list, word))
}

pub(super) fn opens_a_condition(text: &str) -> bool {
    let lower = text.to_lowercase();
    let first = lower.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    listed(CONDITION_OPENERS, first) || listed(LIMITING_WORDS, first)
}

pub(super) fn is_limiting(text: &str) -> bool {
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| listed(LIMITING_WORDS, word))
}

struct ProseLine<'t> {
    number: usize,
    indent: usize,
    is_item: bool,
    /// The line without its bullet, quotation mark or checkbox.
    content: &'t str,
}

impl<'t> ProseLine<'t> {
    fn new(number: usize, raw: &'t str, kind: LineKind) -> Self {
        let line = raw.trim();
        let is_item = kind == LineKind::ListItem || line.starts_with("• ");
        let content = if is_item { line.split_once([' ', '\t']).map_or(line, |(_, rest)| rest) } else { line };
        let content = content.trim_start_matches(['>', ' ']).trim_start_matches("[ ] ");
        Self { number, indent: raw.len() - raw.trim_start().len(), is_item, content }
    }

    fn ends_with_colon(&self) -> bool {
        self.content.trim_end_matches(['*', '_']).ends_with([':', '：'])
    }

    fn is_bold_label(&self) -> bool {
        let is_bold = self.content.starts_with("**") && self.content.ends_with("**");
        is_bold && !self.is_item && self.content.split(' ').count() <= 3
    }
}

struct Heading {
    place: usize,
    level: usize,
    mood: Mood,
    is_about_tests: bool,
}

struct LeadIn {
    place: usize,
    mood: Mood,
    /// Its indentation, if it is a list item itself. It then reaches only over the items inside it.
    item_indent: Option<usize>,
}

#[derive(Default)]
struct Reader {
    directives: Vec<Directive>,
    /// The headings above the current line, outermost first.
    headings: Vec<Heading>,
    lead_in: Option<LeadIn>,
    /// The line before belongs to the last directive, which the next line may continue.
    may_continue: bool,
}

impl Reader {
    /// Returns the directive's place.
    fn add(&mut self, number: usize, text: &str, form: Form, mood: Mood) -> usize {
        let in_tests = self.headings.last().is_some_and(|heading| heading.is_about_tests);
        let headings = self.headings.iter().map(|heading| heading.place).collect();
        let lead_in = self.lead_in.as_ref().map(|lead_in| lead_in.place);
        self.directives.push(Directive { number, text: text.to_owned(), form, mood, in_tests, headings, lead_in });
        self.directives.len() - 1
    }

    fn enter_section(&mut self, number: usize, level: usize, title: &str) {
        let has_one_topic = !title.contains(['&', ',']) && !title.contains(" and ");
        let is_about_tests = has_one_topic && title.to_lowercase().contains("test");
        self.headings.retain(|above| above.level < level);
        self.lead_in = None;
        let place = self.add(number, title.trim_start_matches(['#', ' ']), Form::Heading, Mood::Plain);
        self.headings.push(Heading { place, level, mood: mood_of(title, true), is_about_tests });
        self.may_continue = false;
    }

    fn read_prose(&mut self, line: &ProseLine) {
        let is_in_list = line.is_item || self.may_continue;
        self.lead_in.take_if(|lead_in| !is_in_list || lead_in.item_indent.is_some_and(|own| line.indent <= own));

        if self.may_continue
            && !line.is_item
            && !line.ends_with_colon()
            && let Some(last) = self.directives.last_mut()
            && !last.text.ends_with(['.', '。'])
        {
            last.text.extend([" ", line.content]);
        } else if line.ends_with_colon() || line.is_bold_label() {
            let last_sentence = Utterance::new(line.content).sentences.pop().map_or("", |last| last.text);
            let item_indent = line.is_item.then_some(line.indent);
            self.lead_in.take_if(|_| !line.is_item);
            let place = self.add(line.number, line.content, Form::LeadIn, self.section_mood());
            self.lead_in = Some(LeadIn { place, mood: mood_of(last_sentence, false), item_indent });
            self.may_continue = false;
        } else {
            self.start_directive(line);
            self.may_continue = true;
        }
    }

    fn start_directive(&mut self, line: &ProseLine) {
        // A line such as "Exception: scripts may." limits the directive above it.
        let is_exception =
            Utterance::new(line.content).clauses().next().is_some_and(|first| first.starts_with(Cue::Qualifier));
        if is_exception && let Some(above) = self.directives.iter_mut().rfind(|above| above.form == Form::Prose) {
            above.mood = Mood::Unclear;
        }
        let (mut text, mut mood) = (line.content, self.mood_at(line));
        for (sign, meaning) in [('❌', Mood::Forbidden), ('🚫', Mood::Forbidden), ('✅', Mood::Plain)] {
            let Some(rest) = line.content.strip_prefix(sign) else { continue };
            text = rest.trim_start();
            if mood != Mood::Unclear {
                mood = meaning;
            }
        }
        self.add(line.number, text, Form::Prose, mood);
    }

    fn mood_at(&self, line: &ProseLine) -> Mood {
        let section = self.section_mood();
        let mood = match &self.lead_in {
            Some(lead_in) if lead_in.mood != Mood::Plain || section == Mood::Forbidden => lead_in.mood,
            _ => section,
        };
        // A paragraph under "Don't" is an explanation. Only list items name what is forbidden.
        let is_explanation = mood == Mood::Forbidden && !line.is_item && !starts_negative(line.content);
        if is_explanation { Mood::Unclear } else { mood }
    }

    /// An unclear section makes its subsections unclear too. The file's title does not.
    fn section_mood(&self) -> Mood {
        if self.headings.iter().any(|heading| heading.level > 1 && heading.mood == Mood::Unclear) {
            return Mood::Unclear;
        }
        self.headings.last().map_or(Mood::Plain, |heading| heading.mood)
    }
}

fn mood_of(lead_in: &str, is_heading: bool) -> Mood {
    let lower = lead_in.to_lowercase().replace('’', "'");
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty()).collect();
    let has = |list: &str| words.iter().any(|word| listed(list, word));
    let is_condition = !is_heading && words.first().is_some_and(|first| listed(CONDITION_OPENERS, first));
    let is_negative = has(NEGATIVE_WORDS) || lead_in.contains(['❌', '🚫']);
    // "Don't worry about" is negative, but forbids nothing.
    let says_nothing_else =
        words.iter().all(|word| listed(NEGATIVE_WORDS, word) || listed(BAN_FILLER_WORDS, word) || !word.is_ascii());
    if has(LIMITING_WORDS) || is_condition {
        Mood::Unclear
    } else if is_negative && says_nothing_else {
        Mood::Forbidden
    } else if is_negative && !words.contains(&"and") {
        Mood::Unclear
    } else if has(PREFERENCE_WORDS) {
        Mood::Leaning
    } else {
        Mood::Plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let prose = directives(text).into_iter().filter(|found| found.form == Form::Prose);
        prose.map(|found| format!("{} {:?} {}", found.number, found.mood, found.text)).collect()
    }

    #[test]
    fn a_lead_in_sets_the_mood_of_its_list() {
        let text = "**Do NOT:**\n\n- Use yarn\n\n**Do:**\n- Use pnpm\n## Never\n1. Edit `dist/`\n";
        assert_eq!(read(text), ["3 Forbidden Use yarn", "6 Plain Use pnpm", "8 Forbidden Edit `dist/`"]);
    }

    #[test]
    fn rows_commands_and_comments_may_give_orders() {
        let text = "# T\nRun:\n```sh\nmake\n```\n```go\n// never panic\nf()\n```\n| a |\n|---|\n";
        let forms: Vec<_> = directives(text).iter().map(|found| (found.number, found.form)).collect();
        assert_eq!(
            forms,
            [(1, Form::Heading), (2, Form::LeadIn), (4, Form::Code), (7, Form::Code), (10, Form::TableRow)]
        );
    }

    #[test]
    fn wrapped_lines_are_joined_up_to_a_full_stop() {
        assert_eq!(read("- Never use\n  npm.\nNo yarn.\n"), ["1 Plain Never use npm.", "3 Plain No yarn."]);
    }

    #[test]
    fn code_comments_and_front_matter_are_left_out() {
        let text = "---\nglobs: *.py\n---\n```\nnever use yarn\n```\n<!-- never use bun -->\n<rules>\n    - No npm.\n";
        assert_eq!(read(text), ["8 Plain <rules>", "9 Plain No npm."]);
    }
}
