//! The `version` key of the files that people write. A file without it has version 1.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NEWEST: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
pub struct Version(u32);

#[derive(Debug, thiserror::Error)]
#[error("format {0} is newer than this twiceshy; update twiceshy")]
pub struct TooNew(u32);

impl TryFrom<u32> for Version {
    type Error = TooNew;

    fn try_from(version: u32) -> Result<Self, TooNew> {
        if version <= NEWEST { Ok(Self(version)) } else { Err(TooNew(version)) }
    }
}
