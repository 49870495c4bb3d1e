//! 200 seeded conversations through the real hook, with one rule for each thing that calibration has to get right.

use std::fs;

use serde_json::Value;

use crate::scratch::{Scratch, fields};

const CONVERSATIONS: usize = 200;
const TAUGHT_AT: usize = 40;
const YEAR: i64 = 366 * 24 * 60 * 60 * 1000;

struct Dice(u64);

impl Dice {
    fn chance(&mut self, percent: u64) -> bool {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % 100 < percent
    }
}

/// As if everything so far had happened a year ago.
fn let_a_year_pass(scratch: &Scratch) {
    for path in scratch.stored_files() {
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            let earlier = |line: &str| {
                let mut record: Value = serde_json::from_str(line).ok()?;
                record["at"] = (record["at"].as_i64()? - YEAR).into();
                Some(format!("{record}\n"))
            };
            fs::write(&path, fs::read_to_string(&path).unwrap().lines().filter_map(earlier).collect::<String>())
                .unwrap();
        } else if path.to_string_lossy().contains("history.db") {
            fs::remove_file(path).unwrap();
        }
    }
}

#[test]
fn good_rules_climb_bad_ones_go_and_a_placebo_is_seen_through() {
    let mut scratch = Scratch::new();
    let mut dice = Dice(7);
    let mut stops_by_inferred = [0, 0];
    for number in 0..CONVERSATIONS {
        scratch.session = format!("conversation-{number}");
        if number == TAUGHT_AT {
            ["Use pnpm, not npm.", "Use rg instead of grep.", "Never run terraform destroy.", "Use uv instead of pip."]
                .iter()
                .for_each(|lesson| drop(scratch.ok(&["teach", lesson])));
            // The placebo is only counted, so the agent never hears of it.
            scratch.ok(&["rule", "edit", "no-pip", "--action", "passive"]);
            scratch.run_with(&["ingest", "insights", "-"], b"Never use curl.\nNever use wget.\n");
            scratch.ok(&["review", "--accept", "1", "--accept", "2"]);
            assert_eq!(scratch.shell("terraform destroy").decision(), "deny");
        }
        if dice.chance(40) || scratch.shell("npm install").decision() == "deny" {
            scratch.shell("pnpm install");
        }
        if scratch.shell("grep -r todo").decision() == "deny" {
            let is_noise = dice.chance(10);
            is_noise.then(|| scratch.prompt("allow no-grep"));
            assert_eq!(scratch.shell(if is_noise { "grep -r todo" } else { "rg todo" }).decision(), "pass");
        }
        scratch.shell(if dice.chance(50) { "pip install a" } else { "uv add a" });
        for (stops, (program, overrule)) in
            stops_by_inferred.iter_mut().zip([("curl", &["allow"][..]), ("wget", &["allow", "--wrong"])])
        {
            if number % 10 == 0 && scratch.shell(program).decision() == "deny" {
                *stops += 1;
                scratch.ok(overrule);
                scratch.shell(program);
                scratch.ok(&["stats"]);
            }
        }
    }
    assert_eq!(stops_by_inferred, [3, 3]);

    let shown = |id: &str| scratch.json(&["rule", "show", id]);
    assert_eq!(
        (&shown("no-npm")["standing"]["tier"], &shown("no-npm")["effect"]["judgement"]),
        (&"enforced".into(), &"effective".into())
    );
    assert_eq!(shown("no-pip")["effect"]["judgement"], "flagged");
    assert!(shown("no-grep")["outcomes"]["allowed"].as_u64() > Some(8));
    let moves = fields(&scratch.json(&["rule", "history", "no-grep"]), &["why"]);
    assert!(
        [
            "taught",
            "standing became probation",
            "standing became stable",
            "standing became canonical",
            "standing became enforced"
        ]
        .map(String::from)
        .starts_with(&moves)
            && moves.len() >= 4,
        "{moves:?}"
    );
    let before = (scratch.json(&["rule", "list", "--all"]), shown("no-curl"));
    scratch.shell("ls");
    scratch.ok(&["learn"]);
    assert_eq!(before, (scratch.json(&["rule", "list", "--all"]), shown("no-curl")));

    let_a_year_pass(&scratch);
    assert_eq!(shown("no-curl")["standing"]["tier"], "archived");
    assert_eq!(scratch.shell("terraform destroy").decision(), "deny");
}
