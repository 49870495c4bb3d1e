//! What programs do: which files they write, which packages they add, and which kind of check they are.

use twiceshy_core::effect::{Install, Run};
use twiceshy_core::rule::{Ecosystem, Task};
use twiceshy_core::text::listed;

use super::{family, subcommand_length};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Writes {
    Deletes,
    /// Its operands change in a way that cannot be foreseen.
    Touches,
    Stdin,
    Copies,
    Moves,
    InPlace,
    /// Rewrites its operands when given this flag.
    Formats(&'static str),
    /// Applies a unified diff.
    Patches,
    /// The value of this flag is written.
    Flag(&'static str),
    /// The rest of an operand with this prefix is written.
    Setting(&'static str),
}

const WRITERS: &[(&str, Writes)] = &[
    ("rm|unlink|rmdir|shred|trash|rimraf|git rm", Writes::Deletes),
    ("touch|truncate", Writes::Touches),
    ("tee|sponge", Writes::Stdin),
    ("cp|install|ln|rsync", Writes::Copies),
    ("mv|git mv", Writes::Moves),
    ("sed|perl|ruby|yq", Writes::InPlace),
    ("curl|wget|sort", Writes::Flag("--output")),
    ("prettier", Writes::Formats("--write")),
    ("patch|git apply|apply_patch|applypatch", Writes::Patches),
    ("dd", Writes::Setting("of=")),
];

/// How the run writes files, and how many of its operands are the subcommand.
pub(crate) fn writes(run: &Run) -> Option<(Writes, usize)> {
    let (writes, skipped) = lookup(WRITERS, run)?;
    let harmless = run.has("--dry-run")
        || run.has("--cached")
        || run.has("--check")
        || matches!(writes, Writes::Formats(flag) if !run.has(flag))
        || writes == Writes::InPlace && !run.has("--in-place");
    (!harmless).then_some((writes, skipped))
}

const INSTALLERS: &[(&str, Ecosystem)] = &[
    (
        "npm install|pnpm add|pnpm install|yarn add|yarn global add|yarn workspace * add|bun add|bun install|expo install",
        Ecosystem::Npm,
    ),
    ("pip install|uv add|uv pip install|poetry add|pdm add|pipenv install|rye add|conda install", Ecosystem::Python),
    ("cargo add", Ecosystem::Cargo),
    ("go get", Ecosystem::Go),
];

pub(crate) fn installs(run: &Run) -> Vec<Install> {
    let Some((ecosystem, skipped)) = lookup(INSTALLERS, run).filter(|_| !run.has("--dry-run")) else {
        return Vec::new();
    };
    let specs = run.words().skip(skipped).filter(|spec| !spec.ends_with("@none"));
    specs
        .map(|spec| Install { ecosystem, name: package_name(ecosystem, spec).to_owned(), span: run.span.clone() })
        .collect()
}

/// The name in `moment@^2`, `old@npm:moment`, or `requests[socks]>=2`.
pub(crate) fn package_name(ecosystem: Ecosystem, spec: &str) -> &str {
    if ecosystem == Ecosystem::Python {
        return spec.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)).next().unwrap_or_default();
    }
    let spec = spec.rsplit_once("npm:").map_or(spec, |(_, real)| real);
    spec.char_indices().skip(1).find(|&(_, c)| c == '@').map_or(spec, |(at, _)| &spec[..at])
}

const CHECKERS: &[(&str, Task)] = &[
    (
        "pytest|unittest|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|ctest|bats|cargo nextest|cypress run|mvn verify|gradle check|gradlew check|gradlew build",
        Task::Test,
    ),
    (
        "eslint|oxlint|biome check|ruff check|flake8|pylint|cargo clippy|golangci-lint|go vet|staticcheck|rubocop|shellcheck|pre-commit run",
        Task::Lint,
    ),
    ("tsc|vue-tsc|mypy|pyright|ty check|cargo check|cargo clippy|cargo build|go build|go vet", Task::Typecheck),
    ("prettier|black|gofmt|gofumpt|goimports|rustfmt|clang-format|biome check|pre-commit run", Task::Format),
    ("tsc|webpack|mvn package|mvn install|ninja", Task::Build),
];

/// Words that name a task in a subcommand, a script or a target: `go test`, `npm run test:unit`, `./run-tests.sh`.
const TASK_WORDS: &[(&str, Task)] = &[
    ("test tests spec e2e ci verify", Task::Test),
    ("lint linter clippy ci verify", Task::Lint),
    ("typecheck types type tsc ci verify", Task::Typecheck),
    ("fmt format prettier", Task::Format),
    ("build compile", Task::Build),
];

const TASK_RUNNERS: &str = "npm pnpm yarn bun deno node make just task mise cargo go gradle gradlew mvn mvnw dotnet swift mix rake rails flutter dart zig bazel nx turbo lerna playwright ruff biome vite next composer hatch poe python php";

pub fn performs(run: &Run, task: Task) -> bool {
    let known = CHECKERS.iter().any(|row| row.1 == task && lookup(&[*row], run).is_some());
    let names_task = |name: &str| {
        name.split(|c: char| !c.is_alphanumeric())
            .any(|word| TASK_WORDS.iter().any(|row| row.1 == task && listed(row.0, word)))
    };
    let installs = run.words().next().is_some_and(|word| listed("install add remove uninstall ci get", word))
        && family(&run.program) != "make";
    let by_name = match listed(TASK_RUNNERS, family(&run.program)) {
        true => !installs && (run.words().take(3).any(names_task) || task == Task::Test && run.has("--test")),
        false => run.program.contains(['.', '-', '_']) && names_task(&run.program),
    };
    let only_looks =
        ["--help", "--version", "--collect-only", "--no-run", "--dry-run"].iter().any(|flag| run.has(flag));
    (known || by_name) && !only_looks
}

fn lookup<T: Copy>(table: &[(&str, T)], run: &Run) -> Option<(T, usize)> {
    let program = family(&run.program);
    table.iter().filter(|(commands, _)| commands.contains(program)).find_map(|&(commands, value)| {
        commands.split('|').find_map(|command| {
            let mut words = command.split(' ');
            (words.next() == Some(program)).then(|| subcommand_length(run, words))?.map(|length| (value, length))
        })
    })
}
