//! Turns "tomorrow" and "下周五" into dates, which stay true.

use jiff::civil::Date;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// In the middle of a sentence, these are part of a name: "USA Today".
const CAPITALISED_DAYS: [&str; 4] = ["Today", "Tonight", "Tomorrow", "Yesterday"];
/// Each word with its distance from today, in days.
const CHINESE_DAYS: [(&str, i64); 7] =
    [("大后天", 3), ("后天", 2), ("明天", 1), ("今天", 0), ("今晚", 0), ("昨天", -1), ("前天", -2)];
const CHINESE_UNITS: [(&str, &str); 3] = [("天", "day"), ("周", "week"), ("个月", "month")];
/// "Last", "this" and "next".
const CHINESE_STEPS: [(char, i64); 4] = [('上', -1), ('本', 0), ('这', 0), ('下', 1)];

/// A relative date at the start of a text.
struct Found {
    /// The bytes that it takes up.
    length: usize,
    replacement: String,
}

/// `text` with each relative date replaced by the date that it means on the day `today`.
pub fn absolute(text: &str, today: Date) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let unchanged = || Found { length: first.len_utf8(), replacement: first.to_string() };
        let found = relative_date(&out, rest, today).unwrap_or_else(unchanged);
        out.push_str(&found.replacement);
        rest = &rest[found.length..];
    }
    out
}

fn relative_date(before: &str, text: &str, today: Date) -> Option<Found> {
    let is_quoted = before.ends_with(['"', '“', '「']) && !text.starts_with(' ');
    // "Every Monday" and "the next week" are not counted from today.
    let is_recurring = before.ends_with(['每', '之', '以'])
        || before.to_ascii_lowercase().ends_with("the ")
        || before.ends_with("every ");
    if is_quoted || is_recurring {
        return None;
    }
    let is_inside_word = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_-/.`".contains(c));
    if is_inside_word {
        return chinese(text, today);
    }
    english(before, text, today).or_else(|| chinese(text, today)).or_else(|| time_ago(text, today))
}

/// The first three words in lower case, each with the offset at which it ends.
fn first_words(text: &str) -> [(String, usize); 3] {
    let mut words: [(String, usize); 3] = Default::default();
    let mut at = 0;
    for (slot, word) in words.iter_mut().zip(text.split(' ')) {
        let bare = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
        *slot = (bare.to_ascii_lowercase(), at + bare.len());
        at += word.len() + 1;
    }
    words
}

fn english(before: &str, text: &str, today: Date) -> Option<Found> {
    if !text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let clause = before.rsplit(['.', '!', '?', ';', ':', '\n']).next().unwrap_or_default();
    if !clause.trim().is_empty() && CAPITALISED_DAYS.iter().any(|name| text.starts_with(name)) {
        return None;
    }
    let [(first, first_end), (second, second_end), (third, third_end)] = first_words(text);
    let day = |offset: i64| shifted(today, offset, "day");
    let (length, replacement) = match first.as_str() {
        "today" | "tonight" => (first_end, today.to_string()),
        "tomorrow" => (first_end, day(1)?.to_string()),
        "yesterday" => (first_end, day(-1)?.to_string()),
        "last" => (second_end, stepped(-1, &second, today)?),
        "this" => (second_end, stepped(0, &second, today)?),
        "next" => (second_end, stepped(1, &second, today)?),
        // "On Sunday" may mean every Sunday, so only a deadline or a start gets a date.
        "until" | "till" | "due" | "since" => {
            let coming = days_from_today(&second, today)?.rem_euclid(7);
            let offset = if first == "since" { coming - 7 } else { coming };
            (second_end, format!("{} {}", &text[..second_end], day(offset)?))
        }
        "in" => (third_end, format!("on {}", shifted(today, number(&second)?, &third)?)),
        _ => return None,
    };
    Some(Found { length, replacement })
}

/// "Last Friday", "this week", "next month". `step` is -1 for "last", 0 for "this" and 1 for "next".
fn stepped(step: i64, period: &str, today: Date) -> Option<String> {
    Some(match period {
        "week" => format!("the week of {}", shifted(today, 7 * step - since_monday(today), "day")?),
        "month" => shifted(today, step, period)?.strftime("%B %Y").to_string(),
        "year" => shifted(today, step, period)?.year().to_string(),
        weekday => {
            let in_this_week = days_from_today(weekday, today)?;
            let offset = if step == 1 { in_this_week + 7 } else { in_this_week.rem_euclid(7) + 7 * step };
            shifted(today, offset, "day")?.strftime("%A %F").to_string()
        }
    })
}

/// The days from today to that weekday of the current week. It is negative if the day has passed.
fn days_from_today(weekday: &str, today: Date) -> Option<i64> {
    Some(WEEKDAYS.iter().position(|name| *name == weekday)? as i64 - since_monday(today))
}

/// "3 days ago".
fn time_ago(text: &str, today: Date) -> Option<Found> {
    let [(count, _), (unit, _), (last, length)] = first_words(text);
    if last != "ago" {
        return None;
    }
    Some(Found { length, replacement: format!("on {}", shifted(today, -number(&count)?, &unit)?) })
}

fn chinese(text: &str, today: Date) -> Option<Found> {
    let (replacement, rest) =
        chinese_day(text, today).or_else(|| chinese_distance(text, today)).or_else(|| chinese_stepped(text, today))?;
    Some(Found { length: text.len() - rest.len(), replacement })
}

/// "明天" (tomorrow). This function and the next two return the date and the text after it.
fn chinese_day(text: &str, today: Date) -> Option<(String, &str)> {
    let (offset, rest) = CHINESE_DAYS.iter().find_map(|&(word, offset)| Some((offset, text.strip_prefix(word)?)))?;
    Some((shifted(today, offset, "day")?.to_string(), rest))
}

/// "3天后" (in three days), "两周前" (two weeks ago).
fn chinese_distance(text: &str, today: Date) -> Option<(String, &str)> {
    let (count, rest) = chinese_number(text)?;
    let (unit, rest) =
        CHINESE_UNITS.iter().find_map(|&(word, unit)| Some((unit, rest.trim_start().strip_prefix(word)?)))?;
    let (count, rest) = match rest.strip_prefix('后') {
        Some(rest) => (count, rest),
        None => (-count, rest.strip_prefix('前')?),
    };
    Some((shifted(today, count, unit)?.to_string(), rest))
}

/// "上个月" (last month), "本周" (this week), "下周五" (next Friday).
fn chinese_stepped(text: &str, today: Date) -> Option<(String, &str)> {
    let (step, rest) = CHINESE_STEPS.iter().find_map(|&(word, step)| Some((step, text.strip_prefix(word)?)))?;
    let rest = rest.trim_start_matches('个');
    if let Some(rest) = rest.strip_prefix('月') {
        return Some((shifted(today, step, "month")?.strftime("%Y年%-m月").to_string(), rest));
    }
    let rest = ["周", "星期", "礼拜"].iter().find_map(|word| rest.strip_prefix(word))?;
    let monday = shifted(today, 7 * step - since_monday(today), "day")?;
    // Both 日 and 天 are Sunday.
    match "一二三四五六日天".chars().zip(0..).find_map(|(name, day)| Some((day, rest.strip_prefix(name)?))) {
        Some((day, rest)) => Some((shifted(monday, day.min(6), "day")?.to_string(), rest)),
        None => Some((format!("{monday}那一周"), rest)),
    }
}

/// A number in digits, or a Chinese numeral up to ten, and the text after it.
fn chinese_number(text: &str) -> Option<(i64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if let Ok(count) = text[..text.len() - rest.len()].parse() {
        return Some((count, rest));
    }
    let mut numerals = "一二三四五六七八九十".chars().zip(1..).chain([('两', 2)]);
    numerals.find_map(|(numeral, count)| Some((count, text.strip_prefix(numeral)?)))
}

fn number(word: &str) -> Option<i64> {
    let spelt = NUMBERS.iter().position(|name| *name == word).map(|at| at as i64 + 1);
    word.parse().ok().or(spelt).or((word == "a").then_some(1))
}

fn since_monday(date: Date) -> i64 {
    date.weekday().to_monday_zero_offset().into()
}

fn shifted(date: Date, count: i64, unit: &str) -> Option<Date> {
    let span = match unit.trim_end_matches('s') {
        "day" => jiff::Span::new().try_days(count),
        "week" => jiff::Span::new().try_weeks(count),
        "month" => jiff::Span::new().try_months(count),
        "year" => jiff::Span::new().try_years(count),
        _ => return None,
    };
    date.checked_add(span.ok()?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn relative_dates_become_absolute_and_habits_stay() {
        let wednesday = jiff::civil::date(2026, 12, 23);
        for (said, stored) in [
            ("The freeze starts tomorrow.", "The freeze starts 2026-12-24."),
            ("Due next Friday, not last Monday", "Due Friday 2027-01-01, not Monday 2026-12-21"),
            ("Frozen until Monday, or in two weeks", "Frozen until Monday 2026-12-28, or on 2027-01-06"),
            ("It moved 3 days ago, and closes next month", "It moved on 2026-12-20, and closes January 2027"),
            ("下周五上线，明天冻结，3天后复盘", "2027-01-01上线，2026-12-24冻结，2026-12-26复盘"),
            ("We deploy on Fridays, every Monday, and call `today()` in today.rs", ""),
            ("每周五发版", ""),
            ("It has been off since Monday", "It has been off since Monday 2026-12-21"),
            ("Our backups run on Sunday.", ""),
            ("We never deploy on Friday. Deploy day is Tuesday. We read USA Today.", ""),
        ] {
            assert_eq!(super::absolute(said, wednesday), if stored.is_empty() { said } else { stored });
        }
    }
}
