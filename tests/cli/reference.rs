//! Every command, found through the help.

use crate::scratch::Scratch;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");

/// Each command with its help.
pub(crate) fn commands(scratch: &Scratch, path: &[&str]) -> Vec<(Vec<String>, String)> {
    let help = scratch.ok(&[path, &["--help"]].concat());
    let is_list_of_commands =
        |block: &&str| block.lines().next().is_some_and(|title| title.ends_with(':') && title.contains("ommands"));
    let rows = help.split("\n\n").filter(is_list_of_commands).flat_map(|block| block.lines().skip(1));
    let listed = rows.filter_map(|row| row.split_whitespace().next());
    let below: Vec<_> =
        listed.filter(|name| *name != "help").flat_map(|name| commands(scratch, &[path, &[name]].concat())).collect();
    [(path.iter().map(|&word| word.to_owned()).collect(), help)].into_iter().chain(below).collect()
}

#[test]
fn the_command_reference_is_current() {
    let section = |(path, help): (Vec<String>, String)| {
        let lines: Vec<&str> = help
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.contains("Print help") && !line.contains("Print this message"))
            .collect();
        let text = lines.join("\n");
        format!(
            "\n## {}\n\n```text\n{}\n```\n",
            format!("twiceshy {}", path.join(" ")).trim_end(),
            text.trim_end_matches("\nOptions:").trim_end()
        )
    };
    let sections: String = commands(&Scratch::new(), &[]).into_iter().map(section).collect();
    let reference = format!(
        "# Commands\n\nGenerated from `--help`. \
         A command exits with 2 on an error, and with 1 where its line says so.\n{sections}"
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(FILE, &reference).unwrap();
    }
    assert!(
        std::fs::read_to_string(FILE).unwrap() == reference,
        "docs/commands.md is stale: run `UPDATE_DOCS=1 cargo test --workspace is_current`"
    );
}

#[test]
fn an_unknown_flag_is_an_error_everywhere_but_in_the_hook() {
    let scratch = Scratch::new();
    for (path, _) in commands(&scratch, &[]) {
        let arguments: Vec<&str> = path.iter().map(String::as_str).chain(["--no-such-flag"]).collect();
        assert_eq!(scratch.run(&arguments).code, if arguments[0] == "hook" { 0 } else { 2 }, "{arguments:?}");
    }
    assert!(scratch.ok(&["completions", "zsh"]).contains("--with-skills"));
}
