### The dashboard in English. zh-CN.ftl has the same ids and the same variables.
###
### Code asks for a message with `text!(view, "id", variable = value)`. A message is plain text, never HTML.
### The ids that start with `keyword-` end in a keyword of the libraries, with hyphens for its spaces.

## The frame around every page

section-overview = Overview
section-audit = Audit
section-rules = Rules
section-review = Review
section-conversations = Conversations
section-memory = Memory
section-skills = Skills
section-workflow = Workflow
layout-sections = Sections
# The link to the other language, written in that language.
layout-other-language = 中文
layout-dark = Dark
layout-light = Light
layout-skip = Skip to the content

## Filters, paging and long texts

filter-project = Project
filter-all-projects = All projects
filter-agent = Agent
filter-all-agents = All agents
filter-period = Period
filter-days =
    { $count ->
        [one] { $count } day
       *[other] { $count } days
    }
filter-all-time = All time
filter-show = Show
filter-any-state = Any state
filter-no-match = Nothing fits that.
sort-label = Order
sort-newest = Newest first
sort-oldest = Oldest first
sort-largest = Largest first
sort-name = By name
sort-uses = Most used
sort-queue = In turn
sort-origin = By origin
sort-fired-most = Fires most
sort-fired-last = Fired last
sort-changed = Changed last
project-gone = its folder is gone
reach-global = global, in every project
reach-team = the team's, in { $project }
reach-private = private, in { $project }
pager-previous = Previous
pager-next = Next
text-clipped = Only the first { $size } KiB are shown.
text-left-out = (words left out)

## Pages that update by themselves

live-lost = The dashboard does not answer, so this page is out of date. If it was ended, start it again and open its new address.
live-failing = This page can no longer be updated. Reload it to see why.
live-back = The dashboard is back, and this page is current again.
live-unseen = This has changed while the page was open. Read it again before you decide.
live-seen = I have read it

## Times

# A strftime pattern for a day without its year.
time-day-pattern = %b %-d
time-just-now = just now
time-minutes-ago =
    { $count ->
        [one] { $count } minute ago
       *[other] { $count } minutes ago
    }
time-hours-ago =
    { $count ->
        [one] { $count } hour ago
       *[other] { $count } hours ago
    }
time-days-ago =
    { $count ->
        [one] { $count } day ago
       *[other] { $count } days ago
    }

## Figures

count-attempts =
    { $count ->
        [one] { $count } attempt
       *[other] { $count } attempts
    }
count-calls =
    { $count ->
        [one] { $count } call
       *[other] { $count } calls
    }
count-corrections =
    { $count ->
        [one] { $count } correction
       *[other] { $count } corrections
    }
# How often the user had to repeat a correction although the rule existed.
count-reminders =
    { $count ->
        [one] { $count } reminder
       *[other] { $count } reminders
    }
count-errors = { $count } failed
count-misuse =
    { $count ->
        [one] { $count } misuse
       *[other] { $count } misuses
    }
count-retries =
    { $count ->
        [one] { $count } retry
       *[other] { $count } retries
    }
count-stops =
    { $count ->
        [one] { $count } stop
       *[other] { $count } stops
    }
count-tokens =
    { $count ->
        [one] { $count } token
       *[other] { $count } tokens
    }
count-uses =
    { $count ->
        [one] { $count } use
       *[other] { $count } uses
    }
score-out-of-100 = out of 100

## A rule's check, and its replay against the history

check-is-advice = This is advice: the agent is told it, and nothing is stopped.
check-stops = stops
check-passes = passes
check-misses = should stop, and does not
check-stops-wrongly = should pass, and is stopped
check-came-up = It comes up here.
probation-title = On probation
probation-only-warns = A model drafted this check, so for now it only warns: the call runs if the agent sends it again.
probation-blocks = A model drafted this check. It already blocks the very thing that you forbade:
probation-until-done = `{ $command }`, until what the rule asks for is done
probation-same-way = `{ $command }`, run in the same way
probation-warns = About the rest it only warns: the call runs if the agent sends it again.
probation-ends = It blocks in full once you accept it, once you have to repeat its lesson, or once the agent has heeded { $count } warnings and gone past none.
probation-accept = Accept, so that it blocks
moments-title = When the agent hears it:
moments-start = at the start of a conversation, if there is room
moments-prompt = when a request of yours is about it
moments-files = when it reads or changes { $files }
moments-before = before { $moment }
moments-after = after { $moment }
moments-remind = when its `remind` matches
moments-review = in the review at the end of a turn
moment-task = a task
moment-edit = an edit
moment-command = `{ $command }`
moment-commit = a commit
moment-push = a push
moment-pull-request = a pull request
moment-finish = the end of a turn
replay-summary =
    { $count ->
        [one] It matches { $hits } of the latest { $count } call in your history.
       *[other] It matches { $hits } of the latest { $count } calls in your history.
    }

## The overview

overview-better = Your agent is getting better
overview-steady = Your agent is holding steady
overview-worse = Your agent is doing worse
overview-too-early = It is too early to tell
overview-no-trend = A trend takes a few conversations on different days.
overview-trend =
    Over { $count ->
        [one] { $count } conversation
       *[other] { $count } conversations
    }, the average score went from { $before } in the first half to { $after } in the second.
start-title = Start here
start-init = 1. Hook it into your agents.
start-learn = 2. Read your past conversations.
start-teach = 3. Correct your agent as you always do, or state a rule.
start-teach-command = twiceshy teach "Use pnpm, not npm."
chart-stopped = Repeats stopped
# Follows a number.
chart-stopped-note = before they ran
chart-repeat-rate = Repeat rate
# Follows a percentage.
chart-repeat-rate-note = of repeats reached you
chart-repeat-rate-empty = no rule's mistake came up
chart-score = Average score
losses-title = Points lost in an average conversation
losses-in-all = { $count } in all
repeated-title = Lessons that you had to repeat
repeated-empty = You have not had to say anything twice in this period.
needs-title = What needs you
needs-runs = Workflow runs to decide
needs-review = Rules and proposals to review
needs-skills = Skills to look at
needs-rule-files = Rule files to mend
needs-jobs = Jobs that wait for a model
needs-more-projects =
    { $count ->
        [one] In one more project
       *[other] In { $count } more projects
    }
needs-empty = Nothing waits for you.
needs-project = Project: { $name }
hooks-title = When each hook last fired
# A command follows.
hooks-never-fired = never: run
hooks-not-in-use = not in use
cost-title = What twiceshy cost
cost-tokens = Tokens added to the context
cost-per-conversation = For each conversation
cost-model-calls = Model calls of its own

## The list of rules

rules-lead = { $count } in force.
rules-empty = No rules yet. Correct your agent, or enforce the instruction file that you have:
rules-problem = Line { $line } of { $file } has a problem.
rules-mend = Mend it
rules-no-match = No rule fits that.
rules-search = Search
rules-search-placeholder = Search  ( / )
rules-any-action = Any action
rules-any-scope = Any scope
rules-in-force = in force
rules-not-in-force = not in force

## Trying a command or an edit against the rules

trial-title = Try a command. It is never run.
trial-submit = Try
trial-edit = Or try an edit
trial-file = File
trial-content = Its new text
# Each of the next six follows a badge with the decision. Backticks mark code.
trial-blocked = the call would not run, unless you first type `allow ID`.
trial-warned = a warning; the call would run if the agent sent it again.
trial-asked = the user would have to confirm.
trial-left-to-user = this agent cannot ask you, so you would have to do it yourself.
trial-let-through = you have allowed one call past the rule.
trial-sent-back = the agent would be sent back once, before the turn ends.
trial-advised = with advice for the agent.
trial-counted = it would only be counted.
trial-unjudged = The call is past a limit, so it was not judged.
trial-loosens = It would loosen twiceshy, which only you may do.
trial-switched-off = it is switched off
trial-replaced = the { $scope } rule { $rule } wins over it
trial-only-for = it is only for { $agents }
trial-passes = no rule matches.

## One rule

# A link to the other rule follows.
rule-replaced-by = replaced by
rule-of-team = This is the team's rule. Editing it or switching it off changes a file in the repository.
rule-of-pack = This rule comes from a pack of the team's. A change to it is a change to a file in the repository.
rule-share = Share…
rule-disable = Switch off
rule-enable = Switch on
rule-revert = Undo the last change
rule-revert-removes =
    { $others ->
        [0] Undo: remove this rule
        [one] Undo: remove this rule, and take back the change that came with it
       *[other] Undo: remove this rule, and take back the { $others } changes that came with it
    }
rule-revert-several =
    { $others ->
        [one] Undo the last change, here and in one more file
       *[other] Undo the last change, here and in { $others } more files
    }
rule-revert-sharing = Undo the sharing
rule-origin = Where it came from
# Signs a quotation. The time follows.
rule-origin-you = You,
rule-origin-mistake = mistake
rule-origin-instead = instead
rule-origin-taught = It was written or taught outright, and not drawn from a correction.
rule-check = The check
rule-edit = Edit the file
rule-save = Save
rule-firings = Each time it mattered
rule-firings-empty = It has not come up yet.
rule-see-conversation = See the conversation
rule-advice = What came of it
advice-heard = heard
advice-mended = mended
advice-repeated-heard = repeated, although it was heard
advice-repeated-unheard = repeated, and it had not come up
rule-standing = Standing
# Follows a percentage.
rule-standing-note = heeded, at the least
rule-effect = Effectiveness
rule-effect-empty = No conversation has given it a chance yet.
# Follows a percentage.
rule-effect-note = rarer
rule-effect-mistakes = Conversations in which the mistake got through:
rule-effect-before = Before the rule
rule-effect-after = Since
rule-replay-working = Trying the rule on your latest calls…
rule-replay = Replay
rule-history = History
rule-standing-became = standing became { $tier }
share-title = Share with the team?
share-lead = What is in this box goes into the repository, and nothing else. You can edit it.
share-file = The file for the team
share-left-out = This stays with you:
share-read-it = Read the text first: twiceshy cannot tell whether it is the whole lesson, and nothing else.
share-harmful = It holds something that must not go into a repository, such as a secret or a path in your home. Take that out first.
share-confirm = Share
share-cancel = Cancel

## Review

review-lead = { $count } waiting in this project.
# Follows the keys j and k.
review-keys = move between them.
review-empty = Nothing waits for you. To look for lessons in your past conversations:
review-tab-waiting = For you
review-tab-rejected = Rejected
review-tab-jobs = For a model
review-tab-findings = The reviewer's findings
review-elsewhere = Waiting in other projects
review-more = { $count } more…
review-inbox = Inbox
review-coach = Ask the coach about repeated lessons
review-skill = You have done these steps several times.
review-proposal = It is not in force until you accept it.
review-doubtful =
    An earlier version made this rule, and may have misread you. It is in force; rejecting switches it off.
review-on-probation = It is on probation. Accepting makes it block.
review-in-force = It is in force already. Rejecting switches it off.
origin-adopt = instruction file
origin-agent = the agent's idea
origin-capture = from your words
origin-coach = coach
origin-failure = from failures
origin-narrow = an exception
origin-history = from your history
origin-memory = from memory
origin-pattern = a pattern
origin-audit = security audit
origin-log = from a log
origin-git = from commits
origin-pull-request = code review
origin-other = from a file
gist-failure = Use `{ $worked }`, not `{ $failed }`, which fails here.
gist-trouble = `{ $subject }` has often caused trouble here, so remind the agent to take care.
gist-original = The agent is told:
why-adopt = An instruction file says so, and the rule needs your yes.
why-agent = The agent suggested this; you did not say it.
why-capture = It was drafted from your words, and could not be put in force as it was.
why-coach = You have given this lesson before, and no rule holds it.
why-projects = You have taught this in several projects.
why-failure = In several conversations one command failed, and another then worked.
why-false-block = You marked a stop as wrong, and this change lets that call through.
why-narrow = The rule seems to stop too much, and this change narrows it.
why-history = It was found in your past conversations.
why-memory = Some feedback in the memory could be a rule.
why-pattern = This command or file caused trouble in several conversations.
why-audit = An audit of the dependencies reports a problem.
why-log = The same failure occurs several times in a log.
why-git = The commits show a revert, or repeated fixes.
why-pull-request = Somebody wrote this in a code review.
why-other = It comes from a file that was read in.
why-said = You said this in { $count } conversations.
why-original = The note that was stored with it
rejected-lead = What you have rejected does not come up again, unless you take that back.
rejected-empty = You have rejected nothing here.
rejected-undo = Undo the rejection
rejected-skills = A rejected skill is among the archived ones.
jobs-lead =
    { $count ->
        [one] { $count } job waits for a model.
       *[other] { $count } jobs wait for a model.
    }
jobs-empty = Nothing waits for a model.
jobs-how = How to get them answered
jobs-ask-agent = Open your agent in this project, and tell it:
jobs-prompt = Work through twiceshy's open jobs.
jobs-extractor = Your extractor also answers them in the background.
jobs-no-extractor = To have them answered in the background, set `provider` under `[extractor]` in `config.toml`.
jobs-cost = `twiceshy job list` shows how many tokens they take.
jobs-left-to-agent = the extractor has left it to your agent
jobs-tries = { $tries } of { $most } tries are used, since an answer failed its proof.
job-draft = Draft a rule from your words
job-repeated = Draft a check for advice that you had to repeat
jobs-history-left = Your history is read one job at a time. Jobs left: about { $jobs }, with { $tokens } tokens.
job-adopt = Make rules of the lines of an instruction file
job-history = Read past conversations for lessons
job-advice = Work out when to give some advice
job-narrow = Decide whether a rule stops too much
job-review = Hold a change against your advice
job-skill = Write a skill from work that recurs
findings-lead = Where a second model found that a turn went against your advice.
findings-cost = In the last day, in all projects: calls { $calls }, tokens about { $tokens }.
findings-off = The reviewer is off. It needs an extractor, and `enabled = true` under `[reviewer]` in `config.toml`.
findings-empty = It has found nothing.
findings-not-mended = not seen mended
review-accept = Accept
review-reject = Reject
review-edit = Edit it first
review-file = Its file
review-save = Save and accept

## Conversations

conversations-lead = Each starts at 100, and loses points for errors, retries, corrections and misused tools.
conversations-empty = No conversations yet. To read your past ones:
conversations-found =
    { $count ->
        [0] No conversations in this period.
        [one] { $count } conversation in this period.
       *[other] { $count } conversations in this period.
    }
conversations-matching =
    { $count ->
        [0] No match in this period.
        [one] { $count } match in this period.
       *[other] { $count } matches in this period.
    }
conversations-older =
    { $count ->
        [one] { $count } is older.
       *[other] { $count } are older.
    }
conversations-show-older = Show all time
conversations-search = Search first prompts, lessons and failed commands
conversations-order = Order
conversations-by-latest = Latest first
conversations-by-oldest = Oldest first
conversations-by-worst = Lowest score
conversations-by-best = Highest score
conversations-by-calls = Most calls
conversations-by-errors = Most failed calls
conversations-by-retries = Most retries
conversations-by-corrections = Most corrections
conversations-by-misuse = Most misused tools
conversations-by-stops = Most stops
conversation-not-found = There is no such conversation.
conversation-untitled = Conversation { $id }
score-title = Score
score-errors = Failed calls
score-retries = Retries
score-corrections = Corrections
score-misuse = Misused tools
score-tokens = Tokens that twiceshy added
score-at-limit = at its limit
score-how = The entries of a part share its points evenly. Choose a part to see them.
timeline-title = Timeline
timeline-asked = You said
timeline-empty = Nothing was asked or done in it.
timeline-only = Showing only: { $part }.
timeline-all = Show every entry
timeline-in-context = See it in context
timeline-rule-gone = (no longer a rule)
mark-failed = A call failed
mark-retried = Sent again with nothing changed
mark-corrected = You corrected it
mark-refused = The tool refused the input
mark-rejected = You rejected a call
mark-overridden = It went past a warning
mark-free = costs nothing
mark-red-test = Tests failed ahead of a fix
mark-answered = It checked, and the answer was no
mark-blocked = A hook or a permission stopped it
mark-cancelled = Cancelled with its batch
mark-declined = You said no to a plan or a question
mark-rejected-to-correct = You rejected a call to correct it
mark-taught = You gave a lesson up front
mark-resent = You sent the correction again
mark-dismissed = You marked this as no correction
timeline-interrupted = You stopped it
timeline-worked =
    { $count ->
        [one] { $count } call went well
       *[other] { $count } calls went well
    }

## Memory

memory-lead =
    { $count ->
        [one] twiceshy tells { $agent } about { $count } token of memory when a conversation starts.
       *[other] twiceshy tells { $agent } about { $count } tokens of memory when a conversation starts.
    }
memory-empty = No fact is remembered yet. Add one, or tell your agent “Remember that …”.
memory-facts = Facts
memory-order = Where two layers disagree, the later one holds.
memory-problem = A part of the memory cannot be read.
memory-no-room =
    { $count ->
        [one] { $count } fact does not fit at the start. The agent hears it only if a request is about it.
       *[other] { $count } facts do not fit at the start. The agent hears one only if a request is about it.
    }
memory-read-by-agent = Not sent: the agent has it already
memory-cut = cut
memory-kept-for = kept for { $count } days
memory-any-kind = Any type
memory-kind = Type
memory-guess-kind = Work out its type
memory-scope = Scope
memory-text = The fact
memory-add = Add a fact
memory-remember = Remember
memory-edit = Edit
memory-forget = Forget
memory-restore = Restore
memory-renew = Still true
memory-unshare = Take out of the repository
memory-layers = What is sent, by layer

## The audit

audit-lead = What you keep repeating, and how often the agent broke each rule since it was written.
audit-working = Replaying your rules over the history…
audit-failed = The audit could not be worked out.
audit-repeats = What you repeat most
audit-read =
    { $count ->
        [one] A model has read { $read } of { $count } conversation.
       *[other] A model has read { $read } of { $count } conversations.
    }
audit-conversations =
    { $count ->
        [one] { $count } conversation
       *[other] { $count } conversations
    }
audit-proposed = A rule waits for your review
audit-no-rule = No rule yet
audit-no-history = No conversation of this project has been read. To read your history:
audit-not-learned = Some conversations have not been looked at for lessons. To read them:
audit-jobs-open = Messages still wait for a model. Ask your agent to work through twiceshy's open jobs.
audit-no-repeats = You have not had to say anything in two conversations.
audit-broken = Your rules, by how often the agent broke them
audit-checkable =
    { $count ->
        [one] { $checks } of { $count } rule can be checked.
       *[other] { $checks } of { $count } rules can be checked.
    }
audit-tried =
    { $count ->
        [one] Calls tried: { $calls }, in { $count } conversation from { $from }.
       *[other] Calls tried: { $calls }, in { $count } conversations from { $from }.
    }
audit-in-doubt = Not charged, since the history cannot tell: { $count } more.
audit-score = { $broken } of { $all }
audit-score-stopped = { $broken } of { $all }, { $stopped } stopped
audit-earlier = Earlier breaches
audit-no-rules = There are no rules yet. To make them from your instruction files:
audit-no-checks = No rule has a check. Run this, and have your agent answer the jobs:
audit-too-new = No call is newer than a check. A rule's own page shows what it would have stopped earlier.
audit-no-breach = No breach was found.
audit-unbroken = Came up, with no breach found
audit-idle = Never came up
audit-untried = Newer than every call
audit-unheard = Advice that never came up
audit-advice = Advice, which no replay can check

## Skills

skills-lead = Work that succeeded several times, written down for your agents.
skills-empty = One is drafted when you have done the same steps three times. To make one of your last task:
skill-reach = from { $project }; once installed, for every project
skill-install = Install
skill-archive = Archive

## The workflow, and one run of it

workflow-lead = Nine stages, with gates that need evidence.
workflow-empty = No runs yet. To see the stages without an agent:
workflow-open = Under way
workflow-ended = Ended
run-next = Next
run-at-work = The agent is at work. This page follows it.
run-needs-resuming = No process is driving this run.
run-needs-approval = Read this stage's artefact, and decide.
run-needs-last-decision = Verification has passed. The last word is yours.
run-needs-reverifying = The files, the checks or the rules have changed, so it has to be verified again.
run-needs-mending = Mend the cause and go on, or send the work back.
run-approved = It is approved. Nothing has been merged.
run-refused = You said no.
run-go = Go
run-resume = Resume
run-no-go = No-go
run-send-back = Send it back
run-back-to = Back to
run-feedback = What should be different?
run-rework = Rework
run-evidence = Evidence
run-evidence-empty = twiceshy runs the checks itself, at Verification.
run-check-result = Exit code { $code }, on tree { $tree }
run-change = The change
run-change-empty = No file has changed.
run-artefacts = Artefacts
run-request = The request
run-journal = Every step

## Documents and diffs

markdown-image = image
markdown-cut = This document is too long to be shown whole.
diff-files =
    { $count ->
        [one] { $count } file
       *[other] { $count } files
    }
diff-added = new
diff-deleted = deleted
diff-renamed = renamed
diff-copied = copied
diff-link = symbolic link
diff-submodule = submodule
diff-executable = now executable
diff-not-executable = no longer executable
diff-binary = A binary file, which is not shown.
diff-empty = An empty file.
diff-same-content = Its content is the same.
diff-no-newline = No newline at the end of the file
diff-line-cut =
    { $count ->
        [one] { $count } more byte
       *[other] { $count } more bytes
    }
diff-lines-cut =
    { $count ->
        [one] { $count } more line is not shown. `{ $command }` prints all.
       *[other] { $count } more lines are not shown. `{ $command }` prints all.
    }
diff-files-cut =
    { $count ->
        [one] { $count } more file is not shown. `{ $command }` prints all.
       *[other] { $count } more files are not shown. `{ $command }` prints all.
    }

## What is said after a form has been sent

done-rule-saved = Rule { $rule } is saved.
done-rule-disabled = Rule { $rule } is switched off.
done-rule-enabled = Rule { $rule } is switched on.
done-rule-shared = It is in the repository as { $rule }. Commit it, and it holds for everyone.
done-rule-reverted = Undone: { $change } ({ $rules }).
done-rule-removed = The rule is removed.
done-rule-of-team = This has changed the team's file. Once you commit it, it holds for everyone.
done-rule-left-off = What it had replaced stays off: { $rules }.
done-rule-left-off-elsewhere = What it had replaced in another project stays off.
done-rule-restored = { $rule }, which it had replaced, holds again.
done-accepted = Accepted, and in force: “{ $rule }”
done-rejected = Rejected: “{ $rule }”
done-coached =
    { $count ->
        [one] { $count } new proposal.
       *[other] { $count } new proposals.
    }
done-skill-installed = The skill { $skill } is installed.
done-skill-archived = The skill { $skill } is archived.
done-undo = Undo
done-redo = Redo
done-rule-unchanged = Rule { $rule } was like that already.
done-rule-redone = Done again: { $change } ({ $rules }).
done-rule-blocks = Accepted, and it blocks now: “{ $rule }”
done-in-every-project = That holds in every project.
done-kept = Kept: “{ $rule }”
done-rejected-rule = Rejected, and switched off: “{ $rule }”
done-waits-again = It waits for your decision again: “{ $rule }”
done-holds-again = It is in force again: “{ $rule }”
done-coach-left-jobs = More may come once a model has answered the open jobs.
done-added-to-skill = “{ $rule }” is added to the skill { $skill }. To take it out again, edit that skill.
done-skill-reverted = The skill { $skill } is { $state } again.
done-fact-added = Remembered ({ $reach }): “{ $fact }”
done-fact-known = That is remembered already: “{ $fact }”
done-fact-saved = It now reads: “{ $fact }”
done-fact-renewed = It counts as said today: “{ $fact }”
done-fact-forgotten = Forgotten, and taken off the disk: “{ $fact }”
done-fact-traces = Some stored conversations may still state it.
done-fact-back = It is back: “{ $fact }”
done-fact-removed = It is taken out again: “{ $fact }”
done-fact-shared = It is in the repository: “{ $fact }” Commit it, and everyone has it.
done-fact-unshared = It is out of the repository, and your own: “{ $fact }”
done-instructions = An instruction file has changed with it.
done-instructions-failed = The instruction files could not be brought up to date.
done-not-refreshed = This page may be out of date.
done-run-continues = The run goes on.
done-run-decided = Your decision is recorded.

## A page that cannot be shown, or a form that was refused

refusal-address-used = Each address of the dashboard is good once. Open the newest one that `twiceshy dashboard` has printed in its terminal.
refusal-not-shown = This cannot be shown
refusal-not-changed = Nothing was changed
refusal-stale-page = This has changed since the page was loaded, so nothing was done.
refusal-stale-item = This has been decided or changed since the page was loaded.
refusal-failed = This did not work
refusal-invalid = This cannot be used as it is.
refusal-not-found = It was not found.
refusal-conflict = It conflicts with how things are now.
refusal-refused = That is not allowed.
refusal-too-new = A newer twiceshy wrote this data. Update to open it.
refusal-system = The disk or another program failed.
refusal-no-page = There is no such page.
refusal-no-action = That cannot be done here.
refusal-no-project = The address names a project that twiceshy does not know.
refusal-no-rule = This project has no rule `{ $rule }`.
refusal-no-fact = That fact has been changed or forgotten.
refusal-no-agent = No coding agent was found to install it for. Run `twiceshy init` first.
refusal-project-gone = { $folder } is gone, so nothing can be shared there.
refusal-rule-unreadable = Line { $line } of the rule has a problem.
refusal-examples = The rule fails its own examples. { $failures } Mend the check, or the example.
refusal-example-missed = It misses `{ $call }`, which it should stop.
refusal-example-stopped = It stops `{ $call }`, which should pass.
refusal-fact-empty = The fact is empty.
refusal-fact-long = A fact may have at most { $size } bytes.
refusal-fact-namesake = A global fact has the same key. Restore this one first, and then forget it.
refusal-undo-gone = This has been undone already, or it is too long ago for this button.
refusal-current = It now reads:
refusal-save-over = Use my text instead
breakdown-title = The dashboard cannot be shown
breakdown-settings = Line { $line } of { $file } has a problem.
breakdown-mend = Mend the file, and reload this page. The dashboard need not be restarted.
breakdown-data = twiceshy's settings or data cannot be read.
breakdown-reload = Reload
refusal-text-kept = Your text is still here.
refusal-your-text = Your text
refusal-retry = Try again
refusal-open-current = Open the current version
refusal-back = Go back

## Keywords: a rule's action and scope

keyword-block = block
keyword-ask = ask
keyword-warn = warn
keyword-suggest = suggest
keyword-passive = passive
keyword-private = private
keyword-team = team
keyword-global = global

## Keywords: what happened when a rule fired

keyword-heeded = heeded
keyword-overridden = overridden
keyword-allowed = allowed
keyword-wrong = marked wrong
keyword-missed = said again
keyword-unknown = stopped
keyword-denied = stopped
keyword-asked = asked
keyword-sent-back = sent back
keyword-advised = advised
keyword-paused = paused
keyword-reviewed = reviewed
keyword-flagged-by-reviewer = flagged
keyword-counted = counted
keyword-requested = you asked for it

## Keywords: a rule's standing and effectiveness

keyword-archived = archived
keyword-dormant = dormant
keyword-experimental = experimental
keyword-probation = probation
keyword-stable = stable
keyword-canonical = canonical
keyword-enforced = enforced
keyword-too-early-to-tell = too early to tell
keyword-effective = effective
keyword-unclear = unclear
keyword-flagged = not helping

## Keywords: the state of a skill

keyword-proposed = proposed
keyword-installed = installed

## Keywords: kinds and layers of memory

keyword-user = user
keyword-feedback = feedback
keyword-project = project
keyword-reference = reference
keyword-user-memory = user memory
keyword-repository = repository
keyword-team-memory = team memory
keyword-project-memory = project memory
keyword-local = local
keyword-sent = sent
keyword-no-room = does not fit
keyword-replaced = replaced
keyword-expired = expired

## Keywords: the state of a run, a stage or a check

keyword-running = running
keyword-waiting = waiting
keyword-blocked = blocked
keyword-done = done
keyword-stopped = stopped
keyword-passed = passed
keyword-failed = failed
keyword-skipped = skipped
keyword-pending = pending
keyword-fresh = fresh
keyword-stale = stale
keyword-placeholder = placeholder

## Keywords: a rule that is off, and the decision on a tried call

keyword-off = not in force
keyword-deny = denied
keyword-pass = passes

## Keywords: where an item under review came from

keyword-on-probation = on probation
keyword-learned = newly learned
keyword-skill = skill

## Keywords: why a rule was changed

reason-taught = taught
reason-learned = learned from your words
reason-captured = captured
reason-drafted-again = drafted again
reason-adopted = adopted
reason-source-changed = its line in the instruction file changed
reason-imported = imported
reason-pack-added = added from a pack
reason-pack-updated = updated with its pack
reason-pack-removed = removed with its pack
reason-proposal-accepted = accepted proposal { $number }
reason-proposal-applied = changed by proposal { $number }
reason-rejected-in-review = rejected in review
reason-edited = edited
reason-action-set = set to { $action }
reason-switched-off = switched off
reason-switched-on = switched on
reason-shared = shared with the team
reason-replaced-by = replaced by { $rule }
reason-false-block-noted = a false block became an example
reason-miss-noted = a call that it may have missed became an example
reason-probation-ended = its probation ended, so it blocks
reason-escalated-to-moment = you had to say it again, so it now comes before { $moments }
reason-escalated-to-reminder = escalated to a reminder when it applies
reason-given-a-moment = given its moment
reason-escalated-to-review = escalated to a self-review before each turn ends
reason-escalated-to-block = escalated to a block
reason-dormant = dormant, so it only suggests: you overruled it too often
reason-archived = archived after 90 dormant days
reason-ineffective = switched off: its mistake has not become rarer
reason-other = changed by another version of twiceshy
reason-undone = undid: { $change }
reason-redone = redid: { $change }

## Keywords: stages of the workflow

keyword-Route = Route
keyword-ProductDefinition = Product
keyword-ProjectRuntime = Runtime
keyword-TechnicalDesign = Design
keyword-Implementation = Implement
keyword-Verification = Verify
keyword-GovernanceReview = Govern
keyword-Acceptance = Accept
keyword-SessionHandoff = Hand off

## Keywords: steps in a run's journal

keyword-contract-built = contract built
keyword-context-built = context built
keyword-run-acquired = run acquired
keyword-executor-started = executor started
keyword-executor-completed = executor completed
keyword-result-submitted = result submitted
keyword-gate-evaluated = gate evaluated
keyword-state-advanced = state advanced
keyword-started = started
keyword-decided = decided
keyword-resumed = resumed
keyword-amended = amended
keyword-feedback-given = feedback given
