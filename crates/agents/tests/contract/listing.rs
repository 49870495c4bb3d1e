//! The list of agents, and what each adapter says about itself.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use twiceshy_agents::{ADAPTERS, read_environment};
use twiceshy_core::event::Agent;

use crate::captures;

#[test]
fn every_agent_has_its_adapter_and_its_captures() {
    assert_eq!(ADAPTERS.iter().map(|adapter| adapter.agent()).collect::<Vec<_>>(), Agent::ALL);
    assert_eq!(captures::ALL.iter().map(|captures| captures.agent).collect::<Vec<_>>(), Agent::ALL);
}

#[test]
fn no_two_agents_name_the_same_variable() {
    let asked = RefCell::new(Vec::new());
    let environment = read_environment(PathBuf::new(), |name| {
        asked.borrow_mut().push(name.to_owned());
        Some(String::new())
    });
    asked.borrow_mut().retain(|name| !name.starts_with("TWICESHY_"));
    assert_eq!(asked.borrow().len(), environment.variables.len());
}

#[test]
fn an_agents_own_variables_move_its_files_and_an_empty_one_does_not() {
    for adapter in ADAPTERS {
        for (value, place) in [("/elsewhere", "/elsewhere"), ("", "/user")] {
            let own = |name: &str| adapter.variables().contains(&name).then(|| value.to_owned());
            let environment = read_environment("/user".into(), own);
            let mut paths = vec![adapter.folder(&environment)];
            paths.extend(adapter.settings(&environment).into_iter().map(|settings| settings.path));
            assert!(paths.iter().all(|path| path.starts_with(Path::new(place))), "{paths:?}");
        }
    }
}
