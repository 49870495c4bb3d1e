//! The proposal that a conversation has just been offered, so that a plain "yes" can accept it.

use std::fs;

use anyhow::Result;

use crate::files;
use crate::log::Log;

const EXTENSION: &str = "offer";

pub fn make(log: &Log, proposal: i64) -> Result<()> {
    files::replace(&log.companion(EXTENSION), proposal.to_string().as_bytes())
}

/// Returns the offered proposal and ends the offer, which stands for one message only.
pub fn take(log: &Log) -> Option<i64> {
    let file = log.companion(EXTENSION);
    let proposal = fs::read_to_string(&file).ok()?.parse().ok()?;
    fs::remove_file(file).ok()?;
    Some(proposal)
}
