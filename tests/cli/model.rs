//! `warmup`, with a toy model from a server on loopback. The ignored tests download the real one.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Map, Value, json};
use twiceshy_embed::Model;

use crate::scratch::{Scratch, data, fields};
use crate::server::Server;
use crate::system::symlink;

fn toy_model() -> [(&'static str, Vec<u8>); 3] {
    let config = json!({
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "vocab_size": 64,
    });
    let tokenizer = json!({ "model": {
        "continuing_subword_prefix": "##",
        "vocab": { "[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "the": 3 },
    } });
    let layers = "attention.self.query attention.self.key attention.self.value attention.output.dense \
        attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm";
    let layers = layers.split(' ').map(|name| format!("encoder.layer.0.{name}"));
    let tables = ["word_embeddings", "position_embeddings", "token_type_embeddings", "LayerNorm"]
        .map(|name| format!("embeddings.{name}"));
    let names = layers.chain(tables).flat_map(|name| [format!("{name}.weight"), format!("{name}.bias")]);
    let tensor = |(at, name): (usize, String)| {
        (name, json!({ "dtype": "F32", "shape": [1024], "data_offsets": [at * 4096, (at + 1) * 4096] }))
    };
    let header: Map<String, Value> = names.enumerate().map(tensor).collect();
    let numbers = (0..header.len() * 1024).flat_map(|at| ((at * 7919 % 101) as f32 / 50.0 - 1.0).to_le_bytes());
    let header = json!(header).to_string();
    let weights = (header.len() as u64).to_le_bytes().into_iter().chain(header.bytes()).chain(numbers).collect();
    [
        ("config.json", config.to_string().into()),
        ("tokenizer.json", tokenizer.to_string().into()),
        ("model.safetensors", weights),
    ]
}

fn model_file(home: &Path) -> Option<PathBuf> {
    twiceshy_store::files::entries(&home.join("models"))
        .into_iter()
        .find(|file| file.extension().is_some_and(|end| end == "bin"))
}

#[test]
fn a_download_resumes_is_checked_and_never_harms_the_model_that_is_there() {
    let (mut scratch, server) = (Scratch::new(), Server::start());
    server.state().files.extend(toy_model().map(|(name, bytes)| (format!("/lab/toy/resolve/main/{name}"), bytes)));
    scratch.variables.push(("HF_ENDPOINT", server.address.clone()));
    scratch.configure("[recall]\nmodel = \"lab/toy\"\n");
    let home = scratch.home.join(".twiceshy");

    server.state().breaks_at = Some(5000);
    assert!(scratch.fails(&["warmup"]).contains("cannot download"));
    assert_eq!(model_file(&home), None);
    server.state().breaks_at = None;
    assert_eq!(scratch.json(&["warmup"])["installed"], true);
    assert!(
        server.state().requests.iter().filter(|(path, from)| path.ends_with("safetensors") && *from == 0).count() == 1
    );
    assert_eq!(scratch.json(&["warmup"])["installed"], false);

    let before = std::fs::read(model_file(&home).unwrap()).unwrap();
    server.state().corrupts = true;
    assert!(scratch.fails(&["warmup", "--force"]).contains("checksum"));
    assert_eq!(std::fs::read(model_file(&home).unwrap()).unwrap(), before);
}

#[test]
fn a_renamed_repository_is_followed_and_still_checked() {
    let (mut scratch, server) = (Scratch::new(), Server::start());
    for (name, bytes) in toy_model() {
        let [first, second, last] = ["toy", "game", "play"].map(|model| format!("/lab/{model}/resolve/main/{name}"));
        server.state().moved.extend([(first, second.clone()), (second, format!("../../../play/resolve/main/{name}"))]);
        server.state().files.insert(last, bytes);
    }
    scratch.variables.push(("HF_ENDPOINT", server.address.clone()));
    scratch.configure("[recall]\nmodel = \"lab/toy\"\n");
    assert_eq!(scratch.json(&["warmup"])["installed"], true);
    server.state().corrupts = true;
    assert!(scratch.fails(&["warmup", "--force"]).contains("has the checksum"));
}

#[test]
fn a_local_folder_works_and_a_damaged_model_falls_back_to_words() {
    let scratch = Scratch::new();
    toy_model().iter().for_each(|(name, bytes)| drop(scratch.write(scratch.home.join("toy").join(name), bytes)));
    scratch.configure("[recall]\nmodel = \"~/toy\"\n");
    scratch.advice("refunds", "Refunds go through the ledger service.");
    scratch.ok(&["warmup"]);
    assert!(scratch.json(&["explain", "--prompt", "issue the refund"])["items"][0]["meaning"].is_number());

    std::fs::write(model_file(&scratch.home.join(".twiceshy")).unwrap(), "cut short").unwrap();
    let answer = scratch.prompt("add partial refunds to the ledger");
    assert!(answer.context().contains("ledger service") && answer.notice().contains("twiceshy warmup"), "{answer:?}");
    std::fs::write(scratch.home.join("toy/config.json"), r#"{"model_type": "llama"}"#).unwrap();
    assert!(scratch.fails(&["warmup"]).contains("only BERT"));
}

/// A twiceshy home with the default model, kept between runs.
fn real_home() -> &'static Path {
    static HOME: OnceLock<PathBuf> = OnceLock::new();
    HOME.get_or_init(|| {
        let (mut scratch, home) = (Scratch::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("model"));
        let passed_on = ["HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        scratch.variables.extend(passed_on.chain([("TWICESHY_HOME", home.display().to_string())]));
        scratch.ok(&["warmup"]);
        home
    })
}

#[test]
#[ignore = "downloads 480 MB"]
fn embeddings_agree_with_sentence_transformers() {
    let model = Model::open(&model_file(real_home()).unwrap()).unwrap();
    let rows = std::fs::read_to_string(data("embeddings.jsonl")).unwrap();
    assert_eq!(rows.lines().count(), 10);
    for row in rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let reference: Vec<f32> = serde_json::from_value(row["thousandths"].clone()).unwrap();
        let own = model.embed(row["text"].as_str().unwrap()).unwrap();
        let length = reference.iter().map(|value| value * value).sum::<f32>().sqrt();
        let cosine = own.iter().zip(&reference).map(|(a, b)| a * b).sum::<f32>() / length;
        assert!(cosine >= 0.999, "{cosine} for {}", row["text"]);
    }
}

#[test]
#[ignore = "downloads 480 MB"]
fn meaning_finds_what_words_do_not_and_merges_twins_without_stopping_anything() {
    let scratch = Scratch::new();
    scratch.configure("[learn]\nautomatic = false\n");
    symlink(real_home().join("models"), scratch.home.join(".twiceshy/models")).unwrap();
    scratch.advice("blind", "Every picture needs a description for blind people.");
    scratch.advice("money", "Store money as whole cents.");
    assert!(scratch.prompt("Die Fotos sollen für Sehbehinderte zugänglich sein").context().contains("blind people"));
    assert_eq!(scratch.prompt("ok, run the tests").context(), "");
    assert_eq!(scratch.json(&["search", "视障人士"])[0]["id"], "blind");

    scratch.prompt("I told you before, you keep forgetting to close the database connection");
    scratch.prompt("我之前说过了，你又忘记关闭数据库连接了");
    scratch.ok(&["warmup"]);
    assert_eq!(fields(&scratch.json(&["correction", "list"]), &["recurrence", "rule"]), ["2 null"]);
}
