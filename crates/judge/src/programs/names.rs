//! Which program a name means, and which of a command's words are its subcommand.

use twiceshy_core::effect::{Route, Run};

use crate::data::programs::{
    EXECUTABLE_SUFFIXES, GNU_PROGRAMS, LAST_SUBCOMMANDS, NUMBERED_PROGRAMS, PROGRAM_ALIASES, TWINS,
};

/// `/usr/bin/NPM.cmd` and `npm@10` are `npm`.
pub(crate) fn program_name(written: &str) -> String {
    let name = written.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or_default();
    // `node_modules/jest/bin/jest.js` is `jest`.
    let name =
        if written.contains("node_modules/") { name.trim_end_matches(".js").trim_end_matches(".mjs") } else { name };
    EXECUTABLE_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name).to_owned()
}

/// The program without its version or alias: `pip3.12` is `pip`, and `egrep` is `grep`.
pub fn family(program: &str) -> &str {
    let bare = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let bare = if bare.len() < 2 || NUMBERED_PROGRAMS.has(program) { program } else { bare };
    let bare = without_gnu_prefix(bare);
    PROGRAM_ALIASES.iter().find(|(alias, _)| *alias == bare).map_or(bare, |(_, family)| family)
}

/// `gsed` is `sed`.
pub(crate) fn without_gnu_prefix(program: &str) -> &str {
    // Git is too common to pay for a search.
    program.strip_prefix('g').filter(|&name| name != "it" && GNU_PROGRAMS.has(name)).unwrap_or(program)
}

/// Whether a rule that names `wanted` means `program`. `python3` means `python3.12`, but not `python`.
pub(crate) fn is_program(program: &str, wanted: &str) -> bool {
    family(program) == wanted
        || program
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && family(program) == family(wanted))
}

/// How many operands the subcommand takes up, if the run starts with it. `*` stands for any one word.
pub(crate) fn subcommand_length<'a>(run: &Run, subcommand: impl Iterator<Item = &'a str>) -> Option<usize> {
    let mut at = 0;
    for word in subcommand {
        // The value of an unknown flag may stand before the word.
        while run.operands.get(at).is_some_and(|operand| operand.maybe_value && operand.text != word) {
            at += 1;
        }
        let operand = run.operands.get(at)?;
        if word != "*" && operand.text != word {
            return None;
        }
        at += 1;
    }
    (!only_names_twin(run, at)).then_some(at)
}

/// `docker-compose up` does the same as `docker compose up`, but a rule on all of `docker compose` is about that name.
fn only_names_twin(run: &Run, subcommand_length: usize) -> bool {
    let is_its_name = |other: &str| other.split(' ').eq([run.program.as_str()].into_iter().chain(run.words().take(1)));
    run.route == Route::Equivalent
        && subcommand_length == 1
        && TWINS.iter().any(|(command, other)| !command.contains(' ') && is_its_name(other))
}

/// How many of the words that a rule gives as a subcommand really are one. The rest are arguments.
pub(crate) fn subcommand_words(words: &[String]) -> usize {
    words.iter().position(|word| LAST_SUBCOMMANDS.has(word)).map_or(words.len(), |last| last + 1)
}
