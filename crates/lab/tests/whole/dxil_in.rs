//! Reading DXIL: our own, and modules built here in forms that only other compilers write.

use ferrofx::{MessageKind, Options};
use ferrofx_bitcode::{
    Align, AttributeFlags, BinaryOp, BlockId, Builder, CastOp, FunctionId, Module, OpFlags,
    Predicate, TypeId, Value,
};
use ferrofx_d3d::dxil::{self, Operation};
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::Builtin;
use ferrofx_ir::interpret::{self, BoundRegister, Request, Word, World};
use ferrofx_lab::compare::{self, Effort, Verdict};
use ferrofx_lab::jobs::{COMPILER, Job};
use ferrofx_lab::{on_small_stack, stages};

const THREADS: u32 = 4;

/// Memory holds zeros, and each id is the thread's number.
struct Zeros;

impl World for Zeros {
    fn initial(&self, _: &Word, _: bool) -> u32 {
        0
    }

    fn builtin(&self, thread: u32, _: Builtin) -> [u32; 4] {
        [thread, 0, 0, 0]
    }

    fn answer(&self, _: &Request) -> [u32; 4] {
        [0; 4]
    }
}

fn job(profile: &str, text: &str) -> Job {
    Job::new("a.hlsl", text, Options::new(profile).unwrap())
}

/// A compute shader whose `body` sets the `result` of thread `id`.
fn compute(body: &str) -> Vec<u8> {
    let text = format!(
        "RWByteAddressBuffer results[2] : register(u0);
        [numthreads({THREADS}, 1, 1)] void main(uint id : SV_GroupIndex) {{
            uint result = 0; {body} results[0].Store(4 * id, result);
        }}"
    );
    job("cs_6_0", &text).compile().unwrap()
}

/// The first words of the buffer at `u{register}`, once the SPIR-V has been made too.
fn results(container: &[u8], register: u32) -> Vec<Option<u32>> {
    ferrofx::translate(container, &Default::default()).unwrap();
    let outcome = interpret::run(&stages::lift(container).unwrap(), &Zeros, THREADS, 1 << 20);
    let (binding, written) = (BoundRegister('u', 0, register), outcome.unwrap().written);
    Vec::from_iter((0..THREADS).map(|index| written.get(&Word::Memory { binding, index }).copied()))
}

fn refusal(container: &[u8]) -> String {
    stages::lift(container).map(drop).unwrap_err().to_string()
}

/// Writes the entry point of a module like that of [`compute`].
struct Code<'m> {
    b: Builder<'m>,
    id: Value,
}

fn built(write: impl FnOnce(&mut Code<'_>)) -> Vec<u8> {
    let template = compute("result = id;");
    let part = Container::read(&template).unwrap().find(&[Tag::DXIL]).unwrap();
    let (mut module, description) = dxil::read_module(part).unwrap();
    let id = module.i32(0);
    let mut code =
        Code { b: Builder::new(&mut module, description.entries[0].function.unwrap(), 0), id };
    code.id = code.call(Operation::FlattenedThreadIdInGroup, &[]);
    write(&mut code);
    code.b.ret(None);
    code.b.finish();
    let mut program = Vec::new();
    dxil::write_program(&description, &ferrofx_bitcode::write(&module), &mut program);
    ferrofx::container::from_chunks([ferrofx::container::Chunk { tag: Tag::DXIL, data: &program }])
}

fn add_function(module: &mut Module, write: impl FnOnce(&mut Builder<'_>)) -> FunctionId {
    let function = module.add_function("f", TypeId::I32, &[TypeId::I32], AttributeFlags::empty());
    let mut b = Builder::new(module, function, 0);
    write(&mut b);
    b.finish();
    function
}

impl Code<'_> {
    fn call(&mut self, operation: Operation, arguments: &[Value]) -> Value {
        let name = format!("dx.op.{}", operation.info().class.info().name);
        let callee =
            self.b.functions.enumerate().find(|it| it.1.name.starts_with(&name)).unwrap().0;
        let code = self.b.i32(operation as u32);
        self.b.call(callee, &[&[code], arguments].concat())
    }

    fn with(&mut self, op: BinaryOp, value: Value, constant: u64) -> Value {
        let ty = self.b.ty(value);
        let constant = self.b.int(ty, constant);
        self.b.binary(op, OpFlags::empty(), value, constant)
    }

    fn test(&mut self, predicate: Predicate, value: Value, constant: u64) -> Value {
        let ty = self.b.ty(value);
        let constant = self.b.int(ty, constant);
        self.b.compare(predicate, OpFlags::empty(), value, constant)
    }

    fn handle(&mut self, register: u32) -> Value {
        let arguments = [self.b.i8(1), self.b.i32(0), self.b.i32(register), self.b.i1(false)];
        self.call(Operation::CreateHandle, &arguments)
    }

    fn store_to(&mut self, handle: Value, value: Value) {
        let (byte, none) = (self.with(BinaryOp::Shl, self.id, 2), self.b.undef(TypeId::I32));
        let arguments = [handle, byte, none, value, none, none, none, self.b.i8(1)];
        self.call(Operation::BufferStore, &arguments);
    }

    fn store(&mut self, value: Value) {
        let handle = self.handle(0);
        self.store_to(handle, value);
    }

    fn blocks<const N: usize>(&mut self) -> [BlockId; N] {
        [(); N].map(|()| self.b.new_block())
    }
}

#[test]
fn wave_operations_keep_their_threads() {
    for (body, expected) in [
        // Threads that leave in one iteration run the block before a `break` together, and all meet after the loop.
        (
            "for (uint i = 0;; i++) if (i == id / 2) { result = WaveActiveSum(id); break; }
            result += 100 * WaveActiveSum(1);",
            [401, 401, 405, 405],
        ),
        ("[loop] for (uint i = 0; i < id; i++) result += WaveActiveSum(1);", [0, 3, 5, 6]),
        ("if (id == 0 || WavePrefixSum(1) == 2) result = WaveActiveSum(id + 10);", [23, 0, 0, 23]),
        (
            "[loop] for (uint i = 0; i <= id / 3 + 1; i++) {
                switch (id) { case 0: continue; case 1: result += 100; break; default: break; }
                result += WaveActiveBitOr(1 << id);
            }",
            [0, 228, 28, 36],
        ),
    ] {
        assert_eq!(results(&compute(body), 0), expected.map(Some), "{body}");
    }
}

#[test]
fn each_stage_computes_what_its_source_does() {
    const PATCH: &str = "struct V { float4 p : SV_Position; float2 t[2] : T; };
        struct P { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; };";
    for (profile, text) in [
        ("ps_6_0", "Texture2D t[] : register(t3, space1); SamplerState s; min16int n; double d;
            float4 main(float2 uv[3] : T, uint i : I) : SV_Target {
                static const float k[] = { 1, 2, 4, 8, 16 };
                return t[NonUniformResourceIndex(i)].Sample(s, uv[i % 3]) * k[i] + (n >> 1) + (d > 0);
            }".into()),
        ("hs_6_0", format!("{PATCH} P patch(OutputPatch<V, 3> v) {{ P p = {{ v[0].p.xyz, v[2].t[1].y }}; return p; }}
            [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]
            [patchconstantfunc(\"patch\")] V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) {{ return v[2 - i]; }}")),
        ("ds_6_0", format!("{PATCH} [domain(\"tri\")] float4 main(OutputPatch<V, 3> v, P p, float3 at : SV_DomainLocation)
            : SV_Position {{ return v[1].p * at.y + p.e[2]; }}")),
        ("gs_6_0", format!("{PATCH} [maxvertexcount(3)] void main(line V v[2], inout PointStream<V> s) {{
            s.Append(v[1]); s.RestartStrip(); s.Append(v[0]); }}")),
        ("ms_6_5", format!("{PATCH} struct D {{ float4 p; uint n; }}; [outputtopology(\"line\")] [numthreads(2, 1, 1)]
            void main(uint i : SV_GroupIndex, in payload D d, out vertices V v[2], out indices uint2 l[1]) {{
                SetMeshOutputCounts(2, 1); v[i].p = d.p; v[i].t[1] = i; l[0] = uint2(d.n, 1); }}")),
        ("as_6_5", "struct D { uint a[2]; }; groupshared D d; [numthreads(2, 1, 1)]
            void main(uint i : SV_GroupIndex) { d.a[i] = i + 5; GroupMemoryBarrierWithGroupSync(); DispatchMesh(1, 2, 3, d); }".into()),
        ("cs_6_6", "RaytracingAccelerationStructure s; RWByteAddressBuffer b; RayDesc r; groupshared uint64_t g;
            [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
                RayQuery<RAY_FLAG_CULL_OPAQUE> q; q.TraceRayInline(s, 1, 255, r);
                while (q.Proceed()) if (q.CandidateInstanceID() > 1) q.CommitNonOpaqueTriangleHit();
                g = 0; GroupMemoryBarrierWithGroupSync(); InterlockedAdd(g, uint64_t(i + 3) << 31); GroupMemoryBarrierWithGroupSync();
                b.Store<uint64_t>(16 * i, g + firstbithigh(g)); b.Store<float>(16 * i + 8, q.CommittedRayT());
            }".into()),
    ] {
        assert_eq!(compare::with_its_ir(&mut job(profile, &text), Effort::QUICK), Ok(Verdict::Same), "{profile}");
    }
}

#[test]
fn a_primitives_semantic_overrides_its_members_and_a_patch_has_a_length() {
    let text = "struct V { float2 a : A; float b : B; };
        [maxvertexcount(1)] void main(point V v[1], point V w[1] : W3, inout PointStream<V> s) { s.Append(w[0]); }";
    let inputs = stages::lift(&job("gs_6_0", text).compile().unwrap()).unwrap().interface.inputs;
    let semantics = inputs.iter().map(|it| (&*it.semantic, it.semantic_index));
    assert_eq!(Vec::from_iter(semantics), [("A", 0), ("B", 0), ("W", 3), ("W", 4)]);

    let text = "struct V { float a : A; }; [domain(\"tri\")]
        float4 main(OutputPatch<V, 5> v, float e[3] : SV_TessFactor, float i : SV_InsideTessFactor) : SV_Position { return v.Length; }";
    let shader = stages::lift(&job("ds_6_0", text).compile().unwrap()).unwrap();
    let written = interpret::run(&shader, &Zeros, 1, 100).unwrap().written;
    assert_eq!(Vec::from_iter(written.into_values()), [5f32.to_bits(); 4]);
}

#[test]
fn arguments_go_from_right_to_left_as_in_dxc() {
    const COUNTER: &str = "struct C {
        uint n;
        uint next() { return ++n; }
        uint pair(uint a, uint b) { return 10 * a + b; }
        static uint2 both(uint a, uint b) { return uint2(a, b); }
    } c; c.n = 0;";
    for (body, expected) in [
        ("result = c.pair(c.next(), c.next());", 21),
        ("result = C::both(c.next(), c.next()).x;", 2),
        ("result = mad(c.next(), 10, c.next());", 21),
        ("result = dot(c.next() * uint2(100, 0), c.next().xx + 5);", 1200),
        ("results[0].Store(16 * c.next(), c.next()); result = results[0].Load(32);", 1),
        ("result = uint2(c.next(), c.next()).x;", 1),
    ] {
        assert_eq!(
            results(&compute(&format!("{COUNTER} {body}")), 0),
            [Some(expected); 4],
            "{body}"
        );
    }
}

#[test]
fn a_test_for_nan_may_guard_a_store() {
    let body = "if (isnan(asfloat(0x7f800000 + id))) results[1].Store(0, 1); else result = 5;";
    assert_eq!(results(&compute(body), 0), [5, 0, 0, 0].map(Some));
}

#[test]
fn integers_of_odd_widths_wrap_at_those() {
    let container = built(|code| {
        let byte = code.b.cast(CastOp::Trunc, code.id, TypeId::I8);
        let byte = code.with(BinaryOp::Mul, byte, 100);
        let byte = code.with(BinaryOp::AShr, byte, 1);
        let wide = code.b.types.int(33);
        let wide = code.b.cast(CastOp::SExt, byte, wide);
        let wide = code.with(BinaryOp::LShr, wide, 4);
        let word = code.b.cast(CastOp::Trunc, wide, TypeId::I32);
        code.store(word);
    });
    assert_eq!(results(&container, 0), [0, 3, (1 << 29) - 2, 1].map(Some));
}

#[test]
fn handles_and_pointers_pass_through_phis_and_selects() {
    let container = built(|code| {
        let array = code.b.types.array(TypeId::I32, 2);
        let (array, zero) = (code.b.alloca(array, Align::new(4)), code.b.i32(0));
        let elements = [0, 1].map(|at| {
            let (at, value) = (code.b.i32(at), code.b.i32(10 + at));
            let element = code.b.gep(true, array, &[zero, at]);
            code.b.store(element, value, Align::new(4));
            element
        });
        let (handles, entry, [arm, end]) =
            ([0, 1].map(|it| code.handle(it)), code.b.current_block(), code.blocks());
        let (is_low, is_first) =
            (code.test(Predicate::Ult, code.id, 2), code.test(Predicate::Eq, code.id, 0));
        let chosen = code.b.select(is_first, elements[0], elements[1]);
        code.b.cond_br(is_low, arm, end);
        code.b.switch_to(arm);
        code.b.br(end);
        code.b.switch_to(end);
        let handle = code.b.phi(code.b.ty(handles[0]), &[(handles[1], arm), (handles[0], entry)]);
        let pointer = code.b.phi(code.b.ty(chosen), &[(chosen, arm), (elements[0], entry)]);
        let value = code.b.load(pointer, Align::new(4));
        code.store_to(handle, value);
    });
    assert_eq!(results(&container, 0), [None, None, Some(10), Some(10)]);
    assert_eq!(results(&container, 1), [Some(10), Some(11), None, None]);
}

#[test]
fn values_leave_loops_and_functions_without_phis() {
    let container = built(|code| {
        // Swaps 1 and 2 until its counter is the argument. Then it gives the first, or for 3 the second, times 7.
        let function = add_function(code.b.module, |b| {
            let (entry, [header, latch, early, late]) =
                (b.current_block(), [(); 4].map(|()| b.new_block()));
            let [zero, one, two, seven] = [0, 1, 2, 7].map(|it| b.i32(it));
            b.br(header);
            b.switch_to(header);
            let [counter, first, second] = [(); 3].map(|()| b.phi(TypeId::I32, &[]));
            let is_done = b.compare(Predicate::Eq, OpFlags::empty(), counter, Value::argument(0));
            b.cond_br(is_done, early, latch);
            b.switch_to(latch);
            let next = b.binary(BinaryOp::Add, OpFlags::empty(), counter, one);
            let product = b.binary(BinaryOp::Mul, OpFlags::empty(), second, seven);
            let goes_on = b.compare(Predicate::Ult, OpFlags::empty(), counter, two);
            b.cond_br(goes_on, header, late);
            for (phi, start, again) in
                [(counter, zero, next), (first, one, second), (second, two, first)]
            {
                b.set_incoming(phi, &[(start, entry), (again, latch)]);
            }
            for (block, result) in [(early, first), (late, product)] {
                b.switch_to(block);
                b.ret(Some(result));
            }
        });
        let value = code.b.call(function, &[code.id]);
        code.store(value);
    });
    assert_eq!(results(&container, 0), [1, 2, 1, 14].map(Some));
}

#[test]
fn thousands_of_exits_need_little_stack_and_stay_as_small() {
    const EXITS: u32 = 2000;
    for is_loop in [false, true] {
        let container = built(|code| {
            let ([header, end], mut incoming) = (code.blocks(), Vec::new());
            code.b.br(header);
            code.b.switch_to(header);
            for exit in 0..EXITS {
                let is_it = code.test(Predicate::Eq, code.id, (EXITS - 1 - exit).into());
                let (value, [next]) =
                    (code.with(BinaryOp::Xor, code.id, exit.into()), code.blocks());
                incoming.push((value, code.b.current_block()));
                code.b.cond_br(is_it, end, next);
                code.b.switch_to(next);
            }
            incoming.extend((!is_loop).then_some((code.id, code.b.current_block())));
            code.b.br(if is_loop { header } else { end });
            code.b.switch_to(end);
            let value = code.b.phi(TypeId::I32, &incoming);
            code.store(value);
        });
        let expected = [0, 1, 2, 3].map(|id| Some(id ^ (EXITS - 1 - id)));
        assert_eq!(on_small_stack(|| results(&container, 0)), expected);
        assert!(stages::lift(&container).unwrap().bodies[0].insts.len() < 12 * EXITS as usize);
    }
}

#[test]
fn invalid_code_is_refused() {
    let irreducible = built(|code| {
        let (is_first, [one, other, end]) = (code.test(Predicate::Eq, code.id, 0), code.blocks());
        for (block, targets) in [(one, [one, other]), (other, [other, end]), (end, [one, end])] {
            code.b.cond_br(is_first, targets[0], targets[1]);
            code.b.switch_to(block);
        }
    });
    assert!(refusal(&irreducible).contains("irreducible"));

    let recursive = built(|code| {
        let function = add_function(code.b.module, |b| {
            let value = b.call(b.function(), &[Value::argument(0)]);
            b.ret(Some(value));
        });
        code.b.call(function, &[code.id]);
    });
    assert!(on_small_stack(|| refusal(&recursive)).contains("limit of 32"));

    let mistyped = built(|code| {
        let callee = code.b.add_function(
            "dx.op.unary.i32",
            TypeId::I32,
            &[TypeId::I32; 2],
            AttributeFlags::empty(),
        );
        let sine = code.b.i32(Operation::Sin as u32);
        code.b.call(callee, &[sine, code.id]);
    });
    assert!(refusal(&mistyped).contains("wrong type for `Sin`"));
}

#[test]
fn private_extensions_are_named() {
    for (declaration, access, name) in [
        (
            "struct NvShaderExtnStruct { uint op; }; RWStructuredBuffer<NvShaderExtnStruct> u;",
            "u[0].op = 1",
            "NVAPI",
        ),
        ("RWByteAddressBuffer u : register(u0, space2147420894);", "u.Store(0, 1)", "AGS"),
    ] {
        let text = format!("{declaration} [numthreads(1, 1, 1)] void main() {{ {access}; }}");
        let error = stages::lift(&job("cs_6_0", &text).compile().unwrap()).map(drop).unwrap_err();
        assert!(
            error.kind() == MessageKind::NotImplemented && error.to_string().contains(name),
            "{error}"
        );
    }
}

#[test]
fn an_unsigned_container_is_read_and_a_damaged_one_is_not() {
    const DIGEST: std::ops::Range<usize> = 4..20;
    let mut container = compute("result = 7;");
    container[DIGEST].fill(0);
    assert_eq!(results(&container, 0), [Some(7); 4]);
    container[DIGEST.start] = 9;
    assert!(refusal(&container).contains("checksum"));
}

#[test]
fn a_library_gives_its_ray_shaders_or_the_one_that_is_named() {
    let text = "struct P { float4 c; float a[3]; }; RWBuffer<float> b; uint i;
        [shader(\"miss\")] void sky(inout P p) { p.c.y = p.a[i]; }
        [shader(\"callable\")] void tint(inout P p) { p.a[i] = 1; }
        [shader(\"compute\")] [numthreads(8, 1, 1)] void fill() { b[0] = 1; }";
    let (library, options) = (job("lib_6_3", text).compile().unwrap(), Default::default());
    ferrofx::translate(&library, &Default::default()).unwrap();
    let mut names = Vec::from_iter(
        stages::lift(&library).unwrap().interface.ray_shaders.into_iter().map(|it| it.name),
    );
    names.sort();
    assert_eq!(names, ["sky", "tint"]);
    assert_eq!(
        COMPILER.lift_entry(&library, "fill", &options).unwrap().thread_group(),
        Some([8, 1, 1])
    );
    let error = COMPILER.lift_entry(&library, "none", &options).map(drop).unwrap_err();
    assert!(error.to_string().contains("no shader `none`"));
}
