//! Other processes, the network, and what else differs between operating systems.

pub mod detach;
pub mod folders;
pub mod last_resort;
pub mod net;
pub mod process;
pub mod programs;
pub mod terminal;
#[cfg(windows)]
mod windows;
