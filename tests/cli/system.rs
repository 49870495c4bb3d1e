//! What the tests have to do in another way on each operating system.

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{env, fs, io};

use crate::scratch::data;

/// What a cleared environment needs. Its `PATH` has git and the system's tools, and none of the user's agents.
pub(crate) fn variables(home: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![("HOME", home.into()), ("PATH", env::join_paths(search_path()).unwrap())];
    if cfg!(windows) {
        let temporary = home.with_file_name("tmp");
        variables.extend([("USERPROFILE", home.into()), ("TMP", temporary.into())]);
        // Git for Windows has `core.autocrlf` there. The tests that are about it set it themselves.
        variables.push(("GIT_CONFIG_NOSYSTEM", "1".into()));
        variables.extend(["SystemRoot", "PATHEXT"].map(|name| (name, env::var_os(name).unwrap_or_default())));
    }
    variables
}

fn search_path() -> Vec<PathBuf> {
    if cfg!(windows) {
        let system = Path::new(&env::var_os("SystemRoot").unwrap()).join("System32");
        let git = git();
        let top = git.as_deref().and_then(|git| git.ancestors().find(|top| top.join(r"usr\bin").is_dir()));
        let of_git = top.into_iter().flat_map(|top| [top.join("bin"), top.join(r"usr\bin")]);
        return of_git.chain([system.join(r"WindowsPowerShell\v1.0"), system]).collect();
    }
    let usual = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
    cfg!(target_os = "macos").then(|| data("bsd")).into_iter().chain(usual).collect()
}

pub(crate) fn git() -> Option<PathBuf> {
    twiceshy_system::programs::find("git".as_ref(), &env::var_os("PATH").unwrap_or_default())
}

/// The path with forward slashes. It then needs no escaping in a shell's line, in JSON or in TOML.
pub(crate) fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace(MAIN_SEPARATOR, "/")
}

/// The path as it stands between the quotes of a JSON string.
pub(crate) fn in_json(path: &Path) -> String {
    serde_json::json!(path).to_string().trim_matches('"').to_owned()
}

/// What `git init` makes, at the least. Wine may have no git, and most of the hook's tests need no more than this.
pub(crate) fn write_empty_repository(root: &Path) {
    ["objects", "refs"].iter().for_each(|folder| fs::create_dir_all(root.join(".git").join(folder)).unwrap());
    fs::write(root.join(".git").join("HEAD"), "ref: refs/heads/main\n").unwrap();
}

/// Windows allows this to administrators, and in developer mode.
pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    {
        let target: PathBuf = target.as_ref().components().collect();
        if link.as_ref().with_file_name(&target).is_dir() {
            std::os::windows::fs::symlink_dir(target, link)
        } else {
            std::os::windows::fs::symlink_file(target, link)
        }
    }
}
