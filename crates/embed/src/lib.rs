//! A BERT sentence encoder that starts in a millisecond: its vocabulary and 8-bit weights are mapped, never loaded.
//!
//! It knows nothing of rules or of the user's folders, and never uses the network.

mod convert;
mod encoder;
mod kernel;
mod tokenizer;
mod vocabulary;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
pub use convert::{EVERYDAY, SOURCE_FILES, convert};
use serde::{Deserialize, Serialize};
use twiceshy_core::blobs::{Blobs, Damaged};

const MAGIC: &[u8; 8] = b"twshyem1";
/// Longer texts are cut here, because each token costs time and a prompt names its topic early.
pub const MAX_TOKENS: usize = 64;

/// The blobs of a converted model, in the order of the file. The blobs of the layers start at `FirstLayer`.
enum Part {
    Shape,
    Centre,
    Everyday,
    Charmap,
    Slots,
    Pieces,
    Words,
    WordScales,
    Positions,
    Norm,
    FirstLayer,
}

/// The blobs of one layer, in the order of the file. `Factors` are the scales and biases of the weights before them.
enum LayerPart {
    ProjectionWeights,
    ProjectionFactors,
    AttentionWeights,
    AttentionFactors,
    AttentionNorm,
    IntermediateWeights,
    IntermediateFactors,
    OutputWeights,
    OutputFactors,
    OutputNorm,
}

impl LayerPart {
    const COUNT: usize = Self::OutputNorm as usize + 1;

    fn blob_index(self, layer: usize) -> usize {
        Part::FirstLayer as usize + layer * Self::COUNT + self as usize
    }
}

#[derive(Serialize, Deserialize)]
struct Shape {
    /// Differs between models, so that their vectors are never mixed.
    id: String,
    width: usize,
    heads: usize,
    layers: usize,
    epsilon: f32,
    pools_first_token: bool,
    /// What the model was trained to see before a text.
    prefix: String,
    tokens: tokenizer::Settings,
}

pub struct Model {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    shape: Shape,
}

/// An embedding with one byte for each number. Only its direction has a meaning.
pub type Vector = Vec<i8>;

impl Model {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        // SAFETY: the file is only ever replaced by rename.
        let map = unsafe { memmap2::Mmap::map(&file) }?;
        Self::new(map).ok().with_context(|| format!("{} is damaged, or from another version", path.display()))
    }

    fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Damaged> {
        let shape = Blobs::open(MAGIC, bytes.as_ref())?.get(Part::Shape as usize)?;
        Ok(Self { shape: serde_json::from_slice(shape).map_err(|_| Damaged)?, bytes: Box::new(bytes) })
    }

    pub fn id(&self) -> &str {
        &self.shape.id
    }

    /// Verifies every checksum. Ordinary use skips those of the weights, which would take too long.
    pub fn is_whole(&self) -> bool {
        self.blobs().is_ok_and(|blobs| (0..blobs.count).all(|at| blobs.get(at).is_ok()))
    }

    /// The model's own embedding, of length 1.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, Damaged> {
        let blobs = self.blobs()?;
        let tokens = tokenizer::encode(&self.shape.tokens, &blobs, &self.shape.prefix, text)?;
        Ok(normalised(encoder::run(&self.shape, &blobs, &tokens)?))
    }

    /// The embedding without what all talk about software has in common.
    ///
    /// The cosine of unrelated texts is then near 0, with any model.
    pub fn meaning(&self, text: &str) -> Result<Vector, Damaged> {
        Ok(centred(&self.embed(text)?, floats(self.blobs()?.get(Part::Centre as usize)?)?))
    }

    /// How near a meaning is to everyday requests, such as "commit this": its cosine with the nearest.
    pub fn everydayness(&self, meaning: &[i8]) -> Result<f32, Damaged> {
        let everyday: &[i8] = bytemuck::cast_slice(self.blobs()?.get(Part::Everyday as usize)?);
        Ok(everyday.chunks_exact(self.shape.width).map(|other| cosine(meaning, other)).fold(0.0, f32::max))
    }

    fn blobs(&self) -> Result<Blobs<'_>, Damaged> {
        Blobs::open(MAGIC, (*self.bytes).as_ref())
    }
}

pub fn cosine(a: &[i8], b: &[i8]) -> f32 {
    let dot = |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32;
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0)
}

/// The direction that the vectors have in common. Each counts the same, whatever its length.
pub fn blend(vectors: &[&Vector]) -> Vector {
    let mut sum = vec![0.0; vectors.first().map_or(0, |first| first.len())];
    for vector in vectors {
        let unit = normalised(vector.iter().copied().map(f32::from).collect());
        sum.iter_mut().zip(unit).for_each(|(sum, value)| *sum += value);
    }
    convert::quantise(&sum).0
}

fn centred(embedding: &[f32], centre: &[f32]) -> Vector {
    convert::quantise(&embedding.iter().zip(centre).map(|(value, centre)| value - centre).collect::<Vec<_>>()).0
}

fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}

fn floats(bytes: &[u8]) -> Result<&[f32], Damaged> {
    bytemuck::try_cast_slice(bytes).map_err(|_| Damaged)
}
