//! The sentences that state a fact for later. A wrong memory is in every conversation, so this misses many.

use twiceshy_core::fact::Kind;
use twiceshy_core::text::{is_cjk, listed};

use crate::detect::Prose;

/// After one of these, the user has asked for the rest to be kept.
const ASKS: &str = "please remember that|please remember|remember that|remember this|remember|keep in mind that|keep in mind|bear in mind that|for future reference|for the record|note for later|note to self|请记住|记住|记一下|请记下";
/// After one of these comes a fact, which may be about the moment.
const TELLS: &str = "just fyi|fyi|just so you know|so you know|heads up|heads-up|by the way|btw|for context|please note that|note that|note|also|actually|顺便说一下|顺便说一句|补充一下|另外|注意";
const ABOUT_THE_USER: &[(&str, &str)] = &[
    ("name", "my name is|call me|我叫|我的名字是"),
    ("time-zone", "my timezone is|my time zone is|i'm based in|i am based in|i live in|我的时区是"),
    ("role", "i'm a|i am a|i'm an|i am an|i'm the|i am the|i work as|my role is|我是一名|我是一个|我是个|我是"),
    (
        "",
        "i'm new to|i am new to|i've never used|i have never used|my background is|my native language is|我不熟悉|我不太熟悉|我刚开始学",
    ),
];
const ROLES: &str = "developer|engineer|dev|scientist|designer|manager|lead|maintainer|student|beginner|analyst|researcher|architect|founder|cto|sre|programmer|工程师|开发|设计师|经理|负责人|学生|新手|架构师|程序员";
const PREFERS: &str = "i always prefer|i generally prefer|i usually prefer|i prefer|我更喜欢|我喜欢|我偏好|我习惯";
const VERBS: &str = "is are lives live runs run uses use listens starts begins ends ships owns has have moved moves goes go was were will deploys expires";
const CHINESE_VERBS: [&str; 13] =
    ["现在", "是", "叫", "部署在", "运行在", "跑在", "放在", "位于", "在", "使用", "用", "改成", "改为"];
/// What a team has, and would name for someone who is new.
const STANDING_THINGS: &str = "staging|production|prod|database|db|server|cluster|bucket|region|dashboard…|tracker|runbook…|wiki|docs|documentation|registry|deadline|freeze|release|launch|sprint|team|company|customers|on-call|oncall|default branch|main branch|ci|backend|frontend|api|service|codename|environment|数据库|服务器|环境|集群|文档|看板|仓库|截止|上线|发布|团队|公司|客户|后端|前端";
/// A sentence with one of these is about what is on the screen, or is a complaint or a request.
const OF_THE_MOMENT: &str = "this|these|those|that one|here|it|above|below|option|first|second|latter|former|right now|for now|currently|still|again|just|you|your|please|lets|should|need…|want|fail…|broke…|down|error…|wrong|slow|missing|crash…|bug…|not|isnt|arent|doesnt|too|out of|outdated|getting|returning|throwing|ready|done|good|fine|running|这个|那个|这里|上面|方案|现在|暂时|报错|失败|挂了|不对|你|请|帮我|需要|吗";
const PLACES: &str = "http…|dashboard…|tracker|tracked|runbook…|wiki|docs|documentation|documented|jira|linear|confluence|notion|grafana|slack|文档|看板|地址";

pub(super) struct Statement<'a> {
    pub kind: Kind,
    /// What it is about, if the sentence shows that.
    pub subject: Option<&'a str>,
    pub text: &'a str,
}

impl Statement<'_> {
    pub(super) fn key(&self) -> Option<String> {
        self.subject.map(|subject| format!("{subject} {}", aspect(self.text, subject).unwrap_or_default()))
    }
}

pub(super) fn read(sentence: &str) -> Option<Statement<'_>> {
    let told = after(sentence, TELLS);
    let asked = after(told.unwrap_or(sentence), ASKS);
    let text = asked.or(told).unwrap_or(sentence);
    let personal = ABOUT_THE_USER.iter().find_map(|(key, openings)| Some((*key, after(text, openings)?)));
    let preference = after(text, PREFERS);
    let ours = after(text, "our|my|我们的|我们|咱们的|咱们|我的");
    if text.ends_with(['?', '？', ':', '：'])
        || asked.or(told).or(preference).or(ours).or(after(text, "the|we")).is_none() && personal.is_none()
    {
        return None;
    }
    let (prose, subject) = (Prose::new(text), subject_of(text));
    let is_lasting = !prose.has(OF_THE_MOMENT);
    let stated = |kind, subject| Some(Statement { kind, subject, text });
    let names_a_thing = subject.is_some_and(|subject| Prose::new(subject).has(STANDING_THINGS));
    let has_address = text.contains("://") && !text.contains("localhost");
    let kind = if prose.has(PLACES) { Kind::Reference } else { Kind::Project };
    match (personal, preference) {
        (Some((key, rest)), _) if key != "role" || Prose::new(twiceshy_core::text::clip(rest, 50)).has(ROLES) => {
            // One can be new to several things, and have a role besides.
            stated(Kind::User, Some(key).filter(|key| !key.is_empty() && !prose.has("beginner|新手")))
                .filter(|_| asked.is_some() || !prose.has("please|can you|could you|when|back|帮我|请"))
        }
        (_, Some(rest)) if asked.is_some() || is_lasting && after(rest, "the|that|a|to keep").is_none() => {
            stated(Kind::Feedback, None)
        }
        // "Remember to run the tests" is a lesson, and "remember when we…" is talk.
        _ if asked.is_some() => {
            let is_order =
                after(text, "to|for|when|how|what|why|you|always|never|don't|do not|use|run|no|不要|别|要|以后|永远")
                    .is_some();
            let kind = if after(text, "i|my|我的").is_some() { Kind::User } else { kind };
            // "Keep in mind the plan" names something, and states nothing.
            let opening = &sentence[..sentence.len() - text.len()];
            let is_clause =
                subject.is_some() || !opening.trim_end().ends_with("mind") && !opening.trim_end().ends_with("ber");
            stated(kind, subject).filter(|_| {
                !is_order
                    && is_clause
                    && !prose.has("you need|you have to|i want|this")
                    && (text.split(' ').count() > 2 || text.contains(is_cjk))
            })
        }
        _ if is_lasting
            && (told.is_some() && (names_a_thing || ours.or(after(text, "we")).is_some())
                || names_a_thing && (ours.is_some() || has_address || names_a_value(text))) =>
        {
            stated(kind, subject)
        }
        _ => None,
    }
}

fn names_a_value(text: &str) -> bool {
    [
        " is called ",
        " is named ",
        " is hosted ",
        " lives ",
        " live in ",
        " listens on ",
        " runs on ",
        " starts ",
        " begins ",
    ]
    .iter()
    .any(|phrase| text.contains(phrase))
}

/// The rest of `text`, if it opens with one of the `|`-separated phrases.
fn after<'a>(text: &'a str, phrases: &str) -> Option<&'a str> {
    let rest = phrases.split('|').find_map(|phrase| {
        let (head, rest) = text.split_at_checked(phrase.len())?;
        (head.eq_ignore_ascii_case(phrase) && (!phrase.is_ascii() || rest.starts_with([' ', ',', ':']))).then_some(rest)
    })?;
    Some(rest.trim_start_matches([' ', ',', ':', '-', '—', '，', '：']))
}

/// The few words before the verb.
pub(super) fn subject_of(text: &str) -> Option<&str> {
    let text = after(text, "the|our|my|我们的|我们|咱们的|咱们|我的").unwrap_or(text);
    let chinese =
        CHINESE_VERBS.iter().filter_map(|verb| text.match_indices(verb).map(|found| found.0).find(|&at| at >= 6)).min();
    let mut starts = text.match_indices(' ').map(|(at, _)| at).take(6);
    let english = starts.find(|&at| text[at + 1..].split(' ').next().is_some_and(|word| listed(VERBS, word)));
    let subject = text[..chinese.filter(|&at| at <= 45).or(english)?].trim().trim_end_matches(" now");
    (!listed("i we it he she they there that this you", &subject.to_lowercase())
        && !subject.to_lowercase().starts_with("we "))
    .then_some(subject)
}

/// What is said of the subject, where that is not what or where it is. "Is backed up nightly" must not replace "is called orion".
fn aspect<'a>(text: &'a str, subject: &str) -> Option<&'a str> {
    let mut words = text.split_once(subject)?.1.split_whitespace().filter(|word| !listed("now also always only", word));
    match words.next()? {
        "is" | "are" => words.next().filter(|word| {
            word.ends_with("ed") && word.len() > 4 && !listed("called named renamed moved located hosted", word)
        }),
        verb => Some(verb).filter(|verb| listed("use uses has have owns ends expires", verb)),
    }
}
