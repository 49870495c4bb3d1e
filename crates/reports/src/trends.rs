//! The history summed by day, so that a question about any project, agent or period is quick however long it is.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use twiceshy_core::score::{Order, Part, Tally, Weights};
use twiceshy_core::text::clip;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::clock;
use twiceshy_store::history::{Filter, History, Session};

use crate::listing;
use crate::repeats::{self, Outcomes, Repeats};

/// A period is divided into at most this many spans, each a whole number of days.
const MAX_SPANS: i64 = 30;
/// "All time" reaches from the first day on record to the last, and over at least this many.
const MIN_DAYS: i64 = 7;
/// One span has too few stops for a rate, so a rate covers this many spans, ending with its own.
const SMOOTHED: usize = 5;
/// A search looks at this much of a message.
const SEARCHED_BYTES: usize = 1000;
const LESSONS_KEPT: usize = 500;
const LESSONS_SHOWN: usize = 8;
/// A trend needs this many conversations in each half of the period.
const MIN_CONVERSATIONS: usize = 3;
/// The mean scores of the two halves have to differ by this much to count as better or worse.
const MIN_POINTS: f64 = 3.0;

pub struct Trends {
    /// The latest first.
    pub conversations: Vec<Conversation>,
    pub weights: Weights,
    /// For each `Order`, the indexes of `conversations` in that order.
    pub(crate) orders: Vec<Vec<usize>>,
    /// For a conversation's id, its index in `conversations`.
    index_by_id: HashMap<i64, usize>,
    /// By project, agent and days before today.
    days: HashMap<(String, String, i64), Sums>,
    /// For each correction that was said more than once, the times that it was said.
    lessons: Vec<Vec<Remark>>,
    end_of_today: Millis,
}

pub struct Conversation {
    pub session: Session,
    pub tally: Tally,
    pub score: u8,
    /// The calls and turns that a rule stopped, and that stayed stopped.
    pub stops: usize,
    /// Its first prompt, in lower case.
    pub(crate) opening: Arc<str>,
    /// What else a search finds it by, in lower case: its id, its lessons, and the commands and files behind its marks.
    pub(crate) details: String,
}

/// One time that a correction was said.
#[derive(Clone)]
pub struct Remark {
    pub at: Millis,
    pub quote: String,
    pub rule: Option<String>,
    pub project: String,
    agent: String,
}

/// Which part of the history to look at. A field that is `None` leaves nothing out.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub project: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub days: Option<i64>,
}

#[derive(Clone, Default)]
pub struct Sums {
    pub conversations: usize,
    pub tokens: u64,
    /// The sum of the conversations' scores.
    points: u64,
    /// For each part of the score, how many entries are marked, and the points that they cost.
    pub marks: [u64; 4],
    pub lost: [u64; 4],
    outcomes: Outcomes,
}

pub struct Span {
    pub start: Millis,
    pub own: Sums,
    /// The sums of this span and of those just before it.
    pub smoothed: Sums,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    TooEarly,
    Better,
    Steady,
    Worse,
}

pub struct Overview<'a> {
    pub total: Sums,
    /// Oldest first, and all of one length.
    pub spans: Vec<Span>,
    /// The earlier and the later half of the days that have conversations.
    pub halves: [Sums; 2],
    pub direction: Direction,
    /// Lessons that were said more than once, the commonest first, with how often in each span.
    pub heat: Vec<(&'a Remark, Vec<usize>)>,
}

impl Sums {
    pub fn score(&self) -> Option<f64> {
        (self.conversations > 0).then(|| self.points as f64 / self.conversations as f64)
    }

    pub fn repeats(&self) -> Repeats {
        Repeats::of(&self.outcomes)
    }

    fn add(&mut self, other: &Self) {
        self.conversations += other.conversations;
        self.tokens += other.tokens;
        self.points += other.points;
        for part in 0..Part::EACH.len() {
            self.marks[part] += other.marks[part];
            self.lost[part] += other.lost[part];
        }
        for (own, more) in self.outcomes.iter_mut().zip(other.outcomes) {
            *own += more;
        }
    }

    fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.add(part);
        }
        all
    }
}

impl Trends {
    /// `earlier` saves reading the start of each conversation again.
    pub fn load(history: &History, weights: Weights, earlier: Option<&Self>) -> Result<Self> {
        let end_of_today = clock::start_of_day(clock::local_date(clock::now()))? + DAY;
        let mut all = Self {
            conversations: Vec::new(),
            weights,
            orders: Vec::new(),
            index_by_id: HashMap::new(),
            days: HashMap::new(),
            lessons: Vec::new(),
            end_of_today,
        };
        all.add_conversations(history, earlier)?;
        all.add_incidents(history)?;
        all.add_corrections(history)?;
        all.orders = Order::ALL.iter().map(|&order| listing::arrange(order, &all.conversations)).collect();
        Ok(all)
    }

    fn add_conversations(&mut self, history: &History, earlier: Option<&Self>) -> Result<()> {
        for (session, tally) in history.tallies(None, 1 << 40)? {
            let score = tally.score(self.weights);
            let sums = Sums {
                conversations: 1,
                tokens: tally.tokens.into(),
                points: score.into(),
                marks: Part::EACH.map(|part| tally.count(part).into()),
                lost: tally.losses(self.weights).map(u64::from),
                ..Sums::default()
            };
            self.day(&session.project, &session.agent, session.ended).add(&sums);
            self.index_by_id.insert(session.id, self.conversations.len());
            let is_unchanged = |known: &&Conversation| {
                (&known.session.name, known.session.revision) == (&session.name, session.revision)
            };
            let opening = match earlier.and_then(|earlier| earlier.conversation(session.id)).filter(is_unchanged) {
                Some(known) => Arc::clone(&known.opening),
                None => searchable(&history.opening(session.id)?.unwrap_or_default()).into(),
            };
            let subjects = tally.failed.iter().chain(&tally.retried).chain(&tally.corrected);
            let details = subjects.chain([&session.name]).map(|text| searchable(text)).collect();
            self.conversations.push(Conversation { session, tally, score, stops: 0, opening, details });
        }
        Ok(())
    }

    fn add_incidents(&mut self, history: &History) -> Result<()> {
        for incident in repeats::once_each(history.incidents(None)?) {
            let mut agent = String::new();
            if let Some(&index) = incident.session.and_then(|id| self.index_by_id.get(&id)) {
                let conversation = &mut self.conversations[index];
                agent.clone_from(&conversation.session.agent);
                conversation.stops += usize::from(repeats::held(incident.outcome));
            }
            self.day(&incident.project, &agent, incident.at).outcomes[incident.outcome as usize] += 1;
        }
        Ok(())
    }

    fn add_corrections(&mut self, history: &History) -> Result<()> {
        let mut index_by_name = HashMap::new();
        for (index, Conversation { session, .. }) in self.conversations.iter().enumerate() {
            index_by_name.insert((session.project.clone(), session.name.clone()), index);
        }
        for correction in history.corrections(&Filter::default())? {
            let mut remarks = Vec::new();
            for sighting in history.sightings(correction.id)? {
                let (project, rule) = (correction.project.clone(), correction.rule.clone());
                let quote = if sighting.quote.is_empty() { correction.quote.clone() } else { sighting.quote };
                let remark = Remark { at: sighting.at, quote, rule, project, agent: sighting.agent };
                if let Some(&index) = index_by_name.get(&(correction.project.clone(), sighting.session)) {
                    self.conversations[index].details += &searchable(&remark.quote);
                }
                remarks.push(remark);
            }
            // A rule has missed whenever its lesson is said again, even in the same conversation.
            let was_missed = correction.is_lesson() && correction.rule.is_some() && correction.recurrence > 1;
            if (correction.is_repeat() || was_missed) && self.lessons.len() < LESSONS_KEPT {
                self.lessons.push(remarks);
            }
        }
        Ok(())
    }

    /// How many days before today `at` is.
    pub(crate) fn age(&self, at: Millis) -> i64 {
        (self.end_of_today - 1).saturating_sub(at).max(0) / DAY
    }

    fn day(&mut self, project: &str, agent: &str, at: Millis) -> &mut Sums {
        self.days.entry((project.to_owned(), agent.to_owned(), self.age(at))).or_default()
    }

    pub fn conversation(&self, id: i64) -> Option<&Conversation> {
        self.index_by_id.get(&id).map(|&index| &self.conversations[index])
    }

    /// The sums of each project, agent and day in the selection, with the day's age.
    pub(crate) fn days_within(&self, selection: Selection) -> impl Iterator<Item = (i64, &Sums)> {
        let within =
            self.days.iter().filter(move |((project, agent, age), _)| selection.includes(project, agent, *age));
        within.map(|((.., age), sums)| (*age, sums))
    }

    pub fn overview(&self, selection: Selection) -> Overview<'_> {
        let mut days = BTreeMap::<i64, Sums>::new();
        for (age, sums) in self.days_within(selection) {
            days.entry(age).or_default().add(sums);
        }
        let grid = match (selection.days, days.keys().next(), days.keys().next_back()) {
            (None, Some(&latest), Some(&oldest)) => Grid::over((oldest - latest + 1).max(MIN_DAYS), latest),
            (length, ..) => Grid::over(length.unwrap_or(MIN_DAYS), 0),
        };
        let mut sums = vec![Sums::default(); grid.spans as usize];
        for (age, day) in &days {
            sums[grid.span_of(*age)].add(day);
        }

        let active: Vec<&Sums> = days.values().rev().filter(|day| day.conversations > 0).collect();
        let (earlier, later) = active.split_at(active.len() / 2);
        let halves = [earlier, later].map(|half| Sums::of(half.iter().copied()));
        let span = |at: usize| Span {
            start: self.end_of_today - (grid.last_age + (grid.spans - at as i64) * grid.days_per_span) * DAY,
            own: sums[at].clone(),
            smoothed: Sums::of(&sums[(at + 1).saturating_sub(SMOOTHED)..=at]),
        };
        Overview {
            total: Sums::of(&sums),
            spans: (0..sums.len()).map(span).collect(),
            direction: direction(&halves),
            halves,
            heat: self.repeated_lessons(selection, &grid),
        }
    }

    fn repeated_lessons(&self, selection: Selection, grid: &Grid) -> Vec<(&Remark, Vec<usize>)> {
        let mut lessons = Vec::new();
        for remarks in &self.lessons {
            let (mut times, mut first) = (vec![0; grid.spans as usize], None);
            for remark in remarks {
                let age = self.age(remark.at);
                if selection.includes(&remark.project, &remark.agent, age) {
                    times[grid.span_of(age)] += 1;
                    first = first.or(Some(remark));
                }
            }
            lessons.extend(first.map(|first| (first, times)));
        }
        lessons.sort_by_cached_key(|(_, times)| std::cmp::Reverse(times.iter().sum::<usize>()));
        lessons.truncate(LESSONS_SHOWN);
        lessons
    }
}

fn searchable(text: &str) -> String {
    clip(text, SEARCHED_BYTES).to_lowercase() + "\n"
}

impl Selection<'_> {
    pub(crate) fn includes(&self, project: &str, agent: &str, age: i64) -> bool {
        self.project.is_none_or(|own| own == project)
            && self.agent.is_none_or(|own| own == agent)
            && self.days.is_none_or(|days| age < days)
    }
}

/// A period, divided into spans of one length.
struct Grid {
    spans: i64,
    days_per_span: i64,
    /// How many days before today it ends.
    last_age: i64,
}

impl Grid {
    fn over(days: i64, last_age: i64) -> Self {
        let days_per_span = (days + MAX_SPANS - 1) / MAX_SPANS;
        Self { spans: (days + days_per_span - 1) / days_per_span, days_per_span, last_age }
    }

    /// The span of the day that is `age` days before today. The oldest span is 0.
    fn span_of(&self, age: i64) -> usize {
        (self.spans - 1 - (age - self.last_age).max(0) / self.days_per_span).max(0) as usize
    }
}

fn direction([earlier, later]: &[Sums; 2]) -> Direction {
    if earlier.conversations < MIN_CONVERSATIONS || later.conversations < MIN_CONVERSATIONS {
        return Direction::TooEarly;
    }
    let change = later.score().unwrap_or_default() - earlier.score().unwrap_or_default();
    if change >= MIN_POINTS {
        Direction::Better
    } else if change <= -MIN_POINTS {
        Direction::Worse
    } else {
        Direction::Steady
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn a_trend_needs_enough_conversations_within_the_selection() {
        let scratch = Scratch::new();
        for (days_ago, corrections) in [(24, 3), (22, 3), (20, 3), (6, 0), (4, 0), (2, 0)] {
            scratch.add_conversation(days_ago, &Tally { calls: 1, corrections, ..Tally::default() }, &[]);
        }
        let trends = Trends::load(&scratch.history, Weights::default(), None).unwrap();
        let all = trends.overview(Selection::default());
        assert_eq!(all.halves.each_ref().map(Sums::score), [Some(70.0), Some(100.0)]);
        assert!(all.direction == Direction::Better);

        let recent = trends.overview(Selection { days: Some(10), ..Selection::default() });
        assert_eq!((recent.total.conversations, recent.spans.len()), (3, 10));
        assert!(recent.direction == Direction::TooEarly);
    }

    #[test]
    fn all_time_fits_a_history_that_ended_long_ago() {
        let scratch = Scratch::new();
        for (days_ago, corrections) in [(299, 3), (298, 3), (297, 3), (294, 0), (293, 0), (292, 0)] {
            scratch.add_conversation(days_ago, &Tally { calls: 1, corrections, ..Tally::default() }, &[]);
        }
        let trends = Trends::load(&scratch.history, Weights::default(), None).unwrap();
        let all = trends.overview(Selection::default());
        assert_eq!(all.spans.iter().map(|span| span.own.conversations).collect::<Vec<_>>(), [1, 1, 1, 0, 0, 1, 1, 1]);
        assert_eq!(trends.age(all.spans[0].start), 299);
        assert!(all.direction == Direction::Better);

        scratch.add_conversation(0, &Tally { calls: 1, ..Tally::default() }, &[]);
        let trends = Trends::load(&scratch.history, Weights::default(), None).unwrap();
        assert!(trends.overview(Selection::default()).direction == Direction::Better, "one long span hides no trend");
    }

    #[test]
    fn a_long_period_has_longer_spans() {
        let grid = Grid::over(90, 0);
        assert_eq!((grid.spans, grid.days_per_span), (30, 3));
        assert_eq!([0, 2, 3, 89].map(|age| grid.span_of(age)), [29, 29, 28, 0]);
    }
}
