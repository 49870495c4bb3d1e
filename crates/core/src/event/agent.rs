//! The list of agents. Core needs their names, because rule files are validated against them.

/// Passes the list of agents to the macro `$define`. Core makes the enum `Agent` from it, and the crate
/// `twiceshy-agents` makes its table of adapters.
///
/// A line gives the agent's folder in that crate, its type there, its name, and any other names that users may write.
/// The first agent is the default one.
#[macro_export]
macro_rules! with_agent_list {
    ($define:ident) => {
        $define! {
            claude_code::ClaudeCode = "claude-code" | "claude",
            codex::Codex = "codex",
            gemini::Gemini = "gemini",
            hermes::Hermes = "hermes",
            openclaw::OpenClaw = "openclaw",
            copilot::Copilot = "copilot",
            opencode::OpenCode = "opencode",
        }
    };
}

macro_rules! define_agent_enum {
    ($($folder:ident::$agent:ident = $($name:literal)|+,)+) => {
        keywords! { Agent { $($agent = $($name)|+),+ } }
    };
}

with_agent_list!(define_agent_enum);
