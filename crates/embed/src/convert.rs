//! Converts a model's published files into the one file that [`Model`] maps.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use twiceshy_core::blobs::pack;

use crate::tokenizer::{Kind, Settings};
use crate::{MAGIC, MAX_TOKENS, Model, Part, Shape, kernel, vocabulary};

pub const SOURCE_FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// Everyday requests to a coding agent, one a line. Their mean is what `Model::meaning` takes away.
pub const EVERYDAY: &str = include_str!("everyday.txt");

/// The converted file for the model whose [`SOURCE_FILES`] are in `folder`.
pub fn convert(folder: &Path) -> Result<Vec<u8>> {
    let [config, tokenizer, weights] = SOURCE_FILES.map(|name| folder.join(name));
    let (config, tokenizer) = (json(&config)?, json(&tokenizer)?);
    let Sizes { width, heads, intermediate } = Sizes::of(&config)?;
    let file = File::open(&weights).with_context(|| format!("cannot read {}", weights.display()))?;
    // SAFETY: the file is only read, for a few seconds, by a command that the user has just started.
    let map = unsafe { memmap2::Mmap::map(&file) }?;
    let tensors = Tensors(SafeTensors::deserialize(&map).with_context(|| format!("{} is damaged", weights.display()))?);

    let (tokens, entries) = read_tokenizer(&tokenizer)?;
    let (slots, pieces) = vocabulary::build(&entries);
    let (words, scales) = tensors.matrix("embeddings.word_embeddings.weight", size(&config, "vocab_size")?, width)?;
    ensure!(entries.iter().all(|(_, id, _)| *id < scales.len()), "the tokenizer does not belong to these weights");
    let positions = tensors.positions(width)?;
    // The blobs are in the order of `Part`. The first three depend on the others, and are filled in below.
    let mut blobs = vec![Vec::new(), Vec::new(), Vec::new(), charmap(&tokenizer["normalizer"])?, slots, pieces, words];
    blobs.extend([bytes(&scales), bytes(&positions), tensors.norm("embeddings", width)?]);
    let layers = size(&config, "num_hidden_layers")?;
    for layer in 0..layers {
        blobs.extend(tensors.layer(layer, width, intermediate)?);
    }

    let pooling = json(&folder.join("1_Pooling/config.json")).unwrap_or_default();
    let shape = Shape {
        id: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&blobs[Part::FirstLayer as usize])),
        width,
        heads,
        layers,
        epsilon: config["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
        pools_first_token: pooling["pooling_mode_cls_token"] == true,
        prefix: text_prefix(folder, &config).into(),
        tokens,
    };
    blobs[Part::Shape as usize] = serde_json::to_vec(&shape)?;
    add_everyday_requests(&mut blobs, width)?;
    Ok(pack(MAGIC, 0, &blobs))
}

struct Sizes {
    width: usize,
    heads: usize,
    intermediate: usize,
}

impl Sizes {
    /// Fails for a model that the encoder cannot run.
    fn of(config: &Value) -> Result<Self> {
        ensure!(
            config["model_type"] == "bert" && config["hidden_act"] == "gelu",
            "only BERT models with GELU can be run, and this is {} with {}",
            config["model_type"],
            config["hidden_act"]
        );
        let width = size(config, "hidden_size")?;
        let heads = size(config, "num_attention_heads")?;
        let intermediate = size(config, "intermediate_size")?;
        let fits_kernel = width.is_multiple_of(kernel::STEP) && intermediate.is_multiple_of(kernel::STEP);
        ensure!(
            fits_kernel && width.is_multiple_of(8 * heads),
            "its layers' sizes must be multiples of 16, and its heads' of 8"
        );
        Ok(Self { width, heads, intermediate })
    }
}

fn size(config: &Value, key: &str) -> Result<usize> {
    let size = config[key].as_u64().filter(|&size| size > 0);
    size.map(|size| size as usize).with_context(|| format!("config.json has no `{key}`"))
}

/// E5 models were trained with a prefix before each text, and only their name tells them from others.
fn text_prefix(folder: &Path, config: &Value) -> &'static str {
    let name = format!("{} {}", folder.file_name().unwrap_or_default().display(), config["_name_or_path"]);
    let is_e5 = name.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| word == "e5");
    if is_e5 { "query: " } else { "" }
}

/// Runs the model on [`EVERYDAY`], and stores the mean of the embeddings and each one's difference from it.
fn add_everyday_requests(blobs: &mut [Vec<u8>], width: usize) -> Result<()> {
    let model = Model::new(pack(MAGIC, 0, blobs))?;
    let everyday: Vec<Vec<f32>> = EVERYDAY.lines().map(|line| model.embed(line)).collect::<Result<_, _>>()?;
    let mean = |at: usize| everyday.iter().map(|embedding| embedding[at]).sum::<f32>() / everyday.len() as f32;
    let centre: Vec<f32> = (0..width).map(mean).collect();
    blobs[Part::Centre as usize] = bytes(&centre);
    blobs[Part::Everyday as usize] =
        everyday.iter().flat_map(|embedding| crate::centred(embedding, &centre)).map(i8::cast_unsigned).collect();
    Ok(())
}

fn json(path: &Path) -> Result<Value> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is not valid JSON", path.display()))
}

/// Each piece of the vocabulary, with its id and its score.
type Entries = Vec<(String, usize, f32)>;

fn read_tokenizer(tokenizer: &Value) -> Result<(Settings, Entries)> {
    let (kind, specials, entries): (_, _, Option<Entries>) = match &tokenizer["model"]["vocab"] {
        Value::Array(pieces) => {
            let entry =
                |(id, piece): (usize, &Value)| Some((piece[0].as_str()?.to_owned(), id, piece[1].as_f64()? as f32));
            (Kind::Unigram, ["<s>", "</s>", "<unk>"], pieces.iter().enumerate().map(entry).collect())
        }
        Value::Object(pieces) if tokenizer["model"]["continuing_subword_prefix"] == "##" => {
            let entries = pieces.iter().map(|(piece, id)| Some((piece.clone(), id.as_u64()? as usize, 0.0)));
            let lowercase = tokenizer["normalizer"]["lowercase"] == true;
            (Kind::WordPiece { lowercase }, ["[CLS]", "[SEP]", "[UNK]"], entries.collect())
        }
        _ => bail!("only Unigram and WordPiece tokenizers can be run"),
    };
    let entries = entries.context("the vocabulary in tokenizer.json cannot be read")?;
    let id = |name: &str| {
        entries
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
            .with_context(|| format!("it has no token {name}"))
    };
    Ok((Settings { kind, first: id(specials[0])?, last: id(specials[1])?, unknown: id(specials[2])? }, entries))
}

fn charmap(normaliser: &Value) -> Result<Vec<u8>> {
    let mut steps = normaliser["normalizers"].as_array().into_iter().flatten().chain([normaliser]);
    let encoded = steps.find_map(|step| step["precompiled_charsmap"].as_str()).unwrap_or_default();
    Ok(base64::engine::general_purpose::STANDARD.decode(encoded)?)
}

struct Tensors<'a>(SafeTensors<'a>);

impl Tensors<'_> {
    /// The blobs of one layer, in the order of `LayerPart`.
    fn layer(&self, number: usize, width: usize, intermediate: usize) -> Result<Vec<Vec<u8>>> {
        let layer = format!("encoder.layer.{number}");
        let projections = ["query", "key", "value"].map(|name| format!("{layer}.attention.self.{name}"));
        let mut blobs = Vec::new();
        blobs.extend(self.dense(&projections, width, width)?);
        blobs.extend(self.dense(&[format!("{layer}.attention.output.dense")], width, width)?);
        blobs.push(self.norm(&format!("{layer}.attention.output"), width)?);
        blobs.extend(self.dense(&[format!("{layer}.intermediate.dense")], intermediate, width)?);
        blobs.extend(self.dense(&[format!("{layer}.output.dense")], width, intermediate)?);
        blobs.push(self.norm(&format!("{layer}.output"), width)?);
        Ok(blobs)
    }

    /// The vector of each position. Every token has the first token type, so that type's vector is added here, once.
    fn positions(&self, width: usize) -> Result<Vec<f32>> {
        let mut positions = self.floats("embeddings.position_embeddings.weight", MAX_TOKENS * width)?;
        let token_type = self.floats("embeddings.token_type_embeddings.weight", width)?;
        positions.iter_mut().zip(token_type.iter().cycle()).for_each(|(position, value)| *position += value);
        Ok(positions)
    }

    /// The first `count` numbers of a tensor, as bytes.
    fn first(&self, name: &str, count: usize) -> Result<&[[u8; 4]]> {
        let tensor = self.0.tensor(name).or_else(|_| self.0.tensor(&format!("bert.{name}")))?;
        ensure!(tensor.dtype() == Dtype::F32, "the weights must be 32-bit floats, and {name} is {}", tensor.dtype());
        tensor.data().as_chunks().0.get(..count).with_context(|| format!("{name} is smaller than config.json says"))
    }

    fn floats(&self, name: &str, count: usize) -> Result<Vec<f32>> {
        Ok(self.first(name, count)?.iter().copied().map(f32::from_le_bytes).collect())
    }

    /// The rows as bytes, and the scale of each.
    fn matrix(&self, name: &str, rows: usize, length: usize) -> Result<(Vec<u8>, Vec<f32>)> {
        let (mut all, mut scales) = (Vec::with_capacity(rows * length), Vec::with_capacity(rows));
        for row in self.first(name, rows * length)?.chunks_exact(length) {
            let (values, scale) = quantise(&row.iter().copied().map(f32::from_le_bytes).collect::<Vec<_>>());
            all.extend(bytemuck::cast_slice::<i8, u8>(&values));
            scales.push(scale);
        }
        Ok((all, scales))
    }

    /// Layers with the same input become one: their weights, and their scales followed by their biases.
    fn dense(&self, names: &[String], rows: usize, length: usize) -> Result<[Vec<u8>; 2]> {
        let (mut weights, mut scales, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let matrix = self.matrix(&format!("{name}.weight"), rows, length)?;
            weights.extend(matrix.0);
            scales.extend(matrix.1);
            biases.extend(self.floats(&format!("{name}.bias"), rows)?);
        }
        Ok([weights, bytes(&[scales, biases].concat())])
    }

    fn norm(&self, owner: &str, width: usize) -> Result<Vec<u8>> {
        let part = |part: &str| self.floats(&format!("{owner}.LayerNorm.{part}"), width);
        Ok(bytes(&[part("weight")?, part("bias")?].concat()))
    }
}

/// The row as 8-bit integers, and the scale that turns them back.
pub(crate) fn quantise(row: &[f32]) -> (Vec<i8>, f32) {
    let scale = row.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / 127.0;
    (row.iter().map(|&value| (value / scale + 0.5f32.copysign(value)) as i8).collect(), scale)
}

fn bytes(floats: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(floats).to_vec()
}
