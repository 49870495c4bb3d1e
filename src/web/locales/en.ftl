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
list-pair = { $first }, { $second }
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
replay-left-out = Its effectiveness leaves out { $count } of them:
replay-left-out-asked = You asked for it, or may have
replay-left-out-no-effect = It was stopped, failed or was taken back
replay-left-out-repeat = The same mistake was counted already
replay-left-out-own-file = The agent had made the file itself
replay-left-out-in-doubt = The rule may not mean it
replay-summary =
    { $count ->
        [one] It matches { $hits } of the latest { $count } call or reply in your history.
       *[other] It matches { $hits } of the latest { $count } calls and replies in your history.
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
chart-repeat-rate-empty = nothing on record yet
chart-score = Average score
losses-title = Points lost in an average conversation
losses-in-all = { $count } in all
repeated-title = Lessons that you had to repeat
repeated-empty = twiceshy has found no lesson that you gave twice in this period.
repeated-unread = A model finds more than twiceshy does alone, and jobs still wait for one.
needs-title = What needs you
needs-runs = Workflow runs that need you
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
rule-standing-empty = No stop has a known outcome yet.
rule-effect = Effectiveness
rule-effect-empty = No conversation has given it a chance yet.
# Follows a percentage.
rule-effect-note = rarer
rule-effect-mistakes = Conversations in which the mistake got through:
rule-effect-before = Before the rule
rule-effect-after = Since
rule-replay-working = Trying the rule on your latest calls…
rule-replay-failed = The rule could not be tried on your history.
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
jobs-any-kind = Any kind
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
jobs-history-left = The jobs that read your history open one after another: about { $jobs } in all, with { $tokens } tokens.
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
memory-rest = The words that introduce them take about { $tokens } more tokens.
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
audit-unread = Conversations that a model has yet to read: { $unread } of { $all }.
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
workflow-needs-you = Waiting for you
workflow-state = State
workflow-any-state = Any state
workflow-search = Search the requests
workflow-sort = Order
workflow-sort-need = What needs you first
workflow-sort-latest = Latest first
workflow-sort-oldest = Oldest first
workflow-sort-stage = By stage
workflow-sort-project = By project
workflow-none-match = No run fits these filters.
workflow-older = Only a project's latest { $count } runs are listed. `twiceshy flow list` has all.
workflow-unreadable = A run's record cannot be read.
run-not-found = This project has no such run.
run-state-idle = not running
run-state-approved = ready to land
run-state-landing = landing
run-state-landed = landed
run-state-unknown = unknown
run-next = Next
run-at-work = The agent is at work. This page follows it.
run-out-of-sight = What the run is doing now is unknown. It does not depend on the dashboard.
run-needs-last-decision-against = Verification has passed, but Acceptance has failed: see the cautions. The last word is yours.
run-needs-answer = The agent cannot go on without you:
run-came-back = The work came back for this reason:
run-rounds-spent = After { $rounds } rounds of rework, it still fails:
run-sent-back-conflicts = Nothing has landed, because the change conflicts with newer commits. It goes back to the agent, and will need a new go. The conflicts are in:
run-sent-back-failing = Nothing has landed, because the change failed when it was verified on the branch. It goes back to the agent, and will need a new go.
run-your-note = A note for the agent (optional)
run-your-answer = Your answer
run-answer = Answer
run-rework-explained = The stage is done again, with your note. A note that says how to work from now on also becomes a rule.
run-no-go-explained = This ends the run for good. Its files stay until you clean it up.
run-no-go-confirm = Yes, end this run
run-back = Back to the run
run-more-files =
    { $count ->
        [one] and { $count } more file
       *[other] and { $count } more files
    }
run-findings = The reviewer's findings
run-findings-explained = A model held the change against your advice. It may be wrong, so this fails nothing.
run-cautions = Cautions
run-notes = What you wrote
run-note-go = With your go on “{ $stage }”
run-note-no-go = With your no-go
run-note-feedback = For “{ $stage }”
run-note-answer = Your answer
run-note-rule = Kept as the rule
run-placeholder = A dry run asks no agent, so this stage has written nothing.
run-unreadable = This document cannot be read.
run-change-unreadable = The change cannot be shown.
run-journal-cut = Only the last { $count } steps are shown.
run-needs-resuming = No process is driving this run.
run-needs-approval = Read what the stage “{ $stage }” has written, and decide.
run-needs-last-decision = Verification has passed. The last word is yours.
run-needs-reverifying = The files, the checks or the rules have changed, so it has to be verified again.
run-needs-rework = Going on only verifies again. Send the work back to Implementation, or first mend it yourself in:
run-needs-mending = Mend the cause and go on, or send the work back.
run-approved = It is approved, and has not landed yet.
run-refused = You said no.
run-go = Go
run-resume = Resume
run-no-go = No-go
run-send-back = Send it back
run-back-to = Back to
run-feedback = What should be different?
run-rework = Rework
run-evidence = Evidence
run-check-undone = It changed files that git does not ignore. That was undone before anything else ran.
run-evidence-empty = twiceshy runs the checks itself, at Verification.
run-check-result = Exit code { $code }, on tree { $tree }
run-change = The change
run-change-empty = No file has changed.
run-artefacts = Artefacts
run-request = The request
run-journal = Every step

## Changes to checks and tests. Each kind follows a file's name

consent-lead = This run changes the checks or the tests themselves, so their passing proves less:
consent-yes = I have read these changes, and accept them
consent-given = You have accepted these changes.
consent-check-script = changes what a check runs
consent-check-config = changes the settings of a check
consent-tests-deleted = deletes its tests
consent-test-deleted = deletes a test
consent-test-skipped = skips a test
consent-test-focused = leaves out the other tests
consent-fewer-assertions = asserts less
consent-expectation-changed = expects something else
consent-snapshot-changed = changes a snapshot
checks-suggested = The project's files suggest these commands. They would verify every run from now on:
checks-setup = prepares the worktree
checks-accept = Use them and resume
checks-there-now = The run stopped for want of checks that it could run. It has some now, and can go on.

## What a run's gates have found

cause-checks-changed = The checks changed while the agent was at work. Look at them with `twiceshy flow checks` before you go on.
cause-forbidden-edit = The stage “{ $stage }” may not edit, and changed `{ $files }`. That has been undone.
cause-setup = The set-up command
cause-no-checks = No checks are configured, so nothing can be verified. To name one: `twiceshy flow checks accept --check "YOUR TEST COMMAND"`
cause-untrusted-checks = The checks in `.twiceshy/config.toml` are not trusted. Look at them with `twiceshy trust`.
cause-check-cannot-start = cannot start, and the change is not the reason. Look at it with `twiceshy flow checks`.
cause-files-changed = The files changed after the checks had run.
cause-agent-cannot-go-on = The agent cannot go on:
cause-check-exited = exited with { $code }.
cause-check-unfinished = did not finish.
cause-check-edited = `{ $path }` was changed, and only a person may change the checks or the rules.
cause-agent-failed = The agent reports failure:
cause-drift = Drift:
cause-advises-against = It advises against this change:
cause-not-reviewed = Not held against your advice:
cause-no-file-changed = No file was changed.
cause-no-layers = The diff was not held against layers. `twiceshy flow init` finds them.
cause-ignored-source = Git ignores `{ $path }`, so it would not land. It was moved to `.twiceshy-set-aside/` in the worktree.
cause-secret = The change seems to hold a secret, so look at it before you commit.
cause-interrupted = A stage was interrupted, and began again without the edits in `{ $patch }`.
cause-executor-exited = The executor exited with { $code }.
cause-executor-killed = The executor was killed by a signal.
cause-executor-timed-out = The executor gave no answer in { $seconds } s.
cause-executor-flooded = The executor printed more than { $size } MiB.
cause-executor-not-started = The executor did not start.
cause-executor-failed = The executor failed:
cause-malformed-answer = The executor gave a malformed answer.
cause-no-agent-asked = The executor asked no agent.
cause-broken-rule = `{ $place }` breaks the rule
cause-against-advice = `{ $place }` may go against the advice
cause-outside-layers = The stage “{ $stage }” changed `{ $path }`, which is in layer { $layer } and not its to change.
cause-worktree-gone = The run's worktree `{ $folder }` is gone. Put it back, or end the run with a no-go.
cause-nested-repository = `{ $folder }` has become a git repository of its own. Delete `{ $git }`.
cause-some-left-out = Some of what the advice concerns was left out.
cause-unproved-findings = Findings that named no rule, or quoted no added line: { $number }.
cause-no-room = There was no room for the rule `{ $rule }`.
cause-cut = The diff of `{ $path }` is too long. Changed lines that were cut: { $lines }.
cause-too-many-files = `{ $path }`, because too many files have changed.
cause-withheld-secret = `{ $path }`, because it may hold secrets.
cause-withheld-ignored = `{ $path }`, because git ignores it.
cause-withheld-generated = `{ $path }`, because it is generated.

## Landing a run, and cleaning up after it

land-offer = Land…
land-offer-pull-request = Pull request…
land-plan = What landing will do
land-on = The change becomes one commit on `{ $branch }`, in `{ $checkout }`.
land-as-pull-request = The branch `{ $head }` is pushed to `{ $remote }`, and a pull request to `{ $branch }` is opened. Your own branch stays as it is.
land-began-on = The run began on `{ $branch }`. Only its own change is carried over.
land-new-commits =
    { $count ->
        [one] It is first brought up to date with { $count } new commit.
       *[other] It is first brought up to date with { $count } new commits.
    }
land-unpushed =
    { $count ->
        [one] Your { $count } unpushed commit will not be published.
       *[other] Your { $count } unpushed commits will not be published.
    }
land-conflicts = These files conflict, so the run goes back to the agent, and will need a new go:
land-nothing = There is nothing to commit, since the branch would stay as it is.
land-checks = It is verified again with:
land-then-removed = The run's worktree and its branch are then removed.
land-message = The commit message
land-branch = The branch to push
land-use-branch = Use this branch
land-pull-request-text = The text of the pull request
land-confirm = Land it
land-confirm-pull-request = Push, and open the pull request
land-verify-again = Verify it again
land-updating = Landing: bringing the change up to date…
land-verifying = Landing: running the checks…
land-committing = Landing: making the commit…
land-publishing = Landing: moving or pushing the branch…
land-done = Landed on `{ $branch }` as `{ $commit }`.
land-done-pull-request = Landed as a pull request to `{ $branch }`:
land-done-nothing = Landed on `{ $branch }`, with nothing to commit.
land-failed = The last landing failed.
land-needs-consent = Nothing has landed. With the newer commits of the branch, this run changes a check or a test. Land it again to read that change and accept it.
land-interrupted = The last landing was interrupted. Land again to finish it.
obstacle-blocked = The run is blocked.
obstacle-not-approved = The run has not had your last go.
obstacle-edited = The run's worktree was edited after your go: `{ $files }`. Undo that, or verify it again for a new go.
obstacle-no-checks = There are no trusted checks, so the change cannot be verified again. `twiceshy flow checks` says what is missing.
obstacle-other-clone = The run belongs to another clone. Land it from `{ $checkout }`.
obstacle-detached-head = The checkout is on no branch. Switch to the branch that should get the commit.
obstacle-unborn-branch = The branch has no commit yet. Switch to one that has.
obstacle-under-way = A `git { $operation }` is under way in the checkout. Finish or abort it first.
obstacle-uncommitted = The change would overwrite your uncommitted work in `{ $files }`. Commit that work or move it away first.
obstacle-rule = Landing would break the rule `{ $rule }`: “{ $words }” Change the message, or land on another branch.
obstacle-no-remote = It is not clear which remote gets the pull request. Push the branch once with `git push --set-upstream REMOTE BRANCH`.
obstacle-not-on-remote = `{ $remote }` has no branch `{ $branch }` for a pull request to go to. Push it first, or switch to another.
obstacle-unpushed = The change does not work on `{ $remote }/{ $branch }`, which lacks commits that the run began with. Push them first.
obstacle-head-taken = `{ $remote }` has a branch `{ $head }` with other work on it. Name another.
clean-offer = Clean up…
clean-plan = What cleaning up will do
clean-worktree = The worktree `{ $folder }` is removed, with its ignored files.
clean-branch = The branch `{ $branch }` is removed.
clean-references = These git references are deleted. They hold what has landed, or edits with a secret that were set aside:
clean-kept = The work that has not landed is kept in the repository. To have it back:
clean-can-still-land = The run can still land afterwards.
clean-nothing = Nothing is left to clean up.
clean-not-ended = The run has not ended, so it cannot be cleaned up.
clean-confirm = Clean up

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
done-run-go = Your go is recorded.
done-run-no-go = Your no-go is recorded, and the run has ended.
done-run-rework = Sent back to “{ $stage }”.
done-run-answered = Your answer is passed on.
done-run-resumed = The run is resumed.
done-run-checks = The checks are saved outside your checkout. `twiceshy flow checks` shows them.
done-run-cleaned = The run is cleaned up.
done-run-landing = The landing was started.
done-run-already = This had been done already, so it was not done a second time.
done-run-already-landing = A landing had been started already, so no second one was.
done-run-not-started = No process took the run up. To see why, run `{ $command }`.
done-run-rule = Your note became the rule `{ $rule }` ({ $action }): “{ $words }”
done-run-rule-known = The rule `{ $rule }` says this already.
done-run-rules-changed = Your note has changed your rules.

## A page that cannot be shown, or a form that was refused

refusal-address-used = Each address of the dashboard is good once. Open the newest one that `twiceshy dashboard` has printed in its terminal.
refusal-not-shown = This cannot be shown
refusal-not-changed = Nothing was changed
refusal-stale-page = This has changed since the page was loaded, so nothing was done.
refusal-run-moved-on = The run has changed since the page was loaded, so this was not done. Look at it again.
refusal-run-at-work = A process is driving the run now, so this was not done. Look at it again.
refusal-needs-consent = The run changes checks or tests. A go needs your tick under that list.
refusal-note-too-long = This text may have at most { $size } KiB.
refusal-note-without-words = The note has no words in it. Write some, or leave it empty.
refusal-answer-empty = The answer is empty.
refusal-message-empty = The commit message is empty.
refusal-plan-changed = Landing would no longer do what the page showed. Look at the plan again.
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
keyword-set-up = set up
keyword-answered = answered
keyword-consent-asked = your yes is asked for
keyword-consented = consented
keyword-reopened = reopened
keyword-cleaned = cleaned
keyword-landing-began = landing began
keyword-worktree-moved = worktree moved
keyword-landing-verified = landing verified
keyword-committed = committed
keyword-landed = landed
keyword-landing-stopped = landing stopped
