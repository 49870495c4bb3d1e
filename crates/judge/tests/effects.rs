//! Calls in, effects out.

use std::path::Path;

use twiceshy_core::effect::{Effects, Run};
use twiceshy_core::event::{Call, Op};
use twiceshy_judge::Imagined;

const ROOT: &str = "/project";
const FILES: &[(&str, &str)] = &[
    (".env", "KEY=1"),
    (".env.example", "KEY="),
    ("notes.txt", "Subject\n\nBody\n"),
    ("py/pyvenv.cfg", ""),
    ("web/.env", "KEY=2"),
];

fn effects_of(call: &Call) -> Effects {
    let mut world = Imagined::at(ROOT);
    world.files.extend(FILES.iter().map(|(path, text)| (Path::new(ROOT).join(path), (*text).to_owned())));
    twiceshy_judge::effects(call, Path::new(ROOT), &world).unwrap()
}

fn tool(name: &str, input: &str) -> Call {
    Call { tool: name.into(), op: Op::Other { input: input.into() } }
}

/// Compares what `describe` says of each command line with the text beside it.
#[track_caller]
fn check(describe: impl Fn(&Effects) -> String, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(line, expected)| (line, expected, describe(&effects_of(&Call::shell(line)))));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "command, expected, found: {wrong:#?}");
}

fn joined<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    parts.into_iter().map(|part| part.as_ref().to_owned()).collect::<Vec<_>>().join(" ")
}

fn last(effects: &Effects) -> &Run {
    effects.runs.last().unwrap()
}

fn shown(path: &Path) -> String {
    path.strip_prefix(ROOT).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

fn reads(effects: &Effects) -> String {
    joined(effects.reads.iter().map(|read| shown(&read.path)))
}

#[test]
fn a_run_has_the_variables_that_the_call_sets() {
    check(
        |effects| joined(&last(effects).variables).replace('\\', "/"),
        &[
            ("A=1 B='x y' make", "A=1 B=x y"),
            ("A=1 true; make", ""),
            ("A=1; make", ""),
            ("env A=1 make", "A=1"),
            ("npx cross-env A=1 jest", "A=1"),
            ("export A=1 \"B=2\" && A=3 make", "B=2 A=3"),
            ("A=1; export A; A=2; make", "A=2"),
            ("declare -x A=1; local B=2; make", "A=1"),
            ("set -a; A=1; set +a; B=2; make", "A=1"),
            ("export A=1; unset A; make", ""),
            ("(export A=1); make", ""),
            ("A=1 timeout 5 bash -c 'B=2 make'", "A=1 B=2"),
            ("A=1 B=2 env -u A make", "B=2"),
            ("A=1 env -i B=2 make", "B=2"),
            (".venv/bin/pip list", "VIRTUAL_ENV=/project/.venv"),
            ("py/bin/python -m pip list", "VIRTUAL_ENV=/project/py"),
            ("source any/bin/activate && pip list", "VIRTUAL_ENV=/project/any"),
            (". venv/bin/activate; deactivate; pip list", ""),
            ("/usr/local/bin/pip list", ""),
        ],
    );
    assert_eq!(last(&effects_of(&Call::shell("'.venv/bin/pip' list"))).written, ".venv/bin/pip");
}

#[test]
fn runs_that_the_call_does_not_wait_for_are_in_the_background() {
    check(
        |effects| joined(effects.runs.iter().filter(|run| run.in_background).map(|run| &run.program)),
        &[
            ("a & b", "a"),
            ("a && b 2>&1 &> log", ""),
            ("nohup a > log 2>&1 &", "nohup a"),
            ("(a; b | c) & d", "a b c"),
            ("a & b & wait", ""),
            ("a & b & wait $!", "a"),
            ("(a &); wait", "a"),
            ("bash -c 'a &'", "a"),
            ("setsid a; wait", "a"),
            ("setsid -w a", ""),
            ("tmux new -d 'a'", "a"),
        ],
    );
    let call = Call { tool: "Bash".into(), op: Op::Shell { command: "a".into(), background: true } };
    assert!(matches!(last(&effects_of(&call)), Run { in_background: true, decides_status: false, .. }));
}

#[test]
fn a_run_knows_the_later_stages_of_its_pipeline() {
    let pipes = |Effects { runs, .. }: &Effects| {
        joined(
            runs.iter().flat_map(|run| run.piped_to.iter().map(|&to| format!("{}>{}", run.program, runs[to].program))),
        )
    };
    check(
        pipes,
        &[
            ("a | b | c; d", "a>b a>c b>c"),
            ("a 2>&1 | b 2>&1 |& c", "a>b a>c b>c"),
            ("a && b 2>&1 | c", "b>c"),
            ("a && b | c && d", "b>c"),
            ("a | b && c 2>&1 | d", "a>b c>d"),
            ("time a | sudo b", "time>sudo time>b a>sudo a>b"),
            ("(a && b) 2>&1 | c", "a>c b>c"),
            ("{ a | b; } | c", "a>b a>c b>c"),
            ("a $(b) | c $(d)", "a>c"),
            ("a | xargs head", "a>xargs"),
            ("a | while read f; do head $f; done", "a>read"),
        ],
    );
}

#[test]
fn a_run_has_its_input() {
    check(
        |effects| last(effects).stdin.clone().unwrap_or("?".into()),
        &[
            ("psql <<EOF\nDROP TABLE a;\nEOF", "DROP TABLE a;\n"),
            ("echo a | sudo psql", "a\n"),
            ("psql <<< a", "a\n"),
            ("dump | psql", "?"),
        ],
    );
}

#[test]
fn a_message_is_given_only_when_all_of_it_is_known() {
    let message = |effects: &Effects| match &last(effects).message {
        Some(message) => [&message.subject, &message.body].map(|part| part.as_deref().unwrap_or("-")).join("|"),
        None => "?".into(),
    };
    check(
        message,
        &[
            ("git commit -am 'Cost $5'", "Cost $5|"),
            ("git commit -m a -m b --message=c", "a|b\n\nc"),
            ("git commit -m a --trailer 'Fixes: 1'", "a|Fixes: 1"),
            ("git commit -F notes.txt", "Subject|Body"),
            ("git -C web commit -F ../notes.txt", "Subject|Body"),
            ("git commit -F - <<EOF\na\n\nb\nEOF", "a|b"),
            ("git commit -m \"$(cat <<'EOF'\na $b\n\nc\nEOF\n)\"", "a $b|c"),
            ("M=a; printf '%s\\n' $M > m; git commit -F m", "a|"),
            ("git commit -m \"a $B\"", "?"),
            ("git commit -m\"$B\"", "?"),
            ("git commit -m \"$(cat <<EOF\na ${B}\nEOF\n)\"", "?"),
            ("git commit -m \"$(echo a; date)\"", "?"),
            ("echo $A | git commit -F -", "?"),
            ("date > notes.txt; git commit -F notes.txt", "?"),
            ("echo a >> notes.txt; git commit -F notes.txt", "?"),
            ("git commit -F missing", "?"),
            ("git commit --amend --no-edit", "?"),
            ("git commit --fixup HEAD -m a", "?"),
            ("git stash -m a", "?"),
            ("gh pr create -t a -b b", "a|b"),
            ("gh pr create --title a --body-file - <<< b", "a|b\n"),
            ("gh pr edit 1 --body b", "-|b"),
            ("gh pr create --fill -t a", "?"),
            ("gh pr create -t a -b \"$B\"", "?"),
            ("glab mr create -t a -d b", "a|b"),
        ],
    );
    check(
        |effects| joined(&last(effects).messages),
        &[
            ("gh issue create -t a -b b", "a b"),
            ("gh pr comment 1 -b a", "a"),
            ("gh pr review 1 --comment -b a", "a"),
            ("gh issue close 1 -c a", "a"),
        ],
    );
}

#[test]
fn a_run_acts_in_the_folder_that_its_flags_name() {
    check(
        |effects| last(effects).cwd.as_deref().map_or("?".into(), shown),
        &[
            ("git -C a -C b status", "a/b"),
            ("git --git-dir=/x/.git --work-tree=a status", "a"),
            ("git --git-dir /x/.git status", "/x"),
            ("git commit -C HEAD", ""),
            ("git -C \"$D\" status", "?"),
            ("git -C a status; ls", ""),
            ("npm ci --prefix a", "a"),
            ("pnpm -C a install", "a"),
            ("pnpm --dir=a exec tsc", "a"),
            ("yarn --cwd a install", "a"),
            ("make -Ca", "a"),
            ("env -C a make", "a"),
            ("cargo test --manifest-path a/Cargo.toml", "a"),
            ("uv run --directory a pytest", "a"),
            ("terraform -chdir=a plan", "a"),
        ],
    );
}

#[test]
fn a_read_is_what_shows_a_file_to_the_agent() {
    let showing = [
        "cat .env",
        "cd web && sudo head -n 5 ../.env",
        "grep -A 2 KEY .env",
        "rg -e KEY -g '*.ts' .env",
        "sed -n 1,5p .env",
        "awk -F = '{print $2}' .env",
        "jq --arg a b .a .env",
        "base64 < .env",
        "cat .env | grep KEY | sort",
        "cat .env && make 2>&1 | wc",
        "cat .env 2> /dev/null >&2",
        "echo \"$(<.env)\"",
        "A=$(cat .env); echo $A",
        "while read -r line; do echo \"$line\"; done < .env",
        "cat <(sort .env)",
        "cd web; git show HEAD~1:.env",
        "git log -p -- .env",
        "cat .en?",
        "find . -name .env -exec cat {} +",
    ];
    check(reads, &showing.map(|line| (line, ".env")));
    let hiding = [
        "ls .env; test -f .env; wc -l .env; wc < .env; cp .env a; source .env; node --env-file .env",
        "grep -l KEY .env; grep -c KEY .env; grep -sq KEY .env; rg --files .env",
        "git ls-files | grep .env; grep -r --exclude .env KEY",
        "sed -i s/a/b/ .env",
        "cat .env > a; cat .env | wc -l; cat .env | grep -q KEY",
        "cat > .env <<EOF\na\nEOF",
        "echo a | tee .env",
        "export $(grep -v '^#' .env | xargs); env $(cat .env) make; source <(cat .env)",
        "docker login --password-stdin < .env",
        "git diff --stat .env; git log -- .env; git diff -- ':!.env'",
        "jq -n --arg a b .env",
    ];
    check(reads, &hiding.map(|line| (line, "")));
    check(
        reads,
        &[
            ("cat .env*", ".env .env.example"),
            ("for f in */.env; do cat \"$f\"; done", "web/.env"),
            ("cat web/*", "web/*"),
            ("grep .env .gitignore", ".gitignore"),
            ("diff a b", "a b"),
        ],
    );
}

#[test]
fn the_read_tools_of_agents_read() {
    for (name, input, expected) in [
        ("Read", r#"{"file_path": "/project/web/../.env"}"#, ".env"),
        ("Grep", r#"{"pattern": "a", "path": ".env", "output_mode": "content"}"#, ".env"),
        ("Grep", r#"{"pattern": "a", "glob": ".env*", "output_mode": "content"}"#, ".env .env.example"),
        ("Grep", r#"{"pattern": "a", "path": ".env", "output_mode": "count"}"#, ""),
        ("Grep", r#"{"pattern": ".env"}"#, ""),
        ("Glob", r#"{"pattern": ".env"}"#, ""),
        ("read_file", r#"{"path": "~/.netrc"}"#, "/home/user/.netrc"),
        ("read_many_files", r#"{"include": ["a", "web/.e*"]}"#, "a web/.env"),
        ("mcp__files__read_multiple_files", r#"{"paths": ["a", "b"]}"#, "a b"),
        ("mcp__files__search_files", r#"{"path": "web", "pattern": "a"}"#, ""),
        ("mcp__forge__read_file", r#"{"repo": "a", "path": ".env"}"#, ""),
        ("Read", "not JSON", ""),
    ] {
        assert_eq!(reads(&effects_of(&tool(name, input))), expected, "{name} {input}");
    }
}
