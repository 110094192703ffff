//! The interface of `dxcompiler.dll` and `libdxcompiler.so`.
//!
//! Everything here has the system's own calling convention and `wchar_t`. What the arguments mean is in
//! `ferrofx::dxc`.

/// Makes a table of `IUnknown`'s methods for a class, or for its tear-off, and then the named ones.
macro_rules! interface {
    (TearOff<$class:ty>: $($method:expr),* $(,)?) => {
        methods![
            $crate::dxcompiler::foreign::query_owner::<$class>,
            $crate::com::native::add_ref::<$crate::com::TearOff<$class>>,
            $crate::com::native::release::<$crate::com::TearOff<$class>>,
            $($method),*
        ]
    };
    ($class:ty: $($method:expr),* $(,)?) => {
        methods![
            $crate::com::native::query_interface::<$class>,
            $crate::com::native::add_ref::<$class>,
            $crate::com::native::release::<$class>,
            $($method),*
        ]
    };
}

mod arguments;
mod blob;
mod compiler;
mod container;
mod foreign;
mod linker;
mod pdb;
mod result;
mod text;
mod utils;
mod validator;
mod version;

use std::io::Write;

use self::foreign::{Interface, Out, Reference};
use crate::com::*;

const REGDB_E_CLASSNOTREG: HResult = 0x8004_0154_u32 as i32;

#[rustfmt::skip]
const CLASSES: [(Guid, fn() -> Reference); 8] = [
    (Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0), compiler::create),
    (Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c), utils::create),
    (Guid::new(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d), || arguments::create(Vec::new())),
    (Guid::new(0x8ca3e215_f728_4cf3_8cdd_88af917587a1), validator::create),
    (Guid::new(0xb9f54489_55b8_400c_ba3a_1675e4728b91), container::create_reflection),
    (Guid::new(0x94134294_411f_4574_b4d0_8741e25240d2), container::create_builder),
    (Guid::new(0xef6a8087_b0ea_4d56_9e45_d07e1a8b7806), linker::create),
    (Guid::new(0x54621dfb_f2ce_457e_ae8c_ec355faeec7c), pdb::create),
];

const ABSENT_CLASSES: [(Guid, &str); 6] = [
    (Guid::new(0xd728db68_f903_4f80_94cd_dccf76ec7151), "IDxcAssembler"),
    (Guid::new(0xae2cd79f_cc22_453f_9b6b_b124e7a5204c), "IDxcOptimizer"),
    (Guid::new(0xcd1f6b73_2ab0_484d_8edc_ebe7a43ca09f), "IDiaDataSource"),
    (Guid::new(0x3047833c_d1c0_4b8e_9d40_102878605985), "IDxcIntelliSense"),
    (Guid::new(0xb489b951_e07f_40b3_968d_93e124734da4), "IDxcRewriter"),
    (Guid::new(0x76bb3c85_006d_4b72_9e10_63cd97df57f0), "IDxcDxrFallbackCompiler"),
];

/// For a call that has no result to carry a message. Standard error is the only place left to name what is missing.
fn name_as_missing(what: &str) {
    let _ = writeln!(std::io::stderr(), "ferrofx: not implemented: {what}");
}

native_abi! {
    #[unsafe(no_mangle)]
    fn DxcCreateInstance(class: Option<&Guid>, interface: Option<&Guid>, out: Out) -> HResult {
        let make = || {
            let class = *class.ok_or(E_POINTER)?;
            if let Some((_, name)) = ABSENT_CLASSES.iter().find(|absent| absent.0 == class) {
                name_as_missing(name);
            }
            let (_, create) = CLASSES.iter().find(|known| known.0 == class).ok_or(REGDB_E_CLASSNOTREG)?;
            create().query(interface)
        };
        // SAFETY: `out` is null or the caller's place for an object.
        unsafe { out.give(make) }
    }

    /// Every object frees its own memory, so a caller cannot tell that its allocator goes unused.
    #[unsafe(no_mangle)]
    fn DxcCreateInstance2(
        _allocator: Option<Interface>, class: Option<&Guid>, interface: Option<&Guid>, out: Out,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe { DxcCreateInstance(class, interface, out) }
    }
}
