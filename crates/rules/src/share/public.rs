//! A rule as other people may see it: without anything that was typed in passing.
//!
//! What a person wrote into the file stays. What twiceshy wrote stays only as far as it is accounted for.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};

use serde_json::{Value, json};
use twiceshy_core::effect::Effects;
use twiceshy_core::rule::{Example, Rule, Source, Spec};
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{front_matter, is_cjk};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::matchers;
use twiceshy_language::grammar::{self, Check, Setting, Surroundings, lesson};
use twiceshy_language::{Cue, Utterance, is_ordinary};
use twiceshy_store::{Project, files, git};

use super::authorship::{Generated, on_one_line};
use super::describe;
use crate::keep::is_twin;
use crate::{Journal, naming};

/// Makes the public form of a project's rules. It reads the journal once, for any number of them.
pub struct Publisher<'p> {
    project: &'p Project,
    generated: Generated,
    no_effects: Effects,
    files: OnceCell<Vec<String>>,
    /// The words of each instruction file that was asked about. `None` for one that a teammate does not have.
    instructions: RefCell<HashMap<String, Option<HashSet<String>>>>,
}

pub struct PublicRule {
    pub rule: Rule,
    pub left_out: Vec<String>,
    /// The text may hold an aside, or lack a part of the lesson. Only a person can tell.
    pub needs_reading: bool,
    /// The text was typed, and no check accounts for it.
    pub is_typed_advice: bool,
}

impl Surroundings for Publisher<'_> {
    fn effects(&self) -> &Effects {
        &self.no_effects
    }

    fn files(&self) -> &[String] {
        self.files.get_or_init(|| git::files(&self.project.root))
    }
}

impl<'p> Publisher<'p> {
    pub fn new(project: &'p Project) -> Self {
        let generated = Generated::of(&Journal::load(project));
        Self {
            project,
            generated,
            no_effects: Effects::default(),
            files: OnceCell::new(),
            instructions: RefCell::default(),
        }
    }

    pub fn public(&self, own: &Rule) -> PublicRule {
        let mut public =
            PublicRule { rule: own.clone(), left_out: Vec::new(), needs_reading: false, is_typed_advice: false };
        let file = own.spec.source.as_ref().and_then(|source| source.file.as_deref());
        let is_in_the_repository = file.and_then(|file| self.holds(file, &own.text));
        let is_a_pack = |source: &Source| source.pack.is_some() && source.file.is_none() && source.line.is_none();
        public.rule.spec.source.take_if(|source| is_in_the_repository.is_none() && !is_a_pack(source));
        if is_in_the_repository != Some(true) {
            self.sift_settings(&mut public);
            self.sift_text(&mut public);
            self.sift_details(&mut public);
        }
        public.rule.id = self.id_for(own, &public.rule);
        public
    }

    /// The text without the remarks that were said with it. All that may tell the agent what to do is kept.
    pub fn without_remarks(&self, rule: &Rule) -> String {
        let is_typed = self.generated.words_in(&rule.id, &rule.text) == Some(&rule.text) && !rule.is_adopted();
        if is_typed { self.lesson_in(&rule.text) } else { rule.text.clone() }
    }

    pub(crate) fn lesson_in(&self, text: &str) -> String {
        lesson::orders_in(text, self)
    }

    /// The rule's file without its title, if that is not a person's own. Reading a rule skips the title.
    pub(super) fn without_title(&self, rule: &Rule, file: String) -> String {
        let body = front_matter(&file).map_or(file.trim_start(), |(_, body)| body);
        let title = body.lines().next().filter(|line| line.starts_with("# ") && on_one_line(line) != rule.text);
        match title.filter(|title| self.generated.words_in(&rule.id, &on_one_line(title)).is_some()) {
            Some(title) => file.replacen(&format!("{title}\n\n"), "", 1),
            None => file,
        }
    }

    /// The id of `own`, unless it has words that `public` no longer has. An id is often a text's first words.
    pub(super) fn id_for(&self, own: &Rule, public: &Rule) -> String {
        let named = self.check_in(&public.text).map(|check| naming::slug(&check.name));
        let shown =
            terms_of(&format!("no dont {} {}", public.text.replace(['\'', '’'], ""), words_of_check(&public.spec)));
        let typed = terms_of(&own.text);
        let is_shown = |word: &&str| word.chars().all(|c| c.is_ascii_digit()) || terms_of(word).is_subset(&shown);
        let is_harmless = match own.id.split('-').filter(|word| !is_shown(word)).collect::<Vec<_>>()[..] {
            [] => true,
            [word] => is_ordinary(word) && terms_of(word).is_disjoint(&typed),
            _ => false,
        };
        if is_harmless || !self.generated.has_id(&own.id) || named.as_ref() == Some(&own.id) {
            return own.id.clone();
        }
        let label = || public.spec.matchers.first().and_then(matchers::label).map(|own| format!("no {own}"));
        named.or_else(|| label().map(|label| naming::slug(&label))).unwrap_or_else(|| naming::advice(&public.text).id)
    }

    fn check_in(&self, text: &str) -> Option<Check> {
        grammar::read(&Utterance::new(text), Setting::Instruction, self).orders.into_iter().find_map(|own| own.check)
    }

    /// Whether an instruction file has all the words of `text`. `None` if a teammate does not have the file.
    fn holds(&self, file: &str, text: &str) -> Option<bool> {
        let read = || {
            let is_inside =
                Path::new(file).components().all(|part| matches!(part, Component::Normal(name) if name != "~"));
            let is_ignored = || git::run(&self.project.root, &["check-ignore", "--quiet", "--", file]).is_ok();
            let path = self.project.root.join(file);
            let is_shared = is_inside && !file.contains(".local.") && path.is_file() && !is_ignored();
            is_shared.then(|| terms_of(&files::read_text(&path).unwrap_or_default()))
        };
        let mut known = self.instructions.borrow_mut();
        known.entry(file.to_owned()).or_insert_with(read).as_ref().map(|words| terms_of(text).is_subset(words))
    }

    fn sift_text(&self, public: &mut PublicRule) {
        let rule = &mut public.rule;
        let Some(typed) = self.generated.words_in(&rule.id, &rule.text) else { return };
        let names = terms_of(&words_of_check(&rule.spec));
        let sifted = lesson::sift(typed, &|word| is_among(word, &names), self);
        let lesson = if rule.is_advice() {
            (public.is_typed_advice, public.needs_reading) = (true, sifted.may_lack_something);
            if sifted.lesson.is_empty() {
                return;
            }
            sifted.lesson
        } else {
            // What is left must still say what the check does, with its limits.
            let is_on_the_check = |text: &str| terms_of(text).iter().any(|term| term.len() > 2 && names.contains(term));
            let limits_it = |part: &String| is_on_the_check(part) || Utterance::new(part).has(Cue::Qualifier);
            let lacks_a_limit = sifted.may_lack_something && sifted.left_out.iter().any(limits_it);
            let is_whole = sifted.left_out.is_empty();
            let is_enough = is_whole || is_on_the_check(&sifted.lesson) && !lacks_a_limit;
            let says_too_much = !is_whole && self.overstates(&sifted.lesson, rule, lacks_a_limit);
            if says_too_much || !sifted.has_check && (sifted.has_unknown_words || !is_enough) {
                public.left_out.push(typed.to_owned());
                rule.text = in_place_of(&rule.text, typed, &describe::text_of(rule, typed.contains(is_cjk)));
                return;
            }
            sifted.lesson
        };
        rule.text = in_place_of(&rule.text, typed, &lesson);
        public.left_out.extend(sifted.left_out);
    }

    /// Whether `lesson` forbids what the rule lets through, as when the exception was in the words that are left out.
    fn overstates(&self, lesson: &str, rule: &Rule, lacks_a_limit: bool) -> bool {
        let Some(Check { spec, .. }) = self.check_in(lesson) else { return false };
        let said = Rule { spec, ..Rule::default() };
        let is_forbidden = |example: &Example| Trial::of(&said.spec).on_example(example).is_some();
        rule.spec.examples.pass.iter().any(is_forbidden) || lacks_a_limit && !is_twin(&said, rule)
    }

    fn sift_details(&self, public: &mut PublicRule) {
        let mut kept = Vec::new();
        for paragraph in public.rule.details.split("\n\n") {
            let line = on_one_line(paragraph);
            match self.generated.words_in(&public.rule.id, &line) {
                Some(_) => public.left_out.push(line),
                None => kept.push(paragraph),
            }
        }
        public.rule.details = kept.join("\n\n");
    }

    /// An example may be a real call, with a commit message or a file's content in it.
    fn sift_settings(&self, public: &mut PublicRule) {
        let PublicRule { rule: Rule { id, text, spec, .. }, left_out, .. } = public;
        let changes = self.generated.settings(id);
        let is_generated = |has: &dyn Fn(&Spec) -> bool| changes.iter().any(|[old, new]| has(new) && !has(old));
        let check = self.check_in(text).or_else(|| self.check_in(&lesson::sift(text, &|_| false, self).lesson));
        let built_in = check.map(|check| check.spec).unwrap_or_default();

        let mut names = terms_of(&words_of_check(&Spec { instead: None, ..spec.clone() }));
        let is_a_command = |instead: &String| {
            let is_name = |word: &str| word.contains(['/', '.', '_', '(']) || lesson::is_well_known(word);
            let is_in_code = text.contains(&format!("`{instead}`"));
            is_in_code || instead.split(' ').next().is_some_and(is_name) && unknown_words(instead, &names, is_name) <= 1
        };
        left_out.extend(spec.instead.take_if(|instead| {
            let is_own = |other: &Spec| other.instead.as_ref() == Some(instead);
            let is_plain = || lesson::is_in_plain_words(instead, &|word| is_among(word, &names));
            is_generated(&is_own) && !is_own(&built_in) && !is_a_command(instead) && !is_plain()
        }));

        names.extend(terms_of(spec.instead.as_deref().unwrap_or_default()));
        let has = |spec: &Spec, example: &Example| {
            spec.examples.stop.iter().chain(&spec.examples.pass).any(|own| own == example)
        };
        let is_private = |example: &mut Example| {
            let is_known = |word: &str| word.starts_with('-') || lesson::is_well_known(word);
            let unknown = unknown_words(&strings_in(&json!(example)), &names, is_known);
            unknown > 1 && is_generated(&|spec| has(spec, example)) && !has(&built_in, example)
        };
        for list in [&mut spec.examples.stop, &mut spec.examples.pass] {
            left_out.extend(list.extract_if(.., is_private).map(|example| example.summary()));
        }
        left_out.extend(spec.situations.0.extract_if(.., |request| {
            is_generated(&|spec| spec.situations.contains(request))
                && !lesson::is_in_plain_words(request, &|word| is_among(word, &names))
        }));
    }
}

/// How many words of a command or a file are neither in the check nor known. A word that is not even an everyday one
/// counts twice.
fn unknown_words(text: &str, names: &HashSet<String>, is_known: impl Fn(&str) -> bool) -> usize {
    let words = text.split_whitespace().filter(|word| !is_known(word));
    let words = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    let is_unknown = |word: &&str| word.len() > 1 && *word != "example" && !is_among(word, names) && !is_known(word);
    let unknown: HashSet<&str> = words.filter(is_unknown).collect();
    unknown.iter().map(|word| if is_ordinary(word) && !word.starts_with(char::is_uppercase) { 1 } else { 2 }).sum()
}

fn is_among(word: &str, names: &HashSet<String>) -> bool {
    let terms = terms_of(word);
    !terms.is_empty() && terms.is_subset(names)
}

fn words_of_check(spec: &Spec) -> String {
    strings_in(&json!([spec.matchers, spec.remind, spec.before, spec.after, spec.paths, spec.branches, spec.instead]))
}

fn strings_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings_in).collect::<Vec<_>>().join(" "),
        Value::Object(table) => table.values().map(strings_in).collect::<Vec<_>>().join(" "),
        _ => String::new(),
    }
}

/// `typed` lacks its full stop if a person has written on after it.
fn in_place_of(text: &str, typed: &str, lesson: &str) -> String {
    if text == typed { lesson.to_owned() } else { text.replacen(typed, lesson.trim_end_matches(['.', '。']), 1) }
}
