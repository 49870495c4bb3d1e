//! Finds the files of a diff that lines have moved between, so that they can be judged in one batch.

use std::collections::{BTreeMap, HashMap};

use xxhash_rust::xxh3::xxh3_64;

use super::Diff;

/// Shorter lines, such as `}` and `else:`, come and go everywhere.
const MIN_LINE_BYTES: usize = 8;
/// Files that come after this many changed lines stay on their own.
const MAX_LINES: usize = 1 << 20;
const FILES_BETWEEN_LOOKS_AT_THE_CLOCK: usize = 100;

/// The hashes of the lines that a file has lost, and of those that it has gained.
type Traffic = [Vec<u64>; 2];

/// Puts each of the files with these numbers into a group with the file that it shares the most moved lines with.
pub(super) fn groups(diff: &dyn Diff, numbers: &[usize], has_time: &dyn Fn() -> bool) -> Vec<Vec<usize>> {
    let (mut files, mut lines): (Vec<Traffic>, usize) = (Vec::new(), 0);
    for (place, &number) in numbers.iter().enumerate() {
        let is_late = (place + 1) % FILES_BETWEEN_LOOKS_AT_THE_CLOCK == 0 && !has_time();
        if numbers.len() == 1 || lines > MAX_LINES || is_late {
            break;
        }
        let traffic = diff.texts(number).map(|(before, after)| traffic(&before, &after)).unwrap_or_default();
        lines += traffic[0].len() + traffic[1].len();
        files.push(traffic);
    }
    let mut leaders: Vec<usize> = (0..numbers.len()).collect();
    for (own, opposite) in [(0, 1), (1, 0)] {
        let holders: HashMap<u64, usize> = (files.iter().enumerate().rev())
            .flat_map(|(place, traffic)| traffic[opposite].iter().map(move |&line| (line, place)))
            .collect();
        for (place, traffic) in files.iter().enumerate() {
            let mut shared: BTreeMap<usize, usize> = BTreeMap::new();
            for &holder in traffic[own].iter().filter_map(|line| holders.get(line)) {
                *shared.entry(holder).or_default() += 1;
            }
            if let Some((partner, _)) = shared.into_iter().max_by_key(|&(_, count)| count) {
                let (one, other) = (leader(&mut leaders, place), leader(&mut leaders, partner));
                leaders[one.max(other)] = one.min(other);
            }
        }
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (place, &number) in numbers.iter().enumerate() {
        groups.entry(leader(&mut leaders, place)).or_default().push(number);
    }
    groups.into_values().collect()
}

fn traffic(before: &str, after: &str) -> Traffic {
    let mut growth: HashMap<&str, isize> = HashMap::new();
    for (text, step) in [(before, -1), (after, 1)] {
        for line in text.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES) {
            *growth.entry(line).or_default() += step;
        }
    }
    [-1, 1].map(|sign| {
        growth.iter().filter(|(_, count)| count.signum() == sign).map(|(line, _)| xxh3_64(line.as_bytes())).collect()
    })
}

/// The first file of the group. Each file names an earlier one of its group, or itself.
fn leader(leaders: &mut [usize], mut place: usize) -> usize {
    while leaders[place] != place {
        leaders[place] = leaders[leaders[place]];
        place = leaders[place];
    }
    place
}
