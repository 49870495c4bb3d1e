//! The shape of a line in Claude Code's transcripts. The types borrow from the line, because transcripts are large.

use std::borrow::Cow;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub subtype: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    pub session_id: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub cwd: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub git_branch: Option<Cow<'a, str>>,
    pub entrypoint: Option<&'a str>,
    pub prompt_source: Option<&'a str>,
    pub origin: Option<Origin<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub plan_content: Option<IgnoredAny>,
    #[serde(rename = "sourceToolUseID")]
    pub source_tool: Option<IgnoredAny>,
    pub tool_denial_kind: Option<&'a str>,
    pub message: Option<Message<'a>>,
    pub attachment: Option<Attachment<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Origin<'a> {
    pub kind: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub content: Blocks<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub prompt: Blocks<'a>,
    pub command_mode: Option<&'a str>,
    pub origin: Option<Origin<'a>>,
    pub is_meta: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub text: Option<String>,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub input: Option<&'a RawValue>,
    pub tool_use_id: Option<&'a str>,
    /// A tool's output makes up most of a transcript, so it is parsed only when it is needed.
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

/// A list of blocks, or a string that stands for one block of text.
#[derive(Default)]
pub(super) struct Blocks<'a>(pub Vec<Block<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Blocks<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrBlocks;

        impl<'de> Visitor<'de> for TextOrBlocks {
            type Value = Blocks<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("text or a list of blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Blocks(vec![Block { kind: "text", text: Some(text.to_owned()), ..Block::default() }]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(blocks)).map(Blocks)
            }
        }

        deserializer.deserialize_any(TextOrBlocks)
    }
}

impl Blocks<'_> {
    pub(super) fn text(&self) -> String {
        self.0
            .iter()
            .filter(|block| block.kind == "text")
            .filter_map(|block| block.text.as_deref())
            .collect::<Vec<_>>()
            .join("\n")
    }
}
