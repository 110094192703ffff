//! The back ends, given IR of a width that they cannot write.

use ferrofx_base::{CompileFlags, Profile, Stage};
use ferrofx_ir::*;

#[test]
fn each_back_end_names_the_kind_that_it_lacks() {
    for (kind, op) in
        [(Kind::Int16, Op::FToS), (Kind::Int64, Op::FToU), (Kind::Float16, Op::FConvert)]
    {
        let mut b = Builder::new(BodyKind::Main, Settings::BYTECODE);
        let location = b.builtin(Builtin::DomainLocation);
        b.convert(op, location, kind);
        let mut shader = Shader {
            profile: Profile::new(Stage::Pixel, 5, 0),
            flags: CompileFlags::empty(),
            origin: Origin::Hlsl,
            interface: Interface::default(),
            bodies: vec![b.finish().unwrap()],
            types: Default::default(),
        };
        let mut errors = vec![
            ferrofx_amdgpu::emit(&shader, &Default::default()).unwrap_err(),
            ferrofx_codegen::emit(&shader).unwrap_err(),
        ];
        shader.profile = Profile::new(Stage::Pixel, 3, 0);
        errors.push(ferrofx_codegen::emit(&shader).unwrap_err());
        for error in errors.iter().map(|error| format!("{error:?}")) {
            assert!(error.contains(kind.name()) && error.contains("not implemented"), "{error}");
        }
    }
}
