//! The interface of `d3dcompiler_47.dll`.

/// Gives functions, or a function type, the calling convention of Windows. On x86-64 that is so on
/// every system, as it does for libvkd3d-utils.
#[cfg(target_arch = "x86_64")]
macro_rules! windows_abi {
    (fn($($parameter:ty),*) -> $result:ty) => {
        unsafe extern "win64" fn($($parameter),*) -> $result
    };
    ($($(#[$meta:meta])* $vis:vis fn $name:ident $(<$generic:ident: $bound:path>)?
        ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        $(#[$meta])*
        $vis unsafe extern "win64" fn $name $(<$generic: $bound>)? ($($parameters)*) -> $result $body
    )*};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! windows_abi {
    (fn($($parameter:ty),*) -> $result:ty) => {
        unsafe extern "system" fn($($parameter),*) -> $result
    };
    ($($(#[$meta:meta])* $vis:vis fn $name:ident $(<$generic:ident: $bound:path>)?
        ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        $(#[$meta])*
        $vis unsafe extern "system" fn $name $(<$generic: $bound>)? ($($parameters)*) -> $result $body
    )*};
}

/// Exports functions under their own names.
macro_rules! exports {
    ($(fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        windows_abi! { $(#[unsafe(no_mangle)] fn $name $parameters -> $result $body)* }
    };
}

mod absent;
mod blob;
mod com;
mod compile;
mod include;
mod parts;
mod reflect;
