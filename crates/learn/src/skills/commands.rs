//! Reads a recorded command line as text: where its simple commands stand, and what each of them does.
//!
//! This runs for every call of a history, so it does without the judge's parser. No verdict depends on it.

use std::ops::Range;

use twiceshy_core::text::listed;

use crate::study::procedures::words;

/// Commands that change nothing.
const LOOKING: &str = include_str!("words/looking.txt");
/// Commands that any task may need, and that an agent knows without a skill.
const EVERYDAY: &str = include_str!("words/everyday.txt");
/// A command with one of these in its name builds or checks the code.
const CHECKING: &str = include_str!("words/checking.txt");
/// Words in front of the program.
const PREFIXES: &str = "do then sudo time env nohup npx bunx";
const MAX_NAME_WORDS: usize = 3;

/// How much a command tells about the task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Looks,
    Everyday,
    Checks,
    /// It sets a task apart from ordinary coding, as `gh pr create` or `npm publish` does.
    Telling,
}

/// A program with its subcommands.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Act {
    pub name: String,
    pub role: Role,
}

/// Where the simple commands stand, without the operators between them. The last one has any heredoc whole.
pub(super) fn pieces(line: &str) -> Vec<Range<usize>> {
    let (bytes, mut ranges, mut start, mut at, mut quote) = (line.as_bytes(), Vec::new(), 0, 0, None);
    while at < bytes.len() {
        match (quote, bytes[at]) {
            (None | Some(b'"'), b'\\') => at += 1,
            (Some(open), byte) if open == byte => quote = None,
            (None, byte @ (b'"' | b'\'')) => quote = Some(byte),
            (None, b'<') if bytes[at..].starts_with(b"<<") => break,
            (None, b'&') if bytes[..at].ends_with(b">") || bytes[at..].starts_with(b"&>") => {}
            (None, b'&' | b'|' | b';' | b'\n') => {
                ranges.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    ranges.push(start..line.len());
    let trimmed = |range: Range<usize>| {
        let text = &line[range.clone()];
        range.end - text.trim_start().len()..range.start + text.trim_end().len()
    };
    ranges.into_iter().map(trimmed).filter(|range| range.start < range.end).collect()
}

pub(super) fn acts(line: &str) -> impl Iterator<Item = Act> {
    pieces(line).into_iter().filter_map(|piece| act_of(&line[piece]))
}

pub(crate) fn only_looks(line: &str) -> bool {
    acts(line).all(|act| act.role == Role::Looks)
}

/// The line without the `2>&1 | tail -5` with which an agent shortens the output, differently each time.
pub(crate) fn without_filter(line: &str) -> &str {
    let mut line = line.trim();
    while let Some(last) = pieces(line).pop()
        && let Some(before) = line[..last.start].trim_end().strip_suffix('|').filter(|before| !before.ends_with('|'))
        && words(&line[last.clone()]).first().is_some_and(|program| listed("head tail", program))
        && !line[last].contains('>')
    {
        line = before.trim_end();
    }
    line.strip_suffix(" 2>&1").unwrap_or(line)
}

fn act_of(command: &str) -> Option<Act> {
    let all = words(command.lines().next()?.trim_start_matches(['(', '{', '!', '\\']).trim_end_matches([')', '}']));
    let mut rest = all.iter().copied().skip_while(|word| word.contains('=') || listed(PREFIXES, word)).peekable();
    let mut program = rest.next().filter(|word| !word.starts_with('#'))?;
    // A script is known by its own name, however it is started.
    if let Some(script) = rest.next_if(|word| listed("bash sh python python3 node", program) && word.contains('.')) {
        program = script;
    }
    let program = program.trim_matches(['"', '\'']).rsplit('/').next()?;
    while program == "git" && rest.next_if(|word| matches!(*word, "-C" | "-c")).is_some() {
        rest.next();
    }
    let is_subcommand =
        |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || "-_:".contains(c)) && !word.starts_with('-');
    let subcommands = rest
        .filter(|word| !matches!(*word, "--no-pager" | "-m") && (*word != "run" || program == "gh"))
        .take_while(is_subcommand);
    let length = if program == "git" && !all.contains(&"worktree") { 2 } else { MAX_NAME_WORDS };
    let name: Vec<&str> = [program].into_iter().chain(subcommands).take(length).collect();
    let is_in = |list: &str| {
        (1..=name.len()).any(|words| list.lines().any(|entry| entry.split(' ').eq(name[..words].iter().copied())))
    };
    let role = if is_in(LOOKING) {
        let writes = all.iter().any(|word| word.starts_with('>') || (program == "sed" && word.starts_with("-i")));
        if writes { Role::Everyday } else { Role::Looks }
    } else if is_in(EVERYDAY) {
        Role::Everyday
    } else if name.iter().flat_map(|word| word.split(['-', '_', ':', '.'])).any(|part| listed(CHECKING, part)) {
        Role::Checks
    } else {
        Role::Telling
    };
    Some(Act { name: name.join(" "), role })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_filter_at_the_end_is_dropped() {
        let lines = ["make 2>&1 | tail -9 | head", "make || tail log", "make | tail > log", "echo 'a | tail'"];
        assert_eq!(lines.map(without_filter), ["make", lines[1], lines[2], lines[3]]);
    }

    #[test]
    fn each_command_of_a_line_has_a_name_and_a_role() {
        for (line, expected) in [
            ("cd web && CI=1 npm run test:unit 2>&1 | tail -5", "cd web Looks, npm test:unit Checks, tail Looks"),
            ("git -C . commit -m \"a; b\"\ngh pr create --fill", "git commit Everyday, gh pr create Telling"),
            ("bash ./scripts/deploy.sh; git rebase main", "deploy.sh Telling, git rebase Telling"),
            ("cat <<EOF > a\nit's; rm x\nEOF", "cat Everyday"),
        ] {
            let found: Vec<String> = acts(line).map(|act| format!("{} {:?}", act.name, act.role)).collect();
            assert_eq!(found.join(", "), expected);
        }
    }
}
