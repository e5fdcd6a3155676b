//! Numbers' bits, and the functions of `StrictMath` that the library has in C.

use super::{Natives, strict_math};
use crate::vm::Vm;

type Function = fn(f64) -> f64;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Float" => {
            n.add("floatToRawIntBits", |_: &Vm, value: f32| Ok(value.to_bits()));
            n.add("intBitsToFloat", |_: &Vm, bits: u32| Ok(f32::from_bits(bits)));
        }
        "java/lang/Double" => {
            n.add("doubleToRawLongBits", |_: &Vm, value: f64| Ok(value.to_bits()));
            n.add("longBitsToDouble", |_: &Vm, bits: u64| Ok(f64::from_bits(bits)));
        }
        "java/lang/StrictMath" => {
            let functions: [(_, Function); 14] = [
                ("sin", strict_math::sin),
                ("cos", strict_math::cos),
                ("tan", libm::tan),
                ("asin", libm::asin),
                ("acos", libm::acos),
                ("atan", libm::atan),
                ("log", strict_math::log),
                ("log10", strict_math::log10),
                ("log1p", strict_math::log1p),
                ("expm1", libm::expm1),
                ("sinh", strict_math::sinh),
                ("cosh", strict_math::cosh),
                ("tanh", strict_math::tanh),
                ("sqrt", f64::sqrt),
            ];
            functions.into_iter().for_each(|(name, function)| n.add(name, move |_: &Vm, x: f64| Ok(function(x))));
            n.add("atan2", |_: &Vm, y: f64, x: f64| Ok(strict_math::atan2(y, x)));
            n.add("IEEEremainder", |_: &Vm, x: f64, y: f64| Ok(libm::remainder(x, y)));
        }
        _ => {}
    }
}
