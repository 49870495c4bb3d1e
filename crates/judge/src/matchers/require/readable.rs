//! Whether there is a file that could meet a `read` requirement.

use std::path::{Path, PathBuf};

use crate::glob;
use crate::scene::Scene;
use crate::world::World;

/// For each pattern, this many folders are searched. A file that lies deeper is not demanded.
const MAX_SEARCHED_FOLDERS: usize = 32;

/// A bare name also means such a file in a folder above the `edited` one.
pub(super) fn exists(scene: &Scene, patterns: &[String], edited: Option<&Path>) -> bool {
    let world = scene.world;
    // The project of a rule's examples has no folder, and any file may be in it.
    if !world.exists(world.root()) {
        return true;
    }
    let is_wanted = |path: &Path| scene.selects(patterns, path) && world.exists(path);
    patterns.iter().filter(|pattern| !pattern.starts_with('!')).any(|pattern| {
        let mut above = edited.into_iter().flat_map(|path| path.ancestors().skip(1));
        let is_bare_name = !pattern.contains('/');
        is_bare_name && above.any(|folder| is_wanted(&folder.join(pattern)) && !world.is_folder(&folder.join(pattern)))
            || has_file(world, fixed_start(world, pattern), &is_wanted)
    })
}

/// Searches the nearest folders first.
fn has_file(world: &dyn World, start: PathBuf, is_wanted: &dyn Fn(&Path) -> bool) -> bool {
    let mut places = std::collections::VecDeque::from([start]);
    let mut searched = 0;
    while let Some(place) = places.pop_front() {
        if !world.is_folder(&place) {
            if is_wanted(&place) {
                return true;
            }
        } else if searched < MAX_SEARCHED_FOLDERS {
            searched += 1;
            places.extend(world.entries(&place).iter().filter(|name| *name != ".git").map(|name| place.join(name)));
        }
    }
    false
}

/// The file or folder that a pattern names before its first wildcard.
fn fixed_start(world: &dyn World, pattern: &str) -> PathBuf {
    let (base, rest) = match (pattern.strip_prefix("~/").zip(world.home()), pattern.strip_prefix("//")) {
        (Some((rest, home)), _) => (home, rest),
        (_, Some(rest)) => (Path::new("/"), rest),
        _ => (world.root(), pattern),
    };
    let parts = rest.split('/').filter(|part| !matches!(*part, "" | "."));
    parts.take_while(|part| glob::literal(part) == *part).fold(base.to_owned(), |path, part| path.join(part))
}
