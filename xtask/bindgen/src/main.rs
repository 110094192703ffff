//! `bindgen MODULE DIRECTORY`: the part of the `wasm-bindgen` program that we need, which builds in a fraction of its time.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, directory] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: bindgen MODULE DIRECTORY".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("ferrofx").web(true)?.omit_default_module_path(true);
    bindgen.reset_state_function(true).remove_name_section(true).remove_producers_section(true);
    Ok(bindgen.generate(directory)?)
}
