//! Draws a sample of the breaches that `audit` reports, each with enough of its transcript for a referee.

use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ring::digest::{SHA256, digest};
use serde_json::Value;

const SAMPLE: usize = 30;
/// The calls before a breach that are shown. All that the user said before it is shown.
const CALLS_BEFORE: usize = 40;
const LINES_AFTER: usize = 6;

struct Drawn {
    home: String,
    project: String,
    rule: Value,
    breach: Value,
}

/// Each of `places` is `HOME:PROJECT`. The rules take turns, so that no single one fills the sample.
pub(crate) fn run(seed: &str, places: &[&str]) -> Result<()> {
    let shuffled = |name: String| digest(&SHA256, format!("{seed} {name}").as_bytes()).as_ref().to_vec();
    let mut all = Vec::new();
    for place in places {
        let (home, project) = place.split_once(':').context("give each history as HOME:PROJECT")?;
        let audit: Value = serde_json::from_str(&twiceshy(home, project, &["audit", "--json"])?)?;
        for mut rule in audit["rules"].as_array().cloned().unwrap_or_default() {
            let mut breaches = rule["breaches"].take().as_array().cloned().unwrap_or_default();
            breaches.sort_by_cached_key(|breach| shuffled(format!("{} {}", breach["at"], breach["call_id"])));
            for (round, breach) in breaches.into_iter().enumerate() {
                let drawn = Drawn { home: home.into(), project: project.into(), rule: rule.clone(), breach };
                all.push(((round, shuffled(format!("{} {round}", rule["id"]))), drawn));
            }
        }
    }
    all.sort_by(|(one, _), (other, _)| one.cmp(other));
    println!("# {} of {} breaches, drawn with the seed {seed}", SAMPLE.min(all.len()), all.len());
    for (number, (_, drawn)) in all.iter().take(SAMPLE).enumerate() {
        println!("\n## Breach {}\n\n{}", number + 1, describe(drawn)?);
    }
    Ok(())
}

fn twiceshy(home: &str, project: &str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(crate::binary());
    command
        .args(arguments)
        .current_dir(project)
        .env_clear()
        .env("HOME", home)
        .env("PATH", "/usr/local/bin:/usr/bin:/bin");
    let output = command.output().context("build the binary first, with `cargo build --release`")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn describe(Drawn { home, project, rule, breach }: &Drawn) -> Result<String> {
    let name = format!("{}:{}", text(&rule["scope"]), text(&rule["id"]));
    let mut page = twiceshy(home, project, &["rule", "show", &name])?;
    writeln!(page, "\nThe rule counts from {} ({}).", text(&rule["since"]), text(&rule["dated_by"]))?;
    for field in ["at", "found", "evidence", "transcript"] {
        writeln!(page, "{field}: {}", text(&breach[field]))?;
    }
    let transcript = std::fs::read_to_string(text(&breach["transcript"])).unwrap_or_default();
    writeln!(page, "\n{}", excerpt(&transcript, breach).join("\n"))?;
    Ok(page)
}

/// Reads Claude Code's format, and reads it here, so that the referee also sees what twiceshy's reader drops.
fn excerpt(transcript: &str, breach: &Value) -> Vec<String> {
    let (mut lines, mut marked) = (Vec::<(bool, String)>::new(), None);
    for line in transcript.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let is_subagent = line["data"]["type"] == "agent_progress";
        let message = if is_subagent { &line["data"]["message"]["message"] } else { &line["message"] };
        let whole = [serde_json::json!({ "type": "text", "text": message["content"] })];
        for block in message["content"].as_array().map_or(&whole[..], Vec::as_slice) {
            let is_at_its_time = text(&line["timestamp"]).get(..19) == text(&breach["at"]).get(..19);
            let is_it = match breach["call_id"].as_str() {
                Some(id) => block["id"] == id,
                None => is_at_its_time && line["type"] == "assistant" && block["type"] == "text",
            };
            let room = if is_it { 3000 } else { 200 };
            let words = text(&block["text"]);
            let is_user = line["type"] == "user" && block["type"] == "text";
            let shown = match text(&block["type"]) {
                "tool_use" if is_subagent => format!("  subagent's {}", call(block, 120)),
                _ if is_subagent => continue,
                "tool_use" => format!("call {}", call(block, room)),
                "tool_result" if block["is_error"] == true => {
                    format!("  FAILED {}", ends(&block["content"].to_string(), 200))
                }
                "tool_result" if marked == Some(lines.len().wrapping_sub(1)) => {
                    format!("  {}", ends(&block["content"].to_string(), 400))
                }
                "text"
                    if words.is_empty()
                        || words.starts_with("<local-command")
                        || words.starts_with("<command-name") =>
                {
                    continue;
                }
                "text" if is_user => format!("USER {}", ends(words, 1200)),
                "text" => format!("agent {}", ends(words, room)),
                _ => continue,
            };
            if is_it {
                marked = Some(lines.len());
            }
            lines.push((is_user, format!("{} {shown}", if is_it { ">>>" } else { "   " })));
        }
    }
    let Some(marked) = marked else { return vec!["The call was not found in the transcript.".into()] };
    let is_shown =
        |place: usize, is_user: bool| place <= marked + LINES_AFTER && (is_user || place + CALLS_BEFORE >= marked);
    let mut shown: Vec<String> = Vec::new();
    for (place, (is_user, line)) in lines.into_iter().enumerate().take(marked + LINES_AFTER + 1) {
        // Earlier commands stay, since any of them may have met an obligation.
        if is_shown(place, is_user) {
            shown.push(line);
        } else if line.contains(" Bash ") {
            shown.push(line.chars().take(120).collect());
        }
    }
    shown
}

fn call(block: &Value, room: usize) -> String {
    let input = &block["input"];
    let brief = input["command"].as_str().or(input["file_path"].as_str().filter(|_| room < 1000));
    format!("{} {}", text(&block["name"]), ends(&brief.map_or_else(|| input.to_string(), str::to_owned), room))
}

/// One line with the start and the end of the text.
fn ends(text: &str, chars: usize) -> String {
    let all: Vec<char> = text.replace('\n', "⏎").chars().collect();
    if all.len() <= chars {
        return all.into_iter().collect();
    }
    all[..chars / 2].iter().chain(&['…']).chain(&all[all.len() - chars / 2..]).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
