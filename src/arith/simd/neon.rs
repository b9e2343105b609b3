//! NEON. A vector is two registers, so that kernels keep their shape and fill all 32.

use super::Simd;
use fearless_simd::Neon;
use std::arch::aarch64::*;

type Vector = [uint32x4_t; 2];
type Wide = [uint64x2_t; 4];

impl Simd for Neon {
    const LANES: usize = 8;
    type Vector = Vector;
    type Wide = Wide;

    intrinsics! { Neon;
        fn splat(x: u32) -> Vector { [vdupq_n_u32(x); 2] }
        fn add(a: Vector, b: Vector) -> Vector { [vaddq_u32(a[0], b[0]), vaddq_u32(a[1], b[1])] }
        fn sub(a: Vector, b: Vector) -> Vector { [vsubq_u32(a[0], b[0]), vsubq_u32(a[1], b[1])] }
        fn xor(a: Vector, b: Vector) -> Vector { [veorq_u32(a[0], b[0]), veorq_u32(a[1], b[1])] }
        fn min(a: Vector, b: Vector) -> Vector { [vminq_u32(a[0], b[0]), vminq_u32(a[1], b[1])] }
        fn mul_low(a: Vector, b: Vector) -> Vector { [vmulq_u32(a[0], b[0]), vmulq_u32(a[1], b[1])] }
        fn dot_halves(a: Vector, b: Vector) -> Vector {
            let half = |a, b| {
                let a = vreinterpretq_s16_u32(a);
                let b = vreinterpretq_s16_u32(b);
                vreinterpretq_u32_s32(vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)))
            };
            [half(a[0], b[0]), half(a[1], b[1])]
        }
        fn interleave(a: Vector, b: Vector) -> [Vector; 2] {
            [[vzip1q_u32(a[0], b[0]), vzip2q_u32(a[0], b[0])], [vzip1q_u32(a[1], b[1]), vzip2q_u32(a[1], b[1])]]
        }
        fn mul_wide(a: Vector, b: Vector) -> Wide {
            let low = |a, b| vmull_u32(vget_low_u32(a), vget_low_u32(b));
            [low(a[0], b[0]), vmull_high_u32(a[0], b[0]), low(a[1], b[1]), vmull_high_u32(a[1], b[1])]
        }
        fn mul_wide_signed(a: Vector, b: Vector) -> Wide {
            let signed = |x| vreinterpretq_s32_u32(x);
            let low = |a, b| vreinterpretq_u64_s64(vmull_s32(vget_low_s32(signed(a)), vget_low_s32(signed(b))));
            let high = |a, b| vreinterpretq_u64_s64(vmull_high_s32(signed(a), signed(b)));
            [low(a[0], b[0]), high(a[0], b[0]), low(a[1], b[1]), high(a[1], b[1])]
        }
        fn add_wide(a: Wide, b: Wide) -> Wide {
            [vaddq_u64(a[0], b[0]), vaddq_u64(a[1], b[1]), vaddq_u64(a[2], b[2]), vaddq_u64(a[3], b[3])]
        }
        fn high(a: Wide) -> Vector {
            let odd = |a, b| vuzp2q_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b));
            [odd(a[0], a[1]), odd(a[2], a[3])]
        }
        fn low(a: Wide) -> Vector {
            let even = |a, b| vuzp1q_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b));
            [even(a[0], a[1]), even(a[2], a[3])]
        }
        fn fold(a: Wide, factor: u32) -> Wide {
            let quarter = |x| {
                let high = vmull_n_s32(vreinterpret_s32_u32(vshrn_n_u64::<32>(x)), factor as i32);
                vaddw_u32(vreinterpretq_u64_s64(high), vmovn_u64(x))
            };
            [quarter(a[0]), quarter(a[1]), quarter(a[2]), quarter(a[3])]
        }
    }
}
