//! A banned phrase that names a command.

use super::*;

impl Resolver<'_> {
    pub(super) fn command(&self, object: &Phrase, verb: Verb) -> Option<Check> {
        let mut object = object.clone();
        let says_command = object.take_back("command|commands|cli|binary|flag|flags|option");
        let owner = object
            .take_back("when committing")
            .then_some("git commit")
            .or(object.take_back("when pushing").then_some("git push"));
        object.take("flag|option|anything");
        // "--no-verify with git commit"
        if object.0.first().is_some_and(|first| first.text.starts_with('-'))
            && let Some(owner) = object.cut("with|on|in|to")
        {
            object.0.splice(0..0, owner.0);
        }
        let mut narrowed_to = "";
        if let Some(mut purpose) = object.cut("for|to") {
            strip_articles(&mut purpose);
            if purpose.take_front("install|installing|installs|add|adding")
                && purpose.0.iter().all(|word| word.is(PURPOSES))
            {
                narrowed_to = "install";
            } else if purpose.is("main|master") {
                object.0.extend(purpose.0);
            } else if !purpose.0.iter().all(|word| word.is(PURPOSES)) {
                return None;
            }
        }
        if object.take_back("install package|package") && object.0.len() == 1 {
            narrowed_to = "install";
        }
        object.take("with|the");
        let is_quoted = object.0.iter().all(|token| token.quote != Quote::None);
        let line = object.text();
        let words: Vec<&str> =
            line.split_whitespace().filter(|word| !word.starts_with('<') && !listed("... … $", word)).collect();
        let first = words.first()?.to_lowercase();
        let lines: Vec<String> = if first.starts_with('-') {
            let known = FLAG_OWNERS.iter().find(|row| listed(row.0, &first)).map(|row| row.1);
            let owners = owner
                .map(str::to_owned)
                .or_else(|| self.evidence.command_with_flag(&first))
                .filter(|owner| known.is_none_or(|known| !known.contains(owner.as_str())));
            owners.as_deref().or(known)?.split('|').map(|owner| format!("{owner} {}", words.join(" "))).collect()
        } else if listed("push commit reset checkout rebase", &first)
            && words.get(1).is_some_and(|next| next.starts_with('-'))
        {
            vec![format!("git {}", words.join(" "))]
        } else {
            let has_flags = words.iter().any(|word| word.len() > 1 && word.starts_with('-'));
            let partner_is_program =
                self.partner().is_some_and(|partner| is_program(&partner) || listed(WORDLIKE_PROGRAMS, &partner));
            let is_named = self.evidence.ran(&first) && !is_common_word(&first)
                || is_program(&first)
                || listed(WORDLIKE_PROGRAMS, &first)
                    && (is_quoted || has_flags || verb != Verb::Unsaid || partner_is_program || words.len() > 1)
                || (verb == Verb::Run || has_flags || says_command)
                    && !is_common_word(first.trim_start_matches("./"))
                    && !first.contains('(')
                    && !listed(SUBCOMMANDS, &first);
            let is_known = |word: &&str| {
                is_quoted
                    || word.starts_with(|c: char| !c.is_alphabetic())
                    || word.contains(['/', '.', ':', '=', '~'])
                    || listed(SUBCOMMANDS, word)
                    || listed("main master origin HEAD", word)
                    || self.evidence.passed(word)
            };
            if !is_named
                || verb == Verb::Install
                || verb == Verb::Put && words.len() == 1
                || !words[1..].iter().all(is_known)
            {
                return None;
            }
            let program = match first.as_str() {
                "ripgrep" => "rg",
                name => name.rsplit('/').next().unwrap_or(name),
            };
            vec![[&[program], &words[1..]].concat().join(" ").replace(['"', '\''], "")]
        };
        let mut matchers: Vec<CommandMatcher> = lines.iter().map(|line| line.as_str().into()).collect();
        if !narrowed_to.is_empty() && words.len() == 1 {
            matchers[0].subcommand = ["install", "add", "ci"].into_iter().collect();
        }
        let is_manager = words.len() == 1 && RIVALS[..2].iter().any(|managers| listed(managers, &first));
        let example = if is_manager { format!("{first} install") } else { lines[0].clone() };
        let mut check =
            Check::new(&lines[0], matchers.into_iter().map(Matcher::Command).collect(), example.as_str().into());
        // jest is a program and a package.
        if let Some(ecosystem) = library(&first).filter(|_| words.len() == 1 && verb != Verb::Run) {
            check
                .spec
                .matchers
                .push(Matcher::Dependency(DependencyMatcher { name: first, ecosystem: Some(ecosystem) }));
        }
        Some(check)
    }
}
