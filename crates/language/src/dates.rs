//! Turns "tomorrow" and "下周五" into dates, which stay true.

use jiff::civil::Date;
use twiceshy_core::text::listed;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
const CHINESE_DAYS: [(&str, i64); 7] =
    [("大后天", 3), ("后天", 2), ("明天", 1), ("今天", 0), ("今晚", 0), ("昨天", -1), ("前天", -2)];

pub fn absolute(text: &str, today: Date) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let starts_word = !out.ends_with(|c: char| c.is_ascii_alphanumeric() || "_-/.`".contains(c));
        let is_quoted = out.ends_with(['"', '“', '「']) && !rest.starts_with(' ');
        let is_recurring =
            out.ends_with(['每', '之', '以']) || out.to_ascii_lowercase().ends_with("the ") || out.ends_with("every ");
        let found = if starts_word && first.is_ascii_alphabetic() { english(&out, rest, today) } else { None };
        let found = found.or_else(|| chinese(rest, today)).or_else(|| span_ago(rest, today).filter(|_| starts_word));
        let (length, date) =
            found.filter(|_| !is_recurring && !is_quoted).unwrap_or((first.len_utf8(), first.to_string()));
        out.push_str(&date);
        rest = &rest[length..];
    }
    out
}

/// The first three words in lower case, each with the place where it ends.
fn words(text: &str) -> Vec<(String, usize)> {
    let (mut words, mut at) = (Vec::new(), 0);
    for word in text.split(' ').take(3) {
        let bare = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
        words.push((bare.to_ascii_lowercase(), at + bare.len()));
        at += word.len() + 1;
    }
    words.resize(3, Default::default());
    words
}

/// How many bytes the expression at the start of `text` takes, and what stands for it.
fn english(before: &str, text: &str, today: Date) -> Option<(usize, String)> {
    let clause = before.rsplit(['.', '!', '?', ';', ':', '\n']).next().unwrap_or_default().to_lowercase();
    // "USA Today" is a name.
    if !clause.trim().is_empty()
        && ["Today", "Tonight", "Tomorrow", "Yesterday"].iter().any(|name| text.starts_with(name))
    {
        return None;
    }
    let words = words(text);
    let [first, second, third] = [0, 1, 2].map(|at| words[at].0.as_str());
    let day = |offset: i64| shifted(today, offset, "day");
    let weekday = WEEKDAYS.iter().position(|name| *name == second).map(|day| day as i64 - since_monday(today));
    let step = [("last", -1), ("this", 0), ("next", 1)].iter().find(|(word, _)| *word == first).map(|step| step.1);
    let (count, date) = match (first, step, weekday) {
        ("today" | "tonight", ..) => (1, day(0)?.to_string()),
        ("tomorrow", ..) => (1, day(1)?.to_string()),
        ("yesterday", ..) => (1, day(-1)?.to_string()),
        (_, Some(step), Some(ahead)) => {
            let offset = match step {
                -1 => ahead.rem_euclid(7) - 7,
                0 => ahead.rem_euclid(7),
                _ => ahead + 7,
            };
            (2, day(offset)?.strftime("%A %F").to_string())
        }
        // "On Sunday" may mean every Sunday, so only a deadline or a start gets a date.
        (.., Some(ahead)) if listed("until till due since", first) => {
            let offset = if first == "since" { ahead.rem_euclid(7) - 7 } else { ahead.rem_euclid(7) };
            (2, format!("{} {}", &text[..words[1].1], day(offset)?))
        }
        (_, Some(step), _) if second == "week" => (2, format!("the week of {}", day(7 * step - since_monday(today))?)),
        (_, Some(step), _) if second == "month" => (2, shifted(today, step, second)?.strftime("%B %Y").to_string()),
        (_, Some(step), _) if second == "year" => (2, shifted(today, step, second)?.year().to_string()),
        ("in", ..) => (3, format!("on {}", shifted(today, number(second)?, third)?)),
        _ => return None,
    };
    Some((words[count - 1].1, date))
}

fn span_ago(text: &str, today: Date) -> Option<(usize, String)> {
    let words = Some(words(text)).filter(|words| words[2].0 == "ago")?;
    Some((words[2].1, format!("on {}", shifted(today, -number(&words[0].0)?, &words[1].0)?)))
}

fn chinese(text: &str, today: Date) -> Option<(usize, String)> {
    let taken = |rest: &str, date: String| Some((text.len() - rest.len(), date));
    if let Some((word, offset)) = CHINESE_DAYS.iter().find(|(word, _)| text.starts_with(word)) {
        return Some((word.len(), shifted(today, *offset, "day")?.to_string()));
    }
    let digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let spelt = ("一二三四五六七八九十两".chars().zip([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 2]))
        .find(|(digit, _)| text.starts_with(*digit));
    if let Some((count, length)) = text[..digits]
        .parse::<i64>()
        .ok()
        .map(|count| (count, digits))
        .or(spelt.map(|(digit, count)| (count, digit.len_utf8())))
    {
        let (unit, rest) = [("天", "day"), ("周", "week"), ("个月", "month")]
            .iter()
            .find_map(|(word, unit)| Some((unit, text[length..].trim_start().strip_prefix(word)?)))?;
        let (sign, rest) =
            rest.strip_prefix('后').map(|rest| (1, rest)).or(rest.strip_prefix('前').map(|rest| (-1, rest)))?;
        return taken(rest, shifted(today, sign * count, unit)?.to_string());
    }
    let stated = [("上", -1), ("本", 0), ("这", 0), ("下", 1)]
        .iter()
        .find_map(|(word, step)| Some((*step, text.strip_prefix(word)?.trim_start_matches('个'))));
    let (step, rest) = stated?;
    if let Some(rest) = rest.strip_prefix('月') {
        return taken(rest, shifted(today, step, "month")?.strftime("%Y年%-m月").to_string());
    }
    let rest = ["周", "星期", "礼拜"].iter().find_map(|word| rest.strip_prefix(word))?;
    let monday = shifted(today, 7 * step - since_monday(today), "day")?;
    match "一二三四五六日天".chars().zip(0..).find(|(name, _)| rest.starts_with(*name)) {
        Some((name, day)) => taken(&rest[name.len_utf8()..], shifted(monday, day.min(6), "day")?.to_string()),
        None => taken(rest, format!("{monday}那一周")),
    }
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
