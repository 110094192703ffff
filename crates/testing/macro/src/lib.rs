//! The `#[test]` attribute of `ferrofx-testing`, which Rust wants in a crate of its own.

use proc_macro::TokenStream;

/// Keeps a function, and adds it to the tests that `ferrofx_testing::main` runs.
#[proc_macro_attribute]
pub fn test(_: TokenStream, mut function: TokenStream) -> TokenStream {
    let tokens = function.clone().into_iter().map(|token| token.to_string());
    let name = tokens.skip_while(|token| token != "fn").nth(1).expect("a test is a function");
    let registration = format!("::ferrofx_testing::register!({name});");
    function.extend(registration.parse::<TokenStream>().expect("these are tokens"));
    function
}
