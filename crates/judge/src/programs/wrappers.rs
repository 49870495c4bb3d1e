//! Programs that start another program on this machine. `ssh` and `docker exec` run theirs elsewhere, and are left out.

use twiceshy_core::text::listed;

struct Wrapper {
    /// The words that start it; `|` separates programs that are alike.
    command: &'static str,
    /// Flags that take a value.
    valued: &'static str,
    /// Operands of its own, before the command.
    operands: usize,
    /// Flags with which nothing is run.
    inert: &'static str,
    /// Flags whose value is a shell script.
    script: &'static str,
    /// Flags whose value is the folder to run in.
    folder: &'static str,
    /// The command is whatever follows this word.
    marker: &'static str,
    /// The rest of the line is joined and handed to a shell.
    joins: bool,
}

const fn wrapper(command: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { command, valued, operands: 0, inert: "", script: "", folder: "", marker: "", joins: false }
}

const UV_VALUES: &str = "--with --python -p --project --directory --group --extra --package --env-file --from --index";

const WRAPPERS: &[Wrapper] = &[
    Wrapper {
        inert: "-l -v -k -e --list",
        folder: "-D --chdir",
        ..wrapper("sudo|doas", "-u -g -h -p -C -R -T -U --user --group")
    },
    Wrapper { script: "-S --split-string", folder: "-C --chdir", ..wrapper("env|cross-env", "-u --unset") },
    Wrapper { operands: 1, ..wrapper("timeout", "-s -k --signal --kill-after") },
    Wrapper { inert: "-v -V", ..wrapper("command", "") },
    wrapper("nohup|builtin|setsid|chronic|unbuffer|caffeinate|corepack|busybox|valgrind|coproc", "-t"),
    wrapper("exec", "-a"),
    Wrapper { inert: "-f --find", ..wrapper("xcrun", "--sdk -sdk --toolchain") },
    wrapper("time", "-f -o --format --output"),
    wrapper("nice|ionice", "-n -c --adjustment"),
    wrapper("stdbuf", "-i -o -e"),
    wrapper("strace|ltrace", "-e -o -p -s"),
    wrapper("xvfb-run", "-s -n -f"),
    wrapper("xargs", "-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter"),
    wrapper("parallel", "-j -I -n --jobs"),
    Wrapper { operands: 1, ..wrapper("taskset|chrt|direnv exec|nvm exec|rustup run", "") },
    Wrapper { operands: 1, script: "-c", ..wrapper("flock", "-w -E") },
    Wrapper { operands: 1, script: "-c --command", marker: "--", ..wrapper("su|runuser|script", "-u -s") },
    Wrapper { script: "--run --command", marker: "--run", ..wrapper("nix-shell", "") },
    Wrapper { joins: true, ..wrapper("watch", "-n --interval") },
    Wrapper { joins: true, ..wrapper("tmux new-session|tmux new|tmux new-window", "-s -n -c -t") },
    Wrapper { joins: true, ..wrapper("concurrently", "-n -c -p --names --prefix") },
    Wrapper { marker: "-m", inert: "-c", ..wrapper("python", "-W -X") },
    Wrapper {
        script: "-c --call",
        ..wrapper("npx|bunx|pnpx|npm exec|npm x|bun x", "-p --package -w --workspace --prefix")
    },
    Wrapper {
        folder: "-C --dir --cwd",
        ..wrapper("pnpm exec|pnpm dlx|yarn exec|yarn dlx", "--filter -F --package -p")
    },
    wrapper("uv run|uvx|uv tool run", UV_VALUES),
    wrapper(
        "poetry run|pipenv run|pdm run|hatch run|rye run|pipx run|pixi run|bundle exec|asdf exec|pyenv exec|rbenv exec",
        "--spec",
    ),
    wrapper("conda run", "-n -p --name --prefix"),
    wrapper("dotenv", "-e -f -v"),
    Wrapper {
        marker: "--",
        ..wrapper("mise exec|mise x|fnm exec|doppler run|op run|infisical run|aws-vault exec|dotenvx run", "")
    },
    Wrapper { marker: "-c", ..wrapper("nix develop|nix shell", "") },
    Wrapper { marker: "-x", ..wrapper("fd", "") },
];

pub(crate) struct Wrapped {
    /// Where the command starts among the arguments. There is a word there.
    pub start: usize,
    pub is_script: bool,
    /// A script is all the remaining words, not only the first.
    pub takes_rest: bool,
    pub folder: Option<String>,
    pub settings: Vec<String>,
}

pub(crate) fn unwrap(program: &str, arguments: &[&str]) -> Option<Wrapped> {
    let family = super::family(program);
    WRAPPERS.iter().filter(|wrapper| wrapper.command.contains(family)).find_map(|wrapper| {
        wrapper.command.split('|').find_map(|command| {
            let subcommand = command.strip_prefix(family).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
            wrapper.find_command(subcommand, arguments)
        })
    })
}

impl Wrapper {
    fn find_command(&self, subcommand: &str, arguments: &[&str]) -> Option<Wrapped> {
        let mut expected = subcommand.split_whitespace().peekable();
        let mut wrapped =
            Wrapped { start: 0, is_script: self.joins, takes_rest: self.joins, folder: None, settings: Vec::new() };
        let mut operands = self.operands;
        loop {
            let word = *arguments.get(wrapped.start)?;
            wrapped.start += 1;
            let ready = expected.peek().is_none();
            if listed(self.inert, word) {
                return None;
            } else if ready && (listed(self.script, word) || word == self.marker && !word.is_empty()) {
                wrapped.is_script = listed(self.script, word);
                return arguments.get(wrapped.start).map(|_| wrapped);
            } else if listed(self.folder, word) || listed(self.valued, word) {
                if listed(self.folder, word) {
                    wrapped.folder = arguments.get(wrapped.start).map(ToString::to_string);
                }
                wrapped.start += 1;
            } else if word.starts_with('-') {
            } else if let Some(next) = expected.next() {
                if next != word {
                    return None;
                }
            } else if word
                .split_once('=')
                .is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
            {
                wrapped.settings.push(word.to_owned());
            } else if operands > 0 {
                operands -= 1;
            } else if self.marker == "-m" {
                // `python script.py -m x` gives the flag to the script.
                return None;
            } else if self.marker.is_empty() {
                wrapped.start -= 1;
                return Some(wrapped);
            }
        }
    }
}
