//! The interface of `d3dcompiler_47.dll`, and where that of `d3dcompiler_43.dll` differs.

/// Exports functions under their own names.
macro_rules! exports {
    ($($vis:vis fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        windows_abi! { $(#[unsafe(no_mangle)] $vis fn $name $parameters -> $result $body)* }
    };
}

mod absent;
mod blob;
mod compile;
mod compress;
mod graph;
mod include;
mod june_2010;
mod linker;
mod parts;
mod reflect;
mod region;
mod system_compiler;
