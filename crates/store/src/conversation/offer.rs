//! The proposal that a conversation has just been offered, so that a plain "yes" can accept it.

use std::fs;

use anyhow::Result;

use crate::files;
use crate::log::Log;

const EXTENSION: &str = "offer";

pub fn make(log: &Log, proposal: i64) -> Result<()> {
    files::replace(&log.companion(EXTENSION), proposal.to_string().as_bytes())
}

/// An offer stands for one message.
pub fn take(log: &Log) -> Option<i64> {
    let file = log.companion(EXTENSION);
    let proposal = fs::read_to_string(&file).ok()?.parse().ok();
    proposal.filter(|_| fs::remove_file(file).is_ok())
}
