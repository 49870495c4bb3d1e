//! The hook starts on every tool call, and most of its time goes on loading it and on its page faults.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/platform/hot.ld");
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ENV") != "gnu" {
        return;
    }
    if !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // At a fixed address there are no relocations to apply. Libraries, heap and stack are still placed at random.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, libgcc_s is one library less to load.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
    // Not every linker reads such a script, so one that the user has chosen is given none.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let is_usual_linker =
        !flags.contains("link") && variable("RUSTC_LINKER").is_empty() && variable("MOLD_PATH").is_empty();
    if is_usual_linker && variable("PROFILE") == "release" {
        println!("cargo::rustc-link-arg-bins=-T{}/src/platform/hot.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
