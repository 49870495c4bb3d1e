//! The dashboard's pages for memory, review, rules, skills and runs, used through their own links and forms.

mod chinese;
mod frame;
mod live;
mod memory;
mod review;
mod rules;
mod run_endings;
mod runs;

use std::collections::BTreeMap;

use twiceshy_system::folders::RealPath;

use crate::browser::client;
use crate::dashboard::Dashboard;
use crate::scratch::Scratch;

/// A page as a browser without a script has it.
pub(crate) struct Tab<'d> {
    site: &'d Dashboard,
    /// Relative to the dashboard's address.
    path: String,
    pub status: u16,
    pub html: String,
}

impl Dashboard {
    pub(crate) fn open(&self, path: &str) -> Tab<'_> {
        let mut answer = client().get(format!("{}{path}", self.address)).header("cookie", &self.cookie).call().unwrap();
        let html = answer.body_mut().read_to_string().unwrap();
        Tab { site: self, path: path.to_owned(), status: answer.status().as_u16(), html }
    }
}

impl<'d> Tab<'d> {
    /// Presses the first button with this value.
    #[track_caller]
    pub(crate) fn press(&self, what: &str) -> Tab<'d> {
        self.send(&format!("value=\"{what}\""), &[("do", what)])
    }

    /// Sends the first form whose `do` is `what`, with `text` in its box.
    #[track_caller]
    fn write(&self, what: &str, text: &str) -> Tab<'d> {
        self.send(&format!("value=\"{what}\""), &[("text", text)])
    }

    #[track_caller]
    pub(crate) fn undo(&self) -> Tab<'d> {
        self.send("name=\"undo\"", &[("undo", between(&self.html, "name=\"undo\" value=\"", "\""))])
    }

    /// Sends the first form that holds `sign`, with its own fields and the `given` ones.
    #[track_caller]
    fn send(&self, sign: &str, given: &[(&str, &str)]) -> Tab<'d> {
        let mut forms = self.html.split("<form").skip(1).map(|rest| rest.split("</form>").next().unwrap());
        let form = forms.find(|form| form.contains(sign)).unwrap_or_else(|| panic!("no {sign} in {}", self.html));
        let mut fields = BTreeMap::new();
        for input in form.split("<input type=\"hidden\"").skip(1) {
            fields.insert(between(input, "name=\"", "\""), unescaped(between(input, "value=\"", "\"")));
        }
        for list in form.split("<select").skip(1) {
            fields.insert(between(list, "name=\"", "\""), between(list, "value=\"", "\"").to_owned());
        }
        if let Some((_, area)) = form.split_once("<textarea") {
            fields.insert("text", unescaped(between(area, ">\n", "</textarea>")));
        }
        fields.extend(given.iter().map(|(name, value)| (*name, value.to_string())));
        let request = client().post(format!("{}{}", self.site.address, self.path));
        let request = request.header("origin", self.site.origin()).header("cookie", &self.site.cookie);
        let mut answer = request.send_form(fields).unwrap();
        if let Some(next) = answer.headers().get("location") {
            return self.follow(next.to_str().unwrap());
        }
        let html = answer.body_mut().read_to_string().unwrap();
        Tab { site: self.site, path: self.path.clone(), status: answer.status().as_u16(), html }
    }

    fn resolve(&self, link: &str) -> String {
        link.strip_prefix("./").map_or_else(|| format!("{}{link}", self.path.split('?').next().unwrap()), str::to_owned)
    }

    fn follow(&self, link: &str) -> Tab<'d> {
        self.site.open(&self.resolve(link))
    }

    /// The addresses of the links to the dashboard's own pages.
    fn links(&self) -> Vec<String> {
        let all = self.html.split(" href=\"").skip(1).map(|rest| unescaped(rest.split(['"', '#']).next().unwrap()));
        all.filter(|link| link.starts_with(['.', '?'])).map(|link| self.resolve(&link)).collect()
    }

    #[track_caller]
    fn click(&self, part_of_address: &str) -> Tab<'d> {
        let link = self.links().into_iter().find(|link| link.contains(part_of_address));
        self.site.open(&link.unwrap_or_else(|| panic!("no link to {part_of_address} in {}", self.html)))
    }

    /// What the page says of the last action.
    #[track_caller]
    pub(crate) fn notice(&self) -> String {
        text_of(between(&self.html, "<div class=\"flash\" role=\"status\">", "</div>"))
    }

    fn text(&self) -> String {
        text_of(between(&self.html, "<main", "</main>"))
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "no {words:?} in {}", self.text());
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) -> &Self {
        assert!(!self.text().contains(words), "{words:?} in {}", self.text());
        self
    }
}

#[track_caller]
fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("no {start} in {text}")).1;
    rest.split(end).next().unwrap()
}

fn text_of(html: &str) -> String {
    unescaped(&html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect::<String>())
}

fn unescaped(text: &str) -> String {
    text.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn dashboard(scratch: &Scratch) -> Dashboard {
    Dashboard::start(scratch, &["dashboard"])
}

/// Makes a proposal of each sentence, in the project that `scratch` is in.
fn propose(scratch: &Scratch, sentences: &[&str]) {
    let comments: Vec<_> =
        sentences.iter().map(|body| serde_json::json!({ "body": body, "author_association": "MEMBER" })).collect();
    let file = scratch.write("../review.json", serde_json::to_string(&comments).unwrap());
    scratch.ok(&["ingest", "pr", file.to_str().unwrap()]);
}

/// Goes into a new repository beside the first.
fn enter_project(scratch: &mut Scratch, path: &str) {
    scratch.cwd = scratch.write(format!("../{path}/README.md"), "").parent().unwrap().real_path().unwrap();
    scratch.git(&["init", "--quiet"]);
}
