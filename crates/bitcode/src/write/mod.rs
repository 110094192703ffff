//! Writes a module as bitcode, with its blocks in the order that LLVM 3.7 gives them.

mod abbreviations;
mod function;
mod numbering;
mod stream;
mod tables;

use crate::Module;
use crate::codes::{MAGIC, MODULE_VERSION, block, module};
use abbreviations::Shared;
use numbering::Numbering;
use stream::Stream;

/// The module's bitcode, a whole number of 32-bit words long.
pub fn write(module: &Module) -> Vec<u8> {
    write_module(module, true)
}

/// As [`write`], but every function is only declared: the form that reflection data takes.
pub fn write_declarations(module: &Module) -> Vec<u8> {
    write_module(module, false)
}

fn write_module(module: &Module, with_bodies: bool) -> Vec<u8> {
    const TYPICAL_TABLE_BYTES: usize = 2048;
    const TYPICAL_INST_BYTES: usize = 10;
    let bodies = module
        .functions
        .enumerate()
        .filter_map(|(id, function)| Some((id, function.body.as_ref()?)));
    let bodies: Vec<_> = bodies.filter(|_| with_bodies).collect();
    let insts: usize = bodies.iter().map(|(_, body)| body.insts.len()).sum();
    let mut stream = Stream::with_capacity(TYPICAL_TABLE_BYTES + TYPICAL_INST_BYTES * insts);
    let numbering = Numbering::new(module, with_bodies);
    let shared = Shared::new(numbering.type_width());

    stream.fixed(MAGIC, 32);
    stream.enter(block::MODULE, 3);
    stream.record(module::VERSION, &[MODULE_VERSION]);
    shared.define(&mut stream);
    tables::write(&mut stream, module, &numbering, &shared, with_bodies);
    for (id, body) in bodies {
        function::write(&mut stream, module, &numbering, &shared, id, body);
    }
    stream.exit();
    stream.finish()
}
