//! The binary, run as a user and an agent would run it.
#![cfg(unix)]

mod agents;
mod bad_input;
mod browser;
mod capture;
mod check;
mod compile;
mod dashboard;
mod doctor;
mod flow;
mod formats;
mod hook;
mod install;
mod learn;
mod mcp_client;
mod memory;
mod model;
mod progress;
mod properties;
mod recall;
mod reference;
mod rules;
mod scratch;
mod server;
mod simulation;
mod surface;
mod team;
mod turn_end;
mod update;
