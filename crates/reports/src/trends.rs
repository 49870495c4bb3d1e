//! The history summed by day, so that a question about any project, agent or period is quick however long it is.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::score::{Tally, Weights};
use twiceshy_core::{DAY, Millis};
use twiceshy_store::clock;
use twiceshy_store::history::{Filter, History, Session};

use crate::stats::{Outcomes, Repeats};

const MAX_SPANS: i64 = 30;
/// One day has too few stops for a rate, so each is taken together with those before it.
const SMOOTHED: usize = 5;
const LESSONS_KEPT: usize = 500;
const LESSONS_SHOWN: usize = 8;
/// Less than this is no trend: conversations in each half of the period, and points between the halves.
const MIN_CONVERSATIONS: usize = 3;
const MIN_POINTS: f64 = 3.0;

pub struct Trends {
    /// The latest first.
    pub conversations: Vec<Conversation>,
    pub weights: Weights,
    places: HashMap<i64, usize>,
    /// By project, agent and days before today.
    days: HashMap<(String, String, i64), Sums>,
    lessons: Vec<Vec<Remark>>,
    end_of_today: Millis,
}

pub struct Conversation {
    pub session: Session,
    pub tally: Tally,
    pub score: u8,
    pub stops: usize,
    pub remarks: Vec<Remark>,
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

#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub project: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub days: Option<i64>,
}

#[derive(Clone, Default)]
pub struct Sums {
    pub conversations: usize,
    pub tokens: u64,
    points: u64,
    outcomes: Outcomes,
}

pub struct Span {
    pub start: Millis,
    pub own: Sums,
    /// With the spans just before it.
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
    /// The earlier and the later half of the spans that have conversations.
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
        self.outcomes.iter_mut().zip(other.outcomes).for_each(|(own, more)| *own += more);
    }

    fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.add(part));
        all
    }
}

impl Trends {
    pub fn load(history: &History, weights: Weights) -> Result<Self> {
        let end_of_today = clock::start_of_day(clock::local_date(clock::now()))? + DAY;
        let mut all = Self {
            conversations: Vec::new(),
            weights,
            places: HashMap::new(),
            days: HashMap::new(),
            lessons: Vec::new(),
            end_of_today,
        };
        let mut by_name = HashMap::new();
        for (place, (session, tally)) in history.tallies(None, 1 << 40)?.into_iter().enumerate() {
            let score = tally.score(weights);
            let sums = Sums { conversations: 1, tokens: tally.tokens.into(), points: score.into(), ..Sums::default() };
            all.day(&session.project, &session.agent, session.ended).add(&sums);
            all.places.insert(session.id, place);
            by_name.insert((session.project.clone(), session.name.clone()), place);
            all.conversations.push(Conversation { session, tally, score, stops: 0, remarks: Vec::new() });
        }
        for incident in history.incidents(None)? {
            let place = incident.session.and_then(|session| all.places.get(&session).copied());
            let agent = place.map(|place| all.conversations[place].session.agent.clone()).unwrap_or_default();
            all.day(&incident.project, &agent, incident.at).outcomes[incident.outcome as usize] += 1;
            if let Some(place) = place.filter(|_| incident.outcome != twiceshy_core::standing::Outcome::Missed) {
                all.conversations[place].stops += 1;
            }
        }
        for correction in history.corrections(&Filter::default())? {
            let mut remarks = Vec::new();
            for sighting in history.sightings(correction.id)? {
                let (project, rule) = (correction.project.clone(), correction.rule.clone());
                let place = by_name.get(&(project.clone(), sighting.session));
                let quote = if sighting.quote.is_empty() { correction.quote.clone() } else { sighting.quote };
                let remark = Remark { at: sighting.at, quote, rule, project, agent: sighting.agent };
                place.inspect(|&&place| all.conversations[place].remarks.push(remark.clone()));
                remarks.push(remark);
            }
            if remarks.len() > 1 && all.lessons.len() < LESSONS_KEPT {
                all.lessons.push(remarks);
            }
        }
        Ok(all)
    }

    fn age(&self, at: Millis) -> i64 {
        (self.end_of_today - 1).saturating_sub(at).max(0) / DAY
    }

    fn day(&mut self, project: &str, agent: &str, at: Millis) -> &mut Sums {
        self.days.entry((project.to_owned(), agent.to_owned(), self.age(at))).or_default()
    }

    pub fn conversation(&self, id: i64) -> Option<&Conversation> {
        self.places.get(&id).map(|&place| &self.conversations[place])
    }

    pub fn within(&self, scope: Scope) -> impl Iterator<Item = &Conversation> {
        self.conversations
            .iter()
            .filter(move |one| scope.holds(&one.session.project, &one.session.agent, self.age(one.session.ended)))
    }

    pub fn overview(&self, scope: Scope) -> Overview<'_> {
        let days: Vec<(i64, &Sums)> = self
            .days
            .iter()
            .filter(|((project, agent, age), _)| scope.holds(project, agent, *age))
            .map(|(key, sums)| (key.2, sums))
            .collect();
        let period = scope.days.unwrap_or_else(|| days.iter().map(|(age, _)| age + 1).max().unwrap_or(0).max(7));
        let length = (period + MAX_SPANS - 1) / MAX_SPANS;
        let count = (period + length - 1) / length;
        let place = |age: i64| (count - 1 - age / length).max(0) as usize;
        let mut sums = vec![Sums::default(); count as usize];
        days.iter().for_each(|(age, day)| sums[place(*age)].add(day));

        let active: Vec<&Sums> = sums.iter().filter(|span| span.conversations > 0).collect();
        let halves = <[_; 2]>::from(active.split_at(active.len() / 2)).map(|half| Sums::of(half.iter().copied()));
        let direction = match halves[1].score().unwrap_or_default() - halves[0].score().unwrap_or_default() {
            _ if halves.iter().any(|half| half.conversations < MIN_CONVERSATIONS) => Direction::TooEarly,
            change if change >= MIN_POINTS => Direction::Better,
            change if change <= -MIN_POINTS => Direction::Worse,
            _ => Direction::Steady,
        };
        let mut heat = Vec::new();
        for remarks in &self.lessons {
            let mut times = vec![0; count as usize];
            let ages = remarks
                .iter()
                .filter(|one| scope.holds(&one.project, &one.agent, self.age(one.at)))
                .map(|one| self.age(one.at));
            ages.for_each(|age| times[place(age)] += 1);
            heat.extend(times.iter().any(|&times| times > 0).then_some((&remarks[0], times)));
        }
        heat.sort_by_cached_key(|(_, times)| std::cmp::Reverse(times.iter().sum::<usize>()));
        heat.truncate(LESSONS_SHOWN);
        let span = |at: usize| Span {
            start: self.end_of_today - (count - at as i64) * length * DAY,
            own: sums[at].clone(),
            smoothed: Sums::of(&sums[(at + 1).saturating_sub(SMOOTHED)..=at]),
        };
        Overview { total: Sums::of(&sums), spans: (0..sums.len()).map(span).collect(), halves, direction, heat }
    }
}

impl Scope<'_> {
    fn holds(&self, project: &str, agent: &str, age: i64) -> bool {
        self.project.is_none_or(|own| own == project)
            && self.agent.is_none_or(|own| own == agent)
            && self.days.is_none_or(|days| age < days)
    }
}
