//! Puts a Chinese sentence into the words and order that the English grammar reads.
//!
//! Words that are not in the table stay Chinese. The grammar then finds something it does not understand, and makes
//! no check, so a gap here costs a miss and never a false block.

use twiceshy_core::text::is_cjk;

use super::phrase::quotation;

/// `·` joins words that move together. `‹…›` marks a word that Chinese puts after its noun and English before.
const WORDS: &[(&str, &str)] = &[
    (
        "永远不要 永远别 永远不 绝对不要 绝对不能 绝不要 绝不 千万不要 千万别 禁止 严禁 不要再 别再 再也不要 再也别 不再 一律不要 任何时候都不要 一律不",
        "never",
    ),
    ("不要 别 不准 不许 不得 不能 不可以 不允许 请勿 勿 避免 不应该 不该 停止", "don't"),
    ("不用 不使用", "don't use"),
    ("禁用 弃用", "never use"),
    ("而不是 而非 不是", ", not"),
    ("而是 但是 但 不过", ","),
    ("代替 替代 取代 来代替 来替代", "instead of"),
    ("换成 改成 替换成 替换为 改为", "‹into›"),
    ("把 将", "‹take›"),
    ("以后 今后 从现在开始 从现在起 从今以后 往后 下次", "from·now·on"),
    ("总是 始终 一律 统一 永远 务必 一直 每次 一定要 每次都", "always"),
    ("暂时 这次 先别 目前 今天 这一次 本次 现在", "for·now"),
    ("先不要 先别 先不", "for·now don't"),
    ("所有项目 任何项目 全局 每个项目 所有仓库", "everywhere"),
    ("这个项目 本项目 这个仓库 本仓库 我们项目 我们的项目 项目", "this·project"),
    ("我们 咱们", "we"),
    ("不对 不行 错了 不是的 不", "no"),
    (
        "请 麻烦 记住 注意 记得 你 帮我 都 也 了 啊 吧 呢 哦 的 要 应该 必须 先 就 再 任何 来 给我 一下 一遍 否则 一个 还是 请你 进行 是 得",
        "",
    ),
    ("优先使用 优先用 尽量用 尽量使用 最好用", "prefer"),
    ("尽量", "preferably"),
    ("只用 只能用 只使用 只能使用", "only use"),
    ("使用 用 改用 换用 采用 调用", "use"),
    ("运行 执行 跑", "run"),
    ("修改 编辑 改动 更改 改 动 碰", "edit"),
    ("更新", "update"),
    ("删除 删掉 删", "delete"),
    ("创建 新建", "create"),
    ("添加 加上 加入 加 带上 带 包含 出现 写 写入 留下 留 放 有", "add"),
    ("安装 装", "install"),
    ("引入 导入", "import"),
    ("硬编码 写死", "hard-code"),
    ("说", "say"),
    ("道歉", "apologize"),
    ("提交 提交代码", "commit"),
    ("推送 推 推送代码", "push"),
    ("强制推送 强推", "force·push"),
    ("强制", "force"),
    ("合并", "merge"),
    ("跳过 绕过", "skip"),
    ("钩子", "hooks"),
    ("到", "to"),
    ("往 向", "‹toward›"),
    ("完成 结束 收工 完成任务 结束任务", "finishing"),
    ("通过", "pass"),
    ("需要", "needs"),
    ("可以 没问题 可以用", "is fine"),
    (
        "除非我要求 除非我明确要求 除非我让你 除非我说 除非我同意 除非我叫你 没有我的允许 未经允许 未经我同意 未经我允许 没经过我同意 我没让你 我没要求 擅自 自动 主动",
        "unless·i·ask ,‹join›",
    ),
    ("除非", "unless"),
    ("如果 要是 当", "if"),
    ("因为", "because"),
    ("手动 手工 直接", "directly"),
    ("已有 现有 已经存在", "existing"),
    (
        "测试之外 测试以外 除了测试 测试代码之外 测试代码以外 除测试外 除了测试之外 除了测试以外 测试除外 测试外",
        "outside·tests",
    ),
    ("非测试代码 生产代码 业务代码", "production·code"),
    ("提交信息 提交消息 提交说明 提交记录", "commit·messages"),
    ("信息 消息", "‹messages›"),
    ("回复 回答", "replies"),
    ("注释", "comments"),
    ("代码", "code"),
    ("文件 内容 东西 文档 组件", "files"),
    ("改完 改完代码 写完代码 修改完", "when·you're·done ,"),
    ("目录 文件夹", "‹folder›"),
    ("分支", "‹branch›"),
    ("主分支", "main"),
    ("测试 单元测试", "tests"),
    ("类型检查", "typecheck"),
    ("格式化", "format"),
    ("构建 编译", "build"),
    ("类型", "type"),
    ("命令", "command"),
    ("工具", "tool"),
    ("参数 选项", "flag"),
    ("库 包 依赖", "package"),
    ("管理", "for managing"),
    ("搜索 查找", "for searching"),
    ("迁移 迁移文件", "migrations"),
    ("锁文件", "lockfiles"),
    ("表情 表情符号", "emoji"),
    ("中文", "chinese"),
    ("主目录 家目录 用户目录", "home"),
    ("绝对路径 路径", "paths"),
    ("这样 这种 之类 这类 类似", ""),
    ("比如 例如 像", "like"),
    ("和 与 以及", "and"),
    ("或 或者 、", "or"),
    ("并 并且 然后", "and"),
    ("在", "‹at›"),
    ("里面 里 中 下面 下 内 上", "‹in›"),
    ("之前 前 以前", "‹before›"),
    ("之后 后 时 的时候", ","),
    ("， ；", ","),
    ("： （ ）", ";"),
    ("。 ！", "."),
    ("？ 吗", "?"),
];

pub(super) fn to_english(sentence: &str) -> String {
    if !sentence.contains(is_cjk) {
        return sentence.to_owned();
    }
    let mut words = translate(sentence);
    for (marker, noun) in [("‹folder›", "folder"), ("‹branch›", "branch"), ("‹messages›", "messages")] {
        while let Some(at) = words.iter().position(|word| word == marker) {
            words.remove(at);
            words[..at].last_mut().into_iter().for_each(|owner| *owner = format!("{owner}·{noun}"));
        }
    }
    while let Some(at) = words.iter().position(|word| word.starts_with(['‹', ',']) && word != ",") {
        let marker = words.remove(at);
        let clause_start = words[..at].iter().rposition(|word| word == ",").map_or(0, |comma| comma + 1);
        let clause_end =
            words[at..].iter().position(|word| word == "," || word == ".").map_or(words.len(), |end| at + end);
        match marker.as_str() {
            "‹in›" if at > 0 => {
                // In "TypeScript 代码里" the noun has two words.
                let start = at
                    - 1
                    - usize::from(
                        at > 1 && ["code", "files"].contains(&words[at - 1].as_str()) && is_name(&words[at - 2])
                            || at > 1 && words[at - 2] == "commit" && words[at - 1].starts_with("message"),
                    );
                if start == 0 || words[start - 1] != "in" {
                    words.insert(start, "in".into());
                }
            }
            "‹at›" if !words[at..clause_end].iter().any(|word| word == "‹before›" || word == "outside·tests") => {
                words.insert(at, "in".into())
            }
            "‹before›" => {
                words.insert(at, ",".into());
                words.insert(clause_start, "before".into());
            }
            "‹take›" if words[at..clause_end].iter().any(|word| word == "‹into›") => {
                words.insert(at, "replace".into())
            }
            "‹take›" | "‹toward›" if at + 1 < clause_end => {
                let object = words.remove(at);
                words.insert(at + 1, if marker == "‹toward›" { format!("to·{object}") } else { object });
            }
            "‹into›" => words.insert(
                at,
                if words[clause_start..at].iter().any(|word| word == "replace") { "with" } else { "use" }.into(),
            ),
            // "不要擅自提交": the condition sits inside the clause that it limits.
            ",‹join›" if at > 0 => {
                let condition = words.remove(at - 1);
                words.splice(clause_start..clause_start, [condition, ",".into()]);
            }
            _ => {}
        }
    }
    words.split_mut(|word| word == "," || word == ".").for_each(verb_first);
    words
        .join(" ")
        .replace('·', " ")
        .replace(" ,", ",")
        .replace(" ?", "?")
        .replace(" . ", ". ")
        .trim_end_matches(" .")
        .to_owned()
}

/// Chinese may name the thing or the place first: "sudo 不能用", "提交信息不要用中文".
fn verb_first(clause: &mut [String]) {
    match clause {
        [place, negative, ..] if place == "commit·messages" && (negative == "don't" || negative == "never") => {
            place.insert_str(0, "in·")
        }
        [thing, negative, verb]
            if (negative == "don't" || negative == "never")
                && ["use", "edit", "run", "delete"].contains(&verb.as_str())
                && thing != "we"
                && !thing.contains("now") =>
        {
            clause.rotate_left(1)
        }
        _ => {}
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

fn translate(sentence: &str) -> Vec<String> {
    let is_chinese = |c: char| is_cjk(c) || "，。；：！？、（）".contains(c);
    let mut words = Vec::new();
    let mut at = 0;
    while let Some(c) = sentence[at..].chars().next() {
        let rest = &sentence[at..];
        let entries = WORDS
            .iter()
            .filter(|row| row.0.contains(&rest[..c.len_utf8()]))
            .flat_map(|(chinese, english)| chinese.split(' ').map(move |word| (word, *english)));
        let known = is_chinese(c)
            .then(|| entries.filter(|(word, _)| rest.starts_with(word)).max_by_key(|(word, _)| word.len()))
            .flatten();
        let length = match (quotation(sentence, at), known) {
            (Some((length, _)), _) => length,
            (_, Some((word, _))) => word.len(),
            _ if is_chinese(c) || c.is_whitespace() || c == ',' => c.len_utf8(),
            _ => rest
                .char_indices()
                .skip(1)
                .find(|&(_, c)| is_chinese(c) || c.is_whitespace() || ",`“".contains(c))
                .map_or(rest.len(), |(end, _)| end),
        };
        match known {
            Some((_, english)) => words.extend(english.split_whitespace().map(str::to_owned)),
            None if c.is_whitespace() => {}
            None => words.push(rest[..length].to_owned()),
        }
        at += length;
    }
    words
}
