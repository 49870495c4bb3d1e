//! Other processes and the network.

pub mod detach;
pub mod last_resort;
pub mod net;
pub mod process;
pub mod terminal;
