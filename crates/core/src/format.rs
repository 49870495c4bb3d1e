//! The `version` that a file which people write may state. Without one, it has the first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NEWEST: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
pub struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            ..=NEWEST => Ok(Self(version)),
            _ => Err(format!("format {version} is newer than this twiceshy; update twiceshy")),
        }
    }
}
