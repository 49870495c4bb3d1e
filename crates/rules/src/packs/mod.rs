//! Sets of rules that are added together: those that come with twiceshy, and an organisation's from git.

pub mod remote;
pub mod starter;
