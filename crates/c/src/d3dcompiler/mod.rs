//! The interface of `d3dcompiler_47.dll`.

/// Exports functions under their own names.
macro_rules! exports {
    ($(fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        windows_abi! { $(#[unsafe(no_mangle)] fn $name $parameters -> $result $body)* }
    };
}

mod absent;
mod blob;
mod compile;
mod include;
mod parts;
mod reflect;
