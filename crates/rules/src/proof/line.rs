//! The proof of a check that a model drafted for a line of an instruction file.
//!
//! No mistake has happened, so the evidence is the draft's examples, the good examples of the line's section, and
//! everyday work. All objections are reported at once, because the drafter has few tries.

use std::path::Path;

use twiceshy_core::rule::{Example, FileOp, Language, Matcher, Spec};
use twiceshy_judge::language_of;
use twiceshy_judge::matchers::{is_about_content, is_obligation};
use twiceshy_language::Utterance;

use super::case::{Case, Evidence};
use super::entry::{Catch, Entry, flaw_in};
use super::{alternatives, contradiction, everyday, misses, split_piped_steps};

const MAX_SHOWN: usize = 5;

pub struct Passage<'a> {
    /// The line, with what it needs to stand alone.
    pub line: &'a str,
    /// The section around it.
    pub section: &'a str,
    pub good: &'a [Sample],
}

/// Something that an instruction file shows as the right way.
pub enum Sample {
    Command(String),
    /// `language` is what the code block names, such as `ts` or `python`, and may be empty.
    Code {
        language: String,
        text: String,
    },
}

#[derive(Default)]
pub struct LineProof {
    /// What the drafter has to mend.
    pub failures: Vec<String>,
    /// Why the check needs the user's yes although it does what the drafter meant.
    pub doubt: Option<String>,
    /// The line names something that the check bans.
    pub is_named: bool,
}

pub fn prove_line(spec: &mut Spec, passage: &Passage) -> LineProof {
    if let Err(flaw) = twiceshy_judge::validate_new(&Spec { matchers: Vec::new(), ..spec.clone() }) {
        return LineProof { failures: vec![format!("`{}`: {}", flaw.key, flaw.message)], ..LineProof::default() };
    }
    spec.matchers = spec.matchers.iter().flat_map(alternatives).collect();
    spec.examples.pass.iter_mut().for_each(split_piped_steps);
    let (words, section) = (Utterance::new(passage.line), Utterance::new(passage.section));
    let evidence = Evidence {
        words: &words,
        lesson: "",
        before: &[],
        is_about_those: false,
        accepted: &[],
        earlier: &[],
        root: Path::new(""),
        files: &[],
    };
    let case = Case::new(spec, &evidence);
    let (mut proof, mut entries) = (LineProof::default(), Vec::new());
    for (number, matcher) in (1..).zip(&spec.matchers) {
        let about = |reason: String| format!("entry {number} {reason}");
        if let Some(flaw) = flaw_in(matcher) {
            proof.failures.push(about(format!("is not valid: {flaw}")));
            continue;
        }
        let entry = Entry::new(matcher, spec);
        let caught = everyday_work(&entry);
        proof.failures.extend(contradiction::find(&case, &entry).into_iter().map(about));
        proof.failures.extend(unmeant(&case, &entry, &caught).map(about));
        proof.doubt = proof.doubt.or_else(|| doubt(&case, &entry, &caught, &section));
        entries.push(entry);
    }
    proof.failures.extend(misses::find(&case, &entries, false));
    let is_a_missed_edit = |example: &Example| example.was.is_some() && case.whole.on_example(example).is_none();
    if entries.iter().any(Entry::is_a_pattern) && spec.examples.stop.iter().any(is_a_missed_edit) {
        proof
            .failures
            .push("a pattern stops only what an edit adds, and not a line that matched before and was reworded".into());
    }
    if spec.examples.pass.is_empty() {
        proof.failures.push("a check needs at least one example under `examples.pass`".into());
    }
    if let Some(sample) = stopped_sample(&case.spec_with(&entries), passage.good) {
        proof.failures.push(format!("it stops `{sample}`, which the section shows as the right way"));
    }
    proof.is_named = case.names_one_of(&entries);
    proof
}

/// The first of the samples that the check stops, in a few words.
pub fn stopped_sample(spec: &Spec, samples: &[Sample]) -> Option<String> {
    let in_entry =
        |entry: Entry| samples.iter().find_map(|sample| Some(entry.catch(&as_work(sample, &entry, spec)?)?.in_brief()));
    let bans = spec.matchers.iter().filter(|matcher| !is_obligation(matcher));
    bans.map(|matcher| Entry::new(matcher, spec)).find_map(in_entry)
}

/// A sample of code has no file, so it is put into one that the check is about.
fn as_work(sample: &Sample, entry: &Entry, spec: &Spec) -> Option<Example> {
    match sample {
        Sample::Command(line) => Some(line.as_str().into()),
        // A snippet is no whole file, so it need not have what each file must.
        Sample::Code { .. } if !is_about_content(&entry.matcher) || entry.is_a_convention() => None,
        Sample::Code { language, text } => {
            let is_of_language = |file: &&str| match (language.parse(), language_of(Path::new(file))) {
                (Ok(named), Some(own)) => own == named || (named, own) == (Language::TypeScript, Language::Tsx),
                _ => language.is_empty() || file.ends_with(&format!(".{language}")),
            };
            let mut files = spec.examples.stop.iter().filter_map(|example| example.path.as_deref());
            Some(Example::edit(files.find(is_of_language)?, text))
        }
    }
}

/// An obligation is meant to hold up everyday work until it is met.
fn everyday_work(entry: &Entry) -> Vec<Catch<'static>> {
    if is_obligation(&entry.matcher) {
        return Vec::new();
    }
    // The files that everyday commands create are made up, so a ban on new files is right to stop them.
    let is_about_new_files = match &entry.matcher {
        Matcher::Path(own) => own.on[..] == [FileOp::Create],
        other => matches!(other, Matcher::FileName(_)),
    };
    let work = everyday::work().iter().filter(|example| !is_about_new_files || example.command.is_none());
    work.filter_map(|example| entry.catch(example)).collect()
}

/// The everyday work that the entry stops, and that neither the line names nor the drafter's examples show.
fn unmeant(case: &Case, entry: &Entry, caught: &[Catch]) -> Option<String> {
    let words = case.evidence.words;
    let is_meant = |catch: &&Catch| {
        case.is_like_a_target(entry, catch)
            || if entry.is_a_pattern() { words.mentions(&entry.signature(catch)) } else { case.is_named_alone(entry) }
    };
    let unmeant = caught.iter().filter(|catch| !is_meant(catch)).take(MAX_SHOWN);
    let shown: Vec<String> = unmeant.map(|catch| format!("`{}`", catch.in_brief())).collect();
    (!shown.is_empty()).then(|| {
        format!(
            "also stops everyday work: {}. Narrow it, or add to `examples.stop` those that the line does forbid",
            shown.join(", ")
        )
    })
}

/// An example is only the drafter's word, which is not enough to ban an everyday command.
fn doubt(case: &Case, entry: &Entry, caught: &[Catch], section: &Utterance) -> Option<String> {
    let is_backed = |catch: &&Catch| match &entry.matcher {
        Matcher::Command(own) => {
            let asks_for_it = |part: &String| section.mentions(part.split(' ').next().unwrap_or_default());
            let is_narrow = !own.flags.is_empty() || !own.args.is_empty() || own.input.is_some();
            catch.is_named_in(section)
                || case.has_rival(entry)
                || case.is_named_alone(entry)
                || own.must_have.iter().any(asks_for_it)
                || (is_narrow || entry.is_a_convention()) && entry.is_named_in(section)
        }
        Matcher::Tool(_) => catch.is_named_in(section),
        _ => true,
    };
    let is_sweeping = caught.len() > everyday::work().len() / 10 && !entry.is_a_convention();
    let catch = if is_sweeping { caught.first() } else { caught.iter().find(|catch| !is_backed(catch)) }?;
    Some(format!("it stops everyday work that the line does not name, such as `{}`", catch.in_brief()))
}
