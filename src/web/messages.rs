//! The dashboard's text in each language. The messages are in the Fluent files under `locales/`.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

type Bundle = fluent_bundle::concurrent::FluentBundle<FluentResource>;

/// A message in the language of a view: `text!(view, "count-calls", count = 3)`.
///
/// The result is plain text, which maud escapes. The id has to be a literal, so that the tests can find every use.
macro_rules! text {
    ($view:expr, $id:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $view.language.message($id, &[$((stringify!($name), $value.into())),*]).unwrap_or_else(|| $id.to_owned())
    };
}
pub(super) use text;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    En,
    Zh,
}

impl Language {
    /// Reads the `lang` parameter of an address, or an `Accept-Language` header.
    pub(super) fn requested(preference: &str) -> Self {
        if preference.starts_with("zh") { Self::Zh } else { Self::En }
    }

    /// The value of the `lang` parameter that asks for this language.
    pub(super) fn parameter(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh",
        }
    }

    /// The BCP 47 tag, for HTML and for plural rules.
    pub(super) fn tag(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh-CN",
        }
    }

    /// The language that the switch at the top of a page offers.
    pub(super) fn other(self) -> Self {
        match self {
            Self::En => Self::Zh,
            Self::Zh => Self::En,
        }
    }

    /// Returns `None` if no message has this id. Pages call this through `text!`.
    pub(super) fn message(self, id: &str, variables: &[(&str, FluentValue)]) -> Option<String> {
        let bundle = self.bundle();
        let pattern = bundle.get_message(id)?.value()?;
        let arguments: FluentArgs = variables.iter().cloned().collect();
        // The only error left is a missing variable. Fluent then shows its name, and the tests catch it.
        Some(bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned())
    }

    /// Each file is parsed on first use, because the same binary is also a hook that has to start at once.
    fn bundle(self) -> &'static Bundle {
        static ENGLISH: LazyLock<Bundle> = LazyLock::new(|| Language::En.parse_messages());
        static CHINESE: LazyLock<Bundle> = LazyLock::new(|| Language::Zh.parse_messages());
        match self {
            Self::En => &ENGLISH,
            Self::Zh => &CHINESE,
        }
    }

    fn parse_messages(self) -> Bundle {
        let resource = FluentResource::try_new(self.source().to_owned())
            .map_err(|(_, errors)| errors)
            .expect("the built-in messages are valid Fluent");
        let mut bundle = Bundle::new_concurrent(vec![self.tag().parse().expect("the language tag is valid")]);
        // Both languages run from left to right, and the invisible marks would be copied along with the text.
        bundle.set_use_isolating(false);
        bundle.add_resource(resource).expect("no message is defined twice");
        bundle
    }

    fn source(self) -> &'static str {
        match self {
            Self::En => include_str!("locales/en.ftl"),
            Self::Zh => include_str!("locales/zh-CN.ftl"),
        }
    }
}

/// The id of the message that translates one of the libraries' keywords.
pub(super) fn keyword_id(keyword: &str) -> String {
    format!("keyword-{}", keyword.replace(' ', "-"))
}
