//! Looks a banned phrase up in `idioms.txt`.

use std::sync::LazyLock;

use twiceshy_judge::pattern::{self, Regex};
use twiceshy_store::rules::format::parse_spec;

use super::Check;

const IDIOMS: &str = include_str!("idioms.txt");

fn entries() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    IDIOMS.split("\n== ").skip(1).filter_map(|entry| {
        let (head, yaml) = entry.split_once('\n')?;
        let (id, regex) = head.trim_end().split_once(": ")?;
        Some((id, regex, yaml))
    })
}

/// The first idiom that is one of `phrasings`.
pub(super) fn find(phrasings: &[String]) -> Option<Check> {
    static REGEXES: LazyLock<Vec<Option<Regex>>> = LazyLock::new(|| {
        entries().map(|(_, regex, _)| pattern::regex(&format!(r"\A(?:{regex})\z"), true).ok()).collect()
    });
    entries().zip(REGEXES.iter()).find_map(|((id, _, yaml), regex)| {
        let regex = regex.as_ref()?;
        let found = phrasings.iter().find_map(|phrase| regex.captures(phrase))?;
        let group = found.get(1).map_or("", |group| group.as_str());
        let group = if id.ends_with("-comments") { group.to_uppercase() } else { group.to_owned() };
        Some(Check {
            name: id.replace("%1", &group),
            spec: parse_spec(&format!("action: block\n{}", yaml.replace("%1", &group))).ok()?,
        })
    })
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Rule;

    use super::*;

    #[test]
    fn every_idiom_loads_and_holds_its_examples() {
        for (id, regex, yaml) in entries() {
            pattern::regex(regex, true).unwrap();
            let spec = parse_spec(&format!("action: block\n{}", yaml.replace("%1", "main")))
                .unwrap_or_else(|error| panic!("{id}: {error}"));
            assert!(!spec.examples.stop.is_empty(), "{id}");
            assert_eq!(twiceshy_judge::examples::failures(&Rule { spec, ..Rule::default() }), [""; 0], "{id}");
        }
    }
}
