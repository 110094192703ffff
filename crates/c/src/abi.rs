//! The two calling conventions. They differ only on x86-64 outside Windows, where libvkd3d-utils has that of Windows
//! and libdxcompiler has the system's own.

/// Gives functions, or a function type, a calling convention.
macro_rules! with_abi {
    ($abi:literal fn($($parameter:ty),* $(,)?) -> $result:ty) => {
        unsafe extern $abi fn($($parameter),*) -> $result
    };
    ($abi:literal $($(#[$meta:meta])* $vis:vis fn $name:ident $(<$generic:ident: $bound:path $(, const $constant:ident: $kind:ty)?>)?
        ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        $(#[$meta])*
        $vis unsafe extern $abi fn $name $(<$generic: $bound $(, const $constant: $kind)?>)? ($($parameters)*) -> $result $body
    )*};
}

macro_rules! native_abi {
    ($($functions:tt)*) => { with_abi! { "system" $($functions)* } };
}

#[cfg(target_arch = "x86_64")]
macro_rules! windows_abi {
    ($($functions:tt)*) => { with_abi! { "win64" $($functions)* } };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! windows_abi {
    ($($functions:tt)*) => { native_abi! { $($functions)* } };
}

/// Defines functions twice, in the modules `windows` and `native`. Each has its own `CONVENTION`.
macro_rules! in_both_conventions {
    ($($functions:tt)*) => {
        pub mod windows {
            use super::*;
            #[allow(dead_code, reason = "not every user asks")]
            const CONVENTION: $crate::abi::Convention = $crate::abi::Convention::Windows;
            windows_abi! { $($functions)* }
        }

        pub mod native {
            use super::*;
            #[allow(dead_code, reason = "not every user asks")]
            const CONVENTION: $crate::abi::Convention = $crate::abi::Convention::Native;
            native_abi! { $($functions)* }
        }
    };
}

/// Makes a table from the names of functions.
macro_rules! methods {
    ($($method:expr),* $(,)?) => { $crate::com::Methods([$($method as *const ()),*]) };
}

/// Makes a table for each [`Convention`] from the names of functions that are in both. With a class before them,
/// it begins with `IUnknown`'s methods.
macro_rules! methods_in_both_conventions {
    ($class:ident: $($method:ident),* $(,)?) => {
        [
            methods_in_both_conventions!(@windows $class: $($method),*),
            methods_in_both_conventions!(@native $class: $($method),*),
        ]
    };
    ($($method:ident),* $(,)?) => {
        [methods![$(windows::$method),*], methods![$(native::$method),*]]
    };
    (@$module:ident $class:ident: $($method:ident),*) => {
        methods![
            $crate::com::$module::query_interface::<$class>,
            $crate::com::$module::add_ref::<$class>,
            $crate::com::$module::release::<$class>,
            $($module::$method),*
        ]
    };
}

#[derive(Clone, Copy)]
pub enum Convention {
    Windows,
    Native,
}

impl Convention {
    pub fn choose<T>(self, [windows, native]: &[T; 2]) -> &T {
        match self {
            Convention::Windows => windows,
            Convention::Native => native,
        }
    }
}
