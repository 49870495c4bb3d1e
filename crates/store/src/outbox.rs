//! Lines for the user from the parts that cannot reach them, such as the MCP server. The next hook shows them.

use std::fs::OpenOptions;
use std::io::{self, Read};

use crate::{InProject, Project, files, redact};

pub fn post(project: &Project, line: &str) -> io::Result<()> {
    project.create()?;
    let mut file = files::open_for_append(&project.path(InProject::Outbox))?;
    file.lock()?;
    files::append_line(&mut file, redact(line).replace('\n', " ").as_bytes())
}

/// Returns the lines and empties the outbox. While another process holds the file, they stay for the next hook.
pub fn take(project: &Project) -> Vec<String> {
    let bytes = take_bytes(project).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn take_bytes(project: &Project) -> io::Result<Vec<u8>> {
    let mut file = OpenOptions::new().read(true).write(true).open(project.path(InProject::Outbox))?;
    file.try_lock()?;
    let mut bytes = Vec::new();
    if file.read_to_end(&mut bytes)? > 0 {
        file.set_len(0)?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_line_arrives_once_while_others_are_posted() {
        let (_folder, project) = crate::scratch::project();
        let mut taken = Vec::new();
        std::thread::scope(|scope| {
            let poster =
                scope.spawn(|| (0..2000).for_each(|number| super::post(&project, &number.to_string()).unwrap()));
            while !poster.is_finished() {
                taken.extend(super::take(&project));
            }
        });
        taken.extend(super::take(&project));
        assert!(taken.into_iter().eq((0..2000).map(|number| number.to_string())));
    }
}
