//! A banned phrase that names files or folders.

use super::*;

impl Resolver<'_> {
    pub(super) fn path(&self, mut object: Phrase, verb: Verb) -> Option<Check> {
        let only_existing = object.take("existing|old");
        let is_folder = object.take_back("folder|directory|dir");
        let says_files = object.take("files|file|anything|code|new|generated|any|the|of|contents|stuff");
        let limits = &self.statement.limits;
        let globs = match object.0.as_slice() {
            [] if verb != Verb::Commit || says_files => {
                let (outside, inside): (Vec<String>, Vec<String>) =
                    limits.paths.iter().cloned().partition(|path| path.starts_with('!'));
                if inside.is_empty() { outside } else { inside }
            }
            [only]
                if says_files
                    && only.text.starts_with('.')
                    && !only.text.starts_with(".env")
                    && !only.text.contains('/') =>
            {
                vec![format!("*{}", only.text)]
            }
            [only] if only.text == ".env" && says_files => {
                [".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template"].map(str::to_owned).into()
            }
            [only]
                if is_path(&only.text)
                    || is_folder
                    || only.quote == Quote::Code
                        && !only.text.contains([' ', '('])
                        && self.evidence.touched(&only.text) =>
            {
                vec![as_glob(&only.text, is_folder)]
            }
            [only] if listed(FOLDERS, &only.text) => vec![as_glob(&only.text, true)],
            _ => return None,
        };
        let sample =
            if globs.first()?.starts_with('!') { "elsewhere/example".to_owned() } else { sample_path(&globs[0]) };
        if verb == Verb::Commit {
            let name = globs[0].trim_matches('/');
            let forms = [name.to_owned(), format!("*/{name}"), format!("{name}/*")];
            let add = |arg: &String| {
                Matcher::Command(CommandMatcher { args: arg.as_str().into(), ..CommandMatcher::from("git add") })
            };
            let forms = if globs[0].ends_with('/') { &forms[..] } else { &forms[..2] };
            return Some(Check::new(
                &format!("commit {name}"),
                forms.iter().map(add).collect(),
                format!("git add {sample}").as_str().into(),
            ));
        }
        let (word, on, example): (_, &[FileOp], _) = match verb {
            Verb::Delete => ("delete", &[FileOp::Delete], format!("rm {sample}").as_str().into()),
            Verb::Create => ("create", &[FileOp::Create], Example::file(&sample, "")),
            _ => (
                "edit",
                if only_existing { &[FileOp::Edit, FileOp::Delete] } else { &[] },
                Example { was: Some("old".into()), ..Example::file(&sample, "new") },
            ),
        };
        // A folder of documents about migrations is not the migrations.
        let is_any_depth = globs[0].find('/') == Some(globs[0].len() - 1)
            && !globs[0].starts_with(['!', '.'])
            && !globs[0].starts_with("doc");
        let globs: Vec<String> = globs.into_iter().chain(is_any_depth.then(|| "!/docs/".to_owned())).collect();
        let matcher =
            PathMatcher { glob: globs.iter().collect(), on: on.iter().copied().collect(), by_hand: limits.by_hand };
        let mut check = Check::new(&format!("{word} {}", globs[0]), vec![Matcher::Path(matcher)], example);
        check.spec.examples.pass.push(format!("cat {sample}").as_str().into());
        Some(check)
    }
}
