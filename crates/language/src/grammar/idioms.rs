//! Looks a banned thing up in `data/idioms.txt`.

use twiceshy_core::rule::Spec;
use twiceshy_core::terms::stem;

use super::Check;
use crate::{Cue, Name, Words};

const IDIOMS: &str = include_str!("../../data/idioms.txt");
const BRANCH: &str = "BRANCH";

struct Idiom {
    id: &'static str,
    names: &'static str,
    front_matter: &'static str,
}

fn idioms() -> impl Iterator<Item = Idiom> {
    IDIOMS.split("\n== ").skip(1).filter_map(|entry| {
        let (head, front_matter) = entry.split_once("\n--\n")?;
        let (id, names) = head.split_once('\n')?;
        Some(Idiom { id, names, front_matter })
    })
}

pub(super) fn find(thing: Words) -> Option<Check> {
    // "Never pushed to main" tells what happened.
    if thing.0.first()?.key.ends_with("ed") {
        return None;
    }
    let comparable = |tokens: &[crate::Token]| {
        let words = tokens.iter().flat_map(|token| token.text.split(' '));
        words.filter(|word| *word != "branch" && !"分支".contains(word)).map(generalised).collect::<String>()
    };
    // "Any" is an article and also a type, so the words are tried with and without their articles.
    let wordings =
        [comparable(thing.0), comparable(thing.skip(Cue::Article).0), comparable(&thing.without(&[Cue::Article]))];
    let with_type = thing.after(Cue::Article).map(|rest| comparable(rest.0));
    let is_named = |name: &str| {
        let name: String = name.split(' ').map(generalised).collect();
        wordings.contains(&name) || with_type.as_ref() == Some(&name)
    };
    let idiom = idioms().find(|idiom| idiom.names.lines().any(is_named))?;
    let branch = thing.0.iter().map(|token| token.text).find(|word| Name::Branch.has(word)).unwrap_or_default();
    Some(Check { name: idiom.id.replace(BRANCH, branch), spec: idiom.spec(branch)? })
}

/// The same for a verb's object, which may have a noun such as "statements" beside it.
pub(super) fn of_object(object: Words) -> Option<Check> {
    find(object).or_else(|| find(object.trim(Cue::CodeNoun).trim(Cue::TextNoun)))
}

/// The form in which words are compared: a stem, or the placeholder for a branch or a home directory.
fn generalised(word: &str) -> String {
    if word == BRANCH || Name::Branch.has(word) {
        BRANCH.into()
    } else if word == "HOME" || word.starts_with("/home/") || word.starts_with("/Users/") {
        "HOME".into()
    } else if word.is_ascii() {
        stem(&word.to_lowercase()) + " "
    } else {
        word.to_owned()
    }
}

impl Idiom {
    fn spec(&self, branch: &str) -> Option<Spec> {
        serde_saphyr::from_str(&self.front_matter.replace(BRANCH, branch)).ok()
    }
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Rule;

    use super::*;
    use crate::Utterance;

    #[test]
    fn every_idiom_is_found_by_its_names_and_holds_its_examples() {
        assert_eq!(idioms().count(), IDIOMS.matches("\n== ").count());
        for idiom in idioms() {
            let spec = idiom.spec("main").unwrap_or_else(|| panic!("{}", idiom.id));
            assert!(!spec.examples.stop.is_empty(), "{}", idiom.id);
            assert_eq!(twiceshy_judge::examples::failures(&Rule { spec, ..Rule::default() }), [""; 0], "{}", idiom.id);
            for name in idiom.names.lines().map(|name| name.replace(BRANCH, "main").replace("HOME", "/home/sam")) {
                let found = find(Utterance::new(&name).sentences[0].words()).map(|check| check.name);
                assert_eq!(found, Some(idiom.id.replace(BRANCH, "main")), "{name}");
            }
        }
    }
}
