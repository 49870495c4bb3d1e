//! Lines for the user from the parts that cannot reach them, such as the MCP server. The next hook shows them.

use std::fs::OpenOptions;
use std::io;

use crate::{InProject, Project, files};

pub fn post(project: &Project, line: &str) -> io::Result<()> {
    project.create()?;
    let mut file = files::open_for_append(&project.path(InProject::Outbox))?;
    file.lock()?;
    files::append_line(&mut file, line.replace('\n', " ").as_bytes())
}

/// Never waits: while another process holds the file, the lines stay for the next hook.
pub fn take(project: &Project) -> Vec<String> {
    let empty = || {
        let file = OpenOptions::new().read(true).write(true).open(project.path(InProject::Outbox)).ok()?;
        file.try_lock().ok()?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut &file, &mut bytes).ok().filter(|&length| length > 0)?;
        file.set_len(0).ok().map(|()| bytes)
    };
    let bytes = empty().unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Home, Project};

    #[test]
    fn each_line_arrives_once_while_others_are_posted() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::find(&Home { folder: folder.path().join("home"), user: None }, folder.path(), None);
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
