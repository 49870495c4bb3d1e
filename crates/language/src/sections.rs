//! The format of the data files: `[section]` lines, and under each its entries, as `entry` or `entry = value`.

/// Defines an enum with a variant for each section of a data file.
macro_rules! sections {
    ($name:ident { $($variant:ident = $section:literal,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            fn named(section: &str) -> Self {
                match section {
                    $($section => Self::$variant,)+
                    _ => unreachable!("the data file has a section [{section}] that the code does not know"),
                }
            }
        }
    };
}

pub(crate) use sections;

pub(crate) fn entries<Section: Copy>(
    file: &'static str,
    named: fn(&str) -> Section,
) -> impl Iterator<Item = (Section, &'static str, &'static str)> {
    let mut section = None;
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        if let Some(heading) = line.strip_prefix('[') {
            section = Some(named(heading.trim_end_matches(']')));
            return None;
        }
        let (entry, value) = line.split_once('=').unwrap_or((line, ""));
        Some((section?, entry.trim_end(), value.trim_start()))
    })
}
