//! Markdown that an agent wrote, as part of a page.
//!
//! Every tag comes from this file, and all else is escaped. Raw HTML stays text, a link has to be to the web or a
//! mail address, and an image becomes a link, so that nothing is fetched.

use maud::{Markup, PreEscaped, Render, html};
use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag};
use twiceshy_core::text::{clip, printable};

use super::messages::text;
use super::view::View;

const MAX_SOURCE_KIB: usize = 200;
/// A short text can make a long page, with a wide table or a long address that many links refer to.
const MAX_RENDERED_BYTES: usize = 2 << 20;
/// What is nested deeper is shown as plain text.
const MAX_DEPTH: usize = 24;
const LINKED_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

impl View<'_> {
    pub(super) fn markdown(&self, source: &str) -> Markup {
        let (rendered, is_whole) = render(source, &text!(self, "markdown-image"));
        html! {
            .document translate="no" { (PreEscaped(rendered)) }
            @if !is_whole {
                p.muted { (text!(self, "markdown-cut")) }
            }
        }
    }
}

/// Returns the HTML, and whether it holds all of the source.
fn render(source: &str, image_label: &str) -> (String, bool) {
    let kept = clip(source, MAX_SOURCE_KIB << 10);
    let text = printable(kept.trim_start_matches('\u{feff}'));
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(&text, options);
    let mut writer = Writer { image_label, ..Writer::default() };
    while writer.html.len() < MAX_RENDERED_BYTES
        && let Some(event) = events.next()
    {
        writer.write(event);
    }
    writer.html.extend(writer.closers.into_iter().rev());
    (writer.html, kept.len() == source.len() && events.next().is_none())
}

#[derive(Default)]
struct Writer<'a> {
    html: String,
    /// What ends each element that is open.
    closers: Vec<String>,
    image_label: &'a str,
    /// Of the current table's columns.
    alignments: Vec<Alignment>,
    column: usize,
    is_in_table_head: bool,
}

impl Writer<'_> {
    fn write(&mut self, event: Event) {
        let markup = match event {
            Event::Start(tag) => {
                let (opener, closer) = if self.closers.len() < MAX_DEPTH { self.tags(tag) } else { pair("", " ") };
                self.closers.push(closer);
                PreEscaped(opener)
            }
            Event::End(_) => PreEscaped(self.closers.pop().unwrap_or_default()),
            Event::Code(code) => html! { code.ticked { (code) } },
            // A table's cell has no other way to break a line.
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => html! { br; },
            Event::HardBreak => html! { br; },
            Event::SoftBreak => html! { "\n" },
            Event::Rule => html! { hr; },
            Event::TaskListMarker(is_done) => html! { input type="checkbox" disabled checked[is_done]; " " },
            // A character reference can stand for a control character.
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => printable(&text).render(),
        };
        self.html += &markup.0;
    }

    /// What opens an element, and what closes it.
    fn tags(&mut self, tag: Tag) -> (String, String) {
        match tag {
            Tag::Paragraph => element("p"),
            // The page's own headings have the first two levels.
            Tag::Heading { level, .. } => element(&format!("h{}", (level as usize + 2).min(6))),
            Tag::BlockQuote(_) => element("blockquote"),
            Tag::CodeBlock(_) | Tag::HtmlBlock => pair("<pre tabindex=\"0\"><code>", "</code></pre>"),
            Tag::List(Some(first)) => pair(&format!("<ol start=\"{first}\">"), "</ol>"),
            Tag::List(None) => element("ul"),
            Tag::Item => element("li"),
            Tag::Emphasis => element("em"),
            Tag::Strong => element("strong"),
            Tag::Strikethrough => element("del"),
            Tag::Table(alignments) => {
                self.alignments = alignments;
                pair("<div class=\"wide\" tabindex=\"0\"><table>", "</table></div>")
            }
            Tag::TableHead | Tag::TableRow => {
                (self.column, self.is_in_table_head) = (0, tag == Tag::TableHead);
                element("tr")
            }
            Tag::TableCell => self.cell(),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => self.link(&format!("mailto:{dest_url}")),
            Tag::Link { dest_url, .. } => self.link(&dest_url),
            Tag::Image { dest_url, .. } => {
                let (opener, closer) = self.link(&dest_url);
                (format!("{opener}[{}] ", self.image_label.render().0), closer)
            }
            _ => pair("", ""),
        }
    }

    /// The alignment is a class, because the content security policy allows no `style` attribute.
    fn cell(&mut self) -> (String, String) {
        let name = if self.is_in_table_head { "th" } else { "td" };
        let class = match self.alignments.get(self.column) {
            Some(Alignment::Center) => " class=\"centre\"",
            Some(Alignment::Right) => " class=\"right\"",
            _ => "",
        };
        self.column += 1;
        (format!("<{name}{class}>"), format!("</{name}>"))
    }

    /// An address that may not be followed, such as a file's path, is shown after the link's text.
    fn link(&self, address: &str) -> (String, String) {
        let has_scheme =
            |scheme: &&str| address.get(..scheme.len()).is_some_and(|own| own.eq_ignore_ascii_case(scheme));
        let escaped = printable(address).render().0;
        if !LINKED_SCHEMES.iter().any(has_scheme) {
            let shown = if address.is_empty() { String::new() } else { format!(" (<code>{escaped}</code>)") };
            return (String::new(), shown);
        }
        if self.closers.iter().any(|closer| closer == "</a>") {
            return pair("", "");
        }
        pair(
            &format!("<a href=\"{escaped}\" title=\"{escaped}\" target=\"_blank\" rel=\"noopener noreferrer\">"),
            "</a>",
        )
    }
}

fn element(name: &str) -> (String, String) {
    (format!("<{name}>"), format!("</{name}>"))
}

fn pair(opener: &str, closer: &str) -> (String, String) {
    (opener.to_owned(), closer.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(source: &str) -> String {
        render(source, "image").0
    }

    #[test]
    fn tables_tasks_lists_and_code_are_rendered() {
        for (source, expected) in [
            ("\u{feff}# Plan\r\n", "<h3>Plan</h3>"),
            ("###### Deep", "<h6>Deep</h6>"),
            ("| a | b |\n|---|--:|\n| 1<br>2 | 3 |", "<th class=\"right\">b</th></tr><tr><td>1<br>2</td>"),
            ("- [x] done\n- [ ] open", "<li><input type=\"checkbox\" disabled checked> done</li>"),
            ("3. third", "<ol start=\"3\"><li>third</li></ol>"),
            ("```\"><b>\nif a < b {}\n```", "<pre tabindex=\"0\"><code>if a &lt; b {}\n</code></pre>"),
            ("~~old~~ **new** `Vec<T>`", "<del>old</del> <strong>new</strong> <code class=\"ticked\">Vec&lt;T&gt;"),
            ("<me@example.com>", "href=\"mailto:me@example.com\""),
            ("[it](HTTPS://example.com/?a=\"b\")", "href=\"HTTPS://example.com/?a=&quot;b&quot;\""),
            ("[the code](src/main.rs)", "<p>the code (<code>src/main.rs</code>)</p>"),
            ("![a chart](https://example.com/c.png)", "noreferrer\">[image] a chart</a>"),
            ("a\u{202e}b &#x202e;", "a\u{fffd}b \u{fffd}"),
        ] {
            assert!(rendered(source).contains(expected), "{source}: {}", rendered(source));
        }
    }

    #[test]
    fn nothing_runs_is_fetched_or_leads_into_the_dashboard() {
        for source in [
            "<script>alert(1)</script>",
            "text <img src=x onerror=alert(1)> <br onclick=alert(1)>",
            "</div></details><form method=post><button name=do value=go>",
            "<!-- hidden --><style>* { display: none }</style>",
            "[a](javascript:alert(1)) [b](JaVaScRiPt:alert(1)) [c](java&#9;script:alert(1)) <javascript:alert(1)>",
            "[a](data:text/html,x) [b](file:///etc/passwd) [c](//example.com) [d](./rule?id=x) [e](#main)",
            "[a][b]\n\n[b]: vbscript:x \"title\"",
            "![a](data:image/png;base64,AAAA) ![b](x\"onerror=\"alert(1))",
        ] {
            let html = rendered(source);
            let is_harmless = |tag: &str| ["p", "pre tabindex=\"0\"", "pre", "code"].contains(&tag.trim_matches('/'));
            let mut tags = html.split('<').skip(1).map(|rest| rest.split('>').next().unwrap());
            assert!(tags.all(is_harmless), "{html}");
        }
        assert!(rendered("<!-- hidden -->").contains("&lt;!-- hidden --&gt;"));
        assert_eq!(rendered("[![a](https://a.example)](https://b.example)").matches("<a ").count(), 1);
    }

    #[test]
    fn size_and_depth_are_limited_and_every_element_is_closed() {
        let wide_table = format!("{}\n{}\n{}", "|a".repeat(2000), "|-:".repeat(2000), "|b\n".repeat(2000));
        for source in [wide_table, format!("> {}", "é ".repeat(200_000))] {
            let (html, is_whole) = render(&source, "image");
            assert!(!is_whole && html.len() < MAX_RENDERED_BYTES + (1 << 20));
            assert_eq!(html.matches('<').count(), 2 * html.matches("</").count());
        }
        let deep = rendered(&format!("{} bottom", ">".repeat(10_000)));
        assert!(deep.matches("<blockquote>").count() == MAX_DEPTH && deep.contains("bottom"));
    }
}
