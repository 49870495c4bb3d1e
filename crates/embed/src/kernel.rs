//! The inner product that takes nearly all of the time.
//!
//! It multiplies 8-bit weights by 16-bit inputs, for two rows and four tokens at once.

pub(crate) const ROWS: usize = 2;
pub(crate) const TOKENS: usize = 4;
/// A row's length is a multiple of this.
pub(crate) const STEP: usize = 16;

type Tile = [[i32; TOKENS]; ROWS];

/// `weights` holds `ROWS` rows and `inputs` holds `TOKENS` rows, all of one length.
pub(crate) fn tile(weights: &[i8], inputs: &[i16]) -> Tile {
    let length = weights.len() / ROWS;
    assert!(length.is_multiple_of(STEP) && inputs.len() == TOKENS * length);
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, and the lengths are as checked above.
        return unsafe { avx2(weights, inputs, length) };
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("neon") {
        // SAFETY: the processor has NEON, and the lengths are as checked above.
        return unsafe { neon(weights, inputs, length) };
    }
    portable(weights, inputs, length)
}

fn portable(weights: &[i8], inputs: &[i16], length: usize) -> Tile {
    let dot = |row: usize, token: usize| {
        let pairs = weights[row * length..][..length].iter().zip(&inputs[token * length..][..length]);
        pairs.map(|(&weight, &input)| i32::from(weight) * i32::from(input)).sum()
    };
    std::array::from_fn(|row| std::array::from_fn(|token| dot(row, token)))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn avx2(weights: &[i8], inputs: &[i16], length: usize) -> Tile {
    use std::arch::x86_64::*;
    let mut sums = [[_mm256_setzero_si256(); TOKENS]; ROWS];
    for at in (0..length).step_by(STEP) {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `at + STEP` is at most `length`.
            let weight =
                _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(weights.as_ptr().add(row * length + at).cast()) });
            for (token, sum) in sums.iter_mut().enumerate() {
                // SAFETY: as above.
                let input = unsafe { _mm256_loadu_si256(inputs.as_ptr().add(token * length + at).cast()) };
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(weight, input));
            }
        }
    }
    let mut tile = [[0; TOKENS]; ROWS];
    for (row, [a, b, c, d]) in tile.iter_mut().zip(sums) {
        let halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
        let totals = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves));
        // SAFETY: a row of the tile is 128 bits.
        unsafe { _mm_storeu_si128(row.as_mut_ptr().cast(), totals) };
    }
    tile
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
unsafe fn neon(weights: &[i8], inputs: &[i16], length: usize) -> Tile {
    use std::arch::aarch64::*;
    let mut sums = [[vdupq_n_s32(0); TOKENS]; ROWS];
    for at in (0..length).step_by(STEP / 2) {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `at + STEP / 2` is at most `length`.
            let weight = vmovl_s8(unsafe { vld1_s8(weights.as_ptr().add(row * length + at)) });
            for (token, sum) in sums.iter_mut().enumerate() {
                // SAFETY: as above.
                let input = unsafe { vld1q_s16(inputs.as_ptr().add(token * length + at)) };
                *sum = vmlal_high_s16(vmlal_s16(*sum, vget_low_s16(weight), vget_low_s16(input)), weight, input);
            }
        }
    }
    sums.map(|row| row.map(|sum| vaddvq_s32(sum)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_processor_agrees_with_plain_arithmetic() {
        for length in [STEP, 384, 1536] {
            let weights: Vec<i8> = (0..ROWS * length).map(|at| (at * 37 + at / 7) as i8).collect();
            let inputs: Vec<i16> = (0..TOKENS * length).map(|at| (at * 7919 % 16001) as i16 - 8000).collect();
            assert_eq!(tile(&weights, &inputs), portable(&weights, &inputs, length));
        }
    }
}
