//! The little that an agent may change in the user's settings.

use twiceshy_core::Error;
use twiceshy_store::InHome;
use twiceshy_store::config::Config;

use crate::{App, Result};

impl App {
    /// Changes a setting only if that spends less of the user's money.
    pub fn lower_budget(&self, key: &str, value: &str) -> Result<Config> {
        let daily_calls = self.config()?.extractor.daily_calls;
        let spends_less = match key {
            "extractor.daily_calls" => value.parse().is_ok_and(|calls: u32| calls <= daily_calls),
            "extractor.provider" => value == "none",
            _ => false,
        };
        if !spends_less {
            let error =
                Error::refused("an agent may only lower extractor.daily_calls, or set extractor.provider to none");
            return Err(error.hint(format!("The user can edit {}.", self.home().path(InHome::Config).display())));
        }
        Ok(Config::set(self.home(), key, value)?)
    }
}
