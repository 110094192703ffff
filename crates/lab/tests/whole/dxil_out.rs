//! Our DXIL, read back, gives the values of the IR that it was made from.

use ferrofx::{CompileFlags, Options};
use ferrofx_lab::compare::{self, Effort, Verdict};
use ferrofx_lab::jobs::Job;
use ferrofx_lab::on_small_stack;

use crate::root;

/// A shader's first line has its profile, and then `16` if it has 16-bit types.
#[test]
fn each_shader_keeps_its_values() {
    let text = std::fs::read_to_string(root().join("tests/dxil/values.hlsl")).unwrap();
    for source in text.split("// ----\n") {
        let head = Vec::from_iter(source.lines().next().unwrap().split(' '));
        let mut options = Options::new(head[1]).unwrap();
        options.flags.set(CompileFlags::ENABLE_16BIT_TYPES, head.ends_with(&["16"]));
        let mut job = Job::new("values.hlsl", source, options);
        let verdict = on_small_stack(|| compare::with_its_ir(&mut job, Effort::THOROUGH));
        assert_eq!(verdict, Ok(Verdict::Same), "{source}");
    }
}
