//! The list of commands in `--help`, in groups.

use clap::Command;

/// Every command that is not hidden is in one of these.
const GROUPS: &[(&str, &[&str])] = &[
    ("Everyday commands", &["init", "teach", "review", "rule", "allow", "audit", "dashboard"]),
    ("Commands to try it out", &["demo", "explain", "verify"]),
    ("Commands that find rules", &["adopt", "learn", "coach", "ingest", "import", "pack", "correction", "job"]),
    ("Commands for memory and progress", &["memory", "search", "warmup", "stats", "skill", "project"]),
    ("Commands for teams and workflows", &["check", "compile", "trust", "plugins", "flow"]),
    ("Commands for upkeep", &["doctor", "export", "update", "completions", "uninstall"]),
    ("Commands that agents call", &["hook", "mcp"]),
];

/// clap lists subcommands under one heading only, so the list is written into its template.
pub(super) fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = command.get_subcommands().map(|own| own.get_name().len()).max().unwrap_or(0);
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        template += &format!("\n{header}{title}:{header:#}\n");
        for own in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = own.get_about().map(ToString::to_string).unwrap_or_default();
            template += &format!("  {literal}{:<width$}{literal:#}  {about}\n", own.get_name());
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let command = crate::cli::Cli::command();
        let mut shown: Vec<&str> =
            command.get_subcommands().filter(|own| !own.is_hide_set()).map(|own| own.get_name()).collect();
        let mut grouped: Vec<&str> = super::GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, shown);
    }
}
