//! Translates bytecode to SPIR-V with bindings of the caller's choice, as a translation layer does.

use ferrofx::spirv::{self, Binding, BindingMap, Register, RegisterClass, Slot};
use ferrofx::{Options, Source};

fn main() -> Result<(), ferrofx::Error> {
    let source = Source::new("tint.hlsl", include_str!("tint.hlsl"));
    let bytecode = ferrofx::compile(source, &Options::new("ps_5_0")?)?.value;

    let mut map = BindingMap::default();
    let classes = [RegisterClass::Constants, RegisterClass::Resource, RegisterClass::Sampler];
    for (class, binding) in classes.into_iter().zip(0..) {
        map.bindings
            .push(Binding::new(Register { class, space: 0, index: 0 }, Slot { set: 1, binding }));
    }
    let mut options = spirv::Options::default();
    options.bindings = Some(map);

    let module = ferrofx::translate(&bytecode, &options)?;
    println!("{} words", module.words.len());
    for descriptor in &module.descriptors {
        println!(
            "{:?} at set {}, binding {}",
            descriptor.kind, descriptor.slot.set, descriptor.slot.binding
        );
    }
    Ok(())
}
