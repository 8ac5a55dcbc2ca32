//! A message's Markdown as HTML that runs nothing and loads nothing.

use askama::filters::Safe;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::wording::escaped;

pub(super) fn render(text: &str) -> Safe<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let markup = |html: String| Event::InlineHtml(html.into());
    // What closes each link or image that is open.
    let mut endings = Vec::new();
    let events = Parser::new_ext(text, options).map(|event| match event {
        // Quotes are escaped too, as the secret path that is put into links relies on.
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => markup(escaped(&text)),
        Event::Code(code) => markup(format!("<code>{}</code>", escaped(&code))),
        Event::SoftBreak => Event::HardBreak,
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // A message's headings are no part of the page's outline.
        Event::Start(Tag::Heading { .. }) => markup("<p><strong>".to_owned()),
        Event::End(TagEnd::Heading(_)) => markup("</strong></p>".to_owned()),
        // An alignment would be an inline style, which the pages' policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        Event::Start(Tag::Link { dest_url, .. }) if is_on_the_web(&dest_url) => {
            endings.push("</a>".to_owned());
            let url = escaped(&dest_url);
            markup(format!(r#"<a href="{url}" title="{url}" rel="noreferrer">"#))
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            endings.push(format!(" ({})", escaped(&dest_url)));
            markup(String::new())
        }
        Event::Start(Tag::Image { dest_url, .. }) => {
            endings.push(format!(" ({})]", escaped(&dest_url)));
            markup("[image: ".to_owned())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => markup(endings.pop().unwrap_or_default()),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    Safe(html)
}

fn is_on_the_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn markup_images_and_scripts_stay_text() {
        for text in [
            "<img src=x onerror=y>",
            "a <script>b</script>",
            "![a](https://example.com/a.png)",
            "[a](javascript:b) [c](/signout) [d](//example.com)",
            "```\"><img src=x>\nb\n```",
            "a href=\"/b\" and ` href=\"/c`",
        ] {
            let html = render(text).0;
            assert!(!["<img", "<script", "<a", "\""].iter().any(|it| html.contains(it)), "{html}");
        }
    }

    #[test]
    fn emphasis_lists_and_links_are_rendered() {
        let html = render("- **a** [b](https://example.com)").0;
        assert!(html.contains("<li><strong>a</strong> <a href=\"https://example.com\""), "{html}");
    }
}
