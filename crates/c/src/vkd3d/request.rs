//! What a call asks for. Whatever the library cannot obey is refused here, before any work.

use super::abi::*;
use super::call::{Failure, Outcome};
use super::parameters::Parameters;

/// The options that are enums or masks, each with its greatest value. Every value up to that is valid.
const GREATEST: [(OptionName, u32); 10] = [
    (OptionName::BufferUav, 1),
    (OptionName::Formatting, 0x3f),
    (OptionName::TypedUav, 1),
    (OptionName::PackMatrixOrder, 3),
    (OptionName::BackwardCompatibility, 7),
    (OptionName::FragmentOrigin, 1),
    (OptionName::Features, 0xf),
    (OptionName::DenormalsOfHalf, 2),
    (OptionName::DenormalsOfFloat, 2),
    (OptionName::DenormalsOfDouble, 2),
];

/// Refuses an option, value, parameter or structure that no version up to 2.0 has.
pub unsafe fn check_names(info: &CompileInfo) -> Outcome {
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let (options, mut chain, parameters) =
        unsafe { (info.options(), info.chain(), Parameters::of(info)) };
    for &[name, value] in options {
        if !(1..=OptionName::DenormalsOfDouble as u32).contains(&name) {
            return Err(Failure::not_implemented(format!("compile option {name}")));
        } else if GREATEST.iter().any(|&(it, greatest)| it as u32 == name && value > greatest) {
            return Err(Failure::argument(format!("compile option {name} cannot be {value:#x}")));
        }
    }
    if let Some(tag) = chain.find(|tag| !TAGS.contains(tag)) {
        return Err(Failure::not_implemented(format!("structure type {tag}")));
    }
    parameters.check_names()
}

/// Refuses a request to change what the code does, where the target has no way to.
pub unsafe fn check_target(info: &CompileInfo) -> Outcome {
    use target_type::{ASM, SPIRV, SPIRV_TEXT, TEXTS};
    // A listing shows its source as it is, so it may be asked for with the chain of any other target.
    if matches!(info.target_type, SPIRV | SPIRV_TEXT | ASM) {
        return Ok(());
    }
    let is_bytecode = !TEXTS.contains(&info.target_type);
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let unobeyed = unsafe {
        [
            ("denormal modes", DENORMAL_OPTIONS.iter().any(|&it| info.option(it) > Some(0))),
            ("shader parameters", is_bytecode && !Parameters::of(info).is_empty()),
            ("varying map", is_bytecode && info.find::<LinkMapInfo>().is_some()),
            ("transform feedback", is_bytecode && info.find::<FeedbackInfo>().is_some()),
        ]
    };
    match unobeyed.iter().find(|it| it.1) {
        Some((what, _)) => Err(Failure::argument(format!("this target type takes no {what}"))),
        None => Ok(()),
    }
}
