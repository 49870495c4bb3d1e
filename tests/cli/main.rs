//! The binary, run as a user and an agent would run it.
#![cfg(unix)]

mod bad_input;
mod capture;
mod check;
mod hook;
mod install;
mod learn;
mod progress;
mod rules;
mod scratch;
mod simulation;
mod turn_end;
