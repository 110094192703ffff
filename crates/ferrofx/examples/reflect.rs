//! Finds where a shader's resources and constants are, as an engine that binds by name does.

use ferrofx::{Options, Source};

fn main() -> Result<(), ferrofx::Error> {
    let source = Source::new("tint.hlsl", include_str!("tint.hlsl"));
    let shader = ferrofx::reflect(&ferrofx::compile(source, &Options::new("ps_5_0")?)?.value)?;
    for binding in &shader.bindings {
        println!("{} is at {}{}", binding.name, binding.class, binding.register);
    }
    for buffer in &shader.buffers {
        for variable in buffer.variables.iter().filter(|variable| variable.is_used) {
            println!("{}.{} is at byte {}", buffer.name, variable.name, variable.offset);
        }
    }
    Ok(())
}
