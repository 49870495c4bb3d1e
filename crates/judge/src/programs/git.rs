//! What a git command does with branches, and whether it only looks.

use twiceshy_core::effect::Run;

/// The flags with which `git branch` lists, deletes or sets up branches, and makes none.
const BRANCH_MAKES_NONE: &str = "--delete --list -l --all --remotes -r --contains --no-contains --merged --no-merged \
    --points-at --set-upstream-to -u --unset-upstream --edit-description --show-current -v --verbose --sort --format";

/// The flags that choose what `git branch` and `git tag` list, and how.
const LISTING: &str = "--all --remotes -r --contains --no-contains --merged --no-merged --points-at --sort --format \
    --column --no-column --color --no-color -v --verbose -n";
/// The flags that say where `git config` looks for a key, and how it prints the value.
const LOOKING_UP: &str =
    "--global --local --system --worktree --show-origin --show-scope --includes --bool --int --path";
/// Git's own flags that leave the subcommand's meaning alone.
const NEUTRAL: &str = "-C --no-pager";

/// Where a command takes the checkout that it runs in.
pub(crate) enum Switch<'a> {
    /// To a new branch, or to one that is surely a branch.
    To(&'a str),
    /// `git checkout NAME`, which restores a file if there is one of that name.
    ToUnlessAFile(&'a str),
    Unknown,
}

/// The words after `git`.
fn words(run: &Run) -> Vec<&str> {
    if run.program == "git" { run.words().collect() } else { Vec::new() }
}

/// Whether a word is more than a variable or a substitution that was left unexpanded.
pub(crate) fn is_known(word: &str) -> bool {
    !word.contains(['$', '`'])
}

/// Whether a word is a pathspec that names files to leave alone, such as `:!dist` or `:(glob,exclude)dist`.
pub(crate) fn is_exclusion(word: &str) -> bool {
    let Some(magic) = word.strip_prefix(':') else { return false };
    match magic.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        Some((words, _)) => words.split(',').any(|word| word == "exclude"),
        None => magic.trim_start_matches('/').starts_with(['!', '^']),
    }
}

/// The flag that git assumes for this command: `git branch -a` is a `--list`, and `git config user.name` a `--get`.
///
/// A bare `git tag` lists too. But that is how a ban on the command is tried out, so it is not excused.
pub(crate) fn assumed_flag(run: &Run) -> Option<&'static str> {
    let is_in = |flags: &str, name: &str| flags.split(' ').any(|flag| flag == name);
    let own_flags = || run.flags.iter().map(|flag| flag.name.as_str()).filter(|name| !is_in(NEUTRAL, name));
    match words(run)[..] {
        ["branch" | "tag", ref rest @ ..] => {
            let is_filtered = own_flags().any(|name| name.ends_with("contains") || name.ends_with("merged"));
            let names_nothing_new = rest.is_empty() || is_filtered || run.has("--points-at");
            let only_lists = own_flags().next().is_some() && own_flags().all(|name| is_in(LISTING, name));
            (only_lists && names_nothing_new).then_some("--list")
        }
        ["config", key] if key.contains('.') => own_flags().all(|name| is_in(LOOKING_UP, name)).then_some("--get"),
        _ => None,
    }
}

/// `None` if the command leaves the checkout on its branch.
pub(crate) fn switch(run: &Run) -> Option<Switch<'_>> {
    if run.program == "gh" && run.words().take(2).eq(["pr", "checkout"]) {
        return Some(Switch::Unknown);
    }
    let leaves_branches = run.has("--detach") || run.has("-d") || run.has("--track") || run.has("-t");
    let switch = match (&words(run)[..], new_branch(run)) {
        (["checkout" | "switch", ..], Some(name)) => Switch::To(name),
        (["branch", _], Some(name)) if run.has("--move") => Switch::To(name),
        (["checkout" | "switch", "-"], _) => Switch::Unknown,
        (["checkout" | "switch", ..], _) if leaves_branches => Switch::Unknown,
        (["switch", name], _) | (["rebase", _, name], _) => Switch::To(name),
        (["checkout", name], _) if *name != "." && !run.has("--patch") => Switch::ToUnlessAFile(name),
        _ => return None,
    };
    match switch {
        Switch::To(name) | Switch::ToUnlessAFile(name) if !is_known(name) => Some(Switch::Unknown),
        known => Some(known),
    }
}

/// The name of the branch that the command makes, or that it renames one to.
pub(crate) fn new_branch(run: &Run) -> Option<&str> {
    let value_of = |flags: &[&'static str]| flags.iter().find_map(|flag| run.values(flag).next());
    match words(run)[..] {
        ["checkout" | "switch", name, ..] if run.has("--orphan") => Some(name),
        ["checkout", ..] | ["worktree", "add", ..] => value_of(&["-b", "-B"]),
        ["switch", ..] => value_of(&["--create", "--force-create"]),
        ["branch", .., name] if run.has("--move") || run.has("--copy") => Some(name),
        ["branch", name, ..] if !BRANCH_MAKES_NONE.split(' ').any(|flag| run.has(flag)) => Some(name),
        _ => None,
    }
}

/// The folder of the worktree that the command adds, and its branch if the command names one.
pub(crate) fn new_worktree(run: &Run) -> Option<(&str, Option<&str>)> {
    match words(run)[..] {
        ["worktree", "add", folder, ref start @ ..] => {
            Some((folder, new_branch(run).or(start.first().copied()).filter(|_| !run.has("--detach"))))
        }
        _ => None,
    }
}

/// Whether the command makes a repository.
pub(crate) fn makes_repository(run: &Run) -> bool {
    matches!(words(run)[..], ["clone" | "init", ..]) || run.program == "gh" && run.words().take(2).eq(["repo", "clone"])
}

/// The branches that a `git push` leads to. `HEAD` stands for the current one. It is empty for any other command.
pub(crate) fn push_destinations(run: &Run) -> Vec<&str> {
    match words(run)[..] {
        ["push"] | ["push", _] if !run.has("--tags") => vec!["HEAD"],
        ["push", _, ref refspecs @ ..] => refspecs.iter().map(|refspec| pushed_branch(refspec)).collect(),
        _ => Vec::new(),
    }
}

/// The branch that a refspec such as `+HEAD:refs/heads/main` leads to.
pub(crate) fn pushed_branch(refspec: &str) -> &str {
    let branch =
        refspec.rsplit(':').next().unwrap_or_default().trim_start_matches('+').trim_start_matches("refs/heads/");
    if branch == "@" { "HEAD" } else { branch }
}
