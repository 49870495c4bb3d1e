//! twiceshy's own skill, which has an agent do the open jobs and go through the proposals.
//!
//! Every client gets the same text, so clients may share a folder of skills. The file's last line holds a digest of the
//! rest. A file that does not match it is the user's, and is neither replaced nor removed.

use std::path::{Path, PathBuf};

use twiceshy_core::text::digest;

use crate::settings::{Purpose, Settings};

/// The Claude Code plugin carries this same file.
const TEXT: &str = include_str!("../../../plugin/skills/twiceshy/SKILL.md");
const MARK: &str = "<!-- Installed by twiceshy, which updates and removes this file unless you edit it. ";
/// What `init` tells the agent that it starts. `machine_openings.txt` keeps it from counting as the user's words.
pub(crate) const STARTED_BY_INIT: &str = "Started by `twiceshy init`, where the user has agreed to the cost.";
/// The tools that the skill calls, none of which can loosen a rule.
pub(crate) fn allowed_tools() -> &'static str {
    TEXT.lines().find_map(|line| line.strip_prefix("allowed-tools: ")).unwrap_or_default()
}

/// The skill's file in a folder of skills.
pub fn file_in(folder: &Path) -> PathBuf {
    folder.join("twiceshy/SKILL.md")
}

pub fn settings(folder: &Path) -> Settings {
    Settings {
        purpose: Purpose::Skill,
        path: file_in(folder),
        install: |text, _| Ok(text.filter(|text| !is_unedited(text)).map_or_else(|| marked(TEXT), str::to_owned)),
        uninstall: |text| Ok((!is_unedited(text)).then(|| text.to_owned())),
    }
}

pub fn is_own_or_edited(text: &str) -> bool {
    text.contains(MARK)
}

/// Whether some version of twiceshy wrote exactly this.
pub fn is_unedited(text: &str) -> bool {
    text.rsplit_once(&format!("\n{MARK}")).is_some_and(|(body, _)| marked(body) == text)
}

fn marked(body: &str) -> String {
    format!("{body}\n{MARK}{} -->\n", digest(body))
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::Author;

    use super::*;
    use crate::decoding::typed_text;

    #[test]
    fn an_older_text_is_replaced_and_an_edited_one_is_kept() {
        let Settings { install, uninstall, .. } = settings(Path::new("skills"));
        let older = marked("---\nname: twiceshy\n---\nOlder.\n");
        assert_eq!(install(Some(&older), Path::new("")).unwrap(), marked(TEXT));
        assert_eq!(uninstall(&older).unwrap(), None);
        for own in [older.replace("Older", "Mine"), format!("{older}More."), "twiceshy".into(), String::new()] {
            assert_eq!(install(Some(&own), Path::new("")).unwrap(), own);
            assert_eq!(uninstall(&own).unwrap(), Some(own));
        }
    }

    #[test]
    fn no_opening_prompt_counts_as_the_users_words() {
        for command in crate::ADAPTERS.iter().filter_map(|adapter| adapter.start_on_skill()) {
            let mut arguments = command.get_args().filter_map(|argument| argument.to_str());
            let prompt = arguments.find(|argument| argument.contains(STARTED_BY_INIT)).unwrap();
            assert_eq!(typed_text::prompt(prompt, Author::Person).author, Author::Machine, "{prompt}");
        }
    }
}
