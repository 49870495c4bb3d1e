//! The ways into PowerShell: a tool's script, `pwsh -Command`, and a `.ps1` file.

use twiceshy_core::effect::Run;

use super::Session;
use super::parse::parse;
use crate::data::programs::POWERSHELL_VALUED_OPTIONS;
use crate::shell::limits::PastLimit;
use crate::shell::source::Origin;
use crate::shell::state::{Flow, Outcome, Shell, Word};

impl Shell<'_> {
    pub(in crate::shell) fn powershell(
        &mut self,
        text: &str,
        origin: Origin,
        flow: &Flow,
    ) -> Result<Outcome, PastLimit> {
        self.count_evaluated(text.len())?;
        let block = parse(text, &origin, self.depth)?;
        let output = Session::new(self).block(&block, flow)?;
        Ok(Outcome { succeeded: [output.succeeded, output.fatal].concat(), ..output.value.printed("\n") })
    }

    /// Its options may be shortened, and have one dash or two.
    pub(in crate::shell) fn child_powershell(
        &mut self,
        run: &Run,
        arguments: &[Word],
        flow: &Flow,
    ) -> Result<Outcome, PastLimit> {
        // Without an option that says so, Windows PowerShell takes a command, and PowerShell 7 a file.
        let (mut rest, mut is_file) = (arguments, run.program == "pwsh");
        while let [option, after @ ..] = rest
            && let Some(name) = option.text.strip_prefix('-').filter(|name| !name.is_empty())
        {
            let name = name.trim_start_matches('-').to_ascii_lowercase();
            rest = after;
            if "command".starts_with(&name) || "file".starts_with(&name) {
                is_file = name.starts_with('f');
                break;
            }
            if POWERSHELL_VALUED_OPTIONS.iter().any(|own| own.starts_with(&name))
                && let [value, after @ ..] = rest
            {
                if name == "wd" || name.starts_with("wo") {
                    self.enter(&Word { text: value.text.replace('\\', "/"), ..value.clone() });
                }
                rest = after;
            }
        }
        match (rest, rest.last(), &flow.stdin) {
            ([first, ..], Some(last), _) if first.text != "-" && !is_file => {
                let script = rest.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
                self.powershell(&script, Origin::Within(first.span.start..last.span.end), &flow.without_stdin())
            }
            ([file, more @ ..], ..) if file.text != "-" => {
                let file = Word { text: file.text.replace('\\', "/"), ..file.clone() };
                self.exec(&[&[file], more].concat(), &[], flow)
            }
            (.., Some(input)) => self.powershell(&input.text, input.origin.clone(), &flow.without_stdin()),
            _ => Ok(Outcome::default()),
        }
    }

    /// A script that this command line wrote is read in full.
    pub(in crate::shell) fn powershell_file(
        &mut self,
        run: &Run,
        file: &Word,
        flow: &Flow,
    ) -> Result<Outcome, PastLimit> {
        match self.written_text(file) {
            Some(text) => self.nested_subshell(|shell| shell.powershell(&text, Origin::Within(run.span.clone()), flow)),
            None => Ok(self
                .script_text(file)
                .map_or_else(Outcome::default, |text| self.unseen_script(&text, Self::powershell, run, &[], flow))),
        }
    }
}
