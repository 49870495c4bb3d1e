//! The time, and days in the user's time zone.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use twiceshy_core::Millis;

pub fn now() -> Millis {
    millis(SystemTime::now())
}

pub fn millis(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

/// The day in the user's time zone.
pub fn local_date(at: Millis) -> jiff::civil::Date {
    jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::from_millisecond(at).unwrap_or_default()).date()
}

/// The day and the minute in the user's time zone, as people read them.
pub fn local_time(at: Millis) -> String {
    let time = jiff::Timestamp::from_millisecond(at).unwrap_or_default();
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn start_of_day(day: jiff::civil::Date) -> Result<Millis> {
    Ok(jiff::tz::TimeZone::system().to_timestamp(day.at(0, 0, 0, 0))?.as_millisecond())
}
