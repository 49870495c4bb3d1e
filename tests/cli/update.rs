//! Against a release server on loopback.
//!
//! A release is a script that gives another version and otherwise runs this binary.
// The releases here are shell scripts.
#![cfg(unix)]

use std::env::consts::{ARCH, OS};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use minisign::KeyPair;
use serde_json::json;

use crate::scratch::{Scratch, eventually};
use crate::server::Server;

const OWN: &str = env!("CARGO_BIN_EXE_twiceshy");

struct Installed {
    scratch: Scratch,
    server: Server,
    keys: KeyPair,
}

impl Installed {
    fn at(place: &str) -> Self {
        let (mut scratch, server, keys) = (
            Scratch::teaching(&["Use pnpm, not npm."]),
            Server::start(),
            KeyPair::generate_unencrypted_keypair().unwrap(),
        );
        scratch.binary = scratch.write(scratch.home.join(place), "");
        let installed = Self { scratch, server, keys };
        installed.reinstall();
        installed.scratch.configure(&format!(
            "[update]\nurl = \"{}/releases\"\npublic_key = \"{}\"\n",
            installed.server.address,
            installed.keys.pk.to_base64()
        ));
        installed.scratch.ok(&["correction", "add", "Never use yarn."]);
        installed
    }

    /// Another process copies it, so that no test's fork holds it open for writing when it is run.
    fn reinstall(&self) {
        fs::remove_file(&self.scratch.binary).unwrap();
        assert!(self.scratch.command("cp").arg(OWN).arg(&self.scratch.binary).status().unwrap().success());
    }

    /// `first` is shell that the new binary runs before anything else. Returns the folder of the release's files.
    fn publish(&self, version: &str, first: &str) -> PathBuf {
        let name = format!("twiceshy-{version}-{ARCH}-{OS}");
        let script = format!(
            "#!/bin/sh\n{first}\n[ \"$1\" = --version ] && exec echo twiceshy {version}\nexec '{OWN}' \"$@\"\n"
        );
        let program = self.scratch.write(format!("../release/{name}/bin/twiceshy"), script);
        fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
        self.scratch.write(format!("../release/{name}/share/man/man1/twiceshy.1"), "");
        let (folder, archive) = (self.scratch.project.join("../release"), format!("{name}.tar.gz"));
        assert!(
            self.scratch
                .command("tar")
                .args(["-czf", &archive, &name])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        let bytes = fs::read(folder.join(&archive)).unwrap();
        let sums = format!("{}  {archive}\n", twiceshy_system::net::sha256(&bytes[..]).unwrap());
        fs::write(folder.join("SHA256SUMS"), &sums).unwrap();
        let signature = minisign::sign(None, &self.keys.sk, sums.as_bytes(), None, None).unwrap().into_string();
        let files =
            [(archive, bytes), ("SHA256SUMS".into(), sums.into()), ("SHA256SUMS.minisig".into(), signature.into())];
        let assets: Vec<_> = files
            .iter()
            .map(|(name, _)| json!({ "name": name, "browser_download_url": format!("{}/{name}", self.server.address) }))
            .collect();
        let listing = json!([
            { "tag_name": "v99.0.0", "prerelease": true },
            { "tag_name": "nightly" },
            { "tag_name": format!("v{version}"), "assets": assets },
        ]);
        self.server.state().files = files
            .into_iter()
            .chain([("releases".into(), listing.to_string().into())])
            .map(|(name, bytes)| (format!("/{name}"), bytes))
            .collect();
        folder
    }

    fn is_original(&self) -> bool {
        fs::read(&self.scratch.binary).unwrap() == fs::read(OWN).unwrap()
    }

    fn checks(&self) -> usize {
        self.server.state().requests.iter().filter(|(path, _)| path == "/releases").count()
    }

    fn let_pass(&self, minutes: i64) {
        let file = self.scratch.home.join(".twiceshy/updates/state.json");
        let mut state: serde_json::Value = serde_json::from_str(&self.scratch.read(&file)).unwrap();
        state["last_check"] = (state["last_check"].as_i64().unwrap() - minutes * 60_000).into();
        self.scratch.write(file, state.to_string());
    }
}

#[test]
fn a_signed_release_is_installed_and_rolled_back_and_three_versions_are_kept() {
    assert!(Scratch::new().fails(&["update", "--now"]).contains("no releases are configured"));
    let installed = Installed::at("bin/twiceshy");
    let scratch = &installed.scratch;
    installed.publish("0.0.1", "");
    assert_eq!(scratch.json(&["update", "--now"])["changed"], false);
    installed.publish("10.0.0", "");
    assert!(scratch.json(&["update", "--check"])["newer"] == "10.0.0" && installed.is_original());
    for old in ["0.0.7", "0.0.8", "0.0.9"] {
        let script = format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo twiceshy {old}\nexec '{OWN}' \"$@\"\n");
        fs::set_permissions(
            scratch.write(scratch.home.join(format!(".twiceshy/updates/{old}/twiceshy")), script),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }
    scratch.ok(&["update", "--now"]);
    assert_eq!((scratch.ok(&["--version"]).trim(), scratch.shell("npm ci").decision()), ("twiceshy 10.0.0", "deny"));
    assert_eq!(scratch.json(&["update"])["kept"], json!([env!("CARGO_PKG_VERSION"), "0.0.9", "0.0.8"]));

    installed.reinstall();
    assert!(scratch.fails(&["update", "--rollback", "0.0.7"]).contains("0.0.9, 0.0.8"));
    scratch.ok(&["update", "--rollback"]);
    assert!(scratch.ok(&["--version"]).contains("0.0.9") && scratch.ok(&["update", "--logs"]).contains("rolled back"));
}

#[test]
fn a_release_that_is_forged_damaged_or_broken_leaves_the_binary_and_the_data() {
    let mut installed = Installed::at("bin/twiceshy");
    let refused = |installed: &Installed, cause: &str| {
        let error = installed.scratch.fails(&["update", "--now"]);
        assert!(error.contains(cause) && installed.is_original(), "{error}");
        assert!(installed.scratch.ok(&["correction", "list"]).contains("yarn"));
    };
    installed.publish("10.0.0", "");
    installed.server.state().files.get_mut(&format!("/twiceshy-10.0.0-{ARCH}-{OS}.tar.gz")).unwrap().push(0);
    refused(&installed, "checksum");
    installed.publish("10.0.0", r#"[ "$1" = demo ] && exit 9"#);
    refused(&installed, "smoke test");
    installed.publish("10.0.0", r#"[ "$2" = --migrate ] && echo half done > "$TWICESHY_HOME/history.db" && exit 9"#);
    refused(&installed, "could not open your data");
    installed.keys = KeyPair::generate_unencrypted_keypair().unwrap();
    installed.publish("10.0.0", "");
    refused(&installed, "signature");
}

#[test]
fn once_enabled_a_start_updates_in_the_background_and_says_so_once() {
    let mut installed = Installed::at("bin/twiceshy");
    installed.publish("10.0.0", "");
    installed.scratch.ok(&["housekeeping"]);
    installed.scratch.ok(&["update", "--enable"]);
    installed.scratch.variables.push(("TWICESHY_AUTO_UPDATE", "0".into()));
    installed.scratch.ok(&["housekeeping"]);
    assert_eq!(installed.checks(), 0);
    installed.scratch.variables.pop();
    installed.scratch.start("startup");
    eventually(|| {
        let log = fs::read_to_string(installed.scratch.home.join(".twiceshy/updates/update.log")).unwrap_or_default();
        assert!(!log.contains("failed"), "{log}");
        installed.scratch.prompt("hello").notice().contains("updated to 10.0.0")
    });
    assert!(installed.scratch.start("startup").notice().is_empty() && !installed.is_original());
}

#[test]
fn checks_are_hourly_pause_after_three_failures_and_leave_a_package_managers_binary() {
    let installed = Installed::at("Cellar/twiceshy/bin/twiceshy");
    let scratch = &installed.scratch;
    scratch.ok(&["update", "--enable"]);
    installed.server.state().files.insert("/releases".into(), "<html>".into());
    let after = |minutes| {
        scratch.run(&["housekeeping"]);
        installed.let_pass(minutes);
        installed.checks()
    };
    assert_eq!([59, 1, 60, 60, 23 * 60].map(after), [1, 1, 2, 3, 3]);
    installed.publish("10.0.0", "");
    assert_eq!([60, 60].map(after), [4, 5]);
    assert_eq!(scratch.prompt("hello").notice(), "twiceshy: version 10.0.0 is out. Update it with Homebrew.");
    assert!(scratch.fails(&["update", "--now"]).contains("Homebrew") && installed.is_original());
}

#[test]
fn the_install_script_needs_no_terminal_and_checks_the_archive() {
    let installed = Installed::at("bin/twiceshy");
    let (scratch, files) = (&installed.scratch, installed.publish("10.0.0", ""));
    let install = || {
        let mut script = scratch.command("sh");
        script
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh"))
            .args(["v10.0.0", "--init", "codex", "--from"])
            .arg(&files)
            .output()
            .unwrap()
    };
    assert!(install().status.success());
    assert!(
        [".local/bin/twiceshy", ".local/share/man/man1/twiceshy.1", ".codex/hooks.json"]
            .iter()
            .all(|file| scratch.home.join(file).exists())
    );
    scratch.write(files.join(format!("twiceshy-10.0.0-{ARCH}-{OS}.tar.gz")), "something else");
    assert!(String::from_utf8_lossy(&install().stderr).contains("wrong checksum"));
}
