//! The functions whose last bit in `libm` is not the one that Java specifies.
//!
//! `StrictMath` is defined by the results of fdlibm 5.3, so each formula here has its coefficients and its order of
//! rounding. `libm` descends from it, but has regrouped these since.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG10_E, PI};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2: (f64, f64) = (f64::from_bits(0x3fe6_2e42_fee0_0000), f64::from_bits(0x3dea_39ef_3579_3c76));
const LOG10_2: (f64, f64) = (f64::from_bits(0x3fd3_4413_509f_6000), f64::from_bits(0x3d59_fef3_11f1_2b36));

/// Of ln((1 + s) / (1 - s)) / s - 2, from s² up.
const LOG_SERIES: [u64; 7] = [
    0x3fe5_5555_5555_5593,
    0x3fd9_9999_9997_fa04,
    0x3fd2_4924_9422_9359,
    0x3fcc_71c5_1d8e_78af,
    0x3fc7_4664_96cb_03de,
    0x3fc3_9a09_d078_c69f,
    0x3fc2_f112_df3e_5244,
];
/// From x³ up.
const SINE_SERIES: [u64; 6] = [
    0xbfc5_5555_5555_5549,
    0x3f81_1111_1110_f8a6,
    0xbf2a_01a0_19c1_61d5,
    0x3ec7_1de3_57b1_fe7d,
    0xbe5a_e5e6_8a2b_9ceb,
    0x3de5_d93a_5acf_d57c,
];
/// From x⁴ up.
const COSINE_SERIES: [u64; 6] = [
    0x3fa5_5555_5555_554c,
    0xbf56_c16c_16c1_5177,
    0x3efa_01a0_19cb_1590,
    0xbe92_7e4f_809c_52ad,
    0x3e21_ee9e_bdb4_b1c4,
    0xbda8_fae9_be88_38d4,
];
/// π/2 as three parts of 33 bits, each with all that is left after it.
const QUARTER_TURN: [(u64, u64); 3] = [
    (0x3ff9_21fb_5440_0000, 0x3dd0_b461_1a62_6331),
    (0x3dd0_b461_1a60_0000, 0x3ba3_198a_2e03_7073),
    (0x3ba3_198a_2e00_0000, 0x397b_839a_2520_49c1),
];
/// The bits of 2/π, after a word of zeros for those before the point.
const QUARTERS_PER_RADIAN: [u64; 21] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
    0xf0cf_bc20_9af4_361d,
];

/// The sign, the exponent and 20 bits. The specified thresholds are on these.
fn top(x: f64) -> i32 {
    (x.to_bits() >> 32) as i32
}

fn with_top(x: f64, top: i32) -> f64 {
    f64::from_bits((top as u64) << 32 | x.to_bits() & 0xffff_ffff)
}

fn polynomial<'a>(x: f64, coefficients: impl DoubleEndedIterator<Item = &'a u64>) -> f64 {
    coefficients.rev().fold(0.0, |sum, &bits| f64::from_bits(bits) + x * sum)
}

/// A positive number's exponent, and the number itself scaled up if it is subnormal.
fn normalized(x: f64) -> (i32, f64) {
    let scale = if x.is_normal() { 0 } else { 54 };
    let x = libm::scalbn(x, scale);
    ((top(x) >> 20) - 1023 - scale, x)
}

pub fn log(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (exponent, x) = normalized(x);
    let fraction = top(x) & 0xf_ffff;
    let past_root_2 = (fraction + 0x9_5f64) & 0x10_0000;
    let f = with_top(x, fraction | (past_root_2 ^ 0x3ff0_0000)) - 1.0;
    let twos = f64::from(exponent + (past_root_2 >> 20));
    let high = twos * LN_2.0;
    let low = twos * LN_2.1;
    if (fraction + 2) & 0xf_ffff < 3 {
        return high - ((f * f * (0.5 - 1.0 / 3.0 * f) - low) - f);
    }
    let ratio = f / (2.0 + f);
    let half_square = 0.5 * f * f;
    let square = ratio * ratio;
    let fourth = (ratio * ratio) * (ratio * ratio);
    let series = square * polynomial(fourth, LOG_SERIES.iter().step_by(2))
        + fourth * polynomial(fourth, LOG_SERIES[1..].iter().step_by(2));
    if (0x6_147a..=0x6_b851).contains(&fraction) {
        high - ((half_square - (ratio * (half_square + series) + low)) - f)
    } else {
        high - ((ratio * (f - series) - low) - f)
    }
}

pub fn log10(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log10(x);
    }
    let (exponent, x) = normalized(x);
    let below_one = i32::from(exponent < 0);
    let twos = f64::from(exponent + below_one);
    twos * LOG10_2.1 + LOG10_E * log(with_top(x, top(x) & 0xf_ffff | (1023 - below_one) << 20)) + twos * LOG10_2.0
}

pub fn log1p(x: f64) -> f64 {
    if !(x > -1.0 && x.is_finite()) || top(x.abs()) < 0x3c90_0000 {
        return libm::log1p(x);
    } else if top(x.abs()) < 0x3e20_0000 {
        return x - x * x * 0.5;
    }
    let needs_no_scaling = top(x.abs()) < if x > 0.0 { 0x3fda_827a } else { 0x3fd2_bec4 };
    let (twos, f, lost, is_tiny) = if needs_no_scaling {
        (0, x, 0.0, false)
    } else {
        let sum = if top(x) < 0x4340_0000 { 1.0 + x } else { x };
        let exponent = normalized(sum).0;
        let fraction = top(sum) & 0xf_ffff;
        let lost = match exponent {
            _ if top(x) >= 0x4340_0000 => 0.0,
            1.. => 1.0 - (sum - x),
            _ => x - (sum - 1.0),
        };
        let past_root_2 = i32::from(fraction >= 0x6_a09e);
        let f = with_top(sum, fraction | (1023 - past_root_2) << 20) - 1.0;
        (exponent + past_root_2, f, lost / sum, fraction == 0 || fraction > 0xf_fffc)
    };
    let high = f64::from(twos) * LN_2.0;
    let low = if twos == 0 { 0.0 } else { f64::from(twos) * LN_2.1 + lost };
    let ratio = f / (2.0 + f);
    let half_square = 0.5 * f * f;
    if is_tiny {
        return high - ((half_square * (1.0 - 2.0 / 3.0 * f) - low) - f);
    }
    let series = ratio * ratio * polynomial(ratio * ratio, LOG_SERIES.iter());
    high - ((half_square - (ratio * (half_square + series) + low)) - f)
}

/// A positive angle as whole quarter turns, and the rest as a sum of two numbers.
fn reduce(angle: f64) -> (u32, f64, f64) {
    if top(angle) <= top(FRAC_PI_4) {
        return (0, angle, 0.0);
    } else if top(angle) > 0x4139_21fb {
        return reduce_huge(angle);
    }
    let quarters = (angle * FRAC_2_PI + 0.5).trunc();
    let [first, later @ ..] = QUARTER_TURN.map(|(a, b)| (quarters * f64::from_bits(a), quarters * f64::from_bits(b)));
    let mut rest = angle - first.0;
    let mut error = first.1;
    // Each further part is taken only if that many bits have cancelled.
    for ((part, after), bits) in later.into_iter().zip([16, 49]) {
        if (top(angle) >> 20) - (top((rest - error).abs()) >> 20) <= bits {
            break;
        }
        (rest, error) = (rest - part, after - ((rest - (rest - part)) - part));
    }
    (quarters as u32, rest - error, (rest - (rest - error)) - error)
}

/// Multiplies by those 192 bits of 2/π that give neither whole turns nor less than matters.
fn reduce_huge(angle: f64) -> (u32, f64, f64) {
    const FRAC_PI_2_REST: f64 = 6.123_233_995_736_766e-17;
    let mantissa = u128::from(angle.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let first_bit = (angle.to_bits() >> 52) as usize + 62 - 1075;
    let product = |word: usize| {
        let pair = &QUARTERS_PER_RADIAN[first_bit / 64 + word..];
        mantissa * ((u128::from(pair[0]) << 64 | u128::from(pair[1])) << (first_bit % 64) >> 64)
    };
    // Quarter turns modulo 4, with 126 bits after the point.
    let turns = (product(0) << 64).wrapping_add(product(1) + (product(2) >> 64));
    let quarters = turns.wrapping_add(1 << 125) >> 126;
    let rest = turns.wrapping_sub(quarters << 126) as i128;
    let [high, low] = [rest as f64, (rest - rest as f64 as i128) as f64].map(|part| libm::scalbn(part, -126));
    let rounded = high * FRAC_PI_2;
    let error = high.mul_add(FRAC_PI_2, -rounded) + (high * FRAC_PI_2_REST + low * FRAC_PI_2);
    (quarters as u32, rounded + error, error - ((rounded + error) - rounded))
}

/// The sine of a positive angle plus some quarter turns.
fn turned_sine(angle: f64, more_quarters: u32) -> f64 {
    if !angle.is_finite() {
        return f64::NAN;
    }
    let (quarters, x, tail) = reduce(angle);
    let quadrant = (quarters + more_quarters) % 4;
    let square = x * x;
    let size = if quadrant % 2 == 1 {
        // A part of x²/2 with few bits is taken from 1 first, which is exact.
        let part = match top(x.abs()) {
            ..0x3fd3_3333 => 0.0,
            0x3fe9_0001.. => 0.28125,
            top => with_top(0.0, top - 0x20_0000),
        };
        (1.0 - part)
            - ((0.5 * square - part) - (square * (square * polynomial(square, COSINE_SERIES.iter())) - x * tail))
    } else {
        let cube = square * x;
        let first = f64::from_bits(SINE_SERIES[0]);
        let series = polynomial(square, SINE_SERIES[1..].iter());
        match quarters {
            _ if top(x.abs()) < 0x3e40_0000 => x,
            0 if tail == 0.0 && angle < 1.0 => x + cube * (first + square * series),
            _ => x - ((square * (0.5 * tail - cube * series) - tail) - cube * first),
        }
    };
    if quadrant < 2 { size } else { -size }
}

pub fn sin(x: f64) -> f64 {
    turned_sine(x.abs(), 0) * x.signum()
}

pub fn cos(x: f64) -> f64 {
    turned_sine(x.abs(), 1)
}

/// Half of eˣ from 22 up, where e⁻ˣ no longer shows. It lasts a little beyond the overflow of eˣ.
fn half_exp(x: f64) -> f64 {
    if top(x) < 0x4086_2e42 { 0.5 * libm::exp(x) } else { 0.5 * libm::exp(0.5 * x) * libm::exp(0.5 * x) }
}

pub fn sinh(x: f64) -> f64 {
    let grown = libm::expm1(x.abs());
    let size = match top(x.abs()) {
        ..0x3e30_0000 => x.abs(),
        0x3e30_0000..0x3ff0_0000 => 0.5 * (2.0 * grown - grown * grown / (grown + 1.0)),
        0x3ff0_0000..0x4036_0000 => f64::midpoint(grown, grown / (grown + 1.0)),
        _ => half_exp(x.abs()),
    };
    size.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    let (x, grown) = (x.abs(), libm::expm1(x.abs()));
    match top(x) {
        ..0x3fd6_2e43 => 1.0 + grown * grown / (2.0 * (1.0 + grown)),
        0x3fd6_2e43..0x4036_0000 => 0.5 * libm::exp(x) + 0.5 / libm::exp(x),
        _ => half_exp(x),
    }
}

pub fn tanh(x: f64) -> f64 {
    let size = match top(x.abs()) {
        ..0x3ff0_0000 => -libm::expm1(-2.0 * x.abs()) / (libm::expm1(-2.0 * x.abs()) + 2.0),
        _ => 1.0 - 2.0 / (libm::expm1(2.0 * x.abs()) + 2.0),
    };
    size.copysign(x)
}

pub fn atan2(y: f64, x: f64) -> f64 {
    const PI_REST: f64 = 1.224_646_799_147_353_2e-16;
    let is_steep = (top(y.abs()) - top(x.abs())) >> 20 > 60 && y.is_finite();
    if is_steep && x < 0.0 { (PI - (FRAC_PI_2 + 0.5 * PI_REST - PI_REST)).copysign(y) } else { libm::atan2(y, x) }
}
