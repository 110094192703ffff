//! One module with every form of instruction and constant goes through the writer, the reader and the printer.

use crate::*;

const TEXT: &str = include_str!("tests.ll");

fn text(module: &Module) -> String {
    let mut text = String::new();
    assert!(print(module, &|_, _, _| {}, &mut text));
    text
}

fn add_globals(module: &mut Module) -> [Value; 2] {
    let (cells, pair) = (
        module.types.array(TypeId::I32, 2),
        module.types.named_struct("struct.a<b>", &[TypeId::HALF, TypeId::I64]),
    );
    let shared = module.add_global("\x01?shared", cells, 3);
    module.globals[shared].align = Align::new(4);
    let fields = [module.scalar(TypeId::HALF, 0x3c00), module.i64(1 << 63)];
    let floats = [1.5, 0.1, f32::NAN].map(|it| module.f32(it));
    let table = module.types.array(TypeId::FLOAT, 3);
    for (name, contents) in
        [("pair", module.aggregate(pair, &fields)), ("table", module.aggregate(table, &floats))]
    {
        let id = module.add_global(name, module.type_of(contents), 0);
        let global = &mut module.globals[id];
        (global.initializer, global.linkage, global.constant, global.unnamed_addr) =
            (Some(contents), Linkage::Internal, true, true);
    }
    let indices = [shared.into(), module.i32(0), module.i32(1)];
    [shared.into(), module.const_gep(true, &indices).unwrap()]
}

fn sample() -> Module {
    let mut module = Module::dxil(true);
    let [shared, second] = add_globals(&mut module);
    let vector = module.types.vector(TypeId::FLOAT, 2);
    let function =
        module.add_function("main", TypeId::FLOAT, &[TypeId::I32, vector], AttributeFlags::empty());
    let flags = AttributeFlags::NO_UNWIND | AttributeFlags::READ_NONE;
    let callee =
        module.add_function("dx.op.unary.f32", TypeId::FLOAT, &[TypeId::I32, TypeId::FLOAT], flags);
    let mut b = Builder::new(&mut module, function, 0);
    let (entry, [header, exit, never]) = (b.current_block(), [(); 3].map(|()| b.new_block()));
    let ([zero, one, minus], [count, lanes]) =
        ([0, 1, u32::MAX].map(|it| b.i32(it)), [0, 1].map(Value::argument));
    b.body.value_names.insert(count, "count".into());
    b.body.block_names.insert(exit, "the end".into());
    let local = b.alloca(TypeId::I32, Align::new(4));
    b.store(local, minus, Align::new(4));
    b.switch(count, header, &[(minus, never)]);
    b.switch_to(header);
    let counter = b.phi(TypeId::I32, &[]);
    let next = b.binary(BinaryOp::Add, OpFlags::NO_SIGNED_WRAP, counter, one);
    b.set_incoming(counter, &[(zero, entry), (next, header)]);
    let cell = b.gep(false, shared, &[zero, counter]);
    let old = b.atomic_rmw(AtomicOp::UMax, cell, next);
    let pair = b.cmpxchg(second, old, one);
    let is_done = b.extract_value(pair, 1);
    let branch = b.cond_br(is_done, exit, header);
    let hint = [b.metadata.string("dx.controlflow.hints"), b.meta_i32(1)];
    let (kind, node) =
        (b.metadata.kind("dx.controlflow.hints"), b.metadata.self_referring_node(&hint));
    b.attach(branch, kind, node);
    b.switch_to(never);
    b.unreachable();
    b.switch_to(exit);
    let loaded = b.load(local, Align::UNSTATED);
    let (float, lane) =
        (b.cast(CastOp::SiToFp, loaded, TypeId::FLOAT), b.extract_element(lanes, one));
    b.insert_element(lanes, float, zero);
    let quotient = b.binary(BinaryOp::FDiv, OpFlags::FAST, float, lane);
    let is_less = b.compare(Predicate::FOlt, OpFlags::FAST, quotient, lane);
    let chosen = b.select(is_less, quotient, lane);
    let result = b.call(callee, &[one, chosen]);
    b.ret(Some(result));
    b.finish();
    let entry_point = [
        module.metadata.value(function),
        module.metadata.string("a\"b"),
        MetaId::NULL,
        module.meta_i32s(&[8]),
    ];
    let entry_point = module.metadata.node(&entry_point);
    module.metadata.set_named("dx.entryPoints", &[entry_point]);
    module
}

#[test]
fn a_module_prints_as_in_llvm_before_and_after_bitcode() {
    assert_eq!(text(&sample()), TEXT);
    assert_eq!(text(&read(&write(&sample())).unwrap()), TEXT);
}

#[test]
fn declarations_leave_out_the_code() {
    let text = text(&read(&write_declarations(&sample())).unwrap());
    assert!(
        text.contains("declare float @main(i32, <2 x float>)\n") && !text.contains("controlflow"),
        "{text}"
    );
}

#[test]
fn damage_gives_an_error_inside_the_file_or_a_module_that_can_be_used() {
    let bytes = write(&sample());
    for end in (0..bytes.len()).step_by(4) {
        assert!(read(&bytes[..end]).is_err_and(|error| error.offset <= end), "{end}");
    }
    for bit in (0..bytes.len() * 8).step_by(7) {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match read(&damaged) {
            Ok(module) => assert_eq!(
                text(&read(&write(&module)).unwrap()).lines().count(),
                text(&module).lines().count()
            ),
            Err(error) => assert!(error.offset <= bytes.len(), "{error}"),
        }
    }
}

#[test]
fn a_block_must_have_the_length_that_it_claims() {
    const MODULE_WORDS_AT: usize = 8;
    let mut bytes = write(&sample());
    let words = bytes[MODULE_WORDS_AT..].first_chunk_mut().unwrap();
    *words = (u32::from_le_bytes(*words) - 1).to_le_bytes();
    assert!(read(&bytes).unwrap_err().message.contains("length"));
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (depth, is_allowed) in
        [(limits::BITCODE_NESTING - 1, true), (limits::BITCODE_NESTING, false)]
    {
        let mut module = Module::dxil(false);
        let ty = (0..depth).fold(TypeId::I32, |ty, _| module.types.array(ty, 1));
        module.add_global("deep", ty, 0);
        assert_eq!(read(&write(&module)).is_ok(), is_allowed);
    }
}

#[test]
fn an_operand_of_the_wrong_type_is_refused() {
    let mut module = Module::dxil(false);
    let function = module.add_function("f", TypeId::I32, &[], AttributeFlags::empty());
    let mut b = Builder::new(&mut module, function, 1);
    let float = b.f32(1.0);
    b.ret(Some(float));
    b.finish();
    assert!(read(&write(&module)).unwrap_err().message.contains("wrong type"));
}

#[test]
fn structs_of_one_name_and_other_fields_stay_apart() {
    let mut types = Types::default();
    let [first, second, again] =
        [TypeId::I32, TypeId::FLOAT, TypeId::FLOAT].map(|it| types.named_struct("s", &[it]));
    assert_eq!(
        (types.struct_name(first), types.struct_name(second), again),
        (Some("s"), Some("s.0"), second)
    );
}
