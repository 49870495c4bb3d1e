//! Puts what a passing call runs and reads side by side in the binary. Each 64 KiB that it touches costs a page fault.

pub(crate) mod exact;
pub(crate) mod portable;

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::sandbox::{Sandbox, bash, output};

/// The last comes near a rule, which then has to be decoded.
const COMMANDS: [&str; 3] = [
    "cd src && git diff --stat 2>&1 | head -n 5",
    "pnpm lint --fix && grep -rn \"total\" . > /dev/null",
    "git push origin main",
];

/// Runs ordinary calls under a tool of valgrind's, and returns what it wrote for each. `output_flag` names its file.
fn observe(binary: &Path, flags: &[&str], output_flag: &str) -> Result<Vec<String>> {
    let sandbox = Sandbox::new()?;
    crate::bench::rules::write(&sandbox, 100)?;
    output(sandbox.command(binary).args(["teach", "Never force push."]), "")?;
    let file = sandbox.write("src/cart.ts", "export const total = 1;\n")?;
    let edit =
        json!({ "tool_name": "Edit", "tool_input": { "file_path": file, "old_string": "1", "new_string": "2" } });
    let (profile, hook, mut profiles) = (sandbox.path("profile"), ["hook", "claude-code"], Vec::new());
    for call in COMMANDS.map(bash).into_iter().chain([edit]) {
        for event in ["PreToolUse", "PostToolUse"] {
            let payload = sandbox.payload(event, "profile", call.clone());
            // The first call builds the index.
            output(sandbox.command(binary).args(hook), &payload)?;
            let mut valgrind = sandbox.command(crate::on_path("valgrind")?);
            valgrind.args(flags).arg(format!("{output_flag}={}", profile.display()));
            output(valgrind.arg(binary).args(hook), &payload)?;
            profiles.push(std::fs::read_to_string(&profile)?);
        }
    }
    Ok(profiles)
}
