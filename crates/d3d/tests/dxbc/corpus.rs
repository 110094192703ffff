//! Files that Microsoft's compiler made.

use ferrofx_base::DiagnosticPlace;
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::listing::{self, Options};
use ferrofx_d3d::sm4::{self, Opcode, SyncFlags};
use ferrofx_d3d::{CompiledShader, Container, Tag};

const GROUP_BARRIER: &[u8] = include_bytes!("uav-group-barrier.dxbc");

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes
}

fn survives_every_round_trip(name: &str, bytes: &[u8]) {
    let container = Container::read(bytes).unwrap();
    let shader = CompiledShader::read(&container).unwrap();
    assert_eq!(shader.validate(), Ok(()), "{name}");
    assert!(
        written(|out| shader.program.write(out)) == container.find(Tag::CODE).unwrap().data,
        "{name}"
    );
    if let Some(chunk) = container.find(&[Tag::RDEF]) {
        assert!(written(|out| Rdef::read(chunk).unwrap().write(out)) == chunk.data, "{name}");
        assert!(container.write() == bytes, "{name}");
    }
    let exact = Options { hex_literals: true, ..Options::default() };
    let assembled = sm4::assemble(listing::list(bytes, &exact).unwrap().as_bytes()).unwrap();
    let code = |shader: &CompiledShader| listing::list_program(&shader.program, &exact).unwrap();
    assert_eq!(code(&assembled), code(&shader), "{name}");
    assert_eq!((assembled.inputs, assembled.features), (shader.inputs, shader.features), "{name}");
}

#[test]
fn the_corpus_is_read_and_written_back_bit_for_bit() {
    let entries = ferrofx_testing::corpus().join("dxc-bytecode").read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "dxbc")).collect();
    assert_eq!(paths.len(), 133);
    for path in paths {
        survives_every_round_trip(&path.display().to_string(), &std::fs::read(&path).unwrap());
    }
}

#[test]
fn a_group_barrier_is_not_taken_for_saturation() {
    survives_every_round_trip("uav-group-barrier.dxbc", GROUP_BARRIER);
    let program = Container::read(GROUP_BARRIER).unwrap().program().unwrap();
    let sync =
        program.instructions().find(|instruction| instruction.opcode == Opcode::Sync).unwrap();
    assert_eq!(
        (sync.sync_flags(), sync.saturates()),
        (SyncFlags::UAV_GROUP | SyncFlags::THREADS, false)
    );
    assert!(
        listing::list(GROUP_BARRIER, &Options::default()).unwrap().contains("\nsync_ugroup_t\n")
    );
}

#[test]
fn damage_is_reported_at_its_offset() {
    let place = |bytes: &[u8]| Container::read(bytes).unwrap_err().place;
    let mut edited = GROUP_BARRIER.to_vec();
    *edited.last_mut().unwrap() ^= 1;
    assert_eq!(place(&edited), DiagnosticPlace::Offset(4));
    assert_eq!(place(&GROUP_BARRIER[..100]), DiagnosticPlace::Offset(24));
    assert_eq!(place(b"float4 main()"), DiagnosticPlace::Offset(0));

    let first_opcode = Container::read(GROUP_BARRIER).unwrap().find(Tag::CODE).unwrap().offset + 8;
    edited[first_opcode] = 0xff;
    let error = Container::read_ignoring_checksum(&edited).unwrap().program().unwrap_err();
    assert_eq!(
        (error.place, error.message.as_str()),
        (DiagnosticPlace::Offset(first_opcode), "unknown opcode 255")
    );
}

#[test]
fn any_one_damaged_byte_gives_a_listing_or_a_located_error() {
    for (at, value) in (32..GROUP_BARRIER.len()).flat_map(|at| [(at, 0), (at, 0x83)]) {
        let mut edited = GROUP_BARRIER.to_vec();
        edited[at] = value;
        let outcome = Container::read_ignoring_checksum(&edited).and_then(|container| {
            listing::list(&container.write(), &Options::default())?;
            CompiledShader::read(&container)?.validate()
        });
        if let Err(error) = outcome {
            assert!(matches!(error.place, DiagnosticPlace::Offset(_)), "{error:?}");
        }
    }
}
