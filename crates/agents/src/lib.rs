//! The only crate that knows an agent's JSON, settings, transcripts and command line.
//!
//! Each agent is whole in its own folder, and implements [`Adapter`]. No other module names an agent.

// The agents. `twiceshy_core::with_agent_list` lists them. Their modules are declared by hand, because rustfmt does
// not follow a `mod` that a macro makes. The crate does not compile if one is missing.
mod claude_code;
mod codex;
mod copilot;
mod gemini;
mod hermes;
mod openclaw;
mod opencode;

// What the agents' folders are built from. These modules do not use the list of agents.
mod adapter;
mod byte_order_mark;
mod decoding;
mod encoding;
mod environment;
pub mod headless;
mod recording;
mod settings;
pub mod skill;

// What works across all agents.
mod registry;
pub mod transcript;

pub use adapter::{Abilities, Adapter, Instructions};
pub use decoding::command_output::status_of;
pub use encoding::MAX_CONTEXT_CHARS;
pub use environment::{Environment, Workplace};
pub use registry::{ADAPTERS, DEFAULT_ADAPTER, adapter, read_environment};
pub use settings::hook_command::{WAKE_FLAG, binary_of};
pub use settings::{Purpose, Settings};
