//! Finds the files of a diff that lines have moved between, so that they can be judged in one batch.

use std::collections::{BTreeMap, HashMap, VecDeque};

use xxhash_rust::xxh3::xxh3_64;

use super::Diff;

/// Shorter lines, such as `}` and `else:`, come and go everywhere.
const MIN_LINE_BYTES: usize = 8;
/// Files that come after this many changed lines stay on their own.
const MAX_LINES: usize = 1 << 20;

/// The hashes of the lines that a file has lost, and of those that it has gained.
type Traffic = [Vec<u64>; 2];

/// Puts each of the files with these numbers into a group with the file that it shares the most moved lines with.
pub(super) fn groups(diff: &dyn Diff, numbers: &[usize], has_time: &dyn Fn() -> bool) -> Vec<Vec<usize>> {
    let (mut files, mut lines): (Vec<Traffic>, usize) = (Vec::new(), 0);
    for &number in numbers {
        if numbers.len() == 1 || lines > MAX_LINES || !has_time() {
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
    // Most lines of a large file stay as they are, at its start or its end.
    let (mut old, mut new): (VecDeque<&str>, VecDeque<&str>) = (before.lines().collect(), after.lines().collect());
    while !old.is_empty() && old.front() == new.front() {
        _ = (old.pop_front(), new.pop_front());
    }
    while !old.is_empty() && old.back() == new.back() {
        _ = (old.pop_back(), new.pop_back());
    }
    let mut growth: HashMap<&str, isize> = HashMap::new();
    for (lines, step) in [(old, -1), (new, 1)] {
        for line in lines.into_iter().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES) {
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
