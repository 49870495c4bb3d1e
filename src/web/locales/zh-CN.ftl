### The dashboard in Simplified Chinese. en.ftl has the same ids and variables, and notes on where messages appear.

## The frame around every page

section-overview = 总览
section-audit = 复盘
section-rules = 规则
section-review = 待审
section-conversations = 对话
section-memory = 记忆
section-skills = 技能
section-workflow = 工作流
layout-sections = 栏目
layout-other-language = English
layout-dark = 深色
layout-light = 浅色
layout-skip = 跳到正文

## Filters, paging and long texts

filter-project = 项目
filter-all-projects = 全部项目
filter-agent = 智能体
filter-all-agents = 全部智能体
filter-period = 时间范围
filter-days = { $count } 天
filter-all-time = 全部时间
filter-show = 查看
filter-any-state = 全部状态
filter-no-match = 没有符合条件的内容。
list-pair = { $first }、{ $second }
sort-label = 排序
sort-newest = 最新在前
sort-oldest = 最早在前
sort-largest = 最长在前
sort-name = 按名称
sort-uses = 最常用
sort-queue = 按排队顺序
sort-origin = 按来源
sort-fired-most = 触发最多
sort-fired-last = 最近触发
sort-changed = 最近改动
project-gone = 文件夹已不存在
reach-global = 全局，适用于所有项目
reach-team = 团队，适用于 { $project }
reach-private = 个人，适用于 { $project }
pager-previous = 上一页
pager-next = 下一页
text-clipped = 只显示前 { $size } KiB。
text-left-out = （原话已略去）

## Pages that update by themselves

live-lost = 仪表盘没有响应，本页内容可能已过时。如果它已退出，请重新启动并打开新地址。
live-failing = 本页无法继续更新，刷新即可查看原因。
live-back = 已重新连上仪表盘，本页已是最新内容。
live-unseen = 页面打开期间，这里的情况有了变化。请重新看一遍再做决定。
live-seen = 我已看过

## Times

time-day-pattern = %-m月%-d日
time-just-now = 刚刚
time-minutes-ago = { $count } 分钟前
time-hours-ago = { $count } 小时前
time-days-ago = { $count } 天前

## Figures

count-attempts = { $count } 次尝试
count-calls = { $count } 次调用
count-corrections = { $count } 次纠正
count-reminders = 又纠正了 { $count } 次
count-errors = { $count } 次失败
count-misuse = { $count } 次误用
count-retries = { $count } 次重试
count-stops = { $count } 次拦截
count-tokens = { $count } 个 token
count-uses = 使用过 { $count } 次
score-out-of-100 = 满分 100

## A rule's check, and its replay against the history

check-is-advice = 这是一条建议：只告知智能体，不拦截任何操作。
check-stops = 拦下
check-passes = 放行
check-misses = 应拦未拦
check-stops-wrongly = 不该拦却拦了
check-came-up = 此处会用到这条规则。
probation-title = 试用期
probation-only-warns = 这项检查由模型起草，目前只警告：智能体再发一遍就会放行。
probation-blocks = 这项检查由模型起草。你明确禁止的那件事已经会被拦截：
probation-until-done = `{ $command }`（在完成规则要求的事之前）
probation-same-way = 以同样方式运行的 `{ $command }`
probation-warns = 其余情况只警告：智能体再发一遍就会放行。
probation-ends = 你接受它、你不得不再说一遍，或者智能体听从了 { $count } 次警告且从未无视之后，它就会全面拦截。
probation-accept = 接受并改为拦截
moments-title = 智能体会在这些时机收到它：
moments-start = 对话开始时（篇幅允许的话）
moments-prompt = 你的请求与它相关时
moments-files = 读取或修改 { $files } 时
moments-before = { $moment }之前
moments-after = { $moment }之后
moments-remind = `remind` 条件命中时
moments-review = 每轮结束前复查时
moment-task = 开始任务
moment-edit = 修改文件
moment-command = 运行 `{ $command }` 命令
moment-commit = 提交
moment-push = 推送
moment-pull-request = 发起拉取请求
moment-finish = 结束本轮
replay-left-out = 其中 { $count } 次不计入效果：
replay-left-out-asked = 是你要求的，或可能是
replay-left-out-no-effect = 被拦下、执行失败或已撤回
replay-left-out-repeat = 同一个错误已经计过
replay-left-out-own-file = 文件是智能体自己创建的
replay-left-out-in-doubt = 未必是规则所指的情况
replay-summary = 在最近的 { $count } 次调用和回复中，它命中 { $hits } 次。

## The overview

overview-better = 你的智能体在进步
overview-steady = 你的智能体表现平稳
overview-worse = 你的智能体在退步
overview-too-early = 现在下结论还太早
overview-no-trend = 需要在不同的日子里有几次对话，才看得出趋势。
overview-trend = 在 { $count } 次对话中，平均分从前半段的 { $before } 分变为后半段的 { $after } 分。
start-title = 从这里开始
start-init = 1. 接入你的智能体。
start-learn = 2. 读取以往的对话。
start-teach = 3. 照常纠正智能体，或直接立一条规则。
start-teach-command = twiceshy teach "用 pnpm，不要用 npm"
chart-stopped = 拦下的重犯
chart-stopped-note = 次在执行前被拦下
chart-repeat-rate = 重犯率
chart-repeat-rate-note = 的重犯仍需你纠正
chart-repeat-rate-empty = 暂无相关记录
chart-score = 平均分
losses-title = 平均每次对话的扣分
losses-in-all = 共 { $count } 次
repeated-title = 你不得不重复的教训
repeated-empty = 这段时间里，没有发现你说过两遍的教训。
repeated-unread = 模型能找出更多，还有任务在等它处理。
needs-title = 等你处理
needs-runs = 等你处理的工作流
needs-review = 待审的规则与提案
needs-skills = 待确认的技能
needs-rule-files = 待修复的规则文件
needs-jobs = 等模型处理的任务
needs-more-projects = 另有 { $count } 个项目
needs-empty = 没有需要你处理的事。
needs-project = 项目：{ $name }
hooks-title = 各钩子最近一次触发
hooks-never-fired = 从未触发：请运行
hooks-not-in-use = 未使用
cost-title = twiceshy 的开销
cost-tokens = 加入上下文的 token
cost-per-conversation = 平均每次对话
cost-model-calls = 自身的模型调用

## The list of rules

rules-lead = { $count } 条生效中。
rules-empty = 还没有规则。纠正一次智能体，或把已有的说明文件变成规则：
rules-problem = { $file } 的第 { $line } 行有问题。
rules-mend = 去修复
rules-no-match = 没有符合条件的规则。
rules-search = 搜索
rules-search-placeholder = 搜索（ / ）
rules-any-action = 全部动作
rules-any-scope = 全部范围
rules-in-force = 生效中
rules-not-in-force = 未生效

## Trying a command or an edit against the rules

trial-title = 试一条命令（不会真的执行）
trial-submit = 试一试
trial-edit = 或者试一次修改
trial-file = 文件
trial-content = 新的内容
trial-blocked = 除非你先输入 `allow ID`，否则不会执行。
trial-warned = 只拦一次；再发一遍就会放行。
trial-asked = 需要你确认。
trial-left-to-user = 这个智能体无法向你确认，只能由你自己来做。
trial-let-through = 你已允许一次调用不受此规则限制。
trial-sent-back = 本轮结束前，智能体会被打回一次。
trial-advised = 同时给智能体一条建议。
trial-counted = 只计数。
trial-unjudged = 这次调用超出了限制，没有判定。
trial-loosens = 它会放松 twiceshy 的约束，这只能由你来决定。
trial-switched-off = 它已停用
trial-replaced = { $scope }规则 { $rule } 优先于它
trial-only-for = 它只适用于 { $agents }
trial-passes = 没有规则命中。

## One rule

rule-replaced-by = 取代它的是
rule-of-team = 这是团队的规则。编辑或停用它，都会改动仓库里的文件。
rule-of-pack = 这条规则来自团队的规则包。改动它就是改动仓库里的文件。
rule-share = 分享给团队…
rule-disable = 停用
rule-enable = 启用
rule-revert = 撤销上次改动
rule-revert-removes =
    { $others ->
        [0] 撤销：删除这条规则
       *[other] 撤销：删除这条规则，并还原同时发生的 { $others } 处改动
    }
rule-revert-several = 撤销上次改动（还涉及另外 { $others } 个文件）
rule-revert-sharing = 撤销共享
rule-origin = 它的来历
rule-origin-you = 你说于
rule-origin-mistake = 错误做法
rule-origin-instead = 改为
rule-origin-taught = 它是直接写下的，或是直接教给 twiceshy 的，并非来自某次纠正。
rule-check = 如何检查
rule-edit = 编辑文件
rule-save = 保存
rule-firings = 每一次起作用
rule-firings-empty = 它还没有被触发过。
rule-see-conversation = 查看对话
rule-advice = 建议的效果
advice-heard = 已告知智能体
advice-mended = 已改正
advice-repeated-heard = 已告知，你仍重复了一遍
advice-repeated-unheard = 未及时告知，你又说了一遍
rule-standing = 可信度
rule-standing-note = 遵守率下限
rule-standing-empty = 还没有结果明确的拦截。
rule-effect = 效果
rule-effect-empty = 还没有对话用得上它。
rule-effect-note = 的降幅
rule-effect-mistakes = 仍然犯了这个错的对话：
rule-effect-before = 有规则之前
rule-effect-after = 有规则之后
rule-replay-working = 正在用最近的调用试跑这条规则……
rule-replay-failed = 没能用历史记录试跑这条规则。
rule-replay = 回放
rule-history = 变更记录
rule-standing-became = 可信度变为“{ $tier }”
share-title = 分享给团队？
share-lead = 只有下面框里的内容会放入仓库，你可以先修改。
share-file = 给团队的文件
share-left-out = 以下内容不会分享：
share-read-it = 请先读一遍：twiceshy 无法判断这段文字是否完整，也无法判断其中有没有题外话。
share-harmful = 其中有不该放入仓库的内容，比如密钥或你主目录下的路径。请先删掉。
share-confirm = 分享
share-cancel = 取消

## Review

review-lead = 本项目有 { $count } 项待审。
review-keys = 上下切换。
review-empty = 没有待审的内容。想从以往的对话里找教训，可以运行：
review-tab-waiting = 等你决定
review-tab-rejected = 已拒绝
review-tab-jobs = 等模型处理
review-tab-findings = 复查结果
review-elsewhere = 其他项目里也有
review-more = 还有 { $count } 项…
review-inbox = 待审列表
review-coach = 请教练看看反复出现的教训
review-skill = 这些步骤你已经做过好几次。
review-proposal = 接受之后才会生效。
review-doubtful = 这条规则由旧版本生成，可能误解了你的话。它仍在生效；拒绝即停用。
review-on-probation = 它还在试用期，接受之后改为拦截。
review-in-force = 它已经生效；拒绝即停用。
origin-adopt = 指令文件
origin-agent = 智能体的建议
origin-capture = 对话中记下
origin-coach = 教练建议
origin-failure = 来自失败
origin-narrow = 放宽规则
origin-history = 以往的对话
origin-memory = 来自记忆
origin-pattern = 反复出现
origin-audit = 安全审计
origin-log = 来自日志
origin-git = 提交记录
origin-pull-request = 代码评审
origin-other = 来自文件
gist-failure = `{ $failed }` 在这里会失败，请改用 `{ $worked }`。
gist-trouble = `{ $subject }` 在这里多次出过问题，用到时提醒智能体多加小心。
gist-original = 智能体收到的原文：
why-adopt = 指令文件里有这条要求，但对应的规则需要你确认。
why-agent = 这是智能体自己的建议，你并没有这样说过。
why-capture = 它根据你的话起草，但还不能直接生效。
why-coach = 你提过这个要求，但还没有对应的规则。
why-projects = 你在多个项目里都提过这个要求。
why-failure = 在多次对话里，同一条命令都失败了，换成另一条才成功。
why-false-block = 你把一次拦截标记为误拦，这项改动会放行那次调用。
why-narrow = 这条规则似乎拦得太多，这项改动会缩小它的范围。
why-history = 这是从你以往的对话里找到的。
why-memory = 记忆里的一条反馈可以变成规则。
why-pattern = 这条命令或这个文件在多次对话里都惹过麻烦。
why-audit = 依赖审计报告了一个问题。
why-log = 同样的错误在日志里出现了多次。
why-git = 提交记录里有回滚，或者同一处被反复修复。
why-pull-request = 有人在代码评审里提过这一点。
why-other = 它来自导入的文件。
why-said = 你在 { $count } 次对话里说过。
why-original = 当时的详细记录（英文）
rejected-lead = 拒绝过的内容不会再提，除非你撤销拒绝。
rejected-empty = 这里还没有拒绝过任何内容。
rejected-undo = 撤销拒绝
rejected-skills = 被拒绝的技能在已归档的技能里。
jobs-lead = { $count } 个任务在等模型处理。
jobs-empty = 没有等模型处理的任务。
jobs-any-kind = 全部类型
jobs-how = 怎样处理
jobs-ask-agent = 在这个项目里打开你的智能体，对它说：
jobs-prompt = 请处理 twiceshy 的待办任务。
jobs-extractor = 你配置的提取器也会在后台处理它们。
jobs-no-extractor = 想让它们在后台自动处理，可以在 `config.toml` 的 `[extractor]` 下设置 `provider`。
jobs-cost = 运行 `twiceshy job list` 可以看到大约需要多少 token。
jobs-left-to-agent = 提取器已把它留给智能体
jobs-tries = 回答没有通过验证，{ $most } 次机会已用 { $tries } 次。
job-draft = 根据你的话起草规则
job-repeated = 为你不得不重复的建议起草检查
jobs-history-left = 读取历史记录的任务会一个接一个地出现，总共大约还需要 { $jobs } 个任务、{ $tokens } 个 token。
job-adopt = 把指令文件里的内容变成规则
job-history = 从以往的对话里找教训
job-advice = 判断建议该在什么时机提醒
job-narrow = 判断一条规则是否拦得太多
job-review = 对照你的建议复查改动
job-skill = 把反复做的事写成技能
findings-lead = 另一个模型复查每一轮时，发现的违反建议之处。
findings-cost = 过去一天，所有项目共复查 { $calls } 次，约 { $tokens } 个 token。
findings-off = 复查尚未开启。先配置提取器，再在 `config.toml` 的 `[reviewer]` 下设置 `enabled = true`。
findings-empty = 还没有发现问题。
findings-not-mended = 未见改正
review-accept = 接受
review-reject = 拒绝
review-edit = 先修改再接受
review-file = 文件内容
review-save = 保存并接受

## Conversations

conversations-lead = 每次对话从 100 分起算，出错、重试、被纠正和误用工具都会扣分。
conversations-empty = 还没有对话。读取以往的对话：
conversations-found =
    { $count ->
        [0] 这段时间没有对话。
       *[other] 这段时间有 { $count } 次对话。
    }
conversations-matching =
    { $count ->
        [0] 这段时间没有匹配的对话。
       *[other] 这段时间有 { $count } 次对话匹配。
    }
conversations-older = 更早的还有 { $count } 次。
conversations-show-older = 查看全部时间
conversations-search = 搜索开场白、教训或失败的命令
conversations-order = 排序
conversations-by-latest = 最新的在前
conversations-by-oldest = 最早的在前
conversations-by-worst = 得分最低
conversations-by-best = 得分最高
conversations-by-calls = 调用最多
conversations-by-errors = 失败最多
conversations-by-retries = 重试最多
conversations-by-corrections = 纠正最多
conversations-by-misuse = 误用最多
conversations-by-stops = 拦截最多
conversation-not-found = 没有这次对话。
conversation-untitled = 对话 { $id }
score-title = 得分
score-errors = 失败的调用
score-retries = 重试
score-corrections = 纠正
score-misuse = 误用工具
score-tokens = twiceshy 加入的 token
score-at-limit = 已扣满
score-how = 每一项的扣分由相应的记录平摊。点击某一项可查看这些记录。
timeline-title = 时间线
timeline-asked = 你说
timeline-empty = 这次对话里没有提问，也没有调用。
timeline-only = 只显示“{ $part }”。
timeline-all = 显示全部记录
timeline-in-context = 查看上下文
timeline-rule-gone = （规则已不存在）
mark-failed = 调用失败
mark-retried = 未作改动就重试
mark-corrected = 你纠正了它
mark-refused = 工具拒收了输入
mark-rejected = 你拒绝了一次调用
mark-overridden = 它无视了警告
mark-free = 不扣分
mark-red-test = 修复之前的测试失败
mark-answered = 只是查询，结果为否
mark-blocked = 被钩子或权限设置拦下
mark-cancelled = 随同批调用一起取消
mark-declined = 你否决了计划，或没有回答提问
mark-rejected-to-correct = 你拒绝了调用，随后作了纠正
mark-taught = 你事先提了要求
mark-resent = 你重发了同一条纠正
mark-dismissed = 你已标明这不是纠正
timeline-interrupted = 你打断了它
timeline-worked = { $count } 次调用顺利完成

## Memory

memory-lead = 每次对话开始时，twiceshy 会告诉 { $agent } 约 { $count } 个 token 的记忆。
memory-empty = 还没有记住任何事。可以在下面添加，或对智能体说“记住……”。
memory-facts = 记住的事
memory-order = 各层冲突时，以后面的为准。
memory-rest = 另有约 { $tokens } 个 token 用于开头的说明。
memory-problem = 有一部分记忆无法读取。
memory-no-room = 有 { $count } 条在对话开始时放不下，只有你的请求与之相关时才会告诉智能体。
memory-read-by-agent = 无需发送：智能体已有这些内容
memory-cut = 已截断
memory-kept-for = 保留 { $count } 天
memory-any-kind = 全部类型
memory-kind = 类型
memory-guess-kind = 自动判断类型
memory-scope = 范围
memory-text = 内容
memory-add = 添加一条
memory-remember = 记住
memory-edit = 编辑
memory-forget = 忘掉
memory-restore = 恢复
memory-renew = 仍然有效
memory-unshare = 从仓库撤回
memory-layers = 各层实际发送的内容

## The audit

audit-lead = 看看你总在重复什么，以及每条规则写下之后被智能体违反了多少次。
audit-working = 正在用你的规则回放历史记录…
audit-failed = 复盘没有完成。
audit-repeats = 你重复最多的话
audit-unread = 共 { $all } 次对话，还有 { $unread } 次等模型来读。
audit-conversations = { $count } 次对话
audit-proposed = 有一条规则等你审核
audit-no-rule = 还没有对应的规则
audit-no-history = 还没有读取过这个项目的对话。读取历史记录：
audit-not-learned = 还有对话没有分析过。继续读取：
audit-jobs-open = 还有消息等着模型来读。请让你的智能体处理 twiceshy 的待办任务。
audit-no-repeats = 还没有哪句话需要你在两次对话里反复说。
audit-broken = 被违反最多的规则
audit-checkable = { $count } 条规则中有 { $checks } 条可以自动检查。
audit-tried = 已回放 { $from } 以来 { $count } 次对话中的 { $calls } 次调用。
audit-in-doubt = 另有 { $count } 处仅凭历史记录无法确定，没有计入。
audit-score = { $all } 次中违反 { $broken } 次
audit-score-stopped = 违反 { $broken }/{ $all }，拦下 { $stopped } 次
audit-earlier = 更早的违反记录
audit-no-rules = 还没有规则。从你的指令文件生成规则：
audit-no-checks = 还没有可以自动检查的规则。运行下面的命令，再让智能体处理生成的任务：
audit-too-new = 规则写下之后还没有新的调用。在规则详情页可以看到它本来能拦下哪些更早的调用。
audit-no-breach = 没有发现违反规则的情况。
audit-unbroken = 用到过，未发现违反
audit-idle = 从未用到
audit-untried = 写下后还没有新的调用
audit-unheard = 从未用到的建议
audit-advice = 建议类规则，无法回放检查

## Skills

skills-lead = 把多次做成的事写下来，交给智能体复用。
skills-empty = 同样的步骤做满三次，就会起草一个技能。也可以用上一个任务直接生成：
skill-reach = 来自 { $project }，安装后所有项目都能用
skill-install = 安装
skill-archive = 归档

## The workflow, and one run of it

workflow-lead = 九个阶段，每道关卡都要凭证据通过。
workflow-empty = 还没有运行记录。不用智能体也能先走一遍：
workflow-open = 进行中
workflow-ended = 已结束
workflow-needs-you = 等你处理
workflow-state = 状态
workflow-any-state = 全部状态
workflow-search = 搜索需求
workflow-sort = 排序
workflow-sort-need = 待办优先
workflow-sort-latest = 最新在前
workflow-sort-oldest = 最早在前
workflow-sort-stage = 按阶段
workflow-sort-project = 按项目
workflow-none-match = 没有符合筛选条件的运行。
workflow-older = 每个项目只列出最近 { $count } 次运行，全部记录请用 `twiceshy flow list` 查看。
workflow-unreadable = 有一次运行的记录无法读取。
run-not-found = 这个项目里没有这次运行。
run-state-idle = 未在运行
run-state-approved = 待合入
run-state-landing = 合入中
run-state-landed = 已合入
run-state-unknown = 状态未知
run-next = 下一步
run-at-work = 智能体正在工作，本页会自动更新。
run-out-of-sight = 目前无法得知运行进展。运行本身不依赖仪表盘。
run-needs-last-decision-against = 验证已通过，但验收未通过，详见“注意事项”。最后由你拍板。
run-needs-answer = 智能体需要你的答复才能继续：
run-came-back = 这一步被打回，原因是：
run-rounds-spent = 已自动返工 { $rounds } 轮，仍未通过：
run-sent-back-conflicts = 没有合入：改动与分支上的新提交有冲突，已退回给智能体，之后需要你重新批准。冲突的文件：
run-sent-back-failing = 没有合入：改动放到分支上后未通过验证，已退回给智能体，之后需要你重新批准。
run-your-note = 给智能体的备注（可不填）
run-your-answer = 你的答复
run-answer = 答复
run-rework-explained = 所选阶段会参照你的备注重做。如果备注说的是今后的做法，还会成为一条规则。
run-no-go-explained = 这会彻底结束本次运行，无法再继续。它的文件会保留，直到你清理为止。
run-no-go-confirm = 确定结束本次运行
run-back = 返回运行页
run-more-files = 另有 { $count } 个文件
run-findings = 复查结果
run-findings-explained = 这是模型对照你的建议复查改动的结果，可能有误，因此不影响是否通过。
run-cautions = 注意事项
run-notes = 你的留言
run-note-go = 通过“{ $stage }”时
run-note-no-go = 否决时
run-note-feedback = 给“{ $stage }”阶段
run-note-answer = 你的答复
run-note-rule = 已记为规则
run-placeholder = 试运行不会调用智能体，所以这个阶段没有实际内容。
run-unreadable = 这份文档无法读取。
run-change-unreadable = 无法显示改动。
run-journal-cut = 只显示最近 { $count } 步。
run-needs-resuming = 目前没有进程在推进这次运行。
run-needs-approval = 请阅读“{ $stage }”阶段的产出物，然后做决定。
run-needs-last-decision = 验证已通过，最后由你拍板。
run-needs-reverifying = 文件、检查项或规则有变化，需要重新验证。
run-needs-rework = 继续只会重新验证。可以打回给智能体重做，也可以先自己在这里修改：
run-needs-mending = 排除原因后继续，或者打回重做。
run-approved = 已批准，尚未合入。
run-refused = 你已否决。
run-go = 通过
run-resume = 继续
run-no-go = 否决
run-send-back = 打回重做
run-back-to = 退回到
run-feedback = 哪里需要改？
run-rework = 打回
run-evidence = 证据
run-check-undone = 它改动了未被 git 忽略的文件，这些改动已在继续之前撤销。
run-evidence-empty = 到验证阶段，twiceshy 会亲自运行各项检查。
run-check-result = 退出码 { $code }，文件树 { $tree }
run-change = 改动
run-change-empty = 还没有文件改动。
run-artefacts = 产出物
run-request = 需求
run-journal = 全部步骤

## Changes to checks and tests. Each kind follows a file's name

consent-lead = 本次运行改动了检查或测试本身，“通过”的分量因此打了折扣：
consent-yes = 我已看过这些改动，并同意接受
consent-given = 你已同意这些改动。
consent-check-script = 改变了检查所运行的内容
consent-check-config = 改变了检查的设置
consent-tests-deleted = 删除了其中的全部测试
consent-test-deleted = 删除了测试
consent-test-skipped = 跳过了测试
consent-test-focused = 使其他测试不再运行
consent-fewer-assertions = 减少了断言
consent-expectation-changed = 改变了预期结果
consent-snapshot-changed = 改变了快照
checks-suggested = 根据项目里的文件，建议使用以下命令。采用后，今后每次运行都用它们来验证：
checks-setup = 用于准备工作树
checks-accept = 采用并继续
checks-there-now = 本次运行因为没有可用的检查项而停下，现在已经有了，可以继续。

## What a run's gates have found

cause-checks-changed = 智能体工作期间，检查项被改动了。请先用 `twiceshy flow checks` 看一下再继续。
cause-forbidden-edit = “{ $stage }”阶段不允许修改文件，却改了 `{ $files }`。这些改动已撤销。
cause-setup = 准备环境的命令
cause-no-checks = 还没有配置检查项，无法验证。可以这样指定：`twiceshy flow checks accept --check "你的测试命令"`
cause-untrusted-checks = `.twiceshy/config.toml` 里的检查项尚未获得信任，请运行 `twiceshy trust` 查看并确认。
cause-check-cannot-start = 无法启动，原因不在这次改动。请用 `twiceshy flow checks` 查看。
cause-files-changed = 检查运行之后，文件又发生了变化。
cause-agent-cannot-go-on = 智能体无法继续：
cause-check-exited = 失败，退出码为 { $code }。
cause-check-unfinished = 没有运行完。
cause-check-edited = `{ $path }` 被改动了，而检查项和规则只能由人来修改。
cause-agent-failed = 智能体报告失败：
cause-drift = 发现偏差：
cause-advises-against = 不建议接受这次改动：
cause-not-reviewed = 未能对照你的建议复查：
cause-no-file-changed = 没有改动任何文件。
cause-no-layers = 没有按文件分层核对改动。可用 `twiceshy flow init` 生成分层。
cause-ignored-source = `{ $path }` 被 git 忽略，不会被合入，已移到工作树的 `.twiceshy-set-aside/` 下。
cause-secret = 改动里似乎含有密钥，提交前请先检查。
cause-interrupted = 有一个阶段被中断后重新开始了，中断前的改动另存在 `{ $patch }`。
cause-executor-exited = 执行器异常退出，退出码为 { $code }。
cause-executor-killed = 执行器被信号终止了。
cause-executor-timed-out = 执行器在 { $seconds } 秒内没有给出结果。
cause-executor-flooded = 执行器的输出超过了 { $size } MiB。
cause-executor-not-started = 执行器未能启动。
cause-executor-failed = 执行器出错：
cause-malformed-answer = 执行器给出的结果格式不对。
cause-no-agent-asked = 执行器没有调用智能体。
cause-broken-rule = `{ $place }` 违反了规则
cause-against-advice = `{ $place }` 可能有违建议
cause-outside-layers = “{ $stage }”阶段改动了 `{ $path }`，它属于 { $layer } 层，不在该阶段的修改范围内。
cause-worktree-gone = 本次运行的工作树 `{ $folder }` 不见了。请把它放回原处，或者否决本次运行。
cause-nested-repository = `{ $folder }` 变成了一个独立的 git 仓库，请删除 `{ $git }`。
cause-some-left-out = 建议涉及的内容有一部分被略过了。
cause-unproved-findings = 有 { $number } 条复查意见没有指明规则或没有引用新增的行。
cause-no-room = 篇幅不够，没有放入规则 `{ $rule }`。
cause-cut = `{ $path }` 的改动太长，略去了 { $lines } 行。
cause-too-many-files = `{ $path }`，因为改动的文件太多。
cause-withheld-secret = `{ $path }`，因为它可能含有密钥。
cause-withheld-ignored = `{ $path }`，因为它被 git 忽略。
cause-withheld-generated = `{ $path }`，因为它是自动生成的。

## Landing a run, and cleaning up after it

land-offer = 合入…
land-offer-pull-request = 发起拉取请求…
land-plan = 合入计划
land-on = 改动将作为一个提交合入 `{ $checkout }` 的 `{ $branch }` 分支。
land-as-pull-request = 分支 `{ $head }` 将推送到 `{ $remote }`，并向 `{ $branch }` 发起拉取请求。你自己的分支保持不变。
land-began-on = 本次运行是从 `{ $branch }` 开始的，只会带上它自己的改动。
land-new-commits = 会先同步分支上的 { $count } 个新提交。
land-unpushed = 你还有 { $count } 个提交尚未推送，它们不会被发布。
land-conflicts = 以下文件有冲突，运行将退回给智能体，之后需要你重新批准：
land-nothing = 没有可提交的内容，分支不会有任何变化。
land-checks = 合入前会再验证一次：
land-then-removed = 完成后，本次运行的工作树和分支会被删除。
land-message = 提交说明
land-branch = 要推送的分支
land-use-branch = 改用这个分支
land-pull-request-text = 拉取请求的正文
land-confirm = 确认合入
land-confirm-pull-request = 推送并发起拉取请求
land-verify-again = 重新验证
land-updating = 正在合入：同步最新提交…
land-verifying = 正在合入：运行检查…
land-committing = 正在合入：创建提交…
land-publishing = 正在合入：更新或推送分支…
land-done = 已合入 `{ $branch }`，提交为 `{ $commit }`。
land-done-pull-request = 已向 `{ $branch }` 发起拉取请求：
land-done-nothing = 已完成，`{ $branch }` 上没有需要提交的内容。
land-failed = 上一次合入失败了。
land-needs-consent = 还没有合入：加上分支的新提交之后，本次运行会改动检查或测试。请再次合入，查看并同意这些改动。
land-interrupted = 上一次合入被中断了，再合入一次即可完成。
obstacle-blocked = 本次运行受阻，尚未完成。
obstacle-not-approved = 本次运行还没有得到你的最终批准。
obstacle-edited = 你批准之后，工作树又被改动了：`{ $files }`。请撤销这些改动，或者重新验证后再批准。
obstacle-no-checks = 没有受信任的检查项，无法再次验证。运行 `twiceshy flow checks` 可以看到缺少什么。
obstacle-other-clone = 本次运行属于另一份克隆，请在 `{ $checkout }` 中合入。
obstacle-detached-head = 当前不在任何分支上，请先切换到要接收提交的分支。
obstacle-unborn-branch = 当前分支还没有任何提交，请切换到已有提交的分支。
obstacle-under-way = 仓库里有一个 `git { $operation }` 尚未结束，请先完成或中止它。
obstacle-uncommitted = 合入会覆盖你在 `{ $files }` 中尚未提交的修改，请先提交或移走这些修改。
obstacle-rule = 合入会违反规则 `{ $rule }`：“{ $words }”请修改提交说明，或改用其他分支。
obstacle-no-remote = 无法确定该向哪个远程仓库发起拉取请求。请先用 `git push --set-upstream 远程仓库 分支` 推送一次。
obstacle-not-on-remote = `{ $remote }` 上没有 `{ $branch }` 分支，无法发起拉取请求。请先推送它，或切换到其他分支。
obstacle-unpushed = `{ $remote }/{ $branch }` 缺少本次运行所依赖的提交，改动放不上去。请先推送这些提交。
obstacle-head-taken = `{ $remote }` 上的 `{ $head }` 分支已有其他内容，请换一个分支名。
clean-offer = 清理…
clean-plan = 清理计划
clean-worktree = 工作树 `{ $folder }` 将被删除，包括其中被 git 忽略的文件。
clean-branch = 分支 `{ $branch }` 将被删除。
clean-references = 以下 git 引用将被删除。它们保存的是已合入的内容，或是被搁置的、含有密钥的改动：
clean-kept = 未合入的改动会保留在仓库中，可用下面的命令找回：
clean-can-still-land = 清理之后仍然可以合入。
clean-nothing = 没有需要清理的内容。
clean-not-ended = 本次运行尚未结束，还不能清理。
clean-confirm = 确认清理

## Documents and diffs

markdown-image = 图片
markdown-cut = 文档太长，只显示了前面一部分。
diff-files = { $count } 个文件
diff-added = 新增
diff-deleted = 删除
diff-renamed = 重命名
diff-copied = 复制
diff-link = 符号链接
diff-submodule = 子模块
diff-executable = 设为可执行
diff-not-executable = 不再可执行
diff-binary = 二进制文件，不显示内容。
diff-empty = 空文件。
diff-same-content = 内容没有变化。
diff-no-newline = 文件末尾没有换行符
diff-line-cut = 还有 { $count } 字节
diff-lines-cut = 还有 { $count } 行未显示，可用 `{ $command }` 查看全部。
diff-files-cut = 还有 { $count } 个文件未显示，可用 `{ $command }` 查看全部。

## What is said after a form has been sent

done-rule-saved = 规则 { $rule } 已保存。
done-rule-disabled = 规则 { $rule } 已停用。
done-rule-enabled = 规则 { $rule } 已启用。
done-rule-shared = 规则 { $rule } 已放入仓库，提交后即对所有人生效。
done-rule-reverted = 已撤销：{ $change }（{ $rules }）。
done-rule-removed = 规则已删除。
done-rule-of-team = 这改动了团队的规则文件，提交后即对所有人生效。
done-rule-left-off = 被它取代的规则仍处于停用状态：{ $rules }。
done-rule-left-off-elsewhere = 它在其他项目中取代的规则仍处于停用状态。
done-rule-restored = 之前被它取代的 { $rule } 已恢复生效。
done-accepted = 已接受，即刻生效：“{ $rule }”
done-rejected = 已拒绝：“{ $rule }”
done-coached = 有 { $count } 条新提案。
done-skill-installed = 技能 { $skill } 已安装。
done-skill-archived = 技能 { $skill } 已归档。
done-undo = 撤销
done-redo = 重做
done-rule-unchanged = 规则 { $rule } 本来就是这样，无需改动。
done-rule-redone = 已重做：{ $change }（{ $rules }）。
done-rule-blocks = 已接受，从现在起改为拦截：“{ $rule }”
done-in-every-project = 这对所有项目都生效。
done-kept = 已保留：“{ $rule }”
done-rejected-rule = 已拒绝并停用：“{ $rule }”
done-waits-again = 已回到待审列表：“{ $rule }”
done-holds-again = 已恢复生效：“{ $rule }”
done-coach-left-jobs = 等模型处理完待办任务，可能还会有更多。
done-added-to-skill = “{ $rule }”已加入技能 { $skill }。如需去掉，请编辑该技能。
done-skill-reverted = 技能 { $skill } 已恢复为“{ $state }”。
done-fact-added = 已记住（{ $reach }）：“{ $fact }”
done-fact-known = 这条已经记住了：“{ $fact }”
done-fact-saved = 已改为：“{ $fact }”
done-fact-renewed = 已续期，按今天说的算：“{ $fact }”
done-fact-forgotten = 已忘掉，并已从磁盘上删除：“{ $fact }”
done-fact-traces = 已保存的对话里可能还留有这条内容。
done-fact-back = 已恢复：“{ $fact }”
done-fact-removed = 已移除：“{ $fact }”
done-fact-shared = 已放入仓库，提交后所有人都能用到：“{ $fact }”
done-fact-unshared = 已从仓库撤回，现在只属于你：“{ $fact }”
done-instructions = 指令文件也随之更新了。
done-instructions-failed = 指令文件未能随之更新。
done-not-refreshed = 本页内容可能不是最新的。
done-run-go = 已记录：通过。
done-run-no-go = 已记录：否决。本次运行已结束。
done-run-rework = 已打回到“{ $stage }”阶段。
done-run-answered = 你的答复已转给智能体。
done-run-resumed = 已恢复运行。
done-run-checks = 检查项已保存在你的工作目录之外，可用 `twiceshy flow checks` 查看。
done-run-cleaned = 已清理。
done-run-landing = 已开始合入。
done-run-already = 这个操作已经生效，没有重复执行。
done-run-already-landing = 此前已经发起过合入，没有重复发起。
done-run-not-started = 没有进程接手本次运行，请运行 `{ $command }` 查看原因。
done-run-rule = 你的备注已成为规则 `{ $rule }`（{ $action }）：“{ $words }”
done-run-rule-known = 规则 `{ $rule }` 已包含这个意思。
done-run-rules-changed = 你的备注使规则发生了变化。

## A page that cannot be shown, or a form that was refused

refusal-address-used = 每个地址只能使用一次。请打开 `twiceshy dashboard` 在终端里最新显示的地址。
refusal-not-shown = 无法显示
refusal-not-changed = 未做任何改动
refusal-stale-page = 页面加载后内容已有变化，因此未做任何改动。
refusal-run-moved-on = 页面加载后，本次运行已有变化，因此没有执行这个操作。请重新查看。
refusal-run-at-work = 有进程正在推进本次运行，因此没有执行这个操作。请重新查看。
refusal-needs-consent = 本次运行改动了检查或测试，需要先勾选同意才能继续。
refusal-note-too-long = 内容不能超过 { $size } KiB。
refusal-note-without-words = 备注里没有文字。请写点内容，或者留空。
refusal-answer-empty = 答复不能为空。
refusal-message-empty = 提交说明不能为空。
refusal-plan-changed = 合入计划已与页面显示的不同，请重新查看计划。
refusal-stale-item = 页面加载后，这一项已被处理或修改。
refusal-failed = 操作失败
refusal-invalid = 内容有误，无法使用。
refusal-not-found = 没有找到所需的内容。
refusal-conflict = 这与当前的状态冲突，可能是别处已有改动。
refusal-refused = 不允许这样操作。
refusal-too-new = 这些数据由更新版本的 twiceshy 写入，请先升级。
refusal-system = 读写磁盘或运行其他程序时出错了。
refusal-no-page = 没有这个页面。
refusal-no-action = 这里不能执行这个操作。
refusal-no-project = 地址里的项目不存在。
refusal-no-rule = 这个项目里没有规则 `{ $rule }`。
refusal-no-fact = 这条记忆已被修改或忘掉。
refusal-no-agent = 没有找到可以安装它的智能体。请先运行 `twiceshy init`。
refusal-project-gone = { $folder } 已不存在，无法分享到那里。
refusal-rule-unreadable = 规则的第 { $line } 行有问题。
refusal-examples = 规则没有通过它自己的示例。{ $failures }请修改检查条件或示例。
refusal-example-missed = `{ $call }` 应该拦下，却被放行了。
refusal-example-stopped = `{ $call }` 应该放行，却被拦下了。
refusal-fact-empty = 内容不能为空。
refusal-fact-long = 一条记忆最多 { $size } 字节。
refusal-fact-namesake = 有一条同名的全局记忆。请先恢复这一条，再忘掉它。
refusal-undo-gone = 这一步已经撤销过了，或者时间太久，无法再用这个按钮撤销。
refusal-current = 现在的内容是：
refusal-save-over = 改用我写的内容
breakdown-title = 无法显示面板
breakdown-settings = { $file } 的第 { $line } 行有问题。
breakdown-mend = 改好文件后刷新本页即可，不必重启面板。
breakdown-data = 无法读取 twiceshy 的设置或数据。
breakdown-reload = 刷新
refusal-text-kept = 你写的内容还在这里。
refusal-your-text = 你写的内容
refusal-retry = 重试
refusal-open-current = 打开当前版本
refusal-back = 返回

## Keywords: a rule's action and scope

keyword-block = 拦截
keyword-ask = 询问
keyword-warn = 警告
keyword-suggest = 建议
keyword-passive = 仅计数
keyword-private = 个人
keyword-team = 团队
keyword-global = 全局

## Keywords: what happened when a rule fired

keyword-heeded = 已遵守
keyword-overridden = 被无视
keyword-allowed = 已放行
keyword-wrong = 误拦
keyword-missed = 再次纠正
keyword-unknown = 已拦下
keyword-denied = 已拦下
keyword-asked = 已询问
keyword-sent-back = 已打回
keyword-advised = 已提醒
keyword-paused = 暂停提醒
keyword-reviewed = 已复查
keyword-flagged-by-reviewer = 复查发现问题
keyword-counted = 已计数
keyword-requested = 应你要求

## Keywords: a rule's standing and effectiveness

keyword-archived = 已归档
keyword-dormant = 休眠
keyword-experimental = 实验
keyword-probation = 观察期
keyword-stable = 稳定
keyword-canonical = 可靠
keyword-enforced = 牢靠
keyword-too-early-to-tell = 尚无定论
keyword-effective = 有效
keyword-unclear = 不明显
keyword-flagged = 收效甚微

## Keywords: the state of a skill

keyword-proposed = 待确认
keyword-installed = 已安装

## Keywords: kinds and layers of memory

keyword-user = 用户
keyword-feedback = 反馈
keyword-project = 项目
keyword-reference = 参考
keyword-user-memory = 用户记忆
keyword-repository = 仓库
keyword-team-memory = 团队记忆
keyword-project-memory = 项目记忆
keyword-local = 本地
keyword-sent = 会发送
keyword-no-room = 放不下
keyword-replaced = 已被替换
keyword-expired = 已过期

## Keywords: the state of a run, a stage or a check

keyword-running = 进行中
keyword-waiting = 等你决定
keyword-blocked = 受阻
keyword-done = 已完成
keyword-stopped = 已终止
keyword-passed = 通过
keyword-failed = 未通过
keyword-skipped = 已跳过
keyword-pending = 未开始
keyword-fresh = 有效
keyword-stale = 已过期
keyword-placeholder = 占位内容

## Keywords: a rule that is off, and the decision on a tried call

keyword-off = 未生效
keyword-deny = 会被拦下
keyword-pass = 会放行

## Keywords: where an item under review came from

keyword-on-probation = 试用期
keyword-learned = 新学到
keyword-skill = 技能

## Keywords: why a rule was changed

reason-taught = 手动教的
reason-learned = 从你的话里学到
reason-captured = 由智能体记下
reason-drafted-again = 重新起草
reason-adopted = 采纳自指令文件
reason-source-changed = 指令文件里对应的那一行变了
reason-imported = 导入
reason-pack-added = 随规则包添加
reason-pack-updated = 随规则包更新
reason-pack-removed = 随规则包移除
reason-proposal-accepted = 接受了提案 { $number }
reason-proposal-applied = 按提案 { $number } 修改
reason-rejected-in-review = 审核时被拒绝
reason-edited = 已编辑
reason-action-set = 动作改为“{ $action }”
reason-switched-off = 已停用
reason-switched-on = 已启用
reason-shared = 已分享给团队
reason-replaced-by = 被 { $rule } 取代
reason-false-block-noted = 一次误拦被记为示例
reason-miss-noted = 一次可能漏掉的调用被记为示例
reason-probation-ended = 试用期结束，改为拦截
reason-escalated-to-moment = 你又说了一遍，现在会在{ $moments }之前提醒
reason-escalated-to-reminder = 升级为在用得上时提醒
reason-given-a-moment = 已设定提醒时机
reason-escalated-to-review = 升级为每轮结束前自查
reason-escalated-to-block = 升级为拦截
reason-dormant = 被你否决太多次，进入休眠，只作建议
reason-archived = 休眠 90 天后归档
reason-ineffective = 错误没有减少，已停用
reason-other = 由其他版本的 twiceshy 改动
reason-undone = 已撤销：{ $change }
reason-redone = 已重做：{ $change }

## Keywords: stages of the workflow

keyword-Route = 分流
keyword-ProductDefinition = 产品定义
keyword-ProjectRuntime = 运行方式
keyword-TechnicalDesign = 技术设计
keyword-Implementation = 实现
keyword-Verification = 验证
keyword-GovernanceReview = 治理审查
keyword-Acceptance = 验收
keyword-SessionHandoff = 交接

## Keywords: steps in a run's journal

keyword-contract-built = 已定契约
keyword-context-built = 已备上下文
keyword-run-acquired = 已接管运行
keyword-executor-started = 执行器启动
keyword-executor-completed = 执行器结束
keyword-result-submitted = 已交结果
keyword-gate-evaluated = 关卡判定
keyword-state-advanced = 状态推进
keyword-started = 开始
keyword-decided = 你的决定
keyword-resumed = 继续
keyword-amended = 更换执行器设置
keyword-feedback-given = 你的反馈
keyword-set-up = 准备环境
keyword-answered = 你的答复
keyword-consent-asked = 等你同意
keyword-consented = 你已同意
keyword-reopened = 撤回批准
keyword-cleaned = 已清理
keyword-landing-began = 开始合入
keyword-worktree-moved = 工作树已同步
keyword-landing-verified = 合入前验证
keyword-committed = 已创建提交
keyword-landed = 已合入
keyword-landing-stopped = 合入中止
