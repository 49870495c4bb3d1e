//! PowerShell, from the hook's payload to its answer, the log and the proof.

use serde_json::json;

use crate::scratch::{Answer, Scratch};

fn powershell(scratch: &Scratch, command: &str) -> Answer {
    scratch.call(json!({ "tool_name": "PowerShell", "tool_input": { "command": command } }))
}

#[test]
fn rules_and_the_guard_hold_and_secrets_stay_out_of_the_log() {
    let scratch = Scratch::new();
    scratch.team_rule("no-wipe", "action: block\nmatch: [{ command: rm -rf }]");
    scratch.commit();
    let wipe = "if (Test-Path dist) { ri .\\dist -Rec -Force }";
    assert_eq!(powershell(&scratch, wipe).decision(), "deny");
    assert_eq!(powershell(&scratch, "@'\nrm -rf dist\n'@ | Set-Content notes.md").decision(), "pass");
    assert!(scratch.run(&["explain", "--powershell", wipe]).stdout.contains("no-wipe"));
    for loosening in ["& twiceshy.exe rule disable no-wipe", "Clear-Content .twiceshy\\rules\\no-wipe.md"] {
        assert_eq!(powershell(&scratch, loosening).decision(), "ask", "{loosening}");
    }
    powershell(&scratch, "$text = @'\nSHOP=it's lavender\n'@\nSet-Content .\\.env $text");
    let stored = scratch.stored_text();
    assert!(stored.contains("$text") && !stored.contains("lavender"));
}

#[test]
fn a_correction_is_proved_on_the_call_that_it_followed() {
    let scratch = Scratch::new();
    let quote = "why would you push with --force on a shared branch?";
    powershell(&scratch, "if ($?) { & 'git.exe' push --force }");
    scratch.prompt(quote);
    let draft =
        json!({ "quote": quote, "lesson": "Don't push with --force.", "match": [{ "command": "git push -f" }] });
    let answer = scratch.tool("correction_capture", draft).unwrap().to_string();
    assert!(answer.contains("would have stopped: if ($?)"), "{answer}");
}
