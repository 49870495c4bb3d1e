//! How programs read their arguments. Lists are words with spaces between them.

pub(super) struct Usage {
    /// A program, or a program and its subcommand. A subcommand also has its program's row.
    pub command: &'static str,
    /// Flags that take a value, under their canonical names.
    pub valued: &'static str,
    /// `spelling=canonical`.
    pub synonyms: &'static str,
}

const fn usage(command: &'static str, valued: &'static str, synonyms: &'static str) -> Usage {
    Usage { command, valued, synonyms }
}

const MESSAGE_SYNONYMS: &str = "-m=--message -F=--file";
const GH_VALUES: &str =
    "--title --body --body-file --base --head --label --assignee --reviewer --subject --comment --notes --notes-file";
const GH_SYNONYMS: &str = "-t=--title -b=--body -F=--body-file -B=--base -H=--head -l=--label -a=--assignee";
const NODE_SYNONYMS: &str = "-g=--global -D=--save-dev --dev=--save-dev -f=--force -E=--save-exact";
const COPY_SYNONYMS: &str = "-t=--target-directory -r=--recursive -R=--recursive -f=--force";
const PIP_VALUES: &str = "--requirement --constraint --editable --index-url --extra-index-url --target --find-links --python --group --optional --extra --package --index --directory --project --with --source";
const PIP_SYNONYMS: &str = "-r=--requirement -c=--constraint -e=--editable -i=--index-url -t=--target -f=--find-links -U=--upgrade -p=--python -G=--group";

pub(super) const USAGES: &[Usage] = &[
    usage("git", "-C -c --git-dir --work-tree --namespace", ""),
    usage(
        "git commit",
        "--message --file --trailer --author --date --reuse-message --reedit-message --fixup --squash --template --cleanup",
        "-m=--message -F=--file -n=--no-verify -a=--all -s=--signoff -t=--template -C=--reuse-message -c=--reedit-message -q=--quiet -v=--verbose -S=--gpg-sign -u=--untracked-files",
    ),
    usage(
        "git push",
        "--push-option --repo --receive-pack",
        "-f=--force -u=--set-upstream -d=--delete -n=--dry-run -o=--push-option",
    ),
    usage("git pull", "--strategy --strategy-option", "-r=--rebase -f=--force -s=--strategy -X=--strategy-option"),
    usage(
        "git add",
        "--chmod",
        "-A=--all --no-ignore-removal=--all -u=--update -p=--patch -f=--force -n=--dry-run -i=--interactive -N=--intent-to-add",
    ),
    usage("git checkout", "-b -B", "-f=--force -p=--patch"),
    usage(
        "git switch",
        "--create --force-create",
        "-c=--create -C=--force-create -f=--force --discard-changes=--force",
    ),
    usage("git restore", "--source", "-S=--staged -W=--worktree -s=--source -p=--patch"),
    usage("git clean", "--exclude", "-f=--force -n=--dry-run -e=--exclude -i=--interactive"),
    usage(
        "git branch",
        "--set-upstream-to --contains --sort --format",
        "-d=--delete -f=--force -D=--delete,--force -m=--move -M=--move,--force -a=--all",
    ),
    usage("git tag", "--message --file", "-m=--message -F=--file -d=--delete -f=--force -a=--annotate -l=--list"),
    usage(
        "git merge",
        "--message --file --strategy --strategy-option",
        "-m=--message -F=--file -s=--strategy -X=--strategy-option",
    ),
    usage("git notes", "--message --file", MESSAGE_SYNONYMS),
    usage("git rebase", "--onto --exec --strategy", "-i=--interactive -x=--exec -s=--strategy"),
    usage("git stash", "--message", "-m=--message -u=--include-untracked -k=--keep-index"),
    usage("git rm", "", "-f=--force -n=--dry-run"),
    usage("git mv", "", "-f=--force -n=--dry-run"),
    usage("git log", "--grep --author -n -S -G --since --until", ""),
    usage("git worktree", "-b -B", "-f=--force"),
    usage("hg commit", "--message --file", "-m=--message -l=--file --logfile=--file"),
    usage("jj", "--message --revision", "-m=--message -r=--revision"),
    usage("gh", "--repo", "-R=--repo"),
    usage("gh pr", GH_VALUES, GH_SYNONYMS),
    usage("gh issue", GH_VALUES, GH_SYNONYMS),
    usage("gh release", GH_VALUES, "-t=--title -n=--notes -F=--notes-file"),
    usage(
        "gh api",
        "--method --field --raw-field --header --jq",
        "-X=--method -F=--field -f=--raw-field -H=--header -q=--jq",
    ),
    usage(
        "glab",
        "--repo --title --body --message",
        "-R=--repo -t=--title -d=--body --description=--body -m=--message",
    ),
    usage(
        "npm",
        "--prefix --workspace --registry --tag --loglevel --omit --include --cache",
        "-g=--global -D=--save-dev -f=--force -E=--save-exact -w=--workspace -C=--prefix",
    ),
    usage(
        "pnpm",
        "--filter --dir --registry --reporter",
        "-g=--global -D=--save-dev -E=--save-exact -F=--filter -C=--dir -r=--recursive -w=--workspace-root",
    ),
    usage("yarn", "--cwd --registry", NODE_SYNONYMS),
    usage("bun", "--cwd --filter --registry", NODE_SYNONYMS),
    usage("pip", PIP_VALUES, PIP_SYNONYMS),
    usage("uv", PIP_VALUES, PIP_SYNONYMS),
    usage("poetry", PIP_VALUES, PIP_SYNONYMS),
    usage("pdm", PIP_VALUES, PIP_SYNONYMS),
    usage("pipenv", PIP_VALUES, PIP_SYNONYMS),
    usage("conda", "--name --channel --prefix", "-n=--name -c=--channel -p=--prefix"),
    usage("pytest", "-k -m -c -p -n --maxfail", "-x=--exitfirst -v=--verbose -q=--quiet"),
    usage(
        "cargo",
        "--package --features --manifest-path --target --profile --bin --example --test --jobs --rename --git --path --branch --rev --config -Z",
        "-p=--package -F=--features -r=--release -j=--jobs --all=--workspace",
    ),
    usage("go", "-C -run -tags -o -timeout -count -ldflags -bench", ""),
    usage("make", "--directory --file", "-C=--directory -f=--file -n=--dry-run -B=--always-make"),
    usage("docker", "--context --host --config", "-H=--host"),
    usage("docker compose", "--file --project-name --env-file --profile", "-f=--file -p=--project-name"),
    usage("docker compose down", "", "-v=--volumes"),
    usage("docker compose up", "", "-d=--detach"),
    usage(
        "docker run",
        "--env --volume --publish --name --workdir --network",
        "-e=--env -v=--volume -p=--publish -w=--workdir -d=--detach",
    ),
    usage("docker system", "--filter", "-a=--all -f=--force"),
    usage("docker-compose", "--file --project-name --env-file --profile", "-f=--file -p=--project-name"),
    usage("docker-compose down", "", "-v=--volumes"),
    usage(
        "kubectl",
        "--namespace --context --filename --output --selector --kubeconfig --container",
        "-n=--namespace -f=--filename -o=--output -l=--selector -A=--all-namespaces -c=--container",
    ),
    usage("helm", "--namespace --kube-context --values --set", "-n=--namespace -f=--values"),
    usage("aws", "--profile --region --output --endpoint-url --query", ""),
    usage("terraform", "-var -var-file -target -out", "--auto-approve=-auto-approve"),
    usage("rm", "", "-r=--recursive -R=--recursive -f=--force"),
    usage("cp", "--target-directory", COPY_SYNONYMS),
    usage("mv", "--target-directory", COPY_SYNONYMS),
    usage("ln", "--target-directory", "-t=--target-directory -s=--symbolic -f=--force"),
    usage("install", "--target-directory -m -o -g", "-t=--target-directory"),
    usage("rsync", "--exclude --include -e", "-n=--dry-run"),
    usage("chmod", "", "-R=--recursive"),
    usage("chown", "", "-R=--recursive"),
    usage("tee", "", "-a=--append"),
    usage("touch", "-d -r -t", ""),
    usage("truncate", "--size -r", "-s=--size"),
    usage("sort", "--output -k -t", "-o=--output"),
    usage("kill", "-s", "-KILL=-9 -SIGKILL=-9"),
    usage("pkill", "", "-KILL=-9 -SIGKILL=-9"),
    usage("xargs", "-I -n -P -L -d -s -a -E", ""),
    usage(
        "grep",
        "--regexp --file -A -B -C -m",
        "-e=--regexp -f=--file -r=--recursive -R=--recursive -P=--perl-regexp",
    ),
    usage(
        "sed",
        "--expression --file",
        "-i=--in-place -e=--expression -f=--file -E=--regexp-extended -r=--regexp-extended -n=--quiet",
    ),
    usage("perl", "--expression -M -I", "-i=--in-place -e=--expression -E=--expression"),
    usage("ruby", "--expression -r -I", "-i=--in-place -e=--expression"),
    usage("yq", "--expression", "-i=--in-place --inplace=--in-place"),
    usage(
        "curl",
        "--output --request --header --data --user --form --write-out --max-time",
        "-o=--output -X=--request -H=--header -d=--data -u=--user -F=--form -k=--insecure -w=--write-out -m=--max-time",
    ),
    usage("wget", "--output", "-O=--output --output-document=--output"),
    usage("prettier", "--config --ignore-path", "-w=--write"),
    usage("jest", "-t", "-u=--updateSnapshot"),
    usage("vitest", "-t", "-u=--update"),
];

/// Programs whose long flags have one dash, so that `-name` is not four flags.
pub(super) const ONE_DASH_PROGRAMS: &str =
    "find go java javac terraform tofu gcc g++ clang clang++ xcodebuild ffmpeg openssl mvn kill pkill swiftc";

/// The rest of the word is this flag's optional value, as in `sed -i.bak`.
pub(super) const SUFFIXED_FLAGS: &str = "--in-place --gpg-sign --untracked-files";

/// Programs that do the job of another: `name=family`.
pub(super) const PROGRAM_ALIASES: &str = "egrep=grep fgrep=grep ggrep=grep gsed=sed gawk=awk mawk=awk gfind=find gmake=make nodejs=node py=python py.test=pytest ripgrep=rg fdfind=fd mamba=conda micromamba=conda gtimeout=timeout yarnpkg=yarn";

/// Subcommands with another name: program, spelling, canonical spelling.
pub(super) const SUBCOMMAND_ALIASES: &[(&str, &str, &str)] = &[
    ("npm", "i", "install"),
    ("npm", "add", "install"),
    ("npm", "rm", "uninstall"),
    ("npm", "remove", "uninstall"),
    ("npm", "t", "test"),
    ("npm", "run-script", "run"),
    ("npm", "run test", "test"),
    ("npm", "run start", "start"),
    ("pnpm", "i", "install"),
    ("pnpm", "t", "test"),
    ("pnpm", "rm", "remove"),
    ("pnpm", "run", ""),
    ("yarn", "run", ""),
    ("bun", "i", "install"),
    ("bun", "a", "add"),
    ("git", "stage", "add"),
    ("git", "stash save", "stash push"),
    ("cargo", "b", "build"),
    ("cargo", "t", "test"),
    ("cargo", "r", "run"),
    ("cargo", "c", "check"),
];

/// Subcommands with none below them. In a rule for `git push main`, `main` is an argument and may stand anywhere.
pub(super) const LAST_SUBCOMMANDS: &str =
    "push pull fetch checkout switch merge rebase reset add restore branch install";

/// A way of saying a flag without writing it.
pub(super) struct Equivalent {
    pub command: &'static str,
    /// An operand, a `prefix…`, or a setting given by `-c` or the environment.
    pub written: &'static str,
    pub unless: &'static str,
    pub means: &'static str,
}

pub(super) const EQUIVALENTS: &[Equivalent] = &[
    Equivalent { command: "git push", written: "+…", unless: "", means: "--force" },
    Equivalent { command: "git push", written: ":…", unless: "", means: "--delete" },
    Equivalent {
        command: "git add",
        written: ". ./ * :/ :/.",
        unless: "--update --patch --interactive --intent-to-add",
        means: "--all",
    },
    Equivalent {
        command: "git commit",
        written: "core.hooksPath=/dev/null HUSKY=0 LEFTHOOK=0",
        unless: "",
        means: "--no-verify",
    },
    Equivalent {
        command: "git push",
        written: "core.hooksPath=/dev/null HUSKY=0 LEFTHOOK=0",
        unless: "",
        means: "--no-verify",
    },
    Equivalent { command: "yarn global", written: "global", unless: "", means: "--global" },
];

pub(super) const MESSAGE_PROGRAMS: &str = "git hg jj gh glab";
pub(super) const MESSAGE_FLAGS: &str = "--message --trailer --title --body --subject --comment --notes";
pub(super) const MESSAGE_FILE_FLAGS: &str = "--file --body-file --notes-file";
