//! Which words say what a text is about, and how much.

use std::collections::{HashMap, HashSet};

use twiceshy_core::terms::{stem, terms};
use twiceshy_core::text::{is_cjk, listed};

const EMPTY: &str = "a about after again all also always am an and any are as at be because been before being both but by can could d did didn do does doesn doing don done down each else even every few for from get go got had has have he here how i if in instead into is isn it its just let like ll m me more most much must my need never no nor not now of off ok okay on once one only onto or other our out over own please rather re really s same see she should so some still such sure t than thanks that the their them then there these they thing think this those through to too try under until up us use ve very want was way we well were what when where whether which while who why will with without would yes yet you your";
/// A pair of characters with one of these in it straddles two words, or is no more than grammar.
const EMPTY_CHARACTERS: &str = "的了吗呢吧啊把被给我你他她它们这那是在和与或就都也还要不没有个一么得着让帮";
/// In any request about software.
const VAGUE: &str = "able add app back bit bug case change check code continue create current data delete different end error feature file first fix function give good implement issue keep last line list look make maybe name new next old part plan problem project put read remove right run seem set show something start step take time two update user value work write 代码 修改 问题 功能 文件 用户 数据 使用 可以 需要 时候";
const VAGUE_WEIGHT: f32 = 0.4;

/// Worked out once for a whole catalogue. A prompt needs none of it: a word that no item has finds nothing.
pub(crate) struct Lexicon {
    empty: HashSet<String>,
    vague: HashSet<String>,
    /// For an English stem, the Chinese words.
    chinese: HashMap<String, Vec<&'static str>>,
    english: HashMap<&'static str, Vec<String>>,
}

impl Lexicon {
    pub(crate) fn new() -> Self {
        let vague = terms(VAGUE).into_iter().chain(terms(twiceshy_embed::EVERYDAY)).collect();
        let mut lexicon = Self {
            empty: EMPTY.split(' ').map(stem).collect(),
            vague,
            chinese: HashMap::new(),
            english: HashMap::new(),
        };
        for entry in include_str!("glossary.txt").lines().skip(1).flat_map(|line| line.split(',')) {
            let (english, chinese): (Vec<&str>, Vec<&str>) = entry.split_whitespace().partition(|word| word.is_ascii());
            let stems: Vec<String> = english.into_iter().map(stem).collect();
            stems.iter().for_each(|stem| drop(lexicon.chinese.insert(stem.clone(), chinese.clone())));
            chinese.iter().for_each(|word| drop(lexicon.english.insert(word, stems.clone())));
        }
        lexicon
    }

    pub(crate) fn telling(&self, text: &str) -> Vec<String> {
        terms(text).into_iter().filter(|term| !self.empty.contains(term) && !is_filler(term)).collect()
    }

    pub(crate) fn weight(&self, term: &str) -> f32 {
        if self.vague.contains(term) { VAGUE_WEIGHT } else { 1.0 }
    }

    /// The terms that a prompt in the other language would have. A long Chinese word is several, which share its weight.
    pub(crate) fn translations(&self, text: &str) -> Vec<(String, f32)> {
        let words = terms(text).into_iter().filter_map(|term| self.chinese.get(&term)).flatten();
        let chinese = words.map(|word| terms(word)).flat_map(|pairs| {
            let share = 1.0 / pairs.len() as f32;
            pairs.into_iter().map(move |pair| (pair, share))
        });
        let starts = text.char_indices().filter(|(_, c)| is_cjk(*c)).map(|(at, _)| at);
        let candidates = starts.flat_map(|at| (2..=4).filter_map(move |chars| text.get(at..at + 3 * chars)));
        let english = candidates.filter_map(|word| self.english.get(word)).flatten().map(|stem| (stem.clone(), 1.0));
        chinese.chain(english).collect()
    }
}

fn is_filler(term: &str) -> bool {
    term.bytes().all(|byte| byte.is_ascii_digit())
        || !term.is_ascii() && term.contains(|c| EMPTY_CHARACTERS.contains(c))
}

/// How many of a prompt's words say something. Chinese has about two pairs of characters for each word.
pub(crate) fn substance(text: &str) -> f32 {
    let lower = text.to_lowercase();
    let words: HashSet<&str> =
        lower.split(|c: char| !c.is_alphanumeric() || is_cjk(c)).filter(|word| word.len() > 1).collect();
    let pairs: HashSet<String> =
        terms(text).into_iter().filter(|term| term.starts_with(is_cjk) && !is_filler(term)).collect();
    words.iter().filter(|word| !listed(EMPTY, word)).count() as f32 + pairs.len() as f32 / 2.0
}

/// "When adding a migration, keep it reversible" has a situation and a subject.
pub(crate) fn situation_and_subject(text: &str) -> Option<(&str, &str)> {
    const CONDITIONS: &str = "when whenever before after if while";
    let opening = text.split(' ').next()?.to_lowercase();
    let leading =
        text.split_once(", ").filter(|_| listed(CONDITIONS, &opening) || listed("in for on during", &opening));
    let chinese = || text.split_once('，').filter(|(first, _)| first.ends_with(['时', '候', '前', '后', '中', '里']));
    let trailing = || {
        let mut spaces = text.match_indices(' ').map(|(at, _)| at).filter(|&at| at >= 10 && text.len() - at > 14);
        let at = spaces.find(|&at| text[at + 1..].split(' ').next().is_some_and(|word| listed(CONDITIONS, word)))?;
        Some((&text[at + 1..], &text[..at]))
    };
    leading.or_else(chinese).or_else(trailing)
}
