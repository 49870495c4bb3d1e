//! Ways in which people signal a lesson, as families of phrases with `|` between them.
//!
//! Phrases are in lower case without apostrophes. `^` is the start of a clause, and `…` lets a word go on.

pub(super) struct Family {
    pub weight: f32,
    pub phrases: &'static str,
}

const fn family(weight: f32, phrases: &'static str) -> Family {
    Family { weight, phrases }
}

/// Each family counts once, however many of its phrases occur.
pub(super) const LESSON: &[Family] = &[
    // The instruction file, or the agent's other standing guidance.
    family(
        3.0,
        "claude.md|claudemd|claude md|agents.md|gemini.md|cursor rule…|cursorrules|.cursor…|rules file…|rule file…|your rule…|our rules|my rules|a rule|new rule|your instructions|instruction file…|your memory|to memory|your skill…|a skill|the skill|guidelines|guidance|style guide|playbook…|convention…|规范|约定|规则",
    ),
    // The future.
    family(
        3.0,
        "from now on|going forward|in the future|in future|for future|for the future|future work|next time|keep in mind|bear in mind|remember|dont forget|note this|note to self|happen again|happening again|prevent this|prevent issues|same mistake|learning|learnings|lesson…|as a rule|general rule|in general|as a principle|policy|以后|今后|记住|记得|下次",
    ),
    // Having said it before.
    family(
        3.0,
        "i told you|i already told|i said|ive told you|i asked you|how many times|you keep|you always|you never|you forgot|you were supposed|supposed to use|i thought we were|i thought we had|didnt we|dont we have|didnt i|we agreed|as i mentioned|说过|告诉过你|跟你讲过|提醒过你|你老是|又忘|再说一遍|多少次",
    ),
    // Absolutes that are addressed to somebody.
    family(
        3.0,
        "^ always|^ never|please always|please never|should always|should never|must always|must never|we always|we never|never want|always want|always use|never use|always run|never run|always be|and always|and never|to always|to never|at all times|永远|总是|始终|一律|禁止|严禁|必须|务必",
    ),
    // How things are done here.
    family(
        3.0,
        "^ we use|^ we only|^ were using|^ we are using|^ we dont use|^ we do not use|^ we dont do|^ i use|^ im using|we prefer|we only do|we only use|we usually|we normally|we typically|we tend to|use our|using our|our standard|our style|our pattern…|our workflow|our process|repo uses|project uses|我们用|我们使用|我使用的|我用的是|我们是用|统一",
    ),
    // A taste.
    family(
        3.0,
        "i prefer|id prefer|i would prefer|id rather|i would rather|i dont like|i hate|i dislike|not a fan|i dont want to have|i dont want you|i dont want any|i dont want us|we dont want|i do not want|like to avoid|want to avoid|^ avoid|please avoid|should avoid|lets avoid|as much as possible|as closely as possible|wherever we can|wherever possible|where possible|whenever possible|where we could|where we can|if we can help it|我不需要|我不想|不喜欢|尽量",
    ),
    // The language of the conversation, and spelling.
    family(3.0, "用中文|用英文|说中文|中文回答|成英文|要英文|是英文|in english|in chinese|spelling"),
    // Following what is there.
    family(
        3.0,
        "match the existing|follow the existing|existing pattern…|existing style|same style|test style|code style|coding style|stick to|stick with|be consistent|like the other…|like we do|as we do|way we do|看看其他|参考其他|保持一致",
    ),
    // A prohibition.
    family(
        2.0,
        "^ dont|^ do not|^ stop|please dont|please do not|please stop|and dont|but dont|lets not|no need to|^ no more|you shouldnt|you should not|we shouldnt|we should not|must not|can we not|can you not|not great|bad practice|doesnt make sense to|不要|别再|别用|不许|不准|不应该|不是你想",
    ),
    // One thing in place of another.
    family(1.5, "instead|rather than|^ not|而不是|而是|改用"),
    // What to use.
    family(
        2.0,
        "^ use|please use|just use|should use|should be using|need to use|have to use|must use|can we use|you need to run|you have to run|you should run|you can actually|需要使用|应该使用|应该用|请使用|要使用",
    ),
    // Something left undone.
    family(
        2.0,
        "why didnt you|why did you|why are you|why do you|why do we only|why dont you|why havent you|you didnt|you did not|we didnt|you havent|did you run|did you forget|shouldnt you|doesnt your|isnt there a|你为什么|你怎么",
    ),
    // A reach beyond this one place.
    family(
        1.5,
        "everywhere|whenever|every time|each time|every test|all tests|all code|every file|all files|any feature|all instances|all new|any new|by default|before commit…|before push…|before you|codebase|this repo|this repository|this project|所有|每次|都放|都要|都用",
    ),
    // A norm.
    family(
        1.0,
        "should|must|make sure|makes sure|ensure|important|id like|i want|please|best practice…|应该|希望|需要",
    ),
    family(0.5, "^ no|^ nope|^ actually|^ again|always|never|only|不对|错误"),
];

/// The agent got something wrong. A bare "no" at the start is not enough: "no window opened" is a report.
pub(super) const OBJECTION: &str = "^ no ^|^ nope|^ wrong|^ no dont|^ no use|^ no not|^ no i said|^ no thats|^ stop|^ dont|^ do not|^ never use|^ never do|^ not that|^ not like that|^ undo|^ revert|thats wrong|that is wrong|this is wrong|its wrong|still wrong|youre wrong|wrong file|not right|not correct|incorrect|not what i|i didnt ask|i didnt say|i told you|i said|i asked for|why did you|why didnt you|you forgot|you missed|you broke|you didnt|you shouldnt|you keep|please dont|please undo|please revert|put it back|still broken|still fail…|still not|still doesnt|still isnt|didnt work|try again|不对|错了|不是这样|我说过|不要|别再|撤销|还是不|依然";

pub(super) const PRAISE: &str = "^ perfect|^ great|^ nice|^ excellent|^ awesome|^ brilliant|^ lovely|^ exactly|^ thanks|^ thank you|^ lgtm|looks good|looks great|well done|good job|great work|that works|that worked|it works|works now|much better|很好|完美|不错|可以了|谢谢|太棒";

/// Not objections, though they open like one.
pub(super) const COURTESIES: &str = "no thanks|no thank you|no problem|no worries|dont worry|dont know|never mind|^ no ^ thanks|^ no ^ thank you|^ no ^ thats fine|^ no ^ thats all|^ no ^ its fine";

/// The first that fits names a correction's category.
pub(super) const CATEGORIES: &[(&str, &str)] = &[
    ("git", "git|commit…|push…|branch…|rebase|pr|prs|changeset…|提交|推送"),
    ("testing", "test…|mock…|stub…|assert…|测试"),
    ("dependencies", "npm|pnpm|yarn|bun|pip|uv|poetry|librar…|package…|dependenc…|import…|依赖"),
    ("communication", "reply|replies|answer…|say|saying|apolog…|explain…|回答|回复|中文"),
    ("documentation", "docs|documentation|readme|comment…|文档|注释"),
    ("code", "code|function…|type|types|log|logging|logger|naming|style|代码"),
];
