//! Lines for the user from the parts that cannot reach them, such as the MCP server. The next hook shows them.

use std::fs;

use crate::{Project, files};

const NAME: &str = "outbox";

pub fn post(project: &Project, line: &str) -> std::io::Result<()> {
    project.create("")?;
    files::append_line(&mut files::open_for_append(&project.folder.join(NAME))?, line.replace('\n', " ").as_bytes())
}

/// Of two hooks at once, one gets the lines.
pub fn take(project: &Project) -> Vec<String> {
    let own = project.folder.join(format!("{NAME}.{}", std::process::id()));
    let text = fs::rename(project.folder.join(NAME), &own)
        .and_then(|()| fs::read_to_string(&own).inspect(|_| drop(fs::remove_file(&own))));
    text.unwrap_or_default().lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
