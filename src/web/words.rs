//! The libraries' keywords, and times, in the reader's language.

use twiceshy_core::{DAY, Millis};
use twiceshy_store::files;

use super::view::View;

/// The keyword, its English if that differs, its Chinese, and the tone of its badge.
const WORDS: &str = "\
block||拦截|bad
ask||询问|warn
warn||警告|warn
suggest||建议|calm
passive||仅计数|
private||个人|
team||团队|
global||全局|
heeded||已遵守|good
overridden||被无视|warn
allowed||已放行|warn
wrong|marked wrong|误拦|bad
missed|said again|再次纠正|bad
unknown|stopped|已拦下|calm
denied|stopped|已拦下|good
asked||已询问|warn
sent-back|sent back|已打回|good
advised||已提醒|calm
counted||已计数|
requested|you asked for it|应你要求|warn
archived||已归档|
dormant||休眠|
experimental||试用|
probation||观察期|calm
stable||稳定|good
canonical||可靠|good
enforced||牢靠|good
too early to tell||尚无定论|
effective||有效|good
unclear||不明显|warn
flagged|not helping|收效甚微|bad
proposed||待确认|warn
installed||已安装|good
user||用户|
feedback||反馈|
project||项目|
reference||参考|
user memory||用户记忆|
repository||仓库|
project memory||项目记忆|
local||本地|
running||进行中|calm
waiting||等你决定|warn
blocked||受阻|bad
done||已完成|good
stopped||已终止|
passed||通过|good
failed||未通过|bad
skipped||已跳过|
pending||未开始|
fresh||有效|good
stale||已过期|warn
expired||已过期|
placeholder||占位内容|warn
off|not in force|未生效|
deny|denied|会被拦下|bad
pass|passes|会放行|good
coach||教练建议|calm
capture||对话中记下|calm
failure|from failures|来自失败|calm
learned|newly learned|新学到|good
skill||技能|calm
pattern|a pattern|反复出现|calm
learned from a prompt||从你的话中学到|
taught||由你教给|
edited||已编辑|
switched off||已停用|
switched on||已启用|
shared with the team||已分享给团队|
Route||分流|
ProductDefinition|Product|产品定义|
ProjectRuntime|Runtime|运行方式|
TechnicalDesign|Design|技术设计|
Implementation|Implement|实现|
Verification|Verify|验证|
GovernanceReview|Govern|治理审查|
Acceptance|Accept|验收|
SessionHandoff|Hand off|交接|
contract built||已定契约|
context built||已备上下文|
run acquired||已接管运行|
executor started||执行器启动|
executor completed||执行器结束|
result submitted||已交结果|
gate evaluated||关卡判定|
state advanced||状态推进|
started||开始|
decided||你的决定|
resumed||继续|
amended||更换执行器设置|
feedback given||你的反馈|";

fn column(keyword: &str, number: usize) -> Option<&'static str> {
    let line = WORDS.lines().find(|line| line.strip_prefix(keyword).is_some_and(|rest| rest.starts_with('|')))?;
    line.split('|').nth(number).filter(|word| !word.is_empty())
}

pub(super) fn tone(keyword: &str) -> &'static str {
    column(keyword, 3).unwrap_or("plain")
}

impl View<'_> {
    pub(super) fn word(&self, keyword: impl ToString) -> String {
        let keyword = keyword.to_string();
        column(&keyword, self.t(1, 2)).map_or(keyword, str::to_owned)
    }

    /// "3 rules", or "3 条规则".
    pub(super) fn count(&self, number: usize, noun: &str, chinese: &str) -> String {
        self.t(twiceshy_core::text::count(number, noun), format!("{number} {chinese}"))
    }

    pub(super) fn day(&self, at: Millis) -> String {
        files::local_date(at).strftime(self.t("%b %-d", "%-m月%-d日")).to_string()
    }

    /// An export is read later, so it gives the date.
    pub(super) fn ago(&self, at: Millis) -> String {
        let (number, unit, chinese) = match (files::now() - at) / 60_000 {
            _ if !self.is_live => return crate::ui::date(at),
            ..1 => return self.t("just now", "刚刚").into(),
            minutes @ ..60 => (minutes, "minute", "分钟"),
            minutes @ ..1440 => (minutes / 60, "hour", "小时"),
            minutes => (minutes * 60_000 / DAY, "day", "天"),
        };
        self.count(number as usize, unit, chinese) + self.t(" ago", "前")
    }
}
