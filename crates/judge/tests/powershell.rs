//! PowerShell that is broken, cut short or very large. What it means is tested in `cases/powershell.txt`.

use std::path::Path;

use twiceshy_core::effect::Effects;
use twiceshy_core::event::Call;
use twiceshy_judge::{Imagined, PastLimit};

fn effects(script: &str) -> Result<Effects, PastLimit> {
    twiceshy_judge::effects(&Call::powershell(script), Path::new("/project"), &Imagined::at("/project"))
}

#[test]
fn every_piece_of_a_script_has_spans_within_it() {
    let cases = include_str!("cases/powershell.txt").replace('⏎', "\r");
    for script in cases.lines().filter_map(|line| Some(line.rsplit_once("@ps ")?.1.replace('\r', "\r\n"))) {
        for piece in script.char_indices().flat_map(|(at, _)| [&script[..at], &script[at..]]) {
            let Effects { runs, changes, reads, .. } = effects(piece).unwrap();
            let spans = runs.into_iter().map(|run| run.span);
            let spans = spans.chain(changes.into_iter().filter_map(|change| change.span));
            for span in spans.chain(reads.into_iter().filter_map(|read| read.span)) {
                assert!(piece.get(span).is_some(), "{piece}");
            }
        }
    }
}

#[test]
fn deep_nesting_is_past_the_limit() {
    for opener in ["(", "& {", "\"$(", "@{a=", "!", "$a = ", "$a[", "$a.$b.(", "if (1) {", "[int]", "echo (", "return "]
    {
        assert_eq!(effects(&opener.repeat(5000)).err(), Some(PastLimit::Depth), "{opener}");
    }
    for script in ["$a = { & $a }; & $a", "$a = 'iex $a'; iex $a", &"pwsh -c ".repeat(300), &"cmd /c ".repeat(300)] {
        assert_eq!(effects(script).err(), Some(PastLimit::Depth), "{script}");
    }
}

#[test]
fn multiplied_work_is_past_the_limit() {
    let functions: String = (0..30).map(|n| format!("function f{n} {{ f{0}; f{0} }}; ", n + 1)).collect();
    for script in [
        "$a = 'a';".to_owned() + &"$a = $a + $a;".repeat(64),
        "$a = 'a', 'b';".to_owned() + &"$a += $a;".repeat(64),
        functions + "f0",
        format!("'{}' > a;", "a".repeat(100_000)) + &"gc a;".repeat(1000),
        "ls;".repeat(20_001),
        "echo ".to_owned() + &"a".repeat(1 << 20),
    ] {
        assert_eq!(effects(&script).err(), Some(PastLimit::Size), "{}", &script[..40]);
    }
}

#[test]
fn a_here_string_does_not_count_towards_the_size() {
    let script = format!("@'\n{}'@ | Set-Content a.txt", "a line of text\n".repeat(100_000));
    assert_eq!(effects(&script).unwrap().changes.len(), 1);
}
