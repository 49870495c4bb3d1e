//! A message's key is made of its project, its conversation and its words. When one of those changes, what is filed
//! under the key has to follow, or the message would be counted again as a repeat.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::OptionalExtension;
use twiceshy_core::Millis;

use super::database::History;
use super::events::Session;

const KEYED_BY_MESSAGE: [&str; 3] = ["sightings", "messages", "advice_repeats"];

impl History {
    /// Makes a change to these conversations, and files their messages under the keys that they have afterwards.
    pub(super) fn rekeying(&self, sessions: &[i64], change: impl FnOnce() -> Result<()>) -> Result<()> {
        let old_keys: Vec<_> = sessions.iter().map(|&id| self.keys_by_time(id)).collect::<Result<_>>()?;
        change()?;
        for (&session, old_keys) in sessions.iter().zip(old_keys) {
            let new_keys = self.keys_by_time(session)?;
            for (time, old) in &old_keys {
                new_keys.get(time).filter(|new| *new != old).map_or(Ok(()), |new| self.rekey(old, new))?;
            }
        }
        Ok(())
    }

    fn rekey(&self, old: &str, new: &str) -> Result<()> {
        for table in KEYED_BY_MESSAGE {
            // A copy keeps the format of the version that made it.
            if self.db.table_exists(None, table)? {
                let sql = format!("UPDATE OR REPLACE {table} SET key = ? WHERE key = ?");
                self.db.prepare_cached(&sql)?.execute([new, old])?;
            }
        }
        Ok(())
    }

    /// Messages with one time are told apart by their order.
    fn keys_by_time(&self, id: i64) -> Result<BTreeMap<(Millis, usize), String>> {
        let sql = format!("SELECT {} FROM sessions WHERE id = ?", Session::COLUMNS);
        let session = self.db.prepare_cached(&sql)?.query_row([id], Session::from_row).optional()?;
        let (records, mut keys) = (self.records(id)?, BTreeMap::new());
        for (index, _, key) in session.unwrap_or_default().typed_in(&records) {
            let at = records[index].at;
            keys.insert((at, keys.range((at, 0)..(at + 1, 0)).count()), key);
        }
        Ok(keys)
    }
}
