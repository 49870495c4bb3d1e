//! Lists in messages and prompts.

pub(crate) fn comma_separated<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first items, and how many more there are.
pub(crate) fn first_few(items: &[String]) -> String {
    const MAX_NAMED: usize = 20;
    let more = if items.len() > MAX_NAMED { format!(" and {} more", items.len() - MAX_NAMED) } else { String::new() };
    comma_separated(items.iter().take(MAX_NAMED)) + &more
}
