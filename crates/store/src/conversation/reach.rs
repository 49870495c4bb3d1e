//! Which files a call can change, and how sure it is that a change made while it ran is its own.

use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::effect::{Change, Content, Effects, Route, Run};
use twiceshy_core::event::{Call, Op};
use twiceshy_core::rule::Task;
use twiceshy_core::verdict::Verdict;
use twiceshy_judge::paths::is_windows_path;
use twiceshy_judge::programs::{family, performs};
use twiceshy_judge::{Case, World, absolute, effects};

use super::turn_changes::Author;

const COMMANDS: &str = include_str!("../../data/reach.txt");
/// During a longer call, a person may well save a file. A call's time includes the wait for their permission.
const SHORT_CALL: Millis = 10_000;
/// The same for a call that also runs checks, which are what takes the time.
const SHORT_CALL_WITH_CHECKS: Millis = 2000;

#[derive(Clone, Debug, Default)]
pub(super) struct Reach {
    /// Files and folders that the call says it changes.
    pub named: Vec<PathBuf>,
    case: Case,
    /// Whose a change to those is. It is nobody's if the hook has judged the new text already.
    pub of_named: Author,
    /// Whose a change to any other file is.
    pub elsewhere: Author,
    /// If the call takes longer, changes elsewhere are in doubt.
    pub short_for: Millis,
    /// It may give files new times, or commit them.
    pub touches_files: bool,
    pub is_in_background: bool,
}

/// What one program does, as the headings of `reach.txt` have it.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Looks,
    Brings,
    WritesOperands,
    Rearranges,
    Checks,
    Unknown,
}

impl Reach {
    pub(super) fn of(call: &Call, cwd: &Path, world: &dyn World) -> Self {
        let placed = |path: &Path| {
            let path = absolute(cwd, path);
            from_the_root(&path, world).unwrap_or(path)
        };
        let edit = |named| Self { named, case: world.case(), ..Self::default() };
        match &call.op {
            Op::Shell { command, background } => match effects(call, cwd, world) {
                Ok(effects) => Self::of_shell(command, *background, &effects, world),
                Err(_) => Self { elsewhere: Author::Unsure, touches_files: true, ..Self::default() },
            },
            Op::Other { input } if call.tool.starts_with("mcp") => Self::of_mcp(&call.tool, input, cwd, world),
            Op::Patch { files } => edit(files.iter().map(|file| placed(&file.path)).collect()),
            _ => edit(call.path().map(placed).into_iter().collect()),
        }
    }

    /// The same for a call that has just been judged.
    pub(super) fn of_judged(call: &Call, verdict: &Verdict, cwd: &Path, world: &dyn World) -> Self {
        match &call.op {
            Op::Shell { command, background } if verdict.unjudged.is_none() => {
                Self::of_shell(command, *background, &verdict.effects, world)
            }
            _ => Self::of(call, cwd, world),
        }
    }

    /// The most that the call can be blamed for.
    pub(super) fn strongest(&self) -> Author {
        if self.named.is_empty() { self.elsewhere } else { self.elsewhere.max(self.of_named) }
    }

    pub(super) fn names(&self, path: &Path) -> bool {
        self.named.iter().any(|named| self.case.below(named, path).is_some())
    }

    fn of_shell(command: &str, background: bool, effects: &Effects, world: &dyn World) -> Self {
        let parts = parts(effects);
        let has = |part| parts.contains(&part);
        let is_in_background = background || effects.runs.iter().any(|run| run.in_background);
        let is_opaque = has(Part::Unknown) || redirects_to_a_variable(command);
        let elsewhere = match (is_opaque, has(Part::Brings)) {
            (true, false) if !is_in_background => Author::Agent,
            (true, _) => Author::Unsure,
            (false, false) if has(Part::Checks) => Author::Unsure,
            (false, _) => Author::Other,
        };
        let changes: Vec<&Change> = effects.changes.iter().filter(|own| world.inside(&own.path).is_some()).collect();
        let of_named = if is_opaque || has(Part::Checks) || has(Part::Brings) {
            elsewhere
        } else if changes.iter().all(|change| is_foreseen(change)) {
            Author::Other
        } else if is_in_background {
            Author::Unsure
        } else {
            Author::Agent
        };
        Self {
            named: changes
                .iter()
                .filter_map(|change| Some(without_wildcards(&from_the_root(&change.path, world)?)))
                .collect(),
            case: world.case(),
            of_named,
            elsewhere,
            short_for: if has(Part::Checks) { SHORT_CALL_WITH_CHECKS } else { SHORT_CALL },
            touches_files: elsewhere != Author::Other || has(Part::Brings) || has(Part::Rearranges),
            is_in_background,
        }
    }

    fn of_mcp(tool: &str, input: &str, cwd: &Path, world: &dyn World) -> Self {
        let tool = tool.to_lowercase();
        let only_looks = |word: &str| entries().any(|entry| entry == ("looking-verbs", word));
        if tool.split(['_', '-']).any(only_looks) {
            return Self::default();
        }
        // The log keeps only the start of the input, so it cannot be read as JSON.
        let input = if is_windows_path(cwd) { &input.replace(r"\\", "/") } else { input };
        let is_plain =
            |text: &str| !text.contains([':', '\\']) || is_windows_path(cwd) && is_windows_path(text.as_ref());
        let is_path = |text: &&str| text.contains(['.', '/']) && is_plain(text) && text.len() < 300;
        let paths = input.split('"').filter(is_path).map(|text| absolute(cwd, Path::new(text)));
        let named = paths.filter_map(|path| from_the_root(&path, world)).filter(|path| !world.is_folder(path));
        let named = named.filter(|path| path.parent().is_some_and(|folder| world.is_folder(folder))).collect();
        let case = world.case();
        Self { named, case, of_named: Author::Agent, elsewhere: Author::Unsure, touches_files: true, ..Self::default() }
    }
}

/// A path in the checkout, with the root spelt as it is in the paths of git's files.
fn from_the_root(path: &Path, world: &dyn World) -> Option<PathBuf> {
    Some(world.root().join(world.inside(path)?))
}

fn parts(Effects { runs, changes, .. }: &Effects) -> Vec<Part> {
    // A script may do more than can be read of it, so the command that starts it stays unknown.
    let is_in_sight = |run: &Run| matches!(run.route, Route::Direct | Route::Remote);
    let wrappers: Vec<usize> = runs.iter().filter(|run| is_in_sight(run)).filter_map(|run| run.wrapper).collect();
    let part = |(number, run): (usize, &Run)| {
        let names_a_file = || changes.iter().filter_map(|own| own.span.as_ref()).any(|at| run.span.contains(&at.start));
        match part_of(run) {
            Part::Brings => Part::Brings,
            Part::Checks if !is_in_sight(run) => Part::Checks,
            _ if wrappers.contains(&number) || !is_in_sight(run) => Part::Looks,
            Part::WritesOperands if !names_a_file() => Part::Unknown,
            Part::Looks if edits_in_place(run) && !names_a_file() => Part::Unknown,
            other => other,
        }
    };
    runs.iter().enumerate().map(part).collect()
}

fn edits_in_place(run: &Run) -> bool {
    run.has("--in-place") || run.program == "awk" && run.has("-i") || run.program == "find" && run.has("-delete")
}

fn part_of(run: &Run) -> Part {
    let program = family(&run.program);
    let fits = |entry: &str| {
        let Some(rest) = entry.strip_prefix(program).filter(|rest| rest.is_empty() || rest.starts_with(' ')) else {
            return false;
        };
        let mut operands = run.words();
        rest.split_whitespace().all(|word| match word {
            flag if flag.starts_with('-') => run.has(flag),
            wanted => operands.next().is_some_and(|operand| wanted == "*" || wanted == operand),
        })
    };
    match entries().find(|(_, entry)| fits(entry)).map(|(heading, _)| heading) {
        Some("looks") => Part::Looks,
        Some("brings") => Part::Brings,
        Some("writes-operands") => Part::WritesOperands,
        Some("rearranges") => Part::Rearranges,
        Some("checks") => Part::Checks,
        _ if run.has("--version") || run.has("--help") => Part::Looks,
        _ if Task::ALL.iter().any(|&task| performs(run, task)) => Part::Checks,
        _ => Part::Unknown,
    }
}

/// Each entry of the data, with its heading.
fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    COMMANDS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return Some((heading, line));
        };
        heading = name;
        None
    })
}

/// As in `> "$file"`, which may be any file. What follows the start of a heredoc is only text.
fn redirects_to_a_variable(command: &str) -> bool {
    let before_heredocs = command.split("<<").next().unwrap_or_default();
    let mut targets = before_heredocs.split('>').skip(1).map(|rest| rest.trim_start_matches([' ', '"']));
    // PowerShell's `$null` is no file.
    targets.any(|target| target.starts_with('$') && !target.starts_with("$null"))
}

fn is_foreseen(change: &Change) -> bool {
    !matches!(change.content, Content::Unknown | Content::Scripted { .. })
        && without_wildcards(&change.path) == change.path
}

/// The folder above the first part of the path that the shell would expand.
fn without_wildcards(path: &Path) -> PathBuf {
    path.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '$', '`', '{'])).collect()
}

#[cfg(test)]
mod tests {
    use twiceshy_judge::Imagined;

    use super::Author::{Agent, Other, Unsure};
    use super::*;

    #[test]
    fn a_call_names_a_file_in_any_spelling() {
        let world = Imagined { case: Case::Ignored, ..Imagined::at("/private/tmp/app") };
        for call in [Call::shell("sed -i s/a/b/ /tmp/APP/Src/*.ts"), Call::write("/tmp/app/SRC/cafe\u{301}.ts", "")] {
            let reach = Reach::of(&call, &world.root, &world);
            let names = ["src/caf\u{e9}.ts", "lib/a.ts"].map(|name| reach.names(&world.root.join(name)));
            assert_eq!(names, [true, false], "{call:?}");
        }
    }

    #[test]
    fn a_command_owns_what_it_can_have_written() {
        let world = Imagined::at("/app");
        // The authors are those of `src/a.ts` and of `lib/b.ts`.
        for (command, expected) in [
            ("ls -la && cat a | grep b | wc -l", [Other, Other]),
            ("cd src; git status --short 2>&1 | head; sleep 5", [Other, Other]),
            ("sudo bash -c 'git log > /tmp/log'", [Other, Other]),
            ("find . -name '*.ts' | xargs grep -n x", [Other, Other]),
            ("sed -n 1,5p src/a.ts; node --version", [Other, Other]),
            ("git add . && git commit -m a && git pull", [Other, Other]),
            ("git stash && pytest && git stash pop", [Other, Other]),
            ("cat > src/a.ts <<'E'\n<b>${x}</b>\nE", [Other, Other]),
            ("sed -i s/a/b/ src/*.ts", [Agent, Other]),
            ("cp /tmp/a.ts src/a.ts", [Agent, Other]),
            ("jq . a.json > src/a.ts", [Agent, Other]),
            ("grep -l a -r . | xargs sed -i s/a/b/", [Agent, Agent]),
            ("ls | while read f; do echo a >> \"$f\"; done", [Agent, Agent]),
            ("uv run python tool.py", [Agent, Agent]),
            ("git checkout -b fix && ./tool.sh && git commit -am a", [Agent, Agent]),
            ("npm test 2>&1 | tail", [Unsure, Unsure]),
            ("prettier --write src/a.ts", [Unsure, Unsure]),
            ("cargo build && pnpm install", [Unsure, Unsure]),
            ("git stash pop && python3 tool.py", [Unsure, Unsure]),
            ("git merge --squash other && python3 tool.py", [Unsure, Unsure]),
            ("git checkout other -- src && python3 tool.py", [Unsure, Unsure]),
        ] {
            let reach = Reach::of(&Call::shell(command), Path::new("/app"), &world);
            let author = |path| if reach.names(Path::new(path)) { reach.of_named } else { reach.elsewhere };
            assert_eq!([author("/app/src/a.ts"), author("/app/lib/b.ts")], expected, "{command}");
        }
    }
}
