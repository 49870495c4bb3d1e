//! The table of adapters, made from core's list of agents.

use std::path::PathBuf;

use twiceshy_core::event::Agent;

use crate::adapter::Adapter;
use crate::environment::Environment;

macro_rules! define_adapters {
    ($($folder:ident::$agent:ident = $($name:literal)|+,)+) => {
        /// Every adapter, in the order of `Agent::ALL`.
        pub const ADAPTERS: &[&dyn Adapter] = &[$(&crate::$folder::$agent),+];
    };
}

twiceshy_core::with_agent_list!(define_adapters);

/// The adapter to use when nothing says which agent is meant.
pub const DEFAULT_ADAPTER: &dyn Adapter = ADAPTERS[0];

pub fn adapter(agent: Agent) -> &'static dyn Adapter {
    ADAPTERS[agent as usize]
}

/// Asks `variable` for each environment variable that an adapter names.
pub fn read_environment(user_home: PathBuf, variable: impl Fn(&str) -> Option<String>) -> Environment {
    let names = ADAPTERS.iter().flat_map(|adapter| adapter.variables());
    let variables = names.filter_map(|&name| Some((name, variable(name)?))).collect();
    let usual_root = if cfg!(windows) { "C:\\" } else { "/" };
    let system_root = variable("TWICESHY_SYSTEM_ROOT").filter(|root| !root.is_empty());
    let system_root = Some(system_root.map_or_else(|| usual_root.into(), PathBuf::from));
    Environment { user_home, system_root, variables, senders: Vec::new() }
}
