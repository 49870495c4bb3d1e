//! Masks what a shell command writes into a file of secrets, and leaves the rest of the command as it is.
//!
//! The judge's parser says what a file would hold, but not where in the command that stands, and only if all of it is
//! known. This is a rougher reading, which also has to cope with a command that was cut short.

use std::collections::HashSet;
use std::ops::Range;

use crate::MASK;
use crate::secret_files::{diff_without_them, is_private_file, names_private_file};

/// How far scripts inside quotes and heredocs are followed.
const MAX_DEPTH: usize = 3;
/// Their operands are what they put out.
const PRINTERS: [&str; 4] = ["echo", "printf", "write-output", "print"];
/// They write to a file that they name.
const WRITERS: [&str; 5] = ["tee", "sponge", "dd", "out-file", "tee-object"];
/// Their other operands are a script or a value for the file that they name.
const EDITORS: [&str; 7] = ["sed", "gsed", "perl", "sd", "yq", "jq", "dotenv"];
/// PowerShell's cmdlets, aliases and .NET methods that do the same.
const SETTERS: [&str; 10] = [
    "set-content",
    "add-content",
    "sc",
    "ac",
    "new-item",
    "ni",
    "writealltext",
    "writealllines",
    "appendalltext",
    "appendalllines",
];

#[derive(Default)]
struct Pipeline {
    words: Vec<Range<usize>>,
    heredocs: Vec<Range<usize>>,
}

pub(super) fn without_file_contents(command: &str) -> String {
    masked(command, MAX_DEPTH)
}

fn masked(script: &str, depth: usize) -> String {
    if depth == 0 || !names_private_file(script) {
        return script.to_owned();
    }
    let (mut changes, mut is_in_group) = (Vec::new(), false);
    // The variables that go into such a file. PowerShell's usual way is `$text = '…'; Set-Content .env $text`.
    let mut written_variables = HashSet::new();
    // In `{ a; b; } > .env`, the file is named last.
    for Pipeline { words, heredocs } in pipelines(script).into_iter().rev() {
        let texts: Vec<&str> = words.iter().map(|word| &script[word.clone()]).collect();
        let is_assigned = matches!(texts[..], [name, "=" | "+=", ..] if written_variables.contains(name));
        let writes = is_in_group || is_assigned || writes_private_file(&texts);
        written_variables.extend(texts.iter().copied().filter(|word| writes && word.starts_with('$')));
        is_in_group |= writes && texts.iter().any(|word| ["}", ")", "done", "fi"].contains(word));
        is_in_group &= !texts.iter().any(|word| ["{", "(", "for", "while", "if"].contains(word));
        for (word, is_content) in words.iter().zip(contents(&texts)) {
            let inner = inside_quotes(script, word);
            if writes && is_content {
                changes.push((inner, MASK.to_owned()));
            } else if inner != *word && script[inner.clone()].contains([' ', '(']) {
                changes.push((inner.clone(), embedded(&script[inner], depth)));
            }
        }
        let body =
            |range: &Range<usize>| if writes { format!("{MASK}\n") } else { embedded(&script[range.clone()], depth) };
        changes.extend(heredocs.iter().filter(|range| !range.is_empty()).map(|range| (range.clone(), body(range))));
    }
    changes.sort_by_key(|(range, _)| range.start);
    let (mut out, mut copied) = (String::new(), 0);
    for (range, text) in changes {
        out.extend([&script[copied..range.start], &text]);
        copied = range.end;
    }
    out + &script[copied..]
}

/// Text that a command hands on may be a patch, a script for a shell, or a program in another language.
fn embedded(text: &str, depth: usize) -> String {
    if !names_private_file(text) {
        return text.to_owned();
    }
    let text = masked(&diff_without_them(text), depth - 1);
    // Without quotes, `event.key` is no file.
    let names_file = text.split(['"', '\'']).any(is_private);
    if !names_file || !["write", "append"].iter().any(|verb| text.contains(verb)) {
        return text;
    }
    let mut pieces = text.split('=');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = out.bytes().rev().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
        let value = piece.find(['\n', '\\', '"', '\'', '`']).unwrap_or(piece.len());
        out.extend(if name > 1 && value > 0 { ["=", MASK, &piece[value..]] } else { ["=", "", piece] });
    }
    out
}

fn program_in(word: &str) -> String {
    word.rsplit(['/', ':']).next().unwrap_or(word).to_ascii_lowercase()
}

fn is_editor(program: &str) -> bool {
    EDITORS.contains(&program) || SETTERS.contains(&program)
}

fn is_private(word: &str) -> bool {
    !word.contains([' ', '\n', '(']) && is_private_file(word.trim_start_matches("of=").trim_matches(['"', '\'', '\\']))
}

fn writes_private_file(words: &[&str]) -> bool {
    let is_writer = |word: &&str| WRITERS.contains(&&*program_in(word)) || is_editor(&program_in(word));
    let stage_writes = |stage: &[&str]| stage.iter().any(is_writer) && stage.iter().any(|word| is_private(word));
    let changes_nothing = |stage: &[&str]| {
        let only_reads = stage.iter().any(|word| ["sed", "gsed", "perl", "yq", "jq"].contains(word));
        only_reads && !stage.iter().any(|word| word.starts_with('-') && word.contains('i'))
    };
    words.windows(2).any(|pair| pair[0].starts_with('>') && is_private(pair[1]))
        || words.split(|word| *word == "|").any(|stage| stage_writes(stage) && !changes_nothing(stage))
}

/// For each word, whether it is text that the pipeline puts out.
fn contents<'w>(words: &[&'w str]) -> Vec<bool> {
    let (mut is_operand, mut previous) = (false, "");
    let is_content = |&word: &&'w str| {
        let is_operator = word.starts_with(['|', '<', '>', '(', ')', '{', '}']);
        let is_target = previous.starts_with(['>', '<']) && previous != "<<<";
        let is_flag = word.starts_with('-') && !word.starts_with("---") && !word.contains('=');
        // PowerShell pipes or assigns bare strings, and replaces with them.
        let is_string = word.trim_start_matches('@').starts_with(['"', '\'']);
        let is_bare = is_string && ["", "=", "+=", ",", "(", "+", "-replace"].contains(&previous);
        let is_given = is_operand || previous == "<<<" || is_bare;
        let is_content = is_given && !is_operator && !is_target && !is_flag && !is_private(word) && word.len() > 2;
        let program = program_in(word);
        is_operand = word != "|" && (is_operand || PRINTERS.contains(&&*program) || is_editor(&program));
        previous = word;
        is_content
    };
    words.iter().map(is_content).collect()
}

fn inside_quotes(script: &str, word: &Range<usize>) -> Range<usize> {
    match script[word.clone()].as_bytes() {
        [b'@', b'"' | b'\'', b'\r' | b'\n', .., b'\n', _, b'@'] => {
            let body = &script[word.start + 2..word.end - 2];
            let start = word.start + 2 + body.len() - body.trim_start().len();
            start..start + body.trim().len()
        }
        [first @ (b'"' | b'\''), .., last] if first == last => word.start + 1..word.end - 1,
        _ => word.clone(),
    }
}

/// Each operator but those that end a pipeline is a word of its own.
fn pipelines(script: &str) -> Vec<Pipeline> {
    let (bytes, mut all, mut at) = (script.as_bytes(), vec![Pipeline::default()], 0);
    // The delimiters of the heredocs that start on this line, each with its pipeline.
    let mut opened: Vec<(usize, &str)> = Vec::new();
    while at < bytes.len() {
        let current = all.len() - 1;
        let last_word = all[current].words.last().map_or("", |word| &script[word.clone()]);
        let length = match bytes[at..] {
            [b' ' | b'\t' | b'\r', ..] => {
                at += 1;
                continue;
            }
            [b'\\' | b'`', b'\n', ..] | [b'`', b'\r', b'\n', ..] => {
                at += 2 + usize::from(bytes[at + 1] == b'\r');
                continue;
            }
            [b'\n' | b';', ..] | [b'&', b'&' | b' ', ..] | [b'|', b'|', ..] => {
                let ends_line = bytes[at] == b'\n';
                at += 1 + usize::from(matches!(bytes[at], b'&' | b'|'));
                for (owner, delimiter) in opened.extract_if(.., |_| ends_line) {
                    let lines = script[at..].split_inclusive('\n');
                    let body = at..at + lines.take_while(|line| line.trim() != delimiter).map(str::len).sum::<usize>();
                    at = script[body.end..].find('\n').map_or(script.len(), |end| body.end + end + 1);
                    all[owner].heredocs.push(body);
                }
                if last_word != "|" {
                    all.push(Pipeline::default());
                }
                continue;
            }
            [b'#', ..] => {
                at += script[at..].find('\n').unwrap_or(script.len() - at);
                continue;
            }
            [b'<', b'<', b'<' | b'-', ..] => 3,
            [b'<', b'<', ..] | [b'>', b'>' | b'|' | b'&', ..] => 2,
            [b'<' | b'>' | b'|' | b'(' | b')' | b'&' | b',', ..] => 1,
            [b'@', quote @ (b'"' | b'\''), b'\r' | b'\n', ..] => {
                let closer = if quote == b'"' { "\n\"@" } else { "\n'@" };
                script[at..].find(closer).map_or(script.len() - at, |end| end + closer.len())
            }
            _ => word_length(&bytes[at..]),
        };
        if matches!(last_word, "<<" | "<<-") {
            opened.push((current, script[at..at + length].trim_matches(['"', '\'', '\\'])));
        }
        all[current].words.push(at..at + length);
        at += length;
    }
    all
}

fn word_length(bytes: &[u8]) -> usize {
    let (mut quote, mut depth, mut at) = (None, 0, 0);
    while let Some(&byte) = bytes.get(at) {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None | Some(b'"'), b'\\') if bytes.get(at + 1).is_some_and(u8::is_ascii) => at += 1,
            (Some(_), _) => {}
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'(') if depth > 0 || bytes[..at].ends_with(b"$") => depth += 1,
            (None, b')') if depth > 0 => depth -= 1,
            (None, _) if depth == 0 && b" \t\r\n;&|<>()".contains(&byte) => break,
            (None, b',') if depth == 0 && matches!(bytes[..at], [.., b'"' | b'\'']) => break,
            (None, _) => {}
        }
        at += 1;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::without_file_contents;

    #[test]
    fn only_what_goes_into_a_file_of_secrets_is_masked() {
        // What stands between « and » is masked.
        for case in [
            "echo «SHOP=inner» >> .env && echo done",
            "echo -n \"«SHOP=$A inner»\">api/.env; npm start",
            "printf '«%s\\n»' '«SHOP=inner»' | sudo tee -a /srv/.env.local > /dev/null",
            "cat > .env <<'EOF' && ls\n«SHOP=inner\nB=it's»\nEOF\ncat > a.txt <<EOF\nplain\nEOF",
            "cat <<-EOF | tee \"$HOME/.netrc\"\n«\tinner»\n\tEOF",
            "echo one; { echo «A=inner»; echo «B=inner»; } > .env",
            "sed -i '' '«s/^SHOP=.*/SHOP=inner/»' .env",
            "tee .env <<< '«SHOP=inner»'",
            "ssh box \"echo '«SHOP=inner»' >> .env\"",
            "bash <<EOF\ncd app\necho «SHOP=inner» > .env\nEOF",
            "python3 -c \"open('.env', 'a').write('SHOP=«inner»\\n')\"",
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: .env\n+«shop=inner\n+b=2»\n*** End Patch\nEOF",
            "Add-Content -Path .env -Value '«SHOP=inner»'",
            "@'\n«SHOP=it's\nB=inner»\n'@ | Set-Content .\\api\\.env; ls",
            "$text = @\"\r\n«SHOP=\"inner\"»\r\n\"@\r\n$other = 'plain'\r\nSet-Content `\r\n .env «$text»",
            "'«A=inner»', '«B=inner»' | Out-File .env",
            "New-Item .env -Value '«SHOP=inner»'",
            "[IO.File]::WriteAllText(\"$PWD\\.env\",'«SHOP=inner»')",
            "(Get-Content .env) -replace '«SHOP=.*»', '«SHOP=inner»' | Set-Content .env",
            "echo PORT=3000 >> .env.example",
            "echo .env >> .gitignore",
            "cat > a.js <<EOF\nconst MAX=3; write(event.key);\nEOF",
            "cp .env.example .env && echo copied; grep SHOP .env | sed 's/=.*//' 2>&1",
            "git commit -m \"Read .env at start\"",
        ] {
            let parts = || case.split(['«', '»']);
            let expected: String = parts()
                .zip([false, true].iter().cycle())
                .map(|(part, is)| if *is { "[redacted]" } else { part })
                .collect();
            assert_eq!(without_file_contents(&parts().collect::<String>()), expected);
            assert_eq!(without_file_contents(&expected), expected);
            for (at, _) in case.char_indices() {
                assert!(without_file_contents(&case[..at]).len() < 2 * case.len());
            }
        }
    }
}
