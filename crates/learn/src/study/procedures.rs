//! Tasks that ended well, reduced to the steps that worked.

use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::text::{listed, one_line};
use twiceshy_store::history::{Procedure, Step};

const MAX_STEPS: usize = 25;
const ONLY_LOOKS: &str = "ls cat head tail grep rg find pwd which wc tree echo sleep sed";

/// `turn` is what followed `request`, up to the next message. The caller knows that the user did not object.
pub(super) fn of(request: &str, turn: &[Record], root: &Path) -> Option<Procedure> {
    let results: Vec<_> = turn
        .iter()
        .filter_map(|record| match &record.entry {
            Entry::Result { call, status, excerpt, .. } => Some((call, *status, excerpt)),
            _ => None,
        })
        .collect();
    let is_substantial =
        results.len() >= 5 || results.iter().map(|result| &result.0.tool).collect::<HashSet<_>>().len() >= 3;
    if !is_substantial || !results.last()?.1.is_success() || turn.iter().any(|record| record.entry == Entry::Interrupt)
    {
        return None;
    }
    let mut procedure = Procedure { request: portable(&one_line(request, 160), root), ..Procedure::default() };
    for (call, status, error) in results {
        let step = match (call.command(), call.path()) {
            (Some(command), _) if !only_looks(command) && command.len() < 1000 => {
                Step::Run(portable(command.trim(), root))
            }
            (_, Some(path)) => {
                Step::Edit(path.strip_prefix(root).map_or_else(|_| String::new(), |path| path.display().to_string()))
            }
            _ => continue,
        };
        match step {
            Step::Run(command) if status == Status::Failed => {
                let cause = error
                    .lines()
                    .find(|line| !line.starts_with("Exit code") && !line.trim().is_empty())
                    .unwrap_or("it failed");
                procedure.pitfalls.push(format!(
                    "`{}` failed: {}",
                    one_line(&command, 100),
                    portable(&one_line(cause, 140), root)
                ));
            }
            Step::Edit(path) if path.is_empty() => {}
            // A step that was done again counts where it was done last.
            step if status.is_success() => {
                procedure.steps.retain(|earlier| *earlier != step);
                procedure.steps.push(step);
            }
            _ => {}
        }
    }
    procedure.pitfalls.truncate(3);
    let shapes = procedure.steps.iter().map(|step| match step {
        Step::Run(command) => {
            words(command).iter().map(|word| if is_variable(word) { "_" } else { word }).collect::<Vec<_>>().join(" ")
        }
        Step::Edit(path) => format!("edit {}", if is_variable(path) { "_" } else { path }),
    });
    procedure.shape = shapes.collect::<Vec<_>>().join("\n");
    ((2..=MAX_STEPS).contains(&procedure.steps.len())
        && procedure.steps.iter().any(|step| matches!(step, Step::Run(_))))
    .then_some(procedure)
}

fn is_variable(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit() || c == '"' || c == '\'')
}

/// A quotation is one word.
pub(crate) fn words(command: &str) -> Vec<&str> {
    let mut quote = None;
    let parts = command.split(|c: char| {
        quote = if quote == Some(c) { None } else { quote.or("\"'".contains(c).then_some(c)) };
        c == ' ' && quote.is_none()
    });
    parts.filter(|word| !word.is_empty()).collect()
}

fn only_looks(command: &str) -> bool {
    let mut words = command
        .rsplit_once("&& ")
        .filter(|(first, _)| first.starts_with("cd ") && !first.contains('&'))
        .map_or(command, |(_, rest)| rest)
        .split_whitespace();
    let writes = command.replace("2>", "").contains('>')
        || command.contains(" -i")
        || command.matches("&&").count() > usize::from(command.starts_with("cd "));
    !writes
        && words.next().is_none_or(|program| {
            listed(ONLY_LOOKS, program)
                || program == "git" && words.next().is_some_and(|word| listed("status diff log show", word))
        })
}

/// Without this machine's paths.
fn portable(text: &str, root: &Path) -> String {
    let root = root.to_string_lossy();
    let mut text =
        if root.len() > 1 { text.replace(&format!("{root}/"), "").replace(&*root, ".") } else { text.to_owned() };
    for homes in ["/home/", "/Users/"] {
        while let Some(at) = text.find(homes) {
            let name =
                text[at + homes.len()..].find(['/', ' ', '"', '\'']).map_or(text.len(), |end| at + homes.len() + end);
            text.replace_range(at..name, "~");
        }
    }
    text.replace(" /root/", " ~/")
}

pub(super) fn skills_used(records: &[Record]) -> Vec<(String, Millis)> {
    let used = |record: &Record| match &record.entry {
        Entry::Call { call, .. } if call.tool == "Skill" => {
            Some(serde_json::from_str::<serde_json::Value>(call.texts().first()?).ok()?["skill"].as_str()?.to_owned())
        }
        Entry::Prompt(prompt) => Some(prompt.text.strip_prefix('/')?.split(' ').next()?.to_owned()),
        _ => None,
    };
    records.iter().filter_map(|record| Some((used(record)?, record.at))).collect()
}
