//! What JavaScript calls, and what is called in it.

use wasm_bindgen::prelude::*;

use crate::{File, Host, Include};

#[wasm_bindgen]
extern "C" {
    /// `Caller` in `web/package/src/instance.ts`. Its methods never throw.
    pub type Caller;
    #[wasm_bindgen(method)]
    fn open(this: &Caller, path: &str, from: &str, is_system: bool) -> Opened;
    #[wasm_bindgen(method)]
    fn receive(this: &Caller, report: &str, code: &[u8]);

    type Opened;
    #[wasm_bindgen(method, getter)]
    fn error(this: &Opened) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Opened) -> String;
    #[wasm_bindgen(method, getter)]
    fn contents(this: &Opened) -> Vec<u8>;
}

impl Host for &Caller {
    fn read(&mut self, include: &Include) -> Result<File, String> {
        let opened = self.open(&include.path, &include.from, include.is_system);
        match opened.error() {
            Some(error) => Err(error),
            None => Ok(File { name: opened.name(), contents: opened.contents() }),
        }
    }
}

/// A panic becomes an exception with its message. Nothing is unwound, so the package then replaces this instance.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

#[wasm_bindgen]
pub fn answer(input: &[u8], request: &str, mut caller: &Caller) {
    let answer = crate::answer(input, request, &mut caller);
    caller.receive(&answer.report.to_string(), &answer.code);
}

#[wasm_bindgen]
pub fn is_bytecode(input: &[u8]) -> bool {
    ferrofx::is_bytecode(input)
}

/// In pages of 64 KB. WebAssembly's memory never shrinks.
#[wasm_bindgen]
pub fn memory_pages() -> usize {
    std::arch::wasm32::memory_size(0)
}
