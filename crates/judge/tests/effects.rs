//! Calls in, effects out.

use std::path::Path;

use twiceshy_core::effect::{Effects, Route, Run};
use twiceshy_core::event::{Call, Op};
use twiceshy_judge::Imagined;

const ROOT: &str = "/project";
const PACKAGE: &str = r#"{"scripts": {
    "test": "jest", "preship": "rm -r dist > log", "ship": "npm test && git push || echo no", "loop": "npm run loop"
}}"#;
const SCRIPT: &str = "set -e
MODE=--force
if [ -n \"$DRY\" ]; then MODE=--dry-run; reset; fi
[ -d dist ] && clean
undo() { revert; }
for f in a b; do upload $f; done
cat .env > copy
git push $MODE
";
const FILES: &[(&str, &str)] = &[
    (".env", "KEY=1"),
    (".env.example", "KEY="),
    ("notes.txt", "Subject\n\nBody\n"),
    ("py/pyvenv.cfg", ""),
    ("web/.env", "KEY=2"),
    ("package.json", PACKAGE),
    ("web/package.json", r#"{"scripts": {"ship": "vercel"}}"#),
    ("ship.sh", SCRIPT),
    ("scripts/ship", "#!/bin/sh\ngit push $1\n"),
    ("scripts/tool", "#!/usr/bin/env python3\nimport os\n"),
    ("scripts/again.sh", "scripts/again.sh; scripts/again.sh\n"),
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
            ("cat web/*", "web/package.json"),
            ("cat web/*.md", "web/*.md"),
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
        ("str_replace_editor", r#"{"command": "view", "path": ".env"}"#, ".env"),
        ("str_replace_editor", r#"{"command": "create", "path": ".env"}"#, ""),
        ("Read", "not JSON", ""),
    ] {
        assert_eq!(reads(&effects_of(&tool(name, input))), expected, "{name} {input}");
    }
}

/// Each run that is not on the command line itself, as its route and its words.
fn indirect(effects: &Effects) -> String {
    let runs = effects.runs.iter().filter(|run| run.route != Route::Direct).map(|run| {
        let flags = run.flags.iter().map(|flag| flag.name.as_str());
        format!("{:?} {}", run.route, joined([run.program.as_str()].into_iter().chain(run.words()).chain(flags)))
    });
    runs.collect::<Vec<_>>().join("; ")
}

#[test]
fn a_command_in_a_container_or_on_another_machine_is_remote() {
    check(
        indirect,
        &[
            ("docker exec -itu root -e A=1 web rm -f a", "Remote rm a --force"),
            ("docker compose -f a.yml exec -T db psql", "Remote psql"),
            ("docker run --rm -v a:b -p80:80 --name x node sh -c 'a && b'", "Remote sh a && b -c; Remote a; Remote b"),
            ("docker run --entrypoint make img -k all", "Remote make all -k"),
            ("docker run postgres -c fsync=off", ""),
            ("docker run npm", ""),
            ("kubectl -n a exec pod -c b -- make", "Remote make"),
            ("ssh -p 22 -o A=b host sudo make", "Remote sudo make; Remote make"),
            ("ssh host <<EOF\nmake\nEOF", "Remote make"),
            ("ssh -N -L 1:a:2 host", ""),
            ("ssh -p", ""),
        ],
    );
    let effects =
        effects_of(&Call::shell("cd web; A=1 ssh host 'cd /srv; rm a; cat .env > b; npm i c; npm run ship' > log"));
    assert_eq!(joined(effects.changes.iter().map(|change| shown(&change.path))), "web/log");
    assert!(effects.reads.is_empty() && effects.installs.is_empty());
    assert!(
        matches!(last(&effects), Run { cwd: Some(cwd), variables, .. } if shown(cwd) == "web" && variables.is_empty())
    );
    assert_eq!(last(&effects_of(&Call::shell("docker exec -e A=1 web make"))).variables, ["A=1"]);
}

#[test]
fn the_commands_that_a_script_is_sure_to_run_are_runs() {
    let ship = "Script rm dist --recursive; Script npm test; Script jest; Script git push";
    check(
        indirect,
        &[
            ("npm run ship", ship),
            ("cd src && bun ship", ship),
            ("npm t --silent -- --ci", "Script jest --ci"),
            ("yarn test --ci a", "Script jest a --ci"),
            ("pnpm -C web run ship", "Script vercel"),
            ("pnpm --filter web ship", ""),
            ("bun test", ""),
            ("npm ship", ""),
            ("./ship.sh", "Script set -e; Script cat .env; Script git push $MODE"),
            ("bash scripts/ship -f", "Script git push --force"),
            ("bash -n ship.sh; cat ship.sh; scripts/tool", ""),
            ("curl -o ship.sh a; sh ship.sh", ""),
        ],
    );
    let line = "ls && npm run ship && ./ship.sh";
    let effects = effects_of(&Call::shell(line));
    assert!(effects.changes.is_empty() && effects.reads.is_empty());
    let jest = effects.runs.iter().find(|run| run.program == "jest").unwrap();
    assert_eq!(
        (&line[jest.span.clone()], effects.runs[jest.wrapper.unwrap()].program.as_str()),
        ("npm run ship", "npm")
    );
    assert!(effects_of(&Call::shell("npm run loop; scripts/again.sh")).runs.len() < 100);
}

#[test]
fn an_interpreter_is_seen_through() {
    check(
        |effects| joined(effects.runs.iter().filter(|run| run.route == Route::Direct).map(|run| &run.program)),
        &[
            ("php -d a=1 artisan migrate", "php artisan"),
            ("python3 -u src/manage.py migrate", "python3 manage.py"),
            ("node node_modules/jest/bin/jest.js", "node jest"),
            ("pnpm prisma migrate; yarn workspace web jest", "pnpm prisma yarn jest"),
            ("pnpm add prisma; python -c a b; ruby -ne a b; python - a", "pnpm python ruby python"),
            ("echo 'npm = 1' > a.py; python ./a.py", "echo python a.py"),
        ],
    );
}

#[test]
fn a_request_or_a_tool_does_the_work_of_a_command() {
    check(
        indirect,
        &[
            (
                "gh api repos/a/b/pulls -f title=a -f body=b -F draft=true",
                "Equivalent gh pr create --title --body --draft",
            ),
            ("gh api -X PUT /repos/$REPO/pulls/7/merge -f merge_method=squash", "Equivalent gh pr merge 7 --squash"),
            (
                "gh api repos/{owner}/{repo}/issues/7/comments -F body=@notes.txt",
                "Equivalent gh issue comment 7 --body",
            ),
            ("gh api graphql -f query='mutation { mergePullRequest(input: {}) { a } }'", "Equivalent gh pr merge"),
            (
                "curl https://api.github.com/repos/a/b/issues -d '{\"title\": \"a\"}'",
                "Equivalent gh issue create --title",
            ),
            ("gh api repos/a/b/pulls; gh api repos/a/b/pulls/7/merge; gh api -X GET repos/a/b/pulls -f state=open", ""),
        ],
    );
    for (name, input, expected) in [
        ("mcp__hub__merge_pull_request", r#"{"pullNumber": 7}"#, "Equivalent gh pr merge 7"),
        ("mcp__github__issue_write", r#"{"method": "create", "title": "a"}"#, "Equivalent gh issue create --title"),
        ("mcp__linear__create_issue", r#"{"title": "a"}"#, ""),
        ("mcp__github__push_files", r#"{"branch": "main"}"#, "Equivalent git push origin main"),
        ("mcp__git__git_add", r#"{"files": ["a", "."]}"#, "Equivalent git add a . --all"),
        ("mcp__github__list_pull_requests", "{}", ""),
        ("mcp__ssh__exec", r#"{"command": "make"}"#, "Remote make"),
    ] {
        assert_eq!(indirect(&effects_of(&tool(name, input))), expected, "{name}");
    }
    let message =
        |call: &Call| last(&effects_of(call)).message.clone().map(|own| (own.subject.unwrap(), own.body.unwrap()));
    let known = Some(("a".to_owned(), "b".to_owned()));
    assert_eq!(message(&tool("mcp__github__create_pull_request", r#"{"title": "a", "body": "b"}"#)), known);
    assert_eq!(message(&tool("mcp__git__git_commit", r#"{"message": "a\n\nb"}"#)), known);
    assert_eq!(message(&Call::shell("gh api repos/a/b/pulls -f title=a -f body=b")), known);
    assert_eq!(message(&Call::shell("gh api repos/a/b/pulls -f title=a -f body=\"$B\"")), None);
}

#[test]
fn powershell_has_the_same_effects() {
    let effects = |line: &str| effects_of(&Call::powershell(line));
    let line = "$env:CI = 'é'; Set-Location .\\web; $out = & \"C:\\Program Files\\npm.cmd\" ci 2>$null";
    let npm = last(&effects(line)).clone();
    assert_eq!((npm.program.as_str(), &line[npm.span]), ("npm", "\"C:\\Program Files\\npm.cmd\" ci"));
    assert_eq!((npm.variables, npm.cwd.as_deref().map(shown)), (vec!["CI=é".to_owned()], Some("web".to_owned())));
    assert_eq!(reads(&effects("Get-Content -Path web\\.env")), "web/.env");
    for line in ["git commit -m \"it's`n`nb\"", "git commit `\r\n  -m 'it''s' -m b", "git commit -m @'\nit's\n\nb\n'@"]
    {
        let message = last(&effects(line)).message.clone().unwrap();
        assert_eq!((message.subject.unwrap(), message.body.unwrap()), ("it's".to_owned(), "b".to_owned()), "{line}");
    }
    for line in ["if ($a) { npm ci }", "ls | ForEach-Object { npm ci }", "try { npm ci } catch { }"] {
        assert!(effects(line).runs.iter().any(|run| run.program == "npm"), "{line}");
    }
    for line in
        ["<# a\nnpm ci #> ls", "ls # it's; npm ci", "echo \"a`\"; npm ci\"", "echo 'unclosed; npm ci", "@'", "$é"]
    {
        assert!(effects(line).runs.iter().all(|run| run.program != "npm"), "{line}");
    }
}
