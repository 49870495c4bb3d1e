//! What a git command does with branches.

use twiceshy_core::effect::Run;

/// A `git checkout` or `git switch`. Any of them may change the current branch.
pub(crate) struct Checkout<'a> {
    /// The branch that it goes to, if it plainly names one.
    pub branch: Option<&'a str>,
}

pub(crate) fn checkout(run: &Run) -> Option<Checkout<'_>> {
    let mut words = run.words();
    if run.program != "git" || !matches!(words.next(), Some("checkout" | "switch")) {
        return None;
    }
    // `-C` is git's own flag for the folder to run in.
    let created = run.flags.iter().filter(|flag| flag.name != "-C").find_map(|flag| flag.value.as_deref());
    // `git checkout .` and `git checkout a.ts` restore files.
    let named = words.next().filter(|word| !word.contains('.'));
    Some(Checkout { branch: created.or(named) })
}

/// Whether the run is a `git push` that names no branch, and so pushes the one that is checked out here.
pub(crate) fn pushes_current_branch(run: &Run) -> bool {
    run.program == "git"
        && matches!(run.words().collect::<Vec<_>>()[..], ["push"] | ["push", _] | ["push", _, "HEAD"])
        && !run.has("--tags")
        && !run.has("-C")
}

/// The branch that a refspec such as `+HEAD:refs/heads/main` leads to.
pub(crate) fn pushed_branch(refspec: &str) -> &str {
    refspec.rsplit(':').next().unwrap_or_default().trim_start_matches('+').trim_start_matches("refs/heads/")
}
