use super::scratch::Scratch;
use crate::layer::Layer::*;
use crate::layer_map::LayerMap;

#[test]
fn the_longest_matching_glob_decides_and_the_rest_is_code() {
    let map = LayerMap([(L1, vec!["docs/product/**".into()]), (L4, vec!["docs/**".into()])].into());
    assert_eq!(["docs/product/a.md", "docs/a.md", "src/a.rs"].map(|path| map.layer_of(path)), [L1, L4, L2]);
}

#[test]
fn a_guess_keeps_the_globs_in_use_and_survives_its_file() {
    let guess = LayerMap::guess("Cargo.toml\n.github/ci.yml\nsrc/main.rs\n");
    let globs: Vec<String> = guess.0.values().map(|globs| globs.join(" ")).collect();
    assert_eq!(globs, ["", "", "Cargo.toml", ".github/**", "*.local.md"]);

    let scratch = Scratch::new();
    assert!(LayerMap::load(&scratch.project).unwrap().is_none());
    scratch.write(".twiceshy/flow/layers.toml", &guess.render());
    assert_eq!(LayerMap::load(&scratch.project).unwrap().unwrap().0, guess.0);
}
