//! The official MCP SDK's client, from PyPI, lists and calls every tool.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, output};
use crate::tools;

const SDK: &str = "mcp==2.4.1";

pub(super) fn run() -> Result<()> {
    let python = tools::pip_install("python", &[SDK])?.join("python");
    tools::build()?;

    let sandbox = Sandbox::new()?;
    sandbox.twiceshy(&[
        "ingest",
        "insights",
        sandbox.write("../insights", "Never use yarn.")?.to_str().unwrap_or_default(),
    ])?;
    let job = sandbox.json(&["teach", "Keep functions short.", "--json"])?[0]["job"].clone();
    for prompt in [
        "billing goes through the acme gateway",
        "remember to paginate API calls",
        "can we use our logging framework?",
        "yes, accept it",
    ] {
        sandbox.hook("UserPromptSubmit", "only", json!({ "prompt": prompt }))?;
    }
    let calls = json!([
        ["correction_capture", { "quote": "remember to paginate API calls", "lesson": "Paginate API calls." }],
        ["correction_query", { "state": "pending" }],
        ["correction_update", { "id": 1, "category": "style" }],
        ["correction_link", { "from": 1, "to": 2, "kind": "semantic" }],
        ["correction_rule_add", { "lesson": "Never use bun." }],
        ["correction_rule_verify", { "rule": "paginate-api-calls" }],
        ["correction_rule_query", {}],
        ["correction_reflect", {}],
        ["correction_stats", {}],
        ["correction_search", { "query": "logging" }],
        ["correction_config", { "action": "set", "key": "extractor.daily_calls", "value": "5" }],
        ["correction_coach", {}],
        ["correction_coach_pending", {}],
        ["correction_coach_confirm", { "id": 1, "action": "confirm", "quote": "yes, accept it" }],
        ["correction_coach_applied", {}],
        ["memory_remember", { "quote": "billing goes through the acme gateway", "key": "billing", "type": "project" }],
        ["memory_recall", { "query": "gateway" }],
        ["search", { "query": "paginate" }],
        ["correction_guide", {}],
        ["proposal_next", {}],
        ["audit", {}],
        ["job_list", {}],
        ["job_next", {}],
        ["job_answer", { "id": job, "answer": { "lasting": false } }],
    ]);
    let mut client = sandbox.command(&python);
    let report: Value = serde_json::from_str(&output(
        client.arg(tools::workspace().join("xtask/mcp_client.py")).arg(tools::binary()),
        &calls.to_string(),
    )?)?;
    let listed: BTreeSet<String> = items(&report["tools"]).iter().map(|tool| tool["name"].to_string()).collect();
    ensure!(listed == items(&calls).iter().map(|call| call[0].to_string()).collect(), "the tools are {listed:?}");
    for (call, result) in items(&calls).iter().zip(items(&report["results"])) {
        ensure!(result["isError"] != true, "{call} failed: {result}");
    }
    ensure!(
        sandbox.json(&["explain", "yarn", "--json"])?["decision"] == "deny",
        "the confirmed proposal is not in force"
    );
    ensure!(report["results"][16].to_string().contains("acme gateway"), "the fact was not recalled");
    println!("ok  mcp: {SDK} listed and called all {} tools", listed.len());
    Ok(())
}
