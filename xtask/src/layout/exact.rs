//! The linker of the shipped build. It links, watches the result at work, and links again with the sections that were used first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Set where the compiler calls this program as its linker.
pub(crate) const IS_LINKER: &str = "XTASK_IS_LINKER";
const SORTED: [&str; 4] = [".rodata", ".text", ".data", ".bss"];

/// A line of lld's map: one input section.
struct Section<'a> {
    size: u64,
    output: &'a str,
    file: &'a str,
    name: &'a str,
}

pub(crate) fn link(arguments: &[String]) -> Result<()> {
    if !arguments.iter().any(|argument| argument == "-fuse-ld=lld") {
        return crate::succeed(Command::new("cc").args(arguments));
    }
    let link_with = |flag: String| {
        crate::succeed(Command::new("cc").args(arguments.iter().filter(|own| !own.ends_with("hot.ld"))).arg(flag))
    };
    let binary = arguments.iter().skip_while(|argument| *argument != "-o").nth(1).context("no output is named")?;
    let scratch = tempfile::tempdir()?;
    let (map, script) = (scratch.path().join("map"), scratch.path().join("used.ld"));
    link_with(format!("-Wl,-Map={}", map.display()))?;
    let traces = super::observe(Path::new(binary), &["--tool=lackey", "--trace-mem=yes"], "--log-file")?;
    let address = |line: &str| u64::from_str_radix(line.get(3..)?.split_once(',')?.0, 16).ok();
    let touched: BTreeSet<u64> = traces.iter().flat_map(|trace| trace.lines()).filter_map(address).collect();

    let map = std::fs::read_to_string(map)?;
    let mut used = sections(&map);
    used.retain(|&start, section| touched.range(start..start + section.size).next().is_some());
    ensure!(!used.is_empty(), "the linker's map or valgrind's trace has another form");
    let mut used: Vec<Section> = used.into_values().collect();
    // Of a large table little is read, so it must not lie between small ones.
    used.sort_by_key(|section| section.size);
    let group = |output: &&str| {
        let own: String = used.iter().filter(|section| section.output == *output).map(pattern).collect();
        format!("SECTIONS {{ {output}.hot : {{\n{own}}} }} INSERT BEFORE {output};\n")
    };
    std::fs::write(&script, SORTED.iter().map(group).collect::<String>())?;
    link_with(format!("-T{}", script.display()))
}

/// By address. A line has four numbers, and then an output section, `FILE:(SECTION)` or a symbol.
fn sections(map: &str) -> BTreeMap<u64, Section<'_>> {
    let (mut found, mut output) = (BTreeMap::new(), "");
    for line in map.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let &[start, _, size, .., what] = words.as_slice() else { continue };
        let [Ok(start), Ok(size)] = [start, size].map(|number| u64::from_str_radix(number, 16)) else { continue };
        match what.strip_suffix(')').and_then(|what| what.rsplit_once(":(")) {
            Some((path, name)) if size > 0 && SORTED.contains(&output) => {
                found.insert(start, Section { size, output, file: path.rsplit('/').next().unwrap_or(path), name });
            }
            None if what.starts_with('.') && !what.starts_with(".L") => output = what,
            _ => {}
        }
    }
    found
}

fn pattern(Section { output, file, name, .. }: &Section) -> String {
    match file.strip_suffix(')').and_then(|file| file.split_once('(')) {
        // The C library picks one of these for the processor, and valgrind's has no AVX-512.
        Some((archive, member)) if *output == ".text" && (member.contains("-avx") || member.contains("-sse")) => {
            let function = member.split('-').next().unwrap_or(member);
            [member.to_owned(), format!("{function}-evex*"), format!("{function}-avx512*")]
                .map(|member| format!("*{archive}:{member}(.text*)\n"))
                .concat()
        }
        Some((archive, member)) => format!("*{archive}:{member}({name})\n"),
        // Strings and constants that the linker has merged.
        None if *file == "<internal>" => format!("*({name})\n"),
        None => format!("*{file}(\"{name}\")\n"),
    }
}
