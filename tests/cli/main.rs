//! The binary, run as a user and an agent would run it.
#![cfg(unix)]

mod agents;
mod architecture;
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
mod jobs;
mod last_resort;
mod learn;
mod mcp_client;
mod memory;
mod model;
mod probation;
mod progress;
mod properties;
mod recall;
mod reference;
mod remarks;
mod rules;
mod scratch;
mod server;
mod simulation;
mod surface;
mod talking;
mod team;
mod turn_end;
mod update;
