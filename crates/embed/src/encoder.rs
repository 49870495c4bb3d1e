//! BERT's forward pass. A matrix is a flat list of rows, one for each token.

use twiceshy_core::blobs::{Blobs, Damaged};

use crate::LayerPart::*;
use crate::kernel::{self, ROWS, TOKENS};
use crate::{LayerPart, Part, Shape, floats};

const MAX_THREADS: usize = 4;
/// Fewer tokens than this are not worth a thread.
const MIN_SHARE: usize = 8;

/// The embedding of `tokens`, before it is scaled to length 1.
pub(crate) fn run(shape: &Shape, blobs: &Blobs, tokens: &[usize]) -> Result<Vec<f32>, Damaged> {
    let mut state = input_embeddings(shape, blobs, tokens)?;
    run_layers(shape, blobs, &mut state)?;
    let mut pooled = vec![0.0; shape.width];
    let pooled_rows = if shape.pools_first_token { 1 } else { tokens.len() };
    for row in state.chunks_exact(shape.width).take(pooled_rows) {
        add(&mut pooled, row, 1.0);
    }
    Ok(pooled)
}

/// For each token, the sum of the vectors of its word and its position, normalised.
fn input_embeddings(shape: &Shape, blobs: &Blobs, tokens: &[usize]) -> Result<Vec<f32>, Damaged> {
    let width = shape.width;
    let part = |part: Part| blobs.get_unchecked(part as usize);
    let (words, scales) = (bytemuck::cast_slice::<u8, i8>(part(Part::Words)?), floats(part(Part::WordScales)?)?);
    let mut state = floats(part(Part::Positions)?)?.get(..tokens.len() * width).ok_or(Damaged)?.to_vec();
    for (row, &token) in state.chunks_exact_mut(width).zip(tokens) {
        let (word, scale) = words.chunks_exact(width).nth(token).zip(scales.get(token)).ok_or(Damaged)?;
        row.iter_mut().zip(word).for_each(|(value, &word)| *value += f32::from(word) * scale);
    }
    normalise(&mut state, floats(part(Part::Norm)?)?, shape.epsilon);
    Ok(state)
}

fn run_layers(shape: &Shape, blobs: &Blobs, state: &mut [f32]) -> Result<(), Damaged> {
    let (width, tokens) = (shape.width, state.len() / shape.width);
    // Only attention looks at other tokens, so from one attention to the next each thread works on its own share.
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let share = tokens.div_ceil(cores).next_multiple_of(TOKENS).max(MIN_SHARE);
    let mut workers: Vec<Worker> =
        (0..tokens).step_by(share).map(|first_token| Worker { first_token, ..Worker::default() }).collect();
    let mut projected = Vec::new();
    for layer in 0..=shape.layers {
        let step = |(worker, state): (&mut Worker, &mut [f32])| worker.step(shape, blobs, layer, &projected, state);
        std::thread::scope(|scope| {
            let mut shares = workers.iter_mut().zip(state.chunks_mut(share * width));
            let own = shares.next();
            let others: Vec<_> = shares.map(|share| scope.spawn(|| step(share))).collect();
            own.map_or(Ok(()), step)?;
            others.into_iter().try_for_each(|other| other.join().unwrap_or(Err(Damaged)))
        })?;
        projected.clear();
        workers.iter().for_each(|worker| projected.extend(&worker.wide));
    }
    Ok(())
}

/// One thread's share of the tokens. Its buffers are reused, since fresh memory is slow in a process this short.
#[derive(Default)]
struct Worker {
    first_token: usize,
    /// The output of a step that makes each row longer.
    wide: Vec<f32>,
    /// The output of a step that brings each row back to the model's width.
    narrow: Vec<f32>,
    scratch: Scratch,
}

impl Worker {
    /// Finishes the layer before `layer`, and leaves this one's queries, keys and values in `wide`.
    fn step(
        &mut self,
        shape: &Shape,
        blobs: &Blobs,
        layer: usize,
        projected: &[f32],
        state: &mut [f32],
    ) -> Result<(), Damaged> {
        if let Some(previous) = layer.checked_sub(1) {
            self.finish_layer(shape, blobs, previous, projected, state)?;
        }
        if layer < shape.layers {
            let part = |part: LayerPart| blobs.get_unchecked(part.blob_index(layer));
            self.scratch.dense(part(ProjectionWeights)?, part(ProjectionFactors)?, state, &mut self.wide)?;
        }
        Ok(())
    }

    /// Runs attention and the feed-forward network. `projected` has the queries, keys and values of all tokens.
    fn finish_layer(
        &mut self,
        shape: &Shape,
        blobs: &Blobs,
        layer: usize,
        projected: &[f32],
        state: &mut [f32],
    ) -> Result<(), Damaged> {
        let Self { first_token, wide, narrow, scratch } = self;
        let part = |part: LayerPart| blobs.get_unchecked(part.blob_index(layer));
        let attended = attend(projected, *first_token..*first_token + state.len() / shape.width, shape);
        scratch.dense(part(AttentionWeights)?, part(AttentionFactors)?, &attended, narrow)?;
        add(state, narrow, 1.0);
        normalise(state, floats(part(AttentionNorm)?)?, shape.epsilon);

        scratch.dense(part(IntermediateWeights)?, part(IntermediateFactors)?, state, wide)?;
        wide.iter_mut().for_each(|value| *value = gelu(*value));
        scratch.dense(part(OutputWeights)?, part(OutputFactors)?, wide, narrow)?;
        add(state, narrow, 1.0);
        normalise(state, floats(part(OutputNorm)?)?, shape.epsilon);
        Ok(())
    }
}

/// The input of a dense layer as 16-bit integers, with the scale of each row.
#[derive(Default)]
struct Scratch {
    inputs: Vec<i16>,
    /// Where the inputs begin: at a cache line, so that no load crosses one.
    start: usize,
    scales: Vec<f32>,
}

impl Scratch {
    /// `factors` holds each row's scale and then each row's bias.
    fn dense(&mut self, weights: &[u8], factors: &[u8], input: &[f32], output: &mut Vec<f32>) -> Result<(), Damaged> {
        let (scales, biases) = floats(factors)?.split_at(factors.len() / 8);
        let length = weights.len().checked_div(scales.len()).ok_or(Damaged)?;
        let (tokens, rows) = (input.len() / length, scales.len());
        self.quantise(input, length);
        output.resize(tokens.next_multiple_of(TOKENS) * rows, 0.0);
        for (block, weights) in bytemuck::cast_slice::<u8, i8>(weights).chunks_exact(ROWS * length).enumerate() {
            for (group, inputs) in self.inputs[self.start..].chunks_exact(TOKENS * length).enumerate() {
                for (row, sums) in (block * ROWS..).zip(kernel::tile(weights, inputs)) {
                    for (token, sum) in (group * TOKENS..).zip(sums) {
                        output[token * rows + row] = sum as f32;
                    }
                }
            }
        }
        output.truncate(tokens * rows);
        for (output, input_scale) in output.chunks_exact_mut(rows).zip(&self.scales) {
            output
                .iter_mut()
                .zip(scales)
                .zip(biases)
                .for_each(|((sum, scale), bias)| *sum = *sum * input_scale * scale + bias);
        }
        Ok(())
    }

    fn quantise(&mut self, input: &[f32], length: usize) {
        // The integers are as large as they can be without a sum overflowing.
        let limit = (i32::MAX as usize / (128 * length)).min(i16::MAX as usize - 1) as f32;
        self.scales.clear();
        self.inputs.resize((input.len() / length).next_multiple_of(TOKENS) * length + 31, 0);
        self.start = self.inputs.as_ptr().align_offset(64).min(31);
        for (row, quantised) in input.chunks_exact(length).zip(self.inputs[self.start..].chunks_exact_mut(length)) {
            // Positive floats are ordered as their bits are, and integers compare many at a time.
            let largest = row.iter().map(|value| value.abs().to_bits() as i32).max().unwrap_or(0);
            let factor = limit / f32::from_bits(largest as u32).max(1e-12);
            quantised.iter_mut().zip(row).for_each(|(slot, value)| *slot = (value * factor + ROUNDER).to_bits() as i16);
            self.scales.push(1.0 / factor);
        }
    }
}

/// Self-attention for the tokens in `own`. Each row of `projected` is a token's query, key and value.
fn attend(projected: &[f32], own: std::ops::Range<usize>, &Shape { width, heads, .. }: &Shape) -> Vec<f32> {
    const QUERY: usize = 0;
    const KEY: usize = 1;
    const VALUE: usize = 2;
    let (size, tokens) = (width / heads, projected.len() / (3 * width));
    let of = |token: usize, kind: usize, head: usize| &projected[(3 * token + kind) * width + head * size..][..size];
    let (mut output, mut weights) = (vec![0.0; own.len() * width], vec![0.0; tokens]);
    for head in 0..heads {
        for token in own.clone() {
            for (other, weight) in weights.iter_mut().enumerate() {
                *weight = dot(of(token, QUERY, head), of(other, KEY, head)) / (size as f32).sqrt();
            }
            let largest = weights.iter().copied().fold(f32::MIN, f32::max);
            weights.iter_mut().for_each(|weight| *weight = exp(*weight - largest));
            let total: f32 = weights.iter().sum();
            for (other, weight) in weights.iter().enumerate() {
                add(
                    &mut output[(token - own.start) * width + head * size..][..size],
                    of(other, VALUE, head),
                    weight / total,
                );
            }
        }
    }
    output
}

/// Layer normalisation. `factors` holds the gains and then the biases.
fn normalise(state: &mut [f32], factors: &[f32], epsilon: f32) {
    let (gains, biases) = factors.split_at(factors.len() / 2);
    for row in state.chunks_exact_mut(gains.len()) {
        let mean = row.iter().sum::<f32>() / row.len() as f32;
        row.iter_mut().for_each(|value| *value -= mean);
        let factor = 1.0 / (dot(row, row) / row.len() as f32 + epsilon).sqrt();
        row.iter_mut().zip(gains).zip(biases).for_each(|((value, gain), bias)| *value = *value * factor * gain + bias);
    }
}

fn add(sum: &mut [f32], other: &[f32], factor: f32) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += other * factor);
}

/// Eight running sums, which the compiler may keep in one register. The length is a multiple of eight.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}

/// Adding this leaves the nearest whole number in a float's low bits.
const ROUNDER: f32 = 12_582_912.0;

/// Accurate to five digits. The system's `exp` cannot be vectorised, and is one more library to load at every start.
fn exp(x: f32) -> f32 {
    let power = x.clamp(-80.0, 80.0) * std::f32::consts::LOG2_E;
    let whole = power + ROUNDER;
    let rest = (power - (whole - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0)))));
    series * f32::from_bits(whole.to_bits().wrapping_add(127) << 23)
}

/// GELU's usual `tanh` approximation, written with `exp`.
fn gelu(x: f32) -> f32 {
    x / (1.0 + exp(-1.595_769 * x * (1.0 + 0.044_715 * x * x)))
}
