//! Answers to a page of proposals.

use twiceshy_language::ballot::{Ballot, Choice, asks_which_to_accept};

/// A letter for each proposal of the page: `y`, `n`, or `-` if it keeps waiting. Empty if nothing is decided.
fn read(text: &str, page: &[i64]) -> String {
    let Some(choices) = Ballot::read(text).and_then(|ballot| ballot.choices(page)) else { return String::new() };
    let letter = |number| match choices.get(number) {
        Some(Choice::Accept) => 'y',
        Some(Choice::Reject) => 'n',
        _ => '-',
    };
    page.iter().map(letter).collect()
}

#[test]
fn each_proposal_gets_what_the_user_said_of_it() {
    for (expected, answers) in [
        ("yyny", "yes to 1, 2 and 4, no to 3|1, 2 and 4 yes, 3 no|Accept #1, #2, #4. Reject #3.|y 1 2 4 n 3"),
        ("yyny", "1. yes\n2. yes\n3. no\n4. yes|1y 2y 3n 4y|1: ok, 2: ok, 3: nope, 4: sure|accept 1, 2, 4; 3 no"),
        ("yyny", "reject 3, accept the rest|no to 3 but yes to the others|accept all but 3 no|yes to 1-2 and 4, not 3"),
        ("yyny", "ok, reject 3 because it is too strict. The others are fine|accept all, reject the third one"),
        (
            "yyny",
            "1、2、4 接受，3 不要|接受1、2和4，拒绝3|接受 1、2、4，3 不要|3不要，其余都接受|１、２、４可以，３不行",
        ),
        ("yyny", "第1、2、4条同意；第3条不同意|第三条不要，其他的都可以|1，2，4要，3不要"),
        ("yyyy", "accept all|Yes to all!|all of them|yes, accept them all, thanks|all 4 look good|accept 1 through 4"),
        ("yyyy", "全部接受|都可以|好的，全都要|接受全部提议|1到4都接受|accept proposals 1-4"),
        ("yy-y", "accept all but 3|all except 3|yes to all but not 3|1, 2 and 4|accept 1, 2 and 4, skip 3"),
        (
            "yy-y",
            "Accept all. What does 3 stop?|除了3都接受|除了第3条，其他都接受|1、2和4都接受|1, 2, 4 yes, not sure about 3",
        ),
        ("nnnn", "reject all|none|none of them|no to everything|都不要|全部拒绝"),
        ("y--y", "the first and the last one are fine|只要1和4|just 1 and 4 please"),
        ("---y", "just 4|only 4 for now|yes, 4|ok, just 4|well, only the last one|就4吧|只要第4条|actually, accept 4"),
        ("--n-", "no to 3|no: 3|no on 3|drop 3|reject only 3|no, no to 3|3, no|3 - no|不要3|去掉3|3不用|3号不要"),
        ("yn--", "1. yes 2. no|yes: 1; no: 2|yes 1 no 2|- 1 yes\n- 2 no|only accept 1, no to 2|1要2不要|只要1，不要2"),
        ("--n-", "reject proposal 3|3 no|ok, 3 no|don't accept 3|不接受3|拒绝提议 3"),
    ] {
        answers.split('|').for_each(|answer| assert_eq!(read(answer, &[1, 2, 3, 4]), expected, "{answer}"));
    }
}

#[test]
fn what_is_hedged_or_can_be_read_in_two_ways_decides_nothing() {
    for answers in [
        "yes|ok|no|accept|好的|yes to 1?|should I accept all?|全部接受吗|accept 1 if it is cheap|yes to 1, but only in src",
        "don't accept all|not all|not all of them are good|不要全部接受|不都接受|3 is not ok|never accept 1|I can't accept 2",
        "yes to 1, no to 1|yes to 1, 2, 3 no|No. 1|accept 1.5|accept all 3|all but 7|1 and 2, not 3|yes 1 but 2",
        "accept all, reject all|Accept all. Can you limit them to src?|accept 3. What does 3 stop?|accept 4-1",
        "accept 1-99999|accept 99999999999999999999|no to 1 because 2 is better|fix all tests|accept the first two",
        "accept all changes|yes to 1 and then deploy|接受1，但是只在src里|the fifth is fine|no, 1 yes|1, 2, all yes",
        // A no that may only open the answer.
        "no, just 4|no just 4|no, 1 and 2|no 1 and 2|nope - 4|nah, only the last one|no, all of them|no, the first one",
        "no 4|no: just 4|no thanks, 2|no 1, 2 yes|yes to 1, no, 2|skip, 3|不，4|不用了，就4吧|算了 就4|不要，1和2|不 只4",
        // What is wanted stands beside what is not.
        "not 3, just 4|reject 1 and 2, only 4|not 3, 4|not just 3|just 4, no|none but 4|不要3，就4|不只1|ok 1, 2 no",
        "1, 2, not 3, 4 yes|1, no to 2, 3 yes|1 no to 2, 3 yes|accept 1, actually 2|no to 3 because of noise, accept the rest",
        // A no that is not for good.
        "none for now|no to all for now|reject 3 for now|not 3 now|no to 3 since I have no time now|none yet|暂时都不要",
        // A count, and no number.
        "the first 3|reject the last 2|accept 2 of them|these 3 are fine|accept 3 proposals|reject all but one|+1",
        "both|neither|every other one|1 yes, drop the other one|second last|接受3条|要2个|4条都不要|最后2条不要",
        "no to 1 and 2, 4 please|is 4 good|are 1 and 2 ok|well is 3 fine",
    ] {
        answers.split('|').for_each(|answer| assert_eq!(read(answer, &[1, 2, 3, 4]), "", "{answer}"));
    }
}

#[test]
fn a_place_counts_only_where_it_cannot_be_a_number() {
    assert_eq!([[12, 13, 14], [2, 3, 4]].map(|page| read("accept the third", &page)), ["--y", ""]);
}

#[test]
fn both_and_neither_fit_a_page_of_two() {
    assert_eq!(["accept both", "neither"].map(|answer| read(answer, &[6, 7])), ["yy", "nn"]);
}

#[test]
fn a_bare_list_needs_the_question_which_to_accept() {
    let questions = [
        "Which of these proposals do you accept? Say \"no to 3\" to reject one.",
        "你接受哪些提议？",
        "Which do you accept or reject?",
        "Which won't you accept?",
        "你不接受哪些？",
        "Which file?",
    ];
    assert_eq!(questions.map(asks_which_to_accept), [true, true, false, false, false, false]);
}
